//! The work on one large island's tiles, which its threads share.
#![allow(unsafe_code)]

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use conestep_math::lanes::HasLanes;
use fearless_simd::Simd;

use super::coarse::{Coarse, Equations, Pass};
use super::control::rest::{Rest, Stirrings};
use super::joints::IslandJoints;
use super::kernels::contact::{ARMS, BALLS, EVEN_ARMS};
use super::kernels::{contact, objective};
use super::packing::details::Details;
use super::packing::layout::Source;
use super::packing::tile::Tile;
use super::sharing::bodies::{BLOCK, SharedBodies, SolverBody, carry_block_on};
use super::sharing::halo::HaloExchange;
use super::sharing::pool::Pool;
use super::sharing::schedule::Schedule;
use super::splitting::copies::{SplitNode, SplitNodes};
use crate::SolverSettings;
use crate::stopping::{Calm, StoppingRule, SweepSums};
use crate::tuning::coarse::OVERSHOT;

/// What every tile does next.
#[derive(Clone, Copy)]
pub(crate) enum Task {
    WarmStart,
    /// `wake` is the closing speed above which an inactive contact joins, if those are to be checked.
    Sweep {
        relaxed: bool,
        carry: f64,
        wake: Option<f32>,
        /// Whether a coarse correction has left the earlier bodies [reflected](SolverBody::reflect).
        follows_correction: bool,
        /// Counted from 1.
        number: u32,
        /// The test by which a tile rests, if any may.
        calm: Option<Calm>,
    },
    Correct(Pass),
}

/// What the threads of one solve share.
pub(crate) struct Sweeper<'a, R, const W: usize> {
    tiles: Vec<Mutex<&'a mut Tile<R, W>>>,
    sources: &'a [Source<'a>],
    schedule: &'a Schedule,
    joints: &'a IslandJoints<'a>,
    exchange: &'a HaloExchange<'a>,
    pub(crate) bodies: SharedBodies<'a, R>,
    earlier: SharedBodies<'a, R>,
    pub(crate) stirrings: Stirrings,
    task: RwLock<Task>,
    /// Made when it is first needed.
    coarse: OnceLock<Option<Coarse<R>>>,
}

impl<'a, R: HasLanes<W>, const W: usize> Sweeper<'a, R, W> {
    /// `bodies` are the island's, and a copy of them to hold those of one sweep ago.
    pub(crate) fn new(
        tiles: &'a mut [Tile<R, W>],
        sources: &'a [Source<'a>],
        schedule: &'a Schedule,
        (joints, exchange): (&'a IslandJoints<'a>, &'a HaloExchange<'a>),
        [bodies, earlier]: [&'a mut [SolverBody<R>]; 2],
    ) -> Self {
        Self {
            tiles: tiles.iter_mut().map(Mutex::new).collect(),
            sources,
            schedule,
            joints,
            exchange,
            stirrings: Stirrings::new(bodies.len() / BLOCK),
            bodies: SharedBodies::new(bodies),
            earlier: SharedBodies::new(earlier),
            task: RwLock::new(Task::WarmStart),
            coarse: OnceLock::new(),
        }
    }

