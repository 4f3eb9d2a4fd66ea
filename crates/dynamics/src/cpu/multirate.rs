//! Short steps for the mechanisms within the grains' long one.
//!
//! The long step moves everything. A second backend then takes the same time again in short steps, with only the
//! *fast* bodies: those that joints hold, and the *fringe* that has contacts with them. The rest of the bed acts on the
//! fringe as a steady force, which is the one that gives it the long step's motion under the long step's contacts. A
//! fringe that simply moved as told would jam any tool that it surrounds.
//!
//! A loaded grain is backed by its force chain. So for the short steps it is heavier the more it bears: a mechanism
//! rings on it as on firm ground, and still knocks a loose grain aside.

use conestep_collision::Sphere;
use conestep_math::DVec3;
use conestep_solver::{Node, Solver};
use rayon::prelude::*;

use super::CpuBackend;
use super::bodies::{Bodies, at_rest};
use super::contacts::builder::levers_of;
use super::context::StepContext;
use super::impacts::motion;
use super::jointed::held_slots;
use crate::free_body::FreeBody;
use crate::model::Model;

/// In the short steps a grain has this many times the mass that the bed's force on it would carry, besides its own.
const BACKING: f64 = 30.0;

/// A fast body at the start of a long step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FastBody {
    slot: usize,
    /// With the mass that it has in the short steps.
    body: FreeBody,
    is_held: bool,
    /// What the rest of the bed adds to its velocity and its angular velocity in the long step.
    push: [DVec3; 2],
}

impl Bodies {
    /// For each slot, whether its body is a fast one in the problem that has been assembled.
    pub(crate) fn are_fast(&self, model: &Model) -> Vec<bool> {
        let mut are_held = vec![false; self.len()];
        held_slots(model, self).flatten().for_each(|slot| are_held[slot] = true);
        let touching = self.problem.groups().par_iter().flat_map_iter(|group| {
            let pairs =
                group.contacts().iter().filter_map(|contact| Some([contact.first()?, contact.second()]));
            pairs.filter(|&[a, b]| are_held[a] != are_held[b]).flatten()
        });
        let touching: Vec<usize> = touching.filter(|&slot| slot < self.own()).collect();
        touching.into_iter().for_each(|slot| are_held[slot] = true);
        are_held
    }

    /// The fast bodies in order of id, after the long step's solve. `free` are the nodes before it.
    pub(crate) fn fast_bodies(
        &self,
        context: StepContext,
        are_fast: &[bool],
        free: &[Node],
    ) -> Vec<FastBody> {
        let model = context.model;
        let slots: Vec<usize> = (0..self.len()).filter(|&slot| are_fast[slot]).collect();
        // The impulse and the angular impulse on each from the others and from the walls.
        let mut inner = vec![[DVec3::ZERO; 2]; slots.len()];
        for group in self.problem.groups() {
            for (index, contact) in group.contacts().iter().enumerate().filter(|it| is_among(it.1, are_fast))
            {
                let sides = [contact.first(), Some(contact.second())].into_iter().zip([-1.0, 1.0]);
                for ((slot, sign), lever) in sides.zip(levers_of(group, index, &self.spheres)) {
                    if let Some(place) = slot.and_then(|slot| slots.binary_search(&slot).ok()) {
                        inner[place][0] += sign * contact.impulse();
                        inner[place][1] +=
                            sign * (lever.cross(contact.impulse()) + group.angular_impulse(index));
                    }
                }
            }
        }
        let held: Vec<usize> = held_slots(model, self).flatten().collect();
        let heaviest: f64 = held.iter().map(|&slot| free[slot].mass()).sum();
        let mut are_held = vec![false; slots.len()];
        held.iter()
            .filter_map(|slot| slots.binary_search(slot).ok())
            .for_each(|place| are_held[place] = true);
        let describe = |((&slot, inner), is_held): ((&usize, [DVec3; 2]), bool)| {
            let (free, solved, start) = (&free[slot], &self.nodes()[slot], self.before[slot]);
            let by_inner = self.pushed(model, slot, &at_rest(free), inner);
            let by_bed = solved.velocity() - free.velocity() - by_inner.velocity();
            let speed = context.speed_scale.max(solved.velocity().distance(start.velocity()));
            let borne = (by_bed.length() / speed).min(heaviest / free.mass());
            let factor = if is_held { 1.0 } else { 1.0 + BACKING * borne };
            // The backing moves as the long step ends. The push then leads there under the long step's contacts.
            let [before, free_motion, after, by_inner] = [&start, free, solved, &by_inner].map(motion);
            let first = [0, 1].map(|part| after[part] + (before[part] - after[part]) / factor);
            let push = [0, 1].map(|part| {
                after[part] - first[part] - (free_motion[part] - before[part]) - by_inner[part] / factor
            });
            let body = FreeBody {
                id: self.ids[slot],
                group: self.groups[slot],
                sphere: self.spheres[slot],
                rotation: self.rotations[slot],
                velocity: first[0],
                angular_velocity: first[1],
                mass: factor * free.mass(),
                moment: Some(factor * free.moment()),
            };
            FastBody { slot, body, is_held, push: if is_held { [DVec3::ZERO; 2] } else { push } }
        };
        let mut fast: Vec<FastBody> = slots.iter().zip(inner).zip(are_held).map(describe).collect();
        fast.sort_unstable_by_key(|fast| fast.body.id);
        fast
    }

