//! The coarse correction, which moves the load of a whole region at once.
//!
//! A sweep passes news of a load on by about a body, so deep beds and heavy bodies take very many.
//! Scaling an impulse keeps it in its cone. So between sweeps every impulse grows by a share α that is
//! interpolated from a coarse [`grid`], and a small [`system`] finds the α that lowers the objective most.
//! That system takes the load to be smooth. So each correction is checked, and shortened if it would raise the objective.
#![allow(unsafe_code)]

mod grid;
mod kernel;
mod notes;
mod pace;
mod split_nodes;
mod system;

use std::ops::Range;
use std::sync::{Mutex, PoisonError, RwLock};

use conestep_math::DVec3;
use conestep_math::lanes::{HasLanes, Real};
use fearless_simd::Simd;

use super::halo::HaloExchange;
use super::packing::tile::Tile;
use super::sharing::bodies::{BLOCK, OwnedBodies, SharedBodies, SolverBody};
use super::splitting::copies::SplitNode;
use crate::Problem;
use crate::locks::lock;
use crate::tuning::coarse::{CELL_RADII, STALE_DRIFT};
use grid::{Corners, Grid};
use notes::{CellSums, FORCE, Notes, SCALING, WORK};
use split_nodes::{SplitNodeEffect, SplitNodeSums};
use system::{Solution, System};

pub(super) use pace::Pace;

/// The passes that make up one correction, in their order.
#[derive(Clone, Copy)]
pub(super) enum Pass {
    /// Over the contacts, into the nodes' notes. The loads are needed only to make the matrix.
    Measure { relaxed: bool, with_loads: bool },
    /// Over the nodes, into the cells.
    Collect { with_loads: bool },
    /// From the cells to the nodes, and on to the contacts.
    Scale,
    /// Over the nodes, for what that did to their motions.
    Check,
    /// Over the contacts, if it overshot: only this share of the scaling is kept.
    Retreat(f64),
}

/// What the threads share.
pub(crate) struct Coarse<R> {
    grid: Grid,
    notes: Notes<R>,
    /// One for each band of tiles.
    sums: Vec<Mutex<CellSums>>,
    /// By cell.
    scalings: RwLock<Vec<Corners>>,
}

/// What the leading thread keeps from one correction to the next.
#[derive(Default)]
pub(super) struct Equations {
    /// Of several ranks, only the first has it.
    system: Option<System>,
    /// By what share the impulses have been scaled since the matrix was made.
    drift: f64,
    is_fresh: bool,
}

impl Equations {
    /// Whether the matrix must be made anew.
    pub(super) fn are_stale(&self) -> bool {
        !self.is_fresh
    }

    /// `split_nodes` come if the matrix is to be made anew. Also says whether it will serve again.
    fn solve(
        &mut self,
        grid: &Grid,
        bands: &[&CellSums],
        split_nodes: Option<&[SplitNodeEffect]>,
    ) -> (Option<Solution>, bool) {
        if let Some(split_nodes) = split_nodes {
            (self.system, self.drift) = (System::new(grid, bands, split_nodes), 0.0);
        }
        let solution = self.system.as_ref().and_then(|system| system.solve(grid, bands));
        self.drift += solution.as_ref().map_or(0.0, |solution| solution.size);
        (solution, self.system.is_some() && self.drift <= STALE_DRIFT)
    }
}

