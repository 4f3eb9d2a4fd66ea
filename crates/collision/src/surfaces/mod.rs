//! Contacts of a sphere with the large shapes around it: planes, containers and meshes.
//!
//! Every shape is a set of convex features. They are taken nearest first, and a feature that lies
//! wholly behind the plane of one already taken is dropped, since that plane keeps the sphere off
//! it. This one rule removes the seams of a mesh, whether or not its triangles share vertices, and
//! the seams between fixed shapes too, while real corners keep a contact for each face.

mod cut;
mod feature;
mod gather;
mod index;

use std::sync::Arc;

use conestep_math::glam::DMat3;
use conestep_math::{DVec3, Pose, exp_map};

use crate::shape::Kind;
use crate::{Periodicity, Placed, Separation, Shape, Shell, Sphere};
pub use cut::Step;
use gather::{Candidate, Gather};
use index::SurfaceIndex;

/// A feature may stand this share of the sphere's radius above a plane, and still be hidden by it.
/// Meshes come in single precision, so their flat faces are not quite flat.
pub(crate) const FLATNESS: f64 = 1e-4;

/// A shape at a place, which contacts cannot move.
#[derive(Clone, Debug)]
#[must_use]
pub struct Surface {
    shape: Shape,
    pose: Pose,
    world_from_shape: DMat3,
    travel: DVec3,
    /// The part of the turn that changes the space that the shape takes up.
    sweeping_turn: DVec3,
    turn: DVec3,
}

impl Surface {
    /// A shape at rest at a pose in the world.
    pub fn new(shape: Shape, pose: Pose) -> Self {
        let (world_from_shape, zero) = (DMat3::from_quat(pose.rotation()), DVec3::ZERO);
        Self { shape, pose, world_from_shape, travel: zero, sweeping_turn: zero, turn: zero }
    }

    /// Says that within the step the shape's origin moves by `travel`, m, and the shape turns about
    /// it by the rotation vector `turn`, rad, both in the world frame.
    pub fn with_motion(self, travel: DVec3, turn: DVec3) -> Self {
        let sweeping_turn = match self.shape.0 {
            Kind::Sphere(_) => DVec3::ZERO,
            Kind::Plane | Kind::Revolved(_) => turn.reject_from_normalized(self.world_from_shape.z_axis),
            _ => turn,
        };
        Self { travel, sweeping_turn, turn, ..self }
    }

    /// How far the shape turns within the step, as a rotation vector: world frame, rad.
    pub fn turn(&self) -> DVec3 {
        self.turn
    }

    /// The shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Where the shape is in the world.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// The shape at rest, with its origin put here.
    #[inline]
    pub(crate) fn placed(&self, origin: DVec3) -> Placed<'_> {
        Placed::of_kind(&self.shape.0, self.world_from_shape, origin)
    }

    /// The same with its motion, seen from a frame that moves by `drift`.
    pub(crate) fn moving(&self, origin: DVec3, drift: DVec3) -> Placed<'_> {
        self.placed(origin).with_motion(self.travel - drift, self.sweeping_turn)
    }

    pub(crate) fn is_still(&self) -> bool {
        self.travel == DVec3::ZERO && self.turn == DVec3::ZERO
    }

    /// How far the sweeping turn moves a point at this lever: along the chord, not the tangent.
    fn swept(&self, lever: DVec3) -> DVec3 {
        if self.sweeping_turn == DVec3::ZERO {
            DVec3::ZERO
        } else {
            exp_map(self.sweeping_turn) * lever - lever
        }
    }

    /// Turns a contact's plane to where the step leaves it, and returns the surface's travel at the
    /// contact. The plane of the step's start would let a turning wall sweep into the sphere.
    pub(crate) fn follow(&self, separation: &mut Separation, lever: DVec3, radius: f64) -> DVec3 {
        if self.is_still() {
            return DVec3::ZERO;
        }
        let (start_normal, center) = (separation.normal, lever + radius * separation.normal);
        separation.normal += self.swept(start_normal);
        let turning = self.swept(lever) + (self.turn - self.sweeping_turn).cross(lever);
        separation.clearance +=
            (separation.normal - start_normal).dot(center) + separation.normal.dot(turning);
        self.travel + turning
    }

    /// The most by which the shape's travel brings it nearer to a point that moves by `drift`, m.
    #[inline(always)]
    fn approach(&self, drift: DVec3) -> f64 {
        match self.shape.0 {
            Kind::Plane if self.sweeping_turn == DVec3::ZERO => {
                (self.travel - drift).dot(self.world_from_shape.z_axis).abs()
            }
            _ => (self.travel - drift).length(),
        }
    }

    /// The most by which the step changes the shape's distance from such a point at this lever, m.
    #[inline(always)]
    fn sweep_at(&self, lever: DVec3, drift: DVec3) -> f64 {
        if self.is_still() && drift == DVec3::ZERO {
            return 0.0;
        }
        self.approach(drift) + self.sweeping_turn.cross(lever).length()
    }
}

