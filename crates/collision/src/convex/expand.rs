//! The least depth of two cores that overlap, by the expanding polytope algorithm.
//!
//! A polytope grows within the set of differences, always at its face that is nearest to the origin.
//! No way out is shorter than that face's distance, and each face's normal is one way out.

use conestep_math::DVec3;

use super::Axis;
use super::gjk::Search;

/// Flat pieces need about ten. Curved ones that overlap evenly all round would need no end of them.
const MAX_STEPS: usize = 96;
/// The search ends when no way out can be shorter than this share of the best.
const GOOD_ENOUGH: f64 = 0.999;

#[derive(Clone, Copy)]
struct Face {
    /// Anticlockwise from outside.
    corners: [u8; 3],
    normal: DVec3,
    distance: f64,
}

impl Search<'_> {
    /// Improves on an axis, all but its witness. `around` is four differences that enclose the origin.
    pub(super) fn expand(&self, mut best: Axis, around: Option<[DVec3; 4]>) -> Axis {
        let line = best.normal;
        let farthest = |outward: DVec3, best: &mut Axis| {
            let point = self.pieces[1].core_support(outward) - self.pieces[0].core_support(-outward);
            if -outward.dot(point) > best.gap {
                (best.normal, best.gap) = (-outward, -outward.dot(point));
            }
            point
        };
        let mut points = Vec::with_capacity(32);
        points.extend(around.unwrap_or_else(|| {
            let (a, b) = (farthest(line, &mut best), farthest(-line, &mut best));
            let mut off = |direction: DVec3| {
                let [one, other] = [direction, -direction].map(|way| farthest(way, &mut best));
                if direction.dot(one + other - 2.0 * a) > 0.0 { one } else { other }
            };
            let across = (b - a).normalize_or(line).any_orthonormal_vector();
            let c = off(across);
            [a, b, c, off((b - a).cross(c - a).normalize_or(across))]
        }));
        if (points[1] - points[0]).cross(points[2] - points[0]).dot(points[3] - points[0]) > 0.0 {
            points.swap(0, 1);
        }
        let (mut faces, mut rim) = (Vec::with_capacity(32), Vec::with_capacity(16));
        let add = |faces: &mut Vec<Face>, points: &[DVec3], corners: [u8; 3]| {
            let [a, b, c] = corners.map(|corner| points[usize::from(corner)]);
            let normal = (b - a).cross(c - a).try_normalize();
            faces.extend(normal.map(|normal| Face { corners, normal, distance: normal.dot(a) }));
        };
        for corners in [[0, 1, 2], [0, 3, 1], [1, 3, 2], [0, 2, 3]] {
            add(&mut faces, &points, corners);
        }
        for _ in 0..MAX_STEPS {
            let Some(&nearest) = faces.iter().min_by(|a, b| a.distance.total_cmp(&b.distance)) else { break };
            if nearest.distance >= -GOOD_ENOUGH * best.gap - self.tolerance {
                break;
            }
            let point = farthest(nearest.normal, &mut best);
            if nearest.normal.dot(point) - nearest.distance <= self.tolerance {
                break;
            }
            faces.retain(|face| {
                let is_seen = face.normal.dot(point) - face.distance > 0.01 * self.tolerance;
                for edge in
                    (0..if is_seen { 3 } else { 0 }).map(|i| [face.corners[i], face.corners[(i + 1) % 3]])
                {
                    match rim.iter().position(|&other| other == [edge[1], edge[0]]) {
                        Some(shared) => drop(rim.swap_remove(shared)),
                        None => rim.push(edge),
                    }
                }
                !is_seen
            });
            points.push(point);
            // Rounding can tear the surface, and a torn one could grow without bound.
            if rim.len() >= points.len() {
                break;
            }
            rim.drain(..).for_each(|[from, to]| add(&mut faces, &points, [from, to, points.len() as u8 - 1]));
        }
        best
    }
}
