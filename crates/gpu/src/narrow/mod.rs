//! The narrow phase: where balls touch the walls, and where shaped bodies touch anything.
//!
//! A *manifold* is a body with all the walls, or a pair of neighbours. Item `slot` is the first kind, and item
//! `bodies + i` is pair `i`. Two plain balls have no touches here, as their one contact needs no search.

mod geometry;
mod layout;
mod templates;
#[cfg(test)]
mod tests;
mod walls;

use std::mem::swap;

use conestep_collision::Surfaces;
use conestep_math::DVec3;

use crate::device::{Bindings, Buffer, Commands, buffers};
use crate::units::Units;
use geometry::Geometry;
use layout::{Candidate, Draft, Feature, Look, Settings};
pub(crate) use layout::{LAYOUTS, NarrowCounters, Touch};
pub(crate) use templates::TemplateShape;
use templates::Templates;
use walls::WallShapes;

/// The sizes of the working buffers, as in `narrow/search`.
const FEATURES_PER_TOUCH: usize = 2;
const CANDIDATES_PER_TOUCH: usize = 1;
const DRAFTS_PER_TOUCH: usize = 2;
const SPARE_ENTRIES: usize = 64;

/// What one search is to do.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Search {
    pub(crate) bodies: u32,
    /// A search that extends needs the same pairs, in the same order, as the one before it.
    pub(crate) pairs: u32,
    /// Shapes look at least this share of the smaller diameter ahead. Balls go by their margins alone.
    pub(crate) least_margin: f32,
    /// Whether to keep the known touches, and add those that the solved motions call for.
    pub(crate) extends: bool,
    pub(crate) walls_move: bool,
    /// The overlap that is not worth another solve, as a share of the smaller diameter.
    pub(crate) tolerated_share: f32,
}

buffers! {
    struct NarrowBuffers {
        spans, touches, narrow_counters, narrow_demand, wall_images, template_shapes, drafts, features, candidates, looks,
        spans_ahead, touches_ahead, counters_ahead, demand_ahead, looks_ahead,
    }
}

/// The shapes, the walls, and the touches that the last search found.
#[derive(Debug, Default)]
pub(crate) struct NarrowPhase {
    buffers: NarrowBuffers,
    geometry: Geometry,
    wall_shapes: WallShapes,
    walls: u32,
    templates: Templates,
    capacity: u32,
}

impl NarrowPhase {
    /// With no walls, and no room for touches. A group's `template` is its place among these.
    pub(crate) fn new(commands: &mut Commands, templates: &[TemplateShape]) -> Self {
        let mut narrow = Self::default();
        narrow.templates = Templates::new(templates, &mut narrow.geometry);
        narrow.geometry.send(commands);
        commands.write(&mut narrow.buffers.template_shapes, 0, narrow.templates.stored());
        narrow.reserve(commands, 0);
        narrow
    }

    /// Replaces the walls. `owners` has each surface's group, and `near` is a point of the world near the bodies.
    pub(crate) fn set_walls(
        &mut self,
        commands: &mut Commands,
        units: &Units,
        surfaces: &Surfaces,
        owners: &[u32],
        near: DVec3,
    ) {
        let walls = self.wall_shapes.place(&mut self.geometry, units, (surfaces, owners), near);
        self.geometry.send(commands);
        commands.write(&mut self.buffers.wall_images, 0, &walls);
        self.walls = walls.len() as u32;
    }

    /// The touches that there is room for. A search whose counter ends above this is incomplete: reserve at least
    /// that many, and record it again. It may then ask for more once or twice, as each stage needs room of its own.
    pub(crate) fn capacity(&self) -> u32 {
        self.capacity
    }

    /// Makes room for this many touches, and keeps those that there are.
    pub(crate) fn reserve(&mut self, commands: &mut Commands, touches: u32) {
        self.capacity = self.capacity.max(touches);
        let candidates = self.candidate_room();
        let (buffers, touches) = (&mut self.buffers, self.capacity as usize);
        commands.reserve_keeping::<Touch>(&mut buffers.touches, touches);
        commands.reserve::<Draft>(&mut buffers.drafts, DRAFTS_PER_TOUCH * touches + SPARE_ENTRIES);
        commands.reserve::<Feature>(&mut buffers.features, FEATURES_PER_TOUCH * touches + SPARE_ENTRIES);
        commands.reserve::<Candidate>(&mut buffers.candidates, candidates);
    }

