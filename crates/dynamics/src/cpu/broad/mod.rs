//! The broad phase: which pairs may touch within a step, and the check that none was missed.

mod frame;
pub(crate) mod listing;
pub(crate) mod missed;
pub(crate) mod pairs;
pub(crate) mod verlet;
