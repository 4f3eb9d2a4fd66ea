//! The best axis of two ellipsoids. Their separation is smooth in the direction, so Newton's method
//! finds in three steps what the general search needs thirty for.

use conestep_math::wide::{Columns, Number, Triple};

use super::axis::Axes;

const MAX_STEPS: usize = 12;
/// The search ends after a turn of this many radians, which leaves about its square, and takes none longer than the next.
const SETTLED: f64 = 3e-4;
const LONGEST_TURN: f64 = 0.5;
/// An overlap under this share of the least radius has only one way out that is as short.
const SHALLOW: f64 = 0.05;

/// An ellipsoid at its place, or one in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Ellipsoid<T> {
    pub(crate) axes: Columns<T>,
    pub(crate) middle: Triple<T>,
    pub(crate) radii: Triple<T>,
}

impl<T: Number> Ellipsoid<T> {
    /// An ellipsoid reaches as far along a direction as that is long, once stretched by the radii.
    #[inline(always)]
    fn stretched(&self, direction: Triple<T>) -> Triple<T> {
        direction.along(self.axes).times(self.radii)
    }

    #[inline(always)]
    pub(super) fn support(&self, direction: Triple<T>) -> Triple<T> {
        self.middle + self.stretched(direction).unit().times(self.radii).through(self.axes)
    }
}

/// The axis from a unit guess, and whether it is sure: it is not if they overlap deeply, or the search does not settle. Like
/// the general search, it ends early once the gap is over `limit`.
#[inline(always)]
pub(crate) fn between_ellipsoids<T: Number>(
    sides: &[Ellipsoid<T>; 2],
    mut normal: Triple<T>,
    limit: T,
) -> (Axes<T>, T::Mask) {
    let (offset, zero) = (sides[1].middle - sides[0].middle, limit.constant(0.0));
    let (mut found, mut is_done) = (zero, zero.is_below(zero));
    for _ in 0..MAX_STEPS {
        let [along, across] = normal.square_pair();
        // The gap's slope and its bend, as the normal turns towards those two.
        let Triple { x: mut gap, y: mut slope_u, z: mut slope_v } = offset.along([normal, along, across]);
        let (mut bend_u, mut bend_v, mut mixed) = (zero, zero, zero);
        for side in sides {
            let (n, u, v) = (side.stretched(normal), side.stretched(along), side.stretched(across));
            let (reach, inverse) = (n.length(), n.length().inverse());
            let (rate_u, rate_v) = (n.dot(u) * inverse, n.dot(v) * inverse);
            bend_u = bend_u + (u.dot(u) - rate_u * rate_u) * inverse;
            bend_v = bend_v + (v.dot(v) - rate_v * rate_v) * inverse;
            mixed = mixed + (u.dot(v) - rate_u * rate_v) * inverse;
            (gap, slope_u, slope_v) = (gap - reach, slope_u - rate_u, slope_v - rate_v);
        }
        let (bend_u, bend_v) = (bend_u + gap.at_least(0.0), bend_v + gap.at_least(0.0));
        let inverse = (bend_u * bend_v - mixed * mixed).inverse();
        let (u, v) =
            ((bend_v * slope_u - mixed * slope_v) * inverse, (bend_u * slope_v - mixed * slope_u) * inverse);
        let (square, is_far) = (u * u + v * v, limit.is_below(gap));
        let share = (zero.constant(LONGEST_TURN) / square.root()).at_most(1.0);
        normal = Triple::choose(is_done | is_far, normal, (normal + (along * u + across * v) * share).unit());
        let gain = T::choose(is_far, zero, (slope_u * u + slope_v * v) * zero.constant(0.5));
        found = T::choose(is_done, found, gap + gain);
        is_done = is_done | is_far | square.is_at_most(zero.constant(SETTLED * SETTLED));
        if !T::any(!is_done) {
            break;
        }
    }
    let [a, b] = [sides[0].radii, sides[1].radii];
    let least = a.x.lesser(a.y).lesser(a.z).lesser(b.x.lesser(b.y).lesser(b.z));
    let is_sure = is_done & (least * zero.constant(-SHALLOW)).is_below(found);
    (Axes { normal, gap: found, witness: sides[1].support(-normal) }, is_sure)
}
