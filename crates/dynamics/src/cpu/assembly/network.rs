//! The loaded contacts of a step, with their forces.

use conestep_math::DVec3;
use conestep_solver::ContactGroup;
use rayon::prelude::*;

use crate::cpu::bodies::Bodies;
use crate::cpu::contacts::builder::levers_of;
use crate::cpu::context::StepContext;
use crate::cpu::manifolds::notes::ContactNotes;
use crate::{BodyId, ContactForce};

/// Lists the last solve's loaded contacts, in an order that does not depend on the threads.
pub(crate) fn record(
    context: StepContext,
    bodies: &Bodies,
    notes: &[ContactNotes],
    forces: &mut Vec<ContactForce>,
) {
    let of_group = |(group, notes): (&ContactGroup, &ContactNotes)| {
        let contacts = group.contacts().iter().zip(notes.by_contact()).enumerate();
        let loaded =
            contacts.filter(|(_, (contact, _))| contact.is_loaded()).map(|(index, (contact, wall))| {
                let (mut levers, second) = (levers_of(group, index, &bodies.spheres), contact.second());
                let wall = wall.map(|wall| (context.walls.owners[wall.surface as usize], wall));
                let first = match wall {
                    Some((owner, wall)) => {
                        levers[0] = owner.offset + wall.lever;
                        owner.body.into()
                    }
                    None => contact.first().map_or(0, |first| bodies.ids[first]),
                };
                let point: DVec3 = bodies.spheres[second].center() + levers[1];
                ContactForce {
                    bodies: [BodyId(first), BodyId(bodies.ids[second])],
                    point: context.model.periodicity.wrap(point),
                    normal: contact.normal().as_vec3(),
                    force: contact.impulse() / context.model.step,
                    levers,
                    wall_feature: wall.map(|(owner, wall)| [owner.part, wall.feature]),
                }
            });
        loaded.collect::<Vec<_>>()
    };
    forces.clear();
    forces.par_extend((bodies.problem.groups(), notes).into_par_iter().flat_map_iter(of_group));
}
