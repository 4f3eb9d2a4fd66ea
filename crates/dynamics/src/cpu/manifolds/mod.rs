//! The contacts of bodies that are not plain balls.
//!
//! Two bodies whose bounding spheres could touch have a *manifold*, as does one body with the
//! walls. Besides its contacts it keeps the gap of all that was left out of them. Until the bodies'
//! motion has used that gap up, neither the rest of this step nor the next ones need look again.

pub(crate) mod cache;
mod looks;
pub(crate) mod missed;
pub(crate) mod solids;
pub(crate) mod supports;

use std::hint::select_unpredictable;
use std::ops::Range;

use conestep_collision::{Collider, Separation, Touch};
use conestep_math::DVec3;
use conestep_math::glam::{Vec3, Vec4};
use conestep_solver::ContactGroup;
use conestep_solver::tuning::NOTABLE_DRIFT;

use super::bodies::NO_SLOT;
use super::contacts::assemble::ContactNotes;
use super::contacts::builder::{ContactBuilder, ContactPoint, Impulses, Side};
use super::contacts::turning::slip_to_come;
use crate::step::Overlap;
use cache::{CachedPoint, Past};
use looks::{AT_ONCE, Look, Moment};
use solids::{Motion, Relative, Solids};

/// A manifold's points are kept until the two bodies have moved by this share of the size. Those of curved sides need
/// [supports] too.
const FRESH: f64 = 2e-3;
const NO_CONTACT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Manifold {
    /// The body in whose chunk it is, and the other, or [`NO_SLOT`] for the walls.
    pub(crate) slots: [u32; 2],
    /// The direction, from the first side to the second, along which `free` holds; zero if along any.
    pub(crate) axis: Vec3,
    /// The least gap of the points that have no contact, m.
    pub(crate) free: f32,
    /// The most of it that the solved velocities use up, and by which they move the two at all, m.
    pub(crate) closing: f32,
    pub(crate) movement: f32,
    /// How much farther the two may move before their touches must be found anew, m.
    pub(crate) fresh: f32,
    /// Whether its points were just found, and lie on a curved side.
    pub(crate) is_curved: bool,
    /// How often it has been given a contact for where the step ends.
    looks_ahead: u32,
    last_contact: u32,
}

/// A pair that is too far apart to have any point in this step. Most are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Idle {
    /// These and `closing` are as in a [`Manifold`].
    pub(crate) axis_and_free: Vec4,
    pub(crate) slots: [u32; 2],
    pub(crate) closing: f32,
}

impl Manifold {
    /// One with no contacts yet.
    #[inline(always)]
    fn new(slots: [u32; 2], axis: Vec3, free: f32) -> Self {
        Self {
            slots,
            axis,
            free,
            fresh: 0.0,
            closing: 0.0,
            movement: 0.0,
            is_curved: false,
            looks_ahead: 0,
            last_contact: NO_CONTACT,
        }
    }
}

/// The manifolds of one group of contacts.
#[derive(Debug, Default)]
pub(crate) struct Manifolds {
    pub(crate) list: Vec<Manifold>,
    pub(crate) idle: Vec<Idle>,
    /// Whether any has curved points that could last.
    pub(crate) has_curves: bool,
    /// For each contact, its manifold, and the contact before it there.
    numbers: Vec<u32>,
    earlier: Vec<u32>,
    /// For each contact, its gap, m.
    pub(crate) gaps: Vec<f32>,
    /// Whether some pair was still found too deep at its last look ahead.
    pub(crate) turn_too_far: bool,
    /// Working memory: the numbers of those that [may have missed](missed) a touch, and of those that tumble.
    suspects: [Vec<u32>; 2],
}

impl Manifolds {
    pub(crate) fn clear(&mut self) {
        self.list.clear();
        self.idle.clear();
        self.has_curves = false;
        self.numbers.clear();
        self.earlier.clear();
        self.gaps.clear();
        self.turn_too_far = false;
    }

