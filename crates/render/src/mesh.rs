//! Triangles that are ready to be lit.

use std::collections::HashMap;

use conestep_math::DVec3;
use conestep_math::glam::Vec3;

/// Faces that meet at a greater angle than that of this cosine, 35°, have an edge between them. Others are parts of
/// one curved face.
const CREASE: f32 = 0.82;
/// A point with more faces, such as the middle of a disc, is not smoothed: that would cost their number squared.
const MOST_FACES: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Mesh {
    /// The place that the points are measured from, m. Single precision serves only near it.
    pub(crate) origin: DVec3,
    pub(crate) points: Vec<Vec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
    /// At each triangle's corners, towards either of its sides.
    pub(crate) normals: Vec<[Vec3; 3]>,
    /// The creases and the rims.
    pub(crate) edges: Vec<[u32; 2]>,
    /// Of the ball about the origin that holds it.
    pub(crate) radius: f32,
}

impl Mesh {
    /// Corners that are the same in single precision are joined. No winding is counted on.
    pub(crate) fn new(corners: impl Iterator<Item = [DVec3; 3]>, origin: DVec3) -> Self {
        let (mut mesh, mut numbers, mut faces) =
            (Self { origin, ..Self::default() }, HashMap::new(), Vec::new());
        for corners in corners.map(|corners| corners.map(|corner| (corner - origin).as_vec3() + 0.0)) {
            let [a, b, c] = corners.map(|corner| corner.as_dvec3());
            let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
            mesh.triangles.push(corners.map(|point| {
                *numbers.entry(point.to_array().map(f32::to_bits)).or_insert_with(|| {
                    mesh.points.push(point);
                    mesh.points.len() as u32 - 1
                })
            }));
            faces.push((normal.as_vec3(), (b - a).cross(c - a).length()));
        }
        mesh.radius = mesh.points.iter().map(|point| point.length()).fold(0.0, f32::max);
        mesh.smooth(&faces);
        mesh.find_edges(&faces);
        mesh
    }

    /// Each face has its normal and twice its area.
    fn smooth(&mut self, faces: &[(Vec3, f64)]) {
        let mut around = vec![Vec::new(); self.points.len()];
        for (corners, face) in self.triangles.iter().zip(faces) {
            corners.iter().for_each(|&corner| around[corner as usize].push(*face));
        }
        let at = |corner: u32, own: Vec3| {
            let others = Some(&around[corner as usize]).filter(|others| others.len() <= MOST_FACES);
            let alike = others.into_iter().flatten().filter(|(other, _)| other.dot(own).abs() >= CREASE);
            let sum: DVec3 =
                alike.map(|(other, area)| (other * other.dot(own).signum()).as_dvec3() * area).sum();
            sum.try_normalize().map_or(own, |normal| normal.as_vec3())
        };
        self.normals = self
            .triangles
            .iter()
            .zip(faces)
            .map(|(corners, face)| corners.map(|it| at(it, face.0)))
            .collect();
    }

    fn find_edges(&mut self, faces: &[(Vec3, f64)]) {
        let sides = self.triangles.iter().zip(faces).flat_map(|(&[a, b, c], face)| {
            [(a, b), (b, c), (c, a)].map(|(from, to)| ([from.min(to), from.max(to)], face.0))
        });
        let mut sides: Vec<([u32; 2], Vec3)> = sides.collect();
        sides.sort_by_key(|side| side.0);
        let is_smooth = |sides: &[([u32; 2], Vec3)]| matches!(sides, [a, b] if a.1.dot(b.1).abs() >= CREASE);
        self.edges =
            sides.chunk_by(|a, b| a.0 == b.0).filter(|it| !is_smooth(it)).map(|it| it[0].0).collect();
    }
}

#[cfg(test)]
mod tests {
    use conestep_multibody::Shape;

    use super::*;

    #[test]
    fn a_cylinder_is_round_at_its_side_and_has_edges_only_at_its_rims() {
        let mesh = Mesh::new(Shape::cylinder(1.0, 2.0).unwrap().facets(0.0, 24).into_iter(), DVec3::ZERO);
        assert_eq!(mesh.edges.len(), 2 * 24);
        for (corners, normals) in mesh.triangles.iter().zip(&mesh.normals) {
            let (outwards, normal) = (mesh.points[corners[0] as usize].with_z(0.0), normals[0]);
            assert!(normal.z.abs() > 0.9999 || normal.dot(outwards).abs() > 0.998, "{normal} at {outwards}");
        }
    }
}
