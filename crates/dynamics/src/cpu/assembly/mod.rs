//! The step's contacts as a whole: how the groups are filled and completed, and what they carry over to the next step.

mod balls;
mod bonds;
mod faces;
pub(crate) mod filling;
pub(crate) mod missed;
pub(crate) mod network;
pub(crate) mod warm_start;
