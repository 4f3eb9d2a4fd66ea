//! The contacts of bodies that are not plain balls.
//!
//! Two bodies whose bounding spheres could touch have a *manifold*, as does one body with the
//! walls. Besides its contacts it keeps the gap of all that was left out of them. Until the bodies'
//! motion has used that gap up, neither the rest of this step nor the next ones need look again.

mod assemble;
pub(crate) mod cache;
mod looks;
pub(crate) mod missed;
mod motions;
pub(crate) mod notes;
pub(crate) mod solids;
pub(crate) mod supports;

use std::ops::Range;

use conestep_collision::{Collider, Touch};
use conestep_math::DVec3;
use conestep_math::glam::{Vec3, Vec4};
use conestep_solver::ContactGroup;

use super::bodies::NO_SLOT;
use super::contacts::builder::{ContactBuilder, ContactPoint, Impulses, Side};
use cache::Past;
use looks::{Looks, Moment};
use motions::Motion;
use notes::ContactNotes;
use solids::{Solids, SpareSolids};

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
    /// As in their [`Relative`](motions::Relative), m. Only [`Shapes::add_missed`] sets the lag.
    size: f32,
    lag: f32,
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

impl Idle {
    #[inline(always)]
    fn new(slots: [u32; 2], axis: Vec3, free: f32) -> Self {
        Self { axis_and_free: axis.extend(free), slots, closing: 0.0 }
    }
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
            size: 0.0,
            lag: 0.0,
            is_curved: false,
            looks_ahead: 0,
            last_contact: NO_CONTACT,
        }
    }

    #[inline]
    fn note_free(&mut self, collider: &Collider) {
        self.axis = collider.axis().map_or(Vec3::ZERO, |axis| axis.as_vec3());
        self.free = (collider.free_distance() as f32).next_down().max(f32::MIN);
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
    /// Working memory for [`Past::hand_on`].
    inherited: Vec<[Vec3; 2]>,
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
        self.sized_spans().map(|span| span.0)
    }

    /// The same, each with its smaller diameter, m.
    pub(crate) fn sized_spans(&self) -> impl Iterator<Item = (Range<usize>, f64)> {
        self.list.iter().filter(|it| it.last_contact != NO_CONTACT).scan(0, |start, manifold| {
            let end = manifold.last_contact as usize + 1;
            Some((std::mem::replace(start, end)..end, manifold.size.into()))
        })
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
    /// As in their [`Relative`](motions::Relative), m.
    size: f64,
    lag: f64,
}

impl Sides {
    /// From their [ordered](Shapes::ordered) slots.
    #[inline(always)]
    fn new([first, second]: [u32; 2], size: f32, lag: f32) -> Self {
        let first = (first != NO_SLOT).then_some(first as usize);
        Self { first, second: second as usize, size: size.into(), lag: lag.into() }
    }

    /// `origins` are the sides', from their centres of mass.
    #[inline(always)]
    fn site(&self, origins: [DVec3; 2], touch: &Touch) -> ContactPoint {
        let [lever, on_second] = touch.levers();
        let wall = || Side::Wall {
            surface: touch.surface(),
            feature: touch.feature(),
            lever,
            travel: touch.surface_travel(),
        };
        ContactPoint {
            first: self.first.map_or_else(wall, Side::Body),
            second: self.second,
            separation: touch.separation(),
            size: self.size,
            lag: self.lag,
            levers: Some([origins[0] + lever, origins[1] + on_second]),
            slip_to_come: None,
            is_turning: true,
        }
    }
}

pub(crate) struct Shapes<'a> {
    pub(crate) builder: ContactBuilder<'a>,
    ids: &'a [u64],
    pub(crate) solids: Solids<'a>,
}

impl<'a> Shapes<'a> {
    /// For the bodies' present places and velocities.
    pub(crate) fn new(builder: ContactBuilder<'a>, ids: &'a [u64], spare: SpareSolids) -> Self {
        Self { builder, ids, solids: Solids::new(builder, spare) }
    }

    /// A manifold's slots in the order of its [`Sides`]. The walls are first.
    #[inline(always)]
    fn ordered(&self, [own, other]: [u32; 2]) -> [u32; 2] {
        // Which is first is unpredictable, and the compiler would turn a plain choice into a branch.
        let leads = self.ids[own as usize] < self.ids.get(other as usize).copied().unwrap_or(0);
        let change = (own ^ other) * u32::from(leads);
        [other ^ change, own ^ change]
    }

    /// Those of two ordered slots.
    #[inline(always)]
    fn motions(&self, [first, second]: [u32; 2]) -> [Motion; 2] {
        let first = match first {
            NO_SLOT => Motion::of_walls(self.builder.context.wall_sweep),
            _ => self.solids.motion(first as usize),
        };
        [first, self.solids.motion(second as usize)]
    }

    /// The deepest stray overlap of a manifold's two sides, as a share of the smaller diameter.
    pub(crate) fn overlap(&self, slots: [u32; 2], past: Past, collider: &mut Collider) -> f64 {
        let (ordered, mut looks, mut deepest) = (self.ordered(slots), Looks::<1>::new(), 0.0f64);
        let [first, second] = self.motions(ordered);
        let sides = Sides::new(ordered, first.size().min(second.size()), 0.0);
        looks.add(0, ordered, 0.0, Vec3::ZERO);
        self.look_at_each(&mut looks, Moment::Start, collider, &mut |_, origins, collider| {
            let (touches, mut inherited) = (collider.touches(), Vec::new());
            past.hand_on(touches, origins[1], f64::INFINITY, &mut inherited);
            for (touch, [impulse, _]) in touches.iter().zip(inherited) {
                let (first, separation) = (sides.site(origins, touch).first, touch.separation());
                let pressing = impulse.as_dvec3().dot(separation.normal());
                deepest =
                    deepest.max(-separation.gap() - self.builder.accounted(first, sides.second, pressing));
            }
        });
        deepest / sides.size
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
}
