//! One time step: forces, detect, assemble, solve, integrate.

use conestep_collision::Sphere;
use conestep_math::{DVec3, exp_map};
use conestep_solver::{Node, SolveReport, Solver, Status};
use rayon::prelude::*;

use super::CpuBackend;
use super::assemble::{CONTACT_TOLERANCE, Level, Overlap, Stage, assemble};
use super::bodies::BODIES_PER_TASK;
use super::missed::add_missed;
use super::neighbourhood::LEAST_MARGIN;
use crate::describe::{LIMIT, vector_at};
use crate::kinematic::Walls;
use crate::model::Model;
use crate::report::timed;
use crate::stabilisation::{greater, lesser};
use crate::{StepError, StepReport};

/// A step solves again for missed contacts at most this often, and otherwise ends unconverged.
const MAX_SOLVES: usize = 32;
/// The overlap that a scene starts with gets up to this many position-level solves...
const FIRST_CORRECTIONS: usize = 40;
/// ...for as long as each leaves at most this share of the deepest.
const PROGRESS: f64 = 0.95;
/// Without gravity, the solver's speed scale is this share of the finest tolerance.
const WEIGHTLESS_SHARE: f64 = 0.01;

impl CpuBackend {
    pub(crate) fn step(&mut self, model: &Model, walls: &Walls, time: f64) -> Result<StepReport, StepError> {
        let mut report = StepReport::default();
        let recovery = if self.steps == 0 { model.recovery.at_start() } else { model.recovery };
        let stage =
            Stage { model, walls, recovery, level: Level::Velocity, wall_sweep: self.wall_sweep(walls) };

        timed(&mut report.seconds.integration, || self.apply_forces(model, time))?;
        let overlap = self.detect_and_assemble(stage, LEAST_MARGIN, &mut report)?;
        report.max_overlap = overlap.deepest;
        self.remove_deep_overlap(stage, overlap, time, &mut report)?;
        let fall_speed = model.gravity.length() * model.step;
        let speed_scale =
            if fall_speed > 0.0 { fall_speed } else { WEIGHTLESS_SHARE * self.finest_tolerance(model) };
        self.bodies.problem.set_speed_scale(speed_scale);
        let (solved, complete) = self.solve(stage, time, &mut report)?;
        timed(&mut report.seconds.assembly, || {
            self.warm_starts.save(
                &mut self.bodies,
                &self.wall_contacts,
                walls,
                self.neighbourhood.list.chunk_size(),
            );
        });
        timed(&mut report.seconds.integration, || {
            self.tracker.add(model, &self.bodies, &self.wall_contacts, walls);
            self.integrate(stage);
        });

        self.steps += 1;
        report.candidates = self.bodies.problem.groups().iter().map(|group| group.contacts().len()).sum();
        (report.contacts, report.residual) = (solved.loaded_contacts(), solved.residual());
        report.converged = solved.converged() && complete;
        Ok(report)
    }

    /// The speed tolerance of the smallest body's contacts, m/s.
    fn finest_tolerance(&self, model: &Model) -> f64 {
        let smallest = self.bodies.spheres.iter().map(Sphere::radius).fold(LIMIT, lesser);
        CONTACT_TOLERANCE * 2.0 * smallest / model.step
    }

