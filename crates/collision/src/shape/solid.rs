//! A shape as a free body needs it: with an inside.

use std::sync::Arc;

use super::{Compound, Kind, Shape, mend};
use crate::ShapeError;

impl Shape {
    /// The shape as a free body needs it. A mesh is [mended](Shape::repairs) and wound outwards; one of
    /// several shells becomes a compound, and a convex shell its hull. Other solids stay as they are.
    ///
    /// # Errors
    /// If the shape encloses nothing: a plane, a bin, a revolved profile, or a mesh too open to mend.
    pub fn solid(&self) -> Result<Self, ShapeError> {
        Ok(self.mended()?.unwrap_or(self).clone())
    }

    /// What was changed in the meshes from which this [solid](Shape::solid) or clump was made, such as
    /// "closed 2 holes". Welding goes without saying.
    pub fn repairs(&self) -> Vec<String> {
        match &self.0 {
            Kind::Mesh(mesh) => mesh.repairs.clone(),
            Kind::Polyhedron(polyhedron) => polyhedron.repairs.clone(),
            Kind::Compound(compound) => compound.repairs.clone(),
            _ => Vec::new(),
        }
    }

    /// The solid, unless the shape is one already.
    pub(super) fn mended(&self) -> Result<Option<&Self>, ShapeError> {
        let solid = match &self.0 {
            Kind::Plane | Kind::Bin(_) | Kind::Revolved(_) => return Err(no_inside()),
            Kind::Mesh(mesh) if self.is_raw() => mesh.solid.get_or_init(|| mend::solid(mesh)),
            Kind::Compound(compound) if compound.parts.iter().any(|part| part.0.is_raw()) => {
                compound.solid.get_or_init(|| solid_compound(compound))
            }
            _ => return Ok(None),
        };
        solid.as_ref().map(Some).map_err(ShapeError::clone)
    }

    fn is_raw(&self) -> bool {
        matches!(&self.0, Kind::Mesh(mesh) if mesh.mass.is_none())
    }
}

fn solid_compound(compound: &Compound) -> Result<Shape, ShapeError> {
    let parts = (1..).zip(&compound.parts).map(|(number, (shape, pose))| match shape.solid() {
        Ok(solid) => Ok((solid, *pose)),
        Err(error) => Err(ShapeError::new(error.key(), format!("{error} (part {number})"))),
    });
    Ok(Shape(Kind::Compound(Arc::new(Compound::new(parts.collect::<Result<_, _>>()?)?))))
}

pub(super) fn no_inside() -> ShapeError {
    ShapeError::new(
        "shape",
        "a plane, a bin or a revolved profile encloses nothing, and cannot be free; make the body fixed, \
         give it a motion, or build it of solid parts",
    )
}
