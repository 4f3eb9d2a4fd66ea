//! Why something was not drawn.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

/// Why a picture, a film or a report was not made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// A result file is missing or damaged.
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A file could not be written. Those before it are kept.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The style or an option makes no sense, or does not suit this run.
    #[error("{0}")]
    Request(String),
    /// A world's bodies could not be read from its GPU.
    #[error(transparent)]
    World(#[from] conestep_multibody::StepError),
}

/// For `map_err`.
pub(crate) fn unreadable<E: ToString>(path: &Path) -> impl Fn(E) -> RenderError {
    move |cause| RenderError::Read { path: path.to_owned(), cause: cause.to_string() }
}

/// For `map_err`.
pub(crate) fn unwritable(path: &Path) -> impl Fn(io::Error) -> RenderError {
    move |cause| RenderError::Write { path: path.to_owned(), cause }
}

/// Writes under another name first, so that a failure leaves an earlier file whole, and no half of a new one.
pub(crate) fn write_whole<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<T, RenderError>,
) -> Result<T, RenderError> {
    let unfinished = path.with_added_extension("unfinished");
    let attempt = || {
        let mut file =
            BufWriter::with_capacity(1 << 16, File::create(&unfinished).map_err(unwritable(path))?);
        let outcome = write(&mut file)?;
        drop(file.into_inner().map_err(|error| unwritable(path)(error.into_error()))?);
        fs::rename(&unfinished, path).map(|()| outcome).map_err(unwritable(path))
    };
    attempt().inspect_err(|_| drop(fs::remove_file(&unfinished)))
}
