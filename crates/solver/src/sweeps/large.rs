//! Takes large islands out of a problem into bodies and tiles, solves them, and puts the results back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use conestep_math::DVec3;
use conestep_math::lanes::{HasLanes, native_level};
use fearless_simd::dispatch;
use rayon::prelude::*;

use super::island::IslandState;
use super::packing::layout::Source;
use super::packing::tile::{PackScratch, Tile};
use super::packing::turning::{Turn, list_turns};
use super::sharing::bodies::{BLOCK, SolverBody};
use super::splitting::choice;
use super::splitting::copies::SplitNode;
use crate::across::Interface;
use crate::islands::{Islands, Run};
use crate::tuning::sweeps::NEARLY_CLOSED;
use crate::{Inertia, Problem, SolveReport, SolverSettings};

/// An island with fewer tiles than this gets one thread, and runs beside others like it.
const TILES_TO_SHARE: usize = 4;
/// So does one that is alone, unless it has several mechanisms of this many joints.
const JOINTS_TO_SHARE: usize = 32;
/// The least number of nodes that is worth handing to another thread.
const NODES_PER_TASK: usize = 2048;
const NOT_LARGE: u32 = u32::MAX;

/// Working memory, kept from one solve to the next.
#[derive(Debug, Default)]
pub(crate) struct Batched<R, const W: usize> {
    states: Vec<IslandState<R>>,
    /// The large islands' tiles, island by island.
    tiles: Vec<Tile<R, W>>,
    /// For each island of the problem, its place in `states`, or [`NOT_LARGE`].
    state_of_island: Vec<u32>,
    turns: Vec<Turn>,
    /// One for each thread.
    scratch: Vec<Mutex<PackScratch>>,
}

impl<R: HasLanes<W>, const W: usize> Batched<R, W> {
    /// Solves the islands that have these runs. With interface nodes there is just one, which spans several ranks.
    pub(crate) fn solve(
        &mut self,
        problem: &mut Problem,
        islands: &Islands,
        large: &[&[Run]],
        (settings, interface): (&SolverSettings, Option<&Interface>),
    ) -> Vec<(u32, SolveReport)> {
        if large.is_empty() {
            return Vec::new();
        }
        self.load_nodes(problem, islands, large);
        let split_nodes = &choice::find(problem, interface);
        let mut turns = std::mem::take(&mut self.turns);
        list_turns(problem, &mut turns);
        let (whole, model) = (&*problem, settings.friction);
        let source = |run| Source {
            problem: whole,
            model,
            group: &whole.groups[(run as &Run).group as usize],
            islands,
            run,
            turns: &turns,
            is_local: settings.is_local,
            split_nodes,
            interface,
        };
        let sources: Vec<Source> = large.iter().flat_map(|runs| runs.iter().map(source)).collect();
        self.lay_out(&sources, large);
        self.pack(&sources, (NEARLY_CLOSED * problem.speed_scale) as f32);
        let report = self.sweep(&sources, large, settings, problem.speed_scale);
        if R::IS_DOUBLE {
            self.states.iter_mut().for_each(IslandState::join_split_nodes);
        }
        self.turns = turns;
        self.store(problem, islands, large);
        report
    }

    /// Fills each island's node bodies.
    fn load_nodes(&mut self, problem: &Problem, islands: &Islands, large: &[&[Run]]) {
        self.states.resize_with(large.len(), IslandState::default);
        self.state_of_island.clear();
        self.state_of_island.resize(islands.sizes.len(), NOT_LARGE);
        // For each large island, its nodes by local index.
        let mut members = Vec::with_capacity(large.len());
        for island in large.iter().map(|runs| runs[0].island as usize) {
            self.state_of_island[island] = members.len() as u32;
            members.push(vec![0; islands.sizes[island] as usize]);
        }
        for (node, &local) in (0u32..).zip(&islands.local_indices) {
            if let Some(members) =
                members.get_mut(self.state_of_island[islands.island_of(node as usize)] as usize)
            {
                members[local as usize] = node;
            }
        }
        let load = |(bodies, nodes): (&mut [SolverBody<R>], &[u32])| {
            // The greatest squared speed, mass and inverse mass.
            let mut greatest = DVec3::ZERO;
            for (body, &node) in bodies.iter_mut().zip(nodes) {
                let (node, inertia) = problem.node(node as usize);
                *body = SolverBody::of_node(node, inertia);
                greatest = greatest.max(DVec3::new(
                    node.velocity.length_squared(),
                    node.mass,
                    body.inverse_mass().to_f64(),
                ));
            }
            greatest
        };
        (&mut self.states, members).into_par_iter().for_each(|(state, members)| {
            state.node_count = members.len();
            state.bodies.resize(state.node_blocks() * BLOCK, SolverBody::default());
            state.bodies[members.len()..].fill(SolverBody::default());
            let chunks = state.bodies.par_chunks_mut(NODES_PER_TASK).zip(members.par_chunks(NODES_PER_TASK));
            let greatest = chunks.map(load).reduce(DVec3::default, DVec3::max);
            (state.fastest_node, state.mass_ratio) = (greatest.x.sqrt(), greatest.y * greatest.z);
            state.members = members;
        });
    }

