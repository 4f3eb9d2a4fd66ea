//! Spherical decomposition: a clump of spheres in place of another shape.

mod surface;
mod volume;

use std::sync::Arc;

use conestep_math::glam::DVec4;
use conestep_math::{DQuat, DVec3, Pose};

use self::volume::Grid;
use super::{Compound, Kind, Shape};
use crate::ShapeError;

const MAX_SPHERES: usize = 1000;

/// A centre, and a radius in `w`.
type Ball = DVec4;

impl Shape {
    /// A clump of at most `count` spheres that fills [the solid](Shape::solid) as closely as it can, and
    /// has its volume. The spheres overlap, and stand out of the surface about as much as they fall short.
    ///
    /// # Errors
    /// If the count is not from 1 to 1,000, or the shape encloses nothing.
    pub fn clump_of_volume(&self, count: usize) -> Result<Self, ShapeError> {
        check_count(count)?;
        let solid = self.solid()?;
        let mass = solid.mass_properties()?;
        // Lines along the longest axis lie closest together.
        let (axes, moments) = mass.principal_axes();
        let axes = axes * DQuat::from_rotation_arc(DVec3::Z, DVec3::AXES[moments.min_position()]);
        let frame = Pose::new(mass.center(), axes);
        let balls = Grid::new(&solid, frame, 1500 + 12 * count).fit(count, mass.volume());
        let scaled = |factor: f64| {
            let placed = |ball: &Ball| frame.transform_point(ball.truncate()).extend(factor * ball.w);
            clump(balls.iter().map(placed), solid.repairs())
        };
        // The secant method, on the logarithms of the factor and of the volume.
        let (mut factor, mut slope, mut last) = (0.0, 3.0, None);
        for _ in 0..8 {
            let clump = scaled(libm::exp(factor))?;
            let error = libm::log(clump.mass_properties()?.volume() / mass.volume());
            if error.abs() < 1e-5 {
                return Ok(clump);
            }
            if let Some((earlier, its_error)) = last.replace((factor, error)) {
                slope = f64::clamp((error - its_error) / (factor - earlier), 1.0, 3.0);
            }
            factor -= error / slope;
        }
        scaled(libm::exp(factor))
    }

    /// A clump of at most `count` spheres that are spread evenly over the surface, and together cover it.
    /// It suits a mesh that is open or thin. The spheres stand out of the surface by their radius.
    ///
    /// # Errors
    /// If the count is not from 1 to 1,000, or the shape is a plane.
    pub fn clump_of_surface(&self, count: usize) -> Result<Self, ShapeError> {
        check_count(count)?;
        if self.bounds().is_none() {
            return Err(ShapeError::new("shape", "is a plane, which no clump can cover"));
        }
        clump(surface::cover(self.triangles(0.0), count).into_iter(), Vec::new())
    }
}

fn check_count(count: usize) -> Result<(), ShapeError> {
    if !(1..=MAX_SPHERES).contains(&count) {
        return Err(ShapeError::new("count", format!("is {count}, must be from 1 to {MAX_SPHERES}")));
    }
    Ok(())
}

fn clump(balls: impl Iterator<Item = Ball>, repairs: Vec<String>) -> Result<Shape, ShapeError> {
    let part = |ball: Ball| Ok((Shape::sphere(ball.w)?, Pose::new(ball.truncate(), DQuat::IDENTITY)));
    let parts: Vec<_> = balls.map(part).collect::<Result<_, ShapeError>>()?;
    if parts.is_empty() {
        return Err(ShapeError::new("shape", "is too thin to hold spheres; fit them to its surface"));
    }
    Ok(Shape(Kind::Compound(Arc::new(Compound { repairs, ..Compound::new(parts)? }))))
}
