//! A large island as bodies and tiles.
//!
//! It lasts while its problem is [resumed](crate::Solver::resume_added). Nodes that join it get the next free bodies, and
//! only the tiles whose contacts have changed are packed again.

use std::collections::BTreeMap;
use std::sync::Mutex;

use conestep_math::lanes::{HasLanes, greater, native_level};
use fearless_simd::dispatch;
use rayon::prelude::*;

use super::control::rest::{Rest, Stirrings};
use super::packing::layout::Packing;
use super::packing::sifting::Sieve;
use super::packing::tile::Tile;
use super::sharing::bodies::{BLOCK, SolverBody};
use super::sharing::pool::Plan;
use super::sharing::posted::PostedSums;
use super::sharing::schedule::Schedule;
use super::splitting::copies::SplitNode;
use crate::locks::{PerThread, open};
use crate::problem::NODES_PER_TASK;
use crate::room::refit;
use crate::stopping::Activity;
use crate::tuning::sweeps::{NEARLY_CLOSED, NODES_PER_NEWCOMER};
use crate::{Inertia, Problem, SolveReport};

/// The least number of bodies that is worth handing to another thread to copy.
const BODIES_PER_TASK: usize = 1 << 13;

#[derive(Debug, Default)]
pub(crate) struct LargeIsland<R, const W: usize> {
    /// Among the problem's islands.
    pub(crate) number: u32,
    /// Whether it is to be solved now, and whether it goes on from the last solve.
    pub(crate) is_due: bool,
    pub(crate) is_kept: bool,
    /// The problem's index of the node of each body. It is empty if the island is only spare memory.
    pub(crate) members: Vec<u32>,
    /// So many blocks of bodies are for nodes. Each tile's private bodies follow.
    pub(crate) node_blocks: usize,
    pub(crate) bodies: Vec<SolverBody<R>>,
    /// The bodies one sweep ago.
    pub(crate) earlier: Vec<SolverBody<R>>,
    /// One for each of the island's runs.
    pub(crate) tiles: Vec<Mutex<Tile<R, W>>>,
    /// In the order of their bodies.
    pub(crate) split_nodes: Vec<SplitNode>,
    pub(crate) activity: Activity,
    /// The heaviest node's mass over the lightest's.
    pub(crate) mass_ratio: f64,
    pub(crate) report: SolveReport,
    /// These are only spare memory between solves.
    pub(crate) schedule: Schedule,
    pub(crate) plans: [Plan; 2],
    pub(crate) sums: Vec<PostedSums>,
    pub(crate) stirrings: Stirrings,
    pub(crate) restless: Vec<u32>,
}

impl<R: HasLanes<W>, const W: usize> LargeIsland<R, W> {
    /// Becomes the island with this number and so many nodes, of a problem that has `all`. It has no members yet.
    pub(crate) fn renew(&mut self, number: u32, nodes: usize, all: usize) {
        (self.number, self.is_kept, self.activity) = (number, false, Activity::default());
        self.node_blocks = (nodes + nodes / NODES_PER_NEWCOMER + BLOCK).min(all).div_ceil(BLOCK);
        self.members.clear();
        refit(&mut self.members, self.node_blocks * BLOCK);
    }

    /// Whether it could have so many nodes.
    pub(crate) fn has_room_for(&self, nodes: usize) -> bool {
        nodes <= self.node_blocks * BLOCK
    }

    /// Fills the bodies, and the tiles that are stale.
    pub(crate) fn pack(&mut self, packing: &Packing, sieves: &PerThread<Sieve>) {
        let runs = packing.islands.runs_of(self.number);
        self.load_nodes(packing.problem);
        for (place, run) in runs.iter().enumerate().filter(|_| self.is_kept) {
            if self.tiles.get_mut(place).is_none_or(|tile| open(tile).group() > run.group as usize) {
                self.tiles.insert(place, Mutex::default());
            }
        }
        self.tiles.resize_with(runs.len(), Mutex::default);
        self.lay_out(packing);
        let nearly_closed = (NEARLY_CLOSED * packing.problem.speed_scale) as f32;
        (&mut self.tiles, runs).into_par_iter().for_each(|(tile, run)| {
            let (tile, source) = (open(tile), packing.source(run));
            if tile.is_stale {
                let sieve = &mut sieves.own();
                dispatch!(native_level(), simd => tile.pack(simd, source, &self.bodies, self.node_blocks, nearly_closed, sieve));
            } else {
                tile.activity = Activity { contacts: run.len(), ..Activity::default() };
            }
            // After changes elsewhere, the last solve's answer holds here until a neighbour stirs it.
            let rests = packing.settings.is_local && run.is_settled(source.group);
            tile.rest = (rests && tile.private.split_node_contacts.is_empty()).then(Rest::default);
        });
        let earlier = Activity { contacts: 0, ..self.activity };
        self.activity = self.tiles.iter_mut().fold(earlier, |sum, tile| sum.merged(open(tile).activity));
        self.earlier.clear();
        refit(&mut self.earlier, self.bodies.len());
        self.earlier.par_extend(self.bodies.par_iter().with_min_len(BODIES_PER_TASK));
    }

