//! The best axis of two *rods*: cylinders and capsules. The general search needs thirty steps for their curved sides.
//!
//! Along a unit direction n, a rod's core reaches h |n·a| + r |n × a| beyond its middle, where a is its axis, h half its length
//! and r the radius of its ends. The separation is therefore smooth except where n is along an axis or square to one. So the
//! best direction is the normal of an end, is square to a side, or lies between two rims. The first two kinds have formulas,
//! and the last takes a few of Newton's steps. A direction is the best if the two points that it finds face each other.

use conestep_math::DVec3;
use conestep_math::glam::{DMat2, DVec2};
use conestep_math::wide::{Number, Triple};

use super::axis::Axes;
use super::nearest::from_ellipse;
use super::{Axis, Convex, Piece};

/// An overlap under this share of the least radius or half length has only one way out that is as short.
const SHALLOW: f64 = 0.1;
/// A guess whose cosine with an axis is under this is tried as a side first, and one whose sine is, as an end.
const NEARLY: f64 = 0.03;
/// Newton's method ends after a turn of this many radians, which leaves about its square, and takes none longer than the next.
const SETTLED: f64 = 3e-5;
const LONGEST_TURN: f64 = 0.3;
const MAX_STEPS: usize = 8;
/// Axes whose squared sine is under this are parallel.
const PARALLEL: f64 = 1e-12;

/// The core of a cylinder or a capsule. Lengths are metres.
#[derive(Clone, Copy)]
pub(super) struct Rod {
    middle: DVec3,
    axis: DVec3,
    half_length: f64,
    /// Zero for a capsule, whose core is a segment.
    radius: f64,
}

/// A direction between two cores, and whether its two points face each other.
type Found = (Axis, bool);

impl Rod {
    #[inline(always)]
    pub(super) fn of(piece: &Piece) -> Option<Self> {
        let (half_length, radius) = match piece.convex {
            Convex::Capsule { half_length, .. } => (half_length, 0.0),
            Convex::Frustum { radii: [low, high], half_length } if low == high => (half_length, low),
            _ => return None,
        };
        Some(Self { middle: piece.origin, axis: piece.axes.z_axis, half_length, radius })
    }

    /// A point that is farthest along a unit direction.
    #[inline(always)]
    fn support(&self, direction: DVec3) -> DVec3 {
        let along = self.axis.dot(direction);
        let across = direction - along * self.axis;
        let square = across.length_squared();
        let outward = if square > PARALLEL * PARALLEL { self.radius / square.sqrt() } else { 0.0 };
        self.middle + self.axis * self.half_length.copysign(along) + across * outward
    }
}

/// The best axis of two cores. `None` if they overlap deeply, or lie so that none of the three kinds is sure.
/// An overlap up to `harmless`, m, is taken as soon as it is found.
#[inline]
pub(super) fn between_rods(rods: [Rod; 2], guess: Option<DVec3>, harmless: f64) -> Option<Axis> {
    let [a, b] = &rods;
    if a.radius + b.radius == 0.0 {
        let segment = |rod: Rod| Segment {
            middle: rod.middle.into(),
            axis: rod.axis.into(),
            half_length: rod.half_length,
        };
        let (axes, is_sure) = between_segments(&rods.map(segment), harmless);
        return is_sure.then(|| axes.lane(0));
    }
    let start = guess.or((b.middle - a.middle).try_normalize())?;
    let cosines = [a.axis.dot(start).abs(), b.axis.dot(start).abs()];
    let (flatter, is_end) =
        (usize::from(cosines[1] < cosines[0]), |cosine: f64| 1.0 - cosine < 0.5 * NEARLY * NEARLY);
    // 0 and 1 are the two sides, 2 and 3 the ends, and 4 the rims.
    let (sides, ends) = ([flatter, 1 - flatter], [3 - flatter, 2 + flatter]);
    let order = if is_end(cosines[1 - flatter]) {
        [ends[0], sides[0], sides[1], ends[1], 4]
    } else if cosines[flatter] < NEARLY || guess.is_none() {
        [sides[0], sides[1], ends[0], ends[1], 4]
    } else {
        [4, sides[0], sides[1], ends[0], ends[1]]
    };
    let mut best: Option<Found> = None;
    for kind in order {
        let (own, other) = (&rods[kind % 2], &rods[1 - kind % 2]);
        let found = match kind {
            0 | 1 => off_side(own, other),
            2 | 3 => Some(off_end(own, other)),
            _ => between_rims(a, b, best.filter(|_| guess.is_none()).map_or(start, |it| it.0.normal)),
        };
        let Some((axis, is_sure)) = found else { continue };
        let axis = if kind % 2 == 1 { axis.flipped() } else { axis };
        if is_sure && axis.gap >= -harmless {
            return Some(axis);
        } else if best.is_none_or(|it| axis.gap > it.0.gap) {
            best = Some((axis, is_sure));
        }
    }
    let least = a.radius.min(a.half_length).min(b.radius).min(b.half_length);
    best.filter(|&(axis, is_sure)| is_sure && axis.gap > -SHALLOW * least).map(|it| it.0)
}

