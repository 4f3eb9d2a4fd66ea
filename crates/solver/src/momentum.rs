//! How far to carry impulses and velocities on between sweeps: Nesterov's schedule, with restarts.

use crate::FrictionModel;
use crate::stopping::SweepSums;

/// Keeps rounding errors from being amplified without bound.
const FULL_CAP: f64 = 0.998;
/// Coulomb's law minimises nothing, and with more momentum than this a bed may never converge.
const COULOMB_CAP: f64 = 0.8;
/// Under that cap the schedule may start this many sweeps in, which saves a tenth of a short solve.
const COULOMB_HEAD_START: u32 = 4;
/// A heavy body on light ones, though, needs full momentum. In an island whose masses differ by
/// more than this ratio, so many falls of the error in a row lift the cap until the next restart.
/// In an even bed the same rule would triple the sweeps.
const UNEVEN_MASSES: f64 = 100.0;
const STEADY_FALLS: u32 = 30;
/// Close to full momentum, sweeps can feed a wave that never points against their motion. So from this many sweeps
/// after a restart, a sweep this many times worse than the best of those, in squares, is a restart too.
const WAVE_START: u32 = 60;
const WAVE_GROWTH: f64 = 5.0;
/// A sweep this many times worse than the best so far, in squares, means divergence.
const DIVERGENCE: f64 = 1e4;
/// With Coulomb's law, this many sweeps without a new best mean a cycle.
const STALL: u32 = 150;
/// In the relaxed model these many do, once the squares have fallen to this share of the first sweep's. Momentum
/// is then only stirring the rounding.
const RELAXED_STALL: u32 = 1000;
const ROUNDING: f64 = 1e-8;

fn starting_cap(is_coulomb: bool) -> f64 {
    if is_coulomb { COULOMB_CAP } else { FULL_CAP }
}

#[derive(Clone, Debug)]
pub(crate) struct Momentum {
    is_coulomb: bool,
    cap: f64,
    may_lift: bool,
    is_lifted: bool,
    since_restart: u32,
    since_rise: u32,
    since_best: u32,
    last_squares: f64,
    best_squares: f64,
    first_squares: f64,
    /// The least since [`WAVE_START`].
    calmest_squares: f64,
}

impl Momentum {
    /// `mass_ratio` is the island's heaviest node over its lightest.
    pub(crate) fn new(model: FrictionModel, mass_ratio: f64) -> Self {
        let is_coulomb = model == FrictionModel::Coulomb;
        Self {
            is_coulomb,
            cap: starting_cap(is_coulomb),
            may_lift: is_coulomb && mass_ratio > UNEVEN_MASSES,
            is_lifted: false,
            since_restart: 0,
            since_rise: 0,
            since_best: 0,
            last_squares: f64::INFINITY,
            best_squares: f64::INFINITY,
            first_squares: 0.0,
            calmest_squares: f64::INFINITY,
        }
    }

    /// Never lifts the cap from now on. Once a coarse correction carries the heavy bodies, full momentum only
    /// shakes the light ones: under a falling piston it leaves ten times the overlap.
    pub(crate) fn keep_cap(&mut self) {
        (self.may_lift, self.is_lifted) = (false, false);
    }

    /// Takes back what the guard did to the cap.
    pub(crate) fn restore_cap(&mut self) {
        self.cap = starting_cap(self.is_coulomb);
        self.best_squares = f64::INFINITY;
    }

    fn has_stalled(&self) -> bool {
        if self.is_coulomb {
            self.since_best > STALL
        } else {
            self.since_best > RELAXED_STALL && self.best_squares < ROUNDING * self.first_squares
        }
    }

    /// The share of the last change that the next sweep starts by adding.
    pub(crate) fn after(&mut self, sums: &SweepSums) -> f64 {
        if self.first_squares == 0.0 {
            self.first_squares = sums.squares;
        }
        let fell = sums.squares < std::mem::replace(&mut self.last_squares, sums.squares);
        self.since_rise = if fell { self.since_rise + 1 } else { 0 };
        let may_wave = self.since_restart >= WAVE_START && (self.is_lifted || !self.is_coulomb);
        self.calmest_squares = if may_wave { self.calmest_squares.min(sums.squares) } else { f64::INFINITY };
        let is_wave = sums.squares > WAVE_GROWTH * self.calmest_squares;
        self.since_restart = if sums.alignment < 0.0 || is_wave { 0 } else { self.since_restart + 1 };
        self.since_best += 1;
        if sums.squares < self.best_squares {
            (self.best_squares, self.since_best) = (sums.squares, 0);
        } else if sums.squares > DIVERGENCE * self.best_squares || self.has_stalled() {
            // The guard: each time it trips, the solve moves closer to plain sweeps.
            self.cap *= if self.is_lifted { 1.0 } else { 0.5 };
            (self.best_squares, self.since_best, self.since_restart) = (sums.squares, 0, 0);
        }
        if self.since_restart == 0 {
            (self.is_lifted, self.since_rise) = (false, 0);
            return 0.0;
        }
        self.is_lifted |= self.may_lift && self.since_rise >= STEADY_FALLS;
        let count = f64::from(self.since_restart + if self.is_coulomb { COULOMB_HEAD_START } else { 0 });
        (count / (count + 3.0)).min(if self.is_lifted { FULL_CAP } else { self.cap })
    }
}
