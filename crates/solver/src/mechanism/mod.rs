//! Mechanisms: sets of nodes that joints hold together, each solved as one block.
//!
//! Sweeps pass a load on by one row at a time, and a light link under a heavy load all but stops them. So a
//! mechanism's rows are [factorised](factors) once in a solve, and [solved together](pivoting) after each sweep of
//! the contacts. Every solve ends by [closing] them in double precision, so what error remains is in the contacts.

mod closing;
mod dense;
mod factors;
mod order;
mod pivoting;
mod response;
mod structure;
mod system;

use std::sync::{Arc, Mutex, MutexGuard};

use rayon::prelude::*;

use crate::locks::{lock, open};
use crate::{Problem, SolveReport, SolverError, Status};
use structure::Structure;

pub use response::JointResponse;
pub(crate) use system::Mechanism;

/// The least number of mechanisms that is worth handing to another thread.
const PER_TASK: usize = 8;
const UNSEEN: u32 = u32::MAX;

/// A problem's mechanisms, in the order of their first joints.
#[derive(Debug, Default)]
pub(crate) struct Mechanisms {
    /// Each is worked on by one thread at a time, which the locks only vouch for.
    list: Vec<Mutex<Mechanism>>,
    /// Each one's island and its place in the list, in rising order.
    by_island: Vec<[u32; 2]>,
    /// For each node, the mechanism that it is the root of, and its place in its own. [`UNSEEN`] between uses.
    marks: Vec<[u32; 2]>,
    /// Each joint's number of rows.
    row_counts: Vec<usize>,
}

impl Mechanisms {
    /// Sorts the checked joints into mechanisms. Two nodes have the same `root` if joints link them.
    pub(crate) fn find(&mut self, problem: &Problem, root: impl Fn(u32) -> u32) -> Result<(), SolverError> {
        self.row_counts.clear();
        self.row_counts.extend(problem.joints.iter().map(|joint| joint.rows.len()));
        self.marks.resize(if problem.joints.is_empty() { 0 } else { problem.nodes.len() }, [UNSEEN; 2]);
        let mut count = 0;
        for (index, joint) in (0..).zip(&problem.joints).filter(|(_, joint)| !joint.rows.is_empty()) {
            let number = &mut self.marks[root(joint.nodes[0]) as usize][0];
            if *number == UNSEEN {
                *number = count as u32;
                count += 1;
                self.list.resize_with(self.list.len().max(count), Mutex::default);
                let Mechanism { joints, nodes, outlines, .. } = open(&mut self.list[count - 1]);
                [joints, nodes, &mut outlines[0]].into_iter().for_each(Vec::clear);
            }
            let Mechanism { joints, nodes, outlines: [outline, _], .. } =
                open(&mut self.list[*number as usize]);
            joints.push(index);
            outline.extend([joint.rows.len().div_ceil(6) as u32, joint.nodes.len() as u32]);
            for &node in &joint.nodes {
                let place = &mut self.marks[node as usize][1];
                if *place == UNSEEN {
                    *place = nodes.len() as u32;
                    nodes.push(node);
                }
                outline.push(*place);
            }
        }
        self.list.truncate(count);
        for mechanism in self.list.iter_mut().map(open) {
            mechanism.nodes.iter().for_each(|&node| self.marks[node as usize] = [UNSEEN; 2]);
            (mechanism.is_loaded, mechanism.is_concluded, mechanism.residual) = (false, false, 0.0);
        }
        let mut changed: Vec<&mut Mechanism> =
            self.list.iter_mut().map(open).filter(|it| it.outlines[0] != it.outlines[1]).collect();
        let analyse = |alike: &mut [&mut Mechanism]| {
            let Some(structure) = Structure::new(&alike[0].outlines[0], alike[0].nodes.len()).map(Arc::new)
            else {
                return Some(alike[0].joints[0]);
            };
            alike
                .iter_mut()
                .for_each(|it| (it.structure, it.outlines[1]) = (structure.clone(), it.outlines[0].clone()));
            None
        };
        let kinds: Vec<_> = changed.chunk_by_mut(|a, b| a.outlines[0] == b.outlines[0]).collect();
        kinds.into_par_iter().with_min_len(PER_TASK).find_map_first(analyse).map_or(Ok(()), |joint| {
            let cause = format!("number {joint} is in a net of joints whose factors would take over 1 GB");
            Err(SolverError::new("joint", cause))
        })
    }

