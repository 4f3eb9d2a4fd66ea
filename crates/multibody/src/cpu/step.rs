//! One time step: forces, detect, assemble, solve, integrate.

use conestep_collision::Sphere;
use conestep_math::DVec3;
use conestep_math::lanes::lesser;
use conestep_solver::{Node, SolveReport, Solver, Status};
use rayon::prelude::*;

use super::assemble::{Overlap, assemble};
use super::bodies::BODIES_PER_TASK;
use super::bounce::prepare_bounces;
use super::forces::is_wild;
use super::maker::{CONTACT_TOLERANCE, Level, Stage};
use super::neighbourhood::LEAST_MARGIN;
use super::{CpuBackend, network};
use crate::describe::LIMIT;
use crate::kinematic::Walls;
use crate::model::Model;
use crate::report::timed;
use crate::{StepError, StepReport};

/// A step solves again for missed contacts at most this often, and otherwise ends unconverged.
pub(crate) const MAX_SOLVES: usize = 32;
/// It starts again with stiffer links at most this often.
pub(crate) const MAX_STIFFENINGS: usize = 12;
/// The overlap that a scene starts with gets up to this many position-level solves...
pub(crate) const FIRST_CORRECTIONS: usize = 40;
/// ...for as long as each leaves at most this share of the deepest.
pub(crate) const PROGRESS: f64 = 0.95;
/// Without gravity, the solver's speed scale is this share of the finest tolerance.
const WEIGHTLESS_SHARE: f64 = 0.01;

impl CpuBackend {
    pub(crate) fn step(&mut self, model: &Model, walls: &Walls, time: f64) -> Result<StepReport, StepError> {
        let (mut report, stage) = (StepReport::default(), self.stage(model, walls, time));

        self.kept_problem = None;
        timed(&mut report.seconds.integration, || self.apply_forces(model, time))?;
        let overlap = self.detect_and_assemble(stage, &mut report)?;
        report.max_overlap = overlap.deepest;
        self.remove_deep_overlap(stage, overlap, &mut report)?;
        let predicts = model.substeps > 1 && !self.takes_short_steps;
        let mut free =
            (model.uses.restitution || self.keeps_problem || predicts).then(|| self.bodies.nodes().to_vec());
        let solved = self.solve(stage, &mut report);
        free.iter_mut().for_each(|free| self.bodies.complete(free));
        if let Some(free) = free.as_ref().filter(|_| self.keeps_problem) {
            let mut kept = self.bodies.problem.clone();
            kept.nodes_mut().clone_from(free);
            self.kept_problem =
                if self.team().size() > 1 { kept.gathered(&self.bodies.halo) } else { Some(kept) };
        }
        let (solved, complete) = solved?;
        if self.has_joints(model) {
            let checked = self.check_contradiction(stage);
            self.agree(checked)?;
        }
        report.candidates = self.bodies.problem.groups().iter().map(|group| group.contacts().len()).sum();
        (report.contacts, report.residual) = (solved.loaded_contacts(), solved.residual());
        report.converged = solved.converged() && complete && !self.jointed.states.has_failed();
        timed(&mut report.seconds.assembly, || {
            self.warm_starts.save(stage, &mut self.bodies, &self.notes, self.neighbourhood.list.chunk_size());
        });
        let bouncing = free.as_ref().filter(|_| model.uses.restitution);
        let arriving = bouncing.map_or(Ok(None), |free| self.bounce(stage, free, &mut report))?;
        timed(&mut report.seconds.integration, || {
            let mut are_fast = Vec::new();
            if let Some(free) = free.filter(|_| predicts) {
                are_fast = self.bodies.are_fast(model);
                self.fast = self.bodies.fast_bodies(stage, &are_fast, &free);
            }
            self.tracker.add(stage, &self.bodies, &self.notes, &are_fast);
            if let Some(forces) = &mut self.network {
                network::record(stage, &self.bodies, &self.notes, forces);
            }
            report.max_joint_gap = self.jointed.finish(stage, &self.bodies);
            self.neighbourhood.drift += self.bodies.integrate(stage, arriving.as_deref());
            self.jointed.relax(model, &mut self.bodies);
        });

        self.report_to_leader(&mut report);
        self.bodies.kicks.clear();
        self.steps += 1;
        Ok(report)
    }

    pub(super) fn apply_forces(&mut self, model: &Model, time: f64) -> Result<(), StepError> {
        self.jointed.begin(model, &self.bodies);
        let wild = self.bodies.apply_forces(model, time).err();
        self.not_finite(model, wild, time).map_or(Ok(()), Err)?;
        self.jointed.stiffen(model, &mut self.bodies);
        Ok(())
    }

