//! Steps a scene to its end, and has the results and the checkpoints written along the way.

use std::time::{Duration, Instant};

use conestep_multibody::{Interrupt, StepError, StepReport, World};

use super::{LastControl, Observer, Progress, RunError, RunOptions};
use crate::checkpoints::{self, Checkpoints, Found, Note};
use crate::results::{FileError, LastSolve, Lock, Results};
use crate::schedule::Schedule;
use crate::{Scene, Summary, backend};

pub(crate) fn run(
    scene: Scene,
    options: &RunOptions,
    observer: &mut dyn Observer,
) -> Result<Summary, RunError> {
    let mut run = Run::begin(scene, options, observer)?;
    let (traffic, stepped) = (run.world.traffic(), run.step_to_the_end());
    run.summary.add_ranks(&run.world, &traffic);
    // The checkpoint comes before a last row that is off the schedule, which a longer run would not have.
    let stepped = stepped.and_then(|()| run.write_checkpoint(true));
    // Whatever goes wrong, every later file is still attempted, and the first fault is the one reported.
    let last_row = run.write_row();
    let finished = run.writing(|run| run.results.finish(&run.world));
    let (hash, hashed) = (run.world.state_hash(), backend::check_reads(&run.world));
    let hash = hashed.is_ok().then_some(hash);
    let outcome = stepped.and(last_row).and(finished).and(hashed.map_err(RunError::from));
    run.count_seconds();
    run.summary.end(&run.world, hash, outcome.as_ref().err().map(RunError::to_string));
    outcome.and(run.results.write_summary(&run.summary)).map(|()| run.summary)
}

struct Run<'a> {
    world: World,
    schedule: Schedule,
    /// Whether contacts are kept for just the steps that end in a row, which is all that probes need.
    records_for_rows: bool,
    results: Results,
    checkpoints: Checkpoints,
    summary: Summary,
    observer: &'a mut dyn Observer,
    interrupt: Interrupt,
    last_solve: LastSolve,
    /// The step after which a row was last written.
    last_row: Option<u64>,
    /// How far the controller has come with the coming step, if it has been called for it.
    control: Option<LastControl>,
    /// Since when the summary lacks the clock's time, and how much of that went to writing.
    uncounted: (Instant, Duration),
    _lock: Option<Lock>,
}

impl<'a> Run<'a> {
    /// Claims the folder, and starts the results or takes them up.
    fn begin(
        mut scene: Scene,
        options: &RunOptions,
        observer: &'a mut dyn Observer,
    ) -> Result<Self, RunError> {
        let (start, facts) = (Instant::now(), scene.facts());
        #[cfg(feature = "gpu")]
        scene.world.check_gpu().map_err(RunError::GpuAtStart)?;
        let mut warnings: Vec<String> = facts.warnings().to_vec();
        warnings.extend(backend::software_warning(&scene.world));
        warnings.extend(scene.world.take_warnings().iter().map(ToString::to_string));
        let (lock, mut results) = (Lock::take(&options.folder)?, Results::new(&options.folder, &scene));
        results.spare_inputs(&scene)?;
        let found = match options.resume.then(|| checkpoints::find(&mut scene, &results, &mut warnings)) {
            None => Found::Nothing,
            Some(Err(error @ RunError::CannotResume { .. })) if options.force => {
                warnings.push(format!("{error}; the run starts anew"));
                Found::Nothing
            }
            Some(found) => found?,
        };
        let (mut summary, mut schedule) = (Summary::begin(&scene, &facts), scene.plan.schedule);
        let (mut last_solve, mut last_row, mut control) = (LastSolve::default(), None, None);
        let checkpoints = Checkpoints::new(&options.folder, &scene);
        match found {
            Found::Nothing => results.start(&scene, &facts, options.force, || checkpoints.announce())?,
            Found::OnlyTheStart => {
                warnings.push(
                    "the earlier run ended before its first checkpoint, so this one starts anew".into(),
                );
                results.start(&scene, &facts, true, || checkpoints.announce())?;
            }
            Found::Checkpoint(note) => {
                let refused = |cause| RunError::Unusable { path: options.folder.clone(), cause };
                observer.resume(&scene.world, &note.observer).map_err(refused)?;
                results.take_up(&scene, &facts, note.marks).map_err(FileError::before_the_run)?;
                summary.take_up(note.tally, scene.world.steps());
                (schedule.between_rows, last_solve) = (note.rows, note.last_solve);
                last_row = note.has_row.then(|| scene.world.steps());
                control = note.is_controlled.then_some(LastControl::Whole);
            }
        }
        if scene.plan.extras.need_contacts() {
            scene.world.record_contacts(true);
        }
        scene.world.set_interrupt(options.interrupt.clone());
        summary.add_backend(&scene.world);
        for warning in warnings {
            observer.warning(&warning);
            summary.add_warning(warning, options.resume);
        }
        Ok(Self {
            records_for_rows: !scene.plan.probes.is_empty() && !scene.plan.extras.need_contacts(),
            world: scene.world,
            uncounted: (start, Duration::ZERO),
            schedule,
            results,
            checkpoints,
            summary,
            observer,
            interrupt: options.interrupt.clone(),
            last_solve,
            last_row,
            control,
            _lock: lock,
        })
    }

