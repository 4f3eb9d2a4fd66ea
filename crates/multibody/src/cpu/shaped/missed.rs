//! The contacts of shapes that the bodies' final motions call for, and that their expected ones did not.

use conestep_collision::{Collider, Separation, Touch};
use conestep_math::DVec3;
use conestep_solver::ContactGroup;
use conestep_solver::tuning::{LAG_TOLERATED, MOST_LOOKS_AHEAD, NOTABLE_LAG, TURNED_BACK, TURNED_IN};

use super::{Encounter, Encounters, Shapes, Sides};
use crate::cpu::assemble::Notes;
use crate::cpu::maker::{Site, point_velocity};
use crate::cpu::missed::{Motions, overlap_after, tolerated};

impl Shapes<'_> {
    /// Adds the contacts that the nodes' motions call for. Returns whether any of them matters.
    pub(in crate::cpu) fn add_missed(
        &self,
        collider: &mut Collider,
        group: &mut ContactGroup,
        notes: &mut Notes,
        motions: Motions,
    ) -> bool {
        let mut matters = false;
        for number in 0..notes.encounters.list.len() {
            let Encounter { slots, axis, closing, movement, .. } = notes.encounters.list[number];
            let sides = self.sides(slots);
            // What is looked at for the sake of others must come out as it did.
            if movement > 0.0
                && [closing, movement] == [sides.relative.closing(axis), sides.relative.movement()]
            {
                continue;
            }
            let is_tumbling = sides.relative.lag() > NOTABLE_LAG * sides.relative.size();
            matters |= self.look_again(&sides, number, collider, group, notes)
                || (is_tumbling
                    && (motions == Motions::Solved
                        || self.is_clear(&sides, &notes.encounters, number, group))
                    && self.look_ahead(&sides, number, collider, group, notes));
        }
        matters
    }

    /// Adds the touches that are new, if the motion has used up the gap of what was left out. Says whether any matters.
    #[inline]
    fn look_again(
        &self,
        sides: &Sides,
        number: usize,
        collider: &mut Collider,
        group: &mut ContactGroup,
        notes: &mut Notes,
    ) -> bool {
        /// A point within this share of the size of a contact, with a like normal, is that contact.
        const SAME_POINT: f64 = 0.01;
        const SAME_NORMAL: f64 = 0.999;
        let (stage, encounter) = (&self.maker.stage, &mut notes.encounters.list[number]);
        let (size, is_new) = (sides.relative.size(), encounter.free == f32::NEG_INFINITY);
        let tolerated = tolerated(stage, size) + LAG_TOLERATED * sides.relative.lag();
        encounter.closing = sides.relative.closing(encounter.axis);
        encounter.movement = sides.relative.movement();
        if !is_new & (f64::from(encounter.closing - encounter.free.max(0.0)) <= tolerated) {
            return false;
        }
        let origins = self.look(sides, stage.least_margin * size, encounter.axis, collider);
        encounter.note_free(collider);
        encounter.closing = sides.relative.closing(encounter.axis);
        encounter.fresh = 0.0;
        let (encounter, mut matters) = (*encounter, false);
        for touch in collider.touches() {
            let site = self.site(sides, origins, touch);
            let (levers, separation) = (site.levers.unwrap_or_default(), site.separation);
            let is_known = |index: usize| {
                group.contacts()[index].normal().dot(separation.normal()) > SAME_NORMAL
                    && group.levers(index).is_some_and(|old| old[1].distance(levers[1]) < SAME_POINT * size)
            };
            if !notes.encounters.contacts(&encounter).any(is_known) {
                let moved =
                    |slot: usize, lever| point_velocity(&self.maker.nodes[slot], lever) * stage.model.step;
                let first = sides.first.map_or(touch.surface_travel(), |first| moved(first, levers[0]));
                matters |= overlap_after(separation, moved(sides.second, levers[1]) - first) > tolerated;
                self.push(&site, [DVec3::ZERO; 2], number, group, notes);
            }
        }
        matters
    }

    /// Whether straight lines would keep the two sides of an encounter out of each other.
    fn is_clear(&self, sides: &Sides, encounters: &Encounters, number: usize, group: &ContactGroup) -> bool {
        let least = -TURNED_BACK * sides.relative.size() / self.maker.stage.model.step;
        encounters.contacts(&encounters.list[number]).all(|index| {
            let (contact, levers) = (&group.contacts()[index], group.levers(index).unwrap_or_default());
            let at = |slot: usize, side: usize| point_velocity(&self.maker.nodes[slot], levers[side]);
            let first = sides.first.map_or(group.wall_velocity(index), |first| at(first, 0));
            contact.bias() + contact.normal().dot(at(sides.second, 1) - first) > least
        })
    }

    /// A point of a tumbling body leaves the straight line that the solver takes it to move on. This looks where the solved
    /// velocities really end, and adds a contact for the deepest overlap there if that matters. It says whether it did.
    #[cold]
    fn look_ahead(
        &self,
        sides: &Sides,
        number: usize,
        collider: &mut Collider,
        group: &mut ContactGroup,
        notes: &mut Notes,
    ) -> bool {
        let (maker, encounter) = (&self.maker, &notes.encounters.list[number]);
        let (stage, size) = (&maker.stage, sides.relative.size());
        let nearest = notes
            .encounters
            .contacts(encounter)
            .map(|it| notes.encounters.gaps[it])
            .fold(encounter.free, f32::min);
        if encounter.looks_ahead >= MOST_LOOKS_AHEAD
            || f64::from(sides.relative.closing(encounter.axis) - nearest) < TURNED_IN * size
        {
            return false;
        }
        let end = |slot: usize| maker.spheres[slot].center() + maker.travel(slot);
        let second = self.solids.turned(sides.second);
        let first_origin = if let Some(first) = sides.first {
            let (offset, first) =
                (stage.model.periodicity.offset(end(sides.second), end(first)), self.solids.turned(first));
            collider.between_from(&first.placed.shifted(offset), &second.placed, 0.0, None);
            first.origin
        } else {
            collider.pass_through(maker.passed_surfaces(sides.second));
            collider.against(&stage.walls.surfaces, &second.placed.shifted(end(sides.second)), 0.0);
            DVec3::ZERO
        };
        let gap = |touch: &Touch| {
            touch.separation().gap() - touch.separation().normal().dot(touch.surface_travel())
        };
        let deepest = collider.touches().iter().min_by(|a, b| gap(a).total_cmp(&gap(b)));
        let Some(touch) = deepest else { return false };
        let site = self.site(sides, [first_origin, second.origin], touch);
        let impulses = notes.encounters.contacts(encounter).map(|it| group.contacts()[it].impulse().length());
        let approach = maker.hertz(site.first, sides.second, impulses.sum()).map_or(0.0, |it| it.approach());
        if -gap(touch) - maker.dents.of(sides.first, sides.second) - approach <= TURNED_IN * size {
            return false;
        }
        let (levers, normal) = (site.levers.unwrap_or_default(), touch.separation().normal());
        let moved = |slot: usize, lever| point_velocity(&maker.nodes[slot], lever) * stage.model.step;
        let travel =
            moved(sides.second, levers[1]) - sides.first.map_or(DVec3::ZERO, |first| moved(first, levers[0]));
        // The gap from which a straight line would end as the body does.
        let start = touch.separation().gap() - normal.dot(travel) + TURNED_BACK * size + approach;
        let encounter = &mut notes.encounters.list[number];
        (encounter.looks_ahead, encounter.fresh) = (encounter.looks_ahead + 1, 0.0);
        self.push(
            &Site { separation: Separation::new(normal, start), ..site },
            [DVec3::ZERO; 2],
            number,
            group,
            notes,
        );
        true
    }
}
