//! Descriptions of a world's parts. Each checks itself when it is added to the builder.

mod assembly;
mod body;
mod coordinate;
mod grains;
mod joint;
mod lattice;
mod material;
mod meeting;
mod merged_link;
mod overlaps;
mod region;
mod signal;
mod sizes;

use conestep_math::{DQuat, DVec3};

use crate::error::Fault;
pub use assembly::Assembly;
pub(crate) use body::Mobility;
pub use body::{Body, Load};
pub(crate) use coordinate::Goal;
pub use coordinate::{Coordinate, Motor};
pub use grains::{Grain, Grains, Sink};
pub(crate) use grains::{Origin, Rate, apportion};
pub use joint::{Joint, JointId, Spring};
pub(crate) use joint::{Kind, WORLD};
pub use lattice::Lattice;
pub(crate) use lattice::Pattern;
pub use material::{Material, MaterialId, MaterialPair};
pub use meeting::Meeting;
pub use merged_link::MergedLink;
pub(crate) use region::Kind as RegionKind;
pub use region::Region;
pub(crate) use region::spread_point;
pub use signal::Signal;
pub(crate) use signal::{Course, vector_at};
pub(crate) use sizes::Quantity;
pub use sizes::{Amount, Sizes};

/// The limit on lengths, speeds, spins and times, in SI units, and the inverse of the least length
/// and step. Squares and products of these fit the solver's single precision.
pub(crate) const LIMIT: f64 = 1e15;

pub(crate) fn require(holds: bool, key: &'static str, cause: impl FnOnce() -> String) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::new(key, cause())) }
}

pub(crate) fn positive(key: &'static str, value: f64) -> Result<(), Fault> {
    require(value > 0.0 && value.is_finite(), key, || format!("is {value:?}, must be positive and finite"))
}

pub(crate) fn not_negative(key: &'static str, value: f64) -> Result<(), Fault> {
    require((0.0..=LIMIT).contains(&value), key, || {
        format!("is {value:?}, must be zero or more, up to {LIMIT:e}")
    })
}

/// Checks a length or a time step.
pub(crate) fn measurable(key: &'static str, value: f64) -> Result<(), Fault> {
    positive(key, value)?;
    require((1.0 / LIMIT..=LIMIT).contains(&value), key, || {
        format!("is {value:e}, must lie between 1e-15 and 1e15")
    })
}

pub(crate) fn bounded(key: &'static str, vector: DVec3) -> Result<(), Fault> {
    require(vector.length() <= LIMIT, key, || {
        format!("is {:?}, must be finite and at most {LIMIT:e}", vector.to_array())
    })
}

pub(crate) fn weighable(key: &'static str, mass: f64) -> Result<(), Fault> {
    require((1e-30..=1e30).contains(&mass), key, || {
        format!("gives a mass of {mass:e} kg, must give 1e-30 to 1e30 kg")
    })
}

/// The rotation at unit length. One that already is, to rounding, keeps its bits.
pub(crate) fn unit(rotation: DQuat) -> Result<DQuat, Fault> {
    let square = rotation.length_squared();
    require(square.is_normal(), "rotation", || "must be finite and not zero".into())?;
    Ok(if (square - 1.0).abs() < 8.0 * f64::EPSILON { rotation } else { rotation.normalize() })
}
