//! A union-find forest that threads share without locks. A node's parent is never higher than the node.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// Makes the lower of two nodes the parent of the higher, whatever that had. This is far cheaper than a [`join`], and leaves
/// few joins to do, but it may undo an earlier one. A `first` that is no node does nothing.
#[inline(always)]
pub(super) fn hook(parents: &[AtomicU32], first: u32, second: u32) {
    if let Some(parent) = parents.get(first.max(second) as usize) {
        parent.store(first.min(second), Relaxed);
    }
}

/// Makes each node's parent its root.
pub(super) fn flatten(parents: &mut [AtomicU32]) {
    for node in 0..parents.len() {
        let parent = *parents[node].get_mut() as usize;
        *parents[node].get_mut() = *parents[parent].get_mut();
    }
}

/// Joins two nodes' trees without locks. The lower root always wins, so each island's root is its
/// lowest node however the threads interleave.
#[inline(always)]
pub(super) fn join(parents: &[AtomicU32], a: u32, b: u32) {
    let parent = |node: u32| parents[node as usize].load(Relaxed);
    // Two steps up reach the root of nearly every node, with no branch.
    let (mut x, mut y) = (parent(parent(a)), parent(parent(b)));
    while x != y {
        (x, y) = (root(parents, x), root(parents, y));
        let (low, high) = (x.min(y), x.max(y));
        if low == high || parents[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
            return;
        }
    }
}

#[inline]
pub(super) fn root(parents: &[AtomicU32], mut node: u32) -> u32 {
    loop {
        let parent = parents[node as usize].load(Relaxed);
        let grandparent = parents[parent as usize].load(Relaxed);
        if parent == grandparent {
            return parent;
        }
        // Any ancestor is a valid parent, so racing shortcuts do no harm.
        parents[node as usize].store(grandparent, Relaxed);
        node = grandparent;
    }
}
