//! The order of an island's tiles. It depends on the contacts alone, never on the threads.

/// Tiles in phases. The tiles of one phase share no block of rows, and so may run together.
#[derive(Debug, Default)]
pub(super) struct Schedule {
    pub(super) phases: Vec<Vec<u32>>,
    /// For each tile, the blocks that it is the first to touch in a sweep. It applies their
    /// momentum, which spares a pass over all rows and brings them into cache just in time.
    pub(super) first_touched: Vec<Vec<u32>>,
}

impl Schedule {
    /// Colours the tiles greedily, given the blocks that each touches.
    pub(super) fn new(tiles: &[&[u32]], block_count: usize) -> Self {
        const SHARED_PHASES: usize = u64::BITS as usize;
        let mut phases: Vec<Vec<u32>> = Vec::new();
        let mut phases_at_block = vec![0u64; block_count];
        for (tile, blocks) in (0..).zip(tiles) {
            let taken = blocks.iter().fold(0, |taken, &block| taken | phases_at_block[block as usize]);
            let lowest_free = !taken & taken.wrapping_add(1);
            blocks.iter().for_each(|&block| phases_at_block[block as usize] |= lowest_free);
            match taken.trailing_ones() as usize {
                phase if phase < phases.len().min(SHARED_PHASES) => phases[phase].push(tile),
                _ => phases.push(vec![tile]),
            }
        }
        let mut first_touched = vec![Vec::new(); tiles.len()];
        let mut touched = vec![false; block_count];
        for &tile in phases.iter().flatten() {
            let fresh = tiles[tile as usize]
                .iter()
                .filter(|&&block| !std::mem::replace(&mut touched[block as usize], true));
            first_touched[tile as usize] = fresh.copied().collect();
        }
        Self { phases, first_touched }
    }
}

#[cfg(test)]
mod tests {
    use conestep_math::RandomStream;

    use super::*;

    /// The kernel's soundness rests on this.
    #[test]
    fn tiles_of_a_phase_share_no_block() {
        for (seed, block_count) in [(1, 3), (2, 40), (3, 2000)] {
            let random = RandomStream::new(seed);
            let blocks = |tile| (0..3).map(|i| (random.branch(tile).bits(i) % block_count) as u32).collect();
            let tiles: Vec<std::collections::BTreeSet<u32>> = (0..300).map(blocks).collect();
            let lists: Vec<Vec<u32>> = tiles.iter().map(|set| set.iter().copied().collect()).collect();
            let schedule =
                Schedule::new(&lists.iter().map(|list| &list[..]).collect::<Vec<_>>(), block_count as usize);
            assert_eq!(schedule.phases.iter().map(Vec::len).sum::<usize>(), tiles.len());
            for phase in &schedule.phases {
                for (place, &a) in phase.iter().enumerate() {
                    assert!(
                        phase[..place].iter().all(|&b| tiles[a as usize].is_disjoint(&tiles[b as usize]))
                    );
                }
            }
        }
    }
}
