//! Thins many touches out to the few that hold a body.

use conestep_math::DVec3;
use conestep_math::glam::DMat3;

use super::Touch;

/// Touches whose normals have a cosine over this form one patch.
const SAME_PATCH: f64 = 0.9995;
/// Points within this share of the size are one, and gaps within this one are level.
const SAME_POINT: f64 = 1e-3;
const LEVEL: f64 = 1e-4;
const ROUNDING: f64 = 1e-7;

/// Keeps of each patch its deepest touch, and the one that tilting would close first in each of eight
/// directions. Those turn with `axes`, so that a body at rest keeps the same points.
pub(super) fn reduce(touches: &mut Vec<Touch>, axes: DMat3, size: f64) {
    touches.sort_by(|a, b| a.separation.clearance.total_cmp(&b.separation.clearance));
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
fn outermost(patch: &[Touch], axes: DMat3, size: f64) -> [usize; 8] {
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
    let mut best = [(0, 0.0); 8];
    for (index, touch) in patch.iter().enumerate() {
        let rise = touch.separation.clearance - deepest.separation.clearance + LEVEL * size;
        let run = (touch.levers[1] - deepest.levers[1]) / rise;
        for (best, direction) in best.iter_mut().zip(directions) {
            if direction.dot(run) > best.1 {
                *best = (index, direction.dot(run));
            }
        }
    }
    best.map(|(index, _)| index)
}
