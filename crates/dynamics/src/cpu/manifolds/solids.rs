//! The shaped bodies at their places, and bounds on how far their motion can close a gap.

use std::borrow::Cow;

use conestep_collision::{Placed, Sphere};
use conestep_math::glam::{Vec3, Vec3A};
use conestep_math::{DQuat, DVec3, Pose};
use conestep_solver::tuning::STRAY;
use rayon::prelude::*;

use crate::cpu::bodies::spin::{Moments, turn_in_step};
use crate::cpu::bodies::{BODIES_PER_TASK, NO_SLOT};
use crate::cpu::contacts::builder::{ContactBuilder, StepContext};

/// A free body, with its centre of mass at zero.
#[derive(Clone, Copy)]
pub(crate) struct Solid<'a> {
    pub(crate) placed: Placed<'a>,
    /// The body's origin, m.
    pub(crate) origin: DVec3,
}

/// One body's motion in the step. Lengths are metres.
#[derive(Clone, Copy, Default)]
pub(crate) struct Motion {
    travel: Vec3A,
    /// The rotation vector times the bounding radius. A ball's turning changes no gap, and is left out.
    swing: Vec3A,
    /// The lengths of those two, and the angle of the turn, rad.
    distance: f32,
    arc: f32,
    angle: f32,
    /// The diameter of a ball of equal volume.
    size: f32,
}

impl Motion {
    /// All that is known of the walls is how far they can move.
    pub(crate) fn of_walls(sweep: f32) -> Self {
        Self { arc: sweep, size: f32::INFINITY, ..Self::default() }
    }

    fn new(travel: DVec3, turn: DVec3, radius: f64, size: f64) -> Self {
        let (travel, swing) = (travel.as_vec3a(), (turn * radius).as_vec3a());
        let arc = swing.length();
        Self { travel, swing, distance: travel.length(), arc, angle: arc / radius as f32, size: size as f32 }
    }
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

impl<'a> Solids<'a> {
    pub(crate) fn new(builder: ContactBuilder<'a>) -> Self {
        let (model, mut slots) = (builder.context.model, Vec::new());
        let size_over_radius =
            |slot: u32| builder.form(slot as usize).map_or(0.0, |form| form.size / form.radius);
        let mut places = vec![NO_SLOT; if model.uses.shapes { builder.rotations.len() } else { 0 }];
        for (place, slot) in
            places.iter_mut().zip(0..).filter(|&(_, slot)| builder.form(slot as usize).is_some())
        {
            *place = slots.len() as u32;
            slots.push(slot);
        }
        let motion = |&slot: &u32| {
            let (node, radius) = (&builder.nodes[slot as usize], builder.spheres[slot as usize].radius());
            Motion::new(
                node.velocity() * model.step,
                node.angular_velocity() * model.step,
                radius,
                radius * size_over_radius(slot),
            )
        };
        let motions = slots.par_iter().with_min_len(BODIES_PER_TASK).map(motion).collect();
        Self { builder, slots, places, motions, solids: Vec::new() }
    }

    /// For when most of them will be looked at.
    pub(crate) fn place_all(&mut self) {
        let slots = self.slots.par_iter().with_min_len(BODIES_PER_TASK);
        self.solids = slots.map(|&slot| self.place(slot as usize)).collect();
    }

    fn turn(&self, slot: usize) -> DVec3 {
        self.builder.nodes[slot].angular_velocity() * self.builder.context.model.step
    }

    #[inline(always)]
    fn at_rest(&self, slot: usize, rotation: DQuat) -> Solid<'a> {
        let radius = self.builder.spheres[slot].radius();
        let Some(form) = self.builder.form(slot) else {
            return Solid { placed: Placed::sphere(Sphere::new(DVec3::ZERO, radius)), origin: DVec3::ZERO };
        };
        let origin = form.origin(rotation, radius);
        Solid {
            placed: Placed::new(&form.shape, Pose::new(origin, rotation)).with_scale(radius / form.radius),
            origin,
        }
    }

