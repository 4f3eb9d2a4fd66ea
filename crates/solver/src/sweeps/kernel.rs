//! The hot loop: the exact step of [`super::plain`], for a batch of contacts at once.
//!
//! A contact needs only the difference of two velocities, and the sums of two spins and of two
//! inverse masses, so the two rows are combined first and transposed once. Likewise one transposed
//! impulse serves both sides.
//!
//! Closures and iterator adaptors are avoided: one that is not inlined would lose the instruction
//! set chosen at run time.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::Lanes;
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u8x16, u8x32};

use super::batch::Batch;
use super::rows::{Row, SharedRows};
use crate::stopping::SweepSums;

/// The first side's velocity counts against the second's, and everything else with it.
const FIRST_SIDE_SIGNS: [f32; 8] = [-1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0, 1.0];
/// Batches of one colour go through each stage of the step this many at a time. One batch's step is
/// a chain too long for the processor to overlap with the next; its stages are not.
const STRIDE: usize = 12;

/// A batch between the stages of its step. Impulses are scaled as in [`Batch`].
#[derive(Clone, Copy)]
struct Trial<V> {
    /// The impulse that the step starts from.
    guess: [V; 3],
    /// The impulse that would stop the contact dead, along and across the normal.
    along: V,
    across: [V; 3],
    /// The contact's response to a normal impulse over its response to a tangential one.
    tangent_step: V,
    /// The share of `across` that friction allows.
    kept: V,
    /// The inverse of the sum of the inverse masses, kg.
    mass: V,
}

/// Applies the impulses that the batches start with. Returns the sum of their squares.
///
/// # Safety
/// The batches' rows are within `rows`, and no other thread uses them meanwhile.
#[inline(always)]
pub(super) unsafe fn warm_start<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batches: &[Batch<W>],
    rows: SharedRows,
) -> f64 {
    let mut squares = V::splat(simd, 0.0);
    for batch in batches {
        let (impulse, mut response): ([V; 3], _) = (load(simd, &batch.impulse), [f32::MIN_POSITIVE; W]);
        for lane in 0..W {
            let [first, second] = batch.rows[lane];
            // SAFETY: the caller's promise.
            response[lane] += unsafe { rows.row(first).inverse_mass() + rows.row(second).inverse_mass() };
        }
        squares += dot(impulse, impulse);
        // SAFETY: the caller's promise.
        unsafe { apply(simd, batch, rows, impulse, V::from_slice(simd, &response).recip()) };
    }
    f64::from(squares.reduce_sum())
}

/// Solves each batch in turn, from its impulses moved on by `carry` times their last change. The
/// batches up to each of `colour_ends` share no body; any after the last may. The worst correction
/// in the result is a speed, not yet divided by its bound. Meanwhile the rows from `next_rows` on are
/// brought into cache; those are never read, and may point anywhere.
///
/// # Safety
/// As for [`warm_start`].
#[inline(always)]
pub(super) unsafe fn sweep<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batches: &mut [Batch<W>],
    colour_ends: &[usize],
    rows: SharedRows,
    next_rows: [*const Row; 2],
    carry: f32,
    relaxed: bool,
) -> SweepSums {
    let (zero, one) = (V::splat(simd, 0.0), V::splat(simd, 1.0));
    let (mut worst, mut squares, mut alignment, mut loaded) = (zero, zero, zero, zero);
    let blank = Trial {
        guess: [zero; 3],
        along: zero,
        across: [zero; 3],
        tangent_step: zero,
        kept: zero,
        mass: zero,
    };
    let (mut trials, mut start, mut colour) = ([blank; STRIDE], 0, 0);
    while start < batches.len() {
        let end =
            if colour < colour_ends.len() { colour_ends[colour].min(start + STRIDE) } else { start + 1 };
        let upcoming = batches.as_ptr().wrapping_add(start + 2 * STRIDE);
        let (batches, trials) = (&mut batches[start..end], &mut trials[..end - start]);
        for i in 0..batches.len() {
            // SAFETY: the caller's promise.
            unsafe { try_sticking(simd, &mut batches[i], rows, carry, &mut trials[i]) };
        }
        for i in 0..batches.len() {
            project(simd, &batches[i], relaxed, &mut trials[i]);
        }
        for i in 0..batches.len() {
            prefetch(upcoming.wrapping_add(i));
            // Half a row for each contact, as a bed has at least two contacts for each row.
            prefetch(next_rows[0].cast::<[[f32; W]; 4]>().wrapping_add(start + i));
            prefetch(next_rows[1].cast::<[[f32; W]; 4]>().wrapping_add(start + i));
            let (batch, trial) = (&mut batches[i], &trials[i]);
            let (normal, last): ([V; 3], [V; 3]) = (load(simd, &batch.normal), load(simd, &batch.earlier));
            let (mut change, mut progress) = (last, last);
            for axis in 0..3 {
                let impulse = trial.kept.mul_add(trial.across[axis], trial.along * normal[axis]);
                impulse.store_slice(&mut batch.impulse[axis]);
                (change[axis], progress[axis]) = (impulse - trial.guess[axis], impulse - last[axis]);
            }
            worst = worst.max(dot(change, normal));
            squares += dot(change, change);
            alignment += dot(change, progress);
            loaded += trial.along.simd_gt(zero).select(one, zero);
            // SAFETY: the caller's promise.
            unsafe { apply(simd, batch, rows, change, trial.mass) };
        }
        colour += usize::from(colour_ends.get(colour) == Some(&end));
        start = end;
    }
    SweepSums {
        worst: f64::from(worst.reduce_max()),
        squares: f64::from(squares.reduce_sum()),
        alignment: f64::from(alignment.reduce_sum()),
        loaded: loaded.reduce_sum() as usize,
    }
}

