//! The backend that keeps the state in main memory and steps it on the CPU's threads.

pub(crate) mod assembly;
pub(crate) mod bodies;
pub(crate) mod broad;
pub(crate) mod contacts;
pub(crate) mod context;
pub(crate) mod impacts;
pub(crate) mod jointed;
pub(crate) mod keeping;
pub(crate) mod loads;
pub(crate) mod manifolds;
pub(crate) mod multirate;
mod preparing;
pub(crate) mod ranks;
pub(crate) mod stages;
pub(crate) mod survey;
pub(crate) mod tracking;

use conestep_collision::Sphere;
use conestep_math::{DQuat, DVec3};
use conestep_solver::{PerThread, Problem, Solver};
use rayon::prelude::*;

use crate::account::Account;
use crate::free_body::FreeBody;
use crate::model::Model;
use crate::step::Readings;
use crate::stored::StoredBody;
use crate::{BodyId, BodyState, ContactForce, Wrench};
use assembly::filling::Scratch;
use assembly::missed::Outrunning;
use assembly::warm_start::WarmStarts;
use bodies::{BODIES_PER_TASK, Bodies, Strain};
use broad::verlet::VerletList;
use impacts::Impacts;
use jointed::Jointed;
use keeping::undo::Mark;
use loads::scaling::Scales;
use manifolds::notes::ContactNotes;
use manifolds::solids::SpareSolids;
use manifolds::supports::Supports;
use multirate::FastBody;
use ranks::Domain;
use tracking::Tracker;

pub use bodies::setting::SetState;
#[cfg(feature = "gpu")]
pub(crate) use impacts::MAX_LOOKS;
pub use keeping::saving::CallersSums;
pub use ranks::Page;

/// The solver's limit.
pub const MAX_BODIES: u64 = (1 << 28) - 1;

/// Does some `work` on so many bodies from within the current rayon pool, if it will be shared out. Called from outside, each
/// parallel loop would have to wake the pool and wait for it.
pub fn within_pool<T: Send>(bodies: usize, work: impl FnOnce() -> T + Send) -> T {
    /// Up to one chunk of the neighbour list, no loop is shared out.
    const FEW: usize = 512;
    if bodies > FEW { rayon::scope(|_| work()) } else { work() }
}

#[derive(Debug)]
pub struct CpuBackend {
    pub(crate) bodies: Bodies,
    pub(crate) jointed: Jointed,
    pub(crate) verlet: VerletList,
    /// One for each group of contacts.
    pub(crate) notes: Vec<ContactNotes>,
    pub(crate) warm_starts: WarmStarts,
    /// These are spare memory.
    supports: Supports,
    scratch: PerThread<Scratch>,
    solids: SpareSolids,
    outrunning: Outrunning,
    pub(crate) scales: Scales,
    readings: Vec<Readings>,
    spare_strains: Vec<Strain>,
    pub(crate) impacts: Impacts,
    pub solver: Solver,
    pub(crate) tracker: Tracker,
    /// The last step's loaded contacts, while they are recorded.
    pub(crate) network: Option<Vec<ContactForce>>,
    /// The steps taken before the network was first kept.
    pub(crate) unrecorded_steps: u64,
    pub keeps_problem: bool,
    /// The last step's problem with its free velocities, if it was kept.
    pub kept_problem: Option<Problem>,
    pub(crate) steps: u64,
    /// Whether it is the backend for another's short steps, and if it is not, the bodies that those take again.
    takes_short_steps: bool,
    pub(crate) fast: Vec<FastBody>,
    domain: Domain,
    /// During a step.
    mark: Option<Mark>,
}

impl CpuBackend {
    /// A backend with no bodies yet, and memory for `capacity`.
    pub fn new(model: &Model, solver: Solver, capacity: usize) -> Self {
        Self {
            bodies: Bodies::new(model.named_bodies, capacity),
            jointed: Jointed::new(model),
            verlet: VerletList::default(),
            notes: Vec::new(),
            network: None,
            warm_starts: WarmStarts::default(),
            supports: Supports::default(),
            scratch: PerThread::default(),
            solids: SpareSolids::default(),
            outrunning: Outrunning::default(),
            scales: Scales::default(),
            readings: Vec::new(),
            spare_strains: Vec::new(),
            impacts: Impacts::default(),
            solver,
            tracker: Tracker::new(model),
            unrecorded_steps: 0,
            keeps_problem: false,
            kept_problem: None,
            steps: 0,
            takes_short_steps: false,
            fast: Vec::new(),
            domain: Domain::default(),
            mark: None,
        }
    }

    /// Takes the memory for this many more bodies.
    pub fn reserve(&mut self, count: usize) {
        self.bodies.reserve(count);
    }

    /// Adds bodies. Like every change of membership, it must be followed by [`CpuBackend::settle`].
    pub fn insert(&mut self, model: &Model, bodies: impl IntoIterator<Item = FreeBody>) {
        for body in bodies {
            self.retire_ghosts();
            self.bodies.push(&body, model);
            self.verlet.note_arrival();
        }
    }

