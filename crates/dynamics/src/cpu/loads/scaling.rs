//! Mass scaling: inertia in proportion to the load.
//!
//! A grain of mass m and size d under a force F moves in a time √(m d / F). Where that is shorter than the step h, the
//! network of forces is new in each step, and the sweeps take thousands to find it. So a free body is given the mass
//! max(m, c F h² / d) for the step's solves, while its weight stays what it was. That changes no static answer.
//!
//! A lid or a wheel passes its load on to many grains, and shares its mass out among them. Unless each part is as heavy
//! as the grain that it meets, the sweeps are as slow as before. So for a named body F is also the net force of its
//! contacts, and d the size of the smallest body.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use conestep_math::DVec3;
use conestep_solver::tuning::{NEIGHBOURS_SHARE, SPREADINGS};
use conestep_solver::{Contact, ContactGroup, Node};
use rayon::prelude::*;

use crate::cpu::bodies::{BODIES_PER_TASK, Bodies, at_rest};
use crate::cpu::contacts::builder::levers_of;
use crate::cpu::context::{Level, StepContext};
use crate::cpu::manifolds::notes::ContactNotes;
use crate::model::Model;

/// A node with another mass, after the same impulses since it was `before`.
#[inline]
pub(crate) fn rescaled(node: &Node, before: &Node, mass: f64) -> Node {
    if mass == node.mass() {
        return *node;
    }
    let share = node.mass() / mass;
    node.with_mass(mass)
        .with_velocity(before.velocity().lerp(node.velocity(), share))
        .with_angular_velocity(before.angular_velocity().lerp(node.angular_velocity(), share))
}

/// A node with the mass that a stiffness, c F / d in N/m, calls for.
#[inline]
fn scaled(context: StepContext, [node, before]: [&Node; 2], stiffness: f64) -> Node {
    let start = if context.level == Level::Position { at_rest(before) } else { *before };
    rescaled(node, &start, (stiffness * context.model.step.powi(2)).max(before.mass()))
}

/// What bodies are weighed with. Between steps it is only spare memory.
#[derive(Debug, Default)]
pub(crate) struct Scales {
    /// The contacts' net impulse and angular impulse on each named body that has any and that this rank owns, with its slot.
    pub(crate) net: Vec<(usize, [DVec3; 2])>,
    /// The same by named body.
    sums: Vec<[DVec3; 2]>,
    /// By slot, N, and the bits of their next values.
    loads: Vec<f32>,
    raised: Vec<AtomicU32>,
}

impl Bodies {
    /// Collective. Gives each body the greatest of its load and of what its contacts `offer` to their two sides, given all loads.
    fn raise(
        &self,
        Scales { loads, raised, .. }: &mut Scales,
        offer: impl Fn(&Contact, &[f32]) -> [f32; 2] + Sync,
    ) {
        // The bits of numbers that are not negative keep their order.
        raised.clear();
        raised.extend(loads.iter().map(|value| AtomicU32::new(value.to_bits())));
        let lift = |slot: usize, value: f32| {
            if raised[slot].load(Relaxed) < value.to_bits() {
                raised[slot].fetch_max(value.to_bits(), Relaxed);
            }
        };
        self.problem.groups().par_iter().for_each(|group| {
            for contact in group.contacts() {
                let [first, second] = offer(contact, loads);
                lift(contact.second(), second);
                contact.first().into_iter().for_each(|slot| lift(slot, first));
            }
        });
        loads.iter_mut().zip(raised).for_each(|(load, bits)| *load = f32::from_bits(*bits.get_mut()));
        self.share_greatest(loads);
    }

    /// Collective. Makes `marks` 1 for each body that has a loaded contact, and 0 for the others.
    pub(crate) fn mark_loaded(&self, marks: &mut Vec<f32>) {
        // The last place takes the marks of walls and of idle contacts, which saves two branches on each.
        let spare = self.len();
        marks.clear();
        marks.resize(spare + 1, 0.0);
        for contact in self.problem.contacts() {
            for slot in [contact.first().unwrap_or(spare), contact.second()] {
                marks[std::hint::select_unpredictable(contact.is_loaded(), slot, spare)] = 1.0;
            }
        }
        marks.truncate(spare);
        self.share_greatest(marks);
    }

