//! `auto`: sweeps, and `newton` for the islands where they stall and it is affordable.
//!
//! A small island is handed over once its sweeps have cost about what `newton` would. On SIMD lanes a
//! factorisation is worth thousands of sweeps, so a large island's sweeps first run to their end.
//! Whatever a trial of `newton` shows is remembered for some solves, and under great loads for as long as
//! `newton` stays cheap. All costs are counts.

mod candidates;
mod choice;

use std::borrow::Cow;

use rayon::prelude::*;

use crate::accurate::{self, Allowance, cost};
use crate::islands::{Islands, Run};
use crate::rows::{Island, IslandAnswer};
use crate::sweeps::{Sweeps, Swept};
use crate::tuning::auto::{
    BETTER, CHAIN_LOAD, CHAIN_PAIRS, DOUBTFUL_SWEEPS, FAILURE_WORTH, MOST_CONTACTS, MOST_MEMORY, OVERLOAD,
    RESTING, SMALL_BUDGET,
};
use crate::tuning::stopping::SMALL_ISLAND;
use crate::{Contact, Node, Problem, SolveReport, SolverSettings};

use candidates::{Candidates, rewound};
pub use choice::MethodChoice;

/// One solve of a whole problem.
struct Chooser<'a> {
    islands: &'a Islands,
    settings: &'a SolverSettings,
    /// By island; empty while none has any.
    choices: &'a mut Vec<MethodChoice>,
    report: SolveReport,
}

/// An island that `newton` is to be tried on.
struct Trial<'a> {
    runs: &'a [Run],
    /// Its nodes by local index, with their free velocities.
    free: Vec<(u32, Node)>,
    /// How many sweeps it may cost.
    worth: u32,
    /// Of the sweeps so far, if there were any.
    swept: Option<SolveReport>,
}

/// Spare memory for the lists of one solve.
#[derive(Debug, Default)]
pub(crate) struct Lists {
    /// The islands that are to be swept.
    pub(crate) chosen: Vec<u32>,
    pub(crate) swept: Swept,
    choices: Vec<MethodChoice>,
    candidates: Candidates,
}

pub(crate) fn solve(
    problem: &mut Problem,
    (islands, sweeps): (&Islands, &mut Sweeps),
    settings: &SolverSettings,
    Lists { chosen, swept, choices, candidates }: &mut Lists,
) -> SolveReport {
    recall(problem, islands, choices);
    let mut chooser = Chooser { islands, settings, choices, report: SolveReport::default() };
    let mut trials = Vec::new();
    chosen.clear();
    for runs in islands.each() {
        let is_known = || !islands.is_kept(runs[0].island as usize) && chooser.suits_newton(problem, runs);
        match chooser.choice(runs).newton().filter(|_| is_known()) {
            Some(worth) => {
                trials.push(Trial { runs, free: islands.nodes_of(problem, runs), worth, swept: None })
            }
            None => chosen.push(runs[0].island),
        }
    }
    chosen.extend(chooser.try_newton(problem, trials));

    let is_candidate = |island: u32| {
        let runs = islands.runs_of(island);
        !chooser.choice(runs).shuns_newton() && contacts(runs) <= MOST_CONTACTS
    };
    candidates.note(
        problem,
        islands,
        chosen.iter().copied().filter(|&it| !islands.is_small(it) && is_candidate(it)),
    );
    let budget =
        |island: u32| if islands.is_small(island) && is_candidate(island) { SMALL_BUDGET } else { u32::MAX };
    sweeps.solve(problem, (islands, chosen), (settings, &budget), swept);
    chooser.report = chooser.report.merged(swept.rest);

    let (mut trials, unsolved) = (Vec::new(), chosen);
    unsolved.clear();
    for &(island, report) in &swept.listed {
        let runs = islands.runs_of(island);
        let nodes = if chooser.is_small(runs) {
            Some(islands.nodes_of(problem, runs).into())
        } else {
            candidates.of(islands, island).map(Cow::from)
        };
        let nodes = nodes.filter(|_| chooser.suits_newton(problem, runs));
        match nodes.and_then(|nodes| Some((chooser.worth(problem, runs, &nodes, report)?, nodes))) {
            Some((worth, nodes)) => {
                let free = if islands.is_kept(island as usize) {
                    rewound(problem, islands, runs)
                } else {
                    nodes.into_owned()
                };
                trials.push(Trial { runs, free, worth, swept: Some(report) });
            }
            None if chooser.is_small(runs) => {
                unsolved.push(island);
                chooser.report = chooser.report.merged(report.effort());
            }
            None => chooser.report = chooser.report.merged(report),
        }
    }
    if trials.iter().any(|trial| !chooser.is_small(trial.runs)) {
        // The tiles do not learn what `newton` finds.
        sweeps.forget();
    }
    unsolved.extend(chooser.try_newton(problem, trials));
    if !unsolved.is_empty() {
        chooser.report =
            chooser.report.merged(sweeps.solve_fully(problem, (islands, unsolved), settings, swept));
    }
    remember(problem, islands, chooser.choices);
    chooser.report
}

