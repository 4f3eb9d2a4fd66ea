//! Rolling and spinning friction for a batch of contacts at once: the step of
//! [`crate::scalar::ScalarSystem::sweep_resistances`]. It follows a tile's sweep of its contacts.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::{Lanes, Real};
use fearless_simd::prelude::*;

use super::vectors::{add_turning, apply_through, carry_on, dot, gather, load, scaled};
use crate::sweeps::packing::tile::Tile;
use crate::sweeps::sharing::bodies::SharedBodies;

/// Solves each batch in turn, and adds to the tile's sums.
///
/// # Safety
/// The tile's bodies are within `bodies`, and no other thread uses them meanwhile.
#[inline(always)]
pub(crate) unsafe fn sweep<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    tile: &mut Tile<V::Element, W>,
    bodies: SharedBodies<V::Element>,
    carry: V::Element,
) {
    let zero = V::splat(simd, V::Element::ZERO);
    let (mut squares, mut largest, mut alignment) = (zero, zero, zero);
    for i in 0..tile.details.resistance_rows.len() {
        let (batch, resistance_rows) = (&tile.batches[i], &mut tile.details.resistance_rows[i]);
        // SAFETY: the caller's promise.
        let sides: [[V; 8]; 2] = unsafe { [gather(simd, batch, 0, bodies), gather(simd, batch, 1, bodies)] };
        let turning = add_turning(simd, load(simd, &resistance_rows.bias), &resistance_rows.arms, &sides);
        let (normal, last): ([V; 3], [V; 3]) =
            (load(simd, &batch.normal), load(simd, &resistance_rows.impulse));
        let mut pressing = dot(load(simd, &batch.impulse), normal);
        if let Some(cohesion) = tile.details.cohesions.get(i) {
            pressing += V::from_slice(simd, cohesion);
        }
        let pressing = pressing.max(V::Element::ZERO);
        let guess: [V; 3] = carry_on(simd, &resistance_rows.impulse, &mut resistance_rows.earlier, carry);
        let (spin, guess_along) = (dot(turning, normal), dot(guess, normal));
        let most = V::from_slice(simd, &resistance_rows.spinning) * pressing;
        let along =
            (guess_along - spin * V::from_slice(simd, &resistance_rows.spin_step)).min(most).max(-most);
        let mut across = guess;
        for axis in 0..3 {
            across[axis] = (spin - guess_along).mul_add(normal[axis], guess[axis] - turning[axis]);
        }
        let length = (dot(across, across) + V::Element::MIN_POSITIVE).sqrt();
        let kept = (V::from_slice(simd, &resistance_rows.rolling) * pressing / length).min(V::Element::ONE);
        let (mut change, mut progress) = (guess, guess);
        for axis in 0..3 {
            let impulse = kept.mul_add(across[axis], along * normal[axis]);
            impulse.store_slice(&mut resistance_rows.impulse[axis]);
            (change[axis], progress[axis]) = (impulse - guess[axis], impulse - last[axis]);
        }
        let square = dot(change, change);
        (squares, largest) = (squares + square, largest.max(square));
        alignment += dot(change, progress);
        let mass = (sides[0][3] + sides[1][3] + V::Element::MIN_POSITIVE).recip();
        // SAFETY: the caller's promise.
        unsafe { apply_through(simd, batch, &resistance_rows.arms, bodies, scaled(change, mass), false) };
    }
    tile.sums.squares += squares.reduce_sum().to_f64();
    tile.sums.largest_square = tile.sums.largest_square.max(largest.reduce_max().to_f64());
    tile.sums.alignment += alignment.reduce_sum().to_f64();
}
