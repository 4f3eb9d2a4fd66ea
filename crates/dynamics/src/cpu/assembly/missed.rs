//! Looks, after a solve, for contacts that it should have had.
//!
//! A body that is struck can outrun its margin, and a fast one that slides along a hollow wall can
//! leave the plane that stood for that wall. Whatever the solved velocities would run into is added
//! to the problem, which is then solved again. So nothing tunnels, however the margins were guessed.

use conestep_collision::{Separation, SurfaceQuery};
use conestep_math::DVec3;
use conestep_solver::ContactGroup;
use conestep_solver::tuning::FAST_TRAVEL;
use rayon::prelude::*;

use super::filling::Scratch;
use crate::StepError;
use crate::cpu::CpuBackend;
use crate::cpu::bodies::{BODIES_PER_TASK, Bodies, NO_SLOT};
use crate::cpu::broad::pairs::{Bounds, Margins};
use crate::cpu::broad::verlet::VerletList;
use crate::cpu::contacts::builder::{ContactBuilder, WallContact};
use crate::cpu::contacts::closing::{Motions, overlap_after, tolerated};
use crate::cpu::contacts::dents::Dents;
use crate::cpu::context::StepContext;
use crate::cpu::manifolds::Shapes;
use crate::cpu::manifolds::notes::{ContactNotes, groups_per_chunk};

/// Two planes whose normals have a cosine above this are the same plane.
const SAME_PLANE: f64 = 1.0 - 1e-6;

/// Spare memory.
#[derive(Debug, Default)]
pub(crate) struct Outrunning {
    /// By slot, the margins that the problem's contacts were chosen by, m.
    earlier_margins: Vec<f32>,
    chunks: Vec<Speeds>,
}

/// What the solved velocities of some bodies call for.
#[derive(Clone, Copy, Debug, Default)]
struct Speeds {
    /// Whether any has outrun its margin, or its reach in the neighbour list, or is fast enough to leave a wall's plane.
    outran: bool,
    unlisted: bool,
    fast: bool,
}

impl Bodies {
    /// Widens each margin to the body's present travel.
    fn widen_margins(&mut self, context: StepContext, size: usize, found: &mut Outrunning) {
        found.earlier_margins.resize(self.len(), 0.0);
        let margins = (self.margins.par_chunks_mut(size), found.earlier_margins.par_chunks_mut(size));
        let (nodes, skins) = (self.problem.nodes().par_chunks(size), self.skins.par_chunks(size));
        let chunks = (margins.0, margins.1, nodes, skins, self.spheres.par_chunks(size)).into_par_iter();
        let widened =
            chunks.with_min_len(BODIES_PER_TASK / size).map(|(margins, earlier, nodes, skins, spheres)| {
                let mut speeds = Speeds::default();
                earlier.copy_from_slice(margins);
                for (margin, (node, (skin, sphere))) in
                    margins.iter_mut().zip(nodes.iter().zip(skins.iter().zip(spheres)))
                {
                    let travel = ((node.velocity() * context.model.step).distance(context.drift)) as f32;
                    let outran = travel > *margin;
                    *margin = if outran { travel } else { *margin };
                    speeds.outran |= outran;
                    speeds.unlisted |= outran & (travel > skin.leeway());
                    speeds.fast |= travel > FAST_TRAVEL * sphere.radius() as f32;
                }
                speeds
            });
        widened.collect_into_vec(&mut found.chunks);
    }
}

impl CpuBackend {
    /// Adds the missed contacts to the problem. Returns whether any of them matters, on any rank, and so whether it
    /// must be solved again.
    pub(crate) fn add_missed(&mut self, context: StepContext, motions: Motions) -> Result<bool, StepError> {
        self.bodies.widen_margins(context, self.verlet.list.chunk_size(), &mut self.outrunning);
        let mut is_all_due = false;
        if self.team().any(self.outrunning.chunks.iter().any(|it| it.unlisted)) {
            is_all_due = self.relist_within_step(context)?;
        }
        is_all_due |= self.bodies.widen_streams(context.model.step);
        if is_all_due {
            self.outrunning.chunks.clear();
            self.outrunning
                .chunks
                .resize(self.verlet.list.chunk_count(), Speeds { outran: true, ..Speeds::default() });
        }
        let is_due = context.model.uses.shapes || self.outrunning.chunks.iter().any(|it| it.outran | it.fast);
        let matters = is_due && self.look(context, motions);
        Ok(self.team().any(matters))
    }

    /// Collective. Makes the list cover the margins, and measures its new pairs. Says whether ghosts have been added.
    fn relist_within_step(&mut self, context: StepContext) -> Result<bool, StepError> {
        let model = context.model;
        self.preserve_list();
        self.relist(model, false)?;
        let Self { bodies, verlet: VerletList { list, .. }, notes, outrunning, scratch, .. } = self;
        let (known, per_chunk) = (outrunning.earlier_margins.len(), groups_per_chunk(model));
        if bodies.len() > known {
            bodies.turn_inertias_from(model, known);
            bodies.give_positions(model);
            outrunning.earlier_margins.resize(bodies.len(), 0.0);
            notes.resize_with(per_chunk * list.chunk_count(), ContactNotes::default);
        }
        let (bounds, earlier) = (Bounds(&bodies.spheres, &model.periodicity), &outrunning.earlier_margins);
        notes.par_chunks_mut(per_chunk).enumerate().for_each(|(chunk, notes)| {
            if !notes[0].pairs.are_those_of(list, chunk) {
                let margins = Margins { own: earlier, streams: &bodies.streams };
                notes[0].pairs.sift((list, chunk), bounds, margins, &mut scratch.own().near);
            }
        });
        Ok(bodies.len() > known)
    }

