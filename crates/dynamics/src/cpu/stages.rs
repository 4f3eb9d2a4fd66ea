//! The stages of [a step](crate::step) on the CPU, on one rank or several.

use conestep_cluster::Team;
use conestep_solver::{Interrupt, Node, Solver, SolverSettings, Status, Stint};

use super::CpuBackend;
use super::assembly::filling::assemble;
use super::assembly::network;
use super::bodies::{Bodies, at_rest};
use super::contacts::closing::Motions;
use super::context::{Level, StepContext};
use crate::model::Model;
use crate::report::timed;
use crate::step::{Among, Attempt, Limits, Overlap, Readings, Solved, Stages, Stop};
use crate::walls::Walls;
use crate::{BodyId, ContactForce, StepError, StepReport};

struct CpuStages<'a> {
    backend: &'a mut CpuBackend,
    context: StepContext<'a>,
    report: &'a mut StepReport,
    /// The nodes before the first solve, if short steps or a kept problem need them.
    free: Option<Vec<Node>>,
    /// The same with the links' added inertia, if there are joints.
    stiffened: Option<Vec<Node>>,
    are_masses_scaled: bool,
    /// The residual of the last solve, if that converged and no mass or velocity has changed since but by its impulses.
    settled: Option<f64>,
}

impl CpuBackend {
    /// Tries a step, and fills in its report as far as it gets.
    pub fn step(
        &mut self,
        (model, walls): (&Model, &Walls),
        time: f64,
        attempt: Attempt,
        report: &mut StepReport,
    ) -> Result<(), Stop> {
        self.kept_problem = None;
        let context = self.in_common_frame(self.context(model, walls, time));
        attempt.take(&mut CpuStages::new(self, context, report))
    }
}

impl<'a> CpuStages<'a> {
    fn new(backend: &'a mut CpuBackend, context: StepContext<'a>, report: &'a mut StepReport) -> Self {
        Self {
            backend,
            context,
            report,
            free: None,
            stiffened: None,
            are_masses_scaled: false,
            settled: None,
        }
    }

    /// Whether short steps will take the jointed bodies through this step again.
    fn has_short_steps(&self) -> bool {
        self.context.model.substeps > 1 && !self.backend.takes_short_steps
    }

    /// Sets aside the free velocities that later stages need.
    fn keep_free(&mut self) {
        let (model, nodes) = (self.context.model, self.backend.bodies.nodes());
        let is_needed = self.backend.keeps_problem || self.has_short_steps();
        self.free = is_needed.then(|| nodes.to_vec());
        self.stiffened = self.backend.has_joints(model).then(|| nodes.to_vec());
    }
}

