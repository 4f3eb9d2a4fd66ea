//! Solves the contacts on the device together with the joints on the host.

use conestep_gpu::engine::Mechanism;
use conestep_math::DVec3;
use conestep_solver::{Interrupt, Stint};

use super::host::HeldStep;
use super::step::Device;
use crate::StepError;
use crate::report::timed;
use crate::step::Solved;

/// The contacts are solved again at most this often because a joint's row has reached a bound, or left one...
const MAX_PIVOTS: usize = 12;
/// ...which changes a touched body's speed by more than this share of the speed scale.
const AGREEMENT: f64 = 0.05;
/// So many times, all rows that have changed are taken at once. That is quick, but can go round in circles.
const BOLD_PIVOTS: usize = 2;
/// A motor that is taken to hold may drive its body into a wall, which no impulse then stops. So the host looks at the
/// bounds after so many sweeps, and again whenever there have been four times as many.
const FIRST_STINT: u32 = 100;

impl Device<'_> {
    /// Solves the contacts and the joints together, in at most so many sweeps for each set of rows at their bounds.
    pub(super) fn solve(
        &mut self,
        held: &mut HeldStep,
        resumes: bool,
        (effort, interrupt): (Stint, &Interrupt),
    ) -> Result<Solved, StepError> {
        let Self { engine, settings, report, detected, impulses, .. } = self;
        let (are_touched, goal) =
            (&detected.are_touched, if settings.tolerance() > 0.0 { settings.tolerance() } else { 1.0 });
        impulses.resize(are_touched.len(), [DVec3::ZERO; 2]);
        impulses.iter_mut().zip(are_touched).filter(|it| !it.1).for_each(|it| *it.0 = [DVec3::ZERO; 2]);
        timed(&mut report.seconds.solver, || {
            // The last impulses tell which rows will be at their bounds.
            let mut holds = held.solve_under(impulses)?;
            let (most, allowed) = (
                settings.max_iterations_for(detected.contacts).min(effort.sweeps()),
                goal * AGREEMENT * held.speed_scale(),
            );
            let (mut pivots, mut swept, first) = (0, 0u32, report.iterations);
            loop {
                let mechanisms = held.mechanisms(are_touched, impulses)?;
                let stint = if mechanisms.is_empty() {
                    most
                } else {
                    FIRST_STINT.max(swept.saturating_mul(3)).min(most - swept)
                };
                let (solved, before) = (
                    engine.solve(
                        &mechanisms,
                        resumes || pivots > 0 || swept > 0,
                        effort.with_sweeps(stint.min(effort.left() - (report.iterations - first))),
                        interrupt,
                    )?,
                    impulses.clone(),
                );
                report.iterations = report.iterations.saturating_add(solved.sweeps);
                let bodies = mechanisms.iter().flat_map(|mechanism| &mechanism.bodies);
                bodies.zip(&solved.impulses).for_each(|(&body, &sums)| impulses[body] = sums);
                if !mechanisms.is_empty() {
                    holds = held.solve_under(impulses)?;
                }
                let agrees = held.disagreement(&mechanisms, impulses) <= allowed;
                (pivots, swept) = if agrees { (pivots, swept + stint) } else { (pivots + 1, 0) };
                if pivots == MAX_PIVOTS
                    || report.iterations - first >= effort.left()
                    || interrupt.is_raised()
                    || (agrees && (swept == most || solved.residual <= settings.tolerance()))
                {
                    let converged = holds && agrees && solved.residual <= goal;
                    return Ok(Solved {
                        converged,
                        has_conflict: !holds,
                        residual: solved.residual,
                        loaded: solved.loaded,
                        sweeps: report.iterations - first,
                    });
                } else if !agrees && (pivots > BOLD_PIVOTS || solved.residual > goal) {
                    holds = go_back_to_first_change(held, (&mechanisms, allowed), before, impulses)?;
                }
            }
        })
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
