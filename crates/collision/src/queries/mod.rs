//! Questions about shapes as they stand: where a ray meets one, and which points are nearest.

mod nearest;
mod rays;

use conestep_math::Pose;

pub use nearest::{NearestPoint, NearestPoints};
pub use rays::{Ray, RayHit};

/// The pose with its rotation brought to unit length, unless one of its numbers is not finite or that rotation is zero.
fn sound(pose: Pose) -> Option<Pose> {
    let rotation = pose.rotation() / pose.rotation().length();
    (pose.position().is_finite() && rotation.is_finite()).then(|| Pose::new(pose.position(), rotation))
}
