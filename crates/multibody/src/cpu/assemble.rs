//! Turns neighbours and walls into the solver's contacts.

use conestep_collision::{NeighbourList, Separation, Sphere, SurfaceContact, SurfaceQuery};
use conestep_math::DVec3;
use conestep_solver::{Contact, ContactGroup, Node};
use rayon::prelude::*;

use super::bodies::{Bodies, Watch};
use super::warm_start::WarmStarts;
use crate::kinematic::Walls;
use crate::model::Model;
use crate::stabilisation::{Recovery, greater, lesser};

/// The solver may leave a contact wrong by this share of the smaller diameter in a step.
pub(super) const CONTACT_TOLERANCE: f64 = 3e-4;
/// A gap over this share of the smaller diameter has no use for the last step's impulse.
const WARM_GAP: f64 = 0.02;

/// What a solve is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Level {
    /// The step's velocities, with friction.
    Velocity,
    /// Moving overlapping bodies apart, without friction. Its velocities are thrown away.
    Position,
}

/// What the solver need not know of a contact against a wall.
#[derive(Clone, Copy, Debug)]
pub(super) struct WallContact {
    /// The contact's place in its group.
    pub(super) index: u32,
    pub(super) surface: u32,
    pub(super) feature: u32,
    /// From the surface's origin to the contact: world axes, m.
    pub(super) lever: DVec3,
}

/// The overlap among a set of contacts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Overlap {
    /// As a share of the smaller diameter.
    pub(super) deepest: f64,
    /// Whether any calls for a position-level solve.
    pub(super) is_deep: bool,
}

impl Overlap {
    #[inline(always)]
    fn add(&mut self, overlap: f64, size: f64, recovery: &Recovery) {
        if overlap > self.deepest * size {
            self.deepest = overlap / size;
        }
        self.is_deep |= overlap > recovery.deep(size);
    }
}

/// The settings of one solve.
#[derive(Clone, Copy)]
pub(super) struct Stage<'a> {
    pub(super) model: &'a Model,
    pub(super) walls: &'a Walls,
    pub(super) recovery: Recovery,
    pub(super) level: Level,
    /// The most by which the step brings a wall nearer to any body, m.
    pub(super) wall_sweep: f32,
}

/// Makes single contacts.
#[derive(Clone, Copy)]
pub(super) struct Maker<'a> {
    pub(super) stage: Stage<'a>,
    pub(super) spheres: &'a [Sphere],
    pub(super) nodes: &'a [Node],
    pub(super) groups: &'a [u32],
}

impl Maker<'_> {
    /// Whether a pair's gap is within the sum of two margins.
    #[inline(always)]
    pub(super) fn is_within(&self, a: usize, b: usize, margins: f32) -> bool {
        let (a, b) = (self.spheres[a], self.spheres[b]);
        let within = a.radius() + b.radius() + f64::from(margins);
        self.stage.model.periodicity.offset(a.center(), b.center()).length_squared() <= within * within
    }

    /// How far a body moves in the step at its present velocity, m.
    #[inline(always)]
    pub(super) fn travel(&self, slot: usize) -> DVec3 {
        self.nodes[slot].velocity() * self.stage.model.step
    }

    /// A pair's separation, and its smaller diameter.
    #[inline(always)]
    pub(super) fn separation(&self, a: usize, b: usize) -> (Separation, f64) {
        let travel = (self.nodes[b].velocity() - self.nodes[a].velocity()) * self.stage.model.step;
        let (a, b) = (self.spheres[a], self.spheres[b]);
        let offset = self.stage.model.periodicity.offset(a.center(), b.center());
        (
            Separation::of_spheres(offset, a.radius() + b.radius(), travel),
            2.0 * lesser(a.radius(), b.radius()),
        )
    }

    #[inline(always)]
    pub(super) fn between(&self, a: usize, b: usize, separation: Separation, size: f64) -> Contact {
        self.with_law(Contact::between(a, b, separation.normal()), separation, size, || {
            [self.groups[a], self.groups[b]]
        })
    }

    /// Adds a body's contact with a wall to its group.
    pub(super) fn push_wall(
        &self,
        slot: usize,
        found: &SurfaceContact,
        impulse: DVec3,
        group: &mut ContactGroup,
        notes: &mut Vec<WallContact>,
    ) {
        let (separation, size) = (found.separation(), 2.0 * self.spheres[slot].radius());
        let groups = || [self.stage.walls.owners[found.surface()].body, self.groups[slot]];
        let contact =
            self.with_law(Contact::against_wall(slot, separation.normal()), separation, size, groups);
        let (index, surface) = (group.contacts().len() as u32, found.surface() as u32);
        notes.push(WallContact { index, surface, feature: found.feature(), lever: found.lever() });
        group.push_with(
            contact.with_impulse(impulse),
            conestep_solver::ContactDetails::new()
                .with_wall_velocity(found.surface_travel() / self.stage.model.step),
        );
    }

    #[inline(always)]
    fn with_law(
        &self,
        contact: Contact,
        separation: Separation,
        size: f64,
        groups: impl FnOnce() -> [u32; 2],
    ) -> Contact {
        let Stage { model, recovery, level, .. } = &self.stage;
        let (overlap, rate) = (greater(-separation.gap(), 0.0), model.step.recip());
        let (undone, friction) = match level {
            Level::Velocity => (recovery.by_velocity(overlap, size), model.friction(groups)),
            Level::Position => (Recovery::by_position(overlap, size), 0.0),
        };
        contact
            .with_bias((separation.clearance() + overlap - undone) * rate)
            .with_friction(friction)
            .with_speed_tolerance(CONTACT_TOLERANCE * size * rate)
    }
}

