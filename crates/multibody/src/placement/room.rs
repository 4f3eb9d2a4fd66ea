//! The free space in a region.

use std::collections::HashMap;

use conestep_collision::{Periodicity, Sphere, SurfaceQuery, Surfaces};
use conestep_math::glam::I64Vec3;
use conestep_math::{DVec3, RandomStream};

use crate::Region;
use crate::cpu::CpuBackend;
use crate::kinematic::Walls;
use crate::model::Model;

/// A sphere may touch what is there, to this share of its radius.
const ROUNDING: f64 = 1e-9;
/// A ball of this share of a grain's radius stands for a point.
pub(super) const POINT: f64 = 1e-4;
/// A sphere more than this many cells in radius is not binned.
const HUGE: f64 = 4.0;

/// Everything that is in the world already.
#[derive(Clone, Copy)]
pub(crate) struct Obstacles<'a> {
    pub(crate) spheres: &'a [Sphere],
    pub(crate) surfaces: &'a Surfaces,
    pub(crate) periodicity: Periodicity,
}

impl<'a> Obstacles<'a> {
    pub(crate) fn new(backend: &'a CpuBackend, model: &'a Model, walls: &'a Walls) -> Self {
        Self { spheres: backend.spheres(), surfaces: &walls.surfaces, periodicity: model.periodicity }
    }
}

/// The volume of a region that no solid takes up, m³. `radius` is that of the grains that are to fill it.
pub(crate) fn free_volume(region: &Region, radius: f64, obstacles: Obstacles) -> f64 {
    let (room, mut query) = (Room::new(region, radius, obstacles), SurfaceQuery::default());
    let (mut inside, mut free) = (0, 0);
    for point in region.samples().filter(|&point| region.contains(point)) {
        inside += 1;
        free += u32::from(room.is_clear(Sphere::new(point, POINT * radius), &mut query));
    }
    region.volume() * (f64::from(free) / f64::from(inside.max(1)))
}

/// A region, and what stands in it.
pub(crate) struct Room<'a> {
    region: &'a Region,
    obstacles: Obstacles<'a>,
    corner: DVec3,
    /// The edge of a cell, m: the diameter of the largest sphere to be placed.
    cell: f64,
    /// Each sphere is in every cell that its box overlaps. The map is never iterated.
    cells: HashMap<I64Vec3, Vec<Sphere>>,
    huge: Vec<Sphere>,
    query: SurfaceQuery,
}

impl<'a> Room<'a> {
    pub(crate) fn new(region: &'a Region, largest_radius: f64, obstacles: Obstacles<'a>) -> Self {
        let [low, high] = region.bounds();
        let (cells, huge, query) = Default::default();
        let mut room =
            Self { region, obstacles, corner: low, cell: 2.0 * largest_radius, cells, huge, query };
        // A region may reach over a face of a periodic box, so the spheres' images count too.
        for shift in obstacles.periodicity.shifts_around(0.5 * (low + high), |_| true) {
            for sphere in obstacles.spheres {
                let (center, radius) = (sphere.center() + shift, sphere.radius());
                if (center + radius).cmpge(low).all() & (center - radius).cmple(high).all() {
                    room.add(Sphere::new(center, radius));
                }
            }
        }
        room
    }

    pub(super) fn region(&self) -> &'a Region {
        self.region
    }

    fn cells_of(&self, sphere: Sphere) -> impl Iterator<Item = I64Vec3> + use<> {
        let corner = |sign: f64| {
            ((sphere.center() + sign * sphere.radius() - self.corner) / self.cell).floor().as_i64vec3()
        };
        let (low, high) = (corner(-1.0), corner(1.0));
        (low.z..=high.z).flat_map(move |z| {
            (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| I64Vec3::new(x, y, z)))
        })
    }

    fn add(&mut self, sphere: Sphere) {
        if sphere.radius() > HUGE * self.cell {
            return self.huge.push(sphere);
        }
        for cell in self.cells_of(sphere) {
            self.cells.entry(cell).or_default().push(sphere);
        }
    }

    /// Whether a sphere lies wholly in the region and overlaps nothing.
    pub(super) fn is_free(&self, sphere: Sphere, query: &mut SurfaceQuery) -> bool {
        self.region.holds(sphere.center(), sphere.radius()) && self.is_clear(sphere, query)
    }

    /// Whether a sphere overlaps nothing.
    pub(super) fn is_clear(&self, sphere: Sphere, query: &mut SurfaceQuery) -> bool {
        let (center, radius) = (sphere.center(), sphere.radius() * (1.0 - ROUNDING));
        let overlaps =
            |other: &Sphere| center.distance_squared(other.center()) < (radius + other.radius()).powi(2);
        let in_cell = |cell| self.cells.get(&cell).is_some_and(|spheres| spheres.iter().any(overlaps));
        if self.huge.iter().any(overlaps) || (!self.cells.is_empty() && self.cells_of(sphere).any(in_cell)) {
            return false;
        }
        self.obstacles.surfaces.query(
            Sphere::new(self.obstacles.periodicity.wrap(center), radius),
            DVec3::ZERO,
            0.0,
            query,
        );
        query.contacts().iter().all(|contact| contact.separation().gap() >= 0.0)
    }

    /// Tries random places for a sphere, and takes the first that is free. Also returns how many it tried.
    pub(crate) fn throw(&mut self, radius: f64, random: RandomStream, tries: u64) -> Option<(Sphere, u64)> {
        let mut query = std::mem::take(&mut self.query);
        let found = (1..=tries)
            .map(|throw| (Sphere::new(self.region.sample(random.in_cube(throw), radius), radius), throw))
            .find(|&(sphere, _)| self.is_free(sphere, &mut query));
        self.query = query;
        found.inspect(|&(sphere, _)| self.add(sphere))
    }
}
