//! A batch's arms, in the forms that the kernels take.
#![allow(clippy::needless_range_loop)]

use conestep_math::lanes::{Lanes, Real};
use fearless_simd::prelude::*;

use crate::sweeps::kernels::vectors::{dot, load, scaled};

/// Each side's arm, as in [`crate::block::Arms`]: by side, column and row.
pub(crate) type ArmLanes<R, const W: usize> = [[[[R; W]; 3]; 3]; 2];
/// If no body's moments differ, each arm is the cross product with a vector: by side and axis.
pub(crate) type EvenArmLanes<R, const W: usize> = [[[R; W]; 3]; 2];

pub(crate) trait BatchArms<R, const W: usize> {
    /// One side's arm times an impulse.
    fn twist<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, side: usize, impulse: [V; 3]) -> [V; 3];
    /// What one side's rim velocity adds to the contact's velocity.
    fn turning<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, side: usize, rim: [V; 3]) -> [V; 3];
}

impl<R: Real, const W: usize> BatchArms<R, W> for ArmLanes<R, W> {
    #[inline(always)]
    fn twist<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, side: usize, impulse: [V; 3]) -> [V; 3] {
        let columns: [[V; 3]; 3] =
            [load(simd, &self[side][0]), load(simd, &self[side][1]), load(simd, &self[side][2])];
        let mut twist = impulse;
        for axis in 0..3 {
            twist[axis] = dot([columns[0][axis], columns[1][axis], columns[2][axis]], impulse);
        }
        twist
    }

    #[inline(always)]
    fn turning<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, side: usize, rim: [V; 3]) -> [V; 3] {
        let [x, y, z] = &self[side];
        [dot(load(simd, x), rim), dot(load(simd, y), rim), dot(load(simd, z), rim)]
    }
}

impl<R: Real, const W: usize> BatchArms<R, W> for EvenArmLanes<R, W> {
    #[inline(always)]
    fn twist<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, side: usize, impulse: [V; 3]) -> [V; 3] {
        cross(load(simd, &self[side]), impulse)
    }

    #[inline(always)]
    fn turning<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, side: usize, rim: [V; 3]) -> [V; 3] {
        cross(rim, load(simd, &self[side]))
    }
}

/// The arms of resistances between bodies whose moments do not differ: by side, a multiple of the identity.
impl<R: Real, const W: usize> BatchArms<R, W> for [[R; W]; 2] {
    #[inline(always)]
    fn twist<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, side: usize, impulse: [V; 3]) -> [V; 3] {
        scaled(impulse, V::from_slice(simd, &self[side]))
    }

    #[inline(always)]
    fn turning<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, side: usize, rim: [V; 3]) -> [V; 3] {
        self.twist(simd, side, rim)
    }
}

#[inline(always)]
fn cross<S: Simd, V: SimdFloat<S>>([x, y, z]: [V; 3], b: [V; 3]) -> [V; 3] {
    [y.mul_sub(b[2], z * b[1]), z.mul_sub(b[0], x * b[2]), x.mul_sub(b[1], y * b[0])]
}
