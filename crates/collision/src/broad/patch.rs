//! Keeps a neighbour list up to date when only a few of its spheres have moved, come or gone.
//!
//! This serves conestep's own crates and is not part of the stable interface.

use conestep_math::DVec3;
use rayon::prelude::*;

use super::neighbours::{CHUNK, Chunk, NeighbourList, check};
use crate::{CollisionError, Periodicity, Sphere};

const GONE: u32 = u32::MAX;
/// The chunks' boxes are searched in bundles of this many.
const BUNDLE: usize = 64;

impl NeighbourList {
    /// Finds anew the pairs of the spheres that `are_chosen`, by index, and keeps all other pairs. Spheres past the end
    /// of `are_chosen` count as chosen, and those that have been added must be. The other arguments are
    /// as for [`Self::rebuild`].
    ///
    /// That is much faster if the chosen are few and lie together, and the spheres are in [`crate::spatial_order`]. If
    /// over `most_near` spheres would have to be searched, it changes nothing and returns false.
    ///
    /// # Errors
    /// As for [`Self::rebuild`].
    #[doc(hidden)]
    pub fn refresh(
        &mut self,
        spheres: &[Sphere],
        are_chosen: &[bool],
        reach: impl Fn(usize) -> f64 + Sync,
        periodicity: &Periodicity,
        most_near: usize,
    ) -> Result<bool, CollisionError> {
        check(spheres, &reach, periodicity).inspect_err(|_| self.chunks.clear())?;
        let is_chosen = |index: usize| are_chosen.get(index).copied().unwrap_or(true);
        let near = near_the_chosen(spheres, &is_chosen, &reach, periodicity);
        if near.len() > most_near {
            return Ok(false);
        }
        let (mut local, gathered) =
            (Self::new(), near.iter().map(|&index| spheres[index]).collect::<Vec<_>>());
        local.rebuild(&gathered, |place| reach(near[place]), periodicity)?;
        let found: Vec<(usize, usize)> = (0..local.chunk_count())
            .into_par_iter()
            .flat_map_iter(|chunk| local.pairs(chunk).map(|(a, b)| (near[a], near[b])))
            .filter(|&(a, b)| is_chosen(a) || is_chosen(b))
            .collect();

        self.chunks.resize_with(spheres.len().div_ceil(CHUNK), Chunk::default);
        self.chunks.par_iter_mut().enumerate().for_each(|(number, chunk)| {
            let start = |number: usize| found.partition_point(|pair| pair.0 < number * CHUNK);
            let fresh = &found[start(number)..start(number + 1)];
            let is_stale = |index: usize| index >= spheres.len() || is_chosen(index);
            let own = number * CHUNK..spheres.len().min((number + 1) * CHUNK);
            let last_owner = chunk.pairs(number).next_back().map(|pair| pair.0);
            if fresh.is_empty()
                && !own.chain(last_owner).any(is_stale)
                && !chunk.others.iter().any(|&other| is_stale(other as usize))
            {
                return;
            }
            let kept = chunk.pairs(number).filter(|&(a, b)| !is_stale(a) && !is_stale(b));
            let mut pairs: Vec<_> = kept.chain(fresh.iter().copied()).collect();
            pairs.sort_by_key(|pair| pair.0);
            *chunk = Chunk::with_capacity(pairs.len());
            pairs.into_iter().for_each(|(owner, other)| chunk.push(owner, other));
        });
        Ok(true)
    }

