//! Splits one row of a table into cells.
//!
//! The rows come from [`Lines`](super::text::Lines) rather than from a CSV parser because the separator is
//! not known until the header is found, may be a run of spaces, and every error needs its exact line.

use std::ops::Range;

/// The separators that a header is tried with. A space stands for any run of white space.
pub(super) const SEPARATORS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];

/// The cells of the row last split, as ranges so that splitting allocates nothing.
#[derive(Debug, Default)]
pub(super) struct Cells(Vec<Range<usize>>);

impl Cells {
    /// False if the row ends inside quotes, and so goes on in the next line.
    pub(super) fn split(&mut self, row: &str, separator: u8) -> bool {
        self.0.clear();
        let (mut start, mut in_quotes) = (0, false);
        for (at, byte) in row.bytes().enumerate() {
            if byte == b'"' {
                // A quote in the middle of a plain cell, as in `2" ball`, is only a character.
                in_quotes ^= row[start..].trim_start().starts_with('"');
            } else if !in_quotes && (byte == separator || (separator == b' ' && byte == b'\t')) {
                self.0.push(start..at);
                start = at + 1;
            }
        }
        self.0.push(start..row.len());
        if separator == b' ' {
            self.0.retain(|cell| !cell.is_empty());
        }
        !in_quotes
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// A cell without its quotes and padding. Empty beyond the end of the row.
    pub(super) fn get<'r>(&self, row: &'r str, index: usize) -> &'r str {
        let cell = self.0.get(index).map_or("", |cell| row[cell.clone()].trim());
        cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).map_or(cell, str::trim)
    }

    pub(super) fn iter<'r>(&self, row: &'r str) -> impl Iterator<Item = &'r str> {
        (0..self.len()).map(move |index| self.get(row, index))
    }
}
