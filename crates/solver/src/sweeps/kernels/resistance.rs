//! Rolling and spinning friction for a batch of contacts at once: the step of
//! [`crate::scalar::ScalarSystem::sweep_resistances`]. It follows the step of the batch's contacts, while their two sides
//! are still in lanes.
#![allow(clippy::needless_range_loop)]

use conestep_math::lanes::{Lanes, Real};
use fearless_simd::prelude::*;

use crate::sweeps::packing::arms::ArmLanes;
use crate::sweeps::packing::sides::Sides;
use crate::sweeps::packing::turning::ResistanceBatch;
use crate::sweeps::packing::vectors::{carry_on, dot, load, scaled};

/// What the contacts' own step has left.
pub(crate) struct Load<V> {
    pub(crate) normal: [V; 3],
    /// The scaled normal impulse, counted from the tip of the cone.
    pub(crate) pressing: V,
    /// The inverse of the sum of the two inverse masses, kg.
    pub(crate) mass: V,
}

/// Solves the resistances, and turns both sides by the change. Without `arms` the batch's even ones
/// serve. Returns each correction's square, and its product with the whole change
/// since the sweep before.
#[inline(always)]
pub(crate) fn step<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &mut ResistanceBatch<V::Element, W>,
    arms: Option<&ArmLanes<V::Element, W>>,
    Load { normal, pressing, mass }: Load<V>,
    carry: V::Element,
    sides: &mut Sides<S, V, W>,
) -> [V; 2] {
    let bias: [V; 3] = load(simd, &batch.bias);
    let mut turning = match arms {
        Some(arms) => sides.turning(simd, arms),
        None => sides.turning(simd, &batch.even_arms),
    };
    for axis in 0..3 {
        turning[axis] += bias[axis];
    }
    let (last, pressing): ([V; 3], V) = (load(simd, &batch.impulse), pressing.max(V::Element::ZERO));
    let guess: [V; 3] = carry_on(simd, &batch.impulse, &mut batch.earlier, carry);
    let (spin, guess_along) = (dot(turning, normal), dot(guess, normal));
    let most = V::from_slice(simd, &batch.spinning) * pressing;
    let along = (guess_along - spin * V::from_slice(simd, &batch.spin_step)).min(most).max(-most);
    let mut across = guess;
    for axis in 0..3 {
        across[axis] = (spin - guess_along).mul_add(normal[axis], guess[axis] - turning[axis]);
    }
    let length = (dot(across, across) + V::Element::MIN_POSITIVE).sqrt();
    let kept = (V::from_slice(simd, &batch.rolling) * pressing / length).min(V::Element::ONE);
    let (mut change, mut progress) = (guess, guess);
    for axis in 0..3 {
        let impulse = kept.mul_add(across[axis], along * normal[axis]);
        impulse.store_slice(&mut batch.impulse[axis]);
        (change[axis], progress[axis]) = (impulse - guess[axis], impulse - last[axis]);
    }
    turn(simd, (batch, arms), sides, scaled(change, mass));
    [dot(change, change), dot(change, progress)]
}

/// Turns both sides by angular impulses, which are scaled by their lengths alone.
#[inline(always)]
pub(crate) fn turn<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    (batch, arms): (&ResistanceBatch<V::Element, W>, Option<&ArmLanes<V::Element, W>>),
    sides: &mut Sides<S, V, W>,
    impulse: [V; 3],
) {
    match arms {
        Some(arms) => sides.turn(simd, arms, impulse),
        None => sides.turn(simd, &batch.even_arms, impulse),
    }
}
