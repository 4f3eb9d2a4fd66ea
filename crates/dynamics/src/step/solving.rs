//! Finds a step's impulses, in stints between which masses are scaled and limits raised.

use conestep_solver::{Method, SolverSettings, Stint};

use super::{Among, Attempt, FIRST_CORRECTIONS, MOST_HALVINGS, Readings, Solved, Stages, Stop};
use crate::StepError;

/// A step solves again for missed contacts at most this often, and otherwise ends unconverged.
const MAX_SOLVES: usize = 32;
/// It starts again with stiffer links at most this often.
const MAX_STIFFENINGS: usize = 12;
/// A solve resumes with higher limits at most this often.
const MAX_RAISES: usize = 6;
/// Once one part of a step has taken this many times the sweeps that a solve may, it solves nothing again.
const SOLVES_WORTH: u32 = 16;

/// The coarse correction speeds up a deep bed, but can keep one that slides from settling. So a stint that leaves more
/// than this share of the residual turns it off, or on again. If that ends the solve, it stays off for so many steps.
const STALLED: f64 = 0.5;
const PLAIN_STEPS: u32 = 32;
/// While masses are scaled, the rms error in a step may be this share of the smallest diameter. Judged by gravity alone,
/// a bed of fine grains would creep under its load, and be a tenth too weak.
const SCALED_ERROR: f64 = 2e-4;

/// What is tried in one stint of a solve. The later ones go farther.
struct Remedy {
    sweeps: u32,
    /// Fixed walls are taken to pinch, and a solve that still adds energy at the end is not waited for.
    is_late: bool,
    /// Masses that were first scaled in this solve ease its test too. Sooner, a load that is new would sink in.
    eases_at_once: bool,
}

/// The last has all the sweeps that are left.
const REMEDIES: [Remedy; 5] = [
    Remedy { sweeps: 100, is_late: false, eases_at_once: false },
    Remedy { sweeps: 100, is_late: false, eases_at_once: false },
    Remedy { sweeps: 200, is_late: true, eases_at_once: false },
    Remedy { sweeps: 200, is_late: true, eases_at_once: true },
    Remedy { sweeps: u32::MAX, is_late: true, eases_at_once: true },
];
/// For a solve that is taken as it comes.
const NO_REMEDY: [Remedy; 1] = [Remedy { sweeps: u32::MAX, ..REMEDIES[0] }];

/// What a solve is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Positions,
    Velocities,
}

/// Whether the solver's failure to converge is to be mended, by scaled masses and by cuts. The other methods are there to
/// be studied as they are, and so is a fixed number of sweeps.
pub(super) fn wants_remedies(settings: &SolverSettings) -> bool {
    matches!(settings.method(), Method::Auto | Method::Sweeps) && settings.tolerance() > 0.0
}

fn is_spent(stages: &mut dyn Stages) -> bool {
    // Each round of a world's first step removes some of the overlap that it was built with.
    let rounds = if stages.is_first() { FIRST_CORRECTIONS } else { 1 };
    let most = stages.settings().max_iterations_for(0).saturating_mul(rounds * SOLVES_WORTH);
    stages.report().iterations >= most
}

