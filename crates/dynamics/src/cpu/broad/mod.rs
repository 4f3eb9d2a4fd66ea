//! The broad phase: which pairs may touch within a step.

mod frame;
pub(crate) mod listing;
pub(crate) mod pairs;
pub(crate) mod verlet;
