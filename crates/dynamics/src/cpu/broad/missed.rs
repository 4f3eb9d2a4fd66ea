//! Looks, after a solve, for contacts that it should have had.
//!
//! A body that is struck can outrun its margin, and a fast one that slides along a hollow wall can
//! leave the plane that stood for that wall. Whatever the solved velocities would run into is added
//! to the problem, which is then solved again. So nothing tunnels, however the margins were guessed.

use conestep_collision::{Separation, SurfaceQuery};
use conestep_math::DVec3;
use conestep_solver::ContactGroup;
use conestep_solver::tuning::{FAST_TRAVEL, TOLERATED};
use rayon::prelude::*;

use super::verlet::VerletList;
use crate::StepError;
use crate::cpu::CpuBackend;
use crate::cpu::bodies::streams::Streams;
use crate::cpu::bodies::{BODIES_PER_TASK, Bodies, NO_SLOT};
use crate::cpu::contacts::assemble::{ContactNotes, Scratch, groups_per_chunk};
use crate::cpu::contacts::builder::{ContactBuilder, StepContext, WallContact};
use crate::cpu::loads::dents::Dents;
use crate::cpu::manifolds::Shapes;

/// Two planes whose normals have a cosine above this are the same plane.
const SAME_PLANE: f64 = 1.0 - 1e-6;

/// Whether the nodes' motions obey the contacts that are known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Motions {
    Solved,
    Unsolved,
}

impl CpuBackend {
    /// Adds the missed contacts to the problem. Returns whether any of them matters, on any rank, and so whether it
    /// must be solved again.
    pub(crate) fn add_missed(&mut self, context: StepContext, motions: Motions) -> Result<bool, StepError> {
        let (bodies, model) = (&mut self.bodies, context.model);
        let (mut earlier_margins, earlier_streams) = (bodies.margins.clone(), bodies.streams.clone());
        let has_strayed = bodies.widen_streams(model.step);
        let [outran, unlisted, fast] =
            (&mut bodies.margins, bodies.problem.nodes(), &bodies.skins, &bodies.spheres)
                .into_par_iter()
                .with_min_len(BODIES_PER_TASK)
                .map(|(margin, node, state, sphere)| {
                    let travel = (node.velocity() * model.step).distance(context.drift) as f32;
                    let outran = travel > *margin;
                    *margin = margin.max(travel);
                    [
                        outran,
                        outran & (travel > state.leeway()),
                        travel > FAST_TRAVEL * sphere.radius() as f32,
                    ]
                })
                .reduce(|| [false; 3], |a, b| [a[0] | b[0], a[1] | b[1], a[2] | b[2]]);
        if self.team().any(unlisted) {
            self.preserve();
            self.relist(model, false)?;
        }
        let has_new_ghosts = self.bodies.len() > earlier_margins.len();
        if has_new_ghosts {
            self.bodies.turn_inertias_from(model, earlier_margins.len());
            self.bodies.give_positions(model);
            earlier_margins.resize(self.bodies.len(), 0.0);
            self.notes
                .resize_with(groups_per_chunk(model) * self.verlet.list.chunk_count(), ContactNotes::default);
        }
        let Self { bodies, verlet, notes, .. } = self;
        let outran = outran || has_strayed || has_new_ghosts;
        let matters = (outran || fast || model.uses.shapes)
            && look(context, bodies, verlet, notes, (&earlier_margins, &earlier_streams, outran), motions);
        Ok(self.team().any(matters))
    }
}

