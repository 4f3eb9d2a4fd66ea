//! Hints for the cache. Tiles and mechanisms read memory in bursts, which the processor's own prefetcher follows badly.
#![allow(unsafe_code)]

/// Asks for an item to be brought into cache.
#[inline(always)]
pub fn prefetch<T>(item: *const T) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..size_of::<T>().div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch is a hint that never faults, and every x86-64 processor has it.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(item.cast::<i8>().wrapping_add(64 * line)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}

/// The same for the start of a list. The processor follows a longer one by itself.
#[inline]
pub fn prefetch_list<T>(items: &[T]) {
    const MOST_LINES: usize = 128;
    let start = items.as_ptr().cast::<u8>();
    (0..size_of_val(items).div_ceil(64).min(MOST_LINES))
        .for_each(|line| prefetch(start.wrapping_add(64 * line)));
}
