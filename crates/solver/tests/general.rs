//! Levers, inertia, cohesion and resistance on random problems: every method against the laws themselves.

use conestep_math::glam::DMat3;
use conestep_math::{DQuat, DVec3, FrictionCone, RandomStream};
use conestep_solver::{
    Contact, ContactDetails, ContactGroup, FrictionModel, Inertia, LaneWidth, MatrixProblem, Method, Node,
    Precision, Problem, Solver, SolverSettings,
};

#[derive(Clone, Copy)]
struct Law {
    friction: f64,
    cohesion: f64,
    resistance: [f64; 2],
    /// Velocity and angular velocity.
    wall: [DVec3; 2],
}

#[derive(Clone)]
struct Case {
    problem: Problem,
    moments: Vec<DMat3>,
    laws: Vec<Law>,
}

impl Case {
    /// A ragged block of bodies about 1 m in radius. Those in its lower half are balls, whose contacts
    /// with each other have no levers. The last body is heavy and touches all.
    fn random(seed: u64, side: usize, extras: bool) -> Self {
        let (random, count) = (RandomStream::new(seed), side * side * side);
        let mut case = Self { problem: Problem::new(), moments: Vec::new(), laws: Vec::new() };
        let balls = count / 2;
        for body in 0..=count {
            let draws = random.branch(0).branch(body as u64);
            let mass = if body == count { 100.0 } else { 0.5 + 2.0 * draws.uniform(0) };
            let node = Node::sphere(mass, 1.0).with_velocity(draws.in_cube(1) - DVec3::Z);
            case.problem.add_node(node.with_angular_velocity(draws.in_cube(2)));
            let (axes, radii) =
                (DQuat::from_scaled_axis(3.0 * draws.in_cube(3)), 0.6 + 0.25 * draws.in_cube(4));
            let turn = DMat3::from_quat(axes);
            let (inertia, moments) = if body < balls {
                (Inertia::default(), DMat3::IDENTITY * 0.4)
            } else {
                (Inertia::new(axes, radii), turn * DMat3::from_diagonal(radii * radii) * turn.transpose())
            };
            case.problem.inertias_mut().push(inertia);
            case.moments.push(moments * mass);
        }
        // With positions, the sweeps make coarse corrections.
        if seed % 2 == 1 {
            let site =
                |body: usize| [body % side, body / side % side, body / (side * side)].map(|i| 6.0 * i as f64);
            case.problem.set_positions((0..=count).map(|body| DVec3::from_array(site(body))));
        }
        let (_, groups) = case.problem.resize_groups(count.div_ceil(30));
        for body in 0..count {
            for (axis, stride) in [1, side, side * side, 0].into_iter().enumerate() {
                let draws = random.branch(1).branch((4 * body + axis) as u64);
                let normal = (DVec3::AXES[axis.min(2)] + 0.3 * draws.in_cube(0)).normalize();
                let (contact, moves) = match (axis, body / stride.max(1) % side) {
                    (3, _) if body >= count / 4 => (Contact::between(body, count, normal), 0.0),
                    (2, 0) => (Contact::against_wall(body, normal), (body % 2) as f64),
                    (0..3, 1..) if draws.uniform(1) < 0.6 => {
                        (Contact::between(body - stride, body, normal), 0.0)
                    }
                    _ => continue,
                };
                let sometimes = |draw| if extras { (draws.uniform(draw) - 0.4).max(0.0) } else { 0.0 };
                let law = Law {
                    friction: 0.3 * draws.uniform(2),
                    cohesion: sometimes(4),
                    resistance: [0.1 * sometimes(5), 0.1 * sometimes(6)],
                    wall: [DVec3::X * moves, DVec3::ONE * moves],
                };
                let mut details = ContactDetails::new()
                    .with_wall_velocity(law.wall[0])
                    .with_wall_spin(law.wall[1])
                    .with_cohesion(law.cohesion)
                    .with_resistance(law.resistance[0], law.resistance[1])
                    .with_angular_impulse(0.01 * draws.in_cube(9));
                if contact.second() >= balls {
                    details = details
                        .with_levers([normal + 0.6 * draws.in_cube(7), 0.6 * draws.in_cube(8) - normal]);
                }
                let bias = (draws.uniform(3) - 0.7).max(0.0);
                groups[body / 30].push_with(contact.with_friction(law.friction).with_bias(bias), details);
                case.laws.push(law);
            }
        }
        case
    }

    /// The same, with every body's moments those of a ball. Its levers then take a kernel of their own.
    fn evened(mut self) -> Self {
        self.problem.inertias_mut().clear();
        self.moments = self.problem.nodes().iter().map(|node| DMat3::IDENTITY * node.moment()).collect();
        self
    }

