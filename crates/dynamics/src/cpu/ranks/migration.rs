//! Sends bodies to the ranks that they now belong to, and the last impulses to those that their contacts do.

use std::collections::{BTreeMap, HashMap};

use conestep_cluster::{Cover, Halo};
use conestep_collision::Sphere;
use rayon::prelude::*;

use super::Domain;
use super::ghosts::Traveller;
use crate::cpu::CpuBackend;
use crate::cpu::assembly::warm_start::Start;
use crate::cpu::bodies::{BODIES_PER_TASK, NO_SLOT};
use crate::model::Model;

/// Space is cut again once a rank has this many times the mean load, but at most every so many steps.
const IMBALANCE: f64 = 1.04;
const STEPS_BETWEEN_CUTS: u64 = 10;
/// What a loaded contact and a held body cost, over a body that flies free.
const CONTACT_LOAD: f64 = 1.5;
const HELD_LOAD: f64 = 30.0;
/// With short steps, a grain goes to the joints' rank if it is within this many radii of the boxes round their bodies.
const FRINGE: f64 = 3.0;
/// Arrivals are out of order. The bodies are sorted at once if they are this share of all.
const ARRIVALS_TO_SORT: f64 = 0.02;

/// A body that is no longer in any slot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Former {
    id: u64,
    saved_slot: u32,
    group: u32,
    sphere: Sphere,
}

/// The last impulses of two bodies, by id, or of one and the walls.
pub(crate) type HandedStart = (u64, Option<u64>, Start);

/// Says where bodies belong. Every rank that has a body or its ghost gets the same answer.
struct Homes<'a> {
    domain: &'a Domain,
    /// Round the held bodies, if they take short steps. Those need their neighbours' contacts too.
    fringe: Cover,
}

impl Homes<'_> {
    #[inline]
    fn is_pinned(&self, group: u32, sphere: Sphere) -> bool {
        self.domain.is_held(group) || self.fringe.touches(sphere.center(), FRINGE * sphere.radius())
    }

    #[inline]
    fn of(&self, group: u32, sphere: Sphere) -> usize {
        if self.is_pinned(group, sphere) { 0 } else { self.domain.shares.partition.rank_of(sphere.center()) }
    }
}

impl CpuBackend {
    /// Removes bodies that live on elsewhere.
    pub(super) fn let_go(&mut self, rising_slots: &[usize]) {
        let bodies = &self.bodies;
        self.domain.former.extend(rising_slots.iter().map(|&slot| Former {
            id: bodies.ids[slot],
            saved_slot: bodies.saved_slots[slot],
            group: bodies.groups[slot],
            sphere: bodies.spheres[slot],
        }));
        self.remove(rising_slots);
    }

    pub(super) fn saved_slots_of_former(&self) -> HashMap<u64, u32> {
        self.domain.former.iter().map(|former| (former.id, former.saved_slot)).collect()
    }

    /// Collective. Leaves each rank with just the bodies that belong to it. Returns the impulses that were handed to
    /// this one, to be [adopted](Self::adopt) once it has its ghosts.
    pub(crate) fn migrate(&mut self, model: &Model) -> Vec<HandedStart> {
        let team = self.team().clone();
        if team.size() == 1 {
            return Vec::new();
        }
        self.retire_ghosts();
        let fringe = self.fringe(model);
        self.balance(model, &fringe);
        let (homes, bodies) = (Homes { domain: &self.domain, fringe }, &self.bodies);
        let each = (&bodies.groups, &bodies.spheres).into_par_iter().with_min_len(BODIES_PER_TASK);
        let ranks: Vec<u32> = each.map(|(&group, &sphere)| homes.of(group, sphere) as u32).collect();
        let leaving: Vec<usize> =
            (0..bodies.len()).filter(|&slot| ranks[slot] as usize != team.rank()).collect();

        let mut parcels: BTreeMap<usize, (Vec<Traveller>, Vec<HandedStart>)> = BTreeMap::new();
        for &slot in &leaving {
            parcels.entry(ranks[slot] as usize).or_default().0.push(bodies.traveller(slot));
        }
        for (rank, start) in self.leaving_starts(&homes, &ranks) {
            parcels.entry(rank).or_default().1.push(start);
        }
        self.let_go(&leaving);
        let (saved_slots, mut starts) = (self.saved_slots_of_former(), Vec::new());
        let parcels = team.deliver(parcels.into_iter().collect());
        let arrivals: usize = parcels.iter().map(|(_, parcel)| parcel.0.len()).sum();
        self.bodies.make_room(arrivals);
        for (_, (travellers, handed)) in parcels {
            travellers.into_iter().for_each(|it| self.bodies.receive(model, it, &saved_slots, false));
            starts.extend(handed);
        }
        if arrivals as f64 > ARRIVALS_TO_SORT * self.bodies.len() as f64 {
            self.verlet.drift = f64::INFINITY;
        }
        self.bodies.halo = Halo::new(team, self.bodies.len());
        starts
    }

    /// Collective.
    fn fringe(&self, model: &Model) -> Cover {
        if model.substeps == 1 {
            return Cover::default();
        }
        let held = (0..model.named_bodies).filter(|&it| self.domain.is_held(it as u32));
        let spheres =
            held.filter_map(|it| self.bodies.slot_of_named(it)).map(|slot| (slot, self.bodies.spheres[slot]));
        let balls = spheres
            .map(|(slot, it)| (it.center(), it.radius() + 2.0 * f64::from(self.bodies.margins[slot]), true));
        let own = (self.team().rank() == 0).then(|| Cover::of_balls(balls, model.periodicity.periods()));
        self.team().first(own).unwrap_or_default()
    }

