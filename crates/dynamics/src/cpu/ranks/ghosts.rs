//! Copies of the bodies of higher ranks that are within reach of this one's.

use std::collections::HashMap;

use conestep_cluster::{Cover, Halo};
use conestep_math::DVec3;
use conestep_solver::Node;
use serde::{Deserialize, Serialize};

use crate::cpu::CpuBackend;
use crate::cpu::bodies::{Bodies, NO_SLOT, Skin, Strain};
use crate::model::Model;
use crate::stored::StoredBody;

/// A body on its way to another rank, perhaps in the middle of a step.
#[derive(Serialize, Deserialize)]
pub(super) struct Traveller {
    body: StoredBody,
    margin: f32,
    reach: f32,
    strain: Strain,
    /// Its own mass, kg, and the velocity and the angular velocity that it came into the step with.
    before: (f64, [DVec3; 2]),
}

impl Bodies {
    pub(super) fn traveller(&self, slot: usize) -> Traveller {
        let (margin, reach) = (self.margins[slot], self.skins[slot].reach);
        let before = &self.before[slot];
        let before = (before.mass(), [before.velocity(), before.angular_velocity()]);
        Traveller { body: self.body(slot).into(), margin, reach, strain: self.strains[slot], before }
    }

    /// Adds a body from another rank. `saved_slots` are by id, of those that have been here since the last save.
    pub(super) fn receive(
        &mut self,
        model: &Model,
        traveller: Traveller,
        saved_slots: &HashMap<u64, u32>,
        is_ghost: bool,
    ) {
        let (slot, body) = (self.len(), traveller.body.into_body());
        self.push_as_saved(&body, model);
        // A ghost never looks for walls: those contacts are its owner's.
        let wall_distance = if is_ghost { f32::INFINITY } else { 0.0 };
        self.skins[slot] = Skin { reach: traveller.reach, wall_distance, ..Skin::default() };
        self.margins[slot] = traveller.margin;
        self.saved_slots[slot] = saved_slots.get(&body.id).copied().unwrap_or(NO_SLOT);
        self.strains[slot] = traveller.strain;
        let (mass, [velocity, spin]) = traveller.before;
        self.before[slot] =
            self.nodes()[slot].with_mass(mass).with_velocity(velocity).with_angular_velocity(spin);
    }

    /// Collective. Adds to nodes that were set aside by slot those of the ghosts that have come since.
    pub(crate) fn complete(&self, nodes: &mut Vec<Node>) {
        let motions = self
            .halo
            .to_ghosts(|slot| (nodes[slot].mass(), [nodes[slot].velocity(), nodes[slot].angular_velocity()]));
        nodes.extend_from_slice(&self.before[nodes.len()..]);
        for (_, slot, (mass, [velocity, spin])) in motions {
            nodes[slot] = nodes[slot].with_mass(mass).with_velocity(velocity).with_angular_velocity(spin);
        }
    }

    /// A body's centre, and how far from it the neighbour list looks, m.
    pub(super) fn reach_of(&self, slot: usize) -> (DVec3, f64) {
        (self.spheres[slot].center(), self.spheres[slot].radius() + f64::from(self.skins[slot].reach))
    }
}

impl CpuBackend {
    /// Drops the ghosts, so that own bodies can come and go. The ranks must then settle.
    pub(crate) fn retire_ghosts(&mut self) {
        let ghosts: Vec<usize> = (self.bodies.own()..self.bodies.len()).collect();
        if !ghosts.is_empty() {
            self.let_go(&ghosts);
            self.bodies.halo = Halo::new(self.team().clone(), self.bodies.len());
        }
    }

    /// Collective. Adds the ghosts that the bodies' reaches call for.
    pub(crate) fn borrow_ghosts(&mut self, model: &Model) {
        if self.team().size() == 1 {
            return;
        }
        let (mut halo, saved_slots) = (self.bodies.halo.clone(), self.saved_slots_of_former());
        let Self { bodies, domain, .. } = self;
        let ball = |slot: usize| {
            let (center, radius) = bodies.reach_of(slot);
            (center, radius, domain.is_held(bodies.groups[slot]))
        };
        let cover = Cover::of_balls((0..halo.own()).map(ball), model.periodicity.periods());
        let ghosts = halo.borrow(
            cover,
            |from, to| from > to,
            |slot| bodies.reach_of(slot),
            |slot| bodies.traveller(slot),
        );
        bodies.make_room(ghosts.len());
        ghosts.into_iter().for_each(|ghost| bodies.receive(model, ghost, &saved_slots, true));
        bodies.halo = halo;
        domain.former.clear();
    }
}
