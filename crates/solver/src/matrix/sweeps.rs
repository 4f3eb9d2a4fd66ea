//! `pgs`, `pgj` and `sweeps` on the rows of a matrix. See [`crate::reference`] for the first two.

use crate::momentum::Momentum;
use crate::rows::small::{Square, Vector, ZERO, add_times, carried_on, dot, times};
use crate::rows::{Block, Progress, RowSystem};
use crate::stopping::SweepSums;
use crate::{Method, SolverSettings};

fn velocity(system: &RowSystem, block: &Block, state: &[f64]) -> Vector {
    let mut velocity = system.gather(block, state);
    add_times(&mut velocity, 1.0, &system.free[block.rows.clone()]);
    velocity
}

pub(super) fn as_in_the_papers(progress: &mut Progress, settings: &SolverSettings) {
    let (system, jacobi, lambda) = (progress.system, settings.method == Method::Pgj, settings.lambda);
    let (owns, diagonal): (Vec<Square>, _) =
        (system.own_blocks(system.blocks.iter()).collect(), system.diagonal());
    let backward = if settings.symmetric && !jacobi { owns.len() } else { 0 };
    let (mut impulses, mut omega) = (progress.best.clone(), settings.omega());
    let mut state = system.state(&impulses);
    while !progress.rule.is_done() {
        let (mut next, mut next_state, mut curvature, mut budget) =
            (impulses.clone(), state.clone(), 0.0, 0.0);
        for index in (0..owns.len()).chain((0..backward).rev()) {
            let (block, own) = (&system.blocks[index], &owns[index]);
            let (impulse, width) = (&mut next[block.rows.clone()], block.rows.len());
            let trace: f64 = (0..width).map(|row| own[row][row]).sum();
            let step =
                omega * if trace > 0.0 { width as f64 / trace } else { diagonal[block.rows.start].recip() };
            let mut change =
                block.law.descend(impulse, &velocity(system, block, &next_state), step, progress.model);
            add_times(&mut change, -1.0, impulse);
            let change = change.map(|part| lambda * part);
            add_times(impulse, 1.0, &change);
            budget += 2.0 * dot(&change, &change) / (lambda * step);
            if !jacobi && change != ZERO {
                system.push(block, &change, &mut next_state);
                curvature += dot(&change, &times(own, &change));
            }
        }
        if jacobi {
            let change: Vec<f64> = next.iter().zip(&impulses).map(|(next, last)| next - last).collect();
            curvature = dot(&change, &system.response(&change));
        }
        if curvature > budget {
            omega *= 0.5;
            progress.rule.record_rejected();
            continue;
        }
        (state, impulses) = (system.state(&next), next);
        progress.record(&impulses, &system.velocities_in(&state));
    }
}

/// Gauss-Seidel with restarted momentum. Each block's steps come from a diagonal that bounds its own
/// square of W from above, which between balls is that square itself.
pub(super) fn with_momentum(progress: &mut Progress) {
    if progress.rule.is_done() {
        return;
    }
    let (system, model) = (progress.system, progress.model);
    let mut bounds = system.diagonal();
    for (block, own) in system.blocks.iter().zip(system.own_blocks(system.blocks.iter())) {
        for part in block.law.parts() {
            let bound =
                own[part.clone()].iter().map(|row| row.iter().map(|it| it.abs()).sum()).fold(0.0, f64::max);
            bounds[block.rows.clone()][part].iter_mut().for_each(|kept| *kept = kept.max(bound));
        }
    }
    let spread = bounds.iter().fold(0.0, |most, it| it.max(most))
        / bounds.iter().fold(f64::MAX, |least, it| it.min(least));
    let (mut momentum, mut carry) = (Momentum::new(model, spread), 0.0);
    let (mut last, mut earlier) = (progress.best.clone(), progress.best.clone());
    while !progress.rule.is_done() {
        let mut impulses = carried_on(&last, &earlier, carry);
        let (mut state, mut sums) = (system.state(&impulses), SweepSums::default());
        for block in &system.blocks {
            let rows = block.rows.clone();
            let (impulse, bounds, last) = (&mut impulses[rows.clone()], &bounds[rows.clone()], &last[rows]);
            let (mut point, mut weights) = (velocity(system, block, &state), block.law.weights(model));
            (0..bounds.len()).for_each(|row| point[row] = impulse[row] - point[row] / bounds[row]);
            for (weight, disc) in weights.iter_mut().zip(block.law.discs()) {
                *weight *= bounds[disc.rows().start] / bounds[0];
            }
            let (projected, mut change) = (block.law.project(&point, weights), ZERO);
            for (row, bound) in bounds.iter().enumerate() {
                change[row] = projected[row] - std::mem::replace(&mut impulse[row], projected[row]);
                sums.squares += change[row] * change[row] * bound;
                sums.alignment += change[row] * (projected[row] - last[row]) * bound;
            }
            if change != ZERO {
                system.push(block, &change, &mut state);
            }
        }
        progress.record(&impulses, &system.velocities_in(&state));
        carry = momentum.after(&sums);
        earlier = std::mem::replace(&mut last, impulses);
    }
}
