//! Runs thousands of short phases on rayon's threads, without putting them to sleep in between.
//!
//! A phase can be over in microseconds, less than it takes to wake a thread. So helpers start once
//! per solve and spin. The leader announces a phase, everyone claims its items, and the phase ends
//! when its items are done: a helper that is late, or never starts, holds nobody up.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// Keeps a value that threads fight over on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Padded<T>(T);

pub(crate) struct Pool<'a> {
    phases: &'a [Vec<u32>],
    work: &'a (dyn Fn(usize) + Sync),
    size: usize,
    /// It rises with each announcement. Its remainder by the number of phases is the one announced.
    announced: Padded<AtomicU64>,
    unfinished: Padded<AtomicUsize>,
    /// For each item, the last announcement under which it was claimed.
    claims: Vec<Padded<AtomicU64>>,
    dismissed: AtomicBool,
}

/// Calls `lead` with a pool of up to `size` threads, this one among them, that runs `work` on the
/// items of `phases`. Items are numbered from 0, and each is in one phase.
pub(crate) fn with_pool<R>(
    phases: &[Vec<u32>],
    size: usize,
    work: &(dyn Fn(usize) + Sync),
    lead: impl FnOnce(&Pool) -> R,
) -> R {
    let size = size.min(phases.iter().map(Vec::len).max().unwrap_or(1));
    let claims =
        if size > 1 { phases.iter().flatten().map(|_| Padded::default()).collect() } else { Vec::new() };
    let (announced, unfinished, dismissed) = Default::default();
    let pool = &Pool { phases, work, size, announced, unfinished, claims, dismissed };
    rayon::in_place_scope(|scope| {
        for member in 1..size {
            scope.spawn(move |_| pool.help(member));
        }
        let _dismissal = Dismissal(pool);
        lead(pool)
    })
}

/// Ends every wait when a member leaves, so that a panic is reported rather than hanging the rest.
struct Dismissal<'a>(&'a Pool<'a>);

impl Drop for Dismissal<'_> {
    fn drop(&mut self) {
        self.0.dismissed.store(true, Release);
    }
}

impl Pool<'_> {
    /// Runs these phases in order. All their writes are visible when it returns.
    pub(crate) fn run(&self, phases: Range<usize>) {
        for (number, phase) in phases.clone().zip(&self.phases[phases]) {
            if self.size <= 1 {
                phase.iter().for_each(|&item| (self.work)(item as usize));
                continue;
            }
            self.unfinished.0.store(phase.len(), Relaxed);
            let count = self.phases.len() as u64;
            let announcement = (self.announced.0.load(Relaxed) / count + 1) * count + number as u64;
            self.announced.0.store(announcement, Release);
            self.take_part(0, announcement);
            let finished = self.wait_for(|| self.unfinished.0.load(Acquire) == 0);
            assert!(finished, "a helper of the solver panicked");
        }
    }

    fn help(&self, member: usize) {
        let _dismissal = Dismissal(self);
        let mut seen = 0;
        while self.wait_for(|| self.announced.0.load(Relaxed) != seen) {
            seen = self.announced.0.load(Acquire);
            self.take_part(member, seen);
        }
    }

    /// Starts on this member's own stretch, whose data its cache holds from the last sweep, and
    /// then takes over the others' from their far ends.
    fn take_part(&self, member: usize, announcement: u64) {
        let items = &self.phases[(announcement % self.phases.len() as u64) as usize];
        let (start, end) = (items.len() * member / self.size, items.len() * (member + 1) / self.size);
        let mut done = 0;
        for &item in
            items[start..end].iter().chain(items[..start].iter().rev()).chain(items[end..].iter().rev())
        {
            // A member that acts on an old announcement finds every item claimed under it or a later one.
            let claim = &self.claims[item as usize].0;
            if claim.load(Relaxed) < announcement && claim.fetch_max(announcement, Relaxed) < announcement {
                (self.work)(item as usize);
                done += 1;
            }
        }
        if done > 0 {
            self.unfinished.0.fetch_sub(done, Release);
        }
    }

    /// Returns false if the pool is dismissed first.
    fn wait_for(&self, ready: impl Fn() -> bool) -> bool {
        /// After this many spins, offer the core to threads that have work.
        const SPINS: u32 = 200;
        let mut spins = 0;
        while !ready() {
            if self.dismissed.load(Acquire) {
                return false;
            }
            if spins < SPINS {
                spins += 1;
                std::hint::spin_loop();
            } else {
                std::thread::yield_now();
            }
        }
        true
    }
}
