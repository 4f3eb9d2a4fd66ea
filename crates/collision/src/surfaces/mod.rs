//! Contacts of a sphere with the large shapes around it: planes, containers and meshes.
//!
//! Every shape is a set of convex features. They are taken nearest first, and a feature that lies
//! wholly behind the plane of one already taken is dropped, since that plane keeps the sphere off
//! it. This one rule removes the seams of a mesh, whether or not its triangles share vertices, and
//! the seams between fixed shapes too, while real corners keep a contact for each face.

mod feature;
mod gather;

use conestep_math::glam::DMat3;
use conestep_math::{DVec3, Pose};

use crate::shape::Kind;
use crate::{Periodicity, Separation, Shape, Sphere};
use gather::{Candidate, Gather};

/// A feature may stand this share of the sphere's radius above a plane, and still be hidden by it.
/// Meshes come in single precision, so their flat faces are not quite flat.
const FLATNESS: f64 = 1e-4;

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
            Kind::Bin(_) | Kind::Mesh(_) => turn,
        };
        Self { travel, sweeping_turn, turn, ..self }
    }

    /// The shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Where the shape is in the world.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    fn is_still(&self) -> bool {
        self.travel == DVec3::ZERO && self.turn == DVec3::ZERO
    }

    /// The most by which the step changes the shape's distance from a point at this lever, m.
    fn sweep_at(&self, lever: DVec3) -> f64 {
        if self.is_still() { 0.0 } else { self.travel.length() + self.sweeping_turn.cross(lever).length() }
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
}

impl SurfaceQuery {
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

/// All the surfaces of a scene. In a periodic box, all but planes repeat with the box.
#[derive(Clone, Debug, Default)]
pub struct Surfaces {
    list: Vec<Surface>,
    periodicity: Periodicity,
    /// The least and greatest corners of each surface's box in the world; a plane has none.
    bounds: Vec<Option<[DVec3; 2]>>,
}

impl Surfaces {
    /// These surfaces, in this space.
    pub fn new(list: Vec<Surface>, periodicity: Periodicity) -> Self {
        let world_bounds = |surface: &Surface| {
            let [low, high] = surface.shape.bounds()?;
            let middle = surface.pose.transform_point(0.5 * (low + high));
            let half = surface.world_from_shape.abs() * (0.5 * (high - low));
            Some([middle - half, middle + half])
        };
        Self { bounds: list.iter().map(world_bounds).collect(), list, periodicity }
    }

    /// The surfaces, by index.
    pub fn list(&self) -> &[Surface] {
        &self.list
    }

    /// The most by which the step brings any surface nearer to a point between these two corners, m.
    pub fn greatest_sweep(&self, [low, high]: [DVec3; 2]) -> f64 {
        let images =
            DVec3::from_array([0, 1, 2].map(|axis| self.periodicity.range(axis).map_or(0.0, |[a, b]| b - a)));
        let sweep = |surface: &Surface| {
            let origin = surface.pose.position();
            let farthest = ((low - origin).abs().max((high - origin).abs()) + images).length();
            surface.travel.length() + surface.sweeping_turn.length() * farthest
        };
        self.list.iter().map(sweep).fold(0.0, f64::max)
    }

    /// Finds the sphere's contacts: with all that it could touch within the step, if it moves by at
    /// most `margin` metres. `travel` is how it is expected to move, and aims the contacts' planes.
    pub fn query(&self, sphere: Sphere, travel: DVec3, margin: f64, query: &mut SurfaceQuery) {
        query.candidates.clear();
        query.contacts.clear();
        let mut nearest = f64::INFINITY;
        for ((index, surface), bounds) in (0..).zip(&self.list).zip(&self.bounds) {
            let mut look_from = |center: DVec3| {
                let lever = center - surface.pose.position();
                let reach = sphere.radius + margin + surface.sweep_at(lever);
                let outside =
                    bounds.map_or(0.0, |[low, high]| center.max(low).min(high).distance_squared(center));
                if outside > reach * reach {
                    return outside.sqrt();
                }
                let travel = travel - surface.travel - surface.sweeping_turn.cross(lever);
                let found = &mut query.candidates;
                Gather { surface, index, lever, radius: sphere.radius, reach, travel, found }.run()
            };
            nearest = nearest.min(look_from(sphere.center));
            if bounds.is_some() && self.periodicity != Periodicity::default() {
                nearest = nearest.min(self.look_at_images(surface, sphere, margin, look_from));
            }
        }
        query.free_distance = nearest - sphere.radius;
        self.choose(sphere.radius, query);
    }

    /// A shape at rest is seen through a face of the box only from close by, so that one larger than
    /// the box does not intrude on it. One that moves may straddle a face, and is seen from anywhere.
    fn look_at_images(
        &self,
        surface: &Surface,
        sphere: Sphere,
        margin: f64,
        mut look_from: impl FnMut(DVec3) -> f64,
    ) -> f64 {
        let mut nearest = f64::INFINITY;
        let shifts = [0, 1, 2].map(|axis| {
            let Some([start, end]) = self.periodicity.range(axis) else { return [Some(0.0), None, None] };
            let [ahead, behind] = [sphere.center[axis] - start, end - sphere.center[axis]].map(|to_face| {
                let seen = !surface.is_still() || to_face <= sphere.radius + margin;
                nearest = if seen { nearest } else { nearest.min(to_face) };
                seen.then_some(end - start)
            });
            [Some(0.0), ahead, behind.map(|period| -period)]
        });
        for &x in shifts[0].iter().flatten() {
            for &y in shifts[1].iter().flatten() {
                for &z in shifts[2].iter().flatten().filter(|&&z| [x, y, z] != [0.0; 3]) {
                    nearest = nearest.min(look_from(sphere.center + DVec3::new(x, y, z)));
                }
            }
        }
        nearest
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
                    if candidate.feature.extent_along(normal) <= taken.level + FLATNESS * radius {
                        continue 'candidates;
                    }
                    // The sphere will slide along the nearer plane, not pass through it.
                    travel -= normal * (normal.dot(travel) + taken.separation.clearance.max(0.0)).min(0.0);
                }
            }
            let mut separation = candidate.feature.separation(candidate.present, radius, probe, travel);
            let (level, lever) =
                (-separation.clearance - radius, candidate.lever - radius * separation.normal);
            separation.clearance -= candidate.bend;
            contacts.push(SurfaceContact {
                surface: candidate.surface,
                feature: candidate.number,
                separation,
                lever,
                surface_travel: surface.travel + surface.turn.cross(lever),
                level,
            });
        }
    }
}
