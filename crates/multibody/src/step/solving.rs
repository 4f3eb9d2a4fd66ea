//! Finds a step's impulses, in stints between which masses are scaled and limits raised.

use conestep_solver::{Method, SolverSettings, Stint};

use super::{Attempt, MOST_HALVINGS, Readings, Solved, Stages, Stop};

/// A step solves again for missed contacts at most this often, and otherwise ends unconverged.
const MAX_SOLVES: usize = 32;
/// It starts again with stiffer links at most this often.
const MAX_STIFFENINGS: usize = 12;
/// A solve resumes with higher limits at most this often.
const MAX_RAISES: usize = 6;
/// The sweeps of a solve's stints, before the last one, which has all that are left.
const STINTS: [u32; 4] = [100, 100, 200, 200];
/// From this stint on, a solve that adds energy is not waited for.
const STINT_OF_ENERGY: usize = 2;
/// This one goes without the coarse correction.
const PLAIN_STINT: usize = 3;
/// From this stint on, bounces are taken to be wedged.
const STINT_OF_WEDGES: usize = 1;
/// From this stint on, fixed walls are taken to pinch as well.
const STINT_OF_FIXED_WALLS: usize = 2;
/// All solves of one part of a step take at most this many times the greatest number of sweeps of one.
const SOLVES_WORTH: u32 = 16;

/// What a solve is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Positions,
    Velocities,
    Bounces,
}

/// Whether the step may be eased, by scaled masses and by cuts. The other methods are there to be studied as they are, and
/// so is a fixed number of sweeps.
pub(super) fn may_ease(settings: &SolverSettings) -> bool {
    matches!(settings.method(), Method::Auto | Method::Sweeps) && settings.tolerance() > 0.0
}

impl Attempt<'_> {
    /// Solves, and solves again while links need more inertia, joints break or contacts turn out to be missing.
    pub(super) fn solve(&mut self, stages: &mut dyn Stages, purpose: Purpose) -> Result<Solved, Stop> {
        if self.control.scaling.factor > 0.0 {
            stages.scale_masses(self.control.scaling.factor);
        }
        let mut solved = self.converge(stages, purpose, false)?;
        for _ in 0..if purpose == Purpose::Positions { 0 } else { MAX_STIFFENINGS } {
            if !stages.stiffen_links() {
                break;
            }
            solved = self.converge(stages, purpose, false)?;
        }
        for solves in 1..=MAX_SOLVES {
            // Bodies that a bad solve has thrown would each meet thousands of others.
            if !self.judge_solve(stages, purpose, solved)? {
                break;
            }
            stages.shut_joints()?;
            let is_last = solves == MAX_SOLVES || self.sweeps_left(stages) == 0;
            let has_broken = purpose == Purpose::Velocities && !is_last && stages.break_joints();
            if !(has_broken || stages.add_missed()?) {
                return Ok(solved);
            } else if is_last {
                break;
            }
            solved = self.converge(stages, purpose, true)?;
        }
        Ok(Solved { converged: false, ..solved })
    }

    /// Finds the velocities that the bodies leave with.
    pub(super) fn bounce(&mut self, stages: &mut dyn Stages) -> Result<Solved, Stop> {
        let mut solved = self.converge(stages, Purpose::Bounces, true)?;
        while stages.break_joints() {
            solved = self.converge(stages, Purpose::Bounces, true)?;
        }
        Ok(solved)
    }

    fn sweeps_left(&self, stages: &mut dyn Stages) -> u32 {
        let most = stages.settings().max_iterations_for(0).saturating_mul(SOLVES_WORTH);
        // Each round of a world's first step removes some of the overlap that it was built with.
        if stages.is_first() { most } else { most.saturating_sub(stages.report().iterations) }
    }

    /// One solve of the present contacts. It leaves its readings, if it needed any.
    fn converge(
        &mut self,
        stages: &mut dyn Stages,
        purpose: Purpose,
        mut resumes: bool,
    ) -> Result<Solved, Stop> {
        let settings = stages.settings();
        let stints = if may_ease(settings) && self.may_scale { &STINTS[..] } else { &[] };
        let mut left = if settings.has_max_iterations() { settings.max_iterations() } else { u32::MAX };
        let is_fixed = settings.tolerance() == 0.0;
        // Elastic approaches are smaller than the error that an eased test would leave.
        let (is_rigid, mut is_hopeless) = (!stages.model().uses.elasticity, false);
        let (mut number, mut raises, mut sweeps) = (0, 0, 0);
        // By the time of the bounces the step can no longer be undone.
        let interrupt = (purpose != Purpose::Bounces).then_some(self.interrupt);
        loop {
            let stint = stints.get(number).map_or(left, |&stint| left.min(stint));
            if purpose == Purpose::Bounces && number >= STINT_OF_WEDGES {
                stages.limit(&self.control.limits.for_wedges());
            } else if self.has_limits(stages) && purpose != Purpose::Positions {
                stages.limit(&self.control.limits);
            }
            let effort = Stint::new(stint, stint == left)
                .with_plain_sweeps(number == PLAIN_STINT && stint < left)
                .with_relaxed_friction(number == STINTS.len() && is_hopeless)
                .with_scaled_masses(
                    self.control.scaling.factor > 0.0 && self.control.scaling.is_felt && is_rigid,
                );
            let solved = stages.solve(resumes, effort, interrupt)?;
            (resumes, sweeps, self.readings) = (true, sweeps + solved.sweeps, None);
            is_hopeless = self.halvings == MOST_HALVINGS && solved.leaves_overlap();
            if purpose == Purpose::Velocities {
                self.busiest = self.busiest.max(sweeps);
            }
            if (!solved.converged || is_fixed)
                && interrupt.is_some_and(|it| stages.team().any(it.is_raised()))
            {
                return Err(self.interrupted(stages));
            }
            let are_raised = purpose != Purpose::Positions && self.follow_loads(stages, solved)?;
            if solved.converged && are_raised && purpose == Purpose::Velocities && raises < MAX_RAISES {
                raises += 1;
            } else if solved.converged || solved.has_conflict || stint == left {
                return Ok(solved);
            } else if number >= STINT_OF_ENERGY
                && purpose == Purpose::Velocities
                && self.may_cut()
                && self.readings.is_some_and(|it| it.has_gained_energy())
            {
                return Err(Stop::Cut);
            } else {
                (number, left) = (number + 1, left - stint);
                self.control.limits.at_fixed |=
                    number >= STINT_OF_FIXED_WALLS && purpose == Purpose::Velocities;
            }
            // A mechanism's short steps go by the grains' own masses, so the long one must as well.
            if purpose == Purpose::Velocities && !solved.converged && stages.model().substeps == 1 {
                self.control.scaling.leap();
                stages.weigh(1.0);
                stages.scale_masses(self.control.scaling.factor);
            }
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
        let readings: Readings =
            stages.read(&self.control.limits, (!solved.converged).then_some(f64::INFINITY))?;
        self.control.scaling.note(&readings, readings.load(stages.model().gravity.length()));
        let limits = self.control.limits.after(&readings, stages.model(), stages.speed_scale());
        let are_raised = self.control.limits.are_too_low(&limits, &readings);
        (self.readings, self.next_limits) = (Some(readings), Some(limits));
        if are_raised || !solved.converged && readings.pinched == 0 {
            self.control.limits = limits;
        }
        Ok(are_raised)
    }
}
