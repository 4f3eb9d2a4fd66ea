//! The rows of a table, as cells. `csv_nose` finds the separator, and `csv` splits the rows.

use std::io::{Read, Take};

use super::ReadError;
use super::numbers::Numbers;
use super::text::{LONGEST_LINE, Text};

/// A row that follows the text. `csv` ends an open quote silently, and this is then found within it.
const END: &str = "\n\0";
/// Besides the comma.
const SEPARATORS: [char; 4] = [' ', '\t', ';', '|'];

pub(super) struct Rows<'a> {
    reader: csv::Reader<Take<Box<dyn Read + 'a>>>,
    record: csv::StringRecord,
    /// A space stands for any run of spaces and tabs.
    pub(super) separator: u8,
}

pub(super) struct Row<'r> {
    /// Where it starts, from 1.
    pub(super) line: usize,
    /// Without quotes or padding.
    pub(super) cells: Vec<&'r str>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(text: Text<'a>) -> Self {
        let separator = separator(&text.start);
        let stream: Box<dyn Read> = Box::new(text.stream.chain(END.as_bytes()));
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 16);
        Self { reader: builder.from_reader(stream.take(0)), record: csv::StringRecord::new(), separator }
    }

    /// The next row, unless the text has ended. Empty lines are no rows.
    pub(super) fn read(&mut self) -> Result<Option<Row<'_>>, ReadError> {
        let before = self.reader.position().line() as usize;
        self.reader.get_mut().set_limit(LONGEST_LINE);
        let outcome = self.reader.read_record(&mut self.record);
        if self.reader.get_ref().limit() == 0 {
            let cause = format!("the row has over {LONGEST_LINE} bytes, or a quote in it never closes");
            return Err(ReadError::at(before, cause));
        }
        let text = self.record.as_slice();
        if !outcome.map_err(std::io::Error::from)? || text == &END[1..] {
            return Ok(None);
        }
        // The reader stands behind the row's line feed, having passed any empty lines before the row.
        let after = self.reader.position().line() as usize;
        if text.ends_with(END) {
            return Err(ReadError::at(
                after - text.matches('\n').count(),
                "a quote opens here and never closes",
            ));
        }
        let breaks = if after > before + 1 { text.matches('\n').count() } else { 0 };
        let mut cells = Vec::with_capacity(self.record.len());
        match self.separator {
            b' ' if text.contains('\t') => {
                cells.extend(self.record.iter().flat_map(|it| it.split('\t')).filter(|it| !it.is_empty()))
            }
            b' ' => cells.extend(self.record.iter().filter(|it| !it.is_empty())),
            _ => cells.extend(self.record.iter().map(bare)),
        }
        Ok(Some(Row { line: (after - breaks).saturating_sub(1), cells }))
    }
}

impl Row<'_> {
    pub(super) fn cell(&self, index: usize) -> &str {
        self.cells.get(index).copied().unwrap_or_default()
    }

    /// The cells up to the last that is not empty.
    pub(super) fn filled(&self) -> &[&str] {
        &self.cells[..self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)]
    }

    /// Whether it starts with `#`, other than as a spreadsheet's `#DIV/0!` or `#N/A` does in place of a number.
    pub(super) fn is_comment(&self) -> bool {
        let is_failure = |word: &str| {
            word.starts_with(char::is_uppercase)
                && !word.contains(|c: char| c.is_lowercase() || c == ' ')
                && (word.ends_with(['!', '?']) || word.starts_with('N') && word.len() <= 3)
        };
        self.cell(0).strip_prefix('#').is_some_and(|rest| !is_failure(rest)) && !self.cell(0).contains('\n')
    }

    pub(super) fn error(&self, cause: impl Into<String>) -> ReadError {
        ReadError::at(self.line, cause)
    }
}

/// Quotes that follow padding are left in the cell by `csv`.
fn bare(cell: &str) -> &str {
    // Trimming decodes characters, which is a twentieth of a large file's time.
    if matches!(cell.as_bytes(), [b'!'..=b'~', .., b'!'..=b'~']) {
        return cell;
    }
    let trimmed = cell.trim();
    let quoted = || trimmed.strip_prefix('"')?.strip_suffix('"');
    if trimmed.len() < cell.len() { quoted().map_or(trimmed, str::trim) } else { cell }
}

