//! The coarse correction, which moves the load of a whole region at once.
//!
//! A sweep passes news of a load on by about a body, so deep beds and heavy bodies take very many.
//! Scaling an impulse keeps it in its cone. So between sweeps every impulse grows by a share α that is
//! interpolated from a coarse [`grid`], and a small [`system`] finds the α that lowers the objective most.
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
use notes::{CellSums, Notes, SCALING, WORK};
pub(super) use pace::Pace;
use system::System;

use super::hub_copies::Hub;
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
    system: Option<System>,
    /// By what share the impulses have been scaled since the matrix was made.
    drift: f64,
}

impl Equations {
    /// Whether the matrix must be made anew.
    pub(super) fn are_stale(&self) -> bool {
        self.system.is_none() || self.drift > STALE_DRIFT
    }
}

impl<R: Real> Coarse<R> {
    /// For an island that has these `members` by rank, and so many rows and bands. Gives nothing unless
    /// all have positions.
    pub(super) fn new(problem: &Problem, members: &[u32], rows: usize, bands: usize) -> Option<Self> {
        let mut bounds = [DVec3::INFINITY, DVec3::NEG_INFINITY];
        let (mut radii, mut inverse_masses, mut heaviest) = (0.0, 0.0, 0.0);
        for &member in members {
            let position =
                Some(problem.positions.get(member as usize)?.as_dvec3()).filter(|at| at.is_finite())?;
            let node = &problem.nodes[member as usize];
            bounds = [bounds[0].min(position), bounds[1].max(position)];
            (inverse_masses, heaviest) = (inverse_masses + node.mass.recip(), node.mass.max(heaviest));
            radii += f64::from(node.radius);
        }
        let grid = Grid::new(bounds, problem.periods, CELL_RADII * radii / members.len() as f64)?;
        let mark = |rank: usize| {
            let mut mark = Row::default();
            if let Some(&member) = members.get(rank) {
                let local = grid.local(problem.positions[member as usize].as_dvec3());
                mark.0[..3].copy_from_slice(&local.to_array().map(R::nearest));
            }
            mark
        };
        let notes = Notes {
            marks: (0..rows).map(mark).collect(),
            stresses: (0..rows).map(|_| Row::default()).collect::<OwnedRows<R>>(),
            node_count: members.len() as u32,
            periods: grid.periods.to_array().map(R::nearest),
            inverse_unit_mass: R::nearest(inverse_masses / members.len() as f64),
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
                            sums.add(&self.grid, marks.row(node), load);
                        }
                    }
                }
                Pass::Scale => {
                    let scalings = self.scalings.read().unwrap_or_else(PoisonError::into_inner);
                    for &block in fresh {
                        for node in self.nodes_of(block) {
                            let mark = marks.row(node);
                            mark.0[SCALING] = notes::interpolate(&self.grid, &scalings, mark);
                        }
                    }
                    kernel::scale::<S, R::Vector<S>, W>(simd, tile, rows, &self.notes);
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
    /// equations were stale. Returns how far the objective will fall, in the unit mass times m²/s².
    pub(super) fn solve(&self, equations: &mut Equations, hubs: Option<&[HubEffect]>) -> Option<f64> {
        let guards: Vec<_> =
            self.sums.iter().map(|sums| sums.lock().unwrap_or_else(PoisonError::into_inner)).collect();
        let bands: Vec<&CellSums> = guards.iter().map(|sums| &**sums).collect();
        if let Some(hubs) = hubs {
            *equations = Equations { system: System::new(&self.grid, &bands, hubs), drift: 0.0 };
        }
        let solution = equations.system.as_ref()?.solve(&self.grid, &bands)?;
        equations.drift += solution.size;
        *self.scalings.write().unwrap_or_else(PoisonError::into_inner) = solution.scalings;
        Some(solution.gain)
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
