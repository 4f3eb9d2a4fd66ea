//! The convex hull of some points. Quickhull finds its triangles, and those that lie in one plane are
//! merged here into one face, so that a flat side rests on its whole outline.

mod quickhull;

use conestep_math::glam::{DMat3, I64Vec3};
use conestep_math::{DVec3, MassProperties};

use self::quickhull::Facet;
use super::moments::outer;
use super::{Face, Polyhedron, bounds_of};
use crate::ShapeError;

/// Points within this share of the size of a plane lie in it. Files hold single precision.
pub(super) const FLATNESS: f64 = 1e-6;
/// Points whose spread across some plane is under this share of their greatest have no hull.
const THINNEST: f64 = 1e-5;

pub(super) fn hull(points: &[DVec3]) -> Result<Polyhedron, ShapeError> {
    if let Some(index) = points.iter().position(|point| !point.is_finite()) {
        return Err(ShapeError::new("points", format!("point {} is not finite", index + 1)));
    }
    let [low, high] = bounds_of(points.iter().copied());
    let (middle, size) = (0.5 * (low + high), low.distance(high));
    let unit: Vec<DVec3> = points.iter().map(|&point| (point - middle) / size).collect();
    let round = rounded(&unit).ok_or_else(|| {
        ShapeError::new("points", "enclose no volume: a hull needs four points that are not in one plane")
    })?;
    // Points that nearly coincide can make slivers that fit no face. A coarser grid merges them.
    let grids = [quickhull::BITS, 32, 26, 22].map(|bits| (1u64 << bits) as f64);
    let outlines = grids.into_iter().find_map(|grid| outlines(&unit, &facets(&round, grid)?));
    let outlines = outlines.ok_or_else(|| {
        ShapeError::new("points", "have no hull that rounding lets one find; leave out near duplicates")
    })?;
    let mut used: Vec<u32> = outlines.iter().flatten().copied().collect();
    used.sort_unstable();
    used.dedup();
    let vertices: Vec<DVec3> = used.iter().map(|&point| points[point as usize]).collect();
    if vertices.len() == 8 && vertices.iter().all(|vertex| vertex.abs() == high) {
        return Ok(Polyhedron::cuboid(high));
    }
    let face = |outline: &Vec<u32>| {
        let normal = area_vector(&unit, outline).normalize();
        let level = outline.iter().map(|&point| normal.dot(points[point as usize])).fold(f64::MIN, f64::max);
        let corners = outline.iter().map(|point| used.partition_point(|other| other < point) as u32);
        Face { normal, level, corners: corners.collect() }
    };
    Ok(Polyhedron::new(vertices, outlines.iter().map(face).collect()))
}

/// The points stretched to an equal spread in all directions, which changes no hull's triangles and
/// lets a thin plate have one. `None` if they are flat.
fn rounded(points: &[DVec3]) -> Option<Vec<DVec3>> {
    let mean = points.iter().sum::<DVec3>() / points.len() as f64;
    let spread = points.iter().map(|&point| outer(point - mean)).sum::<DMat3>();
    let (axes, _) = MassProperties::new(1.0, mean, spread).principal_axes();
    let turned: Vec<DVec3> = points.iter().map(|&point| axes.conjugate() * (point - mean)).collect();
    let [low, high] = bounds_of(turned.iter().copied());
    let size = high - low;
    (points.len() >= 4 && mean.is_finite() && size.min_element() > THINNEST * size.max_element())
        .then(|| turned.iter().map(|&point| point / size).collect())
}

/// The hull's triangles, by the points' indices, after rounding to one over `grid`.
fn facets(points: &[DVec3], grid: f64) -> Option<Vec<Facet>> {
    let cell = |point: &DVec3| (point * grid).round().as_i64vec3().to_array();
    let mut cells: Vec<([i64; 3], u32)> = points.iter().map(cell).zip(0..).collect();
    cells.sort_unstable();
    cells.dedup_by_key(|cell| cell.0);
    let distinct: Vec<I64Vec3> = cells.iter().map(|cell| cell.0.into()).collect();
    let mut facets = quickhull::facets(&distinct)?;
    facets
        .iter_mut()
        .flat_map(|facet| &mut facet.corners)
        .for_each(|corner| *corner = cells[*corner as usize].1);
    Some(facets)
}

