//! Gives each body the velocity that it would have without contacts.

use conestep_math::DVec3;
use conestep_math::check::LIMIT;
use conestep_solver::Node;
use rayon::prelude::*;

use super::{BODIES_PER_TASK, Bodies};
use crate::model::Model;
use crate::model::fluid::{Fluid, FluidBody};

impl Bodies {
    /// # Errors
    /// The slot of a body whose motion would be out of bounds. No velocity has then changed.
    pub(crate) fn apply_forces(&mut self, model: &Model, time: f64) -> Result<(), usize> {
        // A fluid acts on the velocities from before the fall.
        let fall = if model.fluid.is_some() { DVec3::ZERO } else { model.gravity * model.step };
        let falling = |node: &Node| node.with_velocity(node.velocity() + fall);
        // Most bodies feel only gravity, and get it in the pass that notes and checks them.
        let chunks = self
            .problem
            .nodes_mut()
            .par_chunks_mut(BODIES_PER_TASK)
            .zip(self.before.par_chunks_mut(BODIES_PER_TASK));
        let of_chunk = |(nodes, before): (&mut [Node], &mut [Node])| {
            nodes.iter_mut().zip(before).fold(false, |any, (node, before)| {
                *before = *node;
                *node = falling(before);
                any | is_wild(node)
            })
        };
        let mut any_is_wild = chunks.map(of_chunk).reduce(|| false, |a, b| a | b);

        for (body, impulses) in model.load_impulses(time) {
            if let Some(slot) = self.slot_of_named(body) {
                let node = self.pushed(model, slot, &self.nodes()[slot], impulses);
                self.problem.nodes_mut()[slot] = node;
                any_is_wild |= is_wild(&node);
            }
        }
        if let Some(slot) = any_is_wild.then(|| self.first_wild()).flatten() {
            self.problem.nodes_mut().copy_from_slice(&self.before);
            return Err(slot);
        }
        for (node, id) in self.problem.nodes_mut().iter_mut().zip(&self.ids).take(self.pushes.len()) {
            if let Ok(place) = self.pushes.binary_search_by_key(id, |push| push.0) {
                let [linear, angular] = self.pushes[place].1;
                *node = node
                    .with_velocity(node.velocity() + linear)
                    .with_angular_velocity(node.angular_velocity() + angular);
            }
        }
        if let Some(fluid) = &model.fluid {
            self.immerse(model, fluid);
        }
        Ok(())
    }

    /// Notes how the bodies come into the step.
    pub(crate) fn keep_before(&mut self) {
        let chunks =
            self.before.par_chunks_mut(BODIES_PER_TASK).zip(self.problem.nodes().par_chunks(BODIES_PER_TASK));
        chunks.for_each(|(before, nodes)| before.copy_from_slice(nodes));
    }

    /// Lets the fluid act, and gravity.
    fn immerse(&mut self, model: &Model, fluid: &Fluid) {
        let mut nodes = std::mem::take(self.problem.nodes_mut());
        let immerse = |(slot, node): (usize, &mut Node)| {
            let body = FluidBody {
                template: model.template(self.groups[slot]),
                sphere: self.spheres[slot],
                rotation: self.rotations[slot],
                velocity: node.velocity(),
                angular_velocity: node.angular_velocity(),
                mass: node.mass(),
                moment: node.moment(),
            };
            let pushed = self.pushed(model, slot, node, fluid.act(body, model.gravity, model.step));
            *node = pushed.with_velocity(pushed.velocity() + model.gravity * model.step);
        };
        nodes.par_iter_mut().with_min_len(BODIES_PER_TASK).enumerate().for_each(immerse);
        *self.problem.nodes_mut() = nodes;
    }

    /// A body's node after an impulse at its centre of mass, N·s, and an angular one, N·m·s.
    pub(crate) fn pushed(
        &self,
        model: &Model,
        slot: usize,
        node: &Node,
        [impulse, angular]: [DVec3; 2],
    ) -> Node {
        let spin = self
            .moments_at(model, slot, node.mass())
            .map_or(angular / node.moment(), |moments| moments.spin(angular));
        node.with_velocity(node.velocity() + impulse / node.mass())
            .with_angular_velocity(node.angular_velocity() + spin)
    }

    pub(crate) fn first_wild(&self) -> Option<usize> {
        let chunks = self.nodes().par_chunks(BODIES_PER_TASK).enumerate();
        chunks
            .find_map_first(|(chunk, nodes)| Some(chunk * BODIES_PER_TASK + nodes.iter().position(is_wild)?))
    }
}

#[inline]
fn is_wild(node: &Node) -> bool {
    let square = node.velocity().length_squared() + node.angular_velocity().length_squared();
    !(0.0..=LIMIT * LIMIT).contains(&square)
}
