//! How many steps a run takes, and after which of them it writes a row and a frame.
//!
//! Both follow from the step's number alone, so nothing drifts however long the run.

use conestep_multibody::World;
use serde::{Deserialize, Serialize};

/// Quotients such as 0.3 / 0.1 miss their whole number by rounding. This relative slack makes up for that.
const ROUNDING: f64 = 1e-14;
/// With more steps, the slack above would reach a hundredth of a step.
pub(crate) const MOST_STEPS: f64 = 1e12;

/// The number of that step, from 1. The time and the length of a step are in seconds.
pub(crate) fn first_step_to_reach(time: f64, step: f64) -> u64 {
    (time / step * (1.0 - ROUNDING)).ceil().max(1.0) as u64
}

/// A length of simulated time, in steps: at least 1, and not always a whole number.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Interval(f64);

impl Interval {
    /// Both are in seconds, and positive.
    pub(crate) fn new(step: f64, length: f64) -> Self {
        Self((length / step).clamp(1.0, f64::MAX))
    }

    /// True for the first step that reaches each multiple of it.
    pub(crate) fn ends_with(self, step: u64) -> bool {
        step == 0 || self.multiples_reached(step) > self.multiples_reached(step - 1)
    }

    fn multiples_reached(self, step: u64) -> u64 {
        (step as f64 / self.0 * (1.0 + ROUNDING)) as u64
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    steps: u64,
    pub(crate) between_rows: Interval,
}

impl Schedule {
    /// All three are in seconds, and positive.
    pub(crate) fn new(step: f64, duration: f64, every: f64) -> Self {
        Self { steps: first_step_to_reach(duration, step), between_rows: Interval::new(step, every) }
    }

    pub(crate) fn steps(&self) -> u64 {
        self.steps
    }

    /// True at the start, at the end, and for the first step that reaches each multiple of `every`.
    pub(crate) fn has_row_after(&self, step: u64) -> bool {
        step == self.steps || self.between_rows.ends_with(step)
    }

    pub(crate) fn rows(&self) -> u64 {
        self.between_rows.multiples_reached(self.steps - 1) + 2
    }
}

/// The world's time as results give it, s. Rounding to 15 digits undoes the error of multiplying the step by a count,
/// so that 276 steps of 0.01 s read 2.76.
pub(crate) fn time_of(world: &World) -> f64 {
    format!("{:.14e}", world.time()).parse().unwrap_or(world.time())
}
#[cfg(test)]
mod tests {
    use super::*;

    fn rows(step: f64, duration: f64, every: f64) -> Vec<u64> {
        let schedule = Schedule::new(step, duration, every);
        let rows: Vec<u64> = (0..=schedule.steps()).filter(|&step| schedule.has_row_after(step)).collect();
        assert_eq!(rows.len() as u64, schedule.rows());
        rows
    }

    #[test]
    fn rounding_adds_no_step_and_moves_no_row() {
        assert_eq!(rows(0.01, 0.07, 0.07), [0, 7]);
        assert_eq!(rows(0.1, 0.3, 0.1), [0, 1, 2, 3]);
        assert!(rows(0.001, 700.0, 0.07).into_iter().eq((0..=700_000).step_by(70)));
    }

    #[test]
    fn rows_that_fall_between_steps_do_not_drift() {
        assert_eq!(rows(0.002, 0.061, 0.015), [0, 8, 15, 23, 30, 31]);
    }

    #[test]
    fn a_step_has_one_row_at_most_and_the_ends_always_have_one() {
        assert_eq!(rows(0.1, 0.3, 1e-300), [0, 1, 2, 3]);
        assert_eq!(rows(0.1, 0.3, 1e300), [0, 3]);
    }
}
