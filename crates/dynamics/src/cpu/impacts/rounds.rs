//! Takes the blows in the order of their times.
//!
//! Each round strikes the blows that are due by then and are the earliest of both their bodies. Those that share a body
//! are struck as one. Only the contacts of the bodies that were struck are then timed again. No round depends on what is
//! far away, or on the number of threads.

use conestep_math::DVec3;
use conestep_solver::tuning::{FADED, MOST_ROUNDS, SPELLS, TOUCHING};
use conestep_solver::{ContactGroup, SolverError};
use rayon::prelude::*;

use super::blow::added;
use super::gather::{Gathered, Gatherer};
use super::graph::{NONE, Place};
use super::shared::SharedBodies;
use super::timing::{Due, Timing};
use super::{Impacts, Record};
use crate::cpu::bodies::Bodies;
use crate::cpu::context::StepContext;
use crate::cpu::manifolds::notes::ContactNotes;

/// The least numbers of blows, and of struck bodies, that are worth handing to another thread.
const BLOWS_PER_TASK: usize = 128;
const STRUCK_PER_TASK: usize = 256;

/// The step's bodies and contacts.
#[derive(Clone, Copy)]
pub(super) struct StepView<'a> {
    pub(super) context: StepContext<'a>,
    pub(super) bodies: &'a Bodies,
    pub(super) groups: &'a [ContactGroup],
    pub(super) notes: &'a [ContactNotes],
}

#[derive(Debug, Default)]
pub(super) struct Rounds {
    /// By the spell in which they fall.
    spells: Vec<Vec<Due>>,
    /// Those whose spell has come.
    waiting: Vec<Due>,
    /// Counts the times that contacts have been timed. By path: what that count was when it last changed.
    count: u32,
    changes: Vec<u32>,
    /// By path, within a round: the time of its earliest blow, and its parent in a forest of blows.
    earliest: Vec<f64>,
    parents: Vec<u32>,
    /// The slots whose paths the round has changed.
    struck: Vec<usize>,
    /// These are spare memory within a round.
    blows: Vec<Gathered>,
    found: Vec<Vec<Due>>,
}

pub(super) fn root(parents: &mut [u32], mut node: u32) -> u32 {
    while parents[node as usize] != node {
        parents[node as usize] = parents[parents[node as usize] as usize];
        node = parents[node as usize];
    }
    node
}

impl Rounds {
    pub(super) fn clear(&mut self) {
        self.count = 0;
        self.changes.clear();
    }
}

