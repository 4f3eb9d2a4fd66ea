//! The stages of [a step](crate::step) on a GPU.

use std::sync::PoisonError;

use conestep_cluster::Team;
use conestep_collision::SurfaceQuery;
use conestep_gpu::engine::{self, BodyPush, Contact, Detected, Engine};
use conestep_math::DVec3;
use conestep_solver::{Interrupt, SolverSettings, Stint};

use super::GpuBackend;
use super::host::HeldStep;
use crate::cpu::CpuBackend;
use crate::model::Model;
use crate::model::merged_links::Push;
use crate::report::timed;
use crate::step::{Among, Attempt, Limits, Overlap, Readings, Solved, Stages, Stop};
use crate::walls::Walls;
use crate::{BodyId, ContactForce, StepError, StepReport};

/// The device's half of a step.
pub(super) struct Device<'a> {
    pub(super) engine: &'a mut Engine,
    pub(super) settings: &'a SolverSettings,
    pub(super) report: &'a mut StepReport,
    pub(super) detected: Detected,
    /// Those that the contacts were last given.
    pub(super) limits: Option<engine::Limits>,
    /// The contacts' impulse and angular impulse on each held body, as last solved.
    pub(super) impulses: &'a mut Vec<[DVec3; 2]>,
}

struct GpuStages<'a, 'device, 'held> {
    device: &'a mut Device<'device>,
    held: &'a mut HeldStep<'held>,
    /// Along each axis at the end of the step, in a periodic box, m/s.
    greatest_speeds: DVec3,
}

impl GpuBackend {
    pub fn step(
        &mut self,
        host: &mut CpuBackend,
        (model, walls): (&Model, &Walls),
        time: f64,
        attempt: Attempt,
        report: &mut StepReport,
    ) -> Result<(), Stop> {
        self.health()?;
        let engine = self.engine.get_mut().unwrap_or_else(PoisonError::into_inner);
        let detected = Detected::default();
        let (settings, impulses) = (self.solver.settings(), &mut self.impulses);
        let mut stages = GpuStages {
            device: &mut Device { engine, settings, report, detected, limits: None, impulses },
            held: &mut HeldStep::new(host, (model, walls), time, self.scales.least_radius),
            greatest_speeds: DVec3::ZERO,
        };
        attempt.take(&mut stages)?;
        self.greatest_speeds = stages.greatest_speeds;
        Ok(())
    }

    /// Whether the last step was the first in which the device lost a point of contact.
    pub fn has_become_crowded(&mut self) -> bool {
        self.engine_mut().take_crowded() > 0 && !std::mem::replace(&mut self.has_warned_of_crowding, true)
    }
}

