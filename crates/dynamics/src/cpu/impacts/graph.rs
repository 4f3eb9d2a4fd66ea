//! Finds the contacts of a body. A group of contacts is indexed only once a blow comes near it.

use conestep_solver::ContactGroup;
use rayon::prelude::*;

/// A contact's group, and its index there.
pub(super) type Place = [u32; 2];

pub(super) const NONE: u32 = u32::MAX;
/// Slots are looked for in blocks of two to this power.
const BLOCK_BITS: usize = 8;

#[derive(Clone, Debug)]
struct Indexed {
    /// The least and the greatest slot of so many of its contacts.
    slots: [u32; 2],
    known: usize,
    /// For each contact that is indexed, a number that the user may set. It starts as [`NONE`].
    marks: Vec<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Graph {
    groups: Vec<Indexed>,
    are_covered: Vec<bool>,
    /// By slot, its latest entry. Each entry is a contact and the body's entry before it.
    latest: Vec<u32>,
    entries: Vec<(Place, u32)>,
}

impl Graph {
    pub(super) fn clear(&mut self) {
        for group in &mut self.groups {
            (group.slots, group.known) = ([NONE, 0], 0);
            group.marks.clear();
        }
        self.latest.clear();
        self.entries.clear();
    }

    /// Takes note of the contacts that are new, among so many bodies.
    pub(super) fn grow(&mut self, bodies: usize, groups: &[ContactGroup]) {
        self.groups.resize(groups.len(), Indexed { slots: [NONE, 0], known: 0, marks: Vec::new() });
        self.groups.par_iter_mut().zip(groups).for_each(|(indexed, group)| {
            for contact in &group.contacts()[std::mem::replace(&mut indexed.known, group.contacts().len())..]
            {
                let [a, b] =
                    [contact.first().unwrap_or(contact.second()), contact.second()].map(|it| it as u32);
                indexed.slots = [indexed.slots[0].min(a).min(b), indexed.slots[1].max(a).max(b)];
            }
        });
        self.are_covered.clear();
        self.are_covered.resize((bodies >> BLOCK_BITS) + 1, false);
    }

    /// Must come before [`Graph::contacts_of`] a body.
    #[inline]
    pub(super) fn cover(&mut self, slot: usize, groups: &[ContactGroup]) {
        if !std::mem::replace(&mut self.are_covered[slot >> BLOCK_BITS], true) {
            self.cover_block((slot >> BLOCK_BITS) as u32, groups);
        }
    }

    fn cover_block(&mut self, block: u32, groups: &[ContactGroup]) {
        self.latest.resize(self.are_covered.len() << BLOCK_BITS, NONE);
        for (number, (indexed, group)) in (0..).zip(self.groups.iter_mut().zip(groups)) {
            if !(indexed.slots[0] >> BLOCK_BITS..=indexed.slots[1] >> BLOCK_BITS).contains(&block) {
                continue;
            }
            for (index, contact) in (0..).zip(group.contacts()).skip(indexed.marks.len()) {
                let mut enter = |slot: usize| {
                    let earlier = std::mem::replace(&mut self.latest[slot], self.entries.len() as u32);
                    self.entries.push(([number, index], earlier));
                };
                contact.first().into_iter().for_each(&mut enter);
                enter(contact.second());
            }
            indexed.marks.resize(group.contacts().len(), NONE);
        }
    }

    #[inline]
    pub(super) fn contacts_of(&self, slot: usize) -> impl Iterator<Item = Place> {
        let entry = |number: u32| self.entries.get(number as usize);
        std::iter::successors(entry(self.latest[slot]), move |it| entry(it.1)).map(|it| it.0)
    }

    #[inline]
    pub(super) fn mark(&self, [group, index]: Place) -> u32 {
        self.groups.get(group as usize).and_then(|it| it.marks.get(index as usize)).copied().unwrap_or(NONE)
    }

    /// Of a contact of a body that is covered.
    #[inline]
    pub(super) fn mark_mut(&mut self, [group, index]: Place) -> &mut u32 {
        &mut self.groups[group as usize].marks[index as usize]
    }
}
