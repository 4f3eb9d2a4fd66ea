//! Where two convex pieces touch: the corners of the overlap of their outlines, seen along the normal.

use std::hint::select_unpredictable;

use conestep_math::DVec3;
use conestep_math::glam::FloatExt;
use conestep_math::lanes::{greater, lesser};

use super::outline::Outline;
use super::rectangles::{CORNERS, Rectangle, overlap};
use super::{Convex, Cuboid, Piece};

/// A point that is outside an outline by this share of the size is within it.
pub(super) const SLACK: f64 = 1e-5;
/// Two segments lie along each other where they are less than this share of their radii apart sideways.
const ALONGSIDE: f64 = 0.4;
/// Edges that are steeper than this belong to another side of the piece.
const GREATEST_TILT: f64 = 0.5;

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
    borders: Vec<Border>,
    /// What is seen through a window, and room to cut it.
    seen: [Vec<DVec3>; 2],
    pub(crate) spots: Vec<Spot>,
    /// The least gap of the spots that were left out.
    pub(crate) beyond: f64,
}

impl Clipper {
    /// Finds the spots. Returns whether a flat face takes part: if none does, the pieces may touch at
    /// a point that is not among them. `least` is their separation, and spots whose gap is over `limit` may
    /// be left out.
    #[inline]
    pub(crate) fn clip(
        &mut self,
        a: &Piece,
        b: &Piece,
        normal: DVec3,
        size: f64,
        [least, limit]: [f64; 2],
    ) -> bool {
        self.spots.clear();
        self.beyond = f64::INFINITY;
        if let (&Convex::Box(a_half), &Convex::Box(b_half)) = (&a.convex, &b.convex) {
            let faces = [
                Rectangle::of_box(&Cuboid::of(a, a_half), normal.into()),
                Rectangle::of_box(&Cuboid::of(b, b_half), (-normal).into()),
            ];
            if faces[0].has_area() & faces[1].has_area() {
                let mut corners = [(DVec3::ZERO.into(), 0.0); CORNERS];
                overlap(&faces, normal.into(), size, &mut corners);
                for &(point, gap) in &corners {
                    if gap <= limit.min(f64::MAX) {
                        self.spots.push(Spot { point: point.into(), gap });
                    } else {
                        self.beyond = self.beyond.min(gap);
                    }
                }
                return true;
            }
        }
        self.clip_outlines(a, b, normal, size, [least, limit])
    }

    fn clip_outlines(
        &mut self,
        a: &Piece,
        b: &Piece,
        normal: DVec3,
        size: f64,
        [least, limit]: [f64; 2],
    ) -> bool {
        let tilt = ((limit - least) / size).min(GREATEST_TILT);
        let [first, second] = &mut self.outlines;
        let disk =
            |piece: &Piece| if let Convex::Frustum { radii, .. } = piece.convex { radii[0] } else { 0.0 };
        if disk(a) > disk(b) {
            second.set(b, -normal, &[], tilt);
            first.set(a, normal, &second.points, tilt);
        } else {
            first.set(a, normal, &[], tilt);
            second.set(b, -normal, &first.points, tilt);
        }
        self.beyond = least + size * first.next_slope.min(second.next_slope);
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
                self.spots.extend(
                    alongside([([a0, a1], a.side_radii()), ([b0, b1], b.side_radii())], normal, size)
                        .into_iter()
                        .flatten(),
                );
            }
            return false;
        }
        let main = usize::from(ranks[1] > ranks[0]);
        for side in [main, 1 - main] {
            let (window, other) = (&self.outlines[side], &self.outlines[1 - side]);
            if side != main && (ranks[side] <= 0.0 || other.spurs.is_empty()) {
                break;
            }
            set_borders(&mut self.borders, window, normal, SLACK * size);
            let (slope, corner) = (window.normal / window.normal.dot(normal), window.points[0]);
            let (back, sign) = (normal * [0.0, 1.0][side], [1.0, -1.0][side]);
            let mut add = |point: DVec3| {
                let above = slope.dot(point - corner);
                self.spots.push(Spot { point: point - back * above, gap: above * sign });
            };
            if side == main {
                see_through(&self.borders, &other.points, &mut self.seen).iter().copied().for_each(&mut add);
            }
            for &[start, end] in &other.spurs {
                // A spur's start is a corner of the outline, and has been seen.
                let [enters, leaves] = stretch_within(&self.borders, [start, end]);
                if (enters <= leaves) & (leaves > 0.0) {
                    if (enters > 0.0) & (enters < leaves) {
                        add(start.lerp(end, enters));
                    }
                    add(start.lerp(end, leaves));
                }
            }
        }
        true
    }
}

