//! The hot loop: the exact step of [`super::plain`], for a batch of contacts at once.
//!
//! A contact needs only the difference of two velocities and the sum of two spins, so the two rows
//! are combined first and transposed once. Likewise one transposed change serves both sides.
//!
//! Closures and iterator adaptors are avoided: one that is not inlined would lose the instruction
//! set chosen at run time.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::Lanes;
use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::batch::{Batch, SpinBatch};
use super::rows::SharedRows;
use crate::problem::SOLID_SPIN_RESPONSE;
use crate::stopping::SweepSums;

/// The first side's velocity counts against the second's, and its spin with it.
const FIRST_SIDE_SIGNS: [f32; 8] = [-1.0, -1.0, -1.0, 0.0, 1.0, 1.0, 1.0, 0.0];

/// Applies the impulses that the batches start with. `spins` is empty if all balls are solid.
///
/// # Safety
/// The batches' rows are within `rows`, and no other thread uses them meanwhile.
#[inline(always)]
pub(super) unsafe fn warm_start<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batches: &[Batch<W>],
    spins: &[SpinBatch<W>],
    rows: SharedRows,
) {
    for index in 0..batches.len() {
        let batch = &batches[index];
        let (normal, impulse) = (load::<S, V, W>(simd, &batch.normal), load(simd, &batch.impulse));
        // SAFETY: the caller's promise.
        unsafe { apply(simd, batch, spins.get(index), rows, normal, impulse) };
    }
}

/// Solves each batch in turn, from its impulses moved on by `carry` times their last change.
/// The worst correction in the result is a squared speed, not yet divided by its bound.
///
/// # Safety
/// As for [`warm_start`].
#[inline(always)]
pub(super) unsafe fn sweep<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batches: &mut [Batch<W>],
    spins: &[SpinBatch<W>],
    rows: SharedRows,
    carry: f32,
    relaxed: bool,
) -> SweepSums {
    let (zero, one, carry) = (V::splat(simd, 0.0), V::splat(simd, 1.0), V::splat(simd, carry));
    let (mut worst, mut squares, mut alignment, mut loaded) = (zero, zero, zero, zero);
    for index in 0..batches.len() {
        let (batch, spin) = (&mut batches[index], spins.get(index));
        // SAFETY: the caller's promise.
        let [vx, vy, vz, _, wx, wy, wz, _]: [V; 8] = unsafe { relative_motion(simd, batch, rows) };
        let normal: [V; 3] = load(simd, &batch.normal);
        let velocity = [
            wz.mul_add(normal[1], (-wy).mul_add(normal[2], vx)),
            wx.mul_add(normal[2], (-wz).mul_add(normal[0], vy)),
            wy.mul_add(normal[0], (-wx).mul_add(normal[1], vz)),
        ];
        let tangent_step = match spin {
            None => V::splat(simd, 1.0 / (1.0 + SOLID_SPIN_RESPONSE)),
            Some(spin) => V::from_slice(simd, &spin.tangent_step),
        };

        let (last, earlier): ([V; 3], [V; 3]) = (load(simd, &batch.impulse), load(simd, &batch.earlier));
        let (mut guess, mut across) = (last, last);
        for axis in 0..3 {
            last[axis].store_slice(&mut batch.earlier[axis]);
            guess[axis] = carry.mul_add(last[axis] - earlier[axis], last[axis]);
        }
        let (opening, guess_along) = (dot(velocity, normal), dot(guess, normal));
        let surplus = opening.mul_sub(tangent_step, guess_along);
        for axis in 0..3 {
            across[axis] =
                surplus.mul_add(normal[axis], (-tangent_step).mul_add(velocity[axis], guess[axis]));
        }
        // The smallest normal number keeps 0 / 0 away.
        let length = (dot(across, across) + f32::MIN_POSITIVE).sqrt();
        let friction = V::from_slice(simd, &batch.friction);
        let mut along = guess_along - V::from_slice(simd, &batch.bias) - opening;
        if relaxed {
            along = along.max(
                friction.mul_add(length, along * tangent_step) / friction.mul_add(friction, tangent_step),
            );
        }
        let along = along.max(zero);
        let kept = (friction * along / length).min(one);

        let (mut change, mut progress) = (guess, guess);
        for axis in 0..3 {
            let impulse = kept.mul_add(across[axis], along * normal[axis]);
            impulse.store_slice(&mut batch.impulse[axis]);
            (change[axis], progress[axis]) = (impulse - guess[axis], impulse - last[axis]);
        }
        let square = dot(change, change);
        worst = worst.max(square);
        squares += square;
        alignment += dot(change, progress);
        loaded += along.simd_gt(zero).select(one, zero);
        // SAFETY: the caller's promise.
        unsafe { apply(simd, batch, spin, rows, normal, change) };
    }
    SweepSums {
        worst_square: f64::from(worst.reduce_max()),
        squares: f64::from(squares.reduce_sum()),
        alignment: f64::from(alignment.reduce_sum()),
        loaded: loaded.reduce_sum() as usize,
    }
}

