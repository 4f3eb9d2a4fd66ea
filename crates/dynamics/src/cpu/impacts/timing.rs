//! When, in the step, a contact is struck.
//!
//! Two balls are followed exactly. Any other contact keeps its normal and its levers for the step.

use conestep_math::DVec3;
use conestep_math::lanes::{greater, lesser};
use conestep_solver::tuning::{SLOWEST_BOUNCE, TOUCHING};
use conestep_solver::{Contact, ContactGroup};

use super::blow::Pair;
use super::graph::Place;
use super::paths::{Path, Paths};
use crate::cpu::bodies::Bodies;
use crate::cpu::contacts::builder::{ContactBuilder, Side, levers_of};
use crate::cpu::manifolds::notes::ContactNotes;

/// A blow that is yet to be struck. It holds while neither body's path changes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Due {
    pub(super) place: Place,
    pub(super) first: Option<u32>,
    pub(super) second: u32,
    /// The number of the round after which it was found.
    pub(super) found: u32,
    /// When the two meet, and when they come within touching, as shares of the step.
    pub(super) time: f64,
    pub(super) soonest: f64,
}

impl Due {
    #[inline]
    pub(super) fn slots(&self) -> impl Iterator<Item = usize> + use<> {
        self.first.into_iter().chain([self.second]).map(|slot| slot as usize)
    }
}

/// The step's contacts, and the bodies on their paths.
#[derive(Clone, Copy)]
pub(super) struct Timing<'a> {
    pub(super) builder: ContactBuilder<'a>,
    pub(super) bodies: &'a Bodies,
    pub(super) groups: &'a [ContactGroup],
    pub(super) notes: &'a [ContactNotes],
    pub(super) paths: &'a Paths,
}

/// Two balls on their present lines: the second's centre from the first's is `start + travel × time`. Lengths are metres.
pub(super) struct Passage {
    pub(super) start: DVec3,
    pub(super) travel: DVec3,
    /// The distance at which they touch, less any overlap that they came into the step with.
    pub(super) touching: f64,
    /// When the later of the two lines began, as a share of the step.
    last: f64,
}

pub(super) fn at([linear, angular]: Pair, lever: DVec3) -> DVec3 {
    linear + angular.cross(lever)
}

impl<'a> Timing<'a> {
    #[inline]
    pub(super) fn contact(&self, [group, index]: Place) -> (&'a ContactGroup, usize, &'a Contact) {
        let group = &self.groups[group as usize];
        (group, index as usize, &group.contacts()[index as usize])
    }

    #[inline]
    pub(super) fn first_side(&self, place: Place) -> Side {
        let (_, index, contact) = self.contact(place);
        self.notes[place[0] as usize].first_side(contact, index)
    }

    #[inline(always)]
    pub(super) fn path(&self, slot: usize) -> Path {
        self.paths.of(self.bodies, slot)
    }

    /// The two slots, if the contact is between balls.
    #[inline]
    pub(super) fn balls(&self, place: Place) -> Option<[usize; 2]> {
        let (group, index, contact) = self.contact(place);
        contact.first().filter(|_| group.levers(index).is_none()).map(|first| [first, contact.second()])
    }

    #[inline(always)]
    pub(super) fn passage(&self, slots: [usize; 2]) -> Passage {
        let (model, [a, b]) = (self.builder.context.model, slots.map(|slot| self.builder.spheres[slot]));
        let (offset, first, second) = (
            model.periodicity.offset(a.center(), b.center()),
            self.paths.line(self.bodies, slots[0]),
            self.paths.line(self.bodies, slots[1]),
        );
        let radii = a.radius() + b.radius();
        Passage {
            start: offset - (second.1 - first.1) * model.step,
            travel: (second.0 - first.0) * model.step,
            last: greater(first.2, second.2),
            touching: lesser(offset.length(), radii),
        }
    }

    /// For a contact that keeps its normal: its bias on the present lines, and the speed at which it closes, m/s.
    #[inline]
    pub(super) fn line(&self, place: Place) -> [f64; 2] {
        let (group, index, contact) = self.contact(place);
        let levers = levers_of(group, index, self.builder.spheres);
        let of = |slot: usize, side: usize| {
            let path = self.path(slot);
            [path.late, path.motion()].map(|it| at(it, levers[side]).dot(contact.normal()))
        };
        let of_wall = || [0.0, group.wall_velocity(index).dot(contact.normal())];
        let (first, second) =
            (contact.first().map_or_else(of_wall, |first| of(first, 0)), of(contact.second(), 1));
        [contact.bias().max(0.0) + first[0] - second[0], first[1] - second[1]]
    }

