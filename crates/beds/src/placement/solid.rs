//! Bodies as placement sees them, and those that are in the world already.

use conestep_cluster::{Cover, Halo, Team};
use conestep_collision::template::Template;
use conestep_collision::{Collider, Periodicity, Placed, Shape, Sphere, Surfaces, Touch};
use conestep_math::{DQuat, DVec3, Pose};

use super::Enclosures;

/// A free body or a grain at some place.
#[derive(Clone, Copy)]
pub struct Solid<'a> {
    /// About its centre of mass.
    pub(crate) sphere: Sphere,
    pub(crate) rotation: DQuat,
    /// `None` for a ball.
    pub(crate) template: Option<&'a Template>,
    /// Whether the grains that are being placed belong in its cavity.
    is_vessel: bool,
}

impl<'a> Solid<'a> {
    pub fn new(sphere: Sphere, rotation: DQuat, template: Option<&'a Template>) -> Self {
        Self { sphere, rotation, template, is_vessel: false }
    }

    pub(super) fn ball(sphere: Sphere) -> Self {
        Self::new(sphere, DQuat::IDENTITY, None)
    }

    pub(super) fn is_vessel(&self) -> bool {
        self.is_vessel
    }

    pub(super) fn at(self, center: DVec3) -> Self {
        self.in_ball(Sphere::new(center, self.sphere.radius()))
    }

    /// Moved and scaled, so that this is its ball.
    pub(super) fn in_ball(self, sphere: Sphere) -> Self {
        Self { sphere, ..self }
    }

    /// Whether the box round its ball reaches another.
    pub(super) fn reaches(&self, [low, high]: [DVec3; 2]) -> bool {
        let (center, radius) = (self.sphere.center(), self.sphere.radius());
        (center + radius).cmpge(low).all() & (center - radius).cmple(high).all()
    }

    /// The radius of the ball of equal volume, m.
    pub(crate) fn girth(&self) -> f64 {
        self.sphere.radius() * self.template.map_or(1.0, |template| 0.5 * template.size / template.radius)
    }

    /// The area of that ball's section, m². It passes no smaller hole.
    pub(super) fn section(&self) -> f64 {
        std::f64::consts::PI * self.girth() * self.girth()
    }

    /// From the shape's origin to the centre of mass, m.
    pub(super) fn lever(&self) -> DVec3 {
        self.template.map_or(DVec3::ZERO, |template| -template.origin(self.rotation, self.sphere.radius()))
    }

