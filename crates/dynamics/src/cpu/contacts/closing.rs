//! Whether a contact that a solve did not have would have mattered to it.

use conestep_collision::Separation;
use conestep_math::DVec3;
use conestep_solver::tuning::TOLERATED;

use crate::cpu::context::StepContext;

/// Whether the nodes' motions obey the contacts that are known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Motions {
    Solved,
    Unsolved,
}

/// The overlap that is not worth another solve, for a smaller diameter, m.
#[inline]
pub(crate) fn tolerated(context: &StepContext, size: f64) -> f64 {
    (TOLERATED * size).min(0.5 * context.recovery.deep(size))
}

/// The overlap that this travel, relative to the neighbour, would add, m.
pub(crate) fn overlap_after(separation: Separation, travel: DVec3) -> f64 {
    separation.gap().min(0.0) - separation.clearance() - separation.normal().dot(travel)
}
