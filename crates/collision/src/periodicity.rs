//! Space that repeats along some axes.

use conestep_math::DVec3;

use crate::CollisionError;

/// Which of the world's axes repeat, and over what range. By default none does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Periodicity {
    start: DVec3,
    /// Zero along an axis that does not repeat, as is `half`.
    period: DVec3,
    half: DVec3,
    any: bool,
}

impl Periodicity {
    /// After what length space repeats along each axis, or zero where it does not, m.
    pub fn periods(&self) -> DVec3 {
        DVec3::from_array([0, 1, 2].map(|axis| self.range(axis).map_or(0.0, |[min, max]| max - min)))
    }

    /// Makes axis 0, 1 or 2 repeat from `min` to `max`, m.
    ///
    /// # Errors
    /// If there is no such axis, or the range is empty or not finite.
    pub fn with_axis(mut self, axis: usize, min: f64, max: f64) -> Result<Self, CollisionError> {
        if !(axis < 3 && min < max && (max - min).is_finite()) {
            return Err(CollisionError::BadPeriod);
        }
        (self.start[axis], self.period[axis], self.half[axis], self.any) =
            (min, max - min, 0.5 * (max - min), true);
        Ok(self)
    }

    /// The range over which an axis repeats, if it does.
    pub fn range(&self, axis: usize) -> Option<[f64; 2]> {
        (axis < 3 && self.period[axis] > 0.0)
            .then(|| [self.start[axis], self.start[axis] + self.period[axis]])
    }

    /// The shortest of the periods, m; infinite if no axis repeats.
    pub fn shortest_period(&self) -> f64 {
        self.period.to_array().into_iter().filter(|&period| period > 0.0).fold(f64::INFINITY, f64::min)
    }

    /// The image of a point that lies in the box. A point already there keeps its bits.
    #[inline]
    pub fn wrap(&self, mut point: DVec3) -> DVec3 {
        if self.any {
            for axis in 0..3 {
                let (start, period) = (self.start[axis], self.period[axis]);
                if period > 0.0 && !(start..start + period).contains(&point[axis]) && point[axis].is_finite()
                {
                    let wrapped = start + (point[axis] - start).rem_euclid(period);
                    point[axis] = if wrapped < start + period { wrapped } else { start };
                }
            }
        }
        point
    }

    /// The shifts that take the box to the copy of it that holds `point`, first, and to that copy's
    /// neighbours. Only the axes that repeat and that `along` accepts are stepped along.
    pub fn shifts_around(&self, point: DVec3, along: impl Fn(usize) -> bool) -> Vec<DVec3> {
        let mut shifts = vec![DVec3::ZERO];
        for axis in (0..3).filter(|&axis| along(axis)) {
            if let Some([start, end]) = self.range(axis) {
                let turns = ((point[axis] - start) / (end - start)).floor();
                let steps = [0.0, -1.0, 1.0].map(|copy| DVec3::AXES[axis] * ((turns + copy) * (end - start)));
                shifts = shifts.iter().flat_map(|&shift| steps.map(|step| shift + step)).collect();
            }
        }
        shifts
    }

    /// The vector from `from` to the nearest image of `to`. Both must lie in the box.
    #[inline(always)]
    pub fn offset(&self, from: DVec3, to: DVec3) -> DVec3 {
        let offset = to - from;
        if !self.any {
            return offset;
        }
        let (ahead, behind) = (offset.cmpgt(self.half), offset.cmplt(-self.half));
        offset - DVec3::select(ahead, self.period, DVec3::ZERO)
            + DVec3::select(behind, self.period, DVec3::ZERO)
    }
}
