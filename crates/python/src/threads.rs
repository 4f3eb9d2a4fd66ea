//! Computes on threads of its own, while Python's thread stays free to run callbacks and to notice Ctrl-C.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use conestep::multibody::Interrupt;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::input;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
const MOST_THREADS: usize = 4096;

/// Idle pools, by the process that made them and their size. A forked process has none of its parent's threads.
static POOLS: Mutex<BTreeMap<(u32, usize), Vec<ThreadPool>>> = Mutex::new(BTreeMap::new());

type Call = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

/// The work's line to the thread that waits for it.
pub(crate) struct Caller {
    calls: mpsc::Sender<Call>,
    stop: Arc<AtomicBool>,
}

impl Caller {
    /// Whether an exception is waiting to be raised. The work should then end at its next sound state.
    pub(crate) fn must_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// The same, for a step that is under way.
    pub(crate) fn interrupt(&self) -> Interrupt {
        Interrupt::new(Arc::clone(&self.stop))
    }

    /// Has Python's thread do something, and waits for it. An exception there stops the work.
    pub(crate) fn call(&self, call: impl FnOnce(Python<'_>) -> PyResult<()> + Send + 'static) {
        let ((done, wait), stop) = (mpsc::channel::<()>(), Arc::clone(&self.stop));
        let call = move |py: Python<'_>| {
            let _done = done;
            call(py).inspect_err(|_| stop.store(true, Ordering::Relaxed))
        };
        if self.calls.send(Box::new(call)).is_ok() {
            // Nothing is ever sent: the wait ends when the call has been dropped.
            let _ = wait.recv();
        }
    }
}

/// Does some work on so many threads, or with 0 on one for each processor, with the GIL released. Each piece of work has
/// a pool to itself, so a callback may start another. Returns the first exception of a signal or a callback, if there
/// was one, once the work has ended.
pub(crate) fn compute<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce(&Caller) -> T + Send,
) -> PyResult<T> {
    if threads > MOST_THREADS {
        return Err(input(format!("threads: is {threads}, but must be at most {MOST_THREADS}")));
    }
    let (key, pools) =
        ((std::process::id(), threads), || POOLS.lock().unwrap_or_else(PoisonError::into_inner));
    let idle = pools().get_mut(&key).and_then(Vec::pop);
    let pool =
        idle.map_or_else(|| ThreadPoolBuilder::new().num_threads(threads).build(), Ok).map_err(input)?;
    let (mut outcome, stop) = (None, Arc::new(AtomicBool::new(false)));
    let exception = py.detach(|| {
        let (calls, requests) = mpsc::channel();
        let (caller, outcome) = (Caller { calls, stop: Arc::clone(&stop) }, &mut outcome);
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| *outcome = Some(catch_unwind(AssertUnwindSafe(|| work(&caller)))));
            serve(requests, &stop)
        })
    });
    pools().entry(key).or_default().push(pool);
    let outcome = outcome.expect("the scope waits for its work").unwrap_or_else(|panic| resume_unwind(panic));
    exception.map_or(Ok(outcome), Err)
}

/// Until the work has dropped its caller.
fn serve(requests: mpsc::Receiver<Call>, stop: &AtomicBool) -> Option<PyErr> {
    /// A panic in a callback must end the work too, which is waited for.
    struct Stopping<'a>(&'a AtomicBool);
    impl Drop for Stopping<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let _stopping = Stopping(stop);
    let (mut exception, mut checked) = (None, Instant::now());
    loop {
        let call = match requests.recv_timeout(SIGNAL_INTERVAL) {
            Ok(call) => Some(call),
            Err(mpsc::RecvTimeoutError::Timeout) => None,
            Err(mpsc::RecvTimeoutError::Disconnected) => return exception,
        };
        let is_due = checked.elapsed() >= SIGNAL_INTERVAL;
        checked = if is_due { Instant::now() } else { checked };
        let served = Python::attach(|py| {
            call.map_or(Ok(()), |call| call(py))
                .and_then(|()| if is_due { py.check_signals() } else { Ok(()) })
        });
        if let Err(error) = served {
            stop.store(true, Ordering::Relaxed);
            exception.get_or_insert(error);
        }
    }
}
