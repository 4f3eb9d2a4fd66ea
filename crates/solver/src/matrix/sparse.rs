//! A sparse matrix, as it is handed in and out.

use crate::SolverError;

/// The most rows or columns that a matrix may have.
const MAX_SIZE: usize = 1 << 30;

/// A matrix of which only the entries that are not zero are kept.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseMatrix {
    rows: usize,
    columns: usize,
    /// By row, then by column.
    entries: Vec<(u32, u32, f64)>,
}

impl SparseMatrix {
    /// A matrix of this size, from entries (row, column, value) in any order. Repeats are summed.
    ///
    /// # Errors
    /// If a size exceeds 2³⁰, or an entry is outside the matrix or not finite.
    pub fn from_triplets(
        rows: usize,
        columns: usize,
        triplets: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self, SolverError> {
        let refuse = |cause: String| Err(SolverError::new("matrix", cause));
        if rows.max(columns) > MAX_SIZE {
            return refuse(format!("is {rows} by {columns}, and the limit is {MAX_SIZE} each way"));
        }
        let mut entries = Vec::new();
        for (row, column, value) in triplets {
            if row >= rows || column >= columns {
                return refuse(format!("entry ({row}, {column}) is outside its {rows} by {columns}"));
            }
            entries.push((row as u32, column as u32, value));
        }
        let matrix = Self::summed(rows, columns, entries);
        match matrix.entries.iter().find(|entry| !entry.2.is_finite()) {
            Some((row, column, _)) => refuse(format!("entry ({row}, {column}) is not finite")),
            None => Ok(matrix),
        }
    }

    /// From entries that are known to lie inside.
    pub(crate) fn summed(rows: usize, columns: usize, mut entries: Vec<(u32, u32, f64)>) -> Self {
        entries.sort_by_key(|entry| (entry.0, entry.1));
        entries.dedup_by(|next, kept| {
            let repeats = (next.0, next.1) == (kept.0, kept.1);
            kept.2 += if repeats { next.2 } else { 0.0 };
            repeats
        });
        entries.retain(|entry| entry.2 != 0.0);
        Self { rows, columns, entries }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The entries that are not zero, as (row, column, value): by row, then by column.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (usize, usize, f64)> + Clone + '_ {
        self.entries.iter().map(|&(row, column, value)| (row as usize, column as usize, value))
    }

    /// The entries of these rows.
    pub(crate) fn band(&self, rows: std::ops::Range<usize>) -> &[(u32, u32, f64)] {
        let start = |row: usize| self.entries.partition_point(|entry| (entry.0 as usize) < row);
        &self.entries[start(rows.start)..start(rows.end)]
    }

    pub(crate) fn at(&self, row: usize, column: usize) -> f64 {
        let place =
            self.entries.binary_search_by_key(&(row as u32, column as u32), |entry| (entry.0, entry.1));
        place.map_or(0.0, |place| self.entries[place].2)
    }

    pub(crate) fn transposed(&self) -> Self {
        let entries = self.entries.iter().map(|&(row, column, value)| (column, row, value));
        Self::summed(self.columns, self.rows, entries.collect())
    }
}
