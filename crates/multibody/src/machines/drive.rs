//! The motors and brakes of a vehicle's wheels.

use conestep_math::check::{Fault, LIMIT, require};

use crate::{Coordinate, Motor, Signal};

#[derive(Clone, Debug)]
pub(super) enum Goal {
    /// Of the rim, m/s.
    Speed(Signal),
    Torque(Signal),
}

/// By default the wheels roll freely.
#[derive(Clone, Debug, Default)]
pub(super) struct Drive {
    pub(super) goal: Option<Goal>,
    pub(super) max_torque: Option<Signal>,
    pub(super) brake: Option<Signal>,
}

impl Drive {
    /// The key and the signal of the goal.
    pub(super) fn setting(&self) -> Option<(&'static str, &Signal)> {
        self.goal.as_ref().map(|goal| match goal {
            Goal::Speed(speed) => ("speed", speed),
            Goal::Torque(torque) => ("torque", torque),
        })
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        if let Some((key, signal)) = self.setting() {
            signal.check(key)?;
            let is_bounded = signal.range().iter().all(|value| value.abs() <= LIMIT);
            require(is_bounded, key, || format!("must stay within ±{LIMIT:e}"))?;
        }
        for (key, torque) in [("max_torque", &self.max_torque), ("brake", &self.brake)] {
            let Some(torque) = torque else { continue };
            torque.check(key)?;
            require(torque.range()[0] >= 0.0, key, || "must never be negative".into())?;
        }
        require(self.goal.is_some() || self.max_torque.is_none(), "max_torque", || {
            "needs a `speed` or a `torque`".into()
        })
    }

    /// The motor for a wheel of this radius, m.
    pub(super) fn motor(&self, radius: f64) -> Option<Motor> {
        let motor = match self.goal.as_ref()? {
            Goal::Speed(speed) => Motor::speed(speed.times(1.0 / radius)),
            Goal::Torque(torque) => Motor::effort(torque.clone()),
        };
        Some(self.max_torque.iter().cloned().fold(motor, Motor::with_max_effort))
    }

    /// What acts about the axle of a wheel: its brake, and its motor if it has one of its own.
    pub(super) fn axle(&self, radius: f64, has_motor: bool) -> Coordinate {
        let braked = self.brake.iter().cloned().fold(Coordinate::new(), Coordinate::with_friction);
        self.motor(radius).filter(|_| has_motor).into_iter().fold(braked, Coordinate::with_motor)
    }
}
