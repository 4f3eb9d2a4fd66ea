//! A batch's arms, in the forms that the kernels take. Each works on both sides at once.

use conestep_math::lanes::{Both, Lanes, Real};
use fearless_simd::Simd;

use super::vectors;

/// Each side's arm, as in [`crate::block::Arms`]: by column, row and side.
pub(crate) type ArmLanes<R, const W: usize> = [[[[R; W]; 2]; 3]; 3];
/// If no body's moments differ, each arm is the cross product with a vector: by axis and side.
pub(crate) type EvenArmLanes<R, const W: usize> = [[[R; W]; 2]; 3];

pub(crate) trait BatchArms<R, const W: usize> {
    /// Each side's arm times an impulse.
    fn twist<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, impulse: [V::Both; 3]) -> [V::Both; 3];

    /// What each side's rim velocity adds to the contact's velocity.
    fn turning<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, rim: [V::Both; 3]) -> [V::Both; 3];
}

impl<R: Real, const W: usize> BatchArms<R, W> for ArmLanes<R, W> {
    #[inline(always)]
    fn twist<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, impulse: [V::Both; 3]) -> [V::Both; 3] {
        let [x, y, z] = self;
        [
            dot::<S, V, W>(simd, [&x[0], &y[0], &z[0]], impulse),
            dot::<S, V, W>(simd, [&x[1], &y[1], &z[1]], impulse),
            dot::<S, V, W>(simd, [&x[2], &y[2], &z[2]], impulse),
        ]
    }

    #[inline(always)]
    fn turning<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, rim: [V::Both; 3]) -> [V::Both; 3] {
        let [x, y, z] = self;
        [
            dot::<S, V, W>(simd, x.each_ref(), rim),
            dot::<S, V, W>(simd, y.each_ref(), rim),
            dot::<S, V, W>(simd, z.each_ref(), rim),
        ]
    }
}

impl<R: Real, const W: usize> BatchArms<R, W> for EvenArmLanes<R, W> {
    #[inline(always)]
    fn twist<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, impulse: [V::Both; 3]) -> [V::Both; 3] {
        cross::<S, V, W>(load::<S, V, W>(simd, self.each_ref()), impulse)
    }

    #[inline(always)]
    fn turning<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, rim: [V::Both; 3]) -> [V::Both; 3] {
        cross::<S, V, W>(rim, load::<S, V, W>(simd, self.each_ref()))
    }
}

/// Between balls both arms are the cross product with the reversed normal.
pub(crate) struct BallArms<'a, R, const W: usize>(pub(crate) &'a [[R; W]; 3]);

impl<R: Real, const W: usize> BallArms<'_, R, W> {
    #[inline(always)]
    fn normals<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S) -> [V::Both; 3] {
        let [x, y, z]: [V; 3] = vectors::load(simd, self.0);
        [V::Both::twice(x), V::Both::twice(y), V::Both::twice(z)]
    }
}

impl<R: Real, const W: usize> BatchArms<R, W> for BallArms<'_, R, W> {
    #[inline(always)]
    fn twist<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, impulse: [V::Both; 3]) -> [V::Both; 3] {
        cross::<S, V, W>(impulse, self.normals::<S, V>(simd))
    }

    #[inline(always)]
    fn turning<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, rim: [V::Both; 3]) -> [V::Both; 3] {
        cross::<S, V, W>(self.normals::<S, V>(simd), rim)
    }
}

/// The arms of resistances between bodies whose moments do not differ: by side, a multiple of the identity.
impl<R: Real, const W: usize> BatchArms<R, W> for [[R; W]; 2] {
    #[inline(always)]
    fn twist<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, [x, y, z]: [V::Both; 3]) -> [V::Both; 3] {
        let arms = V::Both::load(simd, self);
        [x * arms, y * arms, z * arms]
    }

    #[inline(always)]
    fn turning<S: Simd, V: Lanes<S, W, Element = R>>(&self, simd: S, rim: [V::Both; 3]) -> [V::Both; 3] {
        self.twist::<S, V>(simd, rim)
    }
}

#[inline(always)]
fn load<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    [x, y, z]: [&[[V::Element; W]; 2]; 3],
) -> [V::Both; 3] {
    [V::Both::load(simd, x), V::Both::load(simd, y), V::Both::load(simd, z)]
}

#[inline(always)]
fn dot<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    a: [&[[V::Element; W]; 2]; 3],
    b: [V::Both; 3],
) -> V::Both {
    let [x, y, z] = load::<S, V, W>(simd, a);
    z.times_plus(b[2], y.times_plus(b[1], x * b[0]))
}

#[inline(always)]
fn cross<S: Simd, V: Lanes<S, W>, const W: usize>([x, y, z]: [V::Both; 3], b: [V::Both; 3]) -> [V::Both; 3] {
    [y.times_minus(b[2], z * b[1]), z.times_minus(b[0], x * b[2]), x.times_minus(b[1], y * b[0])]
}
