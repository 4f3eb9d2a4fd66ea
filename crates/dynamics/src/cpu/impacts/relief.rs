//! Takes back what the solve has done to contacts that open by themselves.
//!
//! The solve sees a struck body's mean motion. It may push on a contact to mend where the body ends, though the body leaves
//! that contact at speed. Such a push would add energy, so it moves the bodies and is then taken out of their motions.

use conestep_math::DVec3;
use conestep_solver::ContactGroup;

use super::Impacts;
use super::blow::{Pair, added};
use super::graph::NONE;
use super::paths::{motion, moved};
use super::timing::at;
use crate::cpu::bodies::Bodies;
use crate::cpu::contacts::builder::levers_of;
use crate::model::Model;

impl Impacts {
    /// Collective. The nodes have the motions that they leave with, and the contacts hold the solve's impulses.
    pub(super) fn relieve(&mut self, model: &Model, bodies: &mut Bodies) {
        let changes = &mut self.reliefs;
        changes.reset(bodies.len());
        bodies.with_contacts(|bodies, groups| {
            self.graph.grow(bodies.len(), groups);
            for (&slot, _) in
                self.paths.slots.iter().zip(&self.paths.list).filter(|it| it.1.late != [DVec3::ZERO; 2])
            {
                self.graph.cover(slot, groups);
                for [group, index] in self.graph.contacts_of(slot) {
                    relieve(model, bodies, (&mut groups[group as usize], index as usize), changes);
                }
            }
        });
        for (_, slot, change) in bodies.halo.to_owners(|slot| changes.get(slot)) {
            change.into_iter().for_each(|change| changes.add(slot, change));
        }
        for (_, slot, change) in bodies.halo.to_ghosts(|slot| changes.get(slot)) {
            change.into_iter().for_each(|change| *changes.entry(slot) = change);
        }
        let nodes = bodies.problem.nodes_mut();
        changes.list.iter().for_each(|&(slot, change)| nodes[slot] = moved(&nodes[slot], change, 1.0));
    }
}

/// What is taken out of the bodies' motions.
#[derive(Debug, Default)]
pub(super) struct Reliefs {
    /// By slot, the place in the list.
    places: Vec<u32>,
    list: Vec<(usize, Pair)>,
}

impl Reliefs {
    fn reset(&mut self, bodies: usize) {
        self.list.drain(..).for_each(|(slot, _)| self.places[slot] = NONE);
        self.places.resize(bodies, NONE);
    }

    #[inline]
    fn get(&self, slot: usize) -> Option<Pair> {
        self.list.get(self.places[slot] as usize).map(|it| it.1)
    }

    fn entry(&mut self, slot: usize) -> &mut Pair {
        if self.places[slot] == NONE {
            self.places[slot] = self.list.len() as u32;
            self.list.push((slot, Pair::default()));
        }
        &mut self.list[self.places[slot] as usize].1
    }

    fn add(&mut self, slot: usize, change: Pair) {
        let sum = self.entry(slot);
        *sum = added(*sum, change, 1.0);
    }
}

/// Takes away as much of a contact's normal impulse as leaves it opening. `changes` are the bodies' so far, by slot.
#[inline]
fn relieve(
    model: &Model,
    bodies: &Bodies,
    (group, index): (&mut ContactGroup, usize),
    changes: &mut Reliefs,
) {
    let contact = group.contacts()[index];
    if !contact.is_loaded() || group.is_preloaded(index) {
        return;
    }
    let (normal, levers) = (contact.normal(), levers_of(group, index, &bodies.spheres));
    let sides = || {
        [contact.first(), Some(contact.second())].into_iter().zip([(-normal, levers[0]), (normal, levers[1])])
    };
    let sides = || sides().filter_map(|(slot, (way, lever))| Some((slot?, way, lever)));
    // A hollow wall asks for some speed, to follow its curve.
    let bend = if contact.first().is_none() { contact.bias().min(0.0) } else { 0.0 };
    let mut opening = bend - group.wall_velocity(index).dot(normal);
    for (slot, way, lever) in sides() {
        let change = changes.get(slot).unwrap_or_default();
        opening += at(added(motion(&bodies.nodes()[slot]), change, 1.0), lever).dot(way);
    }
    if opening <= contact.speed_tolerance() || sides().any(|side| model.is_held(bodies.groups[side.0])) {
        return;
    }
    let answer = |(slot, way, lever): (usize, DVec3, DVec3)| {
        let spin = bodies.problem.inverse_inertia(slot).map_or(DVec3::ZERO, |it| it * lever.cross(way));
        [way / bodies.nodes()[slot].mass(), spin]
    };
    let response: f64 = sides().map(|side| at(answer(side), side.2).dot(side.1)).sum();
    let taken = (opening / response).min(contact.impulse().dot(normal));
    if taken > 0.0 {
        sides().for_each(|side| changes.add(side.0, answer(side).map(|it| it * -taken)));
        group.set_impulses(index, [contact.impulse() - taken * normal, group.angular_impulse(index)]);
    }
}