impl<R: Real> Coarse<R> {
    /// For an island that has these `members` by local index, and so many bodies and bands. Gives nothing unless
    /// all have positions.
    pub(super) fn new(
        problem: &Problem,
        members: &[u32],
        [bodies, bands]: [usize; 2],
        exchange: &HaloExchange,
    ) -> Option<Self> {
        // Each rank counts its positions from a node of its own.
        let origin = if exchange.interface.is_some() { problem.origin } else { DVec3::ZERO };
        let survey = || {
            let (mut bounds, mut sums, mut heaviest) =
                ([DVec3::INFINITY, DVec3::NEG_INFINITY], DVec3::ZERO, 0.0);
            for &member in members {
                let position = Some(problem.positions.get(member as usize)?.as_dvec3() + origin)
                    .filter(|at| at.is_finite())?;
                let node = &problem.nodes[member as usize];
                bounds = [bounds[0].min(position), bounds[1].max(position)];
                (sums, heaviest) =
                    (sums + DVec3::new(1.0, node.radius.into(), node.mass.recip()), node.mass.max(heaviest));
            }
            Some((bounds, sums, heaviest))
        };
        let (bounds, sums, heaviest) = exchange.total(survey(), |a, b| {
            a.zip(b).map(|(a, b)| ([a.0[0].min(b.0[0]), a.0[1].max(b.0[1])], a.1 + b.1, a.2.max(b.2)))
        })?;
        let [count, radii, inverse_masses] = sums.to_array();
        let grid = Grid::new(bounds, problem.periods, CELL_RADII * radii / count)?;
        let mark = |local: usize| {
            let mut mark = SolverBody::default();
            if let Some(&member) = members.get(local) {
                let local = grid.local(problem.positions[member as usize].as_dvec3() + origin);
                mark.0[..3].copy_from_slice(&local.to_array().map(R::nearest));
            }
            mark
        };
        let notes = Notes {
            marks: (0..bodies).map(mark).collect(),
            stresses: (0..bodies).map(|_| SolverBody::default()).collect::<OwnedBodies<R>>(),
            node_count: members.len() as u32,
            periods: grid.periods.to_array().map(R::nearest),
            inverse_unit_mass: R::nearest(inverse_masses / count),
            least_response: R::nearest(0.5 / heaviest),
        };
        let sums = (0..bands).map(|_| Mutex::default()).collect();
        Some(Self { grid, notes, sums, scalings: RwLock::default() })
    }

    /// The nodes of a block, by local index.
    #[inline(always)]
    fn nodes_of(&self, block: u32) -> Range<u32> {
        block * BLOCK as u32..((block + 1) * BLOCK as u32).min(self.notes.node_count)
    }

    /// Does a pass on one tile of a band.
    ///
    /// # Safety
    /// The tile's bodies are within `bodies`, which are as many as the notes were made for. No tile that shares
    /// a block with it runs meanwhile.
    #[inline(always)]
    pub(super) unsafe fn work<S: Simd, const W: usize>(
        &self,
        simd: S,
        pass: Pass,
        band: usize,
        tile: &mut Tile<R, W>,
        bodies: SharedBodies<R>,
    ) where
        R: HasLanes<W>,
    {
        let (marks, stresses) = (self.notes.marks.share(), self.notes.stresses.share());
        assert!(marks.len() == bodies.len());
        // SAFETY: the caller's promise. The notes of a body are used by whoever may use the body.
        unsafe {
            match pass {
                Pass::Measure { relaxed, with_loads } => {
                    for &block in &tile.footprint.first_touched {
                        for node in self.nodes_of(block) {
                            marks.body(node).0[WORK..].fill(R::ZERO);
                            if with_loads {
                                *stresses.body(node) = SolverBody::default();
                            }
                        }
                    }
                    kernel::measure::<S, R::Vector<S>, W>(
                        simd,
                        tile,
                        bodies,
                        &self.notes,
                        relaxed,
                        with_loads,
                    );
                }
                Pass::Collect { with_loads } => {
                    let sums = &mut *lock(&self.sums[band]);
                    let unit_mass = self.notes.inverse_unit_mass.to_f64().recip();
                    for &block in &tile.footprint.first_touched {
                        for node in self.nodes_of(block) {
                            let load = if with_loads {
                                Some((
                                    &*stresses.body(node),
                                    bodies.body(node).inverse_mass().to_f64() * unit_mass,
                                ))
                            } else {
                                None
                            };
                            sums.add(simd, &self.grid, marks.body(node), load);
                        }
                    }
                }
                Pass::Scale => {
                    let scalings = self.scalings.read().unwrap_or_else(PoisonError::into_inner);
                    for &block in &tile.footprint.first_touched {
                        for node in self.nodes_of(block) {
                            let mark = marks.body(node);
                            mark.0[SCALING] = notes::interpolate(&self.grid, &scalings, mark);
                            // The stresses have been collected, so their bodies can hold the motions until the check.
                            *stresses.body(node) = *bodies.body(node);
                        }
                    }
                    tile.curvature =
                        kernel::scale::<S, R::Vector<S>, W>(simd, tile, bodies, &self.notes, None);
                }
                Pass::Check => {
                    for &block in &tile.footprint.first_touched {
                        for node in self.nodes_of(block) {
                            tile.curvature += bodies.body(node).squared_distance(stresses.body(node));
                        }
                    }
                }
                Pass::Retreat(kept) => {
                    kernel::scale::<S, R::Vector<S>, W>(simd, tile, bodies, &self.notes, Some(kept));
                }
            }
        }
    }

