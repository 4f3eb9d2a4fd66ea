//! Puts manifolds to the narrow phase, many at a time.

use conestep_collision::{Collider, Pair};
use conestep_math::glam::Vec3;
use conestep_math::{DQuat, DVec3};

use super::Shapes;
use super::solids::Solid;
use crate::cpu::bodies::NO_SLOT;

/// The manifolds that are worked on together: one for each bit of a word.
pub(super) const AT_ONCE: usize = 64;

/// Up to `N` manifolds whose touches are sought.
pub(super) struct Looks<'a, const N: usize> {
    count: usize,
    /// Each one's number, the slots of its [sides](super::Sides), its margin, m, and the search's first guess, or zero.
    numbers: [usize; N],
    slots: [[u32; 2]; N],
    margins: [f64; N],
    axes: [Vec3; N],
    /// Room for the sides that are not at hand, and for how the step leaves them turned.
    solids: [[Option<Solid<'a>>; 2]; N],
    rotations: [[DQuat; 2]; N],
}

impl<const N: usize> Looks<'_, N> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self {
            count: 0,
            numbers: [0; N],
            slots: [[0; 2]; N],
            margins: [0.0; N],
            axes: [Vec3::ZERO; N],
            solids: [[None; 2]; N],
            rotations: [[DQuat::IDENTITY; 2]; N],
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, number: usize, slots: [u32; 2], margin: f64, axis: Vec3) {
        let place = self.count;
        (self.numbers[place], self.slots[place], self.margins[place], self.axes[place]) =
            (number, slots, margin, axis);
        self.count += 1;
    }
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
    /// Empties the looks. Visits each one's number, its sides' origins from their centres of mass, and the collider with its
    /// touches. The order follows from the bodies' kinds.
    pub(super) fn look_at_each<const N: usize>(
        &self,
        Looks { count, numbers, slots, margins, axes, solids, rotations }: &mut Looks<'a, N>,
        moment: Moment,
        collider: &mut Collider,
        visit: &mut dyn FnMut(usize, [DVec3; 2], &Collider),
    ) {
        let (builder, context, slots) =
            (&self.builder, &self.builder.context, &slots[..std::mem::take(count)]);
        let center = |slot: u32| {
            let start = builder.spheres[slot as usize].center();
            if moment == Moment::End { start + builder.travel(slot as usize) } else { start }
        };
        if moment == Moment::End {
            self.solids.foresee(slots.as_flattened(), rotations.as_flattened_mut());
        }
        let (mut pairs, mut owners, mut count) = ([Pair::BLANK; N], [(0, [&DVec3::ZERO; 2]); N], 0);
        for (place, (&[first, second], [first_room, second_room])) in slots.iter().zip(solids).enumerate() {
            let turned = |side: usize| (moment == Moment::End).then_some(&rotations[place][side]);
            let (solid, margin) = (self.solid_at(second, turned(1), second_room), margins[place]);
            if first == NO_SLOT {
                collider.pass_through_as(
                    builder.groups[second as usize],
                    builder.passed_surfaces(second as usize),
                );
                collider.set_drift(if moment == Moment::End { DVec3::ZERO } else { context.drift });
                let (surfaces, body) = (&context.walls.surfaces, solid.placed.shifted(center(second)));
                // The walls' pieces hide each other's seams, so a deep overlap is measured with the shallow ones at hand.
                if !collider.against(surfaces, &body, margin).is_empty() && margin < 0.0 {
                    collider.against(surfaces, &body, 0.0);
                }
                visit(numbers[place], [DVec3::ZERO, solid.origin], collider);
                continue;
            }
            let shift = context.model.periodicity.offset(center(second), center(first));
            let (other, axis) = (self.solid_at(first, turned(0), first_room), axes[place]);
            pairs[count] =
                Pair { first: &other.placed, shift, second: &solid.placed, margin, axis: axis.as_dvec3() };
            (owners[count], count) = ((numbers[place], [&other.origin, &solid.origin]), count + 1);
        }
        collider.between_each(&pairs[..count], &mut |index, collider| {
            let (number, [first, second]) = owners[index];
            visit(number, [*first, *second], collider);
        });
    }

    /// A body as the step starts, or else at rest and `turned` so. One that is not at hand is put in the `room`.
    #[inline(always)]
    fn solid_at<'b>(
        &'b self,
        slot: u32,
        turned: Option<&DQuat>,
        room: &'b mut Option<Solid<'a>>,
    ) -> &'b Solid<'a> {
        match (turned, self.solids.placed(slot as usize)) {
            (None, Some(solid)) => solid,
            _ => self.solid_in(slot as usize, turned, room),
        }
    }

    #[inline(never)]
    fn solid_in<'b>(
        &self,
        slot: usize,
        turned: Option<&DQuat>,
        room: &'b mut Option<Solid<'a>>,
    ) -> &'b Solid<'a> {
        match turned {
            Some(&rotation) => room.insert(self.solids.at_rest(slot, rotation)),
            None => room.insert(self.solids.place(slot)),
        }
    }
}
