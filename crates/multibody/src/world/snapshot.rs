//! The bodies' state at one moment, to be read later.

use super::World;
use super::backend::on_gpu;
use crate::{BodyState, StepError};

/// The state of every free body at one moment. From a GPU it is fetched while the world steps on.
#[derive(Debug)]
pub struct Snapshot(Source);

#[derive(Debug)]
enum Source {
    Host(Vec<BodyState>),
    #[cfg(feature = "gpu")]
    Device(
        Box<(
            conestep_dynamics::gpu::Fetch,
            conestep_collision::template::Templates,
            conestep_collision::Periodicity,
        )>,
    ),
}

impl Snapshot {
    /// The states, in order of id. Any thread may wait for them.
    ///
    /// # Errors
    /// If they were on a GPU that has failed.
    pub fn states(self) -> Result<Vec<BodyState>, StepError> {
        match self.0 {
            Source::Host(states) => Ok(states),
            #[cfg(feature = "gpu")]
            Source::Device(parts) => {
                let (fetch, templates, periodicity) = *parts;
                Ok(fetch
                    .wait()?
                    .iter()
                    .map(|body| body.state_with(templates.of(body.group), &periodicity))
                    .collect())
            }
        }
    }
}

impl World {
    /// What [`World::states`] gives now. It does not wait for a GPU.
    pub fn snapshot(&self) -> Snapshot {
        on_gpu!(&self.gpu, gpu => {
            let parts = (gpu.snapshot(&self.backend), self.model.templates.clone(), self.model.periodicity);
            return Snapshot(Source::Device(Box::new(parts)));
        });
        Snapshot(Source::Host(self.states().collect()))
    }
}
