//! A height map that is a table, as a spreadsheet or a script saves it.

use conestep_multibody::DVec3;

use super::labels::{self, Layout};
use super::{Ground, Survey, gaps, most_heights, points, too_many};
use crate::readers::headings::{Column, Headings, POSITION, check_width};
use crate::readers::numbers::Numbers;
use crate::readers::rows::{Row, Rows};
use crate::readers::text::Text;
use crate::readers::{ReadError, units};

pub(super) fn parse(
    text: Text<'_>,
    survey: Survey<'_>,
    remarks: &mut Vec<String>,
) -> Result<Ground, ReadError> {
    let (mut rows, format) = (Rows::new(text), survey.format);
    let (mut sheet, separator) = (Sheet::new(survey), rows.separator);
    let mut headings = format.columns.as_ref().map(|names| Headings::new(names, format.per_metre));
    // The line and the number of cells of the last title.
    let (mut title, mut doubt_of_unit) = (None, None);
    let assumes_metres = loop {
        let Some(row) = rows.read()? else { return Err(ReadError::new("holds no rows of heights")) };
        if is_data(&row, survey.layout) {
            let Some(mut headings) = headings.take() else {
                sheet.add(&row)?;
                break format.per_metre.is_none();
            };
            let at_header = |cause| ReadError::at(title.map_or(row.line, |(line, _)| line), cause);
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
        title = Some((row.line, row.filled().len())).filter(|it| it.1 > 0 && !row.is_comment()).or(title);
    };
    if let Some(doubt) = doubt_of_unit.filter(|_| assumes_metres && !format.is_scaled) {
        return Err(doubt);
    }
    while let Some(row) = rows.read()? {
        if !row.is_comment() {
            sheet.add(&row)?;
        }
    }
    sheet.numbers.check(separator).map_err(ReadError::new)?;
    let header_line = title.filter(|title| title.1 == sheet.width).map(|title| title.0);
    sheet.into_ground(header_line)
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
    points: Vec<DVec3>,
    width: usize,
    rows: Vec<Vec<f64>>,
    lines: Vec<usize>,
    /// The lines of the rows of bare separators since the last row with numbers. At the end they mean nothing.
    empty: Vec<usize>,
    /// Whether some number in the first row, and some below it, ends in `.0`.
    spells_floats: [bool; 2],
    most: usize,
}

impl<'a> Sheet<'a> {
    fn new(survey: Survey<'a>) -> Self {
        let (named, points, width, rows, lines, empty, spells_floats) = Default::default();
        let numbers = Numbers::with_mark(survey.format.decimal_mark);
        Self {
            survey,
            numbers,
            named,
            points,
            width,
            rows,
            lines,
            empty,
            spells_floats,
            most: most_heights(),
        }
    }

    fn add(&mut self, row: &Row<'_>) -> Result<(), ReadError> {
        // Three numbers in a row may be one point.
        let count = (self.rows.len() + self.empty.len()) * if self.width == 3 { 1 } else { self.width };
        if count.max(self.points.len()) > self.most {
            return Err(row.error(too_many(self.most)));
        } else if row.filled().is_empty() {
            self.empty.extend((row.cells.len() > 1 && self.named.is_none()).then_some(row.line));
        } else if let Some((columns, widths)) = self.named {
            check_width(&row.cells, widths).map_err(|cause| row.error(cause))?;
            let [x, y, z] =
                columns.map(|it| it.read(&row.cells, &mut self.numbers).map_err(|cause| row.error(cause)));
            if !(self.survey.fills_gaps && gaps::is_gap(row.cell(columns[2].index))) {
                self.points.push(DVec3::new(x?, y?, z?));
            }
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
            self.spells_floats[usize::from(!is_first)] |= cell.ends_with(".0") || cell.ends_with(",0");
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

    /// `header_line` is that of a title with a word over each column.
    fn into_ground(self, header_line: Option<usize>) -> Result<Ground, ReadError> {
        let Self { survey, mut rows, mut lines, width, .. } = self;
        if self.named.is_some() {
            return points::ground(self.points);
        }
        let layout = match (survey.layout, header_line) {
            (Some(layout), _) => layout,
            (None, None) => labels::layout(&rows, self.spells_floats == [false, true], survey.has_size)
                .map_err(|cause| ReadError::at(lines[0], cause))?,
            (None, Some(line)) => {
                let cause = "is a header that does not name x, y and z; leave it out with layout = \"header\", or name the `columns` of a list of points";
                return Err(ReadError::at(line, cause));
            }
        };
        let in_metres = |value: f64| value / survey.format.per_metre.unwrap_or(1.0);
        let (has_header, has_index) = match layout {
            Layout::Points if width != 3 => {
                return Err(ReadError::at(
                    lines[0],
                    format!("has {width} columns; `columns` says which are x, y and z"),
                ));
            }
            Layout::Points => {
                let list = rows.iter().map(|row| DVec3::from_slice(row).map(in_metres)).zip(lines);
                let is_left_out =
                    |point: DVec3| point.is_nan_mask().all() || (survey.fills_gaps && point.z.is_nan());
                let checked = |(point, line): (DVec3, usize)| match point.is_nan() {
                    true => Err(ReadError::at(
                        line,
                        "the point lacks a coordinate; fill_gaps = true leaves out those with no height",
                    )),
                    false => Ok(point),
                };
                return points::ground(
                    list.filter(|it| !is_left_out(it.0)).map(checked).collect::<Result<_, _>>()?,
                );
            }
            Layout::Grid { has_header, has_index } => (has_header && header_line.is_none(), has_index),
            Layout::Coordinates => (true, true),
        };
        let header = has_header.then(|| (rows.remove(0), lines.remove(0)));
        let index: Vec<f64> = rows.iter_mut().filter(|_| has_index).map(|row| row.remove(0)).collect();
        gaps::mark_stand_ins(&mut rows);
        gaps::settle(&mut rows, &lines, survey.fills_gaps)?;
        rows.iter_mut().flatten().for_each(|height| *height = in_metres(*height));
        let Some((header, line)) = header.filter(|_| layout == Layout::Coordinates) else {
            return Ok(Ground::Grid(rows, None));
        };
        if header[1..].iter().chain(&index).any(|it| it.is_nan()) {
            return Err(ReadError::at(
                line,
                "a coordinate is missing from the first row or the first column",
            ));
        }
        let list = rows.iter().zip(index).flat_map(|(row, y)| {
            row.iter().zip(&header[1..]).map(move |(&z, &x)| DVec3::new(in_metres(x), in_metres(y), z))
        });
        points::ground(list.collect())
    }
}
