//! What work costs, from counts alone. The unit is about a nanosecond of one core; only ratios matter.

use crate::factor::Factors;

const PER_MULTIPLICATION: f64 = 0.1;
const PER_ENTRY: f64 = 10.0;
const PER_ANALYSED_ENTRY: f64 = 30.0;
const PER_ROW: f64 = 300.0;
/// Of setting up, analysing and a few steps, where nothing fills in.
const LEAST_PER_CONTACT: f64 = 15_000.0;
/// So many iterations of splitting cost as much as one step.
pub(super) const SPLITTINGS_PER_STEP: f64 = 15.0;

/// Of one factorisation, with the solves and the judging that go with it.
pub(super) fn of_step(factors: &Factors, rows: usize) -> f64 {
    PER_MULTIPLICATION * factors.multiplications()
        + PER_ENTRY * factors.entries() as f64
        + PER_ROW * rows as f64
}

pub(super) fn of_analysis(factors: &Factors) -> f64 {
    PER_ANALYSED_ENTRY * factors.entries() as f64
}

/// Of the cheapest solve by `newton` that gets anywhere.
pub(crate) fn least(contacts: usize) -> f64 {
    LEAST_PER_CONTACT * contacts as f64
}

/// Of one sweep, in scalar code or on SIMD lanes.
pub(crate) fn of_sweep(contacts: usize, has_levers: bool, is_scalar: bool) -> f64 {
    contacts as f64 * if is_scalar { 25.0 } else { 4.0 } * if has_levers { 2.5 } else { 1.0 }
}

/// Of solving so many rows of joints after a sweep.
pub(crate) fn of_joints(rows: usize) -> f64 {
    15.0 * rows as f64
}