    fn wall_sweep(&self, walls: &Walls) -> f32 {
        if walls.surfaces.greatest_sweep([DVec3::NEG_ONE, DVec3::ONE]) == 0.0 || self.bodies.len() == 0 {
            return 0.0;
        }
        let bounds = (self.bodies.spheres.par_iter().with_min_len(BODIES_PER_TASK))
            .map(|sphere| [sphere.center(); 2])
            .reduce(|| [DVec3::INFINITY, DVec3::NEG_INFINITY], |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        (walls.surfaces.greatest_sweep(bounds) as f32).next_up()
    }

    /// Gives each body the velocity that it would have without contacts. Nothing changes if that
    /// would be out of bounds for any.
    fn apply_forces(&mut self, model: &Model, time: f64) -> Result<(), StepError> {
        let (kick, middle) = (model.gravity * model.step, time + 0.5 * model.step);
        let mut loaded = std::collections::BTreeMap::new();
        for load in &model.loads {
            if let Some(slot) = self.bodies.slot_of(load.body) {
                let node = loaded.entry(slot).or_insert(self.bodies.nodes()[slot]);
                *node = node
                    .with_velocity(
                        node.velocity() + vector_at(&load.force, middle) * (model.step / node.mass()),
                    )
                    .with_angular_velocity(
                        node.angular_velocity()
                            + vector_at(&load.torque, middle) * (model.step / node.moment()),
                    );
            }
        }
        let wild = loaded.iter().find(|(_, node)| is_wild(node, kick)).map(|(&slot, _)| slot);
        if let Some(slot) = wild.or_else(|| self.first_wild(kick)) {
            return Err(self.not_finite(model, slot, time));
        }
        let nodes = self.bodies.problem.nodes_mut();
        loaded.into_iter().for_each(|(slot, node)| nodes[slot] = node);
        nodes
            .par_iter_mut()
            .with_min_len(BODIES_PER_TASK)
            .for_each(|node| *node = node.with_velocity(node.velocity() + kick));
        Ok(())
    }

    fn first_wild(&self, kick: DVec3) -> Option<usize> {
        let chunks = self.bodies.nodes().par_chunks(BODIES_PER_TASK).enumerate();
        chunks.find_map_first(|(chunk, nodes)| {
            Some(chunk * BODIES_PER_TASK + nodes.iter().position(|node| is_wild(node, kick))?)
        })
    }

    fn not_finite(&self, model: &Model, slot: usize, time: f64) -> StepError {
        let name = model.groups[self.bodies.groups[slot] as usize].name.clone();
        StepError::NotFinite { name, id: self.bodies.ids[slot], time }
    }

    fn detect_and_assemble(
        &mut self,
        stage: Stage,
        least_margin: f64,
        report: &mut StepReport,
    ) -> Result<Overlap, StepError> {
        timed(&mut report.seconds.collision, || {
            self.neighbourhood.prepare(&mut self.bodies, stage.model, least_margin)
        })?;
        let (list, notes) = (&self.neighbourhood.list, &mut self.wall_contacts);
        Ok(timed(&mut report.seconds.assembly, || {
            assemble(stage, &mut self.bodies, list, &self.warm_starts, notes)
        }))
    }

    /// Solves, and solves again while contacts turn out to be missing. Also says whether none is.
    fn solve(
        &mut self,
        stage: Stage,
        time: f64,
        report: &mut StepReport,
    ) -> Result<(SolveReport, bool), StepError> {
        let mut solves = 0;
        loop {
            let solve = if solves == 0 { Solver::solve } else { Solver::resume };
            let solved =
                timed(&mut report.seconds.solver, || solve(&mut self.solver, &mut self.bodies.problem))?;
            report.iterations = report.iterations.saturating_add(solved.iterations());
            solves += 1;
            if solved.status() == Status::NonFinite {
                let error = self.not_finite(stage.model, self.first_wild(DVec3::ZERO).unwrap_or(0), time);
                // Results are still to be written, and must hold numbers.
                for node in
                    self.bodies.problem.nodes_mut().iter_mut().filter(|node| is_wild(node, DVec3::ZERO))
                {
                    *node = at_rest(node);
                }
                return Err(error);
            }
            let look =
                || add_missed(stage, &mut self.bodies, &mut self.neighbourhood, &mut self.wall_contacts);
            let missed = timed(&mut report.seconds.collision, look)?;
            if !missed || solves == MAX_SOLVES {
                return Ok((solved, !missed));
            }
        }
    }

    /// Moves deeply overlapping bodies apart, and leaves the problem assembled for where they end.
    fn remove_deep_overlap(
        &mut self,
        stage: Stage,
        mut overlap: Overlap,
        time: f64,
        report: &mut StepReport,
    ) -> Result<(), StepError> {
        for _ in 0..if self.steps == 0 { FIRST_CORRECTIONS } else { 1 } {
            if !overlap.is_deep {
                break;
            }
            let before = overlap.deepest;
            self.correct_positions(stage, before, time, report)?;
            overlap = self.detect_and_assemble(stage, LEAST_MARGIN, report)?;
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
        time: f64,
        report: &mut StepReport,
    ) -> Result<(), StepError> {
        let walls = &stage.walls.stopped(stage.model.periodicity);
        let stage = Stage { walls, level: Level::Position, wall_sweep: 0.0, ..stage };
        // The velocities are set aside by slot, so the bodies must not be sorted meanwhile.
        let drift = std::mem::replace(&mut self.neighbourhood.drift, 0.0);
        let stop = |node: &mut Node| std::mem::replace(node, at_rest(node));
        let moving: Vec<Node> = self.bodies.problem.nodes_mut().iter_mut().map(stop).collect();
        self.bodies.problem.set_speed_scale(self.finest_tolerance(stage.model));
        let solved = self
            .detect_and_assemble(stage, LEAST_MARGIN + (2.0 * deepest).min(0.25), report)
            .and_then(|_| self.solve(stage, time, report));
        if solved.is_ok() {
            self.integrate(stage);
        }
        *self.bodies.problem.nodes_mut() = moving;
        self.neighbourhood.drift += drift;
        solved.map(drop)
    }

    /// Moves and turns each body by its velocities.
    fn integrate(&mut self, stage: Stage) {
        let (step, periodicity, bodies) = (stage.model.step, stage.model.periodicity, &mut self.bodies);
        let farthest =
            (&mut bodies.spheres, &mut bodies.rotations, &mut bodies.watches, bodies.problem.nodes())
                .into_par_iter()
                .with_min_len(BODIES_PER_TASK)
                .map(|(sphere, rotation, watch, node)| {
                    let travel = node.velocity() * step;
                    let distance = travel.as_vec3().length();
                    *sphere = Sphere::new(periodicity.wrap(sphere.center() + travel), sphere.radius());
                    let turned = exp_map(node.angular_velocity() * step) * *rotation;
                    // One Newton step keeps a quaternion that is all but of unit length there.
                    *rotation = turned * (1.5 - 0.5 * turned.length_squared());
                    watch.moved += travel.as_vec3();
                    // Rounds down, so that even a slow creep towards a distant wall is counted.
                    watch.wall_distance =
                        watch.wall_distance * (1.0 - 2.0 * f32::EPSILON) - (distance + stage.wall_sweep);
                    f64::from(distance / sphere.radius() as f32)
                })
                .reduce(|| 0.0, greater);
        self.neighbourhood.drift += farthest;
    }
}

#[inline]
fn is_wild(node: &Node, kick: DVec3) -> bool {
    let square = (node.velocity() + kick).length_squared() + node.angular_velocity().length_squared();
    !(0.0..=LIMIT * LIMIT).contains(&square)
}

fn at_rest(node: &Node) -> Node {
    node.with_velocity(DVec3::ZERO).with_angular_velocity(DVec3::ZERO)
}
