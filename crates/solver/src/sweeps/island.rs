//! Sweeps one large island until it converges.
#![allow(unsafe_code)]

use conestep_math::lanes::{HasLanes, Real, native_level};
use fearless_simd::dispatch;
use rayon::prelude::*;

use super::coarse::{Equations, Pace};
use super::control::detour::Detour;
use super::joints::IslandJoints;
use super::packing::layout::Source;
use super::packing::tile::{Tile, refit};
use super::sharing::bodies::{BLOCK, SolverBody};
use super::sharing::halo::HaloExchange;
use super::sharing::pool::with_pool;
use super::sharing::schedule::Schedule;
use super::splitting::copies::{SplitNode, SplitNodes};
use super::sweeper::{Sweeper, Task};
use crate::momentum::Momentum;
use crate::record::{SPANNING, Trace};
use crate::stopping::{Activity, StoppingRule};
use crate::tuning::stopping::SMALL_ISLAND;
use crate::tuning::sweeps::{NEARLY_DONE, WAKE_INTERVAL};
use crate::{FrictionModel, Method, SolveReport, SolverSettings};

/// The least number of bodies that is worth handing to another thread to copy.
const BODIES_PER_TASK: usize = 1 << 15;

/// A large island's velocities.
#[derive(Debug, Default)]
pub(crate) struct IslandState<R> {
    /// The nodes by local index, padded to whole blocks, then each tile's private bodies.
    pub(crate) bodies: Vec<SolverBody<R>>,
    /// The bodies one sweep ago. Its memory is kept, as fresh pages are slow.
    earlier: Vec<SolverBody<R>>,
    pub(crate) split_nodes: Vec<SplitNode>,
    pub(crate) node_count: usize,
    /// The problem's index of each node, by local index.
    pub(crate) members: Vec<u32>,
    pub(crate) fastest_node: f64,
    /// The heaviest node's mass over the lightest's.
    pub(crate) mass_ratio: f64,
}

impl<R: Real> IslandState<R> {
    pub(crate) fn node_blocks(&self) -> usize {
        self.node_count.div_ceil(BLOCK)
    }

