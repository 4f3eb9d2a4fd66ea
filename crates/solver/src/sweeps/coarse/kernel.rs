//! The coarse correction's two passes over a tile's contacts.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::{Both, Lanes, Real};
use fearless_simd::prelude::*;

use super::Notes;
use super::notes::{FORCE, SCALING, WORK};
use crate::sweeps::kernels::pushes::apply;
use crate::sweeps::kernels::spring::add_give;
use crate::sweeps::packing::batch::Batch;
use crate::sweeps::packing::sides::Sides;
use crate::sweeps::packing::tile::Tile;
use crate::sweeps::packing::vectors::{dot, less_surface, load, scaled};
use crate::sweeps::sharing::bodies::SharedBodies;

/// A contact counts as sliding beyond this share of its friction, and as open below the rest of its cohesion.
const NEARLY_ALL: f64 = 0.999;

/// The share of a contact that each of its nodes has: half, or all if the other side is a wall or a split node.
#[inline(always)]
fn share<R: Real>(sides: [u32; 2], node_count: u32) -> R {
    if sides[0].max(sides[1]) < node_count { R::nearest(0.5) } else { R::ONE }
}

/// Adds to each node's notes its share of each contact's impulse times its error of velocity; and if
/// `with_loads`, the contact's force and stress.
///
/// # Safety
/// The tile's bodies are within `bodies`, the notes are as many, and no other thread uses either meanwhile.
#[inline(always)]
pub(super) unsafe fn measure<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    tile: &Tile<V::Element, W>,
    bodies: SharedBodies<V::Element>,
    notes: &Notes<V::Element>,
    relaxed: bool,
    with_loads: bool,
) {
    let (zero, details, marks) = (V::splat(simd, V::Element::ZERO), &tile.details, notes.marks.share());
    for i in 0..tile.batches.len() {
        let batch = &tile.batches[i];
        // SAFETY: the caller's promise.
        let sides = unsafe { Sides::<S, V, W>::gather(simd, batch, bodies) };
        let (normal, impulse): ([V; 3], [V; 3]) = (load(simd, &batch.normal), load(simd, &batch.impulse));
        let mut velocity =
            less_surface(simd, sides.velocity(simd, batch, (details, i)), details.surface_velocities.get(i));
        if let Some(springs) = details.springs.get(i) {
            velocity = add_give(simd, springs, (normal, impulse), velocity);
        }
        let cohesion = match details.cohesions.get(i) {
            Some(cohesion) => V::from_slice(simd, cohesion),
            None => zero,
        };
        let (along, parting) = (dot(impulse, normal), dot(velocity, normal));
        let (pressing, opening) = (along + cohesion, parting + V::from_slice(simd, &batch.bias));
        let grip = V::from_slice(simd, &batch.friction) * pressing * V::Element::nearest(NEARLY_ALL);
        let sticks = (dot(impulse, impulse) - along * along).simd_lt(grip * grip);
        // Each of these is zero once the contact obeys its law, so the correction leaves an answer alone.
        let (of_normal, of_friction) = (along * opening, dot(impulse, velocity) - along * parting);
        let if_sliding = if relaxed { pressing.mul_add(opening, of_friction) } else { of_normal };
        let work = sticks.select(of_normal + of_friction, if_sliding);
        let mut work = pressing.simd_gt(cohesion * V::Element::nearest(1.0 - NEARLY_ALL)).select(work, zero);
        if let Some(limits) = details.limits.get(i) {
            work = along
                .simd_lt(V::from_slice(simd, limits) * V::Element::nearest(NEARLY_ALL))
                .select(work, zero);
        }

        let mass = V::splat(simd, notes.inverse_unit_mass) / sides.response().max(notes.least_response);
        let mut works = [V::Element::ZERO; W];
        (work * mass).store_slice(&mut works);
        for lane in 0..W {
            // The test for sticking knows only a round cone.
            if details.weak_axes.get(i).is_some_and(|axes| axes[lane].is_some()) {
                continue;
            }
            let work = works[lane] * share::<V::Element>(batch.sides(lane), notes.node_count);
            for body in &batch.bodies[lane] {
                // SAFETY: the caller's promise.
                unsafe { marks.at(body).0[WORK] += work };
            }
        }
        if with_loads {
            // SAFETY: the caller's promise.
            unsafe { add_loads(simd, batch, notes, scaled(impulse, mass)) };
        }
    }
}

