//! How threads and ranks share one island.

pub(super) mod bodies;
pub(super) mod pool;
pub(super) mod posted;
pub(super) mod schedule;
