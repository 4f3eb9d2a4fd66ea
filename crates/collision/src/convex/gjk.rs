//! The distance between two convex cores, by the method of Gilbert, Johnson and Keerthi.
//!
//! The differences of the second's points and the first's form a convex set, whose distance from the
//! origin is the one sought. A simplex of up to four of them closes in on it from above, and the
//! separation along each direction tried bounds it from below.

use conestep_math::DVec3;
use conestep_math::wide::{Number, Triple};

use super::axis::Axes;
use super::simplex::Simplex;
use super::{Axis, Piece};

/// Flat pieces need about five, and curved ones thirty.
const MAX_STEPS: usize = 80;

/// Two convex cores, or two in each lane.
pub(super) trait Cores<T> {
    /// The first's farthest point along a unit direction, and the second's against it.
    fn supports(&self, normal: Triple<T>) -> [Triple<T>; 2];
}

pub(super) struct Search<'a> {
    pub(super) pieces: [&'a Piece<'a>; 2],
    /// The search ends when its two bounds are this close, m.
    pub(super) tolerance: f64,
}

impl Cores<f64> for Search<'_> {
    #[inline(always)]
    fn supports(&self, normal: Triple<f64>) -> [Triple<f64>; 2] {
        [
            self.pieces[0].core_support(normal.into()).into(),
            self.pieces[1].core_support((-normal).into()).into(),
        ]
    }
}

impl Search<'_> {
    /// The best axis of the cores, with the second moved by `shift`. Its witness is where the second
    /// is before that move. The search ends early if the cores overlap, or are over `limit` apart.
    pub(super) fn run(&self, shift: DVec3, guess: DVec3, limit: f64) -> Axis {
        self.run_in(&mut Simplex::new(0.0), shift, guess, limit)
    }

    /// The same, with an empty simplex that is left as the search ends.
    pub(super) fn run_in(&self, simplex: &mut Simplex<f64>, shift: DVec3, guess: DVec3, limit: f64) -> Axis {
        let start = (guess.into(), self.supports(guess.into()));
        close_in(self, simplex, shift.into(), start, [self.tolerance, limit]).lane(0)
    }
}

/// [`Search::run_in`] for one pair, or for one in each lane. The guess comes with its supports.
#[inline(always)]
pub(super) fn close_in<T: Number>(
    cores: &impl Cores<T>,
    simplex: &mut Simplex<T>,
    shift: Triple<T>,
    (mut normal, mut supports): (Triple<T>, [Triple<T>; 2]),
    [tolerance, limit]: [T; 2],
) -> Axes<T> {
    let (zero, far) = (limit.constant(0.0), limit.constant(f64::INFINITY));
    let (mut best, mut greatest, mut distance) = (normal, -far, far);
    let mut is_active = zero.is_below(far);
    for _ in 0..MAX_STEPS {
        let difference = supports[1] + shift - supports[0];
        let gap = normal.dot(difference);
        let is_better = is_active & greatest.is_below(gap);
        (best, greatest) = (Triple::choose(is_better, normal, best), T::choose(is_better, gap, greatest));
        is_active = is_active & !(limit.is_below(greatest) | (distance - greatest).is_at_most(tolerance));
        if !T::any(is_active) {
            break;
        }
        let (before, nearest) = (distance, simplex.add(difference, supports[1], is_active));
        distance = nearest.length();
        // Rounding can make a step gain nothing, and yet turn the direction to a better one.
        let allowed = before * zero.constant(1.0 + 1e-9) + tolerance * zero.constant(1e-3);
        let next = nearest * distance.inverse();
        let is_stuck = (next - normal).dot(next - normal).is_at_most(zero) & before.is_below(far);
        is_active = is_active & tolerance.is_below(distance) & distance.is_at_most(allowed) & !is_stuck;
        if !T::any(is_active) {
            break;
        }
        (normal, supports) = (next, cores.supports(next));
    }
    Axes { normal: best, gap: greatest, witness: simplex.witness() }
}
