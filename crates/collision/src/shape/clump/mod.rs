//! Spherical decomposition: a clump of spheres in place of another shape.

mod surface;
mod volume;

use std::sync::Arc;

use conestep_math::glam::DVec4;
use conestep_math::{DQuat, DVec3, Pose, sphere_volume};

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
        let scaled = |logarithm: f64| -> Vec<Ball> {
            let placed =
                |ball: &Ball| frame.transform_point(ball.truncate()).extend(libm::exp(logarithm) * ball.w);
            balls.iter().map(placed).collect()
        };
        // The secant method, on the logarithms of the factor and of the volume.
        let (mut factor, mut slope, mut last) = (0.0, 3.0, None);
        for _ in 0..8 {
            let volume = clump(&scaled(factor), Vec::new(), None)?.mass_properties()?.volume();
            let error = libm::log(volume / mass.volume());
            if error.abs() < 1e-5 {
                break;
            }
            if let Some((earlier, its_error)) = last.replace((factor, error)) {
                slope = f64::clamp((error - its_error) / (factor - earlier), 1.0, 3.0);
            }
            factor -= error / slope;
        }
        let (balls, size) = (scaled(factor), 2.0 * libm::cbrt(mass.volume() / sphere_volume(1.0)));
        clump(&balls, solid.repairs(), Some(surface::farthest_from(&balls, solid.facets(0.0, 16)) / size))
    }

    /// For a [clump that was fitted to a volume](Shape::clump_of_volume), how far the solid stands out of the spheres at
    /// most, over the diameter of the ball of equal volume. Fins and spikes hold little volume, and may get no sphere.
    pub fn shortfall(&self) -> Option<f64> {
        if let Kind::Compound(compound) = &self.0 { compound.shortfall } else { None }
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
        clump(&surface::cover(self.triangles(0.0), count), Vec::new(), None)
    }
}

fn check_count(count: usize) -> Result<(), ShapeError> {
    if !(1..=MAX_SPHERES).contains(&count) {
        return Err(ShapeError::new("count", format!("is {count}, must be from 1 to {MAX_SPHERES}")));
    }
    Ok(())
}

fn clump(balls: &[Ball], repairs: Vec<String>, shortfall: Option<f64>) -> Result<Shape, ShapeError> {
    let part = |ball: &Ball| Ok((Shape::sphere(ball.w)?, Pose::new(ball.truncate(), DQuat::IDENTITY)));
    let parts: Vec<_> = balls.iter().map(part).collect::<Result<_, ShapeError>>()?;
    if parts.is_empty() {
        return Err(ShapeError::new("shape", "is too thin to hold spheres; fit them to its surface"));
    }
    Ok(Shape(Kind::Compound(Arc::new(Compound { repairs, shortfall, ..Compound::new(parts)? }))))
}
