//! How far to carry impulses and velocities on between sweeps: Nesterov's schedule, with restarts.

use crate::FrictionModel;
use crate::stopping::SweepSums;

/// Coulomb's law minimises nothing, and with more momentum than this long solves stop converging.
const COULOMB_CAP: f64 = 0.8;
/// Under that cap the schedule may start this many sweeps in, which saves a tenth of a short solve.
const COULOMB_HEAD_START: u32 = 4;
/// Keeps rounding errors from being amplified without bound.
const RELAXED_CAP: f64 = 0.995;
/// A sweep this many times worse than the best so far, in squares, means divergence.
const DIVERGENCE: f64 = 1e4;
/// With Coulomb's law, this many sweeps without a new best mean a cycle.
const STALL: u32 = 100;

#[derive(Clone, Debug)]
pub(crate) struct Momentum {
    cap: f64,
    can_cycle: bool,
    since_restart: u32,
    since_best: u32,
    best_squares: f64,
}

impl Momentum {
    pub(crate) fn new(model: FrictionModel) -> Self {
        let can_cycle = model == FrictionModel::Coulomb;
        let cap = if can_cycle { COULOMB_CAP } else { RELAXED_CAP };
        Self { cap, can_cycle, since_restart: 0, since_best: 0, best_squares: f64::INFINITY }
    }

    /// The share of the last change that the next sweep starts by adding.
    pub(crate) fn after(&mut self, sums: &SweepSums) -> f64 {
        self.since_restart = if sums.alignment < 0.0 { 0 } else { self.since_restart + 1 };
        self.since_best += 1;
        if sums.squares < self.best_squares {
            (self.best_squares, self.since_best) = (sums.squares, 0);
        } else if sums.squares > DIVERGENCE * self.best_squares || (self.can_cycle && self.since_best > STALL)
        {
            // The guard: each time it trips, the solve moves closer to plain sweeps.
            self.cap *= 0.5;
            (self.best_squares, self.since_best, self.since_restart) = (sums.squares, 0, 0);
        }
        let head_start = if self.can_cycle && self.since_restart > 0 { COULOMB_HEAD_START } else { 0 };
        let count = f64::from(self.since_restart + head_start);
        (count / (count + 3.0)).min(self.cap)
    }
}
