//! `auto`: sweeps, and `newton` for the islands where they stall and it is affordable.
//!
//! A small island is handed over once its sweeps have cost about what `newton` would. On SIMD lanes a
//! factorisation is worth thousands of sweeps, so a large island's sweeps first run to their end.
//! Whatever a trial of `newton` shows is remembered for some solves. All costs are counts.

mod choice;

use std::collections::BTreeMap;

pub use choice::MethodChoice;
use rayon::prelude::*;

use crate::accurate::{self, Allowance, cost};
use crate::islands::{Islands, Run};
use crate::rows::{Island, IslandAnswer};
use crate::stopping::SMALL_ISLAND;
use crate::sweeps::Sweeps;
use crate::{Node, Problem, SolveReport, SolverSettings};

/// The sweeps after which a small island is handed over.
const SMALL_BUDGET: u32 = 150;
/// Islands with more contacts than this are left to the sweeps.
const MOST_CONTACTS: usize = 20_000;
/// A factorisation that `auto` chooses takes at most this many bytes.
const MOST_MEMORY: usize = 256_000_000;
/// Where sweeps run out, an answer is worth this many times their cost.
const FAILURE_WORTH: u32 = 10;
/// Errors add up along a loaded chain, so there the sweeps' own test is not trusted after this many.
const CHAIN_SWEEPS: u32 = 5;
/// A chain has at most so many pairs for each node, and its factors do not fill in...
const CHAIN_PAIRS: f64 = 1.05;
/// ...and it is loaded if an impulse would give its node this many times the island's greatest free speed.
const CHAIN_LOAD: f64 = 10.0;
/// A trial that fails still gives the answer, if it cut the error to this share.
const BETTER: f64 = 0.5;

/// One solve of a whole problem.
struct Chooser<'a> {
    islands: &'a Islands,
    settings: &'a SolverSettings,
    /// By island; empty while none has any.
    choices: Vec<MethodChoice>,
    report: SolveReport,
}

/// An island that `newton` is to be tried on.
struct Trial<'a> {
    runs: &'a [Run],
    /// Its nodes by rank, with their free velocities.
    free: Vec<(u32, Node)>,
    /// How many sweeps it may cost.
    worth: u32,
    /// Of the sweeps so far, if there were any.
    swept: Option<SolveReport>,
}

pub(crate) fn solve(
    problem: &mut Problem,
    islands: &Islands,
    sweeps: &mut Sweeps,
    settings: &SolverSettings,
) -> SolveReport {
    let mut chooser =
        Chooser { islands, settings, choices: recall(problem, islands), report: SolveReport::default() };
    let (known, mut others): (Vec<_>, Vec<_>) = islands
        .each()
        .partition(|runs| chooser.choice(runs).newton().is_some() && contacts(runs) <= MOST_CONTACTS);
    let trial = |runs| {
        let worth = chooser.choice(runs).newton().unwrap_or(0);
        Trial { runs, free: islands.nodes_of(problem, runs), worth, swept: None }
    };
    let trials = known.into_iter().map(trial).collect();
    others.extend(chooser.try_newton(problem, trials));

    // The sweeps overwrite the free velocities, so those of large islands are kept beforehand.
    let is_candidate = |runs: &[Run]| !chooser.choice(runs).shuns_newton() && contacts(runs) <= MOST_CONTACTS;
    let keep = |runs: &&[Run]| {
        (!chooser.is_small(runs) && is_candidate(runs))
            .then(|| (runs[0].island, islands.nodes_of(problem, runs)))
    };
    let mut kept: BTreeMap<u32, Vec<(u32, Node)>> = others.iter().filter_map(keep).collect();
    let budget =
        |runs: &[Run]| if chooser.is_small(runs) && is_candidate(runs) { SMALL_BUDGET } else { u32::MAX };
    let swept = sweeps.solve(problem, islands, &others, settings, &budget);
    chooser.report = chooser.report.merged(swept.rest);

    let mut trials = Vec::new();
    for (island, report) in swept.listed {
        let runs = islands.runs_of(island);
        let free =
            if chooser.is_small(runs) { Some(islands.nodes_of(problem, runs)) } else { kept.remove(&island) };
        match free.and_then(|free| Some((chooser.worth(problem, runs, &free, report)?, free))) {
            Some((worth, free)) => trials.push(Trial { runs, free, worth, swept: Some(report) }),
            None => chooser.report = chooser.report.merged(report),
        }
    }
    let unsolved = chooser.try_newton(problem, trials);
    if !unsolved.is_empty() {
        chooser.report =
            chooser.report.merged(sweeps.solve(problem, islands, &unsolved, settings, &|_| u32::MAX).total());
    }
    remember(problem, islands, &chooser.choices);
    chooser.report
}

