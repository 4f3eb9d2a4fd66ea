//! Splits a problem into islands: sets of nodes joined by contacts or joints, which are solved and judged
//! each by itself. Walls join nothing.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::mechanism::Mechanisms;
use crate::tuning::stopping::{FLYING, SMALL_ISLAND};
use crate::tuning::sweeps::FILLS_LANES;
use crate::{ContactGroup, Node, Problem, SolverError};

/// The least number of joints, and of nodes, that is worth handing to another thread.
const JOINTS_PER_TASK: usize = 512;
const NODES_PER_TASK: usize = 4096;

/// The contacts of one island within one group, or a piece of them if they are very many.
#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub(crate) island: u32,
    pub(crate) group: u32,
    /// A range of the group's contacts, once those are sorted by island.
    span: Range<u32>,
}

impl Run {
    pub(crate) fn len(&self) -> usize {
        self.span.len()
    }

    /// The run, in pieces whose contacts 16 bits can number.
    fn pieces(&self) -> impl Iterator<Item = Self> {
        const LONGEST: u32 = 1 << 15;
        let piece = |start: u32| Self { span: start..self.span.end.min(start + LONGEST), ..self.clone() };
        self.span.clone().step_by(LONGEST as usize).map(piece)
    }
}

#[derive(Debug, Default)]
struct SortedGroup {
    /// Contact indices by island. Empty when the group has one island, as most groups of a bed do.
    order: Vec<u32>,
    /// Spare memory.
    others: Vec<(u32, u32)>,
    runs: Vec<Run>,
}

/// The islands of a problem, numbered in the order of their lowest nodes.
#[derive(Debug, Default)]
pub(crate) struct Islands {
    /// First each node's parent in the union-find forest, then its island.
    labels: Vec<AtomicU32>,
    /// Each node's place among the nodes of its island.
    pub(crate) local_indices: Vec<u32>,
    /// The number of nodes in each island.
    pub(crate) sizes: Vec<u32>,
    groups: Vec<SortedGroup>,
    /// Every run, by island and then by group.
    pub(crate) runs: Vec<Run>,
    pub(crate) mechanisms: Mechanisms,
    /// By island, whether it is left out of this solve. Empty if none is.
    are_aside: Vec<bool>,
    /// By island, whether it has levers and a body that is faster than the speed scale. Empty if no contact has levers.
    are_tumbling: Vec<bool>,
}

impl Islands {
    /// Finds the islands, and checks each contact and joint on the way.
    pub(crate) fn find(&mut self, problem: &Problem) -> Result<(), SolverError> {
        self.join(problem).map(|()| self.number(problem))
    }

