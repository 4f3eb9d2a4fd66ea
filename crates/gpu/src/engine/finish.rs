//! What follows a step's solve: tracked sums, the list of contacts, and the move.

use conestep_math::DVec3;
use conestep_math::glam::{Quat, Vec3};

use super::layout::{ListedPush, LoadedContact, Stage, flag};
use super::{BodyPush, Contact, Engine, Moved};
use crate::GpuError;
use crate::body::NONE;

/// One tracked body's sums, as in `manifolds/tracking`: 16 copies of six numbers, each of three words.
pub(super) type TrackedSums = [[[u32; 3]; 6]; 16];
const COUNTS_PER_IMPULSE: f64 = (1u64 << 40) as f64;
/// The loaded contacts of so many manifolds are fetched at a time.
const MANIFOLDS_PER_FETCH: u32 = 1 << 17;

impl Engine {
    /// Sums the contacts' impulses on the tracked bodies, unless the solve was positional, and moves the bodies.
    pub fn integrate(&mut self) -> Result<Moved, GpuError> {
        self.commands.stage("integration");
        let sums = (!(self.tracked.is_empty() || self.has(flag::POSITIONAL))).then(|| {
            self.for_each(("manifolds/tracking", "track"), self.manifolds.count());
            self.for_each(("manifolds/tracking", "track_blows"), self.recorded_blows());
            let ticket =
                self.commands.request::<TrackedSums>(&self.buffers.tracked_sums, 0..self.tracked.len());
            self.commands.clear::<TrackedSums>(&self.buffers.tracked_sums, 0..self.tracked.len());
            ticket
        });
        self.for_bodies(("step/integrate", "integrate"));
        let counters = self.count_soundly()?;
        self.manifolds.are_listed &= counters.unlisted == 0;
        self.drift += f64::from(f32::from_bits(counters.drift));
        let sums = sums.map(|ticket| self.commands.take(ticket)).unwrap_or_default();
        Ok(Moved {
            greatest_speeds: self.units.metres(counters.speeds.map(f32::from_bits)) / self.units.time,
            tracked: self
                .tracked
                .iter()
                .zip(&sums)
                .map(|(&group, copies)| (group, self.total(copies)))
                .collect(),
        })
    }

    /// What each loaded contact and each blow does to the [merged](super::Group::is_merged) bodies, before they are
    /// moved. The order repeats.
    pub fn pushes_on_merged(&mut self) -> Result<Vec<BodyPush>, GpuError> {
        if !self.has_merged {
            return Ok(Vec::new());
        }
        let mut listed = loop {
            self.for_each(("manifolds/tracking", "list_pushes"), self.manifolds.count());
            self.for_each(("manifolds/tracking", "list_pushes_of_blows"), self.recorded_blows());
            match self.count()?.listed as usize {
                0 => return Ok(Vec::new()),
                found if found <= self.buffers.listed_pushes.capacity::<ListedPush>() => {
                    break self.commands.read::<ListedPush>(&self.buffers.listed_pushes, 0..found)?;
                }
                found => self.commands.reserve::<ListedPush>(&mut self.buffers.listed_pushes, found),
            }
        };
        listed.sort_unstable_by_key(|push| (push.is_blow, push.manifold, push.number, push.group));
        let (units, vector) = (&self.units, |parts| Vec3::from(parts).as_dvec3());
        let push = |listed: &ListedPush| BodyPush {
            group: listed.group,
            rotation: Quat::from_array(listed.rotation).as_dquat().normalize(),
            lever: units.metres(listed.lever),
            outward: vector(listed.outward),
            impulses: [vector(listed.impulse), units.metres(listed.angular_impulse)]
                .map(|it| it * units.impulse()),
        };
        Ok(listed.iter().map(push).collect())
    }

    fn total(&self, copies: &TrackedSums) -> [DVec3; 2] {
        let whole = |[low, middle, high]: [u32; 3]| {
            i128::from(high as i32) << 64 | i128::from(middle) << 32 | i128::from(low)
        };
        let part = |part: usize| {
            copies.iter().map(|copy| whole(copy[part])).sum::<i128>() as f64
                / (COUNTS_PER_IMPULSE * f64::from(self.stage.parts))
        };
        let [impulse, angular] =
            [[0, 1, 2], [3, 4, 5]].map(|parts| DVec3::from_array(parts.map(part)) * self.units.impulse());
        [impulse, angular * self.units.length]
    }

    /// The last solve's loaded contacts, and then each point of the recorded blows, before the bodies are moved.
    pub fn contacts(&mut self) -> Result<Vec<Contact>, GpuError> {
        let (mut contacts, manifolds) = (Vec::new(), self.manifolds.count());
        for first in (0..manifolds).step_by(MANIFOLDS_PER_FETCH as usize) {
            self.list("list_contacts", [first, MANIFOLDS_PER_FETCH.min(manifolds - first)], &mut contacts)?;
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
            self.run(("manifolds/network", kernel), count, Stage { first, count, ..self.stage });
            let found = self.count()?.listed as usize;
            if found <= self.buffers.loaded_contacts.capacity::<LoadedContact>() {
                let mut listed =
                    self.commands.read::<LoadedContact>(&self.buffers.loaded_contacts, 0..found)?;
                listed.sort_unstable_by_key(|contact| (contact.manifold, contact.number));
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
