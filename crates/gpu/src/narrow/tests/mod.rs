//! The device's touches against the CPU's, for seeded random poses.

mod balls;
mod rig;
mod samples;
