//! The forces at which rigid bodies yield where a machine leaves them no room.
//!
//! Such a pinch has no rigid answer, and whatever force it takes passes through a contact of the machine. So only those
//! contacts get a limit. It lies far above the typical stress on the machines, and above all that weights, loads, bonds and
//! impacts can cause. A load that is spread over a machine raises the typical stress and so the limit, up to a ceiling
//! that statics cannot reach. A pinch is a few contacts among many, and does not.

use serde::{Deserialize, Serialize};

use super::Readings;
use crate::model::Model;

/// A whole body starts to yield at this many times the typical stress, and a dented one goes on at this many.
const ONSET: f64 = 300.0;
const RESIDUAL: f64 = 30.0;
/// The limits are at least this many times what the applied loads and the bodies' momenta account for.
const SAFETY: f64 = 2.0;
/// A whole body withstands the impact of so many of the heaviest in a row.
const IMPACTS: f64 = 10.0;
/// No wedge or lever of grains is taken to multiply the sum of all loads by more than this.
const LEVERAGE: f64 = 10.0;
/// Limits that yielding has shown to be too low by this factor are raised within the step.
const TOO_LOW: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The geometric mean of force over size squared, among the loaded contacts of the machines, Pa.
    typical_stress: f64,
    /// For a whole body and for a dented one: the stress, Pa, and the least force, N.
    pub(crate) stresses: [f64; 2],
    pub(crate) least_forces: [f64; 2],
    /// A body withstands at least its own mass times this, m/s².
    pub(crate) acceleration: f64,
    /// The stresses raise no limit above this, N.
    pub(crate) ceiling: f64,
    /// Whether fixed walls pinch too. They do once a solve has failed, and for as long as there are dents.
    pub(crate) at_fixed: bool,
}

impl Default for Limits {
    /// Nothing yields before a solve has been read.
    fn default() -> Self {
        let least_forces = [conestep_math::check::LIMIT; 2];
        Self {
            typical_stress: 0.0,
            stresses: [0.0; 2],
            least_forces,
            acceleration: 0.0,
            ceiling: 0.0,
            at_fixed: false,
        }
    }
}

impl Limits {
    /// For a body of this size, m, and mass, kg: N.
    #[inline]
    pub(crate) fn force(&self, is_dented: bool, size: f64, mass: f64) -> f64 {
        let kind = usize::from(is_dented);
        (self.stresses[kind] * size * size)
            .min(self.ceiling)
            .max(self.least_forces[kind])
            .max(self.acceleration * mass)
    }

    /// The limits that suit a solve with these readings. `speed_scale` is the solver's, m/s, and `pull` that of a
    /// bond, N.
    pub(super) fn after(&self, readings: &Readings, model: &Model, speed_scale: f64, pull: f64) -> Self {
        let Readings { mass, heaviest, applied, pressed, .. } = *readings;
        let typical_stress =
            if pressed > 0 { libm::exp2(readings.log_stress / pressed as f64) } else { self.typical_stress };
        // That of gravity, or without it the least that the solver resolves; and that which stops the fastest body.
        let (gravity, stopping) = (speed_scale / model.step, readings.fastest / model.step);
        let steady = applied.steady + heaviest * gravity + LEVERAGE * pull;
        let sudden = applied.mass * stopping + readings.inertial_force.length();
        // A few loose grains of a pressed bed are far faster than the rest.
        let typical_speed = (2.0 * readings.kinetic_energy / mass).sqrt().min(readings.fastest);
        Self {
            typical_stress,
            stresses: [ONSET, RESIDUAL].map(|factor| factor * typical_stress),
            least_forces: [
                SAFETY * (steady + sudden) + IMPACTS * heaviest * (gravity + stopping),
                SAFETY * steady,
            ],
            acceleration: SAFETY * (gravity + stopping),
            ceiling: LEVERAGE * (mass * gravity + applied.steady + applied.limited)
                + SAFETY * mass * typical_speed / model.step,
            at_fixed: self.at_fixed,
        }
    }

    /// Whether contacts that yield with these readings should not, by `other` limits.
    pub(super) fn are_too_low(&self, other: &Self, readings: &Readings) -> bool {
        let force = readings.pinch_force / readings.pinched as f64;
        let has_risen = |new: f64, old: f64| new > TOO_LOW * old;
        let by_stress =
            has_risen(other.typical_stress, self.typical_stress) || force >= self.ceiling / TOO_LOW;
        readings.pinched > 0
            && ((by_stress && has_risen(other.ceiling, force))
                || has_risen(other.least_forces[0], self.least_forces[0].max(force)))
    }
}
