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
pub(crate) struct Batch<R, const W: usize> {
    pub(crate) impulse: [[R; W]; 3],
    /// The impulse one sweep ago.
    pub(crate) earlier: [[R; W]; 3],
    pub(crate) normal: [[R; W]; 3],
    pub(crate) bias: [R; W],
    pub(crate) friction: [R; W],
    /// The first and the second side's body.
    pub(crate) bodies: [[u32; 2]; W],
}

impl<R: Real, const W: usize> Batch<R, W> {
    /// Lanes that do nothing, to the body `spare`.
    #[inline]
    pub(crate) fn empty(spare: u32) -> Self {
        let (zero, vector) = ([R::ZERO; W], [[R::ZERO; W]; 3]);
        let bodies = [[spare; 2]; W];
        Self { impulse: vector, earlier: vector, normal: vector, bias: zero, friction: zero, bodies }
    }

    /// `response` is the sum of the two inverse masses.
    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, contact: &Contact, bodies: [u32; 2], response: R) {
        // A normal is kept in single precision, and is of unit length only to that.
        let normal = if R::IS_DOUBLE { contact.normal().normalize() } else { contact.normal() };
        for axis in 0..3 {
            self.impulse[axis][lane] = R::from(contact.impulse[axis]) * response;
            self.normal[axis][lane] = R::nearest(normal[axis]);
        }
        (self.bias[lane], self.friction[lane]) = (contact.bias.into(), contact.friction.into());
        self.bodies[lane] = bodies;
    }

    /// A lane's impulse, N·s.
    #[inline]
    pub(crate) fn true_impulse(&self, lane: usize, response: R) -> Vec3 {
        unscaled(&self.impulse, lane, response)
    }
}

/// A lane of a scaled impulse, divided by the sum of the two inverse masses.
#[inline(always)]
pub(crate) fn unscaled<R: Real, const W: usize>([x, y, z]: &[[R; W]; 3], lane: usize, response: R) -> Vec3 {
    let mass = R::ONE / response;
    Vec3::new((x[lane] * mass).to_f32(), (y[lane] * mass).to_f32(), (z[lane] * mass).to_f32())
}