    /// A quick test that most contacts fail, for as long as neither body has a path.
    #[inline(always)]
    pub(super) fn may_be_due(&self, group: &ContactGroup, index: usize) -> bool {
        let contact = &group.contacts()[index];
        let Some(first) = contact.first().filter(|_| group.levers(index).is_none()) else { return true };
        let [a, b] = [
            self.paths.unstruck(self.bodies, first)[0],
            self.paths.unstruck(self.bodies, contact.second())[0],
        ];
        contact.normal().dot(a - b) > greater(contact.bias(), self.builder.context.speed_scale)
    }

    #[inline(always)]
    pub(super) fn due(&self, place: Place, found: u32) -> Option<Due> {
        let step = self.builder.context.model.step;
        let (time, normal, closing) = if let Some(slots) = self.balls(place) {
            let Passage { start, travel, touching, last } = self.passage(slots);
            let (approach, square) = (-start.dot(travel), travel.length_squared());
            let discriminant = approach * approach - square * (start.length_squared() - touching * touching);
            // Most pairs are too slow, or do not meet within the step. One branch for all of that is well predicted.
            let (end, slowest) = (start + travel, self.builder.context.speed_scale * step);
            let is_later = (approach > square) & (end.length_squared() > touching * touching);
            if (approach <= square * last) | (discriminant <= 0.0) | (square <= slowest * slowest) | is_later
            {
                return None;
            }
            let time = ((approach - discriminant.sqrt()) / square).max(0.0);
            let normal = (start + travel * time).normalize_or(self.contact(place).2.normal());
            (time, normal, -normal.dot(travel) / step)
        } else {
            let [bias, closing] = self.line(place);
            ((bias / closing).max(0.0), self.contact(place).2.normal(), closing)
        };
        (time <= 1.0 && closing > self.builder.context.speed_scale)
            .then(|| self.if_struck(place, found, time, normal, closing))?
    }

    /// For a contact that closes at this time and speed, m/s. A slow one is pressed, and not struck.
    fn if_struck(&self, place: Place, found: u32, time: f64, normal: DVec3, closing: f64) -> Option<Due> {
        let ((group, index, contact), builder) = (self.contact(place), &self.builder);
        let (side, second, levers) = (self.first_side(place), contact.second(), group.levers(index));
        let (mut kick, mut faded, mut is_awake, mut response) =
            (0.0, 0.0f64, false, builder.response(side, second));
        for (number, slot) in [contact.first(), Some(second)].into_iter().enumerate() {
            let Some(slot) = slot else { continue };
            let (path, lever) = (self.path(slot), levers.map_or(DVec3::ZERO, |levers| levers[number]));
            kick += [1.0, -1.0][number] * at(path.kick, lever).dot(normal);
            (faded, is_awake) = (faded.max(path.faded), is_awake | path.is_awake);
            if levers.is_some() {
                let arm = lever.cross(normal);
                response += self.bodies.problem.inverse_inertia(slot).map_or(0.0, |it| arm.dot(it * arm));
            }
        }
        // What the last step's impulses hold back is a lasting load, such as a bed's weight or a turn's pull.
        let beside = self.notes[place[0] as usize].manifolds.contacts_beside(index);
        let load: f64 = beside.map(|other| group.contacts()[other].impulse().dot(normal)).sum();
        let held_back = (contact.impulse().dot(normal) * response).max(load * builder.response(side, second));
        let held_back = held_back.max(0.0);
        let (speed, slowest) =
            (closing + kick * (time - 0.5), builder.context.speed_scale.max(kick) + held_back);
        let is_struck = speed > SLOWEST_BOUNCE * slowest
            && speed * speed > 2.0 * response * faded
            && !group.is_preloaded(index)
            && (is_awake || builder.law(side, second).is_struck);
        let slack = TOUCHING * builder.smaller_size(side, second) / (closing * builder.context.model.step);
        let (first, second) = (contact.first().map(|it| it as u32), second as u32);
        is_struck.then_some(Due { place, first, second, found, time, soonest: time - slack })
    }
}
