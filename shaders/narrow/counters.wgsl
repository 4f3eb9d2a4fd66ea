// What the host reads of a search for touches.

struct NarrowCounters {
    // The end of the last range of `touches`. If that is past their capacity, the search is incomplete.
    touches: atomic<u32>,
    // Not zero if a search that extends found a touch that is worth another solve.
    matters: atomic<u32>,
    // The threads that the adapter stopped before they were done. They may have lost touches.
    crowded: atomic<u32>,
}

var<storage, read_write> narrow_counters: NarrowCounters;
