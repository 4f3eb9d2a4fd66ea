//! Readers for the files that a scene points to: triangle meshes, height maps and files of grains.
//!
//! They accept what real exporters and spreadsheets write, and refuse what could be read in two ways.

mod collada;
mod columns;
mod files;
mod grains;
mod headings;
mod heights;
mod lammps_data;
mod lammps_dump;
mod mesh;
mod numbers;
mod obj;
mod rows;
mod stl;
mod table;
mod text;
mod units;
pub(crate) mod xml;

use std::io;
use std::path::Path;

pub(crate) use grains::{Namesakes, Share, Wanted, read_grains, read_state};
pub(crate) use heights::{Ground, LAYOUTS, Survey, read_heights};
pub(crate) use mesh::{Mesh, read_mesh};
pub(crate) use numbers::DECIMAL_MARKS;
pub(crate) use text::{NOT_UTF8, read_text};
pub(crate) use units::LENGTH_UNITS;

/// What a scene says of a table, to settle what the file leaves open.
#[derive(Clone, Debug, Default)]
pub(crate) struct Format {
    /// A heading for each column, in place of the file's.
    pub(crate) columns: Option<Vec<String>>,
    pub(crate) decimal_mark: Option<char>,
    /// The number of the file's units of length in a metre.
    pub(crate) per_metre: Option<f64>,
    /// Whether the scene scales the numbers afterwards, and so has seen to their unit.
    pub(crate) is_scaled: bool,
}

impl Default for &Format {
    fn default() -> Self {
        &Format { columns: None, decimal_mark: None, per_metre: None, is_scaled: false }
    }
}

/// What is wrong with a data file, and on which line, counted from 1.
#[derive(Debug)]
pub(crate) struct ReadError {
    pub(crate) line: Option<usize>,
    pub(crate) cause: String,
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
