//! Solves a large island's mechanisms between its sweeps.
#![allow(unsafe_code)]

use std::sync::{Mutex, PoisonError};

use conestep_math::lanes::Real;

use super::hub_copies::Hub;
use super::layout::Source;
use super::rows::{BLOCK, Row, SharedRows};
use super::schedule::Schedule;
use super::sweeper::Task;
use crate::Problem;
use crate::mechanism::Mechanism;

/// The mechanisms are handed to the threads in at most this many shares.
const SHARES: usize = 64;

/// Where a node of a mechanism has its motion.
enum Home<'a> {
    /// In a row that the tiles give momentum to.
    Swept(u32),
    /// In a row that no tile touches.
    Aside(u32),
    /// In the copies of a hub.
    Split(&'a [u32]),
}

pub(super) struct IslandJoints<'a> {
    problem: &'a Problem,
    /// Each mechanism, and its nodes' homes.
    mechanisms: Vec<(&'a Mutex<Mechanism>, Vec<Home<'a>>)>,
}

impl<'a> IslandJoints<'a> {
    /// The `hubs` are in the order of their rows, and the island's nodes fill so many `blocks`.
    pub(super) fn new(source: Source<'a>, hubs: &'a [Hub], schedule: &Schedule, blocks: usize) -> Self {
        let (islands, mut is_swept) = (source.islands, Vec::new());
        let of_mechanism = |mechanism: &'a Mutex<Mechanism>| {
            if is_swept.is_empty() {
                is_swept.resize(blocks, false);
                schedule.first_touched.iter().flatten().for_each(|&block| is_swept[block as usize] = true);
            }
            let home = |&node: &u32| {
                let row = islands.ranks[node as usize];
                match hubs.binary_search_by_key(&row, |hub| hub.row) {
                    Ok(hub) => Home::Split(&hubs[hub].copies),
                    Err(_) if is_swept[row as usize / BLOCK] => Home::Swept(row),
                    Err(_) => Home::Aside(row),
                }
            };
            (
                mechanism,
                mechanism.lock().unwrap_or_else(PoisonError::into_inner).nodes.iter().map(home).collect(),
            )
        };
        let mechanisms = islands.mechanisms.locks_of(source.run.island).map(of_mechanism).collect();
        Self { problem: source.problem, mechanisms }
    }

    /// The rows of the mechanisms' nodes that the tiles give momentum to.
    pub(super) fn swept_rows(&self) -> impl Iterator<Item = u32> {
        let homes = self.mechanisms.iter().flat_map(|mechanism| &mechanism.1);
        homes.filter_map(|home| if let Home::Swept(row) = home { Some(*row) } else { None })
    }

    /// The number of shares of work, no two of which have a node in common.
    pub(super) fn shares(&self) -> usize {
        self.mechanisms.len().min(SHARES)
    }

    /// Solves one share, after the tiles have done a task. `earlier` are the nodes' rows of one sweep ago.
    ///
    /// # Safety
    /// The rows are those that the homes were found for. Only other shares use them meanwhile.
    pub(super) unsafe fn solve<R: Real>(
        &self,
        share: usize,
        [rows, earlier]: [SharedRows<R>; 2],
        task: Task,
    ) {
        for (mechanism, homes) in self.mechanisms.iter().skip(share).step_by(SHARES) {
            let mechanism = &mut *mechanism.lock().unwrap_or_else(PoisonError::into_inner);
            if let Task::WarmStart = task {
                mechanism.load(self.problem);
            }
            // SAFETY: the caller's promise. A node is in one mechanism, and a hub's copies are its own.
            unsafe {
                for ((_, motion), home) in mechanism.motions().zip(homes) {
                    match (home, task) {
                        (&Home::Aside(row), Task::Sweep { carry, .. }) => {
                            rows.row(row).carry_on(earlier.row(row), R::nearest(carry));
                        }
                        (&Home::Aside(row), Task::Correct(_)) => earlier.row(row).reflect(rows.row(row)),
                        _ => {}
                    }
                    *motion = match *home {
                        Home::Swept(row) | Home::Aside(row) => rows.row(row).motion(),
                        Home::Split(copies) => Row::mean(copies.iter().map(|&copy| *rows.row(copy))).motion(),
                    };
                }
                match task {
                    Task::WarmStart => mechanism.start(),
                    Task::Sweep { carry, .. } => mechanism.follow(carry),
                    Task::Correct(_) => mechanism.absorb(),
                }
                for ((_, motion), home) in mechanism.motions().zip(homes) {
                    match *home {
                        Home::Swept(row) | Home::Aside(row) => rows.row(row).set_motion(motion),
                        Home::Split(copies) => {
                            copies.iter().for_each(|&copy| rows.row(copy).set_motion(motion))
                        }
                    }
                    if let (&Home::Aside(row), Task::Correct(_)) = (home, task) {
                        earlier.row(row).reflect(rows.row(row));
                    }
                }
            }
        }
    }

    /// The joints' part of the objective, J.
    pub(super) fn objective(&self) -> f64 {
        self.mechanisms.iter().map(|it| it.0.lock().unwrap_or_else(PoisonError::into_inner).objective()).sum()
    }
}
