//! Sums the contact impulses on tracked bodies, and on their tracked links.

use std::collections::BTreeMap;

use conestep_collision::SurfaceQuery;
use conestep_math::{DQuat, DVec3};
use conestep_solver::ContactGroup;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bodies::Bodies;
use super::contacts::builder::levers_of;
use super::context::StepContext;
use super::manifolds::notes::ContactNotes;
use super::multirate::is_among;
use crate::account::Account;
use crate::model::Model;
use crate::model::merged_links::Push;
use crate::stored::ensure;
use crate::{CheckpointError, Wrench};

/// Impulse, N·s, and angular impulse about the origin of a body or a link, N·m·s, since a step.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Sum {
    impulse: DVec3,
    angular_impulse: DVec3,
    since: u64,
}

/// One account's sums, by key. A body's key is its id, and a merged link's is greater than any of those. Checkpoints
/// store it as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sums(BTreeMap<u32, Sum>);

#[derive(Clone, Debug)]
pub(crate) struct Tracker {
    /// By [`Account`].
    accounts: [Sums; 2],
}

impl Tracker {
    pub(crate) fn new(model: &Model) -> Self {
        let bodies = (0..).zip(&model.groups).filter(|(_, group)| group.tracked).map(|it| it.0);
        let keys = bodies.chain(model.merged_links.tracked().map(|it| it.0));
        let sums = Sums(keys.map(|key| (key, Sum::default())).collect());
        Self { accounts: [sums.clone(), sums] }
    }

    pub(crate) fn sums(&self, account: Account) -> &Sums {
        &self.accounts[account as usize]
    }

    /// Takes the sums that were saved after so many steps.
    pub(crate) fn restore(
        &mut self,
        account: Account,
        sums: &Sums,
        steps: u64,
    ) -> Result<(), CheckpointError> {
        let own = &mut self.accounts[account as usize];
        let fit = sums.0.keys().eq(own.0.keys()) && sums.0.values().all(|sum| sum.since <= steps);
        ensure(fit, "tracked sums").map(|()| own.clone_from(sums))
    }

    /// Adds the last solve's impulses, in an order that does not depend on the threads. Contacts among the
    /// bodies that `are_fast` are left to the short steps.
    pub(crate) fn add(
        &mut self,
        StepContext { model, walls, .. }: StepContext,
        bodies: &Bodies,
        notes: &mut [ContactNotes],
        are_fast: &[bool],
    ) {
        let sums = &self.sums(Account::Results).0;
        if sums.is_empty() {
            return;
        }
        let mut watched = sums.keys().copied().chain(model.merged_links.bodies_with_tracked_links());
        let any_free = watched.any(|key| bodies.slot_of_named(key as usize).is_some());
        let is_watched = |body: u32| model.groups[body as usize].is_watched();
        let of_group = |(group, notes): (&ContactGroup, &mut ContactNotes)| {
            // Each is a key, an impulse, and the angular impulse about that key's origin.
            let (pushes, mut query) = (&mut notes.pushes, SurfaceQuery::default());
            let mut push = |(body, rotation): (u32, DQuat), index: usize, sign: f64, lever: DVec3| {
                let contact = &group.contacts()[index];
                if is_among(contact, are_fast) {
                    return;
                }
                let impulse = contact.impulse();
                let impulses = [sign * impulse, sign * (lever.cross(impulse) + group.angular_impulse(index))];
                pushes.push((body, impulses));
                if model.groups[body as usize].has_tracked_links && impulses != [DVec3::ZERO; 2] {
                    let push = Push { body, rotation, lever, outward: -sign * contact.normal(), impulses };
                    pushes.extend(model.merged_links.ascribe(&push, &mut query));
                }
            };
            for note in &notes.walls {
                let owner = walls.owners[note.surface as usize];
                if is_watched(owner.body) {
                    push((owner.body, owner.rotation), note.index as usize, -1.0, owner.offset + note.lever);
                }
            }
            for (index, contact) in if any_free { group.contacts() } else { &[] }.iter().enumerate() {
                for (side, slot) in [contact.first(), Some(contact.second())].into_iter().enumerate() {
                    if let Some(slot) = slot.filter(|&slot| is_watched(bodies.groups[slot])) {
                        let lever =
                            levers_of(group, index, &bodies.spheres)[side] - bodies.origin(model, slot);
                        push((bodies.groups[slot], bodies.rotations[slot]), index, [-1.0, 1.0][side], lever);
                    }
                }
            }
        };
        (bodies.problem.groups(), &mut *notes).into_par_iter().for_each(of_group);
        notes
            .iter_mut()
            .flat_map(|notes| notes.pushes.drain(..))
            .for_each(|(key, impulses)| self.add_to(key, impulses));
    }

    pub(crate) fn add_to(&mut self, key: u32, [impulse, angular_impulse]: [DVec3; 2]) {
        for sum in self.accounts.iter_mut().filter_map(|sums| sums.0.get_mut(&key)) {
            sum.impulse += impulse;
            sum.angular_impulse += angular_impulse;
        }
    }

    /// Takes out the impulse and the angular impulse of each key that has any. It is for a tracker that nobody reads,
    /// whose accounts are therefore alike.
    pub(crate) fn take_all(&mut self) -> Vec<(u32, [DVec3; 2])> {
        let sums =
            self.sums(Account::Results).0.iter().map(|(&key, sum)| (key, [sum.impulse, sum.angular_impulse]));
        let taken = sums.filter(|it| it.1 != [DVec3::ZERO; 2]).collect();
        self.accounts.iter_mut().flat_map(|sums| sums.0.values_mut()).for_each(|sum| *sum = Sum::default());
        taken
    }

    /// Moves the sums of such a tracker of the same world into these.
    pub(crate) fn absorb(&mut self, other: &mut Self) {
        other.take_all().into_iter().for_each(|(key, impulses)| self.add_to(key, impulses));
    }

    /// The mean since the account's last call, given the number of steps so far and their length.
    pub(crate) fn take(&mut self, key: u32, account: Account, steps: u64, step: f64) -> Option<Wrench> {
        let sum = self.accounts[account as usize].0.get_mut(&key)?;
        let Sum { impulse, angular_impulse, since } =
            std::mem::replace(sum, Sum { since: steps, ..Sum::default() });
        let duration = (steps - since).max(1) as f64 * step;
        Some(Wrench { force: impulse / duration, torque: angular_impulse / duration })
    }
}
