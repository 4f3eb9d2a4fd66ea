//! A height map that is a table, as a spreadsheet or a script saves it.

use conestep_multibody::DVec3;

use super::labels::{self, Layout, Spelling};
use super::{Ground, Survey, gaps, most_heights, points, too_many};
use crate::readers::headings::{Column, Headings, POSITION, check_width, is_numbering, width_named_by};
use crate::readers::numbers::Numbers;
use crate::readers::rows::{Row, Rows};
use crate::readers::text::Text;
use crate::readers::{ReadError, units};

/// What a grid's corner may call x and y.
const AXES: [[&str; 4]; 2] = [["x", "e", "east", "easting"], ["y", "n", "north", "northing"]];

pub(super) fn parse(
    text: Text<'_>,
    survey: Survey<'_>,
    remarks: &mut Vec<String>,
) -> Result<Ground, ReadError> {
    let (mut rows, format) = (Rows::new(text), survey.format);
    let (mut sheet, separator) = (Sheet::new(survey), rows.separator);
    let mut headings = format.columns.as_ref().map(|names| Headings::new(names, format.per_metre));
    let (mut above, mut doubt_of_unit) = (Above::default(), None);
    let assumes_metres = loop {
        let Some(row) = rows.read()? else { return Err(ReadError::new("holds no rows of heights")) };
        if is_data(&row, survey.layout) {
            let labels = row.filled().strip_prefix(&[""]).unwrap_or(row.filled());
            sheet.spelling.counts_columns =
                labels.first() == Some(&"0") && is_numbering(labels.iter().copied());
            let corner = units::words(row.cell(0)).next().unwrap_or_default();
            sheet.spelling.corner_names = AXES.map(|names| names.contains(&&*corner));
            let Some(mut headings) = headings.take() else {
                sheet.add(&row)?;
                break format.per_metre.is_none();
            };
            let at_header = |cause| ReadError::at(above.title.map_or(row.line, |(line, _)| line), cause);
            let columns =
                headings.take(&POSITION).and_then(|it| it.ok_or("`columns` lacks x, y or z".into()));
            sheet.named = Some((columns.map_err(at_header)?, headings.widths()));
            remarks.extend(headings.passed_over());
            sheet.add(&row)?;
            break headings.assumes_metres().map_err(at_header)?;
        }
        let own = Headings::of_row(&row, separator, format.per_metre).filter(|_| format.columns.is_none());
        // A comment that mentions x, y and z may well stand above a grid.
        let own = own.filter(|it| !row.is_comment() || it.widths()[0] <= 4);
        match own.or_else(|| headings.as_ref()?.with_units(&row)) {
            Some(own) if survey.layout.is_none_or(|it| it == Layout::Points) => headings = Some(own),
            _ => doubt_of_unit = doubt_of_unit.or_else(|| units::doubt(&row)),
        }
        above.add(&row);
    };
    while let Some(row) = rows.read()? {
        match row.is_comment() {
            true => doubt_of_unit = doubt_of_unit.or_else(|| units::doubt(&row)),
            false => sheet.add(&row)?,
        }
    }
    if let Some(doubt) = doubt_of_unit.filter(|_| assumes_metres && !format.is_scaled) {
        return Err(doubt);
    }
    sheet.numbers.check(separator).map_err(ReadError::new)?;
    sheet.into_ground(above, remarks)
}

/// What stands above the table, each as its line and its number of words or cells.
#[derive(Clone, Copy, Default)]
struct Above {
    /// The last title.
    title: Option<(usize, usize)>,
    /// The last comment that looks like names of coordinates.
    names: Option<(usize, usize)>,
}

impl Above {
    fn add(&mut self, row: &Row<'_>) {
        if row.is_comment() {
            self.names =
                width_named_by(row).filter(|&width| width > 0).map(|it| (row.line, it)).or(self.names);
        } else if !row.filled().is_empty() {
            self.title = Some((row.line, row.filled().len()));
        }
    }

