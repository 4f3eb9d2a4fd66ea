//! Splits a problem into islands: sets of nodes joined by contacts or joints, which are solved and judged
//! each by itself. Walls join nothing.

mod forest;
mod runs;

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::contact::WALL;
use crate::locks::PerThread;
use crate::mechanism::Mechanisms;
use crate::problem::NODES_PER_TASK;
use crate::tuning::stopping::{FLYING, SMALL_ISLAND};
use crate::tuning::sweeps::FILLS_LANES;
use crate::{ContactGroup, Inertia, Node, Problem, SolverError};
use forest::{flatten, hook, join, root};
use runs::SortedGroup;

pub(crate) use runs::Run;

/// The least number of joints that is worth handing to another thread.
const JOINTS_PER_TASK: usize = 512;

/// The islands of a problem, numbered in the order of their lowest nodes.
#[derive(Debug, Default)]
pub(crate) struct Islands {
    /// First each node's parent in the union-find forest, then its island.
    labels: Vec<AtomicU32>,
    /// Each node's place among the nodes of its island.
    pub(crate) local_indices: Vec<u32>,
    /// The number of nodes in each island, and the lowest of them.
    pub(crate) sizes: Vec<u32>,
    roots: Vec<u32>,
    groups: Vec<SortedGroup>,
    /// Spare memory for sorting them.
    keys: PerThread<Vec<(u32, u32)>>,
    /// Every run, by island and then by group.
    pub(crate) runs: Vec<Run>,
    /// Where each island's runs start, and where the last one's end.
    first_runs: Vec<u32>,
    pub(crate) mechanisms: Mechanisms,
    /// By island, whether it is left out of this solve. Empty if none is.
    are_aside: Vec<bool>,
    /// By island, whether the sweeps still hold it from the last solve. Its nodes then keep the effect of its contacts.
    are_kept: Vec<bool>,
    /// By island, whether it has levers and a body that is faster than the speed scale. Empty if no contact has levers.
    are_tumbling: Vec<bool>,
}

impl Islands {
    /// Finds the islands, and checks each contact and joint on the way.
    pub(crate) fn find(&mut self, problem: &Problem) -> Result<(), SolverError> {
        self.join(problem).map(|()| self.number(problem))
    }

    /// Whether a problem still has all the contacts that the islands were found from.
    pub(crate) fn has_lost_none(&self, problem: &Problem) -> bool {
        let is_whole = |(sorted, group): (&SortedGroup, &ContactGroup)| {
            sorted.runs.iter().map(Run::len).sum::<usize>() == group.solved
        };
        self.groups.len() <= problem.groups.len() && self.groups.iter().zip(&problem.groups).all(is_whole)
    }

    /// [Finds](Self::find) the islands of the problem of the last call, whose nodes are as they were. Only the contacts that are not settled are
    /// looked at.
    pub(crate) fn find_again(&mut self, problem: &Problem) -> Result<(), SolverError> {
        if !(problem.joints.is_empty() && self.mechanisms.fit(problem)) {
            return self.find(problem);
        }
        self.labels.iter_mut().map(AtomicU32::get_mut).for_each(|label| *label = self.roots[*label as usize]);
        let parents = &self.labels[..];
        let add = |first, second| join(parents, if first < WALL { first } else { second }, second);
        check_contacts(problem, |group| group.settled, add).map(|()| self.number(problem))
    }

    /// The first half of [`Islands::find`]. Until they are numbered, islands are known by their roots, and can still be united.
    pub(crate) fn join(&mut self, problem: &Problem) -> Result<(), SolverError> {
        problem.validate_nodes()?;
        let count = problem.nodes.len();

        let join_joints = |parents: &[AtomicU32]| {
            problem.joints.par_iter().with_min_len(JOINTS_PER_TASK).enumerate().find_map_first(
                |(index, joint)| {
                    let fault = joint.fault(count);
                    if fault.is_none() && !joint.rows.is_empty() {
                        joint.nodes.windows(2).for_each(|pair| join(parents, pair[0], pair[1]));
                    }
                    fault.map(|fault| SolverError::new("joint", format!("number {index} {fault}")))
                },
            )
        };
        self.labels.clear();
        self.labels.extend((0..count as u32).map(AtomicU32::new));
        join_joints(&self.labels).map_or(Ok(()), Err)?;
        self.mechanisms.find(problem, |node| root(&self.labels, node))?;
        let parents = &self.labels[..];
        check_contacts(problem, |_| 0, |first, second| hook(parents, first, second))?;
        flatten(&mut self.labels);
        join_joints(&self.labels);
        let parents = &self.labels[..];
        problem.groups.par_iter().for_each(|group| {
            group
                .contacts
                .iter()
                .filter(|it| it.first < WALL)
                .for_each(|it| join(parents, it.first, it.second));
        });
        Ok(())
    }

