//! The part of a solid that lies below a plane.

use std::f64::consts::PI;

use conestep_math::DVec3;

use super::round::stacks;
use super::solid::no_inside;
use super::{Kind, Shape};
use crate::ShapeError;

/// A volume, and the integral of the position over it.
type Slice = (f64, DVec3);

impl Shape {
    /// The volume, m³, and the centre of the part of [the solid](Shape::solid) in which the product of
    /// the unit vector `up` with a point is under `level`. With no such part, the centre is the origin.
    ///
    /// Where the parts of a compound overlap, it is good to about 1% of the whole volume.
    ///
    /// # Errors
    /// If the shape encloses nothing.
    pub fn volume_below(&self, up: DVec3, level: f64) -> Result<(f64, DVec3), ShapeError> {
        let (volume, first) = self.slice(up, level)?;
        Ok(if volume > 0.0 { (volume, first / volume) } else { (0.0, DVec3::ZERO) })
    }

    fn slice(&self, up: DVec3, level: f64) -> Result<Slice, ShapeError> {
        if let Some(solid) = self.mended()? {
            return solid.slice(up, level);
        }
        Ok(match &self.0 {
            &Kind::Sphere(radius) => ellipsoid(DVec3::splat(radius), up, level),
            &Kind::Ellipsoid(radii) => ellipsoid(radii, up, level),
            Kind::Capsule { .. } | Kind::Frustum { .. } => {
                sum(stacks(&self.0).map(|stack| stack.below(up, level)))
            }
            Kind::Polyhedron(polyhedron) => enclosed(polyhedron.triangles(), polyhedron.middle, up, level),
            Kind::Mesh(mesh) => enclosed(mesh.triangles(), mesh.bounds()[0], up, level),
            Kind::Compound(compound) => {
                let union = compound.union()?;
                let mut total = sum(union.rods.iter().map(|&(ends, volume)| rod(ends, volume, up, level)));
                for (shape, pose) in union.whole.iter().map(|&index| &compound.parts[index]) {
                    let (position, rotation) = (pose.position(), pose.rotation());
                    let (volume, first) = shape.slice(rotation.conjugate() * up, level - up.dot(position))?;
                    total = sum([total, (volume, rotation * first + volume * position)]);
                }
                total
            }
            Kind::Plane | Kind::Bin(_) | Kind::Revolved(_) => return Err(no_inside()),
        })
    }
}

fn sum(slices: impl IntoIterator<Item = Slice>) -> Slice {
    slices.into_iter().fold((0.0, DVec3::ZERO), |sum, slice| (sum.0 + slice.0, sum.1 + slice.1))
}

/// A cap of the unit ball, stretched.
fn ellipsoid(radii: DVec3, up: DVec3, level: f64) -> Slice {
    let reach = (radii * up).length();
    let height = (level / reach).clamp(-1.0, 1.0);
    let (stretch, section) = (PI * radii.element_product(), 1.0 - height * height);
    let volume = stretch * (1.0 + height) * (1.0 + height) * (2.0 - height) / 3.0;
    (volume, radii * radii * up * (-0.25 * stretch * section * section / reach))
}

/// Sums tetrahedra with their tip in the plane, so that the cut face itself adds nothing.
fn enclosed(triangles: impl Iterator<Item = [DVec3; 3]>, near: DVec3, up: DVec3, level: f64) -> Slice {
    let tip = near + up * (level - up.dot(near));
    let tetrahedron = |[a, b, c]: [DVec3; 3]| {
        let volume = a.dot((b - a).cross(c - a)) / 6.0;
        (volume, (tip + 0.25 * (a + b + c)) * volume)
    };
    sum(triangles.map(|corners| {
        let (mut wet, mut count) = ([DVec3::ZERO; 4], 0);
        for index in 0..3 {
            let (from, to) = (corners[index] - tip, corners[(index + 1) % 3] - tip);
            let (start, end) = (up.dot(from), up.dot(to));
            let crossing = ((start < 0.0) != (end < 0.0)).then(|| from.lerp(to, start / (start - end)));
            for point in [(start < 0.0).then_some(from), crossing].into_iter().flatten() {
                wet[count] = point;
                count += 1;
            }
        }
        sum((2..count).map(|last| tetrahedron([wet[0], wet[last - 1], wet[last]])))
    }))
}

fn rod([a, b]: [DVec3; 2], volume: f64, up: DVec3, level: f64) -> Slice {
    let [low, high] = if up.dot(a) <= up.dot(b) { [a, b] } else { [b, a] };
    let (depth, rise) = (level - up.dot(low), up.dot(high - low));
    let share = if depth >= rise { 1.0 } else { (depth / rise).max(0.0) };
    (share * volume, low.lerp(high, 0.5 * share) * (share * volume))
}
