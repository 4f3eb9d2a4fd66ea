//! Narrower margins between swift bodies that travel side by side, in a scene that has no common frame.
//!
//! Two bodies close by no more than the difference of their expected travels, plus what each strays from its own. A stream
//! on a belt then has about the contacts of a bed at rest, whatever else the scene holds.

use conestep_math::DVec3;
use conestep_math::glam::Vec3;
use conestep_solver::Node;
use rayon::prelude::*;

use super::{BODIES_PER_TASK, Bodies};
use crate::cpu::context::{Level, StepContext};

/// A body is swift if it travels this share of its radius in a step, across gravity.
const SWIFT: f64 = 0.5;
/// It is expected to stray by this share of its radius, and by all its travel along gravity, which a floor will stop.
const STRAY: f64 = 0.1;

/// A body's expected travel in the step, and the most by which any solve has changed that: m. Unless the body is swift, the
/// second is infinite.
#[derive(Clone, Copy, Debug)]
struct Course {
    travel: Vec3,
    stray: f32,
}

/// By slot, for one solve and those that resume it. It is empty if no body is swift.
#[derive(Clone, Debug, Default)]
pub(crate) struct Streams(Vec<Course>);

impl Streams {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The gap within which a pair needs a contact, m, given the sum of the two margins.
    #[inline(always)]
    pub(crate) fn margin(&self, [a, b]: [usize; 2], margins: f32) -> f32 {
        match (self.0.get(a), self.0.get(b)) {
            (Some(a), Some(b)) => margins.min(a.travel.distance(b.travel) + a.stray + b.stray),
            _ => margins,
        }
    }

    /// Whether a body that travels so far, m, strays by more than was allowed for.
    pub(crate) fn is_astray(&self, slot: usize, travel: DVec3) -> bool {
        self.0.get(slot).is_some_and(|course| course.travel.distance(travel.as_vec3()) > course.stray)
    }
}

impl Bodies {
    /// Takes the present velocities for the expected ones. The margins must be set. On several ranks ghosts can join in the
    /// middle of a solve, with no expected travel, so no margin is narrowed there.
    pub(crate) fn find_streams(&mut self, context: StepContext) {
        let (model, down) = (context.model, context.model.gravity.normalize_or_zero());
        let course = |slot: usize| {
            let (travel, radius) =
                (self.problem.nodes()[slot].velocity() * model.step, self.spheres[slot].radius());
            let is_swift = (travel - context.drift).reject_from_normalized(down).length() > SWIFT * radius;
            let stray = STRAY * radius + travel.dot(down).abs() + model.uses.bridge;
            Course { travel: travel.as_vec3(), stray: if is_swift { stray as f32 } else { f32::INFINITY } }
        };
        let slots = || (0..self.spheres.len()).into_par_iter().with_min_len(BODIES_PER_TASK);
        let is_swift = |slot: usize| {
            f64::from(self.margins[slot]) > SWIFT * self.spheres[slot].radius()
                && course(slot).stray.is_finite()
        };
        self.streams.0.clear();
        if context.level == Level::Velocity && self.halo.team().size() == 1 && slots().any(is_swift) {
            self.streams.0.par_extend(slots().map(course));
        }
    }

    /// Allows for the solved velocities. Returns whether any body has strayed farther than before.
    pub(crate) fn widen_streams(&mut self, step: f64) -> bool {
        let each = self.streams.0.par_iter_mut().zip(self.problem.nodes()).with_min_len(BODIES_PER_TASK);
        let widen = |(course, node): (&mut Course, &Node)| {
            let (earlier, stray) = (course.stray, course.travel.distance((node.velocity() * step).as_vec3()));
            course.stray = earlier.max(stray);
            stray > earlier
        };
        each.map(widen).reduce(|| false, |a, b| a | b)
    }
}
