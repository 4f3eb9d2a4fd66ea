//! The bodies that joints hold, and where the joints find them.

pub(crate) mod queries;
pub(crate) mod stiffening;

use conestep_math::DVec3;
use conestep_solver::{Inertia, Method, Solver, SolverError};
use rayon::prelude::*;

use super::bodies::Bodies;
use super::context::{Level, StepContext};
use crate::CheckpointError;
use crate::joints::{JointStates, Moment};
use crate::model::Model;
use crate::stored::{Reader, Writer, ensure};
use crate::walls::{Mover, Walls};

/// The least number of held bodies that is worth handing to another thread.
const HELD_PER_TASK: usize = 64;
/// A position-level solve halves its stride at most so often.
const MAX_HALVINGS: usize = 16;

/// What a held body keeps. Vectors are in the world frame.
#[derive(Clone, Copy, Debug, Default)]
struct Held {
    /// The velocity and the angular velocity that it came into the step with.
    motion: [DVec3; 2],
    /// A running mean of the second, which the added inertia holds it to, and so damps what changes with each step.
    mean_spin: Option<DVec3>,
    /// About its principal axes, kg·m², and its node's own moment while that is raised.
    added_inertia: DVec3,
    own_moment: Option<f64>,
}

/// The velocities that a look ahead moves the free bodies by.
#[derive(Clone, Copy)]
enum Pace {
    /// Those that they came into the step with.
    Earlier,
    /// The nodes'.
    Present,
    Rest,
}

#[derive(Clone, Debug)]
pub(crate) struct Jointed {
    pub(crate) states: JointStates,
    /// These go by the model's held bodies. The movers have taken the step.
    held: Vec<Held>,
    movers: Vec<Mover>,
    /// For how many steps in a row the joints have contradicted each other.
    pub(crate) contradictions: u32,
}

fn moment(context: StepContext) -> Moment {
    Moment { time: context.time, step: context.model.step, is_positional: context.level == Level::Position }
}

impl Jointed {
    pub(crate) fn new(model: &Model) -> Self {
        let held = vec![Held::default(); model.joints.held.len()];
        Self { states: JointStates::new(&model.joints), held, movers: Vec::new(), contradictions: 0 }
    }

    /// A copy of what lasts from step to step. It needs [its scratch](Self::with_scratch) to take one.
    pub(crate) fn without_scratch(&self) -> Self {
        Self { states: self.states.without_scratch(), held: self.held.clone(), movers: Vec::new(), ..*self }
    }

    pub(crate) fn with_scratch(self) -> Self {
        Self { states: self.states.with_scratch(), ..self }
    }

    /// Between two steps, when only the running means of the held bodies still count.
    pub(crate) fn save(&self, writer: &mut Writer) -> std::io::Result<()> {
        writer.list(self.held.iter().map(|held| held.mean_spin))?;
        writer.put(&self.contradictions)?;
        self.states.save(writer)
    }

    pub(crate) fn restore(&mut self, model: &Model, reader: &mut Reader) -> Result<(), CheckpointError> {
        let mean_spins: Vec<Option<DVec3>> = reader.take()?;
        ensure(mean_spins.len() == model.joints.held.len(), "joints")?;
        self.held = mean_spins.into_iter().map(|mean_spin| Held { mean_spin, ..Held::default() }).collect();
        self.contradictions = reader.take()?;
        self.states.restore(reader)
    }

    /// See [`JointStates::attend`].
    pub(crate) fn attend(
        &mut self,
        model: &Model,
        walls: &Walls,
        bodies: &Bodies,
        time: f64,
    ) -> Vec<(usize, bool)> {
        let find = |body: Option<usize>| match body
            .map(|body| (bodies.slot_of_named(body), walls.mover(body, 0.0)))
        {
            None => (Mover::default(), Some(f64::INFINITY)),
            Some((Some(slot), _)) => (bodies.mover(slot), Some(bodies.spheres[slot].radius())),
            Some((None, wall)) => (wall.unwrap_or_default(), wall.map(|_| f64::INFINITY)),
        };
        let (movers, radii): (Vec<_>, Vec<_>) = model.joints.held.iter().map(|held| find(held.body)).unzip();
        self.states.attend(model, &movers, &radii, time)
    }

    /// Notes the velocities before the forces act.
    pub(crate) fn begin(&mut self, model: &Model, bodies: &Bodies) {
        for ((held, slot), described) in
            self.held.iter_mut().zip(held_slots(model, bodies)).zip(&model.joints.held)
        {
            if let Some(node) = slot.map(|slot| &bodies.nodes()[slot]) {
                held.motion = [node.velocity(), node.angular_velocity()];
                // After a step that could not be shut, the added inertia only damps.
                let is_wild =
                    described.joints.first().is_some_and(|it| self.states.has_failed_at(&model.joints, it.0));
                let mean = 0.5 * (held.mean_spin.unwrap_or(held.motion[1]) + held.motion[1]);
                held.mean_spin = Some(if is_wild { DVec3::ZERO } else { mean });
            }
        }
    }

    /// Gives the problem the joints' rows, and the added inertias. Says whether a position-level solve is called for.
    pub(crate) fn assemble(&mut self, context: StepContext, bodies: &mut Bodies) -> bool {
        let model = context.model;
        if model.joints.list.is_empty() {
            return false;
        }
        self.give_inertias(model, bodies);
        self.look_ahead(
            context,
            bodies,
            if context.level == Level::Velocity { Pace::Earlier } else { Pace::Present },
        );
        self.states.assemble(&model.joints, &self.movers, moment(context), &mut bodies.problem)
    }

