//! Lets the calm tiles of an island sit out the sweeps that its busy ones need.
//!
//! A tile *rests* while its own contacts are [calm](crate::stopping::Calm). Its impulses stay applied, so the forces
//! through it hold, and its last errors still count in the island's test. If a neighbour goes on changing bodies that the
//! two share, the tile is swept again: at once, or in the tail of a solve whenever inactive contacts are checked, and so
//! always before the solve ends.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// What has been done to each block of bodies in this solve.
///
/// Only a tile that may use a block uses its entry, so what it reads does not depend on the threads.
#[derive(Debug, Default)]
pub(crate) struct Stirrings(Vec<Stirring>);

#[derive(Debug, Default)]
struct Stirring {
    /// How often the bodies have been changed by enough to matter.
    count: AtomicU32,
    /// The last sweep after which they still had momentum. Sweeps count from 1.
    moving_after: AtomicU32,
}

/// What a resting tile remembers.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rest {
    /// The [`Stirrings::count`] of its blocks after its last sweep.
    pub(crate) count: u64,
    /// The sum of the largest corrections that it has made without stirring its blocks, m/s.
    pub(crate) unannounced: f64,
}

impl Stirrings {
    /// Starts a solve of so many blocks.
    pub(crate) fn reset(&mut self, blocks: usize) {
        self.0.clear();
        self.0.resize_with(blocks, Stirring::default);
    }

    /// Says that these blocks have changed, and keep their momentum after this sweep.
    #[inline]
    pub(crate) fn stir(&self, blocks: &[u32], sweep: u32) {
        for Stirring { count, moving_after } in blocks.iter().map(|&block| &self.0[block as usize]) {
            count.store(count.load(Relaxed).wrapping_add(1), Relaxed);
            moving_after.store(sweep, Relaxed);
        }
    }

    /// A number that changes whenever one of these blocks is stirred.
    #[inline]
    pub(crate) fn count(&self, blocks: &[u32]) -> u64 {
        blocks.iter().map(|&block| u64::from(self.0[block as usize].count.load(Relaxed))).sum()
    }

    /// Those of these blocks that bring momentum into this sweep.
    #[inline(always)]
    pub(crate) fn moving(&self, blocks: &[u32], sweep: u32) -> impl Iterator<Item = u32> {
        let all = &self.0[..];
        blocks
            .iter()
            .copied()
            .filter(move |&block| all[block as usize].moving_after.load(Relaxed) + 1 >= sweep)
    }
}
