//! The coarse correction on deep stacks, whose right answer is rest.

use conestep_math::{DVec3, RandomStream};
use conestep_solver::{Contact, FrictionModel, Method, Node, Precision, Problem, Solver, SolverSettings};

const SIDE: usize = 12;
const LAYER: usize = SIDE * SIDE;

/// Layers of balls, each ball on four of the layer below, in a periodic cell. All start to fall at one
/// length unit a second. A lid of `lid` times a ball's mass lies on top, unless that is zero.
fn stack(layers: usize, lid: f64, [kilogram, metre]: [f64; 2]) -> (Problem, Vec<DVec3>) {
    let (random, count) = (RandomStream::new(3), layers * LAYER);
    let (mut problem, mut positions) = (Problem::new(), Vec::new());
    problem.set_speed_scale(metre);
    problem.set_periods(DVec3::new(2.0, 2.0, 0.0) * SIDE as f64 * metre);
    let falling = |mass: f64| Node::sphere(mass * kilogram, metre).with_velocity(DVec3::NEG_Z * metre);
    for ball in 0..count {
        let [x, y, z] = [ball % SIDE, ball / SIDE % SIDE, ball / LAYER].map(|index| index as f64);
        positions.push(DVec3::new(2.0 * x + z, 2.0 * y + z, 2f64.sqrt() * z) * metre);
        problem.add_node(falling(0.5 + random.uniform(ball as u64)));
    }
    if lid > 0.0 {
        positions.push(positions[count - 1]);
        problem.add_node(falling(lid));
    }
    let (_, groups) = problem.resize_groups(layers);
    for ball in 0..count {
        let mut add = |contact: Contact| groups[ball / LAYER].push(contact.with_friction(0.4));
        if ball < LAYER {
            add(Contact::against_wall(ball, DVec3::Z));
            continue;
        }
        for (x, y) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let below = (ball / LAYER - 1) * LAYER + (ball / SIDE + y) % SIDE * SIDE + (ball + x) % SIDE;
            let normal = DVec3::new(1.0 - 2.0 * x as f64, 1.0 - 2.0 * y as f64, 2f64.sqrt());
            let lean = 0.1 * random.branch(ball as u64).in_cube((2 * x + y) as u64);
            add(Contact::between(below, ball, (normal + lean).normalize()));
        }
        if lid > 0.0 && ball >= count - LAYER {
            add(Contact::between(ball, count, DVec3::Z));
        }
    }
    problem.set_positions(positions.iter().copied());
    (problem, positions)
}

fn exactly(sweeps: u32) -> SolverSettings {
    SolverSettings::default().with_method(Method::Sweeps).with_tolerance(0.0).with_max_iterations(sweeps)
}

fn solved(problem: &Problem, settings: SolverSettings) -> Problem {
    let mut problem = problem.clone();
    Solver::new(settings).unwrap().solve(&mut problem).unwrap();
    problem
}

/// The mean speed, weighted by mass.
fn error(problem: &Problem) -> f64 {
    let sum = |of: fn(&Node) -> f64| problem.nodes().iter().map(of).sum::<f64>();
    sum(|node| node.mass() * node.velocity().length()) / sum(Node::mass)
}

/// The stack with the impulses that hold it still, and its free velocities. At 60 layers, unchecked momentum
/// would feed a wave and never get there.
fn held(layers: usize, lid: f64) -> Problem {
    let (free, _) = stack(layers, lid, [1.0; 2]);
    let settings = exactly(1500).with_friction(FrictionModel::Relaxed).with_precision(Precision::Double);
    let mut problem = solved(&free, settings.with_coarse_correction(false));
    assert!(error(&problem) < 1e-4, "{}", error(&problem));
    *problem.nodes_mut() = free.nodes().to_vec();
    problem
}

