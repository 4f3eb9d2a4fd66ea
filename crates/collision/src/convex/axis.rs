//! The direction along which two convex pieces are farthest apart, or overlap least.

use conestep_math::DVec3;

use super::gjk::Search;
use super::{Convex, Piece};

/// The rest are shares of the smaller shape's size. Distances are found to this...
const TOLERANCE: f64 = 1e-10;
/// ...and a face's own normal is preferred if it loses no more than this.
const FACE_ALLOWANCE: f64 = 1e-7;
/// Cores that are this far apart have a sure direction.
const CLEAR: f64 = 1e-6;
/// Overlapping cores are lifted apart by this at first, and then by so many times more.
const FIRST_LIFT: f64 = 2e-3;
const LIFT_GROWTH: f64 = 25.0;
/// A tip that is in a face up to this deep leaves by that face, even next to its edge.
const SHALLOW_TIP: f64 = 3e-3;
/// A deeper overlap than this may have several ways out, and the search starts again from the best.
const DEEP: f64 = 0.01;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    /// Unit, from the first piece to the second.
    pub(crate) normal: DVec3,
    /// The separation along it, m.
    pub(crate) gap: f64,
    /// A point of the second that is nearest to the first, or deepest in it.
    pub(crate) witness: DVec3,
}

impl Axis {
    fn flipped(self) -> Self {
        Self { normal: -self.normal, gap: self.gap, witness: self.witness - self.normal * self.gap }
    }
}

#[inline]
pub(crate) fn separation(a: &Piece, b: &Piece, normal: DVec3) -> f64 {
    -b.extent(-normal) - a.extent(normal)
}

/// The best axis. If its gap is over `limit` the search may end early, with a lesser gap that is too.
pub(crate) fn find_axis(a: &Piece, b: &Piece, guess: Option<DVec3>, size: f64, limit: f64) -> Axis {
    let of_ball = |other: &Piece, ball: &Piece| {
        let (normal, distance) = other.away_to(ball.origin);
        Axis { normal, gap: distance - ball.rounding(), witness: ball.origin - normal * ball.rounding() }
    };
    match (&a.convex, &b.convex) {
        (_, Convex::Ball(_)) => return of_ball(a, b),
        (Convex::Ball(_), _) => return of_ball(b, a).flipped(),
        _ => {}
    }
    if let Some(axis) = face_contact(a, b, size, limit) {
        return axis;
    }
    let (search, rounding) =
        (Search { pieces: [a, b], tolerance: TOLERANCE * size }, a.rounding() + b.rounding());
    let guess = guess.unwrap_or_else(|| (b.middle() - a.middle()).normalize_or(DVec3::Z));
    let mut core = search.run(DVec3::ZERO, guess, limit + rounding);
    if core.gap <= CLEAR * size {
        core = search.way_out(core, size);
        if core.gap < -DEEP * size {
            core = search.best_way_out(core, size);
        }
    }
    let Axis { normal, gap, witness } = core;
    let found = Axis { normal, gap: gap - rounding, witness: witness - normal * b.rounding() };
    if found.gap > limit { found } else { snapped(a, b, found, size) }
}

/// The face of a box, facet or half space that parts `other` from it best: its normal and the separation.
pub(crate) fn best_face(piece: &Piece, other: &Piece) -> Option<(DVec3, f64)> {
    let along = |normal: DVec3| (normal, separation(piece, other, normal));
    let better = |a: (DVec3, f64), b: (DVec3, f64)| if b.1 > a.1 { b } else { a };
    match &piece.convex {
        Convex::HalfSpace => Some(along(piece.axes.z_axis)),
        Convex::Facet(facet) => Some(better(along(facet.normal), along(-facet.normal))),
        Convex::Box(_) => {
            let sides = piece.local(other.middle() - piece.origin).signum();
            (0..3).map(|axis| along(piece.axes.col(axis) * sides[axis])).reduce(better)
        }
        _ => None,
    }
}

