//! Takes states that a caller has set.

use conestep_collision::Sphere;
use conestep_math::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::cpu::CpuBackend;
use crate::model::Model;
use crate::walls::Walls;

/// What a caller has set of one body, once it has been checked. All is of the body's origin.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SetState {
    pub id: u64,
    /// If it is new.
    pub pose: Option<(DVec3, DQuat)>,
    pub velocity: DVec3,
    pub angular_velocity: DVec3,
}

impl CpuBackend {
    /// The states are in order of id. The backend must then [settle](Self::settle).
    pub fn set_states(&mut self, (model, walls): (&Model, &Walls), time: f64, states: &[SetState]) {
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
            self.verlet.invalidate();
            self.forget_wall_distances();
            let still = walls.stopped(model.periodicity);
            let context = self.context(model, &still, time).positional(&still, 0.0, 0.0);
            self.jointed.stand_anew(context, &self.bodies);
        }
    }
}
