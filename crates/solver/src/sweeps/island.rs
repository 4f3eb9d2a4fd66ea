//! Sweeps one large island until it converges.
#![allow(unsafe_code)]

use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use conestep_math::lanes::{HasLanes, Real, native_level};
use fearless_simd::{Simd, dispatch};

use super::crew::with_crew;
use super::layout::Source;
use super::rows::{BLOCK, Row, SharedRows};
use super::schedule::Schedule;
use super::tile::Tile;
use super::{brake_kernel, kernel, objective};
use crate::momentum::Momentum;
use crate::record::Trace;
use crate::stopping::{Activity, StoppingRule, SweepSums};
use crate::{FrictionModel, Method, SolveReport, SolverSettings};

/// Waiting contacts are checked at every so many sweeps...
const WAKE_INTERVAL: u32 = 4;
/// ...and whenever the error is within this factor of the goal, as the last sweep must check them.
const NEARLY_DONE: f64 = 1.15;

/// A large island's velocities.
#[derive(Debug, Default)]
pub(super) struct IslandState<R> {
    /// The nodes by rank, padded to whole blocks, then each tile's private rows.
    pub(super) rows: Vec<Row<R>>,
    pub(super) hubs: Vec<Hub>,
    pub(super) node_count: usize,
    pub(super) fastest_node: f64,
    /// The heaviest node's mass over the lightest's.
    pub(super) mass_ratio: f64,
}

/// A hub's own row, which the sweeps leave alone, and the rows of its copies.
#[derive(Debug)]
pub(super) struct Hub {
    pub(super) row: u32,
    pub(super) copies: Vec<u32>,
}

/// What every tile does next.
#[derive(Clone, Copy)]
enum Task {
    WarmStart,
    /// `wake` is the closing speed above which a waiting contact joins, if those are to be checked.
    Sweep {
        carry: f64,
        wake: Option<f32>,
    },
}

/// What the threads of one solve share.
struct Sweeper<'a, R, const W: usize> {
    tiles: Vec<Mutex<&'a mut Tile<R, W>>>,
    sources: &'a [Source<'a>],
    schedule: &'a Schedule,
    rows: SharedRows<'a, R>,
    earlier: SharedRows<'a, R>,
    relaxed: bool,
    task: RwLock<Task>,
}

impl<R: Real> IslandState<R> {
    pub(super) fn node_blocks(&self) -> usize {
        self.node_count.div_ceil(BLOCK)
    }

    /// Solves the island on up to `threads` threads.
    pub(super) fn solve<const W: usize>(
        &mut self,
        tiles: &mut [Tile<R, W>],
        sources: &[Source],
        settings: &SolverSettings,
        speed_scale: f64,
        threads: usize,
    ) -> SolveReport
    where
        R: HasLanes<W>,
    {
        let blocks: Vec<&[u32]> = tiles.iter().map(|tile| &tile.blocks[..]).collect();
        let schedule = Schedule::new(&blocks, self.node_blocks());
        // The nodes' rows one sweep ago.
        let mut earlier: Vec<Row<R>> = self.rows[..self.node_blocks() * BLOCK].to_vec();
        let still = Activity { fastest_node: self.fastest_node, ..Activity::default() };
        let activity = tiles.iter().fold(still, |sum, tile| sum.merged(tile.activity));
        let mut rule = StoppingRule::new(settings, speed_scale, activity, self.node_count);
        let mut hubs = SplitHubs { hubs: &self.hubs, means: vec![Row::default(); self.hubs.len()] };
        let trace = Trace::new(settings, sources[0].run.island, Method::Sweeps);
        let free = trace.prepare(|| self.rows.clone()).unwrap_or_default();
        let sweeper = Sweeper {
            tiles: tiles.iter_mut().map(Mutex::new).collect(),
            sources,
            schedule: &schedule,
            rows: SharedRows::new(&mut self.rows),
            earlier: SharedRows::new(&mut earlier),
            relaxed: settings.friction == FrictionModel::Relaxed,
            task: RwLock::new(Task::WarmStart),
        };
        let level = native_level();
        let work = |band: usize| {
            for tile in schedule.bands[band].clone() {
                // SAFETY: the crew runs together only bands of one phase of the schedule.
                dispatch!(level, simd => unsafe { sweeper.work(simd, tile) });
            }
        };
        with_crew(&schedule.phases, threads, &work, |crew| {
            crew.run_phases();
            rule.allow_for_impulses(sweeper.gather(&rule).squares);
            let (mut momentum, mut carry) = (Momentum::new(settings.friction, self.mass_ratio), 0.0);
            loop {
                // SAFETY: between phases no helper touches a row.
                unsafe { hubs.average(sweeper.rows, R::nearest(carry)) };
                let last = rule.is_next_sweep_last();
                let wake = rule.sweeps().is_multiple_of(WAKE_INTERVAL) || rule.is_within(NEARLY_DONE) || last;
                // Before the first sweep nothing is known to be negligible.
                let task = Task::Sweep { carry, wake: wake.then_some(rule.negligible_speed() as f32) };
                *sweeper.task.write().unwrap_or_else(PoisonError::into_inner) = task;
                crew.run_phases();
                let sums = sweeper.gather(&rule);
                rule.record(&sums);
                // SAFETY: between phases no helper touches a row.
                trace.note_sweep(&rule, &sums, || unsafe { sweeper.objective(&free, hubs.hubs) });
                if (wake && rule.is_done()) || rule.is_exhausted() {
                    break;
                }
                carry = momentum.after(&sums);
            }
        });
        rule.report()
    }

