//! How far two shapes' motions can close a gap within the step. Either side may be stopped, so neither's retreat counts.

use conestep_math::wide::{Number, Triple};

/// The motions of one pair, or of one in each lane. Lengths are metres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Courses<T> {
    /// Each origin's travel in the step, and the rotation vector about it.
    pub(super) travels: [Triple<T>; 2],
    pub(super) turns: [Triple<T>; 2],
    pub(super) margin: T,
    /// The most by which turning moves a point of one that is near the other.
    pub(super) swing: T,
}

/// The same along one normal: how far each origin advances on the other side, and how that grows with the lever.
#[derive(Clone, Copy)]
pub(super) struct Advance<T> {
    origins: [T; 2],
    slopes: [Triple<T>; 2],
    margin: T,
}

impl<T: Number> Courses<T> {
    /// Beyond this gap, nothing touches.
    #[inline(always)]
    pub(super) fn reach(&self) -> T {
        self.margin + self.swing + self.travels[0].length() + self.travels[1].length()
    }

    /// The same along one normal.
    #[inline(always)]
    pub(super) fn reach_along(&self, normal: Triple<T>) -> T {
        let [first, second] = self.travels;
        self.margin + self.swing + normal.dot(first).at_least(0.0) + (-normal.dot(second)).at_least(0.0)
    }

    #[inline(always)]
    pub(super) fn advance(&self, normal: Triple<T>) -> Advance<T> {
        Advance {
            origins: [normal.dot(self.travels[0]), -normal.dot(self.travels[1])],
            slopes: [normal.cross(self.turns[0]), self.turns[1].cross(normal)],
            margin: self.margin,
        }
    }
}

impl<T: Number> Advance<T> {
    /// Beyond this gap, the points at these levers do not touch. The levers' parts along the normal do not count.
    #[inline(always)]
    pub(super) fn reach_at(&self, [first, second]: [Triple<T>; 2]) -> T {
        self.margin
            + (self.origins[0] + self.slopes[0].dot(first)).at_least(0.0)
            + (self.origins[1] + self.slopes[1].dot(second)).at_least(0.0)
    }
}
