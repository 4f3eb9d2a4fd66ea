//! Shapes, each described in its own frame.

mod mesh;
mod tessellate;

use std::sync::Arc;

use conestep_math::DVec3;
use conestep_math::glam::DVec2;

use crate::ShapeError;
pub(crate) use mesh::Mesh;

/// A checked shape. Clones share their data.
#[derive(Clone, Debug)]
pub struct Shape(pub(crate) Kind);

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Sphere(f64),
    Plane,
    /// The floor and the four walls, each a flat box from its least corner to its greatest.
    Bin(Arc<[[DVec3; 2]; 5]>),
    /// Points of (distance from the axis, height), no two neighbours equal.
    Revolved(Arc<[DVec2]>),
    Mesh(Arc<Mesh>),
}

impl Shape {
    /// A solid ball about the origin.
    ///
    /// # Errors
    /// If the radius is not positive and finite.
    pub fn sphere(radius: f64) -> Result<Self, ShapeError> {
        if !(radius > 0.0 && radius.is_finite()) {
            return Err(ShapeError::new("radius", format!("is {radius} m, must be positive")));
        }
        Ok(Self(Kind::Sphere(radius)))
    }

    /// Everything below z = 0.
    pub fn plane() -> Self {
        Self(Kind::Plane)
    }

    /// An open box with its floor at z = 0, centred in x and y. Its walls have no thickness, end at
    /// the rim, and collide on both sides.
    ///
    /// # Errors
    /// If an edge length is not positive and finite.
    pub fn bin(size: DVec3) -> Result<Self, ShapeError> {
        if !(size.is_finite() && size.min_element() > 0.0) {
            return Err(ShapeError::new("size", format!("is {size} m, must be three positive lengths")));
        }
        let high = DVec3::new(0.5 * size.x, 0.5 * size.y, size.z);
        let low = (-high).with_z(0.0);
        Ok(Self(Kind::Bin(Arc::new([
            [low, high.with_z(0.0)],
            [low, high.with_x(low.x)],
            [low.with_x(high.x), high],
            [low, high.with_y(low.y)],
            [low.with_y(high.y), high],
        ]))))
    }

    /// A polyline of `[radius, z]` points turned about z. It is exactly round, has no thickness, and
    /// collides on both sides.
    ///
    /// # Errors
    /// If a radius is negative, a number is not finite, or the line sweeps no area.
    pub fn revolved(profile: &[[f64; 2]]) -> Result<Self, ShapeError> {
        let mut points: Vec<DVec2> = profile.iter().copied().map(DVec2::from_array).collect();
        if let Some(index) = points.iter().position(|point| !(point.is_finite() && point.x >= 0.0)) {
            let cause = format!(
                "point {} is {}, must be finite with a radius of zero or more",
                index + 1,
                points[index]
            );
            return Err(ShapeError::new("profile", cause));
        }
        points.dedup();
        if points.len() < 2 || points.iter().all(|point| point.x == 0.0) {
            return Err(ShapeError::new("profile", "needs two different points, and one off the axis"));
        }
        Ok(Self(Kind::Revolved(points.into())))
    }

    /// Triangles that collide on both sides. They need not be welded, wound alike or closed; those
    /// with no area are left out.
    ///
    /// # Errors
    /// If a triangle names a vertex that is missing or not finite, or no triangle has an area.
    pub fn mesh(vertices: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Result<Self, ShapeError> {
        Ok(Self(Kind::Mesh(Arc::new(Mesh::new(vertices, triangles)?))))
    }

    /// The radius, if the shape is a sphere.
    pub fn sphere_radius(&self) -> Option<f64> {
        match self.0 {
            Kind::Sphere(radius) => Some(radius),
            _ => None,
        }
    }

    /// The least and greatest corners of a box round the shape, in its own frame. A plane has none.
    pub fn bounds(&self) -> Option<[DVec3; 2]> {
        match &self.0 {
            Kind::Sphere(radius) => Some([DVec3::splat(-radius), DVec3::splat(*radius)]),
            Kind::Plane => None,
            Kind::Bin(walls) => Some([walls[0][0], walls[4][1]]),
            Kind::Revolved(profile) => {
                let (low, high) =
                    profile.iter().fold((profile[0], profile[0]), |(a, b), &p| (a.min(p), b.max(p)));
                Some([DVec3::new(-high.x, -high.x, low.y), DVec3::new(high.x, high.x, high.y)])
            }
            Kind::Mesh(mesh) => Some(mesh.bounds()),
        }
    }
}

/// The corners of a flat box, in order round it.
pub(crate) fn rectangle_corners([low, high]: [DVec3; 2]) -> [DVec3; 4] {
    let size = high - low;
    let edge = if size.x > 0.0 { DVec3::X * size.x } else { DVec3::Y * size.y };
    [low, low + edge, high, high - edge]
}
