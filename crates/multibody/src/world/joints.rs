//! A running world's joints: reading them, and driving them between steps.

use conestep_dynamics::account::Account;
use conestep_math::check::Fault;

use super::World;
use crate::error::About;
use crate::{Coordinate, Joint, JointId, JointReaction, JointState, ModelError, Motor, Subject};

impl World {
    /// The joint or spring of this name.
    pub fn joint(&self, name: &str) -> Option<JointId> {
        self.model.joints.find(name)
    }

    /// Every joint and spring, in the order added.
    pub fn joints(&self) -> impl ExactSizeIterator<Item = (JointId, &Joint)> {
        self.model.joints.list.iter().enumerate().map(|(index, link)| (JointId(index), &link.joint))
    }

    /// The state of a joint, if it is one of this world's.
    pub fn joint_state(&self, id: JointId) -> Option<JointState> {
        self.backend.joint_state(&self.model, id)
    }

    /// The mean of what a joint has exerted since the last call for it, or zero if there was no step since. A run's
    /// track files have means of their own, so neither changes the other.
    pub fn take_joint_reaction(&mut self, id: JointId) -> Option<JointReaction> {
        self.backend.take_joint_reaction(id, Account::Caller, self.time())
    }

    /// The same for a row of a track file.
    #[doc(hidden)]
    pub fn take_reaction_for_results(&mut self, id: JointId) -> Option<JointReaction> {
        self.backend.take_joint_reaction(id, Account::Results, self.time())
    }

    /// Gives a joint's first coordinate this motor from the next step on, in place of any that it had. Signals go
    /// by the world's time. The joint's [greatest speed](Joint::with_max_speed) holds for it.
    ///
    /// # Errors
    /// If the joint is not this world's or takes no motor, or the motor makes no sense. Nothing has then changed.
    pub fn set_motor(&mut self, id: JointId, motor: Motor) -> Result<(), ModelError> {
        self.change_joint(id, |joint| joint.with_motor(motor))
    }

    /// Replaces all that acts along a joint's first coordinate: to apply a brake, say, or take a motor away. What
    /// the coordinate read at the start stays as it was.
    ///
    /// # Errors
    /// As for [`World::set_motor`].
    pub fn set_coordinate(&mut self, id: JointId, coordinate: Coordinate) -> Result<(), ModelError> {
        self.change_joint(id, |joint| {
            let start = joint.coordinates[0].start;
            joint.with_coordinate(coordinate.starting_at(start))
        })
    }

    /// The same for its second coordinate.
    ///
    /// # Errors
    /// As for [`World::set_motor`].
    pub fn set_second_coordinate(&mut self, id: JointId, coordinate: Coordinate) -> Result<(), ModelError> {
        self.change_joint(id, |joint| {
            let start = joint.coordinates[1].start;
            joint.with_second_coordinate(coordinate.starting_at(start))
        })
    }

    fn change_joint(&mut self, id: JointId, change: impl FnOnce(Joint) -> Joint) -> Result<(), ModelError> {
        let Some(link) = self.model.joints.list.get(id.0) else {
            return Err(Fault::new("joint", "is not one of this world's").about(Subject::Simulation));
        };
        let mut joint = change(link.joint.clone());
        joint.check().map_err(|fault| fault.about(Subject::Joint(joint.name.clone())))?;
        self.steer(id.0, joint.coordinates);
        Ok(())
    }

    /// Gives a joint coordinates that have been checked.
    pub(super) fn steer(&mut self, index: usize, coordinates: [Coordinate; 2]) {
        let before = std::mem::replace(&mut self.model.joints.list[index].joint.coordinates, coordinates);
        self.unsteered.entry(index).or_insert(before);
    }
}
