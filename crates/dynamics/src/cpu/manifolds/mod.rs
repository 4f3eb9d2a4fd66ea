//! The contacts of bodies that are not plain balls.
//!
//! Two bodies whose bounding spheres could touch have a *manifold*, as does one body with the
//! walls. Besides its contacts it keeps the gap of all that was left out of them. Until the bodies'
//! motion has used that gap up, neither the rest of this step nor the next ones need look again.

pub(crate) mod cache;
pub(crate) mod missed;
pub(crate) mod solids;

use std::hint::select_unpredictable;
use std::ops::Range;

use conestep_collision::{Collider, Separation, Touch};
use conestep_math::DVec3;
use conestep_math::glam::Vec3;
use conestep_solver::ContactGroup;

use super::bodies::NO_SLOT;
use super::contacts::assemble::ContactNotes;
use super::contacts::builder::{ContactBuilder, ContactPoint, Impulses, Side};
use super::contacts::turning::slip_to_come;
use crate::step::Overlap;
use cache::{CachedPoint, Past};
use solids::{Motion, Relative, Solids};

/// Touches at corners and edges are kept until the two bodies have moved by this share of the size.
/// Those of curved sides are not: a body that rocks on one would be driven by the lag.
const FRESH: f64 = 2e-3;
const NO_CONTACT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(crate) struct EXX {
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
    /// How often it has been given a contact for where the step ends.
    looks_ahead: u32,
    last_contact: u32,
}

/// The manifolds of one group of contacts.
#[derive(Debug, Default)]
pub(crate) struct EXXs {
    pub(crate) list: Vec<EXX>,
    /// For each contact, its manifold, and the contact before it there.
    numbers: Vec<u32>,
    earlier: Vec<u32>,
    /// For each contact, its gap, m.
    pub(crate) gaps: Vec<f32>,
    /// Whether some pair was still found too deep at its last look ahead.
    pub(crate) turn_too_far: bool,
}

impl EXXs {
    pub(crate) fn clear(&mut self) {
        self.list.clear();
        self.numbers.clear();
        self.earlier.clear();
        self.gaps.clear();
        self.turn_too_far = false;
    }

    /// Adds one of which nothing is known yet.
    pub(crate) fn add(&mut self, slots: [u32; 2]) {
        self.list.push(EXX {
            slots,
            axis: Vec3::ZERO,
            free: f32::NEG_INFINITY,
            fresh: 0.0,
            closing: 0.0,
            movement: 0.0,
            looks_ahead: 0,
            last_contact: NO_CONTACT,
        });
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
    pub(crate) fn contacts(&self, manifold: &EXX) -> impl Iterator<Item = usize> {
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

    /// Leaves the touches in the collider. Returns each side's origin from its centre of mass.
    #[inline]
    fn look(&self, sides: &Sides, margin: f64, axis: Vec3, collider: &mut Collider) -> [DVec3; 2] {
        let (context, center) = (&self.builder.context, self.builder.spheres[sides.second].center());
        let second = self.solids.get(sides.second);
        let Some(first) = sides.first else {
            collider.pass_through(self.builder.passed_surfaces(sides.second));
            collider.against(&context.walls.surfaces, &second.placed.shifted(center), margin);
            return [DVec3::ZERO, second.origin];
        };
        let offset = context.model.periodicity.offset(center, self.builder.spheres[first].center());
        let first = self.solids.get(first);
        collider.between_from(&first.placed.shifted(offset), &second.placed, margin, Some(axis.as_dvec3()));
        [first.origin, second.origin]
    }

    /// The deepest stray overlap of a manifold's two sides, as a share of the smaller diameter.
    pub(crate) fn overlap(&self, slots: [u32; 2], past: Past, collider: &mut Collider) -> f64 {
        let sides = self.sides(slots);
        let origins = self.look(&sides, 0.0, Vec3::ZERO, collider);
        let (touches, mut deepest) = (collider.touches(), 0.0f64);
        past.hand_on(
            touches,
            |touch| Some(origins[1] + touch.levers()[1]),
            |touch, [impulse, _]| {
                let (first, separation) = (self.site(&sides, origins, touch).first, touch.separation());
                let accounted = self.builder.accounted(first, sides.second, impulse.dot(separation.normal()));
                deepest = deepest.max(-separation.gap() - accounted);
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
        }
    }

    /// A site of the last step, with its gap as that step left it.
    #[inline(always)]
    fn site_again(&self, sides: &Sides, kept: &CachedPoint) -> ContactPoint {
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

    /// Adds a manifold and its contacts.
    #[inline]
    pub(crate) fn assemble(
        &self,
        slots: [u32; 2],
        past: Past,
        warm_gap: f64,
        collider: &mut Collider,
        (group, notes): (&mut ContactGroup, &mut ContactNotes),
        overlap: &mut Overlap,
    ) {
        let (context, sides, number) = (&self.builder.context, self.sides(slots), notes.manifolds.list.len());
        let (margin, size) = (sides.relative.margin(context), sides.relative.size());
        let mut manifold = EXX {
            slots,
            axis: past.axis,
            free: past.free,
            closing: 0.0,
            movement: 0.0,
            fresh: past.fresh,
            looks_ahead: 0,
            last_contact: NO_CONTACT,
        };
        if past.free > margin + sides.relative.reach(past.axis) {
            notes.manifolds.list.push(manifold);
            for kept in past.kept {
                let site = self.site_again(&sides, kept);
                let is_warm = site.separation.gap() < warm_gap * size;
                let impulses = if is_warm { kept.impulses() } else { [DVec3::ZERO; 2] };
                overlap.add(self.push(&site, impulses, number, group, notes), size, 0.0, &context.recovery);
            }
            return;
        }
        let origins = self.look(&sides, margin.into(), past.axis, collider);
        let touches = collider.touches();
        let lasts =
            collider.is_faceted() && touches.iter().all(|touch| touch.surface_travel() == DVec3::ZERO);
        manifold.fresh = if lasts { (FRESH * size) as f32 } else { 0.0 };
        manifold.note_free(collider);
        notes.manifolds.list.push(manifold);
        let warm = |touch: &Touch| {
            (touch.separation().gap() < warm_gap * size).then(|| origins[1] + touch.levers()[1])
        };
        past.hand_on(touches, warm, |touch, impulses| {
            let mut site = self.site(&sides, origins, touch);
            if impulses[0] != DVec3::ZERO && past.rolling != Vec3::ZERO {
                let (nodes, levers) = (self.builder.nodes, site.levers.unwrap_or_default());
                let (first, last) = (sides.first.map(|first| &nodes[first]), past.rolling.as_dvec3());
                site.slip_to_come =
                    slip_to_come(first, &nodes[sides.second], levers, last, context.model.step);
            }
            overlap.add(self.push(&site, impulses, number, group, notes), size, site.lag, &context.recovery);
        });
    }
}

impl EXX {
    #[inline]
    fn note_free(&mut self, collider: &Collider) {
        self.axis = collider.axis().map_or(Vec3::ZERO, |axis| axis.as_vec3());
        self.free = (collider.free_distance() as f32).next_down().max(f32::MIN);
    }
}
