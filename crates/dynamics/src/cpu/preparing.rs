//! Works out the settings of a step's solves, and the error for a body whose motion has overflowed.

use conestep_collision::Sphere;
use conestep_math::DVec3;
use conestep_math::check::LIMIT;
use conestep_math::lanes::lesser;
use conestep_solver::tuning::CONTACT_TOLERANCE;
use rayon::prelude::*;

use super::CpuBackend;
use super::bodies::BODIES_PER_TASK;
use super::broad::verlet::LEAST_MARGIN;
use super::context::{Level, StepContext};
use crate::StepError;
use crate::model::Model;
use crate::walls::Walls;

/// Without gravity, the solver's speed scale is this share of the finest tolerance.
const WEIGHTLESS_SHARE: f64 = 0.01;

impl CpuBackend {
    pub(crate) fn apply_forces(&mut self, model: &Model, time: f64) -> Result<(), StepError> {
        self.mark.iter_mut().for_each(|mark| mark.has_begun = true);
        self.jointed.begin(model, &self.bodies);
        let wild = self.bodies.apply_forces(model, time).err();
        self.not_finite(model, wild, time).map_or(Ok(()), Err)?;
        self.jointed.stiffen(model, &mut self.bodies);
        Ok(())
    }

    /// The settings of the coming step.
    pub(crate) fn context<'a>(&self, model: &'a Model, walls: &'a Walls, time: f64) -> StepContext<'a> {
        self.context_for(model, walls, time, || self.least_radius())
    }

    /// The settings of the coming step, given the smallest body's radius, m.
    pub(crate) fn context_for<'a>(
        &self,
        model: &'a Model,
        walls: &'a Walls,
        time: f64,
        least_radius: impl FnOnce() -> f64,
    ) -> StepContext<'a> {
        let fall_speed = model.gravity.length() * model.step;
        StepContext {
            model,
            walls,
            recovery: if self.steps == 0 { model.recovery.at_start() } else { model.recovery },
            level: Level::Velocity,
            rate: model.step.recip(),
            time,
            drift: DVec3::ZERO,
            wall_sweep: self.wall_sweep(walls, DVec3::ZERO),
            least_margin: LEAST_MARGIN,
            speed_scale: if fall_speed > 0.0 {
                fall_speed
            } else {
                WEIGHTLESS_SHARE * finest_tolerance(model, least_radius())
            },
        }
    }

    pub(crate) fn least_radius(&self) -> f64 {
        self.team().reduce(self.bodies.spheres.iter().map(Sphere::radius).fold(LIMIT, lesser), lesser)
    }

    /// Collective. The same settings, with margins that count in the frame that the bodies share, if there is one.
    pub(crate) fn in_common_frame<'a>(&self, context: StepContext<'a>) -> StepContext<'a> {
        let drift = self.common_velocity(context.model, Some(context.walls)) * context.model.step;
        if drift == DVec3::ZERO {
            context
        } else {
            StepContext { drift, wall_sweep: self.wall_sweep(context.walls, drift), ..context }
        }
    }

    fn wall_sweep(&self, walls: &Walls, drift: DVec3) -> f32 {
        if walls.surfaces.greatest_sweep_in([DVec3::NEG_ONE, DVec3::ONE], drift) == 0.0 || self.total() == 0 {
            return 0.0;
        }
        let union = |a: [DVec3; 2], b: [DVec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let bounds = (self.bodies.spheres.par_iter().with_min_len(BODIES_PER_TASK))
            .map(|sphere| [sphere.center(); 2])
            .reduce(|| [DVec3::INFINITY, DVec3::NEG_INFINITY], union);
        (walls.surfaces.greatest_sweep_in(self.team().reduce(bounds, union), drift) as f32).next_up()
    }

    /// The error for the body in this slot, or in that of another rank.
    fn not_finite(&self, model: &Model, slot: Option<usize>, time: f64) -> Option<StepError> {
        let (group, id) =
            self.team().first(slot.map(|slot| (self.bodies.groups[slot], self.bodies.ids[slot])))?;
        Some(StepError::NotFinite { name: model.groups[group as usize].name.clone(), id, time })
    }

    /// The error for a solve that overflowed.
    pub(crate) fn overflow(&self, context: StepContext) -> StepError {
        let error = self.not_finite(context.model, self.bodies.first_wild(), context.time);
        // It may have been an impulse that overflowed.
        let error = error
            .or_else(|| self.not_finite(context.model, (self.bodies.len() > 0).then_some(0), context.time));
        error.unwrap_or(StepError::NotFinite { name: String::new(), id: 0, time: context.time })
    }
}

impl<'a> StepContext<'a> {
    /// The settings of a position-level solve for overlap this deep, among the same walls standing still.
    pub(crate) fn positional(self, walls: &'a Walls, deepest: f64, least_radius: f64) -> Self {
        Self {
            walls,
            level: Level::Position,
            drift: DVec3::ZERO,
            wall_sweep: 0.0,
            least_margin: LEAST_MARGIN + (2.0 * deepest).min(0.25),
            speed_scale: finest_tolerance(self.model, least_radius),
            ..self
        }
    }
}

/// The speed tolerance of the smallest body's contacts, m/s.
fn finest_tolerance(model: &Model, least_radius: f64) -> f64 {
    CONTACT_TOLERANCE * 2.0 * least_radius / model.step
}
