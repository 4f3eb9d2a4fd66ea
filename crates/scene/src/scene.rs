//! A loaded scene: the world, and what the file says about running it.

use conestep_multibody::{BodyId, BodyState, Probe, World};

use crate::checkpoints::{Identity, Pace};
use crate::results::{ChosenSteps, FrameExtras};
use crate::schedule::Schedule;
use crate::{AssemblyFacts, Facts, Observer, RunError, RunOptions, Summary};

/// A checked scene, with its world at time 0.
#[derive(Debug)]
pub struct Scene {
    pub(crate) name: String,
    pub(crate) overrides: Vec<String>,
    pub(crate) identity: Identity,
    pub(crate) world: World,
    pub(crate) plan: Plan,
    /// Likely mistakes that belong to one key, each with its place in the file.
    pub(crate) remarks: Vec<String>,
}

/// What a scene file says that the world does not keep.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) schedule: Schedule,
    pub(crate) checkpoints: Pace,
    /// Frames for ParaView and for pictures, and frames as LAMMPS's dumps.
    pub(crate) writes_frames: bool,
    pub(crate) writes_dumps: bool,
    pub(crate) extras: FrameExtras,
    pub(crate) chosen: ChosenSteps,
    /// In order of id.
    pub(crate) bodies: Vec<PlannedBody>,
    pub(crate) joint_tracks: Vec<JointTrack>,
    pub(crate) assemblies: Vec<AssemblyFacts>,
    pub(crate) pairs: Vec<crate::PairFacts>,
    pub(crate) grains: Vec<PlannedGrains>,
    /// Each with its name.
    pub(crate) probes: Vec<(String, Probe)>,
}

#[derive(Debug)]
pub(crate) struct PlannedBody {
    pub(crate) name: String,
    pub(crate) id: BodyId,
    /// Those of its own name and its merged links' that get a file in `track/`.
    pub(crate) tracks: Vec<String>,
    /// Whether it belongs to an assembly.
    pub(crate) is_part: bool,
    /// When it enters the world, s.
    pub(crate) arrival: f64,
    /// The state in which it does so, if it is free.
    pub(crate) first_state: Option<BodyState>,
}

/// A tracked joint or spring.
#[derive(Debug)]
pub(crate) struct JointTrack {
    pub(crate) joint: String,
    /// Without its extension.
    pub(crate) file: String,
}

#[derive(Debug)]
pub(crate) struct PlannedGrains {
    pub(crate) name: String,
    /// The speed that they are given, m/s.
    pub(crate) speed: f64,
}

impl Scene {
    /// The built-in scene's name, or the file's without its extension.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many steps it takes to cover the duration.
    pub fn steps(&self) -> u64 {
        self.plan.schedule.steps()
    }

    /// Whether its runs write checkpoints, and so can be resumed.
    pub fn writes_checkpoints(&self) -> bool {
        !matches!(self.plan.checkpoints, Pace::Never)
    }

    /// The world at time 0.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Has a GPU take the steps; see [`World::use_gpu`]. A scene that exports a step's problem or its convergence
    /// stays on the CPU, as does one with anything else that a GPU cannot do, and its run begins with a warning.
    ///
    /// # Errors
    /// If the device fails, or has too little memory.
    #[cfg(feature = "gpu")]
    pub fn use_gpu(&mut self, gpu: &conestep_multibody::Gpu) -> Result<(), conestep_multibody::GpuError> {
        // Left to itself, the world would change its backend in the middle of the run, at the first chosen step.
        self.world.keep_problem(self.plan.chosen.any_within(self.steps()));
        let moved = self.world.use_gpu(gpu);
        self.world.keep_problem(false);
        moved
    }

    /// Hands over the world, for a caller that steps it and wants no result files.
    pub fn into_world(self) -> World {
        self.world
    }

    /// Counts, extents, masses and likely mistakes. It costs one collision detection.
    pub fn facts(&self) -> Facts {
        Facts::of(self)
    }

    /// Steps the world to the end, or until the observer stops it, and writes the result files.
    ///
    /// It computes on the current rayon pool.
    ///
    /// # Errors
    /// If the folder cannot take the results, or the run fails; see [`RunError`] for what is then on disk.
    pub fn run(self, options: &RunOptions, observer: &mut dyn Observer) -> Result<Summary, RunError> {
        crate::run::run(self, options, observer)
    }
}
