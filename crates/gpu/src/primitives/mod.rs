//! The parallel building blocks of the stages: prefix sums, sorting, compaction and sums by key.
//!
//! Each gives a workgroup one tile of its input, and no workgroup waits for another. So an input of one tile
//! takes one dispatch, and every result is the same to the bit on every run. None of them waits for the
//! device, and the caller makes room for their results.

mod compact;
mod scan;
mod segmented_sum;
mod sort;
#[cfg(test)]
mod tests;

pub(crate) use compact::Compact;
pub(crate) use scan::Scan;
pub(crate) use segmented_sum::SegmentedSum;
pub(crate) use sort::Sort;

use crate::device::shared_struct;

/// The values that one workgroup takes, as in `primitives/tile`.
const TILE: u32 = 1024;
/// The threads that scan a tile, as in `common/thread`.
const WORKGROUP: u32 = 64;

shared_struct! {
    LAYOUTS;
    "primitives/scan" struct Tiling { count: u32, tiles: u32 }
    "primitives/sort" struct Digit { count: u32, tiles: u32, shift: u32, mask: u32 }
    "primitives/segmented_sum" struct Summing { count: u32, tiles: u32, adds: u32 }
}

/// Even no values take a tile, whose workgroup writes the totals.
fn tiles(count: u32) -> u32 {
    count.div_ceil(TILE).max(1)
}
