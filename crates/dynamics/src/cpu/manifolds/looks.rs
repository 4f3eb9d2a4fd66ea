//! Puts manifolds to the narrow phase, many at a time.

use conestep_collision::{Collider, Pair};
use conestep_math::DVec3;
use conestep_math::glam::Vec3;

use super::Shapes;
use super::solids::Solid;

/// The most manifolds that one call takes.
pub(super) const AT_ONCE: usize = 64;

/// A manifold whose touches are sought.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Look {
    /// The slots of its [sides](super::Sides).
    pub(super) first: Option<u32>,
    pub(super) second: u32,
    /// m.
    pub(super) margin: f64,
    /// The search's first guess, or zero.
    pub(super) axis: Vec3,
}

/// Where the bodies are taken to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    /// As the step starts, with their motions to come.
    Start,
    /// At rest, where their present velocities leave them.
    End,
}

impl<'a> Shapes<'a> {
    /// Visits each look's index, each side's origin from its centre of mass, and the collider with its touches. The order
    /// follows from the bodies' kinds.
    pub(super) fn look_at_each(
        &self,
        looks: &[Look],
        moment: Moment,
        collider: &mut Collider,
        visit: &mut dyn FnMut(usize, [DVec3; 2], &Collider),
    ) {
        let (builder, context, mut room) = (&self.builder, &self.builder.context, [[None; 2]; AT_ONCE]);
        let center = |slot: usize| {
            builder.spheres[slot].center()
                + if moment == Moment::End { builder.travel(slot) } else { DVec3::ZERO }
        };
        let (mut pairs, mut owners, mut count) = (None, [(0, [&DVec3::ZERO; 2]); AT_ONCE], 0);
        for (index, (look, [first_room, second_room])) in looks.iter().zip(&mut room).enumerate() {
            let slot = look.second as usize;
            let second = self.solid_at(slot, moment, second_room);
            let Some(first) = look.first.map(|first| first as usize) else {
                collider.pass_through_as(builder.groups[slot], builder.passed_surfaces(slot));
                collider.set_drift(if moment == Moment::End { DVec3::ZERO } else { context.drift });
                collider.against(&context.walls.surfaces, &second.placed.shifted(center(slot)), look.margin);
                visit(index, [DVec3::ZERO, second.origin], collider);
                continue;
            };
            let shift = context.model.periodicity.offset(center(slot), center(first));
            let (first, axis) = (self.solid_at(first, moment, first_room), Some(look.axis.as_dvec3()));
            let pair =
                Pair { first: &first.placed, shift, second: &second.placed, margin: look.margin, axis };
            pairs.get_or_insert_with(|| [pair; AT_ONCE])[count] = pair;
            (owners[count], count) = ((index, [&first.origin, &second.origin]), count + 1);
        }
        if let Some(pairs) = &pairs {
            collider.between_each(&pairs[..count], &mut |number, collider| {
                let (index, [first, second]) = owners[number];
                visit(index, [*first, *second], collider);
            });
        }
    }

    /// One that is not at hand is put in the `room`.
    #[inline(always)]
    fn solid_at<'b>(&'b self, slot: usize, moment: Moment, room: &'b mut Option<Solid<'a>>) -> &'b Solid<'a> {
        match moment {
            Moment::Start => self.solids.placed(slot).unwrap_or_else(|| room.insert(self.solids.place(slot))),
            Moment::End => room.insert(self.solids.turned(slot)),
        }
    }
}