impl<'a> Chooser<'a> {
    fn choice(&self, runs: &[Run]) -> MethodChoice {
        self.choices.get(runs[0].island as usize).copied().unwrap_or_default()
    }

    fn is_small(&self, runs: &[Run]) -> bool {
        self.islands.sizes[runs[0].island as usize] as usize <= SMALL_ISLAND
    }

    /// How many sweeps `newton` may cost, if it is worth a trial after these.
    fn worth(
        &self,
        problem: &Problem,
        runs: &[Run],
        nodes: &[(u32, Node)],
        swept: SolveReport,
    ) -> Option<u32> {
        let of_failure = self.settings.max_iterations_for(contacts(runs)).saturating_mul(FAILURE_WORTH);
        if self.is_small(runs) {
            return Some(of_failure);
        }
        let is_doubtful = swept.iterations() >= CHAIN_SWEEPS && self.is_loaded_chain(problem, runs, nodes);
        let worth = if swept.converged() && !is_doubtful { swept.iterations() } else { of_failure };
        (f64::from(worth) * self.sweep_cost(problem, runs) >= cost::least(contacts(runs))).then_some(worth)
    }

    fn is_loaded_chain(&self, problem: &Problem, runs: &[Run], nodes: &[(u32, Node)]) -> bool {
        let contacts = || {
            runs.iter().flat_map(|run| {
                self.islands.contacts_of(run).map(|index| &problem.groups[run.group as usize].contacts[index])
            })
        };
        let (mut last, most) = (None, (CHAIN_PAIRS * nodes.len() as f64) as usize);
        let pairs = contacts().filter_map(|contact| Some((contact.first()?, contact.second())));
        if pairs.filter(|&pair| last.replace(pair) != Some(pair)).nth(most).is_some() {
            return false;
        }
        let speed = nodes.iter().map(|node| node.1.velocity.length()).fold(problem.speed_scale, f64::max);
        contacts().any(|contact| {
            contact.impulse().length() > CHAIN_LOAD * speed * problem.nodes[contact.second()].mass
        })
    }

    fn sweep_cost(&self, problem: &Problem, runs: &[Run]) -> f64 {
        let of = |run: &Run| {
            cost::of_sweep(run.len(), problem.groups[run.group as usize].has_levers(), self.is_small(runs))
        };
        runs.iter().map(of).sum()
    }

    /// Runs the trials side by side. Returns the islands that still need sweeps; their nodes are free.
    fn try_newton(&mut self, problem: &mut Problem, trials: Vec<Trial<'a>>) -> Vec<&'a [Run]> {
        let attempt = |trial: &Trial| -> (IslandAnswer, f64) {
            let island = Island::new(problem, self.islands, trial.runs, trial.free.clone());
            let mut progress = island.start(self.settings, true);
            let (start, sweep) = (progress.best_residual, self.sweep_cost(problem, trial.runs));
            let work = f64::from(trial.worth) * sweep;
            let allowance = Allowance { memory: self.settings.memory_limit.min(MOST_MEMORY), work };
            // Too large is one more way to fail.
            accurate::solve(&mut progress, allowance).ok();
            (island.answer(problem, progress), start)
        };
        let answers: Vec<_> = trials.par_iter().map(attempt).collect();
        let mut unsolved = Vec::new();
        for (trial, (answer, start)) in trials.iter().zip(answers) {
            let (solved, swept) = (answer.report.converged(), trial.swept.unwrap_or_default());
            let is_better = solved || answer.report.residual() < BETTER * start || start.is_nan();
            if is_better {
                answer.store_impulses(problem);
            }
            self.report =
                self.report.merged(if !solved && (trial.swept.is_none() || self.is_small(trial.runs)) {
                    unsolved.push(trial.runs);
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
            }
        }
        unsolved
    }
}

fn contacts(runs: &[Run]) -> usize {
    runs.iter().map(Run::len).sum()
}

/// Each island's choice, from its nodes'.
fn recall(problem: &Problem, islands: &Islands) -> Vec<MethodChoice> {
    let mut choices =
        vec![MethodChoice::default(); if problem.choices.is_empty() { 0 } else { islands.sizes.len() }];
    for (node, &choice) in problem.choices.iter().enumerate().take(problem.nodes.len()) {
        if choice.fits(islands.sizes[islands.island_of(node)]) {
            let kept = &mut choices[islands.island_of(node)];
            *kept = kept.joined(choice);
        }
    }
    choices
}

fn remember(problem: &mut Problem, islands: &Islands, choices: &[MethodChoice]) {
    problem.choices.clear();
    if choices.iter().any(|choice| choice.aged() != MethodChoice::default()) {
        problem.choices.extend((0..problem.nodes.len()).map(|node| choices[islands.island_of(node)].aged()));
    }
}
