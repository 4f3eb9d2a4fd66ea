//! Mass scaling: inertia in proportion to the load.
//!
//! A grain of mass m and size d under a force F moves in a time √(m d / F). Where that is shorter than the step h, the
//! network of forces is new in each step, and the sweeps take thousands to find it. So a loose body is given the mass
//! max(m, c F h² / d) for the step's solves, while its weight stays what it was. That changes no static answer.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use conestep_solver::tuning::{NEIGHBOURS_SHARE, SPREADINGS};
use conestep_solver::{Contact, Node};
use rayon::prelude::*;

use super::bodies::{BODIES_PER_TASK, Bodies};
use super::maker::{Level, Stage};
use super::stage::at_rest;
use crate::model::{Model, Role};

/// A node with another mass, after the same impulses since it was `before`.
#[inline]
pub(super) fn rescaled(node: &Node, before: &Node, mass: f64) -> Node {
    if mass == node.mass() {
        return *node;
    }
    let share = node.mass() / mass;
    node.with_mass(mass)
        .with_velocity(before.velocity().lerp(node.velocity(), share))
        .with_angular_velocity(before.angular_velocity().lerp(node.angular_velocity(), share))
}

impl Bodies {
    /// Collective. Gives each body the greatest of its `values` and of what its contacts `offer` to their two sides.
    fn raise(&self, values: &[f32], offer: impl Fn(&Contact) -> [f32; 2] + Sync) -> Vec<f32> {
        // The bits of numbers that are not negative keep their order.
        let raised: Vec<AtomicU32> = values.iter().map(|value| AtomicU32::new(value.to_bits())).collect();
        let lift = |slot: usize, value: f32| {
            if raised[slot].load(Relaxed) < value.to_bits() {
                raised[slot].fetch_max(value.to_bits(), Relaxed);
            }
        };
        self.problem.groups().par_iter().for_each(|group| {
            for contact in group.contacts() {
                let [first, second] = offer(contact);
                lift(contact.second(), second);
                contact.first().into_iter().for_each(|slot| lift(slot, first));
            }
        });
        let mut raised: Vec<f32> = raised.into_iter().map(|bits| f32::from_bits(bits.into_inner())).collect();
        self.share_greatest(&mut raised);
        raised
    }

    /// Collective. Finds each body's load from the present impulses. It stays at least at the share `kept` of the last.
    pub(super) fn weigh(&mut self, model: &Model, kept: f32) {
        let mut loads = self
            .raise(&vec![0.0; self.len()], |contact| [(contact.impulse().length() / model.step) as f32; 2]);
        // The part of a force that speeds a body up does not squeeze it.
        (&mut loads, self.nodes(), &self.before).into_par_iter().with_min_len(BODIES_PER_TASK).for_each(
            |(load, node, before)| {
                let unbalanced = node.mass() * node.velocity().distance(before.velocity()) / model.step;
                *load = (*load - unbalanced as f32).max(0.0);
            },
        );
        for _ in 0..SPREADINGS {
            let shares =
                |first: usize, second: usize| [loads[second], loads[first]].map(|it| NEIGHBOURS_SHARE * it);
            loads = self.raise(&loads, |it| it.first().map_or([0.0; 2], |first| shares(first, it.second())));
        }
        self.strains
            .iter_mut()
            .zip(loads)
            .for_each(|(strain, load)| strain.load = load.max(kept * strain.load));
    }

    /// Gives the loose bodies their masses for this `factor`, c. They keep the impulses that they have had in this step.
    pub(super) fn scale_masses(&mut self, Stage { model, level, .. }: Stage, factor: f64) {
        let each = (self.problem.nodes_mut(), &self.before, &self.strains, &self.groups, &self.spheres);
        each.into_par_iter().with_min_len(BODIES_PER_TASK).for_each(
            |(node, before, strain, &group, sphere)| {
                if model.role(group) == Role::Loose {
                    let wanted = factor * f64::from(strain.load) * model.step.powi(2)
                        / model.size(group, sphere.radius());
                    let start = if level == Level::Position { at_rest(before) } else { *before };
                    *node = rescaled(node, &start, wanted.max(before.mass()));
                }
            },
        );
    }

    /// Gives the bodies their own masses back. They keep their velocities.
    pub(super) fn restore_masses(&mut self) {
        let each = (self.problem.nodes_mut(), &self.before).into_par_iter().with_min_len(BODIES_PER_TASK);
        each.for_each(|(node, before)| *node = node.with_mass(before.mass()));
    }

    /// Gives nodes that were set aside, with their own masses, the masses that the bodies have now.
    pub(super) fn with_present_masses(&self, nodes: &[Node]) -> Vec<Node> {
        let each = nodes.iter().zip(&self.before).zip(self.nodes());
        each.map(|((node, before), present)| rescaled(node, before, present.mass())).collect()
    }
}
