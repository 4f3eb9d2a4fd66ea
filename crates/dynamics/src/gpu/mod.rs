//! The backend that keeps the free bodies on a GPU. Those that joints hold stay in the CPU's backend as well, which is
//! here called the *host*, and has the last word on them.

mod host;
mod impacts;
mod saving;
mod setup;
mod solve;
mod step;

use std::sync::{Mutex, OnceLock, PoisonError};

use conestep_collision::Sphere;
use conestep_gpu::engine::{self, Body, Engine, Mechanism};
use conestep_gpu::{Gpu, GpuError};
use conestep_math::DVec3;
use conestep_solver::Solver;

use crate::cpu::CpuBackend;
use crate::free_body::FreeBody;
use crate::model::Model;
use crate::walls::{Owner, Walls};
use crate::{BodyId, BodyState};

pub use setup::{Scales, lacks};

#[derive(Debug)]
pub struct GpuBackend {
    /// Reading the state gives the device work too.
    engine: Mutex<Engine>,
    pub gpu: Gpu,
    /// The host's own, which has the world's settings.
    pub solver: Solver,
    /// By group.
    are_held: Vec<bool>,
    scales: Scales,
    /// The contacts' impulse and angular impulse on each held body in the last step.
    impulses: Vec<[DVec3; 2]>,
    /// Those at the start of a step that may be undone.
    marked_impulses: Vec<[DVec3; 2]>,
    /// In a periodic box, along each axis, m/s.
    pub greatest_speeds: DVec3,
    /// The first failure outside a step. Every later step ends with it.
    failure: OnceLock<GpuError>,
    has_warned_of_crowding: bool,
}

pub(crate) fn to_device(body: &FreeBody) -> Body {
    let (&FreeBody { id, group, rotation, velocity, mass, .. }, radius) = (body, body.sphere.radius());
    let moment = body.moment.unwrap_or(0.4 * mass * radius * radius);
    Body {
        id,
        group,
        center: body.sphere.center(),
        radius,
        rotation,
        velocity,
        spin: body.angular_velocity,
        mass,
        moment,
    }
}

pub fn from_device(
    Body { id, group, center, radius, rotation, velocity, spin, mass, moment }: Body,
) -> FreeBody {
    FreeBody {
        id,
        group,
        sphere: Sphere::new(center, radius),
        rotation,
        velocity,
        angular_velocity: spin,
        mass,
        moment: Some(moment),
    }
}

/// A mechanism's motions, if each of its bodies gets an impulse and an angular impulse.
pub(crate) fn motions_under(mechanism: &Mechanism, impulses: impl Fn(usize) -> [DVec3; 2]) -> Vec<f64> {
    let mut motions = mechanism.motions.clone();
    let parts = mechanism.bodies.iter().flat_map(|&body| impulses(body)).flat_map(|vector| vector.to_array());
    for (column, part) in mechanism.answers.chunks(motions.len()).zip(parts) {
        motions.iter_mut().zip(column).for_each(|(motion, answer)| *motion += answer * part);
    }
    motions
}

impl GpuBackend {
    /// Does something on the device. If that fails it gives `None`, and the failure is kept.
    pub fn read<T>(&self, work: impl FnOnce(&mut Engine) -> Result<T, GpuError>) -> Option<T> {
        let outcome = work(&mut self.engine.lock().unwrap_or_else(PoisonError::into_inner));
        outcome.map_err(|error| self.failure.get_or_init(|| error)).ok()
    }

    /// The same, with the default in place of `None`. It is for the work of a step, which then ends with the failure.
    pub fn ask<T: Default>(&self, work: impl FnOnce(&mut Engine) -> Result<T, GpuError>) -> T {
        self.read(work).unwrap_or_default()
    }

    pub fn health(&self) -> Result<(), GpuError> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub fn is_held(&self, group: u32) -> bool {
        self.are_held[group as usize]
    }

    pub fn insert(&mut self, host: &mut CpuBackend, model: &Model, bodies: Vec<FreeBody>) {
        let whole = |body: &FreeBody| to_device(&FreeBody { moment: body.mean_moment(model), ..*body });
        self.ask(|engine| engine.insert(&bodies.iter().map(whole).collect::<Vec<_>>()));
        host.insert(model, bodies.into_iter().filter(|body| self.is_held(body.group)));
    }

