//! The device's touches against the CPU's, for seeded random poses.

mod balls;
mod extending;
mod pairs;
mod reference;
mod rig;
mod samples;
mod shapes_at_walls;