impl<'a> Chooser<'a> {
    fn choice(&self, runs: &[Run]) -> MethodChoice {
        self.choices.get(runs[0].island as usize).copied().unwrap_or_default()
    }

    fn is_small(&self, runs: &[Run]) -> bool {
        self.islands.is_small(runs[0].island)
    }

    /// `newton` knows no greatest impulse and no weak axis, so it is of no use where a contact yields or has one.
    fn suits_newton(&self, problem: &Problem, runs: &[Run]) -> bool {
        let yields = |run: &Run| {
            let group = &problem.groups[run.group as usize];
            let is_beyond = |index: usize| group.is_yielding(index) || group.weak_axis(index).is_some();
            group.limits.len() + group.weak_axes.len() > 0 && self.islands.contacts_of(run).any(is_beyond)
        };
        contacts(runs) <= MOST_CONTACTS && !runs.iter().any(yields)
    }

    /// How many sweeps `newton` may cost, if it is worth a trial after these.
    fn worth(
        &self,
        problem: &Problem,
        runs: &[Run],
        nodes: &[(u32, Node)],
        swept: SolveReport,
    ) -> Option<u32> {
        let most_sweeps = self.settings.max_iterations_for(contacts(runs));
        // A limit that the caller has set is one on `newton`'s work too.
        let of_failure =
            most_sweeps.saturating_mul(if self.settings.has_max_iterations() { 1 } else { FAILURE_WORTH });
        if self.is_small(runs) {
            return Some(of_failure);
        }
        // Bonds make rigid rings, which `newton` takes five times the sweeps' greatest cost to solve. A shorter step is cheaper.
        let has_bonds = runs.iter().any(|run| !problem.groups[run.group as usize].cohesions.is_empty());
        let is_last = self.settings.stint.is_none_or(|stint| stint.is_last() && !has_bonds);
        let worth = match swept.longest {
            _ if !swept.converged() && (is_last || nodes.len() <= SMALL_ISLAND) => of_failure,
            DOUBTFUL_SWEEPS.. if self.is_loaded_chain(problem, runs, nodes) => of_failure,
            DOUBTFUL_SWEEPS.. if has_resting_giant(problem, nodes) => most_sweeps,
            _ => swept.iterations(),
        };
        let least = cost::least(contacts(runs) + self.joint_rows(problem, runs));
        (f64::from(worth) * self.sweep_cost(problem, runs) >= least).then_some(worth)
    }

    fn joint_rows(&self, problem: &Problem, runs: &[Run]) -> usize {
        let of_joint = |&joint: &u32| problem.joints[joint as usize].rows.len();
        self.islands
            .mechanisms
            .of_island(runs[0].island)
            .map(|it| it.joints.iter().map(of_joint).sum::<usize>())
            .sum()
    }

    /// Whether sweeps would spoil an answer of `newton`, though they would pass their test from so good a guess.
    fn is_beyond_sweeps(&self, problem: &Problem, trial: &Trial) -> bool {
        let Trial { runs, free, .. } = trial;
        self.load(problem, runs, free) > OVERLOAD
            || has_resting_giant(problem, free)
            || (!self.is_small(runs) && self.is_loaded_chain(problem, runs, free))
    }

    fn contacts_in(&self, problem: &Problem, runs: &[Run]) -> impl Iterator<Item = Contact> {
        runs.iter().flat_map(|run| {
            self.islands.contacts_of(run).map(|index| problem.groups[run.group as usize].contacts[index])
        })
    }

    fn is_loaded_chain(&self, problem: &Problem, runs: &[Run], nodes: &[(u32, Node)]) -> bool {
        let (mut last, most) = (None, (CHAIN_PAIRS * nodes.len() as f64) as usize);
        let pairs = self.contacts_in(problem, runs).filter_map(|it| Some((it.first()?, it.second())));
        // Joints pass a load on at once, however long their chain is.
        self.joint_rows(problem, runs) < nodes.len()
            && pairs.filter(|&pair| last.replace(pair) != Some(pair)).nth(most).is_none()
            && self.load(problem, runs, nodes) > CHAIN_LOAD
    }

    /// The greatest speed that an impulse would give its node, over the island's greatest free speed.
    fn load(&self, problem: &Problem, runs: &[Run], nodes: &[(u32, Node)]) -> f64 {
        let speed = nodes.iter().map(|node| node.1.velocity.length()).fold(problem.speed_scale, f64::max);
        let push = |contact: Contact| contact.impulse().length() / problem.nodes[contact.second()].mass;
        self.contacts_in(problem, runs).map(push).fold(0.0, f64::max) / speed
    }