    pub fn set_walls(&mut self, walls: &Walls) {
        let describe = |it: &Owner| engine::Owner {
            group: it.body,
            lever: it.offset,
            rotation: it.rotation,
            travel: it.travel,
        };
        let owners: Vec<_> = walls.owners.iter().map(describe).collect();
        self.engine_mut().set_walls(&walls.surfaces, &owners);
    }

    /// After joints have closed or let go.
    pub fn set_exclusions(&mut self, model: &Model) {
        let groups = setup::groups(model, &self.are_held);
        self.engine_mut().set_groups(groups);
    }

    /// Says that a step begins which may be [undone](Self::undo).
    pub fn mark(&mut self) {
        self.marked_impulses.clone_from(&self.impulses);
        self.engine_mut().mark();
    }

    pub fn undo(&mut self) {
        self.impulses.clone_from(&self.marked_impulses);
        self.engine_mut().undo();
    }

    /// Makes the step, and the last impulses, longer or shorter by a power of two.
    pub fn lengthen(&mut self, factor: f64) {
        self.impulses.as_flattened_mut().iter_mut().for_each(|impulse| *impulse *= factor);
        self.engine_mut().lengthen(factor);
    }

    /// As [`CpuBackend::take_crushed`].
    pub fn take_crushed(&mut self, model: &Model) -> Vec<BodyState> {
        self.ask(Engine::take_crushed).into_iter().map(|body| from_device(body).state(model)).collect()
    }

    fn engine_mut(&mut self) -> &mut Engine {
        self.engine.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts to fetch every body.
    pub fn snapshot(&self, host: &CpuBackend) -> Fetch {
        let engine = &mut self.engine.lock().unwrap_or_else(PoisonError::into_inner);
        Fetch { device: engine.snapshot(), held: host.bodies().collect() }
    }

    /// Every body, in order of id. If they cannot be fetched, their poses and velocities are NaN.
    pub fn bodies(&self, host: &CpuBackend) -> Vec<FreeBody> {
        let fetch = self.snapshot(host);
        self.read(|_| fetch.wait())
            .unwrap_or_else(|| with_held(self.ask(|engine| Ok(engine.unread_bodies())), host.bodies()))
    }

    pub fn state(&self, host: &CpuBackend, model: &Model, id: BodyId) -> Option<BodyState> {
        let among_all = || self.bodies(host).into_iter().find(|body| body.id == id.0);
        let body = if id.0 >= model.named_bodies as u64 {
            among_all()
        } else if self.is_held(id.0 as u32) {
            return host.own_body(id).map(|body| body.state(model));
        } else {
            self.read(|engine| engine.named(id.0 as u32)).map_or_else(among_all, |body| body.map(from_device))
        };
        body.map(|body| body.state(model))
    }

    /// As [`CpuBackend::drain`]. The device picks the grains in the sinks' boxes, and the host judges those exactly.
    pub fn drain(
        &mut self,
        model: &Model,
        boxes: &[[DVec3; 2]],
        sink_that_takes: impl Fn(DVec3, DVec3) -> Option<usize> + Sync,
    ) -> Vec<(usize, BodyState)> {
        let mut drained = Vec::new();
        let takes = |grain: Body| {
            let sink = sink_that_takes(grain.center, grain.velocity);
            sink.map(|sink| drained.push((sink, from_device(grain).state(model)))).is_some()
        };
        if !boxes.is_empty() {
            self.ask(|engine| engine.drain(boxes, takes));
        }
        drained
    }
}

/// Every body as it was at one moment, on its way from the device.
#[derive(Debug)]
pub struct Fetch {
    device: Result<conestep_gpu::engine::Snapshot, GpuError>,
    held: Vec<FreeBody>,
}

impl Fetch {
    /// In order of id.
    pub fn wait(self) -> Result<Vec<FreeBody>, GpuError> {
        Ok(with_held(self.device?.wait()?, self.held))
    }
}

/// The device's bodies, which are in order of id, with the host's word on the held ones.
fn with_held(on_device: Vec<Body>, held: impl IntoIterator<Item = FreeBody>) -> Vec<FreeBody> {
    let mut bodies: Vec<FreeBody> = on_device.into_iter().map(from_device).collect();
    for held in held {
        if let Ok(place) = bodies.binary_search_by_key(&held.id, |body| body.id) {
            bodies[place] = held;
        }
    }
    bodies
}
