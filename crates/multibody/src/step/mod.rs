//! One time step, on any backend: forces, detect, remove deep overlap, solve, bounce, integrate.

mod stages;

pub(crate) use stages::{Overlap, Solved, Stages};

use crate::{StepError, StepReport};

/// A step solves again for missed contacts at most this often, and otherwise ends unconverged.
const MAX_SOLVES: usize = 32;
/// It starts again with stiffer links at most this often.
const MAX_STIFFENINGS: usize = 12;
/// The overlap that a scene starts with gets up to this many position-level solves...
const FIRST_CORRECTIONS: usize = 40;
/// ...for as long as each leaves at most this share of the deepest.
const PROGRESS: f64 = 0.95;

pub(crate) fn take(stages: &mut dyn Stages) -> Result<StepReport, StepError> {
    stages.apply_forces()?;
    let overlap = stages.detect()?;
    remove_deep_overlap(stages, overlap)?;
    let mut solved = solve(stages)?;
    solved.converged &= stages.check_joints()?;
    stages.keep_impulses();
    if stages.prepare_bounces()? {
        let bounced = bounce(stages)?;
        solved.residual = solved.residual.max(bounced.residual);
        solved.converged &= bounced.converged;
    }
    stages.integrate()?;
    let Solved { converged, residual, loaded } = solved;
    Ok(StepReport { converged, residual, contacts: loaded, max_overlap: overlap.deepest, ..*stages.report() })
}

/// Moves deeply overlapping bodies apart and shuts open joints. Leaves the contacts detected for where the bodies end.
fn remove_deep_overlap(stages: &mut dyn Stages, mut overlap: Overlap) -> Result<(), StepError> {
    for _ in 0..if stages.is_first() { FIRST_CORRECTIONS } else { 1 } {
        if !overlap.is_deep {
            break;
        }
        let before = overlap.deepest;
        stages.correct_positions(before, &mut |still| still.detect().and_then(|_| solve(still)).map(drop))?;
        overlap = stages.detect()?;
        if overlap.deepest > PROGRESS * before {
            break;
        }
    }
    Ok(())
}

/// Solves, and solves again while links need more inertia, joints break or contacts turn out to be missing.
fn solve(stages: &mut dyn Stages) -> Result<Solved, StepError> {
    let mut solved = stages.solve(false)?;
    for _ in 0..if stages.is_positional() { 0 } else { MAX_STIFFENINGS } {
        if !stages.stiffen_links() {
            break;
        }
        solved = stages.solve(false)?;
    }
    for solves in 1..=MAX_SOLVES {
        stages.shut_joints()?;
        let has_broken = !stages.is_positional() && solves < MAX_SOLVES && stages.break_joints();
        if !(has_broken || stages.add_missed()?) {
            return Ok(solved);
        } else if solves < MAX_SOLVES {
            solved = stages.solve(true)?;
        }
    }
    Ok(Solved { converged: false, ..solved })
}

/// Finds the velocities that the bodies leave with.
fn bounce(stages: &mut dyn Stages) -> Result<Solved, StepError> {
    let mut solved = stages.solve(true)?;
    while stages.break_joints() {
        solved = stages.solve(true)?;
    }
    Ok(solved)
}
