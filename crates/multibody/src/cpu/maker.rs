//! Makes single contacts: their bias, their tolerance, and the law of their two materials.

use conestep_collision::{Separation, Sphere, SurfaceContact};
use conestep_math::DVec3;
use conestep_math::lanes::{greater, lesser};
use conestep_solver::tuning::{
    CONTACT_TOLERANCE, ELASTIC_LOAD, ELASTIC_RECOVERY, ELASTIC_TOLERANCE, SLIDING, TOUCHING,
};
use conestep_solver::{Contact, ContactDetails, ContactGroup, Node};

use super::dents::Dents;
use super::forces::Kick;
use crate::form::Form;
use crate::hertz::Hertz;
use crate::kinematic::Walls;
use crate::model::Model;
use crate::stabilisation::Recovery;

/// What a solve is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Level {
    /// The step's velocities, with friction.
    Velocity,
    /// Moving overlapping bodies apart, without friction. Its velocities are thrown away.
    Position,
}

/// The settings of one solve.
#[derive(Clone, Copy)]
pub(super) struct Stage<'a> {
    pub(super) model: &'a Model,
    pub(super) walls: &'a Walls,
    pub(super) recovery: Recovery,
    pub(super) level: Level,
    /// At the start of the step, s.
    pub(super) time: f64,
    /// The most by which the step brings a wall nearer to any body, m.
    pub(super) wall_sweep: f32,
    /// Every body's margin is at least this share of its radius.
    pub(super) least_margin: f64,
    /// The speed that the solver's error is judged against, m/s.
    pub(super) speed_scale: f64,
}

/// What the solver need not know of a contact against a wall.
#[derive(Clone, Copy, Debug)]
pub(super) struct WallContact {
    /// The contact's place in its group.
    pub(super) index: u32,
    pub(super) surface: u32,
    pub(super) feature: u32,
    /// From the surface's origin to the contact: world axes, m.
    pub(super) lever: DVec3,
}

/// A contact's impulse on its second side, N·s, and that of its resistance to turning, N·m·s.
pub(super) type Impulses = [DVec3; 2];

/// The first side of a contact.
#[derive(Clone, Copy)]
pub(super) enum Side {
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
    pub(super) fn body(self) -> Option<usize> {
        if let Self::Body(slot) = self { Some(slot) } else { None }
    }
}

/// All that a contact is made from.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) first: Side,
    pub(super) second: usize,
    pub(super) separation: Separation,
    /// The smaller diameter, m.
    pub(super) size: f64,
    /// The overlap that the last step's turning may have left, m. This step undoes as much at once.
    pub(super) lag: f64,
    /// From each centre of mass, unless the two are balls.
    pub(super) levers: Option<[DVec3; 2]>,
    /// The number of points that share the pair's cohesion.
    pub(super) sharers: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Maker<'a> {
    pub(super) stage: Stage<'a>,
    pub(super) spheres: &'a [Sphere],
    pub(super) nodes: &'a [Node],
    pub(super) groups: &'a [u32],
    /// Empty unless a law needs them.
    pub(super) kicks: &'a [Kick],
    pub(super) dents: Dents<'a>,
}

pub(super) fn is_touching(separation: Separation, size: f64) -> bool {
    separation.gap() <= TOUCHING * size
}

