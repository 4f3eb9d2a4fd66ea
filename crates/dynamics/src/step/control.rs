//! What one step tells the next: how finely to cut it, how far to scale masses, and where pinched bodies yield.

use conestep_math::DVec3;
use conestep_solver::SolverSettings;
use serde::{Deserialize, Serialize};

use super::solving::wants_remedies;
use super::{Limits, Readings};
use crate::StepReport;

/// A step is cut into at most two to this power parts.
pub const MOST_HALVINGS: u32 = 6;
/// For sweeps that only fail to converge it is halved at most this often. If that has not helped, it is not cut for them
/// during so many steps.
const HALVINGS_TO_CONVERGE: u32 = 4;
const RESIGNATION: u32 = 32;
/// Overlap shows only in the step after the one that left it. While it grows beyond this share of the size, the next step
/// is halved once more, up to so often.
const DEEP_OVERLAP: f64 = 0.05;
pub(super) const HALVINGS_FOR_OVERLAP: u32 = 3;
/// Longer parts are tried again after a number of parts that doubles with each cut, up to this.
const LONGEST_HOLD: u32 = 32;

/// The factor c of mass scaling starts at the first of these, and is at most the second. Thirty times that shows in forces.
const FIRST_FACTOR: f64 = 1.0;
const GREATEST_FACTOR: f64 = 10.0;
/// It rises by this much after a stint of sweeps that did not converge.
const LEAP: f64 = 4.0;
/// From step to step it rises while a solve takes more sweeps than the second of these, and falls under the first.
const SWEEPS: [u32; 2] = [52, 80];
const RISE: f64 = 1.3;
/// It falls faster while the scaled masses take up no force.
const FALL: [f64; 2] = [0.5, 0.93];
/// Below this it ends.
const LEAST_FACTOR: f64 = 0.02;
/// Scaled masses take up force wherever a loaded bed speeds up as a whole. The factor is held down so that this force,
/// as a running mean over about so many steps, is at most this share of the load.
const SMOOTHING: f64 = 8.0;
const IMBALANCE: f64 = 0.003;
/// Under this share it is rounding.
const FELT: f64 = 1e-5;
/// The bound on the factor then recovers by this much in each step, or by the second if a solve takes so many sweeps.
const RECOVERY: [f64; 2] = [1.02, 1.2];
const COSTLY_SWEEPS: u32 = 200;

/// It is the same on all ranks, and is part of a checkpoint's cache.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Control {
    pub cutting: Cutting,
    pub(super) scaling: Scaling,
    pub(super) limits: Limits,
    /// For so many more steps, solves start without the coarse correction.
    pub(super) plain_steps: u32,
    pub told: Told,
}

impl Control {
    /// Whether one from a checkpoint can be used.
    pub fn is_sound(&self) -> bool {
        self.cutting.halvings <= MOST_HALVINGS
            && self.cutting.hold <= LONGEST_HOLD
            && self.scaling.factor.is_finite()
    }

    /// After a try at a step is undone. What its parts reported, and the force that their scaled masses took up, are in no
    /// result. So that force must not hold the scaling down in the next try.
    pub fn take_back(&mut self, before: &Self) {
        self.told = before.told;
        (self.scaling.most, self.scaling.imbalance) = (before.scaling.most, before.scaling.imbalance);
    }
}

/// What has been reported so far, so that it is not again in each step.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Told {
    pub(super) pinched: u64,
    pub(super) overlap: bool,
    pub(super) link_inertia: bool,
    pub(super) elastic_pinch: bool,
    /// The force on the walls at which one was last looked for, N.
    pub(super) elastic_load: f64,
    /// For how many steps in a row some motor has stood still, and a pinch has loaded a whole bed.
    pub(super) stalled_steps: u32,
    pub(super) jammed_steps: u32,
    /// The joint whose stall was last reported.
    pub(super) stalled_joint: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cutting {
    /// How often the next step is halved from the start.
    pub halvings: u32,
    /// The parts since that last changed, and how many must pass before it falls.
    steady: u32,
    hold: u32,
    resigned: u32,
    /// The last step's deepest overlap, as a share of the size.
    overlap: Option<f64>,
}

impl Cutting {
    /// Whether a part that was halved so often is cut again if its sweeps have not converged.
    pub(super) fn may_help_sweeps(&self, halvings: u32) -> bool {
        halvings < HALVINGS_TO_CONVERGE && self.resigned == 0
    }

