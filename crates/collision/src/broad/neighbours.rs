//! The pairs of spheres that are near each other.

use std::sync::atomic::{AtomicU64, Ordering};

use conestep_math::lanes::native_level;
use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::grid::Grid;
use super::search::{Hits, find_later};
use crate::{CollisionError, Periodicity, Sphere};

/// Spheres in a chunk. The contacts of so many fit a core's L2 cache.
pub(super) const CHUNK: usize = 512;
/// Lengths up to this many metres, and down to its inverse, can be squared and divided by each other.
const LENGTH_LIMIT: f64 = 1e100;

/// Every pair of spheres whose gap is at most the sum of their two reaches, each pair once. A few
/// pairs that miss by a rounding error may be there too.
///
/// The list stays complete until some sphere has moved by more than its reach, so it can serve for
/// many steps. It comes in chunks, for threads to share; neither they nor the order of the pairs
/// depend on the number of threads. It is fastest on spheres in [`crate::spatial_order`].
#[derive(Clone, Debug, Default)]
pub struct NeighbourList {
    pub(super) chunks: Vec<Chunk>,
}

/// The pairs that one stretch of spheres found.
#[derive(Clone, Debug, Default)]
pub(super) struct Chunk {
    /// Counted from the chunk's first sphere.
    pub(super) owners: Vec<u16>,
    pub(super) others: Vec<u32>,
    /// See [`NeighbourList::version`].
    version: u64,
}

fn next_version() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(1);
    COUNT.fetch_add(1, Ordering::Relaxed)
}

impl Chunk {
    pub(super) fn with_capacity(pairs: usize) -> Self {
        Self { owners: Vec::with_capacity(pairs), others: Vec::with_capacity(pairs), version: next_version() }
    }

    /// Adds a pair of indices, of which the first is in this chunk.
    #[inline]
    pub(super) fn push(&mut self, owner: usize, other: usize) {
        self.owners.push((owner % CHUNK) as u16);
        self.others.push(other as u32);
    }

    /// The pairs of indices, if this is the chunk with that number.
    #[inline]
    pub(super) fn pairs(
        &self,
        number: usize,
    ) -> impl ExactSizeIterator<Item = (usize, usize)> + DoubleEndedIterator {
        let pairs = self.owners.iter().zip(&self.others);
        pairs.map(move |(&owner, &other)| (number * CHUNK + usize::from(owner), other as usize))
    }
}

impl NeighbourList {
    /// A list with no pairs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Finds the pairs anew. `reach` gives each sphere's reach by index, m. In a periodic box the
    /// centres must be wrapped, and a pair is near if its nearest images are.
    ///
    /// # Errors
    /// If a sphere or its reach makes no sense, a sphere is too wide for the periodic box, or there
    /// are too many spheres. The list is then empty.
    pub fn rebuild(
        &mut self,
        spheres: &[Sphere],
        reach: impl Fn(usize) -> f64 + Sync,
        periodicity: &Periodicity,
    ) -> Result<(), CollisionError> {
        if let Err(error) = check(spheres, &reach, periodicity) {
            self.chunks.clear();
            return Err(error);
        }
        self.chunks.resize_with(spheres.len().div_ceil(CHUNK), Chunk::default);
        if spheres.is_empty() {
            return Ok(());
        }
        let size = |index: usize| spheres[index].radius + reach(index);
        // The grid is dropped afterwards, so that a solver can have its memory.
        let grid = Grid::new(spheres, &size, periodicity);
        let (search, level) = (Search { grid: &grid, spheres, size, periodicity }, native_level());
        self.chunks.par_iter_mut().enumerate().for_each_init(Hits::default, |hits, (number, chunk)| {
            dispatch!(level, simd => search.chunk(simd, number, hits));
            copy_exactly(&hits.owners[..hits.count], &mut chunk.owners);
            copy_exactly(&hits.others[..hits.count], &mut chunk.others);
            chunk.version = next_version();
        });
        Ok(())
    }

    /// Finds the pairs among spheres in any order, each of which reaches `margin` radii. The pairs name *slots*. Returns each
    /// slot's index among the spheres, and its sphere within the periodic box.
    pub(crate) fn rebuild_sorted(
        &mut self,
        spheres: &[Sphere],
        margin: f64,
        periodicity: &Periodicity,
    ) -> Result<(Vec<u32>, Vec<Sphere>), CollisionError> {
        let order = super::spatial_order(spheres);
        let wrapped = |sphere: Sphere| Sphere::new(periodicity.wrap(sphere.center), sphere.radius);
        let sorted: Vec<Sphere> = order.par_iter().map(|&index| wrapped(spheres[index as usize])).collect();
        self.rebuild(&sorted, |slot| margin * sorted[slot].radius, periodicity)
            .map_err(|error| error.renumbered(&order))?;
        Ok((order, sorted))
    }

