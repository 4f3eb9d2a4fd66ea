//! How solves went, iteration by iteration.
//!
//! For the length of a recorded solve, the settings carry a [`Recorder`] to every method. Each island
//! starts a [`Trace`] on it, which does nothing but test one flag when there is none.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use conestep_cluster::Team;

use crate::stopping::{StoppingRule, SweepSums};
use crate::{Method, SolverSettings};

/// Stands for the number of the island that spans several ranks, each of which traces it.
pub(crate) const SPANNING: u32 = u32::MAX;

/// The iterations of some solves, from [`crate::Solver::take_convergence_record`].
///
/// ```
/// use conestep_math::DVec3;
/// use conestep_solver::{Contact, Node, Problem, Solver, SolverSettings};
///
/// let mut problem = Problem::new();
/// let ball = problem.add_node(Node::sphere(2.0, 0.1).with_velocity(-DVec3::Z));
/// problem.add_contact(Contact::against_wall(ball, DVec3::Z));
///
/// let mut solver = Solver::new(SolverSettings::default())?;
/// solver.record_convergence(true);
/// solver.solve(&mut problem)?;
/// let record = solver.take_convergence_record();
/// // The floor takes the ball's 1 J.
/// assert_eq!(record.iterations().last().map(|last| last.objective()), Some(-1.0));
/// record.write_csv(std::io::stdout())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ConvergenceRecord {
    iterations: Vec<RecordedIteration>,
    solves: u32,
}

impl ConvergenceRecord {
    /// By solve, then by island, and then in the order they were taken. A sweep that `pgs` or `pgj`
    /// undid is left out.
    pub fn iterations(&self) -> &[RecordedIteration] {
        &self.iterations
    }

    /// Writes a header, and a row for each iteration. The columns are named after the methods of
    /// [`RecordedIteration`], with `iteration` for its number.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn write_csv(&self, writer: impl Write) -> io::Result<()> {
        let mut writer = io::BufWriter::new(writer);
        writeln!(writer, "solve,island,contacts,method,iteration,seconds,residual,error,objective")?;
        for row in &self.iterations {
            let RecordedIteration {
                solve,
                island,
                contacts,
                method,
                number,
                seconds,
                residual,
                error,
                objective,
            } = row;
            let method = method.name();
            writeln!(
                writer,
                "{solve},{island},{contacts},{method},{number},{seconds:e},{residual:e},{error:e},{objective:e}"
            )?;
        }
        writer.flush()
    }

    /// Takes in a solve that has ended.
    pub(crate) fn add(&mut self, recorder: &Recorder, team: &Team) {
        let mut iterations = std::mem::take(&mut recorder.log().iterations);
        if team.size() > 1 {
            iterations = gathered(&iterations, team);
        }
        // An island's traces follow each other, so this order does not depend on the threads.
        iterations.sort_by_key(|iteration| iteration.island);
        let solve = self.solves;
        self.iterations
            .extend(iterations.into_iter().map(|iteration| RecordedIteration { solve, ..iteration }));
        self.solves += 1;
    }
}

/// Collective. Gives rank 0 the iterations of all. The spanning island is number 0, and each rank's own follow.
fn gathered(own: &[RecordedIteration], team: &Team) -> Vec<RecordedIteration> {
    const METHODS: [Method; 6] =
        [Method::Auto, Method::Sweeps, Method::Pgs, Method::Pgj, Method::Apgd, Method::Newton];
    let pack = |it: &RecordedIteration| {
        (
            [it.island, it.number],
            [it.contacts, it.method as usize],
            [it.seconds, it.residual, it.error, it.objective],
        )
    };
    let (mut all, mut first_island, mut has_spanning) = (Vec::new(), 1, false);
    for (_, mut rows) in team.deliver(vec![(0, own.iter().map(pack).collect::<Vec<_>>())]) {
        rows.retain(|row| !(has_spanning && row.0[0] == SPANNING));
        let offset = first_island;
        for ([island, number], [contacts, method], [seconds, residual, error, objective]) in rows {
            has_spanning |= island == SPANNING;
            let (island, method) = (if island == SPANNING { 0 } else { offset + island }, METHODS[method]);
            first_island = first_island.max(island + 1);
            all.push(RecordedIteration {
                solve: 0,
                island,
                contacts,
                method,
                number,
                seconds,
                residual,
                error,
                objective,
            });
        }
    }
    all
}

/// Where one island stood after one iteration. All but the seconds repeat from run to run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RecordedIteration {
    solve: u32,
    island: u32,
    contacts: usize,
    method: Method,
    number: u32,
    seconds: f64,
    residual: f64,
    error: f64,
    objective: f64,
}

