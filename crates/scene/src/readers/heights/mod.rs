//! A height map: a grid of numbers, an Esri ASCII grid, or a list of points.

mod esri;
mod gaps;
mod labels;
mod points;
mod sheet;

use std::io::Read;
use std::path::Path;

use conestep_multibody::{DVec3, Shape};

pub(crate) use self::labels::LAYOUTS;
use self::labels::Layout;
use super::text::Text;
use super::{Format, Mesh, ReadError, files};

/// The memory that a height takes as a part of a terrain's mesh.
const HEIGHT_BYTES: u64 = 400;

/// What a scene says of its height map.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Survey<'a> {
    pub(crate) format: &'a Format,
    pub(crate) layout: Option<Layout>,
    pub(crate) has_size: bool,
    pub(crate) fills_gaps: bool,
}

/// In metres, as far as the file and the scene tell its unit.
#[derive(Debug)]
pub(crate) enum Ground {
    /// Rows as on a map, and the least and the greatest corner if the file gives its coordinates. Their z is 0.
    Grid(Vec<Vec<f64>>, Option<[DVec3; 2]>),
    /// Triangles between points that form no even grid.
    Scattered(Mesh),
}

impl Ground {
    /// The least and the greatest corner, if the file gives coordinates.
    pub(crate) fn bounds(&self) -> Option<[DVec3; 2]> {
        let widen = |[low, high]: [DVec3; 2], point: DVec3| [low.min(point), high.max(point)];
        let empty = [DVec3::INFINITY, DVec3::NEG_INFINITY];
        match self {
            Self::Grid(rows, corners) => {
                let [low, high] = (*corners)?;
                Some(rows.iter().flatten().flat_map(|&z| [low.with_z(z), high.with_z(z)]).fold(empty, widen))
            }
            Self::Scattered(mesh) => Some(mesh.vertices.iter().copied().fold(empty, widen)),
        }
    }
}

/// Also returns remarks on what the file's author may not expect.
pub(crate) fn read_heights(path: &Path, survey: Survey<'_>) -> Result<(Ground, Vec<String>), ReadError> {
    parse(files::open(path, files::most_bytes(1))?, survey)
}

pub(super) fn parse(source: impl Read, survey: Survey<'_>) -> Result<(Ground, Vec<String>), ReadError> {
    let (text, mut remarks) = (Text::new(source)?, Vec::new());
    let ground = match esri::is_one(&text.start) {
        true => esri::parse(text, survey)?,
        false => sheet::parse(text, survey, &mut remarks)?,
    };
    Ok((ground, remarks))
}

/// The most heights that can be taken here.
fn most_heights() -> usize {
    crate::memory::available()
        .map_or(Shape::MOST_HEIGHTS, |bytes| Shape::MOST_HEIGHTS.min((bytes / HEIGHT_BYTES) as usize))
}

fn too_many(most: usize) -> String {
    let reason =
        if most < Shape::MOST_HEIGHTS { "that fit in the available memory" } else { "that are the limit" };
    format!("has more than the {most} heights {reason}")
}

#[cfg(test)]
mod tests;