    /// Drops the pairs of which both spheres have this index or a higher one.
    #[doc(hidden)]
    pub fn drop_pairs_from(&mut self, first: usize) {
        self.chunks.par_iter_mut().enumerate().skip(first / CHUNK).for_each(|(number, chunk)| {
            let pairs = chunk.owners.iter().copied().zip(chunk.others.iter().copied());
            let stays = |&(owner, other): &(u16, u32)| {
                (number * CHUNK + usize::from(owner)).min(other as usize) < first
            };
            (chunk.owners, chunk.others) = pairs.filter(stays).unzip();
            chunk.version = next_version();
        });
    }

    /// Puts back the next chunk's [pairs](Self::pairs), as they were read from a list of so many spheres. Says whether
    /// they can be that chunk's; if not, nothing is added.
    #[doc(hidden)]
    pub fn push_chunk(&mut self, pairs: &[(u32, u32)], spheres: usize) -> bool {
        let start = self.chunks.len() * CHUNK;
        let fits = |&(owner, other): &(u32, u32)| {
            (start..spheres.min(start + CHUNK)).contains(&(owner as usize))
                && (other as usize) < spheres
                && other != owner
        };
        let is_sound = start < spheres && pairs.iter().all(fits) && pairs.is_sorted_by_key(|pair| pair.0);
        if is_sound {
            let (owners, others) =
                pairs.iter().map(|&(owner, other)| ((owner as usize - start) as u16, other)).unzip();
            self.chunks.push(Chunk { owners, others, version: next_version() });
        }
        is_sound
    }

    /// The number of spheres in each chunk but the last: chunk `n` starts at sphere `n` times this.
    pub fn chunk_size(&self) -> usize {
        CHUNK
    }

    /// The number of chunks.
    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    /// A number that is the same only as long as a chunk's pairs are. It is not zero if there is such a chunk.
    #[doc(hidden)]
    pub fn version(&self, chunk: usize) -> u64 {
        self.chunks.get(chunk).map_or(0, |chunk| chunk.version)
    }

    /// One chunk's pairs of indices. The first of each pair is a sphere of the chunk, in rising order.
    #[inline]
    pub fn pairs(&self, chunk: usize) -> impl ExactSizeIterator<Item = (usize, usize)> + '_ {
        static NONE: Chunk = Chunk { owners: Vec::new(), others: Vec::new(), version: 0 };
        self.chunks.get(chunk).unwrap_or(&NONE).pairs(chunk)
    }
}

/// Keeps a chunk no larger than it has to be.
fn copy_exactly<T: Copy>(source: &[T], target: &mut Vec<T>) {
    target.clear();
    target.reserve_exact(source.len());
    target.extend_from_slice(source);
}

pub(super) fn check(
    spheres: &[Sphere],
    reach: &(impl Fn(usize) -> f64 + Sync),
    periodicity: &Periodicity,
) -> Result<(), CollisionError> {
    if spheres.len() > i32::MAX as usize {
        return Err(CollisionError::TooManySpheres(spheres.len()));
    }
    let widest = 0.25 * periodicity.shortest_period();
    let fault = |(index, sphere): (usize, &Sphere)| {
        let reach = reach(index);
        let near = sphere.center.abs().element_sum() + sphere.radius + reach <= LENGTH_LIMIT;
        if !(near && sphere.radius >= 1.0 / LENGTH_LIMIT && reach >= 0.0) {
            Some(CollisionError::BadSphere(index))
        } else {
            (sphere.radius > widest).then_some(CollisionError::WiderThanPeriod(index))
        }
    };
    let of_chunk = |(chunk, spheres): (usize, &[Sphere])| (chunk * CHUNK..).zip(spheres).find_map(fault);
    spheres.par_chunks(CHUNK).enumerate().find_map_first(of_chunk).map_or(Ok(()), Err)
}

struct Search<'a, F> {
    grid: &'a Grid,
    spheres: &'a [Sphere],
    /// Radius plus reach, by index.
    size: F,
    periodicity: &'a Periodicity,
}

impl<F: Fn(usize) -> f64> Search<'_, F> {
    /// Leaves a chunk's pairs in `hits`, with the others by their indices.
    #[inline(always)]
    fn chunk<S: Simd>(&self, simd: S, number: usize, hits: &mut Hits) {
        let grown = |index: usize| Sphere::new(self.spheres[index].center, (self.size)(index));
        hits.count = 0;
        for index in number * CHUNK..self.spheres.len().min((number + 1) * CHUNK) {
            find_later(simd, self.grid, index, grown(index), (index % CHUNK) as u16, hits);
        }
        hits.others[..hits.count].iter_mut().for_each(|other| *other = self.grid.indices[*other as usize]);
        if self.grid.aliased {
            let found = std::mem::take(&mut hits.count);
            for pair in 0..found {
                let (owner, other) = (hits.owners[pair], hits.others[pair]);
                let (a, b) = (grown(number * CHUNK + usize::from(owner)), grown(other as usize));
                let reach = (a.radius + b.radius) * (1.0 + 4.0 * f64::EPSILON);
                (hits.owners[hits.count], hits.others[hits.count]) = (owner, other);
                hits.count += usize::from(
                    self.periodicity.offset(a.center, b.center).length_squared() <= reach * reach,
                );
            }
        }
    }
}
