//! How several steps went.

use conestep::multibody::StepReport;
use pyo3::prelude::*;

/// It reaches Python as a dictionary, with the fields of the `StepReport` there.
#[derive(Clone, Copy, Default, IntoPyObject)]
pub(crate) struct Stepped {
    contacts: usize,
    iterations: u32,
    residual: f64,
    max_overlap: f64,
    max_joint_gap: f64,
    unconverged_steps: u64,
    cut_steps: u64,
    pinched_grains: u64,
    crushed_mass: f64,
}

impl Stepped {
    /// With one more step.
    pub(crate) fn and(self, step: &StepReport) -> Self {
        Self {
            contacts: step.contacts(),
            iterations: step.iterations(),
            residual: self.residual.max(step.residual()),
            max_overlap: self.max_overlap.max(step.max_overlap()),
            max_joint_gap: self.max_joint_gap.max(step.max_joint_gap()),
            unconverged_steps: self.unconverged_steps + u64::from(!step.converged()),
            cut_steps: self.cut_steps + u64::from(step.parts() > 1),
            pinched_grains: self.pinched_grains + step.pinched_bodies(),
            crushed_mass: self.crushed_mass + step.crushed_mass(),
        }
    }
}
