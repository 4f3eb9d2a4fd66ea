//! What acts along a direction in which a joint is free to move.

use conestep_math::check::{Fault, LIMIT, not_negative, require};
use serde::{Deserialize, Serialize};

use crate::Signal;

/// What a motor is told to keep. Checkpoints store it, so new goals go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    Position,
    Speed,
    Effort,
}

/// Drives a joint's coordinate. Effort is a force, N, along a length and a torque, N·m, about an angle.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Motor {
    #[doc(hidden)]
    pub goal: Goal,
    #[doc(hidden)]
    pub signal: Signal,
    #[doc(hidden)]
    pub max_effort: Option<Signal>,
}

impl Motor {
    /// Keeps the coordinate at a position, m or rad. It stops at the coordinate's limits.
    pub fn position(position: impl Into<Signal>) -> Self {
        Self { goal: Goal::Position, signal: position.into(), max_effort: None }
    }

    /// Keeps the coordinate at a speed, m/s or rad/s. It stops at the coordinate's limits.
    pub fn speed(speed: impl Into<Signal>) -> Self {
        Self { goal: Goal::Speed, signal: speed.into(), max_effort: None }
    }

    /// Pushes with this effort, whatever the motion.
    pub fn effort(effort: impl Into<Signal>) -> Self {
        Self { goal: Goal::Effort, signal: effort.into(), max_effort: None }
    }

    /// Sets the most effort that the motor has, in either direction. By default there is no limit.
    /// With a speed of zero it makes a brake.
    pub fn with_max_effort(self, effort: impl Into<Signal>) -> Self {
        Self { max_effort: Some(effort.into()), ..self }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Fault> {
        self.signal.check("motor")?;
        let [least, most] = self.signal.range();
        require(-least <= LIMIT && most <= LIMIT, "motor", || format!("must stay within ±{LIMIT:e}"))?;
        self.max_effort.iter().try_for_each(|effort| check_effort("motor", "its `max_effort`", effort))
    }
}

/// One direction in which a joint moves: an angle, rad, or a length, m. It measures the second body against
/// the first, counts whole turns, and is 0 at the start. By default nothing acts along it.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Coordinate {
    #[doc(hidden)]
    pub start: f64,
    #[doc(hidden)]
    pub limits: Option<[f64; 2]>,
    #[doc(hidden)]
    pub motor: Option<Motor>,
    #[doc(hidden)]
    pub damping: f64,
    #[doc(hidden)]
    pub friction: Option<Signal>,
    #[doc(hidden)]
    pub stiffness: f64,
    #[doc(hidden)]
    pub rest: Option<f64>,
}

impl Coordinate {
    /// A coordinate along which nothing acts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says what the coordinate reads at the start. It moves no body.
    pub fn starting_at(self, start: f64) -> Self {
        Self { start, ..self }
    }

    /// Sets the least and the greatest value, which are hard stops. Either may be infinite.
    pub fn with_limits(self, least: f64, greatest: f64) -> Self {
        Self { limits: Some([least, greatest]), ..self }
    }

    /// Drives the coordinate.
    pub fn with_motor(self, motor: Motor) -> Self {
        Self { motor: Some(motor), ..self }
    }

    /// Takes its motor away.
    pub fn without_motor(self) -> Self {
        Self { motor: None, ..self }
    }

    /// Sets the effort that resists a unit of speed: N·s/m or N·m·s/rad.
    pub fn with_damping(self, damping: f64) -> Self {
        Self { damping, ..self }
    }

    /// Sets the effort of dry friction, N or N·m. As a signal it is a brake that works beside a motor.
    pub fn with_friction(self, effort: impl Into<Signal>) -> Self {
        Self { friction: Some(effort.into()), ..self }
    }

    /// Sets the stiffness of a spring along the coordinate: N/m or N·m/rad. Any stiffness is stable.
    pub fn with_stiffness(self, stiffness: f64) -> Self {
        Self { stiffness, ..self }
    }

    /// Sets the value at which that spring is slack. By default it is the one at the start.
    pub fn with_rest(self, rest: f64) -> Self {
        Self { rest: Some(rest), ..self }
    }

    /// The motor, if there is one.
    pub fn motor(&self) -> Option<&Motor> {
        self.motor.as_ref()
    }

    /// Whether nothing acts along it.
    pub(crate) fn is_idle(&self) -> bool {
        *self == Self { start: self.start, ..Self::default() }
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        let within = |key, value: f64| {
            require(value.abs() <= LIMIT, key, || format!("is {value:?}, must be within ±{LIMIT:e}"))
        };
        within("start", self.start)?;
        self.rest.map_or(Ok(()), |rest| within("rest", rest))?;
        require(self.rest.is_none() || self.stiffness > 0.0, "rest", || "needs a `stiffness`".into())?;
        if let Some([least, greatest]) = self.limits {
            require((least..=greatest).contains(&self.start), "limits", || {
                format!(
                    "are [{least}, {greatest}], must be in rising order and hold the value at the start, {}",
                    self.start
                )
            })?;
        }
        require(self.stiffness >= 0.0 && self.stiffness.is_finite(), "stiffness", || {
            format!("is {:?}, must be zero or more, and finite", self.stiffness)
        })?;
        not_negative("damping", self.damping)?;
        self.friction.iter().try_for_each(|effort| check_effort("friction", "it", effort))?;
        self.motor.iter().try_for_each(Motor::check)
    }
}

fn check_effort(key: &'static str, what: &str, effort: &Signal) -> Result<(), Fault> {
    effort.check(key)?;
    require(effort.range()[0] >= 0.0, key, || format!("{what} must never be negative"))
}