/// The sniffer is shown only the outlines of rows of numbers. It would take titles for the table, decimal commas for
/// separators, and the spaces that align columns for empty cells.
fn separator(start: &str) -> u8 {
    const SAMPLED_ROWS: usize = 60;
    let outlines = start.lines().filter(|line| !line.trim_start().starts_with('#')).map(outline);
    let rows: Vec<String> = outlines.filter(|row| row.len() > 1).take(SAMPLED_ROWS).collect();
    // A title with numbers in it can only be among the first.
    let sample = rows[rows.len() / 2..].join("\n");
    let found = csv_nose::Sniffer::new().sniff_bytes(sample.as_bytes()).map(|table| table.dialect.delimiter);
    found.ok().filter(|&byte| SEPARATORS.contains(&byte.into())).unwrap_or(b',')
}

/// A 0 for each of the line's last numbers, and between them the mark that follows each: `a; 1,5; 2; 3` gives `0;0;0`.
fn outline(line: &str) -> String {
    const SAMPLED_CELLS: usize = 8;
    let mut cells = Vec::new();
    for piece in line.split_inclusive(SEPARATORS) {
        match piece.trim_end_matches(SEPARATORS) {
            word if word.len() < line.trim().len()
                && word == word.trim_matches(',')
                && Numbers::is_number(word.trim_matches('"')) =>
            {
                cells.push(piece)
            }
            _ => cells.extend(piece.split_inclusive(',')),
        }
    }
    let (mut marks, mut is_after_number) = (Vec::new(), false);
    for cell in cells {
        let word = cell.strip_suffix(|c| c == ',' || SEPARATORS.contains(&c)).unwrap_or(cell);
        let mark = cell[word.len()..].chars().next().unwrap_or(' ');
        is_after_number = Numbers::is_number(word.trim_matches('"')) || (is_after_number && word.is_empty());
        match marks.last_mut().filter(|_| word.is_empty()) {
            Some(padding @ ' ') if is_after_number => *padding = mark,
            None if is_after_number => marks.push(mark),
            _ => {}
        }
    }
    marks.pop();
    let marks = &marks[marks.len().saturating_sub(SAMPLED_CELLS)..];
    // Where spaces and tabs alternate, any run of them is one separator.
    let has_blanks = marks.contains(&' ') && marks.iter().all(|mark| mark.is_whitespace());
    marks.iter().flat_map(|&mark| ['0', if has_blanks { ' ' } else { mark }]).chain(['0']).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn split(text: &str) -> Result<Vec<(usize, Vec<String>)>, ReadError> {
        let (mut rows, mut all) = (Rows::new(Text::new(text.as_bytes())?), Vec::new());
        while let Some(row) = rows.read()? {
            all.push((row.line, row.cells.iter().map(|&cell| cell.to_owned()).collect()));
        }
        Ok(all)
    }

    #[test]
    fn rows_know_their_lines() {
        let lines = |text| split(text).unwrap().into_iter().map(|row| row.0).collect::<Vec<_>>();
        assert_eq!(lines("a,b,c\r\n\r\n1,2,\"two\r\nlines\"\r3,4,5"), [1, 3, 5]);
        assert_eq!(split("1,2,a\n\n3,4,\"b\n5,6,c\n").unwrap_err().line, Some(3));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 300, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_table_of_numbers_splits_into_its_cells(
            separator in prop::sample::select(vec![",", ", ", ";", "; ", "\t", " ", "    ", "|", " | "]),
            mark in prop::sample::select(vec![".", ","]),
            label in prop::sample::select(vec!["", "sand", "fine red sand 2", "a;b", "it's"]),
            (width, height, decimals) in (3..9usize, 1..40usize, 0..5usize),
            phase in 0.0..1.0f64,
        ) {
            let values: Vec<f64> = (0..width * height).map(|it| 2000.0 * (phase + (it * it) as f64).sin()).collect();
            let mark = if separator.starts_with(',') { "." } else { mark };
            let cell = |value: &f64| format!("{value:.decimals$}").replace('.', mark);
            let table: Vec<Vec<String>> = values.chunks(width).map(|it| it.iter().map(cell).collect()).collect();
            let parts_label = label.contains(separator.trim().chars().next().unwrap_or(if separator == "\t" { '\t' } else { ' ' }));
            let first = match label {
                "" => String::new(),
                _ if parts_label => format!("\"{label}\"{separator}"),
                _ => format!("{label}{separator}"),
            };
            let text: String = table.iter().map(|row| format!("{first}{}\n", row.join(separator))).collect();
            let rows = split(&format!("A title, with words\n{text}")).unwrap();
            let found: Vec<_> = rows[1..].iter().map(|row| row.1[usize::from(!label.is_empty())..].to_vec()).collect();
            prop_assert_eq!(found, table, "{}", text);
        }
    }
}
