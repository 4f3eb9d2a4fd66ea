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

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        if text.contains([',', '"']) || text.trim() != text {
            self.0.extend(["\"", &text.replace('"', "\"\""), "\""]);
        } else {
            self.0.push_str(text);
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
