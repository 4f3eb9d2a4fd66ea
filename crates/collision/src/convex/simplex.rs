//! The simplex of [the search for a distance](super::gjk), and its point that is nearest to the origin.

use conestep_math::wide::{Number, Triple};

/// Up to three differences of the second core's points and the first's, for one pair or for one in each lane.
pub(super) struct Simplex<T: Number> {
    differences: [Triple<T>; 3],
    on_second: [Triple<T>; 3],
    /// Of the point that is nearest to the origin. A corner that has none is free.
    weights: [T; 3],
    /// The last difference that was added, and whether it and the three enclose the origin.
    newest: Triple<T>,
    encloses: T::Mask,
}

impl<T: Number> Simplex<T> {
    /// An empty one for each lane of `like`.
    #[inline(always)]
    pub(super) fn new(like: T) -> Self {
        let (zero, origin) = (like.constant(0.0), Triple::new([like.constant(0.0); 3]));
        let encloses = zero.is_below(zero);
        Self {
            differences: [origin; 3],
            on_second: [origin; 3],
            weights: [zero; 3],
            newest: origin,
            encloses,
        }
    }

    /// Where `is_active`, adds a corner and frees those that the nearest point does not need. Returns that point, which is
    /// known to need the new corner.
    #[inline(always)]
    pub(super) fn add(&mut self, new: Triple<T>, on_second: Triple<T>, is_active: T::Mask) -> Triple<T> {
        let (zero, one, never) = (new.x.constant(0.0), new.x.constant(1.0), is_active & !is_active);
        let (mut edges, mut are_used) = (self.differences, [never; 3]);
        for corner in 0..3 {
            (edges[corner], are_used[corner]) =
                (edges[corner] - new, is_active & zero.is_below(self.weights[corner]));
        }
        // Each face has the number of the old corner that it leaves out.
        let (mut normals, mut are_faces) = (edges, are_used);
        for face in 0..3 {
            let (next, last) = ((face + 1) % 3, (face + 2) % 3);
            are_faces[face] = are_used[next] & are_used[last];
            if T::any(are_faces[face]) {
                normals[face] = edges[next].cross(edges[last]);
            }
        }
        let (is_solid, mut encloses) = (are_used[0] & are_faces[0], never);
        if T::any(is_solid) {
            let scale = -normals[0].dot(edges[0]).inverse();
            let shares = new.along(normals) * scale;
            // The origin lay beyond the old face. If it seems to be on that side, the corners are flat.
            let rest = one - shares.x - shares.y - shares.z;
            let has_volume = is_solid & zero.is_at_most(rest) & rest.is_at_most(one.constant(1e9));
            encloses = has_volume;
            for (is_face, share) in are_faces.iter_mut().zip(shares.to_array()) {
                let looks_away = has_volume & zero.is_below(share);
                (*is_face, encloses) = (*is_face & !looks_away, encloses & looks_away);
            }
        }

        let mut nearest = Nearest { point: new, square: one.constant(f64::INFINITY), weights: [zero; 3] };
        let mut are_edges = are_used;
        for face in 0..3 {
            if !T::any(are_faces[face]) {
                continue;
            }
            let (next, last, normal) = ((face + 1) % 3, (face + 2) % 3, normals[face]);
            let (square, sideways) = (normal.dot(normal), new.cross(normal));
            let shares = [sideways.dot(edges[last]), -sideways.dot(edges[next])];
            let is_within = are_faces[face]
                & zero.is_below(shares[0])
                & zero.is_below(shares[1])
                & (shares[0] + shares[1]).is_below(square);
            let (inverse, mut weights) = (square.inverse(), [zero; 3]);
            (weights[next], weights[last]) = (shares[0] * inverse, shares[1] * inverse);
            nearest.offer(is_within, normal * (normal.dot(new) * inverse), weights);
            (are_edges[next], are_edges[last]) = (are_edges[next] & !is_within, are_edges[last] & !is_within);
        }
        for corner in 0..3 {
            let (edge, is_edge) = (edges[corner], are_edges[corner] & !encloses);
            if !T::any(is_edge) {
                continue;
            }
            let (ahead, square, mut weights) = (-new.dot(edge), edge.dot(edge), [zero; 3]);
            let (is_within, inverse) = (ahead.is_below(square), square.inverse());
            weights[corner] = T::choose(is_within, ahead * inverse, one);
            // Unlike the weighted sum, this is square to the edge however near the origin it is.
            let point =
                Triple::choose(is_within, edge.cross(new.cross(edge)) * inverse, self.differences[corner]);
            nearest.offer(is_edge & zero.is_below(ahead), point, weights);
        }

        let (changes, [x, y, z]) = (is_active & !encloses, nearest.weights);
        let (weight, mut is_waiting) = (one - x - y - z, changes);
        for corner in 0..3 {
            let takes = is_waiting & !zero.is_below(nearest.weights[corner]);
            self.differences[corner] = Triple::choose(takes, new, self.differences[corner]);
            self.on_second[corner] = Triple::choose(takes, on_second, self.on_second[corner]);
            let kept = T::choose(changes, nearest.weights[corner], self.weights[corner]);
            (self.weights[corner], is_waiting) = (T::choose(takes, weight, kept), is_waiting & !takes);
        }
        (self.newest, self.encloses) =
            (Triple::choose(is_active, new, self.newest), self.encloses | encloses);
        Triple::choose(encloses, Triple::new([zero; 3]), nearest.point)
    }

    /// The second's point that is nearest to the first.
    #[inline(always)]
    pub(super) fn witness(&self) -> Triple<T> {
        Triple::new(self.weights).through(self.on_second)
    }

    /// Whether the simplex is a triangle that the line from `point` along `normal` passes through, and the second's point there.
    #[inline(always)]
    pub(super) fn witness_along(&self, normal: Triple<T>, point: Triple<T>) -> (T::Mask, Triple<T>) {
        let ([a, b, c], [x, y, z], zero) = (self.differences, self.weights, point.x.constant(0.0));
        let (a, b, c) = (a - point, b - point, c - point);
        let areas = normal.along([b.cross(c), c.cross(a), a.cross(b)]);
        let weights = areas * (areas.x + areas.y + areas.z).inverse();
        let is_triangle = zero.is_below(x.lesser(y).lesser(z)) & !self.encloses;
        let is_within = zero.is_at_most(weights.x) & zero.is_at_most(weights.y) & zero.is_at_most(weights.z);
        (is_triangle & is_within, weights.through(self.on_second))
    }
}

impl Simplex<f64> {
    /// Four differences that enclose the origin, if the search ended on such.
    pub(super) fn around(&self) -> Option<[conestep_math::DVec3; 4]> {
        let [a, b, c] = self.differences;
        self.encloses.then(|| [a, b, c, self.newest].map(Into::into))
    }
}

/// The nearest point so far, its squared distance, and the old corners' weights in it.
struct Nearest<T> {
    point: Triple<T>,
    square: T,
    weights: [T; 3],
}

impl<T: Number> Nearest<T> {
    #[inline(always)]
    fn offer(&mut self, exists: T::Mask, point: Triple<T>, weights: [T; 3]) {
        let square = point.dot(point);
        let is_nearer = exists & square.is_below(self.square);
        (self.point, self.square) =
            (Triple::choose(is_nearer, point, self.point), T::choose(is_nearer, square, self.square));
        self.weights = Triple::choose(is_nearer, Triple::new(weights), Triple::new(self.weights)).to_array();
    }
}