    /// Takes in the nodes that have been added since, and the sound contacts of the groups from this one on.
    pub(crate) fn join_further(&mut self, problem: &Problem, first_group: usize) {
        self.labels.extend((self.labels.len() as u32..problem.nodes.len() as u32).map(AtomicU32::new));
        let contacts = problem.groups[first_group..].iter().flat_map(|group| &group.contacts);
        contacts.filter(|it| it.first().is_some()).for_each(|it| join(&self.labels, it.first, it.second));
    }

    /// Makes the islands of these nodes one.
    pub(crate) fn unite(&mut self, nodes: &[u32]) {
        nodes.windows(2).for_each(|pair| join(&self.labels, pair[0], pair[1]));
    }

    /// Each node's root: the lowest node of its island.
    pub(crate) fn roots(&self) -> Vec<u32> {
        let nodes = (0..self.labels.len() as u32).into_par_iter().with_min_len(NODES_PER_TASK);
        nodes.map(|node| root(&self.labels, node)).collect()
    }

    /// The second half: numbers the islands, and sorts the contacts by them.
    pub(crate) fn number(&mut self, problem: &Problem) {
        self.replace_parents();
        self.are_aside.clear();
        self.are_kept.clear();
        self.groups.resize_with(problem.groups.len(), SortedGroup::default);
        self.keys.fit();
        let (labels, keys) = (&self.labels, &self.keys);
        self.mechanisms.sort_by_island(|node| labels[node].load(Relaxed));
        (&mut self.groups, &problem.groups)
            .into_par_iter()
            .enumerate()
            .for_each(|(number, (sorted, group))| sorted.sort(number as u32, group, labels, &mut keys.own()));
        self.sort_runs();
        self.find_tumbling(problem);
    }

    /// A counting sort by island. Counts go two places on, so that filling leaves the starts.
    fn sort_runs(&mut self) {
        let all = || self.groups.iter().flat_map(|group| &group.runs);
        self.first_runs.clear();
        self.first_runs.resize(self.sizes.len() + 2, 0);
        all().for_each(|run| self.first_runs[run.island as usize + 2] += 1);
        let mut total = 0;
        for start in &mut self.first_runs {
            total += *start;
            *start = total;
        }
        self.runs.resize(total as usize, Run::default());
        for run in all() {
            let next = &mut self.first_runs[run.island as usize + 1];
            self.runs[*next as usize] = run.clone();
            *next += 1;
        }
    }

    fn find_tumbling(&mut self, problem: &Problem) {
        self.are_tumbling.clear();
        if !problem.groups.iter().any(ContactGroup::has_levers) {
            return;
        }
        self.are_tumbling.resize(self.sizes.len(), false);
        for runs in self.runs.chunk_by(|a, b| a.island == b.island) {
            let island = runs[0].island;
            let levered = || runs.iter().filter(|run| problem.groups[run.group as usize].has_levers());
            if self.sizes[island as usize] as usize <= SMALL_ISLAND
                && levered().map(Run::len).sum::<usize>() >= FILLS_LANES
                && self.mechanisms.of_island(island).next().is_none()
                // Bonds may hold thousands of times the weight, and single precision would round that into a spin.
                && runs.iter().all(|run| problem.groups[run.group as usize].cohesions.is_empty())
            {
                let is_fast = |run: &Run| {
                    let contacts = &problem.groups[run.group as usize].contacts;
                    let speed = |index: usize| problem.nodes[contacts[index].second()].velocity.length();
                    self.contacts_of(run).any(|index| speed(index) > FLYING * problem.speed_scale)
                };
                self.are_tumbling[island as usize] = levered().any(is_fast);
            }
        }
    }

    /// Whether an island is solved in scalar code. One that tumbles is not held to the small islands' test for long, and
    /// goes to the SIMD lanes if it has the contacts to fill them.
    #[inline]
    pub(crate) fn is_small(&self, island: u32) -> bool {
        self.sizes[island as usize] as usize <= SMALL_ISLAND
            && self.are_tumbling.get(island as usize) != Some(&true)
    }

    /// Has [`Islands::each`] pass over the islands that have no joints, and whose contacts are all settled.
    pub(crate) fn set_solved_aside(&mut self, problem: &Problem) {
        self.are_aside.resize(self.sizes.len(), true);
        let unsettled = self.runs.iter().filter(|run| !run.is_settled(&problem.groups[run.group as usize]));
        let due = unsettled.map(|run| run.island).chain(self.mechanisms.islands());
        due.for_each(|island| self.are_aside[island as usize] = false);
    }

    #[inline]
    pub(crate) fn is_aside(&self, island: usize) -> bool {
        self.are_aside.get(island) == Some(&true)
    }