    pub(super) fn placed(&self) -> Placed<'a> {
        let Some(template) = self.template else { return Placed::sphere(self.sphere) };
        Placed::new(&template.shape, Pose::new(self.sphere.center() - self.lever(), self.rotation))
            .with_scale(self.sphere.radius() / template.radius)
    }

    /// How deep it may lie in what it only touches, m. Shapes are met with more rounding than balls.
    fn rounding(&self) -> f64 {
        self.sphere.radius() * if self.template.is_some() { 1e-6 } else { 1e-9 }
    }

    fn is_deep<'t>(&self, touches: impl IntoIterator<Item = &'t Touch>) -> bool {
        touches.into_iter().any(|touch| touch.separation().gap() < -self.rounding())
    }

    pub(super) fn crosses(&self, surfaces: &Surfaces, collider: &mut Collider) -> bool {
        self.is_deep(collider.against(surfaces, &self.placed(), 0.0))
    }

    pub(super) fn overlaps(&self, other: &Solid, collider: &mut Collider) -> bool {
        let reach = self.sphere.radius() - self.rounding() + other.sphere.radius();
        if other.is_vessel && !other.encloses(self.inner_point()) {
            return true;
        }
        // A mesh is only a surface to the collider, which misses what lies wholly within.
        let buries = |host: &Solid, guest: &Solid| {
            host.has_mesh() && {
                let point = guest.inner_point();
                host.contains(point) || (!host.is_vessel && host.encloses(point))
            }
        };
        self.sphere.center().distance_squared(other.sphere.center()) < reach * reach
            && ((self.template.is_none() && other.template.is_none())
                || self.is_deep(collider.between(&other.placed(), &self.placed(), 0.0))
                || buries(other, self)
                || (self.has_mesh() && self.contains(other.inner_point())))
    }

    pub fn has_mesh(&self) -> bool {
        self.template.is_some_and(|template| template.shape.has_mesh())
    }

    /// A point of its solid, which the centre of a ring is not.
    pub(super) fn inner_point(&self) -> DVec3 {
        let offset = |template: &Template| {
            (template.inner_point() - template.center) * (self.sphere.radius() / template.radius)
        };
        self.sphere.center() + self.template.map_or(DVec3::ZERO, |template| self.rotation * offset(template))
    }

    /// Its shape, and a point of its ball in that shape's frame. `None` for a ball, or a point beyond.
    fn seen(&self, point: DVec3) -> Option<(&Shape, DVec3)> {
        let template =
            self.template.filter(|_| point.distance(self.sphere.center()) <= self.sphere.radius())?;
        let offset = self.rotation.conjugate() * (point - self.sphere.center());
        Some((&template.shape, template.center + offset * (template.radius / self.sphere.radius())))
    }

    /// Whether a point is in its solid.
    pub(super) fn contains(&self, point: DVec3) -> bool {
        let is_in_ball =
            self.template.is_none() && point.distance(self.sphere.center()) < self.sphere.radius();
        is_in_ball || self.seen(point).is_some_and(|(shape, point)| shape.contains(point))
    }

    /// Whether a point is within one of its meshes, be that in the solid or in a cavity.
    pub(super) fn encloses(&self, point: DVec3) -> bool {
        let mut encloses = false;
        self.seen(point)
            .into_iter()
            .for_each(|(shape, point)| shape.visit_shells_around(point, |_, _, _| encloses = true));
        encloses
    }
}

/// The walls that grains are placed among, and what placement must know of each group of bodies. The named bodies are the
/// first groups, one each.
pub trait Surroundings: Sync {
    fn walls(&self) -> &Surfaces;
    /// The named body that the wall with this index belongs to, and which of its parts it is.
    fn owner(&self, surface: usize) -> [u32; 2];
    /// Whether this named body is among the walls' owners.
    fn has_wall(&self, body: usize) -> bool;
    fn named_bodies(&self) -> usize;
    fn name(&self, group: usize) -> &str;
    /// `None` for balls.
    fn template(&self, group: usize) -> Option<&Template>;
    /// Whether it is a free body that a joint holds.
    fn is_held(&self, group: u32) -> bool;
    /// Whether the bodies of two groups, or of one, keep each other off.
    fn collides(&self, groups: [u32; 2]) -> bool;
}

/// Everything that is in the world already. Of the free bodies, a rank has just its own.
#[derive(Clone, Copy)]
pub struct Obstacles<'a> {
    /// Each free body's place and size, its group and its rotation.
    pub(super) bodies: (&'a [Sphere], &'a [u32], &'a [DQuat]),
    pub(super) around: &'a dyn Surroundings,
    enclosures: Option<&'a Enclosures>,
    team: Option<&'a Team>,
    pub periodicity: Periodicity,
}

impl<'a> Obstacles<'a> {
    /// The same, as one of a team's ranks has them.
    pub fn across(self, team: &'a Team) -> Self {
        Self { team: Some(team), ..self }
    }

