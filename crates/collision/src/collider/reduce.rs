//! Thins many touches out to the few that hold a body.

use conestep_math::DVec3;
use conestep_math::glam::DMat3;
use conestep_math::lanes::{lesser, native_level};
use conestep_math::wide::{Number, Triple, Wide};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};

use super::{MOST_TOUCHES, Touch};

/// Touches whose normals have a cosine over this form one patch.
const SAME_PATCH: f64 = 0.9995;
/// Points within this share of the size are one, and slopes under this are level.
const SAME_POINT: f64 = 1e-3;
const LEVEL: f64 = 1e-4;
const ROUNDING: f64 = 1e-7;

/// Keeps of each patch its deepest touch, and the ones that tilting would press deepest in each of eight
/// directions. Those turn with `axes`, so that a body at rest keeps the same points.
pub(super) fn reduce(touches: &mut Vec<Touch>, axes: DMat3, size: f64) {
    touches.sort_unstable_by(|a, b| a.separation.clearance.total_cmp(&b.separation.clearance));
    let (mut kept, mut start) = (0, 0);
    while let Some(&deepest) = touches.get(start) {
        let mut end = start + 1;
        for index in start + 1..touches.len() {
            let touch = &touches[index];
            if touch.surface == deepest.surface
                && touch.separation.normal.dot(deepest.separation.normal) > SAME_PATCH
            {
                touches.swap(index, end);
                end += 1;
            }
        }
        let first_kept = kept;
        let chosen = outermost(&touches[start..end], axes, size).map(|index| touches[start + index]);
        let is_nearest =
            |touch: &Touch| touch.separation.clearance <= deepest.separation.clearance + ROUNDING * size;
        // On a level patch rounding chooses the deepest touch, and it adds nothing to those around it.
        for touch in chosen.into_iter().chain((!chosen.iter().any(is_nearest)).then_some(deepest)) {
            let is_same = |other: &&mut Touch| other.levers[1].distance(touch.levers[1]) < SAME_POINT * size;
            match touches[first_kept..kept].iter_mut().find(is_same) {
                Some(same) if touch.separation.clearance < same.separation.clearance => *same = touch,
                Some(_) => {}
                None => {
                    touches[kept] = touch;
                    kept += 1;
                }
            }
        }
        start = end;
    }
    touches.truncate(kept);
}

/// The patch's first touch is its deepest.
fn outermost(patch: &[Touch], axes: DMat3, size: f64) -> [usize; 16] {
    /// In units of the patch's steepest slope. The first finds its rim, and the second its belly if it is curved.
    const TILTS: [f64; 2] = [4.0, 1.0];
    /// A quarter of the directions. None is square to the edge of a box, or of a disk's eight points.
    const TURNS: [[f64; 2]; 2] = [[0.98, 0.2], [0.55, 0.83]];
    let (normal, deepest) = (patch[0].separation.normal, &patch[0]);
    let along = axes.col(usize::from(axes.x_axis.dot(normal).abs() > 0.8)).cross(normal).normalize();
    let across = normal.cross(along);
    let quarters = [(along, across), (across, -along), (-along, -across), (-across, along)];
    let directions: [DVec3; 8] = std::array::from_fn(|index| {
        let ((ahead, left), [x, y]) = (quarters[index / 2], TURNS[index % 2]);
        ahead * x + left * y
    });
    let spots = || {
        patch.iter().map(|touch| {
            (touch.levers[1] - deepest.levers[1], touch.separation.clearance - deepest.separation.clearance)
        })
    };
    let steepest = spots().map(|(run, rise)| rise / (run.length() + SAME_POINT * size)).fold(LEVEL, f64::max);
    let mut best = [(0, 0.0); 16];
    for (index, (run, rise)) in spots().enumerate() {
        for (number, best) in best.iter_mut().enumerate() {
            let closed = directions[number % 8].dot(run) * steepest * TILTS[number / 8] - rise;
            if closed > best.1 {
                *best = (index, closed);
            }
        }
    }
    best.map(|(index, _)| index)
}

/// Drops each touch of two convex shapes that lies on the line between two others. Where two edges are
/// all but flush, they cross at such a point, which would race to and fro and take the load with it.
pub(super) fn drop_between(touches: &mut Vec<Touch>, size: f64) {
    while let Some(index) = dispatch!(native_level(), simd => first_between(simd, touches, size)) {
        touches.remove(index);
    }
}

/// Each lane tries one touch, against each two in turn.
#[inline(always)]
fn first_between<S: Simd>(simd: S, touches: &[Touch], size: f64) -> Option<usize> {
    // Each is a point and its gap, from the first's and in units of the size.
    let (mut spots, first, count) =
        ([[0.0; MOST_TOUCHES]; 4], touches.first()?, touches.len().min(MOST_TOUCHES));
    for (lane, touch) in touches[..count].iter().enumerate() {
        let point = ((touch.levers[1] - first.levers[1]) * size.recip()).as_vec3();
        let gap = ((touch.separation.clearance - first.separation.clearance) * size.recip()) as f32;
        [spots[0][lane], spots[1][lane], spots[2][lane], spots[3][lane]] = [point.x, point.y, point.z, gap];
    }
    let [x, y, z, gaps] = &spots;
    let own_gaps = Wide::<S, f32x8<S>>::load(simd, gaps);
    let (points, zero) = (
        Triple::new([Wide::load(simd, x), Wide::load(simd, y), Wide::load(simd, z)]),
        own_gaps.constant(0.0),
    );
    let (mut towards, mut is_between) = ([points; MOST_TOUCHES], zero.is_below(zero));
    for a in 0..count {
        towards[a] = Triple::gather(zero, |_| DVec3::new(x[a].into(), y[a].into(), z[a].into())) - points;
        for b in 0..a {
            let (area, line) = (towards[a].cross(towards[b]), towards[a] - towards[b]);
            let least = zero.constant(lesser(gaps[a].into(), gaps[b].into()) - ROUNDING);
            // The point itself is not strictly between itself and another.
            is_between |= towards[a].dot(towards[b]).is_below(zero)
                & area.dot(area).is_below(line.dot(line) * zero.constant(SAME_POINT * SAME_POINT))
                & least.is_below(own_gaps);
        }
    }
    Some(is_between.to_bitmask().trailing_zeros() as usize).filter(|&index| index < count)
}

/// Whether the touches are near enough to closing together for a point between them to take load.
pub(super) fn is_level(touches: &[Touch], size: f64) -> bool {
    const NEARLY_CLOSED: f64 = 0.01;
    touches.iter().filter(|touch| touch.separation.clearance < NEARLY_CLOSED * size).count() > 2
}
