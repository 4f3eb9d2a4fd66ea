//! The free space in a region.

use std::collections::HashMap;

use conestep_cluster::{Cover, Team};
use conestep_collision::{Collider, Sphere};
use conestep_math::glam::I64Vec3;
use conestep_math::{DVec3, RandomStream};

use super::{Obstacles, Solid};
use crate::Region;

/// A body more than this many cells in radius is not binned. Nor is a vessel, which matters to all.
const HUGE: f64 = 4.0;

/// A region, and what stands in it. On several ranks each knows a part of that, and they vote on what is free.
pub struct Room<'a> {
    region: &'a Region,
    obstacles: Obstacles<'a>,
    corner: DVec3,
    /// The edge of a cell, m: the diameter of the largest sphere to be placed.
    cell: f64,
    solids: Vec<Solid<'a>>,
    /// Each solid is in every cell that the box round its ball overlaps. The map is never iterated.
    cells: HashMap<I64Vec3, Vec<usize>>,
    huge: Vec<usize>,
    collider: Collider,
    team: Team,
    thrown: usize,
}

impl<'a> Room<'a> {
    pub fn new(region: &'a Region, largest_radius: f64, obstacles: Obstacles<'a>) -> Self {
        let (solids, cells, huge, collider) = Default::default();
        let (corner, cell) = (region.bounds()[0], 2.0 * largest_radius);
        let mut room = Self {
            region,
            obstacles,
            corner,
            cell,
            solids,
            cells,
            huge,
            collider,
            team: obstacles.team(),
            thrown: 0,
        };
        obstacles.within(region.bounds()).for_each(|(_, solid)| room.add(solid));
        room
    }

    /// Collective. A room that can tell by itself what is free within a box.
    pub(super) fn near(
        region: &'a Region,
        largest_radius: f64,
        obstacles: Obstacles<'a>,
        part: [DVec3; 2],
    ) -> Self {
        let (mut room, [low, high]) = (Self::new(region, largest_radius, obstacles), region.bounds());
        let borrowed = obstacles.borrow(Cover::of_box(part, obstacles.periods()));
        for shift in obstacles.periodicity.shifts_around(0.5 * (low + high), |_| true) {
            let images = borrowed.iter().map(|solid| solid.at(solid.sphere.center() + shift));
            images.filter(|image| image.reaches([low, high])).for_each(|image| room.add(image));
        }
        room
    }

    pub(super) fn team(&self) -> &Team {
        &self.team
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

    pub(super) fn add(&mut self, solid: Solid<'a>) {
        let index = self.solids.len();
        self.solids.push(solid);
        if solid.sphere.radius() > HUGE * self.cell || solid.is_vessel() {
            return self.huge.push(index);
        }
        for cell in self.cells_of(solid.sphere) {
            self.cells.entry(cell).or_default().push(index);
        }
    }

    /// Whether a sphere lies wholly in the region and overlaps nothing.
    pub(super) fn is_free(&self, sphere: Sphere, collider: &mut Collider) -> bool {
        self.region.holds(sphere.center(), sphere.radius()) && self.is_clear(&Solid::ball(sphere), collider)
    }

    /// Whether a grain overlaps nothing, and is on the right side of each closed surface.
    pub(super) fn is_clear(&self, grain: &Solid, collider: &mut Collider) -> bool {
        let mut meets =
            |others: &Vec<usize>| others.iter().any(|&other| grain.overlaps(&self.solids[other], collider));
        let is_taken = meets(&self.huge)
            || (!self.cells.is_empty()
                && self.cells_of(grain.sphere).filter_map(|cell| self.cells.get(&cell)).any(meets));
        let wrapped = || grain.at(self.obstacles.periodicity.wrap(grain.sphere.center()));
        !is_taken && !self.obstacles.walls_cross(&wrapped(), collider) && self.obstacles.allow(grain)
    }

    /// Collective. The heights of evenly spread points that no solid covers, and the volume that each stands for, m³.
    pub(super) fn free_points(&self) -> (Vec<f64>, f64) {
        let points: Vec<DVec3> = self.region.samples().filter(|&point| self.region.contains(point)).collect();
        let mut collider = Collider::new();
        let is_free =
            |&point: &DVec3| self.is_clear(&Solid::ball(Sphere::new(point, 1e-4 * self.cell)), &mut collider);
        let are_free: Vec<bool> = points.iter().map(is_free).collect();
        let are_free = self.team.reduce(are_free, |a, b| a.into_iter().zip(b).map(|(a, b)| a & b).collect());
        let heights = points.iter().zip(are_free).filter(|point| point.1).map(|point| point.0.z).collect();
        (heights, self.region.volume() / points.len().max(1) as f64)
    }

    /// Collective. The volume that no solid takes up, m³.
    pub fn free_volume(&self) -> f64 {
        let (heights, each) = self.free_points();
        heights.len() as f64 * each
    }

    /// Collective. Tries random places for a sphere, and takes the first that is free. Also returns how many it tried.
    /// The ranks take turns at remembering it.
    pub fn throw(&mut self, radius: f64, random: RandomStream, tries: u64) -> Option<(Sphere, u64)> {
        let mut collider = std::mem::take(&mut self.collider);
        let found = (1..=tries)
            .map(|throw| (Sphere::new(self.region.sample(random.in_cube(throw), radius), radius), throw))
            .find(|&(sphere, _)| !self.team.any(!self.is_free(sphere, &mut collider)));
        self.collider = collider;
        let (sphere, _) = found?;
        if self.thrown % self.team.size() == self.team.rank() {
            self.add(Solid::ball(sphere));
        }
        self.thrown += 1;
        found
    }
}
