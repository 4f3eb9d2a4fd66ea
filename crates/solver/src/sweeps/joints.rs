//! Solves a large island's mechanisms between its sweeps.
#![allow(unsafe_code)]

use std::sync::Mutex;

use conestep_math::lanes::Real;

use super::packing::layout::Packing;
use super::sharing::bodies::{BLOCK, SharedBodies, SolverBody};
use super::sharing::schedule::Schedule;
use super::splitting::copies::SplitNode;
use super::task::Task;
use crate::Problem;
use crate::locks::lock;
use crate::mechanism::Mechanism;

/// The mechanisms are handed to the threads in at most this many shares.
const SHARES: usize = 64;

/// Where a node of a mechanism has its motion.
enum Home<'a> {
    /// In a body that the tiles give momentum to.
    Swept(u32),
    /// In a body that no tile touches.
    Aside(u32),
    /// In the copies of a split node.
    Split(&'a [u32]),
}

pub(crate) struct IslandJoints<'a> {
    problem: &'a Problem,
    /// Each mechanism, and its nodes' homes.
    mechanisms: Vec<(&'a Mutex<Mechanism>, Vec<Home<'a>>)>,
}

impl<'a> IslandJoints<'a> {
    /// Those of an island, whose `split_nodes` are in the order of their bodies.
    pub(crate) fn new(
        packing: &Packing<'a>,
        island: u32,
        split_nodes: &'a [SplitNode],
        schedule: &Schedule,
    ) -> Self {
        let of_mechanism = |mechanism: &'a Mutex<Mechanism>| {
            let home = |&node: &u32| {
                let body = packing.bodies_by_node[node as usize];
                match split_nodes.binary_search_by_key(&body, |split_node| split_node.body) {
                    Ok(split_node) => Home::Split(&split_nodes[split_node].copies),
                    Err(_) if schedule.touches(body as usize / BLOCK) => Home::Swept(body),
                    Err(_) => Home::Aside(body),
                }
            };
            (mechanism, lock(mechanism).nodes.iter().map(home).collect())
        };
        let mechanisms = packing.islands.mechanisms.locks_of(island).map(of_mechanism).collect();
        Self { problem: packing.problem, mechanisms }
    }

    /// The bodies of the mechanisms' nodes that the tiles give momentum to.
    pub(crate) fn swept_bodies(&self) -> impl Iterator<Item = u32> {
        let homes = self.mechanisms.iter().flat_map(|mechanism| &mechanism.1);
        homes.filter_map(|home| if let Home::Swept(body) = home { Some(*body) } else { None })
    }

    /// The number of shares of work, no two of which have a node in common.
    pub(crate) fn shares(&self) -> usize {
        self.mechanisms.len().min(SHARES)
    }

    /// Solves one share, after the tiles have done a task. `earlier` are the nodes' bodies of one sweep ago.
    ///
    /// # Safety
    /// The bodies are those that the homes were found for. Only other shares use them meanwhile.
    pub(crate) unsafe fn solve<R: Real>(
        &self,
        share: usize,
        [bodies, earlier]: [SharedBodies<R>; 2],
        task: Task,
    ) {
        for (mechanism, homes) in self.mechanisms.iter().skip(share).step_by(SHARES) {
            let mechanism = &mut *lock(mechanism);
            if let Task::WarmStart { .. } = task {
                mechanism.load(self.problem);
            }
            // SAFETY: the caller's promise. A node is in one mechanism, and a split node's copies are its own.
            unsafe {
                for ((_, motion), home) in mechanism.motions().zip(homes) {
                    match (home, task) {
                        (&Home::Aside(body), Task::Sweep { carry, .. }) => {
                            bodies.body(body).carry_on(earlier.body(body), R::nearest(carry));
                        }
                        (&Home::Aside(body), Task::Correct(_)) => {
                            earlier.body(body).reflect(bodies.body(body))
                        }
                        _ => {}
                    }
                    *motion = match *home {
                        Home::Swept(body) | Home::Aside(body) => bodies.body(body).motion(),
                        Home::Split(copies) => {
                            SolverBody::mean(copies.iter().map(|&copy| *bodies.body(copy))).motion()
                        }
                    };
                }
                match task {
                    Task::WarmStart { .. } => mechanism.start(),
                    Task::Sweep { carry, .. } => mechanism.follow(carry),
                    Task::Correct(_) => mechanism.absorb(),
                }
                for ((_, motion), home) in mechanism.motions().zip(homes) {
                    match *home {
                        Home::Swept(body) | Home::Aside(body) => bodies.body(body).set_motion(motion),
                        Home::Split(copies) => {
                            copies.iter().for_each(|&copy| bodies.body(copy).set_motion(motion))
                        }
                    }
                    if let (&Home::Aside(body), Task::Correct(_)) = (home, task) {
                        earlier.body(body).reflect(bodies.body(body));
                    }
                }
            }
        }
    }

    /// The joints' part of the objective, J.
    pub(crate) fn objective(&self) -> f64 {
        self.mechanisms.iter().map(|it| lock(it.0).objective()).sum()
    }
}
