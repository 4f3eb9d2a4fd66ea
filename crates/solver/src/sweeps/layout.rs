//! Which rows a tile's contacts act on.
//!
//! Most act on their nodes' rows. Walls and the copies of hubs get *private* rows, after the nodes',
//! that no other tile uses.

use std::collections::BTreeMap;

use conestep_math::lanes::Real;

use super::hubs::CONTACTS_PER_COPY;
use super::rows::Row;
use crate::across::Seams;
use crate::islands::{Islands, Run};
use crate::{Contact, ContactGroup, FrictionModel, Problem};

/// Rows of zeros for fixed walls and empty lanes. Batches take them in turn, because two batches
/// that wrote the same row could not overlap in the processor.
const SPARE_ROWS: u32 = 4;

/// Where a tile's contacts come from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) problem: &'a Problem,
    pub(super) model: FrictionModel,
    pub(super) group: &'a ContactGroup,
    pub(super) islands: &'a Islands,
    pub(super) run: &'a Run,
    /// The problem's hubs, in rising order.
    pub(super) hubs: &'a [u32],
    /// If the island spans several ranks.
    pub(super) seams: Option<&'a Seams>,
}

impl<'a> Source<'a> {
    /// The index in the group of the contact at a place of the run.
    #[inline(always)]
    pub(super) fn index(&self, place: u16) -> usize {
        self.islands.contact_at(self.run, place)
    }

    /// The contact at a place of the run.
    #[inline(always)]
    pub(super) fn contact(&self, place: u16) -> &'a Contact {
        &self.group.contacts[self.index(place)]
    }

    #[inline]
    pub(super) fn contacts(self) -> impl Iterator<Item = &'a Contact> {
        self.islands.contacts_of(self.run).map(move |index| &self.group.contacts[index])
    }
}

/// A tile's private rows: spares, then moving walls, then copies of hubs.
#[derive(Debug, Default)]
pub(super) struct PrivateRows {
    start: u32,
    moving_walls: u32,
    /// For each hub that the tile touches, its number of contacts here.
    pub(super) hub_contacts: BTreeMap<u32, u32>,
}

impl PrivateRows {
    /// Counts the rows that the contacts will need.
    pub(super) fn survey(&mut self, source: Source) {
        self.moving_walls = 0;
        self.hub_contacts.clear();
        if source.hubs.is_empty() && !source.group.has_moving_walls() {
            return;
        }
        for contact in source.contacts() {
            self.moving_walls += u32::from(contact.has_moving_wall());
            for node in [contact.first, contact.second] {
                if source.hubs.binary_search(&node).is_ok() {
                    *self.hub_contacts.entry(node).or_default() += 1;
                }
            }
        }
    }

    /// The number of rows. The last keeps the next tile's rows off this tile's cache line.
    pub(super) fn count(&self) -> usize {
        let copies: u32 = self.hub_contacts.values().map(|count| count.div_ceil(CONTACTS_PER_COPY)).sum();
        (SPARE_ROWS + self.moving_walls + copies + 1) as usize
    }

    /// Appends the rows to the island's, and reports each copy of a hub as (node, row).
    pub(super) fn add_to<R: Real>(
        &mut self,
        rows: &mut Vec<Row<R>>,
        source: Source,
        mut copy: impl FnMut(u32, u32),
    ) {
        self.start = rows.len() as u32;
        rows.extend([Row::default(); SPARE_ROWS as usize]);
        if self.moving_walls > 0 {
            let moving = source
                .islands
                .contacts_of(source.run)
                .filter(|&index| source.group.contacts[index].has_moving_wall());
            rows.extend(moving.map(|index| Row::of_wall(source.group.wall_velocity(index))));
        }
        let copies = self
            .hub_contacts
            .iter()
            .flat_map(|(&node, count)| (0..count.div_ceil(CONTACTS_PER_COPY)).map(move |_| node));
        copies.zip(rows.len() as u32..).for_each(|(node, row)| copy(node, row));
        rows.resize(self.end(), Row::default());
    }

    /// The row after the last of them.
    pub(super) fn end(&self) -> usize {
        self.start as usize + self.count()
    }

    /// The row of zeros for the batch with this number.
    #[inline]
    pub(super) fn spare(&self, batch: usize) -> u32 {
        self.start + batch as u32 % SPARE_ROWS
    }

    /// Hands out rows to the tile's contacts, which must ask in their order.
    pub(super) fn dealer<'a>(&self, source: Source<'a>) -> RowDealer<'a> {
        let next_wall = self.start + SPARE_ROWS;
        let mut row = next_wall + self.moving_walls;
        let first_copy = |(&node, &count): (&u32, &u32)| {
            let first = row;
            row += count.div_ceil(CONTACTS_PER_COPY);
            (node, (first, 0))
        };
        RowDealer {
            ranks: &source.islands.ranks,
            spare: self.start,
            next_wall,
            hubs: self.hub_contacts.iter().map(first_copy).collect(),
        }
    }
}

pub(super) struct RowDealer<'a> {
    ranks: &'a [u32],
    spare: u32,
    next_wall: u32,
    /// Each hub's first copy, and the number of its contacts so far.
    hubs: BTreeMap<u32, (u32, u32)>,
}

impl RowDealer<'_> {
    /// A contact's two rows. A fixed wall gets the first spare row.
    #[inline(always)]
    pub(super) fn rows(&mut self, contact: &Contact) -> [u32; 2] {
        let first = match contact.first() {
            Some(_) => self.node_row(contact.first),
            None if contact.has_moving_wall() => {
                self.next_wall += 1;
                self.next_wall - 1
            }
            None => self.spare,
        };
        [first, self.node_row(contact.second)]
    }

    #[inline(always)]
    fn node_row(&mut self, node: u32) -> u32 {
        match self.hubs.get_mut(&node) {
            None => self.ranks[node as usize],
            Some((first, count)) => {
                *count += 1;
                *first + (*count - 1) / CONTACTS_PER_COPY
            }
        }
    }
}
