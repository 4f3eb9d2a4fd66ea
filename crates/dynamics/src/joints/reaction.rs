//! What a caller reads of a joint.

use crate::Wrench;

/// A copy of one joint's state. Positions are in m or rad, as its [coordinates](crate::Joint) are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JointState {
    pub(super) positions: [f64; 2],
    pub(super) speeds: [f64; 2],
    pub(super) has_second: bool,
    pub(super) gap: f64,
    pub(super) is_closed: bool,
    pub(super) is_broken: bool,
}

impl JointState {
    /// The first coordinate. It keeps its last value once the joint has let go.
    pub fn position(&self) -> f64 {
        self.positions[0]
    }

    /// Its mean speed in the last step.
    pub fn speed(&self) -> f64 {
        self.speeds[0]
    }

    /// The second coordinate, if the joint has one.
    pub fn second_position(&self) -> Option<f64> {
        self.has_second.then_some(self.positions[1])
    }

    /// Its speed.
    pub fn second_speed(&self) -> Option<f64> {
        self.has_second.then_some(self.speeds[1])
    }

    /// The distance between the two anchors where they should meet, m. It is zero while the joint is open.
    pub fn gap(&self) -> f64 {
        self.gap
    }

    /// Whether it holds its bodies now.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Whether it gave way under its load.
    pub fn is_broken(&self) -> bool {
        self.is_broken
    }
}

/// What a joint exerts on its second body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct JointReaction {
    pub(super) efforts: [f64; 2],
    pub(super) wrench: Wrench,
}

impl JointReaction {
    /// The effort along the first coordinate, N or N·m: its motor's if it has one, and otherwise all that acts there.
    pub fn effort(&self) -> f64 {
        self.efforts[0]
    }

    /// The same along the second coordinate; zero if there is none.
    pub fn second_effort(&self) -> f64 {
        self.efforts[1]
    }

    /// The whole force, motor included, and the torque about the second body's anchor. A gear has only its effort.
    pub fn wrench(&self) -> Wrench {
        self.wrench
    }
}
