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

mod account;
mod bond;
mod builder;
mod checkpoint;
mod cpu;
mod describe;
mod error;
mod exclusions;
mod feed;
mod fluid;
mod form;
#[cfg(feature = "gpu")]
mod gpu;
mod grading;
mod hertz;
mod interior;
mod joints;
mod kinematic;
mod machines;
mod merged_links;
mod model;
mod placement;
mod plan;
mod populate;
mod probe;
mod report;
mod stabilisation;
mod state;
mod step;
mod step_size;
mod supply;
mod world;

pub use builder::WorldBuilder;
pub use checkpoint::{Checkpoint, CheckpointError};
pub use conestep_cluster::{Team, Traffic};
pub use conestep_collision::{Periodicity, Shape, ShapeError};
#[cfg(feature = "gpu")]
pub use conestep_gpu::{Adapter, Gpu, GpuError};
pub use conestep_math::glam::DMat3;
pub use conestep_math::{DQuat, DVec3, MassProperties, Pose};
pub use conestep_solver::{FrictionModel, Interrupt, Method, Precision, SolverSettings};
pub use describe::{Amount, Lattice, Meeting, Sizes};
pub use describe::{Assembly, Coordinate, Joint, JointId, MergedLink, Motor, Spring};
pub use describe::{Body, Grain, Grains, Load, Material, MaterialId, MaterialPair, Region, Signal, Sink};
pub use error::{ModelError, StepError, Subject, Trouble, Warning};
pub use fluid::Fluid;
pub use joints::{JointReaction, JointState};
pub use machines::{Axle, Forklift, Pallet, ScrewAnchor, TrackedVehicle, Wheel, WheelRig, WheeledVehicle};
pub use plan::BYTES_PER_GRAIN;
pub use probe::{Measurement, Probe};
pub use report::{StageSeconds, StepReport};
pub use stabilisation::Stabilisation;
pub use state::{BodyId, BodyState, ContactForce, Wrench};
pub use supply::Supply;
pub use world::{Snapshot, World};