    /// Adds each tile's private bodies, and splits the split nodes among their copies.
    fn lay_out(&mut self, sources: &[Source], large: &[&[Run]]) {
        self.tiles.resize_with(sources.len(), Tile::default);
        (&mut self.tiles, sources).into_par_iter().for_each(|(tile, &source)| tile.private.survey(source));
        for (state, tiles, sources) in by_island(&mut self.states, &mut self.tiles, sources, large) {
            state.bodies.reserve_exact(tiles.iter().map(|tile| tile.private.count()).sum());
            let mut copies: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
            for (tile, &source) in tiles.iter_mut().zip(sources) {
                tile.private.add_to(&mut state.bodies, source, |node, body| {
                    copies.entry(node).or_default().push(body)
                });
            }
            state.split_nodes.clear();
            for (node, copies) in copies {
                let body = sources[0].islands.local_indices[node as usize];
                let part = state.bodies[body as usize].part_of(copies.len());
                copies.iter().for_each(|&copy| state.bodies[copy as usize] = part);
                state.split_nodes.push(SplitNode { body, copies });
            }
        }
    }

    fn pack(&mut self, sources: &[Source], nearly_closed: f32) {
        let level = native_level();
        self.scratch.resize_with(rayon::current_num_threads(), Mutex::default);
        (&mut self.tiles, sources).into_par_iter().for_each(|(tile, &source)| {
            let state = &self.states[self.state_of_island[source.run.island as usize] as usize];
            let scratch = &self.scratch[rayon::current_thread_index().unwrap_or(0) % self.scratch.len()];
            let scratch = &mut scratch.lock().unwrap_or_else(PoisonError::into_inner);
            dispatch!(level, simd => tile.pack(simd, source, &state.bodies, state.node_blocks(), nearly_closed, scratch));
        });
    }

    fn sweep(
        &mut self,
        sources: &[Source],
        large: &[&[Run]],
        settings: &SolverSettings,
        speed_scale: f64,
    ) -> Vec<(u32, SolveReport)> {
        let (shared, alone): (Vec<_>, Vec<_>) = by_island(&mut self.states, &mut self.tiles, sources, large)
            .partition(|(_, tiles, sources)| {
                let joints = || {
                    sources[0].islands.mechanisms.of_island(sources[0].run.island).map(|it| it.joints.len())
                };
                tiles.len() >= TILES_TO_SHARE
                    || (large.len() == 1 && joints().filter(|&count| count >= JOINTS_TO_SHARE).count() > 1)
            });
        let solve = |(state, tiles, sources): Island<R, W>, threads| {
            (sources[0].run.island, state.solve(tiles, sources, settings, speed_scale, threads))
        };
        let mut reports: Vec<_> = alone.into_par_iter().map(|island| solve(island, 1)).collect();
        reports.extend(shared.into_iter().map(|island| solve(island, rayon::current_num_threads())));
        reports
    }

    fn store(&self, problem: &mut Problem, islands: &Islands, large: &[&[Run]]) {
        let state_of = |island: usize| self.states.get(self.state_of_island[island] as usize);
        let mut tiles: Vec<(&Run, &Tile<R, W>)> = large.iter().copied().flatten().zip(&self.tiles).collect();
        tiles.sort_by_key(|(run, _)| run.group);
        problem.groups.par_iter_mut().enumerate().for_each(|(number, group)| {
            let start = tiles.partition_point(|(run, _)| (run.group as usize) < number);
            for (run, tile) in tiles[start..].iter().take_while(|(run, _)| run.group as usize == number) {
                tile.store_impulses(
                    group,
                    islands,
                    run,
                    state_of(run.island as usize).map_or(&[], |state| &state.bodies),
                );
            }
        });
        problem.nodes.par_iter_mut().enumerate().with_min_len(NODES_PER_TASK).for_each(|(index, node)| {
            if let Some(state) = state_of(islands.island_of(index)) {
                state.bodies[islands.local_indices[index] as usize]
                    .update(node, Inertia::of(&problem.inertias, index));
            }
        });
        if R::IS_DOUBLE {
            return;
        }
        for (state, runs) in self.states.iter().zip(large) {
            let is_split_node = |node: u32| {
                state
                    .split_nodes
                    .binary_search_by_key(&islands.local_indices[node as usize], |split_node| split_node.body)
                    .is_ok()
            };
            for mechanism in
                islands.mechanisms.of_island(runs[0].island).filter(|_| !state.split_nodes.is_empty())
            {
                mechanism.store_impulses(&mut problem.joints);
                for &joint in &mechanism.joints {
                    problem.joints[joint as usize].add_effects(
                        &mut problem.nodes,
                        &problem.inertias,
                        1.0,
                        is_split_node,
                    );
                }
            }
        }
        for same_group in tiles.chunk_by(|a, b| a.0.group == b.0.group) {
            let split_nodes: BTreeSet<u32> = same_group
                .iter()
                .flat_map(|(_, tile)| tile.private.split_node_contacts.keys().copied())
                .collect();
            if !split_nodes.is_empty() {
                problem.groups[same_group[0].0.group as usize].add_effects(
                    &mut problem.nodes,
                    &problem.inertias,
                    1.0,
                    |node| split_nodes.contains(&node),
                );
            }
        }
    }
}

/// An island's bodies, its tiles, and where their contacts come from.
type Island<'a, R, const W: usize> = (&'a mut IslandState<R>, &'a mut [Tile<R, W>], &'a [Source<'a>]);

fn by_island<'a, R, const W: usize>(
    states: &'a mut [IslandState<R>],
    mut tiles: &'a mut [Tile<R, W>],
    mut sources: &'a [Source<'a>],
    large: &[&[Run]],
) -> impl Iterator<Item = Island<'a, R, W>> {
    let split = move |(state, runs): (_, &&[Run])| {
        Some((state, tiles.split_off_mut(..runs.len())?, sources.split_off(..runs.len())?))
    };
    states.iter_mut().zip(large).map_while(split)
}
