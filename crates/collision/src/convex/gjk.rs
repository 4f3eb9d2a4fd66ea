//! The distance between two convex cores, by the method of Gilbert, Johnson and Keerthi.
//!
//! The differences of the second's points and the first's form a convex set, whose distance from the
//! origin is the one sought. A simplex of up to four of them closes in on it from above, and the
//! separation along each direction tried bounds it from below.

use conestep_math::DVec3;

use super::{Axis, Piece};

/// Flat pieces need about five, and curved ones thirty.
const MAX_STEPS: usize = 80;

pub(super) struct Search<'a> {
    pub(super) pieces: [&'a Piece<'a>; 2],
    /// The search ends when its two bounds are this close, m.
    pub(super) tolerance: f64,
}

impl Search<'_> {
    /// The best axis of the cores, with the second moved by `shift`. Its witness is where the second
    /// is before that move. The search ends early if the cores overlap, or are over `limit` apart.
    pub(super) fn run(&self, shift: DVec3, guess: DVec3, limit: f64) -> Axis {
        self.run_in(&mut Simplex::default(), shift, guess, limit)
    }

    /// The same, with an empty simplex that is left as the search ends.
    pub(super) fn run_in(&self, simplex: &mut Simplex, shift: DVec3, guess: DVec3, limit: f64) -> Axis {
        let mut best = Axis { normal: guess, gap: f64::NEG_INFINITY, witness: DVec3::ZERO };
        let (mut normal, mut distance) = (guess, f64::INFINITY);
        for _ in 0..MAX_STEPS {
            let on_second = self.pieces[1].core_support(-normal);
            let difference = on_second + shift - self.pieces[0].core_support(normal);
            if normal.dot(difference) > best.gap {
                (best.normal, best.gap) = (normal, normal.dot(difference));
            }
            if best.gap > limit || distance - best.gap <= self.tolerance {
                break;
            }
            let before = distance;
            let nearest = simplex.add(difference, on_second);
            distance = nearest.length();
            // Rounding can make a step gain nothing, and yet turn the direction to a better one.
            if !(distance > self.tolerance && distance <= before * (1.0 + 1e-9) + 1e-3 * self.tolerance) {
                break;
            }
            let next = nearest / distance;
            if next == normal && before.is_finite() {
                break;
            }
            normal = next;
        }
        Axis { witness: simplex.witness(), ..best }
    }
}

#[derive(Default)]
pub(super) struct Simplex {
    differences: [DVec3; 4],
    on_second: [DVec3; 4],
    /// Of the point that is nearest to the origin.
    weights: [f64; 4],
    count: usize,
}

/// A point of the simplex, and its weights.
type Nearest = (DVec3, [f64; 4]);

impl Simplex {
    /// Adds a corner, drops those that the nearest point does not need, and returns that point.
    #[inline]
    fn add(&mut self, difference: DVec3, on_second: DVec3) -> DVec3 {
        (self.differences[self.count], self.on_second[self.count]) = (difference, on_second);
        let (nearest, weights) = match self.count {
            0 => (difference, [1.0, 0.0, 0.0, 0.0]),
            1 => self.on_segment(1, 0),
            2 => self.on_triangle(2, 0, 1),
            _ => self.in_tetrahedron(),
        };
        self.count = 0;
        for (corner, weight) in weights.into_iter().enumerate() {
            self.differences[self.count] = self.differences[corner];
            (self.on_second[self.count], self.weights[self.count]) = (self.on_second[corner], weight);
            self.count += usize::from(weight > 0.0);
        }
        nearest
    }

    /// The corners, if they enclose the origin.
    pub(super) fn around(&self) -> Option<[DVec3; 4]> {
        (self.count == 4).then_some(self.differences)
    }

    /// If the simplex is a triangle that the line from `point` along `normal` passes through, the second's point there.
    #[inline]
    pub(super) fn witness_along(&self, normal: DVec3, point: DVec3) -> Option<DVec3> {
        let [a, b, c] = [0, 1, 2].map(|corner| self.differences[corner] - point);
        let areas = DVec3::new(b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal));
        let (weights, [x, y, z, _]) = (areas / areas.element_sum(), self.on_second);
        (self.count == 3 && weights.cmpge(DVec3::ZERO).all())
            .then(|| x * weights.x + y * weights.y + z * weights.z)
    }

    fn witness(&self) -> DVec3 {
        (0..self.count).map(|corner| self.on_second[corner] * self.weights[corner]).sum()
    }

    /// In these three, the nearest point is known to need the newest corner, which comes first.
    #[inline]
    fn on_segment(&self, new: usize, old: usize) -> Nearest {
        let (start, edge) = (self.differences[new], self.differences[old] - self.differences[new]);
        let (ahead, square, mut weights) = (-start.dot(edge), edge.length_squared(), [0.0; 4]);
        if ahead > 0.0 && ahead < square {
            (weights[new], weights[old]) = (1.0 - ahead / square, ahead / square);
            // Unlike the weighted sum, this is square to the edge however near the origin it is.
            return (edge.cross(start.cross(edge)) / square, weights);
        }
        let end = if ahead > 0.0 { old } else { new };
        weights[end] = 1.0;
        (self.differences[end], weights)
    }

    #[inline]
    fn on_triangle(&self, new: usize, one: usize, other: usize) -> Nearest {
        let start = self.differences[new];
        let edges = [self.differences[one] - start, self.differences[other] - start];
        let normal = edges[0].cross(edges[1]);
        let (square, sideways) = (normal.length_squared(), start.cross(normal));
        let shares = [sideways.dot(edges[1]), -sideways.dot(edges[0])];
        if shares[0] > 0.0 && shares[1] > 0.0 && shares[0] + shares[1] < square {
            let mut weights = [0.0; 4];
            (weights[one], weights[other]) = (shares[0] / square, shares[1] / square);
            weights[new] = 1.0 - weights[one] - weights[other];
            return (normal * (normal.dot(start) / square), weights);
        }
        nearer(self.on_segment(new, one), self.on_segment(new, other))
    }

    fn in_tetrahedron(&self) -> Nearest {
        let start = self.differences[3];
        let edges = [0, 1, 2].map(|corner| self.differences[corner] - start);
        let volume = edges[0].cross(edges[1]).dot(edges[2]);
        let (mut best, mut weights) = (None, [0.0, 0.0, 0.0, 1.0]);
        for corner in 0..3 {
            let (one, other) = ((corner + 1) % 3, (corner + 2) % 3);
            weights[corner] = -edges[one].cross(edges[other]).dot(start) / volume;
            weights[3] -= weights[corner];
        }
        // The origin lay beyond the old face. If it seems to be on that side, the corners are flat.
        let is_flat = !(0.0..=1.0e9).contains(&weights[3]);
        for corner in (0..3).filter(|&corner| is_flat || weights[corner] <= 0.0) {
            let on_face = self.on_triangle(3, (corner + 1) % 3, (corner + 2) % 3);
            best = Some(best.map_or(on_face, |best| nearer(best, on_face)));
        }
        best.unwrap_or((DVec3::ZERO, weights))
    }
}

#[inline]
fn nearer(a: Nearest, b: Nearest) -> Nearest {
    if b.0.length_squared() < a.0.length_squared() { b } else { a }
}
