//! Runs thousands of short passes on rayon's threads, without putting them to sleep in between.
//!
//! A pass can be over in microseconds, less than it takes to wake a thread. So helpers start once per solve and spin. The
//! leader announces a pass, everyone claims its items, and the pass ends when its items are done: a helper that is late, or
//! never starts, holds nobody up. Within a pass an item waits only for the items that it must follow.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{PoisonError, RwLock};

/// The most items that a pass may have.
pub(crate) const MOST_ITEMS: usize = u128::BITS as usize;

/// Keeps a value that threads fight over on a cache line of its own.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Padded<T>(T);

#[derive(Debug, Default)]
struct Item {
    /// A bit for each item that must be done first.
    follows: u128,
    /// Twice the last announcement under which it was claimed, and one more once it is done.
    progress: AtomicU64,
}

/// The items of a pass, and their order.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    items: Vec<Padded<Item>>,
    /// Where each lies in the work, from 0 to 1. Each member starts on its own stretch, whose data its cache holds.
    places: Vec<f32>,
    /// The items phase by phase, and where each phase ends. An item follows only those of earlier phases.
    order: Vec<u8>,
    ends: Vec<usize>,
}

impl Plan {
    /// Plans up to [`MOST_ITEMS`] items, given for each a bit for every other that it may not run beside, and its share
    /// of the work. They are coloured greedily, so which of two goes first does not depend on the threads.
    pub(crate) fn make(&mut self, conflicts: &[u128], weight: impl Fn(usize) -> usize) {
        let (mut phases, total) = ([0u128; MOST_ITEMS], (0..conflicts.len()).map(&weight).sum::<usize>());
        let (mut count, mut before) = (0, 0);
        self.items.clear();
        self.items.resize_with(conflicts.len(), Padded::default);
        self.places.clear();
        for (item, &others) in conflicts.iter().enumerate() {
            let phase = phases.iter().take_while(|&&members| members & others != 0).count();
            (phases[phase], count) = (phases[phase] | 1 << item, count.max(phase + 1));
            self.places.push((before as f32 + 0.5 * weight(item) as f32) / (total + 1) as f32);
            before += weight(item);
        }
        self.order.clear();
        self.ends.clear();
        let mut earlier = 0;
        for &members in &phases[..count] {
            for item in bits(members) {
                self.items[item].0.follows = conflicts[item] & earlier;
                self.order.push(item as u8);
            }
            self.ends.push(self.order.len());
            earlier |= members;
        }
    }

    /// The items, in an order that one thread could take them in.
    pub(crate) fn order(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.order.iter().map(|&item| item.into())
    }

    #[cfg(test)]
    pub(crate) fn follows(&self, item: usize, other: usize) -> bool {
        self.items[item].0.follows & 1 << other != 0
    }

    /// The member of a pool of this size whose stretch an item is in.
    fn owner(&self, item: usize, size: usize) -> usize {
        (self.places[item] * size as f32) as usize
    }

    fn phases(&self) -> impl Iterator<Item = &[u8]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.order[std::mem::replace(start, end)..end]))
    }

    /// The most threads that it can keep busy.
    fn width(&self) -> usize {
        self.phases().map(<[u8]>::len).max().unwrap_or(1)
    }
}

/// The numbers of the bits that are set, in rising order.
pub(crate) fn bits(mut set: u128) -> impl Iterator<Item = usize> {
    (0..set.count_ones()).map(move |_| {
        let number = set.trailing_zeros();
        set &= set - 1;
        number as usize
    })
}

/// Does a task of type `T` on one item of the plan with this number.
type Work<'a, T> = dyn Fn(usize, usize, T) + Sync + 'a;

pub(crate) struct Pool<'a, T> {
    plans: &'a [Plan],
    work: &'a Work<'a, T>,
    size: usize,
    /// It rises with each announcement. Its remainder by the number of plans is the one announced.
    announced: Padded<AtomicU64>,
    task: Padded<RwLock<Option<T>>>,
    unfinished: Padded<AtomicUsize>,
    dismissed: AtomicBool,
}

/// Calls `lead` with a pool of up to `size` threads, its own among them, that runs `work` on the items of `plans`. Those must
/// have been made since they last served a pool.
pub(crate) fn with_pool<T: Copy + Send + Sync>(
    plans: &[Plan],
    size: usize,
    work: &Work<T>,
    lead: impl FnOnce(&Pool<T>) + Send,
) {
    let size = size.min(plans.iter().map(Plan::width).max().unwrap_or(1));
    let (announced, task, unfinished, dismissed) = Default::default();
    let pool = &Pool { plans, work, size, announced, task, unfinished, dismissed };
    let lead = || {
        let _dismissal = Dismissal(&pool.dismissed);
        lead(pool);
    };
    if size > 1 {
        rayon::join(lead, || pool.hire(1..size));
    } else {
        lead();
    }
}

/// Ends every wait when a member leaves, so that a panic is reported rather than hanging the rest.
struct Dismissal<'a>(&'a AtomicBool);

impl Drop for Dismissal<'_> {
    fn drop(&mut self) {
        self.0.store(true, Release);
    }
}

/// One member's part in one pass.
struct Turn<T> {
    announcement: u64,
    plan: usize,
    /// It is read once an item is claimed. Before that, the leader may have gone on to another.
    task: Option<T>,
    done: usize,
}

