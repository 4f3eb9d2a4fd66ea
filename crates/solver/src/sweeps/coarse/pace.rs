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
/// The matrix takes the load to be smooth, which that under a foot is not. A correction has done harm, and is the last
/// of its solve, if it raises that sum by more than this many times its gain.
const HARMFUL: f64 = 8.0;
/// The matrix is approximate, so near the answer corrections can keep a solve from settling. They end for good
/// if that sum has fallen to this share of its greatest, and has not halved in so many sweeps.
const NEAR: f64 = 1e-6;
const PATIENCE: u32 = 300;

#[derive(Clone, Debug)]
pub(in crate::sweeps) struct Pace {
    next: u32,
    interval: u32,
    /// The sum of squared corrections when it last halved, and the sweeps by then.
    halved_squares: f64,
    halved_sweeps: u32,
    greatest_squares: f64,
    /// The most that the sum may be in the sweep after the last correction.
    allowed_squares: f64,
}

impl Pace {
    /// `load` is about how many bodies a contact carries at the start.
    pub(in crate::sweeps) fn new(is_allowed: bool, load: f64) -> Self {
        let first = if load >= crate::tuning::knob("DEEP", DEEP) || load == 0.0 {
            FIRST_IF_DEEP
        } else {
            FIRST_IF_SHALLOW
        };
        Self {
            next: if is_allowed { first } else { u32::MAX },
            interval: SHORTEST,
            halved_squares: f64::INFINITY,
            halved_sweeps: 0,
            greatest_squares: 0.0,
            allowed_squares: f64::INFINITY,
        }
    }

    pub(in crate::sweeps) fn is_due(&self, sweeps: u32) -> bool {
        sweeps >= self.next
    }

    /// Says that the sweeps now solve another problem.
    pub(in crate::sweeps) fn forget_error(&mut self) {
        self.halved_squares = f64::INFINITY;
    }

    /// Notes a correction's gain, after so many sweeps of which the last had this sum of squared corrections.
    pub(in crate::sweeps) fn after(&mut self, sweeps: u32, gain: f64, squares: f64) {
        if squares < 0.5 * self.halved_squares {
            (self.halved_squares, self.halved_sweeps) = (squares, sweeps);
        }
        self.interval =
            if gain >= WORTHWHILE * squares { SHORTEST } else { (2 * self.interval).min(LONGEST) };
        self.allowed_squares = 2.0 * squares + HARMFUL * gain;
        self.greatest_squares = self.greatest_squares.max(squares);
        if crate::tuning::knob("BACKOFF", 1.0) == 0.0 {
            self.interval = SHORTEST;
        }
        let has_stalled = crate::tuning::knob("NEAR", 1.0) > 0.0
            && self.halved_squares < NEAR * self.greatest_squares
            && sweeps - self.halved_sweeps > PATIENCE;
        self.next = if has_stalled { u32::MAX } else { sweeps.saturating_add(self.interval) };
    }

    /// Notes the sum of squared corrections of the sweep that followed a correction.
    pub(in crate::sweeps) fn judge(&mut self, squares: f64) {
        if squares > self.allowed_squares && crate::tuning::knob("HARM", 1.0) > 0.0 {
            self.next = u32::MAX;
        }
    }

    pub(in crate::sweeps) fn has_ended(&self) -> bool {
        self.next == u32::MAX
    }
}