    pub fn among(bodies: (&'a [Sphere], &'a [u32], &'a [DQuat]), around: &'a dyn Surroundings) -> Self {
        Self { bodies, around, enclosures: None, team: None, periodicity: around.walls().periodicity() }
    }

    /// The same, as the grains of one region meet them.
    pub fn with_enclosures(self, enclosures: &'a Enclosures) -> Self {
        Self { enclosures: Some(enclosures), ..self }
    }

    /// Whether a grain is on the right side of the walls' closed shells.
    pub(super) fn allow(self, grain: &Solid) -> bool {
        self.enclosures
            .is_none_or(|it| it.allow(grain.inner_point(), self.around, |body| self.is_tangible(body)))
    }

    fn solid(self, sphere: Sphere, rotation: DQuat, group: usize) -> Solid<'a> {
        let is_vessel = self.enclosures.is_some_and(|enclosures| enclosures.is_vessel(group));
        Solid { sphere, rotation, template: self.around.template(group), is_vessel }
    }

    pub(super) fn body(self, slot: usize) -> Solid<'a> {
        let (spheres, groups, rotations) = self.bodies;
        self.solid(spheres[slot], rotations[slot], groups[slot] as usize)
    }

    /// This rank's free bodies by slot, each with its group.
    pub(super) fn all(self) -> impl Iterator<Item = (usize, Solid<'a>)> {
        self.bodies.1.iter().enumerate().map(move |(slot, &group)| (group as usize, self.body(slot)))
    }

    pub fn team(self) -> Team {
        self.team.cloned().unwrap_or_default()
    }

    pub(super) fn periods(self) -> DVec3 {
        self.periodicity.periods()
    }

    /// Collective. The other ranks' bodies that stand in the way and reach this rank's `cover`.
    pub(super) fn borrow(self, cover: Cover) -> Vec<Solid<'a>> {
        let (spheres, groups, rotations) = self.bodies;
        let ball = |slot: usize| (spheres[slot].center(), spheres[slot].radius());
        let pack = |slot: usize| (ball(slot), rotations[slot], groups[slot] as usize);
        let near = Halo::new(self.team(), spheres.len()).borrow(cover, |_, _| true, ball, pack);
        let solid = |((center, radius), rotation, group): ((DVec3, f64), DQuat, usize)| {
            self.solid(Sphere::new(center, radius), rotation, group)
        };
        near.into_iter().filter(|body| self.is_tangible(body.2)).map(solid).collect()
    }

    /// Whether a group stands in the way. An intangible body does not, and meets not even itself.
    fn is_tangible(self, group: usize) -> bool {
        group >= self.around.named_bodies() || self.around.collides([group as u32; 2])
    }

    /// Where a grain comes within `margin`, m, of the walls that stand in the way.
    pub(super) fn wall_touches<'c>(
        self,
        grain: &Solid,
        margin: f64,
        collider: &'c mut Collider,
    ) -> impl Iterator<Item = &'c Touch> + use<'a, 'c> {
        let touches = collider.against(self.around.walls(), &grain.placed(), margin).iter();
        touches.filter(move |touch| self.is_tangible(self.around.owner(touch.surface())[0] as usize))
    }

    pub(super) fn walls_cross(self, grain: &Solid, collider: &mut Collider) -> bool {
        grain.is_deep(self.wall_touches(grain, 0.0, collider))
    }

    /// The free bodies that may reach into a box. It may itself reach over a face of a periodic box,
    /// so each of a body's images counts.
    pub(super) fn within(self, [low, high]: [DVec3; 2]) -> impl Iterator<Item = (usize, Solid<'a>)> {
        let shifts = self.periodicity.shifts_around(0.5 * (low + high), |_| true);
        shifts.into_iter().flat_map(move |shift| {
            self.bodies.0.iter().enumerate().filter_map(move |(slot, sphere)| {
                let (center, radius) = (sphere.center() + shift, sphere.radius());
                if !Solid::ball(Sphere::new(center, radius)).reaches([low, high]) {
                    return None;
                }
                let (group, rotation) = (self.bodies.1[slot] as usize, self.bodies.2[slot]);
                self.is_tangible(group)
                    .then(|| (slot, self.solid(Sphere::new(center, radius), rotation, group)))
            })
        })
    }
}
