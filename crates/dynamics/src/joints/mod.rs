//! Joints, as the step sees them. Nothing here knows how a backend keeps its bodies.
//!
//! Every kind is a few scalar measures of how its two sides stand, each under a law.
//! A row asks that its measure be right where the step *ends*, by the very motion that the step will make. The
//! solver sees the linear part of that. The rest is a bias, which is predicted and then corrected. So joints stay
//! shut, and keep the energy of a swinging body as no projection would.

pub mod gauge;
mod laws;
mod measure;
mod reaction;
mod stance;
mod states;

pub use reaction::{JointReaction, JointState};
pub use states::{JointStates, Moment, ReactionSum};
