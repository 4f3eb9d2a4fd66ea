//! Places grains in their regions, overlapping nothing.
//!
//! Grains go on randomly chosen sites of a lattice, each shaken within the room that it has. Every
//! draw is a function of the seed and the site, so the result does not depend on any order of
//! work. Where no lattice fits, as with a wide range of sizes or a region that is already partly
//! full, grains are thrown in one by one, largest first.

mod lattice;
mod room;

use conestep_collision::Sphere;
use conestep_math::{RandomStream, sphere_volume};

use crate::Region;
pub(crate) use room::{Obstacles, Room};

/// No arrangement of equal spheres fills more of space than this.
pub(crate) const DENSEST_PACKING: f64 = 0.7405;
/// Throwing grains in at random jams well below this share of the region.
const DENSEST_THROWN: f64 = 0.6;
/// Throws for any one grain, and on average, before the region counts as full.
const THROWS_FOR_ONE: u64 = 20_000;
const THROWS_ON_AVERAGE: u64 = 200;

/// Grains of one group that are to be placed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub(crate) count: u64,
    /// The least and the greatest radius, m.
    pub(crate) radius: [f64; 2],
    pub(crate) random: RandomStream,
}

impl Request {
    /// The radius of the grain with this number.
    pub(crate) fn radius_of(&self, number: u64) -> f64 {
        let [least, greatest] = self.radius;
        least + (greatest - least) * self.random.branch(0).uniform(number)
    }

    /// The expected volume of all the grains, m³.
    pub(crate) fn volume(&self) -> f64 {
        let [a, b] = self.radius;
        self.count as f64 * sphere_volume(1.0) * (a + b) * (a * a + b * b) / 4.0
    }
}

/// Places groups that share a region, mixed. Returns each group's spheres, or `None` if they do not fit.
pub(crate) fn place(requests: &[Request], region: Region, obstacles: Obstacles) -> Option<Vec<Vec<Sphere>>> {
    let largest = requests.iter().map(|request| request.radius[1]).fold(0.0, f64::max);
    let mut room = Room::new(region, largest, obstacles);
    lattice::place(requests, largest, &room).or_else(|| throw_in(requests, &mut room))
}

fn throw_in(requests: &[Request], room: &mut Room) -> Option<Vec<Vec<Sphere>>> {
    if requests.iter().map(Request::volume).sum::<f64>() > DENSEST_THROWN * room.region().volume() {
        return None;
    }
    let mut grains: Vec<(f64, usize, u64)> = (requests.iter().enumerate())
        .flat_map(|(group, request)| {
            (0..request.count).map(move |number| (request.radius_of(number), group, number))
        })
        .collect();
    grains.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut budget = THROWS_ON_AVERAGE * grains.len() as u64 + THROWS_FOR_ONE;
    let mut placed = vec![Vec::new(); requests.len()];
    for (radius, group, number) in grains {
        let random = requests[group].random.branch(1).branch(number);
        let (sphere, throws) = room.throw(radius, random, budget.min(THROWS_FOR_ONE))?;
        budget -= throws;
        placed[group].push(sphere);
    }
    Some(placed)
}
