//! The sites of a regular stack.

use conestep_collision::template::Template;
use conestep_collision::{Collider, Periodicity, Sphere, Surfaces};
use conestep_math::{DQuat, DVec3};
use rayon::prelude::*;

use super::{Obstacles, Request, Room, Solid, Spot};
use crate::interior::turned_bounds;
use crate::lattice::Pattern;
use crate::{Lattice, Region};

/// A lattice, laid out for grains of one shape and rotation.
#[derive(Clone, Debug)]
pub struct Stack {
    pattern: Pattern,
    /// The least corner of the first grain's box, and the size of that box, m.
    corner: DVec3,
    cell: DVec3,
    /// From that corner to the centre of mass, m.
    center: DVec3,
    pitch: DVec3,
    counts: [u64; 3],
}

impl Stack {
    /// For grains up to this radius. Without counts of its own, the lattice covers the `bounds`.
    pub fn new(
        lattice: &Lattice,
        template: Option<&Template>,
        radius: f64,
        rotation: DQuat,
        bounds: [DVec3; 2],
    ) -> Self {
        /// Lets a region that is a whole number of grains wide take them all.
        const ROUNDING: f64 = 1e-9;
        let is_close = lattice.pattern == Pattern::ClosePacked;
        let own_box = |template: &Template| {
            let own = template
                .shape
                .bounds()?
                .map(|corner| (corner - template.center) * (radius / template.radius));
            Some(turned_bounds(own, rotation))
        };
        let [low, high] =
            template.filter(|_| !is_close).and_then(own_box).unwrap_or([-radius, radius].map(DVec3::splat));
        let nesting = if is_close { DVec3::new(1.0, 0.75, 2.0 / 3.0).map(f64::sqrt) } else { DVec3::ONE };
        let (cell, pitch) = (high - low, (high - low + lattice.gap) * nesting);
        let covering = ((bounds[1] - bounds[0] - cell) / pitch + 1.0 + ROUNDING).as_u64vec3().to_array();
        let (corner, counts) = lattice.block.unwrap_or((bounds[0], covering));
        Self { pattern: lattice.pattern, corner, cell, center: -low, pitch, counts }
    }

    /// The number of sites.
    pub fn count(&self) -> u64 {
        let [along, rows, layers] = self.counts;
        let short_courses = if self.pattern == Pattern::RunningBond { layers.div_ceil(2) } else { 0 };
        along.saturating_mul(layers).saturating_sub(short_courses).saturating_mul(rows)
    }

    /// The box round all the grains.
    pub fn region(&self) -> Region {
        let stagger =
            if self.pattern == Pattern::ClosePacked { DVec3::new(0.5, 1.0 / 3.0, 0.0) } else { DVec3::ZERO };
        let last = DVec3::from_array(self.counts.map(|count| count as f64 - 1.0)) + stagger;
        Region::aligned_box(self.corner, self.corner + last * self.pitch + self.cell)
    }

    /// Each grain's centre of mass, row by row and layer by layer.
    fn sites(&self) -> impl Iterator<Item = DVec3> + '_ {
        let [along, rows, layers] = self.counts;
        let row = move |y: u64, z: u64| {
            let (shift, missing) = match self.pattern {
                Pattern::Cubic => (DVec3::ZERO, 0),
                Pattern::ClosePacked => {
                    (DVec3::new(0.5 * ((y + z) % 2) as f64, (z % 2) as f64 / 3.0, 0.0), 0)
                }
                Pattern::RunningBond => (0.5 * ((layers - z) % 2) as f64 * DVec3::X, (layers - z) % 2),
            };
            (0..along.saturating_sub(missing)).map(move |x| DVec3::new(x as f64, y as f64, z as f64) + shift)
        };
        let places = (0..layers).flat_map(move |z| (0..rows).flat_map(move |y| row(y, z)));
        places.map(|place| self.corner + self.center + place * self.pitch)
    }

    /// Collective. The grains whose sites are free, in this rank's stretch of them. The request has one for each site.
    pub fn place(&self, request: &Request, region: &Region, obstacles: Obstacles) -> Vec<Spot> {
        let (numbers, largest) = (obstacles.team().share_of(request.count()), request.grading.range()[1]);
        let rotation = request.rotation.unwrap_or(DQuat::IDENTITY);
        let sites = self.sites().skip(numbers.start as usize).zip(request.radii(numbers));
        let balls: Vec<Spot> = sites.map(|(site, radius)| (Sphere::new(site, radius), rotation)).collect();
        let widen = |[low, high]: [DVec3; 2], spot: &Spot| {
            [low.min(spot.0.center() - largest), high.max(spot.0.center() + largest)]
        };
        let room = Room::near(
            region,
            largest,
            obstacles,
            balls.iter().fold([DVec3::INFINITY, DVec3::NEG_INFINITY], widen),
        );
        // A region that fills a period keeps its ends, or a staggered row would meet itself.
        let boundary = Surfaces::new(region.boundary(&Periodicity::default()), Periodicity::default());
        let free = |collider: &mut Collider, (sphere, rotation): Spot| {
            let grain = Solid::new(sphere, rotation, request.template.as_ref());
            let is_inside = region.contains(sphere.center()) && !grain.crosses(&boundary, collider);
            (is_inside && room.is_clear(&grain, collider)).then_some((sphere, rotation))
        };
        balls.into_par_iter().map_init(Collider::new, free).flatten_iter().collect()
    }
}