    /// The line of a title with a word over each column. R puts none over an index.
    fn header(self, width: usize, has_index: bool) -> Option<usize> {
        self.title.filter(|it| it.1 == width || (has_index && it.1 + 1 == width)).map(|it| it.0)
    }
}

/// Whether a row is the first of the table, and no title. Its corner may be a label.
fn is_data(row: &Row<'_>, layout: Option<Layout>) -> bool {
    let is_value = |cell: &&str| gaps::is_gap(cell) || Numbers::is_number(cell);
    let Some((corner, others)) = row.filled().split_first().filter(|_| !row.is_comment()) else {
        return false;
    };
    let has_numbers = others.iter().any(|cell| Numbers::is_number(cell));
    match Numbers::is_number(corner) {
        true => has_numbers || others.iter().all(is_value),
        false => {
            has_numbers
                && others.iter().all(is_value)
                && (others.len() > 1 || layout.is_some() || is_value(corner))
        }
    }
}

/// The table's numbers, in which gaps are NaN.
struct Sheet<'a> {
    survey: Survey<'a>,
    numbers: Numbers,
    /// If a header names x, y and z: those columns, and its widths.
    named: Option<([Column; 3], [usize; 2])>,
    /// The rows under such a header, each with its line.
    list: Vec<(DVec3, usize)>,
    width: usize,
    rows: Vec<Vec<f64>>,
    lines: Vec<usize>,
    /// The lines of the rows of bare separators since the last row with numbers. At the end they mean nothing.
    empty: Vec<usize>,
    spelling: Spelling,
    most: usize,
}

impl<'a> Sheet<'a> {
    fn new(survey: Survey<'a>) -> Self {
        let (named, list, width, rows, lines, empty, spelling) = Default::default();
        let numbers = Numbers::with_mark(survey.format.decimal_mark);
        Self { survey, numbers, named, list, width, rows, lines, empty, spelling, most: most_heights() }
    }

    fn add(&mut self, row: &Row<'_>) -> Result<(), ReadError> {
        // Three numbers in a row may be one point.
        let count = (self.rows.len() + self.empty.len()) * if self.width == 3 { 1 } else { self.width };
        if count.max(self.list.len()) > self.most {
            return Err(row.error(too_many(self.most)));
        } else if row.filled().is_empty() {
            self.empty.extend((row.cells.len() > 1 && self.named.is_none()).then_some(row.line));
        } else if let Some((columns, widths)) = self.named {
            check_width(&row.cells, widths).map_err(|cause| row.error(cause))?;
            let [x, y, z] = columns.map(|it| match row.cell(it.index) {
                cell if gaps::is_gap(cell) => Ok(f64::NAN),
                cell => it.parse(cell, &mut self.numbers).map_err(|cause| row.error(cause)),
            });
            self.list.push((DVec3::new(x?, y?, z?), row.line));
        } else {
            self.add_heights(row)?;
        }
        Ok(())
    }

    fn add_heights(&mut self, row: &Row<'_>) -> Result<(), ReadError> {
        let filled = row.filled().len();
        if self.rows.is_empty() {
            self.width = filled;
        } else if filled > self.width || row.cells.len() < self.width {
            return Err(row.error(format!("has {filled} heights, but the first row has {}", self.width)));
        }
        for line in self.empty.drain(..) {
            self.rows.push(vec![f64::NAN; self.width]);
            self.lines.push(line);
        }
        let is_first = self.rows.is_empty();
        let has_index = matches!(self.survey.layout, Some(Layout::Grid { has_index: true, .. }));
        let height = |(&cell, column): (&&str, usize)| {
            let is_label = column == 1 && (has_index || (is_first && cell.starts_with(char::is_alphabetic)));
            self.spelling.has_floats[usize::from(!is_first)] |= cell.ends_with(".0") || cell.ends_with(",0");
            match is_label || gaps::is_gap(cell) {
                true => Ok(f64::NAN),
                false => {
                    self.numbers.parse(cell).map_err(|cause| row.error(format!("column {column}: {cause}")))
                }
            }
        };
        let heights = row.cells[..self.width].iter().zip(1..).map(height).collect::<Result<_, _>>()?;
        self.rows.push(heights);
        self.lines.push(row.line);
        Ok(())
    }

