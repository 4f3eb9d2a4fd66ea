//! Sweeps one large island until it converges.

#![allow(unsafe_code)]

use std::sync::OnceLock;

use conestep_math::lanes::HasLanes;

use super::coarse::{Equations, Pace};
use super::control::detour::Detour;
use super::halo::HaloExchange;
use super::island::LargeIsland;
use super::joints::IslandJoints;
use super::packing::layout::Packing;
use super::sharing::bodies::{BLOCK, SharedBodies};
use super::sharing::pool::{MOST_ITEMS, with_pool};
use super::sharing::posted::PostedSums;
use super::splitting::copies::SplitNodes;
use super::sweeper::{BANDS, JOINTS, Sweeper};
use super::task::Task;
use crate::locks::open;
use crate::momentum::Momentum;
use crate::record::{SPANNING, Trace};
use crate::stopping::StoppingRule;
use crate::tuning::stopping::SMALL_ISLAND;
use crate::tuning::sweeps::{NEARLY_DONE, WAKE_INTERVAL};
use crate::{FrictionModel, Method, SolveReport};

impl<R: HasLanes<W>, const W: usize> LargeIsland<R, W> {
    /// Solves the island, once it is packed, on up to `threads` threads.
    pub(crate) fn iterate(&mut self, packing: &Packing, threads: usize) -> SolveReport {
        let (settings, runs, are_applied) =
            (packing.settings, packing.islands.runs_of(self.number), self.is_kept);
        self.schedule.make(
            &mut self.plans[BANDS],
            (&mut self.tiles, |tile| &mut open(tile).footprint),
            self.node_blocks,
        );
        self.sums.resize_with(self.schedule.bands(), PostedSums::default);
        self.stirrings.reset(self.node_blocks);
        // The steps of contacts with levers were worked out for one model.
        let may_detour = !runs.iter().any(|run| packing.source(run).group.has_levers());
        let (mut split_nodes, exchange) =
            (SplitNodes::new(&self.split_nodes), HaloExchange::new(packing, &self.split_nodes));
        let own = (self.activity, self.members.len(), may_detour);
        let (activity, nodes, may_detour) =
            exchange.total(own, |a, b| (a.0.merged(b.0), a.1 + b.1, a.2 & b.2));
        let mut rule = StoppingRule::new(settings, packing.problem.speed_scale, activity, nodes);
        let most_sweeps = rule.heed_stint(settings);
        // A small island is here because it tumbles.
        let is_small = nodes <= SMALL_ISLAND;
        if is_small {
            rule.allow_for_levers(f64::INFINITY);
        }
        let (number, mass_ratio) =
            exchange.interface.map_or((self.number, self.mass_ratio), |it| (SPANNING, it.mass_ratio));
        let trace = Trace::new(settings, number, Method::Sweeps);
        let free = trace.prepare(|| self.free_bodies(packing)).unwrap_or_default();
        let joints = IslandJoints::new(packing, self.number, &self.split_nodes, &self.schedule);
        self.plans[JOINTS].make(&[0; MOST_ITEMS][..joints.shares()], |_| 1);
        // Joints and other ranks move these bodies, whatever the tiles do.
        let restless = joints.swept_bodies().chain(exchange.homes.iter().map(|home| home.0));
        self.restless.clear();
        self.restless.extend(restless.map(|body| body / BLOCK as u32));
        let sweeper = Sweeper {
            tiles: &self.tiles,
            packing,
            runs,
            schedule: &self.schedule,
            joints: &joints,
            exchange: &exchange,
            bodies: SharedBodies::new(&mut self.bodies),
            earlier: SharedBodies::new(&mut self.earlier),
            stirrings: &self.stirrings,
            sums: &self.sums,
            coarse: OnceLock::new(),
        };
        // SAFETY: the pool runs one plan at a time, and the schedule keeps apart the bands that share a block.
        let work = |plan: usize, item: usize, task: Task| unsafe { sweeper.work_on(plan, item, task) };
        with_pool(&self.plans, threads, &work, |pool| {
            sweeper.advance(pool, Task::WarmStart { are_applied });
            sweeper.stirrings.stir(&self.restless, 0);
            let impulse_squares = sweeper.gather().squares;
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
                // SAFETY: between passes no helper touches a body.
                unsafe { split_nodes.average(sweeper.bodies, R::nearest(carry)) };
                let last = rule.may_next_sweep_be_last();
                let wake = rule.sweeps().is_multiple_of(WAKE_INTERVAL) || rule.is_within(NEARLY_DONE) || last;
                // Before the first sweep nothing is known to be negligible.
                let negligible = wake.then_some(rule.negligible_speed() as f32);
                let relaxed = detour.model() == FrictionModel::Relaxed;
                let (number, calm) = (rule.sweeps() + 1, rule.calm().filter(|_| !has_turned));
                let hardest_impact = rule.hardest_impact();
                sweeper.advance(
                    pool,
                    Task::Sweep {
                        relaxed,
                        carry,
                        wake: negligible,
                        follows_correction,
                        number,
                        calm,
                        hardest_impact,
                    },
                );
                sweeper.stirrings.stir(&self.restless, number);
                let sums = sweeper.gather();
                rule.record(&sums);
                // SAFETY: between passes no helper touches a body.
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
}
