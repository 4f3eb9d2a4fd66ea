//! Moves and turns each body by its velocities.

use conestep_collision::Sphere;
use conestep_math::lanes::greater;
use conestep_math::{DQuat, DVec3, exp_map};
use conestep_solver::Node;
use rayon::prelude::*;

use super::spin::{Moments, turn_in_step};
use super::{BODIES_PER_TASK, Bodies, Skin};
use crate::cpu::contacts::builder::StepContext;
use crate::model::Model;

impl Bodies {
    /// The turn that [`Bodies::integrate`] would give a body with this angular velocity.
    pub(crate) fn turn(&self, model: &Model, slot: usize, spin: DVec3) -> DQuat {
        turn_in_step(self.moments(model, slot), spin, model.step)
    }

    /// Moves the bodies by their own velocities, or by those of `drive`. Their energies stay as they are, and so do their
    /// momenta, but for the size of an angular one that `drive` turns the body against. Returns the greatest travel, in radii.
    pub(crate) fn integrate(&mut self, context: StepContext, drive: Option<&[Node]>) -> f64 {
        let (model, step) = (context.model, context.model.step);
        let advance =
            |slot: usize, sphere: &mut Sphere, rotation: &mut DQuat, state: &mut Skin, node: &mut Node| {
                let moving = drive.map_or(&*node, |drive| &drive[slot]);
                let (travel, spin) = (moving.velocity() * step, moving.angular_velocity());
                let distance = travel.as_vec3().length();
                *sphere = Sphere::new(model.periodicity.wrap(sphere.center() + travel), sphere.radius());
                let form = if model.uses.uneven { model.form(self.groups[slot]) } else { None };
                let turn =
                    match form.and_then(|form| Moments::of(form, *rotation, node.mass(), sphere.radius())) {
                        None => exp_map(spin * step),
                        Some(moments) => {
                            let (turn, momentum) =
                                (moments.free_turn(spin, step), moments.momentum(node.angular_velocity()));
                            let turned = Moments { axes: (turn * moments.axes).normalize(), ..moments };
                            let mut after = turned.spin(momentum);
                            if spin != node.angular_velocity() && after.dot(momentum) > 0.0 {
                                after *= (node.angular_velocity().dot(momentum) / after.dot(momentum)).sqrt();
                            }
                            *node = node.with_angular_velocity(after);
                            turn
                        }
                    };
                let turned = turn * *rotation;
                // One Newton step keeps a quaternion that is all but of unit length there.
                *rotation = turned * (1.5 - 0.5 * turned.length_squared());
                state.moved += travel.as_vec3();
                // Rounds down, so that even a slow creep towards a distant wall is counted.
                state.wall_distance =
                    state.wall_distance * (1.0 - 2.0 * f32::EPSILON) - (distance + context.wall_sweep);
                f64::from(distance / sphere.radius() as f32)
            };
        (
            0..self.spheres.len(),
            &mut self.spheres,
            &mut self.rotations,
            &mut self.skins,
            self.problem.nodes_mut(),
        )
            .into_par_iter()
            .with_min_len(BODIES_PER_TASK)
            .map(|(slot, sphere, rotation, state, node)| advance(slot, sphere, rotation, state, node))
            .reduce(|| 0.0, greater)
    }
}
