//! Contacts laid out for SIMD lanes.
//!
//! Impulses here are multiplied by the sum of the two inverse masses, which makes them speeds. Their
//! squares then fit single precision for dust and boulders alike.
#![allow(clippy::needless_range_loop)]

use conestep_math::glam::Vec3;
use conestep_math::lanes::{Lanes, Real, RowVector};
use fearless_simd::prelude::*;

use super::rows::of_contact;
use crate::Contact;
use crate::sweeps::sharing::bodies::BodyRef;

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
    pub(crate) bodies: [[BodyRef; 2]; W],
}

impl<R: Real, const W: usize> Batch<R, W> {
    /// Lanes that do nothing, to the body `spare`.
    #[inline]
    pub(crate) fn empty(spare: u32) -> Self {
        let (zero, vector) = ([R::ZERO; W], [[R::ZERO; W]; 3]);
        let bodies = [[BodyRef::new(spare); 2]; W];
        Self { impulse: vector, earlier: vector, normal: vector, bias: zero, friction: zero, bodies }
    }

    /// Takes the contacts' normals, biases and friction. If it is given the sums of their two inverse masses, it takes
    /// their impulses too.
    #[inline(always)]
    pub(crate) fn load<S: Simd, V: Lanes<S, W, Element = R>>(
        &mut self,
        simd: S,
        contacts: &[&Contact; W],
        responses: Option<&[R; W]>,
    ) {
        let mut rows = [V::Row::splat(simd, R::ZERO); W];
        for lane in 0..W {
            rows[lane] = V::Row::of_singles(simd, of_contact(contacts[lane]));
        }
        let [x, y, z, bias, impulse @ .., friction] = V::columns(simd, rows);
        let mut normal = [x, y, z];
        // A normal is kept in single precision, and is of unit length only to that.
        if R::IS_DOUBLE {
            let length = (x * x + y * y + z * z).sqrt().max(R::MIN_POSITIVE);
            normal = [x / length, y / length, z / length];
        }
        bias.store_slice(&mut self.bias);
        friction.store_slice(&mut self.friction);
        for axis in 0..3 {
            normal[axis].store_slice(&mut self.normal[axis]);
            if let Some(responses) = responses {
                (impulse[axis] * V::from_slice(simd, responses)).store_slice(&mut self.impulse[axis]);
            }
        }
    }

    /// The indices of a lane's two bodies.
    #[inline(always)]
    pub(crate) fn sides(&self, lane: usize) -> [u32; 2] {
        [self.bodies[lane][0].index(), self.bodies[lane][1].index()]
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
