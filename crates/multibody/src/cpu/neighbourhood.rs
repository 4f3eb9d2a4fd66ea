//! Keeps the neighbour list valid, and gives each body its margin.
//!
//! A pair goes to the solver if its gap is within the two bodies' *margins*, which are how far each
//! is expected to move in the step. The list holds the pairs within the larger *reaches*, and lasts
//! until some body has used its reach up. Both are the body's own, so one fast body widens nothing else.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use conestep_collision::{CollisionError, NeighbourList, spatial_order};
use conestep_math::glam::Vec3;
use rayon::prelude::*;

use super::bodies::{BODIES_PER_TASK, Bodies};
use crate::model::Model;

pub(super) fn tune(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}

/// Every margin is at least this share of the radius.
pub(super) const LEAST_MARGIN: f64 = 0.002;
/// A reach is the margin, plus so many margins more, within these shares of the radius.
const SKIN_MARGINS: f32 = 3.0;
const SKIN: [f32; 2] = [0.06, 0.25];
/// A body that may be struck gets this share of the striker's margin, as it may fly off in the same step.
const STRUCK_SHARE: f32 = 0.5;
/// Bodies are sorted again once the fastest have moved by this many radii.
const DRIFT_TO_SORT: f64 = 6.0;

#[derive(Debug)]
pub(super) struct Neighbourhood {
    pub(super) list: NeighbourList,
    valid: bool,
    /// The sum, over the steps since the last sort, of the greatest travel in radii.
    pub(super) drift: f64,
    /// The margins of the struck, as bits: positive floats order as their bits do.
    struck_margins: Vec<AtomicU32>,
    /// Working memory of [`super::missed`].
    pub(super) earlier_margins: Vec<f32>,
}

impl Default for Neighbourhood {
    fn default() -> Self {
        Self {
            list: NeighbourList::new(),
            valid: false,
            drift: f64::INFINITY,
            struck_margins: Vec::new(),
            earlier_margins: Vec::new(),
        }
    }
}

impl Neighbourhood {
    pub(super) fn invalidate(&mut self) {
        self.valid = false;
    }

    /// If bodies came or went, makes a list that will serve the coming step.
    pub(super) fn settle(&mut self, bodies: &mut Bodies, model: &Model) -> Result<(), CollisionError> {
        if self.valid {
            return Ok(());
        }
        let (nodes, fall) = (bodies.problem.nodes(), model.fall());
        (&mut bodies.margins, nodes, &bodies.spheres).into_par_iter().with_min_len(BODIES_PER_TASK).for_each(
            |(margin, node, sphere)| {
                *margin = margin.max(
                    (node.velocity().length() * model.step + fall + LEAST_MARGIN * sphere.radius()) as f32,
                );
            },
        );
        self.sort_and_rebuild(bodies, model)
    }

    /// Gives each body the margin for its present velocity, with at least `least` radii, and sees
    /// to it that the list covers the margins. Slots may change.
    pub(super) fn prepare(
        &mut self,
        bodies: &mut Bodies,
        model: &Model,
        least: f64,
    ) -> Result<(), CollisionError> {
        let own = |node: &conestep_solver::Node, radius: f64| {
            (node.velocity().length() * model.step + least * radius) as f32
        };
        let stale = (bodies.problem.nodes(), &bodies.spheres, &bodies.watches, &mut bodies.margins)
            .into_par_iter()
            .with_min_len(BODIES_PER_TASK)
            .map(|(node, sphere, watch, margin)| {
                *margin = own(node, sphere.radius());
                *margin > watch.leeway()
            })
            .reduce(|| false, |a, b| a | b);
        if stale {
            self.sort_and_rebuild(bodies, model)?;
        }
        self.widen_struck(bodies, model);
        Ok(())
    }

    fn sort_and_rebuild(&mut self, bodies: &mut Bodies, model: &Model) -> Result<(), CollisionError> {
        if self.drift > DRIFT_TO_SORT && !bodies.spheres.is_empty() {
            bodies.reorder(&spatial_order(&bodies.spheres));
            self.drift = 0.0;
        }
        self.rebuild(bodies, model)
    }

    /// Makes a list that covers the margins. Slots stay as they are.
    pub(super) fn rebuild(&mut self, bodies: &mut Bodies, model: &Model) -> Result<(), CollisionError> {
        let (k, s0, s1) = (
            tune("SK", SKIN_MARGINS as f64) as f32,
            tune("S0", SKIN[0] as f64) as f32,
            tune("S1", SKIN[1] as f64) as f32,
        );
        (&mut bodies.watches, &bodies.margins, &bodies.spheres)
            .into_par_iter()
            .with_min_len(BODIES_PER_TASK)
            .for_each(|(watch, &margin, sphere)| {
                let radius = sphere.radius() as f32;
                watch.moved = Vec3::ZERO;
                watch.reach = margin + (k * margin).max(s0 * radius).min(s1 * radius);
            });
        self.list.rebuild(
            &bodies.spheres,
            |slot| f64::from(bodies.watches[slot].reach),
            &model.periodicity,
        )?;
        self.valid = true;
        Ok(())
    }

    /// Widens the margins of bodies that a much faster one may hit, as far as the list allows. This
    /// is only a guess that saves work: [`super::missed`] finds whatever it leaves out.
    fn widen_struck(&mut self, bodies: &mut Bodies, model: &Model) {
        let share = tune("SPREAD", STRUCK_SHARE as f64) as f32;
        let (spheres, margins) = (&bodies.spheres[..], &bodies.margins[..]);
        self.struck_margins.resize_with(margins.len(), AtomicU32::default);
        let (struck, list) = (&self.struck_margins, &self.list);
        let widen = |chunk| {
            let mut any = false;
            for (a, b) in list.pairs(chunk) {
                if (share * margins[a] > margins[b]) | (share * margins[b] > margins[a]) {
                    let (slow, fast) = if margins[a] < margins[b] { (a, b) } else { (b, a) };
                    let within =
                        spheres[a].radius() + spheres[b].radius() + f64::from(margins[a] + margins[b]);
                    if model.periodicity.offset(spheres[a].center(), spheres[b].center()).length_squared()
                        < within * within
                    {
                        struck[slow].fetch_max((share * margins[fast]).to_bits(), Relaxed);
                        any = true;
                    }
                }
            }
            any
        };
        if (0..list.chunk_count()).into_par_iter().map(widen).reduce(|| false, |a, b| a | b) {
            (&mut bodies.margins, &mut self.struck_margins, &bodies.watches)
                .into_par_iter()
                .with_min_len(BODIES_PER_TASK)
                .for_each(|(margin, struck, watch)| {
                    *margin =
                        margin.max(f32::from_bits(std::mem::take(struck.get_mut())).min(watch.leeway()));
                });
        }
    }
}
