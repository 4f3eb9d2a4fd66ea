//! The keys of what is stored by pairs of bodies: for each body of a chunk, a span of the other bodies' slots.

use conestep_math::glam::Vec4;

/// A body's keys are compared this many at a time, without a branch.
pub(crate) const WINDOW: usize = 8;

/// The place of `other` among the keys of body number `own`, and whether it is among them. The keys are padded by a window.
#[inline(always)]
pub(crate) fn find_key(starts: &[u32], keys: &[u32], own: usize, other: u32) -> (usize, bool) {
    let (mut start, end) = (starts[own] as usize, starts[own + 1] as usize);
    loop {
        let Some(&[a, b, c, d, e, f, g, h]) = keys[start..].first_chunk::<WINDOW>() else {
            return (0, false);
        };
        // Slots are under 2²⁸, or all ones for the walls. Less 2²⁹, they are all normal numbers that compare as their bits do.
        let number = |key: u32| f32::from_bits(key.wrapping_sub(1 << 29));
        let matches =
            |keys: [u32; 4]| Vec4::from_array(keys.map(number)).cmpeq(Vec4::splat(number(other))).bitmask();
        let found = start
            + (matches([a, b, c, d]) | matches([e, f, g, h]) << 4 | 1 << WINDOW).trailing_zeros() as usize;
        start += WINDOW;
        if start >= end || found < start {
            return (found, found < end);
        }
    }
}

/// Each entry's two slots and its place, in a chunk that starts at this slot.
pub(crate) fn entries(starts: &[u32], keys: &[u32], first: u32) -> impl Iterator<Item = ([u32; 2], usize)> {
    (first..).zip(starts.windows(2)).flat_map(move |(own, ends)| {
        (ends[0] as usize..ends[1] as usize).map(move |at| ([own, keys[at]], at))
    })
}

/// Sorts the entries of a chunk that has this first slot and size, and returns its starts and keys.
pub(crate) fn keys_for<T>([first, size]: [u32; 2], entries: &mut [([u32; 2], T)]) -> (Vec<u32>, Vec<u32>) {
    entries.sort_by_key(|entry| entry.0);
    let mut starts = vec![0; size as usize + 2];
    entries.iter().for_each(|entry| starts[(entry.0[0] - first) as usize + 1] += 1);
    accumulate(&mut starts);
    (starts, entries.iter().map(|entry| entry.0[1]).chain([0; WINDOW]).collect())
}

/// Whether [`find_key`] can search these for each body of a chunk, and finds only places among so many `entries`.
pub(crate) fn are_keys(starts: &[u32], keys: &[u32], entries: usize, chunk_bits: u32) -> bool {
    let end = starts.last().map_or(0, |&end| end as usize);
    starts.len() > 1 << chunk_bits && starts.is_sorted() && end <= entries && end + WINDOW <= keys.len()
}

/// Replaces counts by their running sums, and returns the last.
pub(crate) fn accumulate(counts: &mut [u32]) -> u32 {
    counts.iter_mut().fold(0, |total, count| {
        *count += total;
        *count
    })
}
