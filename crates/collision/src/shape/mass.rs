//! Volume, centre and inertia of each kind of shape.

use std::f64::consts::PI;

use conestep_math::glam::DMat3;
use conestep_math::{DVec3, MassProperties, sphere_volume};

use super::{Kind, Shape};
use crate::ShapeError;

impl Shape {
    /// The volume, centre and inertia of [the solid](Shape::solid). Where parts overlap, the space
    /// counts once, to within about 0.1%.
    ///
    /// # Errors
    /// If the shape encloses nothing.
    pub fn mass_properties(&self) -> Result<MassProperties, ShapeError> {
        match &self.solid()?.0 {
            &Kind::Sphere(radius) => Ok(ellipsoid(DVec3::splat(radius))),
            &Kind::Ellipsoid(radii) => Ok(ellipsoid(radii)),
            &Kind::Capsule { radius, half_length } => Ok(capsule(radius, half_length)),
            &Kind::Frustum { radii, half_length } => Ok(frustum(radii, half_length)),
            Kind::Polyhedron(polyhedron) => Ok(polyhedron.mass),
            Kind::Mesh(mesh) => mesh.mass.ok_or_else(super::solid::no_inside),
            Kind::Compound(compound) => Ok(compound.union()?.mass),
            Kind::Plane | Kind::Bin(_) | Kind::Revolved(_) => Err(super::solid::no_inside()),
        }
    }
}

/// Of a solid whose own axes are principal, from the height of its centre and the mean squares of
/// x, y and z about that.
pub(super) fn symmetric(volume: f64, height: f64, squares: DVec3) -> MassProperties {
    let moments = DVec3::new(squares.y + squares.z, squares.z + squares.x, squares.x + squares.y);
    MassProperties::new(volume, DVec3::Z * height, DMat3::from_diagonal(volume * moments))
}

fn ellipsoid(radii: DVec3) -> MassProperties {
    symmetric(sphere_volume(1.0) * radii.element_product(), 0.0, radii * radii / 5.0)
}

fn capsule(radius: f64, half: f64) -> MassProperties {
    let square = radius * radius;
    let (tube, caps) = (2.0 * PI * square * half, sphere_volume(radius));
    let across = tube * square / 4.0 + caps * square / 5.0;
    // A cap's centre is 3/8 of the radius beyond the tube's end.
    let along = tube * half * half / 3.0 + caps * (half * half + 0.75 * half * radius + square / 5.0);
    symmetric(tube + caps, 0.0, DVec3::new(across, across, along) / (tube + caps))
}

fn frustum([bottom, top]: [f64; 2], half: f64) -> MassProperties {
    // The radius is mean + flare · s, with s from -1 to 1 along the axis.
    let (mean, flare) = (0.5 * (top + bottom), 0.5 * (top - bottom));
    let (mean_square, flare_square) = (mean * mean, flare * flare);
    let section = mean_square + flare_square / 3.0;
    let height = half * 2.0 / 3.0 * mean * flare / section;
    let fourth_power = mean_square * (mean_square + 2.0 * flare_square) + flare_square * flare_square / 5.0;
    let across = fourth_power / (4.0 * section);
    let along = half * half * (mean_square / 3.0 + flare_square / 5.0) / section - height * height;
    symmetric(2.0 * PI * half * section, height, DVec3::new(across, across, along))
}
