//! How far a shape reaches: its bounding boxes and balls.

use conestep_math::glam::{DMat3, DVec2};
use conestep_math::{DVec3, Pose};

use super::{Kind, Shape, rectangle_corners};

impl Shape {
    /// The least and greatest corners of a box round the shape, in its own frame. A plane has none.
    pub fn bounds(&self) -> Option<[DVec3; 2]> {
        match &self.0 {
            Kind::Plane => None,
            Kind::Mesh(mesh) => Some(mesh.bounds()),
            Kind::Polyhedron(polyhedron) => Some(polyhedron.bounds),
            Kind::Compound(compound) => Some(compound.tree.bounds()),
            _ => Some(self.bounds_at(Pose::IDENTITY)),
        }
    }

    /// A box round the shape at a pose, in the pose's parent frame, at a cost that does not grow with the shape. A plane's has no end.
    pub(crate) fn box_at(&self, pose: Pose) -> [DVec3; 2] {
        self.bounds().map_or([DVec3::NEG_INFINITY, DVec3::INFINITY], |[low, high]| {
            let middle = pose.transform_point(0.5 * (low + high));
            let half = DMat3::from_quat(pose.rotation()).abs() * (0.5 * (high - low));
            [middle - half, middle + half]
        })
    }

    /// The tightest box round the shape at a pose, in the pose's parent frame.
    pub(crate) fn bounds_at(&self, pose: Pose) -> [DVec3; 2] {
        let axes = DVec3::AXES.map(|axis| pose.rotation().conjugate() * axis);
        [-1.0, 1.0].map(|sign| {
            pose.position() + sign * DVec3::from_array(axes.map(|axis| self.farthest_along(sign * axis)))
        })
    }

    /// The greatest product of a unit vector with a point of the shape.
    pub(super) fn farthest_along(&self, direction: DVec3) -> f64 {
        let meridian = DVec2::new(direction.truncate().length(), direction.z);
        let along = |point: DVec3| point.dot(direction);
        match &self.0 {
            Kind::Sphere(radius) => *radius,
            Kind::Plane => f64::INFINITY,
            Kind::Bin(walls) => greatest(walls.iter().copied().flat_map(rectangle_corners).map(along)),
            Kind::Revolved(profile) => greatest(profile.iter().map(|point| point.dot(meridian))),
            Kind::Mesh(mesh) => greatest(mesh.triangles().flatten().map(along)),
            Kind::Polyhedron(polyhedron) => greatest(polyhedron.vertices.iter().copied().map(along)),
            Kind::Capsule { radius, half_length } => radius + half_length * direction.z.abs(),
            &Kind::Frustum { radii, half_length } => {
                greatest(rims(radii, half_length).map(|rim| rim.dot(meridian)))
            }
            Kind::Ellipsoid(radii) => (radii * direction).length(),
            Kind::Compound(compound) => greatest(compound.parts.iter().map(|(shape, pose)| {
                along(pose.position()) + shape.farthest_along(pose.rotation().conjugate() * direction)
            })),
        }
    }

    /// The radius of the smallest ball about a point that holds the shape, m. It is infinite for a plane.
    pub fn radius_about(&self, point: DVec3) -> f64 {
        // The farthest point of a ring is on the other side of the axis.
        let to_ring = |ring: DVec2| ring.distance(DVec2::new(-point.truncate().length(), point.z));
        let to = |other: DVec3| other.distance(point);
        match &self.0 {
            Kind::Sphere(radius) => radius + point.length(),
            Kind::Plane => f64::INFINITY,
            Kind::Bin(walls) => greatest(walls.iter().copied().flat_map(rectangle_corners).map(to)),
            Kind::Revolved(profile) => greatest(profile.iter().copied().map(to_ring)),
            Kind::Mesh(mesh) => greatest(mesh.triangles().flatten().map(to)),
            Kind::Polyhedron(polyhedron) => greatest(polyhedron.vertices.iter().copied().map(to)),
            Kind::Capsule { radius, half_length } => radius + to(DVec3::Z * half_length.copysign(-point.z)),
            &Kind::Frustum { radii, half_length } => greatest(rims(radii, half_length).map(to_ring)),
            Kind::Ellipsoid(radii) => farthest_on_ellipsoid(*radii, point),
            Kind::Compound(compound) => greatest(
                compound
                    .parts
                    .iter()
                    .map(|(shape, pose)| shape.radius_about(pose.inverse_transform_point(point))),
            ),
        }
    }
}

/// A frustum's lower and upper rim, each as (distance from the axis, height).
pub(super) fn rims(radii: [f64; 2], half_length: f64) -> [DVec2; 2] {
    [DVec2::new(radii[0], -half_length), DVec2::new(radii[1], half_length)]
}

fn greatest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NEG_INFINITY, f64::max)
}

/// With a Lagrange multiplier m above the greatest squared radius, the squared distance is at most
/// m + |p|² + Σ (r p)² / (m - r²). The least such bound is exact, and is found by bisection.
fn farthest_on_ellipsoid(radii: DVec3, point: DVec3) -> f64 {
    let (pull, longest) = (radii * point, radii.max_element());
    if pull.length_squared() < f64::MIN_POSITIVE {
        return longest + point.length();
    }
    let slack = longest * longest - radii * radii;
    let (mut low, mut high) = (0.0, pull.length());
    for _ in 0..60 {
        let excess = 0.5 * (low + high);
        *(if (pull / (slack + excess)).length_squared() > 1.0 { &mut low } else { &mut high }) = excess;
    }
    (longest * longest + high + point.length_squared() + pull.dot(pull / (slack + high))).sqrt()
}
