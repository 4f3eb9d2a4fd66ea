//! Finds out which triangles of a mesh meet along which edges.

use std::collections::{BTreeSet, HashMap, HashSet};

use conestep_math::DVec3;

use super::super::hull::FLATNESS;
use super::super::{BoxTree, Mesh, bounds_of};
use super::{Changes, turned_over};

pub(super) struct Surface {
    pub(super) points: Vec<DVec3>,
    pub(super) triangles: Vec<[u32; 3]>,
    /// Sorted, so that those of one edge are together.
    pub(super) sides: Vec<Side>,
}

/// A side of a triangle, or the part of one between two corners of its neighbours.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Side {
    /// The lower point first.
    pub(super) edge: [u32; 2],
    pub(super) triangle: usize,
    /// Whether the triangle runs from the lower point to the higher.
    pub(super) is_rising: bool,
}

impl Side {
    fn new([from, to]: [u32; 2], triangle: usize) -> Self {
        Self { edge: [from.min(to), from.max(to)], triangle, is_rising: from < to }
    }
}

/// Sorted sides, edge by edge.
pub(super) fn edges(sides: &[Side]) -> impl Iterator<Item = &[Side]> {
    sides.chunk_by(|a, b| a.edge == b.edge)
}

pub(super) fn weld(mesh: &Mesh, changes: &mut Changes) -> Surface {
    let (mut points, mut index_of) = (Vec::new(), HashMap::new());
    let mut index = |point: DVec3| {
        // Adding zero makes the two zeros one.
        *index_of.entry((point + 0.0).to_array().map(f64::to_bits)).or_insert_with(|| {
            points.push(point);
            points.len() as u32 - 1
        })
    };
    let mut triangles: Vec<[u32; 3]> = mesh.triangles().map(|corners| corners.map(&mut index)).collect();
    let [low, high] = mesh.bounds();
    let tolerance = FLATNESS * low.distance(high);

    // Only points on loose edges move, so that fine detail in a sound surface stays.
    let mut same_as: Vec<u32> = (0..points.len() as u32).collect();
    let loose = Loose::new(&points, &sides(&triangles), tolerance);
    for &point in &loose.points {
        let place = points[point as usize];
        let near =
            loose.near([place; 2]).filter(|&other| points[other as usize].distance(place) <= tolerance);
        same_as[point as usize] = same_as[near.fold(point, u32::min) as usize];
    }
    triangles.iter_mut().flatten().for_each(|point| *point = same_as[*point as usize]);
    triangles.retain(|[a, b, c]| a != b && b != c && c != a);
    changes.repeated = drop_repeats(&mut triangles);
    let sides = split_at_junctions(&points, &triangles, tolerance);
    Surface { points, triangles, sides }
}

fn sides(triangles: &[[u32; 3]]) -> Vec<Side> {
    let of =
        |(index, &[a, b, c]): (usize, &[u32; 3])| [[a, b], [b, c], [c, a]].map(|ends| Side::new(ends, index));
    let mut sides: Vec<Side> = triangles.iter().enumerate().flat_map(of).collect();
    sides.sort_unstable();
    sides
}

/// Returns how many it dropped. Two triangles back to back are where two solids touch, and stay,
/// unless the whole surface is doubled so as to be seen from both sides.
fn drop_repeats(triangles: &mut Vec<[u32; 3]>) -> usize {
    let key = |[a, b, c]: [u32; 3]| [a, b, c].min([b, c, a]).min([c, a, b]);
    let (before, mut seen) = (triangles.len(), HashSet::with_capacity(triangles.len()));
    triangles.retain(|&triangle| seen.insert(key(triangle)));
    if triangles.iter().all(|&triangle| seen.contains(&key(turned_over(triangle)))) {
        triangles.retain(|&triangle| seen.remove(&key(turned_over(triangle))) && seen.remove(&key(triangle)));
    }
    before - triangles.len()
}

/// The sides, with each loose one cut wherever a corner of another lies on it.
fn split_at_junctions(points: &[DVec3], triangles: &[[u32; 3]], tolerance: f64) -> Vec<Side> {
    let whole = sides(triangles);
    let loose = Loose::new(points, &whole, tolerance);
    let mut split = Vec::with_capacity(whole.len());
    for sides in edges(&whole) {
        let &[side] = sides else {
            split.extend(sides);
            continue;
        };
        let ends = if side.is_rising { side.edge } else { [side.edge[1], side.edge[0]] };
        let [from, to] = ends.map(|point| points[point as usize]);
        let on_it = |point: u32| {
            let place = points[point as usize];
            let share = (place - from).dot(to - from) / from.distance_squared(to);
            let is_on = share > 0.0 && share < 1.0 && from.lerp(to, share).distance(place) <= tolerance;
            (is_on && !triangles[side.triangle].contains(&point)).then_some((share, point))
        };
        let mut stops: Vec<(f64, u32)> = loose.near([from, to]).filter_map(on_it).collect();
        stops.extend([(0.0, ends[0]), (1.0, ends[1])]);
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        split.extend(stops.windows(2).map(|pair| Side::new([pair[0].1, pair[1].1], side.triangle)));
    }
    split.sort_unstable();
    split
}

/// The ends of the edges that have only one triangle.
struct Loose {
    points: Vec<u32>,
    tree: BoxTree,
    tolerance: f64,
}

impl Loose {
    fn new(places: &[DVec3], sides: &[Side], tolerance: f64) -> Self {
        let ends = edges(sides).filter(|sides| sides.len() == 1).flat_map(|sides| sides[0].edge);
        let points = Vec::from_iter(ends.collect::<BTreeSet<u32>>());
        let boxes: Vec<_> = points.iter().map(|&point| [places[point as usize]; 2]).collect();
        Self { points, tree: BoxTree::new(&boxes), tolerance }
    }

    /// At least all those within the tolerance of a segment.
    fn near(&self, ends: [DVec3; 2]) -> impl Iterator<Item = u32> {
        let ([low, high], mut found) = (bounds_of(ends), Vec::new());
        let meets =
            |bounds: [DVec3; 2]| (bounds[0] - high).max(low - bounds[1]).max_element() <= self.tolerance;
        self.tree.visit(meets, |index| found.push(self.points[index as usize]));
        found.into_iter()
    }
}