/// Adds the momentum to the impulse, and finds the impulse that would stop each contact dead.
#[inline(always)]
unsafe fn try_sticking<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &mut Batch<W>,
    rows: SharedRows,
    carry: f32,
    trial: &mut Trial<V>,
) {
    let signs = f32x8::load_array(simd, FIRST_SIDE_SIGNS);
    let mut combined = [signs; W];
    for lane in 0..W {
        // SAFETY: the promise of the caller of `sweep`.
        let (first, second) = unsafe { (rows.row(batch.rows[lane][0]).0, rows.row(batch.rows[lane][1]).0) };
        combined[lane] = f32x8::load_array(simd, first).mul_add(signs, f32x8::load_array(simd, second));
    }
    let [vx, vy, vz, response, wx, wy, wz, rim_response] = V::columns(simd, combined);
    // The smallest normal number keeps an empty lane's 0 / 0 away.
    let response = response + f32::MIN_POSITIVE;
    let tangent_step = response / (response + rim_response);
    let normal: [V; 3] = load(simd, &batch.normal);
    let velocity = [
        wz.mul_add(normal[1], (-wy).mul_add(normal[2], vx)),
        wx.mul_add(normal[2], (-wz).mul_add(normal[0], vy)),
        wy.mul_add(normal[0], (-wx).mul_add(normal[1], vz)),
    ];
    let (last, earlier): ([V; 3], [V; 3]) = (load(simd, &batch.impulse), load(simd, &batch.earlier));
    let mut guess = last;
    for axis in 0..3 {
        last[axis].store_slice(&mut batch.earlier[axis]);
        guess[axis] = (last[axis] - earlier[axis]).mul_add(carry, last[axis]);
    }
    let (opening, guess_along) = (dot([vx, vy, vz], normal), dot(guess, normal));
    let surplus = opening.mul_sub(tangent_step, guess_along);
    for axis in 0..3 {
        trial.across[axis] =
            surplus.mul_add(normal[axis], (-tangent_step).mul_add(velocity[axis], guess[axis]));
    }
    trial.along = guess_along - V::from_slice(simd, &batch.bias) - opening;
    (trial.guess, trial.tangent_step, trial.mass) = (guess, tangent_step, response.recip());
}

/// Brings the sticking impulse into the friction cone.
#[inline(always)]
fn project<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<W>,
    relaxed: bool,
    trial: &mut Trial<V>,
) {
    let length = (dot(trial.across, trial.across) + f32::MIN_POSITIVE).sqrt();
    let (friction, step, mut along) = (V::from_slice(simd, &batch.friction), trial.tangent_step, trial.along);
    if relaxed {
        along = along.max(friction.mul_add(length, along * step) / friction.mul_add(friction, step));
    }
    trial.along = along.max(0.0);
    trial.kept = (friction * trial.along / length).min(1.0);
}

/// Changes both sides' rows by a change of the scaled impulse.
#[inline(always)]
unsafe fn apply<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<W>,
    rows: SharedRows,
    change: [V; 3],
    mass: V,
) {
    let (zero, normal): (V, [V; 3]) = (V::splat(simd, 0.0), load(simd, &batch.normal));
    let [x, y, z] = [change[0] * mass, change[1] * mass, change[2] * mass];
    let twist = [
        y.mul_sub(normal[2], z * normal[1]),
        z.mul_sub(normal[0], x * normal[2]),
        x.mul_sub(normal[1], y * normal[0]),
    ];
    let impulses = V::rows(simd, [x, y, z, zero, twist[0], twist[1], twist[2], zero]);
    let signs = f32x8::load_array(simd, FIRST_SIDE_SIGNS);
    for lane in 0..W {
        let sides = batch.rows[lane];
        for side in 0..2 {
            let impulse = if side == 0 { impulses[lane] * signs } else { impulses[lane] };
            // SAFETY: the promise of the caller of `sweep` or `warm_start`.
            let row = unsafe { rows.row(sides[side]) };
            let before = f32x8::load_array(simd, row.0);
            row.0 = impulse.mul_add(spread_last(simd, before), before).to_array();
        }
    }
}

/// Asks for an item to be brought into cache. The stages read memory in bursts, which the
/// processor's own prefetcher follows badly.
#[inline(always)]
fn prefetch<T>(item: *const T) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..size_of::<T>().div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch is a hint that never faults, and every x86-64 processor has it.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(item.cast::<i8>().wrapping_add(64 * line)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}

#[inline(always)]
fn load<S: Simd, V: Lanes<S, W>, const W: usize>(simd: S, vector: &[[f32; W]; 3]) -> [V; 3] {
    [V::from_slice(simd, &vector[0]), V::from_slice(simd, &vector[1]), V::from_slice(simd, &vector[2])]
}

#[inline(always)]
fn dot<S: Simd, V: SimdFloat<S>>(a: [V; 3], b: [V; 3]) -> V {
    a[2].mul_add(b[2], a[1].mul_add(b[1], a[0] * b[0]))
}

/// Fills each half of a row with its last element: the inverse masses for pushing and for spinning.
#[inline(always)]
fn spread_last<S: Simd>(simd: S, row: f32x8<S>) -> f32x8<S> {
    const LAST_ELEMENT: [u8; 16] = [12, 13, 14, 15, 12, 13, 14, 15, 12, 13, 14, 15, 12, 13, 14, 15];
    row.swizzle_dyn_within_blocks(u8x32::block_splat(u8x16::load_array(simd, LAST_ELEMENT)))
}
