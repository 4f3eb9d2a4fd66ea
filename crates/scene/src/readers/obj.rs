//! Wavefront OBJ: the vertices and faces of all objects and groups, as one mesh.

use std::io::Read;

use conestep_multibody::DVec3;

use super::numbers::Numbers;
use super::text::Text;
use super::{Mesh, ReadError};
use crate::document::excerpt;

/// Statements about looks, grouping, points and lines, none of which adds a surface.
const WITHOUT_SURFACE: &[&str] = &[
    "vt",
    "vn",
    "vp",
    "g",
    "o",
    "s",
    "mg",
    "l",
    "p",
    "usemtl",
    "mtllib",
    "usemap",
    "maplib",
    "lod",
    "bevel",
    "c_interp",
    "d_interp",
    "shadow_obj",
    "trace_obj",
];

pub(super) fn parse(source: impl Read) -> Result<Mesh, ReadError> {
    let mut lines = Text::new(source)?.lines(u64::MAX);
    let (mut line, mut continuation) = (String::new(), String::new());
    let mut polygons = Polygons::default();
    while lines.read(&mut line)? {
        let number = lines.number();
        line.truncate(line.find('#').unwrap_or(line.len()));
        while let Some(head) = line.trim_end().strip_suffix('\\')
            && lines.read(&mut continuation)?
        {
            line.truncate(head.len());
            line.extend([" ", continuation.split('#').next().unwrap_or_default()]);
        }
        polygons.take_statement(&line, number).map_err(|cause| ReadError::at(number, cause))?;
    }
    polygons.into_mesh()
}

#[derive(Default)]
struct Polygons {
    vertices: Vec<DVec3>,
    /// The vertex indices of all faces, one face after another, counted from 0.
    corners: Vec<u32>,
    /// For each face, its line and how many corners it has.
    faces: Vec<(usize, usize)>,
    numbers: Numbers,
}

impl Polygons {
    fn take_statement(&mut self, statement: &str, line: usize) -> Result<(), String> {
        let mut words = statement.split_whitespace();
        match words.next() {
            // A weight or a colour may follow the coordinates.
            Some("v") => self.vertices.push(self.numbers.point(&mut words)?),
            Some("f") => {
                let before = self.corners.len();
                for word in words {
                    self.corners.push(self.vertex_index(word)?);
                }
                match self.corners.len() - before {
                    count @ 3.. => self.faces.push((line, count)),
                    count => {
                        return Err(format!("a face needs at least 3 vertices, but this one has {count}"));
                    }
                }
            }
            Some("cstype" | "surf" | "curv") => {
                return Err("free-form curves and surfaces cannot be read; export polygons".to_owned());
            }
            Some(word) if !WITHOUT_SURFACE.contains(&word) => {
                return Err(format!("`{}` is not an OBJ statement", excerpt(word)));
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads `vertex/texture/normal`. Vertices count from 1, or from -1 backwards from the latest.
    fn vertex_index(&self, word: &str) -> Result<u32, String> {
        let index = match word.split('/').next().and_then(|number| number.parse::<i64>().ok()) {
            Some(number @ 1..) => number - 1,
            Some(number @ ..=-1) => self.vertices.len() as i64 + number,
            _ => return Err(format!("`{}` is not a vertex number; they count from 1", excerpt(word))),
        };
        u32::try_from(index)
            .map_err(|_| format!("`{}` refers to a vertex that does not exist", excerpt(word)))
    }

    /// Faces are cut up last, since a face may come before its vertices.
    fn into_mesh(self) -> Result<Mesh, ReadError> {
        let mut mesh = Mesh { vertices: self.vertices, triangles: Vec::new() };
        let mut rest = &self.corners[..];
        for (line, count) in self.faces {
            let face;
            (face, rest) = rest.split_at(count);
            let held = mesh.vertices.len();
            if let Some(&index) = face.iter().find(|&&index| index as usize >= held) {
                let number = u64::from(index) + 1;
                return Err(ReadError::at(
                    line,
                    format!("the face uses vertex {number}, but the file has {held}"),
                ));
            }
            mesh.add_polygon(face);
        }
        Ok(mesh)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn area(text: &str) -> f64 {
        let mesh = parse(text.as_bytes()).unwrap();
        let corners =
            mesh.triangles.iter().map(|triangle| triangle.map(|index| mesh.vertices[index as usize]));
        corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
    }

    #[test]
    fn a_concave_face_keeps_its_notch_from_any_first_corner() {
        let upright_u = "v 0 7 0\nv 3 7 0\nv 3 7 2\nv 2 7 2\nv 2 7 1\nv 1 7 1\nv 1 7 2\nv 0 7 2\n";
        for first in 0..8 {
            let face: String = (0..8).map(|corner| format!(" {}", (first + corner) % 8 + 1)).collect();
            assert_eq!(area(&format!("{upright_u}f{face}")), 5.0, "f{face}");
        }
    }

    #[test]
    fn negative_indices_count_back_from_the_latest_vertex() {
        let text = "o a\r\nv 0 0 0\r\nv 1 0 0\r\nv 0 1 0 # top\r\nvn 0 0 1\r\nf -3//1 -2//1 -1//1\r\n\
                    g b\r\nv 0 0 4 0.5 0.5 0.5\r\nf 1/1/1 \\\r\n 2/1/1 -1/1/1\r\n";
        assert_eq!(parse(text.as_bytes()).unwrap().triangles, [[0, 1, 2], [0, 1, 3]]);
        assert_eq!(area(text), 2.5);
    }

    #[test]
    fn faults_are_named_by_their_line() {
        for (statement, cause) in [
            ("f 1 2 4", "uses vertex 4, but the file has 3"),
            ("f 0 1 2", "count from 1"),
            ("f -4 1 2", "does not exist"),
            ("f 1 2", "at least 3"),
            ("v 1 2", "three coordinates"),
            ("v 1 2 nan", "finite"),
            ("cstype bspline", "free-form"),
            ("<html>", "not an OBJ statement"),
        ] {
            let error = parse(format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{statement}\n").as_bytes()).unwrap_err();
            assert!(error.line == Some(4) && error.cause.contains(cause), "{statement}: {error:?}");
        }
    }
}