    /// Solves the island on up to `threads` threads.
    pub(crate) fn solve<const W: usize>(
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
        self.earlier.clear();
        refit(&mut self.earlier, self.bodies.len());
        self.earlier.par_extend(self.bodies.par_iter().with_min_len(BODIES_PER_TASK));
        let still = Activity { fastest_node: self.fastest_node, ..Activity::default() };
        let activity = tiles.iter().fold(still, |sum, tile| sum.merged(tile.activity));
        // The steps of contacts with levers were worked out for one model.
        let may_detour = !sources.iter().any(|source| source.group.has_levers());
        let (mut split_nodes, exchange) =
            (SplitNodes::new(&self.split_nodes), HaloExchange::new(sources[0], &self.split_nodes));
        let (activity, nodes, may_detour) = exchange
            .total((activity, self.node_count, may_detour), |a, b| (a.0.merged(b.0), a.1 + b.1, a.2 & b.2));
        let mut rule = StoppingRule::new(settings, speed_scale, activity, nodes);
        let most_sweeps = rule.heed_stint(settings);
        // A small island is here because it tumbles.
        let is_small = nodes <= SMALL_ISLAND;
        if is_small {
            rule.allow_for_levers(f64::INFINITY);
        }
        let (number, mass_ratio) = exchange
            .interface
            .map_or((sources[0].run.island, self.mass_ratio), |interface| (SPANNING, interface.mass_ratio));
        let trace = Trace::new(settings, number, Method::Sweeps);
        let free = trace.prepare(|| self.bodies.clone()).unwrap_or_default();
        let joints = IslandJoints::new(sources[0], &self.split_nodes, &schedule, self.node_blocks());
        let (mut phases, bands) = (schedule.phases.clone(), schedule.bands.len());
        phases.push((bands as u32..).take(joints.shares()).collect());
        // Joints and other ranks move these bodies, whatever the tiles do.
        let restless: Vec<u32> = joints
            .swept_bodies()
            .chain(exchange.homes.iter().map(|home| home.0))
            .map(|body| body / BLOCK as u32)
            .collect();
        let sweeper = Sweeper::new(
            tiles,
            sources,
            &schedule,
            (&joints, &exchange),
            [&mut self.bodies, &mut self.earlier],
        );
        let level = native_level();
        let work = |band: usize| {
            if let Some(share) = band.checked_sub(bands) {
                // SAFETY: the shares of the joints have a phase to themselves.
                return unsafe { sweeper.work_on_joints(share) };
            }
            for tile in schedule.bands[band].clone() {
                // SAFETY: the pool runs together only bands of one phase of the schedule.
                dispatch!(level, simd => unsafe { sweeper.work(simd, band, tile) });
            }
        };
        with_pool(&phases, threads, &work, |pool| {
            sweeper.run(pool, Task::WarmStart);
            sweeper.conclude(pool);
            let impulse_squares = sweeper.impulse_squares();
            rule.allow_for_impulses(impulse_squares);
            let (mut momentum, mut carry) = (Momentum::new(settings.friction, mass_ratio), 0.0);
            let may_correct =
                settings.corrects_coarsely && !is_small && !settings.stint.is_some_and(|it| it.is_plain);
            let mut pace = Pace::new(may_correct, rule.load(impulse_squares));
            let mut detour = Detour::new(
                settings.friction,
                may_detour && !settings.is_local && impulse_squares == 0.0,
                most_sweeps,
            );
            let (mut equations, mut follows_correction) = (Equations::default(), false);
            // What a tile found in one friction model says nothing of the other.
            let mut has_turned = false;
            loop {
                // SAFETY: between phases no helper touches a body.
                unsafe { split_nodes.average(sweeper.bodies, R::nearest(carry)) };
                let last = rule.may_next_sweep_be_last();
                let wake = rule.sweeps().is_multiple_of(WAKE_INTERVAL) || rule.is_within(NEARLY_DONE) || last;
                // Before the first sweep nothing is known to be negligible.
                let negligible = wake.then_some(rule.negligible_speed() as f32);
                let relaxed = detour.model() == FrictionModel::Relaxed;
                let (number, calm) = (rule.sweeps() + 1, rule.calm().filter(|_| !has_turned));
                sweeper.run(
                    pool,
                    Task::Sweep { relaxed, carry, wake: negligible, follows_correction, number, calm },
                );
                sweeper.stirrings.stir(&restless, number);
                sweeper.conclude(pool);
                let sums = sweeper.gather(&rule, settings);
                rule.record(&sums);
                // SAFETY: between phases no helper touches a body.
                trace.note_sweep(&rule, &sums, || unsafe {
                    sweeper.objective(&free, split_nodes.split_nodes)
                });
                let is_met = wake && rule.is_done();
                has_turned = !rule.is_exhausted() && detour.turn(&rule, is_met);
                if has_turned {
                    (momentum, carry) = (Momentum::new(detour.model(), mass_ratio), 0.0);
                    follows_correction = false;
                    pace.forget_error();
                    continue;
                }
                if is_met || rule.is_exhausted() {
                    break;
                }
                carry = momentum.after(&sums);
                follows_correction = false;
                if pace.is_due(rule.whole_sweeps()) {
                    let gain =
                        sweeper.correct(pool, &self.members, relaxed, &mut split_nodes, &mut equations);
                    follows_correction = gain.is_some();
                    if !pace.goes_on_after(rule.whole_sweeps(), gain.unwrap_or(0.0), sums.squares) {
                        momentum.restore_cap();
                    }
                    if follows_correction {
                        momentum.keep_cap();
                    }
                }
            }
        });
        rule.report()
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
