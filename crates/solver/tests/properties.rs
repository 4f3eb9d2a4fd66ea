//! The solvers on random problems: against the contact laws themselves, and against each other.

use conestep_math::{DVec3, FrictionCone, RandomStream};
use conestep_solver::{
    Contact, ContactDetails, FrictionModel, LaneWidth, Method, Node, Precision, Problem, SolveReport, Solver,
    SolverSettings, Status,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const MODELS: [FrictionModel; 2] = [FrictionModel::Relaxed, FrictionModel::Coulomb];
const WIDTHS: [LaneWidth; 3] = [LaneWidth::Four, LaneWidth::Eight, LaneWidth::Sixteen];

/// A problem, with what the tests need to judge its answer. All balls have radius 1.
#[derive(Clone)]
struct Case {
    problem: Problem,
    /// Each contact's friction, and its wall's velocity.
    laws: Vec<(f64, DVec3)>,
}

impl Case {
    /// Balls in a ragged block, moving at about 1 m/s, on a floor that partly slides. Normals lean
    /// off the block's axes, and some contacts are open. With `hub`, a heavy ball lies on top of all.
    fn random(seed: u64, side: usize, friction: f64, hollow: bool, hub: bool) -> Self {
        let (random, count) = (RandomStream::new(seed), side * side * side);
        let mut case = Self { problem: Problem::new(), laws: Vec::new() };
        for ball in 0..count + usize::from(hub) {
            let draws = random.branch(0).branch(ball as u64);
            let mass = if ball == count { 100.0 } else { 0.5 + 2.0 * draws.uniform(0) };
            let node = Node::sphere(mass, 1.0)
                .with_velocity(draws.in_cube(1) - DVec3::Z)
                .with_angular_velocity(draws.in_cube(2));
            case.problem.add_node(if hollow && ball % 2 == 0 {
                node.with_moment(mass * 2.0 / 3.0)
            } else {
                node
            });
        }
        // With positions, the sweeps make coarse corrections.
        if seed % 2 == 1 {
            let site =
                |body: usize| [body % side, body / side % side, body / (side * side)].map(|i| 6.0 * i as f64);
            case.problem.set_positions((0..=count).map(|body| DVec3::from_array(site(body))));
        }
        let (_, groups) = case.problem.resize_groups(count.div_ceil(50));
        for ball in 0..count {
            for (axis, stride) in [1, side, side * side, 0].into_iter().enumerate() {
                let draws = random.branch(1).branch((4 * ball + axis) as u64);
                let normal = (DVec3::AXES[axis.min(2)] + 0.3 * draws.in_cube(0)).normalize();
                let (contact, wall) = match (axis, ball / stride.max(1) % side) {
                    (3, _) if hub => (Contact::between(ball, count, normal), DVec3::ZERO),
                    (2, 0) => (Contact::against_wall(ball, normal), DVec3::X * (ball % 2) as f64),
                    (0..3, 1..) if draws.uniform(1) < 0.8 => {
                        (Contact::between(ball - stride, ball, normal), DVec3::ZERO)
                    }
                    _ => continue,
                };
                let (friction, bias) = (friction * draws.uniform(2), (draws.uniform(3) - 0.7).max(0.0));
                groups[ball / 50].push_with(
                    contact.with_friction(friction).with_bias(bias),
                    ContactDetails::new().with_wall_velocity(wall),
                );
                case.laws.push((friction, wall));
            }
        }
        case
    }

    fn solved(&self, settings: SolverSettings) -> (Self, SolveReport) {
        let mut case = self.clone();
        let report = Solver::new(settings).unwrap().solve(&mut case.problem).unwrap();
        (case, report)
    }

    /// Each contact's cone, impulse, and relative velocity with its bias.
    fn contacts(&self) -> impl Iterator<Item = (FrictionCone, DVec3, DVec3)> {
        self.problem.contacts().zip(&self.laws).map(|(contact, &(friction, wall))| {
            let normal = contact.normal().normalize();
            let surface = |node: usize, lever: DVec3| {
                let node = self.problem.nodes()[node];
                node.velocity() + node.angular_velocity().cross(lever)
            };
            let velocity = surface(contact.second(), -normal)
                - contact.first().map_or(wall, |first| surface(first, normal));
            (FrictionCone::new(normal, friction), contact.impulse(), velocity + contact.bias() * normal)
        })
    }

    /// How far the answer is from the model's law. Masses are about 1, so this is a speed.
    fn violation(&self, model: FrictionModel) -> f64 {
        let of_contact = |(cone, impulse, velocity): (FrictionCone, DVec3, DVec3)| {
            let step = impulse - velocity;
            impulse.distance(if model == FrictionModel::Coulomb {
                cone.clamp(step)
            } else {
                cone.project(step)
            })
        };
        self.contacts().map(of_contact).fold(0.0, f64::max)
    }

    /// ½ γᵀNγ + rᵀγ, where r is the contacts' velocity in `start`.
    fn objective(&self, start: &Self) -> f64 {
        self.contacts()
            .zip(start.contacts())
            .map(|((_, impulse, after), (_, _, before))| 0.5 * impulse.dot(after + before))
            .sum()
    }

    fn distance(&self, other: &Self) -> f64 {
        let apart = |(a, b): (&Node, &Node)| {
            a.velocity().distance(b.velocity()).max(a.angular_velocity().distance(b.angular_velocity()))
        };
        self.problem.nodes().iter().zip(other.problem.nodes()).map(apart).fold(0.0, f64::max)
    }
}

fn tight(method: Method, model: FrictionModel, tolerance: f64) -> SolverSettings {
    SolverSettings::default()
        .with_method(method)
        .with_friction(model)
        .with_tolerance(tolerance)
        .with_precision(Precision::Single)
        .with_max_iterations(200_000)
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(12))]

    /// Even ω = 2 must not raise it: a sweep that breaks the step condition is undone.
    #[test]
    fn reference_methods_never_raise_the_relaxed_objective(
        seed: u64, omega in 0.1..2.0f64, lambda in 0.5..1.0f64, symmetric: bool,
    ) {
        let start = Case::random(seed, 3, 1.0, true, false);
        for method in [Method::Pgs, Method::Pgj] {
            let settings = tight(method, FrictionModel::Relaxed, 0.0).with_omega(omega).with_lambda(lambda).with_symmetric(symmetric);
            let objectives: Vec<f64> =
                (1..30).map(|sweeps| start.solved(settings.clone().with_max_iterations(sweeps)).0.objective(&start)).collect();
            // Impulses come back in single precision.
            let rounding = 1e-6 * objectives[28].abs();
            prop_assert!(objectives[0] <= 0.0 && objectives[28] < objectives[5], "{method:?}: {objectives:?}");
            prop_assert!(objectives.windows(2).all(|pair| pair[1] <= pair[0] + rounding), "{method:?}: {objectives:?}");
        }
    }

    #[test]
    fn every_method_meets_the_contact_law(seed: u64, hollow: bool) {
        let start = Case::random(seed, 3, 0.6, hollow, false);
        for model in MODELS {
            for method in [Method::Pgs, Method::Pgj, Method::Sweeps, Method::Apgd, Method::Newton] {
                let (case, report) = start.solved(tight(method, model, 1e-3));
                prop_assert!(report.converged(), "{method:?}, {model:?}: {report:?}");
                prop_assert!(case.violation(model) < 1e-4, "{method:?}, {model:?}: {}", case.violation(model));
            }
        }
    }

    /// The relaxed model's velocities are unique, though its impulses are not.
    #[test]
    fn fast_path_reaches_the_references_velocities(seed: u64, hollow: bool, hub: bool) {
        let start = Case::random(seed, 6, 0.6, hollow, hub);
        let (reference, report) = start.solved(tight(Method::Pgs, FrictionModel::Relaxed, 1e-5));
        prop_assert!(report.converged());
        for lanes in WIDTHS.into_iter().chain([LaneWidth::Scalar]) {
            let (fast, report) = start.solved(tight(Method::Sweeps, FrictionModel::Relaxed, 1e-3).with_lanes(lanes));
            prop_assert!(report.converged() && fast.distance(&reference) < 1e-3, "{lanes:?}: {}, {report:?}", fast.distance(&reference));
        }
    }

    /// With the hub there are more rows than velocities, so the problem is singular.
    #[test]
    fn all_methods_reach_the_same_relaxed_velocities(seed: u64, hollow: bool, hub: bool) {
        let start = Case::random(seed, 4, 1.5, hollow, hub);
        let reference = start.solved(tight(Method::Newton, FrictionModel::Relaxed, 1e-3)).0;
        // The hub makes the steps of `pgj` so short that it would need millions.
        for method in [Method::Auto, Method::Sweeps, Method::Apgd, Method::Pgs].into_iter().chain((!hub).then_some(Method::Pgj)) {
            let (case, report) = start.solved(tight(method, FrictionModel::Relaxed, 1e-3));
            prop_assert!(report.converged() && case.distance(&reference) < 1e-3, "{method:?}: {}, {report:?}", case.distance(&reference));
        }
    }

    /// Coulomb's law may have several answers, so each width is held to the law itself.
    #[test]
    fn every_width_meets_coulombs_law(seed: u64, hollow: bool, hub: bool) {
        let start = Case::random(seed, 6, 0.6, hollow, hub);
        for lanes in WIDTHS {
            let (case, report) = start.solved(tight(Method::Sweeps, FrictionModel::Coulomb, 1e-3).with_lanes(lanes));
            let violation = case.violation(FrictionModel::Coulomb);
            prop_assert!(report.converged() && violation < 1e-3, "{lanes:?}: {violation}, {report:?}");
        }
    }

    /// In a star whose contacts are all of different colours, lanes and scalar code sweep in the
    /// same order, so they must agree sweep by sweep, long before they converge.
    #[test]
    fn every_width_takes_the_same_steps_as_scalar_code(seed: u64, hollow: bool, sweeps in 1..6u32) {
        let (random, mut problem) = (RandomStream::new(seed), Problem::new());
        let center = problem.add_node(Node::sphere(3.0, 1.0));
        for ball in 0..70 {
            let normal = random.in_cube(ball).normalize();
            let node = Node::sphere(1.0, 1.0).with_velocity(0.5 * random.in_cube(100 + ball) - 2.0 * normal);
            let node = problem.add_node(if hollow { node.with_moment(0.6) } else { node });
            problem.add_contact(Contact::between(center, node, normal).with_friction(0.05));
        }
        let start = Case { problem, laws: Vec::new() };
        for model in MODELS {
            let settings = tight(Method::Sweeps, model, 0.0).with_max_iterations(sweeps);
            let scalar = start.solved(settings.clone().with_lanes(LaneWidth::Scalar)).0;
            for lanes in WIDTHS {
                let distance = start.solved(settings.clone().with_lanes(lanes)).0.distance(&scalar);
                prop_assert!(distance < 1e-5, "{lanes:?}, {model:?}: {distance}");
            }
            let distance = start.solved(settings.with_precision(Precision::Double)).0.distance(&scalar);
            prop_assert!(distance < 1e-13, "double, {model:?}: {distance}");
        }
    }

    #[test]
    fn resuming_with_more_contacts_reaches_the_answer_of_the_whole(seed: u64, hub: bool) {
        let (mut whole, settings) = (Case::random(seed, 6, 0.6, true, hub), tight(Method::Sweeps, FrictionModel::Relaxed, 1e-3));
        let (mut resumed, prop) = (whole.solved(settings.clone()).0, Contact::against_wall(100, DVec3::Z).with_bias(-2.0));
        let before = resumed.clone();
        whole.problem.add_contact(prop);
        resumed.problem.add_contact(prop);
        prop_assert!(Solver::new(settings.clone()).unwrap().resume(&mut resumed.problem).unwrap().converged());
        let distance = resumed.distance(&whole.solved(settings).0);
        prop_assert!(resumed.distance(&before) > 0.1 && distance < 1e-3, "{distance}");
    }

    #[test]
    fn resuming_only_where_contacts_were_added_does_too_and_leaves_other_islands_alone(seed: u64, hub: bool, is_same_solver: bool) {
        let (mut whole, settings) = (Case::random(seed, 6, 0.6, true, hub), tight(Method::Sweeps, FrictionModel::Relaxed, 1e-3));
        let [apart, newcomer] = [0.3, -0.2].map(|speed| whole.problem.add_node(Node::sphere(1.0, 0.1).with_velocity(DVec3::new(speed, 0.0, -1.0))));
        for node in [apart, newcomer] {
            whole.problem.add_contact(Contact::against_wall(node, DVec3::Z).with_friction(0.4));
        }
        let (mut resumed, mut solver) = (whole.clone(), Solver::new(settings.clone()).unwrap());
        solver.solve(&mut resumed.problem).unwrap();
        let before = resumed.problem.nodes()[apart];
        // A prop under one node, a node that joins the island, and a contact that changes.
        let changes: [&dyn Fn(&mut Problem); 3] = [
            &|problem| problem.add_contact(Contact::against_wall(100, DVec3::Z).with_bias(-2.0)),
            &|problem| {
                let levers = ContactDetails::new().with_levers([DVec3::X * 0.1, DVec3::X * -0.1]);
                problem.add_contact_with(Contact::between(newcomer, 50, DVec3::X).with_bias(-1.5).with_friction(0.3), levers);
            },
            &|problem| problem.groups_mut()[0].set_bias(7, -1.0),
        ];
        for change in changes {
            [&mut whole, &mut resumed].into_iter().for_each(|case| change(&mut case.problem));
            if !is_same_solver {
                solver = Solver::new(settings.clone()).unwrap();
            }
            let report = solver.resume_added(&mut resumed.problem).unwrap();
            let distance = resumed.distance(&whole.solved(settings.clone()).0);
            prop_assert!(report.converged() && distance < 1e-3, "{distance}");
        }
        prop_assert_eq!(resumed.problem.nodes()[apart], before);
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let start = Case::random(7, 14, 0.5, false, true);
    let on = |threads, precision| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let (case, report) =
            pool.install(|| start.solved(SolverSettings::default().with_precision(precision)));
        (case.problem.nodes().to_vec(), case.problem.contacts().copied().collect::<Vec<_>>(), report)
    };
    for precision in [Precision::Single, Precision::Double] {
        let one = on(1, precision);
        assert!([2, 3, 8].into_iter().all(|threads| on(threads, precision) == one));
    }
}

