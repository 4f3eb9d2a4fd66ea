//! The stages of [a step](crate::step) on the CPU, on one rank or several.

use conestep_cluster::Team;
use conestep_solver::{Interrupt, Node, Solver, SolverSettings, Status, Stint};

use super::assemble::assemble;
use super::bodies::Bodies;
use super::maker::{Level, Stage};
use super::missed::Motions;
use super::stage::at_rest;
use super::{CpuBackend, network};
use crate::kinematic::Walls;
use crate::model::Model;
use crate::report::timed;
use crate::step::{Among, Attempt, Limits, Overlap, Readings, Solved, Stages, Stop};
use crate::{BodyId, ContactForce, StepError, StepReport};

struct CpuStages<'a> {
    backend: &'a mut CpuBackend,
    stage: Stage<'a>,
    report: &'a mut StepReport,
    /// The nodes before the first solve, if short steps or a kept problem need them.
    free: Option<Vec<Node>>,
    /// The same with the links' added inertia, if there are joints.
    stiffened: Option<Vec<Node>>,
    are_masses_scaled: bool,
}

impl CpuBackend {
    /// Tries a step, and fills in its report as far as it gets.
    pub(crate) fn step(
        &mut self,
        (model, walls): (&Model, &Walls),
        time: f64,
        attempt: Attempt,
        report: &mut StepReport,
    ) -> Result<(), Stop> {
        self.kept_problem = None;
        let stage = self.stage(model, walls, time);
        attempt.take(&mut CpuStages::new(self, stage, report))
    }
}

impl<'a> CpuStages<'a> {
    fn new(backend: &'a mut CpuBackend, stage: Stage<'a>, report: &'a mut StepReport) -> Self {
        Self { backend, stage, report, free: None, stiffened: None, are_masses_scaled: false }
    }

    /// Whether short steps will take the jointed bodies through this step again.
    fn has_short_steps(&self) -> bool {
        self.stage.model.substeps > 1 && !self.backend.takes_short_steps
    }

    /// Sets aside the free velocities that later stages need.
    fn keep_free(&mut self) {
        let (model, nodes) = (self.stage.model, self.backend.bodies.nodes());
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
        self.stage.model
    }

    fn settings(&self) -> &SolverSettings {
        self.backend.solver.settings()
    }

    fn team(&self) -> &Team {
        self.backend.team()
    }

    fn time(&self) -> f64 {
        self.stage.time
    }

    fn speed_scale(&self) -> f64 {
        self.stage.speed_scale
    }

    fn least_radius(&self) -> f64 {
        self.backend.least_radius()
    }

    fn apply_forces(&mut self) -> Result<(), StepError> {
        let Stage { model, time, .. } = self.stage;
        timed(&mut self.report.seconds.integration, || self.backend.apply_forces(model, time))
    }

