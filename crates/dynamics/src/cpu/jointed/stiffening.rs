//! The inertia that tension gives a link.
//!
//! A pull f on a lever r resists a body's turning like a spring of stiffness r f. For a light link under a heavy
//! load that is too stiff for the step, however well the joints are solved, and the link starts to flap. So it gets
//! as much more inertia as keeps it stable. That resists only *changes* of its turning, and a swing loses nothing.

use conestep_math::{DQuat, DVec3};
use conestep_solver::Node;
use rayon::prelude::*;

use super::{HELD_PER_TASK, Held, Jointed};
use crate::cpu::bodies::Bodies;
use crate::joints::JointStates;
use crate::model::Model;
use crate::model::joints::HeldBody;

/// A body's own inertia is trusted with this much of the step squared times its stiffness, over that inertia. It is
/// half of what is stable.
const TRUSTED: f64 = 2.0;
/// It gets at most this many times its own. A jammed loop has loads without bound, which that inertia would feed.
const GREATEST: f64 = 1e5;
/// A body is jerked if a solve changes its turn in the step by more than this, rad.
const JERK: f64 = 0.1;

/// A body's inertia along its principal axes, kg·m².
struct Need {
    slot: usize,
    axes: DQuat,
    /// Whether it is the same about all axes, and must stay so.
    is_even: bool,
    own: DVec3,
    /// What its joints' loads call for besides.
    added: DVec3,
}

impl Bodies {
    /// Within a step: a body's principal axes, its moments with nothing added or scaled, kg·m², and whether those are even.
    fn own_moments(&self, model: &Model, slot: usize) -> (DQuat, DVec3, bool) {
        let before = &self.before[slot];
        self.moments(model, slot).map_or((DQuat::IDENTITY, DVec3::splat(before.moment()), true), |it| {
            (it.axes, it.principal * (before.mass() / self.nodes()[slot].mass()), false)
        })
    }
}

impl Held {
    fn need(
        &self,
        described: &HeldBody,
        states: &JointStates,
        model: &Model,
        bodies: &Bodies,
    ) -> Option<Need> {
        let slot = bodies.slot_of_named(described.body?)?;
        let (axes, own, is_even) = bodies.own_moments(model, slot);
        let loads = described.joints.iter().map(|&(link, side)| states.turning_stiffness(link, side, axes));
        let added = (loads.sum::<DVec3>() * model.step - TRUSTED * own)
            .clamp(DVec3::ZERO, DVec3::splat(GREATEST * own.max_element()));
        let added = if is_even { DVec3::splat(added.max_element()) } else { added };
        Some(Need { slot, axes, is_even, own, added })
    }

    /// Raises the added inertia to what is needed, and returns the node with its free velocity. The further inertia
    /// comes with this angular velocity.
    fn raise(&mut self, need: &Need, node: &Node, spin: DVec3) -> Node {
        let added = need.added.max(self.added_inertia);
        let share = (added - std::mem::replace(&mut self.added_inertia, added)) / (added + need.own);
        let change = need.axes * (share * (need.axes.conjugate() * (spin - node.angular_velocity())));
        let node = node.with_angular_velocity(node.angular_velocity() + change);
        self.own_moment = need.is_even.then_some(need.own.x);
        if need.is_even { node.with_moment(need.own.x + added.x) } else { node }
    }
}

impl Jointed {
    /// Works out the added inertias from the last step's loads, and their effect on the free velocities.
    pub(crate) fn stiffen(&mut self, model: &Model, bodies: &mut Bodies) {
        let each = (&mut self.held, &model.joints.held).into_par_iter().with_min_len(HELD_PER_TASK);
        let stiffened = each.filter_map(|(held, described)| {
            held.added_inertia = DVec3::ZERO;
            let need =
                held.need(described, &self.states, model, bodies).filter(|it| it.added != DVec3::ZERO)?;
            Some((need.slot, held.raise(&need, &bodies.nodes()[need.slot], held.mean_spin?)))
        });
        let stiffened: Vec<(usize, Node)> = stiffened.collect();
        stiffened.into_iter().for_each(|(slot, node)| bodies.problem.nodes_mut()[slot] = node);
    }

    /// Looks whether a solve has jerked some link round with a load that it was not stiffened for, as when a chain
    /// snaps taut. If so, stiffens the `free` nodes for that load, and says that the solve must be made again. What
    /// this adds holds the links still, which takes the jerk's energy away.
    pub(crate) fn stiffen_further(&mut self, model: &Model, bodies: &Bodies, free: &mut [Node]) -> bool {
        let is_jerked = |slot: usize| {
            bodies.nodes()[slot].angular_velocity().distance(free[slot].angular_velocity()) * model.step
                > JERK
        };
        if !super::held_slots(model, bodies).flatten().any(is_jerked) {
            return false;
        }
        self.states.foresee(&model.joints, &bodies.problem);
        let (mut needs, mut is_unstable) = (Vec::new(), false);
        for (place, (held, described)) in self.held.iter().zip(&model.joints.held).enumerate() {
            let Some(need) = held.need(described, &self.states, model, bodies) else { continue };
            if need.added.cmpgt(2.0 * held.added_inertia + TRUSTED * need.own).any() {
                is_unstable |= is_jerked(need.slot);
                needs.push((place, need));
            }
        }
        for (place, need) in needs.iter().filter(|_| is_unstable) {
            free[need.slot] = self.held[*place].raise(need, &free[need.slot], DVec3::ZERO);
        }
        is_unstable
    }

    /// The body that has most added inertia for its own, by id, and that ratio.
    pub(crate) fn stiffest(&self, model: &Model, bodies: &Bodies) -> Option<(usize, f64)> {
        let stiffened =
            self.held.iter().zip(&model.joints.held).filter(|it| it.0.added_inertia != DVec3::ZERO);
        let ratio = |(held, described): (&Held, &HeldBody)| {
            /// The inertia of a link that turns by less in a step, rad, as one on a slide does, changes nothing.
            const TURNING: f64 = 1e-6;
            let turns =
                |&slot: &usize| bodies.nodes()[slot].angular_velocity().length() * model.step > TURNING;
            let slot = bodies.slot_of_named(described.body?).filter(turns)?;
            Some((described.body?, (held.added_inertia / bodies.own_moments(model, slot).1).max_element()))
        };
        stiffened.filter_map(ratio).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Gives the nodes their own moments back.
    pub(crate) fn relax(&mut self, model: &Model, bodies: &mut Bodies) {
        for (held, described) in self.held.iter_mut().zip(&model.joints.held) {
            if let Some((moment, slot)) =
                held.own_moment.take().and_then(|it| Some((it, bodies.slot_of_named(described.body?)?)))
            {
                let node = &mut bodies.problem.nodes_mut()[slot];
                *node = node.with_moment(moment);
            }
        }
    }
}