    /// Adds one of which nothing is known yet.
    pub(crate) fn add(&mut self, slots: [u32; 2]) {
        self.list.push(Manifold::new(slots, Vec3::ZERO, f32::NEG_INFINITY));
    }

    /// The indices of each manifold's contacts, for as long as no missed ones have been added.
    pub(crate) fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        let ends = self
            .list
            .iter()
            .filter(|it| it.last_contact != NO_CONTACT)
            .map(|it| it.last_contact as usize + 1);
        ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
    }

    /// The indices of all contacts in the manifold of one, if that is in any.
    pub(crate) fn contacts_beside(&self, index: usize) -> impl Iterator<Item = usize> {
        self.numbers.get(index).into_iter().flat_map(|&number| self.contacts(&self.list[number as usize]))
    }

    /// The indices of a manifold's contacts.
    pub(crate) fn contacts(&self, manifold: &Manifold) -> impl Iterator<Item = usize> {
        let link = |index: u32| (index != NO_CONTACT).then_some(index as usize);
        std::iter::successors(link(manifold.last_contact), move |&index| link(self.earlier[index]))
    }
}

/// A manifold's two sides. The body with the lower id is first, so that sorting changes no contact.
struct Sides {
    first: Option<usize>,
    second: usize,
    relative: Relative,
}

impl Sides {
    #[inline(always)]
    fn look(&self, margin: f64, axis: Vec3) -> Look {
        Look { first: self.first.map(|first| first as u32), second: self.second as u32, margin, axis }
    }
}

pub(crate) struct Shapes<'a> {
    pub(crate) builder: ContactBuilder<'a>,
    ids: &'a [u64],
    pub(crate) solids: Solids<'a>,
}

impl<'a> Shapes<'a> {
    /// For the bodies' present places and velocities.
    pub(crate) fn new(builder: ContactBuilder<'a>, ids: &'a [u64]) -> Self {
        Self { builder, ids, solids: Solids::new(builder) }
    }

    #[inline(always)]
    fn sides(&self, [own, other]: [u32; 2]) -> Sides {
        let own = own as usize;
        if other == NO_SLOT {
            let walls = Motion::of_walls(self.builder.context.wall_sweep);
            return Sides { first: None, second: own, relative: Relative([walls, self.solids.motion(own)]) };
        }
        let other = other as usize;
        let [first, second] =
            select_unpredictable(self.ids[own] < self.ids[other], [own, other], [other, own]);
        Sides {
            first: Some(first),
            second,
            relative: Relative([self.solids.motion(first), self.solids.motion(second)]),
        }
    }

    /// The deepest stray overlap of a manifold's two sides, as a share of the smaller diameter.
    pub(crate) fn overlap(&self, slots: [u32; 2], past: Past, collider: &mut Collider) -> f64 {
        let (sides, mut deepest) = (self.sides(slots), 0.0f64);
        self.look_at_each(
            &[sides.look(0.0, Vec3::ZERO)],
            Moment::Start,
            collider,
            &mut |_, origins, collider| {
                past.hand_on(
                    collider.touches(),
                    |touch| Some(origins[1] + touch.levers()[1]),
                    |touch, [impulse, _]| {
                        let (first, separation) =
                            (self.site(&sides, origins, touch).first, touch.separation());
                        let accounted =
                            self.builder.accounted(first, sides.second, impulse.dot(separation.normal()));
                        deepest = deepest.max(-separation.gap() - accounted);
                    },
                );
            },
        );
        deepest / sides.relative.size()
    }

