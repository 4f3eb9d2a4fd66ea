//! One time step on the GPU. It reads as the CPU's does: forces, detect, solve, bounce, integrate.

use std::sync::PoisonError;

use conestep_gpu::engine::{Contact, Detected, Engine, Mechanism, Solved};
use conestep_math::DVec3;
use conestep_solver::SolverSettings;

use super::GpuBackend;
use crate::cpu::{CpuBackend, FIRST_CORRECTIONS, HeldStep, MAX_SOLVES, MAX_STIFFENINGS, PROGRESS};
use crate::kinematic::Walls;
use crate::model::Model;
use crate::report::timed;
use crate::{BodyId, ContactForce, StepError, StepReport};

/// The contacts are solved again at most this often because a joint's row has reached a bound, or left one...
const MAX_PIVOTS: usize = 12;
/// ...which changes a touched body's speed by more than this share of the speed scale.
const AGREEMENT: f64 = 0.05;
/// So many times, all rows that have changed are taken at once. That is quick, but can go round in circles.
const BOLD_PIVOTS: usize = 2;
/// A motor that is taken to hold may drive its body into a wall, which no impulse then stops. So the host looks at the
/// bounds after so many sweeps, and again whenever there have been four times as many.
const FIRST_STINT: u32 = 100;

/// The device's half of a step.
struct Step<'a> {
    engine: &'a mut Engine,
    settings: &'a SolverSettings,
    report: StepReport,
    detected: Detected,
    /// The contacts' impulse and angular impulse on each held body, as last solved.
    impulses: Vec<[DVec3; 2]>,
}

impl GpuBackend {
    pub(crate) fn step(
        &mut self,
        host: &mut CpuBackend,
        model: &Model,
        walls: &Walls,
        time: f64,
    ) -> Result<StepReport, StepError> {
        self.health()?;
        let records = host.network_mut().is_some();
        let engine = self.engine.get_mut().unwrap_or_else(PoisonError::into_inner);
        let impulses = std::mem::take(&mut self.impulses);
        let (report, detected) = Default::default();
        let mut step = Step { engine, settings: self.solver.settings(), report, detected, impulses };

        let mut held = timed(&mut step.report.seconds.integration, || {
            step.engine.apply_forces(&model.load_impulses(time).collect::<Vec<_>>());
            HeldStep::begin(host, (model, walls), time, self.scales.least_radius)
        })?;
        step.detect(&mut held)?;
        step.report.max_overlap = step.detected.deepest;
        step.remove_deep_overlap(&mut held)?;
        let (solved, is_complete) = step.solve(&mut held)?;
        (step.report.candidates, step.report.contacts) = (step.detected.contacts, solved.loaded);
        (step.report.residual, step.report.converged) = (solved.residual, held.check()? && is_complete);
        step.engine.remember();
        if model.uses.restitution {
            step.bounce(&mut held)?;
        }
        let Step { engine, mut report, .. } = step;
        let contacts = timed(&mut report.seconds.integration, || {
            let contacts = if records { engine.contacts()? } else { Vec::new() };
            self.greatest_speeds = engine.integrate()?;
            report.max_joint_gap = held.finish();
            Ok::<_, StepError>(contacts)
        })?;
        if let Some(network) = host.network_mut() {
            *network = contacts.iter().map(|contact| force_of(contact, model, walls)).collect();
        }
        self.impulses = step.impulses;
        Ok(report)
    }

    /// Whether the last step was the first in which the device lost a point of contact.
    pub(crate) fn has_become_crowded(&mut self) -> bool {
        self.engine_mut().take_crowded() > 0 && !std::mem::replace(&mut self.has_warned_of_crowding, true)
    }
}

