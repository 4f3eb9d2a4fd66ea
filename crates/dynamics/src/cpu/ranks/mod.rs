//! A backend that is one of several, each with a part of the bodies.
//!
//! A body belongs to the rank in whose box its centre lies, and joints and the bodies that they hold to rank 0. A contact
//! belongs to the lower of its two bodies' ranks. So a rank keeps *ghosts* of the bodies of higher ranks that are within
//! reach, in the slots after its own. Ghosts get the same forces and solved velocities as their owners give them, and so
//! follow them to the bit with no further message.

mod ghosts;
mod migration;
mod pages;

use conestep_cluster::{Halo, Partition, Team};
use serde::{Deserialize, Serialize};

use super::CpuBackend;
use super::jointed::Jointed;
use crate::free_body::FreeBody;
use crate::model::Model;
use crate::model::joints::Joints;
use crate::stored::{Reader, StoredBody, Writer, ensure};
use crate::{CheckpointError, StepError, StepReport};
use migration::Former;

pub use pages::Page;

/// What a backend needs to be one of several. It is the same on all of them, but for the former ghosts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Domain {
    shares: Shares,
    /// For each named body, whether a joint holds it. Empty if none does.
    are_held: Vec<bool>,
    /// The bodies that were here when the impulses were saved, and are not now. Some will return as ghosts.
    former: Vec<Former>,
}

/// The part of that which a checkpoint's cache stores.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Shares {
    partition: Partition,
    /// The steps taken when space was last cut.
    cut_after: Option<u64>,
    /// The number of bodies on all ranks.
    total: usize,
}

impl Domain {
    fn is_held(&self, group: u32) -> bool {
        self.are_held.get(group as usize) == Some(&true)
    }
}

impl CpuBackend {
    /// Makes a backend that has just the named bodies one of a team. Only rank 0 keeps them, and the joints.
    pub fn join(&mut self, team: &Team, model: &mut Model) {
        if team.size() == 1 {
            return;
        }
        self.bodies.halo = Halo::new(team.clone(), 0);
        self.domain.are_held = vec![false; if model.joints.list.is_empty() { 0 } else { model.named_bodies }];
        let held = model.joints.held.iter().filter_map(|held| held.body);
        held.for_each(|body| self.domain.are_held[body] = true);
        if team.rank() > 0 {
            self.remove(&(0..self.bodies.len()).collect::<Vec<_>>());
            model.joints = Joints::default();
            self.jointed = Jointed::new(model);
        }
    }

    /// Makes a restored backend one of the same team as another.
    pub fn join_like(&mut self, other: &Self) {
        self.bodies.halo = Halo::new(other.team().clone(), 0);
        self.domain.are_held.clone_from(&other.domain.are_held);
    }

    pub fn team(&self) -> &Team {
        self.bodies.halo.team()
    }

    /// The number of bodies on all ranks, once the backend has settled.
    pub fn total(&self) -> usize {
        if self.team().size() > 1 { self.domain.shares.total } else { self.bodies.len() }
    }

    /// Whether a body that every rank is offered is for this one to take.
    pub fn takes(&self, body: &FreeBody) -> bool {
        let partition = &self.domain.shares.partition;
        self.team().rank()
            == if self.domain.is_held(body.group) { 0 } else { partition.rank_of(body.sphere.center()) }
    }

    /// Whether any rank has joints.
    pub(crate) fn has_joints(&self, model: &Model) -> bool {
        !(model.joints.list.is_empty() && self.domain.are_held.is_empty())
    }

    /// Collective. Whether it is so of the joints, which only rank 0 knows.
    pub(crate) fn is_so_of_joints(&self, model: &Model, is_so: bool) -> bool {
        self.has_joints(model) && self.team().any(is_so)
    }

    /// Collective. Makes an error on any rank one on all.
    pub fn agree<T>(&self, outcome: Result<T, StepError>) -> Result<T, StepError> {
        self.team().agree(outcome, |rank, message| StepError::OnRank { rank, message })
    }

    /// Collective. Ends a step: rank 0 gets the report of the whole, and the impulses on the tracked bodies.
    pub(crate) fn report_to_leader(&mut self, report: &mut StepReport) {
        let team = self.team().clone();
        if team.size() > 1 {
            let sums = if team.rank() > 0 { self.tracker.take_all() } else { Vec::new() };
            let parts = team.deliver(vec![(0, (report.candidates, sums))]);
            report.candidates = parts.iter().map(|(_, part)| part.0).sum();
            parts
                .into_iter()
                .flat_map(|(_, part)| part.1)
                .for_each(|(body, sum)| self.tracker.add_to(body, sum));
        }
    }

    /// Writes the ghosts and the cuts to a checkpoint's cache, if there are other ranks.
    pub(crate) fn save_domain(&self, writer: &mut Writer) -> std::io::Result<()> {
        if self.team().size() == 1 {
            return Ok(());
        }
        writer.put(&(&self.domain.shares, self.bodies.halo.to_bytes()))?;
        writer
            .list((self.bodies.own()..self.bodies.len()).map(|slot| StoredBody::from(self.bodies.body(slot))))
    }

    pub(crate) fn restore_domain(
        &mut self,
        model: &Model,
        reader: &mut Reader,
    ) -> Result<(), CheckpointError> {
        let (team, own) = (self.team().clone(), self.bodies.len());
        if team.size() == 1 {
            return Ok(());
        }
        let (shares, halo, ghosts): (Shares, Vec<u8>, Vec<StoredBody>) = reader.take()?;
        let halo =
            Halo::from_bytes(team.clone(), &halo).filter(|it| (it.own(), it.ghosts()) == (own, ghosts.len()));
        ensure(halo.is_some() && shares.partition.ranks() == team.size(), "ghosts")?;
        for ghost in ghosts {
            self.bodies.push_as_saved(&ghost.checked(model)?, model);
        }
        (self.domain.shares, self.bodies.halo) = (shares, halo.unwrap_or_default());
        Ok(())
    }
}
