//! The distance of a point from a convex piece.

use conestep_math::DVec3;
use conestep_math::glam::DVec2;

use super::gjk::Search;
use super::piece::outward;
use super::{Convex, Piece};
use crate::shape::Polyhedron;

impl Piece<'_> {
    /// The unit direction from the piece to a point, and their distance: negative inside a solid.
    pub(crate) fn away_to(&self, point: DVec3) -> (DVec3, f64) {
        let local = self.local(point - self.origin);
        let (normal, distance) = match &self.convex {
            Convex::Ball(_) => direction_or(local, DVec3::Z),
            &Convex::Capsule { half_length, .. } => {
                direction_or(local - DVec3::Z * local.z.max(-half_length).min(half_length), DVec3::X)
            }
            &Convex::Frustum { radii, half_length } => from_frustum(radii, half_length, local),
            &Convex::Ellipsoid(radii) => from_ellipsoid(radii, local),
            &Convex::Box(half) => {
                let beyond = local.abs() - half;
                let (normal, distance) = if beyond.max_element() > 0.0 {
                    direction_or(beyond.max(DVec3::ZERO), DVec3::Z)
                } else {
                    (DVec3::AXES[beyond.max_position()], beyond.max_element())
                };
                (normal.copysign(local), distance)
            }
            &Convex::Hull(solid, scale) => return self.hull_to(solid, scale, point),
            Convex::Facet(facet) => {
                direction_or(local - nearest_on_polygon(facet.corners, facet.normal, local), facet.normal)
            }
            Convex::HalfSpace => (DVec3::Z, local.z),
        };
        (self.axes * normal, distance - self.rounding())
    }

    fn hull_to(&self, solid: &Polyhedron, scale: f64, point: DVec3) -> (DVec3, f64) {
        let (ball, size) = (Piece::ball(point, 0.0), solid.radius * scale);
        let guess = (point - self.middle()).normalize_or(DVec3::Z);
        let found =
            Search { pieces: [self, &ball], tolerance: 1e-13 * size }.run(DVec3::ZERO, guess, f64::MAX);
        if found.gap > 1e-10 * size {
            return (found.normal, found.gap);
        }
        let local = self.local(point - self.origin);
        let above = solid.faces.iter().map(|face| (face.normal, face.normal.dot(local) - face.level * scale));
        let (normal, height) = above.fold((DVec3::Z, f64::MIN), |a, b| if b.1 > a.1 { b } else { a });
        (self.axes * normal, height)
    }
}

#[inline]
fn direction_or(vector: DVec3, any: DVec3) -> (DVec3, f64) {
    let length = vector.length();
    (if length > 0.0 { vector / length } else { any }, length)
}

fn from_frustum(radii: [f64; 2], half_length: f64, point: DVec3) -> (DVec3, f64) {
    let (outward, across) = outward(point);
    let flat = DVec2::new(across, point.z);
    let rims = [DVec2::new(radii[0], -half_length), DVec2::new(radii[1], half_length)];
    let side = (rims[0] - rims[1]).perp().normalize();
    let (above_side, above_cap) = (side.dot(flat - rims[0]), point.z.abs() - half_length);
    let cap = (DVec2::Y * point.z.signum(), above_cap);
    let (normal, distance) = if above_cap > 0.0 && across <= radii[usize::from(point.z > 0.0)] {
        cap
    } else if above_side > 0.0
        && (flat - rims[0]).dot(rims[1] - rims[0]).min((flat - rims[1]).dot(rims[0] - rims[1])) > 0.0
    {
        // The side's own normal holds however near the point is.
        (side, above_side)
    } else if above_side > 0.0 || above_cap > 0.0 {
        let away = away_from_segment(&rims, flat);
        (away.normalize_or(side), away.length())
    } else if above_side > above_cap {
        (side, above_side)
    } else {
        cap
    };
    ((outward * normal.x).extend(normal.y), distance)
}

/// The nearest point is r² p / (r² + t), for the t that puts it on the surface. Newton's method on
/// the inverse of its scaled length reaches that t from below, and never passes it.
fn from_ellipsoid(radii: DVec3, point: DVec3) -> (DVec3, f64) {
    const MAX_STEPS: usize = 64;
    // A point on a plane of symmetry may have two nearest points, and a nudge chooses one.
    let nudged = point.abs().max(1e-13 * radii);
    let (least, pull) = (radii.min_element().powi(2), radii * nudged);
    let slack = radii * radii - least;
    let mut excess = (pull - slack).max_element();
    for _ in 0..MAX_STEPS {
        let scaled = pull / (slack + excess);
        let length = scaled.length();
        if length - 1.0 <= 4.0 * f64::EPSILON {
            break;
        }
        excess += (length - 1.0) * length * length / scaled.dot(scaled / (slack + excess));
    }
    let (normal, length) = direction_or(nudged / (slack + excess), DVec3::Z);
    (normal.copysign(point), (excess - least) * length)
}

/// The same in a plane, for a point with no negative coordinate and radii of which the second is the lesser. The distance is
/// negative inside.
#[inline]
pub(super) fn from_ellipse(radii: DVec2, point: DVec2) -> Option<(DVec2, f64)> {
    const MAX_STEPS: usize = 32;
    if radii.x == 0.0 {
        return Some((point.try_normalize()?, point.length()));
    }
    let radii = radii.with_y(radii.y.max(1e-12 * radii.x));
    let (least, pull) = (radii.y * radii.y, radii * point);
    let slack = radii * radii - least;
    let mut excess = (pull - slack).max_element();
    for _ in 0..MAX_STEPS {
        let inverse = (slack + excess).recip();
        let (scaled, away) = (pull * inverse, point * inverse);
        let length = scaled.length();
        if length - 1.0 <= 1e-11 {
            return Some((away.try_normalize()?, (excess - least) * away.length()));
        }
        excess += (length - 1.0) * length * length / scaled.dot(scaled * inverse);
    }
    None
}

/// From a segment to a point, in a plane.
#[inline]
pub(crate) fn away_from_segment(ends: &[DVec2], point: DVec2) -> DVec2 {
    let edge = ends[1] - ends[0];
    point - ends[0] - edge * (edge.dot(point - ends[0]) / edge.length_squared()).clamp(0.0, 1.0)
}

/// The point of the segment from the origin to `edge` that is nearest to `point`.
#[inline]
pub(crate) fn along(edge: DVec3, point: DVec3) -> DVec3 {
    edge * (edge.dot(point) / edge.length_squared()).clamp(0.0, 1.0)
}

#[inline]
pub(crate) fn nearest_on_triangle(corners: [DVec3; 3], point: DVec3) -> DVec3 {
    nearest_on_polygon(corners, (corners[1] - corners[0]).cross(corners[2] - corners[0]), point)
}

/// The corners are anticlockwise about the normal, which may have any length.
#[inline(always)]
fn nearest_on_polygon<const N: usize>(corners: [DVec3; N], normal: DVec3, point: DVec3) -> DVec3 {
    let mut nearest = point - normal * (normal.dot(point - corners[0]) / normal.length_squared());
    let mut least = f64::INFINITY;
    // If the point is beyond any edge, the nearest point is on one of those that it is beyond.
    for index in 0..N {
        let (start, end) = (corners[index], corners[(index + 1) % N]);
        if (end - start).cross(point - start).dot(normal) < 0.0 {
            let on_edge = start + along(end - start, point - start);
            if on_edge.distance_squared(point) < least {
                (nearest, least) = (on_edge, on_edge.distance_squared(point));
            }
        }
    }
    nearest
}