    #[inline(always)]
    fn site(&self, sides: &Sides, origins: [DVec3; 2], touch: &Touch) -> ContactPoint {
        let ([lever, on_second], size) = (touch.levers(), sides.relative.size());
        let wall = || Side::Wall {
            surface: touch.surface(),
            feature: touch.feature(),
            lever,
            travel: touch.surface_travel(),
        };
        ContactPoint {
            first: sides.first.map_or_else(wall, Side::Body),
            second: sides.second,
            separation: touch.separation(),
            size,
            lag: sides.relative.lag(),
            levers: Some([origins[0] + lever, origins[1] + on_second]),
            slip_to_come: None,
            is_turning: true,
        }
    }

    /// A site of the last step, with its gap as that step left it.
    #[inline(always)]
    fn site_again(&self, sides: &Sides, kept: &CachedPoint, is_turning: bool) -> ContactPoint {
        let (size, levers, [surface, feature]) =
            (sides.relative.size(), kept.levers.map(|it| it.as_dvec3()), kept.wall);
        let wall = Side::Wall { surface: surface as usize, feature, lever: levers[0], travel: DVec3::ZERO };
        ContactPoint {
            first: sides.first.map_or(wall, Side::Body),
            second: sides.second,
            separation: Separation::new(kept.normal.as_dvec3(), kept.gap.into()),
            size,
            lag: 0.0,
            levers: Some(levers),
            is_turning,
            slip_to_come: None,
        }
    }

    #[inline(always)]
    fn push(
        &self,
        site: &ContactPoint,
        impulses: Impulses,
        manifold: usize,
        group: &mut ContactGroup,
        notes: &mut ContactNotes,
    ) -> f64 {
        let last = &mut notes.manifolds.list[manifold].last_contact;
        notes.manifolds.earlier.push(std::mem::replace(last, group.contacts().len() as u32));
        notes.manifolds.numbers.push(manifold as u32);
        notes.manifolds.gaps.push(site.separation.clearance() as f32);
        self.builder.push(site, impulses, group, &mut notes.walls)
    }

    /// Adds a manifold, and its contacts, for each of these pairs of slots. The other slot is [`NO_SLOT`] for the walls.
    #[inline(never)]
    pub(crate) fn assemble(
        &self,
        pairs: &[[u32; 2]],
        past_of: impl Fn([u32; 2]) -> Past<'a>,
        warm_gap: f64,
        collider: &mut Collider,
        (group, notes): (&mut ContactGroup, &mut ContactNotes),
        overlap: &mut Overlap,
    ) {
        let (context, mut pasts) = (&self.builder.context, [Past::default(); AT_ONCE]);
        let (mut looks, mut numbers) = ([Look::default(); AT_ONCE], [0; AT_ONCE]);
        for pairs in pairs.chunks(AT_ONCE) {
            pairs.iter().zip(&mut pasts).for_each(|(&slots, past)| *past = past_of(slots));
            // Which of the three ways a pair takes is unpredictable, so they are sorted without a branch first.
            let (mut idle, mut lasting, mut due) = (0u64, 0u64, 0);
            for (number, (&slots, past)) in pairs.iter().zip(&pasts).enumerate() {
                let sides = self.sides(slots);
                let margin = sides.relative.margin(context);
                let holds = past.free() > margin + sides.relative.reach(past.axis());
                idle |= u64::from(holds & !past.has_points()) << number;
                lasting |= u64::from(holds & past.has_points()) << number;
                (looks[due], numbers[due]) = (sides.look(margin.into(), past.axis()), number);
                due += usize::from(!holds);
            }
            notes.manifolds.idle.extend(bits(idle).map(|number| {
                let (axis, free) = (pasts[number].axis(), pasts[number].free());
                Idle { axis_and_free: axis.extend(free), slots: pairs[number], closing: 0.0 }
            }));
            for number in bits(lasting) {
                self.refresh(pairs[number], &pasts[number], warm_gap, (group, notes), overlap);
            }
            if due > 0 {
                self.look_at_each(&looks[..due], Moment::Start, collider, &mut |index, origins, collider| {
                    let (slots, past) = (pairs[numbers[index]], &pasts[numbers[index]]);
                    self.add_found(slots, past, warm_gap, (origins, collider), (group, notes), overlap);
                });
            }
        }
    }

