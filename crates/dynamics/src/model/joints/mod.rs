//! Joints as they are described, and the list of those of one world.

mod coordinate;
mod description;
mod list;

pub use coordinate::{Coordinate, Goal, Motor};
pub use description::{Joint, JointId, Kind, Spring, WORLD};
pub use list::{HeldBody, Joints, ListedJoint, Mount};
