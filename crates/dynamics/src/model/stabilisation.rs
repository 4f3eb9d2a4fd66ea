//! What is done about overlap.
//!
//! Overlap can be undone through a contact's bias, which is cheap but leaves the bodies with the
//! speed that parted them, or by a second solve that moves positions and leaves velocities alone.

use conestep_math::check::{Fault, positive, require};
use conestep_math::lanes::{greater, lesser};

/// Overlap under this share of the smaller diameter is left alone. Undoing it would feed the
/// solver's own error back in, and shake a settled bed for ever.
const DEAD_BAND: f64 = 2e-4;
/// Overlap is deep if the bias would need more than this many steps to undo it...
const RECOVERY_STEPS: f64 = 10.0;
/// ...or if it exceeds this share of the smaller diameter.
const DEEP: f64 = 0.01;
/// One position-level solve undoes at most this share of the smaller diameter.
const GREATEST_CORRECTION: f64 = 0.25;

/// How overlap is removed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Stabilisation {
    /// Leaves overlap under 0.02% of the size alone, undoes more at no more than the speed that
    /// gravity gives in one step, and undoes deep overlap at position level. It throws nothing
    /// apart, and lets a bed come to rest.
    #[default]
    Gentle,
    /// Undoes all overlap in one step, through the bias.
    Plain,
    /// Undoes this share of the overlap in each step, through the bias.
    Scaled(f64),
    /// As [`Stabilisation::Plain`], but at no more than this speed, m/s.
    Clamped(f64),
    /// Undoes overlap only at position level, which adds no velocity.
    Projected,
}

impl Stabilisation {
    #[doc(hidden)]
    pub fn check(self) -> Result<(), Fault> {
        match self {
            Self::Scaled(share) => require(share > 0.0 && share <= 1.0, "stabilisation", || {
                format!("the share is {share}, must be above 0 and at most 1")
            }),
            Self::Clamped(speed) => positive("stabilisation", speed),
            Self::Gentle | Self::Plain | Self::Projected => Ok(()),
        }
    }
}

/// A kind of stabilisation in numbers. Lengths are metres, and `size` is the smaller diameter.
#[derive(Clone, Copy, Debug)]
pub struct Recovery {
    /// As a share of the size.
    dead_band: f64,
    /// The share of the rest that one step undoes, and the most that it does.
    share: f64,
    greatest: f64,
    /// How much of the overlap that turning leaves is undone on top of that: all or none.
    lag_share: f64,
    /// Overlap beyond twice the dead band is deep above this length, or this share of the size.
    deep_length: f64,
    deep_share: f64,
}

impl Recovery {
    /// `fall` is gravity times the step squared, m.
    pub fn new(kind: Stabilisation, step: f64, fall: f64) -> Self {
        let never = f64::INFINITY;
        let plain = Self {
            dead_band: 0.0,
            share: 1.0,
            greatest: never,
            lag_share: 0.0,
            deep_length: never,
            deep_share: never,
        };
        match kind {
            Stabilisation::Gentle => Self {
                dead_band: DEAD_BAND,
                greatest: fall,
                lag_share: 1.0,
                deep_length: RECOVERY_STEPS * fall,
                deep_share: DEEP,
                ..plain
            },
            Stabilisation::Plain => plain,
            Stabilisation::Scaled(share) => Self { share, ..plain },
            Stabilisation::Clamped(speed) => Self { greatest: speed * step, ..plain },
            Stabilisation::Projected => {
                Self { dead_band: DEAD_BAND, greatest: 0.0, deep_length: 0.0, ..plain }
            }
        }
    }

    /// The rule for a world's first step. Overlap that a scene starts with runs through the whole
    /// bed, where even slow recovery at each contact would add up to throwing the top off.
    pub(crate) fn at_start(self) -> Self {
        if self.deep_length.is_finite() { Self { deep_length: 0.0, ..self } } else { self }
    }

    /// This rule as a device takes it, for a solve at position level or not.
    #[cfg(feature = "gpu")]
    pub(crate) fn as_goal(&self, is_positional: bool) -> conestep_gpu::engine::Goal {
        let &Self { lag_share, deep_length, deep_share, .. } = self;
        let [dead_band, undone_share, most_undone] = if is_positional {
            [0.5 * DEAD_BAND, 1.0, GREATEST_CORRECTION]
        } else {
            [self.dead_band, self.share, self.greatest]
        };
        conestep_gpu::engine::Goal {
            is_positional,
            dead_band,
            undone_share,
            most_undone,
            lag_share,
            shallow: 2.0 * DEAD_BAND,
            deep_length,
            deep_share,
            ..Default::default()
        }
    }

    /// How much of an overlap the bias undoes in this step. `lag` is what turning may account for.
    #[inline]
    pub(crate) fn by_velocity(&self, overlap: f64, size: f64, lag: f64) -> f64 {
        lesser(
            greater(overlap - self.dead_band * size, 0.0) * self.share,
            self.greatest + self.lag_share * lag,
        )
    }

    /// How much of an overlap a position-level solve undoes.
    #[inline]
    pub(crate) fn by_position(overlap: f64, size: f64) -> f64 {
        lesser(greater(overlap - 0.5 * DEAD_BAND * size, 0.0), GREATEST_CORRECTION * size)
    }

    /// The overlap above which a position-level solve is called for.
    #[inline]
    pub(crate) fn deep(&self, size: f64) -> f64 {
        2.0 * DEAD_BAND * size + lesser(self.deep_length, self.deep_share * size)
    }
}
