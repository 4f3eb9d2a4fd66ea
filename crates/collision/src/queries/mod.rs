//! Questions about shapes as they stand: where a ray meets one, and which points are nearest.

mod nearest;
mod rays;

pub use nearest::{NearestPoint, NearestPoints};
pub use rays::{Ray, RayHit};
