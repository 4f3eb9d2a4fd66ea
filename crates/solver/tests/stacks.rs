//! `newton` and `auto` where sweeps stall.

use conestep_math::DVec3;
use conestep_solver::{Contact, Method, MethodChoice, Node, Problem, SolveReport, Solver, SolverSettings};

/// Adds a column of balls of 1 kg under one of `top` kg, all falling at 1 m/s, in these units of mass and length.
fn add_column(problem: &mut Problem, count: usize, top: f64, [kilogram, metre]: [f64; 2]) {
    for ball in 0..count {
        let mass = if ball + 1 == count { top } else { 1.0 };
        let node = problem.add_node(Node::sphere(mass * kilogram, metre).with_velocity(-metre * DVec3::Z));
        let contact = if ball == 0 {
            Contact::against_wall(node, DVec3::Z)
        } else {
            Contact::between(node - 1, node, DVec3::Z)
        };
        problem.add_contact(contact.with_friction(0.5));
    }
    problem.set_speed_scale(metre);
}

fn column(count: usize, top: f64) -> Problem {
    let mut problem = Problem::new();
    add_column(&mut problem, count, top, [1.0; 2]);
    problem
}

fn solve(problem: &mut Problem, method: Method) -> SolveReport {
    Solver::new(SolverSettings::default().with_method(method)).unwrap().solve(problem).unwrap()
}

/// Solves, and gives the nodes their free velocities back, as the next step of a resting stack does.
fn step(problem: &mut Problem, method: Method) -> SolveReport {
    let free = problem.nodes().to_vec();
    let report = solve(problem, method);
    *problem.nodes_mut() = free;
    report
}

#[test]
fn one_cold_solve_stops_a_heavy_or_a_tall_column() {
    for (count, top) in [(11, 1e6), (11, 1e9), (100, 1e6), (1000, 1.0)] {
        for method in [Method::Newton, Method::Auto] {
            let mut problem = column(count, top);
            let report = solve(&mut problem, method);
            assert!(
                report.converged() && (1..60).contains(&report.factorisations()),
                "{count}, {top}, {method:?}: {report:?}"
            );
            // The aim is 1e-5 m/s for the root of the sum of squares, so √count times that for the sum.
            let speed = problem.nodes()[count - 1].velocity().length();
            assert!(speed < 1e-5 * (count as f64).sqrt(), "{count}, {top}, {method:?}: {speed}");
            let load = problem.contacts().next().unwrap().impulse().z;
            assert!(
                (load / (top + count as f64 - 1.0) - 1.0).abs() < 1e-3,
                "{count}, {top}, {method:?}: {load}"
            );
        }
    }
}

#[test]
fn a_good_guess_costs_at_most_one_factorisation() {
    for top in [1.0, 1e6] {
        let mut problem = column(11, top);
        step(&mut problem, Method::Newton);
        assert!(step(&mut problem, Method::Newton).factorisations() <= 1);
    }
}

#[test]
fn auto_leaves_easy_islands_to_the_sweeps() {
    let (mut chosen, mut swept) = (column(3, 2.0), column(3, 2.0));
    assert_eq!(solve(&mut chosen, Method::Auto), solve(&mut swept, Method::Sweeps));
    assert!(chosen.nodes() == swept.nodes() && chosen.choices_mut().is_empty());
}

#[test]
fn auto_remembers_its_choice_for_a_while() {
    let mut problem = column(11, 1e6);
    assert!(step(&mut problem, Method::Auto).iterations() > 100);
    let saved: Vec<u64> = problem.choices_mut().iter().map(|choice| choice.to_bits()).collect();
    let (mut forgetful, mut restored) = (column(11, 1e6), column(11, 1e6));
    *restored.choices_mut() = saved.into_iter().map(MethodChoice::from_bits).collect();
    assert_eq!(restored.choices_mut(), problem.choices_mut());
    let [forgetful, restored] = [&mut forgetful, &mut restored].map(|problem| step(problem, Method::Auto));
    assert!(u64::from(restored.iterations()) == restored.factorisations() && forgetful.iterations() > 100);

    // Once the load is gone, the sweeps get the island back.
    let mut light = column(2, 1.0);
    *light.choices_mut() = problem.choices_mut().clone();
    let reports: Vec<_> = (0..20).map(|_| step(&mut light, Method::Auto)).collect();
    assert!(reports[0].factorisations() > 0 && light.choices_mut().is_empty());
}

/// From `newton`'s answer the sweeps would pass their test at once, and round off 8% of the free speed.
#[test]
fn auto_keeps_an_overloaded_island_from_the_sweeps() {
    let mut problem = column(100, 1e6);
    let free = problem.nodes().to_vec();
    for number in 0..30 {
        assert!(solve(&mut problem, Method::Auto).converged());
        let fastest = problem.nodes().iter().map(|node| node.velocity().length()).fold(0.0, f64::max);
        assert!(fastest < 1e-4, "solve {number}: {fastest}");
        problem.nodes_mut().clone_from(&free);
    }
}

#[test]
fn neither_units_nor_threads_change_a_bit() {
    let speeds = |units: [f64; 2], threads: usize| -> Vec<DVec3> {
        let mut problem = Problem::new();
        for count in [11, 200, 30, 2] {
            add_column(&mut problem, count, 3e5, units);
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| solve(&mut problem, Method::Auto)).factorisations() > 0);
        problem.nodes().iter().map(|node| node.velocity() / units[1]).collect()
    };
    let plain = speeds([1.0; 2], 1);
    assert!(
        plain == speeds([1.0; 2], 3)
            && plain == speeds([1.0 / 512.0, 1.0 / 8.0], 1)
            && plain == speeds([2.0, 2048.0], 2)
    );
}

#[test]
fn a_squeezed_column_ends_finite_and_unconverged() {
    for method in [Method::Newton, Method::Auto] {
        let mut problem = column(3, 1.0);
        problem.add_contact(Contact::against_wall(2, -DVec3::Z).with_bias(-1.0));
        let reports: Vec<_> = (0..3).map(|_| step(&mut problem, method)).collect();
        assert!(
            reports.iter().all(|report| !report.converged() && report.factorisations() < 300),
            "{reports:?}"
        );
        assert!(problem.contacts().all(|contact| contact.impulse().is_finite()));
        assert_eq!(reports[1].factorisations() == 0, method == Method::Auto);
    }
}

#[test]
fn beyond_its_memory_newton_refuses_and_auto_sweeps() {
    let solver =
        |method| Solver::new(SolverSettings::default().with_method(method).with_memory_limit(5000)).unwrap();
    let mut problem = column(11, 1e3);
    assert!(solver(Method::Newton).solve(&mut problem).unwrap_err().cause().contains("MB"));
    assert_eq!(problem.nodes(), column(11, 1e3).nodes());
    let report = solver(Method::Auto).solve(&mut problem).unwrap();
    assert!(report.converged() && report.factorisations() == 0, "{report:?}");
}
