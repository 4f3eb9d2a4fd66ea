//! The places of a grid that have no height, which are NaN until they are filled or refused.

use crate::readers::ReadError;

/// How programs write a value that is missing.
pub(super) fn is_gap(cell: &str) -> bool {
    ["", "nan", "-nan", "na", "n/a", "#n/a", "null"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Tells which of these heights are numbers that maps use for no data. They must lie far beyond every other.
pub(super) fn stand_ins(heights: &mut dyn Iterator<Item = f64>) -> impl Fn(f64) -> bool + use<> {
    const USUAL: [f64; 6] = [9999.0, 32767.0, 32768.0, 65535.0, 99999.0, 999_999.0];
    let is_usual = |height: f64| USUAL.contains(&height.abs()) || height == -999.0 || height.abs() > 1e30;
    let widen = |[low, high]: [f64; 2], height| [low.min(height), high.max(height)];
    let [low, high] = heights.filter(|&height| !is_usual(height)).fold([0.0; 2], widen);
    move |height| is_usual(height) && (height < 2.0 * low || height > 2.0 * high)
}

/// Takes those for gaps.
pub(super) fn mark_stand_ins(rows: &mut [Vec<f64>]) {
    let is_stand_in = stand_ins(&mut rows.iter().flatten().copied());
    rows.iter_mut().flatten().filter(|height| is_stand_in(**height)).for_each(|height| *height = f64::NAN);
}

/// Fills the gaps or refuses the first. The rows are of one length, and start on these `lines`.
pub(super) fn settle(rows: &mut [Vec<f64>], lines: &[usize], fills: bool) -> Result<(), ReadError> {
    if fills {
        fill(rows);
    }
    let gap = |(row, &line): (&Vec<f64>, &usize)| {
        let column = row.iter().position(|height| height.is_nan())? + 1;
        let what = if row.iter().all(|it| it.is_nan()) {
            "the row has no heights".into()
        } else {
            format!("column {column} has no height")
        };
        let advice = if fills { "" } else { "; fill_gaps = true takes such heights from their neighbours" };
        Some(ReadError::at(line, what + advice))
    };
    rows.iter().zip(lines).find_map(gap).map_or(Ok(()), Err)
}

/// Each gap gets the mean of its neighbours that have a height, ring by ring from the rim inwards.
fn fill(rows: &mut [Vec<f64>]) {
    let (height, width) = (rows.len(), rows.first().map_or(0, Vec::len));
    let around = |[row, column]: [usize; 2]| {
        let places = [
            [row.wrapping_sub(1), column],
            [row + 1, column],
            [row, column.wrapping_sub(1)],
            [row, column + 1],
        ];
        places.into_iter().filter(move |place| place[0] < height && place[1] < width)
    };
    let places = (0..height).flat_map(|row| (0..width).map(move |column| [row, column]));
    let mut ring: Vec<[usize; 2]> = places.filter(|&[row, column]| rows[row][column].is_nan()).collect();
    while !ring.is_empty() {
        let mean = |&place: &[usize; 2]| {
            let known = around(place).map(|[row, column]| rows[row][column]).filter(|it| !it.is_nan());
            let (sum, count) = known.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
            Some((place, sum / count)).filter(|it| !it.1.is_nan())
        };
        let filled: Vec<([usize; 2], f64)> = ring.iter().filter_map(mean).collect();
        filled.iter().for_each(|&([row, column], height)| rows[row][column] = height);
        ring = filled
            .iter()
            .flat_map(|it| around(it.0))
            .filter(|&[row, column]| rows[row][column].is_nan())
            .collect();
        ring.sort_unstable();
        ring.dedup();
    }
}
