//! A convex solid with flat faces: a box, or a hull.

use conestep_math::{DVec3, MassProperties};

use super::bounds_of;
use super::moments::Moments;

#[derive(Debug)]
pub(crate) struct Polyhedron {
    pub(crate) vertices: Vec<DVec3>,
    pub(crate) faces: Vec<Face>,
    /// Set for a box about the origin. Bit `k` of a vertex's index then says that it is on the positive
    /// side of axis `k`, and faces `2k` and `2k + 1` look down and up that axis.
    pub(crate) half_size: Option<DVec3>,
    /// The centre of mass, which is well inside.
    pub(crate) middle: DVec3,
    /// Of the ball about `middle` that holds the vertices.
    pub(crate) radius: f64,
    /// The faces that meet at each vertex.
    pub(crate) faces_at: Vec<Vec<u32>>,
    /// The vertices that share an edge with each vertex.
    pub(crate) neighbours: Vec<Vec<u32>>,
    /// Those edges, in the same order.
    pub(crate) edges_at: Vec<Vec<Edge>>,
    pub(super) mass: MassProperties,
    pub(super) bounds: [DVec3; 2],
    pub(super) repairs: Vec<String>,
}

/// An edge, as it leaves a vertex.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    /// Of unit length.
    pub(crate) direction: DVec3,
    /// The vertex that it leads to.
    pub(crate) end: u32,
    /// The two faces that meet along it.
    pub(crate) faces: [u32; 2],
}

/// A convex polygon, flat to about a millionth of the solid's size.
#[derive(Debug)]
pub(crate) struct Face {
    /// Unit and outward.
    pub(crate) normal: DVec3,
    /// The face is where `normal · point` equals this.
    pub(crate) level: f64,
    /// Anticlockwise from outside.
    pub(crate) corners: Vec<u32>,
}

impl Polyhedron {
    pub(super) fn new(vertices: Vec<DVec3>, faces: Vec<Face>) -> Self {
        let bounds = bounds_of(vertices.iter().copied());
        let origin = 0.5 * (bounds[0] + bounds[1]);
        let mass = Moments::within(fans(&vertices, &faces), origin).properties(origin);
        Self::with_mass(vertices, faces, mass)
    }

    pub(super) fn cuboid(half: DVec3) -> Self {
        const CORNERS: [[u32; 4]; 6] =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let sign = |bit: usize| if bit & 1 == 1 { 1.0 } else { -1.0 };
        let vertices = (0..8).map(|index| half * DVec3::new(sign(index), sign(index >> 1), sign(index >> 2)));
        let faces = CORNERS.iter().enumerate().map(|(index, corners)| Face {
            normal: DVec3::AXES[index / 2] * sign(index),
            level: half[index / 2],
            corners: corners.to_vec(),
        });
        let mass = super::mass::symmetric(8.0 * half.element_product(), 0.0, half * half / 3.0);
        Self { half_size: Some(half), ..Self::with_mass(vertices.collect(), faces.collect(), mass) }
    }

    fn with_mass(vertices: Vec<DVec3>, faces: Vec<Face>, mass: MassProperties) -> Self {
        let mut faces_at = vec![Vec::new(); vertices.len()];
        let mut neighbours = faces_at.clone();
        for (index, face) in (0..).zip(&faces) {
            for (&corner, &next) in face.corners.iter().zip(face.corners.iter().cycle().skip(1)) {
                faces_at[corner as usize].push(index);
                neighbours[corner as usize].push(next);
            }
        }
        let edges_from = |vertex: usize| {
            let edge = |(&end, &face): (&u32, &u32)| {
                let back = neighbours[end as usize].iter().position(|&it: &u32| it as usize == vertex);
                let direction = (vertices[end as usize] - vertices[vertex]).normalize();
                Edge { direction, end, faces: [face, back.map_or(face, |back| faces_at[end as usize][back])] }
            };
            neighbours[vertex].iter().zip(&faces_at[vertex]).map(edge).collect()
        };
        let edges_at = (0..vertices.len()).map(edges_from).collect();
        let (middle, bounds) = (mass.center(), bounds_of(vertices.iter().copied()));
        let radius = vertices.iter().map(|vertex| vertex.distance(middle)).fold(0.0, f64::max);
        Self {
            vertices,
            faces,
            half_size: None,
            middle,
            radius,
            faces_at,
            neighbours,
            edges_at,
            mass,
            bounds,
            repairs: Vec::new(),
        }
    }

    /// The faces cut into triangles, wound anticlockwise from outside.
    pub(super) fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        fans(&self.vertices, &self.faces)
    }
}

fn fans(vertices: &[DVec3], faces: &[Face]) -> impl Iterator<Item = [DVec3; 3]> {
    faces.iter().flat_map(move |Face { corners, .. }| {
        (corners[1..].windows(2))
            .map(move |edge| [corners[0], edge[0], edge[1]].map(|corner| vertices[corner as usize]))
    })
}