    /// The first half of that. Until they are numbered, islands are known by their roots, and can still be united.
    pub(crate) fn join(&mut self, problem: &Problem) -> Result<(), SolverError> {
        problem.validate_nodes()?;
        let count = problem.nodes.len();
        self.labels.clear();
        self.labels.extend((0..count as u32).map(AtomicU32::new));
        let parents = &self.labels[..];
        let fault = problem.joints.par_iter().with_min_len(JOINTS_PER_TASK).enumerate().find_map_first(
            |(index, joint)| {
                let fault = joint.fault(count);
                if fault.is_none() && !joint.rows.is_empty() {
                    joint.nodes.windows(2).for_each(|pair| join(parents, pair[0], pair[1]));
                }
                fault.map(|fault| format!("number {index} {fault}"))
            },
        );
        if let Some(fault) = fault {
            return Err(SolverError::new("joint", fault));
        }
        self.mechanisms.find(problem, |node| root(parents, node))?;
        let fault = problem.groups.par_iter().enumerate().find_map_first(|(number, group)| {
            let describe = |(index, fault)| format!("number {index} of group {number} {fault}");
            if let Some(fault) = group.fault_in_details(&problem.inertias) {
                return Some(describe(fault));
            }
            group.contacts.iter().enumerate().find_map(|(index, contact)| {
                if let Some(fault) = contact.fault(count) {
                    return Some(describe((index, fault)));
                }
                if contact.first().is_some() {
                    join(parents, contact.first, contact.second);
                }
                None
            })
        });
        fault.map_or(Ok(()), |fault| Err(SolverError::new("contact", fault)))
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
        self.groups.resize_with(problem.groups.len(), SortedGroup::default);
        let labels = &self.labels;
        self.mechanisms.sort_by_island(|node| labels[node].load(Relaxed));
        (&mut self.groups, &problem.groups)
            .into_par_iter()
            .enumerate()
            .for_each(|(number, (sorted, group))| sorted.sort(number as u32, group, labels));
        self.runs.clear();
        self.runs.extend(self.groups.iter().flat_map(|group| group.runs.iter().flat_map(Run::pieces)));
        self.runs.sort_by_key(|run| run.island);
        self.find_tumbling(problem);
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

    /// Has [`Islands::each`] pass over the islands that have gained no contact since the last solve.
    pub(crate) fn set_solved_aside(&mut self, problem: &Problem) {
        self.are_aside.resize(self.sizes.len(), true);
        for contact in problem.groups.iter().flat_map(|group| &group.contacts[group.solved..]) {
            let island = self.island_of(contact.second());
            self.are_aside[island] = false;
        }
    }

    #[inline]
    pub(crate) fn is_aside(&self, island: usize) -> bool {
        self.are_aside.get(island) == Some(&true)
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
        self.local_indices.resize(self.labels.len(), 0);
        for (node, local) in self.local_indices.iter_mut().enumerate() {
            let parent = *self.labels[node].get_mut() as usize;
            let island = if parent == node {
                self.sizes.push(0);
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
        let start = |island: u32| self.runs.partition_point(|run| run.island < island);
        &self.runs[start(island)..start(island + 1)]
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

    /// The index in its group of the contact at a place of a run.
    #[inline(always)]
    pub(crate) fn contact_at(&self, run: &Run, place: u16) -> usize {
        let place = run.span.start + u32::from(place);
        self.groups[run.group as usize].order.get(place as usize).copied().unwrap_or(place) as usize
    }

    /// The indices of a run's contacts in their group.
    #[inline]
    pub(crate) fn contacts_of(&self, run: &Run) -> impl Iterator<Item = usize> {
        let order = &self.groups[run.group as usize].order[..];
        run.span.clone().map(move |place| order.get(place as usize).copied().unwrap_or(place) as usize)
    }
}

impl SortedGroup {
    fn sort(&mut self, number: u32, group: &ContactGroup, labels: &[AtomicU32]) {
        let count = group.contacts.len() as u32;
        let island = |index: u32| labels[group.contacts[index as usize].second()].load(Relaxed);
        self.order.clear();
        self.runs.clear();
        if count == 0 {
            return;
        }
        // Most contacts share one island, so only the others need sorting.
        let common = island(count / 2);
        let others = &mut self.others;
        others.clear();
        others.extend((0..count).map(|i| (island(i), i)).filter(|key| key.0 != common));
        let mut end = count - others.len() as u32;
        self.runs.push(Run { island: common, group: number, span: 0..end });
        if others.is_empty() {
            return;
        }
        let mut start = 0;
        for skipped in others.iter().map(|key| key.1).chain([count]) {
            self.order.extend(start..skipped);
            start = skipped + 1;
        }
        others.sort_unstable();
        self.order.extend(others.iter().map(|key| key.1));
        for same in others.chunk_by(|a, b| a.0 == b.0) {
            self.runs.push(Run { island: same[0].0, group: number, span: end..end + same.len() as u32 });
            end += same.len() as u32;
        }
    }
}

/// Joins two nodes' trees without locks. The lower root always wins, so each island's root is its
/// lowest node however the threads interleave.
#[inline(always)]
fn join(parents: &[AtomicU32], a: u32, b: u32) {
    let parent = |node: u32| parents[node as usize].load(Relaxed);
    // Two steps up reach the root of nearly every node, with no branch.
    let (mut x, mut y) = (parent(parent(a)), parent(parent(b)));
    while x != y {
        (x, y) = (root(parents, x), root(parents, y));
        let (low, high) = (x.min(y), x.max(y));
        if low == high || parents[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
            return;
        }
    }
}

#[inline]
fn root(parents: &[AtomicU32], mut node: u32) -> u32 {
    loop {
        let parent = parents[node as usize].load(Relaxed);
        let grandparent = parents[parent as usize].load(Relaxed);
        if parent == grandparent {
            return parent;
        }
        // Any ancestor is a valid parent, so racing shortcuts do no harm.
        parents[node as usize].store(grandparent, Relaxed);
        node = grandparent;
    }
}