    /// Removes a named body, if it is a free one that is present.
    pub fn remove_named(&mut self, index: usize) {
        if let Some(slot) = self.bodies.slot_of_named(index).filter(|&slot| slot < self.bodies.own()) {
            self.retire_ghosts();
            self.remove(&[slot]);
        }
        // If it was a wall, the surfaces have new indices.
        self.warm_starts.shaped.gaps_hold = false;
    }

    /// Removes the grains for whose centre and velocity `sink_that_takes` gives the index of a sink.
    /// Returns each, from all ranks, with its sink's index, in order of id.
    pub fn drain(
        &mut self,
        model: &Model,
        sink_that_takes: impl Fn(DVec3, DVec3) -> Option<usize> + Sync,
    ) -> Vec<(usize, BodyState)> {
        let caught = |(slot, sphere): (usize, &Sphere)| {
            let sink = sink_that_takes(sphere.center(), self.bodies.nodes()[slot].velocity())?;
            (self.bodies.groups[slot] as usize >= model.named_bodies).then_some((slot, sink))
        };
        let of_chunk = |(chunk, spheres): (usize, &[Sphere])| -> Vec<_> {
            (chunk * BODIES_PER_TASK..).zip(spheres).filter_map(caught).collect()
        };
        let chunks = self.placed().0.par_chunks(BODIES_PER_TASK).enumerate();
        let (slots, sinks): (Vec<usize>, Vec<usize>) = chunks.flat_map_iter(of_chunk).unzip();
        if !self.team().any(!slots.is_empty()) {
            return Vec::new();
        }
        let own = sinks.into_iter().zip(slots.iter().map(|&slot| StoredBody::from(self.bodies.body(slot))));
        let mut drained = self.team().gather(own.collect::<Vec<_>>()).concat();
        drained.sort_by_key(|(_, grain)| grain.id());
        if !slots.is_empty() {
            self.retire_ghosts();
            self.remove(&slots);
        }
        drained.into_iter().map(|(sink, grain)| (sink, grain.into_body().state(model))).collect()
    }

    fn remove(&mut self, rising_slots: &[usize]) {
        if !rising_slots.is_empty() {
            if self.team().size() > 1 {
                self.verlet.invalidate();
            }
            self.verlet.remove(rising_slots, self.bodies.len());
            self.bodies.remove(rising_slots);
        }
    }

    /// Says that a wall has jumped, so that every body looks for walls again.
    pub fn forget_wall_distances(&mut self) {
        let own = self.bodies.own();
        self.bodies.skins[..own].iter_mut().for_each(|state| state.wall_distance = 0.0);
        self.warm_starts.shaped.gaps_hold = false;
    }

    /// Every free body's place and size, its group and its rotation, in no particular order. Like all that follow, it
    /// leaves out the ghosts.
    pub fn placed(&self) -> (&[Sphere], &[u32], &[DQuat]) {
        let (bodies, own) = (&self.bodies, self.bodies.own());
        (&bodies.spheres[..own], &bodies.groups[..own], &bodies.rotations[..own])
    }

    /// Every body, by slot.
    pub fn bodies(&self) -> impl Iterator<Item = FreeBody> {
        (0..self.bodies.own()).map(|slot| self.bodies.body(slot))
    }

    pub fn slots_by_id(&self) -> Vec<u32> {
        let mut slots: Vec<u32> = (0..self.bodies.own() as u32).collect();
        slots.par_sort_unstable_by_key(|&slot| self.bodies.ids[slot as usize]);
        slots
    }

    pub fn states<'a>(&'a self, model: &'a Model) -> impl ExactSizeIterator<Item = BodyState> + 'a {
        self.slots_by_id().into_iter().map(|slot| self.bodies.state(model, slot as usize))
    }

    pub fn own_body(&self, id: BodyId) -> Option<FreeBody> {
        self.bodies.slot_of(id).filter(|&slot| slot < self.bodies.own()).map(|slot| self.bodies.body(slot))
    }

    /// Starts or stops keeping each step's loaded contacts.
    pub fn record_contacts(&mut self, records: bool) {
        if self.network.is_none() {
            self.unrecorded_steps = self.steps;
        }
        self.network = records.then(|| self.network.take().unwrap_or_default());
    }

    pub fn records_contacts(&self) -> bool {
        self.network.is_some()
    }

    /// Whether the contacts of the last step were kept.
    pub fn has_recorded(&self) -> bool {
        self.network.is_some() && self.steps > self.unrecorded_steps
    }

    pub fn contacts(&self) -> &[ContactForce] {
        self.network.as_deref().unwrap_or_default()
    }

    pub fn take_contact_wrench(&mut self, key: u32, account: Account, step: f64) -> Option<Wrench> {
        self.tracker.take(key, account, self.steps, step)
    }
}
