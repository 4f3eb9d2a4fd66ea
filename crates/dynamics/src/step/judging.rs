//! Judges a step by its energy, its balance of forces, its overlap and its travel.
//!
//! A solve that has converged adds no energy and leaves no overlap to speak of, so in most steps there is nothing to read.

use conestep_solver::tuning::CONTACT_TOLERANCE;

use super::control::HALVINGS_FOR_OVERLAP;
use super::solving::{Purpose, wants_remedies};
use super::{Attempt, MOST_HALVINGS, Readings, Solved, Stages, Stop, blame};
use crate::{StepError, Trouble};

/// The contacts may add at most this share of the kinetic energy.
const ADDED_ENERGY: f64 = 0.5;
/// That counts once it moves some body by this share of its radius: a bed at rest has no energy to compare with.
const STIRRED: f64 = 0.05;
/// A solve may leave contacts closing by this share of their size in the step.
const OVERLAP: f64 = 0.02;
/// It may press an elastic contact in by this share. That is linear about its last load, and so too soft for a sudden one.
const APPROACH: f64 = 0.1;
/// It may add so many of its radii to a body's travel. Each body within that travel becomes a contact.
const GAINED_TRAVEL: f64 = 8.0;
/// A position-level solve may move it by so many. Without friction, a narrow wedge would shoot it out.
const CORRECTED_TRAVEL: f64 = 2.0;
/// Scaled masses may take up this share of the load in one step.
const IMBALANCE: f64 = 0.1;
/// A step is halved at most this often for that. What is left is the noise of the sweeps, which shorter steps keep.
const HALVINGS_TO_BALANCE: u32 = 2;
/// The load is at least this share of the sum of the normal forces on the walls, which face each other in pairs.
const WALLS_SHARE: f64 = 0.25;
/// A pinch has spread through a bed if at least so many contacts yield, and for each of them so many others carry this
/// share of its force, for so many steps in a row.
const JAM_CONTACTS: u64 = 12;
const JAM_DEPTH: u64 = 10;
const JAM_SHARE: f64 = 0.1;
const JAM_STEPS: u32 = 3;
/// So it has if as many carry this share of the limits' ceiling. A slow machine gets that far before any yields, since the
/// sweeps leave each contact closing a little.
const JAM_CEILING: f64 = 0.5;

impl Readings {
    pub(super) fn has_gained_energy(&self) -> bool {
        self.added_energy > ADDED_ENERGY * self.kinetic_energy && self.gained_travel > STIRRED
    }

    /// The force that the bodies bear, N. `gravity` is in m/s².
    pub(super) fn load(&self, gravity: f64) -> f64 {
        ((self.mass - self.applied.mass) * gravity + self.applied.steady).max(WALLS_SHARE * self.wall_force)
    }
}

impl Attempt<'_> {
    pub(super) fn may_cut(&self) -> bool {
        self.halvings < MOST_HALVINGS && !self.is_short
    }

    /// A great residual may be only that of the mean error. A small one allows for elastic contacts.
    pub(super) fn leaves_overlap(&self, solved: Solved) -> bool {
        solved.residual * CONTACT_TOLERANCE > OVERLAP && self.readings.is_some_and(|it| it.closing > OVERLAP)
    }

    /// Looks at the last solve before anything is built on it. Says whether it is fit for that, which only a
    /// position-level one may fail to be without stopping the step.
    pub(super) fn judge_solve(
        &mut self,
        stages: &mut dyn Stages,
        purpose: Purpose,
        solved: Solved,
    ) -> Result<bool, Stop> {
        if purpose == Purpose::Positions {
            let readings = stages.read(&self.control.limits, (!solved.converged).then_some(f64::INFINITY))?;
            // The overlap that a world starts with may lift a whole bed.
            let has_thrown = readings.gained_travel > CORRECTED_TRAVEL && !stages.is_first();
            return Ok(!(has_thrown || readings.has_gained_energy()));
        }
        // No cut helps joints that contradict each other. They are named if that lasts.
        let Some(readings) = self.readings.filter(|_| !solved.has_conflict) else { return Ok(true) };
        let settings = stages.settings();
        // A limit on the sweeps says that their error is accepted.
        let must_converge = wants_remedies(settings) && !settings.has_max_iterations() && !solved.converged;
        let has_exploded = !solved.converged && readings.has_gained_energy();
        let overlaps = must_converge && self.leaves_overlap(solved);
        let load = readings.load(stages.model().gravity.length());
        let is_unbalanced =
            readings.scaled_force.length() > IMBALANCE * load && self.halvings < HALVINGS_TO_BALANCE;
        let is_unsound = has_exploded || overlaps;
        let is_flawed = is_unsound
            || is_unbalanced
            || readings.gained_travel > GAINED_TRAVEL
            || (stages.model().uses.elasticity && readings.closing > APPROACH)
            || (must_converge && self.control.cutting.may_help_sweeps(self.halvings));
        if is_flawed && self.may_cut() {
            Err(Stop::Cut)
        } else if is_unsound && !self.is_short {
            let uses = &stages.model().uses;
            let is_pinch = (readings.pinched > 0 || stages.has_dents()) && !uses.elasticity && !uses.crushing;
            Err(blame::failure(stages, if is_pinch { Trouble::NoRoom } else { Trouble::NoAnswer })?.into())
        } else {
            Ok(true)
        }
    }

    /// Cuts a step in which shapes turn too far for straight lines to keep them apart.
    pub(super) fn judge_turning(&self, stages: &dyn Stages) -> Result<(), Stop> {
        let may_help =
            self.may_cut() && self.halvings < HALVINGS_FOR_OVERLAP && wants_remedies(stages.settings());
        if may_help && stages.model().uses.shapes && stages.turn_too_far() { Err(Stop::Cut) } else { Ok(()) }
    }

    /// Fails if the yielding of pinched bodies has spread through a bed, whose forces then mean nothing.
    pub(super) fn judge_pinch(&mut self, stages: &mut dyn Stages) -> Result<(), StepError> {
        let Readings { pinched, pinch_force, wall_force, .. } = self.readings.unwrap_or_default();
        let (uses, ceiling) = (&stages.model().uses, self.next_limits.map_or(f64::INFINITY, |it| it.ceiling));
        let is_rigid = uses.machines && !uses.elasticity && !uses.crushing;
        let mut are_strong = |force: f64, count: u64| {
            stages.read(&self.control.limits, Some(force)).map(|it| it.strong >= JAM_DEPTH * count)
        };
        let is_jammed = (pinched >= JAM_CONTACTS
            && are_strong(JAM_SHARE * pinch_force / pinched as f64, pinched)?)
            || (is_rigid && wall_force > ceiling && are_strong(JAM_CEILING * ceiling, JAM_CONTACTS)?);
        self.control.told.jammed_steps = if is_jammed { self.control.told.jammed_steps + 1 } else { 0 };
        if self.control.told.jammed_steps >= JAM_STEPS {
            Err(blame::failure(stages, Trouble::NoRoom)?)
        } else {
            Ok(())
        }
    }
}
