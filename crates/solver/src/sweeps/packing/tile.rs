//! A tile: the contacts of one island in one group, coloured and packed into batches.
//!
//! Contacts that are open and carry no load are not packed. They wait on a list that is checked
//! every few sweeps, and always before the solve ends, and join the batches once they close.
#![allow(unsafe_code, clippy::needless_range_loop)]

use conestep_math::lanes::{Both, HasLanes, Lanes, Real};
use fearless_simd::prelude::*;

use super::batch::Batch;
use super::colouring::{LONGEST_CHAIN, Round};
use super::details::{Details, Seated};
use super::inactive::InactiveSet;
use super::layout::{PrivateBodies, Source};
use super::sides::Sides;
use super::sifting::{Placed, Sieve};
use super::vectors::{dot, load};
use crate::islands::Run;
use crate::room::{make_room, refit};
use crate::stopping::{Activity, SweepSums};
use crate::sweeps::control::rest::Rest;
use crate::sweeps::sharing::bodies::{BodyRef, SharedBodies, SolverBody};
use crate::sweeps::sharing::schedule::Footprint;
use crate::{Contact, ContactGroup};

/// Marks a lane that holds no contact.
const EMPTY: u16 = u16::MAX;

#[derive(Debug, Default)]
pub(crate) struct Tile<R, const W: usize> {
    pub(crate) batches: Vec<Batch<R, W>>,
    /// For each lane of each batch, its contact's place in the run, or [`EMPTY`].
    sources: Vec<[u16; W]>,
    /// They cover the first so many batches. Contacts that came later follow, in no colour.
    pub(crate) rounds: Vec<Round>,
    coloured: usize,
    pub(crate) details: Details<R, W>,
    inactive: InactiveSet,
    pub(crate) private: PrivateBodies,
    /// The number of bodies that every body in the batches has been checked against.
    body_count: usize,
    pub(crate) footprint: Footprint,
    /// The group, the first index and the number of the contacts that it was packed with.
    packed: [usize; 3],
    /// Whether it must be packed before the next sweep.
    pub(crate) is_stale: bool,
    /// Whether its impulses have changed since they were packed or stored.
    pub(crate) has_changed: bool,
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
        sieve: &mut Sieve,
    ) {
        (self.body_count, self.packed) = (bodies.len(), source.run.outline());
        assert!(self.private.end() <= bodies.len() && bodies.len() <= BodyRef::LIMIT);
        let sifted = sieve.sift(source, &self.private);
        sieve.take_blocks(&self.private, node_blocks, &mut self.footprint.blocks);
        let closing =
            sieve.inactive.fill(&mut sieve.unloaded[..sifted.unloaded], source, bodies, nearly_closed);
        self.inactive.copy(&sieve.inactive);
        sieve.activate(sifted.active, closing, source.group.has_levers());
        if source.group.has_levers() {
            self.seat_all::<LONGEST_CHAIN>(sieve, sifted.active + closing);
        } else {
            self.seat_all::<1>(sieve, sifted.active + closing);
        }
        self.activity = Activity { contacts: source.run.len(), ..Activity::default() };
        self.load_from(simd, 0, source, |body| &bodies[body as usize], true);
        (self.speed_tolerance, self.footprint.weight) = (sifted.speed_tolerance, self.batches.len());
        (self.is_stale, self.has_changed) = (false, true);
    }

    /// Whether it holds just the contacts of this run, as they are now.
    pub(crate) fn holds(&self, source: Source) -> bool {
        self.packed == source.run.outline() && source.run.is_settled(source.group)
    }

    /// The group that its contacts are from.
    pub(crate) fn group(&self) -> usize {
        self.packed[0]
    }

    /// Gives the first so many of the sieve's active contacts their lanes, in chains of up to `LONGEST`.
    #[inline(always)]
    fn seat_all<const LONGEST: usize>(
        &mut self,
        Sieve { active, colouring, unfilled, .. }: &mut Sieve,
        count: usize,
    ) {
        colouring.colour::<LONGEST>(&mut active[..count], self.private.spare(0));
        self.coloured = colouring.lay_out::<LONGEST, W>(&mut self.rounds, unfilled);
        refit(&mut self.sources, self.coloured);
        self.sources.resize(self.coloured, [EMPTY; W]);
        refit(&mut self.batches, self.coloured);
        self.batches.resize(self.coloured, Batch::empty(0));
        for &batch in &*unfilled {
            (self.sources[batch], self.batches[batch].bodies) =
                ([EMPTY; W], [[BodyRef::new(self.private.spare(batch)); 2]; W]);
        }
        colouring.deal::<LONGEST, W>(
            &active[..count],
            #[inline(always)]
            |placed, seat| match seat {
                Some([batch, lane]) => self.seat(batch, lane, placed),
                None => _ = self.append(placed),
            },
        );
    }

    /// Gives a contact a lane. The batch must then be loaded.
    #[inline(always)]
    fn seat(&mut self, batch: usize, lane: usize, placed: Placed) {
        let [first, second] = placed.bodies;
        let first = if first == self.private.spare(0) { self.private.spare(batch) } else { first };
        (self.sources[batch][lane], self.batches[batch].bodies[lane]) =
            (placed.source, [first, second].map(BodyRef::new));
    }

    /// Copies the contacts into their lanes, from the batch with this number on. Batches that are not new keep their impulses.
    /// New ones add to the tile's activity.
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
        let (contacts, zero) = (&source.group.contacts[..], R::Vector::<S>::splat(simd, R::ZERO));
        let mut lanes = Seated {
            indices: [0; W],
            contacts: [&Contact::NONE; W],
            responses: [R::ZERO; W],
            rim_responses: [[R::ZERO; W]; 2],
        };
        let (mut squares, mut hardest) = (zero, zero);
        for (number, batch) in self.batches.iter_mut().enumerate().skip(first) {
            for (lane, &place) in self.sources[number].iter().enumerate() {
                let index = if place == EMPTY { usize::MAX } else { source.index(place) };
                (lanes.indices[lane], lanes.contacts[lane]) =
                    (index, contacts.get(index).unwrap_or(&Contact::NONE));
            }
            let mut bodies = [[body(batch.sides(0)[1]); W]; 2];
            for lane in 0..W {
                let [first, second] = batch.sides(lane);
                (bodies[0][lane], bodies[1][lane]) = (body(first), body(second));
            }
            let sides = Sides::<S, R::Vector<S>, W>::of(simd, bodies);
            let [first, second] = sides.0[7].halves();
            first.store_slice(&mut lanes.rim_responses[0]);
            second.store_slice(&mut lanes.rim_responses[1]);
            sides.0[3].sum().store_slice(&mut lanes.responses);
            batch.load::<S, R::Vector<S>>(simd, &lanes.contacts, are_new.then_some(&lanes.responses));
            self.details.load::<S, R::Vector<S>>(simd, number, batch, source, &lanes, are_new);
            if are_new {
                let violation =
                    violations(simd, (batch, &self.details, number), &sides, source.group, &lanes.indices);
                (squares, hardest) = (violation.mul_add(violation, squares), hardest.max(violation));
            }
        }
        self.activity.closing_squares += squares.reduce_sum().to_f64();
        self.activity.hardest_impact = self.activity.hardest_impact.max(hardest.reduce_max().to_f64());
    }

    /// Seats a contact in one of the last batches that has room and neither of its bodies, or in a new one. Returns the
    /// number of that batch.
    #[inline(never)]
    fn append(&mut self, placed: Placed) -> usize {
        const BATCHES_TRIED: usize = 4;
        let first =
            if placed.bodies[0] == self.private.spare(0) { placed.bodies[1] } else { placed.bodies[0] };
        let fits = |&batch: &usize| {
            let shared = |any: bool, &body: &BodyRef| {
                any | (body == BodyRef::new(first)) | (body == BodyRef::new(placed.bodies[1]))
            };
            self.sources[batch][W - 1] == EMPTY
                && !self.batches[batch].bodies.as_flattened().iter().fold(false, shared)
        };
        let count = self.batches.len();
        let batch =
            (count.saturating_sub(BATCHES_TRIED).max(self.coloured)..count).find(fits).unwrap_or(count);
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
        // SAFETY: packing indexed a slice of this length with each of these bodies.
        let body = |index: u32| unsafe { &*bodies.body(index) };
        let (mut next, mut first_changed) = (0, usize::MAX);
        while let Some(placed) = self.inactive.take_closing(&mut next, source, negligible, body) {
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

    /// Whether these are at least as many bodies as the tile was packed for.
    pub(crate) fn fits(&self, bodies: SharedBodies<R>) -> bool {
        bodies.len() >= self.body_count
    }

    /// Writes the impulses back. A contact that is still waiting had none, and has none.
    pub(crate) fn store_impulses(&mut self, group: &mut ContactGroup, run: &Run, bodies: &[SolverBody<R>]) {
        if !std::mem::take(&mut self.has_changed) {
            return;
        }
        for (number, (batch, sources)) in self.batches.iter().zip(&self.sources).enumerate() {
            for lane in (0..W).take_while(|&lane| sources[lane] != EMPTY) {
                let [a, b] = batch.sides(lane).map(|body| bodies[body as usize].inverse_mass());
                let index = run.index(sources[lane]);
                group.contacts[index].impulse = batch.true_impulse(lane, a + b);
                if let Some(resistance) = group.resistances.get_mut(index) {
                    resistance.angular_impulse = self.details.resistances[number].true_impulse(lane, a + b);
                }
            }
        }
        // Nor has it any resistance, whatever the guess was.
        if !group.resistances.is_empty() {
            for place in self.inactive.places() {
                if let Some(resistance) = group.resistances.get_mut(run.index(place)) {
                    resistance.angular_impulse = Default::default();
                }
            }
        }
    }
}

/// The [speeds](ContactGroup::violation) at which the contacts of the batch with this number would be violated by the present
/// motions of their `sides`, m/s. `indices` are theirs in the group.
#[inline(always)]
fn violations<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    (batch, details, number): (&Batch<V::Element, W>, &Details<V::Element, W>, usize),
    sides: &Sides<S, V, W>,
    group: &ContactGroup,
    indices: &[usize; W],
) -> V {
    let velocity = sides.velocity(simd, batch, (details, number));
    let opening = dot(velocity, load(simd, &batch.normal)) + V::from_slice(simd, &batch.bias);
    if group.cohesions.is_empty() {
        return (-opening).max(V::Element::ZERO);
    }
    let mut speeds = [V::Element::ZERO; W];
    opening.store_slice(&mut speeds);
    for lane in 0..W {
        speeds[lane] = V::Element::nearest(group.violation(indices[lane], speeds[lane].to_f64()));
    }
    V::from_slice(simd, &speeds)
}