    /// The settings of the coming step.
    pub(super) fn stage<'a>(&self, model: &'a Model, walls: &'a Walls, time: f64) -> Stage<'a> {
        self.stage_for(model, walls, time, || self.least_radius())
    }

    /// The same, given the smallest body's radius, m.
    pub(super) fn stage_for<'a>(
        &self,
        model: &'a Model,
        walls: &'a Walls,
        time: f64,
        least_radius: impl FnOnce() -> f64,
    ) -> Stage<'a> {
        let fall_speed = model.gravity.length() * model.step;
        Stage {
            model,
            walls,
            recovery: if self.steps == 0 { model.recovery.at_start() } else { model.recovery },
            level: Level::Velocity,
            time,
            wall_sweep: self.wall_sweep(walls),
            least_margin: LEAST_MARGIN,
            speed_scale: if fall_speed > 0.0 {
                fall_speed
            } else {
                WEIGHTLESS_SHARE * finest_tolerance(model, least_radius())
            },
        }
    }

    fn least_radius(&self) -> f64 {
        self.team().reduce(self.bodies.spheres.iter().map(Sphere::radius).fold(LIMIT, lesser), lesser)
    }

    fn wall_sweep(&self, walls: &Walls) -> f32 {
        if walls.surfaces.greatest_sweep([DVec3::NEG_ONE, DVec3::ONE]) == 0.0 || self.total() == 0 {
            return 0.0;
        }
        let union = |a: [DVec3; 2], b: [DVec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let bounds = (self.bodies.spheres.par_iter().with_min_len(BODIES_PER_TASK))
            .map(|sphere| [sphere.center(); 2])
            .reduce(|| [DVec3::INFINITY, DVec3::NEG_INFINITY], union);
        (walls.surfaces.greatest_sweep(self.team().reduce(bounds, union)) as f32).next_up()
    }

    /// The error for the body in this slot, or in that of another rank.
    fn not_finite(&self, model: &Model, slot: Option<usize>, time: f64) -> Option<StepError> {
        let (group, id) =
            self.team().first(slot.map(|slot| (self.bodies.groups[slot], self.bodies.ids[slot])))?;
        Some(StepError::NotFinite { name: model.groups[group as usize].name.clone(), id, time })
    }

    fn detect_and_assemble(&mut self, stage: Stage, report: &mut StepReport) -> Result<Overlap, StepError> {
        timed(&mut report.seconds.collision, || self.prepare(stage))?;
        Ok(timed(&mut report.seconds.assembly, || {
            self.bodies.problem.set_speed_scale(stage.speed_scale);
            self.bodies.turn_inertias(stage.model);
            self.bodies.give_positions(stage.model);
            let is_ajar = self.jointed.assemble(stage, &mut self.bodies);
            let list = &self.neighbourhood.list;
            let overlap = assemble(stage, &mut self.bodies, list, &self.warm_starts, &mut self.notes);
            let own = (overlap.deepest, overlap.is_deep || is_ajar);
            let (deepest, is_deep) = self.team().reduce(own, |a, b| (a.0.max(b.0), a.1 || b.1));
            Overlap { deepest, is_deep }
        }))
    }

    /// Solves, and solves again while joints break or contacts turn out to be missing. Also says whether that ended.
    fn solve(&mut self, stage: Stage, report: &mut StepReport) -> Result<(SolveReport, bool), StepError> {
        let mut solves = 0;
        loop {
            let solved = if solves == 0 {
                self.solve_first(stage, report)
            } else {
                self.solve_once(true, stage, report)
            }?;
            solves += 1;
            if self.has_joints(stage.model) {
                let shut = timed(&mut report.seconds.solver, || {
                    self.jointed.shut(stage, &mut self.bodies, &mut self.solver)
                });
                self.agree(shut.map_err(StepError::from))?;
            }
            let may_break = stage.level == Level::Velocity && solves < MAX_SOLVES;
            if may_break && self.break_overloaded(stage.model) {
                continue;
            }
            let missed = timed(&mut report.seconds.collision, || self.add_missed(stage))?;
            if !missed || solves == MAX_SOLVES {
                return Ok((solved, !missed));
            }
        }
    }

    /// Says whether any joint broke.
    fn break_overloaded(&mut self, model: &Model) -> bool {
        let has_broken =
            self.jointed.states.break_overloaded(&model.joints, &mut self.bodies.problem, model.step);
        self.is_so_of_joints(model, has_broken)
    }

    /// Starts again for as long as links turn out to need more inertia.
    fn solve_first(&mut self, stage: Stage, report: &mut StepReport) -> Result<SolveReport, StepError> {
        if !self.has_joints(stage.model) || stage.level == Level::Position {
            return self.solve_once(false, stage, report);
        }
        let mut free = self.bodies.nodes().to_vec();
        for _ in 0..MAX_STIFFENINGS {
            let solved = self.solve_once(false, stage, report)?;
            let is_stiffer = self.jointed.stiffen_further(stage.model, &self.bodies, &mut free);
            if !self.is_so_of_joints(stage.model, is_stiffer) {
                return Ok(solved);
            }
            self.bodies.problem.nodes_mut().copy_from_slice(&free);
            self.jointed.assemble(stage, &mut self.bodies);
        }
        self.solve_once(false, stage, report)
    }

    fn solve_once(
        &mut self,
        resumes: bool,
        stage: Stage,
        report: &mut StepReport,
    ) -> Result<SolveReport, StepError> {
        let solve = if resumes { Solver::resume_across } else { Solver::solve_across };
        let solved = timed(&mut report.seconds.solver, || {
            solve(&mut self.solver, &mut self.bodies.problem, &self.bodies.halo)
        })?;
        report.iterations = report.iterations.saturating_add(solved.iterations());
        if solved.status() == Status::NonFinite { Err(self.stop_wild(stage)) } else { Ok(solved) }
    }

    /// After a solve that overflowed.
    pub(super) fn stop_wild(&mut self, stage: Stage) -> StepError {
        let error = self.not_finite(stage.model, self.bodies.first_wild(DVec3::ZERO), stage.time);
        // It may have been an impulse that overflowed.
        let error =
            error.or_else(|| self.not_finite(stage.model, (self.bodies.len() > 0).then_some(0), stage.time));
        // Results are still to be written, and must hold numbers.
        for node in self.bodies.problem.nodes_mut().iter_mut().filter(|node| is_wild(node, DVec3::ZERO)) {
            *node = at_rest(node);
        }
        error.unwrap_or(StepError::NotFinite { name: String::new(), id: 0, time: stage.time })
    }

    /// If anything bounces, gives the bodies the velocities that they leave with, and returns the nodes
    /// as they arrive.
    fn bounce(
        &mut self,
        stage: Stage,
        free: &[Node],
        report: &mut StepReport,
    ) -> Result<Option<Vec<Node>>, StepError> {
        if !timed(&mut report.seconds.assembly, || {
            prepare_bounces(stage, &mut self.bodies, free, &self.notes)
        }) {
            return Ok(None);
        }
        let arriving = self.bodies.nodes().to_vec();
        let mut solved = self.solve_once(true, stage, report)?;
        while self.break_overloaded(stage.model) {
            solved = self.solve_once(true, stage, report)?;
        }
        (report.residual, report.converged) =
            (report.residual.max(solved.residual()), report.converged && solved.converged());
        Ok(Some(arriving))
    }

    /// Moves deeply overlapping bodies apart and shuts joints that are ajar, and leaves the problem assembled for where they end.
    fn remove_deep_overlap(
        &mut self,
        stage: Stage,
        mut overlap: Overlap,
        report: &mut StepReport,
    ) -> Result<(), StepError> {
        for _ in 0..if self.steps == 0 { FIRST_CORRECTIONS } else { 1 } {
            if !overlap.is_deep {
                break;
            }
            let before = overlap.deepest;
            self.correct_positions(stage, before, report)?;
            overlap = self.detect_and_assemble(stage, report)?;
            if overlap.deepest > PROGRESS * before {
                break;
            }
        }
        Ok(())
    }

    /// A step from rest, with no forces and no friction, of which only the positions are kept.
    fn correct_positions(
        &mut self,
        stage: Stage,
        deepest: f64,
        report: &mut StepReport,
    ) -> Result<(), StepError> {
        let walls = &stage.walls.stopped(stage.model.periodicity);
        let stage = stage.positional(walls, deepest, self.least_radius());
        let stop = |node: &mut Node| std::mem::replace(node, at_rest(node));
        let mut moving: Vec<Node> = self.bodies.problem.nodes_mut().iter_mut().map(stop).collect();
        let solved = self.detect_and_assemble(stage, report).and_then(|_| self.solve(stage, report));
        self.bodies.complete(&mut moving);
        let parting = std::mem::replace(self.bodies.problem.nodes_mut(), moving);
        solved?;
        self.jointed.finish(stage, &self.bodies);
        self.neighbourhood.drift += self.bodies.integrate(stage, Some(&parting));
        self.warm_starts.shaped.gaps_hold = false;
        Ok(())
    }
}

impl<'a> Stage<'a> {
    /// The settings of a position-level solve for overlap this deep, among the same walls standing still.
    pub(super) fn positional(self, walls: &'a Walls, deepest: f64, least_radius: f64) -> Self {
        Self {
            walls,
            level: Level::Position,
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

pub(super) fn at_rest(node: &Node) -> Node {
    node.with_velocity(DVec3::ZERO).with_angular_velocity(DVec3::ZERO)
}
