//! The first stage of [`super::kernel`] for contacts with levers. [`crate::block`] gives the step.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::Lanes;
use fearless_simd::prelude::*;

use super::batch::Batch;
use super::details::LeverBatch;
use super::kernel::Trial;
use super::rows::SharedRows;
use super::vectors::{add_turning, carry_on, dot, gather, load};

/// Adds the momentum to the impulse, and steps towards the impulse that would stop each contact dead.
///
/// # Safety
/// The batch's rows are within `rows`, and no other thread uses them meanwhile.
#[inline(always)]
pub(super) unsafe fn try_sticking<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &mut Batch<W>,
    levers: &LeverBatch<W>,
    cohesion: Option<&[f32; W]>,
    rows: SharedRows,
    carry: f32,
    trial: &mut Trial<V>,
) {
    // SAFETY: the caller's promise.
    let sides: [[V; 8]; 2] = unsafe { [gather(simd, batch, 0, rows), gather(simd, batch, 1, rows)] };
    let moving = [sides[1][0] - sides[0][0], sides[1][1] - sides[0][1], sides[1][2] - sides[0][2]];
    let velocity = add_turning(simd, moving, &levers.arms, &sides);
    let (normal, coupling): ([V; 3], [V; 3]) = (load(simd, &batch.normal), load(simd, &levers.coupling));
    let guess: [V; 3] = carry_on(simd, &batch.impulse, &mut batch.earlier, carry);
    let (normal_step, tangent_step) =
        (V::from_slice(simd, &levers.normal_step), V::from_slice(simd, &levers.tangent_step));
    let (opening, guess_along) = (dot(velocity, normal), dot(guess, normal));
    let wanted = -(opening + V::from_slice(simd, &batch.bias)) * normal_step;
    let load = match cohesion {
        Some(cohesion) => guess_along + V::from_slice(simd, cohesion),
        None => guess_along,
    };
    let (push, surplus) = (wanted.max(-load), opening.mul_sub(tangent_step, guess_along));
    for axis in 0..3 {
        let slip = coupling[axis].mul_add(push, velocity[axis]);
        trial.across[axis] = surplus.mul_add(normal[axis], (-tangent_step).mul_add(slip, guess[axis]));
    }
    (trial.guess, trial.along, trial.tangent_step) =
        (guess, guess_along + wanted, tangent_step / normal_step);
    // The smallest normal number keeps an empty lane's 0 / 0 away.
    trial.mass = (sides[0][3] + sides[1][3] + f32::MIN_POSITIVE).recip();
}
