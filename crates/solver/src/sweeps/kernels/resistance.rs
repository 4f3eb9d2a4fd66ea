//! Rolling and spinning friction for a batch of contacts at once: the step of
//! [`crate::scalar::ScalarSystem::sweep_resistances`]. It follows the step of the batch's contacts, while their two sides
//! are still in lanes.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::{Lanes, Real};
use fearless_simd::prelude::*;

use super::lever::Sides;
use super::vectors::{add_turning, apply_through, carry_on, dot, load, scaled};
use crate::sweeps::packing::arms::{ArmLanes, BatchArms};
use crate::sweeps::packing::batch::Batch;
use crate::sweeps::packing::details::Details;
use crate::sweeps::packing::turning::ResistanceBatch;
use crate::sweeps::sharing::bodies::SharedBodies;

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
    sides: &mut Sides<V>,
) -> [V; 2] {
    let bias: [V; 3] = load(simd, &batch.bias);
    let turning = match arms {
        Some(arms) => add_turning(simd, bias, arms, sides),
        None => add_turning(simd, bias, &batch.even_arms, sides),
    };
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
    let impulse = scaled(change, mass);
    for side in 0..2 {
        let twist = match arms {
            Some(arms) => arms.twist(simd, side, impulse),
            None => batch.even_arms.twist(simd, side, impulse),
        };
        for axis in 0..3 {
            sides[side][4 + axis] = twist[axis].mul_add(sides[side][7], sides[side][4 + axis]);
        }
    }
    [dot(change, change), dot(change, progress)]
}

/// Turns both sides by a change of the scaled angular impulses of the batch with this number.
///
/// # Safety
/// The batch's bodies are within `bodies`, and no other thread uses them meanwhile.
#[inline(always)]
pub(crate) unsafe fn apply<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    (details, number): (&Details<V::Element, W>, usize),
    bodies: SharedBodies<V::Element>,
    impulse: [V; 3],
) {
    // SAFETY: the caller's promise.
    unsafe {
        match details.resistance_arms.get(number) {
            Some(arms) => apply_through(simd, batch, arms, bodies, impulse, false),
            None => {
                apply_through(simd, batch, &details.resistances[number].even_arms, bodies, impulse, false)
            }
        }
    }
}
