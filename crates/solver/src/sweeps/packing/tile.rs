//! A tile: the contacts of one island in one group, coloured and packed into batches.
//!
//! Contacts that are open and carry no load are not packed. They wait on a list that is checked
//! every few sweeps, and always before the solve ends, and join the batches once they close.
#![allow(unsafe_code)]

use conestep_math::glam::Vec3;
use conestep_math::lanes::HasLanes;
use fearless_simd::Simd;

use super::batch::Batch;
use super::details::{Details, Seated};
use super::inactive::{InactiveSet, NormalArms, normal_arms, opening_speed};
use super::layout::{PrivateBodies, Source};
use crate::islands::{Islands, Run};
use crate::stopping::{Activity, SweepSums};
use crate::sweeps::control::rest::Rest;
use crate::sweeps::sharing::bodies::{BLOCK, SharedBodies, SolverBody};
use crate::{Contact, ContactGroup};

/// The colours in use at each body are kept in a table of this size. Bodies that share an entry only
/// cost a few more colours.
const COLOUR_TABLE: usize = 1 << 13;
const COLOURS: usize = u64::BITS as usize;
const FLAGS_AT_ONCE: usize = 64;
/// Marks a lane that holds no contact.
const EMPTY: u16 = u16::MAX;

/// A contact, by its place in the tile's run, with its bodies.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placed {
    pub(crate) bodies: [u32; 2],
    pub(crate) source: u16,
    colour: u16,
}

/// One thread's working memory for packing.
#[derive(Debug, Default)]
pub(crate) struct PackScratch {
    colours_at_body: Vec<u64>,
    active: Vec<Placed>,
    open: Vec<Placed>,
    /// By place in the run, if the tile has levers.
    arms: Vec<NormalArms>,
    /// All clear between tiles.
    touched_blocks: Vec<bool>,
}

#[derive(Debug, Default)]
pub(crate) struct Tile<R, const W: usize> {
    pub(crate) batches: Vec<Batch<R, W>>,
    /// For each lane of each batch, its contact's place in the run, or [`EMPTY`].
    sources: Vec<[u16; W]>,
    /// Where each colour's batches end. Contacts that came later follow, in no colour.
    pub(crate) colour_ends: Vec<usize>,
    pub(crate) details: Details<R, W>,
    inactive: InactiveSet,
    pub(crate) private: PrivateBodies,
    /// The number of bodies that every body in the batches has been checked against.
    body_count: usize,
    /// The blocks of node bodies that the tile touches, in rising order.
    pub(crate) blocks: Vec<u32>,
    pub(crate) activity: Activity,
    /// The tightest of the contacts' speed tolerances, m/s.
    pub(crate) speed_tolerance: f32,
    /// The sum of the squared impulses that it started with, as speeds, m²/s².
    pub(crate) impulse_squares: f64,
    pub(crate) sums: SweepSums,
    pub(crate) rest: Option<Rest>,
    /// Its part of the objective's second derivative along the last coarse correction, J.
    pub(crate) curvature: f64,
}

