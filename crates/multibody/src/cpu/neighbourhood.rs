//! The neighbour list, and each body's margin.
//!
//! A pair goes to the solver if its gap is within the two bodies' *margins*, which are how far each
//! is expected to move in the step. The list holds the pairs within the larger *reaches*, and lasts
//! until some body has used its reach up. Both are the body's own, so one fast body widens nothing else.

use conestep_collision::{CollisionError, NeighbourList, spatial_order};
use conestep_math::glam::Vec3;
use rayon::prelude::*;

use super::bodies::{BODIES_PER_TASK, Bodies};
use crate::checkpoint::{CheckpointError, Reader, Writer, ensure};
use crate::model::Model;

/// Every margin is at least this share of the radius.
pub(super) const LEAST_MARGIN: f64 = 0.002;
/// A reach is the margin, plus so many margins more, within these shares of the radius.
const SKIN_MARGINS: f32 = 3.0;
const SKIN: [f32; 2] = [0.06, 0.25];
/// Bodies are sorted again once the fastest have moved by this many radii.
const DRIFT_TO_SORT: f64 = 6.0;

#[derive(Debug)]
pub(super) struct Neighbourhood {
    pub(super) list: NeighbourList,
    valid: bool,
    /// The sum, over the steps since the last sort, of the greatest travel in radii.
    pub(super) drift: f64,
}

impl Default for Neighbourhood {
    fn default() -> Self {
        Self { list: NeighbourList::new(), valid: false, drift: f64::INFINITY }
    }
}

impl Neighbourhood {
    pub(super) fn invalidate(&mut self) {
        self.valid = false;
    }

    pub(super) fn is_valid(&self) -> bool {
        self.valid
    }

    pub(super) fn save(&self, writer: &mut Writer) -> std::io::Result<()> {
        writer.put(&(self.valid, self.drift))?;
        let pairs = |chunk| self.list.pairs(chunk).map(|(a, b)| (a as u32, b as u32)).collect::<Vec<_>>();
        writer.list((0..if self.valid { self.list.chunk_count() } else { 0 }).map(pairs))
    }

    /// For so many bodies.
    pub(super) fn restore(&mut self, bodies: usize, reader: &mut Reader) -> Result<(), CheckpointError> {
        ((self.valid, self.drift), self.list) = (reader.take()?, NeighbourList::new());
        for _ in 0..reader.count()? {
            ensure(self.list.push_chunk(&reader.take::<Vec<_>>()?, bodies), "neighbours")?;
        }
        ensure(
            !self.valid || self.list.chunk_count() == bodies.div_ceil(self.list.chunk_size()),
            "neighbours",
        )
    }

    /// Sorts the bodies, if they have drifted.
    pub(super) fn sort(&mut self, bodies: &mut Bodies) {
        if self.drift > DRIFT_TO_SORT && !bodies.spheres.is_empty() {
            bodies.reorder(&spatial_order(&bodies.spheres));
            self.drift = 0.0;
        }
    }

    /// Makes a list that covers the reaches.
    pub(super) fn rebuild(&mut self, bodies: &Bodies, model: &Model) -> Result<(), CollisionError> {
        self.list.rebuild(
            &bodies.spheres,
            |slot| f64::from(bodies.watches[slot].reach),
            &model.periodicity,
        )?;
        if bodies.own() < bodies.len() {
            self.list.drop_pairs_from(bodies.own());
        }
        self.valid = true;
        Ok(())
    }
}

/// Gives each body a reach beyond its margin, from where it is now.
pub(super) fn set_reaches(bodies: &mut Bodies) {
    (&mut bodies.watches, &bodies.margins, &bodies.spheres)
        .into_par_iter()
        .with_min_len(BODIES_PER_TASK)
        .for_each(|(watch, &margin, sphere)| {
            let radius = sphere.radius() as f32;
            watch.moved = Vec3::ZERO;
            watch.reach = margin + (SKIN_MARGINS * margin).clamp(SKIN[0] * radius, SKIN[1] * radius);
        });
}

/// Each margin is the body's travel, `least` radii, and `more` metres. Returns whether any outreaches the list.
pub(super) fn set_margins(bodies: &mut Bodies, model: &Model, least: f64, more: f64) -> bool {
    (bodies.problem.nodes(), &bodies.spheres, &bodies.watches, &mut bodies.margins)
        .into_par_iter()
        .with_min_len(BODIES_PER_TASK)
        .map(|(node, sphere, watch, margin)| {
            *margin = (node.velocity().length() * model.step + more + least * sphere.radius()) as f32;
            *margin > watch.leeway()
        })
        .reduce(|| false, |a, b| a | b)
}
