//! Balls in a region, among fixed shapes.

use conestep_collision::template::Template;
use conestep_collision::{Periodicity, Sphere, Surface, Surfaces};
use conestep_math::check::{Fault, require};
use conestep_math::{RandomStream, sphere_volume};

use crate::grading::Grading;
use crate::placement::{DENSEST_PACKING, Enclosures, Obstacles, Request, Scenery, Surroundings, scatter};
use crate::{Region, Sizes};

/// [`Bed::place`] takes at most this many balls, which is all that a solver can number.
const MOST_BALLS: u64 = (1 << 28) - 1;

/// Why a bed was not made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key}: {cause}")]
pub struct BedError {
    key: &'static str,
    cause: String,
}

impl From<Fault> for BedError {
    fn from(Fault { key, cause }: Fault) -> Self {
        Self { key, cause }
    }
}

/// A region to be filled with balls, and the shapes that stand in it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Bed {
    region: Region,
    sizes: Sizes,
    obstacles: Vec<Surface>,
    seed: u64,
}

impl Bed {
    /// A bed with no obstacles, and the seed 0.
    pub fn new(region: Region, sizes: Sizes) -> Self {
        Self { region, sizes, obstacles: Vec::new(), seed: 0 }
    }

    /// Adds a shape that no ball may overlap. A closed surface that holds most of the region is a vessel, and the balls go
    /// inside it. They stay outside all other closed surfaces.
    pub fn with_obstacle(mut self, obstacle: Surface) -> Self {
        self.obstacles.push(obstacle);
        self
    }

    /// Sets the seed, from which all sizes and places follow.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Places this many balls, spread over the region.
    ///
    /// # Errors
    /// If the region or the sizes make no sense, or the balls do not fit.
    pub fn place(&self, count: u64) -> Result<Vec<Sphere>, BedError> {
        self.region.check()?;
        require(count <= MOST_BALLS, "count", || format!("is {count}, must be at most {MOST_BALLS}"))?;
        let spectrum = self.sizes.spectrum(None, None)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let (grading, random) = (Grading::of_count(&spectrum, count), RandomStream::new(self.seed));
        let request =
            Request { grading, template: None, fullness: sphere_volume(1.0), rotation: None, random };
        let around = &FixedShapes(Surfaces::new(self.obstacles.clone(), Periodicity::default()));
        let tightness = std::f64::consts::PI * spectrum.range()[0].powi(2);
        let enclosures = Enclosures::new(&self.region, Scenery { around, meshes: &[], tightness });
        let obstacles = Obstacles::among((&[], &[], &[]), around).with_enclosures(&enclosures);
        let may_fit = request.volume() <= DENSEST_PACKING * self.region.volume();
        let spots = may_fit.then(|| scatter(&[request], &self.region, obstacles)).flatten();
        let spots =
            spots.ok_or_else(|| Fault::new("count", format!("{count} balls do not fit the region")))?;
        Ok(spots.into_iter().flatten().map(|(ball, _)| ball).collect())
    }
}

/// Each shape is a named body of its own.
struct FixedShapes(Surfaces);

impl Surroundings for FixedShapes {
    fn walls(&self) -> &Surfaces {
        &self.0
    }

    fn owner(&self, surface: usize) -> [u32; 2] {
        [surface as u32, 0]
    }

    fn has_wall(&self, body: usize) -> bool {
        body < self.named_bodies()
    }

    fn named_bodies(&self) -> usize {
        self.0.list().len()
    }

    fn name(&self, _: usize) -> &str {
        "an obstacle"
    }

    fn template(&self, _: usize) -> Option<&Template> {
        None
    }

    fn is_held(&self, _: u32) -> bool {
        false
    }

    fn collides(&self, _: [u32; 2]) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use conestep_math::DVec3;

    use super::*;

    #[test]
    fn balls_lie_apart_in_their_region_and_too_many_are_refused() {
        let bed = Bed::new(Region::aligned_box(DVec3::ZERO, DVec3::ONE), Sizes::radii(0.04, 0.06));
        let balls = bed.place(600).unwrap();
        assert_eq!(balls.len(), 600);
        for (index, a) in balls.iter().enumerate() {
            assert!((a.center() - 0.5).abs().max_element() + a.radius() <= 0.5 + 1e-9);
            let is_clear = |b: &Sphere| a.center().distance(b.center()) >= a.radius() + b.radius() - 1e-9;
            assert!(balls[..index].iter().all(is_clear));
        }
        assert_eq!(bed.place(5000).unwrap_err().to_string(), "count: 5000 balls do not fit the region");
    }
}
