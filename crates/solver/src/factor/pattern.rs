//! Where a square sparse matrix has entries.

use crate::SparseMatrix;

/// The places of a matrix's entries. They are symmetric, and include the diagonal.
#[derive(Debug)]
pub(crate) struct Pattern {
    pub(super) starts: Vec<u32>,
    /// Rising within each row.
    pub(super) columns: Vec<u32>,
    /// Whether 32 bits cannot count the entries, so that some are missing.
    pub(super) overflows: bool,
}

/// More entries than any factorisation could hold.
const MAX_ENTRIES: usize = 1 << 28;

impl Pattern {
    /// Room for dense rectangles, each given by its rows and its columns, and for a matrix.
    pub(crate) fn new(size: usize, rectangles: &[[&[u32]; 2]], matrix: Option<&SparseMatrix>) -> Self {
        let singles =
            matrix.map_or(&[][..], |matrix| matrix.band(0..size)).iter().filter(|entry| entry.0 != entry.1);
        let singles = singles.map(|entry| [std::slice::from_ref(&entry.0), std::slice::from_ref(&entry.1)]);
        // Each row, with a list of columns that it has.
        let each = |visit: &mut dyn FnMut(usize, _)| {
            for [rows, columns] in rectangles.iter().copied().chain(singles.clone()) {
                rows.iter().for_each(|&row| visit(row as usize, columns));
                if !std::ptr::eq(rows, columns) {
                    columns.iter().for_each(|&column| visit(column as usize, rows));
                }
            }
        };
        let mut ends = vec![0; size + 1];
        each(&mut |row, _| ends[row + 1] += 1);
        (0..size).for_each(|row| ends[row + 1] += ends[row]);
        let mut lists: Vec<&[u32]> = vec![&[]; ends[size]];
        each(&mut |row, list| {
            lists[ends[row]] = list;
            ends[row] += 1;
        });
        let mut pattern = Self { starts: vec![0], columns: Vec::new(), overflows: false };
        let (mut seen_in, mut first_list) = (vec![u32::MAX; size], 0);
        for (row, &end) in (0..size as u32).zip(&ends) {
            let start = pattern.columns.len();
            for &column in lists[first_list..end].iter().copied().flatten().chain(&[row]) {
                if std::mem::replace(&mut seen_in[column as usize], row) != row {
                    pattern.columns.push(column);
                }
            }
            pattern.columns[start..].sort_unstable();
            pattern.starts.push(pattern.columns.len() as u32);
            first_list = end;
            if pattern.columns.len() > MAX_ENTRIES {
                pattern.overflows = true;
                break;
            }
        }
        pattern
    }

    pub(super) fn size(&self) -> usize {
        self.starts.len() - 1
    }

    /// The places of a row's entries.
    #[inline]
    pub(super) fn row(&self, row: usize) -> std::ops::Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }

    /// For each entry, the place of its mirror image.
    pub(super) fn mirrors(&self) -> Vec<u32> {
        let mut next = self.starts.clone();
        let take = |&column: &u32| {
            next[column as usize] += 1;
            next[column as usize] - 1
        };
        self.columns.iter().map(take).collect()
    }
}
