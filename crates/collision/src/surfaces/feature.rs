//! The convex pieces that every surface is made of, placed relative to one sphere's centre.

use conestep_math::DVec3;

use super::Surface;
use crate::Separation;
use crate::convex::{PARALLEL_SINE, Piece, along, nearest_on_triangle};

/// A convex piece of a surface: world axes, with the origin at the sphere's centre.
#[derive(Clone, Copy, Debug)]
pub(super) enum Feature {
    /// The points with `normal · point <= level`.
    HalfSpace {
        normal: DVec3,
        level: f64,
    },
    Ball {
        center: DVec3,
        radius: f64,
    },
    Rectangle {
        corner: DVec3,
        edges: [DVec3; 2],
    },
    Triangle([DVec3; 3]),
    /// A segment drawn out without end along a unit `tangent`: a revolved segment, seen at one meridian.
    Strip {
        ends: [DVec3; 2],
        tangent: DVec3,
    },
    /// The surface's convex shape, or a convex part of it, with the surface's origin.
    Solid {
        part: u32,
        origin: DVec3,
    },
}

impl Feature {
    /// The unit direction from the feature to a point, and their distance: negative inside a solid.
    #[inline]
    pub(super) fn away_to(&self, surface: &Surface, point: DVec3) -> (DVec3, f64) {
        let (nearest, radius) = match *self {
            Self::HalfSpace { normal, level } => return (normal, normal.dot(point) - level),
            Self::Solid { part, origin } => return solid(surface, part, origin).away_to(point),
            Self::Ball { center, radius } => (center, radius),
            Self::Rectangle { corner, edges } => {
                (corner + along(edges[0], point - corner) + along(edges[1], point - corner), 0.0)
            }
            Self::Triangle(corners) => (nearest_on_triangle(corners, point), 0.0),
            Self::Strip { ends: [a, b], tangent } => {
                (a + along(b - a, point - a) + tangent * tangent.dot(point - a), 0.0)
            }
        };
        let distance = point.distance(nearest);
        (if distance > 0.0 { (point - nearest) / distance } else { self.any_normal() }, distance - radius)
    }

    /// A way out for a point that lies exactly on the feature.
    #[cold]
    fn any_normal(&self) -> DVec3 {
        let normal = match *self {
            Self::Rectangle { edges, .. } => edges[0].cross(edges[1]),
            Self::Triangle([a, b, c]) => (b - a).cross(c - a),
            Self::Strip { ends, tangent } => (ends[1] - ends[0]).cross(tangent),
            Self::HalfSpace { .. } | Self::Ball { .. } | Self::Solid { .. } => DVec3::Z,
        };
        normal.normalize_or(DVec3::Z)
    }

    /// How far the feature reaches along a unit direction.
    #[inline]
    pub(super) fn extent_along(&self, surface: &Surface, direction: DVec3) -> f64 {
        match *self {
            Self::HalfSpace { normal, level } if normal.distance(direction) < PARALLEL_SINE => level,
            Self::Ball { center, radius } => direction.dot(center) + radius,
            Self::Rectangle { corner, edges } => {
                direction.dot(corner) + direction.dot(edges[0]).max(0.0) + direction.dot(edges[1]).max(0.0)
            }
            Self::Triangle([a, b, c]) => direction.dot(a).max(direction.dot(b)).max(direction.dot(c)),
            Self::Strip { ends, tangent } if direction.dot(tangent).abs() < PARALLEL_SINE => {
                direction.dot(ends[0]).max(direction.dot(ends[1]))
            }
            Self::Solid { part, origin } => solid(surface, part, origin).extent(direction),
            Self::HalfSpace { .. } | Self::Strip { .. } => f64::INFINITY,
        }
    }

    /// The plane that keeps off a sphere about to move by `travel`, as [`Separation`] explains.
    /// `present` is [`Feature::away_to`] the origin. The sphere's path is traced with the radius
    /// `probe`, which leaves out any overlap that it already has with the surface that it rolls on.
    pub(super) fn separation(
        &self,
        surface: &Surface,
        present: (DVec3, f64),
        radius: f64,
        probe: f64,
        travel: DVec3,
    ) -> Separation {
        /// The path has touched once it is within this share of the radius.
        const TOUCH: f64 = 1e-7;
        const MAX_STEPS: usize = 24;
        let (mut normal, mut distance) = present;
        // Distance is convex along the path, so Newton's steps never pass the first touch. They may
        // pass the closest point of a miss, and then bisection takes over.
        let (mut now, mut receding) = (0.0, None);
        for _ in 0..MAX_STEPS {
            let (room, closing) = (distance - probe, -normal.dot(travel));
            if room <= TOUCH * radius || room >= (1.0 - now) * closing {
                break;
            }
            let next = receding.map_or(now + room / closing, |later| 0.5 * (now + later));
            let (next_normal, next_distance) = self.away_to(surface, travel * next);
            // A plane is of use only if the sphere starts on its free side.
            if next_distance - next * next_normal.dot(travel) < probe {
                receding = Some(next);
            } else {
                (now, normal, distance) = (next, next_normal, next_distance);
            }
        }
        Separation {
            normal,
            gap: present.1 - radius,
            clearance: distance - now * normal.dot(travel) - radius,
        }
    }
}

fn solid(surface: &Surface, part: u32, origin: DVec3) -> Piece<'_> {
    surface.placed(origin).part(part).envelope()
}
