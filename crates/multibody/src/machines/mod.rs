//! Ready-made machines. Each description gives an [`Assembly`](crate::Assembly) whose x points forward and whose z
//! points up, and which stands on z = 0.

mod anchor;
mod drive;
mod forklift;
mod steering;
mod tracked;
mod wheel;
mod wheel_rig;
mod wheeled;

pub use anchor::ScrewAnchor;
pub use forklift::{Forklift, Pallet};
pub use tracked::TrackedVehicle;
pub use wheel::Wheel;
pub use wheel_rig::WheelRig;
pub use wheeled::{Axle, WheeledVehicle};
