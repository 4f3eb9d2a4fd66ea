//! A shape as a free body needs it: with an inside.

use std::sync::Arc;

use conestep_math::DVec3;

use super::hull::{FLATNESS, hull};
use super::moments::Moments;
use super::{Kind, Mesh, Shape};
use crate::ShapeError;

impl Shape {
    /// The shape as a free body needs it. A mesh is mended and wound outwards, and a convex one
    /// becomes its hull. Other solids stay as they are.
    ///
    /// # Errors
    /// If the shape encloses nothing: a plane, a bin, a revolved profile, or a mesh too open to mend.
    pub fn solid(&self) -> Result<Self, ShapeError> {
        let is_raw = |shape: &Shape| matches!(&shape.0, Kind::Mesh(mesh) if mesh.mass.is_none());
        match &self.0 {
            Kind::Plane | Kind::Bin(_) | Kind::Revolved(_) => Err(no_inside()),
            Kind::Mesh(mesh) if is_raw(self) => mesh.solid.get_or_init(|| solid_mesh(mesh)).clone(),
            Kind::Compound(compound) if compound.parts.iter().any(|part| is_raw(&part.0)) => {
                let parts = (1..).zip(&compound.parts).map(|(number, (shape, pose))| match shape.solid() {
                    Ok(solid) => Ok((solid, *pose)),
                    Err(error) => Err(ShapeError::new(error.key(), format!("{error} (part {number})"))),
                });
                compound.solid.get_or_init(|| Self::compound(parts.collect::<Result<_, _>>()?)).clone()
            }
            _ => Ok(self.clone()),
        }
    }
}

pub(super) fn no_inside() -> ShapeError {
    ShapeError::new(
        "shape",
        "a plane, a bin or a revolved profile encloses nothing, and cannot be free; make the body fixed, \
         give it a motion, or build it of solid parts",
    )
}

fn solid_mesh(mesh: &Mesh) -> Result<Shape, ShapeError> {
    let [low, high] = mesh.bounds();
    let opening: DVec3 = mesh.triangles().map(|[a, b, c]| (b - a).cross(c - a)).sum();
    if opening.length() > FLATNESS * mesh.area() {
        return Err(ShapeError::new("mesh", "is open, or its triangles are not wound alike"));
    }
    let is_inside_out = Moments::within(mesh.triangles(), low).volume < 0.0;
    let corners: Vec<DVec3> =
        mesh.triangles().flat_map(|[a, b, c]| if is_inside_out { [a, c, b] } else { [a, b, c] }).collect();
    let triangles = (0..corners.len() as u32 / 3).map(|index| [0, 1, 2].map(|k| 3 * index + k)).collect();
    let convex = hull(&corners)?;
    let closed = Mesh::new(corners, triangles)?.into_solid();
    let dents = convex.mass.volume() - closed.mass.map_or(0.0, |mass| mass.volume());
    let is_convex = dents.abs() <= FLATNESS * low.distance(high) * closed.area();
    Ok(Shape(if is_convex { Kind::Polyhedron(Arc::new(convex)) } else { Kind::Mesh(Arc::new(closed)) }))
}