    /// Gives the solver the uneven moments that have been added to.
    pub(crate) fn give_inertias(&self, model: &Model, bodies: &mut Bodies) {
        for (held, described) in
            self.held.iter().zip(&model.joints.held).filter(|it| it.0.added_inertia != DVec3::ZERO)
        {
            let slot = described.body.and_then(|body| bodies.slot_of_named(body));
            if let Some((slot, moments)) = slot.and_then(|slot| Some((slot, bodies.moments(model, slot)?))) {
                let gyration = (moments.principal + held.added_inertia) / bodies.nodes()[slot].mass();
                bodies.problem.inertias_mut()[slot] = Inertia::new(moments.axes, gyration.map(f64::sqrt));
            }
        }
    }

    /// Each body's inverse inertia by slot, with what has been added to it: world frame, 1/(kg·m²).
    #[cfg(feature = "gpu")]
    pub(crate) fn inverse_inertias(&self, model: &Model, bodies: &Bodies) -> Vec<conestep_math::glam::DMat3> {
        use conestep_math::glam::DMat3;
        let mut inverses: Vec<DMat3> =
            bodies.nodes().iter().map(|node| DMat3::IDENTITY / node.moment()).collect();
        for (held, slot) in self.held.iter().zip(held_slots(model, bodies)) {
            if let Some((slot, moments)) = slot.and_then(|slot| Some((slot, bodies.moments(model, slot)?))) {
                let axes = DMat3::from_quat(moments.axes);
                inverses[slot] = axes.mul_diagonal_scale((moments.principal + held.added_inertia).recip())
                    * axes.transpose();
            }
        }
        inverses
    }

    fn look_ahead(&mut self, context: StepContext, bodies: &Bodies, pace: Pace) {
        let StepContext { model, walls, .. } = context;
        let each = (&self.held, &model.joints.held).into_par_iter().with_min_len(HELD_PER_TASK);
        let moved = each.map(|(held, described)| {
            let Some(body) = described.body else { return Mover::default() };
            let Some(slot) = bodies.slot_of_named(body) else {
                return walls.mover(body, model.step).unwrap_or_default();
            };
            let mover = bodies.mover(slot);
            let [velocity, spin] = match pace {
                Pace::Earlier => held.motion,
                Pace::Present => [mover.velocity, mover.spin],
                Pace::Rest => [DVec3::ZERO; 2],
            };
            let rotation = bodies.turn(model, slot, spin) * mover.rotation;
            Mover { center: mover.center + velocity * model.step, rotation, velocity, spin, ..mover }
        });
        moved.collect_into_vec(&mut self.movers);
        self.states.look_ahead(&model.joints, &self.movers, &model.periodicity, moment(context));
    }

    /// After a solve, changes the held bodies' velocities so that the step ends with the joints shut. The papers'
    /// methods are left to show their own error.
    pub(crate) fn shut(
        &mut self,
        context: StepContext,
        bodies: &mut Bodies,
        solver: &mut Solver,
    ) -> Result<(), SolverError> {
        let joints = &context.model.joints;
        if joints.list.is_empty() {
            return Ok(());
        }
        self.states.begin_corrections(joints);
        self.look_ahead(context, bodies, Pace::Present);
        let is_plain = matches!(solver.settings().method(), Method::Pgs | Method::Pgj);
        let mut close = |jointed: &mut Self, bodies: &mut Bodies| {
            solver
                .close_joints(&mut bodies.problem)
                .map(|_| jointed.look_ahead(context, bodies, Pace::Present))
        };
        while !is_plain && self.states.correct(joints, &mut bodies.problem, moment(context)) {
            close(self, bodies)?;
        }
        if self.states.has_failed() {
            self.look_ahead(context, bodies, Pace::Rest);
            self.states.retreat(joints, &mut bodies.problem, moment(context));
            close(self, bodies)?;
            for _ in 0..if context.level == Level::Position { MAX_HALVINGS } else { 0 } {
                if !self.states.shorten(joints, &mut bodies.problem) {
                    break;
                }
                close(self, bodies)?;
            }
        }
        Ok(())
    }

    /// After bodies were put elsewhere, finds how the joints now stand. The stage is a position-level one.
    pub(crate) fn stand_anew(&mut self, context: StepContext, bodies: &Bodies) {
        self.look_ahead(context, bodies, Pace::Rest);
        self.states.take_stances();
    }

    /// Ends a step or a position-level solve. Returns the widest gap, m.
    pub(crate) fn finish(&mut self, context: StepContext, bodies: &Bodies) -> f64 {
        self.states.finish(&context.model.joints, &bodies.problem, moment(context))
    }
}

/// The slot of each held body that is free and present.
pub(crate) fn held_slots<'a>(
    model: &'a Model,
    bodies: &'a Bodies,
) -> impl Iterator<Item = Option<usize>> + 'a {
    model.joints.held.iter().map(|held| bodies.slot_of_named(held.body?))
}

impl Bodies {
    fn mover(&self, slot: usize) -> Mover {
        let (node, center, rotation) =
            (&self.nodes()[slot], self.spheres[slot].center(), self.rotations[slot]);
        Mover { center, rotation, velocity: node.velocity(), spin: node.angular_velocity(), node: Some(slot) }
    }
}