    /// Says that the sweeps still hold an island from the last solve.
    pub(crate) fn keep(&mut self, island: usize) {
        self.are_kept.resize(self.sizes.len(), false);
        self.are_kept[island] = true;
    }

    #[inline]
    pub(crate) fn is_kept(&self, island: usize) -> bool {
        self.are_kept.get(island) == Some(&true)
    }

    /// Has [`Islands::each`] pass over the islands of these nodes.
    pub(crate) fn set_aside(&mut self, nodes: impl Iterator<Item = u32>) {
        self.are_aside.resize(self.sizes.len(), false);
        for node in nodes {
            let island = self.island_of(node as usize);
            self.are_aside[island] = true;
        }
    }

    /// Replaces parents by island numbers. One pass does it, as a parent precedes its children.
    fn replace_parents(&mut self) {
        self.sizes.clear();
        self.roots.clear();
        self.local_indices.resize(self.labels.len(), 0);
        for (node, local) in self.local_indices.iter_mut().enumerate() {
            let parent = *self.labels[node].get_mut() as usize;
            let island = if parent == node {
                self.sizes.push(0);
                self.roots.push(node as u32);
                self.sizes.len() as u32 - 1
            } else {
                *self.labels[parent].get_mut()
            };
            *self.labels[node].get_mut() = island;
            *local = self.sizes[island as usize];
            self.sizes[island as usize] += 1;
        }
    }

    #[inline]
    pub(crate) fn island_of(&self, node: usize) -> usize {
        self.labels[node].load(Relaxed) as usize
    }

    /// The runs of each island that has contacts.
    pub(crate) fn each(&self) -> impl Iterator<Item = &[Run]> {
        self.runs.chunk_by(|a, b| a.island == b.island).filter(|runs| !self.is_aside(runs[0].island as usize))
    }

    pub(crate) fn runs_of(&self, island: u32) -> &[Run] {
        &self.runs[self.first_runs[island as usize] as usize..self.first_runs[island as usize + 1] as usize]
    }

    /// The nodes of the island that has these runs, by local index, each with its index.
    pub(crate) fn nodes_of(&self, problem: &Problem, runs: &[Run]) -> Vec<(u32, Node)> {
        let mut indices = vec![0; self.sizes[runs[0].island as usize] as usize];
        for run in runs {
            for contact in
                self.contacts_of(run).map(|index| &problem.groups[run.group as usize].contacts[index])
            {
                contact
                    .first()
                    .into_iter()
                    .chain([contact.second()])
                    .for_each(|node| indices[self.local_indices[node] as usize] = node);
            }
        }
        for mechanism in self.mechanisms.of_island(runs[0].island) {
            mechanism
                .nodes
                .iter()
                .for_each(|&node| indices[self.local_indices[node as usize] as usize] = node as usize);
        }
        indices.into_iter().map(|index| (index as u32, problem.nodes[index])).collect()
    }

    /// The indices of a run's contacts in their group, in rising order.
    #[inline(always)]
    pub(crate) fn contacts_of(&self, run: &Run) -> impl Iterator<Item = usize> {
        self.groups[run.group as usize].contacts_of(run)
    }

    /// Adds `factor` times the effect of the impulses of these runs to the velocities of the chosen nodes.
    pub(crate) fn add_effects<'a>(
        &self,
        runs: impl IntoIterator<Item = &'a Run>,
        groups: &[ContactGroup],
        (nodes, inertias): (&mut [Node], &[Inertia]),
        factor: f64,
        is_chosen: impl Fn(u32) -> bool + Copy,
    ) {
        for run in runs {
            groups[run.group as usize].add_effects(
                self.contacts_of(run),
                (nodes, inertias),
                factor,
                is_chosen,
            );
        }
    }
}

/// Checks each group's contacts from the index `first` on, and visits the two sides of those that are sound.
#[inline(always)]
fn check_contacts(
    problem: &Problem,
    first: impl Fn(&ContactGroup) -> usize + Sync,
    visit: impl Fn(u32, u32) + Sync,
) -> Result<(), SolverError> {
    let fault = problem.groups.par_iter().enumerate().find_map_first(|(number, group)| {
        let (first, nodes) = (first(group), problem.nodes.len());
        let contacts = group.contacts.get(first..).filter(|contacts| !contacts.is_empty())?;
        let (index, fault) = group.fault_in_details(&problem.inertias).or_else(|| {
            (first..).zip(contacts).find_map(|(index, contact)| {
                let fault = contact.fault(nodes);
                if fault.is_none() {
                    visit(contact.first, contact.second);
                }
                Some((index, fault?))
            })
        })?;
        Some(SolverError::new("contact", format!("number {index} of group {number} {fault}")))
    });
    fault.map_or(Ok(()), Err)
}
