//! Turns rows of eight numbers, one row for each item, into columns with one item in each SIMD lane.
//!
//! This module serves conestep's own crates and is not part of the stable interface.

mod both;

use fearless_simd::prelude::*;
use fearless_simd::{Level, SimdFloatElement, f32x4, f32x8, f32x16, f64x8, u8x16, u8x32, u8x64};
use glam::Vec4;

pub use both::{Apart, Both};

/// The number of `f32` lanes that suits this processor: 4, 8 or 16.
pub fn native_width() -> usize {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if Level::new().as_avx512().is_some() {
        return 16;
    } else if Level::new().as_avx2().is_some() {
        return 8;
    }
    4
}

/// The best instruction set of this processor.
pub fn native_level() -> Level {
    Level::new()
}

/// A number in single or double precision.
pub trait Real: SimdFloatElement + From<f32> + Send + Sync + 'static {
    /// Whether it is `f64`.
    const IS_DOUBLE: bool;
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The smallest normal number.
    const MIN_POSITIVE: Self;
    /// The number of this type that is nearest to `value`.
    fn nearest(value: f64) -> Self;
    /// Rounded, if need be.
    fn to_f32(self) -> f32;
    /// Exactly.
    fn to_f64(self) -> f64;

    /// The first four numbers, rounded if need be.
    fn four(numbers: &[Self]) -> Vec4;
}

macro_rules! impl_real {
    ($real:ident, $four:expr) => {
        impl Real for $real {
            const IS_DOUBLE: bool = size_of::<Self>() == size_of::<f64>();
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const MIN_POSITIVE: Self = $real::MIN_POSITIVE;

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn four(numbers: &[Self]) -> Vec4 {
                $four(numbers)
            }
        }
    };
}

impl_real!(f32, Vec4::from_slice);
impl_real!(f64, |numbers| glam::DVec4::from_slice(numbers).as_vec4());

/// The bytes that fill a block of four numbers with its last.
const LAST_ELEMENT: [u8; 16] = [12, 13, 14, 15, 12, 13, 14, 15, 12, 13, 14, 15, 12, 13, 14, 15];

/// A row of eight numbers.
pub trait RowVector<S: Simd, R>: SimdFloat<S, Element = R, Array = [R; 8]> {
    /// Fills each half with its last element.
    fn spread_last(self, simd: S) -> Self;

    /// From single precision. One load of a whole vector keeps the compiler from gathering its numbers one by one.
    fn of_singles(simd: S, numbers: &[f32; 8]) -> Self;
}

impl<S: Simd> RowVector<S, f32> for f32x8<S> {
    #[inline(always)]
    fn of_singles(simd: S, numbers: &[f32; 8]) -> Self {
        Self::from_slice(simd, numbers)
    }

    #[inline(always)]
    fn spread_last(self, simd: S) -> Self {
        self.swizzle_dyn_within_blocks(u8x32::block_splat(u8x16::load_array(simd, LAST_ELEMENT)))
    }
}

impl<S: Simd> RowVector<S, f64> for f64x8<S> {
    #[inline(always)]
    fn of_singles(simd: S, numbers: &[f32; 8]) -> Self {
        let (low, high) = f32x8::from_slice(simd, numbers).widen();
        low.combine(high)
    }

    #[inline(always)]
    fn spread_last(self, simd: S) -> Self {
        let (low, high) = (self[3], self[7]);
        Self::load_array(simd, [low, low, low, low, high, high, high, high])
    }
}

/// A vector of `W` lanes. Every width runs on every instruction set, natively or in pieces.
pub trait Lanes<S: Simd, const W: usize>: SimdFloat<S, Element: Real> {
    /// A row in the same precision.
    type Row: RowVector<S, Self::Element>;
    /// The lanes of two sides.
    type Both: Both<S, Self, W>;

    /// The rows end to end, which is how they are cheapest to keep.
    fn packed(rows: [Self::Row; W]) -> [Self; 8];

