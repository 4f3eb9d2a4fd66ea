//! Which of a table's numbers are heights, and which are coordinates or labels.

use std::collections::BTreeSet;

use conestep_multibody::DVec3;

use super::points;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Layout {
    /// A grid, whose first row and first column may be labels that mean nothing.
    Grid { has_header: bool, has_index: bool },
    /// A grid whose first row gives x and whose first column gives y, or the other way round.
    Coordinates { is_transposed: bool },
    /// x, y and z in each row.
    Points,
}

pub(crate) const LAYOUTS: [(&str, Layout); 7] = [
    ("heights", Layout::Grid { has_header: false, has_index: false }),
    ("header", Layout::Grid { has_header: true, has_index: false }),
    ("index", Layout::Grid { has_header: false, has_index: true }),
    ("header_and_index", Layout::Grid { has_header: true, has_index: true }),
    ("coordinates", Layout::Coordinates { is_transposed: false }),
    ("transposed_coordinates", Layout::Coordinates { is_transposed: true }),
    ("points", Layout::Points),
];

/// A line of numbers stands apart if the step from it to the next is so many times the step after that.
const APART: f64 = 4.0;
/// A table of three columns and more rows than this may as well be a list of points as a strip of ground.
const SHORT_STRIP: usize = 8;
/// The most columns that a list of points is expected to have, with its numbers, colours and the like.
const WIDEST_LIST: usize = 8;

/// What the text of a table tells, and its numbers do not.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spelling {
    /// Whether some number in the first row, and some below it, ends in `.0`.
    pub(super) has_floats: [bool; 2],
    /// Whether the first row counts the columns from 0, as a header of pandas does.
    pub(super) counts_columns: bool,
    /// Whether the corner's label starts with x, and whether with y. To pandas it names the column below it, but a person
    /// may put x before the row.
    pub(super) corner_names: [bool; 2],
}

/// The layout of rows of one length, in which gaps are NaN, or why it is in doubt.
pub(super) fn layout(rows: &[Vec<f64>], spelling: Spelling, has_size: bool) -> Result<Layout, String> {
    let width = rows[0].len();
    if width == 3 {
        let points_from = |first: usize| -> Vec<DVec3> {
            rows[first..].iter().map(|row| DVec3::from_slice(row)).filter(|it| it.is_finite()).collect()
        };
        let body = points_from(usize::from(spelling.counts_columns));
        let places: BTreeSet<_> = body.iter().map(|it| [it.x, it.y].map(f64::to_bits)).collect();
        let may_be_list = places.len() == body.len() && body.iter().any(|it| it.x != it.y);
        let is_lattice = || {
            points::form_a_lattice(body)
                || (spelling.counts_columns && points::form_a_lattice(points_from(0)))
        };
        if may_be_list && (!has_size || is_lattice()) {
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
    let has_labels = corner.is_nan() && is_monotonic(&across[0]) && is_monotonic(&down[0]);
    let [names_x, names_y] = spelling.corner_names;
    let is_numbered = has_labels && counts(&across[0]) && counts(&down[0]);
    if has_labels && names_x {
        return Err("its corner names x; if the first row gives x, say layout = \"coordinates\", and if the first column does, \"transposed_coordinates\"".into());
    } else if has_labels && (names_y || !is_numbered && (stands_apart(&across) || stands_apart(&down))) {
        return Ok(Layout::Coordinates { is_transposed: false });
    } else if has_unlike_columns(&rows[1..], usize::from(counts(&down[0]))) {
        let grid = if is_numbered { "header_and_index" } else { "heights" };
        return Err(format!(
            "may be a list of points; name its columns, as in columns = [\"id\", \"x\", \"y\", \"z\"], or say that it is a strip of ground with layout = \"{grid}\""
        ));
    } else if is_numbered {
        return Ok(Layout::Grid { has_header: true, has_index: true });
    }
    let has_header = spelling.has_floats == [false, true] && counts(&rows[0]);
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

/// Whether a long, narrow table has different quantities in its columns from the `first` on: two neighbours that are
/// unrelated, as x and y are, and two whose spreads are far apart, as those of y and z are.
fn has_unlike_columns(rows: &[Vec<f64>], first: usize) -> bool {
    /// The least correlation of two neighbouring lines of smooth ground.
    const RELATED: f64 = 0.9;
    let width = rows.first().map_or(0, Vec::len);
    if !(4..=WIDEST_LIST).contains(&width) || rows.len() < SHORT_STRIP.max(2 * width) {
        return false;
    }
    let whole = || rows.iter().filter(|row| row[first..].iter().all(|it| it.is_finite()));
    // Measured from a row of its own, a level column has a spread of exactly 0.
    let Some(origin) = whole().next() else { return false };
    let count = whole().count() as f64;
    let means: Vec<f64> = (0..width)
        .map(|column| whole().map(|row| row[column] - origin[column]).sum::<f64>() / count)
        .collect();
    let deviation = |row: &[f64], column: usize| row[column] - origin[column] - means[column];
    let product = |a: usize, b: usize| whole().map(|row| deviation(row, a) * deviation(row, b)).sum::<f64>();
    let pairs: Vec<[f64; 3]> =
        (first + 1..width).map(|b| [product(b - 1, b - 1), product(b - 1, b), product(b, b)]).collect();
    pairs.iter().any(|&[a, both, b]| both.abs() < RELATED * (a * b).sqrt())
        && pairs.iter().any(|&[a, _, b]| a.max(b) > APART * APART * a.min(b))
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
pub(super) fn counts(line: &[f64]) -> bool {
    line.len() > 1 && [0.0, 1.0].contains(&line[0]) && line.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
}

/// Whether the first of these lines does not belong to the ground that the others describe.
fn stands_apart(lines: &[Vec<f64>]) -> bool {
    let step = |from: usize| -> f64 {
        lines[from].iter().zip(&lines[from + 1]).map(|(a, b)| (a - b).abs()).filter(|it| !it.is_nan()).sum()
    };
    lines.len() > 2 && step(0) > APART * step(1)
}
