//! Contacts laid out for SIMD lanes.
//!
//! Impulses here are multiplied by the sum of the two inverse masses, which makes them speeds. The
//! kernel then needs no masses, only each side's share of a change, and single precision suffices
//! for dust and boulders alike.

use conestep_math::glam::Vec3;

use super::rows::Row;
use crate::Contact;

/// Marks a lane that holds no contact.
pub(super) const EMPTY: u32 = u32::MAX;

/// `W` contacts that share no body. What a sweep writes comes first, to dirty few cache lines.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(super) struct Batch<const W: usize> {
    pub(super) impulse: [[f32; W]; 3],
    /// The impulse one sweep ago.
    pub(super) earlier: [[f32; W]; 3],
    pub(super) normal: [[f32; W]; 3],
    pub(super) bias: [f32; W],
    pub(super) friction: [f32; W],
    /// Each side's inverse mass over the sum of both.
    pub(super) shares: [[f32; W]; 2],
    pub(super) rows: [[u32; W]; 2],
    /// Each contact's index in its group, or [`EMPTY`].
    pub(super) sources: [u32; W],
}

/// What a batch needs besides, when not every ball is solid.
#[derive(Clone, Copy, Debug)]
pub(super) struct SpinBatch<const W: usize> {
    /// The contact's response to a normal impulse over its response to a tangential one.
    pub(super) tangent_step: [f32; W],
    /// Each side's share times its spin response.
    pub(super) shares: [[f32; W]; 2],
}

impl<const W: usize> Batch<W> {
    /// Lanes that do nothing, to the row `spare`.
    #[inline]
    pub(super) fn empty(spare: u32) -> Self {
        let (zero, vector) = ([0.0; W], [[0.0; W]; 3]);
        Self {
            impulse: vector,
            earlier: vector,
            normal: vector,
            bias: zero,
            friction: zero,
            shares: [zero; 2],
            rows: [[spare; W]; 2],
            sources: [EMPTY; W],
        }
    }

    #[inline(always)]
    pub(super) fn set(
        &mut self,
        lane: usize,
        source: u32,
        contact: &Contact,
        rows: [u32; 2],
        inverse_masses: [f32; 2],
    ) {
        let response = inverse_masses[0] + inverse_masses[1];
        let mass = response.recip();
        for axis in 0..3 {
            self.impulse[axis][lane] = contact.impulse[axis] * response;
            self.normal[axis][lane] = contact.normal[axis];
        }
        for side in 0..2 {
            self.shares[side][lane] = inverse_masses[side] * mass;
            self.rows[side][lane] = rows[side];
        }
        (self.bias[lane], self.friction[lane], self.sources[lane]) = (contact.bias, contact.friction, source);
    }

    /// A lane's impulse in N·s, given the row of its second side.
    #[inline]
    pub(super) fn true_impulse(&self, lane: usize, second: &Row) -> Vec3 {
        let speed = Vec3::new(self.impulse[0][lane], self.impulse[1][lane], self.impulse[2][lane]);
        speed * (self.shares[1][lane] / second.inverse_mass())
    }
}

impl<const W: usize> SpinBatch<W> {
    pub(super) const EMPTY: Self = Self { tangent_step: [1.0; W], shares: [[0.0; W]; 2] };

    pub(super) fn set(&mut self, lane: usize, batch: &Batch<W>, spin_responses: [f32; 2]) {
        let shares = [0, 1].map(|side| batch.shares[side][lane] * spin_responses[side]);
        (self.shares[0][lane], self.shares[1][lane]) = (shares[0], shares[1]);
        self.tangent_step[lane] = (1.0 + shares[0] + shares[1]).recip();
    }
}
