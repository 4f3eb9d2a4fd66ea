//! What ties a block's impulses to its velocities.

use std::ops::Range;

use super::small::{Vector, ZERO, add_times, length};
use crate::FrictionModel;

/// Sliding, rolling and spinning.
pub(crate) const MAX_DISCS: usize = 3;

/// For each disc, how much it counts when a projection chooses the normal part. With 0 it has no
/// say, as in Coulomb's law.
pub(crate) type Weights = [f64; MAX_DISCS];
pub(crate) const EUCLIDEAN: Weights = [1.0; MAX_DISCS];

/// Rows of friction, whose impulse lies in a disc of `limit` times the normal impulse.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Disc {
    start: u8,
    end: u8,
    /// Whether the relaxed model opens the contact as these rows slip.
    relaxes: bool,
    pub(crate) limit: f64,
}

impl Disc {
    pub(crate) fn rows(&self) -> Range<usize> {
        self.start.into()..self.end.into()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Law {
    /// A normal row that can only push, and after it the rows of the first `count` discs.
    Contact { discs: [Disc; MAX_DISCS], count: u8 },
    /// One row whose velocity is zero.
    Equality,
}

impl Law {
    pub(crate) const FRICTIONLESS: Self =
        Self::Contact { discs: [Disc { start: 0, end: 0, relaxes: false, limit: 0.0 }; MAX_DISCS], count: 0 };

    pub(crate) fn with_disc(mut self, width: usize, limit: f64, relaxes: bool) -> Self {
        let start = self.width() as u8;
        if let Self::Contact { discs, count } = &mut self {
            discs[usize::from(*count)] = Disc { start, end: start + width as u8, relaxes, limit };
            *count += 1;
        }
        self
    }

    pub(crate) fn discs(&self) -> &[Disc] {
        match self {
            Self::Contact { discs, count } => &discs[..usize::from(*count)],
            Self::Equality => &[],
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.discs().last().map_or(1, |disc| disc.end.into())
    }

    /// The first row, and then each disc's rows: those that must share a scale.
    pub(crate) fn parts(&self) -> impl Iterator<Item = Range<usize>> {
        std::iter::once(0..1).chain(self.discs().iter().map(Disc::rows))
    }

    /// The law of impulses that have been divided by these scales.
    pub(crate) fn scaled(mut self, scales: &[f64]) -> Self {
        if let Self::Contact { discs, .. } = &mut self {
            discs.iter_mut().for_each(|disc| disc.limit *= scales[0] / scales[usize::from(disc.start)]);
        }
        self
    }

    /// The weights with which `impulse = project(impulse − velocity)` states the model.
    pub(crate) fn weights(&self, model: FrictionModel) -> Weights {
        let relaxes = |disc: &Disc| disc.relaxes && model == FrictionModel::Relaxed;
        std::array::from_fn(|index| f64::from(self.discs().get(index).is_some_and(relaxes)))
    }

    /// What the normal velocity must gain for the Euclidean projection to state the model.
    pub(crate) fn lift(&self, velocity: &[f64], model: FrictionModel) -> f64 {
        let exact = self.discs().iter().zip(self.weights(model)).filter(|pair| pair.1 == 0.0);
        exact.map(|(disc, _)| disc.limit * length(&velocity[disc.rows()])).sum()
    }

    /// The nearest impulse that the law allows.
    pub(crate) fn project(&self, point: &[f64], weights: Weights) -> Vector {
        let mut projected = ZERO;
        if matches!(self, Self::Equality) {
            projected[0] = point[0];
            return projected;
        }
        let mut lengths = [0.0; MAX_DISCS];
        for (kept, disc) in lengths.iter_mut().zip(self.discs()) {
            *kept = length(&point[disc.rows()]);
        }
        // Each disc that overflows pulls the normal part up, which may make room for another.
        let mut normal = point[0];
        for _ in weights.iter().zip(self.discs()).filter(|pair| *pair.0 > 0.0) {
            let (mut sum, mut share) = (point[0], 1.0);
            for ((disc, length), weight) in self.discs().iter().zip(lengths).zip(weights) {
                if length > disc.limit * normal {
                    sum += weight * disc.limit * length;
                    share += weight * disc.limit * disc.limit;
                }
            }
            normal = sum / share;
        }
        if normal <= 0.0 {
            return projected;
        }
        projected[0] = normal;
        for (disc, length) in self.discs().iter().zip(lengths) {
            let kept = if length > disc.limit * normal { disc.limit * normal / length } else { 1.0 };
            disc.rows().for_each(|row| projected[row] = kept * point[row]);
        }
        projected
    }

    /// `impulse − project(impulse − velocity)`. Where the projection changes nothing, that is the velocity
    /// itself, which a huge impulse would round away.
    pub(crate) fn defect(&self, mut impulse: Vector, velocity: &[f64], weights: Weights) -> Vector {
        let mut point = impulse;
        add_times(&mut point, -1.0, velocity);
        let projected = self.project(&point, weights);
        for (row, &velocity) in velocity.iter().enumerate() {
            impulse[row] =
                if projected[row] == point[row] { velocity } else { impulse[row] - projected[row] };
        }
        impulse
    }

    /// `project(impulse − step × velocity)`, with the velocity lifted: the step of the papers and of `apgd`.
    pub(crate) fn descend(
        &self,
        impulse: &[f64],
        velocity: &[f64],
        step: f64,
        model: FrictionModel,
    ) -> Vector {
        let mut point = ZERO;
        (0..self.width()).for_each(|row| point[row] = impulse[row] - step * velocity[row]);
        point[0] -= step * self.lift(velocity, model);
        self.project(&point, EUCLIDEAN)
    }
}
