//! The host's half of a step whose contacts are solved on a GPU. The backend then has only the bodies that joints hold.
//!
//! The device sweeps with each mechanism's exact answer to impulses, and gives back the contacts' sums on its bodies.
//! The joints are solved under those in double precision, and shut, as in any other step.

mod blows;
mod handover;

use conestep_gpu::engine::{Goal, Held, Mechanism};
use conestep_math::DVec3;
use conestep_math::glam::DMat3;
use conestep_solver::{Node, Status};

use crate::cpu::CpuBackend;
use crate::cpu::bodies::at_rest;
use crate::cpu::context::{Level, StepContext};
use crate::cpu::impacts::motion;
use crate::model::Model;
use crate::step::{Among, AppliedLoads, Stop};
use crate::walls::Walls;
use crate::{ContactForce, StepError, gpu};
use blows::HeldBlows;

/// The held bodies, by slot, on their way through one step or one position-level solve.
pub(crate) struct HeldStep<'a> {
    pub(crate) host: &'a mut CpuBackend,
    pub(crate) context: StepContext<'a>,
    /// Of the smallest body anywhere, m.
    pub(crate) least_radius: f64,
    /// Their velocities and angular velocities before the forces, and their nodes after.
    before: Vec<[DVec3; 2]>,
    pub(crate) free: Vec<Node>,
    pub(crate) blows: HeldBlows,
    /// The nodes that they move by, if they leave with others.
    pub(crate) arriving: Option<Vec<Node>>,
}

/// The matrix of a [`Mechanism`] that is one free body.
pub(crate) fn free_answers(node: &Node, inverse_inertia: DMat3) -> Vec<f64> {
    let pushes = DVec3::AXES.map(|axis| [axis / node.mass(), DVec3::ZERO]);
    let twists = DVec3::AXES.map(|axis| [DVec3::ZERO, inverse_inertia * axis]);
    pushes.into_iter().chain(twists).flatten().flat_map(|vector| vector.to_array()).collect()
}

impl<'a> HeldStep<'a> {
    /// `least_radius` is that of the smallest body anywhere, m.
    pub(crate) fn new(
        host: &'a mut CpuBackend,
        (model, walls): (&'a Model, &'a Walls),
        time: f64,
        least_radius: f64,
    ) -> Self {
        let context = host.context_for(model, walls, time, || least_radius);
        Self {
            host,
            context,
            least_radius,
            before: Vec::new(),
            free: Vec::new(),
            blows: HeldBlows::default(),
            arriving: None,
        }
    }

    pub(crate) fn world(&self) -> (&'a Model, &'a Walls) {
        (self.context.model, self.context.walls)
    }

    pub(crate) fn host(&self) -> &CpuBackend {
        self.host
    }

    /// At the start of the step, s.
    pub(crate) fn time(&self) -> f64 {
        self.context.time
    }

    pub(crate) fn applied_loads(&self) -> AppliedLoads {
        self.host.applied_loads(self.context)
    }

    /// Each load's body, and its impulse and angular impulse in this step.
    pub(crate) fn load_impulses(&self) -> Vec<(usize, [DVec3; 2])> {
        self.context.model.load_impulses(self.context.time).collect()
    }

    pub(crate) fn apply_forces(&mut self) -> Result<(), StepError> {
        self.before = self.host.bodies.nodes().iter().map(motion).collect();
        self.host.apply_forces(self.context.model, self.context.time)?;
        self.free = self.host.bodies.nodes().to_vec();
        Ok(())
    }

    /// Where the step's loaded contacts go, while they are recorded.
    pub(crate) fn network_mut(&mut self) -> Option<&mut Vec<ContactForce>> {
        self.host.network.as_mut()
    }

    /// See [`CpuBackend::add_tracked`].
    pub(crate) fn add_tracked(&mut self, key: u32, impulses: [DVec3; 2]) {
        self.host.add_tracked(key, impulses);
    }

    pub(crate) fn is_first(&self) -> bool {
        self.host.steps == 0
    }

    pub(crate) fn is_positional(&self) -> bool {
        self.context.level == Level::Position
    }

    /// The speed that errors are judged against, m/s.
    pub(crate) fn speed_scale(&self) -> f64 {
        self.context.speed_scale
    }

