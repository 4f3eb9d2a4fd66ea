//! The hot loop: the exact step of [`crate::sweeps::plain`], for a batch of contacts at once.
//!
//! The first and last stages are those of [`super::balls`], or of [`super::lever`] and [`crate::sweeps::packing::sides`].
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::cache::prefetch;
use conestep_math::lanes::{Lanes, Real};
use conestep_math::{DVec3, WeakAxis};
use fearless_simd::prelude::*;

use super::{balls, lever, resistance};
use crate::stopping::SweepSums;
use crate::sweeps::packing::arms::BallArms;
use crate::sweeps::packing::batch::Batch;
use crate::sweeps::packing::colouring::{Round, STRIDE};
use crate::sweeps::packing::sides::Sides;
use crate::sweeps::packing::tile::Tile;
use crate::sweeps::packing::vectors::{dot, load, scaled};
use crate::sweeps::sharing::bodies::{SharedBodies, SolverBody};

/// The kinds of tile. Between balls the two sides' spins are summed, unless resistances need each by itself. So do levers,
/// through arms that are simpler if no body's moments of inertia differ.
pub(crate) const BALLS: u8 = 0;
pub(crate) const RESISTING_BALLS: u8 = 1;
pub(crate) const EVEN_ARMS: u8 = 2;
pub(crate) const ARMS: u8 = 3;

/// A batch between the stages of its step. Impulses are scaled as in [`Batch`].
#[derive(Clone, Copy)]
pub(crate) struct Trial<V> {
    /// The impulse that the step starts from.
    pub(crate) guess: [V; 3],
    /// The impulse that would stop the contact dead, along and across the normal.
    pub(crate) along: V,
    pub(crate) across: [V; 3],
    /// The contact's response to a normal impulse over its response to a tangential one.
    pub(crate) tangent_step: V,
    /// The share of `across` that friction allows.
    pub(crate) kept: V,
    /// The inverse of the sum of the inverse masses, kg.
    pub(crate) mass: V,
}

