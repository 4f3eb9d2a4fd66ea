//! Impacts: the blows within a step, each at its own time.
//!
//! They come before the step's solve, and work outwards from the contacts that are hit. A blow at the share t of the step
//! acts for the rest of it. So its bodies get (1 − t) of its impulse at once, which makes their velocities the means of
//! their true paths. The solve then sees only what is left: lasting loads, and blows too slow to bounce. The remaining t
//! is added when the bodies have moved.

mod blow;
mod gather;
mod graph;
mod held;
mod linkage;
mod paths;
mod relief;
mod rounds;
mod shared;
mod timing;

use conestep_collision::Separation;
use conestep_math::DVec3;
use conestep_solver::tuning::TRACE;
use conestep_solver::{ContactGroup, Node};
use rayon::prelude::*;

use super::CpuBackend;
use super::bodies::{BODIES_PER_TASK, Bodies};
use super::contacts::builder::levers_of;
use super::contacts::closing::Motions;
use super::context::StepContext;
use super::jointed::held_slots;
use crate::StepError;
use crate::model::Model;
use crate::model::bond::Bond;
use blow::{Pair, added};
use graph::{Graph, Place};
use held::Held;
use paths::Paths;
use rounds::{Rounds, StepView};

#[cfg(feature = "gpu")]
pub(crate) use linkage::Linkage;
pub(crate) use paths::{motion, moved};

/// A step looks at most so often for the contacts that its struck bodies have come within reach of.
pub(crate) const MAX_LOOKS: usize = 32;

/// What the blows have done to one contact.
#[derive(Clone, Copy, Debug, Default)]
struct Record {
    place: Place,
    impulses: Pair,
    /// That of the last blow.
    normal: DVec3,
    /// How many blows it has had at the last one's instant, and when that is over.
    repeats: u32,
    instant_end: f64,
    /// Whether a blow had no answer. The contact is then left to the solve.
    is_wedged: bool,
    /// Its share of a bond, and whether the last blow has done the work of that.
    bond: Option<(Bond, bool)>,
}

impl Record {
    fn repeats_at(&self, time: f64) -> u32 {
        if time <= self.instant_end { self.repeats } else { 0 }
    }
}

/// Nothing but spare memory lasts from one step to the next.
#[derive(Debug, Default)]
pub(crate) struct Impacts {
    paths: Paths,
    graph: Graph,
    held: Held,
    rounds: Rounds,
    reliefs: relief::Reliefs,
    records: Vec<Record>,
    /// For each group, the number of its contacts that have been looked at.
    scanned: Vec<usize>,
    /// See [`Impacts::rebound`].
    pub(crate) moving: Vec<Node>,
    /// On any rank.
    has_blows: bool,
}

impl Impacts {
    fn clear(&mut self) {
        self.paths.clear();
        self.graph.clear();
        self.held.clear();
        self.rounds.clear();
        self.records.clear();
        self.scanned.clear();
        self.has_blows = false;
    }

    /// Adds to nodes that were set aside before the blows what the solve has seen of them.
    pub(crate) fn add_early(&self, nodes: &mut [Node]) {
        for (&slot, path) in self.paths.slots.iter().zip(&self.paths.list) {
            nodes[slot] = moved(&nodes[slot], path.early(), 1.0);
        }
    }

    /// Collective. If there were blows, adds the rest of them to the nodes, and their impulses to the contacts and the
    /// joints. It then says so, and keeps the nodes as they were, which the bodies must move by.
    pub(crate) fn rebound(&mut self, model: &Model, bodies: &mut Bodies) -> bool {
        if !std::mem::take(&mut self.has_blows) {
            return false;
        }
        self.moving.clear();
        self.moving.par_extend(bodies.nodes().par_iter().with_min_len(BODIES_PER_TASK));
        self.paths.are_borne.resize(bodies.len(), 0.0);
        self.paths.share(bodies);
        for (&slot, path) in self.paths.slots.iter().zip(&self.paths.list) {
            bodies.problem.nodes_mut()[slot] = moved(&self.moving[slot], path.late, 1.0);
        }
        self.relieve(model, bodies);
        let groups = bodies.problem.groups_mut();
        for record in self.records.iter().filter(|record| record.repeats > 0) {
            let (group, index) = (&mut groups[record.place[0] as usize], record.place[1] as usize);
            let solved = [group.contacts()[index].impulse(), group.angular_impulse(index)];
            group.set_impulses(index, added(solved, record.impulses, 1.0));
            group.set_normal(index, record.normal);
        }
        self.held.linkage.iter().for_each(|linkage| linkage.load(&mut bodies.problem, 1.0));
        true
    }

    /// Suits the contacts of the struck bodies to their new paths.
    fn adapt(
        &mut self,
        context: StepContext,
        bodies: &Bodies,
        groups: &mut [ContactGroup],
        notes: &[super::ContactNotes],
    ) {
        let step = context.model.step;
        self.graph.grow(bodies.len(), groups);
        for number in 0..self.paths.slots.len() {
            let slot = self.paths.slots[number];
            if self.paths.list[number].gain == [DVec3::ZERO; 2]
                && self.paths.list[number].late == [DVec3::ZERO; 2]
            {
                continue;
            }
            self.graph.cover(slot, groups);
            for place @ [group, index] in self.graph.contacts_of(slot) {
                let scene = self.scene(StepView { context, bodies, groups, notes });
                let (aim, pull) = (
                    scene.balls(place).and_then(|slots| aim(&scene, place, slots)),
                    context.model.uses.cohesion.then(|| self.pull(&scene, place)).flatten(),
                );
                let (group, index) = (&mut groups[group as usize], index as usize);
                if let Some(separation) = aim {
                    group.set_normal(index, separation.normal());
                    group.set_bias(index, separation.clearance() / step);
                }
                if let Some(pull) = pull {
                    group.set_cohesion(index, pull);
                }
            }
        }
    }