    /// Gives each hub's own row the mean motion of its copies.
    pub(super) fn join_hubs(&mut self) {
        for hub in &self.hubs {
            let mean = Row::mean(hub.copies.iter().map(|&copy| self.rows[copy as usize]));
            let row = &mut self.rows[hub.row as usize];
            row.0[..3].copy_from_slice(&mean.0[..3]);
            row.0[4..7].copy_from_slice(&mean.0[4..7]);
        }
    }
}

impl<'a, R: HasLanes<W>, const W: usize> Sweeper<'a, R, W> {
    fn tile(&self, index: usize) -> MutexGuard<'_, &'a mut Tile<R, W>> {
        self.tiles[index].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does the present task on one tile.
    ///
    /// # Safety
    /// No tile that shares a block with it runs meanwhile.
    #[inline(always)]
    unsafe fn work<S: Simd>(&self, simd: S, index: usize) {
        let task = *self.task.read().unwrap_or_else(PoisonError::into_inner);
        let tile = &mut **self.tile(index);
        assert!(tile.fits(self.rows));
        // SAFETY: the tile's rows were checked when it was packed, and its blocks when the schedule
        // was made. The caller promises that no other thread uses either.
        unsafe {
            let Task::Sweep { carry, wake } = task else {
                let squares =
                    kernel::warm_start::<S, R::Vector<S>, W>(simd, &tile.batches, &tile.details, self.rows);
                tile.sums = SweepSums { squares, ..SweepSums::default() };
                return;
            };
            let carry = R::nearest(carry);
            for &block in &self.schedule.first_touched[index] {
                for row in block * BLOCK as u32..(block + 1) * BLOCK as u32 {
                    self.rows.row(row).carry_on(self.earlier.row(row), carry);
                }
            }
            if let Some(negligible) = wake {
                tile.wake(self.sources[index], self.rows, negligible);
            }
            let next_block = self.schedule.first_touched.get(index + 1).and_then(|blocks| blocks.first());
            let next_row = next_block.map_or(0, |&block| block as usize * BLOCK);
            let (rows, next) = (self.rows, [self.rows.address(next_row), self.earlier.address(next_row)]);
            let (details, relaxed) = (&tile.details, self.relaxed);
            let parts = (&mut tile.batches[..], &tile.colour_ends[..], details);
            tile.sums = if !details.even_arms.is_empty() {
                kernel::sweep::<S, R::Vector<S>, W, true>(
                    simd,
                    parts,
                    &details.even_arms,
                    rows,
                    next,
                    carry,
                    relaxed,
                )
            } else if !details.arms.is_empty() {
                kernel::sweep::<S, R::Vector<S>, W, true>(
                    simd,
                    parts,
                    &details.arms,
                    rows,
                    next,
                    carry,
                    relaxed,
                )
            } else {
                kernel::sweep::<S, R::Vector<S>, W, false>(
                    simd,
                    parts,
                    &details.arms,
                    rows,
                    next,
                    carry,
                    relaxed,
                )
            };
            if !tile.details.brakes.is_empty() {
                brake_kernel::sweep::<S, R::Vector<S>, W>(simd, tile, rows, carry);
            }
        }
    }

    /// The objective, J, if the rows were `free` under no impulses.
    ///
    /// # Safety
    /// No other thread uses the rows meanwhile.
    unsafe fn objective(&self, free: &[Row<R>], hubs: &[Hub]) -> f64 {
        // SAFETY: the caller's promise.
        let mut rows: Vec<_> =
            (0..self.rows.len() as u32).map(|row| *unsafe { self.rows.row(row) }).collect();
        let work: f64 =
            (0..self.tiles.len()).map(|index| objective::bias_work(&self.tile(index), &rows)).sum();
        work + objective::energy_gained(&mut rows, free, hubs)
    }

    /// The island's sums, added in the order of the tiles. This and [`SplitHubs::average`] are the
    /// only places where tiles that share no node meet.
    fn gather(&self, rule: &StoppingRule) -> SweepSums {
        (0..self.tiles.len()).fold(SweepSums::default(), |total, index| {
            let tile = self.tile(index);
            let bound = rule.worst_bound(f64::from(tile.speed_tolerance));
            total.merged(SweepSums { worst: tile.sums.worst / bound, ..tile.sums })
        })
    }
}

/// The hubs of an island, each with the mean of its copies after the last sweep.
struct SplitHubs<'a, R> {
    hubs: &'a [Hub],
    means: Vec<Row<R>>,
}

impl<R: Real> SplitHubs<'_, R> {
    /// Sets each hub's copies to their mean, moved on by `carry` times its last change.
    ///
    /// # Safety
    /// No other thread uses `rows` meanwhile, and they are the rows that the hubs were laid out in.
    unsafe fn average(&mut self, rows: SharedRows<R>, carry: R) {
        for (Hub { copies, .. }, earlier) in self.hubs.iter().zip(&mut self.means) {
            // SAFETY: the caller's promise.
            let mut mean = Row::mean(copies.iter().map(|&copy| *unsafe { rows.row(copy) }));
            mean.carry_on(earlier, carry);
            for &copy in copies {
                // SAFETY: the caller's promise.
                *unsafe { rows.row(copy) } = mean;
            }
        }
    }
}