impl Step<'_> {
    fn detect(&mut self, held: &mut HeldStep) -> Result<(), StepError> {
        let is_ajar = timed(&mut self.report.seconds.assembly, || {
            let is_ajar = held.assemble();
            // At position level the device keeps the free motions, and takes only the rest for granted.
            if !held.is_positional() {
                self.engine.set_held(&held.held());
            }
            is_ajar
        });
        self.detected = timed(&mut self.report.seconds.collision, || self.engine.detect(&held.goal()))?;
        self.detected.is_deep |= is_ajar;
        Ok(())
    }

    fn remove_deep_overlap(&mut self, held: &mut HeldStep) -> Result<(), StepError> {
        for _ in 0..if held.is_first() { FIRST_CORRECTIONS } else { 1 } {
            if !self.detected.is_deep {
                break;
            }
            let (before, impulses) = (self.detected.deepest, std::mem::take(&mut self.impulses));
            held.correct_positions(before, |held| {
                self.detect(held)?;
                self.solve(held)?;
                Ok(self.engine.integrate().map(drop)?)
            })?;
            self.impulses = impulses;
            self.detect(held)?;
            if self.detected.deepest > PROGRESS * before {
                break;
            }
        }
        Ok(())
    }

    /// Solves, and solves again while links need more inertia, joints break or contacts turn out to be missing. Also
    /// says whether that ended, and converged.
    fn solve(&mut self, held: &mut HeldStep) -> Result<(Solved, bool), StepError> {
        let (mut solves, mut stiffenings) = (0, 0);
        loop {
            let (solved, has_converged) = self.solve_once(held, solves > 0)?;
            if solves == 0 && stiffenings < MAX_STIFFENINGS && !held.is_positional() && held.stiffen_further()
            {
                stiffenings += 1;
                self.engine.set_held(&held.held());
                continue;
            }
            solves += 1;
            timed(&mut self.report.seconds.solver, || held.shut())?;
            if !held.is_positional() && solves < MAX_SOLVES && held.break_overloaded() {
                continue;
            }
            self.engine.set_held_solved(&held.held());
            let missed = timed(&mut self.report.seconds.collision, || self.engine.misses_contacts())?;
            if !missed || solves == MAX_SOLVES {
                return Ok((solved, has_converged && !missed));
            }
            self.detected = timed(&mut self.report.seconds.collision, || self.engine.add_missed())?;
        }
    }

    /// Solves the contacts and the joints together. Also says whether that converged.
    fn solve_once(&mut self, held: &mut HeldStep, resumes: bool) -> Result<(Solved, bool), StepError> {
        let Self { engine, settings, report, detected, impulses } = self;
        let (are_touched, goal) =
            (&detected.are_touched, if settings.tolerance() > 0.0 { settings.tolerance() } else { 1.0 });
        impulses.resize(are_touched.len(), [DVec3::ZERO; 2]);
        impulses.iter_mut().zip(are_touched).filter(|it| !it.1).for_each(|it| *it.0 = [DVec3::ZERO; 2]);
        timed(&mut report.seconds.solver, || {
            // The last impulses tell which rows will be at their bounds.
            let mut holds = held.solve_under(impulses)?;
            let (most, allowed) =
                (settings.max_iterations_for(detected.contacts), goal * AGREEMENT * held.speed_scale());
            let (mut pivots, mut swept) = (0, 0u32);
            loop {
                let mechanisms = held.mechanisms(are_touched, impulses)?;
                let stint = if mechanisms.is_empty() {
                    most
                } else {
                    FIRST_STINT.max(swept.saturating_mul(3)).min(most - swept)
                };
                let (solved, before) =
                    (engine.solve(&mechanisms, resumes || pivots > 0 || swept > 0, stint)?, impulses.clone());
                report.iterations = report.iterations.saturating_add(solved.sweeps);
                let bodies = mechanisms.iter().flat_map(|mechanism| &mechanism.bodies);
                bodies.zip(&solved.impulses).for_each(|(&body, &sums)| impulses[body] = sums);
                if !mechanisms.is_empty() {
                    holds = held.solve_under(impulses)?;
                }
                let agrees = held.disagreement(&mechanisms, impulses) <= allowed;
                (pivots, swept) = if agrees { (pivots, swept + stint) } else { (pivots + 1, 0) };
                if pivots == MAX_PIVOTS
                    || (agrees && (swept == most || solved.residual <= settings.tolerance()))
                {
                    let has_converged = holds && agrees && solved.residual <= goal;
                    return Ok((solved, has_converged));
                } else if !agrees && (pivots > BOLD_PIVOTS || solved.residual > goal) {
                    holds = go_back_to_first_change(held, (&mechanisms, allowed), before, impulses)?;
                }
            }
        })
    }

    fn bounce(&mut self, held: &mut HeldStep) -> Result<(), StepError> {
        if !timed(&mut self.report.seconds.assembly, || self.engine.prepare_bounces())? {
            return Ok(());
        }
        held.arrive();
        let (mut solved, mut has_converged) = self.solve_once(held, true)?;
        while held.break_overloaded() {
            (solved, has_converged) = self.solve_once(held, true)?;
        }
        self.engine.set_held_solved(&held.held());
        self.report.residual = self.report.residual.max(solved.residual);
        self.report.converged &= has_converged;
        Ok(())
    }
}

/// The mechanisms held under the impulses `before`, and miss by more than the `allowed` speed under those `after`. Moves
/// the second to just past the first row that changes on the way between, and solves the joints there. Says whether they
/// held.
fn go_back_to_first_change(
    held: &mut HeldStep,
    (mechanisms, allowed): (&[Mechanism], f64),
    mut before: Vec<[DVec3; 2]>,
    after: &mut Vec<[DVec3; 2]>,
) -> Result<bool, StepError> {
    const MAX_HALVINGS: usize = 40;
    let mut missed = held.disagreement(mechanisms, after);
    for _ in 0..MAX_HALVINGS {
        if missed <= 2.0 * allowed {
            break;
        }
        let middle: Vec<_> =
            before.iter().zip(&*after).map(|(a, b)| [0, 1].map(|it| a[it].midpoint(b[it]))).collect();
        held.solve_under(&middle)?;
        match held.disagreement(mechanisms, &middle) {
            there if there > allowed => (*after, missed) = (middle, there),
            _ => before = middle,
        }
    }
    held.solve_under(after)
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
