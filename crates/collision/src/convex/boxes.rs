//! Two boxes overlap least along one of fifteen axes: a face's normal, or square to an edge of each.

use conestep_math::DVec3;
use conestep_math::wide::{Columns, Number, Triple, columns_of};

use super::Piece;

/// Edges whose squared sine is under this are parallel, and the faces' axes stand for theirs.
const PARALLEL_EDGES: f64 = 1e-10;
/// An edge's axis must beat the faces' by this share of the size, so that rounding cannot choose it.
const EDGE_HANDICAP: f64 = 1e-7;
const FACES: usize = 6;

/// A box at its place, or one in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Cuboid<T> {
    pub(crate) axes: Columns<T>,
    pub(crate) middle: Triple<T>,
    /// Half the edge lengths, m.
    pub(crate) half: Triple<T>,
}

impl Cuboid<f64> {
    #[inline(always)]
    pub(super) fn of(piece: &Piece, half: DVec3) -> Self {
        Self { axes: columns_of(piece.axes), middle: piece.origin.into(), half: half.into() }
    }
}

/// A unit direction from the first box to the second, in the first's frame, and the separation along it, m.
#[derive(Clone, Copy)]
pub(crate) struct BoxAxis<T> {
    pub(crate) normal: Triple<T>,
    pub(crate) gap: T,
}

impl<T: Number> BoxAxis<T> {
    #[inline(always)]
    pub(crate) fn choose(mask: T::Mask, a: Self, b: Self) -> Self {
        Self { normal: Triple::choose(mask, a.normal, b.normal), gap: T::choose(mask, a.gap, b.gap) }
    }

    /// Along a line that may have any length and sense. `shadows` is half the two boxes' shadows on it, times that length.
    #[inline(always)]
    fn along(line: Triple<T>, inverse_length: T, offset: T, shadows: T) -> Self {
        Self {
            normal: line * inverse_length.copysign(offset),
            gap: (offset.abs() - shadows) * inverse_length,
        }
    }

    /// For what share of the second's `travel` it parts the two, if overlap up to `graze` counts as none.
    #[inline(always)]
    fn lasts(&self, travel: Triple<T>, graze: T) -> T {
        let (room, closing) = (self.gap + graze, -self.normal.dot(travel));
        T::choose(room.is_below(closing), room / closing, room.constant(1.0))
    }
}

/// The first box's three faces, the second's, and the nine pairs of edges.
pub(crate) struct BoxAxes<T>([BoxAxis<T>; 15]);

impl<T: Number> BoxAxes<T> {
    /// Room for them in each lane of `like`. It is too large to be copied, and is filled in place.
    #[inline(always)]
    pub(crate) fn none(like: T) -> Self {
        Self([BoxAxis { normal: Triple::new([like; 3]), gap: like }; 15])
    }

    #[inline(always)]
    pub(crate) fn find(&mut self, [a, b]: &[Cuboid<T>; 2]) {
        // The second's axes and middle, in the first's frame.
        let turn = [b.axes[0].along(a.axes), b.axes[1].along(a.axes), b.axes[2].along(a.axes)];
        let (offset, spans) =
            ((b.middle - a.middle).along(a.axes), [turn[0].abs(), turn[1].abs(), turn[2].abs()]);
        let (zero, one) = (offset.x.constant(0.0), offset.x.constant(1.0));
        let (own, other, none) = (a.half.to_array(), b.half.to_array(), zero.constant(f64::NEG_INFINITY));
        let axes = &mut self.0;
        let shadows = (a.half + b.half.through(spans)).to_array();
        for i in 0..3 {
            let mut line = [zero; 3];
            line[i] = one;
            axes[i] = BoxAxis::along(Triple::new(line), one, offset.to_array()[i], shadows[i]);
            axes[3 + i] = BoxAxis::along(turn[i], one, turn[i].dot(offset), other[i] + spans[i].dot(a.half));
        }
        for j in 0..3 {
            let (next, last) = ((j + 1) % 3, (j + 2) % 3);
            let (edge, offsets) = (turn[j].to_array(), turn[j].cross(offset).to_array());
            let shadows = (spans[last] * other[next] + spans[next] * other[last]).to_array();
            for i in 0..3 {
                let (next, last, mut line) = ((i + 1) % 3, (i + 2) % 3, [zero; 3]);
                (line[next], line[last]) = (-edge[last], edge[next]);
                let square = edge[next] * edge[next] + edge[last] * edge[last];
                let shadows = shadows[i] + own[next] * edge[last].abs() + own[last] * edge[next].abs();
                let axis = BoxAxis::along(Triple::new(line), square.root().inverse(), offsets[i], shadows);
                let gap = T::choose(zero.constant(PARALLEL_EDGES).is_below(square), axis.gap, none);
                axes[FACES + 3 * j + i] = BoxAxis { gap, ..axis };
            }
        }
    }

    #[inline(always)]
    pub(crate) fn best_face(&self) -> BoxAxis<T> {
        best_of(self.0[0], self.0[0].gap, &self.0[1..FACES])
    }

    /// The best of the edges and this face.
    #[inline(always)]
    pub(crate) fn best_with_edges(&self, face: BoxAxis<T>, size: T) -> BoxAxis<T> {
        best_of(face, face.gap + size * size.constant(EDGE_HANDICAP), &self.0[FACES..])
    }

    /// The axis that parts the boxes for longest as the second moves by `travel`, in the first's frame; for what share of
    /// that; and whether it is another than `best`. Overlap up to `graze` counts as none, so a box slides on to a neighbour
    /// that is flush.
    #[inline(always)]
    pub(crate) fn last_to_part(
        &self,
        best: BoxAxis<T>,
        travel: Triple<T>,
        graze: T,
    ) -> (BoxAxis<T>, T, T::Mask) {
        /// Axes that are this nearly the best one are that axis, tilted by the solver's error.
        const ALIKE: f64 = 0.95;
        let first = best.lasts(travel, graze);
        let (mut last, mut longest) = (best, first);
        for axis in &self.0 {
            let lasts = axis.lasts(travel, graze);
            let is_later = (-graze).is_below(axis.gap)
                & axis.normal.dot(best.normal).is_below(graze.constant(ALIKE))
                & (longest * graze.constant(1.001)).is_below(lasts);
            (last, longest) = (BoxAxis::choose(is_later, *axis, last), T::choose(is_later, lasts, longest));
        }
        (last, longest, first.is_below(longest))
    }
}

/// The first of the others whose gap is greatest, if that is over `greatest`.
#[inline(always)]
fn best_of<T: Number>(mut best: BoxAxis<T>, mut greatest: T, others: &[BoxAxis<T>]) -> BoxAxis<T> {
    for axis in others {
        (best, greatest) =
            (BoxAxis::choose(greatest.is_below(axis.gap), *axis, best), axis.gap.greater(greatest));
    }
    best
}
