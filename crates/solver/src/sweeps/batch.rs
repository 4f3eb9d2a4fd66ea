//! Contacts laid out for SIMD lanes.
//!
//! Impulses here are multiplied by the sum of the two inverse masses, which makes them speeds. Their
//! squares then fit single precision for dust and boulders alike.

use conestep_math::glam::Vec3;

use crate::Contact;

/// `W` contacts that share no body, in 52 bytes each. What a sweep writes comes first, to dirty few
/// cache lines.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(super) struct Batch<const W: usize> {
    pub(super) impulse: [[f32; W]; 3],
    /// The impulse one sweep ago.
    pub(super) earlier: [[f32; W]; 3],
    pub(super) normal: [[f32; W]; 3],
    pub(super) bias: [f32; W],
    pub(super) friction: [f32; W],
    /// The first and the second side's row.
    pub(super) rows: [[u32; 2]; W],
}

impl<const W: usize> Batch<W> {
    /// Lanes that do nothing, to the row `spare`.
    #[inline]
    pub(super) fn empty(spare: u32) -> Self {
        let (zero, vector) = ([0.0; W], [[0.0; W]; 3]);
        let rows = [[spare; 2]; W];
        Self { impulse: vector, earlier: vector, normal: vector, bias: zero, friction: zero, rows }
    }

    /// `response` is the sum of the two inverse masses.
    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, contact: &Contact, rows: [u32; 2], response: f32) {
        for axis in 0..3 {
            self.impulse[axis][lane] = contact.impulse[axis] * response;
            self.normal[axis][lane] = contact.normal[axis];
        }
        (self.bias[lane], self.friction[lane]) = (contact.bias, contact.friction);
        self.rows[lane] = rows;
    }

    /// A lane's impulse, N·s.
    #[inline]
    pub(super) fn true_impulse(&self, lane: usize, response: f32) -> Vec3 {
        Vec3::new(self.impulse[0][lane], self.impulse[1][lane], self.impulse[2][lane]) * response.recip()
    }
}
