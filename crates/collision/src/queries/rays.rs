//! Where a ray first meets a shape.

use conestep_math::glam::DVec2;
use conestep_math::{DVec3, Pose};

use crate::shape::{Kind, Line, rectangle_corners};
use crate::{Placed, Shape};

/// A straight path from a point.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Ray {
    line: Line,
    length: f64,
}

impl Ray {
    /// A ray without end. The direction may have any length; if it is zero, or a number is not finite, the ray meets nothing.
    pub fn new(origin: DVec3, direction: DVec3) -> Self {
        let direction = (direction / direction.abs().max_element()).normalize();
        let length = if origin.is_finite() && direction.is_finite() { f64::MAX } else { -1.0 };
        Self { line: Line { start: origin, direction }, length }
    }

    /// Ends the ray at this distance, m.
    pub fn with_length(self, length: f64) -> Self {
        Self { length: if length.is_nan() { -1.0 } else { self.length.min(length) }, ..self }
    }

    /// Gives the distance at which the ray enters any box, or infinity if it does not.
    pub(crate) fn box_distances(self) -> impl Fn([DVec3; 2]) -> f64 {
        let chord = self.line.box_chords();
        move |bounds| {
            let [enters, leaves] = chord(bounds);
            if enters.max(0.0) <= leaves.min(self.length) { enters.max(0.0) } else { f64::INFINITY }
        }
    }
}

/// Where a ray meets a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayHit {
    distance: f64,
    point: DVec3,
    normal: DVec3,
}

impl RayHit {
    /// From the ray's origin, m.
    pub fn distance(&self) -> f64 {
        self.distance
    }

    /// The point: world frame, m.
    pub fn point(&self) -> DVec3 {
        self.point
    }

    /// The surface's unit normal on the side that the ray comes from, in the world frame.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }
}

/// A distance along a ray, and a normal of any length and either sign.
type Crossing = (f64, DVec3);

impl Shape {
    /// Where a ray first meets the shape at a pose. A ray that starts inside a solid meets it at once, with the normal
    /// against the ray. Meshes, bins and revolved profiles are surfaces, and are met from either side. A ray that only grazes
    /// a shape may or may not meet it, and none meets one whose pose is not finite.
    pub fn cast_ray(&self, pose: Pose, ray: Ray) -> Option<RayHit> {
        let pose = super::sound(pose).filter(|_| ray.length >= 0.0)?;
        let (distance, normal) = self.first_crossing(Ray { line: ray.line.seen_from(pose), ..ray })?;
        let (normal, back) = (pose.rotation() * normal, -ray.line.direction);
        let normal = (normal * normal.dot(back).signum()).normalize_or(back);
        Some(RayHit { distance, point: ray.line.at(distance), normal })
    }

    /// The ray is in the shape's own frame.
    fn first_crossing(&self, ray: Ray) -> Option<Crossing> {
        let (line, inside) = (ray.line, (0.0, ray.line.direction));
        let mut first: Option<Crossing> = None;
        let mut offer = |crossing: Option<Crossing>| {
            let limit = first.map_or(ray.length, |first| first.0);
            first = crossing.filter(|crossing| (0.0..=limit).contains(&crossing.0)).or(first);
            first.map_or(f64::INFINITY, |first| first.0)
        };
        match &self.0 {
            Kind::Plane if line.start.z < 0.0 => return Some(inside),
            Kind::Plane => _ = offer(Some((-line.start.z / line.direction.z, DVec3::Z))),
            Kind::Bin(walls) => {
                for [a, b, c, d] in walls.iter().copied().map(rectangle_corners) {
                    offer(cross_triangle(line, [a, b, c]));
                    offer(cross_triangle(line, [a, c, d]));
                }
            }
            Kind::Revolved(profile) => {
                profile.windows(2).flat_map(|ends| cross_band(line, ends)).for_each(|it| _ = offer(it));
            }
            Kind::Mesh(mesh) => mesh.tree().visit_nearest_first(&ray.box_distances(), &mut |index| {
                offer(cross_triangle(line, mesh.triangle(index)))
            }),
            Kind::Compound(compound) => {
                compound.tree.visit_nearest_first(&ray.box_distances(), &mut |index| {
                    let (part, pose) = &compound.parts[index as usize];
                    offer(part.cast_ray(*pose, ray).map(|hit| (hit.distance, hit.normal)))
                });
            }
            _ => {
                let [enters, _] = self.convex_chord(line).filter(|chord| chord[1] > 0.0)?;
                let solid = Placed::new(self, Pose::IDENTITY).envelope();
                offer(Some(if enters < 0.0 { inside } else { (enters, solid.away_to(line.at(enters)).0) }));
            }
        }
        first
    }
}

fn cross_triangle(line: Line, corners @ [a, b, c]: [DVec3; 3]) -> Option<Crossing> {
    line.cross_triangle(corners).map(|(distance, _)| (distance, (b - a).cross(c - a)))
}

/// The crossings of a line with a unit direction and the band that one segment of a profile sweeps.
fn cross_band(line: Line, ends: &[DVec2]) -> [Option<Crossing>; 2] {
    /// Bands overlap by this share of their width, so that rounding opens no crack between two.
    const OVERLAP: f64 = 1e-9;
    let edge = ends[1] - ends[0];
    // In a meridian the band is where `across · (radius, z)` has the value that it has at the ends.
    let across = edge.perp().normalize();
    // Roots are surest from the line's point that is nearest to the band's middle.
    let shift = (DVec3::Z * ends[0].midpoint(ends[1]).y - line.start).dot(line.direction);
    let (aside, way) = (line.at(shift).truncate(), line.direction.truncate());
    // There `across.x · radius = level + slope · t`, which is squared.
    let (level, slope) = (across.dot(ends[0]) - across.y * line.at(shift).z, -across.y * line.direction.z);
    let square = across.x * across.x;
    let [a, half_b, c] = [
        square * way.length_squared() - slope * slope,
        square * aside.dot(way) - level * slope,
        square * aside.length_squared() - level * level,
    ];
    // This form of the discriminant is exactly zero for a flat band.
    let quarter =
        square * ((way * level - aside * slope).length_squared() - square * aside.perp_dot(way).powi(2));
    let sum = -half_b - quarter.sqrt().copysign(half_b);
    [sum / a, c / sum].map(|t| {
        let point = line.at(shift + t);
        let flat = DVec2::new(point.truncate().length(), point.z) - ends[0];
        // Squaring added the band's mirror image through the axis.
        let is_mirrored = across.x * (level + slope * t) < -OVERLAP * edge.length();
        let is_on = (-OVERLAP..=1.0 + OVERLAP).contains(&(flat.dot(edge) / edge.length_squared()));
        (is_on && !is_mirrored)
            .then(|| (shift + t, (point.truncate().normalize_or_zero() * across.x).extend(across.y)))
    })
}
