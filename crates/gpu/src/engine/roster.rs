//! What the host knows of each body on the device, and how it makes a whole body of that and a state.

use std::sync::Arc;

use conestep_math::glam::Quat;
use conestep_math::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::Body;
use crate::GpuError;
use crate::body::{Motion, Place};
use crate::device::Download;
use crate::units::Units;

/// What no step changes, to all its digits.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) id: u64,
    group: u32,
    radius: f64,
    mass: f64,
    moment: f64,
}

/// By *handle*: a 32-bit number that a body keeps on the device, and that is used again once the body has gone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Roster {
    /// Snapshots share it.
    entries: Arc<Vec<Entry>>,
    spare: Vec<u32>,
    /// The least and the greatest mass so far.
    masses: Option<[f64; 2]>,
}

impl Roster {
    pub(super) fn len(&self) -> usize {
        self.entries.len() - self.spare.len()
    }

    /// Whether these handles, and its own spare ones, have entries.
    pub(super) fn has_all(&self, handles: &[u32]) -> bool {
        let count = self.entries.len();
        self.spare.len() <= count
            && handles.iter().chain(&self.spare).all(|&handle| (handle as usize) < count)
    }

    pub(super) fn entry(&self, handle: u32) -> &Entry {
        &self.entries[handle as usize]
    }

    /// m.
    pub(super) fn radius(&self, handle: u32) -> f64 {
        self.entry(handle).radius
    }

    /// Each body's id, with its handle.
    pub(super) fn handles(&self) -> impl Iterator<Item = (u64, u32)> {
        let mut is_spare = vec![false; self.entries.len()];
        self.spare.iter().for_each(|&handle| is_spare[handle as usize] = true);
        self.entries.iter().map(|entry| entry.id).zip(0..).filter(move |it| !is_spare[it.1 as usize])
    }

    pub(super) fn add(&mut self, &Body { id, group, radius, mass, moment, .. }: &Body) -> u32 {
        let (entries, entry) = (Arc::make_mut(&mut self.entries), Entry { id, group, radius, mass, moment });
        self.masses = Some(self.masses.map_or([mass; 2], |[least, most]| [least.min(mass), most.max(mass)]));
        let handle = self.spare.pop().unwrap_or(entries.len() as u32);
        entries.resize(entries.len().max(handle as usize + 1), entry);
        entries[handle as usize] = entry;
        handle
    }

    pub(super) fn remove(&mut self, handle: u32) {
        self.spare.push(handle);
    }

    pub(super) fn mass_ratio(&self) -> f64 {
        self.masses.map_or(1.0, |[least, most]| most / least)
    }

    /// Every body in order of id, with NaN for all that only the device knows.
    pub(super) fn unread_bodies(&self) -> Vec<Body> {
        let body = |&Entry { id, group, radius, mass, moment }: &Entry| {
            let ([center, velocity, spin], rotation) = ([DVec3::NAN; 3], DQuat::NAN);
            Body { id, group, center, radius, rotation, velocity, spin, mass, moment }
        };
        let mut bodies: Vec<Body> = self.handles().map(|it| body(self.entry(it.1))).collect();
        bodies.sort_unstable_by_key(|body| body.id);
        bodies
    }

    pub(super) fn body(&self, units: &Units, handle: u32, state: (&Place, [f32; 4], &Motion)) -> Body {
        let (&Entry { id, radius, mass, moment, .. }, (place, rotation, motion)) =
            (self.entry(handle), state);
        Body {
            id,
            group: place.group,
            center: units.periodicity.wrap(units.center(place)),
            radius,
            rotation: Quat::from_array(rotation).as_dquat().normalize(),
            velocity: units.metres(motion.velocity) / units.time,
            spin: units.metres(motion.rim) / (radius * units.time),
            mass,
            moment,
        }
    }
}

/// A body's masses, with this velocity and angular velocity, in the device's units.
pub(super) fn motion_of(body: &Body, [velocity, spin]: [DVec3; 2], units: &Units) -> Motion {
    Motion {
        velocity: units.vector(velocity * units.time),
        inverse_mass: (units.mass / body.mass) as f32,
        rim: units.vector(spin * (body.radius * units.time)),
        inverse_rim_mass: (units.mass * body.radius * body.radius / body.moment) as f32,
    }
}

/// All bodies as they were at one moment, on their way to the host while the device goes on.
#[derive(Debug)]
pub struct Snapshot {
    pub(super) roster: Roster,
    pub(super) units: Units,
    pub(super) places: Download<Place>,
    pub(super) rotations: Download<[f32; 4]>,
    pub(super) motions: Download<Motion>,
    pub(super) handles: Download<u32>,
}

impl Snapshot {
    /// The bodies, in order of id. Any thread may wait for them.
    pub fn wait(self) -> Result<Vec<Body>, GpuError> {
        let (places, rotations) = (self.places.wait()?, self.rotations.wait()?);
        let (motions, handles) = (self.motions.wait()?, self.handles.wait()?);
        let mut slots: Vec<usize> = (0..places.len()).filter(|&slot| places[slot].radius > 0.0).collect();
        slots.sort_by_cached_key(|&slot| self.roster.entry(handles[slot]).id);
        let body = |slot: usize| {
            self.roster.body(&self.units, handles[slot], (&places[slot], rotations[slot], &motions[slot]))
        };
        Ok(slots.into_iter().map(body).collect())
    }
}
