//! The memory of lists that are filled anew in each solve.

/// Cuts a list to at most `count` items, and leaves it with room for that many and not much more.
pub(crate) fn refit<T>(list: &mut Vec<T>, count: usize) {
    list.truncate(count);
    if list.capacity() > count + count / 4 + 32 {
        list.shrink_to(count + count / 16);
    }
    make_room(list, count);
}

/// Grows by a sixteenth beyond the need: doubling would waste a third of a large problem's memory.
#[doc(hidden)]
#[inline]
pub fn make_room<T>(list: &mut Vec<T>, count: usize) {
    if list.capacity() < count {
        list.reserve_exact(count + count / 16 + 1 - list.len());
    }
}
