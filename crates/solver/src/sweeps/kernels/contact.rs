//! The hot loop: the exact step of [`crate::sweeps::plain`], for a batch of contacts at once.
//!
//! A contact needs only the difference of two velocities, and the sums of two spins and of two
//! inverse masses, so the two bodies are combined first and transposed once. Likewise one transposed
//! impulse serves both sides.
//!
//! Contacts with levers go through the same stages, with the first from [`super::lever`].
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::{Lanes, Real};
use conestep_math::{DVec3, WeakAxis};
use fearless_simd::prelude::*;

use super::spring::{add_give, softened};
use super::vectors::{apply_through, carry_on, dot, load, masses, scaled, take_change};
use super::{lever, resistance};
use crate::cache::prefetch;
use crate::stopping::SweepSums;
use crate::sweeps::packing::batch::Batch;
use crate::sweeps::packing::details::{Details, SpringBatch};
use crate::sweeps::packing::tile::Tile;
use crate::sweeps::sharing::bodies::{SharedBodies, SolverBody};

/// Batches of one colour go through each stage of the step this many at a time. One batch's step is
/// a chain too long for the processor to overlap with the next; its stages are not.
const STRIDE: usize = 12;
/// With levers each batch keeps its bodies between the stages, and fewer fit the first-level cache.
const LEVER_STRIDE: usize = 4;

/// The kinds of tile. Between balls the two sides' spins are summed. Levers and resistances need each by itself, through
/// arms that are simpler if no body's moments of inertia differ.
pub(crate) const BALLS: u8 = 0;
pub(crate) const EVEN_ARMS: u8 = 1;
pub(crate) const ARMS: u8 = 2;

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

/// The first side's velocity counts against the second's, and everything else with it.
#[inline(always)]
fn first_side_signs<R: Real>() -> [R; 8] {
    let (minus, plus) = (-R::ONE, R::ONE);
    [minus, minus, minus, plus, plus, plus, plus, plus]
}

/// Applies the impulses that the batches start with. Returns the sum of their squares, and how many are not zero.
///
/// # Safety
/// The batches' bodies are within `bodies`, and no other thread uses them meanwhile.
#[inline(always)]
pub(crate) unsafe fn warm_start<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batches: &[Batch<V::Element, W>],
    details: &Details<V::Element, W>,
    bodies: SharedBodies<V::Element>,
) -> (f64, usize) {
    let (zero, one) = (V::splat(simd, V::Element::ZERO), V::splat(simd, V::Element::ONE));
    let (mut squares, mut loaded) = (zero, zero);
    for i in 0..batches.len() {
        let batch = &batches[i];
        let impulse: [V; 3] = load(simd, &batch.impulse);
        let square = dot(impulse, impulse);
        (squares, loaded) = (squares + square, loaded + square.simd_eq(zero).select(zero, one));
        // SAFETY: the caller's promise.
        unsafe {
            let mass = masses(simd, batch, bodies);
            apply_whole(simd, batch, (details, i), bodies, impulse, mass);
            if let Some(resistances) = details.resistances.get(i) {
                resistance::apply(
                    simd,
                    batch,
                    (details, i),
                    bodies,
                    scaled(load(simd, &resistances.impulse), mass),
                );
            }
        }
    }
    (squares.reduce_sum().to_f64(), loaded.reduce_sum().to_f32() as usize)
}

/// Takes the batches out of the momentum: their last change is added to the `earlier` bodies too.
///
/// # Safety
/// As for [`warm_start`].
#[inline(always)]
pub(crate) unsafe fn halt<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batches: &mut [Batch<V::Element, W>],
    details: &mut Details<V::Element, W>,
    earlier: SharedBodies<V::Element>,
) {
    for i in 0..batches.len() {
        let batch = &mut batches[i];
        let change: [V; 3] = take_change(simd, &batch.impulse, &mut batch.earlier);
        // SAFETY: the caller's promise.
        unsafe {
            let mass = masses(simd, batch, earlier);
            apply_whole(simd, batch, (details, i), earlier, change, mass);
            if let Some(resistances) = details.resistances.get_mut(i) {
                let change: [V; 3] = take_change(simd, &resistances.impulse, &mut resistances.earlier);
                resistance::apply(simd, batch, (details, i), earlier, scaled(change, mass));
            }
        }
    }
}

/// Changes both sides' bodies by a scaled impulse, with or without levers. `number` is the batch's.
///
/// # Safety
/// As for [`warm_start`].
#[inline(always)]
pub(crate) unsafe fn apply_whole<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    (details, number): (&Details<V::Element, W>, usize),
    bodies: SharedBodies<V::Element>,
    impulse: [V; 3],
    mass: V,
) {
    // SAFETY: the caller's promise.
    unsafe {
        match (details.arms.get(number), details.even_arms.get(number)) {
            (Some(arms), _) => apply_through(simd, batch, arms, bodies, scaled(impulse, mass), true),
            (_, Some(arms)) => apply_through(simd, batch, arms, bodies, scaled(impulse, mass), true),
            _ => apply(simd, batch, bodies, impulse, mass),
        }
    }
}

