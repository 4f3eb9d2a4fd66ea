//! The one store of impulses that carry over from step to step.
//!
//! A ball's contact has as its key the two bodies, or its body and a wall's body, part and feature. Bodies are
//! known here by the slots that they had at the save, so sorting them moves nothing in the store.

use std::hint::select_unpredictable;

use conestep_collision::{NeighbourList, SurfaceContact};
use conestep_math::DVec3;
use conestep_math::glam::Vec3;
use conestep_solver::{ContactGroup, make_room};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::CheckpointError;
use crate::cpu::bodies::{Bodies, NO_SLOT};
use crate::cpu::contacts::builder::{Impulses, WallContact};
use crate::cpu::contacts::kept::{is_kept, kept_impulse};
use crate::cpu::contacts::keys::{WINDOW, accumulate, are_keys, entries, find_key, keys_for};
use crate::cpu::context::StepContext;
use crate::cpu::manifolds::cache::{CachedManifold, ManifoldCache};
use crate::cpu::manifolds::notes::{ContactNotes, groups_per_chunk};
use crate::cpu::manifolds::supports::Supports;
use crate::model::Model;
use crate::stored::{Reader, Writer, ensure};
use crate::walls::Walls;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct WallImpulse {
    slot: u32,
    /// The wall's body and part.
    wall: [u32; 2],
    feature: u32,
    pub(crate) impulses: [Vec3; 2],
}

/// What is stored of two bodies, or of one and a wall, as it passes to another rank.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Start {
    Balls([Vec3; 2]),
    Wall(WallImpulse),
    Shaped(CachedManifold),
}

/// The loaded contacts of one group, by their first body.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Chunk {
    starts: Vec<u32>,
    /// The second body's slot; padded by a window.
    others: Vec<u32>,
    /// On the second body, N·s.
    impulses: Vec<Vec3>,
    /// Of the resistance to turning, N·m·s; empty if no material has any.
    angular_impulses: Vec<Vec3>,
    /// In order of slot.
    walls: Vec<WallImpulse>,
    /// The [version](NeighbourList::version) of the list's chunk that its contacts were made from. It only saves work.
    #[serde(skip)]
    version: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct WarmStarts {
    chunks: Vec<Chunk>,
    /// A chunk has two to this power bodies.
    chunk_bits: u32,
    pub(crate) shaped: ManifoldCache,
}

impl WarmStarts {
    /// Replaces the store by the impulses of the last solve. `chunk_size` is a power of two.
    pub(crate) fn save(
        &mut self,
        context: StepContext,
        bodies: &mut Bodies,
        notes: &[ContactNotes],
        supports: &mut Supports,
        chunk_size: usize,
    ) {
        let per_chunk = groups_per_chunk(context.model);
        let chunks = || bodies.problem.groups().par_chunks(per_chunk).zip(notes.par_chunks(per_chunk));
        self.chunk_bits = chunk_size.trailing_zeros();
        self.chunks.resize_with(chunks().len(), Chunk::default);
        self.chunks.par_iter_mut().zip(chunks()).for_each(|(chunk, (groups, notes))| {
            chunk.save_pairs(&groups[0], chunk_size, context.model.uses.resistance);
            chunk.version = notes[0].version;
            chunk.save_walls(&groups[0], &notes[0].walls, context.walls);
        });
        if context.model.uses.shapes {
            supports.count(bodies.len(), bodies.problem.groups(), notes);
            let (store, supports) = (&mut self.shaped, &*supports);
            (store.chunk_bits, store.gaps_hold) = (self.chunk_bits, true);
            store.displaced.clear();
            store.chunks.resize_with(self.chunks.len(), Default::default);
            store.chunks.par_iter_mut().zip(chunks()).for_each(|(chunk, (groups, notes))| {
                chunk.save(&groups[1], &notes[1], bodies.nodes(), supports, context.model.step, chunk_size);
            });
        }
        bodies.saved_slots.iter_mut().zip(0..).for_each(|(saved, slot)| *saved = slot);
    }

    /// Makes the impulses those of a step so many times as long.
    pub(crate) fn lengthen(&mut self, factor: f32) {
        self.chunks.par_iter_mut().for_each(|Chunk { impulses, angular_impulses, walls, .. }| {
            let at_walls = walls.iter_mut().flat_map(|wall| &mut wall.impulses);
            impulses
                .iter_mut()
                .chain(angular_impulses)
                .chain(at_walls)
                .for_each(|impulse| *impulse *= factor);
        });
        self.shaped.scale(factor);
    }

    /// All saved slots are below this.
    pub(crate) fn slots(&self) -> usize {
        self.chunks.len() << self.chunk_bits
    }

    /// About what the contacts that are stored under a body cost, in contacts between balls.
    #[inline]
    pub(crate) fn count_of(&self, slot: u32) -> u32 {
        /// For each manifold of shapes.
        const OF_SHAPES: u32 = 4;
        let (chunk, own) =
            ((slot >> self.chunk_bits) as usize, (slot & ((1 << self.chunk_bits) - 1)) as usize);
        let count = |starts: &[u32]| starts[own + 1] - starts[own];
        self.chunks.get(chunk).map_or(0, |it| count(&it.starts))
            + self.shaped.chunks.get(chunk).map_or(0, |it| OF_SHAPES * count(it.starts()))
    }