impl<'a> Maker<'a> {
    #[inline]
    pub(super) fn form(&self, slot: usize) -> Option<&'a Form> {
        self.stage.model.form(self.groups[slot])
    }

    /// Whether a pair is not two plain balls.
    #[inline]
    pub(super) fn has_shape(&self, a: usize, b: usize) -> bool {
        self.form(a).is_some() || self.form(b).is_some()
    }

    /// Whether a pair's gap is within the sum of two margins.
    #[inline(always)]
    pub(super) fn is_within(&self, a: usize, b: usize, margins: f32) -> bool {
        let (a, b) = (self.spheres[a], self.spheres[b]);
        let within = a.radius() + b.radius() + f64::from(margins);
        self.stage.model.periodicity.offset(a.center(), b.center()).length_squared() <= within * within
    }

    /// Whether two bodies are not excluded from colliding.
    #[inline]
    pub(super) fn collide(&self, a: usize, b: usize) -> bool {
        !self.stage.model.uses.exclusions || self.stage.model.collides([self.groups[a], self.groups[b]])
    }

    /// The surfaces that a body passes through.
    pub(super) fn passed_surfaces(&self, slot: usize) -> impl Iterator<Item = usize> + use<'a> {
        let (model, group) = (self.stage.model, self.groups[slot]);
        let owners = if model.uses.exclusions { &self.stage.walls.owners[..] } else { &[] };
        (0..)
            .zip(owners)
            .filter(move |(_, owner)| !model.collides([owner.body, group]))
            .map(|(index, _)| index)
    }

    /// How far a body moves in the step at its present velocity, m.
    #[inline(always)]
    pub(super) fn travel(&self, slot: usize) -> DVec3 {
        self.nodes[slot].velocity() * self.stage.model.step
    }

    /// Two balls' separation, and their smaller diameter.
    #[inline(always)]
    pub(super) fn separation(&self, a: usize, b: usize) -> (Separation, f64) {
        let travel = (self.nodes[b].velocity() - self.nodes[a].velocity()) * self.stage.model.step;
        let (a, b) = (self.spheres[a], self.spheres[b]);
        let offset = self.stage.model.periodicity.offset(a.center(), b.center());
        (
            Separation::of_spheres(offset, a.radius() + b.radius(), travel),
            2.0 * lesser(a.radius(), b.radius()),
        )
    }

    /// Adds the contact of two balls to its group. Returns its [stray overlap](Self::push).
    #[inline(always)]
    pub(super) fn push_balls(
        &self,
        [a, b]: [usize; 2],
        (separation, size): (Separation, f64),
        impulses: Impulses,
        group: &mut ContactGroup,
    ) -> f64 {
        let (model, uses) = (self.stage.model, &self.stage.model.uses);
        if uses.kinetic
            | uses.cohesion
            | uses.resistance
            | uses.elasticity
            | (self.dents.of(Some(a), b) > 0.0)
        {
            let site = Site {
                first: Side::Body(a),
                second: b,
                separation,
                size,
                lag: 0.0,
                levers: None,
                sharers: 1,
            };
            return self.push(&site, impulses, group, &mut Vec::new());
        }
        let friction = || model.law(|| [self.groups[a], self.groups[b]]).friction;
        let room = self.room(separation, -separation.gap(), [size, 0.0]);
        let contact = self.biased(Contact::between(a, b, separation.normal()), [room, size], friction);
        group.push(contact.with_impulse(impulses[0]));
        -separation.gap()
    }

    /// Where a ball meets a wall.
    pub(super) fn at_wall(&self, slot: usize, found: &SurfaceContact) -> Site {
        let (surface, feature, lever) = (found.surface(), found.feature(), found.lever());
        Site {
            first: Side::Wall { surface, feature, lever, travel: found.surface_travel() },
            second: slot,
            separation: found.separation(),
            size: 2.0 * self.spheres[slot].radius(),
            lag: 0.0,
            levers: None,
            sharers: 1,
        }
    }

    /// Adds any contact to its group, with a note if it is against a wall. Returns its *stray overlap*, m: that which neither
    /// a dent nor its elastic approach accounts for.
    #[inline(always)]
    pub(super) fn push(
        &self,
        site: &Site,
        mut impulses: Impulses,
        group: &mut ContactGroup,
        notes: &mut Vec<WallContact>,
    ) -> f64 {
        let (Stage { model, walls, level, .. }, normal) = (&self.stage, site.separation.normal());
        let (mut details, mut wall_velocity) = (ContactDetails::new(), DVec3::ZERO);
        let (contact, first_group) = match site.first {
            Side::Body(first) => (Contact::between(first, site.second, normal), self.groups[first]),
            Side::Wall { surface, feature, lever, travel } => {
                let (owner, index) = (walls.owners[surface].body, group.contacts().len() as u32);
                notes.push(WallContact { index, surface: surface as u32, feature, lever });
                wall_velocity = travel / model.step;
                if *level == Level::Velocity {
                    wall_velocity += model.groups[owner as usize].conveyor.reject_from_normalized(normal);
                }
                let spin = walls.surfaces.list()[surface].turn() / model.step;
                details = details.with_wall_velocity(wall_velocity).with_wall_spin(spin);
                (Contact::against_wall(site.second, normal), owner)
            }
        };
        let law = model.law(|| [first_group, self.groups[site.second]]);
        let friction = || {
            let slides = law.kinetic_friction < law.friction && self.was_sliding(site, wall_velocity);
            if slides { law.kinetic_friction } else { law.friction }
        };
        if let Some(levers) = site.levers {
            details = details.with_levers(levers);
        }
        if *level == Level::Velocity {
            if model.uses.resistance {
                details = details
                    .with_resistance(law.rolling_friction, law.spinning_friction)
                    .with_angular_impulse(impulses[1]);
            }
            if law.cohesion > 0.0 && is_touching(site.separation, site.size) {
                details = details.with_cohesion(law.cohesion * model.step / site.sharers as f64);
            }
        }
        let hertz = self.hertz(site.first, site.second, impulses[0].dot(normal));
        let approach = hertz.as_ref().map_or(0.0, Hertz::approach);
        let plastic = -site.separation.gap() - approach;
        let stray = plastic - self.dents.measure(site.first.body(), site.second, plastic);
        let mut room = self.room(site.separation, stray, [site.size, site.lag]);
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
                    (self.slip(site, wall_velocity), self.stage.speed_scale)
                };
                let closing = greater(-normal.dot(slip) - greater(room, 0.0) / model.step, 0.0) + least;
                let mass = site
                    .first
                    .body()
                    .into_iter()
                    .chain([site.second])
                    .map(|it| self.nodes[it].mass().recip());
                let linear = hertz.linearised(
                    [approach, approach - unmade],
                    mass.sum::<f64>().recip(),
                    closing,
                    model.step,
                );
                if stray > 0.0 {
                    room = -lesser(stray, ELASTIC_RECOVERY * linear.about - room);
                }
                room *= if hertz.force > 0.0 { linear.spring_share } else { 1.0 };
                let preload = if hertz.force > 0.0 { impulses[0] } else { DVec3::ZERO };
                details = details.with_compliance(linear.compliance, preload);
                if hertz.force * model.step
                    > ELASTIC_LOAD * self.nodes[site.second].mass() * self.stage.speed_scale
                {
                    size *= ELASTIC_TOLERANCE;
                }
            }
        }
        if *level == Level::Position {
            impulses[0] = DVec3::ZERO;
        }
        group.push_with(self.biased(contact, [room, size], friction).with_impulse(impulses[0]), details);
        stray
    }

    /// A contact's elasticity, if it has any, under this normal impulse of the last step, N·s.
    #[inline(always)]
    pub(super) fn hertz(&self, first: Side, second: usize, impulse: f64) -> Option<Hertz> {
        let Stage { model, walls, .. } = self.stage;
        if !model.uses.elasticity {
            return None;
        }
        let curvature = |slot: usize| 2.0 / model.size(self.groups[slot], self.spheres[slot].radius());
        let (first_group, first_curvature) = match first {
            Side::Body(first) => (self.groups[first], curvature(first)),
            Side::Wall { surface, .. } => {
                let radius = walls.surfaces.list()[surface].shape().sphere_radius();
                (walls.owners[surface].body, radius.map_or(0.0, f64::recip))
            }
        };
        let compliance = model.law(|| [first_group, self.groups[second]]).compliance;
        let (radius, force) =
            ((first_curvature + curvature(second)).recip(), greater(impulse, 0.0) / model.step);
        (compliance[0] > 0.0).then_some(Hertz { compliance, radius, force })
    }

    /// The overlap that a contact's dent and its elastic approach account for, under this impulse of the last step, m.
    pub(super) fn accounted(&self, first: Side, second: usize, impulse: f64) -> f64 {
        self.dents.of(first.body(), second)
            + self.hertz(first, second, impulse).map_or(0.0, |it| it.approach())
    }

    /// From a side's centre of mass to a contact, m. The first side is number 0.
    fn lever(&self, site: &Site, slot: usize, side: usize) -> DVec3 {
        let of_ball = site.separation.normal() * (self.spheres[slot].radius() * [1.0, -1.0][side]);
        site.levers.map_or(of_ball, |levers| levers[side])
    }

    /// The second side's velocity against the first's, m/s.
    fn slip(&self, site: &Site, wall_velocity: DVec3) -> DVec3 {
        let at = |slot: usize, side: usize| point_velocity(&self.nodes[slot], self.lever(site, slot, side));
        at(site.second, 1) - site.first.body().map_or(wall_velocity, |first| at(first, 0))
    }

    /// The same before the step's forces acted.
    fn slip_before(&self, site: &Site, wall_velocity: DVec3) -> DVec3 {
        let before = |slot: usize, side: usize| {
            let lever = self.lever(site, slot, side);
            point_velocity(&self.nodes[slot], lever) - self.kicks[slot].at(lever)
        };
        before(site.second, 1) - site.first.body().map_or(wall_velocity, |first| before(first, 0))
    }

    fn was_sliding(&self, site: &Site, wall_velocity: DVec3) -> bool {
        self.slip_before(site, wall_velocity).reject_from_normalized(site.separation.normal()).length()
            > SLIDING * self.stage.speed_scale
    }

    /// How far a rigid contact may close in the step, m. It is negative where some of its `stray` overlap is undone.
    #[inline(always)]
    fn room(&self, separation: Separation, stray: f64, [size, lag]: [f64; 2]) -> f64 {
        let undone = match self.stage.level {
            Level::Velocity => self.stage.recovery.by_velocity(greater(stray, 0.0), size, lag),
            Level::Position => Recovery::by_position(greater(stray, 0.0), size),
        };
        separation.clearance() + greater(-separation.gap(), 0.0) - undone
    }

    #[inline(always)]
    fn biased(&self, contact: Contact, [room, size]: [f64; 2], friction: impl FnOnce() -> f64) -> Contact {
        let rate = self.stage.model.step.recip();
        contact
            .with_bias(room * rate)
            .with_friction(if self.stage.level == Level::Velocity { friction() } else { 0.0 })
            .with_speed_tolerance(CONTACT_TOLERANCE * size * rate)
    }
}

/// The velocity of a body's point, given from its centre of mass.
#[inline]
pub(super) fn point_velocity(node: &Node, lever: DVec3) -> DVec3 {
    node.velocity() + node.angular_velocity().cross(lever)
}

/// From each side's centre of mass to a contact of a group, m. A wall's has no meaning.
pub(super) fn levers_of(group: &ContactGroup, index: usize, spheres: &[Sphere]) -> [DVec3; 2] {
    group.levers(index).unwrap_or_else(|| {
        let contact = &group.contacts()[index];
        let first = contact.first().map_or(0.0, |first| spheres[first].radius());
        [first, -spheres[contact.second()].radius()].map(|radius| contact.normal() * radius)
    })
}