#[test]
fn a_deep_or_loaded_stack_takes_up_a_new_load_far_sooner() {
    // Four contacts share each ball's load, so without a lid the first correction waits for 100 sweeps.
    for (layers, lid, sweeps, share) in [(60, 0.0, 200, 0.5), (12, 20_000.0, 40, 0.02)] {
        let mut problem = held(layers, lid);
        // The top falls twice as fast as before, and the foot as it did.
        let count = problem.nodes().len() as f64;
        for (rank, node) in problem.nodes_mut().iter_mut().enumerate() {
            *node = node.with_velocity(node.velocity() * (1.0 + rank as f64 / count));
        }
        for model in [FrictionModel::Relaxed, FrictionModel::Coulomb] {
            for precision in [Precision::Single, Precision::Double] {
                let settings = exactly(sweeps).with_friction(model).with_precision(precision);
                let [off, on] =
                    [false, true].map(|on| solved(&problem, settings.clone().with_coarse_correction(on)));
                let case =
                    format!("{layers} layers, {model:?}, {precision:?}: {} and {}", error(&off), error(&on));
                assert!(error(&on) < share * error(&off), "{case}");

                // The floor alone has changed the momentum.
                let given: DVec3 =
                    on.contacts().filter(|it| it.first().is_none()).map(Contact::impulse).sum();
                let change =
                    |(after, before): (&Node, &Node)| after.mass() * (after.velocity() - before.velocity());
                let gained: DVec3 = on.nodes().iter().zip(problem.nodes()).map(change).sum();
                assert!(given.distance(gained) < 1e-4 * given.length(), "{given} for {gained}: {case}");
            }
        }
    }
}

/// A guess, however small, rules the detour out.
#[test]
fn a_cold_start_with_coulomb_friction_takes_the_relaxed_detour() {
    let [cold, warm] = [0.0, 1e-9].map(|guess| {
        let mut column = Problem::new();
        for ball in 0..100 {
            column.add_node(Node::sphere(1.0, 1.0).with_velocity(DVec3::NEG_Z));
            let contact = match ball {
                0 => Contact::against_wall(0, DVec3::Z),
                _ => Contact::between(ball - 1, ball, DVec3::Z),
            };
            column.add_contact(contact.with_friction(0.4).with_impulse(guess * DVec3::Z));
        }
        error(&solved(&column, exactly(800)))
    });
    assert!(cold < 0.1 * warm, "{cold} and {warm}");
}

#[test]
fn an_answer_is_left_alone() {
    let problem = held(40, 1000.0);
    for model in [FrictionModel::Relaxed, FrictionModel::Coulomb] {
        // The last sweep follows a correction.
        let again = solved(&problem, exactly(9).with_friction(model));
        assert!(error(&again) < 1e-4, "{model:?}: {}", error(&again));
    }
}

#[test]
fn neither_units_nor_threads_change_a_bit() {
    let velocities = |threads, [kilogram, metre]: [f64; 2]| -> Vec<DVec3> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let problem = pool.install(|| solved(&stack(30, 5000.0, [kilogram, metre]).0, exactly(40)));
        problem.nodes().iter().map(|node| node.velocity() / metre).collect()
    };
    let one = velocities(1, [1.0; 2]);
    for (threads, units) in [(2, [0, 0]), (5, [0, 0]), (1, [-50, -16]), (3, [40, 10])] {
        assert!(
            velocities(threads, units.map(|power| 2f64.powi(power))) == one,
            "{threads} threads, {units:?}"
        );
    }
}

#[test]
fn without_every_position_there_is_no_correction() {
    let (mut problem, positions) = stack(10, 0.0, [1.0; 2]);
    let plain = solved(&problem, exactly(30).with_coarse_correction(false));
    assert!(solved(&problem, exactly(30)).nodes() != plain.nodes());
    for last in [None, Some(DVec3::NAN), Some(DVec3::splat(1e300))] {
        problem.set_positions(positions[..positions.len() - 1].iter().copied().chain(last));
        assert!(solved(&problem, exactly(30)).nodes() == plain.nodes(), "{last:?}");
    }
}

#[test]
fn wrong_positions_cost_only_time() {
    let (mut problem, positions) = stack(10, 0.0, [1.0; 2]);
    for (spread, period) in
        [(0.0, 0.0), (30.0, 0.0), (1e30, 1e-30), (1e3, 1e30), (1e3, -1.0), (30.0, f64::NAN)]
    {
        problem.set_positions(
            (0..positions.len() as u64).map(|ball| spread * RandomStream::new(1).in_cube(ball)),
        );
        problem.set_periods(DVec3::splat(period));
        for model in [FrictionModel::Relaxed, FrictionModel::Coulomb] {
            let error = error(&solved(&problem, exactly(1000).with_friction(model)));
            assert!(error < 1e-3, "{spread}, {period}, {model:?}: {error}");
        }
    }
}
