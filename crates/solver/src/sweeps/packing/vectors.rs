//! Small pieces that the kernels share.
//!
//! The kernels avoid closures and iterator adaptors: one that is not inlined would lose the
//! instruction set chosen at run time.
#![allow(clippy::needless_range_loop)]

use conestep_math::lanes::Lanes;
use fearless_simd::prelude::*;

#[inline(always)]
pub(crate) fn load<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    vector: &[[V::Element; W]; 3],
) -> [V; 3] {
    [V::from_slice(simd, &vector[0]), V::from_slice(simd, &vector[1]), V::from_slice(simd, &vector[2])]
}

#[inline(always)]
pub(crate) fn dot<S: Simd, V: SimdFloat<S>>(a: [V; 3], b: [V; 3]) -> V {
    a[2].mul_add(b[2], a[1].mul_add(b[1], a[0] * b[0]))
}

/// Moves impulses on by `carry` times their last change, and notes the present ones as `earlier`.
#[inline(always)]
pub(crate) fn carry_on<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    impulse: &[[V::Element; W]; 3],
    earlier: &mut [[V::Element; W]; 3],
    carry: V::Element,
) -> [V; 3] {
    let (last, before): ([V; 3], [V; 3]) = (load(simd, impulse), load(simd, earlier));
    let mut guess = last;
    for axis in 0..3 {
        last[axis].store_slice(&mut earlier[axis]);
        guess[axis] = (last[axis] - before[axis]).mul_add(carry, last[axis]);
    }
    guess
}

/// The change from `earlier` to `impulse`, which leaves the two equal.
#[inline(always)]
pub(crate) fn take_change<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    impulse: &[[V::Element; W]; 3],
    earlier: &mut [[V::Element; W]; 3],
) -> [V; 3] {
    let (last, before): ([V; 3], [V; 3]) = (load(simd, impulse), load(simd, earlier));
    *earlier = *impulse;
    [last[0] - before[0], last[1] - before[1], last[2] - before[2]]
}

#[inline(always)]
pub(crate) fn scaled<S: Simd, V: SimdFloat<S>>(vector: [V; 3], factor: V) -> [V; 3] {
    [vector[0] * factor, vector[1] * factor, vector[2] * factor]
}

/// Takes the velocities of the first sides' surfaces from the contacts', if a tile has any.
#[inline(always)]
pub(crate) fn less_surface<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    velocity: [V; 3],
    surface: Option<&[[V::Element; W]; 3]>,
) -> [V; 3] {
    let Some(surface) = surface else { return velocity };
    let [x, y, z]: [V; 3] = load(simd, surface);
    [velocity[0] - x, velocity[1] - y, velocity[2] - z]
}
