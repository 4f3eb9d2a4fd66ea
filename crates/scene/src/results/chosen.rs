//! What is written for the steps that a scene chooses: their problems, and how their solves went.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use conestep_multibody::World;
use conestep_solver::{MatrixProblem, Problem};

use super::{FileError, at, folder, write_whole};
use crate::FclibFile;

/// Steps by number, from 1.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChosenSteps {
    pub(crate) exported: BTreeSet<u64>,
    pub(crate) recorded: BTreeSet<u64>,
}

impl ChosenSteps {
    /// Whether a run of so many steps has a chosen one.
    #[cfg(feature = "gpu")]
    pub(crate) fn any_within(&self, steps: u64) -> bool {
        self.exported.iter().chain(&self.recorded).any(|&step| step <= steps)
    }

    pub(super) fn prepare(&self, world: &mut World) -> bool {
        let [exported, recorded] =
            [&self.exported, &self.recorded].map(|steps| steps.contains(&(world.steps() + 1)));
        world.keep_problem(exported);
        world.record_convergence(recorded);
        exported || recorded
    }
}

/// Writes what the world has kept of the step with this number. `scene` says what is being run.
pub(super) fn write(
    results: &Path,
    scene: &str,
    chosen: &ChosenSteps,
    step: u64,
    world: &mut World,
) -> Result<(), FileError> {
    let path = |kind| -> Result<PathBuf, FileError> {
        let path = folder::of_step(results, kind, step);
        let subfolder = path.parent().unwrap_or(results);
        fs::create_dir_all(subfolder).map_err(at(subfolder))?;
        Ok(path)
    };
    if let Some(problem) = world.problem() {
        let (path, length) = (path(folder::PROBLEMS)?, world.step_size());
        let description = format!(
            "Step {step} of the scene {scene}, written by conestep {}. Steps are {length} s long, and units are SI. \
             Each body has its velocity and then its angular velocity, both in the world frame. The guess is the \
             answer that the run went on with.",
            env!("CARGO_PKG_VERSION")
        );
        export(problem, format!("conestep, step {step}"), description, &path).map_err(at(&path))?;
    }
    if chosen.recorded.contains(&step) {
        write_whole(&path(folder::RECORDS)?, |file| world.take_convergence_record().write_csv(file))?;
    }
    Ok(())
}

fn export(problem: &Problem, title: String, description: String, path: &Path) -> io::Result<()> {
    let file = FclibFile::new(MatrixProblem::of_bodies(problem).map_err(io::Error::other)?);
    file.with_title(title)
        .with_description(description)
        .write(path)
        .map_err(|error| io::Error::other(error.cause()))
}
