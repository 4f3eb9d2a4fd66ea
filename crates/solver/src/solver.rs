//! The entry point: picks a method, and keeps its working memory between solves.

use rayon::prelude::*;

use crate::islands::Islands;
use crate::record::{Recorder, Trace};
use crate::rows::Island;
use crate::scalar::{ScalarResults, ScalarSystem};
use crate::stopping::StoppingRule;
use crate::sweeps::Sweeps;
use crate::{
    ConvergenceRecord, MatrixProblem, Method, Problem, SolveReport, SolverError, SolverSettings, apgd,
    reference,
};

/// Solves problems one after another. It uses the current rayon pool, and gives the same bits on
/// any number of threads. Nothing but spare memory is carried from one solve to the next.
#[derive(Debug)]
pub struct Solver {
    settings: SolverSettings,
    islands: Islands,
    sweeps: Sweeps,
    records: bool,
    record: ConvergenceRecord,
}

impl Solver {
    /// A solver with these settings.
    ///
    /// # Errors
    /// If a setting is out of its range.
    pub fn new(settings: SolverSettings) -> Result<Self, SolverError> {
        settings.validate()?;
        Ok(Self {
            islands: Islands::default(),
            sweeps: Sweeps::new(&settings),
            records: false,
            record: ConvergenceRecord::default(),
            settings,
        })
    }

    /// The settings.
    pub fn settings(&self) -> &SolverSettings {
        &self.settings
    }

    /// Finds the contacts' impulses, starting from those they hold, and adds their effect to the
    /// nodes' velocities.
    ///
    /// # Errors
    /// If a node or contact makes no sense. The problem is then unchanged.
    pub fn solve(&mut self, problem: &mut Problem) -> Result<SolveReport, SolverError> {
        self.recorded(|solver| {
            solver.islands.find(problem)?;
            Ok(solver.solve_islands(problem))
        })
    }

    /// Carries on with a solved problem whose biases have changed, or to which contacts have been
    /// added. The nodes already hold the effect of the impulses, and the new contacts have none.
    ///
    /// # Errors
    /// If a node or contact makes no sense. The problem is then unchanged.
    pub fn resume(&mut self, problem: &mut Problem) -> Result<SolveReport, SolverError> {
        self.recorded(|solver| {
            solver.islands.find(problem)?;
            problem.rewind();
            solver.settings.resumed = true;
            let report = solver.solve_islands(problem);
            solver.settings.resumed = false;
            Ok(report)
        })
    }

    /// Starts or stops recording each iteration of each solve. That changes no result.
    pub fn record_convergence(&mut self, records: bool) {
        self.records = records;
    }

    /// What was [recorded](Self::record_convergence) since the last call.
    pub fn take_convergence_record(&mut self) -> ConvergenceRecord {
        std::mem::take(&mut self.record)
    }

    fn recorded<T>(&mut self, solve: impl FnOnce(&mut Self) -> T) -> T {
        self.settings.recorder = self.records.then(Recorder::start);
        let outcome = solve(self);
        if let Some(recorder) = self.settings.recorder.take() {
            self.record.add(&recorder);
        }
        outcome
    }

    fn solve_islands(&mut self, problem: &mut Problem) -> SolveReport {
        match self.settings.method {
            Method::Apgd => self.solve_by_apgd(problem),
            Method::Auto | Method::Newton | Method::Sweeps => {
                self.sweeps.solve(problem, &self.islands, &self.settings)
            }
            Method::Pgs | Method::Pgj => self.solve_by_reference(problem),
        }
    }

    /// Finds the impulses of an explicit matrix, starting from those it holds.
    ///
    /// # Errors
    /// If the problem's tolerance is not positive, or [`Method::Newton`] would exceed its memory. The
    /// problem is then unchanged.
    pub fn solve_matrix(&mut self, problem: &mut MatrixProblem) -> Result<SolveReport, SolverError> {
        self.recorded(|solver| problem.solve(&solver.settings))
    }

    fn solve_by_apgd(&self, problem: &mut Problem) -> SolveReport {
        let solve = |runs| {
            let island = Island::new(problem, &self.islands, runs);
            let mut progress = island.start(&self.settings, false);
            apgd::solve(&mut progress);
            island.answer(problem, progress)
        };
        let answers: Vec<_> =
            self.islands.runs.par_chunk_by(|a, b| a.island == b.island).map(solve).collect();
        answers.iter().for_each(|answer| answer.store(problem));
        answers.iter().fold(SolveReport::default(), |report, answer| report.merged(answer.report))
    }

    fn solve_by_reference(&self, problem: &mut Problem) -> SolveReport {
        let mut system = ScalarSystem::whole(problem, self.settings.friction);
        let mut impulses = std::mem::take(&mut system.impulses);
        let rule =
            StoppingRule::new(&self.settings, problem.speed_scale, system.activity, system.node_count());
        let trace = Trace::new(&self.settings, 0, self.settings.method);
        let report = reference::solve(
            &mut system,
            &mut impulses,
            &self.settings,
            rule,
            |system, impulses, rule, sums| {
                trace.note_sweep(rule, sums, || system.objective(problem, impulses));
            },
        );
        system.impulses = impulses;
        let mut results = ScalarResults::default();
        system.export(&mut results);
        results.store(problem);
        report
    }
}