    /// ½ γᵀNγ + rᵀγ of a solved problem: each impulse times the mean of its velocities before and after.
    fn objective(&self, solved: &Problem) -> f64 {
        let places =
            solved.groups().iter().flat_map(|group| (0..group.contacts().len()).map(move |i| (group, i)));
        let of_contact = |((group, index), law): ((&ContactGroup, usize), &Law)| {
            let contact = group.contacts()[index];
            let power = |[velocity, spin]: [DVec3; 2]| {
                velocity.dot(contact.impulse()) + spin.dot(group.angular_impulse(index))
            };
            let side = |node: usize, lever: DVec3| -> f64 {
                let motion = |node: Node| {
                    [node.velocity() + node.angular_velocity().cross(lever), node.angular_velocity()]
                };
                [&self.problem, solved].iter().map(|problem| 0.5 * power(motion(problem.nodes()[node]))).sum()
            };
            let levers = group.levers(index).unwrap_or([contact.normal(), -contact.normal()]);
            side(contact.second(), levers[1])
                - contact.first().map_or(power(law.wall), |node| side(node, levers[0]))
                + contact.bias() * contact.normal().dot(contact.impulse())
        };
        places.zip(&self.laws).map(of_contact).sum()
    }

    /// Solves, and returns how far the answer is from the laws of contact and of motion.
    fn violation(&self, settings: SolverSettings) -> f64 {
        let (mut problem, model) = (self.problem.clone(), settings.friction());
        let report = Solver::new(settings).unwrap().solve(&mut problem).unwrap();
        assert!(report.converged(), "{report:?}");
        let (nodes, mut worst) = (problem.nodes(), 0.0f64);
        let mut received = vec![[DVec3::ZERO; 2]; nodes.len()];
        let places =
            problem.groups().iter().flat_map(|group| (0..group.contacts().len()).map(move |i| (group, i)));
        for ((group, index), law) in places.zip(&self.laws) {
            let (contact, twist) = (group.contacts()[index], group.angular_impulse(index));
            let (normal, impulse) = (contact.normal().normalize(), contact.impulse());
            let levers = group.levers(index).unwrap_or([normal, -normal]);
            let mut side = |node: usize, lever: DVec3, sign: f64| {
                received[node][0] += sign * impulse;
                received[node][1] += sign * (lever.cross(impulse) + twist);
                [
                    nodes[node].velocity() + nodes[node].angular_velocity().cross(lever),
                    nodes[node].angular_velocity(),
                ]
            };
            let first = contact.first().map_or(law.wall, |node| side(node, levers[0], -1.0));
            let second = side(contact.second(), levers[1], 1.0);
            let (cone, pressed) = (FrictionCone::new(normal, law.friction), impulse + law.cohesion * normal);
            let step = pressed - (second[0] - first[0] + contact.bias() * normal);
            let allowed = if model == FrictionModel::Coulomb { cone.clamp(step) } else { cone.project(step) };
            let [rolling, spinning] = law.resistance.map(|length| length * pressed.dot(normal).max(0.0));
            let (spin, roll) = cone.split(twist - (second[1] - first[1]));
            let allowed_twist = normal * spin.clamp(-spinning, spinning) + roll.clamp_length_max(rolling);
            worst = worst.max(pressed.distance(allowed)).max(twist.distance(allowed_twist));
        }
        for (((after, before), moments), [push, twist]) in
            nodes.iter().zip(self.problem.nodes()).zip(&self.moments).zip(received)
        {
            worst = worst.max((after.velocity() - before.velocity()).distance(push / after.mass()));
            worst = worst.max(
                (after.angular_velocity() - before.angular_velocity()).distance(moments.inverse() * twist),
            );
        }
        worst
    }
}

fn tight(method: Method, model: FrictionModel) -> SolverSettings {
    SolverSettings::default()
        .with_method(method)
        .with_friction(model)
        .with_tolerance(1e-3)
        .with_precision(Precision::Single)
        .with_max_iterations(500_000)
}

#[test]
fn every_width_meets_the_laws() {
    for (seed, extras) in [(1, false), (2, true), (3, true), (4, true)] {
        let case = Case::random(seed, 6, extras);
        let case = if seed == 4 { case.evened() } else { case };
        for model in [FrictionModel::Coulomb, FrictionModel::Relaxed] {
            for lanes in [LaneWidth::Scalar, LaneWidth::Four, LaneWidth::Eight, LaneWidth::Sixteen] {
                let violation = case.violation(tight(Method::Sweeps, model).with_lanes(lanes));
                assert!(violation < 1e-3, "seed {seed}, {model:?}, {lanes:?}: {violation}");
            }
        }
    }
}

