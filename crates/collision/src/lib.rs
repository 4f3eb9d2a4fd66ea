//! Collision detection for millions of bodies among planes, containers and triangle meshes: poses
//! go in, contacts come out. This layer knows nothing of forces or impulses.
//!
//! [`CollisionWorld`] is the way in: it takes shapes of any kinds, gives their manifolds, and casts rays and finds nearest
//! points among them. For spheres alone, [`Detector`] is faster. A simulation uses the parts, so as to keep work
//! from step to step: [`spatial_order`], [`NeighbourList`], [`Separation::of_spheres`] and
//! [`Surfaces`]. Other shapes are paired by the spheres that hold them, and a [`Collider`] finds
//! where they touch.
//!
//! No length in this crate is absolute: every tolerance is a share of the smaller shape's size.
//!
//! ```
//! use conestep_collision::{Detector, Shape, Sphere, Surface};
//! use conestep_math::{DVec3, Pose};
//!
//! let spheres = [Sphere::new(DVec3::Z, 1.0), Sphere::new(2.9 * DVec3::Z, 1.0)];
//! let mut detector = Detector::new().with_surface(Surface::new(Shape::plane(), Pose::IDENTITY));
//! let contacts = detector.detect(&spheres)?;
//! assert_eq!(contacts.len(), 2);
//! # Ok::<(), conestep_collision::CollisionError>(())
//! ```

mod broad;
mod collider;
mod convex;
mod detector;
mod error;
#[doc(hidden)]
pub mod flat;
mod periodicity;
mod queries;
mod separation;
mod shape;
mod sphere;
mod surfaces;
#[doc(hidden)]
pub mod template;
mod world;

pub use broad::{NeighbourList, spatial_order};
#[doc(hidden)]
pub use collider::Pair;
pub use collider::{Collider, Placed, Touch};
pub use detector::{Contact, ContactId, Detector};
pub use error::{CollisionError, ShapeError};
pub use periodicity::Periodicity;
pub use queries::{NearestPoint, NearestPoints, Ray, RayHit};
pub use separation::Separation;
pub use shape::Shape;
#[doc(hidden)]
pub use shape::Shell;
pub use sphere::Sphere;
#[doc(hidden)]
pub use surfaces::Step;
pub use surfaces::{Surface, SurfaceContact, SurfaceQuery, Surfaces};
pub use world::{CollisionWorld, Manifold, ManifoldPoint};
