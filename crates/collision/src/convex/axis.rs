//! The direction along which two convex pieces are farthest apart, or overlap least.

use conestep_math::DVec3;
use conestep_math::wide::{Number, Triple};

use super::ellipsoids::between_ellipsoids;
use super::gjk::Search;
use super::rods::{Rod, between_rods};
use super::simplex::Simplex;
use super::{Convex, Piece};

/// The rest are shares of the smaller shape's size. Distances are found to this...
pub(super) const TOLERANCE: f64 = 1e-9;
/// ...and a face's own normal is preferred if it loses no more than this.
const FACE_ALLOWANCE: f64 = 1e-7;
/// Cores that are this far apart have a sure direction.
pub(super) const CLEAR: f64 = 1e-6;
/// A guess is only refined if it leaves the cores overlapping by no more than this...
const GOOD_GUESS: f64 = 5e-3;
/// ...and no other way out is sought if it then leaves no more than this, which the solver tolerates.
pub(crate) const HARMLESS: f64 = 4e-4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    /// Unit, from the first piece to the second.
    pub(crate) normal: DVec3,
    /// The separation along it, m.
    pub(crate) gap: f64,
    /// A point of the second that is nearest to the first, or deepest in it.
    pub(crate) witness: DVec3,
}

/// An [`Axis`] in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Axes<T> {
    pub(super) normal: Triple<T>,
    pub(super) gap: T,
    pub(super) witness: Triple<T>,
}

impl<T: Number> Axes<T> {
    #[inline(always)]
    pub(crate) fn lane(&self, lane: usize) -> Axis {
        Axis { normal: self.normal.lane(lane), gap: self.gap.lane(lane), witness: self.witness.lane(lane) }
    }
}

/// What is known of two pieces' best axis before their search.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    /// A direction, or zero.
    Guess(DVec3),
    /// It is what [`find_axis`] would give.
    Known(Axis),
}

impl Axis {
    /// That of two pieces, from that of their cores and their [roundings](Piece::rounding), m.
    #[inline(always)]
    pub(crate) fn grown(self, [first, second]: [f64; 2]) -> Self {
        Self { gap: self.gap - (first + second), witness: self.witness - self.normal * second, ..self }
    }

    pub(super) fn flipped(self) -> Self {
        Self { normal: -self.normal, gap: self.gap, witness: self.witness - self.normal * self.gap }
    }
}

#[inline]
pub(crate) fn separation(a: &Piece, b: &Piece, normal: DVec3) -> f64 {
    -b.extent(-normal) - a.extent(normal)
}