/// A sphere's contact with a surface.
#[derive(Clone, Copy, Debug)]
pub struct SurfaceContact {
    surface: u32,
    feature: u32,
    separation: Separation,
    lever: DVec3,
    surface_travel: DVec3,
    /// The plane is where `normal · (point - centre)` equals this.
    level: f64,
}

impl SurfaceContact {
    /// The surface's index.
    pub fn surface(&self) -> usize {
        self.surface as usize
    }

    /// A number for the wall, segment or triangle that is touched, which lasts as long as the touch.
    pub fn feature(&self) -> u32 {
        self.feature
    }

    /// The normal, which points at the sphere, and the distances.
    pub fn separation(&self) -> Separation {
        self.separation
    }

    /// From the surface's origin to the point of the sphere that touches: world axes, m.
    pub fn lever(&self) -> DVec3 {
        self.lever
    }

    /// How far the surface moves at that point within the step: world frame, m.
    pub fn surface_travel(&self) -> DVec3 {
        self.surface_travel
    }
}

/// The result of [`Surfaces::query`], and its working memory.
#[derive(Debug, Default)]
pub struct SurfaceQuery {
    candidates: Vec<Candidate>,
    contacts: Vec<SurfaceContact>,
    free_distance: f64,
    pub(crate) view: View,
}

/// How the surfaces are looked at.
#[derive(Clone, Debug, Default)]
pub(crate) struct View {
    /// The indices of those that are left out, in rising order, and what the caller knows that list by.
    passed: Vec<usize>,
    key: Option<u32>,
    /// See [`SurfaceQuery::set_drift`].
    pub(crate) drift: DVec3,
}

impl SurfaceQuery {
    /// Has the next queries leave out the surfaces with these indices, and no others.
    #[inline]
    pub fn pass_through(&mut self, surfaces: impl IntoIterator<Item = usize>) {
        self.view.passed.clear();
        self.view.passed.extend(surfaces);
        self.view.passed.sort_unstable();
        self.view.key = None;
    }

    /// As [`SurfaceQuery::pass_through`], but it does nothing if the last call had the same `key`.
    #[inline]
    #[doc(hidden)]
    pub fn pass_through_as(&mut self, key: u32, surfaces: impl IntoIterator<Item = usize>) {
        if self.view.key != Some(key) {
            self.pass_through(surfaces);
            self.view.key = Some(key);
        }
    }

    /// Has margins, and the using up of free distances, count in a frame that moves by `drift` metres in the step. A bed
    /// that is carried along then needs no more margin than one at rest. Travels stay those in the world.
    #[inline]
    #[doc(hidden)]
    pub fn set_drift(&mut self, drift: DVec3) {
        self.view.drift = drift;
    }

    /// The contacts, nearest first.
    pub fn contacts(&self) -> &[SurfaceContact] {
        &self.contacts
    }

    /// A gap that no surface is nearer than, m. Until the sphere and the surfaces have used it up,
    /// the sphere needs no other query.
    pub fn free_distance(&self) -> f64 {
        self.free_distance
    }
}

/// All the surfaces of a scene. Along a periodic axis, a shape repeats if it is no longer than the
/// period. A longer one is only cut off by the box, so that its ends never appear inside.
#[derive(Clone, Debug, Default)]
pub struct Surfaces {
    list: Vec<Surface>,
    periodicity: Periodicity,
    extents: Vec<Extent>,
    /// Unless the surfaces are few.
    index: Option<Arc<SurfaceIndex>>,
}

