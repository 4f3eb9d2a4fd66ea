//! When to correct. A correction costs about three sweeps, and the first of a solve about twice that.

/// A bed is deep if its contacts carry this many bodies each, as those of about 22 layers do.
const DEEP: f64 = 35.0;
/// The first correction follows so many sweeps: in a deep bed or from a cold start, and otherwise.
const FIRST_IF_DEEP: u32 = 8;
const FIRST_IF_SHALLOW: u32 = 100;
/// The sweeps between corrections. The number doubles after each correction that did not pay.
const SHORTEST: u32 = 10;
const LONGEST: u32 = 80;
/// A correction pays if its gain is this many times the sum of the last sweep's squared corrections.
const WORTHWHILE: f64 = 0.3;

#[derive(Clone, Debug)]
pub(in crate::sweeps) struct Pace {
    next: u32,
    interval: u32,
}

impl Pace {
    /// `load` is about how many bodies a contact carries at the start.
    pub(in crate::sweeps) fn new(is_allowed: bool, load: f64) -> Self {
        let first = if load >= DEEP || load == 0.0 { FIRST_IF_DEEP } else { FIRST_IF_SHALLOW };
        Self { next: if is_allowed { first } else { u32::MAX }, interval: SHORTEST }
    }

    pub(in crate::sweeps) fn is_due(&self, sweeps: u32) -> bool {
        sweeps >= self.next
    }

    /// Notes a correction after so many sweeps, and its gain over the last sweep's squared corrections.
    pub(in crate::sweeps) fn after(&mut self, sweeps: u32, gain: f64) {
        self.interval = if gain >= WORTHWHILE { SHORTEST } else { (2 * self.interval).min(LONGEST) };
        self.next = sweeps.saturating_add(self.interval);
    }
}