/// An edge of a window, as a plane along the normal.
#[derive(Clone, Copy, Debug)]
struct Border {
    anchor: DVec3,
    /// Of any length. A point whose depth along it is within the slack of zero lies on the edge.
    inward: DVec3,
    slack: f64,
}

/// A window that is no polygon has none.
#[inline]
fn set_borders(borders: &mut Vec<Border>, window: &Outline, normal: DVec3, slack: f64) {
    borders.clear();
    if window.is_polygon() {
        let (mut start, sign) = (window.points[window.points.len() - 1], window.normal.dot(normal).signum());
        borders.extend(window.points.iter().map(|&end| {
            let (anchor, inward) = (start, normal.cross(end - start) * sign);
            start = end;
            Border { anchor, inward, slack: slack * inward.length() }
        }));
    }
}

impl Border {
    #[inline(always)]
    fn depth(&self, point: DVec3) -> f64 {
        self.inward.dot(point - self.anchor)
    }

    /// Puts in `kept` the part of a polygon, segment or point that is on the inward side, and counts its points. There must
    /// be room for twice as many as there were.
    #[inline(always)]
    fn cut(&self, points: &[DVec3], kept: &mut [DVec3]) -> usize {
        // A segment has no edge that leads back from its end to its start.
        let (mut start, slack) = (points[if points.len() > 2 { points.len() - 1 } else { 0 }], self.slack);
        let (mut before, mut count) = (self.depth(start), 0);
        for &end in points {
            let after = self.depth(end);
            if (greater(before, after) > slack) & (lesser(before, after) < -slack) {
                (kept[count], count) = (start + (end - start) * (before / (before - after)), count + 1);
            }
            (kept[count], count) = (end, count + usize::from(after >= -slack));
            (start, before) = (end, after);
        }
        count
    }
}

/// The part of a polygon, segment or point that is within a window.
#[inline(always)]
fn see_through<'a>(
    borders: &[Border],
    points: &'a [DVec3],
    [seen, spare]: &'a mut [Vec<DVec3>; 2],
) -> &'a [DVec3] {
    let (mut seen, mut spare, mut count) = (seen, spare, None);
    for border in borders {
        let points = count.map_or(points, |count| &seen[..count]);
        if points.iter().fold(false, |any, &point| any | (border.depth(point) < -border.slack)) {
            spare.resize(spare.len().max(2 * points.len()), DVec3::ZERO);
            count = Some(border.cut(points, spare));
            (seen, spare) = (spare, seen);
        }
    }
    count.map_or(points, |count| &seen[..count])
}

/// The shares of a segment at which it enters and leaves a window. If it misses, the first is the greater.
#[inline(always)]
fn stretch_within(borders: &[Border], [start, end]: [DVec3; 2]) -> [f64; 2] {
    let (mut enters, mut leaves) = (0.0, 1.0);
    for border in borders {
        let (before, after, slack) = (border.depth(start), border.depth(end), border.slack);
        // An end that lies on the edge is itself the crossing.
        let [from, to] = [before, after].map(|depth| select_unpredictable(depth.abs() <= slack, 0.0, depth));
        let share = from / (from - to);
        enters = greater(select_unpredictable(from < 0.0, share, 0.0), enters);
        leaves = lesser(select_unpredictable(to < 0.0, share, 1.0), leaves);
    }
    [enters, leaves]
}

