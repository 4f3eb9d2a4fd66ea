//! The loads that the joints expect in a step, where those are not simply the last step's.

use conestep_solver::Problem;

use super::{JointStates, impulses_of};
use crate::model::joints::Joints;

impl JointStates {
    /// Takes the impulses of a first solve for the last step's.
    pub(crate) fn foresee(&mut self, joints: &Joints, problem: &Problem) {
        for (index, memory) in self.memories.iter_mut().enumerate() {
            let total = impulses_of(
                &joints.list[index],
                &self.rows[index],
                &problem.joints()[index],
                &self.now[index],
            );
            memory.push = [total.wrench.force, total.wrench.torque];
        }
    }

    /// Makes the last step's impulses those of a step so many times as long.
    pub(crate) fn lengthen(&mut self, factor: f64) {
        for memory in &mut self.memories {
            memory.push = memory.push.map(|push| push * factor);
            memory.impulses.iter_mut().for_each(|impulse| *impulse *= factor);
        }
    }
}
