//! The neighbour list, and each body's margin.
//!
//! A pair goes to the solver if its gap is within the two bodies' *margins*, which are how far each
//! is expected to move in the step. The list holds the pairs within the larger *reaches*, and lasts
//! until some body has used its reach up. Both are the body's own, so one fast body widens nothing else.
//! While only a few bodies use their reaches up, as in a silo, only their pairs are found anew.

use conestep_collision::{CollisionError, NeighbourList, Sphere, spatial_order};
use conestep_math::DVec3;
use conestep_math::glam::Vec3;
use conestep_solver::tuning::SKIN_MARGINS;
use rayon::prelude::*;

use crate::CheckpointError;
use crate::cpu::bodies::{BODIES_PER_TASK, Bodies, Skin};
use crate::model::Model;
use crate::stored::{Reader, Writer, ensure};

/// Every margin is at least this share of the radius.
pub(crate) const LEAST_MARGIN: f64 = 0.002;
/// A skin is between these two shares of the radius. The GPU's are thinner, as it lists pairs faster than it sifts them.
const SKINS: [f32; 2] = [0.1, 0.6];
/// Bodies are sorted again once the fastest have moved by this many radii.
const DRIFT_TO_SORT: f64 = 6.0;
/// The list is patched, and the bodies left unsorted, while at most one in this many needs new pairs...
const BODIES_PER_PATCHED: usize = 8;
/// ...until the fastest have moved by this many radii.
const DRIFT_TO_REBUILD: f64 = 50.0;

/// Which bodies the list knows.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Known {
    All,
    /// Others have been added since.
    Earlier,
    None,
}

#[derive(Clone, Debug)]
pub(crate) struct VerletList {
    pub(crate) list: NeighbourList,
    known: Known,
    /// The sum, over the steps since the last sort, of the greatest travel in radii.
    pub(crate) drift: f64,
}

impl Default for VerletList {
    fn default() -> Self {
        Self { list: NeighbourList::new(), known: Known::None, drift: f64::INFINITY }
    }
}

impl VerletList {
    pub(crate) fn invalidate(&mut self) {
        self.known = Known::None;
    }

    /// Says that a body with no reach has been added at the end.
    pub(crate) fn note_arrival(&mut self) {
        if self.known == Known::All {
            self.known = Known::Earlier;
        }
    }

    /// Takes out these slots of so many, as [`Bodies::remove`] does.
    pub(crate) fn remove(&mut self, slots: &[usize], bodies: usize) {
        if self.is_valid() {
            self.list.remove(slots, bodies);
        } else {
            self.invalidate();
        }
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.known == Known::All
    }

    pub(crate) fn save(&self, writer: &mut Writer) -> std::io::Result<()> {
        writer.put(&(self.is_valid(), self.drift))?;
        let pairs = |chunk| self.list.pairs(chunk).map(|(a, b)| (a as u32, b as u32)).collect::<Vec<_>>();
        writer.list((0..if self.is_valid() { self.list.chunk_count() } else { 0 }).map(pairs))
    }

    /// For so many bodies.
    pub(crate) fn restore(&mut self, bodies: usize, reader: &mut Reader) -> Result<(), CheckpointError> {
        let (is_valid, drift): (bool, f64) = reader.take()?;
        *self = Self { known: if is_valid { Known::All } else { Known::None }, drift, ..Self::default() };
        for _ in 0..reader.count()? {
            ensure(self.list.push_chunk(&reader.take::<Vec<_>>()?, bodies), "neighbours")?;
        }
        ensure(!is_valid || self.list.chunk_count() == bodies.div_ceil(self.list.chunk_size()), "neighbours")
    }

    /// Sorts the bodies, if they have drifted.
    pub(crate) fn sort(&mut self, bodies: &mut Bodies) {
        if self.drift > DRIFT_TO_SORT && !bodies.spheres.is_empty() {
            bodies.reorder(&spatial_order(&bodies.spheres));
            self.drift = 0.0;
        }
    }