    fn tile(&self, index: usize) -> MutexGuard<'_, &'a mut Tile<R, W>> {
        self.tiles[index].lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn run(&self, pool: &Pool, task: Task) {
        *self.task.write().unwrap_or_else(PoisonError::into_inner) = task;
        pool.run(0..self.schedule.phases.len());
    }

    /// After a task that has changed the bodies, solves the mechanisms and levels the interface. The pool has the mechanisms as
    /// its last phase.
    pub(crate) fn conclude(&self, pool: &Pool) {
        if self.joints.shares() > 0 {
            pool.run(self.schedule.phases.len()..self.schedule.phases.len() + 1);
        }
        // SAFETY: between phases no helper touches a body. The halo exchange was laid out in these bodies.
        unsafe { self.exchange.level(self.bodies) }
    }

    /// Solves one share of the mechanisms.
    ///
    /// # Safety
    /// Only other shares run meanwhile.
    pub(crate) unsafe fn work_on_joints(&self, share: usize) {
        let task = *self.task.read().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the caller's promise. The joints were laid out in these bodies.
        unsafe { self.joints.solve(share, [self.bodies, self.earlier], task) }
    }

    /// Makes a coarse correction if it can, and returns how far that lowered the objective, in the unit
    /// mass times m²/s². `members` are the island's.
    pub(crate) fn correct(
        &self,
        pool: &Pool,
        members: &[u32],
        relaxed: bool,
        split_nodes: &mut SplitNodes<R>,
        equations: &mut Equations,
    ) -> Option<f64> {
        let (problem, bands) = (self.sources[0].problem, self.schedule.bands.len());
        let make = || Coarse::new(problem, members, [self.bodies.len(), bands], self.exchange);
        let coarse = self.coarse.get_or_init(make).as_ref()?;
        let with_loads = equations.are_stale();
        // SAFETY: between phases no helper touches a body or its notes. Each tile was checked against the bodies
        // in the passes before.
        unsafe {
            split_nodes.level_and_reflect(self.bodies);
            coarse.clear();
            self.run(pool, Task::Correct(Pass::Measure { relaxed, with_loads }));
            if with_loads {
                coarse.level_loads(self.exchange);
            }
            self.run(pool, Task::Correct(Pass::Collect { with_loads }));
            let effects = with_loads.then(|| {
                let mut sums = coarse.split_node_sums(split_nodes.split_nodes, self.bodies);
                (0..self.tiles.len()).for_each(|index| sums.add(&self.tile(index)));
                sums.effects(self.exchange)
            });
            let slope = coarse.solve(equations, effects, self.exchange);
            let gain = slope.map(|slope| {
                let before = split_nodes.present_means(self.bodies);
                self.run(pool, Task::Correct(Pass::Scale));
                // The contacts' torque on a link is far from balanced until its joints have answered.
                self.conclude(pool);
                self.run(pool, Task::Correct(Pass::Check));
                let each = split_nodes
                    .present_means(self.bodies)
                    .into_iter()
                    .zip(before)
                    .zip(split_nodes.split_nodes);
                let of_split_nodes = each.map(|((now, before), split_node)| {
                    now.squared_distance(&before) * split_node.copies.len() as f64
                });
                let own: f64 =
                    (0..self.tiles.len()).map(|index| self.tile(index).curvature).chain(of_split_nodes).sum();
                // Along the scaling the objective is a parabola, which is least at this share of it.
                let best = (slope / coarse.in_units(self.exchange.total(own, |a, b| a + b))).max(0.0);
                if best < OVERSHOT {
                    self.run(pool, Task::Correct(Pass::Retreat(best)));
                    self.conclude(pool);
                }
                0.5 * best.min(1.0) * slope.max(0.0)
            });
            split_nodes.level_and_reflect(self.bodies);
            gain
        }
    }

    /// Does the present task on one tile of a band.
    ///
    /// # Safety
    /// No tile that shares a block with it runs meanwhile.
    #[inline(always)]
    pub(crate) unsafe fn work<S: Simd>(&self, simd: S, band: usize, index: usize) {
        let task = *self.task.read().unwrap_or_else(PoisonError::into_inner);
        let tile = &mut **self.tile(index);
        assert!(tile.fits(self.bodies) && tile.fits(self.earlier));
        // SAFETY: the tile's bodies were checked when it was packed, and its blocks when the schedule
        // was made. The caller promises that no other thread uses either.
        unsafe {
            let fresh = &self.schedule.first_touched[index][..];
            if let Task::Correct(Pass::Scale) | Task::Sweep { follows_correction: true, .. } = task {
                for &block in fresh {
                    for body in block * BLOCK as u32..(block + 1) * BLOCK as u32 {
                        self.earlier.body(body).reflect(self.bodies.body(body));
                    }
                }
            }
            if let (Task::Correct(pass), Some(Some(coarse))) = (task, self.coarse.get()) {
                return coarse.work(simd, pass, (band, tile, fresh), self.bodies);
            }
            let Task::Sweep { relaxed, carry, wake, follows_correction, number, calm } = task else {
                let (squares, loaded) = contact::warm_start::<S, R::Vector<S>, W>(
                    simd,
                    &tile.batches,
                    &tile.details,
                    self.bodies,
                );
                tile.impulse_squares = squares;
                tile.sums = SweepSums { loaded, ..SweepSums::default() };
                return;
            };
            let carry = R::nearest(carry);
            for &block in fresh {
                if self.stirrings.is_moving(block, number) {
                    carry_block_on::<S, R::Vector<S>, W>(
                        simd,
                        self.bodies.block(block),
                        self.earlier.block(block),
                        carry,
                    );
                }
            }
            if !follows_correction && calm.is_some_and(|calm| self.sits_out(tile, calm, wake.is_some())) {
                (tile.sums.alignment, tile.sums.resting) = (0.0, tile.activity.contacts);
                return;
            }
            if let Some(negligible) = wake {
                tile.wake(simd, self.sources[index], self.bodies, negligible);
            }
            self.sweep(simd, index, tile, carry, relaxed);
            // A split node's momentum is in the mean of its copies, which one tile cannot halt.
            let Some(calm) = calm.filter(|calm| {
                calm.holds(&tile.sums, tile.speed_tolerance.into())
                    && tile.private.split_node_contacts.is_empty()
                    && (wake.is_some() || !tile.wake(simd, self.sources[index], self.bodies, calm.negligible))
            }) else {
                tile.rest = None;
                return self.stirrings.stir(&tile.blocks, number);
            };
            contact::halt::<S, R::Vector<S>, W>(simd, &mut tile.batches, &mut tile.details, self.earlier);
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
    /// As for [`Self::work`], and the tile fits the bodies.
    #[inline(always)]
    unsafe fn sweep<S: Simd>(&self, simd: S, index: usize, tile: &mut Tile<R, W>, carry: R, relaxed: bool) {
        let next_block = self.schedule.first_touched.get(index + 1).and_then(|blocks| blocks.first());
        let next_body = next_block.map_or(0, |&block| block as usize * BLOCK);
        let (bodies, next) = (self.bodies, [self.bodies.address(next_body), self.earlier.address(next_body)]);
        let Details { arms, even_arms, .. } = &tile.details;
        let (is_even, is_uneven) = (!even_arms.is_empty(), !arms.is_empty());
        // SAFETY: the caller's promise.
        tile.sums = unsafe {
            if is_even {
                contact::sweep::<S, R::Vector<S>, W, EVEN_ARMS>(simd, tile, bodies, next, carry, relaxed)
            } else if is_uneven {
                contact::sweep::<S, R::Vector<S>, W, ARMS>(simd, tile, bodies, next, carry, relaxed)
            } else {
                contact::sweep::<S, R::Vector<S>, W, BALLS>(simd, tile, bodies, next, carry, relaxed)
            }
        };
    }

    /// The objective, J, if the bodies were `free` under no impulses.
    ///
    /// # Safety
    /// No other thread uses the bodies meanwhile.
    pub(crate) unsafe fn objective(&self, free: &[SolverBody<R>], split_nodes: &[SplitNode]) -> f64 {
        // SAFETY: the caller's promise.
        let mut bodies: Vec<_> =
            (0..self.bodies.len() as u32).map(|body| *unsafe { self.bodies.body(body) }).collect();
        let work: f64 =
            (0..self.tiles.len()).map(|index| objective::bias_work(&self.tile(index), &bodies)).sum();
        self.exchange.total(
            work + self.joints.objective() + objective::energy_gained(&mut bodies, free, split_nodes),
            |a, b| a + b,
        )
    }

    /// The sum of the squared impulses that the tiles started with, as speeds, over all ranks.
    pub(crate) fn impulse_squares(&self) -> f64 {
        let own = (0..self.tiles.len()).fold(0.0, |sum, index| sum + self.tile(index).impulse_squares);
        self.exchange.total(own, |a, b| a + b)
    }

    /// The island's sums, added in the order of the ranks and of their tiles.
    pub(crate) fn gather(&self, rule: &StoppingRule, settings: &SolverSettings) -> SweepSums {
        let none = SweepSums { is_interrupted: settings.is_interrupted(), ..SweepSums::default() };
        let own = (0..self.tiles.len()).fold(none, |total, index| {
            let tile = self.tile(index);
            let bound = rule.worst_bound(f64::from(tile.speed_tolerance));
            total.merged(SweepSums { worst: tile.sums.worst / bound, ..tile.sums })
        });
        self.exchange.total(own, SweepSums::merged)
    }
}
