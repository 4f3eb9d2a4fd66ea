//! Every method against the reference, and against the laws.

use conestep_solver::MatrixProblem;

use super::*;

fn on_lanes(lanes: LaneWidth, precision: Precision) -> SolverSettings {
    let tolerance = if precision == Precision::Single { 1e-3 } else { 1e-6 };
    relaxed(Method::Sweeps, tolerance).with_lanes(lanes).with_precision(precision)
}

/// A tolerance of t leaves corrections of about t × 1e-3 m/s, and the error is that times the sweeps that it takes to
/// fall by e, which are under 1,000. Contacts keep their normals and impulses in single precision, which costs
/// 1e-7 times impulses of up to 100.
fn allowed(settings: &SolverSettings) -> f64 {
    settings.tolerance().max(1e-5)
}

#[test]
fn every_method_agrees_with_the_reference() {
    let mut all: Vec<_> = [Method::Auto, Method::Newton, Method::Apgd, Method::Pgs, Method::Pgj]
        .map(|method| relaxed(method, 1e-6))
        .into();
    all.push(relaxed(Method::Pgs, 1e-6).with_symmetric(true));
    for lanes in [LaneWidth::Scalar, LaneWidth::Four, LaneWidth::Eight, LaneWidth::Sixteen] {
        all.extend([Precision::Single, Precision::Double].map(|precision| on_lanes(lanes, precision)));
    }
    for (seed, side) in [(1, 2), (2, 2), (3, 3), (4, 3), (5, 5), (6, 5)] {
        let case = Case::random(seed, side);
        let reference = case.reference();
        for settings in &all {
            let (answer, report) = solved(&case.problem, settings.clone());
            let errors =
                [distance(&motions(&answer), &reference), row_error(&answer), case.momentum_error(&answer)];
            assert!(
                report.converged() && errors.iter().all(|&error| error < allowed(settings)),
                "seed {seed}: {errors:?}, {report:?}, {settings:?}"
            );
        }
    }
}

/// A held row is freed only once it is wrong by 1e-6 of the fastest node's speed, which is a few m/s.
#[test]
fn rows_obey_their_law_however_roughly_the_contacts_are_solved() {
    for (seed, method) in (10..40).flat_map(|seed| BLOCK_METHODS.map(|method| (seed, method))) {
        let case = Case::random(seed, 2 + seed as usize % 4);
        let (answer, _) = solved(&case.problem, by(method).with_max_iterations(3));
        let errors = [row_error(&answer), case.momentum_error(&answer)];
        assert!(errors.iter().all(|&error| error < 1e-5), "seed {seed}, {method:?}: {errors:?}");
        for row in answer.joints().iter().flat_map(Joint::rows) {
            assert!((row.bounds()[0]..=row.bounds()[1]).contains(&row.impulse()), "{row:?}");
        }
    }
}

#[test]
fn a_guess_does_not_change_the_answer() {
    for (seed, side) in [(3, 3), (5, 5)] {
        let mut case = Case::random(seed, side);
        let reference = case.reference();
        let rows = case.problem.joints_mut().iter_mut().flat_map(Joint::rows_mut);
        rows.zip([3.0, -2.0, 0.1].into_iter().cycle()).for_each(|(row, it)| *row = row.with_impulse(it));
        for method in BLOCK_METHODS.into_iter().chain([Method::Pgs]) {
            let settings = relaxed(method, 1e-6);
            let error = distance(&motions(&solved(&case.problem, settings.clone()).0), &reference);
            assert!(error < allowed(&settings), "seed {seed}, {method:?}: {error}");
        }
    }
}

#[test]
fn the_matrices_of_a_solved_problem_have_its_answer() {
    for seed in 1..4 {
        let (case, settings) = (Case::random(seed, 3), relaxed(Method::Newton, 1e-6));
        let (mut answer, _) = solved(&case.problem, settings.clone());
        answer.nodes_mut().clone_from(&case.problem.nodes().to_vec());
        let mut matrix = MatrixProblem::of_bodies(&answer).unwrap().with_tolerance(1e-10);
        let free_rows = answer.joints().iter().flat_map(Joint::rows).filter(|row| !row.is_saturated());
        assert_eq!(matrix.constraints().equalities(), free_rows.count());
        assert!(matrix.error(FrictionModel::Relaxed) < allowed(&settings));
        matrix.set_impulses(&vec![0.0; matrix.impulses().len()]).unwrap();
        assert!(
            Solver::new(relaxed(Method::Newton, 1.0)).unwrap().solve_matrix(&mut matrix).unwrap().converged()
        );
        let velocities = matrix.body_velocities().unwrap();
        let found: Vec<_> = velocities
            .chunks_exact(6)
            .map(|it| [DVec3::from_slice(it), DVec3::from_slice(&it[3..])])
            .collect();
        assert!(distance(&found, &case.reference()) < allowed(&settings));
    }
}
