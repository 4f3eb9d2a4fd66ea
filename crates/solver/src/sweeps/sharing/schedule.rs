//! The order of an island's tiles. It depends on the contacts alone, never on the threads.
//!
//! Consecutive tiles form a *band*, which one thread sweeps in order, so that the bodies one tile fetched are still in cache
//! for the next. Bands that share no block of bodies may run together.

use std::ops::Range;

use super::pool::{MOST_ITEMS, Plan, bits};

/// What a tile uses of its island.
#[derive(Debug, Default)]
pub(crate) struct Footprint {
    /// The blocks of node bodies that it touches, in rising order.
    pub(crate) blocks: Vec<u32>,
    /// Those that it is the first to touch in a sweep. It applies their momentum, which spares a pass over all bodies and
    /// brings them into cache just in time.
    pub(crate) first_touched: Vec<u32>,
    /// The first of those of the next tile.
    pub(crate) next_block: u32,
    /// Its share of the work, in batches.
    pub(crate) weight: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Schedule {
    /// The number of tiles, and of those in a band.
    tiles: usize,
    length: usize,
    /// By block, a bit for each band that touches it.
    bands_at_block: Vec<u128>,
    /// By block, whether any tile does.
    are_touched: Vec<bool>,
}

impl Schedule {
    /// Plans the bands of one or more tiles among so many blocks, and completes their footprints.
    pub(crate) fn make<T>(
        &mut self,
        plan: &mut Plan,
        (tiles, footprint): (&mut [T], impl Fn(&mut T) -> &mut Footprint),
        blocks: usize,
    ) {
        (self.tiles, self.length) = (tiles.len(), tiles.len().div_ceil(MOST_ITEMS));
        self.bands_at_block.clear();
        self.bands_at_block.resize(blocks, 0);
        let (mut conflicts, mut weights) = ([0; MOST_ITEMS], [0; MOST_ITEMS]);
        for (band, tiles) in tiles.chunks_mut(self.length).enumerate() {
            for tile in tiles.iter_mut().map(&footprint) {
                for &block in &tile.blocks {
                    conflicts[band] |= self.bands_at_block[block as usize] & !(1 << band);
                    self.bands_at_block[block as usize] |= 1 << band;
                }
                weights[band] += tile.weight;
            }
            bits(conflicts[band]).for_each(|earlier| conflicts[earlier] |= 1 << band);
        }
        plan.make(&conflicts[..self.bands()], |band| weights[band]);

        self.are_touched.clear();
        self.are_touched.resize(blocks, false);
        for band in plan.order() {
            for Footprint { blocks, first_touched, .. } in tiles[self.band(band)].iter_mut().map(&footprint) {
                let is_fresh =
                    |block: &&u32| !std::mem::replace(&mut self.are_touched[**block as usize], true);
                first_touched.clear();
                first_touched.extend(blocks.iter().filter(is_fresh));
            }
        }
        let mut next = 0;
        for tile in tiles.iter_mut().rev().map(&footprint) {
            tile.next_block = std::mem::replace(&mut next, tile.first_touched.first().copied().unwrap_or(0));
        }
    }

    pub(crate) fn bands(&self) -> usize {
        self.tiles.div_ceil(self.length)
    }

    /// A band's tiles.
    pub(crate) fn band(&self, band: usize) -> Range<usize> {
        band * self.length..self.tiles.min((band + 1) * self.length)
    }

    /// Whether any tile touches a block.
    pub(crate) fn touches(&self, block: usize) -> bool {
        self.are_touched[block]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use conestep_math::RandomStream;

    use super::*;

    /// The kernel's soundness rests on this.
    #[test]
    fn of_two_bands_that_share_a_block_one_follows_the_other() {
        for (tile_count, block_count) in [(1, 5), (128, 1), (300, 40), (301, 2000)] {
            let blocks =
                |tile| (0..3).map(move |i| (RandomStream::new(tile).bits(i) % block_count) as u32).collect();
            let mut tiles: Vec<_> =
                (0..tile_count).map(|it| Footprint { blocks: blocks(it), ..Footprint::default() }).collect();
            let (mut schedule, mut plan) = (Schedule::default(), Plan::default());
            schedule.make(&mut plan, (&mut tiles, |tile| tile), block_count as usize);
            let of = |band: usize| {
                tiles[schedule.band(band)].iter().flat_map(|it| it.blocks.clone()).collect::<BTreeSet<_>>()
            };
            let (order, mut touched): (Vec<usize>, _) = (plan.order().collect(), BTreeSet::new());
            for (place, &band) in order.iter().enumerate() {
                assert!(
                    order[..place].iter().all(|&it| plan.follows(band, it) != of(band).is_disjoint(&of(it)))
                );
                for tile in &tiles[schedule.band(band)] {
                    assert!(
                        tile.blocks.iter().filter(|&&block| touched.insert(block)).eq(&tile.first_touched)
                    );
                }
            }
            let swept: BTreeSet<usize> = order.iter().flat_map(|&band| schedule.band(band)).collect();
            assert!(order.len() == schedule.bands() && swept.into_iter().eq(0..tiles.len()));
        }
    }
}
