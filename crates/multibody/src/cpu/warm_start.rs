//! The one store of impulses that carry over from step to step.
//!
//! A contact's key is its two bodies, or its body and a wall's body, part and feature. Bodies are
//! known here by the slots that they had at the save, so sorting them moves nothing in the store.

use conestep_collision::SurfaceContact;
use conestep_math::DVec3;
use conestep_math::glam::Vec3;
use conestep_solver::ContactGroup;
use rayon::prelude::*;

use super::assemble::WallContact;
use super::bodies::Bodies;
use crate::kinematic::Walls;

/// A body's keys are compared this many at a time, without a branch.
const WINDOW: usize = 8;

#[derive(Clone, Copy, Debug)]
struct WallImpulse {
    slot: u32,
    /// The wall's body and part.
    wall: [u32; 2],
    feature: u32,
    impulse: Vec3,
}

/// The loaded contacts of one group, by their first body.
#[derive(Debug, Default)]
struct Chunk {
    starts: Vec<u32>,
    /// The second body's slot; padded by a window.
    others: Vec<u32>,
    /// On the second body, N·s.
    impulses: Vec<Vec3>,
    /// In order of slot.
    walls: Vec<WallImpulse>,
}

#[derive(Debug, Default)]
pub(super) struct WarmStarts {
    chunks: Vec<Chunk>,
    /// A chunk has two to this power bodies.
    chunk_bits: u32,
}

impl WarmStarts {
    /// Replaces the store by the impulses of the last solve. Group `n` holds the contacts whose
    /// first body is in the `n`th chunk of slots; `chunk_size` is a power of two.
    pub(super) fn save(
        &mut self,
        bodies: &mut Bodies,
        wall_contacts: &[Vec<WallContact>],
        walls: &Walls,
        chunk_size: usize,
    ) {
        self.chunk_bits = chunk_size.trailing_zeros();
        self.chunks.resize_with(wall_contacts.len(), Chunk::default);
        let parts = (
            &mut self.chunks,
            bodies.problem.groups(),
            wall_contacts,
            bodies.saved_slots.par_chunks_mut(chunk_size),
        );
        parts.into_par_iter().enumerate().for_each(|(number, (chunk, group, wall_contacts, saved_slots))| {
            saved_slots
                .iter_mut()
                .zip((number * chunk_size) as u32..)
                .for_each(|(saved, slot)| *saved = slot);
            chunk.save_pairs(group, chunk_size);
            chunk.save_walls(group, wall_contacts, walls);
        });
    }

    /// The last impulse on `second` from `first`, both by their saved slots.
    #[inline(always)]
    pub(super) fn between(&self, first: u32, second: u32) -> DVec3 {
        self.find(first, second)
            .or_else(|| self.find(second, first).map(|impulse| -impulse))
            .unwrap_or(Vec3::ZERO)
            .as_dvec3()
    }

    #[inline(always)]
    fn find(&self, first: u32, second: u32) -> Option<Vec3> {
        let chunk = self.chunks.get((first >> self.chunk_bits) as usize)?;
        let own = (first & ((1 << self.chunk_bits) - 1)) as usize;
        let (mut start, end) = (chunk.starts[own] as usize, chunk.starts[own + 1] as usize);
        loop {
            let window = chunk.others[start..start + WINDOW].iter().enumerate();
            let found = start
                + window
                    .fold(1u32 << WINDOW, |set, (i, &other)| set | u32::from(other == second) << i)
                    .trailing_zeros() as usize;
            if found < end.min(start + WINDOW) {
                return Some(chunk.impulses[found]);
            }
            start += WINDOW;
            if start >= end {
                return None;
            }
        }
    }

    /// The last impulse of `contacts[index]`, one of the wall contacts of the body that had `slot`.
    /// A ball that rolls from one triangle to the next takes the old one's impulse along.
    pub(super) fn against_wall(
        &self,
        slot: u32,
        contacts: &[SurfaceContact],
        index: usize,
        walls: &Walls,
    ) -> DVec3 {
        let Some(chunk) = self.chunks.get((slot >> self.chunk_bits) as usize) else { return DVec3::ZERO };
        let (contact, owner) = (&contacts[index], walls.owners[contacts[index].surface()]);
        let own = chunk.walls[chunk.walls.partition_point(|old| old.slot < slot)..]
            .iter()
            .take_while(|old| old.slot == slot);
        let old = own.filter(|old| old.wall == [owner.body, owner.part]);
        let new = contacts.iter().filter(|other| other.surface() == contact.surface());
        let exact = old.clone().find(|old| old.feature == contact.feature());
        let inherited = || {
            let is_fresh = |new: &&SurfaceContact| old.clone().all(|old| old.feature != new.feature());
            let rank = new.clone().filter(is_fresh).position(|fresh| std::ptr::eq(fresh, contact))?;
            old.clone().filter(|old| new.clone().all(|new| new.feature() != old.feature)).nth(rank)
        };
        exact.or_else(inherited).map_or(DVec3::ZERO, |old| old.impulse.as_dvec3())
    }
}

impl Chunk {
    /// A counting sort by first body. Counts go two places on, so that filling leaves the starts.
    fn save_pairs(&mut self, group: &ContactGroup, chunk_size: usize) {
        // Contacts that are not kept all go to one spare entry, which saves a branch on each.
        let own = |contact: &conestep_solver::Contact| {
            let kept = contact.first().is_some() & contact.is_loaded();
            (contact.first().unwrap_or(0) & (chunk_size - 1), kept)
        };
        self.starts.clear();
        self.starts.resize(chunk_size + 2, 0);
        for (own, kept) in group.contacts().iter().map(own) {
            self.starts[own + 2] += u32::from(kept);
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        resize_exactly(&mut self.others, total as usize + WINDOW, 0);
        resize_exactly(&mut self.impulses, total as usize + 1, Vec3::ZERO);
        for contact in group.contacts() {
            let (own, kept) = own(contact);
            let place = std::hint::select_unpredictable(kept, self.starts[own + 1], total) as usize;
            (self.others[place], self.impulses[place]) =
                (contact.second() as u32, contact.impulse().as_vec3());
            self.starts[own + 1] += u32::from(kept);
        }
    }

    fn save_walls(&mut self, group: &ContactGroup, wall_contacts: &[WallContact], walls: &Walls) {
        self.walls.clear();
        for wall_contact in wall_contacts {
            let (contact, owner) =
                (&group.contacts()[wall_contact.index as usize], walls.owners[wall_contact.surface as usize]);
            if contact.is_loaded() {
                let (slot, wall, impulse) =
                    (contact.second() as u32, [owner.body, owner.part], contact.impulse().as_vec3());
                self.walls.push(WallImpulse { slot, wall, feature: wall_contact.feature, impulse });
            }
        }
        self.walls.sort_by_key(|old| old.slot);
    }
}

fn resize_exactly<T: Clone>(array: &mut Vec<T>, len: usize, value: T) {
    array.reserve_exact(len.saturating_sub(array.len()));
    array.resize(len, value);
}
