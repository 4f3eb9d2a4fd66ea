//! The sums that a band leaves for the leading thread.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::stopping::SweepSums;

/// The pool orders their writing and their reading. Without a lock, the leader's cache misses on all bands overlap.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(crate) struct PostedSums([AtomicU64; 6]);

impl PostedSums {
    pub(crate) fn post(&self, sums: &SweepSums) {
        let [a, b, c, d] = [sums.worst, sums.squares, sums.largest_square, sums.alignment].map(f64::to_bits);
        let numbers = [a, b, c, d, sums.loaded as u64, sums.resting as u64];
        self.0.iter().zip(numbers).for_each(|(posted, number)| posted.store(number, Relaxed));
    }

    pub(crate) fn read(&self) -> SweepSums {
        let [a, b, c, d, loaded, resting] = self.0.each_ref().map(|posted| posted.load(Relaxed));
        let [worst, squares, largest_square, alignment] = [a, b, c, d].map(f64::from_bits);
        let (loaded, resting) = (loaded as usize, resting as usize);
        SweepSums { worst, squares, largest_square, alignment, loaded, resting, is_interrupted: false }
    }
}
