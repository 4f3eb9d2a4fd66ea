//! What a caller tells a run, and hears from it. `stepping.rs` is the run itself.

mod stepping;

use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;

use conestep_multibody::{Interrupt, ModelError, StepError, StepReport, World};

pub(crate) use self::stepping::run;
use crate::SceneError;

/// Where a run puts its results.
#[derive(Clone, Debug)]
pub struct RunOptions {
    pub(crate) folder: PathBuf,
    pub(crate) force: bool,
    resume: bool,
    interrupt: Interrupt,
}

impl RunOptions {
    /// Results go to `folder`, which is made if need be.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), force: false, resume: false, interrupt: Interrupt::default() }
    }

    /// Whether to remove an earlier run's result files from the folder, rather than refuse to start.
    /// Other files are never touched, and nor are results that the scene reads.
    #[must_use]
    pub fn with_force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// Whether to go on from the latest sound checkpoint in the folder, with the results that are there. The scene must
    /// be the same, but for a longer duration. In a folder with no results the run simply starts.
    ///
    /// [Force](Self::with_force) then counts only if there are results and no checkpoint can be used.
    #[must_use]
    pub fn with_resume(mut self, resume: bool) -> Self {
        self.resume = resume;
        self
    }

    /// Sets a flag that stops the run, as an [observer](Observer::progress) can, but also within a long step.
    #[must_use]
    pub fn with_interrupt(mut self, interrupt: Interrupt) -> Self {
        self.interrupt = interrupt;
        self
    }
}

/// Follows a run, and may steer or stop it. `()` is the observer that does none of these.
pub trait Observer {
    /// Called before every step, to read the state and set motors. It should not step the world itself. What
    /// it reads changes no result file.
    ///
    /// # Errors
    /// An error ends the run as a failed step does.
    fn control(&mut self, _world: &mut World) -> Result<(), ModelError> {
        Ok(())
    }

    /// Called after [`Self::control`]. If it is true the step is not taken, and the run ends as on a `Break`.
    fn must_stop(&mut self) -> bool {
        false
    }

    /// Called if that is true, to ask how far the last call of [`Self::control`] came.
    fn last_control(&mut self) -> LastControl {
        LastControl::Whole
    }

    /// Called after every step. On `Break`, the run writes its results as they stand and returns.
    fn progress(&mut self, _progress: &Progress<'_>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Called for each likely mistake in the scene, and for each event such as a blocked feed.
    fn warning(&mut self, _warning: &str) {}

    /// Called for each checkpoint, which stores what it returns. A controller with a memory gives that here.
    fn save(&mut self) -> Vec<u8> {
        Vec::new()
    }

    /// Called before the first step of a run that goes on from a checkpoint, with what was [saved](Self::save) in it.
    ///
    /// # Errors
    /// An error refuses the checkpoint, and leaves the folder as it is. By default that is so if anything was saved,
    /// since the run would go on without it.
    fn resume(&mut self, _world: &World, saved: &[u8]) -> io::Result<()> {
        let cause = "the run there has a controller with a memory, so only its own program can resume it";
        if saved.is_empty() { Ok(()) } else { Err(io::Error::other(cause)) }
    }
}

/// How far a controller came with a step that was then not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LastControl {
    /// To its end. A resumed run takes that step without calling it again.
    Whole,
    /// It changed nothing that a second call would change further. A resumed run calls it again.
    Repeatable,
    /// Only part of the way. No checkpoint is written, so a resumed run goes on from the one before.
    Partial,
}

impl Observer for () {}

/// Where a run stands after a step.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    world: &'a World,
    report: &'a StepReport,
}

impl<'a> Progress<'a> {
    /// The world, which knows the time and the steps taken.
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// How the step went.
    pub fn report(&self) -> &'a StepReport {
        self.report
    }
}

/// Why a run did not start, or did not finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The folder holds the results of an earlier run. Nothing was written.
    #[error("{} already holds results", folder.display())]
    #[non_exhaustive]
    Occupied {
        /// The folder for the results.
        folder: PathBuf,
    },
    /// The folder cannot be made, cleared or written to, or a checkpoint in it cannot be read here. Nothing was computed.
    #[error("cannot put results at {}: {cause}", path.display())]
    #[non_exhaustive]
    Unusable {
        /// The folder, or the file in it, that is at fault.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The scene is not the one that the run in the folder began with. Nothing was changed.
    #[error(transparent)]
    SceneChanged(SceneError),
    /// The scene reads a file that is among the folder's results, and would lose it. Nothing was changed.
    #[error(transparent)]
    OwnInput(SceneError),
    /// The folder holds results, but no checkpoint that can be used. Nothing was changed.
    #[error("cannot resume in {}: {cause}", folder.display())]
    #[non_exhaustive]
    CannotResume {
        /// The folder for the results.
        folder: PathBuf,
        /// What is wrong with each checkpoint.
        cause: String,
    },
    /// A result could not be written during the run. The files written before are kept.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write {
        /// The result file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The GPU failed, or had too little memory, when the scene was first read from it. Nothing was written.
    #[cfg(feature = "gpu")]
    #[error(transparent)]
    GpuAtStart(conestep_multibody::GpuError),
    /// A step failed, or the GPU did. The result files end at the last sound state that could be read. If the GPU can
    /// no longer give the bodies, there is no `final.csv`.
    #[error(transparent)]
    Step(#[from] StepError),
    /// The [controller](Observer::control) gave an error. All result files were written, and end there.
    #[error("the controller failed: {0}")]
    Control(ModelError),
}

impl RunError {
    /// Whether the run had begun, so that the folder holds what was computed.
    pub fn has_results(&self) -> bool {
        matches!(self, Self::Write { .. } | Self::Step(_) | Self::Control(_))
    }
}
