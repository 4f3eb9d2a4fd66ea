//! A few boxes round what one rank has, which tell the others what lies near it.

use conestep_math::DVec3;
use serde::{Deserialize, Serialize};

/// A ball this many times the mean radius would widen the box of the rest too much.
const OUTSIZE: f64 = 3.0;
/// The balls that stand apart get up to so many boxes.
const BOXES_APART: usize = 8;

/// Boxes along the axes, in a space that may repeat.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cover {
    /// Each one's middle and half size.
    boxes: Vec<[DVec3; 2]>,
    /// Zero along an axis that does not repeat.
    periods: DVec3,
}

impl Cover {
    /// One box, from its least corner to its greatest. `periods` are zero along the axes that do not repeat.
    pub fn of_box(corners: [DVec3; 2], periods: DVec3) -> Self {
        let mut cover = Self { boxes: Vec::new(), periods };
        cover.add(corners);
        cover
    }

    /// Boxes that hold these balls, each given by its centre, its radius, and whether it may lie far from the rest.
    pub fn of_balls(balls: impl Iterator<Item = (DVec3, f64, bool)> + Clone, periods: DVec3) -> Self {
        let (count, radii) = balls.clone().fold((0.0, 0.0), |(count, sum), ball| (count + 1.0, sum + ball.1));
        let mut apart = Vec::new();
        let bulk = bounds(balls.filter_map(|(center, radius, is_stray)| {
            let is_apart = is_stray || radius * count > OUTSIZE * radii;
            apart.extend(is_apart.then_some((center, radius)));
            (!is_apart).then_some((center, radius))
        }));
        let (mut cover, [low, high]) = (Self::of_box(bulk, periods), bounds(apart.iter().copied()));
        let axis = (high - low).max_position();
        apart.sort_by(|a, b| a.0[axis].total_cmp(&b.0[axis]));
        for few in apart.chunks(apart.len().div_ceil(BOXES_APART).max(1)) {
            cover.add(bounds(few.iter().copied()));
        }
        cover
    }

    fn add(&mut self, [low, high]: [DVec3; 2]) {
        self.boxes.extend(low.cmple(high).all().then(|| [low.midpoint(high), 0.5 * (high - low)]));
    }

    /// Along each axis, how far a point is from the nearest image of a box.
    #[inline]
    fn gaps(&self, [middle, half]: [DVec3; 2], point: DVec3) -> DVec3 {
        let mut offset = point - middle;
        for axis in (0..3).filter(|&axis| self.periods[axis] > 0.0) {
            offset[axis] -= self.periods[axis] * (offset[axis] / self.periods[axis]).round();
        }
        (offset.abs() - half).max(DVec3::ZERO)
    }

    /// Whether a ball reaches any of the boxes.
    #[inline]
    pub fn touches(&self, center: DVec3, radius: f64) -> bool {
        self.boxes.iter().any(|&own| self.gaps(own, center).length_squared() <= radius * radius)
    }

    /// Just the boxes that reach one of another cover's, if any does.
    pub(crate) fn near(&self, other: &Self) -> Option<Self> {
        let meets = |&&own: &&[DVec3; 2]| {
            other.boxes.iter().any(|&[middle, half]| self.gaps(own, middle).cmple(half).all())
        };
        let boxes: Vec<_> = self.boxes.iter().filter(meets).copied().collect();
        (!boxes.is_empty()).then_some(Self { boxes, periods: self.periods })
    }

    pub(crate) fn periods(&self) -> DVec3 {
        self.periods
    }
}

pub(crate) fn bounds(balls: impl Iterator<Item = (DVec3, f64)>) -> [DVec3; 2] {
    balls.fold([DVec3::INFINITY, DVec3::NEG_INFINITY], |[low, high], (center, radius)| {
        [low.min(center - radius), high.max(center + radius)]
    })
}