    pub(crate) fn goal(&self) -> Goal {
        let StepContext { recovery, least_margin, speed_scale, model, .. } = self.context;
        let least_margin = least_margin + model.uses.bridge / self.least_radius;
        Goal { least_margin, speed_scale, ..recovery.as_goal(self.is_positional()) }
    }

    /// Makes the joints' rows. Says whether some joint is drifted.
    pub(crate) fn assemble(&mut self) -> bool {
        let CpuBackend { bodies, jointed, .. } = self.host;
        bodies.problem.nodes_mut().clone_from(&self.free);
        bodies.problem.set_speed_scale(self.context.speed_scale);
        bodies.turn_inertias(self.context.model);
        jointed.assemble(self.context, bodies)
    }

    /// The bodies, with the motions that their nodes have now.
    pub(crate) fn held(&self) -> Vec<Held> {
        let inertias = self.host.jointed.inverse_inertias(self.context.model, &self.host.bodies);
        let each = self.host.bodies().zip(&self.before).zip(inertias);
        each.zip(&self.host.bodies.before)
            .map(|(((body, &before), inverse_inertia), own)| Held {
                own_mass: own.mass(),
                body: gpu::to_device(&body),
                before,
                inverse_inertia,
            })
            .collect()
    }

    /// Finds the bodies' loads from the contacts' impulse and angular impulse on each. See [`Stages::weigh`](crate::step::Stages::weigh).
    pub(crate) fn weigh(&mut self, impulses: &[[DVec3; 2]], kept: f32) {
        let CpuBackend { bodies, scales, .. } = self.host;
        scales.net = impulses.iter().copied().enumerate().collect();
        bodies.weigh(self.context.model, scales, self.least_radius, kept);
    }

    /// Gives them the masses that this factor and those loads call for, and their free motions.
    pub(crate) fn scale_masses(&mut self, factor: f64, among: Among) {
        let CpuBackend { bodies, jointed, .. } = self.host;
        bodies.problem.nodes_mut().clone_from(&self.free);
        if among == Among::Named {
            bodies.scale_named(self.context, factor);
        } else {
            bodies.scale_masses(self.context, factor);
            jointed.give_inertias(self.context.model, bodies);
        }
        self.free = bodies.nodes().to_vec();
    }

    /// Solves the joints, if the contacts give each body this impulse and this angular impulse. Says whether they held.
    pub(crate) fn solve_under(&mut self, impulses: &[[DVec3; 2]]) -> Result<bool, StepError> {
        let CpuBackend { bodies, jointed, solver, .. } = self.host;
        let inertias = jointed.inverse_inertias(self.context.model, bodies);
        for (((node, free), [impulse, angular]), inertia) in
            bodies.problem.nodes_mut().iter_mut().zip(&self.free).zip(impulses).zip(inertias)
        {
            *node = free
                .with_velocity(free.velocity() + *impulse / free.mass())
                .with_angular_velocity(free.angular_velocity() + inertia * *angular);
        }
        let solved = solver.solve(&mut bodies.problem)?;
        if solved.status() == Status::NonFinite {
            return Err(self.host.overflow(self.context));
        }
        Ok(solved.converged())
    }

    /// How the touched bodies answer impulses, after a [solve](Self::solve_under) under these.
    pub(crate) fn mechanisms(
        &mut self,
        are_touched: &[bool],
        impulses: &[[DVec3; 2]],
    ) -> Result<Vec<Mechanism>, StepError> {
        let CpuBackend { bodies, jointed, solver, .. } = self.host;
        let responses = solver.joint_responses(&bodies.problem, |slot| are_touched[slot])?;
        let mut answering: Vec<_> =
            responses.iter().map(|it| (it.nodes().to_vec(), it.matrix().to_vec())).collect();
        // A body whose joints have all let go, or are yet to close, answers by itself.
        let mut are_alone = are_touched.to_vec();
        responses.iter().flat_map(|it| it.nodes()).for_each(|&slot| are_alone[slot] = false);
        if are_alone.contains(&true) {
            let each =
                bodies.nodes().iter().zip(jointed.inverse_inertias(self.context.model, bodies)).enumerate();
            let alone = each.filter(|it| are_alone[it.0]);
            answering.extend(alone.map(|(slot, (node, inertia))| (vec![slot], free_answers(node, inertia))));
        }
        let describe = |(slots, answers): (Vec<usize>, Vec<f64>)| {
            let motions =
                slots.iter().flat_map(|&slot| motion(&bodies.nodes()[slot])).flat_map(|it| it.to_array());
            let mut mechanism = Mechanism { motions: motions.collect(), bodies: slots, answers };
            mechanism.motions = gpu::motions_under(&mechanism, |slot| impulses[slot].map(|vector| -vector));
            mechanism
        };
        Ok(answering.into_iter().map(describe).collect())
    }

