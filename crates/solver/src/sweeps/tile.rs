//! A tile: the contacts of one island in one group, coloured and packed into batches.
//!
//! Contacts that are open and carry no load are not packed. They wait on a list that is checked
//! every few sweeps, and always before the solve ends, and join the batches once they close.
#![allow(unsafe_code)]

use std::collections::BTreeMap;

use conestep_math::glam::{Vec3, Vec3A};

use super::batch::{Batch, EMPTY, SpinBatch};
use super::hubs::CONTACTS_PER_COPY;
use super::rows::{BLOCK, Row, SharedRows};
use crate::islands::{Islands, Run};
use crate::stopping::{Activity, SweepSums};
use crate::{Contact, ContactGroup};

/// Rows of zeros for fixed walls and empty lanes. Batches take them in turn, because two batches
/// that wrote the same row could not overlap in the processor.
const SPARE_ROWS: u32 = 4;
/// Stands for a spare row until the batch is known.
const NO_ROW: u32 = u32::MAX;
/// The colours in use at each row are kept in a table of this size. Rows that share an entry only
/// cost a few more colours.
const COLOUR_TABLE: usize = 1 << 13;
const COLOURS: usize = u64::BITS as usize;

/// A contact with its rows.
#[derive(Clone, Copy, Debug)]
struct Placed {
    source: u32,
    rows: [u32; 2],
}

/// An open contact, with what it takes to see whether it has closed.
#[derive(Clone, Copy, Debug)]
struct Waiting {
    normal: Vec3,
    bias: f32,
    placed: Placed,
}

/// One thread's working memory for packing.
#[derive(Debug, Default)]
pub(super) struct PackScratch {
    colours_at_row: Vec<u64>,
    coloured: Vec<(Placed, u32)>,
    waiting: Vec<Waiting>,
    touched_blocks: Vec<bool>,
}

/// What a tile reads while it is packed.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) group: &'a ContactGroup,
    pub(super) islands: &'a Islands,
    pub(super) run: &'a Run,
    pub(super) hubs: &'a [u32],
}

#[derive(Debug, Default)]
pub(super) struct Tile<const W: usize> {
    pub(super) batches: Vec<Batch<W>>,
    /// One for each batch, or none if all balls are solid.
    pub(super) spins: Vec<SpinBatch<W>>,
    waiting: Vec<Waiting>,
    all_solid: bool,
    /// The first of the rows that only this tile uses: spares, moving walls, then copies of hubs.
    private_start: u32,
    moving_walls: u32,
    /// For each hub that the tile touches, its number of contacts here.
    pub(super) hub_contacts: BTreeMap<u32, u32>,
    /// The number of rows that every row in the batches has been checked against.
    row_count: usize,
    /// The blocks of node rows that the tile touches, in rising order.
    pub(super) blocks: Vec<u32>,
    pub(super) activity: Activity,
    /// The tightest of the contacts' speed tolerances, m/s.
    pub(super) speed_tolerance: f32,
    pub(super) sums: SweepSums,
}

impl<const W: usize> Tile<W> {
    /// Counts the private rows that the contacts will need.
    pub(super) fn survey(&mut self, source: Source) {
        self.moving_walls = 0;
        self.hub_contacts.clear();
        if source.hubs.is_empty() && !source.group.has_moving_walls() {
            return;
        }
        for index in source.islands.contacts_of(source.run) {
            let contact = &source.group.contacts[index];
            self.moving_walls += u32::from(contact.has_moving_wall());
            for node in [contact.first, contact.second] {
                if source.hubs.binary_search(&node).is_ok() {
                    *self.hub_contacts.entry(node).or_default() += 1;
                }
            }
        }
    }

    /// Appends the tile's private rows to the island's, and reports each copy of a hub as (node, row).
    pub(super) fn add_private_rows(
        &mut self,
        source: Source,
        rows: &mut Vec<Row>,
        mut copy: impl FnMut(u32, u32),
    ) {
        self.private_start = rows.len() as u32;
        rows.extend([Row::default(); SPARE_ROWS as usize]);
        if self.moving_walls > 0 {
            let contacts = source.islands.contacts_of(source.run).map(|index| &source.group.contacts[index]);
            let moving = contacts.filter(|contact| contact.has_moving_wall());
            rows.extend(moving.map(|contact| Row::of_wall(source.group.wall_velocity(contact))));
        }
        for (&node, &count) in &self.hub_contacts {
            for _ in 0..count.div_ceil(CONTACTS_PER_COPY) {
                copy(node, rows.len() as u32);
                rows.push(Row::default());
            }
        }
        // Keeps the next tile's rows off this tile's last cache line.
        rows.push(Row::default());
    }

