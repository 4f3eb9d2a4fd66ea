//! Pours grains into a region over time: new ones at a rate, and those that a sink sends back.

use std::collections::VecDeque;

use conestep_collision::Sphere;
use conestep_math::DVec3;

use crate::Region;
use crate::placement::{Obstacles, Request, Room};
use crate::state::NewBody;

/// A grain that finds no room in this many throws waits for the next step.
const THROWS: u64 = 200;

#[derive(Clone, Debug)]
pub(crate) struct Feed {
    pub(crate) group: usize,
    pub(crate) region: Region,
    pub(crate) request: Request,
    pub(crate) first_id: u64,
    pub(crate) density: f64,
    pub(crate) velocity: DVec3,
    /// Grains a second; zero if the group was placed at the start.
    pub(crate) rate: f64,
    pub(crate) progress: FeedProgress,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct FeedProgress {
    poured: u64,
    /// The id and radius of each grain that waits to return.
    pub(crate) returning: VecDeque<(u64, f64)>,
    pub(crate) has_warned: bool,
}

impl Feed {
    /// The id and radius of the next grain that is due.
    fn next_due(&self, time: f64) -> Option<(u64, f64)> {
        // Keeps rounding from holding back a grain that is due exactly now.
        let due = ((self.rate * time * (1.0 + 4.0 * f64::EPSILON)) as u64).min(self.request.count);
        let poured = self.progress.poured;
        let fresh = (poured < due).then(|| (self.first_id + poured, self.request.radius_of(poured)));
        self.progress.returning.front().copied().or(fresh)
    }

    /// The grains that are due and find room, and whether any that is due found none.
    pub(crate) fn pour(&mut self, time: f64, steps: u64, obstacles: Obstacles) -> (Vec<NewBody>, bool) {
        let mut grains = Vec::new();
        if self.next_due(time).is_none() {
            return (grains, false);
        }
        let mut room = Room::new(self.region, self.request.radius[1], obstacles);
        while let Some((id, radius)) = self.next_due(time) {
            let random = self.request.random.branch(4).branch(id - self.first_id).branch(steps);
            let Some((sphere, _)) = room.throw(radius, random, THROWS) else { return (grains, true) };
            let sphere = Sphere::new(obstacles.periodicity.wrap(sphere.center()), radius);
            grains.push(NewBody::grain(id, self.group, sphere, self.density, self.velocity));
            if self.progress.returning.pop_front().is_none() {
                self.progress.poured += 1;
            }
        }
        (grains, false)
    }
}