    fn place(&self, slot: usize) -> Solid<'a> {
        let Solid { placed, origin } = self.at_rest(slot, self.builder.rotations[slot]);
        let turn = if self.builder.form(slot).is_some() { self.turn(slot) } else { DVec3::ZERO };
        Solid { placed: placed.with_motion(self.builder.travel(slot) + turn.cross(origin), turn), origin }
    }

    /// As the step would leave it, if its centre of mass stayed.
    pub(crate) fn turned(&self, slot: usize) -> Solid<'a> {
        let (builder, node, rotation) =
            (&self.builder, &self.builder.nodes[slot], self.builder.rotations[slot]);
        let radius = builder.spheres[slot].radius();
        let moments = builder.form(slot).and_then(|form| Moments::of(form, rotation, node.mass(), radius));
        let turn = turn_in_step(moments, node.angular_velocity(), builder.context.model.step);
        self.at_rest(slot, (turn * rotation).normalize())
    }

    #[inline(always)]
    pub(crate) fn get(&self, slot: usize) -> Cow<'_, Solid<'a>> {
        self.solids
            .get(self.places[slot] as usize)
            .map_or_else(|| Cow::Owned(self.place(slot)), Cow::Borrowed)
    }

    #[inline(always)]
    pub(crate) fn motion(&self, slot: usize) -> Motion {
        self.motions.get(self.places[slot] as usize).copied().unwrap_or_else(|| {
            let radius = self.builder.spheres[slot].radius();
            Motion::new(self.builder.travel(slot), DVec3::ZERO, radius, 2.0 * radius)
        })
    }
}

/// The motions of a manifold's first and second side. An axis of zero stands for any direction.
pub(crate) struct Relative(pub(crate) [Motion; 2]);

impl Relative {
    /// The smaller diameter.
    #[inline(always)]
    pub(crate) fn size(&self) -> f64 {
        let [a, b] = &self.0;
        f64::from(if a.size < b.size { a.size } else { b.size })
    }

    /// What touches are sought with.
    #[inline(always)]
    pub(crate) fn margin(&self, context: &StepContext) -> f32 {
        let [a, b] = &self.0;
        (context.least_margin * self.size() + context.model.uses.bridge) as f32
            + STRAY * (a.distance + a.arc + b.distance + b.arc)
    }

    /// The solver takes each point to move in a straight line, and each face to keep its direction.
    /// This is about the most overlap that one step of turning leaves on that account.
    #[inline(always)]
    pub(crate) fn lag(&self) -> f64 {
        let [a, b] = &self.0;
        0.5 * f64::from((a.angle + b.angle) * self.movement())
    }

    /// How far the step moves any point of one side against the other, or against its own centre.
    #[inline(always)]
    pub(crate) fn movement(&self) -> f32 {
        let [a, b] = &self.0;
        a.arc + b.arc + a.travel.distance(b.travel)
    }

    #[inline(always)]
    fn swing(&self, axis: Vec3A) -> f32 {
        let [a, b] = [self.0[0].swing.cross(axis), self.0[1].swing.cross(axis)];
        // No less than the sum of the two lengths, and one square root.
        (2.0 * (a * a + b * b).element_sum()).sqrt().min(self.0[0].arc + self.0[1].arc)
    }

    /// The most by which the two motions together close a gap along an axis.
    #[inline(always)]
    pub(crate) fn closing(&self, axis: Vec3) -> f32 {
        let ([a, b], axis) = (&self.0, Vec3A::from(axis));
        if axis == Vec3A::ZERO {
            return self.movement();
        }
        self.swing(axis) + axis.dot(a.travel - b.travel)
    }

    /// The same if either side may be stopped.
    #[inline(always)]
    pub(crate) fn reach(&self, axis: Vec3) -> f32 {
        let ([a, b], axis) = (&self.0, Vec3A::from(axis));
        if axis == Vec3A::ZERO {
            return a.arc + b.arc + a.distance + b.distance;
        }
        self.swing(axis) + axis.dot(a.travel).max(0.0) - axis.dot(b.travel).min(0.0)
    }
}
