//! What elastic contacts add to [`super::contact`].
#![allow(clippy::needless_range_loop)]

use conestep_math::lanes::{Lanes, Real};
use fearless_simd::prelude::*;

use crate::sweeps::packing::details::SpringBatch;
use crate::sweeps::packing::vectors::{dot, load};

/// Adds to a contact's velocity what its spring gives under this impulse.
#[inline(always)]
pub(crate) fn add_give<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    springs: &SpringBatch<V::Element, W>,
    (normal, impulse): ([V; 3], [V; 3]),
    mut velocity: [V; 3],
) -> [V; 3] {
    let (along, across) =
        (V::from_slice(simd, &springs.compliance[0]), V::from_slice(simd, &springs.compliance[1]));
    let preload: [V; 3] = load(simd, &springs.preload);
    let excess = [impulse[0] - preload[0], impulse[1] - preload[1], impulse[2] - preload[2]];
    let surplus = dot(excess, normal) * (along - across);
    for axis in 0..3 {
        velocity[axis] += surplus.mul_add(normal[axis], across * excess[axis]);
    }
    velocity
}

/// The inverse of a response that was the inverse of `step` without this compliance.
#[inline(always)]
pub(crate) fn softened<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    step: V,
    compliance: &[V::Element; W],
) -> V {
    step / (step * V::from_slice(simd, compliance) + V::Element::ONE)
}