    fn step_to_the_end(&mut self) -> Result<(), RunError> {
        self.pass_on_warnings();
        if self.world.steps() == 0 {
            self.write_row()?;
        }
        // Contacts that are kept only for a row are no concern of the controller's, nor is its own choice the row's.
        let mut records_for_row = false;
        while self.world.steps() < self.schedule.steps() {
            if records_for_row {
                self.world.record_contacts(false);
            }
            if self.control.replace(LastControl::Whole).is_none() {
                self.observer.control(&mut self.world).map_err(RunError::Control)?;
            }
            if self.observer.must_stop() {
                self.control = Some(self.observer.last_control());
                break;
            }
            let ends_in_a_row = self.schedule.has_row_after(self.world.steps() + 1);
            records_for_row = self.records_for_rows && ends_in_a_row && !self.world.records_contacts();
            if records_for_row {
                self.world.record_contacts(true);
            }
            self.summary.add_backend(&self.world);
            let report = match self.step() {
                Err(RunError::Step(StepError::Interrupted { .. })) => break,
                stepped => stepped?,
            };
            self.control = None;
            self.summary.add_step(&report);
            self.results.add_step(&self.world);
            self.last_solve = LastSolve::of(&report);
            self.pass_on_warnings();
            self.results.check_frames()?;
            if self.schedule.between_rows.ends_with(self.world.steps()) {
                self.write_row()?;
            }
            let flow = self.observer.progress(&Progress { world: &self.world, report: &report });
            if flow.is_break() || self.interrupt.is_raised() {
                break;
            }
            self.write_checkpoint(false)?;
        }
        Ok(())
    }

    /// Takes a step. If it is a chosen one its files are written, even if it fails: they may show why.
    fn step(&mut self) -> Result<StepReport, RunError> {
        let number = self.world.steps() + 1;
        if !self.results.prepare_step(&mut self.world) {
            return Ok(self.world.step()?);
        }
        let stepped = self.world.step();
        let written = self.writing(|run| run.results.write_chosen(number, &mut run.world));
        stepped.map_err(RunError::from).and_then(|report| written.map(|()| report))
    }

    /// Writes the present state to the time series and the frames, unless it is there already.
    fn write_row(&mut self) -> Result<(), RunError> {
        if self.last_row.replace(self.world.steps()) == Some(self.world.steps()) {
            return Ok(());
        }
        self.writing(|run| {
            let overlap = run.world.max_overlap();
            run.summary.add_overlap(overlap);
            run.results.write_row(&mut run.world, run.last_solve, overlap)
        })
    }

    /// Writes a checkpoint, if one is due.
    fn write_checkpoint(&mut self, is_last: bool) -> Result<(), RunError> {
        if !self.checkpoints.is_due(self.world.steps(), is_last) || self.control == Some(LastControl::Partial)
        {
            return Ok(());
        }
        self.count_seconds();
        self.writing(|run| {
            let note = Note {
                scene: run.checkpoints.keys.clone(),
                rows: run.schedule.between_rows,
                has_row: run.last_row == Some(run.world.steps()),
                last_solve: run.last_solve,
                tally: run.summary.tally(),
                marks: run.results.mark()?,
                observer: run.observer.save(),
                is_controlled: run.control == Some(LastControl::Whole),
            };
            run.checkpoints.write(&run.world, &note)
        })
    }

    /// Counts the time of some work as output.
    fn writing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (start, outcome) = (Instant::now(), work(self));
        self.uncounted.1 += start.elapsed();
        outcome
    }

    fn count_seconds(&mut self) {
        let (since, output) = std::mem::replace(&mut self.uncounted, (Instant::now(), Duration::ZERO));
        self.summary.add_seconds(since.elapsed().as_secs_f64(), output.as_secs_f64());
    }

    fn pass_on_warnings(&mut self) {
        for warning in self.world.take_warnings().iter().map(ToString::to_string) {
            self.observer.warning(&warning);
            self.summary.add_warning(warning, false);
        }
    }
}
