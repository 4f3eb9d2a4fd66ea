//! The columns of a run's tables, thinned to what a plot can show.

use std::path::Path;

use crate::RenderError;
use crate::error::unreadable;

/// A curve keeps the least and the greatest value of at most so many stretches, so that no spike is lost.
const MOST_STRETCHES: usize = 400;

/// A time, s, and a value.
pub(super) type Point = (f64, f64);

#[derive(Clone, Debug, Default)]
pub(super) struct Curve {
    pub(super) name: String,
    stretches: Vec<[Point; 2]>,
    /// The rows so far, and two to this power of them make a stretch.
    rows: usize,
    halvings: u32,
}

fn joined(a: [Point; 2], b: [Point; 2]) -> [Point; 2] {
    [if b[0].1 < a[0].1 { b[0] } else { a[0] }, if b[1].1 >= a[1].1 { b[1] } else { a[1] }]
}

impl Curve {
    fn push(&mut self, point: Point) {
        if !(point.0.is_finite() && point.1.is_finite()) {
            return;
        }
        if self.rows == MOST_STRETCHES << self.halvings {
            self.stretches = self.stretches.as_chunks().0.iter().map(|&[a, b]| joined(a, b)).collect();
            self.halvings += 1;
        }
        match self.stretches.get_mut(self.rows >> self.halvings) {
            Some(last) => *last = joined(*last, [point; 2]),
            None => self.stretches.push([point; 2]),
        }
        self.rows += 1;
    }

    /// In order of time.
    pub(super) fn points(&self) -> Vec<Point> {
        let mut points: Vec<Point> =
            self.stretches.iter().flat_map(|&[a, b]| if a.0 <= b.0 { [a, b] } else { [b, a] }).collect();
        points.dedup();
        points
    }
}

/// A table whose first column is the time.
pub(super) struct Table {
    pub(super) curves: Vec<Curve>,
    /// How fast each changes from one row to the next, per second.
    pub(super) rates: Vec<Curve>,
}

impl Table {
    pub(super) fn read(path: &Path) -> Result<Self, RenderError> {
        let mut reader = csv::Reader::from_path(path).map_err(unreadable(path))?;
        let named = |name: &str| Curve { name: name.into(), ..Curve::default() };
        let curves: Vec<Curve> = reader.headers().map_err(unreadable(path))?.iter().map(named).collect();
        let (mut table, mut last) = (Self { rates: curves.clone(), curves }, Vec::new());
        for row in reader.records() {
            let numbers: Result<Vec<f64>, _> =
                row.map_err(unreadable(path))?.iter().map(str::parse).collect();
            let numbers = numbers.map_err(unreadable(path))?;
            table.curves.iter_mut().zip(&numbers).for_each(|(curve, &value)| curve.push((numbers[0], value)));
            for ((rate, value), before) in table.rates.iter_mut().zip(&numbers).zip(&last) {
                rate.push((0.5 * (numbers[0] + last[0]), (value - before) / (numbers[0] - last[0])));
            }
            last = numbers;
        }
        Ok(table)
    }

    /// Those of these columns that it has.
    pub(super) fn named(&self, names: &[&str]) -> Vec<Curve> {
        self.curves.iter().filter(|curve| names.contains(&curve.name.as_str())).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_curve_keeps_its_spikes() {
        let mut curve = Curve::default();
        let value = |row: u32| if row == 7777 { 9.0 } else { -f64::from(row == 54_321) };
        (0..100_000).for_each(|row| curve.push((row.into(), value(row))));
        let points = curve.points();
        assert!(points.len() <= 2 * MOST_STRETCHES && points.is_sorted_by(|a, b| a.0 < b.0));
        assert!(
            [(0.0, 0.0), (7777.0, 9.0), (54_321.0, -1.0), (99_999.0, 0.0)]
                .iter()
                .all(|it| points.contains(it))
        );
    }
}
