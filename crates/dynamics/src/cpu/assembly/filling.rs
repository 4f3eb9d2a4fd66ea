//! Turns neighbours and walls into the solver's contacts.
//!
//! Each chunk of the neighbour list has one group of contacts for its balls. In a world with other
//! shapes a second follows it, for the contacts that need levers.

use std::sync::MutexGuard;

use conestep_collision::{Collider, NeighbourList, SurfaceQuery};
use conestep_math::DVec3;
use conestep_solver::tuning::WARM_GAP;
use conestep_solver::{ContactGroup, PerThread};
use rayon::prelude::*;

use super::balls::{PAIRS_AT_ONCE, Separations};
use super::warm_start::WarmStarts;
use crate::cpu::bodies::streams::Streams;
use crate::cpu::bodies::{Bodies, NO_SLOT, Skin};
use crate::cpu::broad::pairs::{Bounds, Margins};
use crate::cpu::contacts::builder::ContactBuilder;
use crate::cpu::contacts::dents::Dents;
use crate::cpu::context::{Level, StepContext};
use crate::cpu::manifolds::Shapes;
use crate::cpu::manifolds::notes::{ContactNotes, groups_per_chunk};
use crate::cpu::manifolds::solids::SpareSolids;
use crate::model::stabilisation::Recovery;
use crate::step::Overlap;

impl Overlap {
    /// `lag` is the part of an overlap that turning accounts for.
    #[inline(always)]
    pub(crate) fn add(&mut self, overlap: f64, size: f64, lag: f64, recovery: &Recovery) {
        if overlap > self.deepest * size {
            self.deepest = overlap / size;
        }
        self.is_deep |= overlap - lag > recovery.deep(size);
    }
}

/// A thread's working memory.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub(crate) near: Vec<[u32; 2]>,
    separations: Separations,
    /// The pairs that are not two balls, and the shapes that are near walls.
    shaped: Vec<[u32; 2]>,
    pub(crate) query: SurfaceQuery,
    pub(crate) collider: Collider,
}

impl Scratch {
    /// This thread's, for a step with these settings.
    pub(crate) fn own<'a>(all: &'a PerThread<Self>, context: StepContext) -> MutexGuard<'a, Self> {
        let mut scratch = all.own();
        scratch.query.set_drift(context.drift);
        scratch.collider.set_drift(context.drift);
        // What a group passes through may have changed since the last step.
        scratch.query.pass_through_as(u32::MAX, []);
        scratch.collider.pass_through_as(u32::MAX, []);
        scratch
    }
}

/// Fills the problem with the contacts of each chunk of the neighbour list.
pub(crate) fn assemble(
    context: StepContext,
    bodies: &mut Bodies,
    list: &NeighbourList,
    warm_starts: &WarmStarts,
    notes: &mut Vec<ContactNotes>,
    (scratch, solids): (&mut PerThread<Scratch>, &mut SpareSolids),
) -> Overlap {
    let per_chunk = groups_per_chunk(context.model);
    let (nodes, groups) = bodies.problem.resize_groups(per_chunk * list.chunk_count());
    notes.resize_with(groups.len(), ContactNotes::default);
    scratch.fit();
    let depths = Dents::depths_for(context, bodies.has_dents, nodes.len());
    let dents = Dents::new(bodies.has_dents, &bodies.strains, &depths);
    let (spheres, rotations, before) = (&bodies.spheres, &bodies.rotations, &bodies.before);
    let builder =
        ContactBuilder { context, spheres, rotations, nodes, before, groups: &bodies.groups, dents };
    // The last impulses tell how deep elastic contacts are pressed in, at position level too.
    let is_warm = context.level == Level::Velocity || context.model.uses.elasticity;
    // A bond outlasts any gap that the step's straight lines have opened.
    let has_bonds = context.level == Level::Velocity && context.model.uses.cohesion;
    let warm_gap = if has_bonds { f64::INFINITY } else { WARM_GAP };
    let mut assembler = Assembler {
        builder,
        shapes: Shapes::new(builder, &bodies.ids, std::mem::take(solids)),
        margins: &bodies.margins,
        streams: &bodies.streams,
        saved_slots: &bodies.saved_slots,
        warm_starts,
        warm_gap: if is_warm { warm_gap } else { f64::NEG_INFINITY },
    };
    assembler.shapes.solids.place_all();
    let skins = bodies.skins.par_chunks_mut(list.chunk_size());
    let overlap = (groups.par_chunks_mut(per_chunk), notes.par_chunks_mut(per_chunk), skins)
        .into_par_iter()
        .enumerate()
        .map(|(chunk, (groups, notes, skins))| {
            let scratch = &mut *Scratch::own(scratch, context);
            for (group, notes) in groups.iter_mut().zip(&mut *notes) {
                group.clear();
                notes.walls.clear();
                notes.manifolds.clear();
                notes.version = list.version(chunk);
            }
            let mut filling = Filling { groups, notes, scratch, overlap: Overlap::default() };
            assembler.walls(chunk * list.chunk_size(), skins, &mut filling);
            assembler.pairs((list, chunk), &mut filling);
            assembler.shaped(&mut filling);
            for (group, notes) in filling.groups.iter_mut().zip(&*filling.notes).filter(|_| has_bonds) {
                builder.bond(group, notes);
            }
            if let ([_, group], [_, notes], Level::Velocity) =
                (&mut *filling.groups, &*filling.notes, context.level)
            {
                builder.even_out(group, notes);
            }
            filling.overlap
        })
        .reduce(Overlap::default, |a, b| Overlap {
            deepest: a.deepest.max(b.deepest),
            is_deep: a.is_deep | b.is_deep,
        });
    *solids = assembler.shapes.solids.into_spare();
    bodies.take_dents(context, depths);
    overlap
}