/// Adds each impulse to its sides' forces, and its symmetric moment about their centres to their stresses.
#[inline(always)]
unsafe fn add_loads<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    batch: &Batch<V::Element, W>,
    notes: &Notes<V::Element>,
    impulse: [V; 3],
) {
    let (zero, marks, stresses) =
        (V::splat(simd, V::Element::ZERO), notes.marks.share(), notes.stresses.share());
    // SAFETY: the promise of the caller of `measure`.
    let ends = unsafe { Sides::<S, V, W>::gather(simd, batch, marks) };
    let mut reach = [V::Element::ZERO; W];
    for lane in 0..W {
        reach[lane] = V::Element::ONE - share::<V::Element>(batch.sides(lane), notes.node_count);
    }
    // From the second side's centre to where the contact counts as being.
    let mut lever = [zero; 3];
    for axis in 0..3 {
        let [first, second] = ends.0[axis].halves();
        let (apart, period) = (first - second, V::splat(simd, notes.periods[axis]));
        let wraps = apart.abs().simd_gt(period * V::Element::nearest(0.5));
        lever[axis] = wraps.select(apart - period.copysign(apart), apart) * V::from_slice(simd, &reach);
    }
    let (mut stress, mut force) = ([zero; 8], [zero; 8]);
    for axis in 0..3 {
        let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
        stress[axis] = impulse[axis] * lever[axis];
        stress[3 + axis] =
            impulse[next].mul_add(lever[last], impulse[last] * lever[next]) * V::Element::nearest(0.5);
        force[FORCE + axis] = impulse[axis];
    }
    let (stress, force) = (V::rows(simd, stress), V::rows(simd, force));
    for lane in 0..W {
        for side in 0..2 {
            let body = &batch.bodies[lane][side];
            // SAFETY: the promise of the caller of `measure`.
            let (mark, sum) = unsafe { (marks.at(body), stresses.at(body)) };
            let force = if side == 0 { -force[lane] } else { force[lane] };
            mark.0 = (V::Row::load_array(simd, mark.0) + force).to_array();
            sum.0 = (V::Row::load_array(simd, sum.0) + stress[lane]).to_array();
        }
    }
}

/// Grows each impulse by its nodes' scaling. The impulse of one sweep ago gets the same change, so
/// that momentum goes on as before. With `kept`, it takes the last scaling back but for that share.
/// Returns what the springs add to the objective's second derivative along the change, J.
///
/// # Safety
/// As for [`measure`].
#[inline(always)]
pub(super) unsafe fn scale<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    tile: &mut Tile<V::Element, W>,
    bodies: SharedBodies<V::Element>,
    notes: &Notes<V::Element>,
    kept: Option<f64>,
) -> f64 {
    let (marks, zero) = (notes.marks.share(), V::splat(simd, V::Element::ZERO));
    let mut curvature = zero;
    for i in 0..tile.batches.len() {
        let batch = &mut tile.batches[i];
        let mut scalings = [V::Element::ZERO; W];
        for lane in 0..W {
            let [first, second] = &batch.bodies[lane];
            // SAFETY: the caller's promise.
            let sum = unsafe { marks.at(first).0[SCALING] + marks.at(second).0[SCALING] };
            scalings[lane] = sum * share::<V::Element>(batch.sides(lane), notes.node_count);
        }
        let mut scaling = V::from_slice(simd, &scalings);
        if let Some(kept) = kept {
            scaling = scaling * V::Element::nearest(kept - 1.0) / (scaling + V::Element::ONE);
        }
        let mut changes = [grow(simd, &mut batch.impulse, &mut batch.earlier, scaling); 2];
        if let Some(resistances) = tile.details.resistances.get_mut(i) {
            changes[1] = grow(simd, &mut resistances.impulse, &mut resistances.earlier, scaling);
        }
        // SAFETY: the caller's promise.
        let mass = unsafe { apply(simd, batch, (&tile.details, i), bodies, changes) };
        if let Some(springs) = tile.details.springs.get(i) {
            curvature += dot(changes[0], changes[0]) * V::from_slice(simd, &springs.compliance[0]) * mass;
        }
    }
    curvature.reduce_sum().to_f64()
}

/// Adds `scaling` times the impulse to it and to the earlier one, and returns that change.
#[inline(always)]
fn grow<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    impulse: &mut [[V::Element; W]; 3],
    earlier: &mut [[V::Element; W]; 3],
    scaling: V,
) -> [V; 3] {
    let (present, past): ([V; 3], [V; 3]) = (load(simd, impulse), load(simd, earlier));
    let mut change = present;
    for axis in 0..3 {
        let grown = present[axis].mul_add(scaling, present[axis]);
        // The change as it was rounded, so that the bodies stay true to the impulses.
        change[axis] = grown - present[axis];
        grown.store_slice(&mut impulse[axis]);
        (past[axis] + change[axis]).store_slice(&mut earlier[axis]);
    }
    change
}
