//! The shapes on the device: their pieces, the trees that hold them, and their hulls.

use std::collections::HashMap;
use std::ops::Range;

use conestep_collision::Shape;
use conestep_collision::flat::{FlatHull, FlatKind, FlatNode, FlatPiece, FlatShape};
use conestep_math::DVec3;
use conestep_math::glam::{DMat3, DVec4};

use super::layout::{HullEdge, HullRow, Piece, TreeNode};
use crate::device::{Commands, buffers};

/// The kinds of piece, and the vertices that a hull's search starts from, as in `narrow/piece`.
const BALL: u32 = 0;
const CAPSULE: u32 = 1;
const FRUSTUM: u32 = 2;
const ELLIPSOID: u32 = 3;
const BOX: u32 = 4;
const HULL: u32 = 5;
const TRIANGLE: u32 = 6;
const HALF_SPACE: u32 = 8;
const RING: u32 = 9;
const TRIED_VERTICES: usize = 24;
/// Half the edge of the box that holds a plane: past any position, with a square that is still finite.
pub(super) const ENDLESS: f64 = 1e15;

buffers! {
    pub(super) struct GeometryBuffers { tree_nodes, shape_pieces, hull_rows, hull_edges }
}

/// Shapes are only ever added, so the root of each stays valid.
#[derive(Debug, Default)]
pub(super) struct Geometry {
    pub(super) buffers: GeometryBuffers,
    nodes: Appended<TreeNode>,
    pieces: Appended<Piece>,
    rows: Appended<HullRow>,
    half_edges: Appended<HullEdge>,
}

/// The end of a list whose start is on the device already.
#[derive(Debug, Default)]
struct Appended<T> {
    sent: usize,
    unsent: Vec<T>,
}

impl<T: bytemuck::Pod> Appended<T> {
    fn len(&self) -> u32 {
        (self.sent + self.unsent.len()) as u32
    }

    fn send(&mut self, commands: &mut Commands, buffer: &mut crate::device::Buffer) {
        let unsent = std::mem::take(&mut self.unsent);
        commands.write(buffer, self.sent, &unsent);
        self.sent += unsent.len();
    }
}

/// Where a shape went.
pub(super) struct Stored {
    /// Of its tree.
    pub(super) root: u32,
    pub(super) pieces: Range<u32>,
    /// How many of those are spheres.
    pub(super) spheres: usize,
}

/// A hull on the device: its first row, and its size in metres.
struct Hull {
    row: u32,
    half: DVec3,
    radius: f64,
}

impl Geometry {
    /// Adds a shape. It is stored about the point `center` of its own frame, in
    /// units of `length`, both in metres.
    pub(super) fn add(&mut self, shape: &Shape, center: DVec3, length: f64) -> Stored {
        let (flat, root, first_piece) = (FlatShape::new(shape), self.nodes.len(), self.pieces.len());
        let hulls: Vec<_> = flat.hulls.iter().map(|hull| self.add_hull(hull)).collect();
        self.pieces.unsent.extend(flat.pieces.iter().map(|flat| piece(flat, &hulls, center, length)));
        self.nodes.unsent.extend(flat.nodes.iter().map(|FlatNode { bounds, next, pieces }| {
            let (middle, half) = rounded_box(bounds.map(|corner| (corner - center) / length));
            let pieces = (first_piece + pieces.start) << 3 | (pieces.end - pieces.start);
            TreeNode { middle, next: root + next, half, pieces }
        }));
        let spheres = flat.pieces.iter().filter(|piece| matches!(piece.kind, FlatKind::Ball(_))).count();
        Stored { root, pieces: first_piece..self.pieces.len(), spheres }
    }

