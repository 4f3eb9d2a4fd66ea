//! The best axis of two hulls, for a pair in each SIMD lane. Every vertex is tried for a support, which takes no branch.
//!
//! Hulls that may overlap are lifted apart along the guess. If the search then ends on a face of their differences that also
//! lies under the origin with no lift, that face's normal is the shortest way out near the guess.

use conestep_math::wide::{Columns, Number, Triple};

use super::axis::{Axes, CLEAR, HARMLESS, TOLERANCE};
use super::gjk::{Cores, close_in};
use super::simplex::Simplex;
use crate::shape::Polyhedron;

/// With more vertices, climbing along edges one pair at a time is faster.
const MOST_VERTICES: usize = 256;
/// The lift, as a share of the size. It clears any harmless overlap, even along a guess that is well off.
const LIFT: f64 = 4.0 * HARMLESS;

/// Whether a solid is a hull that [`between_hulls`] takes.
#[inline(always)]
pub(crate) fn suits_lanes(solid: &Polyhedron) -> bool {
    solid.half_size.is_none() && solid.vertices.len() <= MOST_VERTICES
}

/// A hull at its place and scale in each of `N` lanes.
pub(crate) struct Hulls<'a, T, const N: usize> {
    solids: [&'a Polyhedron; N],
    /// Whether all are of one solid, and the most vertices of any.
    are_alike: bool,
    count: usize,
    axes: Columns<T>,
    origin: Triple<T>,
    scale: T,
}

impl<'a, T: Number, const N: usize> Hulls<'a, T, N> {
    #[inline(always)]
    pub(crate) fn new(solids: [&'a Polyhedron; N], axes: Columns<T>, origin: Triple<T>, scale: T) -> Self {
        let are_alike = solids.iter().all(|solid| std::ptr::eq(*solid, solids[0]));
        let count = solids.iter().map(|solid| solid.vertices.len()).max().unwrap_or(0);
        Self { solids, are_alike, count, axes, origin, scale }
    }

    #[inline(always)]
    fn placed(&self, point: Triple<T>) -> Triple<T> {
        self.origin + (point * self.scale).through(self.axes)
    }

    #[inline(always)]
    pub(crate) fn middle(&self) -> Triple<T> {
        self.placed(Triple::gather(self.scale, |lane| self.solids[lane].middle))
    }

    #[inline(always)]
    fn support(&self, direction: Triple<T>) -> Triple<T> {
        let (like, local) = (self.scale, direction.along(self.axes));
        let mut best = (local, like.constant(f64::NEG_INFINITY));
        if self.are_alike {
            for &vertex in &self.solids[0].vertices {
                best = farther(best, Triple::gather(like, |_| vertex), local);
            }
        } else {
            for index in 0..self.count {
                let vertex =
                    |lane: usize| *self.solids[lane].vertices.get(index).unwrap_or(&self.solids[lane].middle);
                best = farther(best, Triple::gather(like, vertex), local);
            }
        }
        self.placed(best.0)
    }
}

/// `best` is a point and its height along the direction.
#[inline(always)]
fn farther<T: Number>(best: (Triple<T>, T), point: Triple<T>, direction: Triple<T>) -> (Triple<T>, T) {
    let height = point.dot(direction);
    (Triple::choose(best.1.is_below(height), point, best.0), height.greater(best.1))
}

impl<T: Number, const N: usize> Cores<T> for [Hulls<'_, T, N>; 2] {
    #[inline(always)]
    fn supports(&self, normal: Triple<T>) -> [Triple<T>; 2] {
        [self[0].support(normal), self[1].support(-normal)]
    }
}

/// The best axis from a unit guess, and whether it is sure. One that is not is a guess that is no worse. If the gap is over
/// `limit` the search may end early, with a lesser gap that is too.
#[inline(always)]
pub(crate) fn between_hulls<T: Number, const N: usize>(
    hulls: &[Hulls<T, N>; 2],
    guess: Triple<T>,
    size: T,
    limit: T,
) -> (Axes<T>, T::Mask) {
    let (zero, clear, supports) = (size.constant(0.0), size * size.constant(CLEAR), hulls.supports(guess));
    let before = guess.dot(supports[1] - supports[0]);
    let is_apart = clear.is_below(before);
    let lift = T::choose(is_apart, zero, size * size.constant(LIFT) - limit.at_most(0.0));
    let (shift, bounds, mut simplex) =
        (guess * lift, [size * size.constant(TOLERANCE), limit + lift], Simplex::new(size));
    let lifted = close_in(hulls, &mut simplex, shift, (guess, supports), bounds);
    let gap = lifted.gap - shift.dot(lifted.normal);
    let (is_over, on_face) = simplex.witness_along(lifted.normal, shift);
    let is_on_face = is_over & clear.is_below(lifted.gap) & (size * size.constant(-HARMLESS)).is_at_most(gap);
    let is_sure = is_apart | is_on_face | limit.is_below(gap);
    let normal = Triple::choose(is_sure | before.is_below(gap), lifted.normal, guess);
    (Axes { normal, gap, witness: Triple::choose(is_on_face & !is_apart, on_face, lifted.witness) }, is_sure)
}
