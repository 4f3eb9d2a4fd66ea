//! The backend's part of a checkpoint.

use std::io;

use conestep_math::DVec3;
use conestep_solver::{MethodChoice, Node, Solver};
use serde::{Deserialize, Serialize};

use crate::account::Account;
use crate::cpu::CpuBackend;
use crate::cpu::bodies::{Bodies, NO_SLOT};
use crate::cpu::tracking::Sums;
use crate::free_body::FreeBody;
use crate::joints::ReactionSum;
use crate::model::Model;
use crate::stored::{Reader, StoredBody, StoredContact, Writer, ensure};
use crate::{CheckpointError, ContactForce};

/// The impulses on the tracked bodies and in the joints since the caller last took their means.
#[derive(Debug, Serialize, Deserialize)]
pub struct CallersSums {
    wrenches: Sums,
    reactions: Vec<ReactionSum>,
}

impl CpuBackend {
    /// Writes the bodies, with `others` after its own, and then the joints and the tracked sums.
    pub fn save_state(&self, others: &[FreeBody], writer: &mut Writer) -> io::Result<()> {
        let own = self.bodies.len();
        let body = |index: usize| if index < own { self.bodies.body(index) } else { others[index - own] };
        writer.list((0..own + others.len()).map(|index| StoredBody::from(body(index))))?;
        self.save_joints(writer)
    }

    /// Writes the joints and the tracked sums.
    pub fn save_joints(&self, writer: &mut Writer) -> io::Result<()> {
        self.jointed.save(writer)?;
        writer.put(self.tracker.sums(Account::Results))
    }

    /// The backend must be new. The caller's sums are those of the results, until they are restored too.
    pub fn restore_joints(
        &mut self,
        model: &Model,
        steps: u64,
        reader: &mut Reader,
    ) -> Result<(), CheckpointError> {
        self.jointed.restore(model, reader)?;
        let sums = reader.take()?;
        [Account::Results, Account::Caller]
            .into_iter()
            .try_for_each(|it| self.tracker.restore(it, &sums, steps))
    }

    pub fn callers_sums(&self) -> CallersSums {
        let wrenches = self.tracker.sums(Account::Caller).clone();
        CallersSums { wrenches, reactions: self.jointed.states.callers_sums() }
    }

    pub fn restore_callers_sums(&mut self, sums: &CallersSums) -> Result<(), CheckpointError> {
        self.tracker.restore(Account::Caller, &sums.wrenches, self.steps)?;
        self.jointed.states.restore_callers_sums(&sums.reactions)
    }

    /// A backend with the state that was saved after so many steps, and no cache. It must then [settle](Self::settle).
    pub fn with_state(
        (model, solver): (&Model, Solver),
        steps: u64,
        reader: &mut Reader,
    ) -> Result<Self, CheckpointError> {
        let count = reader.count()?;
        let mut backend = Self { steps, unrecorded_steps: steps, ..Self::new(model, solver, count) };
        for _ in 0..count {
            backend.bodies.push_as_saved(&reader.take::<StoredBody>()?.checked(model)?, model);
        }
        backend.restore_joints(model, steps, reader).map(|()| backend)
    }

    /// Writes all else that shapes the next steps.
    pub fn save_cache(&self, writer: &mut Writer) -> io::Result<()> {
        self.save_domain(writer)?;
        writer.list(self.bodies.skins.iter())?;
        writer.list(self.bodies.saved_slots.iter())?;
        writer.list(self.bodies.problem.choices().iter().map(|choice| choice.to_bits()))?;
        self.verlet.save(writer)?;
        self.warm_starts.save_to(writer)
    }

    pub fn restore_cache(&mut self, model: &Model, reader: &mut Reader) -> Result<(), CheckpointError> {
        self.restore_domain(model, reader)?;
        let (count, bodies) = (self.bodies.len(), &mut self.bodies);
        (bodies.skins, bodies.saved_slots) = (reader.take()?, reader.take()?);
        *bodies.problem.choices_mut() =
            reader.take::<Vec<u64>>()?.into_iter().map(MethodChoice::from_bits).collect();
        ensure(bodies.skins.len() == count && bodies.saved_slots.len() == count, "caches")?;
        self.verlet.restore(count, reader)?;
        self.warm_starts.restore(reader)
    }

    /// The bodies' dents and loads, which follow the cache.
    pub fn save_strains(&self, writer: &mut Writer) -> std::io::Result<()> {
        writer.list(self.bodies.strains.iter())?;
        writer.put(&self.bodies.has_dents)
    }

    pub fn restore_strains(&mut self, reader: &mut Reader) -> Result<(), CheckpointError> {
        let count = self.bodies.len();
        (self.bodies.strains, self.bodies.has_dents) = (reader.take()?, reader.take()?);
        ensure(self.bodies.strains.len() == count, "dents")
    }

    /// The same for a backend of short steps, whose whole state is a cache.
    pub fn save_short(&self, writer: &mut Writer) -> io::Result<()> {
        writer.list((0..self.bodies.len()).map(|slot| StoredBody::from(self.bodies.body(slot))))?;
        self.save_cache(writer)
    }

    /// The backend must be new.
    pub fn restore_short(&mut self, model: &Model, reader: &mut Reader) -> Result<(), CheckpointError> {
        for body in reader.take::<Vec<StoredBody>>()? {
            self.bodies.push_as_saved(&body.checked(model)?, model);
        }
        self.restore_cache(model, reader)
    }

    /// Writes the last step's contacts, if they were recorded.
    pub fn save_contacts(&self, writer: &mut Writer) -> io::Result<()> {
        writer.put(&self.has_recorded())?;
        writer.list(self.contacts().iter().map(StoredContact::from))
    }

    pub fn restore_contacts(&mut self, reader: &mut Reader) -> Result<(), CheckpointError> {
        let (has_recorded, contacts): (bool, Vec<StoredContact>) = reader.take()?;
        self.network = has_recorded.then(|| contacts.into_iter().map(ContactForce::from).collect());
        self.unrecorded_steps = self.steps.saturating_sub(has_recorded.into());
        Ok(())
    }

    /// Keeps and records what another backend was told to.
    pub fn record_like(&mut self, other: &Self) {
        self.record_contacts(other.network.is_some() || self.network.is_some());
        self.keeps_problem = other.keeps_problem;
    }

    /// Adds an impulse and an angular impulse to the sums of a tracked body or link, by its key.
    pub fn add_tracked(&mut self, key: u32, impulses: [DVec3; 2]) {
        self.tracker.add_to(key, impulses);
    }
}

impl Bodies {
    /// As [`Bodies::push`], but the centre and the moment stay as they are, to the bit.
    pub(crate) fn push_as_saved(&mut self, body: &FreeBody, model: &Model) {
        let slot = self.len();
        self.push(body, model);
        debug_assert_eq!(self.saved_slots[slot], NO_SLOT);
        self.spheres[slot] = body.sphere;
        let node: &mut Node = &mut self.problem.nodes_mut()[slot];
        *node = body.moment.map_or(*node, |moment| node.with_moment(moment));
    }
}
