//! Places grains in their regions, overlapping nothing, and checks the places of the bodies that are given theirs.
//!
//! Grains go on randomly chosen sites of a lattice, each shaken within the room that it has. Every
//! draw is a function of the seed and the site, so the result does not depend on any order of
//! work. Where no lattice fits, as with a wide range of sizes, they are packed as for a dense start.
//! Where that fails too, as among grains that are there already, they are thrown in one by one,
//! largest first.
//!
//! On several ranks, each makes a part. All but a packed bed come out the same on any number of them. Only
//! throwing needs a list of all the grains on each.

mod buried;
mod crowding;
mod dense;
mod enclosures;
mod lattice;
mod room;
mod solid;
mod stack;
mod unbury;

use std::f64::consts::PI;
use std::ops::Range;

use conestep_collision::Sphere;
use conestep_collision::template::Template;
use conestep_math::{DQuat, RandomStream, sphere_volume};

use crate::Region;
use crate::grading::Grading;

pub use buried::Burial;
pub use crowding::check_crowding;
pub use dense::{Misfit, pack};
pub use enclosures::{Enclosures, Scenery};
pub use room::Room;
pub use solid::{Obstacles, Solid, Surroundings};
pub use stack::Stack;

/// No arrangement of equal spheres fills more of space than this.
pub const DENSEST_PACKING: f64 = 0.7405;
/// Throwing grains in at random jams well below this share of the region.
const DENSEST_THROWN: f64 = 0.6;
/// Throws for any one grain, and on average, before the region counts as full.
const THROWS_FOR_ONE: u64 = 20_000;
const THROWS_ON_AVERAGE: u64 = 200;

/// Grains of one group that are to be placed.
#[derive(Clone, Debug)]
pub struct Request {
    pub grading: Grading,
    pub template: Option<Template>,
    /// A grain's volume over its cubed radius.
    pub fullness: f64,
    /// Of every grain, unless they are turned at random.
    pub rotation: Option<DQuat>,
    pub random: RandomStream,
}

/// Where a grain goes: its ball about its centre of mass, and its rotation.
pub type Spot = (Sphere, DQuat);

impl Request {
    pub fn count(&self) -> u64 {
        self.grading.count()
    }

    /// The volume of all the grains, m³.
    pub fn volume(&self) -> f64 {
        self.fullness * self.grading.cubes()
    }

    /// Those of the grains with these numbers.
    fn radii(&self, numbers: Range<u64>) -> Vec<f64> {
        self.grading.shuffled(self.random.branch(0), numbers)
    }

    /// The rotation of the grain with this number. All rotations are equally likely.
    pub fn rotation_of(&self, number: u64) -> DQuat {
        let at_random = || {
            let draw = self.random.branch(5).in_cube(number);
            let [(x, y), (z, w)] = [draw.x, draw.y].map(|turn| libm::sincos(PI * turn));
            let [a, b] = [1.0 + draw.z, 1.0 - draw.z].map(|twice| (0.5 * twice).sqrt());
            DQuat::from_xyzw(a * x, a * y, b * z, b * w)
        };
        self.rotation.or_else(|| self.template.is_some().then(at_random)).unwrap_or(DQuat::IDENTITY)
    }
}

fn largest_radius(requests: &[Request]) -> f64 {
    requests.iter().map(|request| request.grading.range()[1]).fold(0.0, f64::max)
}

/// Places groups that share a region, mixed. Returns each group's grains, or `None` if they do not fit.
pub fn scatter(requests: &[Request], region: &Region, obstacles: Obstacles) -> Option<Vec<Vec<Spot>>> {
    let largest = largest_radius(requests);
    let balls = match lattice::place(requests, largest, region, obstacles) {
        Some(balls) => balls,
        None => match pack(requests, region, None, obstacles) {
            Ok(spots) => return Some(spots),
            Err(_) => throw_in(requests, &mut Room::new(region, largest, obstacles))?,
        },
    };
    let turn = |(request, balls): (&Request, Vec<Sphere>)| {
        let (first, _) = obstacles.team().count_before(balls.len() as u64);
        balls.into_iter().zip(first..).map(|(ball, number)| (ball, request.rotation_of(number))).collect()
    };
    Some(requests.iter().zip(balls).map(turn).collect())
}

fn throw_in(requests: &[Request], room: &mut Room) -> Option<Vec<Vec<Sphere>>> {
    let balls = sphere_volume(1.0) * requests.iter().map(|request| request.grading.cubes()).sum::<f64>();
    if balls > DENSEST_THROWN * room.region().volume() {
        return None;
    }
    let mut grains: Vec<(f64, usize, u64)> = (requests.iter().enumerate())
        .flat_map(|(group, request)| {
            request
                .radii(0..request.count())
                .into_iter()
                .zip(0..)
                .map(move |(radius, number)| (radius, group, number))
        })
        .collect();
    grains.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut budget = THROWS_ON_AVERAGE * grains.len() as u64 + THROWS_FOR_ONE;
    let mut placed = vec![Vec::new(); requests.len()];
    let shares: Vec<_> = requests.iter().map(|request| room.team().share_of(request.count())).collect();
    let mut counts = vec![0; requests.len()];
    for (radius, group, number) in grains {
        let random = requests[group].random.branch(1).branch(number);
        let (sphere, throws) = room.throw(radius, random, budget.min(THROWS_FOR_ONE))?;
        budget -= throws;
        placed[group].extend(shares[group].contains(&counts[group]).then_some(sphere));
        counts[group] += 1;
    }
    Some(placed)
}