/// The relaxed model's velocities are unique. They are about 1 m/s, and a tolerance of 1e-9 leaves
/// corrections of 1e-12 m/s; the error is that times the number of sweeps that it takes to fall by e.
#[test]
fn double_precision_agrees_with_scalar_code_where_single_cannot() {
    for (seed, extras) in [(1, false), (2, true), (4, true)] {
        // In the smaller block the heavy body is no hub. The arms of a resistance are rounded to single
        // precision in a unit that depends on the masses, so splitting one would pose a problem 1e-7 away.
        let case = Case::random(seed, if extras { 5 } else { 6 }, extras);
        let case = if seed == 4 { case.evened() } else { case };
        let solved = |settings: SolverSettings| {
            let mut problem = case.problem.clone();
            let settings = settings.with_tolerance(1e-9).with_max_iterations(20_000);
            (Solver::new(settings).unwrap().solve(&mut problem).unwrap().converged(), problem)
        };
        let settings = tight(Method::Sweeps, FrictionModel::Relaxed).with_precision(Precision::Auto);
        let (_, scalar) = solved(settings.clone().with_lanes(LaneWidth::Scalar));
        let distance = |problem: &Problem| {
            let apart = |(a, b): (&Node, &Node)| {
                a.velocity().distance(b.velocity()).max(a.angular_velocity().distance(b.angular_velocity()))
            };
            problem.nodes().iter().zip(scalar.nodes()).map(apart).fold(0.0, f64::max)
        };
        let (converged, double) = solved(settings.clone());
        assert!(converged && distance(&double) < 1e-9, "seed {seed}: {converged}, {}", distance(&double));
        let (converged, single) = solved(settings.with_precision(Precision::Single));
        assert!(!converged && distance(&single) > 1e-8, "seed {seed}: {converged}, {}", distance(&single));
        let coulomb = tight(Method::Sweeps, FrictionModel::Coulomb).with_precision(Precision::Double);
        assert!(case.violation(coulomb) < 1e-3, "seed {seed}");
    }
}

#[test]
fn the_papers_methods_meet_the_laws() {
    for seed in 0..4 {
        for (method, model) in [(Method::Pgs, FrictionModel::Coulomb), (Method::Pgj, FrictionModel::Relaxed)]
        {
            let violation = Case::random(seed, 3, true).violation(tight(method, model));
            assert!(violation < 1e-4, "seed {seed}, {method:?}: {violation}");
        }
    }
}

#[test]
fn the_record_follows_every_method_and_changes_nothing() {
    let case = Case::random(2, 6, true);
    let starved = |method| tight(method, FrictionModel::Relaxed).with_max_iterations(7);
    let sweeps = starved(Method::Sweeps);
    let variants = [
        sweeps.clone().with_lanes(LaneWidth::Scalar),
        sweeps.clone().with_precision(Precision::Double),
        sweeps,
    ];
    for settings in variants.into_iter().chain([Method::Pgs, Method::Pgj, Method::Apgd].map(starved)) {
        let mut solver = Solver::new(settings.clone()).unwrap();
        let (mut unrecorded, mut recorded) = (case.problem.clone(), case.problem.clone());
        solver.solve(&mut unrecorded).unwrap();
        assert!(solver.take_convergence_record().iterations().is_empty());
        solver.record_convergence(true);
        let report = solver.solve(&mut recorded).unwrap();
        assert!(recorded.nodes() == unrecorded.nodes() && recorded.contacts().eq(unrecorded.contacts()));

        let record = solver.take_convergence_record();
        let (mut objective, mut residual, mut contacts) = (0.0, 0.0f64, 0);
        for island in record.iterations().chunk_by(|a, b| a.island() == b.island()) {
            assert!(island.iter().all(|it| it.method() == settings.method() && it.solve() == 0));
            assert!(island.is_sorted_by(|a, b| a.number() < b.number() && a.seconds() <= b.seconds()));
            let last = island[island.len() - 1];
            assert!(island.len() == 1 || last.error() < island[0].error());
            (objective, residual, contacts) =
                (objective + last.objective(), residual.max(last.residual()), contacts + last.contacts());
        }
        assert_eq!((residual, contacts), (report.residual(), case.laws.len()), "{settings:?}");
        // Impulses come back in single precision, in which sweeps may have drifted by some tens of roundings.
        let wanted = case.objective(&recorded);
        assert!((objective - wanted).abs() < 1e-5 * wanted.abs(), "{objective} for {wanted}: {settings:?}");
    }
}