/// Fills the problem with one group of contacts for each chunk of the neighbour list.
pub(super) fn assemble(
    stage: Stage,
    bodies: &mut Bodies,
    list: &NeighbourList,
    warm_starts: &WarmStarts,
    notes: &mut Vec<Vec<WallContact>>,
) -> Overlap {
    let (nodes, groups) = bodies.problem.resize_groups(list.chunk_count());
    notes.resize_with(list.chunk_count(), Vec::new);
    let assembler = Assembler {
        maker: Maker { stage, spheres: &bodies.spheres, nodes, groups: &bodies.groups },
        margins: &bodies.margins,
        saved_slots: &bodies.saved_slots,
        warm_starts,
        warm_gap: if stage.level == Level::Velocity { WARM_GAP } else { f64::NEG_INFINITY },
    };
    let chunks =
        (groups, notes, bodies.watches.par_chunks_mut(list.chunk_size())).into_par_iter().enumerate();
    chunks
        .map_init(
            <(Vec<[u32; 2]>, SurfaceQuery)>::default,
            |(near, query), (chunk, (group, notes, watches))| {
                let mut overlap = Overlap::default();
                group.clear();
                notes.clear();
                assembler.walls(chunk * list.chunk_size(), watches, query, group, notes, &mut overlap);
                assembler.pairs(list.pairs(chunk), near, group, &mut overlap);
                overlap
            },
        )
        .reduce(Overlap::default, |a, b| Overlap {
            deepest: a.deepest.max(b.deepest),
            is_deep: a.is_deep | b.is_deep,
        })
}

struct Assembler<'a> {
    maker: Maker<'a>,
    margins: &'a [f32],
    saved_slots: &'a [u32],
    warm_starts: &'a WarmStarts,
    warm_gap: f64,
}

impl Assembler<'_> {
    fn pairs(
        &self,
        pairs: impl ExactSizeIterator<Item = (usize, usize)>,
        near: &mut Vec<[u32; 2]>,
        group: &mut ContactGroup,
        overlap: &mut Overlap,
    ) {
        // Which pairs are near is unpredictable, so they are sifted without a branch first.
        near.resize(near.len().max(pairs.len()), [0; 2]);
        let (maker, mut count) = (self.maker, 0);
        for (a, b) in pairs {
            near[count] = [a as u32, b as u32];
            count += usize::from(maker.is_within(a, b, self.margins[a] + self.margins[b]));
        }
        group.reserve(count);
        for &[a, b] in &near[..count] {
            let (a, b) = (a as usize, b as usize);
            let (separation, size) = maker.separation(a, b);
            overlap.add(-separation.gap(), size, &maker.stage.recovery);
            let mut contact = maker.between(a, b, separation, size);
            if separation.gap() < self.warm_gap * size {
                contact =
                    contact.with_impulse(self.warm_starts.between(self.saved_slots[a], self.saved_slots[b]));
            }
            group.push(contact);
        }
    }

    fn walls(
        &self,
        first_slot: usize,
        watches: &mut [Watch],
        query: &mut SurfaceQuery,
        group: &mut ContactGroup,
        notes: &mut Vec<WallContact>,
        overlap: &mut Overlap,
    ) {
        let Stage { walls, recovery, wall_sweep, .. } = &self.maker.stage;
        for (slot, watch) in (first_slot..).zip(watches) {
            if watch.wall_distance > self.margins[slot] + wall_sweep {
                continue;
            }
            let sphere = self.maker.spheres[slot];
            walls.surfaces.query(sphere, self.maker.travel(slot), f64::from(self.margins[slot]), query);
            watch.wall_distance = (query.free_distance() as f32).next_down();
            for (index, found) in query.contacts().iter().enumerate() {
                let (gap, size) = (found.separation().gap(), 2.0 * sphere.radius());
                overlap.add(-gap, size, recovery);
                let last =
                    || self.warm_starts.against_wall(self.saved_slots[slot], query.contacts(), index, walls);
                self.maker.push_wall(
                    slot,
                    found,
                    if gap < self.warm_gap * size { last() } else { DVec3::ZERO },
                    group,
                    notes,
                );
            }
        }
    }
}
