//! Which of a table's numbers are heights, and which are coordinates or labels.

use std::collections::BTreeSet;

use conestep_multibody::DVec3;

use super::points;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Layout {
    /// A grid, whose first row and first column may be labels that mean nothing.
    Grid { has_header: bool, has_index: bool },
    /// A grid whose first row gives x, and whose first column gives y.
    Coordinates,
    /// x, y and z in each row.
    Points,
}

pub(crate) const LAYOUTS: [(&str, Layout); 6] = [
    ("heights", Layout::Grid { has_header: false, has_index: false }),
    ("header", Layout::Grid { has_header: true, has_index: false }),
    ("index", Layout::Grid { has_header: false, has_index: true }),
    ("header_and_index", Layout::Grid { has_header: true, has_index: true }),
    ("coordinates", Layout::Coordinates),
    ("points", Layout::Points),
];

/// A line of numbers stands apart if the step from it to the next is so many times the step after that.
const APART: f64 = 4.0;
/// A table of three columns and more rows than this may as well be a list of points as a strip of ground.
const SHORT_STRIP: usize = 8;

/// The layout of rows of one length, in which gaps are NaN, or why it is in doubt.
///
/// `spells_floats` says that a whole number below the first row is written as `1.0`, and none in the first row is.
pub(super) fn layout(rows: &[Vec<f64>], spells_floats: bool, has_size: bool) -> Result<Layout, String> {
    let width = rows[0].len();
    if width == 3 {
        let list: Vec<DVec3> =
            rows.iter().map(|row| DVec3::from_slice(row)).filter(|it| it.is_finite()).collect();
        let places: BTreeSet<_> = list.iter().map(|it| [it.x, it.y].map(f64::to_bits)).collect();
        let may_be_list = places.len() == list.len() && list.iter().any(|it| it.x != it.y);
        if may_be_list && (!has_size || points::form_a_lattice(list)) {
            return Ok(Layout::Points);
        } else if may_be_list && rows.len() > SHORT_STRIP {
            return Err("its three columns may be x, y and z, or a strip of ground; say which, with layout = \"points\" or \"heights\"".into());
        }
    }
    // The first three rows and columns, without the corner.
    let across: Vec<Vec<f64>> = rows.iter().take(3).map(|row| row[1..].to_vec()).collect();
    let down: Vec<Vec<f64>> =
        (0..width.min(3)).map(|column| rows[1..].iter().map(|row| row[column]).collect()).collect();
    let corner = rows[0][0];
    if corner.is_nan() && is_monotonic(&across[0]) && is_monotonic(&down[0]) {
        if counts(&across[0]) && counts(&down[0]) {
            return Ok(Layout::Grid { has_header: true, has_index: true });
        } else if stands_apart(&across) || stands_apart(&down) {
            return Ok(Layout::Coordinates);
        }
    }
    let has_header = spells_floats && counts(&rows[0]);
    let is_doubtful = |lines: &[Vec<f64>]| {
        let first = [&[corner], &lines[0][..]].concat();
        let are_labels = (first.len() > 3 && is_monotonic(&lines[0])) || (first.len() > 2 && is_even(&first));
        are_labels
            && (stands_apart(lines)
                || (first.len() > 4 && is_even(&lines[0]) && lines.len() > 1 && !is_monotonic(&lines[1])))
    };
    let doubt = match (!has_header && is_doubtful(&across), !has_header && is_doubtful(&down)) {
        (false, false) => return Ok(Layout::Grid { has_header, has_index: false }),
        (true, false) => "row looks like labels or coordinates; leave it out with layout = \"header\"",
        (false, true) => "column looks like labels or coordinates; leave it out with layout = \"index\"",
        (true, true) => "row and column look like x and y; use them with layout = \"coordinates\"",
    };
    Err(format!("its first {doubt}, or say that all are heights with layout = \"heights\""))
}

fn is_monotonic(line: &[f64]) -> bool {
    line.len() > 1 && (line.is_sorted_by(|a, b| a < b) || line.is_sorted_by(|a, b| a > b))
}

/// But for the rounding of printed numbers.
fn is_even(line: &[f64]) -> bool {
    is_monotonic(line)
        && line.windows(2).all(|pair| ((pair[1] - pair[0]) / (line[1] - line[0]) - 1.0).abs() < 0.01)
}

/// From 0 or from 1.
fn counts(line: &[f64]) -> bool {
    line.len() > 1 && [0.0, 1.0].contains(&line[0]) && line.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
}

/// Whether the first of these lines does not belong to the ground that the others describe.
fn stands_apart(lines: &[Vec<f64>]) -> bool {
    let step = |from: usize| -> f64 {
        lines[from].iter().zip(&lines[from + 1]).map(|(a, b)| (a - b).abs()).filter(|it| !it.is_nan()).sum()
    };
    lines.len() > 2 && step(0) > APART * step(1)
}
