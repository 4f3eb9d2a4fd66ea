//! The order in which a mechanism's blocks are eliminated, and the entries that this fills in.
//!
//! It is the minimum-degree order. Among equals, the block that has waited longest goes first, so that every
//! other link of a chain is taken in each round, and neighbouring steps do not wait for each other.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// A mechanism's factors have at most this many blocks of 288 bytes.
pub(super) const MOST_ENTRIES: usize = 4_000_000;

/// The places of a lower triangle of blocks, column by column.
#[derive(Debug, Default)]
pub(super) struct Order {
    /// The block at each place of the order, and each block's place.
    pub(super) blocks: Vec<u32>,
    pub(super) places: Vec<u32>,
    starts: Vec<u32>,
    /// The places of each column's entries below the diagonal, rising.
    pub(super) rows: Vec<u32>,
}

impl Order {
    /// For `count` blocks, where those of each clique all touch each other. Nothing if it fills in too much.
    pub(super) fn new(count: usize, cliques: impl Iterator<Item = Vec<u32>>) -> Option<Self> {
        let mut neighbours = vec![Vec::new(); count];
        for clique in cliques {
            for &block in &clique {
                neighbours[block as usize].extend(clique.iter().filter(|&&other| other != block));
            }
        }
        neighbours.iter_mut().for_each(tidy);
        let (mut stamps, mut order, mut entries) = (vec![0; count], Self::default(), 0);
        let mut queue: BinaryHeap<_> =
            (0..count).map(|block| Reverse((neighbours[block].len(), 0, block))).collect();
        while let Some(Reverse((_, stamp, block))) = queue.pop() {
            if stamp != stamps[block] {
                continue;
            }
            order.blocks.push(block as u32);
            let later = std::mem::take(&mut neighbours[block]);
            entries += later.len();
            if entries > MOST_ENTRIES {
                return None;
            }
            for &other in &later {
                let list = &mut neighbours[other as usize];
                list.extend(&later);
                list.retain(|&it| it != other && it as usize != block);
                tidy(list);
                stamps[other as usize] = order.blocks.len();
                queue.push(Reverse((list.len(), order.blocks.len(), other as usize)));
            }
            neighbours[block] = later;
        }
        order.places = vec![0; count];
        order.blocks.iter().zip(0..).for_each(|(&block, place)| order.places[block as usize] = place);
        order.starts.push(0);
        for &block in &order.blocks {
            let start = order.rows.len();
            order.rows.extend(neighbours[block as usize].iter().map(|&other| order.places[other as usize]));
            order.rows[start..].sort_unstable();
            order.starts.push(order.rows.len() as u32);
        }
        Some(order)
    }

    /// The entries below the diagonal in the column at a place.
    #[inline(always)]
    pub(super) fn column(&self, place: usize) -> Range<usize> {
        self.starts[place] as usize..self.starts[place + 1] as usize
    }

    /// The number of an entry that the triangle has.
    #[inline]
    pub(super) fn entry(&self, row: u32, column: u32) -> usize {
        let entries = self.column(column as usize);
        entries.start + self.rows[entries].partition_point(|&other| other < row)
    }
}

fn tidy(list: &mut Vec<u32>) {
    list.sort();
    list.dedup();
}
