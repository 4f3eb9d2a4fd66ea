//! The settings of one solve of a step.

use conestep_math::DVec3;

use crate::model::Model;
use crate::model::stabilisation::Recovery;
use crate::walls::Walls;

/// What a solve is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Level {
    /// The step's velocities, with friction.
    Velocity,
    /// Moving overlapping bodies apart, without friction. Its velocities are thrown away.
    Position,
}

/// The settings of one solve.
#[derive(Clone, Copy)]
pub(crate) struct StepContext<'a> {
    pub(crate) model: &'a Model,
    pub(crate) walls: &'a Walls,
    pub(crate) recovery: Recovery,
    pub(crate) level: Level,
    /// One over the step, 1/s.
    pub(crate) rate: f64,
    /// At the start of the step, s.
    pub(crate) time: f64,
    /// How far the [frame of the margins](crate::cpu::broad) moves in the step, m.
    pub(crate) drift: DVec3,
    /// The most by which the step brings a wall nearer to any body at rest in that frame, m.
    pub(crate) wall_sweep: f32,
    /// Every body's margin is at least this share of its radius.
    pub(crate) least_margin: f64,
    /// The speed that the solver's error is judged against, m/s.
    pub(crate) speed_scale: f64,
}