    /// Copies of what is stored under the chosen pairs of saved slots. The walls have [`NO_SLOT`].
    pub(crate) fn pick(&self, is_chosen: &(impl Fn([u32; 2]) -> bool + Sync)) -> Vec<([u32; 2], Start)> {
        let of_chunk = |(number, chunk): (usize, &Chunk)| {
            let (first, mut picked) = ((number << self.chunk_bits) as u32, Vec::new());
            let pairs = entries(&chunk.starts, &chunk.others, first).filter(|entry| is_chosen(entry.0));
            picked.extend(pairs.map(|(slots, place)| (slots, Start::Balls(chunk.impulses_at(place)))));
            let walls = chunk.walls.iter().map(|&wall| ([wall.slot, NO_SLOT], Start::Wall(wall)));
            picked.extend(walls.filter(|wall| is_chosen(wall.0)));
            let shaped = self.shaped.pick(number, is_chosen).into_iter();
            picked.extend(shaped.map(|(slots, start)| (slots, Start::Shaped(start))));
            picked
        };
        self.chunks.par_iter().enumerate().flat_map_iter(of_chunk).collect()
    }

    /// Stores what another rank had picked, and makes room for so many saved slots.
    pub(crate) fn add(&mut self, model: &Model, slots: usize, mut starts: Vec<([u32; 2], Start)>) {
        let (bits, chunk_size) = (self.chunk_bits, 1 << self.chunk_bits);
        let (old, count) = (self.chunks.len(), slots.div_ceil(chunk_size));
        self.chunks.resize_with(count, Chunk::default);
        self.shaped.chunks.resize_with(if model.uses.shapes { count } else { 0 }, Default::default);
        starts.sort_by_key(|start| std::cmp::Reverse(start.0[0] >> bits));
        for number in 0..count {
            let (mut balls, mut shaped, chunk) = (Vec::new(), Vec::new(), &mut self.chunks[number]);
            while let Some((slots, start)) = starts.pop_if(|start| (start.0[0] >> bits) as usize == number) {
                match start {
                    Start::Balls(impulses) => balls.push((slots, impulses)),
                    Start::Wall(wall) => chunk.walls.push(WallImpulse { slot: slots[0], ..wall }),
                    Start::Shaped(start) => shaped.push((slots, start)),
                }
            }
            chunk.walls.sort_by_key(|wall| wall.slot);
            let place = [(number << bits) as u32, chunk_size as u32];
            if number >= old || !balls.is_empty() {
                chunk.add(place, balls, model.uses.resistance);
            }
            if let Some(chunk) =
                self.shaped.chunks.get_mut(number).filter(|_| number >= old || !shaped.is_empty())
            {
                chunk.add(place, shaped);
            }
        }
    }

    /// Writes the store to a checkpoint's cache.
    pub(crate) fn save_to(&self, writer: &mut Writer) -> std::io::Result<()> {
        writer.put(&(self.chunk_bits, self.shaped.gaps_hold, &self.shaped.displaced))?;
        writer.list(self.chunks.iter())?;
        writer.list(self.shaped.chunks.iter())
    }

    pub(crate) fn restore(&mut self, reader: &mut Reader) -> Result<(), CheckpointError> {
        (self.chunk_bits, self.shaped.gaps_hold, self.shaped.displaced) = reader.take()?;
        (self.chunks, self.shaped.chunks) = reader.take()?;
        self.shaped.chunk_bits = self.chunk_bits;
        let is_sound =
            |chunk: &Chunk| are_keys(&chunk.starts, &chunk.others, chunk.impulses.len(), self.chunk_bits);
        let are_sound = self.chunk_bits < u16::BITS
            && self.chunks.iter().all(is_sound)
            && self.shaped.chunks.iter().all(|chunk| chunk.is_sound(self.chunk_bits));
        ensure(are_sound, "last impulses")
    }

    /// The last impulses on `second` from `first`, both by their saved slots.
    #[inline(always)]
    pub(crate) fn between(&self, first: u32, second: u32) -> Impulses {
        self.between_if(true, [first, second], true)
    }

    /// Whether a chunk of the list has lasted since its impulses were saved. Its pairs are then stored as they are listed.
    pub(crate) fn is_of(&self, list: &NeighbourList, chunk: usize) -> bool {
        self.chunks.get(chunk).is_some_and(|it| it.version == list.version(chunk))
    }

