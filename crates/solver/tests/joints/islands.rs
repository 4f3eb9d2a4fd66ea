//! Mechanisms in islands that are large enough for tiles, hubs and threads.

use conestep_math::RandomStream;
use conestep_solver::Contact;

use super::*;

/// Six hundred grains strike a boulder that is joined to a trailer. No wall takes momentum, and the sweeps
/// round each velocity to 6e-8 of itself, some hundreds of times.
#[test]
fn a_jointed_hub_keeps_momentum() {
    let (random, mut problem) = (RandomStream::new(3), Problem::new());
    let [hub, trailer] = [300.0, 100.0].map(|mass| problem.add_node(Node::sphere(mass, 1.0)));
    problem.joints_mut().push(socket(&[(hub, DVec3::X), (trailer, -DVec3::X)]));
    for draws in (0..600).map(|it| random.branch(it)) {
        let normal = (DVec3::Y + draws.in_cube(0)).normalize();
        let grain = problem.add_node(Node::sphere(1.0, 1.0).with_velocity(0.3 * draws.in_cube(1) - normal));
        problem.add_contact(Contact::between(hub, grain, normal).with_friction(0.3));
    }
    let momentum =
        |problem: &Problem| problem.nodes().iter().map(|it| it.velocity() * it.mass()).sum::<DVec3>();
    let exact = motions(&solved(&problem, relaxed(Method::Newton, 1e-6)).0);
    for precision in [Precision::Single, Precision::Double] {
        for sweeps in [1, 5, 100_000] {
            let settings =
                relaxed(Method::Sweeps, 1e-3).with_precision(precision).with_max_iterations(sweeps);
            let (answer, _) = solved(&problem, settings);
            let lost = momentum(&answer).distance(momentum(&problem)) / momentum(&problem).length();
            assert!(lost < 1e-5 && row_error(&answer) < 1e-8, "{precision:?}, {sweeps}: {lost}");
            assert!(sweeps < 10 || distance(&motions(&answer), &exact) < 1e-3);
        }
    }
}

#[test]
fn many_mechanisms_in_one_island_give_the_same_bits_on_any_number_of_threads() {
    for (seed, method) in [(1, Method::Sweeps), (2, Method::Auto)] {
        let case = Case::random(seed, 16);
        let answers = [1, 2, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let (answer, report) = pool.install(|| solved(&case.problem, by(method).with_max_iterations(30)));
            assert!(row_error(&answer) < 1e-5 && case.momentum_error(&answer) < 1e-4);
            (motions(&answer), impulses(&answer), report)
        });
        assert!(answers[0] == answers[1] && answers[0] == answers[2], "{method:?}");
    }
}