    /// Its vertices are stored in units of its own radius.
    fn add_hull(&mut self, FlatHull { vertices, faces }: &FlatHull) -> Hull {
        let radius = vertices.iter().map(|vertex| vertex.length()).fold(0.0, f64::max);
        let half = vertices.iter().map(|vertex| vertex.abs()).fold(DVec3::ZERO, DVec3::max);
        let row = self.rows.len();
        let end_face = row + 1 + faces.len() as u32;
        let half_edge = |vertex: u32, faces| HullEdge {
            position: (vertices[vertex as usize] / radius).as_vec3().to_array(),
            vertex: end_face + vertex,
            faces,
            ..HullEdge::default()
        };
        let mut add_row = |row: HullRow, half_edges: &mut dyn Iterator<Item = HullEdge>| {
            let first_half_edge = self.half_edges.len();
            self.half_edges.unsent.extend(half_edges);
            self.rows.unsent.push(HullRow { first_half_edge, end_half_edge: self.half_edges.len(), ..row });
        };
        let tried = vertices.len().min(TRIED_VERTICES);
        let mut starts = (0..tried).map(|index| half_edge((index * vertices.len() / tried) as u32, [0; 2]));
        add_row(HullRow { end_face, ..HullRow::default() }, &mut starts);
        let (mut leaving, mut left_of) = (vec![Vec::new(); vertices.len()], HashMap::new());
        for (face, (normal, corners)) in (row + 1..).zip(faces) {
            let heights = corners.iter().map(|&corner| normal.dot(vertices[corner as usize]) / radius);
            let (normal, level) = (normal.as_vec3().to_array(), heights.fold(0.0, f64::max) as f32);
            let mut half_edges = corners.iter().map(|&corner| half_edge(corner, [0; 2]));
            add_row(HullRow { normal, level, ..HullRow::default() }, &mut half_edges);
            for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                leaving[from as usize].push((to, face));
                left_of.insert([from, to], face);
            }
        }
        for (from, edges) in (0..).zip(leaving) {
            let right = |to: u32, left: u32| left_of.get(&[to, from]).copied().unwrap_or(left);
            add_row(
                HullRow::default(),
                &mut edges.into_iter().map(|(to, left)| half_edge(to, [left, right(to, left)])),
            );
        }
        Hull { row, half, radius }
    }

    /// Sends what was added since the last call.
    pub(super) fn send(&mut self, commands: &mut Commands) {
        self.nodes.send(commands, &mut self.buffers.tree_nodes);
        self.pieces.send(commands, &mut self.buffers.shape_pieces);
        self.rows.send(commands, &mut self.buffers.hull_rows);
        self.half_edges.send(commands, &mut self.buffers.hull_edges);
    }
}

/// The middle and the half edges of a box that holds these corners, whatever rounding does to it or to a point.
pub(super) fn rounded_box(corners: [DVec3; 2]) -> ([f32; 3], [f32; 3]) {
    let [low, high] = corners.map(|corner| corner.clamp(DVec3::splat(-ENDLESS), DVec3::splat(ENDLESS)));
    let spare = 4.0 * f64::from(f32::EPSILON) * low.abs().max(high.abs()).max_element();
    ((0.5 * (low + high)).as_vec3().to_array(), (0.5 * (high - low) + spare).as_vec3().to_array())
}

fn piece(flat: &FlatPiece, hulls: &[Hull], center: DVec3, length: f64) -> Piece {
    let (mut origin, mut axes, mut hull) = (flat.pose.position(), DMat3::from_quat(flat.pose.rotation()), 0);
    let (kind, size) = match flat.kind {
        FlatKind::Ball(radius) => (BALL, DVec3::ZERO.extend(radius)),
        FlatKind::Capsule { radius, half_length } => (CAPSULE, DVec4::new(0.0, 0.0, half_length, radius)),
        FlatKind::Frustum { radii, half_length } => {
            (FRUSTUM, DVec4::new(radii[0], radii[1], half_length, 0.0))
        }
        FlatKind::Ellipsoid(radii) => (ELLIPSOID, radii.extend(0.0)),
        FlatKind::Box(half) => (BOX, half.extend(0.0)),
        FlatKind::Hull(place) => {
            hull = hulls[place].row;
            (HULL, hulls[place].half.extend(hulls[place].radius))
        }
        FlatKind::Triangle { corners, skin } => {
            let size;
            (origin, axes, size) = triangle(corners.map(|corner| flat.pose.transform_point(corner)));
            (TRIANGLE, size.extend(skin))
        }
        FlatKind::HalfSpace => (HALF_SPACE, DVec4::ZERO),
        FlatKind::Ring([from, to]) => (RING, DVec4::new(from.x, from.y, to.x, to.y)),
    };
    Piece {
        origin: ((origin - center) / length).as_vec3().to_array(),
        kind,
        x_axis: axes.x_axis.as_vec3().to_array(),
        feature: flat.feature,
        y_axis: axes.y_axis.as_vec3().to_array(),
        hull,
        size: (size / length).as_vec4().to_array(),
    }
}

/// A triangle in a frame of its own, whose normal is then as exact for a sliver as for any other: the middle of the
/// rectangle on its longest edge, its axes, and its half base, half height and the x of its apex.
fn triangle(mut corners: [DVec3; 3]) -> (DVec3, DMat3, DVec3) {
    let lengths = [0, 1, 2].map(|from| corners[from].distance_squared(corners[(from + 1) % 3]));
    corners.rotate_left(DVec3::from_array(lengths).max_position());
    let [a, b, c] = corners;
    let (along, normal) = ((b - a).normalize(), (b - a).cross(c - a).normalize());
    let (across, base) = (normal.cross(along), 0.5 * (a + b));
    let size = DVec3::new(0.5 * a.distance(b), 0.5 * across.dot(c - a), along.dot(c - base));
    (base + across * size.y, DMat3::from_cols(along, across, normal), size)
}
