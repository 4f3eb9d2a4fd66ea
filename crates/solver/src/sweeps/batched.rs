//! Takes large islands out of a problem into rows and tiles, solves them, and puts the results back.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use conestep_math::lanes::{HasLanes, Width};
use rayon::prelude::*;

use super::hubs;
use super::island::IslandState;
use super::rows::{BLOCK, Row};
use super::tile::{PackScratch, Source, Tile};
use crate::islands::{Islands, Run};
use crate::problem::SOLID_SPIN_RESPONSE;
use crate::{Problem, SolveReport, SolverSettings};

/// An island with fewer tiles than this gets one thread, and runs beside others like it.
const TILES_TO_SHARE: usize = 4;
/// The least number of nodes that is worth handing to another thread.
const NODES_PER_TASK: usize = 2048;
const NOT_LARGE: u32 = u32::MAX;

/// Working memory, kept from one solve to the next.
#[derive(Debug, Default)]
pub(crate) struct Batched<const W: usize> {
    states: Vec<IslandState>,
    /// The large islands' tiles, island by island.
    tiles: Vec<Tile<W>>,
    /// For each island of the problem, its place in `states`, or [`NOT_LARGE`].
    state_of_island: Vec<u32>,
    /// For each large island, its nodes by rank.
    members: Vec<Vec<u32>>,
    hub_samples: Vec<u8>,
    /// One for each thread.
    scratch: Vec<Mutex<PackScratch>>,
}