/// Where in the world a surface is to be found.
#[derive(Clone, Debug)]
struct Extent {
    /// The least and greatest corners of its box.
    bounds: [DVec3; 2],
    /// What to add to a point to look at each of its periodic images, itself first.
    images: Vec<DVec3>,
}

impl Extent {
    fn of(surface: &Surface, periodicity: Periodicity) -> Self {
        /// A shape that is as long as the period, to the rounding of a mesh file, still repeats.
        const FITS: f64 = 1.0 + 1e-6;
        let bounds = surface.shape.box_at(surface.pose);
        let (length, middle) = (bounds[1] - bounds[0], 0.5 * (bounds[0] + bounds[1]));
        let fits =
            |axis| periodicity.range(axis).is_some_and(|[start, end]| length[axis] <= FITS * (end - start));
        Self { bounds, images: periodicity.shifts_around(middle, fits) }
    }
}

impl Surfaces {
    /// These surfaces, in this space.
    pub fn new(list: Vec<Surface>, periodicity: Periodicity) -> Self {
        let extents: Vec<_> = list.iter().map(|surface| Extent::of(surface, periodicity)).collect();
        Self { index: SurfaceIndex::new(&list, &extents).map(Arc::new), list, periodicity, extents }
    }

    /// The surfaces, by index.
    pub fn list(&self) -> &[Surface] {
        &self.list
    }

    /// The space that they are in.
    pub fn periodicity(&self) -> Periodicity {
        self.periodicity
    }

    /// What to add to a point to look at each periodic image of one surface.
    pub(crate) fn images(&self, index: usize) -> &[DVec3] {
        self.extents.get(index).map_or(&[], |extent| &extent.images)
    }

    /// Visits the shells that hold a point. Each comes with its surface's index, a number that no other shell of that
    /// surface has, and its pose in the world.
    #[doc(hidden)]
    pub fn visit_shells_around(&self, point: DVec3, mut visit: impl FnMut(usize, u64, &Shell, Pose)) {
        self.visit_images(self.periodicity.wrap(point), 0.0, |index, image| {
            let (surface, bounds) = (&self.list[index], self.extents[index].bounds);
            let has_shells = surface.shape.has_mesh() || matches!(surface.shape.0, Kind::Revolved(_));
            if has_shells && image.cmpge(bounds[0]).all() && image.cmple(bounds[1]).all() {
                let pose = Pose::new(surface.pose.position() + point - image, surface.pose.rotation());
                let own = surface.pose.inverse_transform_point(image);
                surface
                    .shape
                    .visit_shells_around(own, |number, shell, part| visit(index, number, shell, pose * part));
            }
        });
    }

    /// The most by which the step brings any surface nearer to a point between these two corners, m.
    pub fn greatest_sweep(&self, corners: [DVec3; 2]) -> f64 {
        self.greatest_sweep_in(corners, DVec3::ZERO)
    }

    /// The [greatest sweep](Self::greatest_sweep) for a point that itself moves by `drift` in the step, m.
    #[doc(hidden)]
    pub fn greatest_sweep_in(&self, [low, high]: [DVec3; 2], drift: DVec3) -> f64 {
        let images =
            DVec3::from_array([0, 1, 2].map(|axis| self.periodicity.range(axis).map_or(0.0, |[a, b]| b - a)));
        let sweep = |surface: &Surface| {
            let origin = surface.pose.position();
            let farthest = ((low - origin).abs().max((high - origin).abs()) + images).length();
            surface.approach(drift) + surface.sweeping_turn.length() * farthest
        };
        self.list
            .iter()
            .filter(|surface| !surface.is_still() || drift != DVec3::ZERO)
            .map(sweep)
            .fold(0.0, f64::max)
    }

    /// Finds the sphere's contacts: with all that it could touch within the step, if it moves by at
    /// most `margin` metres. `travel` is how it is expected to move, and aims the contacts' planes.
    pub fn query(&self, sphere: Sphere, travel: DVec3, margin: f64, query: &mut SurfaceQuery) {
        self.gather(sphere, travel, margin, query);
        self.choose(sphere.radius, query);
        for contact in &mut query.contacts {
            contact.surface_travel =
                self.list[contact.surface()].follow(&mut contact.separation, contact.lever, sphere.radius);
        }
    }

