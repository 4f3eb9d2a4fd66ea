//! `conestep solve`.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::time::Instant;

use crate::scene::FclibFile;
use crate::solver::{FrictionModel, MatrixForm, MatrixProblem, Solver, SolverSettings, Status};

use super::arguments::{Friction, SolveArguments, Triplets};
use super::figures::{counted, real, rough};
use super::{Failure, terminal};

/// The result file. The vectors of the contacts go row by row, as in the problem's file.
#[derive(serde::Serialize)]
struct Answer<'a> {
    status: &'static str,
    iterations: u32,
    error: f64,
    seconds: f64,
    objective: f64,
    friction: Friction,
    method: &'static str,
    tolerance: f64,
    impulses: &'a [f64],
    velocities: &'a [f64],
    #[serde(skip_serializing_if = "<[f64]>::is_empty")]
    equality_impulses: &'a [f64],
    #[serde(skip_serializing_if = "Option::is_none")]
    body_velocities: Option<Vec<f64>>,
}

pub(super) fn solve(arguments: &SolveArguments) -> Result<(), Failure> {
    let refuse =
        |cause: &dyn std::fmt::Display| Failure::BadInput(format!("{}: {cause}", arguments.file.display()));
    let mut problem = read(arguments)?;
    check_outputs(arguments)?;
    let model = match arguments.friction {
        Friction::Coulomb => FrictionModel::Coulomb,
        Friction::Relaxed => FrictionModel::Relaxed,
    };
    let mut settings = SolverSettings::default().with_method(arguments.method).with_friction(model);
    if let Some(limit) = arguments.max_iterations {
        settings = settings.with_max_iterations(limit);
    }
    let mut solver = Solver::new(settings).map_err(|error| refuse(&error))?;
    solver.record_convergence(arguments.convergence.is_some());
    let start = Instant::now();
    let report = solver.solve_matrix(&mut problem).map_err(|error| refuse(&error))?;
    let seconds = start.elapsed().as_secs_f64();

    let contact_rows = problem.constraints().rows() - problem.constraints().equalities();
    let (impulses, equality_impulses) = problem.impulses().split_at(contact_rows);
    let answer = Answer {
        status: match report.status() {
            Status::Converged => "converged",
            Status::NonFinite => "non_finite",
            _ => "unconverged",
        },
        iterations: report.iterations(),
        error: problem.error(model),
        seconds,
        objective: problem.objective(),
        friction: arguments.friction,
        method: arguments.method.name(),
        tolerance: arguments.tolerance,
        impulses,
        velocities: &problem.velocities()[..contact_rows],
        equality_impulses,
        body_velocities: problem.body_velocities(),
    };
    // Each is attempted, whatever becomes of the others.
    let written = write(arguments.out.as_deref(), |file| {
        serde_json::to_writer_pretty(&mut *file, &answer)?;
        file.write_all(b"\n")
    });
    let recorded =
        write(arguments.convergence.as_deref(), |file| solver.take_convergence_record().write_csv(file));
    written.and(recorded).and(terminal::print(&closing_words(&answer, report.converged())))?;
    if report.converged() {
        return Ok(());
    }
    let kept = arguments
        .out
        .as_ref()
        .map_or(String::new(), |out| format!("; the best answer is in {}", out.display()));
    Err(Failure::Unfinished(format!(
        "{}: the error is above the tolerance of {}{kept}",
        arguments.file.display(),
        real(arguments.tolerance)
    )))
}

/// Reads the problem, and says what it is.
fn read(arguments: &SolveArguments) -> Result<MatrixProblem, Failure> {
    let name = arguments.file.display();
    let file = match arguments.triplets {
        None => FclibFile::read(&arguments.file),
        Some(triplets) => FclibFile::read_with_triplets(&arguments.file, matches!(triplets, Triplets::Rows)),
    };
    let file = file.map_err(|error| Failure::BadInput(error.to_string()))?;
    file.warnings().iter().for_each(|warning| terminal::note(&format!("warning: {name}: {warning}")));
    let guess = file.guess().map(<[f64]>::to_vec);
    let mut problem = file.into_problem().with_tolerance(arguments.tolerance);
    if arguments.guess {
        let guess =
            guess.ok_or_else(|| Failure::BadInput(format!("{name} has no guess; leave out --guess")))?;
        problem.set_impulses(&guess).map_err(|error| Failure::BadInput(format!("{name}: {error}")))?;
    }
    let constraints = problem.constraints();
    let form = if matches!(problem.form(), MatrixForm::Local { .. }) { "local" } else { "global" };
    let parts = [
        Some(format!(
            "a {form} problem of {}",
            counted(constraints.frictions().len() as u64, "contact", "contacts")
        )),
        (constraints.equalities() > 0)
            .then(|| counted(constraints.equalities() as u64, "equality", "equalities")),
        constraints.rolling().map(|_| "with rolling friction".to_owned()),
        constraints.is_planar().then(|| "in two dimensions".to_owned()),
    ];
    terminal::note(&format!("{name}: {}", parts.into_iter().flatten().collect::<Vec<_>>().join(", ")));
    Ok(problem)
}

/// Makes sure, before a solve that may be long, that its results can be written and destroy no input.
fn check_outputs(arguments: &SolveArguments) -> Result<(), Failure> {
    let mut taken = Vec::new();
    for (path, start) in [(&arguments.out, "{\n  \"status\""), (&arguments.convergence, "solve,island,")] {
        let Some(path) = path else { continue };
        // A pipe or a device is left alone until there is something to write.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            continue;
        }
        let attempt = || {
            let is_new = !path.exists();
            File::options().append(true).create(true).open(path)?;
            let true_path = path.canonicalize()?;
            if is_new {
                fs::remove_file(&true_path)?;
            }
            if taken.contains(&true_path) || same_file::is_same_file(path, &arguments.file).unwrap_or(false) {
                return Err(io::Error::other("that file is the problem, or the other result"));
            }
            let mut first = Vec::new();
            if !is_new
                && File::open(path)?.take(start.len() as u64).read_to_end(&mut first)? > 0
                && first != start.as_bytes()
            {
                return Err(io::Error::other("a file that is no earlier result is in the way"));
            }
            Ok(true_path)
        };
        taken.push(
            attempt()
                .map_err(|error| Failure::BadInput(format!("cannot write {}: {error}", path.display())))?,
        );
    }
    Ok(())
}

fn write(
    path: Option<&Path>,
    contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<(), Failure> {
    let Some(path) = path else { return Ok(()) };
    let attempt = || {
        let mut file = BufWriter::new(File::create(path)?);
        contents(&mut file)?;
        file.flush()
    };
    attempt().map_err(|error| Failure::Unfinished(format!("cannot write {}: {error}", path.display())))
}

fn closing_words(answer: &Answer, converged: bool) -> String {
    format!(
        "{} after {} in {} s: error {}, objective {}.\n",
        if converged { "Converged" } else { "Not converged" },
        counted(answer.iterations.into(), "iteration", "iterations"),
        rough(answer.seconds),
        rough(answer.error),
        real(answer.objective),
    )
}
