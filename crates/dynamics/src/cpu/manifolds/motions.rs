//! Bounds on how far two bodies' motions in a step can close a gap, worked out for a pair in each SIMD lane.

use conestep_math::DVec3;
use conestep_math::glam::Vec3;
use conestep_math::lanes::{Lanes, native_level};
use conestep_math::wide::{Number, Triple, Wide};
use conestep_solver::tuning::STRAY;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};

use super::looks::AT_ONCE;
use crate::cpu::context::StepContext;

const LANES: usize = 8;

/// One body's motion in the step: its travel in the frame of the margins; its rotation vector times its bounding radius; one
/// over that radius; and the diameter of a ball of equal volume. Lengths are metres.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Motion([f32; 8]);

impl Motion {
    #[inline(always)]
    pub(super) fn new(travel: DVec3, turn: DVec3, radius: f64, size: f64) -> Self {
        let (travel, swing) = (travel.as_vec3(), (turn * radius).as_vec3());
        Self([travel.x, travel.y, travel.z, swing.x, swing.y, swing.z, (radius as f32).recip(), size as f32])
    }

    /// A ball's turning changes no gap, and is left out. Its inverse radius is negative, which marks it.
    #[inline(always)]
    pub(super) fn of_ball(travel: DVec3, radius: f64) -> Self {
        Self::new(travel, DVec3::ZERO, -radius, 2.0 * radius)
    }

    pub(super) fn size(&self) -> f32 {
        self.0[7]
    }

    /// All that is known of the walls is how far they can move, in any direction.
    #[inline(always)]
    pub(super) fn of_walls(sweep: f32) -> Self {
        Self([0.0, 0.0, 0.0, sweep, 0.0, 0.0, 0.0, f32::INFINITY])
    }
}

/// How a manifold's two sides move against each other. Lengths are metres.
#[derive(Clone, Copy)]
pub(super) struct Relative {
    /// The smaller diameter.
    pub(super) size: f32,
    /// What touches are sought with.
    pub(super) margin: f32,
    /// How far the step moves any point of one side against the other, or against its own centre.
    pub(super) movement: f32,
    /// The solver takes each point to move in a straight line, and each face to keep its direction.
    /// This is about the most overlap that one step of turning leaves on that account.
    pub(super) lag: f32,
    /// The most by which the two motions together close a gap along the axis, and the same if either side may be stopped.
    pub(super) closing: f32,
    pub(super) reach: f32,
    pub(super) has_ball: bool,
}

#[derive(Clone, Copy, Default)]
struct Batch {
    sides: [[Motion; LANES]; 2],
    axes: [[f32; LANES]; 3],
    /// In the order of a [`Relative`].
    results: [[f32; LANES]; 7],
}

/// The [`Relative`] of up to [`AT_ONCE`] manifolds.
#[derive(Default)]
pub(super) struct Relatives([Batch; AT_ONCE / LANES]);

impl Relatives {
    /// Gives one its first and second side's motions, and its axis. An axis of zero stands for any direction.
    #[inline(always)]
    pub(super) fn set(&mut self, number: usize, [first, second]: [Motion; 2], axis: Vec3) {
        let (Batch { sides, axes: [x, y, z], .. }, lane) = (&mut self.0[number / LANES], number % LANES);
        (sides[0][lane], sides[1][lane]) = (first, second);
        [x[lane], y[lane], z[lane]] = axis.to_array();
    }

    /// Works out the first so many.
    #[inline(never)]
    pub(super) fn work_out(&mut self, count: usize, context: &StepContext) {
        let margins = [context.least_margin, context.model.uses.bridge];
        dispatch!(native_level(), simd => {
            for batch in self.0.iter_mut().take(count.div_ceil(LANES)) {
                batch.work_out(simd, margins);
            }
        });
    }

    #[inline(always)]
    pub(super) fn get(&self, number: usize) -> Relative {
        let results = &self.0[number / LANES].results;
        let [size, margin, movement, lag, closing, reach, mark] =
            results.each_ref().map(|it| it[number % LANES]);
        Relative { size, margin, movement, lag, closing, reach, has_ball: mark < 0.0 }
    }
}

type Column<S> = Wide<S, f32x8<S>>;

/// The [`Motion`] of one side in each lane.
struct Side<S: Simd> {
    travel: Triple<Column<S>>,
    swing: Triple<Column<S>>,
    inverse_radius: Column<S>,
    size: Column<S>,
}

