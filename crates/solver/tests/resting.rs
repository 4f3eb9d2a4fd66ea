//! Calm parts of an island sit sweeps out, and the answer is still that of the whole.

use conestep_math::{DVec3, RandomStream};
use conestep_solver::{
    Contact, ContactDetails, FrictionModel, Method, Node, Problem, Solver, SolverSettings,
};

const SIDE: usize = 6;
const LAYERS: usize = 6;
const SLICES: usize = 120;
const SLICE: usize = SIDE * LAYERS;
/// A ball on top, half way round.
const STRUCK: usize = SLICES / 2 * SLICE - 1;
/// m/s.
const TOLERANCE: f64 = 0.01;

#[derive(Clone, Copy, Debug)]
enum Kind {
    Balls,
    Levers,
    Resisting,
}

/// A ring of slices of a bed of unit balls, each ball on four of the layer below. All start to fall at 1 m/s.
fn ring(kind: Kind) -> Problem {
    let (random, mut problem) = (RandomStream::new(5), Problem::new());
    problem.set_speed_scale(1.0);
    for ball in 0..SLICES * SLICE {
        problem.add_node(Node::sphere(0.5 + random.uniform(ball as u64), 1.0).with_velocity(DVec3::NEG_Z));
    }
    let (_, groups) = problem.resize_groups(SLICES / 2);
    for ball in 0..SLICES * SLICE {
        let (slice, layer, across) = (ball / SLICE, ball % SLICE / SIDE, ball % SIDE);
        let mut add = |contact: Contact| {
            let details = match kind {
                Kind::Balls => ContactDetails::new(),
                Kind::Levers => ContactDetails::new().with_levers([contact.normal(), -contact.normal()]),
                Kind::Resisting => ContactDetails::new().with_resistance(0.1, 0.1),
            };
            groups[slice / 2].push_with(contact.with_friction(0.4).with_speed_tolerance(TOLERANCE), details);
        };
        if layer == 0 {
            add(Contact::against_wall(ball, DVec3::Z));
            continue;
        }
        for (x, y) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let below = (slice + x) % SLICES * SLICE + (layer - 1) * SIDE + (across + y) % SIDE;
            // So steep that friction holds the lowest layer together.
            let normal = DVec3::new(1.0 - 2.0 * x as f64, 1.0 - 2.0 * y as f64, 6.0);
            add(Contact::between(below, ball, normal.normalize()));
        }
    }
    problem
}

/// The ring with the impulses that hold it still, of which one ball on top is struck.
fn struck(kind: Kind, settings: &SolverSettings) -> Problem {
    let mut problem = ring(kind);
    let free = problem.nodes().to_vec();
    let settle = settings.clone().with_tolerance(0.0).with_max_iterations(400);
    Solver::new(settle).unwrap().solve(&mut problem).unwrap();
    *problem.nodes_mut() = free;
    let top = &mut problem.nodes_mut()[STRUCK];
    *top = top.with_velocity(DVec3::new(10.0, 0.0, -40.0));
    problem
}

fn sweeps(model: FrictionModel) -> SolverSettings {
    SolverSettings::default().with_method(Method::Sweeps).with_friction(model).with_tolerance(0.1)
}

#[test]
fn a_blow_to_one_place_is_solved_there_and_the_rest_still_carries_its_load() {
    for kind in [Kind::Balls, Kind::Levers, Kind::Resisting] {
        for model in [FrictionModel::Coulomb, FrictionModel::Relaxed] {
            let (start, case) = (struck(kind, &sweeps(model)), format!("{kind:?}, {model:?}"));
            let (mut solver, mut problem) = (Solver::new(sweeps(model)).unwrap(), start.clone());
            solver.record_convergence(true);
            let report = solver.solve(&mut problem).unwrap();
            let taken = solver.take_convergence_record().iterations().len() as u32;
            assert!(report.converged() && 2 * report.iterations() < taken, "{report:?} of {taken}: {case}");

            // Halting a tile must leave no motion that its impulses do not account for.
            let mut momenta: Vec<DVec3> = start.nodes().iter().map(|it| it.mass() * it.velocity()).collect();
            let velocity = |node: usize| problem.nodes()[node].velocity();
            for contact in problem.contacts() {
                momenta[contact.second()] += contact.impulse();
                contact.first().into_iter().for_each(|first| momenta[first] -= contact.impulse());
                let parting = velocity(contact.second()) - contact.first().map_or(DVec3::ZERO, velocity);
                // Under a blow the rule holds each correction to eight times a contact's own tolerance.
                let is_held = parting.dot(contact.normal()) > -8.0 * TOLERANCE * 0.1;
                assert!(is_held, "{contact:?} parts at {}: {case}", parting.dot(contact.normal()));
            }
            for (node, momentum) in problem.nodes().iter().zip(momenta) {
                assert!(momentum.distance(node.mass() * node.velocity()) < 1e-3, "{node:?}: {case}");
            }

            // With no tolerance, no tile rests.
            let mut plain = start.clone();
            let restless = sweeps(model).with_tolerance(0.0).with_max_iterations(400);
            Solver::new(restless).unwrap().solve(&mut plain).unwrap();
            let [own, other] = [&problem, &plain].map(|solved| -> f64 {
                solved.contacts().filter(|it| it.first().is_none()).map(|it| it.impulse().z).sum()
            });
            assert!((own / other - 1.0).abs() < 1e-3, "the floor bears {own} for {other}: {case}");
        }
    }
}

#[test]
fn the_limit_is_on_the_mean_of_the_sweeps() {
    let settings = sweeps(FrictionModel::Coulomb);
    let start = struck(Kind::Balls, &settings);
    let solve = |limit: u32| {
        let mut solver = Solver::new(settings.clone().with_max_iterations(limit)).unwrap();
        solver.record_convergence(true);
        let report = solver.solve(&mut start.clone()).unwrap();
        (report, solver.take_convergence_record().iterations().len())
    };
    let (report, taken) = solve(20);
    assert!(report.converged() && report.iterations() <= 20 && taken > 20, "{report:?} of {taken}");
    let (report, taken) = solve(5);
    assert!(!report.converged() && report.iterations() <= 5 && taken <= 20, "{report:?} of {taken}");
}

#[test]
fn which_tiles_rest_does_not_depend_on_the_threads() {
    let settings = sweeps(FrictionModel::Coulomb);
    let start = struck(Kind::Balls, &settings);
    let [one, three] = [1, 3].map(|threads| {
        let (pool, mut problem) =
            (rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(), start.clone());
        let report = pool.install(|| Solver::new(settings.clone()).unwrap().solve(&mut problem).unwrap());
        (report, problem.nodes().to_vec())
    });
    assert!(one == three);
}
