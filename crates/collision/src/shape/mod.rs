//! Shapes, each described in its own frame.

mod chords;
mod clump;
mod compound;
mod enclosure;
mod extent;
mod hull;
mod mass;
mod mend;
mod mesh;
mod moments;
mod polyhedron;
mod round;
mod slice;
mod solid;
mod terrain;
mod tessellate;
mod tree;
mod union;
mod wide_tree;

use std::sync::Arc;

use conestep_math::glam::DVec2;
use conestep_math::{DVec3, Pose};

use crate::ShapeError;
pub(crate) use chords::Line;
pub(crate) use compound::Compound;
pub use enclosure::Shell;
pub(crate) use mesh::Mesh;
pub(crate) use polyhedron::{Edge, Face, Polyhedron};
pub(crate) use round::clip;
pub(crate) use tree::BoxTree;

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
    Polyhedron(Arc<Polyhedron>),
    /// The points within `radius` of the axis from z = -half_length to +half_length.
    Capsule {
        radius: f64,
        half_length: f64,
    },
    /// Radii at z = -half_length and +half_length. A cylinder, or a cone with its tip up.
    Frustum {
        radii: [f64; 2],
        half_length: f64,
    },
    /// The radii along x, y and z.
    Ellipsoid(DVec3),
    Compound(Arc<Compound>),
}

impl Shape {
    /// A solid ball about the origin.
    ///
    /// # Errors
    /// If the radius is not positive and finite.
    pub fn sphere(radius: f64) -> Result<Self, ShapeError> {
        Ok(Self(Kind::Sphere(positive("radius", radius)?)))
    }

    /// A solid box about the origin, from its full edge lengths.
    ///
    /// # Errors
    /// If an edge length is not positive and finite.
    pub fn cuboid(size: DVec3) -> Result<Self, ShapeError> {
        Ok(Self(Kind::Polyhedron(Arc::new(Polyhedron::cuboid(0.5 * all_positive("size", size)?)))))
    }

    /// A solid cylinder about the origin, along z. It is exactly round.
    ///
    /// # Errors
    /// If a length is not positive and finite.
    pub fn cylinder(radius: f64, length: f64) -> Result<Self, ShapeError> {
        let radii = [positive("radius", radius)?; 2];
        Ok(Self(Kind::Frustum { radii, half_length: 0.5 * positive("length", length)? }))
    }

    /// A solid cone with its base at z = -length / 2 and its tip at +length / 2. It is exactly round.
    ///
    /// # Errors
    /// If a length is not positive and finite.
    pub fn cone(radius: f64, length: f64) -> Result<Self, ShapeError> {
        let radii = [positive("radius", radius)?, 0.0];
        Ok(Self(Kind::Frustum { radii, half_length: 0.5 * positive("length", length)? }))
    }

    /// A solid cylinder about the origin, along z, with half a ball on each end. The length is that of
    /// the straight part, and may be zero.
    ///
    /// # Errors
    /// If the radius is not positive, the length is negative, or either is not finite.
    pub fn capsule(radius: f64, length: f64) -> Result<Self, ShapeError> {
        if length == 0.0 {
            return Self::sphere(radius);
        }
        let radius = positive("radius", radius)?;
        Ok(Self(Kind::Capsule { radius, half_length: 0.5 * positive("length", length)? }))
    }

    /// A solid ellipsoid about the origin, from its radii along x, y and z.
    ///
    /// # Errors
    /// If a radius is not positive and finite.
    pub fn ellipsoid(radii: DVec3) -> Result<Self, ShapeError> {
        Ok(Self(Kind::Ellipsoid(all_positive("radii", radii)?)))
    }

    /// The smallest convex solid that holds these points.
    ///
    /// # Errors
    /// If a point is not finite, or all lie in one plane.
    pub fn hull(points: &[DVec3]) -> Result<Self, ShapeError> {
        Ok(Self(Kind::Polyhedron(Arc::new(hull::hull(points)?))))
    }

    /// The union of several shapes, each at a pose in the compound's frame. They may overlap. A
    /// compound of spheres alone, a clump, is the fastest kind.
    ///
    /// # Errors
    /// If there is no part, a pose is not finite, or a part is a plane, a bin or a revolved profile.
    pub fn compound(parts: Vec<(Shape, Pose)>) -> Result<Self, ShapeError> {
        Ok(Self(Kind::Compound(Arc::new(Compound::new(parts)?))))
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
        all_positive("size", size)?;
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

    /// Whether two shapes are clones, or the same box. Equal shapes that were made apart may give `false`.
    pub fn is_same(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Kind::Polyhedron(a), Kind::Polyhedron(b)) => {
                Arc::ptr_eq(a, b) || (a.half_size.is_some() && a.half_size == b.half_size)
            }
            (Kind::Mesh(a), Kind::Mesh(b)) => Arc::ptr_eq(a, b),
            (Kind::Compound(a), Kind::Compound(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Whether it is one convex solid. A compound or a mesh is not taken for one.
    #[inline]
    pub fn is_convex(&self) -> bool {
        match self.0 {
            Kind::Sphere(_)
            | Kind::Polyhedron(_)
            | Kind::Capsule { .. }
            | Kind::Frustum { .. }
            | Kind::Ellipsoid(_) => true,
            Kind::Plane | Kind::Bin(_) | Kind::Revolved(_) | Kind::Mesh(_) | Kind::Compound(_) => false,
        }
    }

    /// Whether it is curved all over: a sphere, a capsule, an ellipsoid, or a compound of such.
    pub fn is_rounded(&self) -> bool {
        match &self.0 {
            Kind::Sphere(_) | Kind::Capsule { .. } | Kind::Ellipsoid(_) => true,
            Kind::Compound(compound) => compound.parts.iter().all(|part| part.0.is_rounded()),
            _ => false,
        }
    }

    /// The radius, if the shape is a sphere.
    pub fn sphere_radius(&self) -> Option<f64> {
        match self.0 {
            Kind::Sphere(radius) => Some(radius),
            _ => None,
        }
    }
}

fn positive(key: &'static str, length: f64) -> Result<f64, ShapeError> {
    if !(length > 0.0 && length.is_finite()) {
        return Err(ShapeError::new(key, format!("is {length} m, must be positive")));
    }
    Ok(length)
}

fn all_positive(key: &'static str, lengths: DVec3) -> Result<DVec3, ShapeError> {
    if !(lengths.is_finite() && lengths.min_element() > 0.0) {
        return Err(ShapeError::new(key, format!("is {lengths} m, must be three positive lengths")));
    }
    Ok(lengths)
}

/// The least and greatest corners of the box round some points.
pub(crate) fn bounds_of(points: impl IntoIterator<Item = DVec3>) -> [DVec3; 2] {
    let grow = |[low, high]: [DVec3; 2], point| [low.min(point), high.max(point)];
    points.into_iter().fold([DVec3::INFINITY, DVec3::NEG_INFINITY], grow)
}

/// The centre and the radius of the ball round a box.
pub(crate) fn ball_round([low, high]: [DVec3; 2]) -> (DVec3, f64) {
    (0.5 * (low + high), 0.5 * low.distance(high))
}

/// The corners of a flat box, in order round it.
pub(crate) fn rectangle_corners([low, high]: [DVec3; 2]) -> [DVec3; 4] {
    let size = high - low;
    let edge = if size.x > 0.0 { DVec3::X * size.x } else { DVec3::Y * size.y };
    [low, low + edge, high, high - edge]
}