    /// Puts a body somewhere else than its own steps have led it.
    fn displace(&mut self, model: &Model, slot: usize, (center, rotation): (DVec3, conestep_math::DQuat)) {
        let jump = model.periodicity.offset(self.spheres[slot].center(), center).as_vec3();
        self.skins[slot].moved += jump;
        self.skins[slot].wall_distance = 0.0;
        (self.spheres[slot], self.rotations[slot]) =
            (Sphere::new(center, self.spheres[slot].radius()), rotation);
    }
}

/// Whether each of a contact's free sides is one of the chosen slots.
pub(crate) fn is_among(contact: &conestep_solver::Contact, chosen: &[bool]) -> bool {
    chosen.get(contact.second()) == Some(&true) && contact.first().is_none_or(|first| chosen[first])
}

impl CpuBackend {
    /// The backend for this one's short steps.
    pub fn for_short_steps(&self, model: &Model) -> Result<Self, conestep_solver::SolverError> {
        Ok(Self {
            takes_short_steps: true,
            steps: self.steps * u64::from(model.substeps),
            ..Self::new(model, Solver::new(self.solver.settings().clone())?, 0)
        })
    }

    /// Before a long step. Between steps it is this backend that keeps the joints, as the short steps left them.
    pub fn lend_joints(&mut self, model: &Model, short: &mut Self) {
        short.jointed.clone_from(&self.jointed);
        self.jointed.states.lengthen(f64::from(model.substeps));
    }

    /// After a long step, gives the other backend the fast bodies as they were before it.
    pub fn hand_over(&self, model: &Model, short: &mut Self) {
        let place = |id: u64| self.fast.binary_search_by_key(&id, |fast| fast.body.id).ok();
        let gone: Vec<usize> =
            (0..short.bodies.len()).filter(|&slot| place(short.bodies.ids[slot]).is_none()).collect();
        short.remove(&gone);
        let mut are_new = vec![true; self.fast.len()];
        for slot in 0..short.bodies.len() {
            let Some(place) = place(short.bodies.ids[slot]) else { continue };
            let FastBody { body, is_held, .. } = self.fast[place];
            are_new[place] = false;
            if is_held {
                continue;
            }
            let node = &mut short.bodies.problem.nodes_mut()[slot];
            *node = Node::sphere(body.mass, body.sphere.radius())
                .with_moment(body.moment.unwrap_or(node.moment()))
                .with_velocity(body.velocity)
                .with_angular_velocity(body.angular_velocity);
            // Only a position-level solve of the long step makes these differ.
            if (short.bodies.spheres[slot], short.bodies.rotations[slot]) != (body.sphere, body.rotation) {
                short.bodies.displace(model, slot, (body.sphere.center(), body.rotation));
                short.warm_starts.shaped.gaps_hold = false;
            }
        }
        short.insert(model, self.fast.iter().zip(are_new).filter(|it| it.1).map(|it| it.0.body));
        let share = f64::from(model.substeps).recip();
        short.bodies.pushes =
            self.fast.iter().map(|fast| (fast.body.id, fast.push.map(|it| it * share))).collect();
    }

    /// After the short steps, takes the fast bodies, their joints and the forces on them from the other backend.
    pub fn take_back(&mut self, model: &Model, short: &mut Self) {
        self.warm_starts.shaped.displaced.resize(self.bodies.len(), false);
        for own in 0..short.bodies.len() {
            let Ok(place) = self.fast.binary_search_by_key(&short.bodies.ids[own], |fast| fast.body.id)
            else {
                continue;
            };
            let (slot, moved) = (self.fast[place].slot, short.bodies.nodes()[own]);
            self.bodies.displace(
                model,
                slot,
                (short.bodies.spheres[own].center(), short.bodies.rotations[own]),
            );
            self.warm_starts.shaped.displaced[slot] = true;
            let node = &mut self.bodies.problem.nodes_mut()[slot];
            *node = node.with_velocity(moved.velocity()).with_angular_velocity(moved.angular_velocity());
        }
        std::mem::swap(&mut self.jointed, &mut short.jointed);
        self.tracker.absorb(&mut short.tracker);
    }
}
