//! What lets a caller look at a long solve on its way, and end it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A part of a solve, after which its caller may change the problem and [resume](crate::Solver::resume).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stint {
    pub(crate) sweeps: u32,
    pub(crate) left: u32,
    pub(crate) is_plain: bool,
    scaled_error: Option<f64>,
    has_relaxed_friction: bool,
}

impl Stint {
    /// So many `sweeps`, of those that the solve has `left`. Both are means over an island's contacts. A small island
    /// may take ten times the first, but no more than the second.
    pub fn new(sweeps: u32, left: u32) -> Self {
        let left = left.max(1);
        let sweeps = sweeps.clamp(1, left);
        Self { sweeps, left, is_plain: false, scaled_error: None, has_relaxed_friction: false }
    }

    /// Whether it goes without the coarse correction, which can keep friction from settling.
    #[must_use]
    pub fn with_plain_sweeps(self, is_plain: bool) -> Self {
        Self { is_plain, ..self }
    }

    /// With an `error`, m/s, says that the nodes' masses are scaled to their loads. Gravity then says little of what is
    /// small: the worst error is measured against the speed that an impulse would give its bodies, and the rms error
    /// against this one too.
    #[must_use]
    pub fn with_scaled_masses(self, error: Option<f64>) -> Self {
        Self { scaled_error: error, ..self }
    }

    /// See [`Stint::with_scaled_masses`].
    pub fn scaled_error(self) -> Option<f64> {
        self.scaled_error
    }

    /// Whether it takes the relaxed model of friction, whatever the settings say. That has an answer where Coulomb's law
    /// may have none, and the two differ by less the shorter the step is.
    #[must_use]
    pub fn with_relaxed_friction(self, has_relaxed_friction: bool) -> Self {
        Self { has_relaxed_friction, ..self }
    }

    /// See [`Stint::with_relaxed_friction`].
    pub fn has_relaxed_friction(self) -> bool {
        self.has_relaxed_friction
    }

    /// The same with another limit on the sweeps.
    #[must_use]
    pub fn with_sweeps(self, sweeps: u32) -> Self {
        Self { sweeps: sweeps.clamp(1, self.left), ..self }
    }

    /// The most sweeps that it has.
    pub fn sweeps(self) -> u32 {
        self.sweeps
    }

    /// Those that the whole solve has left.
    pub fn left(self) -> u32 {
        self.left
    }

    /// Whether it has all of those. Only then does [`Method::Auto`](crate::Method::Auto) take an island that has not
    /// converged for a failure.
    pub fn is_last(self) -> bool {
        self.sweeps == self.left
    }
}

/// A flag that any thread or a signal's handler may raise, to end work that is under way. The default is never raised.
#[derive(Clone, Debug, Default)]
pub struct Interrupt {
    flag: Option<Arc<AtomicBool>>,
    not_before: Option<Instant>,
}

impl Interrupt {
    /// One that is raised while this flag is true.
    pub fn new(flag: Arc<AtomicBool>) -> Self {
        Self { flag: Some(flag), not_before: None }
    }

    /// The same flag, which does not count until this long from now. Work that is soon done is then not lost.
    #[must_use]
    pub fn after(&self, grace: Duration) -> Self {
        Self { flag: self.flag.clone(), not_before: self.flag.as_ref().map(|_| Instant::now() + grace) }
    }

    /// Whether it is raised.
    #[inline]
    pub fn is_raised(&self) -> bool {
        self.flag.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
            && self.not_before.is_none_or(|time| Instant::now() >= time)
    }
}

impl PartialEq for Interrupt {
    fn eq(&self, other: &Self) -> bool {
        self.flag.as_ref().map(Arc::as_ptr) == other.flag.as_ref().map(Arc::as_ptr)
    }
}
