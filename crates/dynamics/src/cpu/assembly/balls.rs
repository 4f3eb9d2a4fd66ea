//! The geometry of pairs of balls, on SIMD lanes. Whether a pair is aimed at where it will touch is unpredictable, and lanes
//! need no branch for it.

use conestep_collision::Separation;
use conestep_math::DVec3;
use conestep_math::lanes::native_level;
use conestep_math::wide::{Triple, Wide};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};

use crate::cpu::contacts::builder::ContactBuilder;

const LANES: usize = 8;
/// The pairs that are worked out in one go: enough for the processor to overlap their square roots.
pub(crate) const PAIRS_AT_ONCE: usize = 8 * LANES;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Lanes {
    /// First each pair's offset, then its normal.
    vectors: [[f64; LANES]; 3],
    travels: [[f64; LANES]; 3],
    /// First each pair's two radii, then its gap and its clearance.
    lengths: [[f64; LANES]; 2],
    sizes: [f64; LANES],
}

/// What [`ContactBuilder::separation`] gives, for up to [`PAIRS_AT_ONCE`] pairs.
#[derive(Debug, Default)]
pub(crate) struct Separations([Lanes; PAIRS_AT_ONCE / LANES]);

impl Separations {
    /// Works out these pairs of slots.
    #[inline(never)]
    pub(crate) fn find(&mut self, builder: &ContactBuilder, pairs: &[[u32; 2]]) {
        dispatch!(native_level(), simd => self.find_with(simd, builder, pairs));
    }

    #[inline(always)]
    fn find_with<S: Simd>(&mut self, simd: S, builder: &ContactBuilder, pairs: &[[u32; 2]]) {
        let model = builder.context.model;
        for (lanes, pairs) in self.0.iter_mut().zip(pairs.chunks(LANES)) {
            for (lane, &[a, b]) in (0..LANES).zip(pairs) {
                let (first, second) = (&builder.spheres[a as usize], &builder.spheres[b as usize]);
                let offset = model.periodicity.offset(first.center(), second.center());
                let velocity = builder.nodes[b as usize].velocity() - builder.nodes[a as usize].velocity();
                for axis in 0..3 {
                    (lanes.vectors[axis][lane], lanes.travels[axis][lane]) = (offset[axis], velocity[axis]);
                }
                (lanes.lengths[0][lane], lanes.lengths[1][lane]) = (first.radius(), second.radius());
            }
        }
        for lanes in self.0.iter_mut().take(pairs.len().div_ceil(LANES)) {
            let (a, b) =
                (f64x8::from_slice(simd, &lanes.lengths[0]), f64x8::from_slice(simd, &lanes.lengths[1]));
            let travel = Triple::load(simd, &lanes.travels) * Wide::new(f64x8::splat(simd, model.step));
            let offset = Triple::load(simd, &lanes.vectors);
            let (normal, [gap, clearance]) = Separation::of_sphere_lanes(offset, Wide::new(a + b), travel);
            normal.store(&mut lanes.vectors);
            gap.0.store_slice(&mut lanes.lengths[0]);
            clearance.0.store_slice(&mut lanes.lengths[1]);
            (a.min(b) * 2.0).store_slice(&mut lanes.sizes);
        }
    }

    /// The separation of the pair with this number, and its smaller diameter, m.
    #[inline(always)]
    pub(crate) fn get(&self, number: usize) -> (Separation, f64) {
        let (Lanes { vectors: [x, y, z], lengths, sizes, .. }, lane) =
            (&self.0[number / LANES], number % LANES);
        let separation = Separation::new(DVec3::new(x[lane], y[lane], z[lane]), lengths[0][lane]);
        (separation.with_clearance(lengths[1][lane]), sizes[lane])
    }
}
