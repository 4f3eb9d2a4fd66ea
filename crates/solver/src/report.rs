//! How a solve ended.

/// Why a solve stopped, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// Every island met the stopping test.
    #[default]
    Converged,
    /// Some island ran out of iterations, or stopped gaining. Its impulses still lie in their cones.
    IterationLimit,
    /// Some joints cannot all hold. [`crate::Solver::conflict`] says which.
    Contradiction,
    /// Some velocity or impulse overflowed.
    NonFinite,
}

/// The outcome of a solve.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SolveReport {
    pub(crate) status: Status,
    pub(crate) residual: f64,
    pub(crate) contacts: usize,
    pub(crate) loaded: usize,
    /// The sum, over islands, of the contacts in each sweep.
    pub(crate) work: u64,
    /// The most sweeps that any contact took part in, or could have.
    pub(crate) longest: u32,
    pub(crate) factorisations: u64,
    pub(crate) busiest: u32,
}

impl SolveReport {
    /// Why the solve stopped.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether every island met the stopping test.
    pub fn converged(&self) -> bool {
        self.status == Status::Converged
    }

    /// The number of sweeps. Islands stop one by one, and calm parts of one rest, so this is the mean over contacts, rounded up.
    pub fn iterations(&self) -> u32 {
        self.work.div_ceil(self.contacts.max(1) as u64) as u32
    }

    /// The same for the large island that took most. A small one counts only if it did not converge.
    pub fn most_iterations(&self) -> u32 {
        self.busiest
    }

    /// The worst island's error, on the scale of [`crate::SolverSettings::with_tolerance`].
    pub fn residual(&self) -> f64 {
        self.residual
    }

    /// The number of contacts that carry load.
    pub fn loaded_contacts(&self) -> usize {
        self.loaded
    }

    /// The number of matrices that [`crate::Method::Newton`] factorised, over all islands. Each counts as
    /// one iteration.
    pub fn factorisations(&self) -> u64 {
        self.factorisations
    }

    /// What an attempt cost, without its outcome.
    pub(crate) fn effort(self) -> Self {
        Self { work: self.work, factorisations: self.factorisations, ..Self::default() }
    }

    /// The report of two islands together. The order of merging does not matter.
    pub(crate) fn merged(self, other: Self) -> Self {
        Self {
            status: self.status.max(other.status),
            residual: self.residual.max(other.residual),
            contacts: self.contacts + other.contacts,
            loaded: self.loaded + other.loaded,
            work: self.work + other.work,
            longest: self.longest.max(other.longest),
            busiest: self.busiest.max(other.busiest),
            factorisations: self.factorisations + other.factorisations,
        }
    }
}