#[test]
fn newton_and_apgd_meet_the_laws() {
    for seed in 0..8 {
        for model in [FrictionModel::Coulomb, FrictionModel::Relaxed] {
            for (method, side) in [(Method::Newton, 3 + seed as usize % 3), (Method::Apgd, 3)] {
                let violation = Case::random(seed, side, true).violation(tight(method, model));
                assert!(violation < 1e-4, "seed {seed}, {method:?}, {model:?}: {violation}");
            }
        }
    }
}

/// With Coulomb's law a matrix states every kind of row as the bodies do.
#[test]
fn the_global_form_has_the_bodies_answer() {
    for (seed, extras) in [(1, false), (2, true)] {
        let mut case = Case::random(seed, 4, extras);
        let free = case.problem.nodes().to_vec();
        let mut solver = Solver::new(tight(Method::Newton, FrictionModel::Coulomb)).unwrap();
        solver.solve(&mut case.problem).unwrap();
        let solved = std::mem::replace(case.problem.nodes_mut(), free);
        let matrix = MatrixProblem::of_bodies(&case.problem).unwrap();
        assert_eq!(matrix.constraints().rows_per_contact(), if extras { 6 } else { 3 });
        // The impulses have been through single precision.
        assert!(matrix.error(FrictionModel::Coulomb) < 1e-5, "{}", matrix.error(FrictionModel::Coulomb));
        for (node, six) in solved.iter().zip(matrix.body_velocities().unwrap().chunks(6)) {
            assert!(node.velocity().abs_diff_eq(DVec3::from_slice(six), 1e-4));
            assert!(node.angular_velocity().abs_diff_eq(DVec3::from_slice(&six[3..]), 1e-4));
        }
    }
}

#[test]
fn details_that_make_no_sense_are_refused() {
    let refusal = |details: ContactDetails, inertia: Inertia| {
        let mut problem = Problem::new();
        let node = problem.add_node(Node::sphere(1.0, 1.0));
        problem.inertias_mut().push(inertia);
        problem.add_contact_with(Contact::against_wall(node, DVec3::Z), details);
        Solver::new(SolverSettings::default()).unwrap().solve(&mut problem).unwrap_err().to_string()
    };
    let (none, ball) = (ContactDetails::new(), Inertia::default());
    assert!(refusal(none.with_cohesion(-1.0), ball).contains("cohesion"));
    assert!(refusal(none.with_resistance(f64::NAN, 0.0), ball).contains("resistance"));
    assert!(refusal(none.with_levers([DVec3::ZERO, DVec3::NAN]), ball).contains("lever"));
    assert!(refusal(none, Inertia::new(DQuat::IDENTITY, DVec3::ONE)).contains("needs levers"));
    assert!(refusal(none, Inertia::new(DQuat::IDENTITY, DVec3::ZERO)).contains("gyration"));
}

#[test]
fn a_rigid_body_that_lands_on_a_corner_gets_the_impulse_of_theory() {
    let turn = DMat3::from_quat(conestep_math::exp_map(DVec3::new(0.3, -0.7, 1.1)));
    let tensor = turn * DMat3::from_diagonal(DVec3::new(0.02, 0.05, 0.06)) * turn.transpose();
    let (mass, lever) = (3.0, turn * DVec3::new(0.2, 0.1, -0.05));
    let solve = |tensor| {
        let mut problem = Problem::new();
        problem.add_node(Node::sphere(1.0, 1.0));
        let body =
            problem.add_rigid_body(conestep_solver::RigidBody::new(mass, tensor).with_velocity(-DVec3::Z));
        let details = ContactDetails::new().with_levers([DVec3::ZERO, lever]);
        problem.add_contact_with(Contact::against_wall(body, DVec3::Z), details);
        Solver::new(SolverSettings::default()).unwrap().solve(&mut problem).map(|_| problem.nodes()[body])
    };
    let turn_per_impulse = tensor.inverse() * lever.cross(DVec3::Z);
    let impulse = 1.0 / (1.0 / mass + turn_per_impulse.cross(lever).z);
    let node = solve(tensor).unwrap();
    assert!((node.velocity().z - (impulse / mass - 1.0)).abs() < 1e-5, "{node:?}");
    assert!(node.angular_velocity().distance(turn_per_impulse * impulse) < 1e-4, "{node:?}");
    for unsound in [DMat3::ZERO, DMat3::NAN, DMat3::from_diagonal(DVec3::new(1.0, 1.0, -0.1))] {
        assert!(solve(unsound).unwrap_err().to_string().contains("number 1"));
    }
}
