//! Moves and turns each body by its velocities.

use conestep_collision::Sphere;
use conestep_collision::template::Template;
use conestep_math::lanes::greater;
use conestep_math::{DQuat, DVec3, exp_map};
use conestep_solver::Node;
use rayon::prelude::*;

use super::spin::{EXACT, free_turns, turn_in_step};
use super::{BODIES_PER_TASK, Bodies, Skin};
use crate::cpu::contacts::builder::StepContext;
use crate::model::Model;

/// The bodies with uneven moments that are turned side by side.
const AT_ONCE: usize = 4;

impl Bodies {
    /// The turn that [`Bodies::integrate`] would give a body with this angular velocity.
    pub(crate) fn turn(&self, model: &Model, slot: usize, spin: DVec3) -> DQuat {
        turn_in_step(self.moments(model, slot), spin, model.step, EXACT)
    }

    /// Moves the bodies by their own velocities, or by those of `drive`. Their energies stay as they are, and so do their
    /// momenta, but for the size of an angular one that `drive` turns the body against. Returns the greatest travel, in radii.
    pub(crate) fn integrate(&mut self, context: StepContext, drive: Option<&[Node]>) -> f64 {
        let (model, step) = (context.model, context.model.step);
        let (groups, size) = (&self.groups, BODIES_PER_TASK / 4);
        type Chunk<'a> = (&'a mut [Sphere], &'a mut [DQuat], &'a mut [Skin], &'a mut [Node]);
        let advance = |(chunk, (spheres, rotations, skins, nodes)): (usize, Chunk)| {
            let (first, mut greatest, mut uneven) = (chunk * size, 0.0f32, Uneven::default());
            for (index, (sphere, skin)) in spheres.iter_mut().zip(skins).enumerate() {
                let moving = drive.map_or(&nodes[index], |drive| &drive[first + index]);
                let (travel, spin) = (moving.velocity() * step, moving.angular_velocity());
                *sphere = Sphere::new(model.periodicity.wrap(sphere.center() + travel), sphere.radius());
                let moved = (travel - context.drift).as_vec3();
                let distance = moved.length();
                skin.moved += moved;
                // Rounds down, so that even a slow creep towards a distant wall is counted.
                skin.wall_distance =
                    skin.wall_distance * (1.0 - 2.0 * f32::EPSILON) - (distance + context.wall_sweep);
                greatest = greatest.max(distance / sphere.radius() as f32);
                let template = if model.uses.uneven { model.template(groups[first + index]) } else { None };
                match template.filter(|template| template.is_uneven()) {
                    None => rotations[index] = renormalised(exp_map(spin * step) * rotations[index]),
                    Some(template) if uneven.add(index, template, spin) => {
                        uneven.turn(step, rotations, nodes)
                    }
                    Some(_) => {}
                }
            }
            uneven.turn(step, rotations, nodes);
            f64::from(greatest)
        };
        let (spheres, rotations) = (self.spheres.par_chunks_mut(size), self.rotations.par_chunks_mut(size));
        let each = (
            spheres,
            rotations,
            self.skins.par_chunks_mut(size),
            self.problem.nodes_mut().par_chunks_mut(size),
        );
        each.into_par_iter().enumerate().map(advance).reduce(|| 0.0, greater)
    }
}

/// One Newton step keeps a quaternion that is all but of unit length there.
#[inline(always)]
fn renormalised(rotation: DQuat) -> DQuat {
    rotation * (1.5 - 0.5 * rotation.length_squared())
}

/// Bodies whose moments of inertia differ, which wait to be turned together.
#[derive(Default)]
struct Uneven<'a> {
    /// Each body's index, its template, and the angular velocity that it turns by.
    bodies: [Option<(usize, &'a Template, DVec3)>; AT_ONCE],
    count: usize,
}

impl<'a> Uneven<'a> {
    /// Says whether there is room for no more.
    #[inline(always)]
    fn add(&mut self, index: usize, template: &'a Template, spin: DVec3) -> bool {
        (self.bodies[self.count], self.count) = (Some((index, template, spin)), self.count + 1);
        self.count == AT_ONCE
    }

    /// Turns the bodies, and gives each the angular velocity that keeps its angular momentum. Only the ratios of the moments
    /// matter to that.
    fn turn(&mut self, step: f64, rotations: &mut [DQuat], nodes: &mut [Node]) {
        let bodies = std::mem::take(self).bodies;
        let (mut axes, mut principal, mut spins) =
            ([DQuat::IDENTITY; AT_ONCE], [DVec3::ONE; AT_ONCE], [DVec3::ZERO; AT_ONCE]);
        for (lane, &(index, template, spin)) in bodies.iter().flatten().enumerate() {
            (axes[lane], principal[lane]) = (rotations[index] * template.axes, template.gyration);
            spins[lane] = axes[lane].conjugate() * spin;
        }
        let turns = free_turns(&principal, spins.map(|spin| spin * step), EXACT);
        for (lane, &(index, template, spin)) in bodies.iter().flatten().enumerate() {
            let (own, turned) = (nodes[index].angular_velocity(), renormalised(axes[lane] * turns[lane]));
            let before = if spin == own { spins[lane] } else { axes[lane].conjugate() * own };
            let momentum = turns[lane].conjugate() * (principal[lane] * before);
            let mut after = momentum / principal[lane];
            if spin != own && after.dot(momentum) > 0.0 {
                after *= (before.dot(principal[lane] * before) / after.dot(momentum)).sqrt();
            }
            nodes[index] = nodes[index].with_angular_velocity(turned * after);
            rotations[index] = renormalised(turned * template.axes.conjugate());
        }
    }
}