/// Solves each batch in turn, from its impulses moved on by `carry` times their last change. `KIND` is
/// the tile's. The worst correction
/// in the result is a speed, not yet divided by its bound. Meanwhile the bodies from `next_bodies` on are
/// brought into cache; those are never read, and may point anywhere.
///
/// # Safety
/// As for [`warm_start`].
#[inline(always)]
pub(crate) unsafe fn sweep<S: Simd, V: Lanes<S, W>, const W: usize, const KIND: u8>(
    simd: S,
    Tile { batches, colour_ends, details, .. }: &mut Tile<V::Element, W>,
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
    let (mut trials, mut start, mut colour) = ([blank; STRIDE], 0, 0);
    let (mut sides, stride) =
        ([[[zero; 8]; 2]; LEVER_STRIDE], if KIND != BALLS { LEVER_STRIDE } else { STRIDE });
    while start < batches.len() {
        let end =
            if colour < colour_ends.len() { colour_ends[colour].min(start + stride) } else { start + 1 };
        let upcoming = batches.as_ptr().wrapping_add(start + 2 * stride);
        let (batches, trials) = (&mut batches[start..end], &mut trials[..end - start]);
        let levers = if KIND != BALLS { &details.levers[start..end] } else { &[] };
        let arms = if KIND == ARMS { &details.arms[start..end] } else { &[] };
        let even_arms = if KIND == EVEN_ARMS { &details.even_arms[start..end] } else { &[] };
        let cohesions = details.cohesions.get(start..end).unwrap_or(&[]);
        let limits = details.limits.get(start..end).unwrap_or(&[]);
        let springs = details.springs.get(start..end).unwrap_or(&[]);
        for i in 0..batches.len() {
            let (batch, trial) = (&mut batches[i], &mut trials[i]);
            // SAFETY: the caller's promise.
            unsafe {
                let laws = (
                    cohesions.get(i),
                    limits.get(i),
                    springs.get(i),
                    details.surface_velocities.get(start + i),
                );
                let results = (&mut *trial, &mut sides[i % LEVER_STRIDE]);
                if KIND == ARMS {
                    lever::try_sticking(simd, batch, (&levers[i], &arms[i]), laws, bodies, carry, results);
                } else if KIND == EVEN_ARMS {
                    lever::try_sticking(
                        simd,
                        batch,
                        (&levers[i], &even_arms[i]),
                        laws,
                        bodies,
                        carry,
                        results,
                    );
                } else {
                    try_sticking(simd, batch, springs.get(i), bodies, carry, trial);
                }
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
            if KIND != BALLS {
                let response = one / V::from_slice(simd, &levers[i].normal_step);
                (correction, progress) = (scaled(change, response), scaled(progress, response));
                if KIND == ARMS {
                    lever::push(simd, &arms[i], &mut sides[i], scaled(change, trial.mass));
                } else {
                    lever::push(simd, &even_arms[i], &mut sides[i], scaled(change, trial.mass));
                }
            } else {
                // SAFETY: the caller's promise.
                unsafe { apply(simd, batch, bodies, change, trial.mass) };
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
            for i in 0..batches.len() {
                // SAFETY: the caller's promise. The batches of one colour share no body.
                unsafe { lever::scatter(simd, &batches[i], bodies, &sides[i]) };
            }
        }
        colour += usize::from(colour_ends.get(colour) == Some(&end));
        start = end;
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

/// Adds the momentum to the impulse, and finds the impulse that would stop each contact dead.
#[inline(always)]
unsafe fn try_sticking<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &mut Batch<V::Element, W>,
    springs: Option<&SpringBatch<V::Element, W>>,
    bodies: SharedBodies<V::Element>,
    carry: V::Element,
    trial: &mut Trial<V>,
) {
    let signs = V::Row::load_array(simd, first_side_signs());
    let mut combined = [signs; W];
    for lane in 0..W {
        // SAFETY: the promise of the caller of `sweep`.
        let (first, second) =
            unsafe { (bodies.body(batch.bodies[lane][0]).0, bodies.body(batch.bodies[lane][1]).0) };
        combined[lane] = V::Row::load_array(simd, first).mul_add(signs, V::Row::load_array(simd, second));
    }
    let [vx, vy, vz, response, wx, wy, wz, rim_response] = V::columns(simd, combined);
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

/// Changes both sides' bodies by a change of the scaled impulse.
#[inline(always)]
unsafe fn apply<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    bodies: SharedBodies<V::Element>,
    change: [V; 3],
    mass: V,
) {
    let (zero, normal): (V, [V; 3]) = (V::splat(simd, V::Element::ZERO), load(simd, &batch.normal));
    let [x, y, z] = scaled(change, mass);
    let twist = [
        y.mul_sub(normal[2], z * normal[1]),
        z.mul_sub(normal[0], x * normal[2]),
        x.mul_sub(normal[1], y * normal[0]),
    ];
    let columns = [x, y, z, zero, twist[0], twist[1], twist[2], zero];
    let signs = [V::Row::load_array(simd, first_side_signs()), V::Row::splat(simd, V::Element::ONE)];
    // Lanes share a body only if it has no inverse mass, so all may be read before any is written.
    let (mut first, mut second) = ([signs[0]; W], [signs[0]; W]);
    // SAFETY: the promise of the caller of `sweep` or `warm_start`.
    unsafe {
        for lane in 0..W {
            first[lane] = V::Row::load_array(simd, bodies.body(batch.bodies[lane][0]).0);
            second[lane] = V::Row::load_array(simd, bodies.body(batch.bodies[lane][1]).0);
        }
        let first = V::added(simd, first, columns, signs[0]);
        let second = V::added(simd, second, columns, signs[1]);
        for lane in 0..W {
            bodies.body(batch.bodies[lane][0]).0 = first[lane].to_array();
        }
        for lane in 0..W {
            bodies.body(batch.bodies[lane][1]).0 = second[lane].to_array();
        }
    }
}
