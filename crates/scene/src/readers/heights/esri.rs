//! Esri's ASCII grid: a header of keys and values, then the heights of the cells' centres, row by row from the north.

use std::collections::BTreeMap;

use conestep_multibody::DVec3;

use super::{Ground, Survey, gaps, most_heights, too_many};
use crate::document::excerpt;
use crate::readers::ReadError;
use crate::readers::numbers::Numbers;
use crate::readers::text::Text;

/// Stands for no data if the header names nothing else.
const NO_DATA: f64 = -9999.0;
/// Programs print that number with fewer digits in the rows than in the header: six, at the least.
const ROUNDING: f64 = 1e-5;

pub(super) fn is_one(start: &str) -> bool {
    let keys: Vec<&str> = start.lines().filter_map(|line| words(line).next()).take(12).collect();
    ["ncols", "nrows"].iter().all(|wanted| keys.iter().any(|key| key.eq_ignore_ascii_case(wanted)))
}

/// A grid that has been through a spreadsheet has semicolons.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '\t', ';']).filter(|word| !word.is_empty() && !line.starts_with('#'))
}

pub(super) fn parse(text: Text<'_>, survey: Survey<'_>) -> Result<Ground, ReadError> {
    let (mut lines, mut line, mut header) = (text.lines(u64::MAX), String::new(), BTreeMap::new());
    let mut numbers = Numbers::with_mark(survey.format.decimal_mark);
    let mut read = |word: &str| if gaps::is_gap(word) { Ok(f64::NAN) } else { numbers.parse(word) };
    while lines.read(&mut line)? {
        let at = |cause| ReadError::at(lines.number(), cause);
        match words(&line).take(3).collect::<Vec<_>>()[..] {
            [first, ..] if gaps::is_gap(first) || Numbers::is_number(first) => break,
            [key, value] => match read(value) {
                Ok(value) => drop(header.insert(key.to_lowercase(), value)),
                Err(cause) if KEYS.contains(&&*key.to_lowercase()) => {
                    return Err(at(format!("{}: {cause}", excerpt(key))));
                }
                Err(_) => {}
            },
            _ => {}
        }
    }
    let count = |key: &str| match header.get(key) {
        Some(&count) if count >= 2.0 && count.fract() == 0.0 => Ok(count as usize),
        _ => Err(ReadError::new(format!("its header needs a whole number of 2 or more for `{key}`"))),
    };
    let (width, height, most) = (count("ncols")?, count("nrows")?, most_heights());
    let total =
        width.checked_mul(height).filter(|&it| it <= most).ok_or_else(|| ReadError::new(too_many(most)))?;
    let no_data = header.get("nodata_value").copied().unwrap_or(NO_DATA);
    let per_metre = survey.format.per_metre.unwrap_or(1.0);
    // A row may go on over several lines.
    let (mut heights, mut row_lines) = (Vec::new(), Vec::new());
    loop {
        let at = |cause| ReadError::at(lines.number(), cause);
        for word in words(&line) {
            if heights.len() == total {
                return Err(at(format!(
                    "has more than the {height} rows of {width} heights that its header announces"
                )));
            }
            row_lines.extend((heights.len() % width == 0).then_some(lines.number()));
            let value = read(word).map_err(at)?;
            heights.push(if (value - no_data).abs() <= ROUNDING * no_data.abs() {
                f64::NAN
            } else {
                value / per_metre
            });
        }
        if !lines.read(&mut line)? {
            break;
        }
    }
    numbers.check(b' ').map_err(ReadError::new)?;
    if heights.len() < total {
        let cause = format!(
            "is cut short: its header announces {height} rows of {width} heights, but it has {} of those {total}",
            heights.len()
        );
        return Err(ReadError::at(lines.number(), cause));
    }
    let mut rows: Vec<Vec<f64>> = heights.chunks(width).map(<[f64]>::to_vec).collect();
    gaps::settle(&mut rows, &row_lines, survey.fills_gaps)?;
    let range = |axis: &str, count: usize| {
        let cell = header.get("cellsize").or(header.get(&format!("d{axis}"))).filter(|&&cell| cell > 0.0)?;
        let corner = header.get(&format!("{axis}llcorner")).map(|corner| corner + 0.5 * cell);
        let first = header.get(&format!("{axis}llcenter")).copied().or(corner).unwrap_or(0.0);
        Some([first, first + cell * (count - 1) as f64])
    };
    let corners =
        |(x, y): ([f64; 2], [f64; 2])| [0, 1].map(|end| DVec3::new(x[end], y[end], 0.0) / per_metre);
    Ok(Ground::Grid(rows, range("x", width).zip(range("y", height)).map(corners)))
}

/// Other lines of two words are titles.
const KEYS: [&str; 10] = [
    "ncols",
    "nrows",
    "xllcorner",
    "yllcorner",
    "xllcenter",
    "yllcenter",
    "cellsize",
    "dx",
    "dy",
    "nodata_value",
];