impl<R: HasLanes<W>, const W: usize> Tile<R, W> {
    /// Sorts the contacts into the inactive set and batches. The first `node_blocks` blocks of bodies
    /// are nodes. A contact that opens more slowly than `nearly_closed`, m/s, does not wait.
    #[inline(always)]
    pub(crate) fn pack<S: Simd>(
        &mut self,
        simd: S,
        source: Source,
        bodies: &[SolverBody<R>],
        node_blocks: usize,
        nearly_closed: f32,
        scratch: &mut PackScratch,
    ) {
        (self.body_count, self.rest) = (bodies.len(), None);
        assert!(self.private.end() <= bodies.len());
        let (active, open) = self.sift(source, bodies, nearly_closed, scratch);
        self.blocks.clear();
        // A large island's flags are nearly all clear, so they are passed over many at a time.
        for (number, flags) in (0..).zip(scratch.touched_blocks.as_chunks_mut::<FLAGS_AT_ONCE>().0) {
            if flags.iter().fold(false, |any, &flag| any | flag) {
                let touched = (number * FLAGS_AT_ONCE as u32..).zip(*flags).filter(|block| block.1);
                self.blocks.extend(touched.map(|block| block.0).filter(|&block| block < node_blocks as u32));
                *flags = [false; FLAGS_AT_ONCE];
            }
        }

        self.inactive.fill(&scratch.open[..open], source, &scratch.arms);

        let active = &mut scratch.active[..active];
        let counts = colour(active, self.private.spare(0), &mut scratch.colours_at_body);
        let (mut next_lane, mut batches) = ([0; COLOURS], 0);
        self.colour_ends.clear();
        for (next, count) in next_lane.iter_mut().zip(counts).take_while(|colour| colour.1 > 0) {
            *next = batches * W;
            batches += count.div_ceil(W);
            self.colour_ends.push(batches);
        }
        refit(&mut self.sources, batches);
        self.sources.fill([EMPTY; W]);
        self.sources.resize(batches, [EMPTY; W]);
        refit(&mut self.batches, batches);
        self.batches.resize(batches, Batch::empty(0));
        for (number, batch) in self.batches.iter_mut().enumerate() {
            batch.bodies = [[self.private.spare(number); 2]; W];
        }
        for placed in &*active {
            if let Some(next) = next_lane.get_mut(placed.colour as usize) {
                self.seat(*next / W, *next % W, *placed);
                *next += 1;
            }
        }
        if counts[COLOURS] > 0 {
            for placed in active.iter().filter(|placed| placed.colour as usize == COLOURS) {
                self.append(*placed);
            }
        }
        self.load_from(simd, 0, source, |body| &bodies[body as usize], true);
        // After contacts were added elsewhere, the last solve's answer holds here until a neighbour stirs it.
        let is_settled = |index: usize| index < source.group.solved;
        if source.is_local
            && self.private.split_node_contacts.is_empty()
            && source.islands.contacts_of(source.run).all(is_settled)
        {
            self.rest = Some(Rest { count: 0, unannounced: 0.0 });
        }
    }

    /// Gives each contact its bodies, and lists it as active or open. Returns how many are each.
    #[inline(always)]
    fn sift(
        &mut self,
        source: Source,
        bodies: &[SolverBody<R>],
        nearly_closed: f32,
        scratch: &mut PackScratch,
    ) -> (usize, usize) {
        scratch.active.resize(scratch.active.len().max(source.run.len()), Placed::default());
        scratch.open.resize(scratch.active.len(), Placed::default());
        scratch.touched_blocks.resize(bodies.len().div_ceil(BLOCK).next_multiple_of(FLAGS_AT_ONCE), false);
        scratch.arms.clear();
        if source.group.has_levers() {
            scratch
                .arms
                .extend(source.islands.contacts_of(source.run).map(|index| normal_arms(source, index)));
        }
        let (arms, may_pull) = (&scratch.arms[..], !source.group.cohesions.is_empty());
        let is_elastic = !source.group.springs.is_empty();
        let (active, open, touched) =
            (&mut scratch.active[..], &mut scratch.open[..], &mut scratch.touched_blocks[..]);
        let mut dealer = self.private.dealer(source);
        let (mut active_count, mut open_count) = (0, 0);
        let (mut closing_squares, mut hardest, mut tolerance) = (0.0, 0.0, f32::INFINITY);
        for (contact, place) in source.contacts().zip(0..) {
            let placed = Placed { bodies: dealer.bodies(contact), source: place, colour: 0 };
            let [a, b] = placed.bodies.map(|body| body as usize);
            let opening = opening_speed(
                &bodies[a].single(),
                &bodies[b].single(),
                contact.normal.extend(0.0),
                arms.get(place as usize),
            ) + contact.bias;
            (touched[a / BLOCK], touched[b / BLOCK]) = (true, true);
            let mut closing = if opening < 0.0 { -opening } else { 0.0 };
            if may_pull {
                closing = source.group.violation(source.index(place), opening.into()) as f32;
            }
            closing_squares += closing * closing;
            hardest = if closing > hardest { closing } else { hardest };
            tolerance = if contact.speed_tolerance < tolerance { contact.speed_tolerance } else { tolerance };
            // Which list it belongs on is unpredictable, so it goes on both, and one of them keeps it.
            // A preloaded spring may push across a gap.
            let pulls = (may_pull && source.group.cohesion(source.index(place)) > 0.0)
                || (is_elastic && source.group.spring(source.index(place)).preload != Vec3::ZERO);
            let waits = (opening > nearly_closed) & !contact.is_loaded() & !pulls;
            (active[active_count], open[open_count]) = (placed, placed);
            (active_count, open_count) =
                (active_count + usize::from(!waits), open_count + usize::from(waits));
        }
        self.speed_tolerance = tolerance;
        self.activity = Activity {
            contacts: source.run.len(),
            closing_squares: f64::from(closing_squares),
            hardest_impact: f64::from(hardest),
            ..Activity::default()
        };
        (active_count, open_count)
    }

