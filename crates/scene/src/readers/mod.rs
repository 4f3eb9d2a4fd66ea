//! Readers for the files that a scene points to: triangle meshes, height maps and files of grains.
//!
//! They accept what real exporters and spreadsheets write, and refuse what could be read in two ways.

mod cells;
mod columns;
mod files;
mod grains;
mod heights;
mod lammps_data;
mod lammps_dump;
mod obj;
mod stl;
mod table;
mod text;
mod units;

use std::io::{self, Read};
use std::path::Path;

use conestep_multibody::DVec3;

pub(crate) use grains::{Namesakes, Share, Wanted, read_grains, read_state};
pub(crate) use heights::read_heights;
use text::decode;
pub(crate) use text::read_text;
pub(crate) use units::LENGTH_UNITS;

/// What is wrong with a data file, and on which line, counted from 1.
#[derive(Debug)]
pub(crate) struct ReadError {
    line: Option<usize>,
    cause: String,
}

impl ReadError {
    fn new(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line: Some(line), cause: cause.into() }
    }

    pub(crate) fn describe(&self, path: &Path) -> String {
        match self.line {
            Some(line) => format!("{}:{line}: {}", path.display(), self.cause),
            None => format!("{}: {}", path.display(), self.cause),
        }
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::new(format!("cannot be read: {error}"))
    }
}

/// Triangles in the file's own units, with no promise about their winding.
#[derive(Debug, Default)]
pub(crate) struct Mesh {
    pub(crate) vertices: Vec<DVec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

/// Reads an STL or OBJ file, as its extension says.
pub(crate) fn read_mesh(path: &Path) -> Result<Mesh, ReadError> {
    let extension = path.extension().unwrap_or_default();
    let mesh = if extension.eq_ignore_ascii_case("stl") {
        let mut bytes = Vec::new();
        files::open(path, files::WHOLE_FILE_BYTES)?.read_to_end(&mut bytes)?;
        stl::parse(&bytes)?
    } else if extension.eq_ignore_ascii_case("obj") {
        obj::parse(files::open(path, files::WHOLE_FILE_BYTES)?)?
    } else {
        return Err(ReadError::new(
            "a mesh must be an STL or OBJ file, with a name that ends in .stl or .obj",
        ));
    };
    if mesh.triangles.is_empty() {
        return Err(ReadError::new("holds no triangles"));
    }
    if u32::try_from(mesh.vertices.len()).is_err() {
        return Err(ReadError::new(format!("holds more than {} vertices", u32::MAX)));
    }
    Ok(mesh)
}
