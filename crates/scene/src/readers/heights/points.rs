//! Ground through a list of points.

use conestep_multibody::DVec3;
use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation};

use super::{Ground, gaps};
use crate::readers::{Mesh, ReadError};

/// Coordinates are evenly spaced if none is further from its place than this share of the spacing.
const EVEN: f64 = 1e-3;

/// The ground through points as a file lists them: each with its line, in the file's units, and NaN where a cell is a gap.
/// `per_metre` is the number of each coordinate's units in a metre.
pub(super) fn of_list(
    mut list: Vec<(DVec3, usize)>,
    per_metre: DVec3,
    may_have_header: bool,
    fills_gaps: bool,
    remarks: &mut Vec<String>,
) -> Result<Ground, ReadError> {
    list.retain(|it| !it.0.is_nan_mask().all());
    if may_have_header && !list.is_empty() && !form_a_lattice(list.iter().map(|it| it.0).collect()) {
        let (_, line) = list.remove(0);
        remarks.push(format!("counts its columns in line {line}, which is taken for a header"));
    }
    let is_stand_in = gaps::stand_ins(&mut list.iter().map(|it| it.0.z));
    let lacks_height = |point: DVec3| point.z.is_nan() || is_stand_in(point.z);
    let checked = |(point, line): (DVec3, usize)| {
        if point.with_z(0.0).is_nan() {
            Err(ReadError::at(line, "the point lacks x or y"))
        } else if lacks_height(point) {
            Err(ReadError::at(line, "the point has no height; fill_gaps = true leaves such points out"))
        } else {
            Ok(point / per_metre)
        }
    };
    let kept = list.into_iter().filter(|it| !(fills_gaps && lacks_height(it.0)));
    ground(kept.map(checked).collect::<Result<_, _>>()?)
}

/// A grid if the points form an even one, in any order, and otherwise their Delaunay triangles.
pub(super) fn ground(mut points: Vec<DVec3>) -> Result<Ground, ReadError> {
    sort(&mut points);
    points.dedup();
    if let Some(pair) = points.windows(2).find(|pair| pair[0].with_z(0.0) == pair[1].with_z(0.0)) {
        let (x, y, low, high) = (pair[0].x, pair[0].y, pair[0].z, pair[1].z);
        return Err(ReadError::new(format!("has two heights at x = {x}, y = {y}: {low} and {high}")));
    }
    let Some(width) = lattice_width(&points) else { return triangles(points) };
    let is_even = |along: Vec<f64>| {
        let spacing = (along[along.len() - 1] - along[0]) / (along.len() - 1) as f64;
        along
            .iter()
            .zip(0..)
            .all(|(at, place)| (at - along[0] - spacing * f64::from(place)).abs() <= EVEN * spacing)
    };
    if !is_even(points[..width].iter().map(|it| it.x).collect())
        || !is_even(points.iter().step_by(width).map(|it| it.y).collect())
    {
        return triangles(points);
    }
    let rows = points.chunks(width).rev().map(|row| row.iter().map(|point| point.z).collect());
    Ok(Ground::Grid(rows.collect(), Some([points[0], points[points.len() - 1]].map(|it| it.with_z(0.0)))))
}

/// Whether they lie at each crossing of two or more values of x with two or more of y, once.
pub(super) fn form_a_lattice(mut points: Vec<DVec3>) -> bool {
    sort(&mut points);
    lattice_width(&points).is_some()
}

/// By y, and then by x.
fn sort(points: &mut [DVec3]) {
    // Adding 0 turns -0 into 0.
    points.iter_mut().for_each(|point| *point += 0.0);
    points.sort_by(|a, b| a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x)).then(a.z.total_cmp(&b.z)));
}

fn lattice_width(sorted: &[DVec3]) -> Option<usize> {
    let mut rows = sorted.chunk_by(|a, b| a.y == b.y);
    let first = rows
        .next()
        .filter(|row| (2..sorted.len()).contains(&row.len()) && row.is_sorted_by(|a, b| a.x < b.x))?;
    rows.all(|row| row.iter().map(|it| it.x).eq(first.iter().map(|it| it.x))).then_some(first.len())
}

struct Site(DVec3);

impl HasPosition for Site {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        spade::mitigate_underflow(Point2::new(self.0.x, self.0.y))
    }
}

fn triangles(points: Vec<DVec3>) -> Result<Ground, ReadError> {
    let net = DelaunayTriangulation::<Site>::bulk_load_stable(points.into_iter().map(Site).collect())
        .map_err(|_| ReadError::new("has a coordinate that is too large for any map"))?;
    let corners = net.inner_faces().map(|face| face.vertices().map(|vertex| vertex.fix().index() as u32));
    let mesh = Mesh {
        vertices: net.vertices().map(|vertex| vertex.data().0).collect(),
        triangles: corners.collect(),
    };
    if mesh.triangles.is_empty() {
        return Err(ReadError::new("its points cover no area, as their x and y lie on one line"));
    }
    Ok(Ground::Scattered(mesh))
}