impl<S: Simd> Side<S> {
    #[inline(always)]
    fn of(simd: S, motions: &[Motion; LANES]) -> Self {
        let mut rows = [f32x8::splat(simd, 0.0); LANES];
        for (row, motion) in rows.iter_mut().zip(motions) {
            *row = f32x8::load_array(simd, motion.0);
        }
        let [a, b, c, d, e, f, inverse_radius, size] = f32x8::columns(simd, rows);
        let (travel, swing) = (Triple::of_lanes([a, b, c]), Triple::of_lanes([d, e, f]));
        Self { travel, swing, inverse_radius: Wide::new(inverse_radius), size: Wide::new(size) }
    }
}

impl Batch {
    /// Every margin is at least the share `least` of the size, and the length of a `bridge`, m.
    #[inline(always)]
    fn work_out<S: Simd>(&mut self, simd: S, [least, bridge]: [f64; 2]) {
        let (a, b) = (Side::of(simd, &self.sides[0]), Side::of(simd, &self.sides[1]));
        let (axis, size) = (Triple::<Column<S>>::load(simd, &self.axes), a.size.lesser(b.size));
        let (a_arc, b_arc) = (a.swing.length(), b.swing.length());
        let arcs = a_arc + b_arc;
        let (movement, all) =
            (arcs + (a.travel - b.travel).length(), arcs + a.travel.length() + b.travel.length());
        // The most that their turning moves points along the axis: no less than the sum of two lengths, and one square root.
        let (a_across, b_across) = (a.swing.cross(axis), b.swing.cross(axis));
        let swing =
            ((a_across.dot(a_across) + b_across.dot(b_across)) * size.constant(2.0)).root().lesser(arcs);
        let (first, second) = (a.travel.dot(axis), -b.travel.dot(axis));
        let has_axis = size.constant(0.0).is_below(axis.dot(axis));
        let results = [
            size,
            size * size.constant(least) + size.constant(bridge) + all * size.constant(STRAY.into()),
            movement,
            (a_arc * a.inverse_radius + b_arc * b.inverse_radius) * movement * size.constant(0.5),
            Wide::choose(has_axis, swing + first + second, movement),
            Wide::choose(has_axis, swing + first.at_least(0.0) + second.at_least(0.0), all),
            a.inverse_radius.lesser(b.inverse_radius),
        ];
        for (result, lanes) in results.iter().zip(&mut self.results) {
            result.0.store_slice(lanes);
        }
    }
}

#[cfg(test)]
mod tests {
    use conestep_math::RandomStream;

    use super::*;

    #[test]
    fn no_two_points_close_by_more_than_the_bounds() {
        let mut batch = Batch::default();
        for random in (0..300).map(|case| RandomStream::new(1).branch(case)) {
            let of_lane = |lane: usize| random.branch(lane as u64);
            // Each side's travel, turn and radius.
            let side = |lane: usize, side: u64| {
                let random = of_lane(lane).branch(side);
                (0.1 * random.in_cube(0), 0.1 * random.in_cube(1), 0.5 + random.uniform(2))
            };
            let direction = |lane: usize| of_lane(lane).in_cube(2).normalize();
            for lane in 0..LANES {
                for (number, motions) in (0..).zip(&mut batch.sides) {
                    let (travel, turn, radius) = side(lane, number);
                    motions[lane] = Motion::new(travel, turn, radius, radius);
                }
                // Every other pair has no axis.
                let axis = direction(lane).as_vec3() * (lane % 2) as f32;
                (0..3).for_each(|part| batch.axes[part][lane] = axis[part]);
            }
            dispatch!(native_level(), simd => batch.work_out(simd, [0.0; 2]));
            for lane in 0..LANES {
                let (relative, normal) = (Relatives([batch; AT_ONCE / LANES]).get(lane), direction(lane));
                let [first, second] =
                    [(side(lane, 0), 1.0), (side(lane, 1), -1.0)].map(|((travel, turn, radius), sign)| {
                        sign * travel.dot(normal) + radius * turn.cross(normal).length()
                    });
                let (closing, reach) = (f64::from(relative.closing) + 1e-6, f64::from(relative.reach) + 1e-6);
                assert!(first + second <= closing && first.max(0.0) + second.max(0.0) <= reach);
                assert!(relative.closing <= relative.movement + 1e-6 && !relative.has_ball);
            }
        }
    }
}
