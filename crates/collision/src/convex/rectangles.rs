//! The overlap of two boxes' faces. It is what [`super::clip`] finds, worked out with no branch that
//! depends on how they lie: in a heap, those would be guessed wrongly half the time.

use conestep_math::DVec3;
use conestep_math::lanes::{greater, lesser};

use super::{Piece, Spot};

/// A box's face. Its axes are unit, and `half` is half its length along each.
#[derive(Clone, Copy)]
pub(super) struct Rectangle {
    pub(super) middle: DVec3,
    pub(super) normal: DVec3,
    /// Anticlockwise about the normal.
    pub(super) axes: [DVec3; 2],
    pub(super) half: [f64; 2],
}

impl Rectangle {
    /// The face that looks most nearly along a direction.
    #[inline(always)]
    pub(super) fn of_box(piece: &Piece, half: DVec3, direction: DVec3) -> Self {
        let (local, half) = (piece.local(direction).to_array(), half.to_array());
        let first = usize::from(local[1].abs() > local[0].abs());
        let axis = std::hint::select_unpredictable(local[2].abs() > local[first].abs(), 2, first);
        let (next, last, sign) = ([1, 2, 0][axis], [2, 0, 1][axis], 1.0f64.copysign(local[axis]));
        let axes = [&piece.axes.x_axis, &piece.axes.y_axis, &piece.axes.z_axis];
        let normal = axes[axis] * sign;
        let (middle, half) = (piece.origin + normal * half[axis], [half[next], half[last]]);
        Self { middle, normal, axes: [*axes[next], axes[last] * sign], half }
    }

    pub(super) fn has_area(&self) -> bool {
        self.half[0] * self.half[1] > 0.0
    }
}

/// Adds the corners of the overlap, seen along the normal, whose gaps are within `limit`. Returns the
/// least gap of the others.
#[inline(always)]
pub(super) fn overlap(
    faces: &[Rectangle; 2],
    normal: DVec3,
    slack: f64,
    limit: f64,
    spots: &mut Vec<Spot>,
) -> f64 {
    // The squarer face is the window through which the other is seen.
    let side = usize::from(faces[1].normal.dot(normal).abs() > faces[0].normal.dot(normal).abs());
    let (window, seen, outward) = (&faces[side], &faces[1 - side], normal * [1.0, -1.0][side]);
    let slope = window.normal / window.normal.dot(outward);
    let [u, v] = window.axes.map(|axis| axis - slope * axis.dot(outward));
    // From here on, x and y run along the window and z is the gap.
    let flat = |vector: DVec3| DVec3::new(u.dot(vector), v.dot(vector), slope.dot(vector));
    let middle = flat(seen.middle - window.middle);
    let (p, q) = (flat(seen.axes[0]) * seen.half[0], flat(seen.axes[1]) * seen.half[1]);

    let (mut kept, mut count, mut beyond) = ([DVec3::ZERO; 13], 0, f64::INFINITY);
    let mut offer = |point: DVec3, exists: bool| {
        let gap = std::hint::select_unpredictable(exists, point.z, f64::INFINITY);
        kept[count] = point;
        count += usize::from(exists & (gap <= limit));
        beyond = lesser(beyond, std::hint::select_unpredictable(gap <= limit, f64::INFINITY, gap));
    };
    let [width, height] = window.half;
    for (edge, start) in [(p, q), (q, -p)] {
        let rate = [edge.x, edge.y].map(|run| (run + 1e-200f64.copysign(run)).recip());
        let span = [(width + slack) * rate[0].abs(), (height + slack) * rate[1].abs()];
        for sign in [1.0, -1.0] {
            // The edge is `centre + t · edge`, for t from -1 to 1, in the order of the corners.
            let centre = middle + start * sign;
            let crossing = [-centre.x * rate[0] * sign, -centre.y * rate[1] * sign];
            let enters = greater(greater(crossing[0] - span[0], crossing[1] - span[1]), -1.0);
            let leaves = lesser(crossing[0] + span[0], crossing[1] + span[1]);
            offer(centre + edge * (sign * enters), enters <= lesser(leaves, 1.0));
            offer(centre + edge * (sign * leaves), (enters < leaves) & (leaves < 1.0));
        }
    }
    let inverse_area = (p.x * q.y - p.y * q.x).recip();
    let within = seen.half.map(|half| 1.0 - slack / half);
    for (x, y) in [(width, height), (-width, height), (-width, -height), (width, -height)] {
        let (dx, dy) = (x - middle.x, y - middle.y);
        let (s, t) = ((dx * q.y - dy * q.x) * inverse_area, (dy * p.x - dx * p.y) * inverse_area);
        offer(DVec3::new(x, y, middle.z + s * p.z + t * q.z), (s.abs() < within[0]) & (t.abs() < within[1]));
    }

    let lift = normal * [1.0, 0.0][side];
    spots.extend(kept[..count].iter().map(|flat| Spot {
        point: window.middle + window.axes[0] * flat.x + window.axes[1] * flat.y + lift * flat.z,
        gap: flat.z,
    }));
    beyond
}
