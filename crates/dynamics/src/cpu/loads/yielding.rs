//! The greatest forces of contacts: by a crushing strength, or by the [limits](crate::step::Limits) of a pinch.

use conestep_math::DVec3;
use conestep_solver::tuning::{DEEPEST_APPROACH, TOUCHING};
use conestep_solver::{Contact, ContactGroup, Node};
use rayon::prelude::*;

use crate::cpu::bodies::Bodies;
use crate::cpu::contacts::builder::{levers_of, point_velocity};
use crate::cpu::context::StepContext;
use crate::cpu::manifolds::notes::ContactNotes;
use crate::model::Role;
use crate::model::hertz::Hertz;
use crate::step::Limits;

/// A contact that holds its greatest impulse.
pub(crate) struct Yield {
    /// Of the side that gives way.
    pub(crate) slot: usize,
    /// How much deeper than its dent the step leaves it pressed in, m.
    pub(crate) travel: f64,
}

/// The side of a contact that would give way first.
#[derive(Clone, Copy)]
pub(crate) struct Weaker {
    pub(crate) slot: usize,
    /// At which it does, N.
    force: f64,
    /// Whether that is the limit of a pinch, and no strength.
    pub(crate) is_pinch: bool,
    /// An elastic approach, m, and the force that makes it, N.
    softness: (f64, f64),
}

const RIGID: (f64, f64) = (0.0, 1.0);

impl Bodies {
    /// Which side of a contact gives way, if either can. So many `points` share a strength.
    #[inline]
    pub(crate) fn weaker(
        &self,
        (context, limits): (StepContext, &Limits),
        (contact, notes, index): (&Contact, &ContactNotes, usize),
        points: usize,
    ) -> Option<Weaker> {
        let (model, slots) = (context.model, [contact.first(), Some(contact.second())]);
        let groups =
            [notes.first_side(contact, index).group(context, &self.groups), self.groups[contact.second()]];
        let (law, roles) = (model.law(|| groups), groups.map(|group| model.role(group)));
        let of_side = |side: usize| {
            let slot = slots[side].filter(|_| roles[side] == Role::Loose)?;
            let size = self.size(model, slot);
            let strength =
                (law.weakness[side] > 0.0).then(|| size * size / (law.weakness[side] * points as f64));
            if law.compliance[0] > 0.0 && roles[1 - side] != Role::Loose {
                let deepest = DEEPEST_APPROACH * self.thickness(model, slot);
                let most =
                    Hertz { compliance: law.compliance, radius: 0.5 * size, force: 0.0 }.force_at(deepest);
                let force = strength.map_or(most, |strength| strength.min(most));
                return Some(Weaker { slot, force, is_pinch: false, softness: (deepest, most) });
            } else if let Some(force) = strength {
                return Some(Weaker { slot, force, is_pinch: false, softness: RIGID });
            }
            let may_pinch =
                roles[1 - side] == Role::Machine || (roles[1 - side] == Role::Fixed && limits.at_fixed);
            may_pinch.then(|| {
                let force = limits.force(self.strains[slot].dent > 0.0, size, self.before[slot].mass());
                Weaker { slot, force, is_pinch: true, softness: RIGID }
            })
        };
        // On a tie the higher id gives way, whatever the slots are.
        let is_weaker = |a: &Weaker, b: &Weaker| (a.force, self.ids[b.slot]) < (b.force, self.ids[a.slot]);
        match [of_side(0), of_side(1)] {
            [Some(first), Some(second)] => Some(if is_weaker(&first, &second) { first } else { second }),
            [first, second] => first.or(second),
        }
    }

    /// Gives each contact that can yield its greatest impulse.
    pub(crate) fn limit(&mut self, context: StepContext, limits: &Limits, notes: &[ContactNotes]) {
        let model = context.model;
        let of_group = |bodies: &Self, group: &mut ContactGroup, notes: &ContactNotes| {
            let points = if model.uses.crushing {
                bodies.points_by_contact(context, group, notes)
            } else {
                Vec::new()
            };
            let is_machine = |slot: usize| model.role(bodies.groups[slot]) == Role::Machine;
            let limit = |group: &mut ContactGroup, index: usize| {
                let (contact, points) = (&group.contacts()[index], points.get(index).copied().unwrap_or(1));
                if let Some(weaker) = bodies.weaker((context, limits), (contact, notes, index), points) {
                    group.set_greatest_impulse(index, weaker.force * model.step);
                }
            };
            notes.walls.iter().for_each(|note| limit(group, note.index as usize));
            for index in
                0..if model.uses.crushing || model.uses.free_machines { group.contacts().len() } else { 0 }
            {
                let contact = &group.contacts()[index];
                let may_yield =
                    |first| model.uses.crushing || is_machine(first) || is_machine(contact.second());
                if contact.first().is_some_and(may_yield) {
                    limit(group, index);
                }
            }
        };
        self.with_contacts(|bodies, groups| {
            (groups, notes).into_par_iter().for_each(|it| of_group(bodies, it.0, it.1))
        });
    }

    /// For each contact of shapes, the number of points at which its two bodies are nearest. Empty for balls.
    fn points_by_contact(
        &self,
        context: StepContext,
        group: &ContactGroup,
        notes: &ContactNotes,
    ) -> Vec<usize> {
        let (manifolds, mut points) = (&notes.manifolds, vec![1; notes.manifolds.gaps.len()]);
        let first_group =
            |index: usize| notes.first_side(&group.contacts()[index], index).group(context, &self.groups);
        for manifold in &manifolds.list {
            let slack = (TOUCHING * self.size(context.model, manifold.slots[0] as usize)) as f32;
            for index in manifolds.contacts(manifold) {
                let gaps = || {
                    let same_pair =
                        manifolds.contacts(manifold).filter(|&it| first_group(it) == first_group(index));
                    same_pair.map(|it| manifolds.gaps[it])
                };
                let nearest = gaps().fold(f32::INFINITY, f32::min).max(0.0);
                points[index] = gaps().filter(|&gap| gap <= nearest + slack).count();
            }
        }
        points
    }

    /// The speed at which the contact with this index opens by the velocities of these nodes, m/s.
    pub(crate) fn opening(&self, nodes: &[Node], group: &ContactGroup, index: usize) -> f64 {
        let (contact, levers) = (&group.contacts()[index], levers_of(group, index, &self.spheres));
        let first: DVec3 =
            contact.first().map_or(group.wall_velocity(index), |it| point_velocity(&nodes[it], levers[0]));
        contact.normal().dot(point_velocity(&nodes[contact.second()], levers[1]) - first)
    }

    /// This rank's contacts that yield in the last solve.
    pub(crate) fn yields(&self, context: StepContext, limits: &Limits, notes: &[ContactNotes]) -> Vec<Yield> {
        let of_group = |(group, notes): (&ContactGroup, &ContactNotes)| {
            let describe = |index: usize| {
                let contact = &group.contacts()[index];
                let Weaker { slot, softness, .. } =
                    self.weaker((context, limits), (contact, notes, index), 1)?;
                let force = contact.impulse().dot(contact.normal()) / context.model.step;
                let approach = softness.0 * libm::cbrt(force / softness.1).powi(2);
                let closing = -self.opening(self.nodes(), group, index) - contact.bias().max(0.0);
                Some(Yield { slot, travel: approach + closing * context.model.step })
            };
            group.limited().filter(|&index| group.is_yielding(index)).filter_map(describe).collect::<Vec<_>>()
        };
        (self.problem.groups(), notes).into_par_iter().flat_map_iter(of_group).collect()
    }
}
