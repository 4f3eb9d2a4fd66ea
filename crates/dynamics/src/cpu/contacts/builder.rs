//! Makes single contacts: their bias, their tolerance, and the law of their two materials.

use conestep_collision::template::Template;
use conestep_collision::{Separation, Sphere, SurfaceContact};
use conestep_math::lanes::{greater, lesser};
use conestep_math::{DQuat, DVec3};
use conestep_solver::tuning::{
    CONTACT_TOLERANCE, ELASTIC_LOAD, ELASTIC_RECOVERY, ELASTIC_TOLERANCE, SLIDING,
};
use conestep_solver::{Contact, ContactDetails, ContactGroup, Node};

use super::dents::Dents;
use crate::cpu::bodies::Bodies;
use crate::cpu::context::{Level, StepContext};
use crate::model::Law;
use crate::model::hertz::Hertz;
use crate::model::stabilisation::Recovery;

/// What the solver need not know of a contact against a wall.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WallContact {
    /// The contact's place in its group.
    pub(crate) index: u32,
    pub(crate) surface: u32,
    pub(crate) feature: u32,
    /// From the surface's origin to the contact: world axes, m.
    pub(crate) lever: DVec3,
}

/// A contact's impulse on its second side, N·s, and that of its resistance to turning, N·m·s.
pub(crate) type Impulses = [DVec3; 2];

/// The first side of a contact.
#[derive(Clone, Copy)]
pub(crate) enum Side {
    Body(usize),
    /// A surface, its feature and the lever from its origin, and how far it moves there in the step.
    Wall {
        surface: usize,
        feature: u32,
        lever: DVec3,
        travel: DVec3,
    },
}

impl Side {
    /// Its slot, unless it is a wall.
    #[inline(always)]
    pub(crate) fn body(self) -> Option<usize> {
        if let Self::Body(slot) = self { Some(slot) } else { None }
    }

    /// Its group, given those of the free bodies.
    #[inline(always)]
    pub(crate) fn group(self, context: StepContext, groups: &[u32]) -> u32 {
        match self {
            Self::Body(slot) => groups[slot],
            Self::Wall { surface, .. } => context.walls.owners[surface].body,
        }
    }
}

/// All that a contact is made from.
#[derive(Clone, Copy)]
pub(crate) struct ContactPoint {
    pub(crate) first: Side,
    pub(crate) second: usize,
    pub(crate) separation: Separation,
    /// The smaller diameter, m.
    pub(crate) size: f64,
    /// The overlap that the last step's turning may have left, m. This step undoes up to as much at once.
    pub(crate) lag: f64,
    /// From each centre of mass, unless the two are balls.
    pub(crate) levers: Option<[DVec3; 2]>,
    /// The slip that it gains in half a step of rolling, if its past tells that, m/s.
    pub(crate) slip_to_come: Option<DVec3>,
    /// Whether the two may turn fast enough for that slip to count.
    pub(crate) is_turning: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct ContactBuilder<'a> {
    pub(crate) context: StepContext<'a>,
    pub(crate) spheres: &'a [Sphere],
    pub(crate) rotations: &'a [DQuat],
    pub(crate) nodes: &'a [Node],
    /// The nodes before the step's forces acted.
    pub(crate) before: &'a [Node],
    pub(crate) groups: &'a [u32],
    pub(crate) dents: Dents<'a>,
}

impl Bodies {
    /// A builder of their contacts. It measures no dents.
    pub(crate) fn builder<'a>(&'a self, context: StepContext<'a>) -> ContactBuilder<'a> {
        ContactBuilder {
            context,
            spheres: &self.spheres,
            rotations: &self.rotations,
            nodes: self.nodes(),
            before: &self.before,
            groups: &self.groups,
            dents: Dents::new(self.has_dents, &self.strains, &[]),
        }
    }
}

