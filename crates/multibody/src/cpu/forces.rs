//! Gives each body the velocity that it would have without contacts.

use std::collections::BTreeMap;

use conestep_math::DVec3;
use conestep_math::glam::Vec3;
use conestep_solver::Node;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bodies::{BODIES_PER_TASK, Bodies};
use crate::describe::LIMIT;
use crate::fluid::{Fluid, FluidBody};
use crate::model::Model;

/// What the forces add to a body's velocity and angular velocity in this step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Kick([Vec3; 2]);

impl Kick {
    /// The node as it was before the kick.
    pub(super) fn undone(&self, node: &Node) -> Node {
        node.with_velocity(node.velocity() - self.0[0].as_dvec3())
            .with_angular_velocity(node.angular_velocity() - self.0[1].as_dvec3())
    }

    pub(super) fn scaled(&self, factor: f64) -> Self {
        Self(self.0.map(|change| change * factor as f32))
    }

    /// At a point, given from the centre of mass.
    pub(super) fn at(&self, lever: DVec3) -> DVec3 {
        self.0[0].as_dvec3() + self.0[1].as_dvec3().cross(lever)
    }
}

impl Bodies {
    /// # Errors
    /// The slot of a body whose motion would be out of bounds. No velocity has then changed.
    pub(super) fn apply_forces(&mut self, model: &Model, time: f64) -> Result<(), usize> {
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
        let needs_kicks =
            model.uses.kinetic || model.uses.restitution || model.uses.elasticity || model.substeps > 1;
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
        self.kicks.clear();
        self.kicks.extend(self.before.iter().take_while(|_| needs_kicks).zip(&*nodes).map(
            |(before, after)| {
                let changes = [
                    after.velocity() - before.velocity(),
                    after.angular_velocity() - before.angular_velocity(),
                ];
                Kick(changes.map(|change| change.as_vec3()))
            },
        ));
        Ok(())
    }

    /// Notes how the bodies come into the step.
    pub(super) fn keep_before(&mut self) {
        let chunks =
            self.before.par_chunks_mut(BODIES_PER_TASK).zip(self.problem.nodes().par_chunks(BODIES_PER_TASK));
        chunks.for_each(|(before, nodes)| before.copy_from_slice(nodes));
    }

    fn immerse(&mut self, model: &Model, fluid: &Fluid) {
        let immersed = |(slot, node): (usize, &Node)| {
            let body = FluidBody {
                form: model.form(self.groups[slot]),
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
    pub(super) fn pushed(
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

    pub(super) fn first_wild(&self, kick: DVec3) -> Option<usize> {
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
