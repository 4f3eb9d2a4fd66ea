//! The joints' state for a longer step than they last took.

use super::JointStates;

impl JointStates {
    /// Makes the last step's impulses those of a step so many times as long.
    pub(crate) fn lengthen(&mut self, factor: f64) {
        for memory in &mut self.memories {
            memory.push = memory.push.map(|push| push * factor);
            memory.impulses.iter_mut().for_each(|impulse| *impulse *= factor);
        }
    }
}