/// One chunk on its way into the problem.
struct Filling<'a> {
    groups: &'a mut [ContactGroup],
    notes: &'a mut [ContactNotes],
    scratch: &'a mut Scratch,
    overlap: Overlap,
}

struct Assembler<'a> {
    builder: ContactBuilder<'a>,
    shapes: Shapes<'a>,
    margins: &'a [f32],
    streams: &'a Streams,
    saved_slots: &'a [u32],
    warm_starts: &'a WarmStarts,
    warm_gap: f64,
}

impl Assembler<'_> {
    fn pairs(&self, (list, chunk): (&NeighbourList, usize), filling: &mut Filling) {
        let (builder, mut near) = (self.builder, std::mem::take(&mut filling.scratch.near));
        let (bounds, margins) = (
            Bounds(builder.spheres, &builder.context.model.periodicity),
            Margins { own: self.margins, streams: self.streams },
        );
        let mut count = filling.notes[0].pairs.sift((list, chunk), bounds, margins, &mut near);
        let may_be_reversed = !self.warm_starts.is_of(list, chunk);
        if builder.context.model.uses.shapes | builder.context.model.uses.exclusions {
            count = self.sift_out_shapes(&mut near[..count], filling);
        }
        let (group, overlap) = (&mut filling.groups[0], &mut filling.overlap);
        group.reserve(count);
        for pairs in near[..count].chunks(PAIRS_AT_ONCE) {
            let separations = &mut filling.scratch.separations;
            separations.find(&builder, pairs);
            for (lane, &[a, b]) in pairs.iter().enumerate() {
                let (a, b, (separation, size)) = (a as usize, b as usize, separations.get(lane));
                let is_warm = separation.gap() < self.warm_gap * size;
                let impulses = self.warm_starts.between_if(
                    is_warm,
                    [self.saved_slots[a], self.saved_slots[b]],
                    may_be_reversed,
                );
                let stray = builder.push_balls([a, b], (separation, size), impulses, group);
                overlap.add(stray, size, 0.0, &builder.context.recovery);
            }
        }
        filling.scratch.near = near;
    }

    /// Sets aside the pairs that are not two balls that collide. Moves the rest to the front, and counts them.
    #[inline(never)]
    fn sift_out_shapes(&self, near: &mut [[u32; 2]], filling: &mut Filling) -> usize {
        let mut count = 0;
        for index in 0..near.len() {
            let [a, b] = near[index].map(|slot| slot as usize);
            if !self.builder.collide(a, b) {
                continue;
            }
            if self.builder.has_shape(a, b) {
                filling.scratch.shaped.push(near[index]);
            } else {
                near[count] = near[index];
                count += 1;
            }
        }
        count
    }

    /// Adds the manifolds that were set aside.
    fn shaped(&self, Filling { groups, notes, scratch, overlap }: &mut Filling) {
        if let ([_, group], [_, notes]) = (groups, notes) {
            let past_of = |slots: [u32; 2]| self.warm_starts.shaped.of(slots, self.saved_slots);
            self.shapes.assemble(
                &scratch.shaped,
                past_of,
                self.warm_gap,
                &mut scratch.collider,
                (group, notes),
                overlap,
            );
            scratch.shaped.clear();
        }
    }

    fn walls(&self, first_slot: usize, skins: &mut [Skin], filling: &mut Filling) {
        let StepContext { walls, recovery, wall_sweep, .. } = &self.builder.context;
        for (slot, state) in (first_slot..).zip(skins) {
            if state.wall_distance > self.margins[slot] + wall_sweep {
                continue;
            }
            let (sphere, margin, query) =
                (self.builder.spheres[slot], self.margins[slot], &mut filling.scratch.query);
            query.pass_through_as(self.builder.groups[slot], self.builder.passed_surfaces(slot));
            if self.builder.template(slot).is_some() {
                state.wall_distance =
                    (walls.surfaces.free_distance(sphere, margin.into(), query) as f32).next_down();
                if state.wall_distance <= margin + wall_sweep {
                    filling.scratch.shaped.push([slot as u32, NO_SLOT]);
                }
                continue;
            }
            walls.surfaces.query(sphere, self.builder.travel(slot), margin.into(), query);
            state.wall_distance = (query.free_distance() as f32).next_down();
            for (index, found) in query.contacts().iter().enumerate() {
                let site = self.builder.at_wall(slot, found);
                let impulses = if site.separation.gap() < self.warm_gap * site.size {
                    self.warm_starts.against_wall(self.saved_slots[slot], query.contacts(), index, walls)
                } else {
                    [DVec3::ZERO; 2]
                };
                let stray =
                    self.builder.push(&site, impulses, &mut filling.groups[0], &mut filling.notes[0].walls);
                filling.overlap.add(stray, site.size, 0.0, recovery);
            }
        }
    }
}
