//! The best axis of two ellipsoids. Their separation is smooth in the direction, so Newton's method
//! finds in three steps what the general search needs thirty for.

use conestep_math::DVec3;
use conestep_math::glam::{DMat2, DVec2};

use super::{Axis, Piece};

const MAX_STEPS: usize = 12;
/// The search ends after a turn of this many radians, which leaves about its square, and takes none longer than the next.
const SETTLED: f64 = 3e-4;
const LONGEST_TURN: f64 = 0.5;
/// An overlap under this share of the least radius has only one way out that is as short.
const SHALLOW: f64 = 0.05;

/// Each piece comes with its radii. `None` if they overlap deeply, or the search does not settle. Like
/// the general search, it ends early once the gap is over `limit`.
pub(super) fn between_ellipsoids(
    sides: [(&Piece, DVec3); 2],
    guess: Option<DVec3>,
    limit: f64,
) -> Option<Axis> {
    let offset = sides[1].0.origin - sides[0].0.origin;
    let mut normal = guess.or(offset.try_normalize())?;
    for _ in 0..MAX_STEPS {
        let (along, across) = normal.any_orthonormal_pair();
        let (mut gap, mut slope) = (normal.dot(offset), DVec2::new(along.dot(offset), across.dot(offset)));
        let mut bend = DMat2::ZERO;
        for (piece, radii) in sides {
            // An ellipsoid reaches as far along a direction as that is long, once stretched by the radii.
            let [n, u, v] = [normal, along, across].map(|direction| radii * piece.local(direction));
            let inverse = n.length_recip();
            let rate = DVec2::new(n.dot(u), n.dot(v)) * inverse;
            let mixed = u.dot(v) - rate.x * rate.y;
            bend += DMat2::from_cols_array(&[
                u.dot(u) - rate.x * rate.x,
                mixed,
                mixed,
                v.dot(v) - rate.y * rate.y,
            ]) * inverse;
            (gap, slope) = (gap - n.length_squared() * inverse, slope - rate);
        }
        let turn = (bend + DMat2::IDENTITY * gap.max(0.0)).inverse() * slope;
        if gap > limit || turn.length_squared() <= SETTLED * SETTLED {
            if gap <= limit {
                (normal, gap) =
                    ((normal + along * turn.x + across * turn.y).normalize(), gap + 0.5 * slope.dot(turn));
            }
            let is_sure = gap > -SHALLOW * sides[0].1.min(sides[1].1).min_element();
            return is_sure.then(|| Axis { normal, gap, witness: sides[1].0.support(-normal) });
        }
        let turn = turn.clamp_length_max(LONGEST_TURN);
        normal = (normal + along * turn.x + across * turn.y).try_normalize()?;
    }
    None
}