    /// Only the chunks with a body that has outrun its margin have their pairs looked at.
    fn look(&mut self, context: StepContext, motions: Motions) -> bool {
        let Self { bodies, verlet: VerletList { list, .. }, notes, outrunning, scratch, solids, .. } = self;
        let (per_chunk, earlier_margins) = (groups_per_chunk(context.model), &outrunning.earlier_margins);
        let (nodes, groups) = bodies.problem.resize_groups(notes.len());
        let dents = Dents::new(bodies.has_dents, &bodies.strains, &[]);
        let (spheres, rotations, before) = (&bodies.spheres, &bodies.rotations, &bodies.before);
        let builder =
            ContactBuilder { context, spheres, rotations, nodes, before, groups: &bodies.groups, dents };
        let shapes = Shapes::new(builder, &bodies.ids, std::mem::take(solids));
        let search = Search { builder, margins: &bodies.margins, earlier_margins };
        let (bounds, margins) = (
            Bounds(spheres, &context.model.periodicity),
            Margins { own: &bodies.margins, streams: &bodies.streams },
        );
        let of_chunk = |(chunk, (groups, notes)): (usize, (&mut [ContactGroup], &mut [ContactNotes]))| {
            let (scratch, mut matters) = (&mut *Scratch::own(scratch, context), false);
            let (ContactNotes { pairs, walls, .. }, mut shaped) = match notes {
                [balls, shaped @ ..] => (balls, shaped.first_mut()),
                [] => return false,
            };
            if pairs.chunks(list).filter_map(|it| outrunning.chunks.get(it)).any(|it| it.outran) {
                pairs.take_reached((list, chunk), bounds, margins, |a, b| {
                    matters |= search.pair([a, b], &mut groups[0], &mut shaped)
                });
            }
            let Speeds { outran, fast, .. } = outrunning.chunks[chunk];
            let count = if outran || fast { list.chunk_size() } else { 0 };
            for (slot, state) in bodies.skins.iter().enumerate().skip(chunk * list.chunk_size()).take(count) {
                if state.wall_distance > search.margins[slot] + context.wall_sweep {
                    continue;
                }
                match shaped.as_mut().filter(|_| builder.template(slot).is_some()) {
                    None => matters |= search.walls(slot, &mut scratch.query, &mut groups[0], walls),
                    Some(notes) if state.wall_distance > earlier_margins[slot] + context.wall_sweep => {
                        notes.manifolds.add([slot as u32, NO_SLOT]);
                    }
                    Some(_) => {}
                }
            }
            matters
                | shaped.is_some_and(|notes| {
                    shapes.add_missed(&mut scratch.collider, &mut groups[1], notes, motions)
                })
        };
        let chunks = groups.par_chunks_mut(per_chunk).zip(notes.par_chunks_mut(per_chunk)).enumerate();
        let matters = chunks.map(of_chunk).reduce(|| false, |a, b| a | b);
        *solids = shapes.solids.into_spare();
        matters
    }
}

struct Search<'a> {
    builder: ContactBuilder<'a>,
    margins: &'a [f32],
    /// Those that the problem's contacts were chosen by.
    earlier_margins: &'a [f32],
}

impl Search<'_> {
    /// Whether this travel, relative to the neighbour, would end in overlap that matters.
    fn matters(&self, separation: Separation, travel: DVec3, size: f64) -> bool {
        overlap_after(separation, travel) > tolerated(&self.builder.context, size)
    }

    /// Adds a pair that a margin has reached. The notes of the `shaped` group are there if the world has shapes.
    #[inline(never)]
    fn pair(
        &self,
        [a, b]: [usize; 2],
        balls: &mut ContactGroup,
        shaped: &mut Option<&mut ContactNotes>,
    ) -> bool {
        let builder = &self.builder;
        if !builder.collide(a, b) {
            return false;
        } else if let Some(notes) = shaped.as_mut().filter(|_| builder.has_shape(a, b)) {
            notes.manifolds.add([a as u32, b as u32]);
            return false;
        }
        let (separation, size) = builder.separation(a, b);
        builder.push_balls([a, b], (separation, size), [DVec3::ZERO; 2], balls);
        self.matters(separation, builder.travel(b) - builder.travel(a), size)
    }

    fn walls(
        &self,
        slot: usize,
        query: &mut SurfaceQuery,
        group: &mut ContactGroup,
        notes: &mut Vec<WallContact>,
    ) -> bool {
        let (sphere, margin, travel) =
            (self.builder.spheres[slot], self.margins[slot], self.builder.travel(slot));
        let has_outrun = margin > self.earlier_margins[slot];
        if !has_outrun && margin <= FAST_TRAVEL * sphere.radius() as f32 {
            return false;
        }
        query.pass_through_as(self.builder.groups[slot], self.builder.passed_surfaces(slot));
        self.builder.context.walls.surfaces.query(sphere, travel, f64::from(margin), query);
        let mut matters = false;
        for found in query.contacts() {
            let of_wall = || {
                notes.iter().filter(|note| {
                    note.surface as usize == found.surface()
                        && group.contacts()[note.index as usize].second() == slot
                })
            };
            let is_same_plane = |note: &WallContact| {
                group.contacts()[note.index as usize].normal().dot(found.separation().normal()) > SAME_PLANE
            };
            let is_hit =
                self.matters(found.separation(), travel - found.surface_travel(), 2.0 * sphere.radius());
            // The next solve may turn the ball towards any face that its wider margin reaches.
            let is_wanted = is_hit || (has_outrun && of_wall().all(|note| note.feature != found.feature()));
            if is_wanted && !of_wall().any(is_same_plane) {
                self.builder.push(&self.builder.at_wall(slot, found), [DVec3::ZERO; 2], group, notes);
                matters |= is_hit;
            }
        }
        matters
    }
}