/// The two ends of the stretch over which two segments run together. Each comes with the radius with
/// which its piece curves away sideways, at each end.
fn alongside(sides: [([DVec3; 2], [f64; 2]); 2], normal: DVec3, size: f64) -> [Option<Spot>; 2] {
    let [(first, first_radii), (second, second_radii)] = sides;
    let line = (first[1] - first[0]).reject_from_normalized(normal);
    let [from, to] = second.map(|end| line.dot(end - first[0]) / line.length_squared());
    // All of these go by the share of the way along the first.
    let on_second = |share: f64| (share - from) / (to - from);
    let apart = |share: f64| second[0].lerp(second[1], on_second(share)) - first[0].lerp(first[1], share);
    let radius = |share: f64| {
        first_radii[0].lerp(first_radii[1], share)
            + second_radii[0].lerp(second_radii[1], on_second(share))
            + SLACK * size
    };
    let (sideways, ends) = (normal.cross(line).normalize(), [from.min(to).max(0.0), from.max(to).min(1.0)]);
    let excesses =
        |sign: f64| ends.map(|share| sign * sideways.dot(apart(share)) - ALONGSIDE * radius(share));
    let [mut low, mut high] = ends;
    for [at_low, at_high] in [excesses(1.0), excesses(-1.0)] {
        let crossing = ends[0].lerp(ends[1], at_low / (at_low - at_high));
        match (at_low > 0.0, at_high > 0.0) {
            (true, true) => return [None; 2],
            (true, false) => low = low.max(crossing),
            (false, true) => high = high.min(crossing),
            (false, false) => {}
        }
    }
    [low, high].map(|share| {
        let gap = apart(share).dot(normal) + 0.5 * sideways.dot(apart(share)).powi(2) / radius(share);
        (ends[0] < ends[1] && low < high && gap.is_finite())
            .then(|| Spot { point: second[0].lerp(second[1], on_second(share)), gap })
    })
}

#[cfg(test)]
mod tests {
    use conestep_math::glam::DMat3;
    use conestep_math::{RandomStream, exp_map};

    use super::*;

    #[test]
    fn boxes_get_the_spots_that_any_outlines_would() {
        let (mut fast, mut plain, mut spots) = (Clipper::default(), Clipper::default(), 0);
        for random in (0..2000).map(|case| RandomStream::new(1).branch(case)) {
            let [a, b] = [0, 3].map(|draw| Piece {
                convex: Convex::Box(random.in_cube(draw) * 0.4 + 0.5),
                axes: DMat3::from_quat(exp_map(3.0 * random.in_cube(draw + 1))),
                origin: 0.4 * random.in_cube(draw + 2),
            });
            let normal = random.in_cube(6).normalize();
            fast.clip(&a, &b, normal, 1e-6, [0.0, f64::MAX]);
            plain.spots.clear();
            plain.clip_outlines(&a, &b, normal, 1e-6, [0.0; 2]);
            assert_eq!(fast.spots.len(), plain.spots.len());
            for spot in &plain.spots {
                let is_same =
                    |other: &Spot| other.point.distance(spot.point) + (other.gap - spot.gap).abs() < 1e-6;
                assert!(fast.spots.iter().any(is_same), "{spot:?} is not among {:?}", fast.spots);
            }
            spots += plain.spots.len();
        }
        assert!(spots > 5000);
    }

    #[test]
    fn a_segment_keeps_the_stretch_that_cutting_it_leaves() {
        let (mut borders, mut room, mut count) = (Vec::new(), [Vec::new(), Vec::new()], 0);
        let points = vec![DVec3::X, DVec3::Y, DVec3::NEG_X, DVec3::new(0.0, -0.3, 0.0)];
        set_borders(
            &mut borders,
            &Outline { points, normal: DVec3::Z, ..Outline::default() },
            DVec3::Z,
            1e-12,
        );
        for random in (0..2000).map(|case| RandomStream::new(3).branch(case)) {
            let ends = [random.in_cube(0), random.in_cube(1)];
            let (seen, shares) = (see_through(&borders, &ends, &mut room), stretch_within(&borders, ends));
            assert_eq!(seen.is_empty(), shares[0] > shares[1]);
            assert!(
                seen.iter()
                    .zip(shares)
                    .all(|(point, share)| point.distance(ends[0].lerp(ends[1], share)) < 1e-9)
            );
            count += seen.len();
        }
        assert!(count > 1000);
    }
}