    /// Notes a step that was taken.
    pub fn after_step(&mut self, report: &StepReport, was_retaken: bool, settings: &SolverSettings) {
        let has_deepened = self.overlap.is_some_and(|last| report.max_overlap > last.max(DEEP_OVERLAP));
        let is_finer = has_deepened && report.halvings < HALVINGS_FOR_OVERLAP && wants_remedies(settings);
        (self.resigned, self.overlap) = (self.resigned.saturating_sub(1), Some(report.max_overlap));
        if !report.converged && report.halvings >= HALVINGS_TO_CONVERGE {
            *self = Self { resigned: RESIGNATION, ..Self::default() };
        } else if was_retaken || is_finer {
            let halvings = report.halvings + u32::from(is_finer);
            *self = Self { halvings, steady: 0, hold: (2 * self.hold + 1).min(LONGEST_HOLD), ..*self };
        } else if self.halvings == 0 {
            self.hold = self.hold.saturating_sub(1);
        } else if self.steady + (1 << self.halvings) >= self.hold {
            (self.halvings, self.steady) = (self.halvings - 1, 0);
        } else {
            self.steady += 1 << self.halvings;
        }
    }
}

/// Scales masses only as far as the sweeps need, and no farther than leaves the forces right.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Scaling {
    /// Zero while no mass is scaled.
    pub(super) factor: f64,
    most: f64,
    /// Whether they took up any force in the last solve. In a bed that bears only its own weight none is scaled at all.
    is_felt: bool,
    /// The running mean of the force that the scaled masses take up, N.
    imbalance: DVec3,
}

impl Default for Scaling {
    fn default() -> Self {
        Self { factor: 0.0, is_felt: false, most: GREATEST_FACTOR, imbalance: DVec3::ZERO }
    }
}

impl Scaling {
    /// Whether some masses are scaled.
    pub(super) fn is_at_work(&self) -> bool {
        self.factor > 0.0 && self.is_felt
    }

    /// After each solve. `load` is the force that the bodies bear, N.
    pub(super) fn note(&mut self, readings: &Readings, load: f64) {
        self.is_felt = readings.scaled_force.length() > FELT * load;
    }

    /// After a stint of sweeps that did not converge.
    pub(super) fn leap(&mut self) {
        self.factor = (LEAP * self.factor).max(FIRST_FACTOR).min(self.most);
    }

    /// After a step whose busiest island took so many sweeps in one solve. `load` is the force that the bodies bear, N.
    pub(super) fn after_step(&mut self, sweeps: u32, readings: &Readings, load: f64) {
        self.imbalance += (readings.scaled_force - self.imbalance) / SMOOTHING;
        let excess = self.imbalance.length() / (IMBALANCE * load);
        if excess > 1.0 && self.factor > 0.0 {
            (self.most, self.imbalance) = ((self.factor / excess).max(LEAST_FACTOR), self.imbalance / excess);
        } else {
            self.most = (RECOVERY[usize::from(sweeps > COSTLY_SWEEPS)] * self.most).min(GREATEST_FACTOR);
        }
        let change = match sweeps {
            _ if self.factor >= GREATEST_FACTOR && !self.is_felt => 0.0,
            _ if sweeps > SWEEPS[1] => RISE,
            _ if sweeps < SWEEPS[0] => FALL[usize::from(self.is_felt)],
            _ => 1.0,
        };
        self.factor =
            Some((change * self.factor).min(self.most)).filter(|&it| it >= LEAST_FACTOR).unwrap_or(0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_parts_that_are_kept_hold_the_scaling_down() {
        let factor_after = |is_undone: bool| {
            let before = Control::default();
            let mut control = before.clone();
            control.scaling.leap();
            // The scaled masses take up the whole load of 1 N.
            control.scaling.after_step(100, &Readings { scaled_force: DVec3::Z, ..Readings::default() }, 1.0);
            if is_undone {
                control.take_back(&before);
            }
            control.scaling.leap();
            control.scaling.factor
        };
        assert!(factor_after(false) < 0.1 * FIRST_FACTOR);
        assert_eq!(factor_after(true), FIRST_FACTOR);
    }

    #[test]
    fn overlap_shortens_steps_only_while_it_is_deep_and_grows() {
        let mut cutting = Cutting::default();
        let halvings =
            [0.2, 0.01, 0.04, 0.06, 0.08, 0.1, 0.12].into_iter().chain([0.12; 60]).map(|max_overlap| {
                let report = StepReport {
                    max_overlap,
                    halvings: cutting.halvings,
                    converged: true,
                    ..StepReport::default()
                };
                cutting.after_step(&report, false, &SolverSettings::default());
                cutting.halvings
            });
        let halvings: Vec<u32> = halvings.collect();
        assert_eq!(halvings[..6], [0, 0, 0, 1, 2, 3]);
        assert_eq!((halvings.iter().max(), halvings.last()), (Some(&3), Some(&0)));
    }
}