    /// Adds a manifold whose points last.
    #[inline(always)]
    fn refresh(
        &self,
        slots: [u32; 2],
        past: &Past,
        warm_gap: f64,
        (group, notes): (&mut ContactGroup, &mut ContactNotes),
        overlap: &mut Overlap,
    ) {
        let (context, sides, number) = (&self.builder.context, self.sides(slots), notes.manifolds.list.len());
        let size = sides.relative.size();
        let is_turning =
            sides.relative.may_slip_by_turning(NOTABLE_DRIFT * context.speed_scale * context.model.step);
        notes
            .manifolds
            .list
            .push(Manifold { fresh: past.fresh(), ..Manifold::new(slots, past.axis(), past.free()) });
        for kept in past.kept() {
            let site = self.site_again(&sides, kept, is_turning);
            let impulses = select_unpredictable(
                site.separation.gap() < warm_gap * size,
                kept.impulses(),
                [DVec3::ZERO; 2],
            );
            overlap.add(self.push(&site, impulses, number, group, notes), size, 0.0, &context.recovery);
        }
    }

    /// Adds a manifold whose points the narrow phase has just found.
    #[inline(always)]
    fn add_found(
        &self,
        slots: [u32; 2],
        past: &Past,
        warm_gap: f64,
        (origins, collider): ([DVec3; 2], &Collider),
        (group, notes): (&mut ContactGroup, &mut ContactNotes),
        overlap: &mut Overlap,
    ) {
        let (touches, mut manifold) = (collider.touches(), Manifold::new(slots, past.axis(), past.free()));
        manifold.note_free(collider);
        if touches.is_empty() {
            return notes.manifolds.idle.push(Idle {
                axis_and_free: manifold.axis.extend(manifold.free),
                slots,
                closing: 0.0,
            });
        }
        let (context, sides, number) = (&self.builder.context, self.sides(slots), notes.manifolds.list.len());
        let size = sides.relative.size();
        // With less travel than that, every point is where it is now, and not where the two will meet.
        let is_slow = f64::from(sides.relative.movement()) < FRESH * size;
        if (is_slow || collider.is_faceted())
            && touches.iter().all(|touch| touch.surface_travel() == DVec3::ZERO)
        {
            (manifold.fresh, manifold.is_curved) = ((FRESH * size) as f32, !collider.is_faceted());
            notes.manifolds.has_curves |= manifold.is_curved;
        }
        notes.manifolds.list.push(manifold);
        let warm = |touch: &Touch| {
            (touch.separation().gap() < warm_gap * size).then(|| origins[1] + touch.levers()[1])
        };
        past.hand_on(touches, warm, |touch, impulses| {
            let mut site = self.site(&sides, origins, touch);
            if impulses[0] != DVec3::ZERO && past.rolling() != Vec3::ZERO {
                let (nodes, levers) = (self.builder.nodes, site.levers.unwrap_or_default());
                let (first, last) = (sides.first.map(|first| &nodes[first]), past.rolling().as_dvec3());
                site.slip_to_come =
                    slip_to_come(first, &nodes[sides.second], levers, last, context.model.step);
            }
            overlap.add(self.push(&site, impulses, number, group, notes), size, site.lag, &context.recovery);
        });
    }
}

/// The numbers of the bits that are set, in rising order.
#[inline(always)]
fn bits(mut set: u64) -> impl ExactSizeIterator<Item = usize> {
    (0..set.count_ones()).map(move |_| {
        let number = set.trailing_zeros();
        set &= set - 1;
        number as usize
    })
}

impl Manifold {
    #[inline]
    fn note_free(&mut self, collider: &Collider) {
        self.axis = collider.axis().map_or(Vec3::ZERO, |axis| axis.as_vec3());
        self.free = (collider.free_distance() as f32).next_down().max(f32::MIN);
    }
}
