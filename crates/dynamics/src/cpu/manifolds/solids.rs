//! The shaped bodies at their places, and with their motions.

use conestep_collision::{Placed, Sphere};
use conestep_math::cache::prefetch;
use conestep_math::lanes::native_level;
use conestep_math::wide::Wide;
use conestep_math::{DQuat, DVec3, Pose};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use rayon::prelude::*;

use super::motions::Motion;
use crate::cpu::bodies::NO_SLOT;
use crate::cpu::bodies::spin::{LANES, Spinning, Turns};
use crate::cpu::contacts::builder::ContactBuilder;

/// A turn that is only foreseen is found to this share, which leaves far less than any overlap that matters.
const FORESEEN: f64 = 1e-4;
/// The least number of shaped bodies that is worth handing to another thread.
const SOLIDS_PER_TASK: usize = 512;

/// A free body, with its centre of mass at zero.
#[derive(Clone, Copy)]
pub(crate) struct Solid<'a> {
    pub(crate) placed: Placed<'a>,
    /// The body's origin, m.
    pub(crate) origin: DVec3,
}

/// Worked out once for each shaped body, as each meets many. A bed of balls with a few among them
/// pays four bytes a ball.
pub(crate) struct Solids<'a> {
    builder: ContactBuilder<'a>,
    /// The shaped bodies' slots, and for each slot its place among them, or [`NO_SLOT`] for a ball.
    slots: Vec<u32>,
    places: Vec<u32>,
    motions: Vec<Motion>,
    /// Empty until [`Solids::place_all`].
    solids: Vec<Solid<'a>>,
}

/// The memory of [`Solids`], between their uses.
#[derive(Default)]
pub(crate) struct SpareSolids {
    slots: Vec<u32>,
    places: Vec<u32>,
    motions: Vec<Motion>,
    solids: Vec<Solid<'static>>,
}

impl std::fmt::Debug for SpareSolids {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("SpareSolids").finish_non_exhaustive()
    }
}

impl<'a> Solids<'a> {
    pub(crate) fn new(builder: ContactBuilder<'a>, spare: SpareSolids) -> Self {
        let (model, SpareSolids { mut slots, mut places, mut motions, solids }) =
            (builder.context.model, spare);
        let size_over_radius = |slot: u32| {
            builder.template(slot as usize).map_or(0.0, |template| template.size / template.radius)
        };
        slots.clear();
        places.clear();
        places.resize(if model.uses.shapes { builder.rotations.len() } else { 0 }, NO_SLOT);
        for (place, slot) in
            places.iter_mut().zip(0..).filter(|&(_, slot)| builder.template(slot as usize).is_some())
        {
            *place = slots.len() as u32;
            slots.push(slot);
        }
        let motion = |&slot: &u32| {
            let (node, radius) = (&builder.nodes[slot as usize], builder.spheres[slot as usize].radius());
            Motion::new(
                builder.relative_travel(slot as usize),
                node.angular_velocity() * model.step,
                radius,
                radius * size_over_radius(slot),
            )
        };
        slots.par_iter().with_min_len(SOLIDS_PER_TASK).map(motion).collect_into_vec(&mut motions);
        Self { builder, slots, places, motions, solids }
    }

    pub(crate) fn into_spare(self) -> SpareSolids {
        let Self { slots, places, motions, solids, .. } = self;
        // A list that is collected from another of the same layout takes over its memory.
        SpareSolids { slots, places, motions, solids: solids.into_iter().map_while(|_| None).collect() }
    }

    /// For when most of them will be looked at.
    pub(crate) fn place_all(&mut self) {
        let mut solids = std::mem::take(&mut self.solids);
        let slots = self.slots.par_iter().with_min_len(SOLIDS_PER_TASK);
        slots.map(|&slot| self.place(slot as usize)).collect_into_vec(&mut solids);
        self.solids = solids;
    }

    fn turn(&self, slot: usize) -> DVec3 {
        self.builder.nodes[slot].angular_velocity() * self.builder.context.model.step
    }

    #[inline(always)]
    pub(super) fn at_rest(&self, slot: usize, rotation: DQuat) -> Solid<'a> {
        let radius = self.builder.spheres[slot].radius();
        let Some(template) = self.builder.template(slot) else {
            return Solid { placed: Placed::sphere(Sphere::new(DVec3::ZERO, radius)), origin: DVec3::ZERO };
        };
        let origin = template.origin(rotation, radius);
        Solid {
            placed: Placed::new(&template.shape, Pose::new(origin, rotation))
                .with_scale(radius / template.radius),
            origin,
        }
    }

    #[inline(always)]
    pub(super) fn place(&self, slot: usize) -> Solid<'a> {
        let Solid { placed, origin } = self.at_rest(slot, self.builder.rotations[slot]);
        let turn = if self.builder.template(slot).is_some() { self.turn(slot) } else { DVec3::ZERO };
        Solid {
            placed: placed.with_motion(self.builder.relative_travel(slot) + turn.cross(origin), turn),
            origin,
        }
    }

    /// Gives each shaped body among these slots the rotation that the step would leave it with.
    pub(super) fn foresee(&self, slots: &[u32], rotations: &mut [DQuat]) {
        let (builder, mut bodies) = (&self.builder, [Spinning::STILL; LANES]);
        for (slots, rotations) in slots.chunks(LANES).zip(rotations.chunks_mut(LANES)) {
            for (body, &slot) in bodies.iter_mut().zip(slots).filter(|it| *it.1 != NO_SLOT) {
                let slot = slot as usize;
                if let Some(template) = builder.template(slot) {
                    *body = Spinning::new(
                        template,
                        builder.rotations[slot],
                        builder.nodes[slot].angular_velocity(),
                    );
                }
            }
            dispatch!(native_level(), simd => {
                let turns = Turns::of(Wide::new(f64x8::splat(simd, 0.0)), &bodies, builder.context.model.step, FORESEEN);
                for (lane, rotation) in (0..LANES).zip(rotations) {
                    *rotation = turns.rotation.lane(lane);
                }
            });
        }
    }

    /// Asks for what the touches and the contacts of two slots are made from to be brought into cache.
    #[inline(always)]
    pub(super) fn prefetch(&self, slots: [u32; 2]) {
        for slot in slots.map(|slot| slot as usize) {
            if let Some(&place) = self.places.get(slot) {
                prefetch(self.solids.as_ptr().wrapping_add(place as usize));
                prefetch(self.builder.nodes.as_ptr().wrapping_add(slot));
                prefetch(self.builder.before.as_ptr().wrapping_add(slot));
            }
        }
    }

    /// What [`Solids::place_all`] made of a shaped body.
    #[inline(always)]
    pub(super) fn placed(&self, slot: usize) -> Option<&Solid<'a>> {
        self.solids.get(self.places[slot] as usize)
    }

    #[inline(always)]
    pub(crate) fn motion(&self, slot: usize) -> Motion {
        self.motions.get(self.places[slot] as usize).copied().unwrap_or_else(|| {
            Motion::of_ball(self.builder.relative_travel(slot), self.builder.spheres[slot].radius())
        })
    }
}