    /// Empties the cells, ahead of [`Pass::Collect`].
    pub(super) fn clear(&self) {
        self.sums.iter().for_each(|sums| lock(sums).clear(&self.grid));
    }

    /// Finds the scalings for [`Pass::Scale`], from what has been collected. `split_nodes` come with the loads, if the
    /// equations were stale. Returns the [slope](Solution::slope).
    pub(super) fn solve(
        &self,
        equations: &mut Equations,
        split_nodes: Option<Vec<SplitNodeEffect>>,
        exchange: &HaloExchange,
    ) -> Option<f64> {
        let guards: Vec<_> = self.sums.iter().map(lock).collect();
        let bands: Vec<&CellSums> = guards.iter().map(|sums| &**sums).collect();
        let solution;
        (solution, equations.is_fresh) = match exchange.interface.map(|interface| interface.team()) {
            None => equations.solve(&self.grid, &bands, split_nodes.as_deref()),
            // One rank solves for all. Unlike processors would round otherwise, and could part ways over that.
            Some(team) => {
                let own = (CellSums::merged(&bands), split_nodes);
                let (all, split_nodes) = team.reduce(own, |a, b| {
                    (CellSums::merged(&[&a.0, &b.0]), a.1.zip(b.1).map(split_nodes::merged))
                });
                team.first(
                    (team.rank() == 0).then(|| equations.solve(&self.grid, &[&all], split_nodes.as_deref())),
                )?
            }
        };
        let Solution { scalings, slope, .. } = solution?;
        *self.scalings.write().unwrap_or_else(PoisonError::into_inner) = scalings;
        Some(slope)
    }

    /// An energy, J, in the unit mass times m²/s².
    pub(super) fn in_units(&self, energy: f64) -> f64 {
        energy * self.notes.inverse_unit_mass.to_f64()
    }

    /// Gives each interface node this rank's share of the force and the stress from all its contacts. Those of one rank alone are
    /// far from balanced, and would pin the grid to the cuts.
    ///
    /// # Safety
    /// The halo exchange is the island's, and no other thread uses the notes meanwhile.
    pub(super) unsafe fn level_loads(&self, exchange: &HaloExchange) {
        let Some(interface) = exchange.interface else { return };
        let (marks, stresses) = (self.notes.marks.share(), self.notes.stresses.share());
        // SAFETY: the caller's promise.
        let load = |body: u32| unsafe {
            marks.body(body).0[FORCE..].iter_mut().chain(&mut stresses.body(body).0[..6])
        };
        let mut loads = vec![[R::ZERO; 9]; exchange.homes.len()];
        for ((&(body, _), share), whole) in exchange.homes.iter().zip(interface.shares()).zip(&mut loads) {
            load(body).zip(whole).for_each(|(own, whole)| *whole = R::nearest(own.to_f64() / share));
        }
        interface.average(&mut loads);
        for ((&(body, _), share), whole) in exchange.homes.iter().zip(interface.shares()).zip(loads) {
            load(body).zip(whole).for_each(|(own, whole)| *own = R::nearest(whole.to_f64() * share));
        }
    }

    /// Starts the sums of what the hat functions do to the split nodes.
    ///
    /// # Safety
    /// `bodies` are as many as the notes were made for, and no other thread uses either while the sums live.
    pub(super) unsafe fn split_node_sums<'a>(
        &'a self,
        split_nodes: &'a [SplitNode],
        bodies: SharedBodies<'a, R>,
    ) -> SplitNodeSums<'a, R> {
        // SAFETY: the caller's promise.
        unsafe { SplitNodeSums::new(&self.grid, &self.notes, split_nodes, bodies) }
    }
}
