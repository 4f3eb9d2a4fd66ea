//! Takes large islands out of a problem, solves them on SIMD lanes, and puts the results back.

use std::cmp::Reverse;

use conestep_math::lanes::HasLanes;
use rayon::prelude::*;

use super::island::LargeIsland;
use super::packing::layout::Packing;
use super::packing::sifting::Sieve;
use super::packing::turning::{Turn, list_turns};
use super::splitting::choice;
use crate::across::Interface;
use crate::islands::Islands;
use crate::locks::{PerThread, lock};
use crate::problem::NODES_PER_TASK;
use crate::{Inertia, Problem, SolveReport, SolverSettings};

/// An island with fewer tiles than this gets one thread, and runs beside others like it.
const TILES_TO_SHARE: usize = 4;
/// So does one that is alone, unless it has several mechanisms of this many joints.
const JOINTS_TO_SHARE: usize = 32;
const NONE: u32 = u32::MAX;

/// The large islands of a problem, in one precision and width.
#[derive(Debug, Default)]
pub(crate) struct Batched<R, const W: usize> {
    list: Vec<LargeIsland<R, W>>,
    /// For each island of the problem, its place in the list, or [`NONE`].
    places: Vec<u32>,
    /// See [`Packing`] for these.
    bodies_by_node: Vec<u32>,
    split_nodes: Vec<u32>,
    turns: Vec<Turn>,
    /// Spare memory. Each tile that is to be stored, as its group, its island's place in the list, and its own there.
    stores: Vec<[u32; 3]>,
    counts: Vec<u8>,
    sieves: PerThread<Sieve>,
}

/// What is the same of every [`Batched`].
pub(crate) trait OnLanes: std::fmt::Debug + Send + Sync {
    /// Lets go of the last solve's islands, and keeps their memory.
    fn forget(&mut self);

    /// The islands have been found again, and those of the last solve may have gained nodes and contacts. Marks the ones
    /// that can go on as they are packed.
    fn keep(&mut self, islands: &mut Islands);

    /// Solves these islands, and leaves the results to be [stored](Self::store). With interface nodes there is just one, which
    /// spans several ranks.
    fn solve(
        &mut self,
        problem: &Problem,
        islands: &Islands,
        chosen: &mut [u32],
        how: (&SolverSettings, Option<&Interface>),
    );

    /// Writes back what was solved, and adds each island's report.
    fn store(&mut self, problem: &mut Problem, islands: &Islands, reports: &mut Vec<(u32, SolveReport)>);
}

impl<R: HasLanes<W>, const W: usize> OnLanes for Batched<R, W> {
    fn forget(&mut self) {
        self.list.iter_mut().for_each(|island| island.members.clear());
        self.places.clear();
    }

    fn keep(&mut self, islands: &mut Islands) {
        self.places.clear();
        self.places.resize(islands.sizes.len(), NONE);
        // Where several have merged, the first that has room for all takes the others in.
        for (place, island) in (0..).zip(&mut self.list).filter(|it| !it.1.members.is_empty()) {
            let number = islands.island_of(island.members[0] as usize);
            let lasts = self.places[number] == NONE
                && !islands.is_small(number as u32)
                && island.has_room_for(islands.sizes[number] as usize)
                && island.members.iter().all(|&node| islands.island_of(node as usize) == number);
            if lasts {
                (island.number, island.is_kept, self.places[number]) = (number as u32, true, place);
                islands.keep(number);
            } else {
                island.members.clear();
            }
        }
    }

    fn solve(
        &mut self,
        problem: &Problem,
        islands: &Islands,
        chosen: &mut [u32],
        (settings, interface): (&SolverSettings, Option<&Interface>),
    ) {
        if chosen.is_empty() {
            return;
        }
        if self.list.iter().all(|island| island.members.is_empty()) {
            choice::find(problem, interface, &mut self.split_nodes, &mut self.counts);
            self.list.truncate(chosen.len());
        }
        self.enrol(problem, islands, chosen);
        list_turns(problem, &mut self.turns);
        self.sieves.fit();
        let Self { list, bodies_by_node, split_nodes, turns, sieves, .. } = self;
        let packing = &Packing { problem, islands, settings, bodies_by_node, turns, split_nodes, interface };
        let is_shared = |island: &LargeIsland<R, W>| {
            let long = || {
                islands.mechanisms.of_island(island.number).filter(|it| it.joints.len() >= JOINTS_TO_SHARE)
            };
            islands.runs_of(island.number).len() >= TILES_TO_SHARE
                || (chosen.len() == 1 && long().count() > 1)
        };
        let solve = |island: &mut LargeIsland<R, W>, threads: usize| {
            island.pack(packing, sieves);
            island.report = island.iterate(packing, threads);
            if R::IS_DOUBLE {
                island.join_split_nodes();
            }
        };
        let is_alone = |island: &LargeIsland<R, W>| island.is_due && !is_shared(island);
        if chosen.len() == 1 {
            list.iter_mut().filter(|it| is_alone(it)).for_each(|island| solve(island, 1));
        } else {
            list.par_iter_mut().with_max_len(1).filter(|it| is_alone(it)).for_each(|island| solve(island, 1));
        }
        let shared = list.iter_mut().filter(|island| island.is_due && is_shared(island));
        shared.for_each(|island| solve(island, rayon::current_num_threads()));
    }

