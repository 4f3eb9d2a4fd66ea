//! The solver's contacts: how they are made, and what they carry over to the next step.

pub(crate) mod anisotropy;
pub(crate) mod assemble;
mod balls;
pub(crate) mod bonds;
pub(crate) mod builder;
pub(crate) mod faces;
pub(crate) mod network;
pub(crate) mod turning;
pub(crate) mod warm_start;
