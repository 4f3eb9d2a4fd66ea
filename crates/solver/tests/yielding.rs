//! Elastic and yielding contacts: every method against theory, and the SIMD kernels against the plain reference.

use conestep_math::{DVec3, RandomStream};
use conestep_solver::{
    Contact, ContactDetails, FrictionModel, Method, Node, Precision, Problem, Solver, SolverSettings,
};

fn solved(mut problem: Problem, settings: SolverSettings) -> Problem {
    let report = Solver::new(settings.with_max_iterations(200_000)).unwrap().solve(&mut problem).unwrap();
    assert!(report.converged(), "{report:?}");
    problem
}

#[test]
fn one_contact_gives_as_a_spring_and_yields_at_its_limit() {
    let spring = ContactDetails::new().with_compliance([0.5, 0.25], DVec3::Z);
    // A mass of 2 closes at 3, so the normal impulse γ has γ/2 − 3 + 0.5 (γ − 1) = 0.
    let cases = [
        (spring, 3.5),
        (spring.with_greatest_impulse(2.0), 2.0),
        (ContactDetails::new().with_greatest_impulse(5.0), 5.0),
    ];
    for method in [Method::Auto, Method::Sweeps, Method::Pgs, Method::Pgj, Method::Apgd, Method::Newton] {
        for (details, wanted) in cases {
            let mut problem = Problem::new();
            problem.set_speed_scale(1.0);
            problem.add_node(Node::sphere(2.0, 1.0).with_velocity(-3.0 * DVec3::Z));
            let contact = Contact::against_wall(0, DVec3::Z).with_friction(0.5).with_speed_tolerance(1e-3);
            problem.resize_groups(1).1[0].push_with(contact, details);
            let problem = solved(problem, SolverSettings::default().with_method(method).with_tolerance(1e-2));
            let impulse = problem.contacts().next().unwrap().impulse().z;
            assert!((impulse - wanted).abs() < 1e-3, "{method:?}: {impulse} for {wanted}");
        }
    }
}

/// A block of 6³ bodies on a floor, whose contacts are all elastic, so that their impulses are unique. Some yield.
fn block(has_levers: bool) -> Problem {
    let (random, mut problem) = (RandomStream::new(3), Problem::new());
    problem.set_speed_scale(1.0);
    for body in 0..216 {
        problem.add_node(
            Node::sphere(0.5 + random.uniform(body), 1.0)
                .with_velocity(random.branch(0).in_cube(body) - DVec3::Z),
        );
    }
    let (_, groups) = problem.resize_groups(4);
    for body in 0..216 {
        for (axis, stride) in [1, 6, 36].into_iter().enumerate() {
            let draws = random.branch(1).branch((3 * body + axis) as u64);
            let normal = (DVec3::AXES[axis] + 0.3 * draws.in_cube(0)).normalize();
            let contact = match body / stride % 6 {
                0 => Contact::against_wall(body, normal),
                _ => Contact::between(body - stride, body, normal),
            };
            let compliance = 0.1 + draws.uniform(1);
            let mut details = ContactDetails::new()
                .with_compliance([compliance, 1.2 * compliance], 0.3 * (normal + 0.2 * draws.in_cube(2)));
            if draws.uniform(3) < 0.3 {
                details = details.with_greatest_impulse(draws.uniform(4));
            }
            if has_levers {
                details =
                    details.with_levers([normal + 0.3 * draws.in_cube(5), 0.3 * draws.in_cube(6) - normal]);
            }
            groups[body / 54].push_with(contact.with_friction(0.3).with_speed_tolerance(0.01), details);
        }
    }
    problem
}

#[test]
fn the_lanes_agree_with_the_plain_reference() {
    for has_levers in [false, true] {
        let settings = SolverSettings::default().with_friction(FrictionModel::Coulomb).with_tolerance(1e-3);
        let plain = solved(block(has_levers), settings.clone().with_method(Method::Pgs));
        let yielding = |group: &conestep_solver::ContactGroup| {
            group.limited().filter(|&it| group.is_yielding(it)).count()
        };
        assert!(plain.groups().iter().map(yielding).sum::<usize>() > 20);
        for precision in [Precision::Single, Precision::Double] {
            let fast = solved(
                block(has_levers),
                settings.clone().with_method(Method::Sweeps).with_precision(precision),
            );
            for (a, b) in plain.contacts().zip(fast.contacts()) {
                assert!(a.impulse().distance(b.impulse()) < 2e-3, "{has_levers}, {precision:?}: {a:?} {b:?}");
            }
        }
    }
}
