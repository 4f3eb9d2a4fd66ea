//! The small bodies that come by the million.

use conestep_math::DVec3;

/// A ball in the world frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(32))]
pub struct Sphere {
    pub(crate) center: DVec3,
    pub(crate) radius: f64,
}

impl Sphere {
    /// A ball from its centre and radius, m.
    #[inline]
    pub const fn new(center: DVec3, radius: f64) -> Self {
        Self { center, radius }
    }

    /// The centre, m.
    #[inline]
    pub fn center(&self) -> DVec3 {
        self.center
    }

    /// The radius, m.
    #[inline]
    pub fn radius(&self) -> f64 {
        self.radius
    }
}