/// Solves each batch in turn, from its impulses moved on by `carry` times their last change. `KIND` is
/// the tile's. The worst correction
/// in the result is a speed, not yet divided by its bound. Meanwhile the bodies from `next_bodies` on are
/// brought into cache; those are never read, and may point anywhere.
///
/// # Safety
/// The batches' bodies are within `bodies`, and no other thread uses them meanwhile.
#[inline(always)]
pub(crate) unsafe fn sweep<S: Simd, V: Lanes<S, W>, const W: usize, const KIND: u8>(
    simd: S,
    Tile { batches: all, rounds, details, .. }: &mut Tile<V::Element, W>,
    bodies: SharedBodies<V::Element>,
    next_bodies: [*const SolverBody<V::Element>; 2],
    carry: V::Element,
    relaxed: bool,
) -> SweepSums {
    let (zero, one) = (V::splat(simd, V::Element::ZERO), V::splat(simd, V::Element::ONE));
    let (mut worst, mut squares, mut alignment, mut loaded) = (zero, zero, zero, zero);
    let mut largest = zero;
    let blank = Trial {
        guess: [zero; 3],
        along: zero,
        across: [zero; 3],
        tangent_step: zero,
        kept: zero,
        mass: zero,
    };
    let (mut trials, mut start) = ([blank; STRIDE], 0);
    // Each kind uses one of these two.
    let (mut packed, mut sides) = ([[[zero; 8]; 2]; STRIDE], [Sides::<S, V, W>::zero(simd); STRIDE]);
    // The first batch of the present chains.
    let (mut rounds, mut head) = (rounds.iter(), 0);
    while start < all.len() {
        let round = rounds.next().copied().unwrap_or(Round { batches: 1, continued: 0 });
        let (end, upcoming) =
            (start + usize::from(round.batches).min(STRIDE), all.as_ptr().wrapping_add(start + 2 * STRIDE));
        let continued = if KIND >= EVEN_ARMS { usize::from(round.continued) } else { 0 };
        let (earlier, batches) = all[head..end].split_at_mut(start - head);
        let trials = &mut trials[..end - start];
        let levers = if KIND >= EVEN_ARMS { &details.levers[start..end] } else { &[] };
        let arms = if KIND == ARMS { &details.arms[start..end] } else { &[] };
        let even_arms = if KIND == EVEN_ARMS { &details.even_arms[start..end] } else { &[] };
        let cohesions = details.cohesions.get(start..end).unwrap_or(&[]);
        let limits = details.limits.get(start..end).unwrap_or(&[]);
        let springs = details.springs.get(start..end).unwrap_or(&[]);
        for i in 0..batches.len() {
            let (batch, trial) = (&mut batches[i], &mut trials[i]);
            if KIND == BALLS {
                // SAFETY: the caller's promise.
                packed[i] = unsafe { balls::gather(simd, batch, bodies) };
                balls::try_sticking(
                    simd,
                    batch,
                    springs.get(i),
                    balls::combined(simd, &packed[i]),
                    carry,
                    trial,
                );
                continue;
            } else if KIND == RESISTING_BALLS || earlier.is_empty() {
                // SAFETY: the caller's promise.
                sides[i] = unsafe { Sides::gather(simd, batch, bodies) };
            }
            let laws =
                (cohesions.get(i), limits.get(i), springs.get(i), details.surface_velocities.get(start + i));
            if KIND == ARMS {
                lever::try_sticking(simd, batch, (&levers[i], &arms[i]), laws, &sides[i], carry, trial);
            } else if KIND == EVEN_ARMS {
                lever::try_sticking(simd, batch, (&levers[i], &even_arms[i]), laws, &sides[i], carry, trial);
            } else {
                balls::try_sticking(simd, batch, springs.get(i), sides[i].combined(), carry, trial);
            }
        }
        for i in 0..cohesions.len() {
            trials[i].along += V::from_slice(simd, &cohesions[i]);
        }
        for i in 0..batches.len() {
            project(simd, &batches[i], relaxed, &mut trials[i]);
        }
        for i in 0..limits.len() {
            let mut most = V::from_slice(simd, &limits[i]);
            if i < cohesions.len() {
                most += V::from_slice(simd, &cohesions[i]);
            }
            if trials[i].along.simd_gt(most).any_true() {
                trials[i].along = trials[i].along.min(most);
                project(simd, &batches[i], false, &mut trials[i]);
            }
        }
        for (i, axes) in details.weak_axes.get(start..end).unwrap_or(&[]).iter().enumerate() {
            narrow(simd, &batches[i], axes, &mut trials[i]);
        }
        for i in 0..cohesions.len() {
            trials[i].along -= V::from_slice(simd, &cohesions[i]);
        }
        for i in 0..batches.len() {
            prefetch(upcoming.wrapping_add(i));
            // Half a body for each contact, as a bed has at least two contacts for each body.
            prefetch(next_bodies[0].cast::<[[V::Element; W]; 4]>().wrapping_add(start + i));
            prefetch(next_bodies[1].cast::<[[V::Element; W]; 4]>().wrapping_add(start + i));
            let (batch, trial) = (&mut batches[i], &trials[i]);
            let (normal, last): ([V; 3], [V; 3]) = (load(simd, &batch.normal), load(simd, &batch.earlier));
            let (mut change, mut progress) = (last, last);
            for axis in 0..3 {
                let impulse = trial.kept.mul_add(trial.across[axis], trial.along * normal[axis]);
                impulse.store_slice(&mut batch.impulse[axis]);
                (change[axis], progress[axis]) = (impulse - trial.guess[axis], impulse - last[axis]);
            }
            let mut correction = change;
            if KIND >= EVEN_ARMS {
                let response = one / V::from_slice(simd, &levers[i].normal_step);
                (correction, progress) = (scaled(change, response), scaled(progress, response));
            }
            if KIND != BALLS {
                let mut pushed = sides[i];
                if KIND == ARMS {
                    pushed.push(simd, &arms[i], scaled(change, trial.mass));
                } else if KIND == EVEN_ARMS {
                    pushed.push(simd, &even_arms[i], scaled(change, trial.mass));
                } else {
                    pushed.push(simd, &BallArms(&batch.normal), scaled(change, trial.mass));
                }
                if KIND != RESISTING_BALLS && details.resistances.is_empty() && i >= continued {
                    // SAFETY: the caller's promise. The batches of one colour share no body.
                    unsafe { pushed.scatter(simd, earlier.get(i).unwrap_or(batch), bodies) };
                } else {
                    sides[i] = pushed;
                }
            } else {
                // SAFETY: the caller's promise. The batches of one colour share no body.
                unsafe { balls::push(simd, batch, (&packed[i], bodies), scaled(change, trial.mass)) };
            }
            let closing = dot(correction, normal);
            // A spring that pushes too hard is as wrong as one that lets its bodies close.
            worst = worst.max(if i < springs.len() { closing.abs() } else { closing });
            let square = dot(correction, correction);
            (squares, largest) = (squares + square, largest.max(square));
            alignment += dot(correction, progress);
            loaded += trial.along.simd_eq(zero).select(zero, one);
        }
        if KIND != BALLS {
            let resistances = details.resistances.get_mut(start..end).unwrap_or(&mut []);
            for i in 0..resistances.len() {
                prefetch(resistances.as_ptr().wrapping_add(i + 2 * STRIDE));
                let (mut pressing, normal) = (trials[i].along, load(simd, &batches[i].normal));
                if i < cohesions.len() {
                    pressing += V::from_slice(simd, &cohesions[i]);
                }
                let load = resistance::Load { normal, pressing, mass: trials[i].mass };
                let arms = if KIND == ARMS { details.resistance_arms.get(start + i) } else { None };
                let [square, aligned] =
                    resistance::step(simd, &mut resistances[i], arms, load, carry, &mut sides[i]);
                (squares, largest, alignment) = (squares + square, largest.max(square), alignment + aligned);
            }
            for i in continued..resistances.len() {
                // SAFETY: the caller's promise. The batches of one colour share no body.
                unsafe { sides[i].scatter(simd, earlier.get(i).unwrap_or(&batches[i]), bodies) };
            }
        }
        (start, head) = (end, if continued > 0 { head } else { end });
    }
    SweepSums {
        is_interrupted: false,
        worst: worst.reduce_max().to_f64(),
        squares: squares.reduce_sum().to_f64(),
        largest_square: largest.reduce_max().to_f64(),
        alignment: alignment.reduce_sum().to_f64(),
        loaded: loaded.reduce_sum().to_f32() as usize,
        resting: 0,
    }
}

