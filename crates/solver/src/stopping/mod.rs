//! When an island is solved well enough. Every method uses this one rule.
//!
//! Each contact's last correction is turned into a speed. No contact may have been closing faster
//! than its own tolerance, which bounds the overlap. The root mean square must be under a share of
//! the island's speed scale, and of the first sweep's; without that last condition a resting bed
//! would stop after one sweep, and creep.

#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use crate::tuning::stopping::{
    ACCURATE_SHARE, ACCURATE_TIGHTENING, BUSY_ALLOWANCE, BUSY_MARGIN, CALM_SHARE, FLYING, FLYING_PATIENCE,
    SMALL_ISLAND, SMALL_ISLAND_STINTS, TAIL_MEAN, TAIL_WORST,
};
use crate::tuning::{
    CLOSING_SHARE, FASTEST_SHARE, FIRST_SWEEP_PATIENCE, FIRST_SWEEP_SHARE, HURRIED_PATIENCE,
    IMPACT_ALLOWANCE, IMPACT_SHARE, LOAD_SHARE, MEAN_SHARE, QUIET_SHARE, SCALED_TIGHTENING,
    SMALL_ISLAND_PATIENCE, SMALL_ISLAND_TIGHTENING, SPEED_ROUNDING,
};
use crate::{Interrupt, SolveReport, SolverSettings, Status, Stint};

/// What an island is doing before the solve. Speeds are m/s.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Activity {
    pub(crate) contacts: usize,
    /// The sum of the squared speeds at which contacts would close beyond their bias, or bonds that hold would open.
    pub(crate) closing_squares: f64,
    pub(crate) hardest_impact: f64,
    pub(crate) fastest_node: f64,
}

impl Activity {
    /// Counts a contact that would be violated at this speed with no impulses.
    #[inline]
    pub(crate) fn add_contact(&mut self, closing: f64) {
        self.contacts += 1;
        self.closing_squares += closing * closing;
        if closing > self.hardest_impact {
            self.hardest_impact = closing;
        }
    }

    pub(crate) fn merged(self, other: Self) -> Self {
        Self {
            contacts: self.contacts + other.contacts,
            closing_squares: self.closing_squares + other.closing_squares,
            hardest_impact: self.hardest_impact.max(other.hardest_impact),
            fastest_node: self.fastest_node.max(other.fastest_node),
        }
    }
}

/// What one sweep did. Corrections are speeds, m/s.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SweepSums {
    /// The largest ratio of a closing speed to its [`StoppingRule::worst_bound`].
    pub(crate) worst: f64,
    pub(crate) squares: f64,
    /// The largest of them, on SIMD lanes.
    pub(crate) largest_square: f64,
    /// The product of the corrections with the whole change since the sweep before. When it is
    /// negative, momentum has carried the impulses too far.
    pub(crate) alignment: f64,
    pub(crate) loaded: usize,
    /// The contacts that sat this sweep out. The other sums hold what their own last sweep did.
    pub(crate) resting: usize,
    /// Whether some rank has seen the interrupt.
    pub(crate) is_interrupted: bool,
}

impl SweepSums {
    /// Counts a correction by its square, and by the part of it that stops the contact from closing.
    #[inline]
    pub(crate) fn add_correction(&mut self, square: f64, closing: f64, bound: f64) {
        self.squares += square;
        if closing > self.worst * bound {
            self.worst = closing / bound;
        }
    }

    /// The root mean square of the corrections of so many contacts, loaded or not.
    pub(crate) fn rms(&self, contacts: usize) -> f64 {
        (self.squares / contacts.max(1) as f64).sqrt()
    }

    pub(crate) fn merged(self, other: Self) -> Self {
        Self {
            worst: self.worst.max(other.worst),
            squares: self.squares + other.squares,
            largest_square: self.largest_square.max(other.largest_square),
            alignment: self.alignment + other.alignment,
            loaded: self.loaded + other.loaded,
            resting: self.resting + other.resting,
            is_interrupted: self.is_interrupted | other.is_interrupted,
        }
    }
}