/// The axis, if it is a face of either piece that has the other's deepest point over it, or that
/// parts the two by over `limit`.
pub(crate) fn face_contact(a: &Piece, b: &Piece, size: f64, limit: f64) -> Option<Axis> {
    let on_face = |piece: &Piece, other: &Piece| {
        if matches!(other.convex, Convex::HalfSpace) && !matches!(piece.convex, Convex::HalfSpace) {
            return None;
        }
        let (normal, gap) = best_face(piece, other)?;
        let witness = other.support(-normal);
        let is_over = || piece.away_to(witness - normal * gap).1 <= CLEAR * size;
        (gap > limit
            || matches!(piece.convex, Convex::HalfSpace)
            || (gap >= -SHALLOW_TIP * size && is_over()))
        .then_some(Axis { normal, gap, witness })
    };
    on_face(a, b).or_else(|| on_face(b, a).map(Axis::flipped))
}

/// A curved piece on a flat face is found only nearly square to it, and would start to roll.
fn snapped(a: &Piece, b: &Piece, found: Axis, size: f64) -> Axis {
    const NEARLY_SQUARE: f64 = 1.0 - 1e-5;
    let faces = [a.face_towards(found.normal), b.face_towards(-found.normal).map(|normal| -normal)];
    let near = faces.into_iter().flatten().filter(|normal| normal.dot(found.normal) > NEARLY_SQUARE);
    near.map(|normal| Axis { normal, gap: separation(a, b, normal), ..found })
        .find(|face| face.gap >= found.gap - FACE_ALLOWANCE * size)
        .unwrap_or(found)
}

impl Search<'_> {
    /// Lifts the second core clear along the best direction so far. The direction between the two is
    /// then no worse, and serves for the next lift. Short lifts come first, as they cannot stray.
    fn way_out(&self, mut best: Axis, size: f64) -> Axis {
        const MAX_LIFTS: usize = 32;
        let mut lift = FIRST_LIFT * size;
        for _ in 0..MAX_LIFTS {
            let enough = 10.0 * CLEAR * size - best.gap;
            let shift = best.normal * lift.min(enough);
            let lifted = self.run(shift, best.normal, f64::MAX);
            let gap = lifted.gap - shift.dot(lifted.normal);
            let (gain, is_clear) = (gap - best.gap, lifted.gap > CLEAR * size);
            if gain > 0.0 {
                (best.normal, best.gap) = (lifted.normal, gap);
            }
            if is_clear {
                best.witness = lifted.witness;
                if gain <= 10.0 * self.tolerance {
                    break;
                }
            }
            lift *= LIFT_GROWTH;
        }
        best
    }

    /// Starts again from the few best of the two pieces' axes and faces.
    fn best_way_out(&self, found: Axis, size: f64) -> Axis {
        const RESTARTS: usize = 4;
        let [a, b] = self.pieces;
        let mut normals = Vec::new();
        for (piece, sign) in [(a, 1.0), (b, -1.0)] {
            match &piece.convex {
                Convex::Hull(solid, _) => {
                    normals.extend(solid.faces.iter().map(|face| piece.axes * face.normal * sign));
                }
                Convex::Facet(facet) => normals.extend([facet.normal, -facet.normal]),
                _ => normals.extend((0..3).flat_map(|axis| [piece.axes.col(axis), -piece.axes.col(axis)])),
            }
        }
        let start = |normal: DVec3| {
            let witness = b.core_support(-normal);
            Axis { normal, gap: normal.dot(witness - a.core_support(normal)), witness }
        };
        let mut starts: Vec<Axis> = normals.into_iter().map(start).collect();
        starts.sort_by(|a, b| b.gap.total_cmp(&a.gap));
        let ends = starts.into_iter().take(RESTARTS).map(|start| self.way_out(start, size));
        ends.fold(found, |best, end| if end.gap > best.gap { end } else { best })
    }
}
