//! Sums the contact impulses on tracked bodies.

use std::collections::BTreeMap;

use conestep_math::DVec3;
use conestep_solver::ContactGroup;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::assemble::Notes;
use super::bodies::Bodies;
use super::maker::{Stage, levers_of};
use super::multirate::is_among;
use crate::model::Model;
use crate::{BodyId, Wrench};

/// Impulse, N·s, and angular impulse about the body's origin, N·m·s, since a step.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Sum {
    impulse: DVec3,
    angular_impulse: DVec3,
    since: u64,
}

/// Checkpoints store it as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tracker {
    /// By the tracked bodies' ids, which are also their groups.
    sums: BTreeMap<u32, Sum>,
}

impl Tracker {
    pub(super) fn new(model: &Model) -> Self {
        let tracked = (0..).zip(&model.groups).filter(|(_, group)| group.tracked);
        Self { sums: tracked.map(|(index, _)| (index, Sum::default())).collect() }
    }

    /// Adds the last solve's impulses, in an order that does not depend on the threads. Contacts among the
    /// bodies that `are_fast` are left to the short steps.
    pub(super) fn add(
        &mut self,
        Stage { model, walls, .. }: Stage,
        bodies: &Bodies,
        notes: &[Notes],
        are_fast: &[bool],
    ) {
        if self.sums.is_empty() {
            return;
        }
        let any_free = self.sums.keys().any(|&index| bodies.slot_of_named(index as usize).is_some());
        let of_group = |(group, notes): (&ContactGroup, &Notes)| {
            // Each is a body, an impulse on it, and the angular impulse about its origin.
            let mut pushes = Vec::new();
            let mut push = |body: u32, index: usize, sign: f64, lever: DVec3| {
                if is_among(&group.contacts()[index], are_fast) {
                    return;
                }
                let impulse = group.contacts()[index].impulse();
                pushes.push((
                    body,
                    sign * impulse,
                    sign * (lever.cross(impulse) + group.angular_impulse(index)),
                ));
            };
            for note in &notes.walls {
                let owner = walls.owners[note.surface as usize];
                if model.groups[owner.body as usize].tracked {
                    push(owner.body, note.index as usize, -1.0, owner.offset + note.lever);
                }
            }
            for (index, contact) in if any_free { group.contacts() } else { &[] }.iter().enumerate() {
                for (side, slot) in [contact.first(), Some(contact.second())].into_iter().enumerate() {
                    if let Some(slot) =
                        slot.filter(|&slot| model.groups[bodies.groups[slot] as usize].tracked)
                    {
                        let lever =
                            levers_of(group, index, &bodies.spheres)[side] - bodies.origin(model, slot);
                        push(bodies.groups[slot], index, [-1.0, 1.0][side], lever);
                    }
                }
            }
            pushes
        };
        let pushes: Vec<_> = (bodies.problem.groups(), notes).into_par_iter().map(of_group).collect();
        for (body, impulse, angular_impulse) in pushes.into_iter().flatten() {
            self.add_to(body, [impulse, angular_impulse]);
        }
    }

    pub(super) fn add_to(&mut self, body: u32, [impulse, angular_impulse]: [DVec3; 2]) {
        if let Some(sum) = self.sums.get_mut(&body) {
            sum.impulse += impulse;
            sum.angular_impulse += angular_impulse;
        }
    }

    /// Whether it can be the tracker of the same world as another, after so many steps.
    pub(super) fn fits(&self, other: &Self, steps: u64) -> bool {
        self.sums.keys().eq(other.sums.keys()) && self.sums.values().all(|sum| sum.since <= steps)
    }

    /// Takes out the impulse and the angular impulse of each body that has any.
    pub(super) fn take_all(&mut self) -> Vec<(u32, [DVec3; 2])> {
        let sums = self.sums.iter_mut().map(|(&body, sum)| (body, std::mem::take(sum)));
        sums.map(|(body, sum)| (body, [sum.impulse, sum.angular_impulse]))
            .filter(|it| it.1 != [DVec3::ZERO; 2])
            .collect()
    }

    /// Moves the sums of another tracker of the same world into these.
    pub(super) fn absorb(&mut self, other: &mut Self) {
        for (sum, other) in self.sums.values_mut().zip(other.sums.values_mut().map(std::mem::take)) {
            sum.impulse += other.impulse;
            sum.angular_impulse += other.angular_impulse;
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
