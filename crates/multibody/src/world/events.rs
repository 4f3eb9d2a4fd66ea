//! What happens at set times: bodies arrive and leave, and joints close and let go.

use super::{World, on_gpu};
use crate::kinematic::Kinematic;
use crate::state::NewBody;
use crate::{StepError, Warning};

/// A body that arrives this deep in another, as a share of the smaller diameter, was put in the wrong place.
const MISPLACED: f64 = 0.1;

#[derive(Clone, Debug)]
pub(crate) enum Event {
    Free(Box<NewBody>),
    Wall(Box<Kinematic>),
    /// Of the named body with this index.
    Departure(usize),
    /// Some joint is due to close or to let go.
    Joint,
}

impl World {
    /// Carries out the events that are due, and lets go of the joints that have broken. Returns the group of a body
    /// that arrived, if any did.
    pub(super) fn keep_schedule(&mut self) -> Option<usize> {
        let (time, mut arrived, mut any) = (self.time(), None, false);
        while let Some((_, event)) =
            self.events.get(self.past_events).filter(|it| self.model.has_come(it.0, time))
        {
            (any, self.past_events) = (true, self.past_events + 1);
            match event.clone() {
                Event::Free(body) => {
                    arrived = arrived.or(Some(body.group as usize));
                    self.insert(vec![*body]);
                }
                Event::Wall(body) => {
                    arrived = arrived.or(Some(body.index));
                    self.kinematics
                        .insert(self.kinematics.partition_point(|it| it.index < body.index), *body);
                    self.backend.forget_wall_distances();
                }
                Event::Departure(index) => {
                    self.kinematics.retain(|body| body.index != index);
                    self.remove_named(index);
                }
                Event::Joint => {}
            }
        }
        if any {
            self.place_walls();
        }
        if any || self.backend.has_breaking_joints(&self.model) {
            self.short_steps.iter_mut().for_each(|short| short.forget_wall_distances());
            for index in self.backend.attend_joints(&mut self.model, &self.walls, time) {
                self.warnings.push(Warning::JointBroke { name: self.model.joints.label(index), time });
            }
            on_gpu!(&mut self.gpu, gpu => gpu.set_exclusions(&self.model));
        }
        arrived
    }

    /// Makes the world ready for the next step, after a body of this group has perhaps arrived.
    pub(super) fn settle(&mut self, arrived: Option<usize>) -> Result<(), StepError> {
        self.settle_backend()?;
        if let Some((group, overlap)) =
            arrived.map(|it| (it, self.deepest_overlap())).filter(|it| it.1 > MISPLACED)
        {
            let name = self.model.groups[group].name.clone();
            self.warnings.push(Warning::ArrivedInOverlap { name, overlap, time: self.time() });
        }
        Ok(())
    }
}
