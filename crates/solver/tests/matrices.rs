//! Problems that come as matrices: every method against the laws, and against answers known by hand.

use conestep_math::RandomStream;
use conestep_solver::{
    Constraints, FrictionModel, MatrixProblem, Method, SolveReport, Solver, SolverSettings, SparseMatrix,
    Status,
};

const METHODS: [Method; 6] =
    [Method::Newton, Method::Auto, Method::Sweeps, Method::Apgd, Method::Pgs, Method::Pgj];
const MODELS: [FrictionModel; 2] = [FrictionModel::Relaxed, FrictionModel::Coulomb];

fn matrix(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f64) -> SparseMatrix {
    let places = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
    SparseMatrix::from_triplets(rows, columns, places.map(|(row, column)| (row, column, entry(row, column))))
        .unwrap()
}

fn identity(size: usize) -> SparseMatrix {
    matrix(size, size, |row, column| f64::from(row == column))
}

fn solved(problem: &MatrixProblem, method: Method, model: FrictionModel) -> (MatrixProblem, SolveReport) {
    let settings =
        SolverSettings::default().with_method(method).with_friction(model).with_max_iterations(400_000);
    let mut problem = problem.clone();
    let report = Solver::new(settings).unwrap().solve_matrix(&mut problem).unwrap();
    (problem, report)
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

/// The global and the local form of contacts on unit masses. With more rows than velocities, W is
/// singular. Every gap is open, so rest is allowed and there is a solution.
fn random(seed: u64, size: usize, contacts: usize, friction: f64) -> [MatrixProblem; 2] {
    let (random, rows) = (RandomStream::new(seed), 3 * contacts);
    let draw = |kind: u64, index: usize| random.branch(kind).uniform(index as u64);
    let entry = |place: usize, row: usize| {
        let touches = draw(0, row / 3 * size + place / 3) < 0.3 || place / 3 == row / 3 % (size / 3);
        if touches { 2.0 * draw(1, row * size + place) - 1.0 } else { 0.0 }
    };
    let momenta: Vec<f64> = (0..size).map(|place| 2.0 * draw(2, place) - 1.0).collect();
    let biases: Vec<f64> =
        (0..rows).map(|row| if row % 3 == 0 { 0.05 + 0.2 * draw(3, row) } else { 0.0 }).collect();
    let frictions: Vec<f64> =
        (0..contacts).map(|contact| friction * (draw(4, contact) - 0.1).max(0.0)).collect();
    let delassus = matrix(rows, rows, |a, b| (0..size).map(|place| entry(place, a) * entry(place, b)).sum());
    let free =
        (0..rows).map(|row| biases[row] + (0..size).map(|it| entry(it, row) * momenta[it]).sum::<f64>());
    let local = MatrixProblem::local(delassus, free.collect(), frictions.clone());
    [MatrixProblem::global(identity(size), matrix(size, rows, entry), momenta, biases, frictions), local]
        .map(Result::unwrap)
}

/// The worst breach of Coulomb's law as he stated it, with no projection.
fn breach(problem: &MatrixProblem) -> f64 {
    let contacts = problem.impulses().chunks(3).zip(problem.velocities().chunks(3));
    let of = |((r, u), friction): ((&[f64], &[f64]), &f64)| {
        let (slip, limit) = (u[1].hypot(u[2]), friction * r[0]);
        let against_slip = (slip * r[1] + limit * u[1]).hypot(slip * r[2] + limit * u[2]);
        [r[0].min(u[0]).abs(), r[1].hypot(r[2]) - limit, against_slip].into_iter().fold(0.0, f64::max)
    };
    contacts.zip(problem.constraints().frictions()).map(of).fold(0.0, f64::max)
}

#[test]
fn all_methods_reach_the_same_velocities_in_the_relaxed_model() {
    for seed in 0..12 {
        let forms = random(seed, 12, if seed % 2 == 0 { 3 } else { 14 }, 1.0);
        let reference = solved(&forms[0], Method::Newton, FrictionModel::Relaxed).0;
        for (problem, method) in forms.iter().flat_map(|form| METHODS.map(|method| (form, method))) {
            let (answer, report) = solved(problem, method, FrictionModel::Relaxed);
            assert!(
                report.converged() && answer.error(FrictionModel::Relaxed) <= 1e-8,
                "{seed}, {method:?}: {report:?}"
            );
            // An error of e in a convex problem bounds that of the velocities by about √e.
            assert!(distance(answer.velocities(), reference.velocities()) < 1e-4, "{seed}, {method:?}");
            assert!((answer.objective() - reference.objective()).abs() < 1e-6, "{seed}, {method:?}");
        }
    }
}

#[test]
fn coulomb_answers_meet_coulombs_law() {
    for seed in 0..40 {
        // Only `newton` is expected to converge at high friction.
        let (methods, friction) = if seed < 6 { (&METHODS[..], 0.3) } else { (&METHODS[..1], 1.5) };
        for problem in random(seed, 24, 4 + seed as usize, friction) {
            for &method in methods {
                let (answer, report) = solved(&problem, method, FrictionModel::Coulomb);
                assert!(
                    report.converged() && breach(&answer) < 1e-6,
                    "{seed}, {method:?}: {}, {report:?}",
                    breach(&answer)
                );
            }
        }
    }
}

#[test]
fn every_kind_of_row_gives_the_answer_by_hand() {
    let check = |constraints: Constraints, free: &[f64], model: FrictionModel, impulses: &[f64]| {
        let problem = MatrixProblem::local(identity(free.len()), free.to_vec(), constraints).unwrap();
        for method in METHODS {
            let (answer, report) = solved(&problem, method, model);
            assert!(
                report.converged() && distance(answer.impulses(), impulses) < 1e-6,
                "{method:?}: {:?}",
                answer.impulses()
            );
        }
    };
    let (one, [relaxed, coulomb]) = (Constraints::new(vec![0.5]), MODELS);
    check(one.clone(), &[-1.0, 3.0, 4.0], coulomb, &[1.0, -0.3, -0.4]);
    check(one.clone(), &[-1.0, 3.0, 4.0], relaxed, &[2.8, -0.84, -1.12]);
    check(one.clone(), &[1.0, 3.0, 4.0], coulomb, &[0.0; 3]);
    check(one.clone(), &[0.0; 3], coulomb, &[0.0; 3]);
    check(Constraints::new(vec![0.0]), &[-1.0, 3.0, 4.0], relaxed, &[1.0, 0.0, 0.0]);
    check(one.clone().planar().with_equalities(1), &[-1.0, 3.0, 2.0], coulomb, &[1.0, -0.5, -2.0]);
    check(Constraints::new(vec![]).with_equalities(2), &[1.0, -2.0], coulomb, &[-1.0, 2.0]);
    check(Constraints::new(vec![]), &[], coulomb, &[]);
    let rolling = one.with_rolling(vec![1.0]);
    check(rolling.clone(), &[-1.0, 0.1, 0.0, 0.0, 3.0], relaxed, &[2.0, -0.1, 0.0, 0.0, -2.0]);
    check(
        rolling.with_spinning(vec![0.2]),
        &[-1.0, 0.1, 0.0, 0.0, 3.0, -1.0],
        coulomb,
        &[1.0, -0.1, 0.0, 0.0, -1.0, 0.2],
    );
}

/// A rod of finite elements lands on its end. The second mass matrix is not symmetric.
#[test]
fn a_mass_matrix_may_tie_all_velocities_together() {
    for upper in [-1.0, -0.5] {
        let entry = |row: usize, column: usize| match column as i64 - row as i64 {
            0 => 2.5,
            -1 => -1.0,
            1 => upper,
            _ => 0.0,
        };
        let jacobian = matrix(30, 6, |place, row| f64::from(place == 2 * row));
        let problem = MatrixProblem::global(
            matrix(30, 30, entry),
            jacobian,
            vec![-1.0; 30],
            vec![0.0; 6],
            vec![0.3; 2],
        )
        .unwrap();
        for method in METHODS {
            let (answer, report) = solved(&problem, method, FrictionModel::Coulomb);
            let velocities = answer.body_velocities().unwrap();
            for place in 0..30 {
                let momentum: f64 = (0..30).map(|column| entry(place, column) * velocities[column]).sum();
                let impulse = if place % 2 == 0 && place < 12 { answer.impulses()[place / 2] } else { 0.0 };
                assert!((momentum + 1.0 - impulse).abs() < 1e-12, "{method:?}");
            }
            assert!(report.converged() && breach(&answer) < 1e-6 && velocities[0].abs() < 1e-6, "{method:?}");
        }
    }
}

#[test]
fn a_contact_that_moves_nothing_does_no_harm() {
    let delassus = matrix(6, 6, |row, column| f64::from(row == column && row < 3));
    let problem = MatrixProblem::local(delassus, vec![-1.0, 0.0, 0.0, 1.0, 0.5, 0.0], vec![0.5; 2]).unwrap();
    for (method, model) in METHODS.into_iter().flat_map(|method| MODELS.map(|model| (method, model))) {
        let (answer, report) = solved(&problem, method, model);
        assert!(
            report.converged() && distance(answer.impulses(), &[1.0, 0.0, 0.0, 0.0, 0.0, 0.0]) < 1e-6,
            "{method:?}"
        );
    }
}

/// Two walls close on a body. Huge impulses must not round the error away.
#[test]
fn a_problem_with_no_solution_ends_soon_and_says_so() {
    for (mass, model) in [(1.0, MODELS[0]), (1e9, MODELS[1])] {
        let jacobian =
            matrix(3, 6, |place, row| f64::from(place == row % 3) * if row < 3 { 1.0 } else { -1.0 });
        let masses = matrix(3, 3, |row, column| mass * f64::from(row == column));
        let biases = vec![-1.0, 0.0, 0.0, -1.0, 0.0, 0.0];
        let problem = MatrixProblem::global(masses, jacobian, vec![0.0; 3], biases, vec![0.5; 2]).unwrap();
        let (answer, report) = solved(&problem, Method::Newton, model);
        assert!(report.status() == Status::IterationLimit && report.iterations() < 300, "{report:?}");
        assert!(answer.error(model) > 0.5 && answer.impulses().iter().all(|impulse| impulse.is_finite()));
    }
}

/// One damaged byte of a file can do this.
#[test]
fn a_solve_ends_even_if_its_error_overflows() {
    for (method, model) in METHODS.into_iter().flat_map(|method| MODELS.map(|model| (method, model))) {
        for (place, huge) in [((0, 3), -1e304), ((1, 3), 1e304), ((3, 0), -1e200), ((4, 2), 1e160)] {
            let entry = |row, column| if (row, column) == place { huge } else { f64::from(row == column) };
            let mut problem = MatrixProblem::local(matrix(6, 6, entry), vec![-1.0; 6], vec![0.5; 2]).unwrap();
            let settings = SolverSettings::default().with_method(method).with_friction(model);
            let report = Solver::new(settings).unwrap().solve_matrix(&mut problem).unwrap();
            assert_eq!(report.converged(), problem.error(model) <= 1e-8, "{method:?}, {place:?}");
            assert!(problem.impulses().iter().all(|impulse| impulse.is_finite()), "{method:?}, {place:?}");
        }
    }
}

#[test]
fn beyond_its_memory_newton_refuses_and_auto_sweeps() {
    let [mut problem, _] = random(1, 24, 10, 0.3);
    let solver =
        |method| Solver::new(SolverSettings::default().with_method(method).with_memory_limit(1000)).unwrap();
    assert!(solver(Method::Newton).solve_matrix(&mut problem).unwrap_err().cause().contains("MB"));
    assert!(problem.impulses().iter().all(|&impulse| impulse == 0.0));
    let report = solver(Method::Auto).solve_matrix(&mut problem).unwrap();
    assert!(report.converged() && report.factorisations() == 0);
}

#[test]
fn matrices_that_make_no_sense_are_refused() {
    let local = |delassus, free: &[f64], friction| {
        MatrixProblem::local(delassus, free.to_vec(), vec![friction]).unwrap_err().to_string()
    };
    assert!(local(identity(4), &[0.0; 3], 0.5).contains("W is 4 by 4"));
    assert!(local(identity(3), &[0.0; 2], 0.5).contains("q has 2"));
    assert!(local(identity(3), &[0.0, f64::NAN, 0.0], 0.5).contains("entry 1 of q"));
    assert!(local(identity(3), &[0.0; 3], -0.5).contains("friction"));
    assert!(local(matrix(3, 3, |_, _| -1.0), &[0.0; 3], 0.5).contains("negative"));
    let global = |mass| {
        MatrixProblem::global(mass, identity(3), vec![0.0; 3], vec![0.0; 3], vec![0.5])
            .unwrap_err()
            .to_string()
    };
    assert!(global(matrix(3, 3, |_, _| 1.0)).contains("singular"));
    assert!(global(matrix(3, 3, |_, _| 0.0)).contains("positive"));
    assert!(SparseMatrix::from_triplets(3, 3, [(0, 3, 1.0)]).unwrap_err().cause().contains("outside"));
    assert!(SparseMatrix::from_triplets(1, 1, [(0, 0, f64::MAX); 2]).unwrap_err().cause().contains("finite"));
}
