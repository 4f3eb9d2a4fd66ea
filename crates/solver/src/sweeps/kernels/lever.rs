//! The first stage of [`super::contact`] for contacts with levers. [`crate::block`] gives the step.
#![allow(clippy::needless_range_loop)]

use conestep_math::lanes::Lanes;
use fearless_simd::prelude::*;

use super::contact::Trial;
use super::spring::{add_give, softened};
use crate::sweeps::packing::arms::BatchArms;
use crate::sweeps::packing::batch::Batch;
use crate::sweeps::packing::details::SpringBatch;
use crate::sweeps::packing::sides::Sides;
use crate::sweeps::packing::turning::LeverBatch;
use crate::sweeps::packing::vectors::{carry_on, dot, less_surface, load};

/// A batch's cohesions, greatest impulses, springs and surface velocities, if its tile has them.
type Laws<'a, R, const W: usize> =
    (Option<&'a [R; W]>, Option<&'a [R; W]>, Option<&'a SpringBatch<R, W>>, Option<&'a [[R; W]; 3]>);

/// Adds the momentum to the impulse, and steps towards the impulse that would stop each contact dead.
#[inline(always)]
pub(crate) fn try_sticking<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &mut Batch<V::Element, W>,
    (levers, arms): (&LeverBatch<V::Element, W>, &impl BatchArms<V::Element, W>),
    (cohesion, limit, springs, surface): Laws<V::Element, W>,
    sides: &Sides<S, V, W>,
    carry: V::Element,
    trial: &mut Trial<V>,
) {
    let mut velocity = less_surface(simd, sides.velocity_through(simd, arms), surface);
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
    trial.mass = sides.response().recip();
}