    fn detect(&mut self) -> Result<Overlap, StepError> {
        let (stage, backend) = (self.stage, &mut *self.backend);
        timed(&mut self.report.seconds.collision, || backend.prepare(stage))?;
        let overlap = timed(&mut self.report.seconds.assembly, || {
            if backend.bodies.has_dents {
                backend.preserve();
            }
            let CpuBackend { bodies, jointed, neighbourhood, warm_starts, notes, .. } = backend;
            bodies.problem.set_speed_scale(stage.speed_scale);
            bodies.turn_inertias(stage.model);
            bodies.give_positions(stage.model);
            let is_ajar = jointed.assemble(stage, bodies);
            let overlap = assemble(stage, bodies, &neighbourhood.list, warm_starts, notes);
            let own = (overlap.deepest, overlap.is_deep || is_ajar);
            let (deepest, is_deep) = backend.team().reduce(own, |a, b| (a.0.max(b.0), a.1 || b.1));
            Overlap { deepest, is_deep }
        });
        if stage.level == Level::Velocity {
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
        let (walls, backend) = (&self.stage.walls.stopped(self.stage.model.periodicity), &mut *self.backend);
        let stage = self.stage.positional(walls, deepest, backend.least_radius());
        let stop = |node: &mut Node| std::mem::replace(node, at_rest(node));
        let mut moving: Vec<Node> = backend.bodies.problem.nodes_mut().iter_mut().map(stop).collect();
        let solved = solve(&mut CpuStages::new(backend, stage, self.report));
        backend.bodies.complete(&mut moving);
        let parting = std::mem::replace(backend.bodies.problem.nodes_mut(), moving);
        if !solved? {
            return Ok(());
        }
        backend.jointed.finish(stage, &backend.bodies);
        backend.neighbourhood.drift += backend.bodies.integrate(stage, Some(&parting));
        backend.warm_starts.shaped.gaps_hold = false;
        Ok(())
    }

    fn scale_masses(&mut self, factor: f64, among: Among) {
        self.are_masses_scaled = true;
        let scale = if among == Among::Named { Bodies::scale_named } else { Bodies::scale_masses };
        timed(&mut self.report.seconds.assembly, || scale(&mut self.backend.bodies, self.stage, factor));
    }

    fn limit(&mut self, limits: &Limits) {
        let CpuBackend { bodies, notes, .. } = self.backend;
        timed(&mut self.report.seconds.assembly, || bodies.limit(self.stage, limits, notes));
    }

    fn strike(&mut self) -> Result<(), StepError> {
        timed(&mut self.report.seconds.solver, || self.backend.strike(self.stage))
    }

    fn solve(&mut self, resumes: bool, stint: Stint, interrupt: &Interrupt) -> Result<Solved, StepError> {
        self.backend.preserve_choices();
        let CpuBackend { solver, bodies, .. } = self.backend;
        let solve = if resumes { Solver::resume_across } else { Solver::solve_across };
        let solved = timed(&mut self.report.seconds.solver, || {
            solver.in_stint(stint, interrupt, |solver| solve(solver, &mut bodies.problem, &bodies.halo))
        })?;
        self.report.iterations = self.report.iterations.saturating_add(solved.iterations());
        if solved.status() == Status::NonFinite {
            return Err(self.backend.overflow(self.stage));
        }
        Ok(Solved {
            converged: solved.converged(),
            has_conflict: !solved.converged()
                && self.backend.team().any(!self.backend.solver.conflict().is_empty()),
            residual: solved.residual(),
            loaded: solved.loaded_contacts(),
            sweeps: solved.most_iterations(),
        })
    }

    fn read(&mut self, limits: &Limits, strong: Option<f64>) -> Result<Readings, StepError> {
        let (stage, backend) = (self.stage, &*self.backend);
        Ok(timed(&mut self.report.seconds.assembly, || {
            let own = backend.bodies.read((stage, limits), &backend.notes, strong);
            backend.team().reduce(Readings { applied: backend.applied_loads(stage), ..own }, Readings::merged)
        }))
    }

    fn weigh(&mut self, kept: f32) {
        timed(&mut self.report.seconds.assembly, || {
            self.backend.preserve();
            let (model, least_radius) = (self.stage.model, self.backend.least_radius());
            let net = self.backend.bodies.net_impulses(model);
            self.backend.bodies.weigh(model, &net, least_radius, kept);
        });
    }

    fn mark_yields(&mut self, limits: &Limits) -> Result<Vec<u64>, StepError> {
        self.backend.preserve();
        let CpuBackend { bodies, notes, .. } = self.backend;
        let fresh = bodies.mark_yields(self.stage.model, &bodies.yields(self.stage, limits, notes));
        // A named body that turns out to be crushed fails the step after it is taken.
        if self.stage.model.uses.named_loose {
            self.backend.preserve_sums();
        }
        Ok(fresh)
    }

    fn has_dents(&self) -> bool {
        self.backend.bodies.has_dents
    }

    fn contacts(&mut self) -> Result<Vec<ContactForce>, StepError> {
        let mut contacts = Vec::new();
        network::record(self.stage, &self.backend.bodies, &self.backend.notes, &mut contacts);
        Ok(contacts)
    }

    fn group_of(&mut self, id: u64) -> Result<Option<u32>, StepError> {
        Ok(self.team().first(self.backend.own_body(BodyId(id)).map(|body| body.group)))
    }

    fn stiffest_link(&self) -> Option<(usize, f64)> {
        self.backend.stiffest_link(self.stage.model)
    }

    fn stalled_motor(&self) -> Option<usize> {
        self.backend.stalled_motor(self.stage.model)
    }

    fn stiffen_links(&mut self) -> bool {
        let (Some(free), backend) = (&mut self.stiffened, &mut *self.backend) else { return false };
        let is_stiffer = backend.jointed.stiffen_further(self.stage.model, &backend.bodies, free);
        let is_stiffer = backend.is_so_of_joints(self.stage.model, is_stiffer);
        if is_stiffer {
            *backend.bodies.problem.nodes_mut() = backend.bodies.with_present_masses(free);
            backend.jointed.assemble(self.stage, &mut backend.bodies);
        }
        is_stiffer
    }

    fn shut_joints(&mut self) -> Result<(), StepError> {
        if !self.backend.has_joints(self.stage.model) {
            return Ok(());
        }
        let CpuBackend { jointed, bodies, solver, .. } = self.backend;
        let shut = timed(&mut self.report.seconds.solver, || jointed.shut(self.stage, bodies, solver));
        self.backend.agree(shut.map_err(StepError::from))
    }

    fn break_joints(&mut self) -> bool {
        let (model, CpuBackend { jointed, bodies, .. }) = (self.stage.model, &mut *self.backend);
        let has_broken = jointed.states.break_overloaded(&model.joints, &mut bodies.problem, model.step);
        self.backend.is_so_of_joints(model, has_broken)
    }

    fn add_missed(&mut self) -> Result<bool, StepError> {
        timed(&mut self.report.seconds.collision, || self.backend.add_missed(self.stage, Motions::Solved))
    }

    fn turn_too_far(&self) -> bool {
        self.team().any(self.backend.notes.iter().any(|notes| notes.encounters.turn_too_far))
    }

    fn check_joints(&mut self) -> Result<bool, StepError> {
        if !self.backend.has_joints(self.stage.model) {
            return Ok(true);
        }
        let checked = self.backend.check_contradiction(self.stage);
        self.backend.agree(checked)?;
        Ok(!self.backend.is_so_of_joints(self.stage.model, self.backend.jointed.states.has_failed()))
    }

    fn keep_impulses(&mut self) {
        let CpuBackend {
            bodies,
            warm_starts,
            notes,
            neighbourhood,
            keeps_problem,
            kept_problem,
            impacts,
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
            warm_starts.save(self.stage, bodies, notes, neighbourhood.list.chunk_size());
        });
    }

    fn integrate(&mut self) -> Result<(), StepError> {
        let (stage, has_short_steps, backend) = (self.stage, self.has_short_steps(), &mut *self.backend);
        self.report.max_joint_gap = timed(&mut self.report.seconds.integration, || {
            let (moving, mut are_fast) =
                (backend.impacts.rebound(stage.model, &mut backend.bodies), Vec::new());
            if let Some(free) = self.free.as_ref().filter(|_| has_short_steps) {
                are_fast = backend.bodies.are_fast(stage.model);
                backend.fast = backend.bodies.fast_bodies(stage, &are_fast, free);
            }
            backend.tracker.add(stage, &backend.bodies, &backend.notes, &are_fast);
            if let Some(forces) = &mut backend.network {
                network::record(stage, &backend.bodies, &backend.notes, forces);
            }
            let widest_gap = backend.jointed.finish(stage, &backend.bodies);
            backend.neighbourhood.drift += backend.bodies.integrate(stage, moving.as_deref());
            if self.are_masses_scaled {
                backend.bodies.restore_masses();
            }
            backend.jointed.relax(stage.model, &mut backend.bodies);
            widest_gap
        });
        backend.report_to_leader(self.report);
        backend.steps += 1;
        Ok(())
    }
}