/// Columns 0 to 2: the second velocity less the first. Columns 4 to 6: the sum of the rim velocities.
#[inline(always)]
unsafe fn relative_motion<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<W>,
    rows: SharedRows,
) -> [V; 8] {
    let signs = f32x8::load_array(simd, FIRST_SIDE_SIGNS);
    let mut combined = [signs; W];
    for lane in 0..W {
        // SAFETY: the promise of the caller of `sweep`.
        let (first, second) = unsafe { (rows.row(batch.rows[0][lane]).0, rows.row(batch.rows[1][lane]).0) };
        combined[lane] = f32x8::load_array(simd, first).mul_add(signs, f32x8::load_array(simd, second));
    }
    V::columns(simd, combined)
}

/// Changes both sides' rows by a change of impulse.
#[inline(always)]
unsafe fn apply<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<W>,
    spin: Option<&SpinBatch<W>>,
    rows: SharedRows,
    normal: [V; 3],
    change: [V; 3],
) {
    let zero = V::splat(simd, 0.0);
    let response = if spin.is_some() { 1.0 } else { SOLID_SPIN_RESPONSE };
    let twist = [
        change[1].mul_sub(normal[2], change[2] * normal[1]) * response,
        change[2].mul_sub(normal[0], change[0] * normal[2]) * response,
        change[0].mul_sub(normal[1], change[1] * normal[0]) * response,
    ];
    let changes = V::rows(simd, [change[0], change[1], change[2], zero, twist[0], twist[1], twist[2], zero]);
    let signs = f32x8::load_array(simd, FIRST_SIDE_SIGNS);
    for lane in 0..W {
        for side in 0..2 {
            let share = match spin {
                None => f32x8::splat(simd, batch.shares[side][lane]),
                Some(spin) => simd
                    .splat_f32x4(batch.shares[side][lane])
                    .combine(simd.splat_f32x4(spin.shares[side][lane])),
            };
            let change = if side == 0 { changes[lane] * signs } else { changes[lane] };
            // SAFETY: the promise of the caller of `sweep` or `warm_start`.
            let row = unsafe { rows.row(batch.rows[side][lane]) };
            row.0 = change.mul_add(share, f32x8::load_array(simd, row.0)).to_array();
        }
    }
}

#[inline(always)]
fn load<S: Simd, V: Lanes<S, W>, const W: usize>(simd: S, vector: &[[f32; W]; 3]) -> [V; 3] {
    [V::from_slice(simd, &vector[0]), V::from_slice(simd, &vector[1]), V::from_slice(simd, &vector[2])]
}

#[inline(always)]
fn dot<S: Simd, V: SimdFloat<S>>(a: [V; 3], b: [V; 3]) -> V {
    a[2].mul_add(b[2], a[1].mul_add(b[1], a[0] * b[0]))
}
