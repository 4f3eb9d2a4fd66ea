//! The turning of a body whose moments of inertia differ.
//!
//! Between solves a body turns freely. The implicit midpoint rule on Euler's equations, with the
//! rotation that matches it, keeps both the energy and the angular momentum to rounding.

use conestep_collision::template::Template;
use conestep_math::quaternion::Quaternion;
use conestep_math::wide::{Number, Triple};
use conestep_math::{DQuat, DVec3, exp_map};

/// The bodies that are turned side by side, in SIMD lanes.
pub(crate) const LANES: usize = 8;

/// The `tolerance` of a turn that keeps the energy to rounding.
pub(crate) const EXACT: f64 = 1e-14;

/// The turn, in the world frame, of any free body that starts a step with this angular velocity. It is found to the share `tolerance`.
#[inline]
pub(crate) fn turn_in_step(moments: Option<Moments>, spin: DVec3, step: f64, tolerance: f64) -> DQuat {
    moments.map_or_else(
        || exp_map(spin * step),
        |Moments { axes, principal }| {
            let turn = free_turn::<f64>(principal.into(), (axes.conjugate() * spin * step).into(), tolerance);
            axes * turn.lane(0) * axes.conjugate()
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

/// The turn, in its own principal axes, of a free body with these principal moments, or of one in each lane. `turn` is the
/// angular velocity in those axes times the step. It is found to the share `tolerance`. No lane depends on the others.
#[inline(always)]
pub(crate) fn free_turn<T: Number>(
    principal: Triple<T>,
    mut turn: Triple<T>,
    tolerance: f64,
) -> Quaternion<T> {
    /// A longer turn than this, rad, is taken in parts, so that the iteration converges.
    const LONGEST_TURN: f64 = 0.25;
    const MAX_PARTS: f64 = 256.0;
    const MAX_ITERATIONS: usize = 24;
    let (zero, one, Triple { x, y, z }) = (turn.x.constant(0.0), turn.x.constant(1.0), principal);
    let (couplings, mut parts) = (Triple::new([y - z, z - x, x - y]).over(principal), one);
    let is_long = one.constant(LONGEST_TURN * LONGEST_TURN).is_below(turn.dot(turn));
    if T::any(is_long) {
        let needed = turn.length() * one.constant(LONGEST_TURN.recip());
        parts = T::choose(is_long, one.gather(|lane| needed.lane(lane).ceil()).at_most(MAX_PARTS), one);
        turn = turn * parts.inverse();
    }
    let mut whole = Quaternion { vector: Triple::new([zero; 3]), scalar: one };
    loop {
        // The rule turns by twice the arctangent of half the angle, which this series undoes.
        let (square, mut series) = ((turn.dot(turn) * one.constant(0.25)).at_most(LONGEST_TURN), zero);
        for term in [17.0 / 315.0, 2.0 / 15.0, 1.0 / 3.0, 1.0] {
            series = series * square + one.constant(0.5 * term);
        }
        let (start, allowed) = (turn * series, square * one.constant(tolerance * tolerance));
        // Past the limit on parts the iteration could diverge. The momentum is kept even so.
        let (mut middle, mut is_active) = (start, square.is_below(one.constant(LONGEST_TURN)));
        for _ in 0..MAX_ITERATIONS {
            let Triple { x, y, z } = middle;
            let next = start + couplings.times(Triple::new([y * z, z * x, x * y]));
            let change = next - middle;
            middle = Triple::choose(is_active, next, middle);
            is_active = is_active & allowed.is_below(change.dot(change));
            if !T::any(is_active) {
                break;
            }
        }
        let part = Quaternion { vector: middle, scalar: one };
        let part = part.scaled(part.length_squared().root().inverse());
        (whole, parts) = (Quaternion::choose(zero.is_below(parts), whole * part, whole), parts - one);
        if !T::any(zero.is_below(parts)) {
            return whole;
        }
        turn = part.conjugate().turn(principal.times(turn)).over(principal);
    }
}

/// A shaped body that is about to turn.
#[derive(Clone, Copy)]
pub(crate) struct Spinning {
    pub(crate) rotation: DQuat,
    /// The angular velocity that it turns by, rad/s.
    pub(crate) spin: DVec3,
    /// Its template's. Only the ratios of the moments matter to a turn.
    axes: DQuat,
    principal: DVec3,
}

impl Spinning {
    pub(crate) const STILL: Self =
        Self { rotation: DQuat::IDENTITY, spin: DVec3::ZERO, axes: DQuat::IDENTITY, principal: DVec3::ONE };

    #[inline(always)]
    pub(crate) fn new(template: &Template, rotation: DQuat, spin: DVec3) -> Self {
        Self { rotation, spin, axes: template.axes, principal: template.gyration }
    }
}

/// The free turn of a body in each lane.
pub(crate) struct Turns<T> {
    pub(crate) principal: Triple<T>,
    /// From the principal axes to the world's, before and after it.
    pub(crate) axes: [Quaternion<T>; 2],
    /// The turn, in those axes.
    pub(crate) turn: Quaternion<T>,
    /// The body's rotation after it.
    pub(crate) rotation: Quaternion<T>,
}

impl<T: Number> Turns<T> {
    /// In a step of so many seconds, and to the share `tolerance`.
    #[inline(always)]
    pub(crate) fn of(like: T, bodies: &[Spinning; LANES], step: f64, tolerance: f64) -> Self {
        let own_axes = Quaternion::gather(like, |lane| bodies[lane].axes);
        let before = Quaternion::gather(like, |lane| bodies[lane].rotation) * own_axes;
        let principal = Triple::gather(like, |lane| bodies[lane].principal);
        let spin = before.conjugate().turn(Triple::gather(like, |lane| bodies[lane].spin));
        let turn = free_turn(principal, spin * like.constant(step), tolerance);
        let after = (before * turn).renormalised();
        Self {
            principal,
            axes: [before, after],
            turn,
            rotation: (after * own_axes.conjugate()).renormalised(),
        }
    }
}

#[cfg(test)]
mod tests {
    use conestep_math::RandomStream;
    use conestep_math::lanes::native_level;
    use conestep_math::wide::Wide;
    use fearless_simd::prelude::*;
    use fearless_simd::{dispatch, f64x8};

    use super::*;

    #[test]
    fn each_lane_turns_as_its_body_would_alone() {
        for random in (0..200).map(|case| RandomStream::new(1).branch(case)) {
            // From turns that are all but none, to ones that are past the limit on parts.
            let bodies: [Spinning; LANES] = std::array::from_fn(|lane| {
                let random = random.branch(lane as u64);
                Spinning {
                    rotation: exp_map(3.0 * random.in_cube(0)),
                    spin: random.in_cube(1) * 1e-7f64.powf(random.uniform(2)) * 500.0,
                    axes: exp_map(3.0 * random.in_cube(3)),
                    principal: 0.3 * random.in_cube(4) + 1.0,
                }
            });
            let turned: [DQuat; LANES] = dispatch!(native_level(), simd => {
                let turns = Turns::of(Wide::new(f64x8::splat(simd, 0.0)), &bodies, 1.0, EXACT);
                std::array::from_fn(|lane| turns.rotation.lane(lane))
            });
            for (body @ Spinning { rotation, spin, axes, principal }, turned) in
                bodies.into_iter().zip(turned)
            {
                assert_eq!(turned, Turns::of(0.0f64, &[body; LANES], 1.0, EXACT).rotation.lane(0));
                let alone =
                    turn_in_step(Some(Moments { axes: rotation * axes, principal }), spin, 1.0, EXACT);
                assert!(turned.abs_diff_eq(alone * rotation, 1e-9), "{spin}");
            }
        }
    }
}
