//! Every tuned constant of the solver and the step.

mod cpu;
mod shared;

pub(crate) use cpu::*;
pub use shared::*;