/// Twice the polygon's area, along its normal.
fn area_vector(points: &[DVec3], polygon: &[u32]) -> DVec3 {
    let from_first = |point: u32| points[point as usize] - points[polygon[0] as usize];
    polygon.windows(2).map(|edge| from_first(edge[0]).cross(from_first(edge[1]))).sum()
}

/// The corners of each face. `None` unless the triangles close up into a convex solid.
fn outlines(points: &[DVec3], facets: &[Facet]) -> Option<Vec<Vec<u32>>> {
    /// Patches are only ever cut up, so few rounds are needed.
    const MAX_ROUNDS: usize = 32;
    let (mut patches, mut outlines) = (Patches::new(points, facets), Vec::new());
    for _ in 0..MAX_ROUNDS {
        patches.grow();
        // Only the new patches and their neighbours have new outlines.
        let (mut is_stale, mut sides) = (vec![false; patches.count], vec![0; points.len()]);
        patches.visit_borders(|[patch, other], [from, _]| {
            is_stale[patch] |= patch.max(other) >= outlines.len();
            sides[from as usize] += 1;
        });
        let mut borders = Vec::new();
        patches.visit_borders(|[patch, _], edge| borders.extend(is_stale[patch].then_some((patch, edge))));
        borders.sort_unstable();
        outlines.resize(patches.count, Vec::new());
        let mut is_sound = vec![true; patches.count];
        for border in borders.chunk_by(|a, b| a.0 == b.0) {
            let (patch, [start, _]) = border[0];
            let onward =
                |point: u32| Some(border[border.binary_search_by_key(&point, |it| it.1[0]).ok()?].1[1]);
            let next = |&point: &u32| onward(point).filter(|&next| next != start);
            let mut outline: Vec<u32> = std::iter::successors(Some(start), next).take(border.len()).collect();
            let is_one_loop = outline.len() == border.len() && border.is_sorted_by(|a, b| a.1[0] < b.1[0]);
            // A point between just two faces lies along their edge.
            outline.retain(|&point| sides[point as usize] > 2);
            is_sound[patch] = is_one_loop && (outline.len() <= 2 || is_convex(points, &outline));
            outlines[patch] = if is_sound[patch] { outline } else { Vec::new() };
        }
        if is_sound.iter().all(|&is_sound| is_sound) {
            outlines.retain(|outline| outline.len() > 2);
            return holds_its_neighbours(points, &outlines).then_some(outlines);
        }
        // On a finely curved surface a patch may be flat enough and yet not convex.
        patches.dissolve(&is_sound);
    }
    None
}

/// Sets of facets that hang together and lie in one plane.
struct Patches<'a> {
    points: &'a [DVec3],
    facets: &'a [Facet],
    /// For each facet, its patch, and how far it may lie from the plane of the next that it joins.
    patch_of: Vec<usize>,
    flatness: Vec<f64>,
    /// Dissolved patches keep their numbers.
    count: usize,
}

impl<'a> Patches<'a> {
    const NONE: usize = usize::MAX;

    fn new(points: &'a [DVec3], facets: &'a [Facet]) -> Self {
        Self {
            points,
            facets,
            patch_of: vec![Self::NONE; facets.len()],
            flatness: vec![FLATNESS; facets.len()],
            count: 0,
        }
    }