    /// Collective. Counts the bodies, and cuts space anew if that is due. Loads are counts, so that runs repeat.
    fn balance(&mut self, model: &Model, fringe: &Cover) {
        let (homes, bodies, team) =
            (Homes { domain: &self.domain, fringe: fringe.clone() }, &self.bodies, self.team());
        let load = |slot: usize| {
            let own = if self.domain.is_held(bodies.groups[slot]) { HELD_LOAD } else { 1.0 };
            own + CONTACT_LOAD * self.warm_starts.count_of(bodies.saved_slots[slot]) as f64
        };
        let cut_after = self.domain.shares.cut_after;
        let may_cut = cut_after.is_none_or(|steps| self.steps >= steps + STEPS_BETWEEN_CUTS);
        let own: f64 = if may_cut { (0..bodies.len()).map(load).sum() } else { 0.0 };
        let (total, sum, most) =
            team.reduce((bodies.len(), own, own), |a, b| (a.0 + b.0, a.1 + b.1, a.2.max(b.2)));
        if cut_after.is_none() || most * team.size() as f64 > IMBALANCE * sum {
            let is_pinned = |&slot: &usize| homes.is_pinned(bodies.groups[slot], bodies.spheres[slot]);
            let pinned = (0..bodies.len()).filter(is_pinned).map(load).sum();
            let items = (0..bodies.len())
                .filter(|slot| !is_pinned(slot))
                .map(|it| (bodies.spheres[it].center(), load(it)));
            // Weight passes downwards and grains fall, so level cuts slow the sweeps and soon go out of date. A cut
            // across an axis that repeats makes two faces.
            let costs = 1.0
                + model.gravity.normalize_or_zero().abs()
                + model.periodicity.periods().map(|it| f64::from(it > 0.0));
            let mut partition = self.domain.shares.partition.clone();
            partition.balance(team, items, pinned, costs.recip());
            (self.domain.shares.partition, self.domain.shares.cut_after) = (partition, Some(self.steps));
        }
        self.domain.shares.total = total;
    }

    /// The stored impulses of the contacts that will be another rank's. `ranks` are those of the own bodies, by slot.
    fn leaving_starts(&self, homes: &Homes, ranks: &[u32]) -> Vec<(usize, HandedStart)> {
        const GONE: u32 = u32::MAX;
        let (bodies, own) = (&self.bodies, self.team().rank() as u32);
        let present = (0..bodies.len()).map(|slot| (bodies.saved_slots[slot], bodies.ids[slot], ranks[slot]));
        let former =
            self.domain.former.iter().map(|it| (it.saved_slot, it.id, homes.of(it.group, it.sphere) as u32));
        let (mut ids, mut ranks) = (vec![0; self.warm_starts.slots()], vec![GONE; self.warm_starts.slots()]);
        for (saved_slot, id, rank) in
            present.chain(former).filter(|it| (it.0 as usize) < self.warm_starts.slots())
        {
            (ids[saved_slot as usize], ranks[saved_slot as usize]) = (id, rank);
        }
        let owner = |slots: [u32; 2]| {
            let rank = |slot: u32| ranks.get(slot as usize).copied().unwrap_or(GONE);
            let [first, second] = [slots[0], if slots[1] == NO_SLOT { slots[0] } else { slots[1] }].map(rank);
            (first.min(second) != own && first.max(second) != GONE).then_some(first.min(second) as usize)
        };
        let hand = |(slots, start): ([u32; 2], Start)| {
            Some((owner(slots)?, (ids[slots[0] as usize], ids.get(slots[1] as usize).copied(), start)))
        };
        self.warm_starts.pick(&|slots| owner(slots).is_some()).into_iter().filter_map(hand).collect()
    }

    /// Stores impulses that other ranks have handed over, if their bodies are here.
    pub(crate) fn adopt(&mut self, model: &Model, starts: Vec<HandedStart>) {
        if starts.is_empty() {
            return;
        }
        let mut named: Vec<u64> =
            starts.iter().flat_map(|start| [Some(start.0), start.1]).flatten().collect();
        named.sort_unstable();
        named.dedup();
        let ids = self.bodies.ids.par_iter().with_min_len(BODIES_PER_TASK).enumerate();
        let found: Vec<(usize, usize)> =
            ids.filter_map(|(slot, id)| Some((slot, named.binary_search(id).ok()?))).collect();
        let (mut saved_slots, mut spare) = (vec![None; named.len()], self.warm_starts.slots() as u32..);
        for (slot, place) in found {
            let saved = &mut self.bodies.saved_slots[slot];
            if *saved == NO_SLOT {
                *saved = spare.next().unwrap_or(NO_SLOT);
            }
            saved_slots[place] = Some(*saved);
        }
        let saved = |id: u64| saved_slots[named.binary_search(&id).ok()?];
        let place = |(first, second, start): HandedStart| {
            Some(([saved(first)?, second.map_or(Some(NO_SLOT), saved)?], start))
        };
        self.warm_starts.add(model, spare.start as usize, starts.into_iter().filter_map(place).collect());
    }
}
