//! A short list that needs no heap.

use std::ops::{Deref, DerefMut};

/// It holds up to `N` items, and drops any more.
pub(super) struct Stack<T, const N: usize> {
    items: [T; N],
    count: usize,
}

impl<T: Copy + Default, const N: usize> Stack<T, N> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { items: [T::default(); N], count: 0 }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, item: T) {
        if let Some(place) = self.items.get_mut(self.count) {
            (*place, self.count) = (item, self.count + 1);
        }
    }

    /// Puts the last item in the place of this one.
    #[inline(always)]
    pub(super) fn swap_remove(&mut self, index: usize) {
        self.count -= 1;
        self.items[index] = self.items[self.count];
    }

    pub(super) fn clear(&mut self) {
        self.count = 0;
    }
}

impl<T, const N: usize> Deref for Stack<T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[..self.count]
    }
}

impl<T, const N: usize> DerefMut for Stack<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.count]
    }
}
