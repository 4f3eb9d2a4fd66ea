//! The contacts of bodies that are not plain balls.
//!
//! Two bodies whose bounding spheres could touch have an *encounter*, as does one body with the
//! walls. Besides its contacts it keeps the gap of all that was left out of them. Until the bodies'
//! motion has used that gap up, neither the rest of this step nor the next ones need look again.

use conestep_collision::{Collider, Placed, Touch};
use conestep_math::glam::Vec3;
use conestep_math::{DQuat, DVec3, Pose};
use conestep_solver::ContactGroup;

use super::assemble::{Notes, Overlap};
use super::bodies::NO_SLOT;
use super::maker::{Impulses, Maker, Side, Site, is_touching};
use super::shaped_starts::Past;

/// Contacts may turn a body from its expected path, so margins allow for this share of its motion
/// in any direction.
const STRAY: f64 = 0.25;
const NO_CONTACT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(super) struct Encounter {
    /// The body in whose chunk it is, and the other, or [`NO_SLOT`] for the walls.
    pub(super) slots: [u32; 2],
    /// The direction, from the first side to the second, along which `free` holds; zero if along any.
    pub(super) axis: Vec3,
    /// The least gap of the points that have no contact, m.
    pub(super) free: f32,
    last_contact: u32,
}

/// The encounters of one group of contacts.
#[derive(Debug, Default)]
pub(super) struct Encounters {
    pub(super) list: Vec<Encounter>,
    /// For each contact, the one before it in its encounter.
    earlier: Vec<u32>,
}

impl Encounters {
    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.earlier.clear();
    }

    /// Adds one of which nothing is known yet.
    pub(super) fn add(&mut self, slots: [u32; 2]) {
        self.list.push(Encounter {
            slots,
            axis: Vec3::ZERO,
            free: f32::NEG_INFINITY,
            last_contact: NO_CONTACT,
        });
    }

    /// The indices of an encounter's contacts.
    pub(super) fn contacts(&self, encounter: &Encounter) -> impl Iterator<Item = usize> {
        let link = |index: u32| (index != NO_CONTACT).then_some(index as usize);
        std::iter::successors(link(encounter.last_contact), move |&index| link(self.earlier[index]))
    }
}

/// A free body, with its centre of mass at zero.
#[derive(Clone, Copy)]
struct Solid<'a> {
    placed: Placed<'a>,
    /// The body's origin, m.
    origin: DVec3,
}

/// One body's motion in the step.
#[derive(Clone, Copy, Default)]
struct Motion {
    travel: DVec3,
    /// The rotation vector times the bounding radius, m. A ball's turning changes no gap.
    swing: DVec3,
}

#[derive(Clone, Copy)]
pub(super) struct Shapes<'a> {
    pub(super) maker: Maker<'a>,
    pub(super) rotations: &'a [DQuat],
    pub(super) ids: &'a [u64],
}

/// An encounter's two sides, and what its touches are sought with.
struct Sides {
    /// The body with the lower id is first, so that sorting the bodies changes no contact.
    first: Option<usize>,
    second: usize,
    motions: [Motion; 2],
    /// The smaller diameter of a ball of equal volume, m.
    size: f64,
}

impl Sides {
    fn margin(&self, least: f64) -> f64 {
        let square = |motion: &Motion| motion.travel.length_squared() + motion.swing.length_squared();
        least * self.size + STRAY * (2.0 * (square(&self.motions[0]) + square(&self.motions[1]))).sqrt()
    }

    /// The most by which turning closes a gap along an axis, or along any if that is zero.
    #[inline]
    fn swing(&self, axis: DVec3) -> f64 {
        let of = |motion: &Motion| {
            if axis == DVec3::ZERO { motion.swing } else { motion.swing.cross(axis) }.length()
        };
        of(&self.motions[0]) + of(&self.motions[1])
    }

    /// The most by which the two motions together close it.
    #[inline]
    fn closing(&self, axis: DVec3) -> f64 {
        let relative = self.motions[0].travel - self.motions[1].travel;
        self.swing(axis) + if axis == DVec3::ZERO { relative.length() } else { relative.dot(axis) }
    }

    /// The same if either side may be stopped.
    #[inline]
    fn reach(&self, axis: DVec3) -> f64 {
        let [first, second] = [self.motions[0].travel, -self.motions[1].travel]
            .map(|travel| if axis == DVec3::ZERO { travel.length() } else { travel.dot(axis).max(0.0) });
        self.swing(axis) + first + second
    }
}