impl RecordedIteration {
    /// Which of the record's solves it belongs to, from 0.
    pub fn solve(&self) -> u32 {
        self.solve
    }

    /// The island's number in that solve. A matrix is one island, and `pgs` and `pgj` treat all bodies as one.
    pub fn island(&self) -> u32 {
        self.island
    }

    /// The number of the island's contacts and equalities.
    pub fn contacts(&self) -> usize {
        self.contacts
    }

    /// The method that took it, which is never [`Method::Auto`].
    pub fn method(&self) -> Method {
        self.method
    }

    /// The number of iterations that this method had taken. 0 is the guess, where that is judged.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The time by the clock since the solve began, less what this thread had spent on the record.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// What the stopping test saw, as in [`crate::SolveReport::residual`].
    pub fn residual(&self) -> f64 {
        self.residual
    }

    /// The measure to compare methods by. For a matrix it is [`crate::MatrixProblem::error`]. For bodies it
    /// is the root mean square of the contacts' corrections, m/s: those that a sweep made, or would make next.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// ½ rᵀW r + qᵀr of the impulses r, which the relaxed model minimises. For bodies it is in joules.
    pub fn objective(&self) -> f64 {
        self.objective
    }
}

/// What the threads of one recorded solve share.
#[derive(Clone, Debug)]
pub(crate) struct Recorder {
    start: Instant,
    log: Arc<Mutex<Log>>,
}

#[derive(Debug, Default)]
struct Log {
    iterations: Vec<RecordedIteration>,
    /// The time that each thread has spent on the record.
    spent: Vec<(ThreadId, Duration)>,
}

impl PartialEq for Recorder {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.log, &other.log)
    }
}

impl Recorder {
    /// Starts the clock.
    pub(crate) fn start() -> Self {
        Self { start: Instant::now(), log: Arc::default() }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does some work with this thread's clock stopped. `keep` gets its result, the log, and the clock's time.
    fn off_the_clock<T, U>(
        &self,
        work: impl FnOnce() -> T,
        keep: impl FnOnce(T, &mut Log, Duration) -> U,
    ) -> U {
        let (stopped, thread) = (Instant::now(), thread::current().id());
        let (result, mut log) = (work(), self.log());
        let place = log.spent.iter().position(|spent| spent.0 == thread).unwrap_or(log.spent.len());
        if place == log.spent.len() {
            log.spent.push((thread, Duration::ZERO));
        }
        let time = (stopped - self.start).saturating_sub(log.spent[place].1);
        let kept = keep(result, &mut log, time);
        log.spent[place].1 += stopped.elapsed();
        kept
    }
}

/// Follows one method on one island. The default records nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    recorder: Option<Recorder>,
    island: u32,
    pub(crate) method: Method,
    /// The record's objective is the method's times the first, plus the second.
    objective_units: [f64; 2],
}

impl Trace {
    pub(crate) fn new(settings: &SolverSettings, island: u32, method: Method) -> Self {
        Self { recorder: settings.recorder.clone(), island, method, objective_units: [1.0, 0.0] }
    }

    /// For a method whose objective is in units of `unit`, and is `zero()` under no impulses.
    pub(crate) fn with_objective(self, unit: f64, zero: impl FnOnce() -> f64) -> Self {
        Self { objective_units: [unit, -unit * self.prepare(zero).unwrap_or(0.0)], ..self }
    }

    /// Works out something that only the record needs.
    pub(crate) fn prepare<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        Some(self.recorder.as_ref()?.off_the_clock(work, |result, _, _| result))
    }

    /// Notes the iteration that the rule has just counted. `measure` gives its error and its objective.
    #[inline]
    pub(crate) fn note(&self, rule: &StoppingRule, measure: impl FnOnce() -> [f64; 2]) {
        let Some(recorder) = &self.recorder else { return };
        recorder.off_the_clock(measure, |[error, objective], log, time| {
            let (report, [unit, zero]) = (rule.report(), self.objective_units);
            log.iterations.push(RecordedIteration {
                solve: 0,
                island: self.island,
                contacts: report.contacts,
                method: self.method,
                number: rule.sweeps(),
                seconds: time.as_secs_f64(),
                residual: report.residual,
                error,
                objective: unit * objective + zero,
            });
        });
    }

    /// The same for a sweep that made these corrections.
    #[inline]
    pub(crate) fn note_sweep(&self, rule: &StoppingRule, sums: &SweepSums, objective: impl FnOnce() -> f64) {
        self.note(rule, || [sums.rms(rule.report().contacts), objective()]);
    }
}
