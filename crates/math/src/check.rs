//! Range checks for the values of descriptions.
//!
//! This module serves conestep's own crates and is not part of the stable interface.

use crate::{DQuat, DVec3};

/// A value that is out of its range. The caller adds which part of a world it belongs to.
#[derive(Debug)]
pub struct Fault {
    /// The value's name in a scene file.
    pub key: &'static str,
    pub cause: String,
}

impl Fault {
    pub fn new(key: &'static str, cause: impl Into<String>) -> Self {
        Self { key, cause: cause.into() }
    }

    /// Says which item of a list is at fault, counting from 1.
    pub fn of_item(self, kind: &str, number: u64) -> Self {
        Self { cause: format!("{} ({kind} {number})", self.cause), ..self }
    }

    /// Moves the blame to the table that holds the key.
    pub fn within(self, table: &'static str) -> Self {
        Self { key: table, cause: format!("{}: {}", self.key, self.cause) }
    }
}

/// The limit on lengths, speeds, spins and times, in SI units, and the inverse of the least length
/// and step. Squares and products of these fit the solver's single precision.
pub const LIMIT: f64 = 1e15;

pub fn require(holds: bool, key: &'static str, cause: impl FnOnce() -> String) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::new(key, cause())) }
}

pub fn positive(key: &'static str, value: f64) -> Result<(), Fault> {
    require(value > 0.0 && value.is_finite(), key, || format!("is {value:?}, must be positive and finite"))
}

pub fn not_negative(key: &'static str, value: f64) -> Result<(), Fault> {
    require((0.0..=LIMIT).contains(&value), key, || {
        format!("is {value:?}, must be zero or more, up to {LIMIT:e}")
    })
}

/// Checks a length or a time step.
pub fn measurable(key: &'static str, value: f64) -> Result<(), Fault> {
    positive(key, value)?;
    require((1.0 / LIMIT..=LIMIT).contains(&value), key, || {
        format!("is {value:e}, must lie between 1e-15 and 1e15")
    })
}

pub fn bounded(key: &'static str, vector: DVec3) -> Result<(), Fault> {
    require(vector.length() <= LIMIT, key, || {
        format!("is {:?}, must be finite and at most {LIMIT:e}", vector.to_array())
    })
}

pub fn weighable(key: &'static str, mass: f64) -> Result<(), Fault> {
    require((1e-30..=1e30).contains(&mass), key, || {
        format!("gives a mass of {mass:e} kg, must give 1e-30 to 1e30 kg")
    })
}

/// The rotation at unit length. One that already is, to rounding, keeps its bits.
pub fn unit(rotation: DQuat) -> Result<DQuat, Fault> {
    let square = rotation.length_squared();
    require(square.is_normal(), "rotation", || "must be finite and not zero".into())?;
    Ok(if (square - 1.0).abs() < 8.0 * f64::EPSILON { rotation } else { rotation.normalize() })
}

pub fn check_name(name: &str, taken: bool) -> Result<(), Fault> {
    require(!name.is_empty(), "name", || "must not be empty".into())?;
    require(!taken, "name", || "is used twice".into())
}
