//! The contacts of shapes that the bodies' final motions call for, and that their expected ones did not.

use conestep_collision::{Collider, Separation, Touch};
use conestep_math::DVec3;
use conestep_math::glam::Vec3;
use conestep_math::lanes::lesser;
use conestep_solver::ContactGroup;
use conestep_solver::tuning::{
    FARTHEST_SHIFT, LAG_TOLERATED, MOST_LOOKS_AHEAD, NOTABLE_LAG, TURNED_BACK, TURNED_IN, TURNED_TOO_FAR,
};

use super::looks::{AT_ONCE, Looks, Moment};
use super::motions::{Relative, Relatives};
use super::notes::ContactNotes;
use super::{Manifold, Manifolds, Shapes, Sides};
use crate::cpu::bodies::NO_SLOT;
use crate::cpu::contacts::builder::{ContactPoint, Side, point_velocity};
use crate::cpu::contacts::closing::{Motions, overlap_after, tolerated};

/// Between rounded bodies, turning leaves at most about so many times the lag.
const ROUNDED_ERROR: f64 = 8.0;

impl Shapes<'_> {
    /// Adds the contacts that the nodes' motions call for. Returns whether any of them matters.
    pub(crate) fn add_missed(
        &self,
        collider: &mut Collider,
        group: &mut ContactGroup,
        notes: &mut ContactNotes,
        motions: Motions,
    ) -> bool {
        let Manifolds { idle, list, suspects, .. } = &mut notes.manifolds;
        if idle.is_empty() && list.is_empty() {
            return false;
        }
        let (mut relatives, mut any_closes) = (Relatives::default(), false);
        for pairs in idle.chunks_mut(AT_ONCE) {
            self.relate(pairs.iter().map(|pair| (pair.slots, pair.axis_and_free.truncate())), &mut relatives);
            for (number, pair) in pairs.iter_mut().enumerate() {
                pair.closing = relatives.get(number).closing;
                any_closes |= pair.closing > pair.axis_and_free.w;
            }
        }
        if any_closes {
            let closing = idle.extract_if(.., |pair| pair.closing > pair.axis_and_free.w);
            list.extend(
                closing.map(|pair| {
                    Manifold::new(pair.slots, pair.axis_and_free.truncate(), pair.axis_and_free.w)
                }),
            );
        }
        // Which manifolds need a look is unpredictable, so they are listed without a branch first.
        let ([mut spent, mut tumbling], mut counts) = (std::mem::take(suspects), [0; 2]);
        spent.resize(list.len(), 0);
        tumbling.resize(list.len(), 0);
        for (first, manifolds) in (0..).step_by(AT_ONCE).zip(list.chunks_mut(AT_ONCE)) {
            self.relate(manifolds.iter().map(|manifold| (manifold.slots, manifold.axis)), &mut relatives);
            for (place, manifold) in manifolds.iter_mut().enumerate() {
                let Relative { size, movement, lag, closing, .. } = relatives.get(place);
                // What is looked at for the sake of others must come out as it did.
                let has_changed = (manifold.movement <= 0.0)
                    | (manifold.closing != closing)
                    | (manifold.movement != movement);
                [manifold.closing, manifold.movement, manifold.size, manifold.lag] =
                    [closing, movement, size, lag];
                let is_spent = (manifold.free == f32::NEG_INFINITY)
                    | (f64::from(closing - manifold.free.max(0.0)) > self.tolerated(manifold));
                (spent[counts[0]], tumbling[counts[1]]) = (first + place as u32, first + place as u32);
                counts[0] += usize::from(has_changed & is_spent);
                counts[1] += usize::from(has_changed & (f64::from(lag) > NOTABLE_LAG * f64::from(size)));
            }
        }
        spent.truncate(counts[0]);
        tumbling.truncate(counts[1]);
        let mut matters = self.look_again(&spent, Moment::Start, &mut relatives, collider, group, notes);
        tumbling.retain(|&number| self.may_turn_in((&notes.manifolds, number as usize), group, motions));
        matters |= self.look_again(&tumbling, Moment::End, &mut relatives, collider, group, notes);
        notes.manifolds.suspects = [spent, tumbling];
        matters
    }

    /// Works out up to [`AT_ONCE`] manifolds, from their slots and axes.
    #[inline(always)]
    fn relate(&self, manifolds: impl ExactSizeIterator<Item = ([u32; 2], Vec3)>, relatives: &mut Relatives) {
        let count = manifolds.len();
        for (number, (slots, axis)) in (0..AT_ONCE).zip(manifolds) {
            relatives.set(number, self.motions(self.ordered(slots)), axis);
        }
        relatives.work_out(count, &self.builder.context);
    }

    #[inline(always)]
    fn sides(&self, manifold: &Manifold) -> Sides {
        Sides::new(self.ordered(manifold.slots), manifold.size, manifold.lag)
    }

    /// Unless some pieces of a manifold's sides overlap by this share of the size, no touch is as deep as [`TURNED_IN`]. Most
    /// searches can prove that at their first try.
    #[inline(always)]
    fn shallow_share(&self, [own, other]: [u32; 2]) -> f64 {
        /// A piece of a wall that rises from another may count as twice as deep as that, and a graze more.
        const AT_SEAMS: f64 = 0.45;
        let template = |slot: u32| self.builder.template(slot as usize);
        let is_plain = |slot: u32| template(slot).is_none_or(|it| it.is_rounded || it.shape.is_convex());
        match other {
            NO_SLOT if template(own).is_some_and(|it| it.shape.is_convex()) => AT_SEAMS * TURNED_IN,
            NO_SLOT => 0.0,
            _ if is_plain(own) && is_plain(other) => TURNED_IN,
            _ => 0.0,
        }
    }

    /// The overlap that is not worth another solve, m.
    #[inline(always)]
    fn tolerated(&self, manifold: &Manifold) -> f64 {
        let (size, lag) = (f64::from(manifold.size), f64::from(manifold.lag));
        tolerated(&self.builder.context, size) + lesser(LAG_TOLERATED * lag, TURNED_IN * size)
    }

    /// Looks at the manifolds with these numbers, and says whether any gains a contact that matters.
    fn look_again(
        &self,
        numbers: &[u32],
        moment: Moment,
        relatives: &mut Relatives,
        collider: &mut Collider,
        group: &mut ContactGroup,
        notes: &mut ContactNotes,
    ) -> bool {
        if numbers.is_empty() {
            return false;
        }
        let (mut matters, mut looks) = (false, Looks::<AT_ONCE>::new());
        for numbers in numbers.chunks(AT_ONCE) {
            for &number in numbers {
                let Manifold { slots, axis, size, .. } = notes.manifolds.list[number as usize];
                let margin = match moment {
                    Moment::Start => self.builder.context.least_margin,
                    Moment::End => -self.shallow_share(slots),
                };
                looks.add(number as usize, self.ordered(slots), margin * f64::from(size), axis);
            }
            self.look_at_each(&mut looks, moment, collider, &mut |number, origins, collider| {
                let (sides, found) = (self.sides(&notes.manifolds.list[number]), (origins, collider));
                let has_gained = match moment {
                    Moment::Start => self.add_new(&sides, number, found, group, notes),
                    Moment::End => self.add_turned_in(&sides, number, found, group, notes),
                };
                if has_gained {
                    // Even if the new contacts change no motion, the end is yet to be looked at.
                    (matters, notes.manifolds.list[number].movement) = (true, 0.0);
                }
            });
            if moment == Moment::Start {
                // Their axes are new.
                let list = &mut notes.manifolds.list;
                self.relate(
                    numbers.iter().map(|&it| (list[it as usize].slots, list[it as usize].axis)),
                    relatives,
                );
                for (place, &number) in numbers.iter().enumerate() {
                    list[number as usize].closing = relatives.get(place).closing;
                }
            }
        }
        matters
    }

    /// Adds the touches that are new, to a manifold whose motion has used up the gap of what was left out. Says whether any
    /// matters.
    #[inline]
    fn add_new(
        &self,
        sides: &Sides,
        number: usize,
        (origins, collider): ([DVec3; 2], &Collider),
        group: &mut ContactGroup,
        notes: &mut ContactNotes,
    ) -> bool {
        /// A point within this share of the size of a contact, with a like normal, is that contact.
        const SAME_POINT: f64 = 0.01;
        const SAME_NORMAL: f64 = 0.999;
        let (context, manifold) = (&self.builder.context, &mut notes.manifolds.list[number]);
        let (size, tolerated) = (sides.size, self.tolerated(manifold));
        manifold.note_free(collider);
        manifold.fresh = 0.0;
        let (manifold, mut matters) = (*manifold, false);
        for touch in collider.touches() {
            let site = sides.site(origins, touch);
            let (levers, separation) = (site.levers.unwrap_or_default(), site.separation);
            let is_known = |index: usize| {
                group.contacts()[index].normal().dot(separation.normal()) > SAME_NORMAL
                    && group.levers(index).is_some_and(|old| old[1].distance(levers[1]) < SAME_POINT * size)
            };
            if !notes.manifolds.contacts(&manifold).any(is_known) {
                let moved = |slot: usize, lever| {
                    point_velocity(&self.builder.nodes[slot], lever) * context.model.step
                };
                let first = sides.first.map_or(touch.surface_travel(), |first| moved(first, levers[0]));
                matters |= overlap_after(separation, moved(sides.second, levers[1]) - first) > tolerated;
                self.push(&site, [DVec3::ZERO; 2], number, group, notes);
            }
        }
        matters
    }

    /// Whether turning could leave the two sides of a manifold much deeper than straight lines would. It is not asked of
    /// motions that break their contacts, nor of a manifold that has just gained some.
    fn may_turn_in(
        &self,
        (manifolds, number): (&Manifolds, usize),
        group: &ContactGroup,
        motions: Motions,
    ) -> bool {
        let (manifold, sides) = (&manifolds.list[number], self.sides(&manifolds.list[number]));
        let size = sides.size;
        let is_rounded = |slot: usize| self.builder.template(slot).is_none_or(|template| template.is_rounded);
        let is_rounded = is_rounded(sides.second) && sides.first.is_none_or(is_rounded);
        let error = sides.lag * if is_rounded { ROUNDED_ERROR } else { TURNED_IN / NOTABLE_LAG };
        if (manifold.movement == 0.0)
            | (manifold.looks_ahead >= MOST_LOOKS_AHEAD)
            | (error < TURNED_IN * size)
        {
            return false;
        }
        let nearest =
            manifolds.contacts(manifold).fold(manifold.free, |least, it| least.min(manifolds.gaps[it]));
        if f64::from(manifold.closing - nearest) <= TURNED_IN * size {
            return false;
        }
        let mut nearest_after = f64::INFINITY;
        for index in manifolds.contacts(manifold) {
            let (contact, levers) = (&group.contacts()[index], group.levers(index).unwrap_or_default());
            let at = |slot: usize, side: usize| point_velocity(&self.builder.nodes[slot], levers[side]);
            let first = sides.first.map_or(group.wall_velocity(index), |first| at(first, 0));
            let after = (contact.bias() + contact.normal().dot(at(sides.second, 1) - first))
                * self.builder.context.model.step;
            nearest_after = lesser(after, nearest_after);
        }
        (motions == Motions::Solved || nearest_after > -TURNED_BACK * size)
            && error - nearest_after.min((manifold.free - manifold.closing).into()) > TURNED_IN * size
    }

    /// A point of a tumbling body leaves the straight line that the solver takes it to move on. Given the touches where the
    /// solved velocities really end, this adds a contact for the deepest overlap there if that matters. It says whether it did.
    fn add_turned_in(
        &self,
        sides: &Sides,
        number: usize,
        (origins, collider): ([DVec3; 2], &Collider),
        group: &mut ContactGroup,
        notes: &mut ContactNotes,
    ) -> bool {
        let (builder, manifold) = (&self.builder, &notes.manifolds.list[number]);
        let (context, size) = (&builder.context, sides.size);
        let gap = |touch: &Touch| {
            touch.separation().gap() - touch.separation().normal().dot(touch.surface_travel())
        };
        let deepest = collider.touches().iter().min_by(|a, b| gap(a).total_cmp(&gap(b)));
        let Some(touch) = deepest else { return false };
        let site = sides.site(origins, touch);
        let impulses = notes.manifolds.contacts(manifold).map(|it| group.contacts()[it].impulse().length());
        let approach =
            builder.hertz(site.first, sides.second, impulses.sum()).map_or(0.0, |it| it.approach());
        let overlap = -gap(touch) - builder.dents.of(sides.first, sides.second) - approach;
        if overlap <= TURNED_IN * size {
            return false;
        }
        let (levers, normal) = (site.levers.unwrap_or_default(), touch.separation().normal());
        let moved = |slot: usize, lever| point_velocity(&builder.nodes[slot], lever) * context.model.step;
        let travel =
            moved(sides.second, levers[1]) - sides.first.map_or(DVec3::ZERO, |first| moved(first, levers[0]));
        // The gap from which a straight line would end as the body does.
        let start = touch.separation().gap() - normal.dot(travel) + TURNED_BACK * size + approach;
        // A contact that starts in overlap would have to add energy. It is moved to where the two have not yet turned so
        // far apart, and so slows their turning instead.
        let turn = |slot: usize| builder.nodes[slot].angular_velocity() * context.model.step;
        let slope = normal.cross(turn(sides.second) - sides.first.map_or(DVec3::ZERO, turn));
        let (direction, steepness) = slope.normalize_and_length();
        let shift = direction * (start.min(0.0) / steepness.max(1e-6)).max(-FARTHEST_SHIFT * size);
        let (mut site, start) = (site, start - slope.dot(shift));
        site.levers = Some(levers.map(|lever| lever + shift));
        if let Side::Wall { lever, .. } = &mut site.first {
            *lever += shift;
        }
        let manifold = &mut notes.manifolds.list[number];
        (manifold.looks_ahead, manifold.fresh) = (manifold.looks_ahead + 1, 0.0);
        notes.manifolds.turn_too_far |=
            manifold.looks_ahead == MOST_LOOKS_AHEAD && overlap > TURNED_TOO_FAR * size;
        self.push(
            &ContactPoint { separation: Separation::new(normal, start), ..site },
            [DVec3::ZERO; 2],
            number,
            group,
            notes,
        );
        true
    }
}
