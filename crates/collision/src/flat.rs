//! Shapes and surfaces as plain lists, for a narrow phase that runs on another device.
//!
//! This is for `conestep-gpu` alone, and may change in any release.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use conestep_math::glam::DVec2;
use conestep_math::{DVec3, Pose};

use crate::convex::Convex;
use crate::shape::{BoxTree, Kind, Polyhedron, bounds_of};
use crate::{Placed, Shape, Surface, Surfaces};

/// All the pieces of a shape in one tree of boxes, in the shape's frame. Lengths are metres.
#[derive(Debug, Default)]
pub struct FlatShape {
    /// In the order of the tree's leaves.
    pub pieces: Vec<FlatPiece>,
    /// Depth first: a node's first child follows it.
    pub nodes: Vec<FlatNode>,
    pub hulls: Vec<FlatHull>,
}

#[derive(Clone, Debug)]
pub struct FlatNode {
    /// The least and greatest corners, which are infinite for a plane.
    pub bounds: [DVec3; 2],
    /// The node after this one's whole subtree.
    pub next: u32,
    /// Empty unless the node is a leaf.
    pub pieces: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct FlatPiece {
    pub kind: FlatKind,
    pub pose: Pose,
    /// The wall, segment or triangle, mixed with the part of a compound.
    pub feature: u32,
}

/// A piece in its own frame. All but a ring are convex.
#[derive(Clone, Copy, Debug)]
pub enum FlatKind {
    Ball(f64),
    Capsule {
        radius: f64,
        half_length: f64,
    },
    Frustum {
        radii: [f64; 2],
        half_length: f64,
    },
    Ellipsoid(DVec3),
    /// Half the edge lengths, of which one is zero for a bin's wall.
    Box(DVec3),
    /// Its place among the shape's hulls.
    Hull(usize),
    /// `skin` is the depth behind it that is surely solid; zero if it collides on both sides.
    Triangle {
        corners: [DVec3; 3],
        skin: f64,
    },
    HalfSpace,
    /// One segment of a revolved profile: the distance from the axis and the height of each end.
    Ring([DVec2; 2]),
}

/// A convex solid with flat faces, about its centre of mass.
#[derive(Debug)]
pub struct FlatHull {
    pub vertices: Vec<DVec3>,
    /// Each face's outward normal, and its corners, anticlockwise from outside.
    pub faces: Vec<(DVec3, Vec<u32>)>,
}

impl FlatShape {
    pub fn new(shape: &Shape) -> Self {
        let mut list = List::default();
        list.add(shape, Pose::IDENTITY, 0);
        let tree = BoxTree::new(&list.boxes);
        let nodes = tree.nodes().map(|(bounds, next, pieces)| FlatNode { bounds, next, pieces }).collect();
        let pieces = tree.items().iter().map(|&item| list.pieces[item as usize]).collect();
        Self { pieces, nodes, hulls: list.hulls }
    }
}

/// The pieces so far, each with its box.
#[derive(Default)]
struct List {
    pieces: Vec<FlatPiece>,
    boxes: Vec<[DVec3; 2]>,
    hulls: Vec<FlatHull>,
    hull_places: HashMap<*const Polyhedron, usize>,
}

impl List {
    fn add(&mut self, shape: &Shape, pose: Pose, part: u32) {
        let mut push = |kind, pose, feature: u32, bounds| {
            self.pieces.push(FlatPiece { kind, pose, feature: part.rotate_right(u16::BITS) ^ feature });
            self.boxes.push(bounds);
        };
        let at = |point: DVec3| Pose::new(pose.transform_point(point), pose.rotation());
        let mut solid = |kind, middle| push(kind, at(middle), 0, shape.bounds_at(pose));
        match &shape.0 {
            &Kind::Sphere(radius) => solid(FlatKind::Ball(radius), DVec3::ZERO),
            Kind::Plane => solid(FlatKind::HalfSpace, DVec3::ZERO),
            &Kind::Capsule { radius, half_length } => {
                solid(FlatKind::Capsule { radius, half_length }, DVec3::ZERO);
            }
            &Kind::Frustum { radii, half_length } => {
                solid(FlatKind::Frustum { radii, half_length }, DVec3::ZERO);
            }
            &Kind::Ellipsoid(radii) => solid(FlatKind::Ellipsoid(radii), DVec3::ZERO),
            Kind::Polyhedron(polyhedron) => match polyhedron.half_size {
                Some(half) => solid(FlatKind::Box(half), DVec3::ZERO),
                None => {
                    let place = self.hull_places.entry(Arc::as_ptr(polyhedron)).or_insert_with(|| {
                        self.hulls.push(FlatHull::new(polyhedron));
                        self.hulls.len() - 1
                    });
                    solid(FlatKind::Hull(*place), polyhedron.middle);
                }
            },
            // These two are never parts of a compound, so their boxes need no pose.
            Kind::Bin(walls) => {
                for (number, &[low, high]) in (0..).zip(walls.iter()) {
                    push(FlatKind::Box(0.5 * (high - low)), at(0.5 * (low + high)), number, [low, high]);
                }
            }
            Kind::Revolved(profile) => {
                for (number, ends) in (0..).zip(profile.windows(2)) {
                    let corners = |end: &DVec2| [-end.x, end.x].map(|side| DVec3::new(side, side, end.y));
                    let bounds = bounds_of(ends.iter().flat_map(corners));
                    push(FlatKind::Ring([ends[0], ends[1]]), pose, number, bounds);
                }
            }
            Kind::Mesh(mesh) => {
                for (number, corners) in (0..).zip(mesh.triangles()) {
                    let bounds = bounds_of(corners.map(|corner| pose.transform_point(corner)));
                    push(FlatKind::Triangle { corners, skin: mesh.skin() }, pose, number, bounds);
                }
            }
            Kind::Compound(compound) => {
                for (part, (shape, pose)) in (0..).zip(&compound.parts) {
                    self.add(shape, *pose, part);
                }
            }
        }
    }
}

impl FlatHull {
    fn new(solid: &Polyhedron) -> Self {
        Self {
            vertices: solid.vertices.iter().map(|vertex| vertex - solid.middle).collect(),
            faces: solid.faces.iter().map(|face| (face.normal, face.corners.clone())).collect(),
        }
    }
}

/// As [`Shape::is_same`], but also true of equal shapes that are given by a few numbers.
pub fn are_alike(a: &Shape, b: &Shape) -> bool {
    match (&a.0, &b.0) {
        (Kind::Sphere(a), Kind::Sphere(b)) => a == b,
        (Kind::Plane, Kind::Plane) => true,
        (Kind::Bin(a), Kind::Bin(b)) => a == b,
        (Kind::Revolved(a), Kind::Revolved(b)) => Arc::ptr_eq(a, b) || a == b,
        (Kind::Capsule { .. }, Kind::Capsule { .. }) | (Kind::Ellipsoid(_), Kind::Ellipsoid(_)) => {
            a.bounds() == b.bounds()
        }
        (Kind::Frustum { radii, half_length }, Kind::Frustum { radii: others, half_length: other }) => {
            (radii, half_length) == (others, other)
        }
        _ => a.is_same(b),
    }
}

/// The middle of a convex shape other than a ball, in its own frame, and how deep within it that lies, m.
pub fn core(shape: &Shape) -> Option<(DVec3, f64)> {
    let piece = Placed::new(shape, Pose::IDENTITY).convex()?;
    (!matches!(piece.convex, Convex::Ball(_))).then(|| (piece.middle(), -piece.away_to(piece.middle()).1))
}

/// How far a surface's origin moves within the step, m, and the part of its turn that changes the space
/// that it takes up, rad.
pub fn sweep(surface: &Surface) -> [DVec3; 2] {
    let placed = surface.moving(DVec3::ZERO, DVec3::ZERO);
    [placed.travel, placed.turn]
}

/// What to add to a point to look at each periodic image of the surface with this index.
pub fn images(surfaces: &Surfaces, index: usize) -> &[DVec3] {
    surfaces.images(index)
}