    /// Gives a contact a lane. The batch must then be loaded.
    #[inline(always)]
    fn seat(&mut self, batch: usize, lane: usize, placed: Placed) {
        let [first, second] = placed.bodies;
        let first = if first == self.private.spare(0) { self.private.spare(batch) } else { first };
        (self.sources[batch][lane], self.batches[batch].bodies[lane]) = (placed.source, [first, second]);
    }

    /// Copies the contacts into their lanes, from the batch with this number on. Batches that are not new keep their impulses.
    #[inline(always)]
    fn load_from<'a, S: Simd>(
        &mut self,
        simd: S,
        first: usize,
        source: Source,
        body: impl Fn(u32) -> &'a SolverBody<R>,
        are_new: bool,
    ) {
        self.details.resize(source, self.batches.len());
        let (contacts, zero) = (&source.group.contacts[..], [R::ZERO; W]);
        let mut lanes = Seated {
            indices: [0; W],
            contacts: [&Contact::NONE; W],
            responses: zero,
            rim_responses: [zero; 2],
        };
        for (number, batch) in self.batches.iter_mut().enumerate().skip(first) {
            for (lane, &place) in self.sources[number].iter().enumerate() {
                let index = if place == EMPTY { usize::MAX } else { source.index(place) };
                (lanes.indices[lane], lanes.contacts[lane]) =
                    (index, contacts.get(index).unwrap_or(&Contact::NONE));
                let (a, b) = (body(batch.bodies[lane][0]), body(batch.bodies[lane][1]));
                lanes.responses[lane] = a.inverse_mass() + b.inverse_mass();
                (lanes.rim_responses[0][lane], lanes.rim_responses[1][lane]) =
                    (a.inverse_rim_mass(), b.inverse_rim_mass());
            }
            batch.load::<S, R::Vector<S>>(simd, &lanes.contacts, are_new.then_some(&lanes.responses));
            self.details.load::<S, R::Vector<S>>(simd, number, batch, source, &lanes, are_new);
        }
    }

    /// Seats a contact in one of the last batches that has room and neither of its bodies, or in a new one. Returns the
    /// number of that batch.
    #[inline(always)]
    fn append(&mut self, placed: Placed) -> usize {
        const BATCHES_TRIED: usize = 4;
        let first =
            if placed.bodies[0] == self.private.spare(0) { placed.bodies[1] } else { placed.bodies[0] };
        let fits = |&batch: &usize| {
            let shared = |any: bool, &body: &u32| any | (body == first) | (body == placed.bodies[1]);
            self.sources[batch][W - 1] == EMPTY
                && !self.batches[batch].bodies.as_flattened().iter().fold(false, shared)
        };
        let (coloured, count) = (self.colour_ends.last().copied().unwrap_or(0), self.batches.len());
        let batch = (count.saturating_sub(BATCHES_TRIED).max(coloured)..count).find(fits).unwrap_or(count);
        if batch == count {
            make_room(&mut self.sources, count + 1);
            make_room(&mut self.batches, count + 1);
            self.sources.push([EMPTY; W]);
            self.batches.push(Batch::empty(self.private.spare(count)));
        }
        let lane = self.sources[batch].iter().filter(|&&source| source != EMPTY).count();
        self.seat(batch, lane, placed);
        batch
    }

    /// Moves into the batches each inactive contact that closes faster than `negligible`, m/s. Says whether any did.
    ///
    /// # Safety
    /// No other thread uses the tile's bodies meanwhile, and [`Tile::fits`] holds for `bodies`.
    #[inline(always)]
    pub(crate) unsafe fn wake<S: Simd>(
        &mut self,
        simd: S,
        source: Source,
        bodies: SharedBodies<R>,
        negligible: f32,
    ) -> bool {
        // SAFETY: `sift` indexed a slice of this length with each of these bodies.
        let body = |index: u32| unsafe { &*bodies.body(index) };
        let (mut next, mut first_changed) = (0, usize::MAX);
        while let Some(placed) =
            self.inactive.take_closing(&mut next, source, negligible, |index| *body(index))
        {
            first_changed = first_changed.min(self.append(placed));
        }
        if first_changed < usize::MAX {
            self.reload_from(simd, first_changed, source, body);
        }
        first_changed < usize::MAX
    }

    /// Keeps a second copy of the loading out of the sweep's own code.
    #[inline(never)]
    fn reload_from<'a, S: Simd>(
        &mut self,
        simd: S,
        first: usize,
        source: Source,
        body: impl Fn(u32) -> &'a SolverBody<R>,
    ) {
        simd.vectorize(
            #[inline(always)]
            || self.load_from(simd, first, source, body, false),
        );
    }

    /// Whether these are as many bodies as the tile was packed for.
    pub(crate) fn fits(&self, bodies: SharedBodies<R>) -> bool {
        bodies.len() == self.body_count
    }

    /// Writes the impulses back. A contact that is still waiting had none, and has none.
    pub(crate) fn store_impulses(
        &self,
        group: &mut ContactGroup,
        islands: &Islands,
        run: &Run,
        bodies: &[SolverBody<R>],
    ) {
        for (number, (batch, sources)) in self.batches.iter().zip(&self.sources).enumerate() {
            for lane in (0..W).take_while(|&lane| sources[lane] != EMPTY) {
                let [a, b] = batch.bodies[lane].map(|body| bodies[body as usize].inverse_mass());
                let index = islands.contact_at(run, sources[lane]);
                group.contacts[index].impulse = batch.true_impulse(lane, a + b);
                if let Some(resistance) = group.resistances.get_mut(index) {
                    resistance.angular_impulse = self.details.resistances[number].true_impulse(lane, a + b);
                }
            }
        }
        // Nor has it any resistance, whatever the guess was.
        if !group.resistances.is_empty() {
            for place in self.inactive.places() {
                if let Some(resistance) = group.resistances.get_mut(islands.contact_at(run, place)) {
                    resistance.angular_impulse = Default::default();
                }
            }
        }
    }
}

