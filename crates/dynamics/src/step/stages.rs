//! What a backend does for [the step](super).

use conestep_cluster::Team;
use conestep_solver::{Interrupt, SolverSettings, Stint};

use super::{Limits, Readings, Stop};
use crate::model::Model;
use crate::{ContactForce, StepError, StepReport};

/// The overlap among a set of contacts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overlap {
    /// As a share of the smaller diameter.
    pub(crate) deepest: f64,
    /// Whether any overlap, or any joint's gap, calls for a position-level solve.
    pub(crate) is_deep: bool,
}

/// Whose masses are scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Among {
    /// The named bodies, once the forces are applied. Grains keep their own masses until their contacts are made.
    Named,
    All,
}

/// How one solve of the contacts and the joints ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Solved {
    pub(crate) converged: bool,
    /// Whether some joints cannot all hold.
    pub(crate) has_conflict: bool,
    /// On the scale of the tolerance.
    pub(crate) residual: f64,
    /// The contacts that carry load.
    pub(crate) loaded: usize,
    /// Of the large island that took most.
    pub(crate) sweeps: u32,
}

/// The stages of one step, or of one position-level solve, on one backend.
///
/// On several ranks every call is collective, and all ranks get the same answer. Each stage adds its time to the report.
pub trait Stages {
    fn report(&mut self) -> &mut StepReport;

    /// With the length of this step.
    fn model(&self) -> &Model;

    fn settings(&self) -> &SolverSettings;

    fn team(&self) -> &Team;

    /// At the start of the step, s.
    fn time(&self) -> f64;

    /// The speed that the solver's error is judged against, m/s.
    fn speed_scale(&self) -> f64;

    /// Of the smallest free body, m.
    fn least_radius(&self) -> f64;

    /// Whether the world has taken no step yet.
    fn is_first(&self) -> bool;

    /// Gives each body the velocity that it would have without contacts and joints.
    fn apply_forces(&mut self) -> Result<(), StepError>;

    /// Finds the contacts that those velocities call for, with their last impulses, and makes the joints' rows.
    fn detect(&mut self) -> Result<Overlap, StepError>;

    /// Has `solve` do a step from rest, with no forces and no friction, for overlap this deep. Keeps only the positions,
    /// and those only if `solve` says so.
    fn correct_positions(
        &mut self,
        deepest: f64,
        solve: &mut dyn FnMut(&mut dyn Stages) -> Result<bool, Stop>,
    ) -> Result<(), Stop>;

    /// Gives free bodies the masses that this factor and their loads call for, until the step ends.
    fn scale_masses(&mut self, factor: f64, among: Among);

    /// Gives each contact that can yield its greatest force.
    fn limit(&mut self, limits: &Limits);

    /// Strikes the step's blows on bodies that have their free velocities. They are left with the mean velocities of
    /// their paths, and get the rest when they move.
    fn strike(&mut self) -> Result<(), StepError>;

    /// Finds the impulses. A solve that `resumes` goes on from the last one's answer.
    fn solve(&mut self, resumes: bool, stint: Stint, interrupt: &Interrupt) -> Result<Solved, StepError>;

    /// Reads the last solve, which had these limits. It is thorough if it is given the force that makes a contact `strong`, N.
    fn read(&mut self, limits: &Limits, strong: Option<f64>) -> Result<Readings, StepError>;

    /// Finds each body's load in the last solve. It stays at least at the share `kept` of what it was.
    fn weigh(&mut self, kept: f32);

    /// Marks the bodies that yield in the last solve, which had these limits. Returns the ids of those that never did before.
    fn mark_yields(&mut self, limits: &Limits) -> Result<Vec<u64>, StepError>;

    fn has_dents(&self) -> bool;

    /// The last solve's loaded contacts. Each rank gives its own.
    fn contacts(&mut self) -> Result<Vec<ContactForce>, StepError>;

    /// The group of the grain with this id.
    fn group_of(&mut self, id: u64) -> Result<Option<u32>, StepError>;

    /// The link that has most added inertia for its own, by id, and that ratio. Only the first rank knows it.
    fn stiffest_link(&self) -> Option<(usize, f64)>;

    /// The first joint whose motor stands still at its greatest effort.
    fn stalled_motor(&self) -> Option<usize>;

    /// Gives more inertia to the links that the last solve jerked round. If there are any, it says so, and the bodies
    /// have their free velocities again.
    fn stiffen_links(&mut self) -> bool;

    /// Changes the jointed bodies' velocities so that the step ends with the joints shut.
    fn shut_joints(&mut self) -> Result<(), StepError>;

    /// Lets go of the joints that the last solve overloaded, and says whether there were any.
    fn break_joints(&mut self) -> bool;

    /// Adds the contacts that the solved velocities call for, and says whether any matters enough to solve again.
    fn add_missed(&mut self) -> Result<bool, StepError>;

    /// Whether shapes turn into each other so fast that no such contacts keep them apart.
    fn turn_too_far(&self) -> bool;

    /// Says whether every joint is shut. Joints that go on contradicting each other are an error.
    fn check_joints(&mut self) -> Result<bool, StepError>;

    /// Keeps the impulses, for the next step to start from.
    fn keep_impulses(&mut self);

    /// Sums the impulses on tracked bodies, and moves all bodies.
    fn integrate(&mut self) -> Result<(), StepError>;
}
