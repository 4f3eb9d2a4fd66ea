//! The shaped bodies at their places, and bounds on how far their motion can close a gap.

use std::borrow::Cow;

use conestep_collision::{Placed, Sphere};
use conestep_math::glam::{Vec3, Vec3A};
use conestep_math::{DQuat, DVec3, Pose};
use conestep_solver::tuning::STRAY;
use rayon::prelude::*;

use super::bodies::{BODIES_PER_TASK, NO_SLOT};
use super::maker::{Maker, Stage};
use super::spin::{Moments, turn_in_step};

/// A free body, with its centre of mass at zero.
#[derive(Clone, Copy)]
pub(super) struct Solid<'a> {
    pub(super) placed: Placed<'a>,
    /// The body's origin, m.
    pub(super) origin: DVec3,
}

/// One body's motion in the step. Lengths are metres.
#[derive(Clone, Copy, Default)]
pub(super) struct Motion {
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
    pub(super) fn of_walls(sweep: f32) -> Self {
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
pub(super) struct Solids<'a> {
    maker: Maker<'a>,
    /// The shaped bodies' slots, and for each slot its place among them, or [`NO_SLOT`] for a ball.
    slots: Vec<u32>,
    places: Vec<u32>,
    motions: Vec<Motion>,
    /// Empty until [`Solids::place_all`].
    solids: Vec<Solid<'a>>,
}

impl<'a> Solids<'a> {
    pub(super) fn new(maker: Maker<'a>) -> Self {
        let (model, mut slots) = (maker.stage.model, Vec::new());
        let size_over_radius =
            |slot: u32| maker.form(slot as usize).map_or(0.0, |form| form.size / form.radius);
        let mut places = vec![NO_SLOT; if model.uses.shapes { maker.rotations.len() } else { 0 }];
        for (place, slot) in
            places.iter_mut().zip(0..).filter(|&(_, slot)| maker.form(slot as usize).is_some())
        {
            *place = slots.len() as u32;
            slots.push(slot);
        }
        let motion = |&slot: &u32| {
            let (node, radius) = (&maker.nodes[slot as usize], maker.spheres[slot as usize].radius());
            Motion::new(
                node.velocity() * model.step,
                node.angular_velocity() * model.step,
                radius,
                radius * size_over_radius(slot),
            )
        };
        let motions = slots.par_iter().with_min_len(BODIES_PER_TASK).map(motion).collect();
        Self { maker, slots, places, motions, solids: Vec::new() }
    }

    /// For when most of them will be looked at.
    pub(super) fn place_all(&mut self) {
        let slots = self.slots.par_iter().with_min_len(BODIES_PER_TASK);
        self.solids = slots.map(|&slot| self.place(slot as usize)).collect();
    }

    fn turn(&self, slot: usize) -> DVec3 {
        self.maker.nodes[slot].angular_velocity() * self.maker.stage.model.step
    }

    #[inline(always)]
    fn at_rest(&self, slot: usize, rotation: DQuat) -> Solid<'a> {
        let radius = self.maker.spheres[slot].radius();
        let Some(form) = self.maker.form(slot) else {
            return Solid { placed: Placed::sphere(Sphere::new(DVec3::ZERO, radius)), origin: DVec3::ZERO };
        };
        let origin = form.origin(rotation, radius);
        Solid {
            placed: Placed::new(&form.shape, Pose::new(origin, rotation)).with_scale(radius / form.radius),
            origin,
        }
    }

    fn place(&self, slot: usize) -> Solid<'a> {
        let Solid { placed, origin } = self.at_rest(slot, self.maker.rotations[slot]);
        let turn = if self.maker.form(slot).is_some() { self.turn(slot) } else { DVec3::ZERO };
        Solid { placed: placed.with_motion(self.maker.travel(slot) + turn.cross(origin), turn), origin }
    }

    /// As the step would leave it, if its centre of mass stayed.
    pub(super) fn turned(&self, slot: usize) -> Solid<'a> {
        let (maker, node, rotation) = (&self.maker, &self.maker.nodes[slot], self.maker.rotations[slot]);
        let radius = maker.spheres[slot].radius();
        let moments = maker.form(slot).and_then(|form| Moments::of(form, rotation, node.mass(), radius));
        let turn = turn_in_step(moments, node.angular_velocity(), maker.stage.model.step);
        self.at_rest(slot, (turn * rotation).normalize())
    }

    #[inline(always)]
    pub(super) fn get(&self, slot: usize) -> Cow<'_, Solid<'a>> {
        self.solids
            .get(self.places[slot] as usize)
            .map_or_else(|| Cow::Owned(self.place(slot)), Cow::Borrowed)
    }

    #[inline(always)]
    pub(super) fn motion(&self, slot: usize) -> Motion {
        self.motions.get(self.places[slot] as usize).copied().unwrap_or_else(|| {
            let radius = self.maker.spheres[slot].radius();
            Motion::new(self.maker.travel(slot), DVec3::ZERO, radius, 2.0 * radius)
        })
    }
}

/// The motions of an encounter's first and second side. An axis of zero stands for any direction.
pub(super) struct Relative(pub(super) [Motion; 2]);

impl Relative {
    /// The smaller diameter.
    #[inline(always)]
    pub(super) fn size(&self) -> f64 {
        let [a, b] = &self.0;
        f64::from(if a.size < b.size { a.size } else { b.size })
    }

    /// What touches are sought with.
    #[inline(always)]
    pub(super) fn margin(&self, stage: &Stage) -> f32 {
        let [a, b] = &self.0;
        (stage.least_margin * self.size() + stage.model.uses.bridge) as f32
            + STRAY * (a.distance + a.arc + b.distance + b.arc)
    }

    /// The solver takes each point to move in a straight line, and each face to keep its direction.
    /// This is about the most overlap that one step of turning leaves on that account.
    #[inline(always)]
    pub(super) fn lag(&self) -> f64 {
        let [a, b] = &self.0;
        0.5 * f64::from((a.angle + b.angle) * self.movement())
    }

    /// How far the step moves any point of one side against the other, or against its own centre.
    #[inline(always)]
    pub(super) fn movement(&self) -> f32 {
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
    pub(super) fn closing(&self, axis: Vec3) -> f32 {
        let ([a, b], axis) = (&self.0, Vec3A::from(axis));
        if axis == Vec3A::ZERO {
            return self.movement();
        }
        self.swing(axis) + axis.dot(a.travel - b.travel)
    }

    /// The same if either side may be stopped.
    #[inline(always)]
    pub(super) fn reach(&self, axis: Vec3) -> f32 {
        let ([a, b], axis) = (&self.0, Vec3A::from(axis));
        if axis == Vec3A::ZERO {
            return a.arc + b.arc + a.distance + b.distance;
        }
        self.swing(axis) + axis.dot(a.travel).max(0.0) - axis.dot(b.travel).min(0.0)
    }
}
