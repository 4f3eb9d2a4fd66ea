//! Ready-made machines. Each description gives an [`Assembly`](crate::Assembly) whose x points forward and whose z
//! points up, and which stands on z = 0.

mod tracked;

pub use tracked::TrackedVehicle;
