//! The mass of a compound, with the space that its parts share counted once.
//!
//! Parts are taken from the largest down, and each adds what the earlier ones leave uncovered. That is
//! found from chords. Only the smaller of a part's covered and uncovered shares is taken from them, so
//! the result is exact for a part that is clear of the others, and for one that is buried.

use conestep_math::{DVec3, MassProperties};
use rayon::prelude::*;

use super::Compound;
use super::chords::{Bundle, Chord, Line, split, unite};
use super::moments::Moments;
use crate::ShapeError;

/// A part gets this many lines over the root of the number of parts, whose errors average out...
const LINES: f64 = 32_768.0;
/// ...and at least this many.
const FEWEST_LINES: usize = 1024;
/// The lines for each part's [rods](Union::rods), which are visited in every step of a floating body.
const ROD_LINES: usize = 610;
/// An overlap under this share of a part's volume is rounding, as between parts that only touch.
const TOUCHING: f64 = 1e-9;

#[derive(Clone, Debug)]
pub(super) struct Union {
    pub(super) mass: MassProperties,
    /// The parts that count in full, before `rods` are added.
    pub(super) whole: Vec<usize>,
    /// A coarse picture of the rest: two ends, and the volume between them, which is negative for what
    /// `whole` counts twice.
    pub(super) rods: Vec<([DVec3; 2], f64)>,
}

impl Union {
    /// Of a compound of solids.
    pub(super) fn new(compound: &Compound) -> Result<Self, ShapeError> {
        let masses: Vec<_> =
            compound.parts.iter().map(|part| part.0.mass_properties()).collect::<Result<_, _>>()?;
        let [low, high] = compound.tree.bounds();
        let origin = 0.5 * (low + high);
        let boxes: Vec<_> = compound.parts.iter().map(|(shape, pose)| shape.bounds_at(*pose)).collect();
        let count = ((LINES / (masses.len() as f64).sqrt()) as usize).max(FEWEST_LINES);
        let share = |index: usize| {
            let mut earlier = Vec::new();
            let meets = |[low, high]: [DVec3; 2]| {
                low.cmplt(boxes[index][1]).all() && high.cmpgt(boxes[index][0]).all()
            };
            compound.tree.visit(meets, |other| {
                let other = other as usize;
                if (masses[other].volume(), index) > (masses[index].volume(), other) && meets(boxes[other]) {
                    earlier.push(other);
                }
            });
            Part { compound, index, mass: masses[index], earlier }.share(origin, count)
        };
        let shares: Vec<Share> = (0..masses.len()).into_par_iter().map(share).collect();
        Ok(Self {
            mass: shares.iter().map(|share| share.moments).sum::<Moments>().properties(origin),
            whole: (0..shares.len()).filter(|&index| shares[index].is_whole).collect(),
            rods: shares.into_iter().flat_map(|share| share.rods).collect(),
        })
    }
}

/// What one part adds.
struct Share {
    moments: Moments,
    is_whole: bool,
    rods: Vec<([DVec3; 2], f64)>,
}

struct Part<'a> {
    compound: &'a Compound,
    index: usize,
    mass: MassProperties,
    /// The larger parts that may overlap it.
    earlier: Vec<usize>,
}

impl Part<'_> {
    fn share(&self, origin: DVec3, count: usize) -> Share {
        let exact = Moments::of(&self.mass, self.compound.parts[self.index].1, origin);
        let [mut bare, mut covered] = [Moments::ZERO; 2];
        if !self.earlier.is_empty() {
            self.sweep(count, |line, chord, is_covered, weight| {
                let sum = if is_covered { &mut covered } else { &mut bare };
                *sum = *sum + line.moments(chord, origin) * weight;
            });
        }
        if covered.volume <= TOUCHING * exact.volume {
            return Share { moments: exact, is_whole: true, rods: Vec::new() };
        }
        let is_whole = covered.volume < bare.volume;
        let sampled = if is_whole { covered * -1.0 } else { bare };
        let mut rods = Vec::new();
        self.sweep(ROD_LINES, |line, chord, is_covered, _| {
            if is_covered == is_whole {
                rods.push((chord.map(|t| line.at(t)), chord[1] - chord[0]));
            }
        });
        let length: f64 = rods.iter().map(|rod| rod.1).sum();
        rods.iter_mut().for_each(|rod| rod.1 *= sampled.volume / length);
        Share { moments: if is_whole { exact + sampled } else { sampled }, is_whole, rods }
    }

    /// Visits the pieces of the part's chords: whether each is covered, and its volume per unit of t.
    fn sweep(&self, count: usize, mut visit: impl FnMut(Line, Chord, bool, f64)) {
        let (shape, pose) = &self.compound.parts[self.index];
        let bundle = Bundle::new(&self.mass, *pose, |pose| shape.bounds_at(pose));
        let (lines, weight) = bundle.lines(count);
        let (mut own, mut covers) = (Vec::new(), Vec::new());
        for line in lines {
            shape.add_chords(line.seen_from(*pose), &mut own);
            if own.is_empty() {
                continue;
            }
            covers.clear();
            for (other, pose) in self.earlier.iter().map(|&other| &self.compound.parts[other]) {
                other.add_chords(line.seen_from(*pose), &mut covers);
            }
            unite(&mut covers);
            for chord in own.drain(..) {
                split(chord, &covers, |piece, is_covered| visit(line, piece, is_covered, weight));
            }
        }
    }
}
