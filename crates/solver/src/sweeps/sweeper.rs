//! The work on one large island's tiles, which its threads share.
#![allow(unsafe_code)]

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use conestep_math::lanes::HasLanes;
use fearless_simd::Simd;

use super::coarse::{Coarse, Equations, Pass};
use super::crew::Crew;
use super::hub_copies::{Hub, SplitHubs};
use super::joints::IslandJoints;
use super::junction::Junction;
use super::layout::Source;
use super::rest::{Rest, Stirrings};
use super::rows::{BLOCK, Row, SharedRows};
use super::schedule::Schedule;
use super::tile::Tile;
use super::{brake_kernel, kernel, objective};
use crate::SolverSettings;
use crate::stopping::{Calm, StoppingRule, SweepSums};

/// A coarse correction is shortened if the best is under this share of it. Under a half it would raise the objective.
const OVERSHOT: f64 = 0.6;

/// What every tile does next.
#[derive(Clone, Copy)]
pub(super) enum Task {
    WarmStart,
    /// `wake` is the closing speed above which a waiting contact joins, if those are to be checked.
    Sweep {
        relaxed: bool,
        carry: f64,
        wake: Option<f32>,
        /// Whether a coarse correction has left the earlier rows [reflected](Row::reflect).
        follows_correction: bool,
        /// Counted from 1.
        number: u32,
        /// The test by which a tile rests, if any may.
        calm: Option<Calm>,
    },
    Correct(Pass),
}

/// What the threads of one solve share.
pub(super) struct Sweeper<'a, R, const W: usize> {
    tiles: Vec<Mutex<&'a mut Tile<R, W>>>,
    sources: &'a [Source<'a>],
    schedule: &'a Schedule,
    joints: &'a IslandJoints<'a>,
    junction: &'a Junction<'a>,
    pub(super) rows: SharedRows<'a, R>,
    earlier: SharedRows<'a, R>,
    pub(super) stirrings: Stirrings,
    task: RwLock<Task>,
    /// Made when it is first needed.
    coarse: OnceLock<Option<Coarse<R>>>,
}

impl<'a, R: HasLanes<W>, const W: usize> Sweeper<'a, R, W> {
    /// `rows` are the island's, and a copy of them to hold those of one sweep ago.
    pub(super) fn new(
        tiles: &'a mut [Tile<R, W>],
        sources: &'a [Source<'a>],
        schedule: &'a Schedule,
        (joints, junction): (&'a IslandJoints<'a>, &'a Junction<'a>),
        [rows, earlier]: [&'a mut [Row<R>]; 2],
    ) -> Self {
        Self {
            tiles: tiles.iter_mut().map(Mutex::new).collect(),
            sources,
            schedule,
            joints,
            junction,
            stirrings: Stirrings::new(rows.len() / BLOCK),
            rows: SharedRows::new(rows),
            earlier: SharedRows::new(earlier),
            task: RwLock::new(Task::WarmStart),
            coarse: OnceLock::new(),
        }
    }

