//! Applies impulses to a tile's bodies, outside its sweeps.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::{Lanes, Real};
use fearless_simd::prelude::*;

use super::{balls, resistance};
use crate::sweeps::packing::arms::BallArms;
use crate::sweeps::packing::batch::Batch;
use crate::sweeps::packing::details::Details;
use crate::sweeps::packing::sides::Sides;
use crate::sweeps::packing::tile::Tile;
use crate::sweeps::packing::vectors::{dot, load, scaled, take_change};
use crate::sweeps::sharing::bodies::SharedBodies;

/// Changes both sides' bodies by a scaled impulse, and by that of the resistances if the batch with this number has any.
/// Returns the inverse of the sum of the two inverse masses, kg.
///
/// # Safety
/// The batch's bodies are within `bodies`, and no other thread uses them meanwhile.
#[inline(always)]
pub(crate) unsafe fn apply<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    (details, number): (&Details<V::Element, W>, usize),
    bodies: SharedBodies<V::Element>,
    [impulse, angular_impulse]: [[V; 3]; 2],
) -> V {
    // SAFETY: the caller's promise.
    unsafe {
        if details.levers.is_empty() && details.resistances.is_empty() {
            let sides = balls::gather::<S, V, W>(simd, batch, bodies);
            // The smallest normal number keeps an empty lane's 0 / 0 away.
            let mass = (balls::combined(simd, &sides)[3] + V::Element::MIN_POSITIVE).recip();
            balls::push(simd, batch, (&sides, bodies), scaled(impulse, mass));
            return mass;
        }
        let mut sides = Sides::<S, V, W>::gather(simd, batch, bodies);
        let mass = sides.response().recip();
        match (details.arms.get(number), details.even_arms.get(number)) {
            (Some(arms), _) => sides.push(simd, arms, scaled(impulse, mass)),
            (_, Some(arms)) => sides.push(simd, arms, scaled(impulse, mass)),
            _ => sides.push(simd, &BallArms(&batch.normal), scaled(impulse, mass)),
        }
        if let Some(resistances) = details.resistances.get(number) {
            let arms = details.resistance_arms.get(number);
            resistance::turn(simd, (resistances, arms), &mut sides, scaled(angular_impulse, mass));
        }
        sides.scatter(simd, batch, bodies);
        mass
    }
}

/// Starts a solve with no momentum, and applies the impulses unless the bodies hold their effect already. Returns the sum of
/// their squares, and how many are not zero.
///
/// # Safety
/// As for [`apply`], for each batch.
#[inline(always)]
pub(crate) unsafe fn warm_start<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    Tile { batches, details, .. }: &mut Tile<V::Element, W>,
    bodies: SharedBodies<V::Element>,
    are_applied: bool,
) -> (f64, usize) {
    let (zero, one) = (V::splat(simd, V::Element::ZERO), V::splat(simd, V::Element::ONE));
    let (mut squares, mut loaded) = (zero, zero);
    for i in 0..batches.len() {
        let batch = &mut batches[i];
        let mut impulses: [[V; 3]; 2] = [load(simd, &batch.impulse); 2];
        batch.earlier = batch.impulse;
        if let Some(resistances) = details.resistances.get_mut(i) {
            (impulses[1], resistances.earlier) = (load(simd, &resistances.impulse), resistances.impulse);
        }
        let square = dot(impulses[0], impulses[0]);
        (squares, loaded) = (squares + square, loaded + square.simd_eq(zero).select(zero, one));
        if !are_applied {
            // SAFETY: the caller's promise.
            unsafe { apply(simd, batch, (details, i), bodies, impulses) };
        }
    }
    (squares.reduce_sum().to_f64(), loaded.reduce_sum().to_f32() as usize)
}

/// Takes the batches out of the momentum: their last change is added to the `earlier` bodies too.
///
/// # Safety
/// As for [`apply`], for each batch.
#[inline(always)]
pub(crate) unsafe fn halt<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    Tile { batches, details, .. }: &mut Tile<V::Element, W>,
    earlier: SharedBodies<V::Element>,
) {
    for i in 0..batches.len() {
        let batch = &mut batches[i];
        let mut changes: [[V; 3]; 2] = [take_change(simd, &batch.impulse, &mut batch.earlier); 2];
        if let Some(resistances) = details.resistances.get_mut(i) {
            changes[1] = take_change(simd, &resistances.impulse, &mut resistances.earlier);
        }
        // SAFETY: the caller's promise.
        unsafe { apply(simd, batch, (details, i), earlier, changes) };
    }
}
