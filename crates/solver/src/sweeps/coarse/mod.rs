//! The coarse correction, which moves the load of a whole region at once.
//!
//! A sweep passes news of a load on by about a body, so deep beds and heavy bodies take very many.
//! Scaling an impulse keeps it in its cone. So between sweeps every impulse grows by a share α that is
//! interpolated from a coarse [`grid`], and a small [`system`] finds the α that lowers the objective most.
//! That system takes the load to be smooth. So each correction is checked, and shortened if it would raise the objective.
#![allow(unsafe_code)]

mod grid;
mod hubs;
mod kernel;
mod notes;
mod pace;
mod system;

use std::ops::Range;
use std::sync::{Mutex, PoisonError, RwLock};

use conestep_math::DVec3;
use conestep_math::lanes::{HasLanes, Real};
use fearless_simd::Simd;
use grid::{Corners, Grid};
use hubs::{HubEffect, HubSums};
use notes::{CellSums, FORCE, Notes, SCALING, WORK};
pub(super) use pace::Pace;
use system::{Solution, System};

use super::hub_copies::Hub;
use super::junction::Junction;
use super::rows::{BLOCK, OwnedRows, Row, SharedRows};
use super::tile::Tile;
use crate::Problem;

/// The cells' width, in mean radii of the nodes.
const CELL_RADII: f64 = 16.0;
/// The matrix is made anew once the impulses have been scaled by this share.
const STALE_DRIFT: f64 = 0.1;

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
pub(super) struct Coarse<R> {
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

    /// `hubs` come if the matrix is to be made anew. Also says whether it will serve again.
    fn solve(
        &mut self,
        grid: &Grid,
        bands: &[&CellSums],
        hubs: Option<&[HubEffect]>,
    ) -> (Option<Solution>, bool) {
        if let Some(hubs) = hubs {
            (self.system, self.drift) = (System::new(grid, bands, hubs), 0.0);
        }
        let solution = self.system.as_ref().and_then(|system| system.solve(grid, bands));
        self.drift += solution.as_ref().map_or(0.0, |solution| solution.size);
        (solution, self.system.is_some() && self.drift <= STALE_DRIFT)
    }
}

impl<R: Real> Coarse<R> {
    /// For an island that has these `members` by rank, and so many rows and bands. Gives nothing unless
    /// all have positions.
    pub(super) fn new(
        problem: &Problem,
        members: &[u32],
        [rows, bands]: [usize; 2],
        junction: &Junction,
    ) -> Option<Self> {
        // Each rank counts its positions from a node of its own.
        let origin = if junction.seams.is_some() { problem.origin } else { DVec3::ZERO };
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
        let (bounds, sums, heaviest) = junction.total(survey(), |a, b| {
            a.zip(b).map(|(a, b)| ([a.0[0].min(b.0[0]), a.0[1].max(b.0[1])], a.1 + b.1, a.2.max(b.2)))
        })?;
        let [count, radii, inverse_masses] = sums.to_array();
        let grid = Grid::new(bounds, problem.periods, CELL_RADII * radii / count)?;
        let mark = |rank: usize| {
            let mut mark = Row::default();
            if let Some(&member) = members.get(rank) {
                let local = grid.local(problem.positions[member as usize].as_dvec3() + origin);
                mark.0[..3].copy_from_slice(&local.to_array().map(R::nearest));
            }
            mark
        };
        let notes = Notes {
            marks: (0..rows).map(mark).collect(),
            stresses: (0..rows).map(|_| Row::default()).collect::<OwnedRows<R>>(),
            node_count: members.len() as u32,
            periods: grid.periods.to_array().map(R::nearest),
            inverse_unit_mass: R::nearest(inverse_masses / count),
            least_response: R::nearest(0.5 / heaviest),
        };
        let sums = (0..bands).map(|_| Mutex::default()).collect();
        Some(Self { grid, notes, sums, scalings: RwLock::default() })
    }

    /// The nodes of a block, by rank.
    #[inline(always)]
    fn nodes_of(&self, block: u32) -> Range<u32> {
        block * BLOCK as u32..((block + 1) * BLOCK as u32).min(self.notes.node_count)
    }

