//! A triangle mesh, in a tree of boxes.

use std::sync::OnceLock;

use conestep_math::{DVec3, MassProperties};

use super::enclosure::Shells;
use super::{BoxTree, Shape, bounds_of};
use crate::ShapeError;

/// A triangle narrower than this share of its length counts as having no area: rounding would
/// decide which way it faces.
const SLIVER: f64 = 1e-10;

/// A triangle's number is its index among those that have an area, in the caller's order.
#[derive(Debug)]
pub(crate) struct Mesh {
    vertices: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    tree: BoxTree,
    skin: f64,
    /// Only a mesh that is known to be closed and wound outwards has them.
    pub(super) mass: Option<MassProperties>,
    pub(super) repairs: Vec<String>,
    /// What [`Shape::solid`] makes of any other, kept for the next body that shares this mesh.
    pub(super) solid: OnceLock<Result<Shape, ShapeError>>,
    /// They are found when they are first needed.
    pub(super) shells: OnceLock<Box<Shells>>,
}

impl Mesh {
    pub(crate) fn new(vertices: Vec<DVec3>, mut triangles: Vec<[u32; 3]>) -> Result<Self, ShapeError> {
        if triangles.len() > i32::MAX as usize {
            return Err(ShapeError::new(
                "mesh",
                format!("has more than the limit of {} triangles", i32::MAX),
            ));
        }
        let sound = |&vertex: &u32| vertices.get(vertex as usize).is_some_and(|vertex| vertex.is_finite());
        if let Some(index) = triangles.iter().position(|triangle| !triangle.iter().all(sound)) {
            return Err(ShapeError::new(
                "mesh",
                format!("triangle {} has a vertex that is missing or not finite", index + 1),
            ));
        }
        let corners = |triangle: &[u32; 3]| triangle.map(|vertex| vertices[vertex as usize]);
        triangles.retain(|triangle| {
            let [a, b, c] = corners(triangle);
            let square = (b - a).cross(c - a).length_squared();
            square.is_normal() && square.sqrt() > SLIVER * a.distance_squared(b).max(a.distance_squared(c))
        });
        if triangles.is_empty() {
            return Err(ShapeError::new("mesh", "has no triangle with an area"));
        }
        let tree = BoxTree::new(&triangles.iter().map(corners).map(bounds_of).collect::<Vec<_>>());
        Ok(Self {
            vertices,
            triangles,
            tree,
            skin: 0.0,
            mass: None,
            repairs: Vec::new(),
            solid: OnceLock::new(),
            shells: OnceLock::new(),
        })
    }

    pub(super) fn of_corners(triangles: impl Iterator<Item = [DVec3; 3]>) -> Result<Self, ShapeError> {
        let corners: Vec<DVec3> = triangles.flatten().collect();
        let triangles =
            (0..(corners.len() / 3) as u32).map(|index| [0, 1, 2].map(|k| 3 * index + k)).collect();
        Self::new(corners, triangles)
    }

    /// Marks the mesh as closed and wound anticlockwise from outside.
    pub(super) fn into_solid(self, mass: MassProperties) -> Self {
        /// The skin is at most this share of the bounding radius, and of the volume over the area.
        const SKIN: [f64; 2] = [0.02, 0.5];
        let radius =
            self.triangles().flatten().map(|corner| corner.distance(mass.center())).fold(0.0, f64::max);
        let skin = (SKIN[0] * radius).min(SKIN[1] * mass.volume() / self.area());
        Self { skin, mass: Some(mass), ..self }
    }

    /// The number of triangles.
    pub(super) fn len(&self) -> usize {
        self.triangles.len()
    }

    pub(super) fn area(&self) -> f64 {
        self.triangles().map(area).sum()
    }

    pub(crate) fn bounds(&self) -> [DVec3; 2] {
        self.tree.bounds()
    }

    pub(crate) fn tree(&self) -> &BoxTree {
        &self.tree
    }

    /// A depth that is surely inside the solid, m. It is zero for a mesh that collides on both sides.
    pub(crate) fn skin(&self) -> f64 {
        self.skin
    }

    #[inline]
    pub(crate) fn triangle(&self, index: u32) -> [DVec3; 3] {
        self.triangles[index as usize].map(|vertex| self.vertices[vertex as usize])
    }

    pub(crate) fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> + Clone {
        (0..self.triangles.len() as u32).map(|index| self.triangle(index))
    }

    /// Visits, with its number, each triangle whose leaf is within `reach` of the point. Returns a
    /// distance that all the others exceed or equal.
    pub(crate) fn visit_near(&self, point: DVec3, reach: f64, mut visit: impl FnMut(u32, [DVec3; 3])) -> f64 {
        self.tree.visit_near(point, reach, |number| visit(number, self.triangle(number)))
    }
}

pub(super) fn area([a, b, c]: [DVec3; 3]) -> f64 {
    0.5 * (b - a).cross(c - a).length()
}
