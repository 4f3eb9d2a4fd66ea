//! Rigid bodies and grains in hard frictional contact, stepped through time. This layer knows
//! nothing of files.
//!
//! Describe a world to a [`WorldBuilder`], which checks each part as it comes, then call
//! [`World::step`]. Units are SI, z is up, and vectors are in the world frame.
//!
//! ```
//! use conestep_multibody::{Body, DVec3, Grains, Material, Region, Shape, WorldBuilder};
//!
//! let mut builder = WorldBuilder::new(0.002);
//! let glass = builder.add_material(Material::new("glass", 2500.0, 0.4))?;
//! builder.add_body(Body::new("floor", glass).with_shape(Shape::plane()).fixed())?;
//! let region = Region::cylinder(DVec3::new(0.0, 0.0, 0.1), 0.1, 0.2);
//! builder.add_grains(Grains::scattered("beads", glass, 100, [0.009, 0.011], region))?;
//!
//! let mut world = builder.build()?;
//! while world.time() < 0.2 {
//!     world.step()?;
//! }
//! assert!(world.states().all(|grain| grain.position().z > 0.999 * grain.radius()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod checkpoint;
mod describe;
mod error;
mod feed;
mod machines;
mod periodic_walls;
mod plan;
mod populate;
mod probe;
mod step_size;
mod supply;
mod surroundings;
mod world;

pub use builder::WorldBuilder;
pub use checkpoint::Checkpoint;
pub use conestep_beds::Region;
pub use conestep_beds::{Amount, Lattice, Sizes};
pub use conestep_cluster::{Team, Traffic};
pub use conestep_collision::{Periodicity, Shape, ShapeError};
pub use conestep_dynamics::CheckpointError;
pub use conestep_dynamics::Fluid;
pub use conestep_dynamics::MergedLink;
pub use conestep_dynamics::Stabilisation;
pub use conestep_dynamics::{BodyId, BodyState, ContactForce, Wrench};
pub use conestep_dynamics::{Coordinate, Joint, JointId, Motor, Spring};
pub use conestep_dynamics::{JointReaction, JointState};
pub use conestep_dynamics::{Load, Signal};
pub use conestep_dynamics::{StageSeconds, StepReport};
pub use conestep_dynamics::{StepError, Trouble, Warning};
#[cfg(feature = "gpu")]
pub use conestep_gpu::{Adapter, Gpu, GpuError};
pub use conestep_math::glam::DMat3;
pub use conestep_math::{DQuat, DVec3, MassProperties, Pose};
pub use conestep_solver::{FrictionModel, Interrupt, Method, Precision, SolverSettings};
pub use describe::Assembly;
pub use describe::Meeting;
pub use describe::{Body, Grain, Grains, Material, MaterialId, MaterialPair, Sink};
pub use error::{ModelError, Subject};
pub use machines::{Axle, Forklift, Pallet, ScrewAnchor, TrackedVehicle, Wheel, WheelRig, WheeledVehicle};
pub use plan::BYTES_PER_GRAIN;
pub use probe::{Measurement, Probe};
pub use supply::Supply;
pub use world::{Snapshot, World};
