//! Takes a step whole, or undoes it and takes it again in shorter parts.

use std::time::Duration;

use conestep_dynamics::report::timed;
use conestep_dynamics::step::{MOST_HALVINGS, Stop};
use conestep_dynamics::walls::Kinematic;

use super::{World, on_gpu};
use crate::{StepError, StepReport, Trouble};

/// A driven body turns by at most this much in one part of a step, rad. Its faces are taken to move in straight lines.
const GREATEST_TURN: f64 = 0.25;
/// An interrupt lets a step go on for this long from its start.
const GRACE: Duration = Duration::from_millis(500);

impl World {
    /// Moves all bodies through the step from `time` on. After an error they are as they were.
    pub(super) fn advance(&mut self, time: f64) -> Result<StepReport, StepError> {
        let first_halvings = self.control.cutting.halvings.max(self.halvings_for_turning(time)?);
        let (control, warnings) = (self.control.clone(), self.warnings.len());
        self.interrupt = self.interrupt.after(GRACE);
        let mut report = StepReport::default();
        for halvings in first_halvings.. {
            report = StepReport { halvings, ..report.effort() };
            let kinematics = (halvings > 0).then(|| self.kinematics.clone());
            timed(&mut report.seconds.integration, || self.mark(halvings > 0));
            let taken =
                self.take_parts(time, &mut report).and_then(|()| Ok(self.take_crushed(time, &mut report)?));
            let Err(stop) = taken else { break };
            self.undo(kinematics);
            self.warnings.truncate(warnings);
            self.control.take_back(&control);
            if let Stop::Fail(error) = stop {
                self.control = control;
                return Err(error);
            }
        }
        self.backend.accept();
        // Only the first rank knows how the short steps went, and all must cut the next step alike.
        if report.halvings > 0 {
            report.converged = !self.team().any(!report.converged);
        }
        self.short_steps.iter_mut().for_each(|short| short.forget_mark());
        self.control.cutting.after_step(
            &report,
            report.halvings > first_halvings,
            self.backend.solver.settings(),
        );
        Ok(report)
    }

    /// How often the step must be halved for the driven bodies alone.
    fn halvings_for_turning(&self, time: f64) -> Result<u32, StepError> {
        let step = self.model.step;
        let turn = |body: &Kinematic| body.velocities(time + 0.5 * step)[1].length() * step;
        let Some(body) = self.kinematics.iter().max_by(|a, b| turn(a).total_cmp(&turn(b))) else {
            return Ok(0);
        };
        (0..=MOST_HALVINGS)
            .find(|&halvings| turn(body) <= GREATEST_TURN * f64::from(1 << halvings))
            .ok_or_else(|| {
                let bodies = vec![format!("\"{}\"", self.model.groups[body.index].name)];
                StepError::unsound(Trouble::TooFast, bodies, body.pose.position(), time)
            })
    }

    /// Takes the step in as many parts as its report says.
    fn take_parts(&mut self, start: f64, report: &mut StepReport) -> Result<(), Stop> {
        let (step, parts) = (self.model.step, report.parts());
        if parts == 1 {
            return self.step_bodies(start, report);
        }
        let length = step / f64::from(parts);
        self.set_step(length);
        let taken = (0..parts).try_for_each(|part| {
            let time = start + f64::from(part) * length;
            if self.team().any(self.interrupt.is_raised()) {
                return Err(Stop::Fail(StepError::interrupted(time)));
            }
            self.place_walls_at(time);
            self.step_bodies(time, report).map(|()| self.move_walls(time))
        });
        self.set_step(step);
        taken
    }

    /// Changes the step by a power of two, s, and the kept impulses with it.
    fn set_step(&mut self, step: f64) {
        let factor = step / self.model.step;
        self.model.set_step(step);
        self.backend.lengthen(factor);
        self.short_steps.iter_mut().for_each(|short| short.lengthen(factor));
        on_gpu!(&mut self.gpu, gpu => gpu.lengthen(factor));
    }

    fn mark(&mut self, is_in_parts: bool) {
        // The long step is accepted before the short ones, which may yet fail.
        let is_in_parts = is_in_parts || self.model.substeps > 1;
        on_gpu!(&mut self.gpu, gpu => {
            gpu.mark();
            return self.backend.mark(true);
        });
        self.backend.mark(is_in_parts);
        self.short_steps.iter_mut().for_each(|short| short.mark(true));
    }

    /// `kinematics` are the fixed and driven bodies as they were, if they may have moved.
    fn undo(&mut self, kinematics: Option<Vec<Kinematic>>) {
        self.backend.undo();
        self.short_steps.iter_mut().for_each(|short| short.undo());
        on_gpu!(&mut self.gpu, gpu => gpu.undo());
        if let Some(kinematics) = kinematics {
            self.kinematics = kinematics;
            self.place_walls();
        }
    }

    /// Takes away the grains that the step has crushed. A named body that it has is an error.
    fn take_crushed(&mut self, time: f64, report: &mut StepReport) -> Result<(), StepError> {
        let crushed = self.crushed();
        if let Some(body) = crushed.iter().find(|body| body.group < self.model.named_bodies) {
            let bodies = vec![format!("\"{}\"", self.model.groups[body.group].name)];
            return Err(StepError::unsound(Trouble::Crushed, bodies, body.position, time));
        }
        report.crushed_mass = crushed.iter().fold(0.0, |sum, grain| sum + grain.mass);
        Ok(())
    }
}
