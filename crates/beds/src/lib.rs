//! Beds of grains: their sizes, the regions that they fill, and places for them that overlap nothing. This layer knows nothing
//! of masses or of time.
//!
//! ```
//! use conestep_beds::{Bed, Region, Sizes};
//! use conestep_collision::{Shape, Surface};
//! use conestep_math::{DVec3, Pose};
//!
//! let boulder = Surface::new(Shape::sphere(0.05)?, Pose::IDENTITY);
//! let region = Region::aligned_box(DVec3::splat(-0.1), DVec3::splat(0.1));
//! let bed = Bed::new(region, Sizes::radii(0.004, 0.006)).with_obstacle(boulder);
//! let balls = bed.place(2000)?;
//! assert!(balls.iter().all(|ball| ball.center().length() >= 0.05 + 0.999 * ball.radius()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The hidden modules place shapes, mixtures and lattices, on any number of ranks. They serve `conestep-multibody`, and are not
//! part of the stable interface.

mod bed;
#[doc(hidden)]
pub mod grading;
#[doc(hidden)]
pub mod interior;
#[doc(hidden)]
pub mod lattice;
#[doc(hidden)]
pub mod placement;
#[doc(hidden)]
pub mod region;
#[doc(hidden)]
pub mod sizes;

pub use bed::{Bed, BedError};
pub use lattice::Lattice;
pub use region::Region;
pub use sizes::{Amount, Sizes};
