//! Values on their way into and out of a checkpoint, which is never held whole.

use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{BUFFER_BYTES, ensure};
use crate::CheckpointError;

pub struct Writer<'a> {
    target: &'a mut dyn Write,
    buffer: Vec<u8>,
    sum: crc32fast::Hasher,
}

impl<'a> Writer<'a> {
    /// A stream that begins with the bytes of `buffer`.
    pub fn new(target: &'a mut dyn Write, buffer: Vec<u8>) -> Self {
        Self { target, buffer, sum: crc32fast::Hasher::new() }
    }

    /// What some work writes, with no start and no sum.
    pub fn bytes<E: From<io::Error>>(write: impl FnOnce(&mut Writer) -> Result<(), E>) -> Result<Vec<u8>, E> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes, Vec::new());
        write(&mut writer)?;
        writer.pass_on()?;
        Ok(bytes)
    }

    pub fn put(&mut self, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
        postcard::to_io(value, &mut self.buffer).map_err(io::Error::other)?;
        if self.buffer.len() >= BUFFER_BYTES { self.pass_on() } else { Ok(()) }
    }

    /// Writes values that are in bytes already.
    pub fn put_bare(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.pass_on()?;
        self.sum.update(bytes);
        self.target.write_all(bytes)
    }

    /// Writes what is read back as a `Vec`.
    pub fn list(&mut self, mut items: impl ExactSizeIterator<Item: Serialize>) -> io::Result<()> {
        self.put(&items.len())?;
        items.try_for_each(|item| self.put(&item))
    }

    fn pass_on(&mut self) -> io::Result<()> {
        self.sum.update(&self.buffer);
        self.target.write_all(&self.buffer).map(|()| self.buffer.clear())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.pass_on()?;
        self.target.write_all(&self.sum.finalize().to_le_bytes())?;
        self.target.flush()
    }
}

pub trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

pub type Source = Arc<Mutex<dyn Seekable + Send>>;

/// Adds some of a source's bytes to a buffer.
pub fn read_span(
    source: &mut dyn Seekable,
    span: Range<u64>,
    buffer: &mut Vec<u8>,
) -> Result<(), CheckpointError> {
    let start = buffer.len();
    buffer.resize(start + (span.end - span.start) as usize, 0);
    source
        .seek(SeekFrom::Start(span.start))
        .and_then(|_| source.read_exact(&mut buffer[start..]))
        .map_err(CheckpointError::Read)
}

/// The bytes that are still to be read.
pub struct Reader {
    source: Source,
    /// Those that have not been fetched.
    span: Range<u64>,
    buffer: Vec<u8>,
    /// So many of the buffer's have been taken.
    taken: usize,
}

impl Reader {
    pub fn new(source: Source, span: Range<u64>) -> Self {
        Self { source, span, buffer: Vec::new(), taken: 0 }
    }

    pub fn of_bytes(buffer: Vec<u8>) -> Self {
        Self { buffer, ..Self::new(Arc::new(Mutex::new(Cursor::new([]))), 0..0) }
    }

    pub fn left(&self) -> u64 {
        self.span.end - self.span.start + (self.buffer.len() - self.taken) as u64
    }

    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T, CheckpointError> {
        loop {
            match postcard::take_from_bytes(&self.buffer[self.taken..]) {
                Ok((value, rest)) => {
                    self.taken = self.buffer.len() - rest.len();
                    return Ok(value);
                }
                Err(postcard::Error::DeserializeUnexpectedEnd) if !self.span.is_empty() => self.fetch()?,
                Err(error) => {
                    return Err(CheckpointError::Damaged(format!("it cannot be decoded ({error})")));
                }
            }
        }
    }

    /// At least doubles what is at hand, so that a long value is not begun too often.
    fn fetch(&mut self) -> Result<(), CheckpointError> {
        self.buffer.drain(..std::mem::take(&mut self.taken));
        let end = self.span.end.min(self.span.start + self.buffer.len().max(BUFFER_BYTES) as u64);
        let source = &mut *self.source.lock().unwrap_or_else(PoisonError::into_inner);
        read_span(source, std::mem::replace(&mut self.span.start, end)..end, &mut self.buffer)
    }

    /// The length of a list, whose items are then to be taken one by one.
    pub(crate) fn count(&mut self) -> Result<usize, CheckpointError> {
        let count = self.take()?;
        ensure(count as u64 <= self.left(), "counts").map(|()| count)
    }

    /// Reads past a list, and returns its length.
    pub fn pass_over<T: DeserializeOwned>(&mut self) -> Result<usize, CheckpointError> {
        let count = self.count()?;
        (0..count).try_for_each(|_| self.take::<T>().map(drop)).map(|()| count)
    }

    /// Writes the next so many items as a list of their own.
    pub fn copy<T: Serialize + DeserializeOwned>(
        &mut self,
        count: usize,
        writer: &mut Writer,
    ) -> Result<(), CheckpointError> {
        writer.put(&count)?;
        (0..count).try_for_each(|_| Ok(writer.put(&self.take::<T>()?)?))
    }
}
