//! The turning of a body whose moments of inertia differ.
//!
//! Between solves a body turns freely. The implicit midpoint rule on Euler's equations, with the
//! rotation that matches it, keeps both the energy and the angular momentum to rounding.

use conestep_collision::template::Template;
use conestep_math::glam::Vec3Swizzles;
use conestep_math::{DQuat, DVec3, exp_map};

/// The turn, in the world frame, of any free body that starts a step with this angular velocity.
#[inline]
pub(crate) fn turn_in_step(moments: Option<Moments>, spin: DVec3, step: f64) -> DQuat {
    moments.map_or_else(|| exp_map(spin * step), |it| it.free_turn(spin, step))
}

/// A body's principal moments, kg·m², and the turn from their axes to the world's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    pub(crate) axes: DQuat,
    pub(crate) principal: DVec3,
}

impl Moments {
    /// Those of a body with this bounding radius, unless they are all the same.
    #[inline]
    pub(crate) fn of(form: &Template, rotation: DQuat, mass: f64, radius: f64) -> Option<Self> {
        form.is_uneven().then(|| Self {
            axes: rotation * form.axes,
            principal: form.gyration * (mass * (radius / form.radius).powi(2)),
        })
    }

    /// The angular momentum at an angular velocity, both in the world frame.
    pub(crate) fn momentum(&self, spin: DVec3) -> DVec3 {
        self.axes * (self.principal * (self.axes.conjugate() * spin))
    }

    /// The inverse of that.
    pub(crate) fn spin(&self, momentum: DVec3) -> DVec3 {
        self.axes * (self.axes.conjugate() * momentum / self.principal)
    }

    /// The turn, in the world frame, of a free body that starts a step with this angular velocity.
    pub(crate) fn free_turn(&self, spin: DVec3, step: f64) -> DQuat {
        /// A longer turn than this, rad, is taken in parts, so that the iteration converges.
        const LONGEST_TURN: f64 = 0.25;
        const MAX_PARTS: f64 = 256.0;
        const MAX_ITERATIONS: usize = 24;
        const ROUNDING: f64 = 1e-14;
        let mut turn = self.axes.conjugate() * spin * step;
        let parts = (turn.length() / LONGEST_TURN).ceil().clamp(1.0, MAX_PARTS);
        let (coupling, mut whole) =
            ((self.principal.yzx() - self.principal.zxy()) / self.principal, DQuat::IDENTITY);
        turn /= parts;
        for _ in 0..parts as usize {
            // The rule turns by twice the arctangent of half the angle, which this series undoes.
            let square = (0.25 * turn.length_squared()).min(LONGEST_TURN);
            let half = 0.5 * (1.0 + square * (1.0 / 3.0 + square * (2.0 / 15.0 + square * 17.0 / 315.0)));
            let (start, mut middle) = (turn * half, turn * half);
            // Past the limit on parts the iteration could diverge. The momentum is kept even so.
            for _ in 0..if square < LONGEST_TURN { MAX_ITERATIONS } else { 0 } {
                let next = start + coupling * middle.yzx() * middle.zxy();
                let change = next.distance_squared(std::mem::replace(&mut middle, next));
                if change <= ROUNDING * ROUNDING * square {
                    break;
                }
            }
            let part = DQuat::from_xyzw(middle.x, middle.y, middle.z, 1.0).normalize();
            (turn, whole) = (part.conjugate() * (self.principal * turn) / self.principal, whole * part);
        }
        self.axes * whole * self.axes.conjugate()
    }
}