    /// Sorts the contacts into the waiting list and batches. The first `node_rows` rows are nodes.
    pub(super) fn pack(
        &mut self,
        source: Source,
        rows: &[Row],
        node_rows: usize,
        all_solid: bool,
        scratch: &mut PackScratch,
    ) {
        (self.all_solid, self.row_count) = (all_solid, rows.len());
        assert!((self.private_start + SPARE_ROWS) as usize <= rows.len());
        let counts = self.colour(source, rows, node_rows, scratch);
        self.waiting.clear();
        self.waiting.reserve_exact(scratch.waiting.len());
        self.waiting.extend_from_slice(&scratch.waiting);

        let (mut next_lane, mut batches) = ([0; COLOURS], 0);
        for (next, count) in next_lane.iter_mut().zip(counts) {
            *next = batches * W;
            batches += count.div_ceil(W);
        }
        self.batches.clear();
        self.spins.clear();
        self.batches.reserve_exact(batches);
        (0..batches).for_each(|_| self.add_batch());
        for &(placed, colour) in &scratch.coloured {
            for row in placed.rows {
                scratch.colours_at_row[row as usize % COLOUR_TABLE] = 0;
            }
            if let Some(next) = next_lane.get_mut(colour as usize) {
                self.fill(*next / W, *next % W, placed, source.group, |row| rows[row as usize]);
                *next += 1;
            }
        }
        if counts[COLOURS] > 0 {
            self.add_batch();
            for &(placed, _) in scratch.coloured.iter().filter(|entry| entry.1 as usize == COLOURS) {
                self.append(placed, source.group, |row| rows[row as usize]);
            }
        }
    }

    /// Gives each contact its rows, and the lowest colour that they do not have yet. Returns the
    /// size of each colour, and last the number of contacts that found none.
    fn colour(
        &mut self,
        source: Source,
        rows: &[Row],
        node_rows: usize,
        scratch: &mut PackScratch,
    ) -> [usize; COLOURS + 1] {
        let PackScratch { colours_at_row, coloured, waiting, touched_blocks } = scratch;
        colours_at_row.resize(COLOUR_TABLE, 0);
        coloured.clear();
        waiting.clear();
        touched_blocks.clear();
        touched_blocks.resize(node_rows.div_ceil(BLOCK), false);
        let colours_at_row = &mut colours_at_row[..COLOUR_TABLE];
        let mut next_wall = self.private_start + SPARE_ROWS;
        let mut next_copy = self.first_copies();
        let mut row_of = |node: u32| {
            if let Some(next) = next_copy.get_mut(&node) {
                *next += 1;
                return ((*next - 1) / u64::from(CONTACTS_PER_COPY)) as u32;
            }
            let row = source.islands.ranks[node as usize];
            touched_blocks[row as usize / BLOCK] = true;
            row
        };
        let (mut counts, mut activity, mut tolerance) =
            ([0; COLOURS + 1], Activity::default(), f32::INFINITY);
        for index in source.islands.contacts_of(source.run) {
            let contact = &source.group.contacts[index];
            let first = match contact.first() {
                Some(_) => row_of(contact.first),
                None if contact.has_moving_wall() => {
                    next_wall += 1;
                    next_wall - 1
                }
                None => NO_ROW,
            };
            let placed = Placed { source: index as u32, rows: [first, row_of(contact.second)] };
            let [a, b] = self.or_spare(placed.rows, 0).map(|row| &rows[row as usize]);
            let opening = opening_speed(a, b, contact.normal, contact.bias);
            activity.add_contact(f64::from(opening));
            if contact.speed_tolerance < tolerance {
                tolerance = contact.speed_tolerance;
            }
            if (opening > 0.0) & !contact.is_loaded() {
                waiting.push(Waiting { normal: contact.normal, bias: contact.bias, placed });
                continue;
            }
            let second = placed.rows[1] as usize % COLOUR_TABLE;
            let first = if first == NO_ROW { second } else { first as usize % COLOUR_TABLE };
            let taken = colours_at_row[first] | colours_at_row[second];
            let lowest_free = !taken & taken.wrapping_add(1);
            colours_at_row[first] |= lowest_free;
            colours_at_row[second] |= lowest_free;
            counts[taken.trailing_ones() as usize] += 1;
            coloured.push((placed, taken.trailing_ones()));
        }
        (self.activity, self.speed_tolerance) = (activity, tolerance);
        self.blocks.clear();
        self.blocks.extend((0..).zip(&*touched_blocks).filter(|block| *block.1).map(|block| block.0));
        counts
    }

    /// For each hub, its first copy's row times the contacts a copy takes: a counter of contacts.
    fn first_copies(&self) -> BTreeMap<u32, u64> {
        let mut row = self.private_start + SPARE_ROWS + self.moving_walls;
        let start = |(&node, &count): (&u32, &u32)| {
            let first = row;
            row += count.div_ceil(CONTACTS_PER_COPY);
            (node, u64::from(first) * u64::from(CONTACTS_PER_COPY))
        };
        self.hub_contacts.iter().map(start).collect()
    }

