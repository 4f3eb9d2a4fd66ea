//! Benchmarks of conestep.
