//! The first and last stages of [`super::contact`] for contacts between balls.
//!
//! Such a contact needs only the difference of two velocities, and the sums of two spins and of two inverse masses, so the
//! two bodies are combined first and transposed once. Likewise one transposed impulse serves both sides.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::{Lanes, Real};
use fearless_simd::prelude::*;

use super::contact::Trial;
use super::spring::{add_give, softened};
use crate::sweeps::packing::batch::Batch;
use crate::sweeps::packing::details::SpringBatch;
use crate::sweeps::packing::sides::{put_rows, rows};
use crate::sweeps::packing::vectors::{carry_on, dot, load};
use crate::sweeps::sharing::bodies::SharedBodies;

/// The bodies of a batch's two sides, [packed](Lanes::packed).
pub(crate) type Packed<V> = [[V; 8]; 2];

/// The first side's velocity counts against the second's, and everything else with it.
#[inline(always)]
fn first_side_signs<R: Real>() -> [R; 8] {
    let (minus, plus) = (-R::ONE, R::ONE);
    [minus, minus, minus, plus, plus, plus, plus, plus]
}

/// # Safety
/// The batch's bodies are within `bodies`, and no other thread uses them meanwhile.
#[inline(always)]
pub(crate) unsafe fn gather<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    bodies: SharedBodies<V::Element>,
) -> Packed<V> {
    // SAFETY: the caller's promise.
    unsafe { [V::packed(rows(simd, batch, 0, bodies)), V::packed(rows(simd, batch, 1, bodies))] }
}

/// The second side's velocity less the first's, and the sums of all else, with a contact in each lane.
#[inline(always)]
pub(crate) fn combined<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    &[first, mut second]: &Packed<V>,
) -> [V; 8] {
    let signs = V::packed([V::Row::load_array(simd, first_side_signs()); W]);
    for i in 0..8 {
        second[i] = first[i].mul_add(signs[i], second[i]);
    }
    V::columns(simd, V::unpacked(second))
}

/// Adds the momentum to the impulse, and finds the impulse that would stop each contact dead. The bodies come
/// [`combined`].
#[inline(always)]
pub(crate) fn try_sticking<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &mut Batch<V::Element, W>,
    springs: Option<&SpringBatch<V::Element, W>>,
    [vx, vy, vz, response, wx, wy, wz, rim_response]: [V; 8],
    carry: V::Element,
    trial: &mut Trial<V>,
) {
    // The smallest normal number keeps an empty lane's 0 / 0 away.
    let response = response + V::Element::MIN_POSITIVE;
    let mut tangent_step = response / (response + rim_response);
    let normal: [V; 3] = load(simd, &batch.normal);
    let mut velocity = [
        wz.mul_add(normal[1], (-wy).mul_add(normal[2], vx)),
        wx.mul_add(normal[2], (-wz).mul_add(normal[0], vy)),
        wy.mul_add(normal[0], (-wx).mul_add(normal[1], vz)),
    ];
    let guess: [V; 3] = carry_on(simd, &batch.impulse, &mut batch.earlier, carry);
    let (mut opening, guess_along) = (dot([vx, vy, vz], normal), dot(guess, normal));
    if let Some(springs) = springs {
        velocity = add_give(simd, springs, (normal, guess), velocity);
        opening = dot(velocity, normal);
        tangent_step = softened(simd, tangent_step, &springs.compliance[1]);
    }
    let surplus = opening.mul_sub(tangent_step, guess_along);
    for axis in 0..3 {
        trial.across[axis] =
            surplus.mul_add(normal[axis], (-tangent_step).mul_add(velocity[axis], guess[axis]));
    }
    trial.along = guess_along - V::from_slice(simd, &batch.bias) - opening;
    if let Some(springs) = springs {
        let normal_response = V::from_slice(simd, &springs.compliance[0]) + V::Element::ONE;
        trial.along = guess_along - (V::from_slice(simd, &batch.bias) + opening) / normal_response;
        tangent_step *= normal_response;
    }
    (trial.guess, trial.tangent_step, trial.mass) = (guess, tangent_step, response.recip());
}

/// Changes both `sides` by an impulse, N·s, and writes them back. Lanes may share a body only if it has no inverse mass.
///
/// # Safety
/// As for [`gather`], which gave the `sides`. Their bodies have not changed since.
#[inline(always)]
pub(crate) unsafe fn push<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    (sides, bodies): (&Packed<V>, SharedBodies<V::Element>),
    [x, y, z]: [V; 3],
) {
    let (zero, normal): (V, [V; 3]) = (V::splat(simd, V::Element::ZERO), load(simd, &batch.normal));
    let twist = [
        y.mul_sub(normal[2], z * normal[1]),
        z.mul_sub(normal[0], x * normal[2]),
        x.mul_sub(normal[1], y * normal[0]),
    ];
    let columns = [x, y, z, zero, twist[0], twist[1], twist[2], zero];
    let first = V::added(simd, V::unpacked(sides[0]), columns, V::Row::load_array(simd, first_side_signs()));
    let second = V::added(simd, V::unpacked(sides[1]), columns, V::Row::splat(simd, V::Element::ONE));
    // SAFETY: the caller's promise.
    unsafe { put_rows::<S, V, W>([first, second], batch, bodies) }
}
