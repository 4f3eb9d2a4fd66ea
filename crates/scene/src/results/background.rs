//! Writes on another thread, while the run goes on.

use std::io;
use std::thread::{Builder, JoinHandle};

use crate::RunError;

/// Does one job at a time, so that a slow disk holds the run back and does not fill the memory.
#[derive(Debug, Default)]
pub(super) struct Background(Option<JoinHandle<Result<(), RunError>>>);

impl Background {
    /// Starts a job. The one before must have been [waited for](Self::wait).
    pub(super) fn start(
        &mut self,
        job: impl FnOnce() -> Result<(), RunError> + Send + 'static,
    ) -> io::Result<()> {
        debug_assert!(self.0.is_none(), "the last job's error would be lost");
        self.0 = Some(Builder::new().name("frames".into()).spawn(job)?);
        Ok(())
    }

    /// Waits for the job, if there is one, and gives its outcome.
    pub(super) fn wait(&mut self) -> Result<(), RunError> {
        self.0
            .take()
            .map_or(Ok(()), |job| job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }

    /// Gives the job's outcome if it has ended.
    pub(super) fn check(&mut self) -> Result<(), RunError> {
        if self.0.as_ref().is_some_and(JoinHandle::is_finished) { self.wait() } else { Ok(()) }
    }
}

impl Drop for Background {
    /// A job is left only if the run is unwinding from a panic. It must not go on writing after that.
    fn drop(&mut self) {
        drop(self.0.take().map(JoinHandle::join));
    }
}
