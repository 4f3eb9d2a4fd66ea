//! The work on one large island's tiles, which its threads share.
#![allow(unsafe_code)]

use std::sync::{Mutex, MutexGuard, OnceLock};

use conestep_math::lanes::{HasLanes, native_level};
use fearless_simd::{Simd, dispatch};

use super::coarse::{Coarse, Equations, Pass};
use super::control::rest::{Rest, Stirrings};
use super::halo::HaloExchange;
use super::joints::IslandJoints;
use super::kernels::contact::{ARMS, BALLS, EVEN_ARMS, RESISTING_BALLS};
use super::kernels::{contact, objective, pushes};
use super::packing::details::Details;
use super::packing::layout::Packing;
use super::packing::tile::Tile;
use super::sharing::bodies::{BLOCK, SharedBodies, SolverBody, carry_block_on};
use super::sharing::pool::Pool;
use super::sharing::posted::PostedSums;
use super::sharing::schedule::Schedule;
use super::splitting::copies::{SplitNode, SplitNodes};
use super::task::Task;
use crate::islands::Run;
use crate::locks::lock;
use crate::stopping::{Calm, SweepSums, worst_bound};
use crate::tuning::coarse::OVERSHOT;

/// The pool's plans: of the bands of tiles, and of the shares of the joints.
pub(crate) const BANDS: usize = 0;
pub(crate) const JOINTS: usize = 1;

/// What the threads of one solve share.
pub(crate) struct Sweeper<'a, R, const W: usize> {
    /// Each is worked on by one thread at a time, which the locks only vouch for.
    pub(crate) tiles: &'a [Mutex<Tile<R, W>>],
    pub(crate) packing: &'a Packing<'a>,
    /// One for each tile.
    pub(crate) runs: &'a [Run],
    pub(crate) schedule: &'a Schedule,
    pub(crate) joints: &'a IslandJoints<'a>,
    pub(crate) exchange: &'a HaloExchange<'a>,
    pub(crate) bodies: SharedBodies<'a, R>,
    /// The bodies one sweep ago.
    pub(crate) earlier: SharedBodies<'a, R>,
    pub(crate) stirrings: &'a Stirrings,
    /// By band.
    pub(crate) sums: &'a [PostedSums],
    /// Made when it is first needed.
    pub(crate) coarse: OnceLock<Option<Coarse<R>>>,
}

