//! Values that one thread at a time works on. Their locks only vouch for that, and are never waited for.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) fn lock<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn open<T>(value: &mut Mutex<T>) -> &mut T {
    value.get_mut().unwrap_or_else(PoisonError::into_inner)
}

/// Working memory for each thread of the current rayon pool, which lasts from one use to the next.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct PerThread<T>(Vec<Own<T>>);

/// On cache lines of its own.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Own<T>(Mutex<T>);

impl<T: Default> PerThread<T> {
    /// Must come before each use.
    pub fn fit(&mut self) {
        self.0.resize_with(rayon::current_num_threads(), Own::default);
    }

    /// This thread's. It must not be held across a call of rayon, which may start another task on the same thread.
    pub fn own(&self) -> MutexGuard<'_, T> {
        lock(&self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()].0)
    }

    pub(crate) fn each(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|own| open(&mut own.0))
    }
}