impl Attempt<'_> {
    /// Solves, and solves again while links need more inertia, joints break or contacts turn out to be missing.
    pub(super) fn solve(&mut self, stages: &mut dyn Stages, purpose: Purpose) -> Result<Solved, Stop> {
        if self.control.scaling.factor > 0.0 {
            stages.scale_masses(self.control.scaling.factor, Among::All);
        }
        let mut solved = self.start(stages, purpose)?;
        for _ in 0..if purpose == Purpose::Positions { 0 } else { MAX_STIFFENINGS } {
            if is_spent(stages) || !stages.stiffen_links() {
                break;
            }
            solved = self.start(stages, purpose)?;
        }
        for solves in 1..=MAX_SOLVES {
            // Bodies that a bad solve has thrown would each meet thousands of others.
            if !self.judge_solve(stages, purpose, solved)? {
                break;
            }
            stages.shut_joints()?;
            let is_last = solves == MAX_SOLVES || is_spent(stages);
            let has_broken = purpose == Purpose::Velocities && !is_last && stages.break_joints();
            let has_changed = has_broken || stages.add_missed()?;
            if purpose == Purpose::Velocities {
                self.judge_turning(stages)?;
            }
            if !has_changed {
                return Ok(solved);
            } else if is_last {
                break;
            }
            solved = self.converge(stages, purpose, true)?;
        }
        Ok(Solved { converged: false, ..solved })
    }

    /// Strikes the blows and solves, from the free velocities.
    fn start(&mut self, stages: &mut dyn Stages, purpose: Purpose) -> Result<Solved, Stop> {
        if purpose == Purpose::Velocities && stages.model().uses.blows {
            if self.has_limits(stages) {
                stages.limit(&self.control.limits);
            }
            stages.strike()?;
        }
        self.converge(stages, purpose, false)
    }

    /// One solve of the present contacts. It leaves its readings, if it needed any.
    fn converge(
        &mut self,
        stages: &mut dyn Stages,
        purpose: Purpose,
        mut resumes: bool,
    ) -> Result<Solved, Stop> {
        let settings = stages.settings();
        let mut remedies =
            if wants_remedies(settings) && !self.is_short { &REMEDIES[..] } else { &NO_REMEDY };
        let (mut left, is_fixed) = (settings.max_iterations_for(0), settings.tolerance() == 0.0);
        let (mut raises, mut sweeps, mut is_hopeless) = (0, 0, false);
        let (is_of_velocities, was_scaled) =
            (purpose == Purpose::Velocities, self.control.scaling.is_at_work());
        let (mut is_plain, mut residual) = (self.control.plain_steps > 0, f64::INFINITY);
        loop {
            let (remedy, later) = (&remedies[0], &remedies[1..]);
            self.control.limits.at_fixed |= remedy.is_late && is_of_velocities;
            if self.has_limits(stages) && purpose != Purpose::Positions {
                stages.limit(&self.control.limits);
            }
            let is_eased = self.control.scaling.is_at_work() && (was_scaled || remedy.eases_at_once);
            let error = || SCALED_ERROR * 2.0 * stages.least_radius() / stages.model().step;
            let stint = Stint::new(remedy.sweeps, left)
                .with_plain_sweeps(is_plain)
                .with_relaxed_friction(later.is_empty() && is_hopeless)
                // Elastic approaches are smaller than the error that the test for scaled masses would leave.
                .with_scaled_masses((is_eased && !stages.model().uses.elasticity).then(error));
            let before = stages.report().iterations;
            let solved = stages.solve(resumes, stint, self.interrupt)?;
            let taken = stages.report().iterations - before;
            left = left.saturating_sub(if solved.converged { taken } else { taken.max(stint.sweeps()) });
            (resumes, sweeps, self.readings) = (true, sweeps + solved.sweeps, None);
            if is_of_velocities {
                self.busiest = self.busiest.max(sweeps);
            }
            if (!solved.converged || is_fixed) && stages.team().any(self.interrupt.is_raised()) {
                return Err(Stop::Fail(StepError::Interrupted { time: stages.time() }));
            }
            let are_raised = purpose != Purpose::Positions && self.follow_loads(stages, solved)?;
            is_hopeless = self.halvings == MOST_HALVINGS && self.leaves_overlap(solved);
            if solved.converged && is_of_velocities && is_plain != (self.control.plain_steps > 0) {
                self.control.plain_steps = if is_plain { PLAIN_STEPS } else { 0 };
            }
            if solved.converged && are_raised && is_of_velocities && raises < MAX_RAISES && left > 0 {
                raises += 1;
                continue;
            } else if solved.converged || solved.has_conflict || left == 0 {
                return Ok(solved);
            }
            let has_gained_energy = self.readings.is_some_and(|it| it.has_gained_energy());
            if is_of_velocities && remedy.is_late && has_gained_energy && self.may_cut() {
                return Err(Stop::Cut);
            }
            // A mechanism's short steps go by the grains' own masses, so the long one must as well.
            if is_of_velocities && stages.model().substeps == 1 {
                self.control.scaling.leap();
                stages.weigh(1.0);
                stages.scale_masses(self.control.scaling.factor, Among::All);
            }
            is_plain ^= solved.residual > STALLED * residual;
            (remedies, residual) = (later, solved.residual);
        }
    }

    pub(super) fn has_limits(&self, stages: &dyn Stages) -> bool {
        stages.model().uses.machines || stages.model().uses.crushing || self.control.limits.at_fixed
    }

    /// Reads the last solve if anything depends on it, and sets the limits by it. Says whether contacts yield that
    /// should not by the new limits.
    fn follow_loads(&mut self, stages: &mut dyn Stages, solved: Solved) -> Result<bool, Stop> {
        if solved.converged && !self.has_limits(stages) && self.control.scaling.factor == 0.0 {
            return Ok(false);
        }
        let is_thorough = !solved.converged || stages.model().uses.elasticity;
        let readings: Readings = stages.read(&self.control.limits, is_thorough.then_some(f64::INFINITY))?;
        self.control.scaling.note(&readings, readings.load(stages.model().gravity.length()));
        let (model, speed_scale) = (stages.model(), stages.speed_scale());
        let pull = if model.uses.cohesion { model.laws.strongest_pull(stages.least_radius()) } else { 0.0 };
        let limits = self.control.limits.after(&readings, model, speed_scale, pull);
        let are_raised = self.control.limits.are_too_low(&limits, &readings);
        (self.readings, self.next_limits) = (Some(readings), Some(limits));
        if are_raised || !solved.converged && readings.pinched == 0 {
            self.control.limits = limits;
        }
        Ok(are_raised)
    }
}
