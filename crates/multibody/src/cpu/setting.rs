//! Takes states that a caller has set.

use conestep_collision::Sphere;

use super::CpuBackend;
use crate::BodyState;
use crate::kinematic::Walls;
use crate::model::Model;

impl CpuBackend {
    /// The states have been checked, are in order of id, and each says whether its pose is new. The backend must then
    /// [settle](Self::settle).
    pub(crate) fn set_states(
        &mut self,
        (model, walls): (&Model, &Walls),
        time: f64,
        states: &[(BodyState, bool)],
    ) {
        for slot in 0..self.bodies.len() {
            let Ok(place) = states.binary_search_by_key(&self.bodies.ids[slot], |it| it.0.id.0) else {
                continue;
            };
            let (bodies, (state, has_moved)) = (&mut self.bodies, states[place]);
            if has_moved {
                bodies.rotations[slot] = state.rotation.normalize();
                let center = model.periodicity.wrap(state.position - bodies.origin(model, slot));
                bodies.spheres[slot] = Sphere::new(center, bodies.spheres[slot].radius());
            }
            let velocity = state.velocity - state.angular_velocity.cross(bodies.origin(model, slot));
            let node = &mut bodies.problem.nodes_mut()[slot];
            *node = node.with_velocity(velocity).with_angular_velocity(state.angular_velocity);
        }
        if states.iter().any(|state| state.1) {
            self.neighbourhood.invalidate();
            self.forget_wall_distances();
            let still = walls.stopped(model.periodicity);
            let stage = self.stage(model, &still, time).positional(&still, 0.0, 0.0);
            self.jointed.stand_anew(stage, &self.bodies);
        }
    }
}
