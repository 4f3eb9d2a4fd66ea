//! The device's units, in which single precision serves powder and boulders alike.

use conestep_collision::Periodicity;
use conestep_math::DVec3;
use conestep_math::glam::{I64Vec3, Vec3};

use crate::body::{Place, Space};

/// Fixed point has this many counts to a unit of length, as in `common/place`.
const COUNTS: f64 = (1u64 << 26) as f64;
/// Positions stay within this many units of the origin, so that their differences fit 64 bits.
pub(crate) const RANGE: f64 = (1u64 << 35) as f64;

/// The metres, seconds and kilograms of one device unit, and the place of the device's origin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Units {
    pub(crate) length: f64,
    /// One step, so that a velocity is the travel in it.
    pub(crate) time: f64,
    pub(crate) mass: f64,
    origin: DVec3,
    pub(crate) periodicity: Periodicity,
}

/// The greatest power of two that is not above a positive number. Dividing by it rounds nothing.
fn power_below(number: f64) -> f64 {
    f64::from_bits(number.to_bits() & (u64::MAX << 52))
}

impl Units {
    /// For bodies of at least this radius and about this mass, which lie around `near`.
    pub(crate) fn new(radius: f64, step: f64, mass: f64, near: DVec3, periodicity: Periodicity) -> Self {
        let start = |axis: usize| periodicity.range(axis).map_or(near[axis], |range| range[0]);
        let origin = DVec3::from_array([0, 1, 2].map(start));
        Self { length: power_below(radius), time: step, mass: power_below(mass), origin, periodicity }
    }

    /// m/s.
    pub(crate) fn speed(&self) -> f64 {
        self.length / self.time
    }

    /// N·s.
    pub(crate) fn impulse(&self) -> f64 {
        self.mass * self.speed()
    }

    /// N.
    pub(crate) fn force(&self) -> f64 {
        self.impulse() / self.time
    }

    /// Pa.
    pub(crate) fn stress(&self) -> f64 {
        self.force() / (self.length * self.length)
    }

    /// A length, m, in these units.
    pub(crate) fn scalar(&self, metres: f64) -> f32 {
        (metres / self.length) as f32
    }

    /// A vector of lengths, m, in these units.
    pub(crate) fn vector(&self, metres: DVec3) -> [f32; 3] {
        (metres / self.length).as_vec3().to_array()
    }

    /// The inverse of that.
    pub(crate) fn metres(&self, vector: [f32; 3]) -> DVec3 {
        Vec3::from(vector).as_dvec3() * self.length
    }

    /// Whether a point of the world has a fixed-point form.
    pub(crate) fn holds(&self, point: DVec3) -> bool {
        (point - self.origin).abs().cmplt(DVec3::splat(RANGE * self.length)).all()
    }

    fn split(&self, vector: DVec3) -> ([i32; 3], [u32; 3]) {
        let counts = (vector * (COUNTS / self.length)).round().as_i64vec3();
        ((counts >> 32i64).as_ivec3().to_array(), counts.as_uvec3().to_array())
    }

    /// The high and the low words of a point of the world.
    pub(crate) fn point(&self, point: DVec3) -> ([i32; 3], [u32; 3]) {
        self.split(point - self.origin)
    }

    /// A body's place. Its centre is wrapped into a periodic box.
    pub(crate) fn place(&self, center: DVec3, radius: f64, group: u32) -> Place {
        let (high, low) = self.point(self.periodicity.wrap(center));
        Place { high, radius: self.scalar(radius), low, group }
    }

    /// The point of the world at a place.
    pub(crate) fn center(&self, place: &Place) -> DVec3 {
        let counts = |axis: usize| i64::from(place.high[axis]) << 32 | i64::from(place.low[axis]);
        self.origin + I64Vec3::from_array([0, 1, 2].map(counts)).as_dvec3() * (self.length / COUNTS)
    }

    pub(crate) fn space(&self) -> Space {
        let period = |axis| self.periodicity.range(axis).map_or(0.0, |[start, end]| end - start);
        let period = DVec3::from_array([0, 1, 2].map(period));
        let (period_high, period_low) = self.split(period);
        Space { period_high, period_low, period: self.vector(period), ..Space::default() }
    }
}