    /// As [`WarmStarts::between`] if `is_wanted`, and otherwise zero. Whether a pair is stored is unpredictable, and so is
    /// which way round if it `may_be_reversed`, so there is no branch on either.
    #[inline(always)]
    pub(crate) fn between_if(
        &self,
        is_wanted: bool,
        [first, second]: [u32; 2],
        may_be_reversed: bool,
    ) -> Impulses {
        let mut impulses = self.find(is_wanted, first, second).map(|it| *it);
        if may_be_reversed {
            let back = self.find(is_wanted, second, first);
            impulses = [impulses[0] - back[0], impulses[1] - back[1]];
        }
        impulses.map(|it| it.as_dvec3())
    }

    #[inline(always)]
    fn find(&self, is_wanted: bool, first: u32, second: u32) -> [&Vec3; 2] {
        let Some(chunk) = self.chunks.get((first >> self.chunk_bits) as usize) else {
            return [&Vec3::ZERO; 2];
        };
        let own = (first & ((1 << self.chunk_bits) - 1)) as usize;
        let (place, is_found) = find_key(&chunk.starts, &chunk.others, own, second);
        [&chunk.impulses, &chunk.angular_impulses].map(|stored| match stored.len() {
            0 => &Vec3::ZERO,
            count => select_unpredictable(is_wanted & is_found, &stored[place.min(count - 1)], &Vec3::ZERO),
        })
    }

    /// The last impulse of `contacts[index]`, one of the wall contacts of the body that had `slot`.
    /// A ball that rolls from one triangle to the next takes the old one's impulse along.
    pub(crate) fn against_wall(
        &self,
        slot: u32,
        contacts: &[SurfaceContact],
        index: usize,
        walls: &Walls,
    ) -> Impulses {
        let Some(chunk) = self.chunks.get((slot >> self.chunk_bits) as usize) else {
            return [DVec3::ZERO; 2];
        };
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
        exact
            .or_else(inherited)
            .map_or([DVec3::ZERO; 2], |old| old.impulses.map(|impulse| impulse.as_dvec3()))
    }
}

impl Chunk {
    #[inline(always)]
    fn impulses_at(&self, place: usize) -> [Vec3; 2] {
        [self.impulses[place], self.angular_impulses.get(place).copied().unwrap_or_default()]
    }

    /// `place` is the chunk's first slot and its size.
    fn add(&mut self, place: [u32; 2], mut pairs: Vec<([u32; 2], [Vec3; 2])>, resists: bool) {
        pairs.extend(
            entries(&self.starts, &self.others, place[0]).map(|(slots, at)| (slots, self.impulses_at(at))),
        );
        (self.starts, self.others) = keys_for(place, &mut pairs);
        self.impulses = pairs.iter().map(|pair| pair.1[0]).collect();
        self.angular_impulses = pairs.iter().filter(|_| resists).map(|pair| pair.1[1]).collect();
    }

    /// A counting sort by first body. Counts go two places on, so that filling leaves the starts.
    fn save_pairs(&mut self, group: &ContactGroup, chunk_size: usize, resists: bool) {
        // Contacts that are not kept all go to one spare entry, which saves a branch on each.
        let own = |(index, contact): (usize, &conestep_solver::Contact)| {
            let kept = contact.first().is_some() & is_kept(group, index);
            (contact.first().unwrap_or(0) & (chunk_size - 1), kept)
        };
        self.starts.clear();
        self.starts.resize(chunk_size + 2, 0);
        for (own, kept) in group.contacts().iter().enumerate().map(own) {
            self.starts[own + 2] += u32::from(kept);
        }
        let total = accumulate(&mut self.starts);
        let (keys, impulses) = (total as usize + WINDOW, total as usize + 1);
        make_room(&mut self.others, keys);
        self.others.resize(keys, 0);
        make_room(&mut self.impulses, impulses);
        self.impulses.resize(impulses, Vec3::ZERO);
        self.angular_impulses.resize(if resists { self.impulses.len() } else { 0 }, Vec3::ZERO);
        for (index, contact) in group.contacts().iter().enumerate() {
            let (own, kept) = own((index, contact));
            let place = select_unpredictable(kept, self.starts[own + 1], total) as usize;
            (self.others[place], self.impulses[place]) =
                (contact.second() as u32, kept_impulse(group, index));
            if resists {
                self.angular_impulses[place] = group.angular_impulse(index).as_vec3();
            }
            self.starts[own + 1] += u32::from(kept);
        }
    }

    fn save_walls(&mut self, group: &ContactGroup, wall_contacts: &[WallContact], walls: &Walls) {
        self.walls.clear();
        for wall_contact in wall_contacts {
            let index = wall_contact.index as usize;
            let (contact, owner) = (&group.contacts()[index], walls.owners[wall_contact.surface as usize]);
            if is_kept(group, index) {
                let (slot, wall) = (contact.second() as u32, [owner.body, owner.part]);
                let impulses = [kept_impulse(group, index), group.angular_impulse(index).as_vec3()];
                self.walls.push(WallImpulse { slot, wall, feature: wall_contact.feature, impulses });
            }
        }
        // Only missed contacts come out of order. A stable sort takes memory even where there are none.
        if !self.walls.is_sorted_by_key(|old| old.slot) {
            self.walls.sort_by_key(|old| old.slot);
        }
    }
}
