//! Steps a scene to its end, and has the results written along the way.

use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use conestep_multibody::{ModelError, StepError, StepReport, World};

use crate::results::Results;
use crate::schedule::Schedule;
use crate::{Scene, Summary, backend};

/// Where a run puts its results.
#[derive(Clone, Debug)]
pub struct RunOptions {
    pub(crate) folder: PathBuf,
    pub(crate) force: bool,
}

impl RunOptions {
    /// Results go to `folder`, which is made if need be.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), force: false }
    }

    /// Whether to remove an earlier run's result files from the folder, rather than refuse to start.
    /// Other files are never touched.
    #[must_use]
    pub fn with_force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }
}

/// Follows a run, and may steer or stop it. `()` is the observer that does none of these.
pub trait Observer {
    /// Called before every step, to read the state and set motors. It should not step the world itself. A
    /// reaction or a contact wrench that it takes is missing from the means in that part's track.
    ///
    /// # Errors
    /// An error ends the run as a failed step does.
    fn control(&mut self, _world: &mut World) -> Result<(), ModelError> {
        Ok(())
    }

    /// Called after every step. On `Break`, the run writes its results as they stand and returns.
    fn progress(&mut self, _progress: &Progress<'_>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Called for each likely mistake in the scene, and for each event such as a blocked feed.
    fn warning(&mut self, _warning: &str) {}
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
    /// The folder cannot be made, cleared or written to. Nothing was computed.
    #[error("cannot put results at {}: {cause}", path.display())]
    #[non_exhaustive]
    Unusable {
        /// The folder, or the file in it, that is at fault.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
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

pub(crate) fn run(
    scene: Scene,
    options: &RunOptions,
    observer: &mut dyn Observer,
) -> Result<Summary, RunError> {
    let start = Instant::now();
    let facts = scene.facts();
    #[cfg(feature = "gpu")]
    scene.world.check_gpu().map_err(RunError::GpuAtStart)?;
    let mut run = Run {
        results: Results::create(options, &scene, &facts)?,
        summary: Summary::begin(&scene, &facts),
        schedule: scene.plan.schedule,
        records_for_rows: !scene.plan.probes.is_empty() && !scene.plan.extras.need_contacts(),
        world: scene.world,
        observer,
        last_report: None,
        last_row: None,
        output_time: Duration::ZERO,
    };
    if scene.plan.extras.need_contacts() {
        run.world.record_contacts(true);
    }
    run.summary.add_backend(&run.world);
    for warning in facts.warnings().iter().cloned().chain(backend::software_warning(&run.world)) {
        run.warn(warning);
    }

    // Whatever goes wrong, every later file is still attempted, and the first fault is the one reported.
    let stepped = run.step_to_the_end();
    let last_row = run.write_row();
    let writing = Instant::now();
    let outcome = stepped.and(last_row).and(run.results.finish(&run.world));
    let output_time = run.output_time + writing.elapsed();
    let (hash, hashed) = (run.world.state_hash(), backend::check_reads(&run.world));
    let hash = hashed.is_ok().then_some(hash);
    let outcome = outcome.and(hashed.map_err(RunError::from));
    let failure = outcome.as_ref().err().map(RunError::to_string);
    run.summary.end(&run.world, hash, failure, start.elapsed().as_secs_f64(), output_time.as_secs_f64());
    outcome.and(run.results.write_summary(&run.summary)).map(|()| run.summary)
}

struct Run<'a> {
    world: World,
    schedule: Schedule,
    /// Whether contacts are kept for just the steps that end in a row, which is all that probes need.
    records_for_rows: bool,
    results: Results,
    summary: Summary,
    observer: &'a mut dyn Observer,
    last_report: Option<StepReport>,
    /// The step after which a row was last written.
    last_row: Option<u64>,
    output_time: Duration,
}

impl Run<'_> {
    fn step_to_the_end(&mut self) -> Result<(), RunError> {
        self.pass_on_warnings();
        self.write_row()?;
        while self.world.steps() < self.schedule.steps() {
            self.observer.control(&mut self.world).map_err(RunError::Control)?;
            if self.records_for_rows {
                self.world.record_contacts(self.schedule.has_row_after(self.world.steps() + 1));
            }
            self.summary.add_backend(&self.world);
            let report = self.step()?;
            self.summary.add_step(&report);
            self.results.add_step(&self.world);
            self.last_report = Some(report);
            self.pass_on_warnings();
            self.results.check_frames()?;
            if self.schedule.has_row_after(self.world.steps()) {
                self.write_row()?;
            }
            if self.observer.progress(&Progress { world: &self.world, report: &report }).is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Takes a step. If it is a chosen one its files are written, even if it fails: they may show why.
    fn step(&mut self) -> Result<StepReport, RunError> {
        let number = self.world.steps() + 1;
        if !self.results.prepare_step(&mut self.world) {
            return Ok(self.world.step()?);
        }
        let (stepped, start) = (self.world.step(), Instant::now());
        let written = self.results.write_chosen(number, &mut self.world);
        self.output_time += start.elapsed();
        stepped.map_err(RunError::from).and_then(|report| written.map(|()| report))
    }

    /// Writes the present state to the time series and the frames, unless it is there already.
    fn write_row(&mut self) -> Result<(), RunError> {
        if self.last_row.replace(self.world.steps()) == Some(self.world.steps()) {
            return Ok(());
        }
        let start = Instant::now();
        let overlap = self.world.max_overlap();
        self.summary.add_overlap(overlap);
        let written = self.results.write_row(&mut self.world, self.last_report.as_ref(), overlap);
        self.output_time += start.elapsed();
        written
    }

    fn pass_on_warnings(&mut self) {
        for warning in self.world.take_warnings() {
            self.warn(warning.to_string());
        }
    }

    fn warn(&mut self, warning: String) {
        self.observer.warning(&warning);
        self.summary.add_warning(warning);
    }
}
