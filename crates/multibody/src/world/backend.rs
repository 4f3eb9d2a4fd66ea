//! Sends what the world asks about its free bodies to wherever they are.

#[cfg(feature = "gpu")]
use conestep_beds::placement::Obstacles;
use conestep_dynamics::account::Account;
use conestep_dynamics::free_body::FreeBody;
use conestep_math::DVec3;

use super::{Order, World};
use crate::surroundings::Around;
use crate::{BodyId, BodyState, StepError, Wrench};

/// Does something with the GPU's backend, if the world has one.
macro_rules! on_gpu {
    ($backend:expr, $gpu:ident => $work:expr) => {
        #[cfg(feature = "gpu")]
        if let Some($gpu) = $backend {
            $work;
        }
    };
}
pub(super) use on_gpu;

impl World {
    /// Every rank is given all the bodies, and takes its own.
    pub(super) fn insert(&mut self, mut bodies: Vec<FreeBody>) {
        on_gpu!(&mut self.gpu, gpu => return gpu.insert(&mut self.backend, &self.model, bodies));
        bodies.retain(|body| self.backend.takes(body));
        self.backend.insert(&self.model, bodies);
    }

    /// This rank's free bodies.
    pub(super) fn own_bodies(&self) -> Vec<FreeBody> {
        on_gpu!(&self.gpu, gpu => return gpu.bodies(&self.backend));
        self.backend.bodies().collect()
    }

    /// Removes a named body, if it is a free one that is present.
    pub(super) fn remove_named(&mut self, index: usize) {
        on_gpu!(&self.gpu, gpu => gpu.ask(|engine| engine.remove_named(index as u32)));
        self.backend.remove_named(index);
    }

    /// Removes the grains that sinks take. Returns each with its sink's index, in order of id.
    pub(super) fn take_drained(&mut self) -> Vec<(usize, BodyState)> {
        let Self { model, sinks, sink_boxes: boxes, .. } = self;
        if sinks.is_empty() {
            return Vec::new();
        }

        let repeats = model.periodicity.shortest_period().is_finite();
        let sink_that_takes = |center: DVec3, velocity: DVec3| {
            let earlier = center - velocity * model.step;
            let meets = |&[low, high]: &[DVec3; 2]| {
                (0..3).all(|axis| {
                    (center[axis] >= low[axis] || earlier[axis] >= low[axis])
                        && (center[axis] <= high[axis] || earlier[axis] <= high[axis])
                })
            };
            if !repeats && !boxes.iter().any(meets) {
                return None;
            }
            sinks
                .iter()
                .position(|sink| sink.region.is_crossed(&model.periodicity, center, velocity * -model.step))
        };
        on_gpu!(&mut self.gpu, gpu => return gpu.drain(model, boxes, sink_that_takes));
        self.backend.drain(model, sink_that_takes)
    }

    /// Removes the bodies that are crushed, and returns them in order of id.
    pub(super) fn crushed(&mut self) -> Vec<BodyState> {
        on_gpu!(&mut self.gpu, gpu => return gpu.take_crushed(&self.model));
        self.backend.take_crushed(&self.model)
    }

    /// The grains of a feed that are due and find room, and whether any that is due found none.
    pub(super) fn take_due(&mut self, feed: usize) -> (Vec<FreeBody>, bool) {
        let (time, feed) = (self.time(), &mut self.feeds[feed]);
        on_gpu!(self.gpu.as_ref().filter(|_| feed.is_due(time)), gpu => {
            let near = gpu.ask(|engine| engine.near(feed.region.bounds())).into_iter().map(conestep_dynamics::gpu::from_device);
            let (spheres, groups, rotations): (Vec<_>, Vec<_>, Vec<_>) = near.map(|it| (it.sphere, it.group, it.rotation)).collect();
            return feed.pour(time, self.steps, Obstacles::among((&spheres, &groups, &rotations), &Around { model: &self.model, walls: &self.walls }));
        });
        feed.pour(
            time,
            self.steps,
            Around { model: &self.model, walls: &self.walls }.obstacles(&self.backend),
        )
    }

