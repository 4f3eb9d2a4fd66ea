//! A mesh, in whichever format its file's extension names.

use std::io::Read;
use std::path::Path;

use conestep_multibody::DVec3;
use earcut::Earcut;

use super::{ReadError, collada, files, obj, stl, text};

/// Triangles with no promise about their winding. They are in metres if the file states its unit, and else in its own.
#[derive(Debug, Default)]
pub(crate) struct Mesh {
    pub(crate) vertices: Vec<DVec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

pub(crate) fn read_mesh(path: &Path) -> Result<Mesh, ReadError> {
    let open = || files::open(path, files::most_bytes(files::MESH_BYTES));
    let mesh = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("stl") => {
            let mut bytes = Vec::new();
            open()?.read_to_end(&mut bytes)?;
            stl::parse(&bytes)?
        }
        Some("obj") => obj::parse(open()?)?,
        Some("dae") => collada::parse(&text::read_text(path)?)?,
        _ => {
            return Err(ReadError::new(
                "a mesh must be an STL, OBJ or COLLADA file, with a name that ends in .stl, .obj or .dae",
            ));
        }
    };
    if mesh.triangles.is_empty() {
        return Err(ReadError::new("holds no triangles"));
    }
    Ok(mesh)
}

impl Mesh {
    /// Cuts a face into triangles. It may be concave, and has three or more of the vertices.
    pub(super) fn add_polygon(&mut self, face: &[u32]) {
        let Self { vertices, triangles } = self;
        let from_first = |index: u32| vertices[index as usize] - vertices[face[0] as usize];
        let fan = face[1..].windows(2).map(|edge| [face[0], edge[0], edge[1]]);
        let area_vector = |[_, b, c]: [u32; 3]| from_first(b).cross(from_first(c));
        let normal = fan.clone().map(area_vector).sum::<DVec3>().normalize_or_zero();
        // A fan covers the polygon exactly unless one of its triangles is turned over.
        if fan.clone().all(|triangle| area_vector(triangle).dot(normal) >= 0.0) {
            triangles.extend(fan);
            return;
        }
        let (across, along) = normal.any_orthonormal_pair();
        let outline = face.iter().map(|&index| [from_first(index).dot(across), from_first(index).dot(along)]);
        let mut corners: Vec<usize> = Vec::new();
        Earcut::new().earcut(outline, &[], &mut corners);
        triangles
            .extend(corners.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|corner| face[corner])));
    }
}