#[test]
fn an_island_is_solved_alike_whatever_else_is_there() {
    let add_column = |problem: &mut Problem| {
        let first = problem.nodes().len();
        for ball in first..first + 10 {
            problem.add_node(Node::sphere(1.0, 1.0).with_velocity(-1e-3 * DVec3::Z));
            let below = if ball == first {
                Contact::against_wall(ball, DVec3::Z)
            } else {
                Contact::between(ball - 1, ball, DVec3::Z)
            };
            problem.add_contact(below);
        }
        problem.set_speed_scale(1e-3);
        assert!(Solver::new(SolverSettings::default()).unwrap().solve(problem).unwrap().converged());
        problem.nodes()[first..].to_vec()
    };
    let alone = add_column(&mut Problem::new());
    assert_eq!(alone, add_column(&mut Case::random(1, 8, 0.5, false, false).problem));
    assert!(alone.iter().all(|node| node.velocity().length() < 1e-6));
}

#[test]
fn a_starved_solve_says_so() {
    for method in [Method::Sweeps, Method::Pgs, Method::Pgj, Method::Apgd, Method::Newton] {
        let settings = SolverSettings::default().with_method(method).with_max_iterations(2);
        let report = Case::random(1, 6, 0.5, false, false).solved(settings).1;
        assert_eq!((report.status(), report.iterations()), (Status::IterationLimit, 2));
        assert!(report.residual() > 1.0);
    }
}

#[test]
fn nonsense_is_refused_by_name() {
    let refusal = |mass: f64, contact: Contact| {
        let mut problem = Problem::new();
        problem.add_node(Node::sphere(mass, 1.0));
        problem.add_contact(contact);
        Solver::new(SolverSettings::default()).unwrap().solve(&mut problem).unwrap_err().to_string()
    };
    let floor = Contact::against_wall(0, DVec3::Z);
    assert!(refusal(-1.0, floor).contains("mass"));
    assert!(refusal(1.0, Contact::between(0, usize::MAX, DVec3::Z)).contains("does not exist"));
    assert!(refusal(1.0, Contact::between(0, 0, DVec3::Z)).contains("itself"));
    assert!(refusal(1.0, Contact::against_wall(0, DVec3::ONE)).contains("unit length"));
    assert!(refusal(1.0, floor.with_friction(f64::NAN)).contains("friction"));
    assert_eq!(Solver::new(SolverSettings::default().with_lambda(0.0)).unwrap_err().key(), "lambda");
}