    /// Makes the backend ready for the next step, after bodies came or went.
    pub(super) fn settle_backend(&mut self) -> Result<(), StepError> {
        on_gpu!(&self.gpu, gpu => return Ok(gpu.health()?));
        self.backend.settle(&self.model)
    }

    /// In a periodic box, the greatest speed along each axis, m/s.
    pub(super) fn greatest_speeds(&self) -> DVec3 {
        on_gpu!(&self.gpu, gpu => return gpu.greatest_speeds);
        self.backend.greatest_speeds()
    }

    /// The number of free bodies and grains that are present.
    pub fn body_count(&self) -> usize {
        on_gpu!(&self.gpu, gpu => return gpu.ask(|engine| Ok(engine.body_count())));
        self.backend.total()
    }

    /// The kinetic energy of the free bodies and grains, spin included, J. It is NaN if their GPU has failed.
    pub fn kinetic_energy(&self) -> f64 {
        let _turn = self.order(|| Order::KineticEnergy);
        let on_host = self.backend.kinetic_energy(&self.model);
        on_gpu!(&self.gpu, gpu => return on_host + gpu.read(|engine| engine.kinetic_energy()).unwrap_or(f64::NAN));
        on_host
    }

    /// The deepest overlap now, as a share of the smaller body's diameter. It looks at every contact, and is NaN
    /// if their GPU has failed.
    pub fn max_overlap(&self) -> f64 {
        let _turn = self.order(|| Order::MaxOverlap);
        self.deepest_overlap()
    }

    /// The same where every rank asks by itself.
    pub(super) fn deepest_overlap(&self) -> f64 {
        on_gpu!(&self.gpu, gpu => return gpu.read(|engine| engine.deepest_overlap()).unwrap_or(f64::NAN));
        self.backend.max_overlap(&self.model, &self.walls, self.time())
    }

    /// The state of each free body and grain that is present, in order of id. Poses and velocities that were lost with
    /// a GPU are NaN; a [snapshot](World::snapshot) gives the error instead.
    pub fn states(&self) -> impl ExactSizeIterator<Item = BodyState> + '_ {
        type States<'a> = Box<dyn ExactSizeIterator<Item = BodyState> + Send + Sync + 'a>;
        on_gpu!(&self.gpu, gpu => return Box::new(gpu.bodies(&self.backend).into_iter().map(|it| it.state(&self.model))) as States);
        if self.ranks() > 1 {
            Box::new(self.states_across()) as States
        } else {
            Box::new(self.backend.states(&self.model))
        }
    }

    /// The state of one body, if it is present. Finding a grain takes a search through all of them.
    ///
    /// For a [merged link](crate::MergedLink) the pose and the velocity are those of its frame. All else is its body's.
    pub fn state(&self, id: BodyId) -> Option<BodyState> {
        if let Some(body) = self.merged_into(id) {
            return self.model.merged_links.state(id, self.state(body)?, &self.model.periodicity);
        } else if let Ok(place) = self.kinematics.binary_search_by_key(&id.0, |body| body.index as u64) {
            return Some(self.kinematics[place].state(self.time()));
        }
        on_gpu!(&self.gpu, gpu => return gpu.state(&self.backend, &self.model, id));
        self.find_across(id)
    }

    /// Whether a read from a GPU has failed.
    pub(crate) fn has_failed(&self) -> bool {
        on_gpu!(&self.gpu, gpu => return gpu.health().is_err());
        false
    }

    /// The mean contact force and torque on a [tracked](crate::Body::tracked) body or
    /// [merged link](crate::MergedLink::tracked) since the last call for it, or zero if there was no step since.
    /// `None` if it is not tracked. A run's track files have means of their own, so neither changes the other.
    pub fn take_contact_wrench(&mut self, id: BodyId) -> Option<Wrench> {
        self.take_wrench(id, Account::Caller)
    }

    /// The same for a row of a track file.
    #[doc(hidden)]
    pub fn take_wrench_for_results(&mut self, id: BodyId) -> Option<Wrench> {
        self.take_wrench(id, Account::Results)
    }

    fn take_wrench(&mut self, id: BodyId, account: Account) -> Option<Wrench> {
        self.backend.take_contact_wrench(self.model.merged_links.key_of(id)?, account, self.model.step)
    }
}
