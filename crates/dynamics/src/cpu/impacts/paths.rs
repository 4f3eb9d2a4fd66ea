//! Where the bodies are within the step. Each moves on straight lines, which bend where it is struck.
//!
//! Times are shares of the step. A body that blows have given the velocity Δ at the times t has, after the last of them,
//! moved by h Σ Δ (time − t). So two sums say all: the *gain* Σ Δ, and its *late* part Σ Δ t.

use std::hint::select_unpredictable;

use conestep_math::DVec3;
use conestep_solver::Node;
use conestep_solver::tuning::FAST_TRAVEL;
use serde::{Deserialize, Serialize};

use super::blow::{Pair, added};
use super::graph::NONE;
use crate::cpu::bodies::Bodies;
use crate::cpu::context::StepContext;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Path {
    /// Its mean motion in the step if nothing struck it, and what the forces have added to that.
    unstruck: Pair,
    pub(super) kick: Pair,
    pub(super) gain: Pair,
    pub(super) late: Pair,
    /// What its node has been given.
    given: Pair,
    /// The time of its last blow.
    pub(super) last: f64,
    /// It passes on no blow that is weaker than this, J.
    pub(super) faded: f64,
    /// Whether it has had a blow, or is about to. Its contacts whose laws have none then stop it in time.
    pub(super) is_awake: bool,
}

pub(crate) fn motion(node: &Node) -> Pair {
    [node.velocity(), node.angular_velocity()]
}

pub(crate) fn moved(node: &Node, change: Pair, factor: f64) -> Node {
    let [velocity, spin] = added(motion(node), change, factor);
    node.with_velocity(velocity).with_angular_velocity(spin)
}

impl Path {
    /// The motion along its present line.
    #[inline]
    pub(super) fn motion(&self) -> Pair {
        added(self.unstruck, self.gain, 1.0)
    }

    /// The true motion at a time. That of a line is the one of the step's middle.
    #[inline]
    pub(super) fn motion_at(&self, time: f64) -> Pair {
        added(self.motion(), self.kick, time - 0.5)
    }

    /// What the blows add to its mean motion in the step.
    pub(super) fn early(&self) -> Pair {
        added(self.gain, self.late, -1.0)
    }

    #[inline]
    pub(super) fn bend(&mut self, change: Pair, time: f64) {
        (self.gain, self.late) = (added(self.gain, change, 1.0), added(self.late, change, time));
    }
}

/// The paths of the bodies that blows have come near.
#[derive(Debug, Default)]
pub(super) struct Paths {
    /// By slot, the place in the two lists.
    places: Vec<u32>,
    pub(super) slots: Vec<usize>,
    pub(super) list: Vec<Path>,
    /// By slot, 1 if contacts or joints bear the body, and otherwise 0. The forces are taken not to move one that is borne.
    pub(super) are_borne: Vec<f32>,
}

impl Paths {
    pub(super) fn clear(&mut self) {
        self.slots.drain(..).for_each(|slot| self.places[slot] = NONE);
        self.list.clear();
    }

    #[inline]
    pub(super) fn find(&self, slot: usize) -> Option<usize> {
        self.places.get(slot).filter(|&&place| place != NONE).map(|&place| place as usize)
    }

    /// The motion of a body that has no path.
    #[inline(always)]
    pub(super) fn unstruck(&self, bodies: &Bodies, slot: usize) -> Pair {
        motion(select_unpredictable(self.are_borne[slot] > 0.0, &bodies.before[slot], &bodies.nodes()[slot]))
    }

    /// A body's present line: its velocity, m/s, the late part of its gain, m/s, and the time of its last blow. Timing two
    /// balls needs no more of their paths.
    #[inline(always)]
    pub(super) fn line(&self, bodies: &Bodies, slot: usize) -> (DVec3, DVec3, f64) {
        match self.find(slot).map(|place| &self.list[place]) {
            Some(path) => (path.unstruck[0] + path.gain[0], path.late[0], path.last),
            None => (self.unstruck(bodies, slot)[0], DVec3::ZERO, 0.0),
        }
    }

    #[inline(always)]
    pub(super) fn of(&self, bodies: &Bodies, slot: usize) -> Path {
        self.find(slot).map_or_else(
            || {
                let unstruck = self.unstruck(bodies, slot);
                Path {
                    unstruck,
                    kick: added(unstruck, motion(&bodies.before[slot]), -1.0),
                    ..Path::default()
                }
            },
            |place| self.list[place],
        )
    }

    /// Gives a body a path if it has none, and returns its place.
    #[inline]
    pub(super) fn open(&mut self, bodies: &Bodies, slot: usize) -> usize {
        self.find(slot).unwrap_or_else(|| {
            self.list.push(self.of(bodies, slot));
            self.slots.push(slot);
            self.places.resize(self.places.len().max(bodies.len()), NONE);
            self.places[slot] = self.list.len() as u32 - 1;
            self.list.len() - 1
        })
    }

    /// Gives the nodes their mean motions, or takes back what they were given if the blows do not `count`.
    pub(super) fn give(&mut self, nodes: &mut [Node], count: bool) {
        for (&slot, path) in self.slots.iter().zip(&mut self.list) {
            let wanted = if count { path.early() } else { [DVec3::ZERO; 2] };
            nodes[slot] =
                moved(&nodes[slot], added(wanted, std::mem::replace(&mut path.given, wanted), -1.0), 1.0);
        }
    }

    /// Whether some ball, with its mean motion, may run into what it has no contact with.
    pub(super) fn may_miss(&self, context: StepContext, bodies: &Bodies) -> bool {
        let may_miss = |&slot: &usize| {
            let in_world = bodies.nodes()[slot].velocity() * context.model.step;
            let travel = in_world.distance(context.drift) as f32;
            let is_fast = travel > FAST_TRAVEL * bodies.spheres[slot].radius() as f32;
            travel > bodies.margins[slot]
                || bodies.streams.is_astray(slot, in_world)
                || (is_fast && bodies.skins[slot].wall_distance <= bodies.margins[slot])
        };
        self.slots.iter().any(may_miss)
    }

    /// Collective. Gives each ghost its owner's path.
    pub(super) fn share(&mut self, bodies: &Bodies) {
        for (_, slot, path) in bodies.halo.to_ghosts(|slot| self.find(slot).map(|place| self.list[place])) {
            if let Some(path) = path {
                let place = self.open(bodies, slot);
                self.list[place] = Path { is_awake: path.is_awake || self.list[place].is_awake, ..path };
            }
        }
    }
}
