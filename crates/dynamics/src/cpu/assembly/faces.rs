//! Friction against twisting, for two faces that meet.
//!
//! Their contacts lie on the outline of the patch, where friction has a longer lever than it has under an even pressure.
//! The force F and the torque T that a patch withstands are taken to lie on an ellipse, (F / μN)² + (T / μNr)² = 1. The
//! points' friction is lowered so that their ellipse meets the true one in the direction of the last step's load.

use std::hint::select_unpredictable;
use std::ops::Range;

use conestep_math::DVec3;
use conestep_solver::tuning::{NOTABLE_TWIST, SAME_FACE, TOUCHING, TWISTING};
use conestep_solver::{Contact, ContactGroup};

use crate::cpu::contacts::builder::{ContactBuilder, Side};
use crate::cpu::context::StepContext;
use crate::cpu::manifolds::notes::ContactNotes;

/// The mean distance from the middle of a patch over that of its corners, for a line and each regular polygon up to seven
/// corners. Eight or more stand for a circle.
const MEAN_LEVERS: [f64; 7] = [0.5, 0.46, 0.541, 0.585, 0.608, 0.623, 2.0 / 3.0];

impl ContactBuilder<'_> {
    /// For a group that has just been filled, and holds the last step's impulses.
    pub(crate) fn even_out(&self, group: &mut ContactGroup, notes: &ContactNotes) {
        for (contacts, size) in notes.manifolds.sized_spans().filter(|span| span.0.len() > 1) {
            let (mut loaded, mut sample) = (0, contacts.start);
            for (index, contact) in contacts.clone().zip(&group.contacts()[contacts.clone()]) {
                sample = select_unpredictable(loaded == 0, index, sample);
                loaded += usize::from(contact.is_loaded());
            }
            if loaded > 1 {
                let contact = &group.contacts()[sample];
                let first = notes.first_side(contact, sample);
                if self.is_twisted(first, contact, size) {
                    self.even_out_face(group, contacts, *contact, size);
                }
            }
        }
    }

    /// Whether the two turn about the normal, or a load or a joint may make them. Other faces hold only the twist that
    /// is locked into a stack, and friction that followed it would keep the stack astir. `size` is the smaller diameter, m.
    fn is_twisted(&self, first: Side, sample: &Contact, size: f64) -> bool {
        let (StepContext { model, walls, speed_scale, .. }, second) = (self.context, sample.second());
        let spin = |side: Side| match side {
            Side::Body(slot) => self.before[slot].angular_velocity(),
            Side::Wall { surface, .. } => walls.surfaces.list()[surface].turn() / model.step,
        };
        let twist = sample.normal().dot(spin(Side::Body(second)) - spin(first));
        let is_forced = |slot: usize| model.groups[self.groups[slot] as usize].is_forced;
        twist.abs() * size > TWISTING * speed_scale
            || is_forced(second)
            || first.body().is_some_and(is_forced)
    }

    fn even_out_face(&self, group: &mut ContactGroup, contacts: Range<usize>, sample: Contact, size: f64) {
        let (normal, near) = (sample.normal(), TOUCHING * size / self.context.model.step);
        let is_on_face =
            |it: &Contact| it.normal().dot(normal) > SAME_FACE && (it.is_loaded() || it.bias() <= near);
        let points = || {
            let on_face = contacts.clone().filter(|&index| is_on_face(&group.contacts()[index]));
            on_face.map(|index| {
                let (impulse, lever) =
                    (group.contacts()[index].impulse(), group.levers(index).unwrap_or_default()[1]);
                (impulse, (impulse.dot(normal) + group.cohesion(index)).max(0.0), lever)
            })
        };
        let (mut force, mut load, mut middle, mut torque, mut count) =
            (DVec3::ZERO, 0.0, DVec3::ZERO, DVec3::ZERO, 0);
        for (impulse, pressing, lever) in points() {
            (force, load, middle, count) =
                (force + impulse, load + pressing, middle + pressing * lever, count + 1);
            torque += lever.cross(impulse);
        }
        if count < 2 || load <= 0.0 {
            return;
        }
        middle /= load;
        let radius =
            points().map(|(_, pressing, lever)| pressing * lever.distance(middle)).sum::<f64>() / load;
        let share = MEAN_LEVERS[(count - 2).min(MEAN_LEVERS.len() - 1)];
        let sliding = force.reject_from_normalized(normal).length_squared();
        let twisting = (normal.dot(torque - middle.cross(force)) / radius).powi(2);
        let needed = sliding + twisting / (share * share);
        if radius > TOUCHING * size
            && needed > (NOTABLE_TWIST * sample.friction() * load).powi(2)
            && self.is_filled(group, &sample, contacts.start, middle)
        {
            let factor = ((sliding + twisting) / needed).sqrt();
            for index in contacts {
                if is_on_face(&group.contacts()[index]) {
                    group.set_friction(index, factor * group.contacts()[index].friction());
                }
            }
        }
    }

    /// Whether the free sides have a face in the `middle` of a patch, which is given from the second's centre of mass. A
    /// ring has none, and nor has a table on its legs. `index` is that of any of their contacts.
    fn is_filled(&self, group: &ContactGroup, sample: &Contact, index: usize, middle: DVec3) -> bool {
        /// The face is looked for at this depth, as a share of the size.
        const DEPTH: f64 = 3.0 * TOUCHING;
        let levers = group.levers(index).unwrap_or_default();
        let is_solid = |slot: usize, lever: DVec3, inward: f64| {
            self.template(slot).is_some_and(|template| {
                let scale = template.radius / self.spheres[slot].radius();
                let point = lever * scale + sample.normal() * (inward * DEPTH * template.size);
                template.shape.is_convex()
                    || (!template.is_rounded
                        && template
                            .shape
                            .contains(template.center + self.rotations[slot].conjugate() * point))
            })
        };
        is_solid(sample.second(), middle, 1.0)
            && sample.first().is_none_or(|first| is_solid(first, middle + levers[0] - levers[1], -1.0))
    }
}
