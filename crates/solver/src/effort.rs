//! What lets a caller look at a long solve on its way, and end it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A part of a solve, after which its caller may change the problem and [resume](crate::Solver::resume).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stint {
    pub(crate) sweeps: u32,
    pub(crate) is_last: bool,
    pub(crate) is_plain: bool,
    pub(crate) is_eased: bool,
    is_relaxed: bool,
}

impl Stint {
    /// Each large island takes at most so many sweeps, as a mean over its contacts, and a small one ten times as many. If it has not converged by then,
    /// [`Method::Auto`](crate::Method::Auto) takes that for a failure only if this stint `is_last`.
    pub fn new(sweeps: u32, is_last: bool) -> Self {
        Self { sweeps: sweeps.max(1), is_last, is_plain: false, is_eased: false, is_relaxed: false }
    }

    /// Whether it goes without the coarse correction, which can keep friction from settling.
    #[must_use]
    pub fn with_plain_sweeps(self, is_plain: bool) -> Self {
        Self { is_plain, ..self }
    }

    /// Whether the nodes' masses are scaled to their loads. The speed that an impulse would give its bodies is then about
    /// their size over the step, and the worst error too is measured against it.
    #[must_use]
    pub fn with_scaled_masses(self, is_eased: bool) -> Self {
        Self { is_eased, ..self }
    }

    /// See [`Stint::with_scaled_masses`].
    pub fn has_scaled_masses(self) -> bool {
        self.is_eased
    }

    /// Whether it takes the relaxed model of friction, whatever the settings say. That has an answer where Coulomb's law
    /// may have none, and the two differ by less the shorter the step is.
    #[must_use]
    pub fn with_relaxed_friction(self, is_relaxed: bool) -> Self {
        Self { is_relaxed, ..self }
    }

    /// See [`Stint::with_relaxed_friction`].
    pub fn has_relaxed_friction(self) -> bool {
        self.is_relaxed
    }

    /// The same with another limit on the sweeps.
    #[must_use]
    pub fn with_sweeps(self, sweeps: u32) -> Self {
        Self { sweeps: sweeps.max(1), ..self }
    }

    /// The most sweeps that it has.
    pub fn sweeps(self) -> u32 {
        self.sweeps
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