/// Pairs are looked at only if some body `outran` its earlier margin, or strayed from its stream.
fn look(
    context: StepContext,
    bodies: &mut Bodies,
    verlet: &VerletList,
    notes: &mut [ContactNotes],
    (earlier_margins, earlier_streams, outran): (&[f32], &Streams, bool),
    motions: Motions,
) -> bool {
    let (list, per_chunk) = (&verlet.list, groups_per_chunk(context.model));
    let (nodes, groups) = bodies.problem.resize_groups(notes.len());
    let dents = Dents::new(bodies.has_dents, &bodies.strains, &[]);
    let (spheres, rotations, before) = (&bodies.spheres, &bodies.rotations, &bodies.before);
    let builder =
        ContactBuilder { context, spheres, rotations, nodes, before, groups: &bodies.groups, dents };
    let shapes = Shapes::new(builder, &bodies.ids);
    let search = Search {
        builder,
        margins: &bodies.margins,
        streams: &bodies.streams,
        earlier_margins,
        earlier_streams,
    };
    let of_chunk =
        |scratch: &mut Scratch,
         (chunk, (groups, notes)): (usize, (&mut [ContactGroup], &mut [ContactNotes]))| {
            let mut matters = outran && search.pairs(list.pairs(chunk), &mut groups[0], notes);
            for (slot, state) in
                bodies.skins.iter().enumerate().skip(chunk * list.chunk_size()).take(list.chunk_size())
            {
                if state.wall_distance > search.margins[slot] + context.wall_sweep {
                    continue;
                }
                if builder.template(slot).is_none() {
                    matters |= search.walls(slot, &mut scratch.query, &mut groups[0], &mut notes[0].walls);
                } else if state.wall_distance > search.earlier_margins[slot] + context.wall_sweep {
                    notes[1].manifolds.add([slot as u32, NO_SLOT]);
                }
            }
            matters
                | (context.model.uses.shapes
                    && shapes.add_missed(&mut scratch.collider, &mut groups[1], &mut notes[1], motions))
        };
    let chunks = groups.par_chunks_mut(per_chunk).zip(notes.par_chunks_mut(per_chunk)).enumerate();
    chunks.map_init(|| Scratch::new(context), of_chunk).reduce(|| false, |a, b| a | b)
}

/// The overlap that is not worth another solve, for a smaller diameter, m.
#[inline]
pub(crate) fn tolerated(context: &StepContext, size: f64) -> f64 {
    (TOLERATED * size).min(0.5 * context.recovery.deep(size))
}

/// The overlap that this travel, relative to the neighbour, would add, m.
pub(crate) fn overlap_after(separation: Separation, travel: DVec3) -> f64 {
    separation.gap().min(0.0) - separation.clearance() - separation.normal().dot(travel)
}

struct Search<'a> {
    builder: ContactBuilder<'a>,
    margins: &'a [f32],
    streams: &'a Streams,
    /// Those that the problem's contacts were chosen by.
    earlier_margins: &'a [f32],
    earlier_streams: &'a Streams,
}

impl Search<'_> {
    /// Whether this travel, relative to the neighbour, would end in overlap that matters.
    fn matters(&self, separation: Separation, travel: DVec3, size: f64) -> bool {
        overlap_after(separation, travel) > tolerated(&self.builder.context, size)
    }

    fn pairs(
        &self,
        pairs: impl Iterator<Item = (usize, usize)>,
        group: &mut ContactGroup,
        notes: &mut [ContactNotes],
    ) -> bool {
        let (builder, mut matters) = (self.builder, false);
        for (a, b) in pairs {
            let now = self.streams.margin([a, b], self.margins[a] + self.margins[b]);
            let earlier =
                self.earlier_streams.margin([a, b], self.earlier_margins[a] + self.earlier_margins[b]);
            // Few pairs pass, so one branch for all three tests is well predicted.
            if !((now > earlier) & builder.is_within(a, b, now) & !builder.is_within(a, b, earlier)
                && builder.collide(a, b))
            {
                continue;
            }
            if builder.has_shape(a, b) {
                notes[1].manifolds.add([a as u32, b as u32]);
            } else {
                let (separation, size) = builder.separation(a, b);
                matters |= self.matters(separation, builder.travel(b) - builder.travel(a), size);
                builder.push_balls([a, b], (separation, size), [DVec3::ZERO; 2], group);
            }
        }
        matters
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