/// Brings the sticking impulse into the friction cone.
#[inline(always)]
fn project<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    relaxed: bool,
    trial: &mut Trial<V>,
) {
    let length = (dot(trial.across, trial.across) + V::Element::MIN_POSITIVE).sqrt();
    let (friction, step, mut along) = (V::from_slice(simd, &batch.friction), trial.tangent_step, trial.along);
    if relaxed {
        along = along.max(friction.mul_add(length, along * step) / friction.mul_add(friction, step));
    }
    trial.along = along.max(V::Element::ZERO);
    trial.kept = (friction * trial.along / length).min(V::Element::ONE);
}

/// Brings the friction of the lanes that have a weak axis into its ellipse. They are few, and go one at a time.
#[inline(always)]
fn narrow<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    axes: &[Option<WeakAxis>; W],
    trial: &mut Trial<V>,
) {
    let mut lanes = [[V::Element::ZERO; W]; 5];
    let vectors = [trial.across[0], trial.across[1], trial.across[2], trial.along, trial.kept];
    for part in 0..5 {
        vectors[part].store_slice(&mut lanes[part]);
    }
    for lane in 0..W {
        if let Some(axis) = axes[lane] {
            let across = DVec3::from_array([0, 1, 2].map(|part| lanes[part][lane].to_f64()));
            let nearest = axis.nearest(across, (batch.friction[lane] * lanes[3][lane]).to_f64());
            (0..3).for_each(|part| lanes[part][lane] = V::Element::nearest(nearest[part]));
            lanes[4][lane] = V::Element::ONE;
        }
    }
    (trial.across, trial.kept) =
        (load(simd, &[lanes[0], lanes[1], lanes[2]]), V::from_slice(simd, &lanes[4]));
}
