//! A world's state as bytes: the container. `world/saving.rs` says what goes into it.
//!
//! In order, a checkpoint is [`MAGIC`], the version, a [`Header`], a [`Preface`], the *state*, the *cache*, and a CRC-32
//! of all that. Version 1 has no preface.
//! The version and the sum are four bytes each, little-endian, and the rest is in postcard's wire format.
//!
//! The state is all that has a physical meaning. Its layout is fixed for each version, and every later release must
//! read it. The cache is what a backend keeps to save work, such as neighbours and the last impulses. It is needed
//! only to go on to the same bits, so a release that lays it out otherwise raises its [`Cache`](conestep_dynamics::stored::Cache) number, and passes
//! over older ones.

mod inventory;
mod outline;

use std::borrow::Cow;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use conestep_dynamics::cpu::CallersSums;
use conestep_dynamics::stored::{BUFFER_BYTES, Reader, Seekable, Source, VERSION, Writer, read_span};
use serde::{Deserialize, Serialize};

use crate::CheckpointError;

pub(crate) use inventory::{Aspect, Figure, Inventory};
pub(crate) use outline::Outline;

const MAGIC: &[u8; 20] = b"conestep checkpoint\n";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) steps: u64,
    pub(crate) outline: Outline,
    pub(crate) note: Vec<u8>,
}

impl Header {
    /// Writes the start of a checkpoint, up to the end of this header.
    pub(crate) fn start<'a>(&self, target: &'a mut dyn io::Write) -> io::Result<Writer<'a>> {
        let mut writer = Writer::new(target, [&MAGIC[..], &VERSION.to_le_bytes()].concat());
        writer.put(self).map(|()| writer)
    }
}

/// What only rank 0 needs of a checkpoint.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Preface<'a> {
    pub(crate) inventory: Cow<'a, Inventory>,
    pub(crate) callers_sums: CallersSums,
}

/// What [`World::save`](crate::World::save) wrote, checked and ready to be [restored](crate::World::restore).
#[derive(Clone)]
pub struct Checkpoint {
    pub(crate) header: Header,
    version: u32,
    source: Source,
    /// Where the header ends, and where the cache ends.
    span: Range<u64>,
}

impl Checkpoint {
    /// Takes the bytes of a checkpoint.
    ///
    /// # Errors
    /// If they are cut short or altered, are no checkpoint, or are of a later release's format.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, CheckpointError> {
        Self::from_reader(io::Cursor::new(bytes))
    }

    /// The same for all that a reader holds, such as a file. It is checked now and read again by each restore, a
    /// little at a time, so it must not change meanwhile.
    ///
    /// # Errors
    /// As for [`Checkpoint::from_bytes`], or if the reader fails.
    pub fn from_reader(mut reader: impl Read + Seek + Send + 'static) -> Result<Self, CheckpointError> {
        let (version, span) = content_of(&mut reader)?;
        let source: Source = Arc::new(Mutex::new(reader));
        let mut reader = Reader::new(source.clone(), span.clone());
        let header = reader.take()?;
        Ok(Self { header, version, source, span: span.end - reader.left()..span.end })
    }

    /// The number of steps that the world had taken.
    pub fn steps(&self) -> u64 {
        self.header.steps
    }

    /// The simulated time, s.
    pub fn time(&self) -> f64 {
        self.header.steps as f64 * self.header.outline.step
    }

    /// What its writer saved beside the world.
    pub fn note(&self) -> &[u8] {
        &self.header.note
    }

    /// Reads the preface, if there is one, and gives what follows it.
    pub(crate) fn open(&self) -> Result<(Option<Preface<'static>>, Stored), CheckpointError> {
        let mut reader = Reader::new(self.source.clone(), self.span.clone());
        let preface = (self.version > 1).then(|| reader.take()).transpose()?;
        let span = self.span.end - reader.left()..self.span.end;
        Ok((preface, Stored { steps: self.steps(), source: self.source.clone(), span }))
    }
}

/// A checkpoint's state and cache, which may be read any number of times.
pub(crate) struct Stored {
    pub(crate) steps: u64,
    source: Source,
    span: Range<u64>,
}

impl Stored {
    pub(crate) fn reader(&self) -> Reader {
        Reader::new(self.source.clone(), self.span.clone())
    }
}

/// Checks the start and the sum, and gives the version and what lies between the two.
fn content_of(source: &mut dyn Seekable) -> Result<(u32, Range<u64>), CheckpointError> {
    let damaged = |cause: &str| Err(CheckpointError::Damaged(cause.into()));
    let length = source.seek(SeekFrom::End(0)).map_err(CheckpointError::Read)?;
    let (mut bytes, start) = (Vec::new(), MAGIC.len() + size_of::<u32>());
    read_span(source, 0..length.min(start as u64), &mut bytes)?;
    let Some(version) = bytes.strip_prefix(MAGIC) else { return damaged("it does not start as one does") };
    let (Some(&version), Some(end)) =
        (version.first_chunk(), length.checked_sub(4).filter(|&end| end >= start as u64))
    else {
        return damaged("it is cut short");
    };
    let mut sum = crc32fast::Hasher::new();
    for first in (0..end).step_by(BUFFER_BYTES) {
        bytes.clear();
        read_span(source, first..end.min(first + BUFFER_BYTES as u64), &mut bytes)?;
        sum.update(&bytes);
    }
    read_span(source, end..length, &mut bytes)?;
    let version = u32::from_le_bytes(version);
    if !bytes.ends_with(&sum.finalize().to_le_bytes()) {
        return damaged("its checksum is wrong, so it was cut short or altered");
    } else if !(1..=VERSION).contains(&version) {
        return Err(CheckpointError::TooNew(version));
    }
    Ok((version, start as u64..end))
}

impl std::fmt::Debug for Checkpoint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Checkpoint after {} steps, of {} bytes", self.steps(), self.span.end + 4)
    }
}
