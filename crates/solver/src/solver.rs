//! The entry point: picks a method, and keeps its working memory between solves.

use conestep_cluster::Team;
use rayon::prelude::*;

use crate::accurate::{self, Allowance};
use crate::across::Interface;
use crate::factor::TooLarge;
use crate::islands::{Islands, Run};
use crate::problem::SolveId;
use crate::record::{Recorder, SPANNING, Trace};
use crate::reference::PlainRow;
use crate::rows::Island;
use crate::scalar::{ScalarResults, ScalarSystem};
use crate::stopping::StoppingRule;
use crate::sweeps::Sweeps;
use crate::{
    ConvergenceRecord, FrictionModel, Interrupt, JointResponse, MatrixProblem, Method, Problem, SolveReport,
    SolverError, SolverSettings, Stint, apgd, auto, reference,
};

/// The rows of a contact between two bodies, and its equations in `newton`, take at least this many bytes.
const BYTES_PER_CONTACT: usize = 2000;

/// Solves problems one after another. It uses the current rayon pool, and gives the same bits on
/// any number of threads. Nothing but spare memory is carried from one problem to the next.
#[derive(Debug)]
pub struct Solver {
    pub(crate) settings: SolverSettings,
    pub(crate) islands: Islands,
    pub(crate) sweeps: Sweeps,
    lists: auto::Lists,
    /// The solve that the islands and the sweeps are of, if it ended well, and the model that its tiles were packed for.
    last_solve: Option<(SolveId, FrictionModel)>,
    /// For the island that spans several ranks.
    pub(crate) spanning: Sweeps,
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
            lists: auto::Lists::default(),
            last_solve: None,
            spanning: Sweeps::on_lanes(&settings),
            records: false,
            record: ConvergenceRecord::default(),
            settings,
        })
    }

    /// The settings.
    pub fn settings(&self) -> &SolverSettings {
        &self.settings
    }

    /// Finds the impulses of the contacts and the joints, starting from those they hold, and adds their effect to the
    /// nodes' velocities.
    ///
    /// # Errors
    /// If a node, contact or joint makes no sense, or [`Method::Newton`] would exceed its memory. The problem is
    /// then unchanged.
    pub fn solve(&mut self, problem: &mut Problem) -> Result<SolveReport, SolverError> {
        self.recorded(&Team::default(), |solver| {
            solver.islands.find(problem)?;
            solver.sweeps.start(problem);
            solver.solve_islands(problem)
        })
    }

    /// Carries on with a solved problem whose biases have changed, or to which contacts have been
    /// added. The nodes already hold the effect of the impulses, and the new contacts have none.
    ///
    /// # Errors
    /// If a node, contact or joint makes no sense, or [`Method::Newton`] would exceed its memory. The problem is
    /// then unchanged.
    pub fn resume(&mut self, problem: &mut Problem) -> Result<SolveReport, SolverError> {
        self.recorded(&Team::default(), |solver| {
            solver.islands.find(problem)?;
            let solved = (solver.settings.method == Method::Newton).then(|| problem.nodes.clone());
            problem.rewind();
            solver.sweeps.start(problem);
            solver.settings.resumed = true;
            let report = solver.solve_islands(problem);
            solver.settings.resumed = false;
            if let (Err(_), Some(nodes)) = (&report, solved) {
                problem.nodes = nodes;
            }
            report
        })
    }

    /// [Resumes](Self::resume) a problem that was solved, and in which a few contacts have been added or changed since, or
    /// the rows of joints. Islands that have neither stay as they are. In the others, sweeps start at the changes, and spread
    /// as far as their effect does. The report is of those islands, but counts all the loaded contacts.
    ///
    /// If it was this solver's last problem, and its nodes have not been lent out since, the batches of its large islands
    /// are still there, and only those of the groups that have changed are packed again.
    ///
    /// # Errors
    /// As for [`Solver::resume`].
    pub fn resume_added(&mut self, problem: &mut Problem) -> Result<SolveReport, SolverError> {
        if !(matches!(self.settings.method, Method::Auto | Method::Sweeps) && self.settings.tolerance > 0.0) {
            return self.resume(problem);
        }
        let is_same = problem.solve.is_some_and(|id| self.last_solve == Some((id, self.settings.friction)))
            && self.islands.has_lost_none(problem);
        self.recorded(&Team::default(), |solver| {
            let Self { islands, sweeps, .. } = solver;
            if is_same {
                islands.find_again(problem)?;
                sweeps.keep(islands);
            } else {
                islands.find(problem)?;
                sweeps.start(problem);
            }
            islands.set_solved_aside(problem);
            let anew = islands.each().filter(|runs| !islands.is_kept(runs[0].island as usize)).flatten();
            islands
                .add_effects(anew, &problem.groups, (&mut problem.nodes, &problem.inertias), -1.0, |_| true);
            problem.rewind_joints();
            (solver.settings.resumed, solver.settings.is_local) = (true, true);
            let report = solver.solve_islands(problem);
            (solver.settings.resumed, solver.settings.is_local) = (false, false);
            let aside = solver.islands.runs.iter().filter(|run| solver.islands.is_aside(run.island as usize));
            let loaded = |run: &Run| {
                let contacts = &problem.groups[run.group as usize].contacts;
                solver.islands.contacts_of(run).filter(|&index| contacts[index].is_loaded()).count()
            };
            let (contacts, loaded) =
                aside.fold((0, 0), |sums, run| (sums.0 + run.len(), sums.1 + loaded(run)));
            Ok(report?.merged(SolveReport { contacts, loaded, ..SolveReport::default() }))
        })
    }

    /// Has the solves of `work` end with the `stint`, and as soon as the `interrupt` is raised. Either way they are
    /// unconverged, and may be resumed.
    pub fn in_stint<T>(
        &mut self,
        stint: Stint,
        interrupt: &Interrupt,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        (self.settings.stint, self.settings.interrupt) = (Some(stint), Some(interrupt.clone()));
        let friction = self.settings.friction;
        if stint.has_relaxed_friction() {
            self.settings.friction = FrictionModel::Relaxed;
        }
        let outcome = work(self);
        self.settings.friction = friction;
        (self.settings.stint, self.settings.interrupt) = (None, None);
        outcome
    }

    /// Solves the joints alone again, after their rows' biases or bounds have changed. The contacts keep their
    /// impulses. It uses the last solve's factors, so it is cheap, and suits small corrections. The problem must be
    /// that solve's, with the same masses and terms.
    ///
    /// # Errors
    /// If a row makes no sense, or the numbers of nodes, joints or rows have changed.
    pub fn close_joints(&mut self, problem: &mut Problem) -> Result<SolveReport, SolverError> {
        self.check_joints(problem)?;
        match problem
            .joints
            .iter()
            .enumerate()
            .find_map(|(index, joint)| Some((index, joint.fault_in_rows()?)))
        {
            Some((index, fault)) => Err(SolverError::new("joint", format!("number {index} {fault}"))),
            None => Ok(self.islands.mechanisms.close(problem, None)),
        }
    }

    /// How the chosen nodes answer impulses, for each mechanism that has any. The problem must be the last solve's.
    ///
    /// # Errors
    /// If the numbers of nodes, joints or rows have changed.
    pub fn joint_responses(
        &mut self,
        problem: &Problem,
        is_chosen: impl Fn(usize) -> bool + Sync,
    ) -> Result<Vec<JointResponse>, SolverError> {
        self.check_joints(problem).map(|()| self.islands.mechanisms.responses(problem, is_chosen))
    }

    fn check_joints(&self, problem: &Problem) -> Result<(), SolverError> {
        let fits = self.islands.mechanisms.fit(problem);
        if fits {
            Ok(())
        } else {
            Err(SolverError::new("joint", "the joints are not those of the last solve"))
        }
    }

    /// After a solve that ended in a [contradiction](crate::Status::Contradiction), the indices of joints that
    /// cannot all hold. Otherwise none. The papers' methods never find one: they just fail to converge.
    pub fn conflict(&self) -> Vec<usize> {
        self.islands.mechanisms.conflict()
    }

    /// Starts or stops recording each iteration of each solve. That changes no result.
    pub fn record_convergence(&mut self, records: bool) {
        self.records = records;
    }

    /// What was [recorded](Self::record_convergence) since the last call. Of solves across ranks, rank 0 has it all.
    pub fn take_convergence_record(&mut self) -> ConvergenceRecord {
        std::mem::take(&mut self.record)
    }

    pub(crate) fn recorded<T>(&mut self, team: &Team, solve: impl FnOnce(&mut Self) -> T) -> T {
        (self.settings.recorder, self.last_solve) = (self.records.then(Recorder::start), None);
        let outcome = solve(self);
        if let Some(recorder) = self.settings.recorder.take() {
            self.record.add(&recorder, team);
        }
        outcome
    }

    pub(crate) fn solve_islands(&mut self, problem: &mut Problem) -> Result<SolveReport, SolverError> {
        let Self { islands, sweeps, settings, lists, .. } = self;
        let report = match settings.method {
            Method::Auto if settings.tolerance > 0.0 => {
                auto::solve(problem, (islands, sweeps), settings, lists)
            }
            Method::Auto | Method::Sweeps => {
                lists.chosen.clear();
                lists.chosen.extend(islands.each().map(|runs| runs[0].island));
                sweeps.solve_fully(problem, (islands, &lists.chosen), settings, &mut lists.swept)
            }
            Method::Apgd | Method::Newton => self.solve_as_rows(problem)?,
            Method::Pgs | Method::Pgj => return Ok(self.solve_by_reference(problem, None)),
        };
        problem
            .groups
            .iter_mut()
            .for_each(|group| (group.settled, group.solved) = (group.contacts.len(), group.contacts.len()));
        problem.solve = Some(SolveId::next());
        self.last_solve = problem.solve.map(|id| (id, self.settings.friction));
        let Islands { mechanisms, runs, .. } = &mut self.islands;
        let has_no_contacts = |island: u32| runs.binary_search_by_key(&island, |run| run.island).is_err();
        Ok(report.merged(mechanisms.close(problem, Some(&has_no_contacts))))
    }

    /// Finds the impulses of an explicit matrix, starting from those it holds.
    ///
    /// # Errors
    /// If the problem's tolerance is not positive, or [`Method::Newton`] would exceed its memory. The
    /// problem is then unchanged.
    pub fn solve_matrix(&mut self, problem: &mut MatrixProblem) -> Result<SolveReport, SolverError> {
        self.recorded(&Team::default(), |solver| problem.solve(&solver.settings))
    }

    fn solve_as_rows(&mut self, problem: &mut Problem) -> Result<SolveReport, TooLarge> {
        let (is_newton, allowed) = (self.settings.method == Method::Newton, self.settings.memory_limit);
        let solve = |runs: &[Run]| {
            if is_newton && runs.iter().map(Run::len).sum::<usize>() > allowed / BYTES_PER_CONTACT {
                return Err(TooLarge { allowed });
            }
            let island = Island::new(problem, &self.islands, runs, self.islands.nodes_of(problem, runs));
            let mut progress = island.start(&self.settings, is_newton);
            if is_newton {
                accurate::solve(&mut progress, Allowance::memory(allowed))?;
            } else {
                apgd::solve(&mut progress);
            }
            Ok(island.answer(problem, progress))
        };
        let answers: Result<Vec<_>, _> =
            self.islands.each().collect::<Vec<_>>().into_par_iter().map(solve).collect();
        let (mut report, mut yielding) = (SolveReport::default(), Vec::new());
        for (answer, runs) in answers?.iter().zip(self.islands.each()) {
            if answer.fails_limits {
                yielding.push(runs[0].island);
                report = report.merged(answer.report.effort());
            } else {
                answer.store_impulses(problem);
                answer.store_nodes(problem);
                report = report.merged(answer.report);
            }
        }
        // These methods know no greatest impulse and no weak axis, so the islands in which one counts are swept.
        let Self { islands, sweeps, settings, lists, .. } = self;
        Ok(report.merged(sweeps.solve_fully(problem, (islands, &yielding), settings, &mut lists.swept)))
    }

    pub(crate) fn solve_by_reference(
        &self,
        problem: &mut Problem,
        interface: Option<&Interface>,
    ) -> SolveReport {
        let team = interface.map_or_else(Team::default, |interface| interface.team().clone());
        let mut system = ScalarSystem::whole(problem, self.settings.friction);
        let mut impulses = std::mem::take(&mut system.impulses);
        let mut rows = PlainRow::all(problem, &system.bodies);
        for row in &rows {
            system.activity.add_contact(0.0);
            row.push(row.row.impulse, &mut system.bodies);
        }
        let (activity, nodes) =
            team.reduce((system.activity, system.node_count()), |a, b| (a.0.merged(b.0), a.1 + b.1));
        let rule = StoppingRule::new(&self.settings, problem.speed_scale, activity, nodes);
        let trace =
            Trace::new(&self.settings, if interface.is_some() { SPANNING } else { 0 }, self.settings.method);
        let report = reference::solve(
            &mut system,
            (&mut impulses, &mut rows),
            (&self.settings, interface),
            rule,
            |system, (impulses, rows), rule, sums| {
                trace.note_sweep(rule, sums, || {
                    let own = system.objective(problem, impulses)
                        + rows.iter().map(PlainRow::objective).sum::<f64>();
                    team.reduce(own, |a, b| a + b)
                });
            },
        );
        system.impulses = impulses;
        let mut results = ScalarResults::default();
        system.export(&mut results);
        results.store(problem);
        problem
            .joints
            .iter_mut()
            .flat_map(|joint| &mut joint.rows)
            .zip(rows)
            .for_each(|(row, plain)| *row = plain.row);
        report
    }
}