    /// Collective. Finds the [net impulses](Scales::net).
    pub(crate) fn find_net_impulses(
        &self,
        model: &Model,
        notes: &mut [ContactNotes],
        Scales { net, sums, .. }: &mut Scales,
    ) {
        let of_group = |(group, notes): (&ContactGroup, &mut ContactNotes)| {
            for (index, contact) in group.contacts().iter().enumerate().filter(|it| it.1.is_loaded()) {
                for (side, slot) in [contact.first(), Some(contact.second())].into_iter().enumerate() {
                    if let Some(body) =
                        slot.map(|slot| self.groups[slot]).filter(|&it| (it as usize) < model.named_bodies)
                    {
                        let impulse = [-1.0, 1.0][side] * contact.impulse();
                        notes.pushes.push((
                            body,
                            [impulse, levers_of(group, index, &self.spheres)[side].cross(impulse)],
                        ));
                    }
                }
            }
        };
        let add = |sum: &mut [DVec3; 2], push: [DVec3; 2]| *sum = [sum[0] + push[0], sum[1] + push[1]];
        sums.clear();
        sums.resize(model.named_bodies, [DVec3::ZERO; 2]);
        let slots = || (0..model.named_bodies).filter_map(|body| self.slot_of_named(body));
        if slots().next().is_some() {
            (self.problem.groups(), &mut *notes).into_par_iter().for_each(of_group);
            let pushes = notes.iter_mut().flat_map(|notes| notes.pushes.drain(..));
            pushes.for_each(|(body, push)| add(&mut sums[body as usize], push));
        }
        for (_, slot, push) in self.halo.to_owners(|slot| sums.get(self.groups[slot] as usize).copied()) {
            push.into_iter().for_each(|push| add(&mut sums[self.groups[slot] as usize], push));
        }
        net.clear();
        let own =
            slots().filter(|&slot| slot < self.own()).map(|slot| (slot, sums[self.groups[slot] as usize]));
        net.extend(own.filter(|it| it.1 != [DVec3::ZERO; 2]));
    }

    /// Collective. Finds each body's load from the present impulses, and from the net ones on named bodies. It stays at
    /// least at the share `kept` of the last. `least_radius` is that of the smallest body anywhere, m.
    pub(crate) fn weigh(&mut self, model: &Model, scales: &mut Scales, least_radius: f64, kept: f32) {
        scales.loads.clear();
        scales.loads.resize(self.len(), 0.0);
        self.raise(scales, |contact, _| [(contact.impulse().length() / model.step) as f32; 2]);
        // The part of a force that speeds a body up does not squeeze it.
        (&mut scales.loads, self.nodes(), &self.before)
            .into_par_iter()
            .with_min_len(BODIES_PER_TASK)
            .for_each(|(load, node, before)| {
                let unbalanced = node.mass() * node.velocity().distance(before.velocity()) / model.step;
                *load = (*load - unbalanced as f32).max(0.0);
            });
        for _ in 0..SPREADINGS {
            self.raise(scales, |it, loads| {
                it.first().map_or([0.0; 2], |first| {
                    [loads[it.second()], loads[first]].map(|it| NEIGHBOURS_SHARE * it)
                })
            });
        }
        let Scales { net, loads, .. } = scales;
        for &(slot, [impulse, angular_impulse]) in &*net {
            let (node, before, radius) =
                (&self.nodes()[slot], &self.before[slot], self.spheres[slot].radius());
            let borne =
                |impulse: DVec3, unbalanced: f64| (impulse.length() - unbalanced).max(0.0) / model.step;
            let force = borne(impulse, node.mass() * node.velocity().distance(before.velocity()));
            let torque = borne(
                angular_impulse,
                node.moment() * node.angular_velocity().distance(before.angular_velocity()),
            );
            let load = (force + torque / radius) * self.size(model, slot) / (2.0 * least_radius);
            loads[slot] = loads[slot].max(load as f32);
        }
        self.share_greatest(loads);
        self.strains
            .iter_mut()
            .zip(loads)
            .for_each(|(strain, load)| strain.load = load.max(kept * strain.load));
    }

    /// Gives the bodies their masses for this `factor`, c. They keep the impulses that they have had in this step.
    pub(crate) fn scale_masses(&mut self, context: StepContext, factor: f64) {
        let each = (self.problem.nodes_mut(), &self.before, &self.strains, &self.groups, &self.spheres);
        each.into_par_iter().with_min_len(BODIES_PER_TASK).for_each(
            |(node, before, strain, &group, sphere)| {
                let size = context.model.size(group, sphere.radius());
                *node = scaled(context, [node, before], factor * f64::from(strain.load) / size);
            },
        );
    }

    /// The same for the named bodies alone, before their contacts are known.
    pub(crate) fn scale_named(&mut self, context: StepContext, factor: f64) {
        for body in 0..context.model.named_bodies {
            let Some(slot) = self.slot_of_named(body) else { continue };
            let stiffness = factor * f64::from(self.strains[slot].load) / self.size(context.model, slot);
            let node = &mut self.problem.nodes_mut()[slot];
            *node = scaled(context, [node, &self.before[slot]], stiffness);
        }
    }

    /// Gives the bodies their own masses back. They keep their velocities.
    pub(crate) fn restore_masses(&mut self) {
        let each = (self.problem.nodes_mut(), &self.before).into_par_iter().with_min_len(BODIES_PER_TASK);
        each.for_each(|(node, before)| *node = node.with_mass(before.mass()));
    }

    /// Gives nodes that were set aside, with their own masses, the masses that the bodies have now.
    pub(crate) fn with_present_masses(&self, nodes: &[Node]) -> Vec<Node> {
        let each = nodes.iter().zip(&self.before).zip(self.nodes());
        each.map(|((node, before), present)| rescaled(node, before, present.mass())).collect()
    }
}
