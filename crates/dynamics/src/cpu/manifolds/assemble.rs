//! Makes a step's manifolds: from the last step's where those last, and otherwise from the narrow phase.

use std::hint::select_unpredictable;

use conestep_collision::{Collider, Separation};
use conestep_math::DVec3;
use conestep_math::cache::prefetch;
use conestep_math::glam::Vec3;
use conestep_solver::ContactGroup;
use conestep_solver::tuning::NOTABLE_DRIFT;

use super::cache::{CachedPoint, Past};
use super::looks::{AT_ONCE, Looks, Moment};
use super::motions::{Relative, Relatives};
use super::notes::ContactNotes;
use super::{Idle, Manifold, Shapes, Sides};
use crate::cpu::contacts::builder::{ContactPoint, Side};
use crate::cpu::contacts::turning::slip_to_come;
use crate::step::Overlap;

/// A manifold's points are kept until the two bodies have moved by this share of the size. Those of curved sides need
/// [supports](super::supports) too.
const FRESH: f32 = 2e-3;

/// Where a chunk's manifolds go.
struct Filling<'a> {
    group: &'a mut ContactGroup,
    notes: &'a mut ContactNotes,
    overlap: &'a mut Overlap,
    /// A point whose gap is under this share of the size starts from its last impulses.
    warm_gap: f64,
    /// The impulses that each touch of a manifold inherits.
    inherited: Vec<[Vec3; 2]>,
}

/// A pair on its way to a manifold.
struct Pending<'a> {
    /// As in a [`Manifold`], and in the order of its [`Sides`].
    slots: [u32; 2],
    ordered: [u32; 2],
    past: &'a Past<'a>,
    relative: Relative,
}

