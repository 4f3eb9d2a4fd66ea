//! What the mechanisms can press on loose bodies with, short of their motors' whole force, and which motors have stalled.

use conestep_solver::Problem;

use super::{JointStates, Phase};
use crate::Joint;
use crate::joints::laws::Role;
use crate::model::Model;
use crate::model::joints::{Goal, Joints, Kind};
use crate::step::AppliedLoads;

/// A motor at its greatest effort has stalled below this share of the speed that it is asked for.
const STALLED: f64 = 0.02;
/// A torque counts as a force at this share of the radius of its joint's smaller body.
const LEVER: f64 = 0.5;

/// Whether a row is that of a motor which is told an effort, and so asks for no motion.
fn is_set_effort(joint: &Joint, role: Role) -> bool {
    let Role::Motor(number) = role else { return false };
    joint.coordinates[number].motor.as_ref().is_some_and(|motor| motor.goal == Goal::Effort)
}

impl JointStates {
    /// By id, whether fixed joints and motors tie each named body's motion to the ground, which then bears its weight.
    fn are_ruled(&self, model: &Model) -> Vec<bool> {
        let mut are_ruled: Vec<bool> =
            model.groups[..model.named_bodies].iter().map(|it| it.mass == 0.0).collect();
        for (link, _) in model.joints.list.iter().zip(&self.memories).filter(|it| it.1.phase == Phase::Closed)
        {
            let is_driven =
                link.joint.coordinates[0].motor.as_ref().is_some_and(|motor| motor.goal != Goal::Effort);
            let ties = match link.joint.kind {
                Kind::Fixed => true,
                Kind::Revolute | Kind::Prismatic | Kind::Screw(_) => is_driven,
                _ => false,
            };
            if ties && link.bodies.iter().any(|body| body.is_none_or(|body| are_ruled[body])) {
                link.bodies.into_iter().flatten().for_each(|body| are_ruled[body] = true);
            }
        }
        are_ruled
    }

    /// The loads of the named bodies and of the joints in the step from `time` on, whose rows the problem has.
    pub(crate) fn applied_loads(&self, model: &Model, problem: &Problem, time: f64) -> AppliedLoads {
        let are_ruled = self.are_ruled(model);
        let mass: f64 = model.groups.iter().zip(&are_ruled).filter(|it| !it.1).map(|it| it.0.mass).sum();
        let mut loads = AppliedLoads { mass, steady: mass * model.gravity.length(), limited: 0.0 };
        for (body, [impulse, angular]) in model.load_impulses(time) {
            let size = model.template(body as u32).map_or(f64::INFINITY, |template| template.size);
            loads.steady += (impulse.length() + angular.length() / (LEVER * size)) / model.step;
        }
        for (index, (rows, solved)) in self.rows.iter().zip(problem.joints()).enumerate() {
            let joint = &model.joints.list[index].joint;
            for (row, solved) in rows.iter().zip(solved.rows()).filter(|it| it.0.role != Role::Rigid) {
                let lever =
                    if row.measure.is_length(&joint.kind) { 1.0 } else { LEVER * self.memories[index].size };
                let [least, greatest] = solved.bounds().map(|impulse| impulse / (model.step * lever));
                if least == greatest || solved.compliance() > 0.0 || is_set_effort(joint, row.role) {
                    loads.steady += solved.impulse().abs() / (model.step * lever);
                } else if (greatest - least).is_finite() {
                    loads.limited += least.abs().max(greatest.abs());
                }
            }
        }
        loads
    }

    /// The joints whose motors stand still at their greatest effort in the last solve.
    pub(crate) fn stalled(&self, joints: &Joints, problem: &Problem) -> impl Iterator<Item = usize> {
        let has_stalled = |&index: &usize| {
            self.rows[index].iter().zip(problem.joints()[index].rows()).any(|(row, solved)| {
                let Role::Motor(number) = row.role else { return false };
                solved.is_saturated()
                    && !is_set_effort(&joints.list[index].joint, row.role)
                    && self.memories[index].speeds[number].abs() < STALLED * row.offset.abs()
            })
        };
        (0..self.rows.len().min(problem.joints().len())).filter(has_stalled)
    }
}