impl<T: Copy + Send + Sync> Pool<'_, T> {
    /// Does a task on each item of the plan with this number. All its writes are visible when it returns.
    pub(crate) fn run(&self, plan: usize, task: T) {
        if self.size <= 1 || self.plans[plan].order.len() <= 1 {
            return self.plans[plan].order().for_each(|item| (self.work)(plan, item, task));
        }
        *self.task.0.write().unwrap_or_else(PoisonError::into_inner) = Some(task);
        self.unfinished.0.store(self.plans[plan].order.len(), Relaxed);
        let count = self.plans.len() as u64;
        let announcement = (self.announced.0.load(Relaxed) / count + 1) * count + plan as u64;
        self.announced.0.store(announcement, Release);
        self.take_part(0, announcement);
        let finished = self.wait_for(|| self.unfinished.0.load(Acquire) == 0);
        assert!(finished, "a helper of the solver panicked");
    }

    /// Offers these members' places to rayon's threads. Unlike a spawn, a join takes no memory from the heap.
    fn hire(&self, members: Range<usize>) {
        if members.len() > 1 {
            let middle = members.start + members.len() / 2;
            rayon::join(|| self.hire(members.start..middle), || self.hire(middle..members.end));
            return;
        }
        let (_dismissal, mut seen) = (Dismissal(&self.dismissed), 0);
        while self.wait_for(|| self.announced.0.load(Relaxed) != seen) {
            seen = self.announced.0.load(Acquire);
            self.take_part(members.start, seen);
        }
    }

    /// Takes this member's own stretch, and then what is left of the others'.
    fn take_part(&self, member: usize, announcement: u64) {
        let number = (announcement % self.plans.len() as u64) as usize;
        let (plan, mut turn) =
            (&self.plans[number], Turn { announcement, plan: number, task: None, done: 0 });
        for phase in plan.phases() {
            for step in 0..phase.len() {
                // Neighbours go opposite ways, so they reach their common border together, a whole phase before either needs it.
                let item = phase[if member.is_multiple_of(2) { step } else { phase.len() - 1 - step }].into();
                if plan.owner(item, self.size) == member {
                    self.try_item(item, &mut turn);
                }
            }
        }
        plan.order().rev().for_each(|item| self.try_item(item, &mut turn));
        if turn.done > 0 {
            self.unfinished.0.fetch_sub(turn.done, Release);
        }
    }

    /// Does an item unless it is claimed, after those that it follows.
    fn try_item(&self, item: usize, turn: &mut Turn<T>) {
        let (items, claimed) = (&self.plans[turn.plan].items, 2 * turn.announcement);
        let Item { follows, progress } = &items[item].0;
        // A member that acts on an old announcement finds every item claimed under it or a later one.
        if progress.load(Relaxed) >= claimed || progress.fetch_max(claimed, Relaxed) >= claimed {
            return;
        }
        bits(*follows).for_each(|earlier| self.try_item(earlier, turn));
        if !bits(*follows).all(|earlier| self.wait_for(|| items[earlier].0.progress.load(Acquire) > claimed))
        {
            return;
        }
        turn.task = turn.task.or_else(|| *self.task.0.read().unwrap_or_else(PoisonError::into_inner));
        turn.task.into_iter().for_each(|task| (self.work)(turn.plan, item, task));
        progress.store(claimed + 1, Release);
        turn.done += 1;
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

#[cfg(test)]
mod tests {
    use conestep_math::RandomStream;

    use super::*;

    /// The kernel's soundness rests on this, and so do the same bits on any number of threads.
    #[test]
    fn items_in_conflict_never_overlap_and_keep_their_order() {
        for (count, one_in) in [(1, 2), (9, 3), (MOST_ITEMS, 1), (MOST_ITEMS, 20)] {
            let conflict = |a: usize, b: usize| {
                a != b && RandomStream::new(a.min(b) as u64).bits(a.max(b) as u64).is_multiple_of(one_in)
            };
            let conflicts: Vec<u128> =
                (0..count).map(|a| (0..count).map(|b| u128::from(conflict(a, b)) << b).sum()).collect();
            let mut plans = [Plan::default()];
            plans[0].make(&conflicts, |item| item % 5);
            let order: Vec<usize> = plans[0].order().collect();
            let is_before = |a: usize, b: usize| order.iter().find(|&&it| it == a || it == b) == Some(&a);
            // Each item counts up once as it starts, and once as it ends.
            let counts: Vec<AtomicU64> = (0..count).map(|_| AtomicU64::new(0)).collect();
            let work = |_, item: usize, pass: u64| {
                assert_eq!(counts[item].fetch_add(1, Relaxed), 2 * pass);
                for other in bits(conflicts[item]) {
                    assert_eq!(counts[other].load(Relaxed), 2 * (pass + u64::from(is_before(other, item))));
                }
                counts[item].fetch_add(1, Relaxed);
            };
            let threads = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
            threads
                .install(|| with_pool(&plans, 5, &work, |pool| (0..40).for_each(|pass| pool.run(0, pass))));
            assert!(counts.iter().all(|count| count.load(Relaxed) == 80));
        }
    }
}
