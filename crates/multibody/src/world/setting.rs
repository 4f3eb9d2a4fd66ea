//! Puts free bodies where a caller wants them, between two steps.

use conestep_dynamics::cpu::SetState;
use conestep_math::check::{Fault, LIMIT};

use super::{Order, World};
use crate::error::About;
use crate::{BodyState, ModelError, StepError, Subject};

fn failed(error: &dyn std::fmt::Display) -> ModelError {
    Fault::new("state", error.to_string()).about(Subject::Simulation)
}

impl World {
    /// Gives free bodies the poses and velocities of these states, which were read from this world and then changed. A
    /// state that has not changed leaves its body as it is, to the bit.
    ///
    /// The next steps part bodies that then overlap, and shut joints that stand open, without adding speed. From a GPU
    /// all bodies are fetched and sent again, and their contacts' forces are found anew.
    ///
    /// # Errors
    /// If a body is not a free one that is present, is given twice, or has a number that makes no sense. Nothing has
    /// then changed. If the world's GPU fails, the world is on the CPU.
    pub fn set_states(&mut self, states: impl IntoIterator<Item = BodyState>) -> Result<(), ModelError> {
        let mut states: Vec<BodyState> = states.into_iter().collect();
        states.sort_by_key(|state| state.id);
        let changed = self.changed_among(&states)?;
        if changed.is_empty() {
            return Ok(());
        }
        drop(self.order(|| Order::SetStates(changed.clone())));
        self.take_states(&changed)
    }

    pub(super) fn take_states(&mut self, changed: &[SetState]) -> Result<(), ModelError> {
        self.put_states(changed).map_err(|error| failed(&error))
    }

    /// Collective. The states are in order of id.
    pub(super) fn put_states(&mut self, changed: &[SetState]) -> Result<(), StepError> {
        #[cfg(feature = "gpu")]
        let gpu = self.gpu().cloned();
        #[cfg(feature = "gpu")]
        self.return_to_cpu()?;
        let time = self.time();
        self.backend.set_states((&self.model, &self.walls), time, changed);
        // The short steps keep their own copies of the jointed bodies.
        if let Some(short) = &mut self.short_steps {
            **short = self.backend.for_short_steps(&self.model)?;
        }
        self.backend.settle(&self.model)?;
        #[cfg(feature = "gpu")]
        gpu.iter().try_for_each(|gpu| self.use_gpu(gpu))?;
        Ok(())
    }

    /// Checks states that are in order of id. Returns those that differ from the present ones.
    fn changed_among(&self, states: &[BodyState]) -> Result<Vec<SetState>, ModelError> {
        let (mut present, mut changed) = (self.states(), Vec::new());
        #[cfg(feature = "gpu")]
        self.check_gpu().map_err(|error| failed(&error))?;
        for state in states {
            let name = self.group_name(state.group).unwrap_or_default().to_owned();
            let subject = || {
                if state.group < self.model.named_bodies {
                    Subject::Body(name.clone())
                } else {
                    Subject::Grains(name.clone())
                }
            };
            let refuse = |key, cause: &str| {
                Err(Fault::new(key, format!("{cause}, for the id {}", state.id.0)).about(subject()))
            };
            if self.merged_into(state.id).is_some() {
                return Err(Fault::new(
                    "id",
                    "is that of a link that was merged into this body; set the body's state",
                )
                .about(subject()));
            }
            let Some(old) = present.find(|old| old.id == state.id).filter(|old| old.group == state.group)
            else {
                return refuse("id", "is given twice, or is not that of a free body that is present");
            };
            let vectors = [
                ("position", state.position),
                ("velocity", state.velocity),
                ("angular_velocity", state.angular_velocity),
            ];
            if let Some((key, _)) =
                vectors.into_iter().find(|(_, vector)| !(vector.is_finite() && vector.length() <= LIMIT))
            {
                return refuse(key, &format!("must be finite, and at most {LIMIT:e}"));
            } else if !state.rotation.length().is_normal() {
                return refuse("rotation", "must be a quaternion with a length");
            }
            let has_moved = (state.position, state.rotation) != (old.position, old.rotation);
            if has_moved || (state.velocity, state.angular_velocity) != (old.velocity, old.angular_velocity) {
                let BodyState { id, position, rotation, velocity, angular_velocity, .. } = *state;
                changed.push(SetState {
                    id: id.0,
                    pose: has_moved.then_some((position, rotation)),
                    velocity,
                    angular_velocity,
                });
            }
        }
        Ok(changed)
    }
}