    pub(crate) fn sort_by_island(&mut self, island_of: impl Fn(usize) -> u32) {
        self.by_island.clear();
        for (mechanism, place) in self.list.iter_mut().map(open).zip(0..) {
            mechanism.island = island_of(mechanism.nodes[0] as usize);
            self.by_island.push([mechanism.island, place]);
        }
        self.by_island.sort_unstable();
    }

    /// The island of each.
    pub(crate) fn islands(&self) -> impl Iterator<Item = u32> {
        self.by_island.iter().map(|it| it[0])
    }

    /// Those of one island, each for this thread alone.
    pub(crate) fn of_island(&self, island: u32) -> impl Iterator<Item = MutexGuard<'_, Mechanism>> {
        self.locks_of(island).map(lock)
    }

    pub(crate) fn locks_of(&self, island: u32) -> impl Iterator<Item = &Mutex<Mechanism>> {
        let own = &self.by_island[self.by_island.partition_point(|it| it[0] < island)..];
        own.iter().take_while(move |it| it[0] == island).map(|it| &self.list[it[1] as usize])
    }

    /// Writes back the impulses that the sweeps of these islands have left.
    pub(crate) fn store_impulses(&self, problem: &mut Problem, islands: impl Iterator<Item = u32>) {
        if !self.list.is_empty() {
            islands.flat_map(|it| self.of_island(it)).for_each(|it| it.store_impulses(&mut problem.joints));
        }
    }

    /// Whether the problem's joints are as many as these were made of, with as many rows and on nodes that it has.
    pub(crate) fn fit(&self, problem: &Problem) -> bool {
        let is_like = |(joint, &rows): (&crate::Joint, &usize)| joint.rows.len() == rows;
        self.row_counts.len() == problem.joints.len()
            && problem.joints.iter().zip(&self.row_counts).all(is_like)
            && (self.list.is_empty() || self.marks.len() == problem.nodes.len())
    }

    /// Ends a solve. `is_cold` says of an island whether its nodes still lack the effect of the joints' impulses.
    /// Without it, this follows a change of the rows, and leaves the mechanisms alone that have none.
    pub(crate) fn close(
        &mut self,
        problem: &mut Problem,
        is_cold: Option<&(dyn Fn(u32) -> bool + Sync)>,
    ) -> SolveReport {
        let close = |mechanism: &mut Mechanism| {
            if (is_cold.is_some() && mechanism.is_concluded)
                || !(mechanism.load(problem) || is_cold.is_some())
            {
                return false;
            }
            mechanism.close(problem, is_cold.is_some_and(|is_cold| is_cold(mechanism.island)));
            if is_cold.is_some() {
                mechanism.share_load();
            }
            true
        };
        let close_few = |few: &mut [Mutex<Mechanism>]| {
            let mut closed = [false; PER_TASK];
            for place in 0..few.len() {
                if let Some(next) = few.get_mut(place + 1).filter(|_| is_cold.is_none()) {
                    open(next).prefetch(problem);
                }
                closed[place] = close(open(&mut few[place]));
            }
            closed
        };
        let closed: Vec<bool> = self.list.par_chunks_mut(PER_TASK).flat_map_iter(close_few).collect();
        let mut report = SolveReport::default();
        for (mechanism, was_closed) in self.list.iter_mut().map(open).zip(closed) {
            if was_closed {
                mechanism.store_impulses(&mut problem.joints);
                mechanism.store_motions(problem);
            }
            let (status, residual) = match mechanism.residual {
                residual if residual.is_nan() => (Status::NonFinite, f64::MAX),
                residual if residual > 1.0 => (Status::Contradiction, residual.min(f64::MAX)),
                _ => continue,
            };
            report = report.merged(SolveReport { status, residual, ..SolveReport::default() });
        }
        report
    }

    /// That of each mechanism that has chosen nodes.
    pub(crate) fn responses(
        &mut self,
        problem: &Problem,
        is_chosen: impl Fn(usize) -> bool + Sync,
    ) -> Vec<JointResponse> {
        self.list
            .par_iter_mut()
            .with_min_len(PER_TASK)
            .filter_map(|it| open(it).response(problem, &is_chosen))
            .collect()
    }

    /// The joints at fault in the first mechanism that did not close.
    pub(crate) fn conflict(&self) -> Vec<usize> {
        self.list.iter().map(lock).find(|it| it.residual > 1.0).map_or_else(Vec::new, |it| it.conflict())
    }
}