    /// Gives a patch to each facet that has none. They grow from the largest facets, whose planes are the surest.
    fn grow(&mut self) {
        let Self { points, facets, patch_of, flatness, count } = self;
        let area_of = |facet: usize| area_vector(points, &facets[facet].corners);
        let mut seeds: Vec<usize> =
            (0..facets.len()).filter(|&facet| patch_of[facet] == Self::NONE).collect();
        // The bits of numbers that are not negative are in their order.
        seeds.sort_by_cached_key(|&seed| std::cmp::Reverse(area_of(seed).length_squared().to_bits()));
        let mut frontier = Vec::new();
        for seed in seeds {
            if patch_of[seed] != Self::NONE {
                continue;
            }
            let (mut area, anchor) = (area_of(seed), points[facets[seed].corners[0] as usize]);
            patch_of[seed] = *count;
            frontier.push(seed);
            while let Some(facet) = frontier.pop() {
                for other in facets[facet].across.map(|other| other as usize) {
                    let reach = flatness[seed].min(flatness[other]) * area.length();
                    let is_in_plane = |&point: &u32| area.dot(points[point as usize] - anchor).abs() <= reach;
                    if patch_of[other] == Self::NONE && facets[other].corners.iter().all(is_in_plane) {
                        patch_of[other] = *count;
                        area += area_of(other);
                        frontier.push(other);
                    }
                }
            }
            *count += 1;
        }
    }

    /// Visits each edge between two patches from both sides: its own patch and the other, and its two ends.
    fn visit_borders(&self, mut visit: impl FnMut([usize; 2], [u32; 2])) {
        for (&Facet { corners: [a, b, c], across }, &patch) in self.facets.iter().zip(&self.patch_of) {
            let others = across.map(|other| self.patch_of[other as usize]);
            for (edge, other) in [[a, b], [b, c], [c, a]].into_iter().zip(others).filter(|it| it.1 != patch) {
                visit([patch, other], edge);
            }
        }
    }

    /// Frees the facets of the patches that are not sound. They must then form flatter ones, and in the end none at all.
    fn dissolve(&mut self, is_sound: &[bool]) {
        for (patch, flatness) in
            self.patch_of.iter_mut().zip(&mut self.flatness).filter(|it| !is_sound[*it.0])
        {
            *patch = Self::NONE;
            *flatness = if *flatness > 0.01 * FLATNESS { 0.03 * *flatness } else { -1.0 };
        }
    }
}

fn is_convex(points: &[DVec3], outline: &[u32]) -> bool {
    let Some(normal) = area_vector(points, outline).try_normalize() else { return false };
    (0..outline.len()).all(|index| {
        let [a, b, c] = [0, 1, 2].map(|step| points[outline[(index + step) % outline.len()] as usize]);
        (b - a).cross(c - b).dot(normal) >= -FLATNESS * a.distance(c)
    })
}

/// Whether each edge has a face on its other side, and that one bends inwards.
fn holds_its_neighbours(points: &[DVec3], outlines: &[Vec<u32>]) -> bool {
    let plane = |outline: &Vec<u32>| {
        let middle =
            outline.iter().map(|&point| points[point as usize]).sum::<DVec3>() / outline.len() as f64;
        (middle, area_vector(points, outline).normalize())
    };
    let planes: Vec<(DVec3, DVec3)> = outlines.iter().map(plane).collect();
    // Each edge's ends in rising order, whether its face runs along it that way, and the face.
    let mut sides = Vec::new();
    for (outline, face) in outlines.iter().zip(0u32..) {
        let edges = outline.iter().zip(outline.iter().cycle().skip(1));
        sides.extend(edges.map(|(&from, &to)| ([from.min(to), from.max(to)], from < to, face)));
    }
    sides.sort_unstable();
    let bends_inwards = |own: u32, other: u32| {
        let (middle, normal) = planes[own as usize];
        normal.dot(planes[other as usize].0 - middle) <= 4.0 * FLATNESS
    };
    let is_sound = |edge: &[([u32; 2], bool, u32)]| matches!(*edge, [(_, false, a), .., (_, true, b)] if bends_inwards(a, b) && bends_inwards(b, a));
    outlines.len() >= 4 && sides.chunk_by(|a, b| a.0 == b.0).all(is_sound)
}
