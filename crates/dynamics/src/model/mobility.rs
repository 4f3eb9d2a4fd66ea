//! How a named body may move.

use crate::Signal;

#[derive(Clone, Debug)]
pub enum Mobility {
    Free,
    Fixed,
    /// Velocity and angular velocity.
    Driven(Box<[[Signal; 3]; 2]>),
}
