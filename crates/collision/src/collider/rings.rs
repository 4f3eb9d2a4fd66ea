//! A revolved profile as a shape with corners meets it.
//!
//! The wall near the shape is cut into narrow facets, counted from the shape's own meridian, so they
//! move round with it and it never bumps over their edges. A point that touches a hollow wall is then
//! measured against the true surface.

use std::f64::consts::{PI, TAU};

use conestep_math::DVec3;
use conestep_math::glam::DVec2;

use super::{Placed, Touch};

/// A facet's edges stand off the true surface by at most this share of the size.
const ROUNDNESS: f64 = 2e-4;
const FACETS: [f64; 2] = [16.0, 1e9];

/// Visits the facets, with their segments' numbers, that may reach into a box of the profile's frame.
pub(super) fn visit_facets(
    profile: &[DVec2],
    [low, high]: [DVec3; 2],
    size: f64,
    mut visit: impl FnMut([DVec3; 4], u32),
) {
    if !low.cmple(high).all() {
        return;
    }
    let (middle, half_width) = (0.5 * (low + high).truncate(), 0.5 * (high - low).truncate().length());
    let (off_axis, outward) = (middle.length(), middle.normalize_or(DVec2::X));
    let window = [DVec2::new(off_axis - half_width, low.z), DVec2::new(off_axis + half_width, high.z)];
    let half_angle = if off_axis > half_width { libm::asin(half_width / off_axis) } else { PI };
    for (segment, ends) in (0..).zip(profile.windows(2)) {
        let (inner, outer) = (ends[0].x.min(ends[1].x), ends[0].x.max(ends[1].x));
        let Some([from, to]) = part_within([ends[0], ends[1]], window, size) else { continue };
        if from.y == to.y && window[1].x <= outer && (inner == 0.0 || window[0].x >= inner) {
            let corners = [(low.x, low.y), (high.x, low.y), (high.x, high.y), (low.x, high.y)];
            visit(corners.map(|(x, y)| DVec3::new(x, y, from.y)), segment);
            continue;
        }
        let count =
            (TAU / (8.0 * ROUNDNESS * size / from.x.max(to.x)).sqrt()).ceil().clamp(FACETS[0], FACETS[1]);
        let (angle, each_way) = (TAU / count, (half_angle * count / TAU).ceil().min((0.5 * count).floor()));
        // A facet touches the surface along its middle, so its edges lie a little farther out.
        let mut edge = outward.rotate(DVec2::from_angle(-(each_way + 0.5) * angle)) / libm::cos(0.5 * angle);
        let onward = DVec2::from_angle(angle);
        for _ in 0..(2.0 * each_way + 1.0).min(count) as u32 {
            let next = edge.rotate(onward);
            let corners = [(edge, from), (next, from), (next, to), (edge, to)];
            visit(corners.map(|(edge, ring)| (edge * ring.x).extend(ring.y)), segment);
            edge = next;
        }
    }
}

/// The part of a segment that lies in a rectangle, with `spare` metres more at each end.
fn part_within(ends: [DVec2; 2], [low, high]: [DVec2; 2], spare: f64) -> Option<[DVec2; 2]> {
    let (edge, mut from, mut to) = (ends[1] - ends[0], 0.0f64, 1.0f64);
    for axis in 0..2 {
        if edge[axis] != 0.0 {
            let [a, b] = [low, high].map(|corner| (corner[axis] - ends[0][axis]) / edge[axis]);
            (from, to) = (from.max(a.min(b)), to.min(a.max(b)));
        } else if !(low[axis]..=high[axis]).contains(&ends[0][axis]) {
            return None;
        }
    }
    let spare = spare / edge.length();
    let part = [from - spare, to + spare]
        .map(|share| if share < 1.0 { ends[0] + edge * share.max(0.0) } else { ends[1] });
    (from <= to && part[0].x + part[1].x > 0.0).then_some(part)
}

/// Moves a touch on a hollow facet to the true surface, and allows for the wall curving in as the
/// point slides along it. A point that `is_corner` turns with its body, and any other rolls on.
pub(super) fn make_round(touch: &mut Touch, profile: &[DVec2], [wall, body]: &[Placed; 2], is_corner: bool) {
    /// A normal whose slope is within this of the segment's is a facet's own.
    const SAME_SLOPE: f64 = 1e-3;
    let [start, end] = [0, 1].map(|end| profile[touch.feature as usize + end]);
    let local = |vector: DVec3| wall.axes.mul_transpose_vec3(vector);
    let (point, normal) = (local(touch.levers[1] - wall.origin), local(touch.separation.normal));
    let (off_axis, across) = (point.truncate().length(), (end - start).perp().normalize());
    let (inward, outward) = (across * -across.x.signum(), point.truncate() / off_axis);
    if (normal.z - inward.y).abs() < SAME_SLOPE && normal.truncate().dot(outward) < 0.9 * inward.x {
        let gap = inward.dot(DVec2::new(off_axis, point.z) - start * wall.scale);
        let swing = if is_corner { body.turn.cross(touch.levers[1]) } else { DVec3::ZERO };
        let curl = 0.5 * body.turn.cross(swing);
        let reached = (point + local(body.travel + swing + curl - wall.travel)).truncate();
        let bend = (reached.length() - reached.dot(outward)) * -inward.x;
        let normal = wall.axes * (outward * inward.x).extend(inward.y);
        touch.separation = crate::Separation { normal, gap, clearance: gap - bend + normal.dot(curl) };
        touch.levers[0] = touch.levers[1] - wall.origin - normal * gap;
    }
}
