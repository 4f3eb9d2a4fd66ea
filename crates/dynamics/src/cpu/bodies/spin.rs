//! The turning of a body whose moments of inertia differ.
//!
//! Between solves a body turns freely. The implicit midpoint rule on Euler's equations, with the
//! rotation that matches it, keeps both the energy and the angular momentum to rounding.
#![allow(clippy::needless_range_loop)]

use std::hint::select_unpredictable;

use conestep_collision::template::Template;
use conestep_math::glam::Vec3Swizzles;
use conestep_math::lanes::lesser;
use conestep_math::{DQuat, DVec3, exp_map};

/// The `tolerance` of a turn that keeps the energy to rounding.
pub(crate) const EXACT: f64 = 1e-14;

/// The turn, in the world frame, of any free body that starts a step with this angular velocity. It is found to the share `tolerance`.
#[inline]
pub(crate) fn turn_in_step(moments: Option<Moments>, spin: DVec3, step: f64, tolerance: f64) -> DQuat {
    moments.map_or_else(
        || exp_map(spin * step),
        |Moments { axes, principal }| {
            axes * free_turns(&[principal], [axes.conjugate() * spin * step], tolerance)[0] * axes.conjugate()
        },
    )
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
    pub(crate) fn of(template: &Template, rotation: DQuat, mass: f64, radius: f64) -> Option<Self> {
        template.is_uneven().then(|| Self {
            axes: rotation * template.axes,
            principal: template.gyration * (mass * (radius / template.radius).powi(2)),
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
}

/// The turns, each in its own principal axes, of free bodies with these principal moments. Each `turns` comes in as the
/// angular velocity in those axes times the step. They are found to the share `tolerance`.
///
/// One body's iteration is a chain that the processor must wait on, so several are taken side by side. None depends on the others.
#[inline(always)]
pub(crate) fn free_turns<const N: usize>(
    principal: &[DVec3; N],
    mut turns: [DVec3; N],
    tolerance: f64,
) -> [DQuat; N] {
    /// A longer turn than this, rad, is taken in parts, so that the iteration converges.
    const LONGEST_TURN: f64 = 0.25;
    const MAX_PARTS: f64 = 256.0;
    const MAX_ITERATIONS: usize = 24;
    let (mut parts, mut couplings, mut wholes) = ([1; N], [DVec3::ZERO; N], [DQuat::IDENTITY; N]);
    for lane in 0..N {
        if turns[lane].length_squared() > LONGEST_TURN * LONGEST_TURN {
            parts[lane] = (turns[lane].length() / LONGEST_TURN).ceil().clamp(1.0, MAX_PARTS) as u32;
            turns[lane] /= f64::from(parts[lane]);
        }
        couplings[lane] = (principal[lane].yzx() - principal[lane].zxy()) / principal[lane];
    }
    for part in 0..parts.into_iter().max().unwrap_or(0) {
        let (mut starts, mut tolerances, mut are_done) = (turns, [0.0; N], [false; N]);
        for lane in 0..N {
            // The rule turns by twice the arctangent of half the angle, which this series undoes.
            let square = lesser(0.25 * turns[lane].length_squared(), LONGEST_TURN);
            starts[lane] *=
                0.5 * (1.0 + square * (1.0 / 3.0 + square * (2.0 / 15.0 + square * (17.0 / 315.0))));
            // Past the limit on parts the iteration could diverge. The momentum is kept even so.
            (tolerances[lane], are_done[lane]) = (tolerance * tolerance * square, square >= LONGEST_TURN);
        }
        let mut middles = starts;
        for _ in 0..MAX_ITERATIONS {
            for lane in 0..N {
                let next = starts[lane] + couplings[lane] * middles[lane].yzx() * middles[lane].zxy();
                let is_settled = next.distance_squared(middles[lane]) <= tolerances[lane];
                middles[lane] = select_unpredictable(are_done[lane], middles[lane], next);
                are_done[lane] |= is_settled;
            }
            if are_done == [true; N] {
                break;
            }
        }
        for lane in (0..N).filter(|&lane| part < parts[lane]) {
            let turn = DQuat::from_vec4(middles[lane].extend(1.0)).normalize();
            wholes[lane] = if part == 0 { turn } else { wholes[lane] * turn };
            if part + 1 < parts[lane] {
                turns[lane] = turn.conjugate() * (principal[lane] * turns[lane]) / principal[lane];
            }
        }
    }
    wholes
}
