//! What follows a step's solve: tracked sums, the list of contacts, and the move.

use conestep_math::DVec3;
use conestep_math::glam::Vec3;

use super::layout::{LoadedContact, Stage, flag};
use super::{Contact, Engine};
use crate::GpuError;
use crate::body::NONE;

/// One tracked body's sums, as in `links/tracking`: 16 copies of six numbers, each of three words.
pub(super) type TrackedSums = [[[u32; 3]; 6]; 16];
const COUNTS_PER_IMPULSE: f64 = (1u64 << 40) as f64;
/// The loaded contacts of so many links are fetched at a time.
const LINKS_PER_FETCH: u32 = 1 << 17;

impl Engine {
    /// Adds the contacts' impulses to the tracked sums, unless the solve was positional, and moves the bodies. In a
    /// periodic box, returns the greatest speed along each axis, m/s.
    pub fn integrate(&mut self) -> Result<DVec3, GpuError> {
        self.commands.stage("integration");
        if !(self.tracked.is_empty() || self.has(flag::POSITIONAL)) {
            self.for_each(("links/tracking", "track"), self.links.count());
            self.for_each(("links/tracking", "track_blows"), self.recorded_blows());
        }
        self.for_bodies(("step/integrate", "integrate"));
        let counters = self.count_soundly()?;
        self.links.are_listed &= counters.unlisted == 0;
        self.drift += f64::from(f32::from_bits(counters.drift));
        Ok(self.units.metres(counters.speeds.map(f32::from_bits)) / self.units.time)
    }

    /// The contacts' impulse on a tracked body since the last call, and their angular impulse about its origin.
    pub fn take_tracked(&mut self, group: u32) -> Result<[DVec3; 2], GpuError> {
        let Ok(index) = self.tracked.binary_search(&group) else { return Ok([DVec3::ZERO; 2]) };
        let ticket = self.commands.request::<TrackedSums>(&self.buffers.tracked_sums, index..index + 1);
        self.commands.clear::<TrackedSums>(&self.buffers.tracked_sums, index..index + 1);
        self.commands.wait()?;
        Ok(self.total(&self.commands.take(ticket)[0]))
    }

    /// What [`Engine::take_tracked`] would give for each tracked group.
    pub fn tracked_so_far(&mut self) -> Result<Vec<(u32, [DVec3; 2])>, GpuError> {
        let sums = self.commands.read::<TrackedSums>(&self.buffers.tracked_sums, 0..self.tracked.len())?;
        Ok(self.tracked.iter().zip(&sums).map(|(&group, copies)| (group, self.total(copies))).collect())
    }

    fn total(&self, copies: &TrackedSums) -> [DVec3; 2] {
        let whole = |[low, middle, high]: [u32; 3]| {
            i128::from(high as i32) << 64 | i128::from(middle) << 32 | i128::from(low)
        };
        let part = |part: usize| {
            copies.iter().map(|copy| whole(copy[part])).sum::<i128>() as f64 / COUNTS_PER_IMPULSE
        };
        let [impulse, angular] =
            [[0, 1, 2], [3, 4, 5]].map(|parts| DVec3::from_array(parts.map(part)) * self.units.impulse());
        [impulse, angular * self.units.length]
    }

    /// The last solve's loaded contacts, and then each point of the recorded blows, before the bodies are moved.
    pub fn contacts(&mut self) -> Result<Vec<Contact>, GpuError> {
        let (mut contacts, links) = (Vec::new(), self.links.count());
        for first in (0..links).step_by(LINKS_PER_FETCH as usize) {
            self.list("list_contacts", [first, LINKS_PER_FETCH.min(links - first)], &mut contacts)?;
        }
        if self.recorded_blows() > 0 {
            self.list("list_blows", [0, self.recorded_blows()], &mut contacts)?;
        }
        Ok(contacts)
    }

    fn list(
        &mut self,
        kernel: &'static str,
        [first, count]: [u32; 2],
        contacts: &mut Vec<Contact>,
    ) -> Result<(), GpuError> {
        loop {
            self.run(("links/network", kernel), count, Stage { first, count, ..self.stage });
            let found = self.count()?.listed as usize;
            if found <= self.buffers.loaded_contacts.capacity::<LoadedContact>() {
                let mut listed =
                    self.commands.read::<LoadedContact>(&self.buffers.loaded_contacts, 0..found)?;
                listed.sort_unstable_by_key(|contact| (contact.link, contact.number));
                contacts.extend(listed.iter().map(|contact| self.contact(contact)));
                return Ok(());
            }
            self.commands.reserve::<LoadedContact>(&mut self.buffers.loaded_contacts, found);
        }
    }

    fn contact(&self, listed: &LoadedContact) -> Contact {
        let (units, wall) = (&self.units, (listed.wall[0] != NONE).then_some(listed.wall));
        let levers = [listed.first_lever, listed.second_lever].map(|lever| units.metres(lever));
        let first = if wall.is_some() { listed.first.into() } else { self.roster.entry(listed.first).id };
        Contact {
            bodies: [first, self.roster.entry(listed.second).id],
            point: units.periodicity.wrap(units.center(&listed.place) + levers[1]),
            normal: Vec3::from(listed.normal).as_dvec3(),
            impulse: Vec3::from(listed.impulse).as_dvec3() * units.impulse(),
            levers,
            wall,
        }
    }
}
