//! Takes states that a caller has set.

use conestep_collision::Sphere;
use conestep_math::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::CpuBackend;
use crate::kinematic::Walls;
use crate::model::Model;

/// What a caller has set of one body, once it has been checked. All is of the body's origin.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct SetState {
    pub(crate) id: u64,
    /// If it is new.
    pub(crate) pose: Option<(DVec3, DQuat)>,
    pub(crate) velocity: DVec3,
    pub(crate) angular_velocity: DVec3,
}

impl CpuBackend {
    /// The states are in order of id. The backend must then [settle](Self::settle).
    pub(crate) fn set_states(&mut self, (model, walls): (&Model, &Walls), time: f64, states: &[SetState]) {
        for slot in 0..self.bodies.len() {
            let Ok(place) = states.binary_search_by_key(&self.bodies.ids[slot], |it| it.id) else {
                continue;
            };
            let (bodies, state) = (&mut self.bodies, states[place]);
            if let Some((position, rotation)) = state.pose {
                bodies.rotations[slot] = rotation.normalize();
                let center = model.periodicity.wrap(position - bodies.origin(model, slot));
                bodies.spheres[slot] = Sphere::new(center, bodies.spheres[slot].radius());
            }
            let velocity = state.velocity - state.angular_velocity.cross(bodies.origin(model, slot));
            let node = &mut bodies.problem.nodes_mut()[slot];
            *node = node.with_velocity(velocity).with_angular_velocity(state.angular_velocity);
        }
        if states.iter().any(|state| state.pose.is_some()) {
            self.neighbourhood.invalidate();
            self.forget_wall_distances();
            let still = walls.stopped(model.periodicity);
            let stage = self.stage(model, &still, time).positional(&still, 0.0, 0.0);
            self.jointed.stand_anew(stage, &self.bodies);
        }
    }
}
