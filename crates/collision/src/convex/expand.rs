//! The least depth of two cores that overlap, by the expanding polytope algorithm.
//!
//! A polytope grows within the set of differences, always at its face that is nearest to the origin.
//! No way out is shorter than that face's distance, and each face's normal is one way out.

use conestep_math::DVec3;

use super::Axis;
use super::gjk::Search;
use super::stack::Stack;

/// Flat pieces need about ten. Curved ones that overlap evenly all round would need no end of them.
const MAX_STEPS: usize = 96;
/// The first four points and one from each step. A closed surface over them has under twice as many faces.
const MOST_POINTS: usize = 4 + MAX_STEPS;
const MOST_FACES: usize = 2 * MOST_POINTS;
/// The search ends when no way out can be shorter than this share of the best.
const GOOD_ENOUGH: f64 = 0.999;

#[derive(Clone, Copy, Default)]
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
        let mut points = Stack::<DVec3, MOST_POINTS>::new();
        let first = around.unwrap_or_else(|| {
            let (a, b) = (farthest(line, &mut best), farthest(-line, &mut best));
            let mut off = |direction: DVec3| {
                let [one, other] = [direction, -direction].map(|way| farthest(way, &mut best));
                if direction.dot(one + other - 2.0 * a) > 0.0 { one } else { other }
            };
            let across = (b - a).normalize_or(line).any_orthonormal_vector();
            let c = off(across);
            [a, b, c, off((b - a).cross(c - a).normalize_or(across))]
        });
        first.into_iter().for_each(|point| points.push(point));
        if (points[1] - points[0]).cross(points[2] - points[0]).dot(points[3] - points[0]) > 0.0 {
            points.swap(0, 1);
        }
        let (mut faces, mut rim) = (Stack::new(), Stack::<[u8; 2], MOST_FACES>::new());
        let add = |faces: &mut Stack<Face, MOST_FACES>, points: &[DVec3], corners: [u8; 3]| {
            let [a, b, c] = corners.map(|corner| points[usize::from(corner)]);
            if let Some(normal) = (b - a).cross(c - a).try_normalize() {
                faces.push(Face { corners, normal, distance: normal.dot(a) });
            }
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
            for index in (0..faces.len()).rev() {
                let Face { corners: [a, b, c], normal, distance } = faces[index];
                if normal.dot(point) - distance > 0.01 * self.tolerance {
                    faces.swap_remove(index);
                    for [from, to] in [[a, b], [b, c], [c, a]] {
                        match rim.iter().position(|&other| other == [to, from]) {
                            Some(shared) => rim.swap_remove(shared),
                            None => rim.push([from, to]),
                        }
                    }
                }
            }
            points.push(point);
            // Rounding can tear the surface, and a torn one could grow without bound.
            if rim.len() >= points.len() {
                break;
            }
            rim.iter().for_each(|&[from, to]| add(&mut faces, &points, [from, to, points.len() as u8 - 1]));
            rim.clear();
        }
        best
    }
}