impl<'a, R: HasLanes<W>, const W: usize> Sweeper<'a, R, W> {
    fn tile(&self, index: usize) -> MutexGuard<'a, Tile<R, W>> {
        lock(&self.tiles[index])
    }

    /// Has every tile do a task that changes the bodies. Then it solves the mechanisms, and levels the interface.
    pub(crate) fn advance(&self, pool: &Pool<Task>, task: Task) {
        pool.run(BANDS, task);
        pool.run(JOINTS, task);
        // SAFETY: between passes no helper touches a body. The halo exchange was laid out in these bodies.
        unsafe { self.exchange.level(self.bodies) }
    }

    /// Does a task on one item of a plan.
    ///
    /// # Safety
    /// Only other shares of the joints run meanwhile, or only bands that have no block in common with this one.
    pub(crate) unsafe fn work_on(&self, plan: usize, item: usize, task: Task) {
        if plan == JOINTS {
            // SAFETY: the caller's promise. The joints were laid out in these bodies.
            return unsafe { self.joints.solve(item, [self.bodies, self.earlier], task) };
        }
        let mut sums = SweepSums::default();
        for index in self.schedule.band(item) {
            let tile = &mut *self.tile(index);
            // SAFETY: the caller's promise.
            dispatch!(native_level(), simd => unsafe { self.work(simd, task, (item, index), tile) });
            match task {
                Task::WarmStart { .. } => sums.squares += tile.impulse_squares,
                Task::Sweep { hardest_impact, .. } => {
                    let worst = tile.sums.worst / worst_bound(hardest_impact, tile.speed_tolerance.into());
                    sums = sums.merged(SweepSums { worst, ..tile.sums });
                }
                Task::Correct(_) => {}
            }
        }
        self.sums[item].post(&sums);
    }

    /// Makes a coarse correction if it can, and returns how far that lowered the objective, in the unit
    /// mass times m²/s². `members` are the island's.
    pub(crate) fn correct(
        &self,
        pool: &Pool<Task>,
        members: &[u32],
        relaxed: bool,
        split_nodes: &mut SplitNodes<R>,
        equations: &mut Equations,
    ) -> Option<f64> {
        let (problem, bands) = (self.packing.problem, self.schedule.bands());
        let make = || Coarse::new(problem, members, [self.bodies.len(), bands], self.exchange);
        let coarse = self.coarse.get_or_init(make).as_ref()?;
        let with_loads = equations.are_stale();
        // SAFETY: between passes no helper touches a body or its notes. Each tile was checked against the bodies
        // in the passes before.
        unsafe {
            split_nodes.level_and_reflect(self.bodies);
            coarse.clear();
            pool.run(BANDS, Task::Correct(Pass::Measure { relaxed, with_loads }));
            if with_loads {
                coarse.level_loads(self.exchange);
            }
            pool.run(BANDS, Task::Correct(Pass::Collect { with_loads }));
            let effects = with_loads.then(|| {
                let mut sums = coarse.split_node_sums(split_nodes.split_nodes, self.bodies);
                (0..self.tiles.len()).for_each(|index| sums.add(&self.tile(index)));
                sums.effects(self.exchange)
            });
            let slope = coarse.solve(equations, effects, self.exchange);
            let gain = slope.map(|slope| {
                let before = split_nodes.present_means(self.bodies);

                // The contacts' torque on a link is far from balanced until its joints have answered.
                self.advance(pool, Task::Correct(Pass::Scale));
                pool.run(BANDS, Task::Correct(Pass::Check));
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
                    self.advance(pool, Task::Correct(Pass::Retreat(best)));
                }
                0.5 * best.min(1.0) * slope.max(0.0)
            });
            split_nodes.level_and_reflect(self.bodies);
            gain
        }
    }

    /// Does a task on a tile, given the number of its band and its own.
    ///
    /// # Safety
    /// No tile that shares a block with it runs meanwhile.
    #[inline(always)]
    unsafe fn work<S: Simd>(
        &self,
        simd: S,
        task: Task,
        (band, index): (usize, usize),
        tile: &mut Tile<R, W>,
    ) {
        let source = self.packing.source(&self.runs[index]);
        assert!(tile.fits(self.bodies) && tile.fits(self.earlier));
        // SAFETY: the tile's bodies were checked when it was packed, and its blocks when the schedule
        // was made. The caller promises that no other thread uses either.
        unsafe {
            if let Task::Correct(Pass::Scale) | Task::Sweep { follows_correction: true, .. } = task {
                for &block in &tile.footprint.first_touched {
                    for body in block * BLOCK as u32..(block + 1) * BLOCK as u32 {
                        self.earlier.body(body).reflect(self.bodies.body(body));
                    }
                }
            }
            if let (Task::Correct(pass), Some(Some(coarse))) = (task, self.coarse.get()) {
                tile.has_changed = true;
                return coarse.work(simd, pass, band, tile, self.bodies);
            }
            let Task::Sweep { relaxed, carry, wake, follows_correction, number, calm, .. } = task else {
                let are_applied = matches!(task, Task::WarmStart { are_applied: true });
                let (squares, loaded) =
                    pushes::warm_start::<S, R::Vector<S>, W>(simd, tile, self.bodies, are_applied);
                tile.impulse_squares = squares;
                tile.sums = SweepSums { loaded, ..SweepSums::default() };
                return;
            };
            let (carry, bodies, earlier) = (R::nearest(carry), self.bodies, self.earlier);
            for block in self.stirrings.moving(&tile.footprint.first_touched, number) {
                carry_block_on::<S, R::Vector<S>, W>(simd, bodies.block(block), earlier.block(block), carry);
            }
            if !follows_correction && calm.is_some_and(|calm| self.sits_out(tile, calm, wake.is_some())) {
                (tile.sums.alignment, tile.sums.resting) = (0.0, tile.activity.contacts);
                return;
            }
            if let Some(negligible) = wake {
                tile.wake(simd, source, self.bodies, negligible);
            }
            self.sweep(simd, tile, carry, relaxed);
            // A split node's momentum is in the mean of its copies, which one tile cannot halt.
            let Some(calm) = calm.filter(|calm| {
                calm.holds(&tile.sums, tile.speed_tolerance.into())
                    && tile.private.split_node_contacts.is_empty()
                    && (wake.is_some() || !tile.wake(simd, source, self.bodies, calm.negligible))
            }) else {
                tile.rest = None;
                return self.stirrings.stir(&tile.footprint.blocks, number);
            };
            pushes::halt::<S, R::Vector<S>, W>(simd, tile, self.earlier);
            // Friction, or a contact that lets go, can move a body a lot and leave its own tile calm.
            let mut unannounced =
                tile.rest.map_or(0.0, |rest| rest.unannounced) + tile.sums.largest_square.sqrt();
            if unannounced > calm.worst_speed(tile.speed_tolerance.into()) {
                self.stirrings.stir(&tile.footprint.blocks, number);
                unannounced = 0.0;
            }
            tile.rest = Some(Rest { count: self.stirrings.count(&tile.footprint.blocks), unannounced });
        }
    }

    /// Whether a tile goes on resting. `is_check` says that this sweep may be the last.
    #[inline]
    fn sits_out(&self, tile: &Tile<R, W>, calm: Calm, is_check: bool) -> bool {
        tile.rest.is_some_and(|rest| {
            calm.holds(&tile.sums, tile.speed_tolerance.into())
                && ((calm.is_tail && !is_check) || rest.count == self.stirrings.count(&tile.footprint.blocks))
        })
    }

    /// Solves each contact of a tile once, and leaves its sums.
    ///
    /// # Safety
    /// As for [`Self::work`], and the tile fits the bodies.
    #[inline(always)]
    unsafe fn sweep<S: Simd>(&self, simd: S, tile: &mut Tile<R, W>, carry: R, relaxed: bool) {
        let next_body = tile.footprint.next_block as usize * BLOCK;
        tile.has_changed = true;
        let (bodies, next) = (self.bodies, [self.bodies.address(next_body), self.earlier.address(next_body)]);
        let Details { arms, even_arms, resistances, .. } = &tile.details;
        let (is_even, is_uneven, resists) =
            (!even_arms.is_empty(), !arms.is_empty(), !resistances.is_empty());
        // SAFETY: the caller's promise.
        tile.sums = unsafe {
            if is_even {
                contact::sweep::<S, R::Vector<S>, W, EVEN_ARMS>(simd, tile, bodies, next, carry, relaxed)
            } else if is_uneven {
                contact::sweep::<S, R::Vector<S>, W, ARMS>(simd, tile, bodies, next, carry, relaxed)
            } else if resists {
                contact::sweep::<S, R::Vector<S>, W, RESISTING_BALLS>(
                    simd, tile, bodies, next, carry, relaxed,
                )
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

    /// The sums of the last pass, added in the order of the ranks and of their tiles. After a warm start, the squares are those
    /// of its impulses, as speeds.
    pub(crate) fn gather(&self) -> SweepSums {
        let none =
            SweepSums { is_interrupted: self.packing.settings.is_interrupted(), ..SweepSums::default() };
        self.exchange
            .total(self.sums.iter().map(PostedSums::read).fold(none, SweepSums::merged), SweepSums::merged)
    }
}
