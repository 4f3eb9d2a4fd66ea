//! The backend that keeps the state in main memory and steps it on the CPU's threads.

mod assemble;
mod bodies;
mod missed;
mod neighbourhood;
mod step;
mod tracking;
mod warm_start;

use conestep_collision::{Sphere, SurfaceQuery};
use conestep_math::DVec3;
use conestep_solver::Solver;
use rayon::prelude::*;

use crate::kinematic::Walls;
use crate::model::Model;
use crate::state::NewBody;
use crate::{BodyId, BodyState, StepError, Wrench};
use assemble::WallContact;
use bodies::{BODIES_PER_TASK, Bodies};
use neighbourhood::Neighbourhood;
use tracking::Tracker;
use warm_start::WarmStarts;

/// The memory that a grain of a packed bed takes, contacts included.
pub(crate) const BYTES_PER_BODY: f64 = 700.0;
/// The solver's limit.
pub(crate) const MAX_BODIES: u64 = (1 << 28) - 1;

#[derive(Debug)]
pub(crate) struct CpuBackend {
    bodies: Bodies,
    neighbourhood: Neighbourhood,
    /// For each group of contacts, what the solver need not know of those against walls.
    wall_contacts: Vec<Vec<WallContact>>,
    warm_starts: WarmStarts,
    solver: Solver,
    tracker: Tracker,
    steps: u64,
}

impl CpuBackend {
    /// A backend with no bodies yet, and memory for `capacity`.
    pub(crate) fn new(model: &Model, solver: Solver, capacity: usize) -> Self {
        Self {
            bodies: Bodies::new(model.named_bodies, capacity),
            neighbourhood: Neighbourhood::default(),
            wall_contacts: Vec::new(),
            warm_starts: WarmStarts::default(),
            solver,
            tracker: Tracker::new(model),
            steps: 0,
        }
    }

    /// Takes the memory for this many more bodies.
    pub(crate) fn reserve(&mut self, count: usize) {
        self.bodies.reserve(count);
    }

    /// Adds bodies. Like every change of membership, it must be followed by [`CpuBackend::settle`].
    pub(crate) fn insert(&mut self, model: &Model, bodies: impl IntoIterator<Item = NewBody>) {
        for body in bodies {
            self.bodies.push(&body, &model.periodicity);
            self.neighbourhood.invalidate();
        }
    }

    /// Removes a named body, if it is a free one that is present.
    pub(crate) fn remove_named(&mut self, index: usize) {
        self.remove(self.bodies.slot_of_named(index).as_slice());
    }

    /// Removes the grains whose last step led into or through a sink.
    /// Returns each with its sink's index, in order of id.
    pub(crate) fn drain(&mut self, model: &Model) -> Vec<(usize, BodyState)> {
        if model.sinks.is_empty() {
            return Vec::new();
        }
        let caught = |(slot, sphere): (usize, &Sphere)| {
            let back = self.bodies.nodes()[slot].velocity() * -model.step;
            let sink = model.sinks.iter().position(|sink| sink.region.is_crossed(sphere.center(), back))?;
            (self.bodies.groups[slot] as usize >= model.named_bodies).then_some((slot, sink))
        };
        let (slots, sinks): (Vec<usize>, Vec<usize>) = self
            .bodies
            .spheres
            .par_iter()
            .enumerate()
            .with_min_len(BODIES_PER_TASK)
            .filter_map(caught)
            .unzip();
        let mut drained: Vec<_> =
            sinks.into_iter().zip(slots.iter().map(|&slot| self.bodies.state(slot))).collect();
        drained.sort_by_key(|(_, grain)| grain.id);
        self.remove(&slots);
        drained
    }

    fn remove(&mut self, rising_slots: &[usize]) {
        if !rising_slots.is_empty() {
            self.bodies.remove(rising_slots);
            self.neighbourhood.invalidate();
        }
    }

    /// Brings the neighbour list up to date after bodies came or went.
    pub(crate) fn settle(&mut self, model: &Model) -> Result<(), StepError> {
        Ok(self.neighbourhood.settle(&mut self.bodies, model)?)
    }

    /// Says that a wall has jumped, so that every body looks for walls again.
    pub(crate) fn forget_wall_distances(&mut self) {
        self.bodies.watches.iter_mut().for_each(|watch| watch.wall_distance = 0.0);
    }

    /// Every free body's place and size, in no particular order.
    pub(crate) fn spheres(&self) -> &[Sphere] {
        &self.bodies.spheres
    }

    pub(crate) fn states(&self) -> impl ExactSizeIterator<Item = BodyState> + '_ {
        let mut slots: Vec<u32> = (0..self.bodies.len() as u32).collect();
        slots.par_sort_unstable_by_key(|&slot| self.bodies.ids[slot as usize]);
        slots.into_iter().map(|slot| self.bodies.state(slot as usize))
    }

    pub(crate) fn state(&self, id: BodyId) -> Option<BodyState> {
        self.bodies.slot_of(id).map(|slot| self.bodies.state(slot))
    }

    /// The greatest speed along each axis, m/s.
    pub(crate) fn greatest_speeds(&self) -> DVec3 {
        let nodes = self.bodies.nodes().par_iter().with_min_len(BODIES_PER_TASK);
        nodes.map(|node| node.velocity().abs()).reduce(DVec3::default, DVec3::max)
    }

    pub(crate) fn kinetic_energy(&self) -> f64 {
        let twice = |node: &conestep_solver::Node| {
            node.mass() * node.velocity().length_squared()
                + node.moment() * node.angular_velocity().length_squared()
        };
        // Fixed chunks, added in order, give the same bits on any number of threads.
        let chunks = self.bodies.nodes().par_chunks(BODIES_PER_TASK);
        let sums: Vec<f64> = chunks.map(|nodes| nodes.iter().map(twice).sum()).collect();
        0.5 * sums.iter().fold(0.0, |total, sum| total + sum)
    }

    pub(crate) fn max_overlap(&self, model: &Model, walls: &Walls) -> f64 {
        let (spheres, list) = (&self.bodies.spheres, &self.neighbourhood.list);
        let of_pair = |(a, b): (usize, usize)| {
            let (a, b) = (spheres[a], spheres[b]);
            let distance = model.periodicity.offset(a.center(), b.center()).length();
            (a.radius() + b.radius() - distance) / (2.0 * a.radius().min(b.radius()))
        };
        let of_chunk = |(chunk, own): (usize, &[Sphere])| {
            let (mut query, mut deepest) =
                (SurfaceQuery::default(), list.pairs(chunk).map(of_pair).fold(0.0, f64::max));
            for (sphere, watch) in own.iter().zip(&self.bodies.watches[chunk * list.chunk_size()..]) {
                if watch.wall_distance <= 0.0 {
                    walls.surfaces.query(*sphere, DVec3::ZERO, 0.0, &mut query);
                    let overlaps = query.contacts().iter().map(|contact| -contact.separation().gap());
                    deepest = overlaps
                        .fold(deepest, |deepest, overlap| deepest.max(overlap / (2.0 * sphere.radius())));
                }
            }
            deepest
        };
        spheres.par_chunks(list.chunk_size()).enumerate().map(of_chunk).reduce(|| 0.0, f64::max).abs()
    }

    pub(crate) fn take_contact_wrench(&mut self, id: BodyId, step: f64) -> Option<Wrench> {
        self.tracker.take(id, self.steps, step)
    }
}
