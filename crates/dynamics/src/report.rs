//! What a step did, and what it cost.

use std::time::Instant;

/// Seconds of the clock spent in each stage. They never influence a result.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StageSeconds {
    #[doc(hidden)]
    pub collision: f64,
    pub(crate) assembly: f64,
    pub(crate) solver: f64,
    #[doc(hidden)]
    pub integration: f64,
}

impl StageSeconds {
    /// Sorting bodies, finding neighbours, and looking for contacts that the step missed.
    pub fn collision(&self) -> f64 {
        self.collision
    }

    /// Working out each contact's geometry, bias and warm start, and the joints' rows.
    pub fn assembly(&self) -> f64 {
        self.assembly
    }

    /// Finding islands, packing them and sweeping.
    pub fn solver(&self) -> f64 {
        self.solver
    }

    /// Forces, moving the bodies, feeds, sinks and tracked sums.
    pub fn integration(&self) -> f64 {
        self.integration
    }
}

impl std::ops::AddAssign for StageSeconds {
    fn add_assign(&mut self, other: Self) {
        self.collision += other.collision;
        self.assembly += other.assembly;
        self.solver += other.solver;
        self.integration += other.integration;
    }
}

/// Runs `work`, and adds its time to a stage.
pub fn timed<R>(seconds: &mut f64, work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = work();
    *seconds += start.elapsed().as_secs_f64();
    result
}

/// The outcome of one step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StepReport {
    #[doc(hidden)]
    pub contacts: usize,
    #[doc(hidden)]
    pub candidates: usize,
    #[doc(hidden)]
    pub iterations: u32,
    #[doc(hidden)]
    pub residual: f64,
    #[doc(hidden)]
    pub converged: bool,
    #[doc(hidden)]
    pub max_overlap: f64,
    #[doc(hidden)]
    pub max_joint_gap: f64,
    #[doc(hidden)]
    pub added_link_inertia: f64,
    #[doc(hidden)]
    pub halvings: u32,
    #[doc(hidden)]
    pub pinched_bodies: u64,
    #[doc(hidden)]
    pub crushed_mass: f64,
    #[doc(hidden)]
    pub seconds: StageSeconds,
}

impl StepReport {
    /// Takes in the errors and the cost of one of the step's short steps.
    #[doc(hidden)]
    pub fn include(&mut self, short: &Self) {
        self.residual = self.residual.max(short.residual);
        self.converged &= short.converged;
        self.max_joint_gap = self.max_joint_gap.max(short.max_joint_gap);
        self.added_link_inertia = self.added_link_inertia.max(short.added_link_inertia);
        self.seconds += short.seconds;
    }

    /// Takes in the next part of a step that is cut.
    #[doc(hidden)]
    pub fn append(&mut self, part: &Self) {
        self.include(part);
        (self.contacts, self.candidates) = (part.contacts, part.candidates);
        self.iterations = self.iterations.saturating_add(part.iterations);
        self.max_overlap = self.max_overlap.max(part.max_overlap);
        self.pinched_bodies += part.pinched_bodies;
    }

    /// Only what it has cost, for a step that is yet to be taken.
    #[doc(hidden)]
    pub fn effort(&self) -> Self {
        Self { iterations: self.iterations, seconds: self.seconds, converged: true, ..Self::default() }
    }

    /// The number of contacts that carry load.
    pub fn contacts(&self) -> usize {
        self.contacts
    }

    /// The number of contacts that went to the solver: those that touch, or could within the step.
    pub fn candidate_contacts(&self) -> usize {
        self.candidates
    }

    /// The solver's sweeps, as a mean over contacts, summed over all solves of the step but those of
    /// its short steps (`WorldBuilder::with_substeps`). Those of tries that were undone count.
    pub fn iterations(&self) -> u32 {
        self.iterations
    }

    /// The solver's remaining error, on the scale of its tolerance.
    pub fn residual(&self) -> f64 {
        self.residual
    }

    /// Whether the solver met its tolerance, with every contact that mattered, and no joint was left drifted.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// The deepest overlap at the start of the step or of any of its parts, as a share of the smaller body's diameter.
    /// Dents and elastic approach are left out.
    pub fn max_overlap(&self) -> f64 {
        self.max_overlap
    }

    /// The widest [gap](crate::JointState::gap) of any joint at the end of the step, m.
    pub fn max_joint_gap(&self) -> f64 {
        self.max_joint_gap
    }

    /// The most inertia that a link of a mechanism was given to keep it stable, over its own.
    pub fn added_link_inertia(&self) -> f64 {
        self.added_link_inertia
    }

    /// The number of equal parts that the step was taken in: 1 unless it had to be cut, and at most 64.
    pub fn parts(&self) -> u32 {
        1 << self.halvings
    }

    /// The number of bodies that yielded in this step, and never before.
    pub fn pinched_bodies(&self) -> u64 {
        self.pinched_bodies
    }

    /// The mass of the grains that were crushed in this step, and taken away, kg.
    pub fn crushed_mass(&self) -> f64 {
        self.crushed_mass
    }

    /// Where the time went.
    pub fn seconds(&self) -> StageSeconds {
        self.seconds
    }
}