impl Impacts {
    pub(super) fn scene<'a>(
        &'a self,
        StepView { context, bodies, groups, notes }: StepView<'a>,
    ) -> Timing<'a> {
        Timing { builder: bodies.builder(context), bodies, groups, notes, paths: &self.paths }
    }

    /// Collective. Strikes the blows of the contacts that are new since the last call, and all that follow from them. Says
    /// whether there were any, on any rank.
    pub(super) fn take_rounds(&mut self, world: StepView) -> Result<bool, SolverError> {
        let team = world.bodies.halo.team();
        let seeds = self.scan(world);
        if !team.any(!seeds.is_empty()) {
            return Ok(false);
        }
        self.graph.grow(world.bodies.len(), world.groups);
        self.rounds.spells.resize_with(SPELLS as usize, Vec::new);
        seeds.into_iter().for_each(|slot| self.note_struck(world.bodies, slot).is_awake = true);
        self.time_again(world);
        let (on_ranks, mut round, mut outcome) = (SharedBodies::new(world.bodies), 0, Ok(()));
        loop {
            let Rounds { spells, waiting, .. } = &mut self.rounds;
            let first_spell = spells.iter().position(|spell| !spell.is_empty()).map_or(NONE, |it| it as u32);
            round = team.reduce(if waiting.is_empty() { first_spell.max(round) } else { round }, u32::min);
            if round >= MOST_ROUNDS {
                waiting.clear();
                spells.iter_mut().for_each(Vec::clear);
                return outcome.map(|()| true);
            }
            spells.iter_mut().take(round as usize + 1).for_each(|spell| waiting.append(spell));
            outcome = outcome.and(self.take_round(world, &on_ranks));
            round += 1;
        }
    }

    /// The slots of the new contacts that are due.
    fn scan(&mut self, world: StepView) -> Vec<usize> {
        self.scanned.resize(world.groups.len(), 0);
        let (scene, is_first) = (self.scene(world), self.paths.list.is_empty());
        let of_group = |(number, (group, &scanned)): (usize, (&ContactGroup, &usize))| {
            let mut seeds = Vec::new();
            for index in
                (scanned..group.contacts().len()).filter(|&index| !is_first || scene.may_be_due(group, index))
            {
                if let Some(due) = scene.due([number as u32, index as u32], 0) {
                    seeds.extend(due.slots());
                }
            }
            seeds
        };
        let found = world.groups.par_iter().zip(&self.scanned).enumerate().flat_map_iter(of_group).collect();
        self.scanned
            .iter_mut()
            .zip(world.groups)
            .for_each(|(scanned, group)| *scanned = group.contacts().len());
        found
    }

    /// Has a body's contacts timed again at the end of the round.
    #[inline]
    fn note_struck(&mut self, bodies: &Bodies, slot: usize) -> &mut super::paths::Path {
        let (place, Rounds { changes, count, struck, .. }) =
            (self.paths.open(bodies, slot), &mut self.rounds);
        changes.resize(self.paths.list.len(), 0);
        if std::mem::replace(&mut changes[place], *count + 1) <= *count {
            struck.push(slot);
        }
        &mut self.paths.list[place]
    }

    #[inline]
    fn has_changed(&self, slot: usize, since: u32) -> bool {
        self.paths
            .find(slot)
            .and_then(|place| self.rounds.changes.get(place))
            .is_some_and(|&count| count > since)
    }

    fn time_again(&mut self, world: StepView) {
        self.rounds.struck.iter().for_each(|&slot| self.graph.cover(slot, world.groups));
        let mut found = std::mem::take(&mut self.rounds.found);
        found.resize_with(found.len().max(self.rounds.struck.len().div_ceil(STRUCK_PER_TASK)), Vec::new);
        let (scene, count) = (self.scene(world), self.rounds.count);
        let of_bodies = |(slots, dues): (&[usize], &mut Vec<Due>)| {
            for &slot in slots {
                for place in self.graph.contacts_of(slot) {
                    // Where both sides were struck, the second sees to it.
                    let second = scene.contact(place).2.second();
                    if second == slot || !self.has_changed(second, count) {
                        dues.extend(scene.due(place, count + 1).filter(|_| !self.is_wedged(place)));
                    }
                }
            }
        };
        self.rounds.struck.par_chunks(STRUCK_PER_TASK).zip(&mut found).for_each(of_bodies);
        for due in found.iter_mut().flat_map(|dues| dues.drain(..)) {
            let spell = (due.soonest * f64::from(SPELLS)) as usize;
            self.rounds.spells[spell.min(SPELLS as usize - 1)].push(due);
        }
        self.rounds.found = found;
        self.rounds.struck.clear();
        self.rounds.count += 1;
    }

    fn is_wedged(&self, place: Place) -> bool {
        self.records.get(self.graph.mark(place) as usize).is_some_and(|record| record.is_wedged)
    }

    /// Collective, even if it fails.
    fn take_round(&mut self, world: StepView, on_ranks: &SharedBodies) -> Result<(), SolverError> {
        let (model, bodies) = (world.context.model, world.bodies);
        let mut waiting = std::mem::take(&mut self.rounds.waiting);
        waiting.retain(|due| !due.slots().any(|slot| self.has_changed(slot, due.found)));
        for slot in waiting.iter().flat_map(Due::slots) {
            let place = self.paths.open(bodies, slot);
            self.paths.list[place].is_awake |= model.is_held(bodies.groups[slot]);
            self.graph.cover(slot, world.groups);
        }
        let chosen = self.held.choose((model, bodies), waiting.iter().flat_map(Due::slots), &mut self.paths);
        for &slot in chosen.iter().flatten() {
            self.note_struck(bodies, slot);
        }
        let ready = self.sort_out(bodies, on_ranks, &mut waiting);
        self.rounds.waiting = waiting;
        let sets: Vec<&[(u32, Due)]> = ready.chunk_by(|a, b| a.0 == b.0).collect();
        let mut blows = std::mem::take(&mut self.rounds.blows);
        blows.resize_with(blows.len().max(sets.len()), Gathered::default);
        let gatherer = Gatherer {
            scene: self.scene(world),
            graph: &self.graph,
            held: &self.held,
            records: &self.records,
        };
        let is_shared =
            |it: &Gathered| it.blow.parties.iter().any(|party| on_ranks.slot_of(party.id).is_some());
        let strike = |(set, gathered): (&&[(u32, Due)], &mut Gathered)| {
            gatherer.gather(set.iter().map(|it| &it.1), gathered);
            gathered.has_answer = !is_shared(gathered) && gathered.blow.strike(model.step);
        };
        if sets.len() <= BLOWS_PER_TASK {
            sets.iter().zip(&mut blows).for_each(strike);
        } else {
            sets.par_iter().zip(&mut blows).with_min_len(BLOWS_PER_TASK).for_each(strike);
        }
        let mut shared = Vec::new();
        for gathered in &mut blows[..sets.len()] {
            if is_shared(gathered) {
                shared.push(std::mem::take(gathered))
            } else {
                self.apply(world, gathered)
            }
        }
        self.rounds.blows = blows;
        if bodies.halo.team().size() > 1 {
            for mut gathered in on_ranks.join(bodies.halo.team(), shared) {
                gathered.has_answer = gathered.blow.strike(model.step);
                gathered.slots.iter().flatten().for_each(|&slot| self.graph.cover(slot, world.groups));
                self.apply(world, &gathered);
            }
        }
        self.time_again(world);
        chosen.map(drop)
    }

    /// Collective. Takes out the blows that are the earliest of their bodies. They come sorted by a number, which is the
    /// same for those that belong together. A mechanism counts as one body.
    fn sort_out(
        &mut self,
        bodies: &Bodies,
        on_ranks: &SharedBodies,
        waiting: &mut Vec<Due>,
    ) -> Vec<(u32, Due)> {
        let Self { paths, held, rounds: Rounds { earliest, parents, .. }, .. } = self;
        let actor =
            |slot: usize| paths.find(held.fellows(slot).map_or(slot, |fellows| fellows[0])).unwrap_or(0);
        earliest.resize(paths.list.len(), 0.0);
        parents.resize(paths.list.len(), 0);
        for place in waiting.iter().flat_map(Due::slots).map(actor) {
            (earliest[place], parents[place]) = (f64::INFINITY, place as u32);
        }
        for due in &*waiting {
            due.slots().map(actor).for_each(|place| earliest[place] = earliest[place].min(due.time));
        }
        if bodies.halo.team().size() > 1 {
            let own = waiting.iter().flat_map(|due| due.slots().map(|slot| (bodies.ids[slot], due.time)));
            let own: Vec<_> = own.filter(|it| on_ranks.slot_of(it.0).is_some()).collect();
            for (id, time) in bodies.halo.team().gather(own).into_iter().flatten() {
                if let Some(place) = on_ranks.slot_of(id).and_then(|slot| paths.find(slot)) {
                    earliest[place] = earliest[place].min(time);
                }
            }
        }
        let is_ready = |due: &mut Due| due.slots().all(|slot| due.soonest <= earliest[actor(slot)]);
        let mut ready: Vec<(u32, Due)> =
            waiting.extract_if(.., is_ready).map(|due| (actor(due.second as usize) as u32, due)).collect();
        for (second, due) in &ready {
            let first = root(parents, due.first.map_or(*second, |first| actor(first as usize) as u32));
            parents[first as usize] = root(parents, *second);
        }
        ready.iter_mut().for_each(|it| it.0 = root(parents, it.0));
        ready.sort_unstable_by_key(|it| it.0);
        ready
    }

    /// Bends the paths by a blow that has been struck, and records its impulses.
    fn apply(&mut self, world: StepView, Gathered { blow, slots, places, has_answer }: &Gathered) {
        let (bodies, time) = (world.bodies, blow.time);
        for (point, place) in blow.points.iter().zip(places) {
            if let Some(place) = *place {
                let scene = self.scene(world);
                let size =
                    scene.builder.smaller_size(scene.first_side(place), scene.contact(place).2.second());
                let record = self.record(place);
                record.is_wedged = !has_answer;
                if *has_answer && point.impulses[0] != DVec3::ZERO {
                    let approach = 2.0 * point.energy / point.impulses[0].dot(point.normal)
                        * (1.0 + point.law.restitution[0]);
                    record.repeats = record.repeats_at(time) + 1;
                    record.instant_end = time + TOUCHING * size / (approach * world.context.model.step);
                    record.impulses = added(record.impulses, point.impulses, 1.0);
                    (record.normal, record.bond) =
                        (point.normal, point.law.bond.map(|bond| (bond, point.gets_free)));
                }
            }
        }
        if !has_answer {
            return;
        }
        let loss = |restitution: f64| (FADED * (1.0 - restitution * restitution)).powi(2);
        let faded = blow.points.iter().map(|it| it.energy * loss(it.law.restitution[0])).fold(0.0, f64::max);
        let faded = blow.parties.iter().fold(faded, |most, party| most.max(party.faded));
        let wakes = blow.points.iter().any(|point| point.law.is_struck);
        for (party, push) in blow.points.iter().flat_map(|point| point.pushes(point.impulses)) {
            let Some(slot) = slots[party] else { continue };
            self.held.note(slot, push, time);
            for fellow in 0..self.held.fellows(slot).map_or(1, <[_]>::len) {
                let to = self.held.fellows(slot).map_or(slot, |fellows| fellows[fellow]);
                let change = self
                    .held
                    .coupling(slot, to)
                    .map_or_else(|| blow.parties[party].answer(push), |it| it.answer(push));
                let path = self.note_struck(bodies, to);
                path.bend(change, time);
                (path.last, path.faded, path.is_awake) =
                    (path.last.max(time), faded.max(path.faded), path.is_awake | wakes);
            }
        }
    }

    fn record(&mut self, place: Place) -> &mut Record {
        let mark = self.graph.mark_mut(place);
        if *mark == NONE {
            *mark = self.records.len() as u32;
            self.records.push(Record { place, ..Record::default() });
        }
        &mut self.records[*mark as usize]
    }
}
