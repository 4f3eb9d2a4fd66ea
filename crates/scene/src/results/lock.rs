//! Keeps a second run from resuming or replacing results that are still being written.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::folder;
use crate::RunError;

/// The system lets go of it when the process ends, however that happens.
#[derive(Debug)]
pub(crate) struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    /// Makes the folder if need be. `None` if it takes no file; writing the results will then say why.
    pub(crate) fn take(results: &Path) -> Result<Option<Self>, RunError> {
        fs::create_dir_all(results).map_err(|cause| RunError::Unusable { path: results.into(), cause })?;
        let path = results.join(folder::LOCK);
        let Ok(file) = File::options().append(true).create(true).open(&path) else { return Ok(None) };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let cause = io::Error::new(io::ErrorKind::ResourceBusy, "another run is writing there");
                Err(RunError::Unusable { path: results.into(), cause })
            }
            // Some network file systems have no locks, and must still take results.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(Self { path, _file: file })),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that is left behind hinders nothing.
        drop(fs::remove_file(&self.path));
    }
}