    /// The inverse of [`Lanes::packed`].
    fn unpacked(vectors: [Self; 8]) -> [Self::Row; W];
    /// Column `c` holds element `c` of each row.
    fn columns(simd: S, rows: [Self::Row; W]) -> [Self; 8];
    /// The inverse of [`Lanes::columns`].
    fn rows(simd: S, columns: [Self; 8]) -> [Self::Row; W];

    /// The rows, each changed by its own lane of `columns` times `factors`. Each half of a row weights its change by its
    /// own last element.
    #[inline(always)]
    fn added(simd: S, rows: [Self::Row; W], columns: [Self; 8], factors: Self::Row) -> [Self::Row; W] {
        added_singly::<S, Self, W>(simd, rows, columns, factors)
    }
}

#[inline(always)]
fn added_singly<S: Simd, V: Lanes<S, W>, const W: usize>(
    simd: S,
    mut rows: [V::Row; W],
    columns: [V; 8],
    factors: V::Row,
) -> [V::Row; W] {
    let changes = V::rows(simd, columns);
    for i in 0..W {
        rows[i] = (changes[i] * factors).mul_add(rows[i].spread_last(simd), rows[i]);
    }
    rows
}

/// The numbers that have a vector of `W` lanes.
pub trait HasLanes<const W: usize>: Real {
    /// That vector, on the instruction set `S`.
    type Vector<S: Simd>: Lanes<S, W, Element = Self>;
}

impl HasLanes<4> for f32 {
    type Vector<S: Simd> = f32x4<S>;
}

impl HasLanes<8> for f32 {
    type Vector<S: Simd> = f32x8<S>;
}

impl HasLanes<16> for f32 {
    type Vector<S: Simd> = f32x16<S>;
}

impl HasLanes<8> for f64 {
    type Vector<S: Simd> = f64x8<S>;
}

/// Whether vectors of sixteen are pairs of AVX2 registers, which are best transposed one by one.
#[inline(always)]
fn is_avx2<S: Simd>(_: S) -> bool {
    cfg!(target_arch = "x86_64") && S::f32s::LEN == 8
}

/// Deals a sequence of numbers into eight hands, by splitting it into evens and odds three times.
#[inline(always)]
fn deal<S: Simd, V: SimdBase<S>>(mut vectors: [V; 8]) -> [V; 8] {
    for _ in 0..3 {
        let before = vectors;
        for i in 0..4 {
            (vectors[i], vectors[i + 4]) = before[2 * i].deinterleave(before[2 * i + 1]);
        }
    }
    vectors
}

/// The inverse of [`deal`].
#[inline(always)]
fn collect<S: Simd, V: SimdBase<S>>(mut vectors: [V; 8]) -> [V; 8] {
    for _ in 0..3 {
        let before = vectors;
        for i in 0..4 {
            (vectors[2 * i], vectors[2 * i + 1]) = before[i].interleave(before[i + 4]);
        }
    }
    vectors
}

#[inline(always)]
fn transpose_four<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
    let ((first, second), (third, fourth)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
    [first, second, third, fourth]
}

impl<S: Simd> Lanes<S, 4> for f32x4<S> {
    type Row = f32x8<S>;
    type Both = Apart<Self>;

    #[inline(always)]
    fn packed([a, b, c, d]: [f32x8<S>; 4]) -> [Self; 8] {
        let [a, b, c, d] = [a.split(), b.split(), c.split(), d.split()];
        [a.0, a.1, b.0, b.1, c.0, c.1, d.0, d.1]
    }

    #[inline(always)]
    fn unpacked([a, b, c, d, e, f, g, h]: [Self; 8]) -> [f32x8<S>; 4] {
        [a.combine(b), c.combine(d), e.combine(f), g.combine(h)]
    }

    #[inline(always)]
    fn columns(_: S, rows: [f32x8<S>; 4]) -> [Self; 8] {
        let [a, b, c, d] = [rows[0].split(), rows[1].split(), rows[2].split(), rows[3].split()];
        let (low, high) = (transpose_four([a.0, b.0, c.0, d.0]), transpose_four([a.1, b.1, c.1, d.1]));
        [low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]]
    }

    #[inline(always)]
    fn rows(_: S, [a, b, c, d, e, f, g, h]: [Self; 8]) -> [f32x8<S>; 4] {
        let (low, high) = (transpose_four([a, b, c, d]), transpose_four([e, f, g, h]));
        [low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2]), low[3].combine(high[3])]
    }
}

