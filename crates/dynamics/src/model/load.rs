//! Forces and torques that are prescribed in time.

use conestep_math::check::Fault;

use crate::{BodyId, Signal};

/// A force and a torque on a free body.
#[derive(Clone, Debug)]
#[must_use]
pub struct Load {
    #[doc(hidden)]
    pub body: BodyId,
    pub(crate) force: [Signal; 3],
    pub(crate) torque: [Signal; 3],
}

impl Load {
    /// No force and no torque on this body.
    pub fn new(body: BodyId) -> Self {
        Self { body, force: Default::default(), torque: Default::default() }
    }

    /// Sets the force at the centre of mass: world frame, N.
    pub fn with_force(self, force: [Signal; 3]) -> Self {
        Self { force, ..self }
    }

    /// Sets the torque: world frame, N·m.
    pub fn with_torque(self, torque: [Signal; 3]) -> Self {
        Self { torque, ..self }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Fault> {
        self.force.iter().try_for_each(|signal| signal.check("force"))?;
        self.torque.iter().try_for_each(|signal| signal.check("torque"))
    }
}
