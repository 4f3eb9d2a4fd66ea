//! When to correct. A correction costs about four sweeps, and the first of a solve about twice that.

/// A bed is deep if its contacts carry this many bodies each, as those of about 22 layers do.
const DEEP: f64 = 35.0;
/// The first correction follows so many sweeps: in a deep bed or from a cold start, and otherwise.
const FIRST_IF_DEEP: u32 = 8;
const FIRST_IF_SHALLOW: u32 = 100;
/// The sweeps between corrections.
const INTERVAL: u32 = 10;

#[derive(Clone, Debug)]
pub(in crate::sweeps) struct Pace {
    next: u32,
}

impl Pace {
    /// `load` is about how many bodies a contact carries at the start.
    pub(in crate::sweeps) fn new(is_allowed: bool, load: f64) -> Self {
        let first = if load >= DEEP || load == 0.0 { FIRST_IF_DEEP } else { FIRST_IF_SHALLOW };
        Self { next: if is_allowed { first } else { u32::MAX } }
    }

    /// Whether a correction follows so many sweeps. If so, the next is timed from there.
    pub(in crate::sweeps) fn take_turn(&mut self, sweeps: u32) -> bool {
        let is_due = sweeps >= self.next;
        if is_due {
            self.next = sweeps.saturating_add(INTERVAL);
        }
        is_due
    }
}