impl<'a> ContactBuilder<'a> {
    #[inline]
    pub(crate) fn template(&self, slot: usize) -> Option<&'a Template> {
        self.context.model.template(self.groups[slot])
    }

    /// Whether a pair is not two plain balls.
    #[inline]
    pub(crate) fn has_shape(&self, a: usize, b: usize) -> bool {
        self.template(a).is_some() || self.template(b).is_some()
    }

    /// Whether a pair's gap is within the sum of two margins.
    #[inline(always)]
    pub(crate) fn is_within(&self, a: usize, b: usize, margins: f32) -> bool {
        let (a, b) = (self.spheres[a], self.spheres[b]);
        let within = a.radius() + b.radius() + f64::from(margins);
        self.context.model.periodicity.offset(a.center(), b.center()).length_squared() <= within * within
    }

    /// Whether two bodies are not excluded from colliding.
    #[inline]
    pub(crate) fn collide(&self, a: usize, b: usize) -> bool {
        !self.context.model.uses.exclusions || self.context.model.collides([self.groups[a], self.groups[b]])
    }

    /// The surfaces that a body passes through.
    pub(crate) fn passed_surfaces(&self, slot: usize) -> impl Iterator<Item = usize> + use<'a> {
        let (model, group) = (self.context.model, self.groups[slot]);
        let owners = if model.uses.exclusions { &self.context.walls.owners[..] } else { &[] };
        (0..)
            .zip(owners)
            .filter(move |(_, owner)| !model.collides([owner.body, group]))
            .map(|(index, _)| index)
    }

    /// How far a body moves in the step at its present velocity, m.
    #[inline(always)]
    pub(crate) fn travel(&self, slot: usize) -> DVec3 {
        self.nodes[slot].velocity() * self.context.model.step
    }

    /// The same in the frame of the margins.
    #[inline(always)]
    pub(crate) fn relative_travel(&self, slot: usize) -> DVec3 {
        self.travel(slot) - self.context.drift
    }

    /// Two balls' separation, and their smaller diameter.
    #[inline(always)]
    pub(crate) fn separation(&self, a: usize, b: usize) -> (Separation, f64) {
        let travel = (self.nodes[b].velocity() - self.nodes[a].velocity()) * self.context.model.step;
        let (a, b) = (self.spheres[a], self.spheres[b]);
        let offset = self.context.model.periodicity.offset(a.center(), b.center());
        (
            Separation::of_spheres(offset, a.radius() + b.radius(), travel),
            2.0 * lesser(a.radius(), b.radius()),
        )
    }

    /// Adds the contact of two balls to its group. Returns its [stray overlap](Self::push).
    #[inline(always)]
    pub(crate) fn push_balls(
        &self,
        [a, b]: [usize; 2],
        (separation, size): (Separation, f64),
        impulses: Impulses,
        group: &mut ContactGroup,
    ) -> f64 {
        let (model, uses) = (self.context.model, &self.context.model.uses);
        if uses.kinetic | uses.elasticity | (self.dents.of(Some(a), b) > 0.0) {
            let site = ContactPoint {
                first: Side::Body(a),
                second: b,
                separation,
                size,
                lag: 0.0,
                levers: None,
                slip_to_come: None,
                is_turning: false,
            };
            return self.push(&site, impulses, group, &mut Vec::new());
        }
        let friction = || model.law(|| [self.groups[a], self.groups[b]]).friction;
        let room = self.room(separation, -separation.gap(), [size, 0.0]);
        let contact = self.biased(Contact::between(a, b, separation.normal()), [room, size], friction);
        if uses.resistance && self.context.level == Level::Velocity {
            let details = self.resisting(ContactDetails::new(), Side::Body(a), b, impulses[1]);
            group.push_with(contact.with_impulse(impulses[0]), details);
        } else {
            group.push(contact.with_impulse(impulses[0]));
        }
        -separation.gap()
    }

    /// Adds the friction against rolling and spinning, with the guess of its angular impulse.
    #[inline(always)]
    fn resisting(&self, details: ContactDetails, first: Side, second: usize, guess: DVec3) -> ContactDetails {
        let law = self.law(first, second);
        let rolling = law.rolling_length(|| self.reduced_radius(first, second));
        details.with_resistance(rolling, law.spinning_friction).with_angular_impulse(guess)
    }

    /// Where a ball meets a wall.
    pub(crate) fn at_wall(&self, slot: usize, found: &SurfaceContact) -> ContactPoint {
        let (surface, feature, lever) = (found.surface(), found.feature(), found.lever());
        ContactPoint {
            first: Side::Wall { surface, feature, lever, travel: found.surface_travel() },
            second: slot,
            separation: found.separation(),
            size: 2.0 * self.spheres[slot].radius(),
            lag: 0.0,
            levers: None,
            slip_to_come: None,
            is_turning: false,
        }
    }

    /// Adds any contact to its group, with a note if it is against a wall. Returns its *stray overlap*, m: that which neither
    /// a dent nor its elastic approach accounts for.
    #[inline(always)]
    pub(crate) fn push(
        &self,
        site: &ContactPoint,
        mut impulses: Impulses,
        group: &mut ContactGroup,
        notes: &mut Vec<WallContact>,
    ) -> f64 {
        let (StepContext { model, walls, level, .. }, normal) = (&self.context, site.separation.normal());
        let (mut details, mut wall_velocity) = (ContactDetails::new(), DVec3::ZERO);
        let (contact, first_group) = match site.first {
            Side::Body(first) => (Contact::between(first, site.second, normal), self.groups[first]),
            Side::Wall { surface, feature, lever, travel } => {
                let (owner, index) = (walls.owners[surface].body, group.contacts().len() as u32);
                notes.push(WallContact { index, surface: surface as u32, feature, lever });
                wall_velocity = travel * self.context.rate;
                let spin = walls.surfaces.list()[surface].turn() * self.context.rate;
                if *level == Level::Velocity {
                    let mut drag =
                        model.groups[owner as usize].conveyor - site.slip_to_come.unwrap_or_default();
                    if spin != DVec3::ZERO {
                        drag += self.carried(site, surface, lever) - wall_velocity;
                    }
                    wall_velocity += drag.reject_from_normalized(normal);
                }
                details = details.with_wall_velocity(wall_velocity).with_wall_spin(spin);
                (Contact::against_wall(site.second, normal), owner)
            }
        };
        let law = model.law(|| [first_group, self.groups[site.second]]);
        let mut friction = {
            let slides = law.kinetic_friction < law.friction && self.was_sliding(site, wall_velocity);
            if slides { law.kinetic_friction } else { law.friction }
        };
        if let Some(levers) = site.levers {
            details = details.with_levers(levers);
            if let Side::Body(first) = site.first
                && site.is_turning
                && impulses[0] != DVec3::ZERO
            {
                details = details.with_surface_velocity(self.turned_along(site, first));
            }
        }
        if *level == Level::Velocity {
            if model.uses.resistance {
                details = self.resisting(details, site.first, site.second, impulses[1]);
            }
            if let Some((axis, factor)) = model.uses.anisotropy.then(|| self.weak_axis(site)).flatten() {
                (details, friction) = (details.with_weak_axis(axis), friction * factor);
            }
        }
        let hertz = self.hertz(site.first, site.second, impulses[0].dot(normal));
        let approach = hertz.as_ref().map_or(0.0, Hertz::approach);
        let plastic = -site.separation.gap() - approach;
        let stray = plastic - self.dents.measure(site.first.body(), site.second, plastic);
        // To part faster than it closed would add energy.
        let closing = || greater(-normal.dot(self.slip_before(site, wall_velocity)), 0.0) * model.step;
        let lag = if stray > 0.0 && site.lag > 0.0 { lesser(site.lag, closing()) } else { site.lag };
        let mut room = self.room(site.separation, stray, [site.size, lag]);
        // The length that the tolerance is a share of.
        let mut size = site.size;
        if let Some(hertz) = hertz {
            // The part of the approach that the bodies have not made yet.
            let unmade = lesser(approach, greater(-plastic, 0.0));
            room += unmade;
            if *level == Level::Velocity {
                // What the forces add in a step is borne by a loaded contact already.
                let (slip, least) = if hertz.force > 0.0 {
                    (self.slip_before(site, wall_velocity), 0.0)
                } else {
                    (self.slip(site, wall_velocity), self.context.speed_scale)
                };
                let closing = greater(-normal.dot(slip) - greater(room, 0.0) / model.step, 0.0) + least;
                let mass = self.response(site.first, site.second).recip();
                let linear = hertz.linearised([approach, approach - unmade], mass, closing, model.step);
                if stray > 0.0 {
                    room = -lesser(stray, ELASTIC_RECOVERY * linear.about - room);
                }
                room *= if hertz.force > 0.0 { linear.spring_share } else { 1.0 };
                let preload = if hertz.force > 0.0 { impulses[0] } else { DVec3::ZERO };
                details = details.with_compliance(linear.compliance, preload);
                if hertz.force * model.step
                    > ELASTIC_LOAD * self.nodes[site.second].mass() * self.context.speed_scale
                {
                    size *= ELASTIC_TOLERANCE;
                }
            }
        }
        if *level == Level::Position {
            impulses[0] = DVec3::ZERO;
        }
        group.push_with(self.biased(contact, [room, size], || friction).with_impulse(impulses[0]), details);
        stray
    }

    #[inline(always)]
    pub(crate) fn law(&self, first: Side, second: usize) -> &'a Law {
        self.context.model.law(|| [first.group(self.context, self.groups), self.groups[second]])
    }

    /// The diameter of the ball of a body's volume, m.
    #[inline(always)]
    pub(crate) fn size(&self, slot: usize) -> f64 {
        self.context.model.size(self.groups[slot], self.spheres[slot].radius())
    }

    /// The lesser of the free sides' sizes, m.
    #[inline(always)]
    pub(crate) fn smaller_size(&self, first: Side, second: usize) -> f64 {
        lesser(first.body().map_or(f64::INFINITY, |first| self.size(first)), self.size(second))
    }

    /// The sum of the free sides' inverse masses, 1/kg.
    #[inline(always)]
    pub(crate) fn response(&self, first: Side, second: usize) -> f64 {
        first.body().map_or(0.0, |first| self.nodes[first].mass().recip()) + self.nodes[second].mass().recip()
    }

    /// R*, m. A wall counts as flat unless it is a ball.
    #[inline(always)]
    pub(crate) fn reduced_radius(&self, first: Side, second: usize) -> f64 {
        let first = match first {
            Side::Body(first) => 2.0 / self.size(first),
            Side::Wall { surface, .. } => {
                self.context.walls.surfaces.list()[surface].shape().sphere_radius().map_or(0.0, f64::recip)
            }
        };
        (first + 2.0 / self.size(second)).recip()
    }

    /// A contact's elasticity, if it has any, under this normal impulse of the last step, N·s.
    #[inline(always)]
    pub(crate) fn hertz(&self, first: Side, second: usize, impulse: f64) -> Option<Hertz> {
        let model = self.context.model;
        if !model.uses.elasticity {
            return None;
        }
        let (compliance, force) = (self.law(first, second).compliance, greater(impulse, 0.0) / model.step);
        (compliance[0] > 0.0).then(|| Hertz { compliance, radius: self.reduced_radius(first, second), force })
    }

    /// The overlap that a contact's dent and its elastic approach account for, under this impulse of the last step, m.
    pub(crate) fn accounted(&self, first: Side, second: usize, impulse: f64) -> f64 {
        self.dents.of(first.body(), second)
            + self.hertz(first, second, impulse).map_or(0.0, |it| it.approach())
    }

    /// From a side's centre of mass to a contact, m. The first side is number 0.
    #[inline(always)]
    pub(crate) fn lever(&self, site: &ContactPoint, slot: usize, side: usize) -> DVec3 {
        let of_ball = site.separation.normal() * (self.spheres[slot].radius() * [1.0, -1.0][side]);
        site.levers.map_or(of_ball, |levers| levers[side])
    }

    /// The second side's velocity against the first's, m/s.
    fn slip(&self, site: &ContactPoint, wall_velocity: DVec3) -> DVec3 {
        let at = |slot: usize, side: usize| point_velocity(&self.nodes[slot], self.lever(site, slot, side));
        at(site.second, 1) - site.first.body().map_or(wall_velocity, |first| at(first, 0))
    }

    /// The slip before the step's forces acted.
    #[inline(always)]
    fn slip_before(&self, site: &ContactPoint, wall_velocity: DVec3) -> DVec3 {
        let before =
            |slot: usize, side: usize| point_velocity(&self.before[slot], self.lever(site, slot, side));
        before(site.second, 1) - site.first.body().map_or(wall_velocity, |first| before(first, 0))
    }

    fn was_sliding(&self, site: &ContactPoint, wall_velocity: DVec3) -> bool {
        self.slip_before(site, wall_velocity).reject_from_normalized(site.separation.normal()).length()
            > SLIDING * self.context.speed_scale
    }

    /// How far a rigid contact may close in the step, m. It is negative where some of its `stray` overlap is undone.
    #[inline(always)]
    fn room(&self, separation: Separation, stray: f64, [size, lag]: [f64; 2]) -> f64 {
        let undone = match self.context.level {
            Level::Velocity => self.context.recovery.by_velocity(greater(stray, 0.0), size, lag),
            Level::Position => Recovery::by_position(greater(stray, 0.0), size),
        };
        separation.clearance() + greater(-separation.gap(), 0.0) - undone
    }

    #[inline(always)]
    fn biased(&self, contact: Contact, [room, size]: [f64; 2], friction: impl FnOnce() -> f64) -> Contact {
        let rate = self.context.rate;
        contact
            .with_bias(room * rate)
            .with_friction(if self.context.level == Level::Velocity { friction() } else { 0.0 })
            .with_speed_tolerance(CONTACT_TOLERANCE * size * rate)
    }
}

/// The velocity of a body's point, given from its centre of mass.
#[inline]
pub(crate) fn point_velocity(node: &Node, lever: DVec3) -> DVec3 {
    node.velocity() + node.angular_velocity().cross(lever)
}

/// From each side's centre of mass to a contact of a group, m. A wall's has no meaning.
pub(crate) fn levers_of(group: &ContactGroup, index: usize, spheres: &[Sphere]) -> [DVec3; 2] {
    group.levers(index).unwrap_or_else(|| {
        let contact = &group.contacts()[index];
        let first = contact.first().map_or(0.0, |first| spheres[first].radius());
        [first, -spheres[contact.second()].radius()].map(|radius| contact.normal() * radius)
    })
}