    /// The [free distance](SurfaceQuery::free_distance) alone, which is exact up to `margin`.
    pub fn free_distance(&self, sphere: Sphere, margin: f64, query: &mut SurfaceQuery) -> f64 {
        self.gather(sphere, DVec3::ZERO, margin, query);
        query.free_distance
    }

    #[inline]
    fn gather(&self, sphere: Sphere, travel: DVec3, margin: f64, query: &mut SurfaceQuery) {
        query.candidates.clear();
        query.contacts.clear();
        let nearest = self.visit_near(sphere, margin, &query.view, |index, surface, lever, reach| {
            let (travel, found) = (travel - surface.travel - surface.swept(lever), &mut query.candidates);
            Gather { surface, index, lever, radius: sphere.radius, reach, travel, found }.run()
        });
        query.free_distance = nearest - sphere.radius;
    }

    /// Visits each image of a surface whose box the sphere could reach, with its index, the sphere's
    /// centre from its origin, and the reach from that centre. Returns the least of what the visits
    /// return and of the distances to the other boxes.
    #[inline]
    pub(crate) fn visit_near<'a>(
        &'a self,
        sphere: Sphere,
        margin: f64,
        view: &View,
        mut visit: impl FnMut(u32, &'a Surface, DVec3, f64) -> f64,
    ) -> f64 {
        let mut nearest = f64::INFINITY;
        let skipped = self.visit_images(
            sphere.center,
            sphere.radius + margin + view.drift.length(),
            |index, center| {
                if view.passed.binary_search(&index).is_ok() {
                    return;
                }
                let (surface, [low, high]) = (&self.list[index], self.extents[index].bounds);
                let lever = center - surface.pose.position();
                let reach = sphere.radius + margin + surface.sweep_at(lever, view.drift);
                let outside = center.max(low).min(high).distance_squared(center);
                let is_far = outside > reach * reach;
                nearest = nearest.min(if is_far {
                    outside.sqrt()
                } else {
                    visit(index as u32, surface, lever, reach)
                });
            },
        );
        nearest.min(skipped)
    }

    /// Visits at least each image of a surface that the step brings within `reach` of a point, with the surface's index and
    /// the point as it stands to that image. Returns a distance that no other is nearer than.
    #[inline]
    fn visit_images(&self, point: DVec3, reach: f64, mut visit: impl FnMut(usize, DVec3)) -> f64 {
        if let Some(index) = &self.index {
            return index.visit_near(point, reach, visit);
        }
        for (index, extent) in self.extents.iter().enumerate() {
            extent.images.iter().for_each(|&shift| visit(index, point + shift));
        }
        f64::INFINITY
    }

    /// Turns the candidates that no nearer one hides into contacts.
    fn choose(&self, radius: f64, SurfaceQuery { candidates, contacts, .. }: &mut SurfaceQuery) {
        candidates.sort_by(|a, b| a.present.1.total_cmp(&b.present.1));
        let probe = candidates.first().map_or(radius, |nearest| nearest.present.1.min(radius));
        'candidates: for candidate in &*candidates {
            let surface = &self.list[candidate.surface as usize];
            let mut travel = candidate.travel;
            for taken in &*contacts {
                let (normal, other) = (taken.separation.normal, &self.list[taken.surface()]);
                if taken.surface == candidate.surface || (surface.is_still() && other.is_still()) {
                    if candidate.feature.extent_along(surface, normal) <= taken.level + FLATNESS * radius {
                        continue 'candidates;
                    }
                    // The sphere will slide along the nearer plane, not pass through it.
                    travel -= normal * (normal.dot(travel) + taken.separation.clearance.max(0.0)).min(0.0);
                }
            }
            let mut separation =
                candidate.feature.separation(surface, candidate.present, radius, probe, travel);
            let (level, lever) =
                (-separation.clearance - radius, candidate.lever - radius * separation.normal);
            separation.clearance -= candidate.bend;
            contacts.push(SurfaceContact {
                surface: candidate.surface,
                feature: candidate.number,
                separation,
                lever,
                surface_travel: DVec3::ZERO,
                level,
            });
        }
    }
}
