//! The mass of a compound, with the space that its parts share counted once.
//!
//! Parts are taken from the largest down, and each adds what the earlier ones leave uncovered. That is
//! found from chords. Only the smaller of a part's covered and uncovered shares is taken from them, so
//! the result is exact for a part that is clear of the others, and for one that is buried.
//!
//! A part that is *crowded* by many of its size would have to look at them all along each of its lines. Such parts come
//! last, and those that lie together form a batch that shares one set of lines. That keeps the cost linear.

use conestep_math::{DVec3, MassProperties, Pose};
use rayon::prelude::*;

use super::chords::{Bundle, Chord, Line, ball_chord, split, unite};
use super::moments::Moments;
use super::{Compound, bounds_of};
use crate::ShapeError;

/// A part gets this many lines over the root of the number of batches, whose errors average out...
const LINES: f64 = 32_768.0;
/// ...and at least this many.
const FEWEST_LINES: usize = 1024;
/// A batch gets the lines of at most so many parts.
const BATCH_LINES: usize = 4;
/// A part is crowded if its box meets those of more than so many others that have at least half its volume.
const CROWD: usize = 32;
/// The box round a batch is at most so many times as long as that of its smallest part.
const BATCH_SPAN: f64 = 3.0;
/// The lines for each part's [rods](Union::rods), which are visited in every step of a floating body.
const ROD_LINES: usize = 610;
/// A batch that is covered by this share of its volume surely has less of it bare.
const MOSTLY: f64 = 0.6;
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
        let batches = batches(compound, &masses, &boxes);
        let count = ((LINES / (batches.len() as f64).sqrt()) as usize).max(FEWEST_LINES);
        let mut turn_of = vec![0; masses.len()];
        for (turn, batch) in batches.iter().enumerate() {
            batch.iter().for_each(|&part| turn_of[part] = turn);
        }
        let share = |(turn, parts): (usize, &Vec<usize>)| {
            let (bounds, mut earlier) = (bounds_of(parts.iter().flat_map(|&part| boxes[part])), Vec::new());
            compound.tree.visit(
                |other| meet(bounds, other),
                |other| {
                    if turn_of[other as usize] < turn && meet(bounds, boxes[other as usize]) {
                        earlier.push(other as usize);
                    }
                },
            );
            let lines = (count * parts.len().min(BATCH_LINES)).min(LINES as usize);
            Batch { compound, masses: &masses, parts, earlier }.share(origin, lines)
        };
        let mut shares: Vec<(Share, &Vec<usize>)> =
            batches.par_iter().enumerate().map(share).zip(&batches).collect();
        shares.sort_by_key(|share| share.1[0]);
        Ok(Self {
            mass: shares.iter().map(|share| share.0.moments).sum::<Moments>().properties(origin),
            whole: shares
                .iter()
                .filter(|share| share.0.is_whole)
                .flat_map(|share| share.1)
                .copied()
                .collect(),
            rods: shares.into_iter().flat_map(|share| share.0.rods).collect(),
        })
    }
}

fn meet(a: [DVec3; 2], b: [DVec3; 2]) -> bool {
    b[0].cmplt(a[1]).all() && b[1].cmpgt(a[0]).all()
}

/// The parts in the order in which they are taken: each by itself from the largest down, and then the crowded ones.
fn batches(compound: &Compound, masses: &[MassProperties], boxes: &[[DVec3; 2]]) -> Vec<Vec<usize>> {
    let mut parts: Vec<usize> = (0..masses.len()).collect();
    parts.sort_by(|&a, &b| masses[b].volume().total_cmp(&masses[a].volume()));
    let is_crowded = |&part: &usize| {
        let peers = std::cell::Cell::new(0);
        compound.tree.visit(
            |bounds| peers.get() <= CROWD && meet(boxes[part], bounds),
            |other| {
                let other = other as usize;
                let is_peer = other != part && 2.0 * masses[other].volume() >= masses[part].volume();
                peers.set(peers.get() + usize::from(is_peer && meet(boxes[part], boxes[other])));
            },
        );
        peers.get() > CROWD
    };
    let (mut crowded, clear): (Vec<usize>, Vec<usize>) = parts.into_iter().partition(is_crowded);
    let mut batches = clear.into_iter().map(|part| vec![part]).collect();
    add_batches(&mut crowded, boxes, &mut batches);
    batches
}