impl<const W: usize> Batched<W>
where
    Width<W>: HasLanes<W>,
{
    /// Solves the islands that have these runs.
    pub(super) fn solve(
        &mut self,
        problem: &mut Problem,
        islands: &Islands,
        large: &[&[Run]],
        settings: &SolverSettings,
    ) -> SolveReport {
        if large.is_empty() {
            return SolveReport::default();
        }
        let all_solid = self.load_nodes(problem, islands, large);
        self.load_contacts(problem, islands, large, all_solid);
        let report = self.sweep(problem, large, settings);
        self.store(problem, islands, large);
        report
    }

    /// Fills each island's node rows. Returns whether all its balls are solid.
    fn load_nodes(&mut self, problem: &Problem, islands: &Islands, large: &[&[Run]]) -> bool {
        self.states.resize_with(large.len(), IslandState::default);
        self.members.resize_with(large.len(), Vec::new);
        self.state_of_island.clear();
        self.state_of_island.resize(islands.sizes.len(), NOT_LARGE);
        for (state, (runs, members)) in large.iter().zip(&mut self.members).enumerate() {
            self.state_of_island[runs[0].island as usize] = state as u32;
            members.resize(islands.sizes[runs[0].island as usize] as usize, 0);
        }
        for (node, &rank) in islands.ranks.iter().enumerate() {
            if let Some(members) =
                self.members.get_mut(self.state_of_island[islands.island_of(node)] as usize)
            {
                members[rank as usize] = node as u32;
            }
        }
        let load = |(state, members): (&mut IslandState, &Vec<u32>)| {
            let padded = members.len().next_multiple_of(BLOCK);
            state.rows.resize(padded, Row::default());
            state.earlier.resize(padded, Row::default());
            state.rows[members.len()..].fill(Row::default());
            state.earlier[members.len()..].fill(Row::default());
            let (fastest_square, all_solid) = (&mut state.rows, &mut state.earlier, members)
                .into_par_iter()
                .with_min_len(NODES_PER_TASK)
                .map(|(row, earlier, &node)| {
                    *row = Row::of_node(&problem.nodes[node as usize]);
                    *earlier = *row;
                    (row.velocity().length_squared(), row.spin_response() == SOLID_SPIN_RESPONSE)
                })
                .reduce(|| (0.0, true), |a, b| (a.0.max(b.0), a.1 & b.1));
            (state.node_count, state.fastest_node) = (members.len(), fastest_square.sqrt());
            all_solid
        };
        (&mut self.states, &self.members).into_par_iter().map(load).reduce(|| true, |a, b| a & b)
    }

    fn load_contacts(&mut self, problem: &Problem, islands: &Islands, large: &[&[Run]], all_solid: bool) {
        let hubs = &hubs::find(problem, &mut self.hub_samples);
        let source =
            |run| Source { group: &problem.groups[(run as &Run).group as usize], islands, run, hubs };
        let sources: Vec<Source> = large.iter().flat_map(|runs| runs.iter().map(source)).collect();
        self.tiles.resize_with(sources.len(), Tile::default);
        (&mut self.tiles, &sources).into_par_iter().for_each(|(tile, &source)| tile.survey(source));

        let mut tiles = self.tiles.iter_mut().zip(&sources);
        for (state, runs) in self.states.iter_mut().zip(large) {
            let mut copies: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
            for (tile, &source) in tiles.by_ref().take(runs.len()) {
                tile.add_private_rows(source, &mut state.rows, |node, row| {
                    copies.entry(node).or_default().push(row)
                });
            }
            state.hubs.clear();
            for (node, copies) in copies {
                let part = state.rows[islands.ranks[node as usize] as usize].part_of(copies.len());
                copies.iter().for_each(|&copy| state.rows[copy as usize] = part);
                state.hubs.push(copies);
            }
        }

        self.scratch.resize_with(rayon::current_num_threads(), Mutex::default);
        (&mut self.tiles, &sources).into_par_iter().for_each(|(tile, &source)| {
            let state = &self.states[self.state_of_island[source.run.island as usize] as usize];
            let scratch = &self.scratch[rayon::current_thread_index().unwrap_or(0) % self.scratch.len()];
            let scratch = &mut scratch.lock().unwrap_or_else(PoisonError::into_inner);
            tile.pack(source, &state.rows, state.node_count, all_solid, scratch);
        });
    }

    fn sweep(&mut self, problem: &Problem, large: &[&[Run]], settings: &SolverSettings) -> SolveReport {
        let mut rest = &mut self.tiles[..];
        let (shared, alone): (Vec<_>, Vec<_>) = (self.states.iter_mut().zip(large))
            .map(|(state, runs)| (state, rest.split_off_mut(..runs.len()).unwrap_or_default(), *runs))
            .partition(|island| island.1.len() >= TILES_TO_SHARE);
        let solve = |(state, tiles, runs): (&mut IslandState, &mut [Tile<W>], &[Run]), threads| {
            let groups: Vec<_> = runs.iter().map(|run| &problem.groups[run.group as usize]).collect();
            state.solve(tiles, &groups, settings, problem.speed_scale, threads)
        };
        let report = alone
            .into_par_iter()
            .map(|island| solve(island, 1))
            .reduce(SolveReport::default, SolveReport::merged);
        shared
            .into_iter()
            .map(|island| solve(island, rayon::current_num_threads()))
            .fold(report, SolveReport::merged)
    }

    fn store(&self, problem: &mut Problem, islands: &Islands, large: &[&[Run]]) {
        let state_of = |island: usize| self.states.get(self.state_of_island[island] as usize);
        let mut tiles: Vec<(&Run, &Tile<W>)> = large.iter().copied().flatten().zip(&self.tiles).collect();
        tiles.sort_by_key(|(run, _)| run.group);
        problem.groups.par_iter_mut().enumerate().for_each(|(number, group)| {
            let start = tiles.partition_point(|(run, _)| (run.group as usize) < number);
            for (run, tile) in tiles[start..].iter().take_while(|(run, _)| run.group as usize == number) {
                tile.store_impulses(group, state_of(run.island as usize).map_or(&[], |state| &state.rows));
            }
        });
        problem.nodes.par_iter_mut().enumerate().with_min_len(NODES_PER_TASK).for_each(|(index, node)| {
            if let Some(state) = state_of(islands.island_of(index)) {
                state.rows[islands.ranks[index] as usize].update(node);
            }
        });
        for (run, tile) in tiles.iter().filter(|(_, tile)| !tile.hub_contacts.is_empty()) {
            let is_hub = |node| tile.hub_contacts.contains_key(&node);
            problem.groups[run.group as usize].add_effects(&mut problem.nodes, 1.0, is_hub);
        }
    }
}