/// The correction that a contact with this tolerance may be left with, in an island with such an impact: m/s.
#[inline]
pub(crate) fn worst_bound(hardest_impact: f64, speed_tolerance: f64) -> f64 {
    (IMPACT_SHARE * hardest_impact)
        .min(IMPACT_ALLOWANCE * speed_tolerance)
        .max(speed_tolerance)
        .max(f64::from(f32::MIN_POSITIVE))
}

/// When a part of an island needs no more sweeps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Calm {
    hardest_impact: f64,
    /// The share of its bound that the worst correction may be.
    worst: f64,
    /// The bound on the mean squared correction, m²/s².
    mean_square: f64,
    /// Whether the island as a whole has passed the test of the mean, so that no part has to.
    pub(crate) is_tail: bool,
    /// See [`StoppingRule::negligible_speed`].
    pub(crate) negligible: f32,
}

impl Calm {
    /// The correction that a contact with this tolerance may be left with in a part that rests, m/s.
    #[inline]
    pub(crate) fn worst_speed(&self, speed_tolerance: f64) -> f64 {
        self.worst * worst_bound(self.hardest_impact, speed_tolerance)
    }

    /// `sums` are the part's, with the worst correction as a speed.
    #[inline]
    pub(crate) fn holds(&self, sums: &SweepSums, speed_tolerance: f64) -> bool {
        sums.worst <= self.worst_speed(speed_tolerance)
            && (self.is_tail || sums.squares <= self.mean_square * sums.loaded as f64)
    }
}

/// Follows one island's sweeps.
#[derive(Clone, Debug)]
pub(crate) struct StoppingRule {
    activity: Activity,
    speed_scale: f64,
    largest_speed: f64,
    /// The rms of the speeds that the impulses of the guess would give their bodies, m/s.
    load_speed: f64,
    /// See [`Stint::with_scaled_masses`].
    scaled_error: Option<f64>,
    /// It is looked at directly only where one rank has the whole island.
    interrupt: Option<Interrupt>,
    is_interrupted: bool,
    tolerance: f64,
    max_iterations: u32,
    /// For so many sweeps, the small islands' test applies.
    patience: u32,
    first_rms: f64,
    /// The error by the ordinary test, and by the small islands' test.
    residual: f64,
    tight_residual: f64,
    rms_bound: f64,
    /// The rms error at which a bed at rest is left alone, m/s.
    quiet_rms: f64,
    /// Whether only the worst contacts keep the island from passing.
    is_tail: bool,
    /// Whether parts of it may rest from the start, as only some have new contacts.
    is_local: bool,
    sweeps: u32,
    /// The sum over the sweeps of the contacts that sat them out.
    rested: u64,
    loaded: usize,
}

impl StoppingRule {
    pub(crate) fn new(settings: &SolverSettings, speed_scale: f64, activity: Activity, nodes: usize) -> Self {
        Self {
            activity,
            speed_scale: speed_scale.max(FASTEST_SHARE * activity.fastest_node).max(f64::MIN_POSITIVE),
            largest_speed: activity.fastest_node,
            load_speed: 0.0,
            scaled_error: settings.stint.and_then(Stint::scaled_error),
            interrupt: None,
            is_interrupted: false,
            tolerance: settings.tolerance,
            max_iterations: settings.max_iterations_for(activity.contacts),
            patience: if nodes <= SMALL_ISLAND { SMALL_ISLAND_PATIENCE } else { 0 },
            // A resumed solve has made its progress on the first sweep's error already.
            first_rms: if settings.resumed { f64::INFINITY } else { f64::NAN },
            residual: f64::MAX,
            tight_residual: f64::MAX,
            rms_bound: 0.0,
            quiet_rms: 0.0,
            is_tail: false,
            is_local: settings.is_local,
            sweeps: 0,
            rested: 0,
            loaded: 0,
        }
    }

    /// Ends the solve once the settings' interrupt is raised.
    pub(crate) fn heed_interrupt(&mut self, settings: &SolverSettings) {
        self.interrupt.clone_from(&settings.interrupt);
    }

    /// Ends it with the settings' stint. Returns the greatest number of sweeps.
    pub(crate) fn heed_stint(&mut self, settings: &SolverSettings) -> u32 {
        let allowance = if self.patience > 0 { SMALL_ISLAND_STINTS } else { 1 };
        let sweeps =
            settings.stint.map_or(u32::MAX, |stint| stint.sweeps.saturating_mul(allowance).min(stint.left));
        self.max_iterations = sweeps.min(self.max_iterations);
        self.max_iterations
    }