/// The best axis. If its gap is over `limit` the search may end early, with a lesser gap that is too.
/// A point that is in a face up to `tip` metres deep leaves by that face, even next to its edge.
pub(crate) fn find_axis(
    a: &Piece,
    b: &Piece,
    guess: Option<DVec3>,
    size: f64,
    [tip, limit]: [f64; 2],
) -> Axis {
    let of_ball = |other: &Piece, ball: &Piece| {
        let (normal, distance) = other.away_to(ball.origin);
        Axis { normal, gap: distance - ball.rounding(), witness: ball.origin - normal * ball.rounding() }
    };
    match (&a.convex, &b.convex) {
        (_, Convex::Ball(_)) => return of_ball(a, b),
        (Convex::Ball(_), _) => return of_ball(b, a).flipped(),
        _ => {}
    }
    if let Some(axis) = face_contact(a, b, size, [tip, limit]) {
        return axis;
    }
    let (search, rounding) =
        (Search { pieces: [a, b], tolerance: TOLERANCE * size }, a.rounding() + b.rounding());
    let guess = guess.and_then(DVec3::try_normalize);
    if let (&Convex::Ellipsoid(a_radii), &Convex::Ellipsoid(b_radii)) = (&a.convex, &b.convex)
        && let Some(guess) = guess.or_else(|| (b.origin - a.origin).try_normalize())
        && let (axes, true) =
            between_ellipsoids(&[a.ellipsoid(a_radii), b.ellipsoid(b_radii)], guess.into(), limit)
    {
        return axes.lane(0);
    }
    let start = guess.map(|normal| {
        let witness = b.core_support(-normal);
        Axis { normal, gap: normal.dot(witness - a.core_support(normal)), witness }
    });
    let rounded = |axis: Axis| axis.grown([a.rounding(), b.rounding()]);
    if let Some(far) = start.map(rounded).filter(|axis| axis.gap > limit) {
        return far;
    }
    if let (Some(first), Some(second)) = (Rod::of(a), Rod::of(b))
        && let Some(axis) = between_rods([first, second], guess, HARMLESS * size)
    {
        return rounded(axis);
    }
    let refined = start
        .filter(|axis| (-GOOD_GUESS * size..CLEAR * size).contains(&axis.gap))
        .map(|axis| search.refine(axis, size));
    let found = refined.filter(|axis| axis.gap >= -HARMLESS * size).unwrap_or_else(|| {
        let guess = guess.unwrap_or_else(|| (b.middle() - a.middle()).normalize_or(DVec3::Z));
        let mut simplex = Simplex::new(0.0);
        let apart = search.run_in(&mut simplex, DVec3::ZERO, guess, limit + rounding);
        if apart.gap > (CLEAR * size).min(limit + rounding) {
            return apart;
        }
        search.refine(
            search.expand(refined.filter(|it| it.gap > apart.gap).unwrap_or(apart), simplex.around()),
            size,
        )
    });
    let found = rounded(found);
    if found.gap > limit || (a.is_faceted() && b.is_faceted()) { found } else { snapped(a, b, found, size) }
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

/// The same for the end of a cylinder or a cone that a box lies beyond, as a track's guide does beside its wheel.
fn end_face(piece: &Piece, other: &Piece) -> Option<(DVec3, f64)> {
    let (Convex::Frustum { .. }, Convex::Box(_)) = (&piece.convex, &other.convex) else { return None };
    let normal = piece.axes.z_axis * piece.axes.z_axis.dot(other.origin - piece.origin).signum();
    Some((normal, separation(piece, other, normal))).filter(|face| face.1 > 0.0)
}

/// The axis, if it is a face of either piece that has the other's deepest point over it and at most `tip`
/// deep, or that parts the two by over `limit`.
fn face_contact(a: &Piece, b: &Piece, size: f64, [tip, limit]: [f64; 2]) -> Option<Axis> {
    /// The first's face leads, unless the second's own shows so many times less overlap.
    const LEAD: f64 = 4.0;
    let is_endless = |piece: &Piece| matches!(piece.convex, Convex::HalfSpace);
    let on_face = |piece: &Piece, other: &Piece, (normal, gap): (DVec3, f64)| {
        let witness = other.support(-normal);
        let is_over = || piece.away_to(witness - normal * gap).1 <= CLEAR * size;
        (gap > limit || is_endless(piece) || (gap >= -tip && is_over())).then_some(Axis {
            normal,
            gap,
            witness,
        })
    };
    let face = |piece: &Piece, other: &Piece| best_face(piece, other).or_else(|| end_face(piece, other));
    let first = if is_endless(b) && !is_endless(a) { None } else { face(a, b) };
    let on_first = first.and_then(|face| on_face(a, b, face));
    if on_first.is_some_and(|axis| axis.gap >= -CLEAR * size) || is_endless(a) {
        return on_first;
    }
    let second = face(b, a);
    let gap_of = |face: Option<(DVec3, f64)>| face.map_or(f64::NEG_INFINITY, |face| face.1);
    on_first
        .filter(|axis| axis.gap >= LEAD * gap_of(second))
        .or_else(|| on_face(b, a, second.filter(|face| face.1 >= gap_of(first))?).map(Axis::flipped))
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
    /// Lifts the second core just clear along the best direction so far. The direction between the two
    /// is then no worse, and serves for the next lift.
    fn refine(&self, mut best: Axis, size: f64) -> Axis {
        const MAX_LIFTS: usize = 24;
        const ASTRAY: f64 = 1e-7;
        for _ in 0..MAX_LIFTS {
            let shift = best.normal * (10.0 * CLEAR * size - best.gap).max(0.0);
            let mut simplex = Simplex::new(0.0);
            let lifted = self.run_in(&mut simplex, shift, best.normal, f64::MAX);
            let gap = lifted.gap - shift.dot(lifted.normal);
            // The two witnesses end this far from facing each other.
            let (gain, astray) = (gap - best.gap, shift.reject_from_normalized(lifted.normal).length());
            if gain > 0.0 {
                (best.normal, best.gap) = (lifted.normal, gap);
            }
            best.witness = lifted.witness;
            // Between flat pieces, a face of the differences that holds the answer with no lift is the last.
            let are_flat = self.pieces[0].is_faceted() && self.pieces[1].is_faceted();
            if are_flat
                && gain >= 0.0
                && let (true, witness) = simplex.witness_along(lifted.normal.into(), shift.into())
            {
                return Axis { witness: witness.into(), ..best };
            }
            if gain <= 10.0 * self.tolerance || astray <= ASTRAY * size {
                break;
            }
        }
        best
    }
}
