//! How far to carry impulses and velocities on between sweeps: Nesterov's schedule, with restarts.

use crate::FrictionModel;
use crate::stopping::SweepSums;
use crate::tuning::{
    COULOMB_CAP, COULOMB_HEAD_START, DIVERGENCE, FULL_CAP, RELAXED_STALL, STALL, STALLED_SHARE, STEADY_FALLS,
    UNEVEN_MASS_RATIO, WAVE_GROWTH, WAVE_START,
};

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
            may_lift: is_coulomb && mass_ratio > UNEVEN_MASS_RATIO,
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
            self.since_best > RELAXED_STALL && self.best_squares < STALLED_SHARE * self.first_squares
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

#[cfg(test)]
mod tests {
    use super::*;

    fn sweep(momentum: &mut Momentum, squares: f64, alignment: f64) -> f64 {
        momentum.after(&SweepSums { squares, alignment, ..SweepSums::default() })
    }

    /// The share after so many sweeps that each lessen the error.
    fn after_falls(momentum: &mut Momentum, count: i32) -> f64 {
        (0..count).fold(0.0, |_, index| sweep(momentum, 0.99f64.powi(index), 1.0))
    }

    #[test]
    fn the_relaxed_model_follows_nesterov_and_restarts_when_it_overshoots() {
        let mut momentum = Momentum::new(FrictionModel::Relaxed, 1.0);
        assert_eq!(after_falls(&mut momentum, 9), 9.0 / 12.0);
        assert_eq!([-1.0, 1.0].map(|alignment| sweep(&mut momentum, 0.5, alignment)), [0.0, 1.0 / 4.0]);
    }

    #[test]
    fn only_uneven_masses_lift_coulombs_cap() {
        let [mut even, mut uneven] =
            [1.0, 2.0 * UNEVEN_MASS_RATIO].map(|it| Momentum::new(FrictionModel::Coulomb, it));
        let mut kept = uneven.clone();
        kept.keep_cap();
        assert_eq!([after_falls(&mut even, 100), after_falls(&mut kept, 100)], [COULOMB_CAP; 2]);
        assert!(after_falls(&mut uneven, 100) > 0.95);
    }

    #[test]
    fn divergence_halves_the_cap_until_it_is_restored() {
        let mut momentum = Momentum::new(FrictionModel::Coulomb, 1.0);
        after_falls(&mut momentum, 5);
        assert_eq!(sweep(&mut momentum, 2.0 * DIVERGENCE, 1.0), 0.0);
        assert_eq!(after_falls(&mut momentum, 50), 0.5 * COULOMB_CAP);
        momentum.restore_cap();
        assert_eq!(after_falls(&mut momentum, 50), COULOMB_CAP);
    }

    #[test]
    fn a_cycle_restarts_coulombs_law() {
        let mut momentum = Momentum::new(FrictionModel::Coulomb, 1.0);
        assert_eq!((0..1000).find(|_| sweep(&mut momentum, 1.0, 1.0) == 0.0), Some(STALL + 1));
    }
}