/// Gives each contact the lowest colour that its bodies do not have yet. Returns the size of each
/// colour, and last the number of contacts that found none.
fn colour(contacts: &mut [Placed], fixed_wall: u32, colours_at_body: &mut Vec<u64>) -> [usize; COLOURS + 1] {
    colours_at_body.resize(COLOUR_TABLE, 0);
    let (table, mut counts) = (&mut colours_at_body[..COLOUR_TABLE], [0; COLOURS + 1]);
    let entries = |placed: &Placed| {
        let [first, second] = placed.bodies;
        [if first == fixed_wall { second } else { first }, second].map(|body| body as usize % COLOUR_TABLE)
    };
    for placed in &mut *contacts {
        let [first, second] = entries(placed);
        let (at_first, at_second) = (table[first], table[second]);
        let taken = at_first | at_second;
        let lowest_free = !taken & taken.wrapping_add(1);
        (table[first], table[second]) = (at_first | lowest_free, at_second | lowest_free);
        placed.colour = taken.trailing_ones() as u16;
        counts[placed.colour as usize] += 1;
    }
    contacts.iter().flat_map(entries).for_each(|entry| table[entry] = 0);
    counts
}

/// Cuts a list to at most `count` items, and leaves it with room for that many and not much more.
pub(crate) fn refit<T>(list: &mut Vec<T>, count: usize) {
    list.truncate(count);
    if list.capacity() > count + count / 4 + 8 {
        list.shrink_to(count + count / 16);
    }
    make_room(list, count);
}

/// Grows by a sixteenth beyond the need: doubling would waste a third of a large problem's memory.
#[inline]
fn make_room<T>(list: &mut Vec<T>, count: usize) {
    if list.capacity() < count {
        list.reserve_exact(count + count / 16 + 1 - list.len());
    }
}
