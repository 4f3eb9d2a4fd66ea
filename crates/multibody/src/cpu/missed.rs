//! Looks, after a solve, for contacts that it should have had.
//!
//! A body that is struck can outrun its margin, and a fast one that slides along a hollow wall can
//! leave the plane that stood for that wall. Whatever the solved velocities would run into is added
//! to the problem, which is then solved again. So nothing tunnels, however the margins were guessed.

use conestep_collision::{CollisionError, Separation, SurfaceQuery};
use conestep_math::DVec3;
use conestep_solver::ContactGroup;
use rayon::prelude::*;

use super::assemble::{Maker, Stage, WallContact};
use super::bodies::{BODIES_PER_TASK, Bodies};
use super::neighbourhood::Neighbourhood;

/// Overlap up to this share of the smaller diameter is not worth another solve: the next step undoes it.
const TOLERATED: f64 = 1e-3;
/// A body that travels more than this share of its radius has its walls checked in any case.
const FAST: f32 = 0.25;
/// Two planes whose normals have a cosine above this are the same plane.
const SAME_PLANE: f64 = 1.0 - 1e-6;

/// Adds the missed contacts to the problem. Returns whether any of them matters, and so whether it
/// must be solved again.
pub(super) fn add_missed(
    stage: Stage,
    bodies: &mut Bodies,
    neighbourhood: &mut Neighbourhood,
    notes: &mut [Vec<WallContact>],
) -> Result<bool, CollisionError> {
    let earlier_margins = bodies.margins.clone();
    let [outran, unlisted, fast] =
        (&mut bodies.margins, bodies.problem.nodes(), &bodies.watches, &bodies.spheres)
            .into_par_iter()
            .with_min_len(BODIES_PER_TASK)
            .map(|(margin, node, watch, sphere)| {
                let travel = (node.velocity().length() * stage.model.step) as f32;
                let outran = travel > *margin;
                *margin = margin.max(travel);
                [outran, outran & (travel > watch.leeway()), travel > FAST * sphere.radius() as f32]
            })
            .reduce(|| [false; 3], |a, b| [a[0] | b[0], a[1] | b[1], a[2] | b[2]]);
    if unlisted {
        neighbourhood.rebuild(bodies, stage.model)?;
    }
    let list = &neighbourhood.list;
    let (nodes, groups) = bodies.problem.resize_groups(list.chunk_count());
    let maker = Maker { stage, spheres: &bodies.spheres, nodes, groups: &bodies.groups };
    let search = Search { maker, margins: &bodies.margins, earlier_margins: &earlier_margins };
    let of_chunk =
        |query: &mut SurfaceQuery,
         (chunk, (group, notes)): (usize, (&mut ContactGroup, &mut Vec<WallContact>))| {
            let mut matters = outran && search.pairs(list.pairs(chunk), group);
            for (slot, watch) in
                bodies.watches.iter().enumerate().skip(chunk * list.chunk_size()).take(list.chunk_size())
            {
                if watch.wall_distance <= search.margins[slot] + stage.wall_sweep {
                    matters |= search.walls(slot, query, group, notes);
                }
            }
            matters
        };
    let matters = (outran || fast)
        && (groups, notes)
            .into_par_iter()
            .enumerate()
            .map_init(SurfaceQuery::default, of_chunk)
            .reduce(|| false, |a, b| a | b);
    Ok(matters)
}

struct Search<'a> {
    maker: Maker<'a>,
    margins: &'a [f32],
    /// The margins that the problem's contacts were chosen by.
    earlier_margins: &'a [f32],
}

impl Search<'_> {
    /// Whether this travel, relative to the neighbour, would end in overlap that matters.
    fn matters(&self, separation: Separation, travel: DVec3, size: f64) -> bool {
        let tolerated = (TOLERATED * size).min(0.5 * self.maker.stage.recovery.deep(size));
        separation.clearance() - separation.gap().min(0.0) + separation.normal().dot(travel) < -tolerated
    }

    fn pairs(&self, pairs: impl Iterator<Item = (usize, usize)>, group: &mut ContactGroup) -> bool {
        let (maker, mut matters) = (self.maker, false);
        for (a, b) in pairs {
            let (now, earlier) =
                (self.margins[a] + self.margins[b], self.earlier_margins[a] + self.earlier_margins[b]);
            if now > earlier && maker.is_within(a, b, now) & !maker.is_within(a, b, earlier) {
                let (separation, size) = maker.separation(a, b);
                matters |= self.matters(separation, maker.travel(b) - maker.travel(a), size);
                group.push(maker.between(a, b, separation, size));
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
            (self.maker.spheres[slot], self.margins[slot], self.maker.travel(slot));
        if margin <= self.earlier_margins[slot] && margin <= FAST * sphere.radius() as f32 {
            return false;
        }
        self.maker.stage.walls.surfaces.query(sphere, travel, f64::from(margin), query);
        let mut matters = false;
        for found in query.contacts() {
            let is_known = |note: &WallContact| {
                let contact = &group.contacts()[note.index as usize];
                contact.second() == slot
                    && note.surface as usize == found.surface()
                    && contact.normal().dot(found.separation().normal()) > SAME_PLANE
            };
            if self.matters(found.separation(), travel - found.surface_travel(), 2.0 * sphere.radius())
                && !notes.iter().any(is_known)
            {
                self.maker.push_wall(slot, found, DVec3::ZERO, group, notes);
                matters = true;
            }
        }
        matters
    }
}
