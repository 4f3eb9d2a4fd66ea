//! Pours grains into a region over time: new ones at a rate, and those that a sink sends back.

use std::collections::VecDeque;

use conestep_beds::grading::cube;
use conestep_beds::placement::{Enclosures, Obstacles, Request, Room, Spot};
use conestep_collision::Sphere;
use conestep_dynamics::free_body::FreeBody;
use conestep_math::DVec3;
use serde::{Deserialize, Serialize};

use crate::Region;
use crate::describe::Rate;

/// A grain that finds no room in this many throws waits for the next step.
const THROWS: u64 = 200;

/// What the grains of one group have in common as they enter the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mould {
    pub(crate) group: usize,
    pub(crate) first_id: u64,
    /// A grain's mass over its cubed radius, kg/m³.
    pub(crate) mass_per_cube: f64,
    pub(crate) velocity: DVec3,
}

impl Mould {
    /// The group's grain with this number. It does not spin.
    pub(crate) fn grain(&self, number: u64, (sphere, rotation): Spot) -> FreeBody {
        FreeBody {
            id: self.first_id + number,
            group: self.group as u32,
            sphere,
            rotation,
            velocity: self.velocity,
            angular_velocity: DVec3::ZERO,
            mass: self.mass_per_cube * cube(sphere.radius()),
            moment: None,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Feed {
    pub(crate) mould: Mould,
    pub(crate) region: Region,
    pub(crate) enclosures: Enclosures,
    pub(crate) request: Request,
    /// `None` if the group was placed at the start.
    pub(crate) rate: Option<Rate>,
    pub(crate) progress: FeedProgress,
}

/// Checkpoints store it as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct FeedProgress {
    poured: u64,
    /// Kilograms.
    poured_mass: f64,
    /// The id and radius of each grain that waits to return.
    pub(crate) returning: VecDeque<(u64, f64)>,
    pub(crate) has_warned: bool,
}

impl Feed {
    /// The number and radius of the next grain that is due.
    fn next_due(&self, time: f64) -> Option<(u64, f64)> {
        let FeedProgress { poured, poured_mass, ref returning, .. } = self.progress;
        if let Some(&(id, radius)) = returning.front() {
            return Some((id - self.mould.first_id, radius));
        }
        let rate = self.rate.filter(|_| poured < self.request.count())?;
        let radius = self.request.grading.in_turn(poured, self.request.random.branch(0));
        let is_due = match rate {
            // Keeps rounding from holding back a grain that is due exactly now.
            Rate::Count(rate) => poured < (rate * time * (1.0 + 4.0 * f64::EPSILON)) as u64,
            // The mass poured is then the nearest possible to the mass due.
            Rate::Mass(rate) => poured_mass + 0.5 * self.mould.mass_per_cube * cube(radius) <= rate * time,
        };
        is_due.then_some((poured, radius))
    }

    /// Whether a checkpoint's progress can be this feed's.
    pub(crate) fn could_reach(&self, progress: &FeedProgress) -> bool {
        let is_own =
            |&(id, radius): &(u64, f64)| id >= self.mould.first_id && radius > 0.0 && radius.is_finite();
        progress.returning.iter().all(is_own)
    }

    pub(crate) fn is_due(&self, time: f64) -> bool {
        self.next_due(time).is_some()
    }

    /// The grains that are due and find room, and whether any that is due found none.
    pub(crate) fn pour(&mut self, time: f64, steps: u64, obstacles: Obstacles) -> (Vec<FreeBody>, bool) {
        let mut grains = Vec::new();
        if !self.is_due(time) {
            return (grains, false);
        }
        let obstacles = obstacles.with_enclosures(&self.enclosures);
        let mut room = Room::new(&self.region, self.request.grading.range()[1], obstacles);
        while let Some((number, radius)) = self.next_due(time) {
            let random = self.request.random.branch(4).branch(number).branch(steps);
            let Some((sphere, _)) = room.throw(radius, random, THROWS) else { return (grains, true) };
            let sphere = Sphere::new(obstacles.periodicity.wrap(sphere.center()), radius);
            let grain = self.mould.grain(number, (sphere, self.request.rotation_of(random.bits(0))));
            if self.progress.returning.pop_front().is_none() {
                self.progress.poured += 1;
                self.progress.poured_mass += grain.mass;
            }
            grains.push(grain);
        }
        (grains, false)
    }
}
