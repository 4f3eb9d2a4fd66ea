//! Takes the [readings](Readings) that a solve is judged by.

use conestep_solver::ContactGroup;
use conestep_solver::tuning::IMPACT_ALLOWANCE;
use rayon::prelude::*;

use crate::cpu::bodies::{BODIES_PER_TASK, Bodies};
use crate::cpu::context::StepContext;
use crate::cpu::manifolds::notes::ContactNotes;
use crate::model::{Model, Role};
use crate::step::{Limits, Readings};

impl Bodies {
    /// This rank's part. See [`Stages::read`](crate::step::Stages::read) for `strong`. `parts` is spare memory.
    pub(crate) fn read(
        &self,
        (context, limits): (StepContext, &Limits),
        notes: &[ContactNotes],
        strong: Option<f64>,
        parts: &mut Vec<Readings>,
    ) -> Readings {
        // Fixed chunks, added in order, give the same bits on any number of threads.
        let starts = (0..self.own()).into_par_iter().step_by(BODIES_PER_TASK);
        let of_bodies = starts
            .map(|start| self.read_bodies(context.model, start..self.own().min(start + BODIES_PER_TASK)));
        let groups = (self.problem.groups(), notes).into_par_iter();
        let of_contacts =
            groups.map(|(group, notes)| self.read_contacts((context, limits), group, notes, strong));
        of_bodies.chain(of_contacts).collect_into_vec(parts);
        parts.drain(..).fold(Readings::default(), Readings::merged)
    }

    fn read_bodies(&self, model: &Model, slots: std::ops::Range<usize>) -> Readings {
        let (mut readings, mut fastest, mut farthest) = (Readings::default(), 0.0f64, 0.0f64);
        for slot in slots {
            let (node, before) = (&self.nodes()[slot], &self.before[slot]);
            let (change, square) = (node.velocity() - before.velocity(), node.velocity().length_squared());
            readings.mass += before.mass();
            readings.kinetic_energy += 0.5 * node.mass() * square;
            readings.scaled_force += change * (node.mass() - before.mass());
            fastest = fastest.max(before.velocity().length_squared());
            if model.role(self.groups[slot]) == Role::Loose {
                readings.heaviest = readings.heaviest.max(before.mass());
                readings.inertial_force += change * before.mass();
                let gained = square - before.velocity().length_squared();
                farthest = farthest.max(gained / self.spheres[slot].radius().powi(2));
            }
        }
        readings.inertial_force /= model.step;
        readings.scaled_force /= model.step;
        Readings { fastest: fastest.sqrt(), gained_travel: farthest.sqrt() * model.step, ..readings }
    }

    fn read_contacts(
        &self,
        (context, limits): (StepContext, &Limits),
        group: &ContactGroup,
        notes: &ContactNotes,
        strong: Option<f64>,
    ) -> Readings {
        let (mut readings, contacts, step) = (Readings::default(), group.contacts(), context.model.step);
        let force = |index: usize| contacts[index].impulse().dot(contacts[index].normal()) / step;
        for index in notes.walls.iter().map(|note| note.index as usize) {
            readings.wall_force += force(index).abs();
            readings.fastest = readings.fastest.max(group.wall_velocity(index).length());
        }
        for index in group.limited().filter(|&index| force(index) > 0.0) {
            let Some(weaker) = self.weaker((context, limits), (&contacts[index], notes, index), 1) else {
                continue;
            };
            readings.yielding += u64::from(group.is_yielding(index));
            if weaker.is_pinch {
                readings.pressed += 1;
                readings.log_stress +=
                    libm::log2(force(index) / self.size(context.model, weaker.slot).powi(2));
                readings.pinched += u64::from(group.is_yielding(index));
                readings.pinch_force += if group.is_yielding(index) { force(index) } else { 0.0 };
            }
        }
        let Some(strong) = strong else { return readings };
        for (index, contact) in contacts.iter().enumerate() {
            let opening = self.opening(self.nodes(), group, index) + contact.bias();
            let allowed = IMPACT_ALLOWANCE * contact.speed_tolerance();
            if opening < -allowed && !group.is_yielding(index) {
                let slots = contact.first().into_iter().chain([contact.second()]);
                let size = slots.map(|slot| self.size(context.model, slot)).fold(f64::INFINITY, f64::min);
                readings.closing = readings.closing.max(-opening * step / size);
            }
            readings.added_energy += force(index).max(0.0) * step * (opening - allowed).max(0.0);
            readings.strong += u64::from(contact.is_loaded() && force(index) >= strong);
        }
        readings
    }
}
