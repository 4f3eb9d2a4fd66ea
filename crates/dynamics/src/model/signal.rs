//! Numbers that change with time.

use std::sync::Arc;

use conestep_math::DVec3;
use conestep_math::check::{Fault, require};
use serde::{Deserialize, Serialize};

/// A function of time.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal(pub(crate) Course);

/// Checkpoints store it, so new kinds go at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Course {
    Constant(f64),
    /// Copies of a machine share it.
    Table(Arc<[[f64; 2]]>),
    Sine {
        amplitude: f64,
        frequency: f64,
        offset: f64,
        phase: f64,
    },
}

impl Signal {
    /// The same value at all times.
    pub const fn constant(value: f64) -> Self {
        Self(Course::Constant(value))
    }

    /// Points of `[time, value]` in order of time: linear between them, and constant outside them.
    /// Two points at one time make a jump.
    pub fn table(points: Vec<[f64; 2]>) -> Self {
        Self(Course::Table(points.into()))
    }

    /// `offset + amplitude × sin(2π × frequency × time + phase)`, in hertz and radians.
    pub fn sine(amplitude: f64, frequency: f64, offset: f64, phase: f64) -> Self {
        Self(Course::Sine { amplitude, frequency, offset, phase })
    }

    /// The value at a time, s.
    pub fn at(&self, time: f64) -> f64 {
        match self.0 {
            Course::Constant(value) => value,
            Course::Table(ref points) => {
                let (past, future) = points.split_at(points.partition_point(|point| point[0] <= time));
                match (past.last(), future.first()) {
                    (Some(a), Some(b)) => a[1] + (b[1] - a[1]) * ((time - a[0]) / (b[0] - a[0])),
                    (a, b) => a.or(b).map_or(0.0, |point| point[1]),
                }
            }
            Course::Sine { amplitude, frequency, offset, phase } => {
                offset + amplitude * libm::sin(std::f64::consts::TAU * frequency * time + phase)
            }
        }
    }

    /// The signal, times a factor.
    #[doc(hidden)]
    pub fn times(&self, factor: f64) -> Self {
        Self(match self.0 {
            Course::Constant(value) => Course::Constant(factor * value),
            Course::Table(ref points) => {
                Course::Table(points.iter().map(|&[time, value]| [time, factor * value]).collect())
            }
            Course::Sine { amplitude, frequency, offset, phase } => {
                Course::Sine { amplitude: factor * amplitude, frequency, offset: factor * offset, phase }
            }
        })
    }

    /// Its mean in the long run.
    pub(crate) fn lasting(&self) -> f64 {
        if let Course::Sine { offset, .. } = self.0 { offset } else { self.at(f64::MAX) }
    }

    /// That of a sine, s.
    #[doc(hidden)]
    pub fn period(&self) -> Option<f64> {
        if let Course::Sine { frequency, .. } = self.0 { Some(1.0 / frequency.abs()) } else { None }
    }

    /// The least and the greatest value that it can take.
    #[doc(hidden)]
    pub fn range(&self) -> [f64; 2] {
        match self.0 {
            Course::Constant(value) => [value; 2],
            Course::Table(ref points) => {
                let values = points.iter().map(|point| point[1]);
                [values.clone().fold(f64::INFINITY, f64::min), values.fold(f64::NEG_INFINITY, f64::max)]
            }
            Course::Sine { amplitude, offset, .. } => [offset - amplitude.abs(), offset + amplitude.abs()],
        }
    }

    #[doc(hidden)]
    pub fn check(&self, key: &'static str) -> Result<(), Fault> {
        let finite = |numbers: &[f64]| {
            require(numbers.iter().all(|number| number.is_finite()), key, || {
                "a signal's numbers must be finite".into()
            })
        };
        match self.0 {
            Course::Constant(value) => finite(&[value]),
            Course::Table(ref points) => {
                finite(points.as_flattened())?;
                require(!points.is_empty(), key, || "a table needs at least one point".into())?;
                require(points.is_sorted_by_key(|point| point[0]), key, || {
                    "a table's times must be in rising order".into()
                })
            }
            Course::Sine { amplitude, frequency, offset, phase } => {
                finite(&[amplitude, frequency, offset, phase])
            }
        }
    }
}

impl Default for Signal {
    fn default() -> Self {
        Self::constant(0.0)
    }
}

impl From<f64> for Signal {
    fn from(value: f64) -> Self {
        Self::constant(value)
    }
}

pub fn vector_at(signals: &[Signal; 3], time: f64) -> DVec3 {
    DVec3::from_array(signals.each_ref().map(|signal| signal.at(time)))
}
