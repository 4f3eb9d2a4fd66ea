//! One time step, or one part of a step that is cut, on any backend.

mod blame;
mod control;
mod judging;
mod limits;
mod readings;
mod solving;
mod stages;

use conestep_solver::Interrupt;

use crate::{StepError, Warning};
use solving::Purpose;

pub use control::{Control, MOST_HALVINGS};
pub use limits::Limits;
pub use readings::{AppliedLoads, Readings};
pub use stages::{Among, Overlap, Solved, Stages};

/// The overlap that a scene starts with gets up to this many position-level solves...
const FIRST_CORRECTIONS: u32 = 40;
/// ...for as long as each leaves at most this share of the deepest.
const PROGRESS: f64 = 0.95;
/// The load that a body's mass is scaled by falls to no less than this share in a step.
const KEPT_LOAD: f32 = 0.9;

/// Why a step was not taken. Either way it must be undone.
#[derive(Debug)]
pub enum Stop {
    /// Shorter steps may do better.
    Cut,
    Fail(StepError),
}

impl<E: Into<StepError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Fail(error.into())
    }
}

/// One try at a step.
pub struct Attempt<'a> {
    control: &'a mut Control,
    interrupt: &'a Interrupt,
    warnings: &'a mut Vec<Warning>,
    /// How often the world's step has been halved to give this one.
    halvings: u32,
    /// Whether it is one of a mechanism's short steps, which are taken as they come.
    is_short: bool,
    /// Of the last solve, if it was read, and the limits that they call for.
    readings: Option<Readings>,
    next_limits: Option<Limits>,
    /// The most sweeps that any island has taken in one solve.
    busiest: u32,
}

impl<'a> Attempt<'a> {
    pub fn new(
        control: &'a mut Control,
        interrupt: &'a Interrupt,
        warnings: &'a mut Vec<Warning>,
        halvings: u32,
    ) -> Self {
        Self {
            control,
            interrupt,
            warnings,
            halvings,
            is_short: false,
            readings: None,
            next_limits: None,
            busiest: 0,
        }
    }

    /// Makes it one of a mechanism's short steps.
    pub fn short(self) -> Self {
        self.control.scaling.factor = 0.0;
        Self { is_short: true, ..self }
    }

    /// Takes the step, and leaves its figures in the stages' report.
    pub(crate) fn take(mut self, stages: &mut dyn Stages) -> Result<(), Stop> {
        stages.apply_forces()?;
        // With its own mass, a light lid under a great load would be expected to meet every grain of the bed.
        if self.control.scaling.factor > 0.0 {
            stages.scale_masses(self.control.scaling.factor, Among::Named);
        }
        let overlap = stages.detect()?;
        let has_parted = self.remove_deep_overlap(stages, overlap)?;
        let mut solved = self.solve(stages, Purpose::Velocities)?;
        solved.converged &= stages.check_joints()? && has_parted;
        self.judge_pinch(stages)?;
        self.learn(stages)?;
        self.tell_of_strain(stages, overlap)?;
        self.tell_of_elastic_pinch(stages)?;
        stages.keep_impulses();
        stages.integrate()?;
        let report = stages.report();
        (report.converged, report.residual) = (solved.converged, solved.residual);
        (report.contacts, report.max_overlap) = (solved.loaded, overlap.deepest);
        Ok(())
    }

    /// Moves deeply overlapping bodies apart and shuts open joints. Leaves the contacts detected for where the bodies
    /// end. Says whether that converged, or at least made progress.
    fn remove_deep_overlap(&mut self, stages: &mut dyn Stages, mut overlap: Overlap) -> Result<bool, Stop> {
        for _ in 0..if stages.is_first() { FIRST_CORRECTIONS } else { 1 } {
            if !overlap.is_deep {
                break;
            }
            let (before, mut has_converged) = (overlap.deepest, false);
            stages.correct_positions(before, &mut |still| {
                still.detect()?;
                let solved = self.solve(still, Purpose::Positions)?;
                has_converged = solved.converged;
                self.judge_solve(still, Purpose::Positions, solved)
            })?;
            overlap = stages.detect()?;
            if overlap.deepest > PROGRESS * before {
                return Ok(has_converged);
            }
        }
        Ok(true)
    }

    /// Takes from an accepted solve what the next step goes by: dents, loads, limits and the scaling of masses.
    fn learn(&mut self, stages: &mut dyn Stages) -> Result<(), StepError> {
        let readings = self.readings.unwrap_or_default();
        if readings.yielding > 0 {
            let fresh = stages.mark_yields(&self.control.limits)?;
            self.tell_of_yields(stages, &fresh)?;
        }
        let at_fixed = self.control.limits.at_fixed && stages.has_dents();
        self.control.limits = self.next_limits.unwrap_or(self.control.limits);
        self.control.limits.at_fixed = at_fixed;
        self.control.plain_steps = self.control.plain_steps.saturating_sub(1);
        let was_scaled = self.control.scaling.factor > 0.0;
        self.control.scaling.after_step(
            self.busiest,
            &readings,
            readings.load(stages.model().gravity.length()),
        );
        if was_scaled {
            stages.weigh(if self.control.scaling.factor > 0.0 { KEPT_LOAD } else { 0.0 });
        }
        Ok(())
    }
}
