//! Accelerated projected gradient descent, after Mazhar, Heyn, Negrut and Tasora, ACM Trans. Graph. 34
//! (2015): Nesterov's momentum, a restart when the gradient turns against it, and one step length for
//! all rows, found by backtracking. Each trial costs one product with W, which need not be formed.

use crate::momentum::Momentum;
use crate::rows::Progress;
use crate::rows::small::{carried_on, dot, length};
use crate::stopping::SweepSums;
use crate::tuning::apgd::{MAX_BACKTRACKS, OPTIMISM};

pub(crate) fn solve(progress: &mut Progress) {
    let (system, model) = (progress.system, progress.model);
    // Without a solution the gradient may have no curvature, and the step must not grow for ever.
    let least = system.diagonal().into_iter().fold(f64::MAX, f64::min);
    let ones = vec![1.0; system.len()];
    let mut steepness = length(&system.response(&ones)) / length(&ones);
    // Impulses and their velocities: now, and one iteration ago.
    let mut last = [progress.best.clone(), system.velocities(&progress.best)];
    let (mut earlier, mut momentum, mut carry) = (last.clone(), Momentum::new(model, f64::INFINITY), 0.0);
    while !progress.rule.is_done() {
        let [ahead, gradient] = [0, 1].map(|part| carried_on(&last[part], &earlier[part], carry));
        let ([mut impulses, mut velocities], mut sums) = (earlier, SweepSums::default());
        steepness = least.max(OPTIMISM * steepness);
        for _ in 0..MAX_BACKTRACKS {
            for block in &system.blocks {
                let rows = block.rows.clone();
                let next = block.law.descend(
                    &ahead[rows.clone()],
                    &gradient[rows.clone()],
                    steepness.recip(),
                    model,
                );
                impulses[rows].copy_from_slice(&next[..block.rows.len()]);
            }
            velocities = system.velocities(&impulses);
            let difference =
                |a: &[f64], b: &[f64]| -> Vec<f64> { a.iter().zip(b).map(|(a, b)| a - b).collect() };
            let step = difference(&impulses, &ahead);
            let squares = dot(&step, &step);
            sums.squares = squares * steepness * steepness;
            sums.alignment = dot(&step, &difference(&impulses, &last[0]));
            if dot(&step, &difference(&velocities, &gradient)) <= steepness * squares {
                break;
            }
            steepness *= 2.0;
        }
        progress.record(&impulses, &velocities);
        carry = momentum.after(&sums);
        earlier = std::mem::replace(&mut last, [impulses, velocities]);
    }
}
