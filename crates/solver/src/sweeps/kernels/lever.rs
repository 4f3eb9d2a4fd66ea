//! The first and last stages of [`super::contact`] for contacts with levers. [`crate::block`] gives the step.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::{Lanes, Real};
use fearless_simd::prelude::*;

use super::contact::Trial;
use super::spring::{add_give, softened};
use super::vectors::{add_turning, carry_on, dot, gather, less_surface, load};
use crate::sweeps::packing::arms::BatchArms;
use crate::sweeps::packing::batch::Batch;
use crate::sweeps::packing::details::SpringBatch;
use crate::sweeps::packing::turning::LeverBatch;
use crate::sweeps::sharing::bodies::SharedBodies;

/// The bodies of a batch's two sides, with a contact in each lane.
pub(crate) type Sides<V> = [[V; 8]; 2];

/// A batch's cohesions, greatest impulses, springs and surface velocities, if its tile has them.
type Laws<'a, R, const W: usize> =
    (Option<&'a [R; W]>, Option<&'a [R; W]>, Option<&'a SpringBatch<R, W>>, Option<&'a [[R; W]; 3]>);

/// Adds the momentum to the impulse, and steps towards the impulse that would stop each contact dead.
///
/// # Safety
/// The batch's bodies are within `bodies`, and no other thread uses them meanwhile.
#[inline(always)]
pub(crate) unsafe fn try_sticking<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &mut Batch<V::Element, W>,
    (levers, arms): (&LeverBatch<V::Element, W>, &impl BatchArms<V::Element, W>),
    (cohesion, limit, springs, surface): Laws<V::Element, W>,
    bodies: SharedBodies<V::Element>,
    carry: V::Element,
    (trial, sides): (&mut Trial<V>, &mut Sides<V>),
) {
    // SAFETY: the caller's promise.
    *sides = unsafe { [gather(simd, batch, 0, bodies), gather(simd, batch, 1, bodies)] };
    let moving = [sides[1][0] - sides[0][0], sides[1][1] - sides[0][1], sides[1][2] - sides[0][2]];
    let mut velocity = add_turning(simd, less_surface(simd, moving, surface), arms, sides);
    let (normal, coupling): ([V; 3], [V; 3]) = (load(simd, &batch.normal), load(simd, &levers.coupling));
    let guess: [V; 3] = carry_on(simd, &batch.impulse, &mut batch.earlier, carry);
    let (mut normal_step, mut tangent_step) =
        (V::from_slice(simd, &levers.normal_step), V::from_slice(simd, &levers.tangent_step));
    if let Some(springs) = springs {
        velocity = add_give(simd, springs, (normal, guess), velocity);
        normal_step = softened(simd, normal_step, &springs.compliance[0]);
        tangent_step = softened(simd, tangent_step, &springs.compliance[1]);
    }
    let (opening, guess_along) = (dot(velocity, normal), dot(guess, normal));
    let wanted = -(opening + V::from_slice(simd, &batch.bias)) * normal_step;
    let load = match cohesion {
        Some(cohesion) => guess_along + V::from_slice(simd, cohesion),
        None => guess_along,
    };
    let (mut push, surplus) = (wanted.max(-load), opening.mul_sub(tangent_step, guess_along));
    if let Some(limit) = limit {
        push = push.min(V::from_slice(simd, limit) - guess_along);
    }
    for axis in 0..3 {
        let slip = coupling[axis].mul_add(push, velocity[axis]);
        trial.across[axis] = surplus.mul_add(normal[axis], (-tangent_step).mul_add(slip, guess[axis]));
    }
    (trial.guess, trial.along, trial.tangent_step) =
        (guess, guess_along + wanted, tangent_step / normal_step);
    // The smallest normal number keeps an empty lane's 0 / 0 away.
    trial.mass = (sides[0][3] + sides[1][3] + V::Element::MIN_POSITIVE).recip();
}

/// Changes both sides by an impulse, N·s.
#[inline(always)]
pub(crate) fn push<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    arms: &impl BatchArms<V::Element, W>,
    sides: &mut Sides<V>,
    impulse: [V; 3],
) {
    for side in 0..2 {
        let (columns, twist) = (&mut sides[side], arms.twist(simd, side, impulse));
        let inverse_mass = if side == 0 { -columns[3] } else { columns[3] };
        for axis in 0..3 {
            columns[axis] = impulse[axis].mul_add(inverse_mass, columns[axis]);
            columns[4 + axis] = twist[axis].mul_add(columns[7], columns[4 + axis]);
        }
    }
}

/// Writes both sides back whole. Lanes may share a body only if it has no inverse mass.
///
/// # Safety
/// As for [`try_sticking`], which gathered `sides`. Their bodies have not changed since.
#[inline(always)]
pub(crate) unsafe fn scatter<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    bodies: SharedBodies<V::Element>,
    sides: &Sides<V>,
) {
    for side in 0..2 {
        let changed = V::rows(simd, sides[side]);
        for lane in 0..W {
            // SAFETY: the caller's promise.
            unsafe { bodies.body(batch.bodies[lane][side]).0 = changed[lane].to_array() };
        }
    }
}
