//! Makes a [`Blow`] of the contacts that are struck together.

use conestep_math::DVec3;
use conestep_math::glam::DMat3;
use conestep_solver::tuning::TOUCHING;

use super::Record;
use super::blow::{Blow, Coupling, Party, Point, PointLaw};
use super::graph::{Graph, Place};
use super::held::Held;
use super::timing::{Due, Timing};
use crate::cpu::contacts::builder::{Side, levers_of};

/// A blow, and where its parts are on this rank.
#[derive(Debug, Default)]
pub(super) struct Gathered {
    pub(super) blow: Blow,
    /// For each party, and for each point. There are none for what only other ranks have.
    pub(super) slots: Vec<Option<usize>>,
    pub(super) places: Vec<Option<Place>>,
    /// Whether the blow had an answer, once it is struck.
    pub(super) has_answer: bool,
}

pub(super) struct Gatherer<'a> {
    pub(super) scene: Timing<'a>,
    pub(super) graph: &'a Graph,
    pub(super) held: &'a Held,
    pub(super) records: &'a [Record],
}

impl Gatherer<'_> {
    /// The blow has those contacts, and all others at which the same bodies touch then.
    pub(super) fn gather<'a>(&self, dues: impl Iterator<Item = &'a Due> + Clone, into: &mut Gathered) {
        let (scene, time) = (&self.scene, dues.clone().map(|due| due.time).fold(1.0, f64::min));
        into.blow.clear();
        into.blow.time = time;
        into.places.clear();
        into.slots.clear();
        for due in dues {
            into.slots.extend(due.slots().map(Some));
            into.places.push(Some(due.place));
            if scene.balls(due.place).is_none() {
                into.places.extend(self.beside(due, time).map(Some));
            }
        }
        into.slots.sort_unstable();
        into.slots.dedup();
        into.places.sort_unstable();
        into.places.dedup();
        let slots = || into.slots.iter().flatten().copied();
        into.blow.parties.extend(slots().map(|slot| self.party(slot, time)));
        let party_of = |slot: usize| into.slots.partition_point(|&it| it < Some(slot));
        for from in slots().filter(|&slot| self.held.place_of(slot).is_some()) {
            let couplings = slots().filter_map(|to| self.held.coupling(from, to));
            into.blow.couplings.extend(couplings.map(|it| Coupling {
                from: party_of(it.from),
                to: party_of(it.to),
                ..it
            }));
        }
        into.blow.points.extend(into.places.iter().flatten().map(|&place| self.point(place, time, party_of)));
        if scene.builder.context.model.uses.cohesion {
            self.share_bonds(into);
        }
    }

    /// The other contacts of the same two bodies, or of the same body with the walls, that touch at this time.
    fn beside(&self, due: &Due, time: f64) -> impl Iterator<Item = Place> {
        let (scene, (_, _, own)) = (&self.scene, self.scene.contact(due.place));
        let near = TOUCHING * scene.builder.smaller_size(scene.first_side(due.place), own.second())
            / scene.builder.context.model.step;
        // The smaller body has fewer contacts to look through.
        let radius = |slot: &usize| scene.builder.spheres[*slot].radius();
        let smaller = due.slots().min_by(|a, b| radius(a).total_cmp(&radius(b))).unwrap_or(own.second());
        self.graph.contacts_of(smaller).filter(move |&place| {
            let (_, _, other) = scene.contact(place);
            (other.first(), other.second()) == (own.first(), own.second()) && {
                let [bias, closing] = scene.line(place);
                bias - closing * time <= near
            }
        })
    }

    fn party(&self, slot: usize, time: f64) -> Party {
        let (bodies, path) = (self.scene.bodies, self.scene.path(slot));
        let own = bodies.problem.inverse_inertia(slot).filter(|_| self.held.place_of(slot).is_none());
        Party {
            id: bodies.ids[slot],
            motion: path.motion_at(time),
            faded: path.faded,
            inverse_mass: own.map_or(0.0, |_| bodies.nodes()[slot].mass().recip()),
            inverse_inertia: own.unwrap_or(DMat3::ZERO),
        }
    }

    fn point(&self, place: Place, time: f64, party_of: impl Fn(usize) -> usize) -> Point {
        let (scene, (group, index, contact)) = (&self.scene, self.scene.contact(place));
        let (builder, side, second) = (&scene.builder, scene.first_side(place), contact.second());
        let (model, law) = (builder.context.model, builder.law(side, second));
        let (mut normal, mut levers) =
            (contact.normal().normalize(), levers_of(group, index, builder.spheres));
        if let Some(slots) = scene.balls(place) {
            let passage = scene.passage(slots);
            normal = (passage.start + passage.travel * time).normalize_or(normal);
            levers =
                [normal * builder.spheres[slots[0]].radius(), normal * -builder.spheres[slots[1]].radius()];
        }
        let wall = match side {
            Side::Wall { surface, .. } => [
                group.wall_velocity(index),
                builder.context.walls.surfaces.list()[surface].turn() / model.step,
            ],
            Side::Body(_) => [DVec3::ZERO; 2],
        };
        let record = self.records.get(self.graph.mark(place) as usize);
        // A machine would pump up a grain that rattled on it without loss.
        let is_driven = wall[0].dot(normal).abs() > builder.context.speed_scale
            || contact.first().into_iter().chain([second]).any(|slot| model.is_held(builder.groups[slot]));
        let repeats = record.filter(|_| !is_driven).map_or(0, |record| record.repeats_at(time));
        let law = PointLaw {
            friction: contact.friction(),
            weak_axis: group.weak_axis(index).map(|axis| (axis.direction(), axis.share())),
            resistance: group.resistance(index),
            restitution: [rattling(law.restitution, repeats), law.tangential_restitution],
            is_struck: law.is_struck,
            limit: group.greatest_impulse(index) - record.map_or(0.0, |it| it.impulses[0].dot(normal)),
            bond: if model.uses.cohesion { builder.bond_of(side, second) } else { None },
        };
        Point {
            first: contact.first().map(&party_of),
            second: party_of(second),
            levers,
            normal,
            wall,
            law,
            ..Point::default()
        }
    }

    /// The points of two shapes share one bond.
    fn share_bonds(&self, Gathered { blow, places, .. }: &mut Gathered) {
        let scene = &self.scene;
        let pair = |place: &Place| {
            let ((group, index, contact), side) = (scene.contact(*place), scene.first_side(*place));
            group.levers(index).map(|_| {
                (side.body(), side.group(scene.builder.context, scene.builder.groups), contact.second())
            })
        };
        let pairs: Vec<_> = places.iter().flatten().map(pair).collect();
        for (point, own) in blow.points.iter_mut().zip(&pairs).filter(|it| it.1.is_some()) {
            point.law.bond =
                point.law.bond.map(|bond| bond.shared(pairs.iter().filter(|&it| it == own).count()));
        }
    }
}

/// The restitution of a contact that has been struck so often at this very instant.
///
/// A light body between a heavy one and the floor rattles about π √(M / m) times, and a loss at each would leave the heavy
/// one dead. With losses that fall off harmonically, it rebounds by about e whatever the masses are, as it does in fact.
fn rattling(restitution: f64, repeats: u32) -> f64 {
    if repeats == 0 { restitution } else { libm::pow(restitution, f64::from(2 * repeats + 1).recip()) }
}
