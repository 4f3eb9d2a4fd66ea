//! Copies of the state: to undo a step, and for checkpoints.

pub(crate) mod saving;
pub(crate) mod undo;
