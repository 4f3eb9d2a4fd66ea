//! Cohesion: a pull that depends on the gap, and so takes a work that does not depend on the step.
//!
//! A dry bond pulls with its whole force over a short range. A liquid bridge follows the fit of Willett, Adams, Johnson
//! and Seville (2000), F = F₀ / (1 + 1.05 S + 2.5 S²), where S is the gap times √(2 R* / V). It breaks at V^⅓.

use std::f64::consts::PI;

use conestep_solver::tuning::{BRIDGE_LINEAR, BRIDGE_SQUARE, TOUCHING};
use serde::{Deserialize, Serialize};

use super::Law;

impl Law {
    /// The pull of a dry bond over the reduced radius, by Johnson, Kendall and Roberts, N/m.
    pub(crate) fn adhesion(&self) -> f64 {
        1.5 * PI * self.work_of_adhesion
    }

    /// The same of a liquid bridge at touch.
    pub(crate) fn capillarity(&self) -> f64 {
        4.0 * PI * self.surface_tension
    }
}

/// What holds two bodies together. Forces are newtons, and lengths metres.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Bond {
    dry: f64,
    /// Within this gap the two touch.
    pub(crate) range: f64,
    /// The bridge's force at touch, the gap at which it breaks, and the gap at which S is 1.
    wet: f64,
    rupture: f64,
    scale: f64,
}

impl Bond {
    /// That of two bodies with this reduced radius and smaller diameter, if their law has any.
    #[inline]
    pub(crate) fn new(law: &Law, radius: f64, size: f64) -> Option<Self> {
        law.coheres().then(|| Self {
            dry: law.cohesion + law.adhesion() * radius,
            range: TOUCHING * size,
            wet: law.capillarity() * radius,
            rupture: law.rupture,
            scale: (law.rupture.powi(3) / (2.0 * radius)).sqrt(),
        })
    }

    /// The part of one of so many points.
    pub(crate) fn shared(self, points: usize) -> Self {
        Self { dry: self.dry / points as f64, wet: self.wet / points as f64, ..self }
    }

    pub(crate) fn force(&self, gap: f64) -> f64 {
        let dry = if gap <= self.range { self.dry } else { 0.0 };
        if gap >= self.rupture {
            return dry;
        }
        let stretch = gap / self.scale;
        dry + self.wet / (1.0 + stretch * (BRIDGE_LINEAR + BRIDGE_SQUARE * stretch))
    }

    /// The work that parts the two from this gap on, J.
    fn work_beyond(&self, gap: f64) -> f64 {
        let dry = self.dry * (self.range - gap).max(0.0);
        if gap >= self.rupture {
            return dry;
        }
        let root = (4.0 * BRIDGE_SQUARE - BRIDGE_LINEAR * BRIDGE_LINEAR).sqrt();
        let angle = |gap: f64| libm::atan((2.0 * BRIDGE_SQUARE * gap / self.scale + BRIDGE_LINEAR) / root);
        dry + 2.0 * self.wet * self.scale / root * (angle(self.rupture) - angle(gap))
    }

    /// The speed that two bodies keep, if they part from this gap at one that is enough to get free, m/s. They lose
    /// the work of the distance that they cover in the `duration`, s. `response` is the inverse of their mass, 1/kg.
    pub(crate) fn leaving_speed(&self, gap: f64, speed: f64, response: f64, duration: f64) -> Option<f64> {
        const HALVINGS: usize = 16;
        let square = speed * speed - 2.0 * response * self.work_beyond(gap);
        if speed <= 0.0 || square <= 0.0 {
            return None;
        }
        let left = |kept: f64| 2.0 * response * self.work_beyond(gap + kept * duration);
        let mut bounds = [square.sqrt(), speed];
        for _ in 0..if left(bounds[0]) > 0.0 { HALVINGS } else { 0 } {
            let middle = bounds[0].midpoint(bounds[1]);
            bounds[usize::from(middle * middle > square + left(middle))] = middle;
        }
        Some(bounds[0])
    }

    /// The greatest impulse with which it pulls in a step, if it is opening at this speed, N·s.
    pub(crate) fn pull(&self, gap: f64, speed: f64, response: f64, step: f64) -> f64 {
        let whole = self.force(gap) * step;
        self.leaving_speed(gap, speed, response, step)
            .map_or(whole, |kept| whole.min((speed - kept) / response))
    }
}
