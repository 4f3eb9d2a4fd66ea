//! When to correct. A correction costs about four sweeps, and the first of a solve about twice that.

use crate::tuning::coarse::{
    DEEP, FIRST_IF_DEEP, FIRST_IF_SHALLOW, LONGEST, NEAR, PATIENCE, SHORTEST, WORTHWHILE,
};

#[derive(Clone, Debug)]
pub(crate) struct Pace {
    next: u32,
    interval: u32,
    /// That sum when it last halved, and the sweeps by then.
    halved: (f64, u32),
    greatest_squares: f64,
}

impl Pace {
    /// `load` is about how many bodies a contact carries at the start.
    pub(crate) fn new(is_allowed: bool, load: f64) -> Self {
        let first = if load >= DEEP || load == 0.0 { FIRST_IF_DEEP } else { FIRST_IF_SHALLOW };
        Self {
            next: if is_allowed { first } else { u32::MAX },
            interval: SHORTEST,
            halved: (f64::INFINITY, 0),
            greatest_squares: 0.0,
        }
    }

    pub(crate) fn is_due(&self, sweeps: u32) -> bool {
        sweeps >= self.next
    }

    /// Says that the sweeps now solve another problem.
    pub(crate) fn forget_error(&mut self) {
        self.halved.0 = f64::INFINITY;
    }

    /// Notes a correction's gain after so many sweeps, of which the last had this sum of squared corrections. Says whether more
    /// are to come.
    pub(crate) fn goes_on_after(&mut self, sweeps: u32, gain: f64, squares: f64) -> bool {
        self.interval =
            if gain >= WORTHWHILE * squares { SHORTEST } else { (2 * self.interval).min(LONGEST) };
        if squares < 0.5 * self.halved.0 {
            self.halved = (squares, sweeps);
        }
        self.greatest_squares = self.greatest_squares.max(squares);
        let has_stalled = self.halved.0 < NEAR * self.greatest_squares && sweeps - self.halved.1 > PATIENCE;
        self.next = if has_stalled { u32::MAX } else { sweeps.saturating_add(self.interval) };
        !has_stalled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sweeps after which the first few corrections come, if each has this gain and the error stays.
    fn corrections(mut pace: Pace, gain: f64) -> Vec<u32> {
        (0..2000)
            .filter(|&sweeps| pace.is_due(sweeps) && pace.goes_on_after(sweeps, gain, 1.0))
            .take(6)
            .collect()
    }

    #[test]
    fn deep_beds_and_cold_starts_are_corrected_sooner() {
        let first = |is_allowed, load| corrections(Pace::new(is_allowed, load), 1.0).first().copied();
        assert_eq!(
            [0.0, 1.0, DEEP].map(|load| first(true, load)),
            [FIRST_IF_DEEP, FIRST_IF_SHALLOW, FIRST_IF_DEEP].map(Some)
        );
        assert_eq!(first(false, DEEP), None);
    }

    #[test]
    fn corrections_that_do_not_pay_grow_rare() {
        let intervals = |gain| {
            corrections(Pace::new(true, DEEP), gain).windows(2).map(|two| two[1] - two[0]).collect::<Vec<_>>()
        };
        assert_eq!(intervals(WORTHWHILE), [SHORTEST; 5]);
        assert_eq!(intervals(0.0), [2 * SHORTEST, 4 * SHORTEST, LONGEST, LONGEST, LONGEST]);
    }

    #[test]
    fn they_end_once_the_error_stalls_near_the_answer() {
        let mut pace = Pace::new(true, DEEP);
        assert!(pace.goes_on_after(10, 1.0, 1.0) && pace.goes_on_after(20, 1.0, 0.1 * NEAR));
        assert!(pace.goes_on_after(20 + PATIENCE, 1.0, 0.1 * NEAR));
        assert!(!pace.goes_on_after(21 + PATIENCE, 1.0, 0.1 * NEAR) && !pace.is_due(100_000));
    }
}