    /// Drops the pairs of the spheres that are `gone`, by index, out of so many. The rest close up, in their order.
    #[doc(hidden)]
    pub fn remove(&mut self, gone: &[usize], spheres: usize) {
        let mut new_indices = vec![0; spheres.min(self.chunks.len() * CHUNK)];
        for &index in gone {
            new_indices.get_mut(index).into_iter().for_each(|new| *new = GONE);
        }
        // The old index of each new chunk's first sphere, and then the old count.
        let (mut firsts, mut count) = (Vec::new(), 0);
        for (old, new) in new_indices.iter_mut().enumerate().filter(|new| *new.1 != GONE) {
            if (count as usize).is_multiple_of(CHUNK) {
                firsts.push(old);
            }
            (*new, count) = (count, count + 1);
        }
        firsts.push(new_indices.len());
        let new_index = |old: usize| new_indices.get(old).copied().unwrap_or(GONE);
        let gather = |owners: &[usize]| {
            let parts = (owners[0] / CHUNK..owners[1].div_ceil(CHUNK)).map(|number| {
                let (old, first) = (&self.chunks[number], number * CHUNK);
                let place =
                    |end: usize| old.owners.partition_point(|&owner| first + usize::from(owner) < end);
                let span = place(owners[0])..place(owners[1]);
                (first, &old.owners[span.clone()], &old.others[span])
            });
            let mut chunk = Chunk::with_capacity(parts.clone().map(|part| part.1.len()).sum());
            for (first, owners, others) in parts {
                for (&owner, &other) in owners.iter().zip(others) {
                    let (owner, other) = (new_index(first + usize::from(owner)), new_index(other as usize));
                    if owner != GONE && other != GONE {
                        chunk.push(owner as usize, other as usize);
                    }
                }
            }
            chunk
        };
        self.chunks = firsts.par_windows(2).map(gather).collect();
    }
}

/// A box along the world's axes, by its low and its high corner.
#[derive(Clone, Copy)]
struct Bounds([DVec3; 2]);

impl Bounds {
    const EMPTY: Self = Self([DVec3::INFINITY, DVec3::NEG_INFINITY]);

    #[inline]
    fn union(self, other: Self) -> Self {
        Self([self.0[0].min(other.0[0]), self.0[1].max(other.0[1])])
    }

    #[inline]
    fn meets(&self, other: &Self) -> bool {
        (self.0[0].cmple(other.0[1]) & other.0[0].cmple(self.0[1])).all()
    }
}

/// The indices, in rising order, of the chosen spheres and of at least all that could pair with one.
fn near_the_chosen(
    spheres: &[Sphere],
    is_chosen: &(impl Fn(usize) -> bool + Sync),
    reach: &(impl Fn(usize) -> f64 + Sync),
    periodicity: &Periodicity,
) -> Vec<usize> {
    // Along an axis that repeats, everything counts as near.
    let endless =
        DVec3::from_array([0, 1, 2].map(|axis| periodicity.range(axis).map_or(0.0, |_| f64::INFINITY)));
    let bounds = |index: usize| {
        let half = endless + (spheres[index].radius + reach(index));
        Bounds([spheres[index].center - half, spheres[index].center + half])
    };
    let chunks = (0..spheres.len().div_ceil(CHUNK)).into_par_iter();
    let members = |number: usize| number * CHUNK..spheres.len().min((number + 1) * CHUNK);
    let of_chosen =
        |number| members(number).filter(|&index| is_chosen(index)).map(bounds).reduce(Bounds::union);
    let boxes: Vec<Bounds> = chunks.clone().filter_map(of_chosen).collect();
    let bundles: Vec<(Bounds, &[Bounds])> = boxes
        .chunks(BUNDLE)
        .map(|few| (few.iter().copied().fold(Bounds::EMPTY, Bounds::union), few))
        .collect();
    let near_in = |number: usize| {
        let whole = members(number).map(bounds).fold(Bounds::EMPTY, Bounds::union);
        let bundled = bundles.iter().filter(|bundle| bundle.0.meets(&whole)).flat_map(|bundle| bundle.1);
        let met: Vec<Bounds> = bundled.filter(|it| it.meets(&whole)).copied().collect();
        let candidates = if met.is_empty() { 0..0 } else { members(number) };
        candidates.filter(move |&index| {
            let own = bounds(index);
            met.iter().any(|it| it.meets(&own))
        })
    };
    chunks.flat_map_iter(near_in).collect()
}
