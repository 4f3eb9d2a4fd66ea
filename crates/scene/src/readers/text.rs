//! Text as editors and spreadsheets save it: UTF-8 or UTF-16, any line ending, either decimal mark.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use conestep_multibody::DVec3;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::files;
use crate::document::excerpt;

/// Turns UTF-16 into UTF-8 and drops a byte order mark. Other bytes pass unchanged.
fn as_utf8<'a>(mut source: impl Read + 'a) -> io::Result<impl Read + 'a> {
    let mut start = Vec::new();
    source.by_ref().take(2).read_to_end(&mut start)?;
    // Without a byte order mark, UTF-16 shows in the zero half of its first character.
    let encoding = match start[..] {
        [1..=255, 0] => Some(encoding_rs::UTF_16LE),
        [0, 1..=255] => Some(encoding_rs::UTF_16BE),
        _ => None,
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(decoder.encoding(encoding).utf8_passthru(true).strip_bom(true).build(Cursor::new(start).chain(source)))
}

/// A whole file's text, as [`decode`] gives it.
pub(crate) fn read_text(path: &std::path::Path) -> io::Result<String> {
    decode(files::open(path, files::WHOLE_FILE_BYTES)?)
}

/// The whole text, with `\n` ending each line.
pub(super) fn decode(source: impl Read) -> io::Result<String> {
    let mut lines = Lines::new(source)?;
    let mut text = String::new();
    let mut line = String::new();
    while lines.read(&mut line)? {
        text.push_str(&line);
        text.push('\n');
    }
    Ok(text)
}

/// Streams the lines of a text, and counts them.
pub(super) struct Lines<'a> {
    source: BufReader<Box<dyn Read + 'a>>,
    bytes: Vec<u8>,
    number: usize,
    /// In bytes.
    longest: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn new(source: impl Read + 'a) -> io::Result<Self> {
        Ok(Self {
            source: BufReader::with_capacity(1 << 16, Box::new(as_utf8(source)?)),
            bytes: Vec::new(),
            number: 0,
            longest: usize::MAX,
        })
    }

    /// Makes a line of more bytes an error. Without that, a file that is no text could fill the memory.
    pub(super) fn with_longest(self, longest: usize) -> Self {
        Self { longest, ..self }
    }

    /// The number of the line last read, from 1.
    pub(super) fn number(&self) -> usize {
        self.number
    }

    /// Replaces `line` by the next one, without its ending. False at the end of the text.
    ///
    /// Bytes that are not UTF-8, such as an accent from an old code page in a title, become U+FFFD, which
    /// no number or keyword can hold.
    pub(super) fn read(&mut self, line: &mut String) -> io::Result<bool> {
        self.bytes.clear();
        loop {
            let buffered = self.source.fill_buf()?;
            if buffered.is_empty() {
                if self.bytes.is_empty() {
                    return Ok(false);
                }
                break;
            }
            let length =
                buffered.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(buffered.len());
            let ending = buffered.get(length).copied();
            self.bytes.extend_from_slice(&buffered[..length]);
            if self.bytes.len() > self.longest {
                return Err(io::Error::other(format!(
                    "line {} has over {} bytes",
                    self.number + 1,
                    self.longest
                )));
            }
            self.source.consume(length + usize::from(ending.is_some()));
            if ending == Some(b'\r') && self.source.fill_buf()?.first() == Some(&b'\n') {
                self.source.consume(1);
            }
            if ending.is_some() {
                break;
            }
        }
        self.number += 1;
        line.clear();
        line.push_str(&String::from_utf8_lossy(&self.bytes));
        Ok(true)
    }
}

/// Reads the numbers of one file, which may use a decimal point or a decimal comma.
///
/// A file that uses both is refused: one of the two would be a thousands separator.
#[derive(Debug, Default)]
pub(super) struct Numbers {
    decimal_mark: Option<char>,
}

impl Numbers {
    pub(super) fn parse(&mut self, word: &str) -> Result<f64, String> {
        let (parsed, mark) = match word.parse::<f64>() {
            Ok(number) => (Some(number), word.contains('.').then_some('.')),
            Err(_) => {
                // Typesetting gives the long minus sign, and Fortran the exponent letter D.
                let plain = word.replace(',', ".").replace('\u{2212}', "-").replace(['D', 'd'], "e");
                (plain.parse().ok(), word.chars().find(|c| matches!(c, '.' | ',')))
            }
        };
        let number = parsed
            .filter(|number| number.is_finite())
            .ok_or_else(|| format!("`{}` is not a plain, finite number", excerpt(word)))?;
        if let Some(mark) = mark
            && *self.decimal_mark.get_or_insert(mark) != mark
        {
            return Err(format!(
                "`{}` is ambiguous, since the file has both `.` and `,` in its numbers; \
                 use one decimal mark and no thousands separators",
                excerpt(word)
            ));
        }
        Ok(number)
    }

    /// Takes three coordinates from `words`.
    pub(super) fn point<'w>(&mut self, words: &mut impl Iterator<Item = &'w str>) -> Result<DVec3, String> {
        let mut coordinate = || self.parse(words.next().ok_or("a vertex needs three coordinates")?);
        Ok(DVec3::new(coordinate()?, coordinate()?, coordinate()?))
    }
}

/// Whether text starts with `#`, other than as a spreadsheet writes it in place of a number.
pub(super) fn starts_comment(text: &str) -> bool {
    const FAILED_FORMULAS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];
    text.starts_with('#') && !FAILED_FORMULAS.iter().any(|word| text.starts_with(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_and_encoding_gives_the_same_text() {
        let plain = "é = 1\n\nb\n";
        let marked = format!("\u{feff}{plain}");
        let forms = [
            plain.replace('\n', "\r\n").into_bytes(),
            plain.replace('\n', "\r").into_bytes(),
            plain.trim_end().into(),
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            plain.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            plain.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for form in forms {
            assert_eq!(decode(&form[..]).unwrap(), plain, "{form:?}");
        }
    }

    #[test]
    fn one_file_has_one_decimal_mark() {
        let mut numbers = Numbers::default();
        assert_eq!(numbers.parse("12"), Ok(12.0));
        assert_eq!(numbers.parse("\u{2212}1,5E-2"), Ok(-0.015));
        assert!(numbers.parse("1.234").unwrap_err().contains("ambiguous"));
        for word in ["1.234,5", "nan", "inf", "1e999", "5 mm", ""] {
            assert!(numbers.parse(word).unwrap_err().contains("not a plain"), "{word}");
        }
    }
}
