//! A grid of heights: a table of numbers with no header, as a spreadsheet or a mapping program saves it.

use std::io::Read;
use std::path::Path;

use super::cells::{Cells, SEPARATORS};
use super::text::{Lines, Numbers, starts_comment};
use super::{ReadError, files};

pub(crate) fn read_heights(path: &Path) -> Result<Vec<Vec<f64>>, ReadError> {
    parse(files::open(path, files::WHOLE_FILE_BYTES)?)
}

fn parse(source: impl Read) -> Result<Vec<Vec<f64>>, ReadError> {
    let (mut lines, mut row) = (Lines::new(source)?, String::new());
    let (mut cells, mut numbers) = (Cells::default(), Numbers::default());
    let (mut rows, mut titles, mut separator) = (Vec::<Vec<f64>>::new(), Vec::new(), None);
    let mut no_data = None;
    while lines.read(&mut row)? {
        let line = lines.number();
        let content = row.trim_matches(|c: char| c.is_whitespace() || "\",;|".contains(c));
        if content.is_empty() || starts_comment(content) {
            continue;
        }
        if rows.is_empty() && content.starts_with(char::is_alphabetic) {
            if let Some(value) = content.to_lowercase().strip_prefix("nodata_value") {
                no_data = Some(numbers.parse(value.trim()).map_err(|cause| ReadError::at(line, cause))?);
            }
            titles.push((line, row.clone()));
            continue;
        }
        let separator = *separator.get_or_insert_with(|| separator_of(&row));
        let height = |(cell, column): (&str, usize)| match numbers.parse(cell) {
            Ok(height) if Some(height) != no_data => Ok(height),
            Err(cause) if !cell.is_empty() => Err(format!("column {column}: {cause}")),
            _ => Err(format!("column {column} has no height; fill the gaps in the map")),
        };
        let heights: Result<Vec<f64>, _> = filled(&mut cells, &row, separator).zip(1..).map(height).collect();
        let heights = heights.map_err(|cause| ReadError::at(line, cause))?;
        match rows.first() {
            None => check_titles(&titles, separator, heights.len())?,
            Some(first) if first.len() != heights.len() => {
                let cause = format!("has {} heights, but the first row has {}", heights.len(), first.len());
                return Err(ReadError::at(line, cause));
            }
            Some(_) => {}
        }
        rows.push(heights);
    }
    if rows.is_empty() {
        return Err(ReadError::new("holds no rows of heights; the grid must have no labels or header"));
    }
    Ok(rows)
}

/// The row's cells, up to the last that is not empty.
fn filled<'r>(cells: &mut Cells, row: &'r str, separator: u8) -> impl Iterator<Item = &'r str> {
    cells.split(row, separator);
    let count = (0..cells.len()).rfind(|&index| !cells.get(row, index).is_empty()).map_or(0, |last| last + 1);
    cells.iter(row).take(count)
}

/// The first separator that gives the row the most numbers, counting any other cell against it.
fn separator_of(row: &str) -> u8 {
    let score = |&separator: &u8| {
        let mut cells = Cells::default();
        let is_number = filled(&mut cells, row, separator).map(|cell| Numbers::default().parse(cell).is_ok());
        let (good, bad) =
            is_number.fold((0, 0), |(good, bad), ok| if ok { (good + 1, bad) } else { (good, bad + 1) });
        (good > 1 && bad == 0, good)
    };
    SEPARATORS.into_iter().rev().max_by_key(score).unwrap_or(b' ')
}

/// A title with a cell over each column is a header, as of a list of points, or a damaged first row.
fn check_titles(titles: &[(usize, String)], separator: u8, width: usize) -> Result<(), ReadError> {
    match titles.last() {
        Some((line, title)) if filled(&mut Cells::default(), title, separator).count() == width => {
            Err(ReadError::at(
                *line,
                "is not a row of numbers; a height map is a bare grid of heights, with no header and no columns of \
             x and y (a title can go behind a #)",
            ))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "0.5,1.5,-2\n3,4.25,5\n";

    #[test]
    fn grids_are_read_as_people_save_them() {
        for text in [
            CLEAN,
            &CLEAN.replace(',', ";").replace('.', ","),
            &CLEAN.replace(',', " ").replace('.', ","),
            &CLEAN.replace(',', ", "),
            &CLEAN.replace(',', "\t"),
            &CLEAN.replace('\n', ",,\r\n,,,,\r\n\r\n"),
            &format!("Survey of 2020,,\n# metres\n{CLEAN}"),
            &format!("ncols 3\nnrows 2\ncellsize 1\nNODATA_value -9999\n{}", CLEAN.replace(',', "  ")),
        ] {
            assert_eq!(parse(text.as_bytes()).unwrap(), [[0.5, 1.5, -2.0], [3.0, 4.25, 5.0]], "{text:?}");
        }
    }

    #[test]
    fn doubtful_grids_are_refused_with_line_and_cause() {
        for (text, line, cause) in [
            (&*CLEAN.replace("4.25", ""), Some(2), "column 2 has no height"),
            (&CLEAN.replace("0.5", ""), Some(1), "column 1 has no height"),
            (&CLEAN.replace("1.5", "n/a"), Some(1), "column 2: `n/a`"),
            (&CLEAN.replace("0.5", "#REF!"), Some(1), "column 1: `#REF!`"),
            (&CLEAN.replace("0.5", "nan"), Some(1), "not a row of numbers"),
            (&CLEAN.replace(",5\n", "\n"), Some(2), "has 2 heights"),
            (&format!("x,y,z\n{CLEAN}"), Some(1), "no header"),
            (&format!("nodata_value -2\n{CLEAN}"), Some(2), "column 3 has no height"),
            ("heights\n", None, "no rows"),
        ] {
            let error = parse(text.as_bytes()).unwrap_err();
            assert!(error.line == line && error.cause.contains(cause), "{text:?}: {error:?}");
        }
    }
}