    /// The greatest speed by which the last [solve](Self::solve_under), under these impulses, has left some point of a
    /// body otherwise than its mechanism said, m/s. It is rounding unless a row has reached a bound, or left one.
    pub(crate) fn disagreement(&self, mechanisms: &[Mechanism], impulses: &[[DVec3; 2]]) -> f64 {
        let (bodies, mut worst) = (&self.host.bodies, 0.0f64);
        for mechanism in mechanisms {
            let expected = gpu::motions_under(mechanism, |slot| impulses[slot]);
            for (&slot, expected) in mechanism.bodies.iter().zip(expected.chunks(6)) {
                let [velocity, spin] = motion(&bodies.nodes()[slot]);
                let turning =
                    spin.distance(DVec3::from_slice(&expected[3..])) * bodies.spheres[slot].radius();
                worst = worst.max(velocity.distance(DVec3::from_slice(expected)) + turning);
            }
        }
        worst
    }

    /// Says whether links have turned out to need more inertia. They then have it, and their free motions.
    pub(crate) fn stiffen_further(&mut self) -> bool {
        let is_stiffer =
            self.host.jointed.stiffen_further(self.context.model, &self.host.bodies, &mut self.free);
        if is_stiffer {
            self.assemble();
        }
        is_stiffer
    }

    pub(crate) fn shut(&mut self) -> Result<(), StepError> {
        Ok(self.host.jointed.shut(self.context, &mut self.host.bodies, &mut self.host.solver)?)
    }

    /// Says whether any joint broke, so that the solve must be made again.
    pub(crate) fn break_overloaded(&mut self) -> bool {
        let (model, CpuBackend { bodies, jointed, .. }) = (self.context.model, &mut *self.host);
        jointed.states.break_overloaded(&model.joints, &mut bodies.problem, model.step)
    }

    /// After the step's solve. Says whether every joint is shut.
    pub(crate) fn check(&mut self) -> Result<bool, StepError> {
        self.host.check_contradiction(self.context).map(|()| !self.host.jointed.states.has_failed())
    }

    /// Has `solve` do a position-level solve for overlap this deep, and moves the bodies by it if it says so.
    pub(crate) fn correct_positions(
        &mut self,
        deepest: f64,
        solve: impl FnOnce(&mut HeldStep) -> Result<bool, Stop>,
    ) -> Result<(), Stop> {
        let walls = self.context.walls.stopped(self.context.model.periodicity);
        let context = self.context.positional(&walls, deepest, self.least_radius);
        let (free, before) = (self.free.iter().map(at_rest).collect(), self.before.clone());
        let solved = solve(&mut HeldStep {
            host: self.host,
            context,
            least_radius: self.least_radius,
            before,
            free,
            blows: HeldBlows::default(),
            arriving: None,
        });
        let CpuBackend { bodies, jointed, .. } = self.host;
        let parting = std::mem::replace(bodies.problem.nodes_mut(), self.free.clone());
        if !solved? {
            return Ok(());
        }
        jointed.finish(context, bodies);
        bodies.integrate(context, Some(&parting));
        self.free = bodies.nodes().to_vec();
        Ok(())
    }

    /// Moves the bodies. Returns the joints' widest gap, m.
    pub(crate) fn finish(&mut self) -> f64 {
        let CpuBackend { bodies, jointed, steps, .. } = self.host;
        let widest = jointed.finish(self.context, bodies);
        bodies.integrate(self.context, self.arriving.as_deref());
        bodies.restore_masses();
        jointed.relax(self.context.model, bodies);
        *steps += 1;
        widest
    }
}
