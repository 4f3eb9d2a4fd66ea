//! The broad phase: which spheres are near each other.

mod grid;
mod neighbours;
mod order;

pub use neighbours::NeighbourList;
pub use order::spatial_order;