    fn tile(&self, index: usize) -> MutexGuard<'_, &'a mut Tile<R, W>> {
        self.tiles[index].lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn run(&self, crew: &Crew, task: Task) {
        *self.task.write().unwrap_or_else(PoisonError::into_inner) = task;
        crew.run(0..self.schedule.phases.len());
    }

    /// After a task that has changed the rows, solves the mechanisms and levels the seams. The crew has the mechanisms as
    /// its last phase.
    pub(super) fn conclude(&self, crew: &Crew) {
        if self.joints.shares() > 0 {
            crew.run(self.schedule.phases.len()..self.schedule.phases.len() + 1);
        }
        // SAFETY: between phases no helper touches a row. The junction was laid out in these rows.
        unsafe { self.junction.level(self.rows) }
    }

    /// Solves one share of the mechanisms.
    ///
    /// # Safety
    /// Only other shares run meanwhile.
    pub(super) unsafe fn work_on_joints(&self, share: usize) {
        let task = *self.task.read().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the caller's promise. The joints were laid out in these rows.
        unsafe { self.joints.solve(share, [self.rows, self.earlier], task) }
    }

    /// Makes a coarse correction if it can, and returns how far that lowered the objective, in the unit
    /// mass times m²/s². `members` are the island's.
    pub(super) fn correct(
        &self,
        crew: &Crew,
        members: &[u32],
        relaxed: bool,
        hubs: &mut SplitHubs<R>,
        equations: &mut Equations,
    ) -> Option<f64> {
        let (problem, bands) = (self.sources[0].problem, self.schedule.bands.len());
        let make = || Coarse::new(problem, members, [self.rows.len(), bands], self.junction);
        let coarse = self.coarse.get_or_init(make).as_ref()?;
        let with_loads = equations.are_stale();
        // SAFETY: between phases no helper touches a row or its notes. Each tile was checked against the rows
        // in the passes before.
        unsafe {
            hubs.level_and_reflect(self.rows);
            coarse.clear();
            self.run(crew, Task::Correct(Pass::Measure { relaxed, with_loads }));
            if with_loads {
                coarse.level_loads(self.junction);
            }
            self.run(crew, Task::Correct(Pass::Collect { with_loads }));
            let effects = with_loads.then(|| {
                let mut sums = coarse.hub_sums(hubs.hubs, self.rows);
                (0..self.tiles.len()).for_each(|index| sums.add(&self.tile(index)));
                sums.effects(self.junction)
            });
            let slope = coarse.solve(equations, effects, self.junction);
            let gain = slope.map(|slope| {
                let before = hubs.present_means(self.rows);
                self.run(crew, Task::Correct(Pass::Scale));
                // The contacts' torque on a link is far from balanced until its joints have answered.
                self.conclude(crew);
                self.run(crew, Task::Correct(Pass::Check));
                let each = hubs.present_means(self.rows).into_iter().zip(before).zip(hubs.hubs);
                let of_hubs =
                    each.map(|((now, before), hub)| now.squared_distance(&before) * hub.copies.len() as f64);
                let own: f64 =
                    (0..self.tiles.len()).map(|index| self.tile(index).curvature).chain(of_hubs).sum();
                // Along the scaling the objective is a parabola, which is least at this share of it.
                let best = (slope / coarse.in_units(self.junction.total(own, |a, b| a + b))).max(0.0);
                if best < OVERSHOT {
                    self.run(crew, Task::Correct(Pass::Retreat(best)));
                    self.conclude(crew);
                }
                0.5 * best.min(1.0) * slope.max(0.0)
            });
            hubs.level_and_reflect(self.rows);
            gain
        }
    }

    /// Does the present task on one tile of a band.
    ///
    /// # Safety
    /// No tile that shares a block with it runs meanwhile.
    #[inline(always)]
    pub(super) unsafe fn work<S: Simd>(&self, simd: S, band: usize, index: usize) {
        let task = *self.task.read().unwrap_or_else(PoisonError::into_inner);
        let tile = &mut **self.tile(index);
        assert!(tile.fits(self.rows) && tile.fits(self.earlier));
        // SAFETY: the tile's rows were checked when it was packed, and its blocks when the schedule
        // was made. The caller promises that no other thread uses either.
        unsafe {
            let fresh = &self.schedule.first_touched[index][..];
            if let Task::Correct(Pass::Scale) | Task::Sweep { follows_correction: true, .. } = task {
                for &block in fresh {
                    for row in block * BLOCK as u32..(block + 1) * BLOCK as u32 {
                        self.earlier.row(row).reflect(self.rows.row(row));
                    }
                }
            }
            if let (Task::Correct(pass), Some(Some(coarse))) = (task, self.coarse.get()) {
                return coarse.work(simd, pass, (band, tile, fresh), self.rows);
            }
            let Task::Sweep { relaxed, carry, wake, follows_correction, number, calm } = task else {
                let squares =
                    kernel::warm_start::<S, R::Vector<S>, W>(simd, &tile.batches, &tile.details, self.rows);
                tile.sums = SweepSums { squares, ..SweepSums::default() };
                return;
            };
            let carry = R::nearest(carry);
            for &block in fresh {
                if self.stirrings.is_moving(block, number) {
                    for row in block * BLOCK as u32..(block + 1) * BLOCK as u32 {
                        self.rows.row(row).carry_on(self.earlier.row(row), carry);
                    }
                }
            }
            if !follows_correction && calm.is_some_and(|calm| self.sits_out(tile, calm, wake.is_some())) {
                (tile.sums.alignment, tile.sums.resting) = (0.0, tile.activity.contacts);
                return;
            }
            if let Some(negligible) = wake {
                tile.wake(self.sources[index], self.rows, negligible);
            }
            self.sweep(simd, index, tile, carry, relaxed);
            // A hub's momentum is in the mean of its copies, which one tile cannot halt.
            let Some(calm) = calm.filter(|calm| {
                calm.holds(&tile.sums, tile.speed_tolerance.into())
                    && tile.private.hub_contacts.is_empty()
                    && (wake.is_some() || !tile.wake(self.sources[index], self.rows, calm.negligible))
            }) else {
                tile.rest = None;
                return self.stirrings.stir(&tile.blocks, number);
            };
            kernel::halt::<S, R::Vector<S>, W>(simd, &mut tile.batches, &mut tile.details, self.earlier);
            // Friction, or a contact that lets go, can move a body a lot and leave its own tile calm.
            let mut unannounced =
                tile.rest.map_or(0.0, |rest| rest.unannounced) + tile.sums.largest_square.sqrt();
            if unannounced > calm.worst_speed(tile.speed_tolerance.into()) {
                self.stirrings.stir(&tile.blocks, number);
                unannounced = 0.0;
            }
            tile.rest = Some(Rest { count: self.stirrings.count(&tile.blocks), unannounced });
        }
    }

    /// Whether a tile goes on resting. `is_check` says that this sweep may be the last.
    #[inline]
    fn sits_out(&self, tile: &Tile<R, W>, calm: Calm, is_check: bool) -> bool {
        tile.rest.is_some_and(|rest| {
            calm.holds(&tile.sums, tile.speed_tolerance.into())
                && ((calm.is_tail && !is_check) || rest.count == self.stirrings.count(&tile.blocks))
        })
    }

    /// Solves each contact of the tile with this index once, and leaves its sums.
    ///
    /// # Safety
    /// As for [`Self::work`], and the tile fits the rows.
    #[inline(always)]
    unsafe fn sweep<S: Simd>(&self, simd: S, index: usize, tile: &mut Tile<R, W>, carry: R, relaxed: bool) {
        let next_block = self.schedule.first_touched.get(index + 1).and_then(|blocks| blocks.first());
        let next_row = next_block.map_or(0, |&block| block as usize * BLOCK);
        let (rows, next) = (self.rows, [self.rows.address(next_row), self.earlier.address(next_row)]);
        let details = &tile.details;
        let parts = (&mut tile.batches[..], &tile.colour_ends[..], details);
        let (arms, even_arms) = (&details.arms, &details.even_arms);
        // SAFETY: the caller's promise.
        unsafe {
            tile.sums = if !even_arms.is_empty() {
                kernel::sweep::<S, R::Vector<S>, W, true>(simd, parts, even_arms, rows, next, carry, relaxed)
            } else if !arms.is_empty() {
                kernel::sweep::<S, R::Vector<S>, W, true>(simd, parts, arms, rows, next, carry, relaxed)
            } else {
                kernel::sweep::<S, R::Vector<S>, W, false>(simd, parts, arms, rows, next, carry, relaxed)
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
    pub(super) unsafe fn objective(&self, free: &[Row<R>], hubs: &[Hub]) -> f64 {
        // SAFETY: the caller's promise.
        let mut rows: Vec<_> =
            (0..self.rows.len() as u32).map(|row| *unsafe { self.rows.row(row) }).collect();
        let work: f64 =
            (0..self.tiles.len()).map(|index| objective::bias_work(&self.tile(index), &rows)).sum();
        self.junction.total(
            work + self.joints.objective() + objective::energy_gained(&mut rows, free, hubs),
            |a, b| a + b,
        )
    }

    /// The island's sums, added in the order of the ranks and of their tiles.
    pub(super) fn gather(&self, rule: &StoppingRule, settings: &SolverSettings) -> SweepSums {
        let none = SweepSums { is_interrupted: settings.is_interrupted(), ..SweepSums::default() };
        let own = (0..self.tiles.len()).fold(none, |total, index| {
            let tile = self.tile(index);
            let bound = rule.worst_bound(f64::from(tile.speed_tolerance));
            total.merged(SweepSums { worst: tile.sums.worst / bound, ..tile.sums })
        });
        self.junction.total(own, SweepSums::merged)
    }
}
