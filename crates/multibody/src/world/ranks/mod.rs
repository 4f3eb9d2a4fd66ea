//! A world on several ranks.
//!
//! The caller has the world of rank 0, the *leader*. Whatever needs the other ranks is first sent to them as an
//! [`Order`], on which each does the same to its own. So no failure or change of mind of the caller's can leave a rank
//! waiting, and the code that writes results is the same as on one.

mod saving;
mod streams;

use std::sync::{Mutex, MutexGuard, PoisonError};

use conestep_cluster::{Team, Traffic};
use conestep_dynamics::cpu::SetState;
use conestep_dynamics::stored::StoredBody;
use conestep_solver::Method;
use serde::{Deserialize, Serialize};

use super::World;
use crate::probe::SentProbe;
use crate::{BodyId, BodyState, Warning};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    Step,
    RecordContacts(bool),
    KeepProblem(bool),
    RecordConvergence(bool),
    KineticEnergy,
    MaxOverlap,
    Find(u64),
    Measure(Box<SentProbe>),
    SetStates(Vec<SetState>),
    /// Of each rank's bodies and recorded contacts.
    Counts,
    Traffic,
    /// These three are for one rank to answer.
    Bodies {
        rank: usize,
        by_id: bool,
        start: usize,
    },
    Contacts {
        rank: usize,
        only_walls: bool,
        start: usize,
    },
    Cache {
        rank: usize,
    },
    Restore {
        steps: u64,
    },
    Leave,
}

/// Sends the other ranks away when it is dropped.
#[derive(Debug)]
pub(super) struct Leader {
    team: Team,
    /// Held while an order is carried out, as several threads may be reading the world.
    turn: Mutex<()>,
}

impl Drop for Leader {
    fn drop(&mut self) {
        // A panic may have come in the middle of an order, and the launch ends the others then.
        if !std::thread::panicking() {
            self.team.first(Some(Order::Leave));
        }
    }
}

impl World {
    /// The number of ranks that it [lies on](crate::WorldBuilder::build_across).
    pub fn ranks(&self) -> usize {
        self.team().size()
    }

    /// How many of the free bodies each of them has.
    pub fn bodies_by_rank(&self) -> Vec<usize> {
        if self.ranks() == 1 {
            vec![self.body_count()]
        } else {
            self.counts().iter().map(|counts| counts[0]).collect()
        }
    }

    /// What each of them has sent so far.
    pub fn traffic(&self) -> Vec<Traffic> {
        let _turn = self.order(|| Order::Traffic);
        self.team().traffic()
    }

    pub(crate) fn team(&self) -> &Team {
        self.backend.team()
    }

    /// If this is a leader, has the others do what it is about to.
    pub(crate) fn order(&self, order: impl FnOnce() -> Order) -> Option<MutexGuard<'_, ()>> {
        let leader = self.leader.as_ref()?;
        let turn = leader.turn.lock().unwrap_or_else(PoisonError::into_inner);
        leader.team.first(Some(order()));
        Some(turn)
    }

    /// Returns the world to the caller on rank 0. The others carry out its orders until it is dropped.
    pub(crate) fn take_role(mut self) -> Option<Self> {
        let team = self.team().clone();
        if team.rank() > 0 {
            self.follow(&team);
            return None;
        } else if team.size() > 1 {
            self.leader = Some(Leader { team, turn: Mutex::default() });
            let method = self.backend.solver.settings().method();
            let is_swept = matches!(method, Method::Newton | Method::Apgd);
            self.warnings.extend(is_swept.then_some(Warning::swept_across_ranks(method)));
        }
        Some(self)
    }

    /// Outcomes are dropped here: the ranks agree on them, and the leader reports them.
    fn follow(&mut self, team: &Team) {
        // The slots in order of id, while the leader reads the bodies.
        let mut sorted: Option<Vec<u32>> = None;
        while let Some(order) = team.first(None) {
            if matches!(order, Order::Step | Order::SetStates(_) | Order::Restore { .. }) {
                sorted = None;
            }
            match order {
                Order::Step => drop((self.step(), self.take_warnings())),
                Order::RecordContacts(records) => self.record_contacts(records),
                Order::KeepProblem(keeps) => self.keep_problem(keeps),
                Order::RecordConvergence(records) => self.record_convergence(records),
                Order::KineticEnergy => _ = self.kinetic_energy(),
                Order::MaxOverlap => _ = self.max_overlap(),
                Order::Find(id) => _ = self.find_across(BodyId(id)),
                Order::Measure(probe) => _ = probe.into_probe().measure(self),
                Order::SetStates(states) => drop(self.take_states(&states)),
                Order::Traffic => drop(self.traffic()),
                Order::Counts => drop(self.counts()),
                Order::Bodies { rank, .. } | Order::Contacts { rank, .. } | Order::Cache { rank }
                    if rank != team.rank() => {}
                Order::Bodies { by_id, start, .. } => {
                    let order = by_id.then(|| &sorted.get_or_insert_with(|| self.backend.slots_by_id())[..]);
                    team.trade(&[(0, self.backend.page_of_bodies(order, start))], &[]);
                }
                Order::Contacts { only_walls, start, .. } => {
                    team.trade(&[(0, self.backend.page_of_contacts(only_walls, start))], &[]);
                }
                Order::Cache { .. } => drop(team.exchange(&[(0, &self.own_cache())], &[])),
                Order::Restore { steps } => drop(self.restore_share(steps)),
                Order::Leave => return,
            }
        }
    }

    /// A free body's state, on whichever rank it is.
    pub(super) fn find_across(&self, id: BodyId) -> Option<BodyState> {
        let _turn = self.order(|| Order::Find(id.0));
        let found = self.team().first(self.backend.own_body(id).map(StoredBody::from));
        found.map(|body| body.into_body().state(&self.model))
    }

    /// Each rank's numbers of bodies and of recorded contacts.
    fn counts(&self) -> Vec<[usize; 2]> {
        let _turn = self.order(|| Order::Counts);
        self.team().gather([self.backend.placed().0.len(), self.backend.contacts().len()])
    }

    /// Collective. Deals the chosen bodies out anew by their ids, and returns this rank's in order of id.
    pub(crate) fn dealt_by_id(&self, is_chosen: impl Fn(BodyState) -> bool) -> Vec<BodyState> {
        let chosen = self.backend.bodies().filter(|body| is_chosen(body.state(&self.model)));
        let dealt =
            self.team().route(chosen.map(|body| (self.dealt_to(BodyId(body.id)), StoredBody::from(body))));
        let mut states: Vec<_> = dealt.into_iter().map(|body| body.into_body().state(&self.model)).collect();
        states.sort_unstable_by_key(|state| state.id);
        states
    }

    pub(crate) fn dealt_to(&self, id: BodyId) -> usize {
        (id.0 % self.ranks() as u64) as usize
    }
}
