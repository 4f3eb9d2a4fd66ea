//! An order of spheres in which neighbours in space are near in memory.

use conestep_math::DVec3;
use rayon::prelude::*;

use crate::Sphere;

/// Picks about 128 spheres. An odd stride does not fall in step with the rows of most lattices.
fn sample_stride(spheres: &[Sphere]) -> usize {
    (spheres.len() / 128) | 1
}

/// The axes of the layers, rows and places in a row that the spheres seem to be sorted by. A grid
/// laid out the same way is read in order, which for millions of spheres is several times faster.
pub(super) fn apparent_axes(spheres: &[Sphere]) -> [usize; 3] {
    /// So many places on, a sphere has moved along its row, but seldom to another.
    const NEARBY: usize = 6;
    let stride = sample_stride(spheres);
    let movement = |ahead: usize| -> DVec3 {
        let pairs = spheres.iter().zip(spheres.iter().skip(ahead)).step_by(stride);
        pairs.map(|(a, b)| (b.center - a.center).abs()).sum()
    };
    // Layers are passed once, while the other two axes go to and fro.
    let layers = movement(stride).min_position();
    let (a, b, nearby) = ((layers + 1) % 3, (layers + 2) % 3, movement(NEARBY));
    if nearby[a] < nearby[b] { [layers, a, b] } else { [layers, b, a] }
}

/// Where the bulk of the spheres is, judged from a sample so that strays do not count.
struct Bulk {
    /// The axes, from the one along which the spheres are most spread to the least.
    axes: [usize; 3],
    middle: DVec3,
    diameter: f64,
}

impl Bulk {
    /// `spheres` must not be empty.
    fn of(spheres: &[Sphere]) -> Self {
        let quantiles = |value: &dyn Fn(&Sphere) -> f64| {
            let mut values: Vec<f64> = spheres.iter().step_by(sample_stride(spheres)).map(value).collect();
            values.sort_unstable_by(f64::total_cmp);
            [1, 5, 9].map(|tenths| values[values.len() * tenths / 10])
        };
        let spans = [0, 1, 2].map(|axis| quantiles(&|sphere| sphere.center[axis]));
        let mut axes = [2, 1, 0];
        axes.sort_by(|&a, &b| (spans[b][2] - spans[b][0]).total_cmp(&(spans[a][2] - spans[a][0])));
        let middle = DVec3::from_array(spans.map(|span| span[1]));
        Self { axes, middle, diameter: 2.0 * quantiles(&Sphere::radius)[1] }
    }
}

/// The spheres' indices, layer by layer along the longest side of their bulk, and row by row within
/// a layer. A sphere's neighbours then lie within about a layer of it in the list, which keeps
/// caches warm and lets threads work on stretches of the list that do not touch.
///
/// Indices are 32 bits wide, so at most the first 4,294,967,295 spheres are listed.
pub fn spatial_order(spheres: &[Sphere]) -> Vec<u32> {
    const BITS: u32 = 21;
    if spheres.is_empty() {
        return Vec::new();
    }
    let bulk = Bulk::of(spheres);
    let (scale, last) = (bulk.diameter.recip(), f64::from((1u32 << BITS) - 1));
    let key = |(sphere, index): (&Sphere, u32)| {
        let cell =
            ((sphere.center - bulk.middle) * scale + 0.5 * last).clamp(DVec3::ZERO, DVec3::splat(last));
        let key = bulk.axes.iter().fold(0, |key, &axis| key << BITS | cell[axis] as u64);
        [(key >> 32) as u32, key as u32, index]
    };
    let mut keys: Vec<[u32; 3]> = spheres.par_iter().zip(0..u32::MAX).with_min_len(4096).map(key).collect();
    keys.par_sort_unstable_by_key(|key| {
        u128::from(key[0]) << 64 | u128::from(key[1]) << 32 | u128::from(key[2])
    });
    keys.iter().map(|key| key[2]).collect()
}
