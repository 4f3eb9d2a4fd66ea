//! Judges the iterates of a method on rows, and keeps the best.

use super::small::{dot, padded};
use super::{EUCLIDEAN, RowSystem};
use crate::record::Trace;
use crate::stopping::{StoppingRule, SweepSums};
use crate::{FrictionModel, SolveReport};

/// What an iterate is judged by.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Test<'a> {
    /// FCLIB's error, against this tolerance.
    Error(f64),
    /// The rule of the sweeps, on the corrections that one more would make. Needs the diagonal of W,
    /// and each block's speed tolerance.
    Corrections(&'a [f64], &'a [f64]),
    /// The same corrections, by the rule for an accurate solve.
    Accurate(&'a [f64], &'a [f64]),
}

#[derive(Debug)]
pub(crate) struct Progress<'a> {
    pub(crate) system: &'a RowSystem,
    pub(crate) model: FrictionModel,
    test: Test<'a>,
    pub(crate) rule: StoppingRule,
    pub(crate) best: Vec<f64>,
    /// On the scale of the settings' tolerance.
    pub(crate) best_residual: f64,
    best_loaded: usize,
    /// That of the last iterate offered.
    residual: f64,
    pub(crate) factorisations: u64,
    pub(crate) trace: Trace,
}

impl<'a> Progress<'a> {
    /// Starts from a guess, which is brought into the cones.
    pub(crate) fn new(
        system: &'a RowSystem,
        model: FrictionModel,
        test: Test<'a>,
        rule: StoppingRule,
        mut guess: Vec<f64>,
    ) -> Self {
        system.clamp(&mut guess);
        let (best, best_residual) = (guess.clone(), f64::INFINITY);
        let mut progress = Self {
            system,
            model,
            test,
            rule,
            best,
            best_residual,
            best_loaded: 0,
            residual: f64::NAN,
            factorisations: 0,
            trace: Trace::default(),
        };
        if !matches!(test, Test::Corrections(..)) {
            progress.offer(&guess, &system.velocities(&guess));
            progress.rule.settle(progress.residual, progress.best_loaded);
        }
        progress
    }

    /// Has each iteration noted for the convergence record, and the guess too if it was judged.
    pub(crate) fn traced(mut self, trace: Trace) -> Self {
        self.trace = trace;
        if !matches!(self.test, Test::Corrections(..))
            && let Some(velocities) = self.trace.prepare(|| self.system.velocities(&self.best))
        {
            self.note(&self.best, &velocities);
        }
        self
    }

    fn note(&self, impulses: &[f64], velocities: &[f64]) {
        self.trace.note(&self.rule, || {
            let error = match self.test {
                Test::Error(_) => self.system.error(impulses, velocities, self.model),
                Test::Corrections(diagonal, tolerances) | Test::Accurate(diagonal, tolerances) => {
                    self.corrections(impulses, velocities, diagonal, tolerances).rms(self.system.blocks.len())
                }
            };
            [error, self.system.objective(impulses, velocities)]
        });
    }

    /// Judges impulses that lie in their cones, and returns their residual.
    pub(crate) fn offer(&mut self, impulses: &[f64], velocities: &[f64]) -> f64 {
        self.residual = match self.test {
            Test::Error(tolerance) => self.system.error(impulses, velocities, self.model) / tolerance,
            Test::Corrections(diagonal, tolerances) | Test::Accurate(diagonal, tolerances) => {
                self.rule.accurate_residual(&self.corrections(impulses, velocities, diagonal, tolerances))
            }
        };
        // Without a solution, impulses grow without end for ever smaller gains.
        const GAIN: f64 = 0.999;
        if self.residual < GAIN * self.best_residual
            || self.residual < self.best_residual.min(self.rule.target())
        {
            self.best.copy_from_slice(impulses);
            (self.best_residual, self.best_loaded) = (self.residual, self.system.loaded(impulses));
        }
        self.residual
    }

    /// Counts an iteration that ended at these impulses.
    pub(crate) fn record(&mut self, impulses: &[f64], velocities: &[f64]) -> f64 {
        if let Test::Corrections(diagonal, tolerances) = self.test {
            self.best.copy_from_slice(impulses);
            self.rule.record(&self.corrections(impulses, velocities, diagonal, tolerances));
            self.note(impulses, velocities);
            return self.rule.report().residual();
        }
        let residual = self.offer(impulses, velocities);
        // An iterate that overflows is dropped like any other bad one.
        self.rule.record_error(residual.min(f64::MAX), self.system.loaded(impulses));
        self.note(impulses, velocities);
        residual
    }

    /// The best impulses, and their report.
    pub(crate) fn finish(mut self) -> (Vec<f64>, SolveReport) {
        if !matches!(self.test, Test::Corrections(..)) {
            let residual = if self.best_residual.is_finite() { self.best_residual } else { f64::NAN };
            self.rule.settle(residual, self.best_loaded);
        }
        let mut report = self.rule.report();
        report.factorisations = self.factorisations;
        (self.best, report)
    }

    fn corrections(
        &self,
        impulses: &[f64],
        velocities: &[f64],
        diagonal: &[f64],
        tolerances: &[f64],
    ) -> SweepSums {
        let mut sums = SweepSums { loaded: self.system.loaded(impulses), ..SweepSums::default() };
        for (block, &tolerance) in self.system.blocks.iter().zip(tolerances) {
            let (rows, response) = (block.rows.clone(), diagonal[block.rows.start]);
            let impulse = padded(&impulses[rows.clone()], response);
            let defect = block.law.defect(impulse, &velocities[rows], block.law.weights(self.model));
            sums.add_correction(dot(&defect, &defect), -defect[0], self.rule.worst_bound(tolerance));
        }
        sums
    }
}

impl RowSystem {
    /// FCLIB's error, |γ − Π(γ − û)| / |free|. With no free velocity it is not divided.
    pub(crate) fn error(&self, impulses: &[f64], velocities: &[f64], model: FrictionModel) -> f64 {
        let (mut squares, unit) = (0.0, self.free.iter().fold(0.0, |most, it| it.abs().max(most)));
        let unit = if unit > 0.0 { unit } else { 1.0 };
        for block in &self.blocks {
            let [impulse, mut lifted] =
                [impulses, velocities].map(|all| padded(&all[block.rows.clone()], 1.0));
            lifted[0] += block.law.lift(&lifted, model);
            let defect = block.law.defect(impulse, &lifted, EUCLIDEAN);
            squares += defect.iter().map(|it| (it / unit).powi(2)).sum::<f64>();
        }
        (squares / self.free.iter().map(|it| (it / unit).powi(2)).sum::<f64>().max(1.0)).sqrt()
    }

    fn loaded(&self, impulses: &[f64]) -> usize {
        self.blocks.iter().filter(|block| impulses[block.rows.start] != 0.0).count()
    }
}