    /// Says that the island has levers, and how fast its fastest node is, m/s. Returns whether that hurries it.
    pub(crate) fn allow_for_levers(&mut self, speed: f64) -> bool {
        let is_hurried = speed > self.speed_scale;
        if is_hurried {
            self.patience = self.patience.min(HURRIED_PATIENCE);
        }
        is_hurried
    }

    /// Says how fast the island's fastest node is, m/s.
    pub(crate) fn allow_for_motion(&mut self, speed: f64) {
        if speed > FLYING * self.speed_scale {
            self.patience = self.patience.min(FLYING_PATIENCE);
        }
    }

    /// The correction that a contact with this tolerance may be left with, m/s.
    #[inline]
    pub(crate) fn worst_bound(&self, speed_tolerance: f64) -> f64 {
        worst_bound(self.activity.hardest_impact, speed_tolerance)
    }

    /// See [`worst_bound`].
    pub(crate) fn hardest_impact(&self) -> f64 {
        self.activity.hardest_impact
    }

    /// An error that is too small to matter to this solve, m/s.
    pub(crate) fn negligible_speed(&self) -> f64 {
        self.rms_bound * self.tolerance.min(1.0)
    }

    /// Says how large the impulses are, as a sum of squared speeds. Deep in a bed they are far larger
    /// than any velocity, and then it is they that set the rounding and the scale of the test.
    pub(crate) fn allow_for_impulses(&mut self, squares: f64) {
        self.load_speed = (squares / self.activity.contacts as f64).sqrt();
        self.largest_speed = self.largest_speed.max(self.load_speed);
        if self.scaled_error.is_some() {
            self.activity.hardest_impact = self.activity.hardest_impact.max(self.load_speed);
        }
    }

    /// About how many bodies a contact carries, if the impulses have this sum of squared speeds.
    pub(crate) fn load(&self, squares: f64) -> f64 {
        let of_one_body = self.activity.contacts as f64 * self.speed_scale * self.speed_scale;
        (squares / of_one_body.max(self.activity.closing_squares)).sqrt()
    }

    pub(crate) fn sweeps(&self) -> u32 {
        self.sweeps
    }

    /// The fewest further sweeps that could use up the limit.
    fn sweeps_left(&self) -> u32 {
        let for_busy_parts = self.max_iterations.saturating_mul(BUSY_ALLOWANCE).saturating_sub(self.sweeps);
        self.max_iterations.saturating_sub(self.whole_sweeps()).min(for_busy_parts)
    }

    pub(crate) fn may_next_sweep_be_last(&self) -> bool {
        self.sweeps_left() == 1
    }

    /// Counts a sweep that was undone.
    pub(crate) fn record_rejected(&mut self) {
        self.sweeps += 1;
    }

    pub(crate) fn record(&mut self, sums: &SweepSums) {
        let count = sums.loaded.max(1) as f64;
        let margin = if 2 * sums.resting > self.activity.contacts { BUSY_MARGIN } else { 1.0 };
        let (rms, worst) = ((sums.squares / count).sqrt(), margin * sums.worst);
        if self.sweeps == 0 {
            // With no gravity and nothing closing, a stale warm start is the only speed there is.
            self.speed_scale = self.speed_scale.max(FASTEST_SHARE * rms);
        }
        let closing = (self.activity.closing_squares / count).sqrt();
        let allowed =
            MEAN_SHARE * self.speed_scale.max(CLOSING_SHARE * closing).max(LOAD_SHARE * self.load_speed);
        let allowed =
            self.scaled_error.map_or(allowed, |error| error.max(SCALED_TIGHTENING * allowed).min(allowed));
        if self.first_rms.is_nan() {
            self.first_rms = rms;
        } else if f64::from(self.sweeps) * self.target().min(1.0) >= FIRST_SWEEP_PATIENCE {
            self.first_rms = f64::INFINITY;
        }
        let rounding = SPEED_ROUNDING * self.largest_speed / self.target().min(1.0);
        self.quiet_rms = (QUIET_SHARE * allowed).max(rounding).min(allowed);
        self.rms_bound = (FIRST_SWEEP_SHARE * self.first_rms).max(self.quiet_rms).min(allowed);
        let mean = rms / (self.rms_bound * self.tolerance);
        self.is_tail =
            if self.is_tail { mean <= 1.0 } else { mean <= TAIL_MEAN && worst > TAIL_WORST * self.tolerance };
        self.residual =
            if rms.is_finite() { worst.max(rms / self.rms_bound).min(f64::MAX) } else { f64::NAN };
        self.tight_residual = worst.max(rms / allowed) / SMALL_ISLAND_TIGHTENING;
        self.sweeps += 1;
        self.rested += sums.resting as u64;
        self.is_interrupted = sums.is_interrupted;
        self.loaded = sums.loaded;
    }

