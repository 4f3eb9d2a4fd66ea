//! Collision detection and the solver, each alone, on arrays.

use conestep::collision::{Detector, Periodicity, Sphere};
use conestep::solver::{
    Contact, FrictionModel, MatrixProblem, Method, Node, Problem, SolveReport, Solver, SolverSettings,
    SparseMatrix,
};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Column, Table, column, rows, table, values, vectors};
use crate::errors::{choice, input};
use crate::threads::compute;

type Reals<'py> = PyReadonlyArray1<'py, f64>;
type Rows<'py> = PyReadonlyArray2<'py, f64>;
/// The method, the model of friction, and the most iterations.
type Settings = (String, String, Option<u32>);
/// Whether it converged, its iterations, and its residual.
type Solved = (bool, u32, f64);

/// Each contact's two spheres, its normal and its gap.
#[pyfunction]
pub(crate) fn find_contacts<'py>(
    py: Python<'py>,
    spheres: (Rows<'_>, Reals<'_>),
    margin: f64,
    periodic: Vec<(usize, f64, f64)>,
) -> PyResult<(Table<'py, i64>, Table<'py, f64>, Column<'py, f64>)> {
    let (centers, radii) = spheres;
    let each = rows::<f64, 3>(&centers)?.into_iter().zip(values(&radii));
    let spheres: Vec<Sphere> = each.map(|(center, radius)| Sphere::new(center.into(), radius)).collect();
    let periodicity = periodic
        .into_iter()
        .try_fold(Periodicity::default(), |it, (axis, min, max)| it.with_axis(axis, min, max));
    let mut detector = Detector::new().with_margin(margin).with_periodicity(periodicity.map_err(input)?);
    let contacts = compute(py, 0, |_| detector.detect(&spheres))?.map_err(input)?;
    let pairs = contacts
        .iter()
        .map(|it| [it.id().other_sphere().map_or(-1, |it| it as i64), it.id().sphere() as i64]);
    Ok((
        table(py, pairs)?,
        vectors(py, contacts.iter().map(|it| it.normal()))?,
        column(py, contacts.iter().map(|it| it.gap())),
    ))
}

fn settings((method, friction, max_iterations): Settings) -> PyResult<SolverSettings> {
    let methods = [Method::Auto, Method::Newton, Method::Sweeps, Method::Apgd, Method::Pgs, Method::Pgj];
    let models = [("coulomb", FrictionModel::Coulomb), ("relaxed", FrictionModel::Relaxed)];
    let settings =
        SolverSettings::default().with_method(choice("method", &method, &methods.map(|it| (it.name(), it)))?);
    Ok(max_iterations.into_iter().fold(
        settings.with_friction(choice("model", &friction, &models)?),
        SolverSettings::with_max_iterations,
    ))
}

fn solved(report: &SolveReport) -> Solved {
    (report.converged(), report.iterations(), report.residual())
}

/// The impulses, the velocities and the angular velocities.
#[pyfunction]
pub(crate) fn solve_spheres<'py>(
    py: Python<'py>,
    spheres: (Reals<'_>, Reals<'_>, Rows<'_>, Rows<'_>),
    contacts: (PyReadonlyArray2<'_, i64>, Rows<'_>, Reals<'_>, Reals<'_>),
    goal: (Settings, f64, f64),
) -> PyResult<([Table<'py, f64>; 3], Solved)> {
    let (masses, radii, velocities, spins) = spheres;
    let (pairs, normals, biases, frictions) = contacts;
    let (how, tolerance, speed_scale) = goal;
    let mut problem = Problem::new();
    problem.set_speed_scale(speed_scale);
    let motions = rows::<f64, 3>(&velocities)?.into_iter().zip(rows::<f64, 3>(&spins)?);
    for ((mass, radius), (velocity, spin)) in values(&masses).into_iter().zip(values(&radii)).zip(motions) {
        problem.add_node(
            Node::sphere(mass, radius).with_velocity(velocity.into()).with_angular_velocity(spin.into()),
        );
    }
    let laws = values(&biases).into_iter().zip(values(&frictions));
    for (([first, second], normal), (bias, friction)) in
        rows(&pairs)?.into_iter().zip(rows::<f64, 3>(&normals)?).zip(laws)
    {
        let contact = match first {
            -1 => Contact::against_wall(second as usize, normal.into()),
            _ => Contact::between(first as usize, second as usize, normal.into()),
        };
        problem.add_contact(contact.with_bias(bias).with_friction(friction));
    }
    let settings = settings(how)?.with_tolerance(tolerance);
    let report = compute(py, 0, |_| Solver::new(settings)?.solve(&mut problem))?.map_err(input)?;
    let (impulses, nodes) = (vectors(py, problem.contacts().map(Contact::impulse))?, problem.nodes().iter());
    Ok((
        [
            impulses,
            vectors(py, nodes.clone().map(Node::velocity))?,
            vectors(py, nodes.map(Node::angular_velocity))?,
        ],
        solved(&report),
    ))
}

/// The impulses and the velocities. The residual is the error itself.
#[pyfunction]
pub(crate) fn solve_matrix<'py>(
    py: Python<'py>,
    matrix: (PyReadonlyArray2<'_, i64>, Reals<'_>),
    lists: (Reals<'_>, Reals<'_>, Reals<'_>),
    goal: (Settings, f64),
) -> PyResult<([Column<'py, f64>; 2], Solved)> {
    let (places, entries) = matrix;
    let (free_velocities, frictions, guess) = lists;
    let (how, tolerance) = goal;
    let each = rows(&places)?.into_iter().zip(values(&entries));
    let triplets = each.map(|([row, column], entry): ([i64; 2], f64)| (row as usize, column as usize, entry));
    let (free, frictions, guess, settings) =
        (values(&free_velocities), values(&frictions), values(&guess), settings(how)?);
    let solve = |_: &_| {
        let matrix = SparseMatrix::from_triplets(free.len(), free.len(), triplets)?;
        let mut problem = MatrixProblem::local(matrix, free, frictions)?.with_tolerance(tolerance);
        problem.set_impulses(&guess)?;
        let (converged, iterations, _) = solved(&Solver::new(settings.clone())?.solve_matrix(&mut problem)?);
        Ok::<_, conestep::solver::SolverError>((
            (converged, iterations, problem.error(settings.friction())),
            problem,
        ))
    };
    let (solved, problem) = compute(py, 0, solve)?.map_err(input)?;
    Ok(([problem.impulses(), problem.velocities()].map(|it| column(py, it.iter().copied())), solved))
}
