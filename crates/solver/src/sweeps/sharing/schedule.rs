//! The order of an island's tiles. It depends on the contacts alone, never on the threads.
//!
//! Consecutive tiles form a *band*, which one thread sweeps in order, so that the bodies one tile
//! fetched are still in cache for the next. Bands that share no block of bodies form a *phase*, and
//! run together.

use std::ops::Range;

/// An island with enough tiles has from this many bands to just under twice as many: enough to
/// keep a few dozen threads evenly busy.
const BANDS: usize = 64;

#[derive(Debug)]
pub(crate) struct Schedule {
    /// Each band's tiles.
    pub(crate) bands: Vec<Range<usize>>,
    /// Each phase's bands.
    pub(crate) phases: Vec<Vec<u32>>,
    /// For each tile, the blocks that it is the first to touch in a sweep. It applies their
    /// momentum, which spares a pass over all bodies and brings them into cache just in time.
    pub(crate) first_touched: Vec<Vec<u32>>,
}

impl Schedule {
    /// Colours the bands greedily, given the blocks that each of one or more tiles touches.
    pub(crate) fn new(tiles: &[&[u32]], block_count: usize) -> Self {
        let length = (tiles.len() / BANDS).max(1);
        let bands: Vec<_> =
            (0..tiles.len()).step_by(length).map(|start| start..tiles.len().min(start + length)).collect();
        let mut phases: Vec<Vec<u32>> = Vec::new();
        // A bit for each phase; there cannot be more phases than bands.
        let mut phases_at_block = vec![0u128; block_count];
        for (number, band) in (0..).zip(&bands) {
            let blocks = || tiles[band.clone()].iter().copied().flatten().map(|&block| block as usize);
            let phase =
                blocks().fold(0, |taken, block| taken | phases_at_block[block]).trailing_ones() as usize;
            blocks().for_each(|block| phases_at_block[block] |= 1 << phase);
            phases.resize_with(phases.len().max(phase + 1), Vec::new);
            phases[phase].push(number);
        }
        let mut first_touched = vec![Vec::new(); tiles.len()];
        let mut touched = vec![false; block_count];
        for tile in phases.iter().flatten().flat_map(|&band| bands[band as usize].clone()) {
            let is_fresh = |block: &u32| !std::mem::replace(&mut touched[*block as usize], true);
            first_touched[tile] = tiles[tile].iter().copied().filter(is_fresh).collect();
        }
        Self { bands, phases, first_touched }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use conestep_math::RandomStream;

    use super::*;

    /// The kernel's soundness rests on this.
    #[test]
    fn bands_of_a_phase_share_no_block() {
        for (tile_count, block_count) in [(1, 5), (127, 1), (300, 40), (301, 2000)] {
            let blocks =
                |tile| (0..3).map(|i| (RandomStream::new(tile).bits(i) % block_count) as u32).collect();
            let tiles: Vec<Vec<u32>> = (0..tile_count).map(blocks).collect();
            let schedule =
                Schedule::new(&tiles.iter().map(Vec::as_slice).collect::<Vec<_>>(), block_count as usize);
            let mut swept = Vec::new();
            for phase in &schedule.phases {
                let mut in_use = BTreeSet::new();
                for band in phase.iter().map(|&band| schedule.bands[band as usize].clone()) {
                    let blocks: BTreeSet<u32> = tiles[band.clone()].concat().into_iter().collect();
                    assert!(in_use.is_disjoint(&blocks));
                    in_use.extend(blocks);
                    swept.extend(band);
                }
            }
            swept.sort_unstable();
            assert!(swept.into_iter().eq(0..tiles.len()));
        }
    }
}