impl<'a> Shapes<'a> {
    /// Adds a manifold, and its contacts, for each of these pairs of slots. The other slot is
    /// [`NO_SLOT`](crate::cpu::bodies::NO_SLOT) for the walls.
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
        if pairs.is_empty() {
            return;
        }
        let inherited = std::mem::take(&mut notes.manifolds.inherited);
        let mut filling = Filling { group, notes, overlap, warm_gap, inherited };
        let (mut pasts, mut ordered) = ([Past::default(); AT_ONCE], [[0; 2]; AT_ONCE]);
        let (mut relatives, mut looks) = (Relatives::default(), Looks::<AT_ONCE>::new());
        for pairs in pairs.chunks(AT_ONCE) {
            pairs.iter().zip(&mut pasts).for_each(|(&slots, past)| *past = past_of(slots));
            for (number, (&slots, past)) in pairs.iter().zip(&pasts).enumerate() {
                ordered[number] = self.ordered(slots);
                relatives.set(number, self.motions(ordered[number]), past.axis());
            }
            relatives.work_out(pairs.len(), &self.builder.context);
            // Which of the three ways a pair takes is unpredictable, so they are sorted without a branch first.
            let (mut holding, mut pointed) = (0u64, 0u64);
            for (number, past) in pasts[..pairs.len()].iter().enumerate() {
                let Relative { margin, reach, .. } = relatives.get(number);
                holding |= u64::from(past.free() > margin + reach) << number;
                pointed |= u64::from(past.has_points()) << number;
            }
            filling.notes.manifolds.idle.extend(
                bits(holding & !pointed)
                    .map(|number| Idle::new(pairs[number], pasts[number].axis(), pasts[number].free())),
            );
            let pending = |number: usize| Pending {
                slots: pairs[number],
                ordered: ordered[number],
                past: &pasts[number],
                relative: relatives.get(number),
            };
            for number in bits(!holding & (u64::MAX >> (AT_ONCE - pairs.len()))) {
                looks.add(number, ordered[number], relatives.get(number).margin.into(), pasts[number].axis());
                self.solids.prefetch(ordered[number]);
            }
            for number in bits(pointed) {
                prefetch(pasts[number].kept().as_ptr().cast::<[CachedPoint; 2]>());
            }
            for number in bits(holding & pointed) {
                self.refresh(pending(number), &mut filling);
            }
            self.look_at_each(&mut looks, Moment::Start, collider, &mut |number, origins, collider| {
                self.add_found(pending(number), origins, collider, &mut filling);
            });
        }
        filling.notes.manifolds.inherited = filling.inherited;
    }

    /// Adds a manifold whose points last.
    #[inline(always)]
    fn refresh(&self, Pending { slots, ordered, past, relative }: Pending, filling: &mut Filling) {
        let (context, Filling { group, notes, overlap, warm_gap, .. }) = (&self.builder.context, filling);
        let (sides, number) = (Sides::new(ordered, relative.size, relative.lag), notes.manifolds.list.len());
        // Whether turning may make the two slip notably in half a step.
        let is_turning =
            relative.has_ball | (sides.lag > NOTABLE_DRIFT * context.speed_scale * context.model.step);
        notes.manifolds.list.push(Manifold {
            fresh: past.fresh(),
            size: relative.size,
            ..Manifold::new(slots, past.axis(), past.free())
        });
        for kept in past.kept() {
            let site = site_again(&sides, kept, is_turning);
            let is_warm = site.separation.gap() < *warm_gap * sides.size;
            let impulses =
                select_unpredictable(is_warm, &kept.impulses, &[Vec3::ZERO; 2]).map(|it| it.as_dvec3());
            overlap.add(self.push(&site, impulses, number, group, notes), sides.size, 0.0, &context.recovery);
        }
    }

    /// Adds a manifold whose points the narrow phase has just found. `origins` are the sides', from their centres of mass.
    #[inline(always)]
    fn add_found(&self, pending: Pending, origins: [DVec3; 2], collider: &Collider, filling: &mut Filling) {
        let (Pending { slots, ordered, past, relative }, context) = (pending, &self.builder.context);
        let Filling { group, notes, overlap, warm_gap, inherited } = filling;
        let (touches, mut manifold) = (collider.touches(), Manifold::new(slots, Vec3::ZERO, 0.0));
        manifold.note_free(collider);
        if touches.is_empty() {
            return notes.manifolds.idle.push(Idle::new(slots, manifold.axis, manifold.free));
        }
        let (sides, number) = (Sides::new(ordered, relative.size, relative.lag), notes.manifolds.list.len());
        // With less travel than that, every point is where it is now, and not where the two will meet.
        let is_slow = relative.movement < FRESH * relative.size;
        let may_last = (is_slow | collider.is_faceted())
            & (sides.first.is_some() || touches.iter().all(|touch| touch.surface_travel() == DVec3::ZERO));
        manifold.size = relative.size;
        manifold.fresh = select_unpredictable(may_last, FRESH * relative.size, 0.0);
        manifold.is_curved = may_last & !collider.is_faceted();
        notes.manifolds.has_curves |= manifold.is_curved;
        notes.manifolds.list.push(manifold);
        past.hand_on(touches, origins[1], *warm_gap * sides.size, inherited);
        for (touch, impulses) in touches.iter().zip(&*inherited) {
            let (mut site, impulses) = (sides.site(origins, touch), impulses.map(|it| it.as_dvec3()));
            if (impulses[0] != DVec3::ZERO) & (past.rolling() != Vec3::ZERO) {
                let (nodes, levers) = (self.builder.nodes, site.levers.unwrap_or_default());
                let (first, last) = (sides.first.map(|first| &nodes[first]), past.rolling().as_dvec3());
                site.slip_to_come =
                    slip_to_come(first, &nodes[sides.second], levers, last, context.model.step);
            }
            overlap.add(
                self.push(&site, impulses, number, group, notes),
                sides.size,
                site.lag,
                &context.recovery,
            );
        }
    }
}

/// A site of the last step, with its gap as that step left it.
#[inline(always)]
fn site_again(sides: &Sides, kept: &CachedPoint, is_turning: bool) -> ContactPoint {
    let (levers, [surface, feature]) = (kept.levers.map(|it| it.as_dvec3()), kept.wall);
    let wall = Side::Wall { surface: surface as usize, feature, lever: levers[0], travel: DVec3::ZERO };
    ContactPoint {
        first: sides.first.map_or(wall, Side::Body),
        second: sides.second,
        separation: Separation::new(kept.normal.as_dvec3(), kept.gap.into()),
        size: sides.size,
        lag: 0.0,
        levers: Some(levers),
        is_turning,
        slip_to_come: None,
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
