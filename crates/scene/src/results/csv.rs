//! One row of a CSV file.

use std::fmt::Write;

/// Each cell is followed by a comma, and [`Row::end`] turns the last one into the line's end.
#[derive(Debug, Default)]
pub(super) struct Row(String);

impl Row {
    pub(super) fn clear(&mut self) -> &mut Self {
        self.0.clear();
        self
    }

    pub(super) fn whole(&mut self, number: u64) -> &mut Self {
        write!(self.0, "{number},").expect("a string takes any text");
        self
    }

    /// Each in the fewest digits that read back to the same bits.
    pub(super) fn reals(&mut self, numbers: impl IntoIterator<Item = f64>) -> &mut Self {
        let mut digits = zmij::Buffer::new();
        for number in numbers {
            self.0.push_str(digits.format(number));
            self.0.push(',');
        }
        self
    }

    /// Text that a spreadsheet would take for a formula gets an apostrophe before it.
    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        let guard = if needs_guard(text) { "'" } else { "" };
        // Where lists are parted by semicolons, a spreadsheet starts a new cell at one.
        if text.contains([',', ';', '"']) || text.trim() != text {
            self.0.extend(["\"", guard, &text.replace('"', "\"\""), "\""]);
        } else {
            self.0.extend([guard, text]);
        }
        self.0.push(',');
        self
    }

    pub(super) fn end(&mut self) -> &str {
        self.0.pop();
        self.0.push('\n');
        &self.0
    }
}

/// Text that looks guarded already is guarded again, so that every name reads back.
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(|c: char| c == '\'' || c.is_whitespace()).starts_with(['=', '+', '-', '@'])
}

/// The text that [`Row::text`] made this cell of.
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_becomes_a_formula_and_each_reads_back() {
        for (name, cell) in
            [("=1+1", "'=1+1"), ("@x", "'@x"), ("'-5", "''-5"), ("'tis", "'tis"), ("a-b", "a-b")]
        {
            assert_eq!((Row::default().text(name).end().trim_end(), unguarded(cell)), (cell, name));
        }
    }
}