    fn load_nodes(&mut self, problem: &Problem) {
        if !self.is_kept {
            self.bodies.truncate(self.node_blocks * BLOCK);
            self.bodies.reserve_exact(self.node_blocks * BLOCK - self.bodies.len());
            self.bodies.resize(self.node_blocks * BLOCK, SolverBody::default());
            self.bodies[self.members.len()..].fill(SolverBody::default());
        }
        let most = |a: [f64; 3], b: [f64; 3]| [greater(a[0], b[0]), greater(a[1], b[1]), greater(a[2], b[2])];
        let load = |(bodies, nodes): (&mut [SolverBody<R>], &[u32])| {
            // The greatest squared speed, mass and inverse mass.
            let mut greatest = [0.0; 3];
            for (body, &node) in bodies.iter_mut().zip(nodes) {
                let (node, inertia) = problem.node(node as usize);
                *body = SolverBody::of_node(node, inertia);
                greatest =
                    most([node.velocity.length_squared(), node.mass, body.inverse_mass().to_f64()], greatest);
            }
            greatest
        };
        let chunks = self.bodies.par_chunks_mut(NODES_PER_TASK).zip(self.members.par_chunks(NODES_PER_TASK));
        let [speed, mass, inverse_mass] = chunks.map(load).reduce(|| [0.0; 3], most);
        self.activity.fastest_node = self.activity.fastest_node.max(speed.sqrt());
        self.mass_ratio = mass * inverse_mass;
    }

    /// Finds the tiles that are stale, adds their private bodies, and splits the split nodes among their copies.
    fn lay_out(&mut self, packing: &Packing) {
        let runs = packing.islands.runs_of(self.number);
        (&mut self.tiles, runs).into_par_iter().for_each(|(tile, run)| {
            let (tile, source) = (open(tile), packing.source(run));
            // One more copy of a split node changes the masses of all.
            tile.is_stale =
                !(self.is_kept && tile.holds(source) && tile.private.split_node_contacts.is_empty());
            if tile.is_stale {
                tile.private.survey(source);
            }
        });
        let stale = self.tiles.iter_mut().map(open).filter(|tile| tile.is_stale);
        self.bodies.reserve_exact(stale.map(|tile| tile.private.count()).sum());
        let mut copies: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for (tile, run) in self.tiles.iter_mut().map(open).zip(runs).filter(|it| it.0.is_stale) {
            let note =
                |node: u32, copy| copies.entry(packing.bodies_by_node[node as usize]).or_default().push(copy);
            tile.private.add_to(&mut self.bodies, packing.source(run), note);
        }
        self.split_nodes.clear();
        self.split_nodes.extend(copies.into_iter().map(|(body, copies)| SplitNode { body, copies }));
        Self::fill_copies(&self.split_nodes, &mut self.bodies);
    }

    /// Gives each copy of a split node its part of that node's body.
    fn fill_copies(split_nodes: &[SplitNode], bodies: &mut [SolverBody<R>]) {
        for SplitNode { body, copies } in split_nodes {
            let part = bodies[*body as usize].part_of(copies.len());
            copies.iter().for_each(|&copy| bodies[copy as usize] = part);
        }
    }

    /// The bodies as they would be with no impulses, once it is packed.
    pub(crate) fn free_bodies(&self, packing: &Packing) -> Vec<SolverBody<R>> {
        let mut bodies = self.bodies.clone();
        if self.is_kept {
            let (Problem { nodes, inertias, groups, .. }, islands) = (packing.problem, packing.islands);
            let mut nodes = nodes.clone();
            islands.add_effects(islands.runs_of(self.number), groups, (&mut nodes, inertias), -1.0, |_| true);
            for (body, node) in bodies.iter_mut().zip(self.members.iter().map(|&node| node as usize)) {
                *body = SolverBody::of_node(&nodes[node], Inertia::of(inertias, node));
            }
            Self::fill_copies(&self.split_nodes, &mut bodies);
        }
        bodies
    }

    /// Gives each split node's own body the mean motion of its copies.
    pub(crate) fn join_split_nodes(&mut self) {
        for split_node in &self.split_nodes {
            let mean = SolverBody::mean(split_node.copies.iter().map(|&copy| self.bodies[copy as usize]));
            let body = &mut self.bodies[split_node.body as usize];
            body.0[..3].copy_from_slice(&mean.0[..3]);
            body.0[4..7].copy_from_slice(&mean.0[4..7]);
        }
    }
}