/// The core of a capsule, or of one in each lane. The axis is unit, and lengths are metres.
#[derive(Clone, Copy)]
pub(crate) struct Segment<T> {
    pub(crate) middle: Triple<T>,
    pub(crate) axis: Triple<T>,
    pub(crate) half_length: T,
}

impl<T: Number> Segment<T> {
    #[inline(always)]
    fn within(&self, place: T) -> T {
        place.greater(-self.half_length).lesser(self.half_length)
    }
}

/// The axis of two segments, and whether it is sure: those that are under `clear` metres apart have no sure direction.
#[inline(always)]
pub(crate) fn between_segments<T: Number>([a, b]: &[Segment<T>; 2], clear: T) -> (Axes<T>, T::Mask) {
    let (offset, cosine) = (b.middle - a.middle, a.axis.dot(b.axis));
    let (along_a, along_b) = (offset.dot(a.axis), offset.dot(b.axis));
    let on_a =
        a.within((along_a - cosine * along_b) / (clear.constant(1.0) - cosine * cosine).at_least(PARALLEL));
    let on_b = b.within(cosine * on_a - along_b);
    let witness = b.middle + b.axis * on_b;
    let apart = witness - a.middle - a.axis * a.within(along_a + cosine * on_b);
    let gap = apart.length();
    (Axes { normal: apart * gap.inverse(), gap, witness }, clear.is_below(gap))
}

/// Along the normal of the end that `own` turns to the other.
#[inline]
fn off_end(own: &Rod, other: &Rod) -> Found {
    let normal = own.axis * 1.0f64.copysign(own.axis.dot(other.middle - own.middle));
    let witness = other.support(-normal);
    let (reach, height) = (witness - own.middle, normal.dot(witness - own.middle));
    let is_over = reach.length_squared() - height * height <= own.radius * own.radius;
    (Axis { normal, gap: height - own.half_length, witness }, is_over)
}

/// The best direction that is square to the axis of `own`. Seen along that axis, the other is two ellipses and the strip
/// between them.
#[inline]
fn off_side(own: &Rod, other: &Rod) -> Option<Found> {
    let (crossed, cosine) = (own.axis.cross(other.axis), own.axis.dot(other.axis));
    let sine = Some(crossed.length_squared()).filter(|&square| square > PARALLEL)?.sqrt();
    // The strip runs along `ahead`, and has its width along `across`.
    let across = crossed / sine;
    let (ahead, offset) = (across.cross(own.axis), own.middle - other.middle);
    let seen = DVec2::new(across.dot(offset), ahead.dot(offset));
    let beyond = seen.y.abs() - other.half_length * sine;
    let (normal, distance, witness) = if beyond <= 0.0 {
        let normal = across * -(1.0f64.copysign(seen.x));
        (
            normal,
            seen.x.abs() - other.radius,
            other.middle + other.axis * (seen.y / sine) - normal * other.radius,
        )
    } else {
        let radii = other.radius * DVec2::new(1.0, cosine.abs());
        let (away, distance) = from_ellipse(radii, DVec2::new(seen.x.abs(), beyond))?;
        let away = away.copysign(seen);
        // The rim's own direction that looks along the strip.
        let uphill = other.axis.cross(across) * -(1.0f64.copysign(cosine));
        let rim = (away * DVec2::new(1.0, cosine.abs())).try_normalize()? * other.radius;
        let end = other.middle + other.axis * other.half_length.copysign(seen.y);
        (-(across * away.x + ahead * away.y), distance, end + across * rim.x + uphill * rim.y)
    };
    let is_beside = own.axis.dot(witness - own.middle).abs() <= own.half_length;
    Some((Axis { normal, gap: distance - own.radius, witness }, is_beside))
}

