//! Contacts laid out for SIMD lanes.
//!
//! Impulses here are multiplied by the sum of the two inverse masses, which makes them speeds. Their
//! squares then fit single precision for dust and boulders alike.

use conestep_math::glam::Vec3;
use conestep_math::lanes::Real;

use crate::Contact;

/// `W` contacts that share no body, in 52 bytes each in single precision. What a sweep writes comes
/// first, to dirty few cache lines. It starts on a line, so that no vector of sixteen straddles two.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(super) struct Batch<R, const W: usize> {
    pub(super) impulse: [[R; W]; 3],
    /// The impulse one sweep ago.
    pub(super) earlier: [[R; W]; 3],
    pub(super) normal: [[R; W]; 3],
    pub(super) bias: [R; W],
    pub(super) friction: [R; W],
    /// The first and the second side's row.
    pub(super) rows: [[u32; 2]; W],
}

impl<R: Real, const W: usize> Batch<R, W> {
    /// Lanes that do nothing, to the row `spare`.
    #[inline]
    pub(super) fn empty(spare: u32) -> Self {
        let (zero, vector) = ([R::ZERO; W], [[R::ZERO; W]; 3]);
        let rows = [[spare; 2]; W];
        Self { impulse: vector, earlier: vector, normal: vector, bias: zero, friction: zero, rows }
    }

    /// `response` is the sum of the two inverse masses.
    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, contact: &Contact, rows: [u32; 2], response: R) {
        // A normal is kept in single precision, and is of unit length only to that.
        let normal = if R::IS_DOUBLE { contact.normal().normalize() } else { contact.normal() };
        for axis in 0..3 {
            self.impulse[axis][lane] = R::from(contact.impulse[axis]) * response;
            self.normal[axis][lane] = R::nearest(normal[axis]);
        }
        (self.bias[lane], self.friction[lane]) = (contact.bias.into(), contact.friction.into());
        self.rows[lane] = rows;
    }

    /// A lane's impulse, N·s.
    #[inline]
    pub(super) fn true_impulse(&self, lane: usize, response: R) -> Vec3 {
        unscaled(&self.impulse, lane, response)
    }
}

/// A lane of a scaled impulse, divided by the sum of the two inverse masses.
#[inline(always)]
pub(super) fn unscaled<R: Real, const W: usize>([x, y, z]: &[[R; W]; 3], lane: usize, response: R) -> Vec3 {
    let mass = R::ONE / response;
    Vec3::new((x[lane] * mass).to_f32(), (y[lane] * mass).to_f32(), (z[lane] * mass).to_f32())
}
