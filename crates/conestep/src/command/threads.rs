//! The threads that a command computes on, and the signals that stop it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};

use super::Failure;

/// Does some work on so many threads, or on one for each processor.
pub(super) fn with<T: Send>(
    threads: Option<u16>,
    work: impl FnOnce() -> Result<T, Failure> + Send,
) -> Result<T, Failure> {
    pool(threads)?.install(work)
}

pub(super) fn pool(threads: Option<u16>) -> Result<rayon::ThreadPool, Failure> {
    // To rayon, 0 threads means one for each processor.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).build();
    pool.map_err(|error| {
        Failure::BadInput(format!("cannot start the threads: {error}; try fewer with --threads"))
    })
}

/// A flag that is set by Ctrl-C, by the request to end that batch systems send at their time limit, or by SIGUSR1, which
/// is the one that `mpirun` passes on without killing the ranks.
pub(super) fn stop_on_signals() -> Result<Arc<AtomicBool>, Failure> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [
        SIGINT,
        SIGTERM,
        #[cfg(unix)]
        signal_hook::consts::SIGUSR1,
    ] {
        signal_hook::flag::register(signal, Arc::clone(&stop))
            .map_err(|error| Failure::Unfinished(format!("cannot listen for Ctrl-C: {error}")))?;
    }
    Ok(stop)
}