    /// Does a pass on one tile of a band. `fresh` are the blocks that the tile is the first to touch.
    ///
    /// # Safety
    /// The tile's rows are within `rows`, which are as many as the notes were made for. No tile that shares
    /// a block with it runs meanwhile.
    #[inline(always)]
    pub(super) unsafe fn work<S: Simd, const W: usize>(
        &self,
        simd: S,
        pass: Pass,
        (band, tile, fresh): (usize, &mut Tile<R, W>, &[u32]),
        rows: SharedRows<R>,
    ) where
        R: HasLanes<W>,
    {
        let (marks, stresses) = (self.notes.marks.share(), self.notes.stresses.share());
        assert!(marks.len() == rows.len());
        // SAFETY: the caller's promise. The notes of a row are used by whoever may use the row.
        unsafe {
            match pass {
                Pass::Measure { relaxed, with_loads } => {
                    for &block in fresh {
                        for node in self.nodes_of(block) {
                            marks.row(node).0[WORK..].fill(R::ZERO);
                            if with_loads {
                                *stresses.row(node) = Row::default();
                            }
                        }
                    }
                    kernel::measure::<S, R::Vector<S>, W>(simd, tile, rows, &self.notes, relaxed, with_loads);
                }
                Pass::Collect { with_loads } => {
                    let sums = &mut *self.sums[band].lock().unwrap_or_else(PoisonError::into_inner);
                    let unit_mass = self.notes.inverse_unit_mass.to_f64().recip();
                    for &block in fresh {
                        for node in self.nodes_of(block) {
                            let load = if with_loads {
                                Some((
                                    &*stresses.row(node),
                                    rows.row(node).inverse_mass().to_f64() * unit_mass,
                                ))
                            } else {
                                None
                            };
                            sums.add(simd, &self.grid, marks.row(node), load);
                        }
                    }
                }
                Pass::Scale => {
                    let scalings = self.scalings.read().unwrap_or_else(PoisonError::into_inner);
                    for &block in fresh {
                        for node in self.nodes_of(block) {
                            let mark = marks.row(node);
                            mark.0[SCALING] = notes::interpolate(&self.grid, &scalings, mark);
                            // The stresses have been collected, so their rows can hold the motions until the check.
                            *stresses.row(node) = *rows.row(node);
                        }
                    }
                    tile.curvature = kernel::scale::<S, R::Vector<S>, W>(simd, tile, rows, &self.notes, None);
                }
                Pass::Check => {
                    for &block in fresh {
                        for node in self.nodes_of(block) {
                            tile.curvature += rows.row(node).squared_distance(stresses.row(node));
                        }
                    }
                }
                Pass::Retreat(kept) => {
                    kernel::scale::<S, R::Vector<S>, W>(simd, tile, rows, &self.notes, Some(kept));
                }
            }
        }
    }

    /// Empties the cells, ahead of [`Pass::Collect`].
    pub(super) fn clear(&self) {
        self.sums
            .iter()
            .for_each(|sums| sums.lock().unwrap_or_else(PoisonError::into_inner).clear(&self.grid));
    }

    /// Finds the scalings for [`Pass::Scale`], from what has been collected. `hubs` come with the loads, if the
    /// equations were stale. Returns the [slope](Solution::slope).
    pub(super) fn solve(
        &self,
        equations: &mut Equations,
        hubs: Option<Vec<HubEffect>>,
        junction: &Junction,
    ) -> Option<f64> {
        let guards: Vec<_> =
            self.sums.iter().map(|sums| sums.lock().unwrap_or_else(PoisonError::into_inner)).collect();
        let bands: Vec<&CellSums> = guards.iter().map(|sums| &**sums).collect();
        let solution;
        (solution, equations.is_fresh) = match junction.seams.map(|seams| seams.team()) {
            None => equations.solve(&self.grid, &bands, hubs.as_deref()),
            // One rank solves for all. Unlike processors would round otherwise, and could part ways over that.
            Some(team) => {
                let own = (CellSums::merged(&bands), hubs);
                let (all, hubs) = team
                    .reduce(own, |a, b| (CellSums::merged(&[&a.0, &b.0]), a.1.zip(b.1).map(hubs::merged)));
                team.first((team.rank() == 0).then(|| equations.solve(&self.grid, &[&all], hubs.as_deref())))?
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

    /// Gives each seam this rank's share of the force and the stress from all its contacts. Those of one rank alone are
    /// far from balanced, and would pin the grid to the cuts.
    ///
    /// # Safety
    /// The junction is the island's, and no other thread uses the notes meanwhile.
    pub(super) unsafe fn level_loads(&self, junction: &Junction) {
        let Some(seams) = junction.seams else { return };
        let (marks, stresses) = (self.notes.marks.share(), self.notes.stresses.share());
        // SAFETY: the caller's promise.
        let load =
            |row: u32| unsafe { marks.row(row).0[FORCE..].iter_mut().chain(&mut stresses.row(row).0[..6]) };
        let mut loads = vec![[R::ZERO; 9]; junction.homes.len()];
        for ((&(row, _), share), whole) in junction.homes.iter().zip(seams.shares()).zip(&mut loads) {
            load(row).zip(whole).for_each(|(own, whole)| *whole = R::nearest(own.to_f64() / share));
        }
        seams.average(&mut loads);
        for ((&(row, _), share), whole) in junction.homes.iter().zip(seams.shares()).zip(loads) {
            load(row).zip(whole).for_each(|(own, whole)| *own = R::nearest(whole.to_f64() * share));
        }
    }

    /// Starts the sums of what the hat functions do to the hubs.
    ///
    /// # Safety
    /// `rows` are as many as the notes were made for, and no other thread uses either while the sums live.
    pub(super) unsafe fn hub_sums<'a>(&'a self, hubs: &'a [Hub], rows: SharedRows<'a, R>) -> HubSums<'a, R> {
        // SAFETY: the caller's promise.
        unsafe { HubSums::new(&self.grid, &self.notes, hubs, rows) }
    }
}
