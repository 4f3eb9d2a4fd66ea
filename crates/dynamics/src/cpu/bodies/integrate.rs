//! Moves and turns each body by its velocities.

use conestep_collision::Sphere;
use conestep_math::lanes::{greater, native_level};
use conestep_math::quaternion::Quaternion;
use conestep_math::wide::{Number, Triple, Wide};
use conestep_math::{DQuat, DVec3, exp_map};
use conestep_solver::Node;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use rayon::prelude::*;

use super::spin::{EXACT, LANES, Spinning, Turns, turn_in_step};
use super::{BODIES_PER_TASK, Bodies, Skin};
use crate::cpu::context::StepContext;
use crate::model::Model;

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
            let (first, mut greatest, mut uneven) = (chunk * size, 0.0f32, Uneven::new());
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
                    Some(template) if uneven.add(index, Spinning::new(template, rotations[index], spin)) => {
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

#[inline(always)]
fn renormalised(rotation: DQuat) -> DQuat {
    Quaternion::gather(0.0f64, |_| rotation).renormalised().lane(0)
}

/// Bodies whose moments of inertia differ, which wait to be turned together.
struct Uneven {
    indices: [usize; LANES],
    bodies: [Spinning; LANES],
    count: usize,
}

impl Uneven {
    fn new() -> Self {
        Self { indices: [0; LANES], bodies: [Spinning::STILL; LANES], count: 0 }
    }

    /// Says whether there is room for no more.
    #[inline(always)]
    fn add(&mut self, index: usize, body: Spinning) -> bool {
        (self.indices[self.count], self.bodies[self.count]) = (index, body);
        self.count += 1;
        self.count == LANES
    }

    /// Turns the bodies, and gives each the angular velocity that keeps its angular momentum.
    #[inline(never)]
    fn turn(&mut self, step: f64, rotations: &mut [DQuat], nodes: &mut [Node]) {
        if self.count > 0 {
            dispatch!(native_level(), simd => self.turn_in(Wide::new(f64x8::splat(simd, 0.0)), step, rotations, nodes));
            self.count = 0;
        }
    }

    #[inline(always)]
    fn turn_in<T: Number>(&self, zero: T, step: f64, rotations: &mut [DQuat], nodes: &mut [Node]) {
        let Turns { principal, axes, turn, rotation } = Turns::of(zero, &self.bodies, step, EXACT);
        let own = self.indices.map(|index| nodes[index].angular_velocity());
        let own = Triple::gather(zero, |lane| own[lane]);
        let before = axes[0].conjugate().turn(own);
        let momentum = turn.conjugate().turn(principal.times(before));
        let mut after = momentum.over(principal);
        // A body that is turned by another angular velocity than its own keeps its energy instead of its momentum's size.
        let other = (Triple::gather(zero, |lane| self.bodies[lane].spin) - own).abs();
        let is_driven = zero.is_below(other.x + other.y + other.z) & zero.is_below(after.dot(momentum));
        if T::any(is_driven) {
            let factor = (before.dot(principal.times(before)) / after.dot(momentum)).root();
            after = Triple::choose(is_driven, after * factor, after);
        }
        let after = axes[1].turn(after);
        for (lane, &index) in self.indices.iter().enumerate().take(self.count) {
            (nodes[index], rotations[index]) =
                (nodes[index].with_angular_velocity(after.lane(lane)), rotation.lane(lane));
        }
    }
}