    /// Without a `layout` in the scene, or a header that names x, y and z.
    fn find_layout(&self, above: Above) -> Result<Layout, ReadError> {
        let is_indexed = labels::counts(&self.rows.iter().map(|row| row[0]).collect::<Vec<_>>());
        if let Some(line) = above.header(self.width, is_indexed) {
            let layout = if is_indexed { "header_and_index" } else { "header" };
            let cause = format!(
                "is a header that does not name x, y and z; leave it out with layout = \"{layout}\", or name the `columns` of a list of points"
            );
            return Err(ReadError::at(line, cause));
        }
        let layout = labels::layout(&self.rows, self.spelling, self.survey.has_size)
            .map_err(|cause| ReadError::at(self.lines[0], cause))?;
        match above.names.filter(|it| it.1 == self.width && layout == Layout::Points) {
            Some((line, _)) => Err(ReadError::at(
                line,
                "may name the columns, but not as x, y and z; `columns` gives their order, as in columns = [\"y\", \"x\", \"z\"]",
            )),
            None => Ok(layout),
        }
    }

    fn into_ground(self, above: Above, remarks: &mut Vec<String>) -> Result<Ground, ReadError> {
        let (survey, per_metre) = (self.survey, self.survey.format.per_metre.unwrap_or(1.0));
        let counts_columns = self.spelling.counts_columns;
        let mut of_list =
            |list, per_metre| points::of_list(list, per_metre, counts_columns, survey.fills_gaps, remarks);
        if let Some((columns, _)) = self.named {
            return of_list(self.list, columns.map(|it| it.per_unit).into());
        }
        let layout = survey.layout.map_or_else(|| self.find_layout(above), Ok)?;
        let Self { mut rows, mut lines, width, .. } = self;
        let (has_header, has_index) = match layout {
            Layout::Points if width != 3 => {
                return Err(ReadError::at(
                    lines[0],
                    format!("has {width} columns; `columns` says which are x, y and z"),
                ));
            }
            Layout::Points => {
                let list = rows.into_iter().map(|row| DVec3::from_slice(&row)).zip(lines).collect();
                return of_list(list, DVec3::splat(per_metre));
            }
            Layout::Grid { has_header, has_index } => {
                (has_header && above.header(width, has_index && !counts_columns).is_none(), has_index)
            }
            Layout::Coordinates { .. } => (true, true),
        };
        let header = has_header.then(|| (rows.remove(0), lines.remove(0)));
        let index: Vec<f64> = rows.iter_mut().filter(|_| has_index).map(|row| row.remove(0)).collect();
        gaps::mark_stand_ins(&mut rows);
        gaps::settle(&mut rows, &lines, survey.fills_gaps)?;
        rows.iter_mut().flatten().for_each(|height| *height /= per_metre);
        let (Some((header, line)), Layout::Coordinates { is_transposed }) = (header, layout) else {
            return Ok(Ground::Grid(rows, None));
        };
        if header[1..].iter().chain(&index).any(|it| it.is_nan()) {
            return Err(ReadError::at(
                line,
                "a coordinate is missing from the first row or the first column",
            ));
        }
        let point = |across: f64, down: f64, z: f64| {
            let [x, y] = if is_transposed { [down, across] } else { [across, down] };
            DVec3::new(x / per_metre, y / per_metre, z)
        };
        let list = rows.iter().zip(index).flat_map(|(row, down)| {
            row.iter().zip(&header[1..]).map(move |(&z, &across)| point(across, down, z))
        });
        points::ground(list.collect())
    }
}
