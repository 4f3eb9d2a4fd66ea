//! What backends write into a checkpoint, and read back.

mod records;
mod streams;

use std::io;

pub use records::{StoredBody, StoredContact, StoredCoordinate};
pub use streams::{Reader, Seekable, Source, Writer, read_span};

/// Of the format that this release writes.
pub const VERSION: u32 = 2;
/// Bytes are read and written about so many at a time.
pub const BUFFER_BYTES: usize = 1 << 20;

/// The layouts of a cache that this release writes.
#[derive(Clone, Copy, Debug)]
pub enum Cache {
    None = 0,
    /// The first part of that of the CPU: all but the dents, the loads and what steers the next step.
    Contacts = 1,
    Cpu = 4,
    #[cfg(feature = "gpu")]
    Gpu = 7,
    /// That of the CPU, for each of several ranks. Its number is raised with the CPU's.
    Ranks = 6,
}

/// Why a world was not saved, or not restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    /// The bytes could not be written.
    #[error(transparent)]
    Write(#[from] io::Error),
    /// The bytes could not be read.
    #[error(transparent)]
    Read(io::Error),
    /// The bytes are not all of one checkpoint.
    #[error("the checkpoint is damaged: {0}")]
    Damaged(String),
    /// A later release wrote it, in this version of the format.
    #[error(
        "the checkpoint is in format {0}, but this version of conestep reads only formats 1 to {VERSION}"
    )]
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
pub fn ensure(makes_sense: bool, what: &str) -> Result<(), CheckpointError> {
    if makes_sense { Ok(()) } else { Err(CheckpointError::Damaged(format!("its {what} make no sense"))) }
}