    /// The sweeps so far, as a mean over the contacts.
    pub(crate) fn whole_sweeps(&self) -> u32 {
        self.sweeps - (self.rested / self.activity.contacts.max(1) as u64) as u32
    }

    /// The test for parts of the island in the next sweep, if any may rest.
    pub(crate) fn calm(&self) -> Option<Calm> {
        (self.tolerance > 0.0 && self.sweeps >= self.patience.max(u32::from(!self.is_local))).then(|| Calm {
            hardest_impact: self.activity.hardest_impact,
            worst: CALM_SHARE * self.tolerance,
            mean_square: (CALM_SHARE * self.quiet_rms * self.tolerance).powi(2),
            is_tail: self.is_tail,
            negligible: self.negligible_speed() as f32,
        })
    }

    /// Makes the rule that of an accurate solve.
    pub(crate) fn aim_accurately(&mut self, settings: &SolverSettings) {
        self.patience = u32::MAX;
        self.max_iterations = settings.max_factorisations();
    }

    /// The residual of an accurate solve that would still make these corrections.
    pub(crate) fn accurate_residual(&self, sums: &SweepSums) -> f64 {
        let closing = (self.activity.closing_squares / self.activity.contacts as f64).sqrt();
        let total = sums.squares.sqrt() / (ACCURATE_SHARE * self.speed_scale.max(CLOSING_SHARE * closing));
        if sums.worst > total { sums.worst } else { total }
    }

    /// Counts an iteration whose residual is known.
    pub(crate) fn record_error(&mut self, residual: f64, loaded: usize) {
        self.settle(residual, loaded);
        self.sweeps += 1;
    }

    /// Takes the residual of a guess, or of an earlier iterate that is gone back to.
    pub(crate) fn settle(&mut self, residual: f64, loaded: usize) {
        (self.residual, self.tight_residual, self.loaded) =
            (residual, residual / ACCURATE_TIGHTENING, loaded);
    }

    pub(crate) fn target(&self) -> f64 {
        if self.tolerance > 0.0 { self.tolerance } else { 1.0 }
    }

    /// Whether the error is within `factor` of the goal.
    pub(crate) fn is_within(&self, factor: f64) -> bool {
        let tight = self.sweeps < self.patience;
        self.tolerance > 0.0
            && (if tight { self.tight_residual } else { self.residual }) <= factor * self.tolerance
    }

    /// True once the limit on iterations is reached, the residual is not a number, or the solve is interrupted.
    pub(crate) fn is_exhausted(&self) -> bool {
        self.sweeps_left() == 0
            || self.residual.is_nan()
            || self.is_interrupted
            || self.interrupt.as_ref().is_some_and(Interrupt::is_raised)
    }

    pub(crate) fn is_done(&self) -> bool {
        self.is_within(1.0) || self.is_exhausted()
    }

    pub(crate) fn report(&self) -> SolveReport {
        let (status, residual) = match self.residual {
            residual if residual.is_nan() => (Status::NonFinite, f64::MAX),
            residual if residual <= self.target() => (Status::Converged, residual),
            residual => (Status::IterationLimit, residual),
        };
        let contacts = self.activity.contacts;
        SolveReport {
            status,
            residual,
            contacts,
            loaded: self.loaded,
            work: u64::from(self.sweeps) * contacts as u64 - self.rested,
            longest: self.sweeps,
            factorisations: 0,
            busiest: if self.patience == 0 || status != Status::Converged { self.whole_sweeps() } else { 0 },
        }
    }
}
