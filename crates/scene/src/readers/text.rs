//! A file's bytes as text: UTF-8, or UTF-16 behind its byte order mark, with any line ending.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::files;

/// So much of a text shows its format.
const START_BYTES: u64 = 1 << 17;
/// Longer lines are refused. Without that, a file that is no text could fill the memory.
pub(super) const LONGEST_LINE: u64 = 1_000_000;

/// The cause for a value that holds U+FFFD.
pub(crate) const NOT_UTF8: &str = "holds a character of another encoding; save the file as UTF-8";

/// A stream of UTF-8 in which `\n` ends each line. Bytes of an old code page become U+FFFD, which may stand in a title
/// or a comment, and which no number, keyword or name may hold.
pub(super) struct Text<'a> {
    /// The first whole lines, which the stream still begins with.
    pub(super) start: String,
    pub(super) stream: Box<dyn Read + 'a>,
}

impl<'a> Text<'a> {
    pub(super) fn new(bytes: impl Read + 'a) -> io::Result<Self> {
        let source = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build(bytes);
        let (mut rest, mut first) = (LineFeeds { source, after_return: false }, Vec::new());
        let is_whole = rest.by_ref().take(START_BYTES).read_to_end(&mut first)? < START_BYTES as usize;
        if first.iter().take(4).any(|&byte| byte == 0) {
            return Err(io::Error::other(
                "it is not text, or is UTF-16 without a byte order mark; save it as UTF-8",
            ));
        }
        let end = first.iter().rposition(|&byte| byte == b'\n').filter(|_| !is_whole).unwrap_or(first.len());
        let start = String::from_utf8_lossy(&first[..end]).into_owned();
        Ok(Self { start, stream: Box::new(Cursor::new(first).chain(rest)) })
    }

    pub(super) fn lines(self, longest: u64) -> Lines<'a> {
        Lines { source: BufReader::with_capacity(1 << 16, self.stream), number: 0, longest, has_ending: true }
    }
}

/// The whole text of a scene or of an XML file.
pub(crate) fn read_text(path: &std::path::Path) -> io::Result<String> {
    decode(files::open(path, files::most_bytes(files::TREE_BYTES))?)
}

pub(crate) fn decode(bytes: impl Read) -> io::Result<String> {
    io::read_to_string(Text::new(bytes)?.stream)
}

/// Turns `\r\n` and `\r` into `\n`, so that every reader counts lines as an editor does.
struct LineFeeds<R> {
    source: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (count, mut kept) = (self.source.read(buffer)?, 0);
            if count == 0 || !(self.after_return || buffer[..count].contains(&b'\r')) {
                return Ok(count);
            }
            for place in 0..count {
                let byte = buffer[place];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// Streams the lines of a text, and counts them.
pub(super) struct Lines<'a> {
    source: BufReader<Box<dyn Read + 'a>>,
    number: usize,
    /// In bytes.
    longest: u64,
    has_ending: bool,
}

impl Lines<'_> {
    /// The number of the line last read, from 1.
    pub(super) fn number(&self) -> usize {
        self.number
    }

    /// False if the text stops within the line last read, as one that was cut short does.
    pub(super) fn has_ending(&self) -> bool {
        self.has_ending
    }

    /// Replaces `line` by the next one, without its ending. False at the end of the text.
    pub(super) fn read(&mut self, line: &mut String) -> io::Result<bool> {
        line.clear();
        let mut limited = self.source.by_ref().take(self.longest);
        let outcome = limited.read_line(line);
        if limited.limit() == 0 {
            return Err(io::Error::other(format!(
                "line {} has over {} bytes",
                self.number + 1,
                self.longest
            )));
        } else if outcome? == 0 {
            return Ok(false);
        }
        self.number += 1;
        self.has_ending = line.ends_with('\n') && line.pop().is_some();
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_and_encoding_gives_the_same_text() {
        let plain = "é = 1\n\nb\n".repeat(30_000);
        let marked = format!("\u{feff}{plain}");
        let forms = [
            plain.replace('\n', "\r\n").into_bytes(),
            plain.replace('\n', "\r").into_bytes(),
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for (number, form) in forms.iter().enumerate() {
            assert!(decode(&form[..]).unwrap() == plain, "form {number}");
        }
        let unmarked: Vec<u8> = plain.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(decode(&unmarked[..]).unwrap_err().to_string().contains("save it as UTF-8"));
    }
}