impl<'a> Shapes<'a> {
    #[inline]
    fn sides(&self, [own, other]: [u32; 2]) -> Sides {
        let step = self.maker.stage.model.step;
        let of = |slot: usize| {
            let (radius, form) = (self.maker.spheres[slot].radius(), self.maker.form(slot));
            let swing = self.maker.nodes[slot].angular_velocity() * form.map_or(0.0, |_| step * radius);
            (
                Motion { travel: self.maker.travel(slot), swing },
                radius * form.map_or(2.0, |form| form.size / form.radius),
            )
        };
        let (own, other) = (own as usize, (other != NO_SLOT).then_some(other as usize));
        let (first, second) = match other {
            Some(other) if self.ids[own] < self.ids[other] => (Some(own), other),
            _ => (other, own),
        };
        // All that is known here of the walls is how far they can move.
        let walls = Motion { swing: DVec3::X * f64::from(self.maker.stage.wall_sweep), ..Motion::default() };
        let [a, b] = [first.map_or((walls, f64::INFINITY), of), of(second)];
        Sides { first, second, motions: [a.0, b.0], size: a.1.min(b.1) }
    }

    #[inline]
    fn solid(&self, slot: usize) -> Solid<'a> {
        let (radius, travel) = (self.maker.spheres[slot].radius(), self.maker.travel(slot));
        let Some(form) = self.maker.form(slot) else {
            let ball = Placed::sphere(conestep_collision::Sphere::new(DVec3::ZERO, radius));
            return Solid { placed: ball.with_motion(travel, DVec3::ZERO), origin: DVec3::ZERO };
        };
        let (origin, scale) = (form.origin(self.rotations[slot], radius), radius / form.radius);
        let turn = self.maker.nodes[slot].angular_velocity() * self.maker.stage.model.step;
        let placed = Placed::new(&form.shape, Pose::new(origin, self.rotations[slot])).with_scale(scale);
        Solid { placed: placed.with_motion(travel + turn.cross(origin), turn), origin }
    }

    /// Leaves the touches in the collider. Returns each side's origin from its centre of mass.
    #[inline]
    fn look(&self, sides: &Sides, margin: f64, axis: Vec3, collider: &mut Collider) -> [DVec3; 2] {
        let (stage, second) = (&self.maker.stage, self.solid(sides.second));
        let center = self.maker.spheres[sides.second].center();
        let Some(first) = sides.first else {
            collider.pass_through(self.maker.passed_surfaces(sides.second));
            collider.against(&stage.walls.surfaces, &second.placed.shifted(center), margin);
            return [DVec3::ZERO, second.origin];
        };
        let offset = stage.model.periodicity.offset(center, self.maker.spheres[first].center());
        let first = self.solid(first);
        collider.between_from(&first.placed.shifted(offset), &second.placed, margin, Some(axis.as_dvec3()));
        [first.origin, second.origin]
    }

    /// The deepest overlap of an encounter's two sides, as a share of the smaller diameter.
    pub(super) fn overlap(&self, slots: [u32; 2], collider: &mut Collider) -> f64 {
        let sides = self.sides(slots);
        self.look(&sides, 0.0, Vec3::ZERO, collider);
        collider.touches().iter().map(|touch| -touch.separation().gap() / sides.size).fold(0.0, f64::max)
    }

    /// What will be left of an encounter's free gap after the step.
    #[inline]
    pub(super) fn free_after_step(&self, encounter: &Encounter) -> f32 {
        let closing = self.sides(encounter.slots).closing(encounter.axis.as_dvec3());
        (encounter.free - closing as f32).next_down()
    }

    #[inline]
    fn site(&self, sides: &Sides, origins: [DVec3; 2], touch: &Touch, sharers: usize) -> Site {
        let [first, second] = touch.levers();
        let wall = || Side::Wall {
            surface: touch.surface(),
            feature: touch.feature(),
            lever: first,
            travel: touch.surface_travel(),
        };
        Site {
            first: sides.first.map_or_else(wall, Side::Body),
            second: sides.second,
            separation: touch.separation(),
            size: sides.size,
            levers: Some([origins[0] + first, origins[1] + second]),
            sharers,
        }
    }

    #[inline]
    fn push(
        &self,
        site: &Site,
        impulses: Impulses,
        encounter: usize,
        group: &mut ContactGroup,
        notes: &mut Notes,
    ) {
        let last = &mut notes.encounters.list[encounter].last_contact;
        notes.encounters.earlier.push(std::mem::replace(last, group.contacts().len() as u32));
        self.maker.push(site, impulses, group, &mut notes.walls);
    }

    /// The number of touches that share the cohesion of this one's pair of bodies.
    #[inline]
    fn sharers(&self, sides: &Sides, touches: &[Touch], touch: &Touch) -> usize {
        if !self.maker.stage.model.uses.cohesion {
            return 1;
        }
        let owner = |touch: &Touch| {
            sides.first.is_none().then(|| self.maker.stage.walls.owners[touch.surface()].body)
        };
        touches
            .iter()
            .filter(|other| owner(other) == owner(touch) && is_touching(other.separation(), sides.size))
            .count()
    }

    /// Adds an encounter and its contacts.
    #[inline]
    pub(super) fn assemble(
        &self,
        slots: [u32; 2],
        past: Past,
        warm_gap: f64,
        collider: &mut Collider,
        (group, notes): (&mut ContactGroup, &mut Notes),
        overlap: &mut Overlap,
    ) {
        let (stage, sides) = (&self.maker.stage, self.sides(slots));
        let (margin, number) = (sides.margin(stage.least_margin), notes.encounters.list.len());
        let mut encounter = Encounter { slots, axis: past.axis, free: past.free, last_contact: NO_CONTACT };
        if f64::from(past.free) > margin + sides.reach(past.axis.as_dvec3()) {
            return notes.encounters.list.push(encounter);
        }
        let origins = self.look(&sides, margin, past.axis, collider);
        encounter.note_free(collider);
        notes.encounters.list.push(encounter);
        let touches = collider.touches();
        let warm = |touch: &Touch| {
            (touch.separation().gap() < warm_gap * sides.size).then(|| origins[1] + touch.levers()[1])
        };
        past.hand_on(touches, warm, |touch, impulses| {
            overlap.add(-touch.separation().gap(), sides.size, &stage.recovery);
            let site = self.site(&sides, origins, touch, self.sharers(&sides, touches, touch));
            self.push(&site, impulses, number, group, notes);
        });
    }

    /// Adds the contacts that the solved velocities call for. Returns whether any of them matters.
    pub(super) fn add_missed(
        &self,
        collider: &mut Collider,
        group: &mut ContactGroup,
        notes: &mut Notes,
    ) -> bool {
        /// A point within this share of the size of a contact, with a like normal, is that contact.
        const SAME_POINT: f64 = 0.01;
        const SAME_NORMAL: f64 = 0.999;
        let (step, mut matters) = (self.maker.stage.model.step, false);
        for number in 0..notes.encounters.list.len() {
            let encounter = &mut notes.encounters.list[number];
            let sides = self.sides(encounter.slots);
            let tolerated = super::missed::tolerated(&self.maker.stage, sides.size);
            if sides.closing(encounter.axis.as_dvec3()) <= f64::from(encounter.free.max(0.0)) + tolerated
                && encounter.free > f32::NEG_INFINITY
            {
                continue;
            }
            let origins =
                self.look(&sides, self.maker.stage.least_margin * sides.size, encounter.axis, collider);
            encounter.note_free(collider);
            let encounter = *encounter;
            for touch in collider.touches() {
                let site = self.site(&sides, origins, touch, self.sharers(&sides, collider.touches(), touch));
                let (levers, separation) =
                    ([0, 1].map(|side| origins[side] + touch.levers()[side]), site.separation);
                let is_known = |index: usize| {
                    group.contacts()[index].normal().dot(separation.normal()) > SAME_NORMAL
                        && group
                            .levers(index)
                            .is_some_and(|old| old[1].distance(levers[1]) < SAME_POINT * sides.size)
                };
                if !notes.encounters.contacts(&encounter).any(is_known) {
                    let moved = |slot: usize, lever| {
                        super::maker::point_velocity(&self.maker.nodes[slot], lever) * step
                    };
                    let first = sides.first.map_or(touch.surface_travel(), |first| moved(first, levers[0]));
                    matters |=
                        super::missed::overlap_after(separation, moved(sides.second, levers[1]) - first)
                            > tolerated;
                    self.push(&site, [DVec3::ZERO; 2], number, group, notes);
                }
            }
        }
        matters
    }
}

impl Encounter {
    #[inline]
    fn note_free(&mut self, collider: &Collider) {
        self.axis = collider.axis().map_or(Vec3::ZERO, |axis| axis.as_vec3());
        self.free = (collider.free_distance() as f32).next_down().max(f32::MIN);
    }
}