    fn sweep_cost(&self, problem: &Problem, runs: &[Run]) -> f64 {
        let of = |run: &Run| {
            cost::of_sweep(run.len(), problem.groups[run.group as usize].has_levers(), self.is_small(runs))
        };
        runs.iter().map(of).sum::<f64>() + cost::of_joints(self.joint_rows(problem, runs))
    }

    /// Runs the trials side by side. Returns the islands that still need sweeps; their nodes are free.
    fn try_newton(&mut self, problem: &mut Problem, trials: Vec<Trial<'a>>) -> Vec<u32> {
        let attempt = |trial: &Trial| -> (IslandAnswer, f64, bool) {
            let island = Island::new(problem, self.islands, trial.runs, trial.free.clone());
            let mut progress = island.start(self.settings, true);
            let (start, sweep) = (progress.best_residual, self.sweep_cost(problem, trial.runs));
            let work = f64::from(trial.worth) * sweep;
            let allowance = Allowance { memory: self.settings.memory_limit.min(MOST_MEMORY), work };
            // Too large is one more way to fail.
            let spent = accurate::solve(&mut progress, allowance).unwrap_or(work);
            let of_sweeps = f64::from(self.settings.max_iterations_for(contacts(trial.runs))) * sweep;
            (island.answer(problem, progress), start, spent <= of_sweeps)
        };
        if trials.is_empty() {
            return Vec::new();
        }
        let answers: Vec<_> = trials.par_iter().map(attempt).collect();
        let mut unsolved = Vec::new();
        for (trial, (answer, start, was_cheap)) in trials.iter().zip(answers) {
            let (solved, swept) =
                (answer.report.converged() && !answer.fails_limits, trial.swept.unwrap_or_default());
            let has_gained = answer.report.residual() < BETTER * start || start.is_nan();
            let is_better = solved || (has_gained && !answer.fails_limits);
            if is_better {
                answer.store_impulses(problem);
            }
            self.report =
                self.report.merged(if !solved && (trial.swept.is_none() || self.is_small(trial.runs)) {
                    unsolved.push(trial.runs[0].island);
                    answer.report.effort().merged(swept.effort())
                } else if is_better {
                    answer.store_nodes(problem);
                    let verdict = if !solved && swept.converged() {
                        [swept, answer.report]
                    } else {
                        [answer.report, swept]
                    };
                    verdict[0].merged(verdict[1].effort())
                } else {
                    swept.merged(answer.report.effort())
                });
            if trial.swept.is_some() || !solved {
                self.choices.resize(self.islands.sizes.len(), MethodChoice::default());
                let choice = &mut self.choices[trial.runs[0].island as usize];
                *choice = choice.renewed(if solved { trial.worth } else { 0 }, trial.free.len() as u32);
            } else if was_cheap && self.is_beyond_sweeps(problem, trial) {
                let choice = &mut self.choices[trial.runs[0].island as usize];
                *choice = choice.prolonged();
            }
        }
        unsolved
    }
}

fn contacts(runs: &[Run]) -> usize {
    runs.iter().map(Run::len).sum()
}

/// Whether a resting body is an overload for the mean of the others. Sweeps hardly slow such a body, and pass their
/// test as it starts to fall.
fn has_resting_giant(problem: &Problem, nodes: &[(u32, Node)]) -> bool {
    let nodes = nodes.iter().map(|node| &node.1);
    let Some(giant) = nodes.clone().max_by(|a, b| a.mass.total_cmp(&b.mass)) else { return false };
    let others = nodes.clone().map(|node| node.mass).sum::<f64>() - giant.mass;
    giant.mass * (nodes.len() - 1) as f64 > OVERLOAD * others
        && giant.velocity.length() <= RESTING * problem.speed_scale
}

/// Finds each island's choice, from its nodes'.
fn recall(problem: &Problem, islands: &Islands, choices: &mut Vec<MethodChoice>) {
    choices.clear();
    choices.resize(if problem.choices.is_empty() { 0 } else { islands.sizes.len() }, MethodChoice::default());
    for (node, &choice) in problem.choices.iter().enumerate().take(problem.nodes.len()) {
        if choice.fits(islands.sizes[islands.island_of(node)]) {
            let kept = &mut choices[islands.island_of(node)];
            *kept = kept.joined(choice);
        }
    }
}

fn remember(problem: &mut Problem, islands: &Islands, choices: &[MethodChoice]) {
    problem.choices.clear();
    if choices.iter().any(|choice| choice.aged() != MethodChoice::default()) {
        problem.choices.extend((0..problem.nodes.len()).map(|node| choices[islands.island_of(node)].aged()));
    }
}