    #[inline]
    fn spare_row(&self, batch: usize) -> u32 {
        self.private_start + batch as u32 % SPARE_ROWS
    }

    #[inline]
    fn or_spare(&self, [first, second]: [u32; 2], batch: usize) -> [u32; 2] {
        [if first == NO_ROW { self.spare_row(batch) } else { first }, second]
    }

    #[inline]
    fn add_batch(&mut self) {
        if self.batches.len() == self.batches.capacity() {
            self.batches.reserve_exact(self.batches.len() / 16 + 1);
        }
        self.batches.push(Batch::empty(self.spare_row(self.batches.len())));
        if !self.all_solid {
            self.spins.push(SpinBatch::EMPTY);
        }
    }

    #[inline(always)]
    fn fill(
        &mut self,
        batch: usize,
        lane: usize,
        placed: Placed,
        group: &ContactGroup,
        row: impl Fn(u32) -> Row,
    ) {
        let rows = self.or_spare(placed.rows, batch);
        let (first, second) = (row(rows[0]), row(rows[1]));
        let contact = &group.contacts[placed.source as usize];
        self.batches[batch].set(
            lane,
            placed.source,
            contact,
            rows,
            [first.inverse_mass(), second.inverse_mass()],
        );
        if let Some(spin) = self.spins.get_mut(batch) {
            spin.set(lane, &self.batches[batch], [first.spin_response(), second.spin_response()]);
        }
    }

    /// Puts a contact in one of the last batches that has room and neither of its rows, or in a new one.
    fn append(&mut self, placed: Placed, group: &ContactGroup, row: impl Fn(u32) -> Row) {
        const BATCHES_TRIED: usize = 4;
        let fits = |batch: &Batch<W>| {
            let shared =
                |rows: &[u32; W]| rows.iter().fold(false, |any, row| any | placed.rows.contains(row));
            batch.sources[W - 1] == EMPTY && !shared(&batch.rows[0]) && !shared(&batch.rows[1])
        };
        let count = self.batches.len();
        let batch = (count.saturating_sub(BATCHES_TRIED)..count).find(|&batch| fits(&self.batches[batch]));
        let batch = batch.unwrap_or_else(|| {
            self.add_batch();
            count
        });
        let lane = self.batches[batch].sources.iter().filter(|&&source| source != EMPTY).count();
        self.fill(batch, lane, placed, group, row);
    }

    /// Moves into the batches each waiting contact that closes faster than `negligible`, m/s.
    ///
    /// # Safety
    /// No other thread uses the tile's rows meanwhile, and [`Tile::fits`] holds for `rows`.
    #[inline(always)]
    pub(super) unsafe fn wake(
        &mut self,
        group: &ContactGroup,
        rows: SharedRows,
        negligible: f32,
        relaxed: bool,
    ) {
        // SAFETY: `colour` indexed a slice of this length with each of these rows.
        let row = |index: u32| unsafe { *rows.row(index) };
        let mut index = 0;
        while let Some(&Waiting { normal, bias, placed }) = self.waiting.get(index) {
            let [a, b] = self.or_spare(placed.rows, 0).map(row);
            let mut opening = opening_speed(&a, &b, normal, bias);
            if relaxed {
                opening -= relaxation_speed(&a, &b, &group.contacts[placed.source as usize]);
            }
            if opening < -negligible {
                self.waiting.swap_remove(index);
                self.append(placed, group, row);
            } else {
                index += 1;
            }
        }
    }

    /// Whether these are as many rows as the tile was packed for.
    pub(super) fn fits(&self, rows: SharedRows) -> bool {
        rows.len() == self.row_count
    }

    /// Writes the impulses back. A contact that is still waiting had none, and has none.
    pub(super) fn store_impulses(&self, group: &mut ContactGroup, rows: &[Row]) {
        for batch in &self.batches {
            for lane in 0..W {
                if let Some(contact) = group.contacts.get_mut(batch.sources[lane] as usize) {
                    contact.impulse = batch.true_impulse(lane, &rows[batch.rows[1][lane] as usize]);
                }
            }
        }
    }
}

#[inline(always)]
fn opening_speed(first: &Row, second: &Row, normal: Vec3, bias: f32) -> f32 {
    (Vec3A::from(second.velocity()) - Vec3A::from(first.velocity())).dot(normal.into()) + bias
}

/// The speed at which the relaxed model wants a sliding contact to open.
fn relaxation_speed(first: &Row, second: &Row, contact: &Contact) -> f32 {
    let velocity = second.velocity() - first.velocity() - (first.rim() + second.rim()).cross(contact.normal);
    contact.friction * velocity.reject_from_normalized(contact.normal).length()
}