    fn store(&mut self, problem: &mut Problem, islands: &Islands, reports: &mut Vec<(u32, SolveReport)>) {
        if !self.list.iter().any(|island| island.is_due) {
            return;
        }
        problem.nodes.par_chunks_mut(NODES_PER_TASK).enumerate().for_each(|(chunk, nodes)| {
            for (index, node) in (chunk * NODES_PER_TASK..).zip(nodes) {
                if let Some(island) =
                    self.list.get(self.places[islands.island_of(index)] as usize).filter(|it| it.is_due)
                {
                    island.bodies[self.bodies_by_node[index] as usize]
                        .update(node, Inertia::of(&problem.inertias, index));
                }
            }
        });
        self.push_split_nodes(problem, islands, Impulses::Old);
        self.store_impulses(problem, islands);
        self.push_split_nodes(problem, islands, Impulses::New);
        for island in self.list.iter_mut().filter(|island| island.is_due) {
            island.is_due = false;
            reports.push((island.number, island.report));
        }
    }
}

/// Those that the problem holds.
#[derive(Clone, Copy, PartialEq)]
enum Impulses {
    Old,
    New,
}

impl<R: HasLanes<W>, const W: usize> Batched<R, W> {
    /// Gives each of these islands a place in the list, and each of their nodes a body, unless they have one.
    fn enrol(&mut self, problem: &Problem, islands: &Islands, chosen: &mut [u32]) {
        self.places.resize(islands.sizes.len(), NONE);
        // In the order of their sizes, each gets about the memory that it had.
        chosen.sort_unstable_by_key(|&island| (Reverse(islands.sizes[island as usize]), island));
        let mut spare = 0;
        for &number in &*chosen {
            let place = &mut self.places[number as usize];
            if !islands.is_kept(number as usize) {
                spare += self.list[spare..].iter().take_while(|it| !it.members.is_empty()).count();
                self.list.resize_with(self.list.len().max(spare + 1), LargeIsland::default);
                self.list[spare].renew(number, islands.sizes[number as usize] as usize, problem.nodes.len());
                (*place, spare) = (spare as u32, spare + 1);
            }
            self.list[*place as usize].is_due = true;
        }
        self.bodies_by_node.resize(problem.nodes.len(), 0);
        for (node, body) in (0..).zip(&mut self.bodies_by_node) {
            let island = self.list.get_mut(self.places[islands.island_of(node as usize)] as usize);
            if let Some(LargeIsland { members, .. }) = island.filter(|it| it.is_due)
                && members.get(*body as usize) != Some(&node)
            {
                *body = members.len() as u32;
                members.push(node);
            }
        }
    }

    fn store_impulses(&mut self, problem: &mut Problem, islands: &Islands) {
        self.stores.clear();
        for (place, island) in (0..).zip(&self.list).filter(|it| it.1.is_due) {
            self.stores.extend(
                islands.runs_of(island.number).iter().zip(0..).map(|(run, tile)| [run.group, place, tile]),
            );
        }
        self.stores.sort_unstable();
        problem.groups.par_iter_mut().enumerate().for_each(|(number, group)| {
            let own = &self.stores[self.stores.partition_point(|it| (it[0] as usize) < number)..];
            for &[_, place, tile] in own.iter().take_while(|it| it[0] as usize == number) {
                let (island, tile) = (&self.list[place as usize], tile as usize);
                lock(&island.tiles[tile]).store_impulses(
                    group,
                    &islands.runs_of(island.number)[tile],
                    &island.bodies,
                );
            }
        });
    }

    /// In single precision, a [split node's](choice) velocity is summed from its impulses. Takes out the old ones that it
    /// holds, or adds the new ones.
    fn push_split_nodes(&self, problem: &mut Problem, islands: &Islands, impulses: Impulses) {
        let Problem { nodes, inertias, groups, joints, .. } = problem;
        let is_split = |node: u32| self.split_nodes.binary_search(&node).is_ok();
        for island in self.list.iter().filter(|it| !R::IS_DOUBLE && it.is_due && !it.split_nodes.is_empty()) {
            let factor = match impulses {
                Impulses::Old if island.is_kept => -1.0,
                Impulses::Old => continue,
                Impulses::New => 1.0,
            };
            for mechanism in islands.mechanisms.of_island(island.number).filter(|_| impulses == Impulses::New)
            {
                mechanism.store_impulses(joints);
                mechanism
                    .joints
                    .iter()
                    .for_each(|&it| joints[it as usize].add_effects(nodes, inertias, 1.0, is_split));
            }
            let runs = islands.runs_of(island.number).iter().zip(&island.tiles);
            let runs = runs.filter(|it| !lock(it.1).private.split_node_contacts.is_empty()).map(|it| it.0);
            islands.add_effects(runs, groups, (nodes, inertias), factor, is_split);
        }
    }
}
