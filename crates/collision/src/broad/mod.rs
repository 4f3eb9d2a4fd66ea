//! The broad phase: which spheres are near each other.

mod grid;
mod neighbours;
mod order;
mod patch;
mod search;

pub use neighbours::NeighbourList;
pub use order::spatial_order;
