//! Sums the contact impulses on tracked bodies.

use std::collections::BTreeMap;

use conestep_math::DVec3;
use conestep_solver::ContactGroup;
use rayon::prelude::*;

use super::assemble::WallContact;
use super::bodies::Bodies;
use crate::kinematic::Walls;
use crate::model::Model;
use crate::{BodyId, Wrench};

/// Impulse, N·s, and angular impulse about the body's origin, N·m·s, since a step.
#[derive(Clone, Copy, Debug, Default)]
struct Sum {
    impulse: DVec3,
    angular_impulse: DVec3,
    since: u64,
}

#[derive(Debug)]
pub(super) struct Tracker {
    /// By the tracked bodies' ids, which are also their groups.
    sums: BTreeMap<u32, Sum>,
}

impl Tracker {
    pub(super) fn new(model: &Model) -> Self {
        let tracked = (0..).zip(&model.groups).filter(|(_, group)| group.tracked);
        Self { sums: tracked.map(|(index, _)| (index, Sum::default())).collect() }
    }

    /// Adds the last solve's impulses, in an order that does not depend on the threads.
    pub(super) fn add(&mut self, model: &Model, bodies: &Bodies, notes: &[Vec<WallContact>], walls: &Walls) {
        if self.sums.is_empty() {
            return;
        }
        let any_free = self.sums.keys().any(|&index| bodies.slot_of_named(index as usize).is_some());
        let of_group = |(group, notes): (&ContactGroup, &Vec<WallContact>)| {
            // Each is a body, an impulse on it, and the lever from its origin.
            let mut pushes = Vec::new();
            for note in notes {
                let owner = walls.owners[note.surface as usize];
                if model.groups[owner.body as usize].tracked {
                    pushes.push((
                        owner.body,
                        -group.contacts()[note.index as usize].impulse(),
                        owner.offset + note.lever,
                    ));
                }
            }
            for contact in if any_free { group.contacts() } else { &[] } {
                for (slot, sign) in
                    contact.first().map(|first| (first, -1.0)).into_iter().chain([(contact.second(), 1.0)])
                {
                    if model.groups[bodies.groups[slot] as usize].tracked {
                        let lever = contact.normal() * (-sign * bodies.spheres[slot].radius());
                        pushes.push((bodies.groups[slot], sign * contact.impulse(), lever));
                    }
                }
            }
            pushes
        };
        let pushes: Vec<_> = (bodies.problem.groups(), notes).into_par_iter().map(of_group).collect();
        for (body, impulse, lever) in pushes.into_iter().flatten() {
            if let Some(sum) = self.sums.get_mut(&body) {
                sum.impulse += impulse;
                sum.angular_impulse += lever.cross(impulse);
            }
        }
    }

    /// The mean since the last call, given the number of steps so far and their length.
    pub(super) fn take(&mut self, id: BodyId, steps: u64, step: f64) -> Option<Wrench> {
        let sum = self.sums.get_mut(&u32::try_from(id.0).ok()?)?;
        let Sum { impulse, angular_impulse, since } =
            std::mem::replace(sum, Sum { since: steps, ..Sum::default() });
        let duration = (steps - since).max(1) as f64 * step;
        Some(Wrench { force: impulse / duration, torque: angular_impulse / duration })
    }
}