    fn candidate_room(&self) -> usize {
        if self.templates.is_empty() {
            0
        } else {
            CANDIDATES_PER_TOUCH * self.capacity as usize + SPARE_ENTRIES
        }
    }

    /// The buffer that holds one [`NarrowCounters`]. Each search sets them itself.
    pub(crate) fn counters(&self) -> &Buffer {
        &self.buffers.narrow_counters
    }

    /// Records a search. `bindings` must have `space`, `places`, `rotations`, `moving`, `margins`, `groups`,
    /// `exclusions` and `pairs`.
    pub(crate) fn record(&mut self, commands: &mut Commands, bindings: &[&dyn Bindings], search: Search) {
        let settings = Settings {
            bodies: search.bodies,
            items: search.bodies + if self.templates.is_empty() { 0 } else { search.pairs },
            walls: self.walls,
            capacity: self.capacity,
            least_margin: search.least_margin,
            tolerated_share: search.tolerated_share,
            extending: search.extends.into(),
            walls_move: search.walls_move.into(),
            side: 0,
            two: 2,
        };
        commands.reserve_keeping::<[u32; 2]>(&mut self.buffers.spans, settings.items as usize);
        let shaped_items = if self.templates.is_empty() { 0 } else { settings.items };
        commands.reserve_keeping::<Look>(&mut self.buffers.looks, shaped_items as usize);
        let all: &[&dyn Bindings] = &[&self.buffers, &self.geometry.buffers, &bindings];
        commands.run(("narrow/begin", "begin"), 1, &settings, all);
        // This empties every manifold's range, so it goes before all that publish one.
        commands.run(("narrow/gather", "gather"), shaped_items, &settings, all);
        if self.walls > 0 {
            commands.run(("narrow/balls", "balls"), search.bodies, &settings, all);
        } else if !search.extends {
            commands.clear::<[u32; 2]>(&self.buffers.spans, 0..search.bodies as usize);
        }
        self.record_candidates(commands, all, settings);
    }

    /// Records a search whose touches are kept apart, in `spans_ahead` and `touches_ahead`. Returns its counters' buffer.
    pub(crate) fn record_ahead(
        &mut self,
        commands: &mut Commands,
        bindings: &[&dyn Bindings],
        search: Search,
    ) -> &Buffer {
        commands.reserve::<Touch>(&mut self.buffers.touches_ahead, self.capacity as usize);
        self.swap_ahead();
        self.record(commands, bindings, search);
        self.swap_ahead();
        &self.buffers.counters_ahead
    }

    fn swap_ahead(&mut self) {
        let buffers = &mut self.buffers;
        swap(&mut buffers.spans, &mut buffers.spans_ahead);
        swap(&mut buffers.touches, &mut buffers.touches_ahead);
        swap(&mut buffers.narrow_counters, &mut buffers.counters_ahead);
        swap(&mut buffers.narrow_demand, &mut buffers.demand_ahead);
        swap(&mut buffers.looks, &mut buffers.looks_ahead);
    }

    /// Takes the candidates to their touches. Kernels that could have no work are left out, and so never compiled.
    fn record_candidates(&self, commands: &mut Commands, bindings: &[&dyn Bindings], settings: Settings) {
        // Only the device knows how many candidates there are, so each that there is room for has a thread.
        let mut run = |kernel, side| {
            commands.run(kernel, self.candidate_room() as u32, &Settings { side, ..settings }, bindings);
        };
        let (has_walls, has_parts) = (self.walls > 0, self.templates.have_parts());
        run(("narrow/aim", "aim"), 0);
        if has_walls || has_parts {
            run(("narrow/seams", "seams"), 0);
        }
        if has_parts {
            run(("narrow/seams", "seams"), 1);
        }
        run(("narrow/clip", "clip"), 0);
        if has_walls && self.templates.have_spheres() {
            run(("narrow/spheres", "spheres"), 0);
        }
        run(("narrow/finish", "finish"), 0);
    }
}

/// Gives the spans, the touches and `narrow_counters`.
impl Bindings for NarrowPhase {
    fn find(&self, name: &str) -> Option<&Buffer> {
        self.buffers.find(name).filter(|_| {
            matches!(name, "spans" | "touches" | "narrow_counters" | "spans_ahead" | "touches_ahead")
        })
    }
}
