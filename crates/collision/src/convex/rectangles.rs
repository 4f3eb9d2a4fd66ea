//! The overlap of two boxes' faces. It is what [`super::clip`] finds, worked out with no branch that
//! depends on how they lie, so that each SIMD lane can take a pair.

use conestep_math::wide::{Number, Triple};

use super::Cuboid;
use super::clip::SLACK;

/// Where each edge of one face enters and leaves the other, and the other's corners.
pub(crate) const CORNERS: usize = 12;

/// A box's face. Its axes are unit, and `half` is half its length along each.
#[derive(Clone, Copy)]
pub(crate) struct Rectangle<T> {
    pub(super) middle: Triple<T>,
    pub(super) normal: Triple<T>,
    /// Anticlockwise about the normal.
    pub(super) axes: [Triple<T>; 2],
    pub(super) half: [T; 2],
}

impl<T: Number> Rectangle<T> {
    /// The face that looks most nearly along a direction.
    #[inline(always)]
    pub(crate) fn of_box(Cuboid { axes, middle, half }: &Cuboid<T>, direction: Triple<T>) -> Self {
        let (local, half) = (direction.along(*axes), half.to_array());
        let Triple { x, y, z } = local.abs();
        let (is_y, is_z) = (x.is_below(y), y.greater(x).is_below(z));
        let sign = x.constant(1.0).copysign(T::choose(is_z, local.z, T::choose(is_y, local.y, local.x)));
        // The box's axes and lengths, from the face's own on.
        let (mut lines, mut lengths) = (*axes, half);
        for i in 0..3 {
            let (next, last) = ((i + 1) % 3, (i + 2) % 3);
            lines[i] = Triple::choose(is_z, axes[last], Triple::choose(is_y, axes[next], axes[i]));
            lengths[i] = T::choose(is_z, half[last], T::choose(is_y, half[next], half[i]));
        }
        let normal = lines[0] * sign;
        Self {
            middle: *middle + normal * lengths[0],
            normal,
            axes: [lines[1], lines[2] * sign],
            half: [lengths[1], lengths[2]],
        }
    }

    #[inline(always)]
    fn choose(mask: T::Mask, a: &Self, b: &Self) -> Self {
        Self {
            middle: Triple::choose(mask, a.middle, b.middle),
            normal: Triple::choose(mask, a.normal, b.normal),
            axes: [Triple::choose(mask, a.axes[0], b.axes[0]), Triple::choose(mask, a.axes[1], b.axes[1])],
            half: [T::choose(mask, a.half[0], b.half[0]), T::choose(mask, a.half[1], b.half[1])],
        }
    }
}

impl Rectangle<f64> {
    pub(super) fn has_area(&self) -> bool {
        self.half[0] * self.half[1] > 0.0
    }
}

/// Finds the corners of the overlap, seen along the normal: each one's point on the second face, and its gap, m. The gap of one
/// that does not exist is infinite.
#[inline(always)]
pub(crate) fn overlap<T: Number>(
    [first, second]: &[Rectangle<T>; 2],
    normal: Triple<T>,
    size: T,
    corners: &mut [(Triple<T>, T); CORNERS],
) {
    let (one, slack, none) = (size.constant(1.0), size * size.constant(SLACK), size.constant(f64::INFINITY));
    // The squarer face is the window through which the other is seen.
    let is_second = first.normal.dot(normal).abs().is_below(second.normal.dot(normal).abs());
    let (window, seen) =
        (Rectangle::choose(is_second, second, first), Rectangle::choose(is_second, first, second));
    let outward = Triple::choose(is_second, -normal, normal);
    let (slope, [u, v]) = (window.normal * window.normal.dot(outward).inverse(), window.axes);
    // From here on, x and y run along the window and z is the gap.
    let flat = [u - slope * u.dot(outward), v - slope * v.dot(outward), slope];
    let middle = (seen.middle - window.middle).along(flat);
    let (p, q) = (seen.axes[0].along(flat) * seen.half[0], seen.axes[1].along(flat) * seen.half[1]);

    let [width, height] = window.half;
    for side in 0..2 {
        let (edge, start, tiny) =
            (if side == 0 { p } else { q }, if side == 0 { q } else { -p }, one.constant(1e-200));
        let rate = [(edge.x + tiny.copysign(edge.x)).inverse(), (edge.y + tiny.copysign(edge.y)).inverse()];
        let span = [(width + slack) * rate[0].abs(), (height + slack) * rate[1].abs()];
        for back in 0..2 {
            // The edge is `centre + t · edge`, for t from -1 to 1, in the order of the corners.
            let sign = if back == 0 { one } else { -one };
            let (centre, edge, place) = (middle + start * sign, edge * sign, 4 * side + 2 * back);
            let crossing = [-centre.x * rate[0] * sign, -centre.y * rate[1] * sign];
            let enters = (crossing[0] - span[0]).greater(crossing[1] - span[1]).greater(-one);
            let leaves = (crossing[0] + span[0]).lesser(crossing[1] + span[1]);
            let (entry, exit) = (centre + edge * enters, centre + edge * leaves);
            corners[place] = (entry, T::choose(enters.is_at_most(leaves.lesser(one)), entry.z, none));
            corners[place + 1] =
                (exit, T::choose(enters.is_below(leaves) & leaves.is_below(one), exit.z, none));
        }
    }
    let inverse_area = (p.x * q.y - p.y * q.x).inverse();
    let within = [one - slack / seen.half[0], one - slack / seen.half[1]];
    for corner in 0..4 {
        let (x, y) =
            (if corner % 3 == 0 { width } else { -width }, if corner < 2 { height } else { -height });
        let (dx, dy) = (x - middle.x, y - middle.y);
        let (s, t) = ((dx * q.y - dy * q.x) * inverse_area, (dy * p.x - dx * p.y) * inverse_area);
        let (z, exists) =
            (middle.z + s * p.z + t * q.z, s.abs().is_below(within[0]) & t.abs().is_below(within[1]));
        corners[8 + corner] = (Triple { x, y, z }, T::choose(exists, z, none));
    }

    let lift = normal * T::choose(is_second, one.constant(0.0), one);
    for (point, _) in corners {
        *point = window.middle + point.through([u, v, lift]);
    }
}
