//! Where two convex pieces touch: the corners of the overlap of their outlines, seen along the normal.

use conestep_math::DVec3;

use super::outline::Outline;
use super::{Convex, Piece};

/// A point that is outside an outline by this share of the size is within it.
const SLACK: f64 = 1e-5;
/// Two segments lie along each other where they are less than this share of the size apart sideways.
const ALONGSIDE: f64 = 0.05;

/// A point of the second piece, and how far it is from the first along the normal, m.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub(crate) point: DVec3,
    pub(crate) gap: f64,
}

/// The result of [`Clipper::clip`], and its working memory.
#[derive(Debug, Default)]
pub(crate) struct Clipper {
    outlines: [Outline; 2],
    spare: Vec<DVec3>,
    pub(crate) spots: Vec<Spot>,
}

impl Clipper {
    /// Finds the spots. Returns whether a flat face takes part: if none does, the pieces may touch at
    /// a point that is not among them.
    pub(crate) fn clip(&mut self, a: &Piece, b: &Piece, normal: DVec3, size: f64) -> bool {
        self.spots.clear();
        let [first, second] = &mut self.outlines;
        let disk =
            |piece: &Piece| if let Convex::Frustum { radii, .. } = piece.convex { radii[0] } else { 0.0 };
        if disk(a) > disk(b) {
            second.set(b, -normal, &[]);
            first.set(a, normal, &second.points);
        } else {
            first.set(a, normal, &[]);
            second.set(b, -normal, &first.points);
        }
        // The squarer face is the window through which the other outline is seen.
        let rank = |piece: &Piece, outline: &mut Outline| {
            if matches!(piece.convex, Convex::HalfSpace) {
                outline.normal = piece.axes.z_axis;
                return 2.0;
            }
            if outline.is_polygon() { outline.normal.dot(normal).abs() } else { 0.0 }
        };
        let ranks = [rank(a, first), rank(b, second)];
        if ranks == [0.0; 2] {
            if let (&[a0, a1], &[b0, b1]) = (&first.points[..], &second.points[..]) {
                self.spots.extend(alongside([a0, a1], [b0, b1], normal, size).into_iter().flatten());
            }
            return false;
        }
        let is_first_window = ranks[0] >= ranks[1];
        let (window, seen) = if is_first_window { (first, second) } else { (second, first) };
        let facing = window.normal.dot(normal);
        if window.is_polygon() {
            let mut start = window.points[window.points.len() - 1];
            for &end in &window.points {
                let inward = normal.cross(end - start) * 1.0f64.copysign(facing);
                cut(&mut seen.points, &mut self.spare, start, inward, SLACK * size * inward.length());
                start = end;
            }
        }
        let (slope, corner) = (window.normal / facing, window.points[0]);
        self.spots.extend(seen.points.iter().map(|&point| {
            let above = slope.dot(point - corner);
            if is_first_window {
                Spot { point, gap: above }
            } else {
                Spot { point: point - normal * above, gap: -above }
            }
        }));
        true
    }
}

/// Keeps the part of a polygon, segment or point that is on the inward side of a plane through `anchor`.
#[inline]
fn cut(points: &mut Vec<DVec3>, kept: &mut Vec<DVec3>, anchor: DVec3, inward: DVec3, slack: f64) {
    let depth = |point: DVec3| inward.dot(point - anchor);
    if points.iter().fold(true, |all, &point| all & (depth(point) >= -slack)) {
        return;
    }
    kept.clear();
    // A segment has no edge that leads back from its end to its start.
    let mut start = points[if points.len() > 2 { points.len() - 1 } else { 0 }];
    let mut before = depth(start);
    for &end in &*points {
        let after = depth(end);
        if (before > slack && after < -slack) || (before < -slack && after > slack) {
            kept.push(start + (end - start) * (before / (before - after)));
        }
        if after >= -slack {
            kept.push(end);
        }
        (start, before) = (end, after);
    }
    std::mem::swap(points, kept);
}

/// The two ends of the stretch over which two segments run together.
fn alongside(first: [DVec3; 2], second: [DVec3; 2], normal: DVec3, size: f64) -> [Option<Spot>; 2] {
    let line = (first[1] - first[0]).reject_from_normalized(normal);
    let [from, to] = second.map(|end| line.dot(end - first[0]) / line.length_squared());
    let (low, high) = (from.min(to).max(0.0), from.max(to).min(1.0));
    [low, high].map(|share| {
        let point = second[0].lerp(second[1], (share - from) / (to - from));
        let apart = point - first[0].lerp(first[1], share);
        let aside = apart.reject_from_normalized(normal).length();
        // The sides curve away, by about as much as a circle of the shape's size.
        let gap = apart.dot(normal) + 0.5 * aside * aside / size;
        (low < high && aside < ALONGSIDE * size).then_some(Spot { point, gap })
    })
}
