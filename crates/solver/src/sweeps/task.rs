//! What the threads of a large island do in one pass.

use super::coarse::Pass;
use crate::stopping::Calm;

/// What every tile does next.
#[derive(Clone, Copy)]
pub(crate) enum Task {
    /// The bodies of an island that is kept from the last solve hold the effect of the contacts' impulses already.
    WarmStart {
        are_applied: bool,
    },
    /// `wake` is the closing speed above which an inactive contact joins, if those are to be checked.
    Sweep {
        relaxed: bool,
        carry: f64,
        wake: Option<f32>,
        /// Whether a coarse correction has left the earlier bodies [reflected](super::sharing::bodies::SolverBody::reflect).
        follows_correction: bool,
        /// Counted from 1.
        number: u32,
        /// The test by which a tile rests, if any may.
        calm: Option<Calm>,
        /// That of the island's activity, m/s.
        hardest_impact: f64,
    },
    Correct(Pass),
}
