//! Gives each body the velocity that it would have without contacts.

use std::collections::BTreeMap;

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
        self.keep_before();
        let (fall, mut loaded) = (model.gravity * model.step, BTreeMap::new());
        for (body, impulses) in model.load_impulses(time) {
            if let Some(slot) = self.slot_of_named(body) {
                let node = loaded.entry(slot).or_insert(self.nodes()[slot]);
                *node = self.pushed(model, slot, node, impulses);
            }
        }
        let wild = loaded.iter().find(|(_, node)| is_wild(node, fall)).map(|(&slot, _)| slot);
        if let Some(slot) = wild.or_else(|| self.first_wild(fall)) {
            return Err(slot);
        }
        let nodes = self.problem.nodes_mut();
        loaded.into_iter().for_each(|(slot, node)| nodes[slot] = node);
        for (node, id) in nodes.iter_mut().zip(&self.ids).take(self.pushes.len()) {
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
        let nodes = self.problem.nodes_mut();
        nodes
            .par_iter_mut()
            .with_min_len(BODIES_PER_TASK)
            .for_each(|node| *node = node.with_velocity(node.velocity() + fall));
        Ok(())
    }

    /// Notes how the bodies come into the step.
    pub(crate) fn keep_before(&mut self) {
        let chunks =
            self.before.par_chunks_mut(BODIES_PER_TASK).zip(self.problem.nodes().par_chunks(BODIES_PER_TASK));
        chunks.for_each(|(before, nodes)| before.copy_from_slice(nodes));
    }

    fn immerse(&mut self, model: &Model, fluid: &Fluid) {
        let immersed = |(slot, node): (usize, &Node)| {
            let body = FluidBody {
                template: model.template(self.groups[slot]),
                sphere: self.spheres[slot],
                rotation: self.rotations[slot],
                velocity: node.velocity(),
                angular_velocity: node.angular_velocity(),
                mass: node.mass(),
                moment: node.moment(),
            };
            self.pushed(model, slot, node, fluid.act(body, model.gravity, model.step))
        };
        let nodes: Vec<Node> =
            self.nodes().par_iter().with_min_len(BODIES_PER_TASK).enumerate().map(immersed).collect();
        self.problem.nodes_mut().copy_from_slice(&nodes);
    }

    /// A body's node after an impulse at its centre of mass, N·s, and an angular one, N·m·s.
    pub(crate) fn pushed(
        &self,
        model: &Model,
        slot: usize,
        node: &Node,
        [impulse, angular]: [DVec3; 2],
    ) -> Node {
        let spin = self.moments(model, slot).map_or(angular / node.moment(), |moments| moments.spin(angular));
        node.with_velocity(node.velocity() + impulse / node.mass())
            .with_angular_velocity(node.angular_velocity() + spin)
    }

    pub(crate) fn first_wild(&self, kick: DVec3) -> Option<usize> {
        let chunks = self.nodes().par_chunks(BODIES_PER_TASK).enumerate();
        chunks.find_map_first(|(chunk, nodes)| {
            Some(chunk * BODIES_PER_TASK + nodes.iter().position(|node| is_wild(node, kick))?)
        })
    }
}

#[inline]
fn is_wild(node: &Node, kick: DVec3) -> bool {
    let square = (node.velocity() + kick).length_squared() + node.angular_velocity().length_squared();
    !(0.0..=LIMIT * LIMIT).contains(&square)
}