impl Stages for CpuStages<'_> {
    fn report(&mut self) -> &mut StepReport {
        self.report
    }

    fn is_first(&self) -> bool {
        self.backend.steps == 0
    }

    fn model(&self) -> &Model {
        self.context.model
    }

    fn settings(&self) -> &SolverSettings {
        self.backend.solver.settings()
    }

    fn team(&self) -> &Team {
        self.backend.team()
    }

    fn time(&self) -> f64 {
        self.context.time
    }

    fn speed_scale(&self) -> f64 {
        self.context.speed_scale
    }

    fn least_radius(&self) -> f64 {
        self.backend.least_radius()
    }

    fn apply_forces(&mut self) -> Result<(), StepError> {
        let StepContext { model, time, .. } = self.context;
        timed(&mut self.report.seconds.integration, || self.backend.apply_forces(model, time))
    }

    fn detect(&mut self) -> Result<Overlap, StepError> {
        let (context, backend) = (self.context, &mut *self.backend);
        timed(&mut self.report.seconds.collision, || backend.prepare(context))?;
        let overlap = timed(&mut self.report.seconds.assembly, || {
            if backend.bodies.has_dents {
                backend.preserve_strains();
            }
            let CpuBackend { bodies, jointed, verlet, warm_starts, notes, scratch, solids, .. } = backend;
            bodies.problem.set_speed_scale(context.speed_scale);
            bodies.turn_inertias(context.model);
            bodies.give_positions(context.model);
            let has_drifted = jointed.assemble(context, bodies);
            let overlap = assemble(context, bodies, &verlet.list, warm_starts, notes, (scratch, solids));
            let own = (overlap.deepest, overlap.is_deep || has_drifted);
            let (deepest, is_deep) = backend.team().reduce(own, |a, b| (a.0.max(b.0), a.1 || b.1));
            Overlap { deepest, is_deep }
        });
        if context.level == Level::Velocity {
            self.keep_free();
        }
        Ok(overlap)
    }

    fn correct_positions(
        &mut self,
        deepest: f64,
        solve: &mut dyn FnMut(&mut dyn Stages) -> Result<bool, Stop>,
    ) -> Result<(), Stop> {
        self.backend.preserve();
        let (walls, backend) =
            (&self.context.walls.stopped(self.context.model.periodicity), &mut *self.backend);
        let context = self.context.positional(walls, deepest, backend.least_radius());
        let stop = |node: &mut Node| std::mem::replace(node, at_rest(node));
        let mut moving: Vec<Node> = backend.bodies.problem.nodes_mut().iter_mut().map(stop).collect();
        let solved = solve(&mut CpuStages::new(backend, context, self.report));
        backend.bodies.complete(&mut moving);
        let parting = std::mem::replace(backend.bodies.problem.nodes_mut(), moving);
        if !solved? {
            return Ok(());
        }
        backend.jointed.finish(context, &backend.bodies);
        backend.verlet.drift += backend.bodies.integrate(context, Some(&parting));
        backend.warm_starts.shaped.gaps_hold = false;
        Ok(())
    }

    fn scale_masses(&mut self, factor: f64, among: Among) {
        (self.are_masses_scaled, self.settled) = (true, None);
        let scale = if among == Among::Named { Bodies::scale_named } else { Bodies::scale_masses };
        timed(&mut self.report.seconds.assembly, || scale(&mut self.backend.bodies, self.context, factor));
    }

    fn limit(&mut self, limits: &Limits) {
        let CpuBackend { bodies, notes, .. } = self.backend;
        timed(&mut self.report.seconds.assembly, || bodies.limit(self.context, limits, notes));
    }

    fn strike(&mut self) -> Result<(), StepError> {
        timed(&mut self.report.seconds.solver, || self.backend.strike(self.context))
    }

    fn solve(&mut self, resumes: bool, stint: Stint, interrupt: &Interrupt) -> Result<Solved, StepError> {
        self.backend.preserve_choices();
        let CpuBackend { solver, bodies, .. } = self.backend;
        let settled = self.settled.filter(|_| resumes && bodies.halo.team().size() == 1);
        let solve = |solver: &mut Solver, problem, halo| match (resumes, settled) {
            (false, _) => solver.solve_across(problem, halo),
            (true, None) => solver.resume_across(problem, halo),
            (true, Some(_)) => solver.resume_added(problem),
        };
        let solved = timed(&mut self.report.seconds.solver, || {
            solver.in_stint(stint, interrupt, |solver| solve(solver, &mut bodies.problem, &bodies.halo))
        })?;
        self.report.iterations = self.report.iterations.saturating_add(solved.iterations());
        if solved.status() == Status::NonFinite {
            return Err(self.backend.overflow(self.context));
        }
        let residual = solved.residual().max(settled.unwrap_or(0.0));
        self.settled = solved.converged().then_some(residual);
        Ok(Solved {
            converged: solved.converged(),
            has_conflict: !solved.converged()
                && self.backend.team().any(!self.backend.solver.conflict().is_empty()),
            residual,
            loaded: solved.loaded_contacts(),
            sweeps: solved.most_iterations(),
        })
    }

    fn read(&mut self, limits: &Limits, strong: Option<f64>) -> Result<Readings, StepError> {
        let (context, backend) = (self.context, &mut *self.backend);
        Ok(timed(&mut self.report.seconds.assembly, || {
            let own = backend.bodies.read((context, limits), &backend.notes, strong, &mut backend.readings);
            backend
                .team()
                .reduce(Readings { applied: backend.applied_loads(context), ..own }, Readings::merged)
        }))
    }

    fn weigh(&mut self, kept: f32) {
        timed(&mut self.report.seconds.assembly, || {
            self.backend.preserve_strains();
            let (model, least_radius) = (self.context.model, self.backend.least_radius());
            let CpuBackend { bodies, notes, scales, .. } = self.backend;
            bodies.find_net_impulses(model, notes, scales);
            bodies.weigh(model, scales, least_radius, kept);
        });
    }

    fn mark_yields(&mut self, limits: &Limits) -> Result<Vec<u64>, StepError> {
        self.backend.preserve_strains();
        let CpuBackend { bodies, notes, .. } = self.backend;
        let fresh = bodies.mark_yields(self.context.model, &bodies.yields(self.context, limits, notes));
        // A named body that turns out to be crushed fails the step after it is taken.
        if self.context.model.uses.named_loose {
            self.backend.preserve_sums();
        }
        Ok(fresh)
    }

    fn has_dents(&self) -> bool {
        self.backend.bodies.has_dents
    }

    fn contacts(&mut self) -> Result<Vec<ContactForce>, StepError> {
        let mut contacts = Vec::new();
        network::record(self.context, &self.backend.bodies, &self.backend.notes, &mut contacts);
        Ok(contacts)
    }

    fn group_of(&mut self, id: u64) -> Result<Option<u32>, StepError> {
        Ok(self.team().first(self.backend.own_body(BodyId(id)).map(|body| body.group)))
    }

    fn stiffest_link(&self) -> Option<(usize, f64)> {
        self.backend.stiffest_link(self.context.model)
    }

    fn stalled_motor(&self) -> Option<usize> {
        self.backend.stalled_motor(self.context.model)
    }

    fn stiffen_links(&mut self) -> bool {
        let (Some(free), backend) = (&mut self.stiffened, &mut *self.backend) else { return false };
        let is_stiffer = backend.jointed.stiffen_further(self.context.model, &backend.bodies, free);
        let is_stiffer = backend.is_so_of_joints(self.context.model, is_stiffer);
        if is_stiffer {
            *backend.bodies.problem.nodes_mut() = backend.bodies.with_present_masses(free);
            backend.jointed.assemble(self.context, &mut backend.bodies);
        }
        is_stiffer
    }

    fn shut_joints(&mut self) -> Result<(), StepError> {
        if !self.backend.has_joints(self.context.model) {
            return Ok(());
        }
        let CpuBackend { jointed, bodies, solver, .. } = self.backend;
        let shut = timed(&mut self.report.seconds.solver, || jointed.shut(self.context, bodies, solver));
        self.backend.agree(shut.map_err(StepError::from))
    }

    fn break_joints(&mut self) -> bool {
        let (model, CpuBackend { jointed, bodies, .. }) = (self.context.model, &mut *self.backend);
        let has_broken = jointed.states.break_overloaded(&model.joints, &mut bodies.problem, model.step);
        self.backend.is_so_of_joints(model, has_broken)
    }

    fn add_missed(&mut self) -> Result<bool, StepError> {
        timed(&mut self.report.seconds.collision, || self.backend.add_missed(self.context, Motions::Solved))
    }

    fn turn_too_far(&self) -> bool {
        self.team().any(self.backend.notes.iter().any(|notes| notes.manifolds.turn_too_far))
    }

    fn check_joints(&mut self) -> Result<bool, StepError> {
        if !self.backend.has_joints(self.context.model) {
            return Ok(true);
        }
        let checked = self.backend.check_contradiction(self.context);
        self.backend.agree(checked)?;
        Ok(!self.backend.is_so_of_joints(self.context.model, self.backend.jointed.states.has_failed()))
    }

    fn keep_impulses(&mut self) {
        let CpuBackend {
            bodies,
            warm_starts,
            notes,
            verlet,
            keeps_problem,
            kept_problem,
            impacts,
            supports,
            ..
        } = self.backend;
        self.free.iter_mut().for_each(|free| bodies.complete(free));
        if let Some(free) = self.free.as_ref().filter(|_| *keeps_problem) {
            let mut kept = bodies.problem.clone();
            *kept.nodes_mut() = bodies.with_present_masses(free);
            impacts.add_early(kept.nodes_mut());
            *kept_problem =
                if bodies.halo.team().size() > 1 { kept.gathered(&bodies.halo) } else { Some(kept) };
        }
        self.report.candidates = bodies.problem.groups().iter().map(|group| group.contacts().len()).sum();
        timed(&mut self.report.seconds.assembly, || {
            warm_starts.save(self.context, bodies, notes, supports, verlet.list.chunk_size());
        });
    }

    fn integrate(&mut self) -> Result<(), StepError> {
        let (context, has_short_steps, backend) = (self.context, self.has_short_steps(), &mut *self.backend);
        self.report.max_joint_gap = timed(&mut self.report.seconds.integration, || {
            let (moving, mut are_fast) =
                (backend.impacts.rebound(context.model, &mut backend.bodies), Vec::new());
            if let Some(free) = self.free.as_ref().filter(|_| has_short_steps) {
                are_fast = backend.bodies.are_fast(context.model);
                backend.fast = backend.bodies.fast_bodies(context, &are_fast, free);
            }
            backend.tracker.add(context, &backend.bodies, &mut backend.notes, &are_fast);
            if let Some(forces) = &mut backend.network {
                network::record(context, &backend.bodies, &backend.notes, forces);
            }
            let widest_gap = backend.jointed.finish(context, &backend.bodies);
            backend.verlet.drift +=
                backend.bodies.integrate(context, moving.then_some(&backend.impacts.moving));
            if self.are_masses_scaled {
                backend.bodies.restore_masses();
            }
            backend.jointed.relax(context.model, &mut backend.bodies);
            widest_gap
        });
        backend.report_to_leader(self.report);
        backend.steps += 1;
        Ok(())
    }
}
