//! The mathematics under conestep: friction cones, poses, inertia, counter-based random numbers and
//! SIMD lanes. This layer knows nothing of bodies or shapes.
//!
//! Units are SI and angles are radians throughout.
//!
//! ```
//! use conestep_math::{DVec3, FrictionCone};
//!
//! let cone = FrictionCone::new(DVec3::Z, 0.5);
//! let impulse = cone.project(DVec3::new(4.0, 0.0, 3.0));
//! assert!(impulse.abs_diff_eq(DVec3::new(2.0, 0.0, 4.0), 1e-12));
//! ```

#[doc(hidden)]
pub mod cache;
#[doc(hidden)]
pub mod check;
mod cone;
mod inertia;
#[doc(hidden)]
pub mod lanes;
mod pose;
#[doc(hidden)]
pub mod quaternion;
mod random;
#[doc(hidden)]
pub mod wide;

pub use cone::{FrictionCone, WeakAxis};
pub use glam;
pub use glam::{DQuat, DVec3};
pub use inertia::{MassProperties, sphere_moment, sphere_volume};
pub use pose::{Pose, exp_map};
pub use random::RandomStream;
