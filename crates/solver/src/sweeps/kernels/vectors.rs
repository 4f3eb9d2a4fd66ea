//! Small pieces that the kernels share.
//!
//! The kernels avoid closures and iterator adaptors: one that is not inlined would lose the
//! instruction set chosen at run time.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::{Lanes, Real, RowVector};
use fearless_simd::prelude::*;

use crate::sweeps::packing::arms::BatchArms;
use crate::sweeps::packing::batch::Batch;
use crate::sweeps::sharing::bodies::SharedBodies;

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

/// One side's bodies, with a contact in each lane.
///
/// # Safety
/// The batch's bodies are within `bodies`, and no other thread uses them meanwhile.
#[inline(always)]
pub(crate) unsafe fn gather<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    side: usize,
    bodies: SharedBodies<V::Element>,
) -> [V; 8] {
    let mut gathered = [V::Row::splat(simd, V::Element::ZERO); W];
    for lane in 0..W {
        // SAFETY: the caller's promise.
        gathered[lane] = V::Row::load_array(simd, unsafe { bodies.body(batch.bodies[lane][side]).0 });
    }
    V::columns(simd, gathered)
}

/// Adds what the two sides' rim velocities contribute to a velocity.
#[inline(always)]
pub(crate) fn add_turning<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    mut velocity: [V; 3],
    arms: &impl BatchArms<V::Element, W>,
    sides: &[[V; 8]; 2],
) -> [V; 3] {
    for side in 0..2 {
        let turning = arms.turning(simd, side, [sides[side][4], sides[side][5], sides[side][6]]);
        for axis in 0..3 {
            velocity[axis] += turning[axis];
        }
    }
    velocity
}

/// Changes both sides' bodies by an impulse, N·s, through their arms. Only if it `pushes` does it
/// change their velocities too.
///
/// # Safety
/// As for [`gather`].
#[inline(always)]
pub(crate) unsafe fn apply_through<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    arms: &impl BatchArms<V::Element, W>,
    bodies: SharedBodies<V::Element>,
    impulse: [V; 3],
    pushes: bool,
) {
    let zero = V::splat(simd, V::Element::ZERO);
    for side in 0..2 {
        let (mut columns, twist) = ([zero; 8], arms.twist(simd, side, impulse));
        for axis in 0..3 {
            if pushes {
                columns[axis] = if side == 0 { -impulse[axis] } else { impulse[axis] };
            }
            columns[4 + axis] = twist[axis];
        }
        let changes = V::rows(simd, columns);
        for lane in 0..W {
            // SAFETY: the caller's promise.
            let body = unsafe { bodies.body(batch.bodies[lane][side]) };
            let before = V::Row::load_array(simd, body.0);
            body.0 = changes[lane].mul_add(before.spread_last(simd), before).to_array();
        }
    }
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

/// The inverse of the sum of each lane's two inverse masses, kg.
///
/// # Safety
/// As for [`gather`].
#[inline(always)]
pub(crate) unsafe fn masses<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    bodies: SharedBodies<V::Element>,
) -> V {
    // The smallest normal number keeps an empty lane's 0 / 0 away.
    let mut response = [V::Element::MIN_POSITIVE; W];
    for lane in 0..W {
        let [first, second] = batch.bodies[lane];
        // SAFETY: the caller's promise.
        response[lane] += unsafe { bodies.body(first).inverse_mass() + bodies.body(second).inverse_mass() };
    }
    V::from_slice(simd, &response).recip()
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
