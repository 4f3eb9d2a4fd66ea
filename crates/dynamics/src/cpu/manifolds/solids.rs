//! The shaped bodies at their places, and bounds on how far their motion can close a gap.

use conestep_collision::{Placed, Sphere};
use conestep_math::glam::{Mat4, Vec3, Vec3A, Vec4};
use conestep_math::{DQuat, DVec3, Pose};
use conestep_solver::tuning::STRAY;
use rayon::prelude::*;

use crate::cpu::bodies::spin::{Moments, turn_in_step};
use crate::cpu::bodies::{BODIES_PER_TASK, NO_SLOT};
use crate::cpu::contacts::builder::{ContactBuilder, StepContext};

/// A turn that is only foreseen is found to this share, which leaves far less than any overlap that matters.
const FORESEEN: f64 = 1e-4;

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
    /// Its travel in the frame of the margins, and the length of that.
    travel: Vec4,
    /// Its rotation vector times its bounding radius, and the length of that. A ball's turning changes no gap, and is left out.
    swing: Vec4,
    /// The angle of its turn, rad; the diameter of a ball of equal volume; and 1 if it is a ball. Whole vectors are copied fastest.
    traits: Vec4,
}

impl Motion {
    /// All that is known of the walls is how far they can move.
    pub(crate) fn of_walls(sweep: f32) -> Self {
        Self { swing: Vec4::W * sweep, traits: Vec4::new(0.0, f32::INFINITY, 0.0, 0.0), ..Self::default() }
    }

    #[inline(always)]
    fn new(travel: DVec3, turn: DVec3, radius: f64, size: f64) -> Self {
        let (travel, swing) = (travel.as_vec3a(), (turn * radius).as_vec3a());
        let arc = swing.length();
        let (travel, swing) = (travel.extend(travel.length()), swing.extend(arc));
        Self { travel, swing, traits: Vec4::new(arc / radius as f32, size as f32, 0.0, 0.0) }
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
        let size_over_radius = |slot: u32| {
            builder.template(slot as usize).map_or(0.0, |template| template.size / template.radius)
        };
        let mut places = vec![NO_SLOT; if model.uses.shapes { builder.rotations.len() } else { 0 }];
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

    #[inline]
    pub(super) fn place(&self, slot: usize) -> Solid<'a> {
        let Solid { placed, origin } = self.at_rest(slot, self.builder.rotations[slot]);
        let turn = if self.builder.template(slot).is_some() { self.turn(slot) } else { DVec3::ZERO };
        Solid {
            placed: placed.with_motion(self.builder.relative_travel(slot) + turn.cross(origin), turn),
            origin,
        }
    }

    /// As the step would leave it, if its centre of mass stayed.
    pub(crate) fn turned(&self, slot: usize) -> Solid<'a> {
        let (builder, node, rotation) =
            (&self.builder, &self.builder.nodes[slot], self.builder.rotations[slot]);
        let radius = builder.spheres[slot].radius();
        let moments =
            builder.template(slot).and_then(|template| Moments::of(template, rotation, node.mass(), radius));
        let turn = turn_in_step(moments, node.angular_velocity(), builder.context.model.step, FORESEEN);
        self.at_rest(slot, (turn * rotation).normalize())
    }

    /// What [`Solids::place_all`] made of a shaped body.
    #[inline(always)]
    pub(super) fn placed(&self, slot: usize) -> Option<&Solid<'a>> {
        self.solids.get(self.places[slot] as usize)
    }

    #[inline(always)]
    pub(crate) fn motion(&self, slot: usize) -> Motion {
        self.motions.get(self.places[slot] as usize).copied().unwrap_or_else(|| {
            let radius = self.builder.spheres[slot].radius();
            let ball = Motion::new(self.builder.relative_travel(slot), DVec3::ZERO, radius, 2.0 * radius);
            Motion { traits: ball.traits + Vec4::Z, ..ball }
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
        a.traits.min(b.traits).y.into()
    }

    /// What touches are sought with.
    #[inline(always)]
    pub(crate) fn margin(&self, context: &StepContext) -> f32 {
        let [a, b] = &self.0;
        (context.least_margin * self.size() + context.model.uses.bridge) as f32
            + STRAY * (a.travel + a.swing + b.travel + b.swing).w
    }

    /// The solver takes each point to move in a straight line, and each face to keep its direction.
    /// This is about the most overlap that one step of turning leaves on that account.
    #[inline(always)]
    pub(crate) fn lag(&self) -> f64 {
        let [a, b] = &self.0;
        0.5 * f64::from((a.traits + b.traits).x * self.movement())
    }

    /// Whether turning may make the two slip by over this many metres in half a step.
    #[inline(always)]
    pub(crate) fn may_slip_by_turning(&self, notable: f64) -> bool {
        ((self.0[0].traits + self.0[1].traits).z > 0.0) | (self.lag() > notable)
    }

    /// How far the step moves any point of one side against the other, or against its own centre.
    #[inline(always)]
    pub(crate) fn movement(&self) -> f32 {
        let [a, b] = &self.0;
        (a.swing + b.swing).w + Vec3A::from_vec4(a.travel - b.travel).length()
    }

    /// Each side's travel along an axis, and the most that their turning moves points along it.
    #[inline(always)]
    fn along(&self, axis: Vec3) -> [f32; 3] {
        let [a, b] = &self.0;
        let parts = Mat4::from_cols(a.travel, b.travel, a.swing, b.swing).transpose();
        let along = parts.x_axis * axis.x + parts.y_axis * axis.y + parts.z_axis * axis.z;
        let across = parts.w_axis * parts.w_axis - along * along;
        // No less than the sum of the two lengths, and one square root.
        let (both, arcs) = ((2.0 * (across.z + across.w)).abs().sqrt(), parts.w_axis.z + parts.w_axis.w);
        [along.x, along.y, if both < arcs { both } else { arcs }]
    }

    /// The most by which the two motions together close a gap along an axis.
    #[inline(always)]
    pub(crate) fn closing(&self, axis: Vec3) -> f32 {
        if axis == Vec3::ZERO {
            return self.movement();
        }
        let [first, second, swing] = self.along(axis);
        swing + first - second
    }

    /// The same if either side may be stopped.
    #[inline(always)]
    pub(crate) fn reach(&self, axis: Vec3) -> f32 {
        if axis == Vec3::ZERO {
            let [a, b] = &self.0;
            return (a.travel + a.swing + b.travel + b.swing).w;
        }
        let [first, second, swing] = self.along(axis);
        swing + 0.5 * (first + first.abs() + second.abs() - second)
    }
}
