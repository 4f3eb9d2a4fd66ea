//! The convex hull of some points. Parry finds its triangles, and those that lie in one plane are
//! merged here into one face, so that a flat side rests on its whole outline.

use std::collections::BTreeMap;

use conestep_math::glam::DMat3;
use conestep_math::{DVec3, MassProperties};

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
    // Parry can trip over many points in one plane. A coarser grid rounds them differently.
    let grids = [40, 32, 26, 22].map(|bits| (1u64 << bits) as f64);
    let outlines = grids.into_iter().find_map(|grid| outlines(&unit, &triangles(&round, grid)?));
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
fn triangles(points: &[DVec3], grid: f64) -> Option<Vec<[u32; 3]>> {
    let cell = |point: DVec3| (point * grid).round().to_array().map(|number| number as i64);
    let index_of: BTreeMap<[i64; 3], u32> = points.iter().map(|&point| cell(point)).zip(0..).collect();
    let distinct: Vec<DVec3> =
        index_of.keys().map(|cell| DVec3::from_array(cell.map(|number| number as f64)) / grid).collect();
    let (vertices, triangles) = parry3d_f64::transformation::try_convex_hull(&distinct).ok()?;
    let indices: Vec<u32> =
        vertices.iter().map(|&vertex| index_of.get(&cell(vertex)).copied()).collect::<Option<_>>()?;
    Some(triangles.iter().map(|triangle| triangle.map(|vertex| indices[vertex as usize])).collect())
}

/// Twice the polygon's area, along its normal.
fn area_vector(points: &[DVec3], polygon: &[u32]) -> DVec3 {
    let from_first = |point: u32| points[point as usize] - points[polygon[0] as usize];
    polygon.windows(2).map(|edge| from_first(edge[0]).cross(from_first(edge[1]))).sum()
}

/// The corners of each face. `None` unless the triangles close up into a convex solid.
fn outlines(points: &[DVec3], triangles: &[[u32; 3]]) -> Option<Vec<Vec<u32>>> {
    let edges = |[a, b, c]: [u32; 3]| [[a, b], [b, c], [c, a]];
    let owners: BTreeMap<[u32; 2], usize> = (triangles.iter().enumerate())
        .flat_map(|(index, &triangle)| edges(triangle).map(|edge| (edge, index)))
        .collect();
    let across = |&triangle: &[u32; 3]| {
        let [a, b, c] = edges(triangle).map(|[from, to]| owners.get(&[to, from]).copied());
        Some([a?, b?, c?])
    };
    let across: Vec<[usize; 3]> = triangles.iter().map(across).collect::<Option<_>>()?;
    let mut flatness = vec![FLATNESS; triangles.len()];
    // On a finely curved surface a patch may be flat enough and yet not convex. It is cut up again.
    for _ in 0..6 {
        let (patch_of, count) = patches(points, triangles, &across, &flatness);
        let mut borders = vec![BTreeMap::new(); count];
        let (mut sides, mut is_sound) = (vec![0; points.len()], vec![true; count]);
        for (index, &triangle) in triangles.iter().enumerate() {
            for ([from, to], other) in edges(triangle).into_iter().zip(across[index]) {
                if patch_of[other] != patch_of[index] {
                    is_sound[patch_of[index]] &= borders[patch_of[index]].insert(from, to).is_none();
                    sides[from as usize] += 1;
                }
            }
        }
        let mut outlines = Vec::new();
        for (border, is_sound) in borders.iter().zip(&mut is_sound) {
            let start = *border.keys().next()?;
            let next = |point: &u32| border.get(point).copied().filter(|&next| next != start);
            let mut outline: Vec<u32> = std::iter::successors(Some(start), next).take(border.len()).collect();
            *is_sound &= outline.len() == border.len();
            // A point between just two faces lies along their edge.
            outline.retain(|&point| sides[point as usize] > 2);
            if outline.len() > 2 {
                *is_sound &= is_convex(points, &outline);
                outlines.push(outline);
            }
        }
        if is_sound.iter().all(|&is_sound| is_sound) {
            return holds_its_neighbours(points, &outlines).then_some(outlines);
        }
        for (flatness, &patch) in flatness.iter_mut().zip(&patch_of) {
            *flatness *= if is_sound[patch] { 1.0 } else { 0.03 };
        }
    }
    None
}

/// Grows flat patches from the largest triangles, whose planes are the surest. Returns each triangle's
/// patch, and their number.
fn patches(
    points: &[DVec3],
    triangles: &[[u32; 3]],
    across: &[[usize; 3]],
    flatness: &[f64],
) -> (Vec<usize>, usize) {
    let areas: Vec<DVec3> = triangles.iter().map(|triangle| area_vector(points, triangle)).collect();
    let mut seeds: Vec<usize> = (0..triangles.len()).collect();
    seeds.sort_by(|&a, &b| areas[b].length_squared().total_cmp(&areas[a].length_squared()));
    let (mut patch_of, mut count) = (vec![usize::MAX; triangles.len()], 0);
    for seed in seeds {
        if patch_of[seed] != usize::MAX {
            continue;
        }
        let (mut area, anchor) = (areas[seed], points[triangles[seed][0] as usize]);
        let mut frontier = vec![seed];
        patch_of[seed] = count;
        while let Some(triangle) = frontier.pop() {
            for other in across[triangle] {
                let is_in_plane = |&point: &u32| {
                    area.dot(points[point as usize] - anchor).abs() <= flatness[seed] * area.length()
                };
                if patch_of[other] == usize::MAX && triangles[other].iter().all(is_in_plane) {
                    patch_of[other] = count;
                    area += areas[other];
                    frontier.push(other);
                }
            }
        }
        count += 1;
    }
    (patch_of, count)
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
    let mut beyond = BTreeMap::new();
    for outline in outlines {
        let middle =
            outline.iter().map(|&point| points[point as usize]).sum::<DVec3>() / outline.len() as f64;
        let normal = area_vector(points, outline).normalize();
        for (&from, &to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
            beyond.insert([from, to], (middle, normal));
        }
    }
    let bends_inwards = |(&[from, to], &(middle, normal)): (&[u32; 2], &(DVec3, DVec3))| {
        beyond.get(&[to, from]).is_some_and(|other| normal.dot(other.0 - middle) <= 4.0 * FLATNESS)
    };
    outlines.len() >= 4 && beyond.iter().all(bends_inwards)
}