impl Stages for GpuStages<'_, '_, '_> {
    fn report(&mut self) -> &mut StepReport {
        self.device.report
    }

    fn is_first(&self) -> bool {
        self.held.is_first()
    }

    fn model(&self) -> &Model {
        self.held.world().0
    }

    fn settings(&self) -> &SolverSettings {
        self.device.settings
    }

    fn team(&self) -> &Team {
        self.held.host().team()
    }

    fn time(&self) -> f64 {
        self.held.time()
    }

    fn speed_scale(&self) -> f64 {
        self.held.speed_scale()
    }

    fn least_radius(&self) -> f64 {
        self.held.least_radius
    }

    fn apply_forces(&mut self) -> Result<(), StepError> {
        timed(&mut self.device.report.seconds.integration, || {
            self.device.engine.apply_forces(&self.held.load_impulses());
            self.held.apply_forces()
        })
    }

    fn detect(&mut self) -> Result<Overlap, StepError> {
        let Device { engine, report, detected, .. } = self.device;
        let has_drifted = timed(&mut report.seconds.assembly, || {
            let has_drifted = self.held.assemble();
            // A position-level solve starts from rest, so the device keeps the free motions that it has.
            if !self.held.is_positional() {
                engine.set_held(&self.held.held());
            }
            has_drifted
        });
        *detected = timed(&mut report.seconds.collision, || engine.detect(&self.held.goal()))?;
        Ok(Overlap { deepest: detected.deepest, is_deep: detected.is_deep || has_drifted })
    }

    fn correct_positions(
        &mut self,
        deepest: f64,
        solve: &mut dyn FnMut(&mut dyn Stages) -> Result<bool, Stop>,
    ) -> Result<(), Stop> {
        let (impulses, device) = (std::mem::take(self.device.impulses), &mut *self.device);
        let corrected = self.held.correct_positions(deepest, |held| {
            let is_kept = solve(&mut GpuStages { device, held, greatest_speeds: DVec3::ZERO })?;
            if is_kept {
                device.engine.integrate()?;
            }
            Ok(is_kept)
        });
        *device.impulses = impulses;
        corrected
    }

    fn scale_masses(&mut self, factor: f64, among: Among) {
        self.device.engine.scale_masses(factor, among == Among::All);
        // In a position-level solve the device keeps the free motions that it has.
        if !self.held.is_positional() {
            self.held.scale_masses(factor, among);
            self.device.engine.set_held(&self.held.held());
        }
    }

    fn limit(&mut self, &Limits { stresses, least_forces, acceleration, ceiling, at_fixed, .. }: &Limits) {
        let limits = engine::Limits { stresses, least_forces, acceleration, ceiling, at_fixed };
        self.device.engine.limit(self.device.limits.insert(limits));
    }

    fn strike(&mut self) -> Result<(), StepError> {
        let mut seconds = self.device.report.seconds.solver;
        let struck = timed(&mut seconds, || self.device.strike(self.held));
        self.device.report.seconds.solver = seconds;
        struck
    }

    fn solve(&mut self, resumes: bool, stint: Stint, interrupt: &Interrupt) -> Result<Solved, StepError> {
        self.device.solve(self.held, resumes, (stint, interrupt))
    }

    fn read(&mut self, _: &Limits, strong: Option<f64>) -> Result<Readings, StepError> {
        let Device { engine, report, .. } = self.device;
        let read = timed(&mut report.seconds.assembly, || engine.read(strong.unwrap_or(f64::INFINITY)))?;
        let [pressed, pinched, yielding, strong] = read.counts;
        Ok(Readings {
            mass: read.mass,
            heaviest: read.heaviest,
            fastest: read.fastest,
            gained_travel: read.gained_travel,
            kinetic_energy: read.kinetic_energy,
            inertial_force: read.inertial_force,
            scaled_force: read.scaled_force,
            wall_force: read.wall_force,
            pressed,
            log_stress: read.log_stress,
            pinched,
            pinch_force: read.pinch_force,
            yielding,
            added_energy: read.added_energy,
            closing: read.closing,
            strong,
            applied: self.held.applied_loads(),
        })
    }

    fn weigh(&mut self, kept: f32) {
        self.device.engine.weigh(kept);
        self.held.weigh(self.device.impulses, kept);
    }

    fn mark_yields(&mut self, _: &Limits) -> Result<Vec<u64>, StepError> {
        Ok(self.device.engine.mark_yields()?)
    }

    fn has_dents(&self) -> bool {
        self.device.engine.has_dents()
    }

    fn contacts(&mut self) -> Result<Vec<ContactForce>, StepError> {
        let (model, walls) = self.held.world();
        Ok(self.device.engine.contacts()?.iter().map(|contact| force_of(contact, model, walls)).collect())
    }

    fn group_of(&mut self, id: u64) -> Result<Option<u32>, StepError> {
        Ok(self.device.engine.snapshot()?.wait()?.iter().find(|body| body.id == id).map(|body| body.group))
    }

    fn stiffest_link(&self) -> Option<(usize, f64)> {
        self.held.host().stiffest_link(self.model())
    }

    fn stalled_motor(&self) -> Option<usize> {
        self.held.host().stalled_motor(self.model())
    }

    fn stiffen_links(&mut self) -> bool {
        let is_stiffer = self.held.stiffen_further();
        if is_stiffer {
            self.device.engine.set_held(&self.held.held());
        }
        is_stiffer
    }

    fn shut_joints(&mut self) -> Result<(), StepError> {
        timed(&mut self.device.report.seconds.solver, || self.held.shut())
    }

    fn break_joints(&mut self) -> bool {
        self.held.break_overloaded()
    }

    fn add_missed(&mut self) -> Result<bool, StepError> {
        let Device { engine, report, detected, .. } = self.device;
        engine.set_held_solved(&self.held.held());
        timed(&mut report.seconds.collision, || {
            let has_missed = engine.misses_contacts(true)?;
            if has_missed {
                *detected = engine.add_missed()?;
            }
            Ok(has_missed)
        })
    }

    fn turn_too_far(&self) -> bool {
        self.device.engine.turn_too_far()
    }

    fn check_joints(&mut self) -> Result<bool, StepError> {
        self.held.check()
    }

    fn keep_impulses(&mut self) {
        self.device.report.candidates = self.device.detected.contacts;
        self.device.engine.remember();
    }

    fn integrate(&mut self) -> Result<(), StepError> {
        let (Device { engine, report, .. }, (model, walls)) = (&mut *self.device, self.held.world());
        timed(&mut report.seconds.integration, || {
            engine.rebound();
            if self.held.rebound() {
                engine.set_held_solved(&self.held.held());
            }
            if let Some(network) = self.held.network_mut() {
                *network = engine.contacts()?.iter().map(|contact| force_of(contact, model, walls)).collect();
            }
            let mut query = SurfaceQuery::default();
            for listed in engine.pushes_on_merged()? {
                let ascribed = model.merged_links.ascribe(&push_of(&listed, walls), &mut query);
                ascribed.into_iter().for_each(|(key, impulses)| self.held.add_tracked(key, impulses));
            }
            let moved = engine.integrate()?;
            self.greatest_speeds = moved.greatest_speeds;
            moved.tracked.into_iter().for_each(|(group, impulses)| self.held.add_tracked(group, impulses));
            report.max_joint_gap = self.held.finish();
            Ok(())
        })
    }
}

fn push_of(&BodyPush { group, rotation, lever, outward, impulses }: &BodyPush, walls: &Walls) -> Push {
    let rotation = walls.mover(group as usize, 0.0).map_or(rotation, |wall| wall.rotation);
    Push { body: group, rotation, lever, outward, impulses }
}

fn force_of(contact: &Contact, model: &Model, walls: &Walls) -> ContactForce {
    ContactForce {
        bodies: contact.bodies.map(BodyId),
        point: contact.point,
        normal: contact.normal.as_vec3(),
        force: contact.impulse / model.step,
        levers: contact.levers,
        wall_feature: contact.wall.map(|[surface, feature]| [walls.owners[surface as usize].part, feature]),
    }
}