impl<S: Simd> Lanes<S, 8> for f32x8<S> {
    type Row = Self;
    type Both = f32x16<S>;

    #[inline(always)]
    fn packed(rows: [Self; 8]) -> [Self; 8] {
        rows
    }

    #[inline(always)]
    fn unpacked(vectors: [Self; 8]) -> [Self; 8] {
        vectors
    }

    #[inline(always)]
    fn columns(simd: S, rows: [Self; 8]) -> [Self; 8] {
        // AVX2 shuffles cheaply only within 128-bit halves, which the portable form cannot say.
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = simd.level().as_avx2() {
            let mut numbers = [[0.0; 8]; 8];
            for i in 0..8 {
                numbers[i] = rows[i].to_array();
            }
            let (numbers, mut columns) = (transpose_avx2(avx2, numbers), rows);
            for i in 0..8 {
                columns[i] = Self::load_array(simd, numbers[i]);
            }
            return columns;
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = simd;
        deal(rows)
    }

    #[inline(always)]
    fn rows(simd: S, columns: [Self; 8]) -> [Self; 8] {
        Self::columns(simd, columns)
    }
}

impl<S: Simd> Lanes<S, 16> for f32x16<S> {
    type Row = f32x8<S>;
    type Both = Apart<Self>;

    #[inline(always)]
    fn packed(rows: [f32x8<S>; 16]) -> [Self; 8] {
        let mut pairs = [rows[0].combine(rows[1]); 8];
        for i in 1..8 {
            pairs[i] = rows[2 * i].combine(rows[2 * i + 1]);
        }
        pairs
    }

    #[inline(always)]
    fn unpacked(pairs: [Self; 8]) -> [f32x8<S>; 16] {
        let mut rows = [pairs[0].split().0; 16];
        for i in 0..8 {
            (rows[2 * i], rows[2 * i + 1]) = pairs[i].split();
        }
        rows
    }

    #[inline(always)]
    fn columns(simd: S, rows: [f32x8<S>; 16]) -> [Self; 8] {
        let mut pairs = [Self::splat(simd, 0.0); 8];
        if is_avx2(simd) {
            let (mut low, mut high) = ([rows[0]; 8], [rows[0]; 8]);
            for i in 0..8 {
                (low[i], high[i]) = (rows[i], rows[i + 8]);
            }
            let (low, high) = (
                <f32x8<S> as Lanes<S, 8>>::columns(simd, low),
                <f32x8<S> as Lanes<S, 8>>::columns(simd, high),
            );
            for i in 0..8 {
                pairs[i] = low[i].combine(high[i]);
            }
            return pairs;
        }
        deal(Self::packed(rows))
    }

    #[inline(always)]
    fn rows(simd: S, columns: [Self; 8]) -> [f32x8<S>; 16] {
        let mut rows = [f32x8::splat(simd, 0.0); 16];
        if is_avx2(simd) {
            let (mut low, mut high) = ([rows[0]; 8], [rows[0]; 8]);
            for i in 0..8 {
                (low[i], high[i]) = columns[i].split();
            }
            let (low, high) =
                (<f32x8<S> as Lanes<S, 8>>::rows(simd, low), <f32x8<S> as Lanes<S, 8>>::rows(simd, high));
            for i in 0..8 {
                (rows[i], rows[i + 8]) = (low[i], high[i]);
            }
            return rows;
        }
        Self::unpacked(collect(columns))
    }

