//! A world's state as bytes: the container. `world/saving.rs` says what goes into it.
//!
//! In order, a checkpoint is [`MAGIC`], the version, a [`Header`], the *state*, the *cache*, and a CRC-32 of all that.
//! The version and the sum are four bytes each, little-endian, and the rest is in postcard's wire format.
//!
//! The state is all that has a physical meaning. Its layout is fixed for each version, and every later release must
//! read it. The cache is what a backend keeps to save work, such as neighbours and the last impulses. It is needed
//! only to go on to the same bits, so a release that lays it out otherwise raises its [`Cache`] number, and passes
//! over older ones.

mod records;

use std::io::{self, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use records::{Outline, StoredBody, StoredContact, StoredCoordinate};

const MAGIC: &[u8; 20] = b"conestep checkpoint\n";
const VERSION: u32 = 1;
/// Bytes are passed on once so many have gathered.
const BUFFER_BYTES: usize = 1 << 20;

/// The layouts of a cache that this release writes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cache {
    Cpu = 1,
    #[cfg(feature = "gpu")]
    Gpu = 2,
}

/// Why a world was not saved, or not restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    /// The bytes could not be written.
    #[error(transparent)]
    Write(#[from] io::Error),
    /// The bytes are not all of one checkpoint.
    #[error("the checkpoint is damaged: {0}")]
    Damaged(String),
    /// A later release wrote it, in this version of the format.
    #[error("the checkpoint is in format {0}, but this version of conestep reads only format {VERSION}")]
    TooNew(u32),
    /// It was saved from a world that was built otherwise.
    #[error("the checkpoint is of another world: {0}")]
    OtherWorld(String),
    /// The GPU failed, or had too little memory.
    #[cfg(feature = "gpu")]
    #[error(transparent)]
    Gpu(#[from] conestep_gpu::GpuError),
}

/// An error unless what was read makes sense. `what` names it.
pub(crate) fn ensure(makes_sense: bool, what: &str) -> Result<(), CheckpointError> {
    if makes_sense { Ok(()) } else { Err(CheckpointError::Damaged(format!("its {what} make no sense"))) }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) steps: u64,
    pub(crate) outline: Outline,
    pub(crate) note: Vec<u8>,
}

/// What [`World::save`](crate::World::save) wrote, checked and ready to be [restored](crate::World::restore).
#[derive(Clone)]
pub struct Checkpoint {
    pub(crate) header: Header,
    bytes: Vec<u8>,
    /// Where the state starts.
    start: usize,
}

impl Checkpoint {
    /// Takes the bytes of a checkpoint.
    ///
    /// # Errors
    /// If they are cut short or altered, are no checkpoint, or are of a later release's format.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, CheckpointError> {
        let damaged = |cause: &str| CheckpointError::Damaged(cause.into());
        let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| damaged("it does not start as one does"))?;
        let parts =
            rest.split_first_chunk().and_then(|(version, rest)| Some((version, rest.split_last_chunk()?)));
        let (&version, (content, &sum)) = parts.ok_or_else(|| damaged("it is cut short"))?;
        if crc32fast::hash(&bytes[..bytes.len() - sum.len()]) != u32::from_le_bytes(sum) {
            return Err(damaged("its checksum is wrong, so it was cut short or altered"));
        } else if u32::from_le_bytes(version) != VERSION {
            return Err(CheckpointError::TooNew(u32::from_le_bytes(version)));
        }
        let mut reader = Reader(content);
        let header = reader.take()?;
        Ok(Self { header, start: bytes.len() - sum.len() - reader.0.len(), bytes })
    }

    /// The bytes again.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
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

    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader(&self.bytes[self.start..])
    }
}

impl std::fmt::Debug for Checkpoint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Checkpoint after {} steps, of {} bytes", self.steps(), self.bytes.len())
    }
}

/// Streams values out, so that saving takes no memory to speak of.
pub(crate) struct Writer<'a> {
    target: &'a mut dyn Write,
    buffer: Vec<u8>,
    sum: crc32fast::Hasher,
}

impl<'a> Writer<'a> {
    pub(crate) fn start(target: &'a mut dyn Write, header: &Header) -> io::Result<Self> {
        let buffer = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        let mut writer = Self { target, buffer, sum: crc32fast::Hasher::new() };
        writer.put(header).map(|()| writer)
    }

    pub(crate) fn put(&mut self, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
        postcard::to_io(value, &mut self.buffer).map_err(io::Error::other)?;
        if self.buffer.len() >= BUFFER_BYTES { self.pass_on() } else { Ok(()) }
    }

    /// Writes what is read back as a `Vec`.
    pub(crate) fn list(&mut self, mut items: impl ExactSizeIterator<Item: Serialize>) -> io::Result<()> {
        self.put(&items.len())?;
        items.try_for_each(|item| self.put(&item))
    }

    fn pass_on(&mut self) -> io::Result<()> {
        self.sum.update(&self.buffer);
        self.target.write_all(&self.buffer).map(|()| self.buffer.clear())
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.pass_on()?;
        self.target.write_all(&self.sum.finalize().to_le_bytes())?;
        self.target.flush()
    }
}

/// The bytes that are still to be read.
pub(crate) struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    pub(crate) fn take<T: DeserializeOwned>(&mut self) -> Result<T, CheckpointError> {
        let (value, rest) = postcard::take_from_bytes(self.0)
            .map_err(|error| CheckpointError::Damaged(format!("it cannot be decoded ({error})")))?;
        self.0 = rest;
        Ok(value)
    }

    /// The length of a list, whose items are then to be taken one by one.
    pub(crate) fn count(&mut self) -> Result<usize, CheckpointError> {
        let count = self.take()?;
        ensure(count <= self.0.len(), "counts").map(|()| count)
    }
}
