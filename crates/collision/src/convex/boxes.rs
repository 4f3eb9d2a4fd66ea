//! Two boxes overlap least along one of fifteen axes: a face's normal, or square to an edge of each.

use conestep_math::glam::DMat3;
use conestep_math::{DVec3, glam::Vec3Swizzles};

use super::Piece;

/// Edges whose squared sine is under this are parallel, and the faces' axes stand for theirs.
const PARALLEL_EDGES: f64 = 1e-10;
/// An edge's axis must beat the faces' by this share of the size, so that rounding cannot choose it.
const EDGE_HANDICAP: f64 = 1e-7;

/// Axes 0 to 2 are the first box's faces, 3 to 5 the second's, and the rest the pairs of edges.
pub(crate) struct BoxAxes<'a> {
    pieces: [&'a Piece<'a>; 2],
    halves: [DVec3; 2],
    /// The second's axes and centre, in the first's frame.
    turn: DMat3,
    offset: DVec3,
    /// The separation along each axis, m.
    gaps: [f64; 15],
}

impl<'a> BoxAxes<'a> {
    /// Tries the faces.
    #[inline(always)]
    pub(crate) fn new(pieces: [&'a Piece<'a>; 2], halves: [DVec3; 2]) -> Self {
        let [a, b] = pieces;
        let (turn, offset) = (a.axes.transpose() * b.axes, a.local(b.origin - a.origin));
        let mut gaps = [f64::NEG_INFINITY; 15];
        (offset.abs() - halves[0] - turn.abs() * halves[1]).write_to_slice(&mut gaps[..3]);
        (turn.mul_transpose_vec3(offset).abs() - halves[1] - turn.abs().mul_transpose_vec3(halves[0]))
            .write_to_slice(&mut gaps[3..6]);
        Self { pieces, halves, turn, offset, gaps }
    }

    #[inline(always)]
    pub(crate) fn best_face(&self) -> usize {
        self.best_of(0, 1..6, 0.0)
    }

    /// Tries the edges, and returns the best of them and this face.
    #[inline(always)]
    pub(crate) fn best_with_edges(&mut self, face: usize, size: f64) -> usize {
        let [own, other] = self.halves;
        let spans = [self.turn.x_axis.abs(), self.turn.y_axis.abs(), self.turn.z_axis.abs()];
        for edge in 0..3 {
            let (span, next, last) = (spans[edge], (edge + 1) % 3, (edge + 2) % 3);
            let apart = self.turn.col(edge).cross(self.offset).abs()
                - (own.yzx() * span.zxy() + own.zxy() * span.yzx())
                - (spans[last] * other[next] + spans[next] * other[last]);
            let squares = span.yzx() * span.yzx() + span.zxy() * span.zxy();
            let lengths = DVec3::from_array(squares.to_array().map(f64::sqrt));
            DVec3::select(squares.cmpgt(DVec3::splat(PARALLEL_EDGES)), apart / lengths, DVec3::NEG_INFINITY)
                .write_to_slice(&mut self.gaps[6 + 3 * edge..9 + 3 * edge]);
        }
        self.best_of(face, 6..15, EDGE_HANDICAP * size)
    }

    #[inline(always)]
    fn best_of(&self, mut best: usize, others: std::ops::Range<usize>, handicap: f64) -> usize {
        let mut greatest = self.gaps[best] + handicap;
        for axis in others {
            let gap = self.gaps[axis];
            best = std::hint::select_unpredictable(gap > greatest, axis, best);
            greatest = if gap > greatest { gap } else { greatest };
        }
        best
    }

    #[inline(always)]
    pub(crate) fn gap(&self, axis: usize) -> f64 {
        self.gaps[axis]
    }

    pub(crate) fn is_face(axis: usize) -> bool {
        axis < 6
    }

    /// From the first box to the second.
    #[inline(always)]
    pub(crate) fn normal(&self, axis: usize) -> DVec3 {
        let [a, b] = self.pieces;
        let column =
            |piece: &Piece, index: usize| [piece.axes.x_axis, piece.axes.y_axis, piece.axes.z_axis][index];
        let line = if Self::is_face(axis) {
            column(self.pieces[axis / 3], axis % 3)
        } else {
            column(a, axis % 3).cross(column(b, axis / 3 - 2)).normalize()
        };
        line * 1.0f64.copysign(line.dot(b.origin - a.origin))
    }

    /// The axis that parts the boxes for longest as the second moves by `travel`, and for what share of
    /// it. Overlap up to `graze` counts as none, so a box slides on to a neighbour that is flush.
    pub(crate) fn last_to_part(&self, best: usize, travel: DVec3, graze: f64) -> (usize, f64) {
        /// Axes that are this nearly the best one are that axis, tilted by the solver's error.
        const ALIKE: f64 = 0.95;
        let lasts = |axis: usize, normal: DVec3| {
            let (room, closing) = (self.gaps[axis] + graze, -normal.dot(travel));
            if closing > room { room / closing } else { 1.0 }
        };
        let nearest = self.normal(best);
        let mut last = (best, lasts(best, nearest));
        for axis in (0..15).filter(|&axis| self.gaps[axis] > -graze) {
            let normal = self.normal(axis);
            if last.1 < 1.0 && normal.dot(nearest) < ALIKE && lasts(axis, normal) > 1.001 * last.1 {
                last = (axis, lasts(axis, normal));
            }
        }
        last
    }
}