    /// Two rows at a time, as they come out of the transposition.
    #[inline(always)]
    fn added(simd: S, mut rows: [f32x8<S>; 16], columns: [Self; 8], factors: f32x8<S>) -> [f32x8<S>; 16] {
        if is_avx2(simd) {
            return added_singly::<S, Self, 16>(simd, rows, columns, factors);
        }
        let (changes, factors) = (collect(columns), factors.combine(factors));
        for i in 0..8 {
            let pair = rows[2 * i].combine(rows[2 * i + 1]);
            let last =
                pair.swizzle_dyn_within_blocks(u8x64::block_splat(u8x16::load_array(simd, LAST_ELEMENT)));
            (rows[2 * i], rows[2 * i + 1]) = (changes[i] * factors).mul_add(last, pair).split();
        }
        rows
    }
}

impl<S: Simd> Lanes<S, 8> for f64x8<S> {
    type Row = Self;
    type Both = Apart<Self>;

    #[inline(always)]
    fn packed(rows: [Self; 8]) -> [Self; 8] {
        rows
    }

    #[inline(always)]
    fn unpacked(vectors: [Self; 8]) -> [Self; 8] {
        vectors
    }

    #[inline(always)]
    fn columns(_: S, rows: [Self; 8]) -> [Self; 8] {
        deal(rows)
    }

    #[inline(always)]
    fn rows(_: S, columns: [Self; 8]) -> [Self; 8] {
        deal(columns)
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn transpose_avx2(avx2: Avx2, rows: [[f32; 8]; 8]) -> [[f32; 8]; 8] {
        use core::arch::x86_64::*;
        let mut r = [_mm256_setzero_ps(); 8];
        for i in 0..8 {
            r[i] = f32x8::load_array(avx2, rows[i]).into();
        }
        let mut quads = r;
        for i in [0, 4] {
            let low = [_mm256_unpacklo_ps(r[i], r[i + 1]), _mm256_unpacklo_ps(r[i + 2], r[i + 3])];
            let high = [_mm256_unpackhi_ps(r[i], r[i + 1]), _mm256_unpackhi_ps(r[i + 2], r[i + 3])];
            quads[i] = _mm256_shuffle_ps::<0x44>(low[0], low[1]);
            quads[i + 1] = _mm256_shuffle_ps::<0xEE>(low[0], low[1]);
            quads[i + 2] = _mm256_shuffle_ps::<0x44>(high[0], high[1]);
            quads[i + 3] = _mm256_shuffle_ps::<0xEE>(high[0], high[1]);
        }
        let mut columns = rows;
        for i in 0..4 {
            let low: f32x8<_> = _mm256_permute2f128_ps::<0x20>(quads[i], quads[i + 4]).simd_into(avx2);
            let high: f32x8<_> = _mm256_permute2f128_ps::<0x31>(quads[i], quads[i + 4]).simd_into(avx2);
            (columns[i], columns[i + 4]) = (low.to_array(), high.to_array());
        }
        columns
    }
);

/// `f64::min` in one instruction, as no care is taken of NaN.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// `f64::max` in one instruction, as no care is taken of NaN.
#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<S: Simd, V: Lanes<S, W>, const W: usize>(simd: S) {
        let entry = |row: usize, column: usize| V::Element::nearest((8 * row + column) as f64);
        let rows = std::array::from_fn(|row| V::Row::from_fn(simd, |column| entry(row, column)));
        assert_eq!(rows[1].spread_last(simd).to_array(), [3, 3, 3, 3, 7, 7, 7, 7].map(|last| entry(1, last)));
        let columns = V::columns(simd, rows);
        for (column, vector) in columns.iter().enumerate() {
            assert!((0..W).all(|row| vector[row] == entry(row, column)), "{W} lanes");
        }
        assert_eq!(V::rows(simd, columns).map(|row| row.to_array()), rows.map(|row| row.to_array()));
    }

    #[test]
    fn every_width_transposes_and_back() {
        for level in [native_level(), Level::baseline()] {
            fearless_simd::dispatch!(level, simd => {
                check::<_, f32x4<_>, 4>(simd);
                check::<_, f32x8<_>, 8>(simd);
                check::<_, f32x16<_>, 16>(simd);
                check::<_, f64x8<_>, 8>(simd);
            });
        }
    }
}
