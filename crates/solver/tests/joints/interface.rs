//! Carrying on from a solve, and bad input.

use conestep_solver::{Contact, MatrixProblem};

use super::*;

/// Shifts the bias of each row that can yield, so that there is still an answer.
fn shift_biases(problem: &mut Problem) {
    let yields = |row: &&mut JointRow| row.compliance() > 0.0 || row.bounds().iter().all(|it| it.is_finite());
    let rows = problem.joints_mut().iter_mut().flat_map(Joint::rows_mut);
    rows.filter(yields).for_each(|row| *row = row.with_bias(row.bias() + 0.2));
}

/// The bound is that of the methods' agreement.
#[test]
fn resuming_gives_the_answer_of_the_changed_problem() {
    for (seed, side) in [(3, 3), (5, 5)] {
        let change = |problem: &mut Problem| {
            shift_biases(problem);
            problem.add_contact(Contact::against_wall(side * side, DVec3::X).with_friction(0.3));
        };
        let [case, mut changed] = [0; 2].map(|_| Case::random(seed, side));
        change(&mut changed.problem);
        let reference = changed.reference();
        for method in BLOCK_METHODS.into_iter().chain([Method::Pgs]) {
            let (mut solver, mut problem) =
                (Solver::new(relaxed(method, 1e-6)).unwrap(), case.problem.clone());
            solver.solve(&mut problem).unwrap();
            change(&mut problem);
            assert!(solver.resume(&mut problem).unwrap().converged());
            let error = distance(&motions(&problem), &reference);
            assert!(error < 1e-5, "seed {seed}, {method:?}: {error}");
        }
    }
}

#[test]
fn closing_meets_the_changed_rows_and_leaves_the_contacts_alone() {
    for method in BLOCK_METHODS.into_iter().chain([Method::Pgs]) {
        let case = Case::random(5, 5);
        let (mut solver, mut problem) = (Solver::new(by(method)).unwrap(), case.problem.clone());
        solver.solve(&mut problem).unwrap();
        let contacts: Vec<DVec3> = problem.contacts().map(Contact::impulse).collect();
        shift_biases(&mut problem);
        let bounded =
            problem.joints_mut().iter_mut().flat_map(Joint::rows_mut).filter(|it| it.is_saturated());
        bounded.for_each(|row| *row = row.with_bounds(0.5 * row.bounds()[0], 0.5 * row.bounds()[1]));
        assert!(row_error(&problem) > 0.1);
        assert!(solver.close_joints(&mut problem).unwrap().converged());
        assert!(row_error(&problem) < 1e-5 && case.momentum_error(&problem) < 1e-5, "{method:?}");
        assert!(problem.contacts().map(Contact::impulse).eq(contacts));
    }
}

#[test]
fn closing_refuses_another_problem() {
    let (mut solver, mut problem) = (Solver::new(by(Method::Auto)).unwrap(), Case::random(1, 2).problem);
    assert!(solver.close_joints(&mut problem).is_err());
    solver.solve(&mut problem).unwrap();
    let changes: [fn(&mut Problem); 4] = [
        |it| _ = it.joints_mut().pop(),
        |it| _ = it.nodes_mut().pop(),
        |it| it.joints_mut()[0].push(JointRow::new(), &[[DVec3::X; 2]]),
        |it| it.joints_mut()[0].rows_mut()[0] = JointRow::new().with_bias(f64::NAN),
    ];
    for change in changes {
        let mut other = problem.clone();
        change(&mut other);
        assert!(solver.close_joints(&mut other).is_err());
    }
}

#[test]
fn bad_joints_are_refused_and_nothing_changes() {
    let (row, mut uneven) = (JointRow::new(), Joint::new(&[0, 1]));
    uneven.push(row, &[[DVec3::X; 2]]);
    let cases = [
        (slide(&[0, 2], DVec3::X, row), "does not exist"),
        (slide(&[usize::MAX], DVec3::X, row), "does not exist"),
        (slide(&[1, 1], DVec3::X, row), "twice"),
        (slide(&[], DVec3::X, row), "one node or more"),
        (uneven, "one term for each"),
        (slide(&[0], DVec3::NAN, row), "term"),
        (slide(&[0], DVec3::X, row.with_bias(f64::INFINITY)), "bias"),
        (slide(&[0], DVec3::X, row.with_impulse(f64::NAN)), "impulse"),
        (slide(&[0], DVec3::X, row.with_compliance(-1.0)), "compliance"),
        (slide(&[0], DVec3::X, row.with_bounds(1.0, -1.0)), "bounds"),
        (slide(&[0], DVec3::X, row.with_bounds(f64::NAN, 1.0)), "bounds"),
        (slide(&[0], DVec3::X, row.with_bounds(f64::INFINITY, f64::INFINITY)), "bounds"),
    ];
    for (joint, words) in cases {
        let mut problem = Problem::new();
        problem.nodes_mut().extend([Node::sphere(1.0, 1.0).with_velocity(DVec3::ONE); 2]);
        *problem.joints_mut() = vec![slide(&[0], DVec3::Y, row), joint];
        let before = motions(&problem);
        let error = Solver::new(by(Method::Auto)).unwrap().solve(&mut problem).unwrap_err().to_string();
        assert!(error.contains("number 1") && error.contains(words), "{error}");
        assert!(motions(&problem) == before && MatrixProblem::of_bodies(&problem).is_err());
    }
}

#[test]
fn joints_that_move_nothing_do_nothing() {
    for method in BLOCK_METHODS.into_iter().chain([Method::Pgs, Method::Pgj]) {
        let mut problem = Problem::new();
        problem.add_node(Node::sphere(1.0, 1.0).with_velocity(DVec3::X));
        problem.add_contact(Contact::against_wall(0, DVec3::Z));
        *problem.joints_mut() =
            vec![Joint::new(&[]), Joint::new(&[0]), slide(&[0], DVec3::ZERO, JointRow::new())];
        let (answer, report) = solved(&problem, by(method));
        assert!(report.converged(), "{method:?}: {report:?}");
        assert_eq!((motions(&answer), impulses(&answer)), (motions(&problem), vec![0.0]), "{method:?}");
    }
}
