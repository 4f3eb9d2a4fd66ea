//! The threads that a command computes on, and the signals that stop it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::Failure;
use crate::multibody::Interrupt;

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

/// Under `ulimit -f` the system kills a process that writes too much, unless it listens. The write then fails as on a
/// full disk, and the run ends in good order.
pub(super) fn outlive_the_file_size_limit() {
    #[cfg(unix)]
    drop(flag::register(signal_hook::consts::SIGXFSZ, Arc::default()));
}

/// A flag that is raised by Ctrl-C, by the request to end that batch systems send at their time limit, or by SIGUSR1, which
/// is the one that `mpirun` passes on without killing the ranks. A second Ctrl-C ends the process at once.
pub(super) fn stop_on_signals() -> Result<Interrupt, Failure> {
    let (stop, was_pressed) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
    let listen = || {
        // Handlers run in this order, so the first press finds its flag still false.
        flag::register_conditional_default(SIGINT, Arc::clone(&was_pressed))?;
        flag::register(SIGINT, was_pressed)?;
        [
            SIGINT,
            SIGTERM,
            #[cfg(unix)]
            signal_hook::consts::SIGUSR1,
        ]
        .into_iter()
        .try_for_each(|signal| flag::register(signal, Arc::clone(&stop)).map(drop))
    };
    listen().map_err(|error| Failure::Unfinished(format!("cannot listen for Ctrl-C: {error}")))?;
    Ok(Interrupt::new(stop))
}