/// Halves a set of parts, by size or by place, until each is a batch.
fn add_batches(parts: &mut [usize], boxes: &[[DVec3; 2]], batches: &mut Vec<Vec<usize>>) {
    let length = |&part: &usize| boxes[part][0].distance(boxes[part][1]);
    let Some(shortest) = parts.iter().map(length).reduce(f64::min) else { return };
    let [low, high] = bounds_of(parts.iter().flat_map(|&part| boxes[part]));
    if parts.len() == 1 || low.distance(high) <= BATCH_SPAN * shortest {
        return batches.push(parts.to_vec());
    }
    let longest = parts.iter().map(length).fold(0.0, f64::max);
    let [low, high] = bounds_of(parts.iter().map(|&part| boxes[part][0] + boxes[part][1]));
    let (axis, by_size) = ((high - low).max_position(), low.distance(high) < 2.0 * longest);
    let key = |part: &usize| if by_size { -length(part) } else { (boxes[*part][0] + boxes[*part][1])[axis] };
    parts.sort_by(|a, b| key(a).total_cmp(&key(b)));
    let (first, second) = parts.split_at_mut(parts.len() / 2);
    add_batches(first, boxes, batches);
    add_batches(second, boxes, batches);
}

/// What one batch adds.
struct Share {
    moments: Moments,
    is_whole: bool,
    rods: Vec<([DVec3; 2], f64)>,
}

struct Batch<'a> {
    compound: &'a Compound,
    /// Of all the compound's parts.
    masses: &'a [MassProperties],
    parts: &'a [usize],
    /// The parts of earlier batches that may overlap it.
    earlier: Vec<usize>,
}

impl Batch<'_> {
    fn share(&self, origin: DVec3, count: usize) -> Share {
        let of_part = |&part: &usize| Moments::of(&self.masses[part], self.compound.parts[part].1, origin);
        let exact: Moments = self.parts.iter().map(of_part).sum();
        let bundle = self.bundle(exact.properties(origin));
        let [mut bare, mut covered] = [Moments::ZERO; 2];
        if self.parts.len() + self.earlier.len() > 1 {
            self.sweep(&bundle, count, |line, chord, is_covered, weight| {
                // Once the covered share is surely the greater, only its volume is of use.
                if is_covered && covered.volume > exact.volume * MOSTLY {
                    covered.volume += (chord[1] - chord[0]) * weight;
                } else {
                    let sum = if is_covered { &mut covered } else { &mut bare };
                    *sum = *sum + line.moments(chord, origin) * weight;
                }
            });
        }
        if covered.volume <= TOUCHING * exact.volume {
            return Share { moments: exact, is_whole: true, rods: Vec::new() };
        }
        let is_whole = covered.volume < bare.volume.min(exact.volume * MOSTLY);
        let sampled = if is_whole { covered * -1.0 } else { bare };
        let mut rods = Vec::new();
        self.sweep(&bundle, ROD_LINES, |line, chord, is_covered, _| {
            if is_covered == is_whole {
                rods.push((chord.map(|t| line.at(t)), chord[1] - chord[0]));
            }
        });
        let length: f64 = rods.iter().map(|rod| rod.1).sum();
        rods.iter_mut().for_each(|rod| rod.1 *= sampled.volume / length);
        Share { moments: if is_whole { exact + sampled } else { sampled }, is_whole, rods }
    }

    /// `mass` is that of its parts together, in the compound's frame.
    fn bundle(&self, mass: MassProperties) -> Bundle {
        if let [part] = *self.parts {
            let (shape, pose) = &self.compound.parts[part];
            return Bundle::new(&self.masses[part], *pose, |pose| shape.bounds_at(pose));
        }
        let parts = self.parts.iter().map(|&part| &self.compound.parts[part]);
        Bundle::new(&mass, Pose::IDENTITY, |turn| {
            bounds_of(parts.clone().flat_map(|(shape, pose)| shape.bounds_at(turn * *pose)))
        })
    }

    fn find_chords(&self, parts: &[usize], line: Line, chords: &mut Vec<Chord>) {
        let inverse_square = line.direction.length_squared().recip();
        chords.clear();
        for (shape, pose) in parts.iter().map(|&part| &self.compound.parts[part]) {
            match shape.sphere_radius() {
                Some(radius) => chords.extend(ball_chord(pose.position(), radius, line, inverse_square)),
                None => shape.add_chords(line.seen_from(*pose), chords),
            }
        }
    }

    /// Visits the pieces of the parts' chords: whether another part covers each, and its volume per unit of t.
    fn sweep(&self, bundle: &Bundle, count: usize, mut visit: impl FnMut(Line, Chord, bool, f64)) {
        let (lines, weight) = bundle.lines(count);
        let (mut own, mut covers) = (Vec::new(), Vec::new());
        for line in lines {
            self.find_chords(self.parts, line, &mut own);
            if own.is_empty() {
                continue;
            }
            own.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
            own.dedup_by(|later, earlier| {
                let overlaps = later[0] < earlier[1];
                if overlaps {
                    visit(line, [later[0], later[1].min(earlier[1])], true, weight);
                    earlier[1] = earlier[1].max(later[1]);
                }
                overlaps
            });
            self.find_chords(&self.earlier, line, &mut covers);
            unite(&mut covers);
            for &chord in &own {
                split(chord, &covers, |piece, is_covered| visit(line, piece, is_covered, weight));
            }
        }
    }
}