/// Newton's method on the direction, from `normal` on.
#[inline]
fn between_rims(a: &Rod, b: &Rod, mut normal: DVec3) -> Option<Found> {
    for _ in 0..MAX_STEPS {
        let (along, across) = normal.any_orthonormal_pair();
        let apart = b.support(-normal) - a.support(normal);
        let mut bend = DMat2::IDENTITY * normal.dot(apart);
        for rod in [a, b] {
            let tangent = rod.axis.cross(normal);
            let (flat, square) =
                (DVec2::new(along.dot(tangent), across.dot(tangent)), tangent.length_squared());
            bend += DMat2::from_cols(flat * flat.x, flat * flat.y) * (rod.radius / (square * square.sqrt()));
        }
        if !(bend.determinant() > 0.0 && bend.x_axis.x > 0.0) {
            return None;
        }
        let turn = bend.inverse() * DVec2::new(along.dot(apart), across.dot(apart));
        let (is_settled, turn) =
            (turn.length_squared() <= SETTLED * SETTLED, turn.clamp_length_max(LONGEST_TURN));
        let next = (normal + along * turn.x + across * turn.y).try_normalize()?;
        // Across a side the other end leads, and the best direction is then most often that side's.
        if a.axis.dot(next) * a.axis.dot(normal) < 0.0 || b.axis.dot(next) * b.axis.dot(normal) < 0.0 {
            return None;
        }
        normal = next;
        if is_settled {
            let witness = b.support(-normal);
            return Some((Axis { normal, gap: normal.dot(witness - a.support(normal)), witness }, true));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use conestep_math::glam::DMat3;
    use conestep_math::{RandomStream, exp_map};

    use super::super::gjk::Search;
    use super::super::separation;
    use super::*;

    #[test]
    fn rods_that_are_apart_get_the_axis_of_the_general_search() {
        let (mut apart, mut found) = (0, 0);
        for random in (0..6000).map(|case| RandomStream::new(2).branch(case)) {
            let [a, b] = [0, 3].map(|draw| {
                let DVec3 { x: radius, y: half_length, z } = random.in_cube(draw) * 0.3 + 0.4;
                let cylinder = Convex::Frustum { radii: [radius; 2], half_length };
                let convex = if z < 0.25 { Convex::Capsule { radius, half_length } } else { cylinder };
                let axes = DMat3::from_quat(exp_map(3.0 * random.in_cube(draw + 1)));
                Piece { convex, axes, origin: random.in_cube(draw + 2) }
            });
            let plain = Search { pieces: [&a, &b], tolerance: 1e-12 }.run(DVec3::ZERO, DVec3::X, f64::MAX);
            if plain.gap < 1e-3 {
                continue;
            }
            apart += 1;
            let guess = (plain.normal + 0.05 * random.in_cube(6)).normalize();
            if let Some(axis) = between_rods([&a, &b].map(|it| Rod::of(it).unwrap()), Some(guess), 1e-4) {
                found += 1;
                assert!((axis.gap - plain.gap).abs() < 1e-7, "{axis:?} against {plain:?}");
                assert!(
                    (separation(&a, &b, axis.normal) + a.rounding() + b.rounding() - axis.gap).abs() < 1e-9
                );
                assert!(axis.witness.distance(plain.witness) < 1e-3, "{axis:?} against {plain:?}");
            }
        }
        assert!(apart > 2000 && 100 * found > 95 * apart, "{found} of {apart}");
    }
}