    /// The greatest pull that the blows leave a contact, if they change it, N·s.
    fn pull(&self, scene: &timing::Timing, place: Place) -> Option<f64> {
        let ((group, index, contact), side) = (scene.contact(place), scene.first_side(place));
        let (bond, step, given) = (
            scene.builder.bond_of(side, contact.second())?,
            scene.builder.context.model.step,
            group.cohesion(index),
        );
        match self.records.get(self.graph.mark(place) as usize).and_then(|record| record.bond) {
            Some((bond, true)) => Some(TRACE * bond.force(0.0) * step),
            Some((bond, false)) => Some(bond.force(0.0) * step),
            None if given > 0.0 => {
                let (levers, response) = (
                    levers_of(group, index, scene.builder.spheres),
                    scene.builder.response(side, contact.second()),
                );
                let gain = |slot: usize, lever: DVec3| {
                    timing::at(scene.path(slot).gain, lever).dot(contact.normal())
                };
                let opening =
                    gain(contact.second(), levers[1]) - contact.first().map_or(0.0, |it| gain(it, levers[0]));
                Some(given * bond.pull(0.0, opening, response, step) / (bond.force(0.0) * step))
            }
            None => None,
        }
    }
}

/// A new plane for two balls, if their mean travel would cross the old one. Their paths may have led round each other.
fn aim(scene: &timing::Timing, place: Place, slots @ [a, b]: [usize; 2]) -> Option<Separation> {
    let ((group, index, contact), builder) = (scene.contact(place), &scene.builder);
    let (travel, model) = (builder.travel(b) - builder.travel(a), builder.context.model);
    if contact.bias() * model.step + contact.normal().dot(travel) >= 0.0 || group.is_preloaded(index) {
        return None;
    }
    let (offset, touching) = (
        model.periodicity.offset(builder.spheres[a].center(), builder.spheres[b].center()),
        scene.passage(slots).touching,
    );
    let normal = (offset + travel).normalize_or(contact.normal());
    let is_clear = normal.dot(offset + travel) >= touching;
    Some(if is_clear {
        Separation::new(normal, normal.dot(offset) - touching)
    } else {
        Separation::of_spheres(offset, touching, travel)
    })
}

impl CpuBackend {
    /// Collective. Strikes the step's blows on nodes that have had none, and gives them the early parts.
    pub(crate) fn strike(&mut self, context: StepContext) -> Result<(), StepError> {
        self.impacts.held.loose.clear();
        while self.cascade(context)? {
            self.impacts.paths.give(self.bodies.problem.nodes_mut(), false);
        }
        let Self { impacts, bodies, notes, .. } = self;
        if impacts.has_blows {
            bodies.with_contacts(|bodies, groups| impacts.adapt(context, bodies, groups, notes));
        }
        Ok(())
    }

    /// Says whether a joint has given way, so that it must be done anew.
    fn cascade(&mut self, context: StepContext) -> Result<bool, StepError> {
        let (model, Self { impacts, bodies, .. }) = (context.model, &mut *self);
        impacts.clear();
        bodies.mark_loaded(&mut impacts.paths.are_borne);
        held_slots(model, bodies).flatten().for_each(|slot| impacts.paths.are_borne[slot] = 1.0);
        for look in 0..MAX_LOOKS {
            let Self { impacts, bodies, notes, jointed, .. } = self;
            let taken =
                impacts.take_rounds(StepView { context, bodies, groups: bodies.problem.groups(), notes });
            let taken = taken
                .and_then(|has_blows| impacts.held.bend_all(bodies, &mut impacts.paths).map(|()| has_blows));
            let Held { linkage, loose, .. } = &mut impacts.held;
            let gives_way = linkage
                .as_ref()
                .is_some_and(|it| it.gives_way((model, &mut jointed.states), &mut bodies.problem, loose));
            let has_blows = self.agree(taken.map_err(StepError::from))?;
            if has_blows && self.is_so_of_joints(model, gives_way) {
                return Ok(true);
            }
            self.impacts.has_blows |= has_blows;
            self.impacts.paths.give(self.bodies.problem.nodes_mut(), true);
            // Turning may bring shapes together where their straight lines would not, and that is a blow too.
            let may_miss = if model.uses.shapes {
                has_blows || look == 0
            } else {
                has_blows && self.team().any(self.impacts.paths.may_miss(context, &self.bodies))
            };
            if !may_miss {
                break;
            }
            self.add_missed(context, Motions::Unsolved)?;
            let Self { impacts, bodies, .. } = self;
            impacts.paths.are_borne.resize(bodies.len(), 0.0);
            bodies.share_greatest(&mut impacts.paths.are_borne);
            impacts.paths.share(bodies);
        }
        Ok(false)
    }
}