    /// Makes a list that covers the reaches.
    pub(crate) fn rebuild(&mut self, bodies: &Bodies, model: &Model) -> Result<(), CollisionError> {
        self.list.rebuild(&bodies.spheres, |slot| f64::from(bodies.skins[slot].reach), &model.periodicity)?;
        if bodies.own() < bodies.len() {
            self.list.drop_pairs_from(bodies.own());
        }
        self.known = Known::All;
        Ok(())
    }

    /// Gives new reaches and pairs to the bodies that need them, if those are few and lie together. If it says
    /// that they are not, the list must be made anew.
    pub(crate) fn patch(&mut self, bodies: &mut Bodies, model: &Model) -> Result<bool, CollisionError> {
        if self.known == Known::None || self.drift > DRIFT_TO_REBUILD {
            return Ok(false);
        }
        // Those that would soon need them are served too, and so are those that have slowed down a lot.
        let is_due = |(own, &margin, sphere): (&Skin, &f32, &Sphere)| {
            let skin = skin(margin, sphere);
            own.leeway() < margin + 0.5 * skin || own.reach > 2.0 * (margin + skin)
        };
        let each = (&bodies.skins, &bodies.margins, &bodies.spheres).into_par_iter();
        let are_due: Vec<bool> = each.with_min_len(BODIES_PER_TASK).map(is_due).collect();
        if are_due.iter().filter(|&&is_due| is_due).count() * BODIES_PER_PATCHED > are_due.len() {
            return Ok(false);
        }
        for slot in (0..are_due.len()).filter(|&slot| are_due[slot]) {
            renew(&mut bodies.skins[slot], bodies.margins[slot], &bodies.spheres[slot]);
        }
        // A body that keeps its reach may yet go back past where that is counted from.
        let reach = |slot: usize| f64::from(bodies.skins[slot].reach + bodies.skins[slot].moved.length());
        let is_patched =
            self.list.refresh(&bodies.spheres, &are_due, reach, &model.periodicity, bodies.len() / 2)?;
        self.known = if is_patched { Known::All } else { Known::None };
        Ok(is_patched)
    }
}

/// Gives each body a reach beyond its margin, from where it is now.
pub(crate) fn set_reaches(bodies: &mut Bodies) {
    // Any body may be struck, and then moves as fast as the others.
    let typical = bodies.margins.iter().sum::<f32>() / bodies.len() as f32;
    (&mut bodies.skins, &bodies.margins, &bodies.spheres)
        .into_par_iter()
        .with_min_len(BODIES_PER_TASK)
        .for_each(|(own, &margin, sphere)| renew(own, margin.max(typical), sphere));
}

fn renew(own: &mut Skin, margin: f32, sphere: &Sphere) {
    (own.moved, own.reach) = (Vec3::ZERO, margin + skin(margin, sphere));
}

/// By how much a new reach exceeds the margin, m.
#[inline]
fn skin(margin: f32, sphere: &Sphere) -> f32 {
    let radius = sphere.radius() as f32;
    (SKIN_MARGINS * margin).clamp(SKINS[0] * radius, SKINS[1] * radius)
}

/// Each margin is the body's travel in a frame that moves by `drift`, `least` radii, `more` metres, and the span of a liquid bridge. Returns whether any outreaches the list.
pub(crate) fn set_margins(bodies: &mut Bodies, model: &Model, drift: DVec3, least: f64, more: f64) -> bool {
    let more = more + model.uses.bridge;
    (bodies.problem.nodes(), &bodies.spheres, &bodies.skins, &mut bodies.margins)
        .into_par_iter()
        .with_min_len(BODIES_PER_TASK)
        .map(|(node, sphere, own, margin)| {
            *margin =
                ((node.velocity() * model.step).distance(drift) + more + least * sphere.radius()) as f32;
            *margin > own.leeway()
        })
        .reduce(|| false, |a, b| a | b)
}
