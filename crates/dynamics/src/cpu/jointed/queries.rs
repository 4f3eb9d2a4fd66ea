//! What the world asks of the backend's joints, and what becomes of a contradiction among them.

use conestep_solver::{Solver, SolverError, SolverSettings};

use crate::account::Account;
use crate::cpu::CpuBackend;
use crate::cpu::context::StepContext;
use crate::model::Model;
use crate::step::AppliedLoads;
use crate::walls::Walls;
use crate::{JointId, JointReaction, JointState, StepError};

/// Joints contradict each other once they have failed to hold for so many steps in a row. Fewer can come from a
/// loop that passes a dead point.
const LASTING: u32 = 10;

impl CpuBackend {
    /// Closes and opens the joints that are due, and keeps their bodies from colliding meanwhile. Returns those that
    /// broke.
    pub fn attend_joints(&mut self, model: &mut Model, walls: &Walls, time: f64) -> Vec<usize> {
        let changes = self.jointed.attend(model, walls, &self.bodies, time);
        changes.iter().for_each(|&(index, has_closed)| exclude(model, index, has_closed));
        if !changes.is_empty() {
            self.forget_wall_distances();
        }
        let is_broken =
            |&index: &usize| self.joint_state(model, JointId(index)).is_some_and(|it| it.is_broken());
        changes.into_iter().map(|change| change.0).filter(is_broken).collect()
    }

    /// Gives the model the exclusions of this backend's joints, in place of another's.
    pub fn take_over_exclusions(&self, other: &Self, model: &mut Model) {
        for index in 0..model.joints.list.len() {
            let holds = self.jointed.states.holds(index);
            if holds != other.jointed.states.holds(index) {
                exclude(model, index, holds);
            }
        }
    }

    pub fn has_breaking_joints(&self, model: &Model) -> bool {
        self.jointed.states.has_breaking(&model.joints)
    }

    pub fn joint_state(&self, model: &Model, id: JointId) -> Option<JointState> {
        self.jointed.states.state(&model.joints, id.0)
    }

    pub fn take_joint_reaction(&mut self, id: JointId, account: Account, time: f64) -> Option<JointReaction> {
        self.jointed.states.take_reaction(id.0, account, time)
    }

    /// The names of joints that could not all hold in a world's first step, with no contacts.
    pub fn first_conflict(&mut self, model: &Model, walls: &Walls) -> Result<Vec<String>, SolverError> {
        let (context, mut solver) =
            (self.context(model, walls, 0.0), Solver::new(SolverSettings::default())?);
        let (untouched, mut jointed) = (self.bodies.problem.clone(), self.jointed.clone());
        self.bodies.problem.set_speed_scale(context.speed_scale);
        self.bodies.turn_inertias(model);
        jointed.assemble(context, &mut self.bodies);
        let solved = solver.solve(&mut self.bodies.problem);
        self.bodies.problem = untouched;
        solved.map(|_| names(model, &solver))
    }

    /// What the named bodies and the joints can press with. Only the first rank knows it.
    pub(crate) fn applied_loads(&self, StepContext { model, time, .. }: StepContext) -> AppliedLoads {
        if self.team().rank() > 0 {
            return AppliedLoads::default();
        }
        self.jointed.states.applied_loads(model, &self.bodies.problem, time)
    }

    /// See [`Stages::stiffest_link`](crate::step::Stages::stiffest_link).
    pub(crate) fn stiffest_link(&self, model: &Model) -> Option<(usize, f64)> {
        self.jointed.stiffest(model, &self.bodies)
    }

    /// Collective. The first joint whose motor stands still at its greatest effort in the last solve.
    pub(crate) fn stalled_motor(&self, model: &Model) -> Option<usize> {
        self.team().first(self.jointed.states.stalled(&model.joints, &self.bodies.problem).next())
    }

    /// Looks at the last solve.
    pub(crate) fn check_contradiction(
        &mut self,
        StepContext { model, time, .. }: StepContext,
    ) -> Result<(), StepError> {
        let joints = if model.joints.list.is_empty() { Vec::new() } else { names(model, &self.solver) };
        self.jointed.contradictions = if joints.is_empty() { 0 } else { self.jointed.contradictions + 1 };
        let out_of_reach = self.jointed.states.out_of_reach(&model.joints, LASTING);
        if !out_of_reach.is_empty() {
            let joints = out_of_reach.into_iter().map(|index| model.joints.label(index)).collect();
            Err(StepError::Contradiction { joints, time })
        } else if self.jointed.contradictions < LASTING {
            Ok(())
        } else {
            Err(StepError::Contradiction { joints, time })
        }
    }
}

/// Keeps a joint's bodies from colliding, unless they are to, or lets them again.
fn exclude(model: &mut Model, index: usize, has_closed: bool) {
    let link = &model.joints.list[index];
    if let ([Some(a), Some(b)], false) = (link.bodies, link.joint.collides) {
        model.exclusions.set([a as u32, b as u32], has_closed);
    }
}

fn names(model: &Model, solver: &Solver) -> Vec<String> {
    solver.conflict().into_iter().map(|index| model.joints.label(index)).collect()
}
