//! The lanes of a batch's two sides, one after the other.
//!
//! Where one register holds them both, a step of eight contacts takes about as many instructions as one side alone would.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16};

use super::Lanes;

/// Two vectors of the type `V`.
pub trait Both<S: Simd, V: Lanes<S, W>, const W: usize>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    fn join(first: V, second: V) -> Self;

    fn halves(self) -> [V; 2];

    fn load(simd: S, lanes: &[[V::Element; W]; 2]) -> Self;

    /// `self × factor + term`, rounded once.
    fn times_plus(self, factor: Self, term: Self) -> Self;

    /// `self × factor − term`, rounded once.
    fn times_minus(self, factor: Self, term: Self) -> Self;

    /// [`Lanes::columns`] of each side.
    fn columns(simd: S, rows: [[V::Row; W]; 2]) -> [Self; 8];

    /// [`Lanes::rows`] of each side.
    fn rows(simd: S, columns: [Self; 8]) -> [[V::Row; W]; 2];

    /// The same lanes on each side.
    #[inline(always)]
    fn twice(lanes: V) -> Self {
        Self::join(lanes, lanes)
    }

    /// The sum of the two sides.
    #[inline(always)]
    fn sum(self) -> V {
        let [first, second] = self.halves();
        first + second
    }
}

/// Each side in a vector of its own.
#[derive(Clone, Copy, Debug)]
pub struct Apart<V>(V, V);

macro_rules! impl_operator {
    ($($name:ident $method:ident),*) => {$(
        impl<V: $name<Output = V>> $name for Apart<V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0), self.1.$method(other.1))
            }
        }
    )*};
}
impl_operator!(Add add, Sub sub, Mul mul);

impl<S: Simd, V: Lanes<S, W>, const W: usize> Both<S, V, W> for Apart<V> {
    #[inline(always)]
    fn join(first: V, second: V) -> Self {
        Self(first, second)
    }

    #[inline(always)]
    fn halves(self) -> [V; 2] {
        [self.0, self.1]
    }

    #[inline(always)]
    fn load(simd: S, [first, second]: &[[V::Element; W]; 2]) -> Self {
        Self(V::from_slice(simd, first), V::from_slice(simd, second))
    }

    #[inline(always)]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        Self(self.0.mul_add(factor.0, term.0), self.1.mul_add(factor.1, term.1))
    }

    #[inline(always)]
    fn times_minus(self, factor: Self, term: Self) -> Self {
        Self(self.0.mul_sub(factor.0, term.0), self.1.mul_sub(factor.1, term.1))
    }

    #[inline(always)]
    fn columns(simd: S, [first, second]: [[V::Row; W]; 2]) -> [Self; 8] {
        let (first, second) = (V::columns(simd, first), V::columns(simd, second));
        let mut columns = [Self(first[0], second[0]); 8];
        for i in 1..8 {
            columns[i] = Self(first[i], second[i]);
        }
        columns
    }

    #[inline(always)]
    fn rows(simd: S, columns: [Self; 8]) -> [[V::Row; W]; 2] {
        let (mut first, mut second) = ([columns[0].0; 8], [columns[0].1; 8]);
        for i in 1..8 {
            Self(first[i], second[i]) = columns[i];
        }
        [V::rows(simd, first), V::rows(simd, second)]
    }
}

impl<S: Simd> Both<S, f32x8<S>, 8> for f32x16<S> {
    #[inline(always)]
    fn join(first: f32x8<S>, second: f32x8<S>) -> Self {
        first.combine(second)
    }

    #[inline(always)]
    fn halves(self) -> [f32x8<S>; 2] {
        self.split().into()
    }

    #[inline(always)]
    fn load(simd: S, lanes: &[[f32; 8]; 2]) -> Self {
        Self::from_slice(simd, lanes.as_flattened())
    }

    #[inline(always)]
    fn times_plus(self, factor: Self, term: Self) -> Self {
        self.mul_add(factor, term)
    }

    #[inline(always)]
    fn times_minus(self, factor: Self, term: Self) -> Self {
        self.mul_sub(factor, term)
    }

    #[inline(always)]
    fn columns(simd: S, [first, second]: [[f32x8<S>; 8]; 2]) -> [Self; 8] {
        let mut rows = [first[0]; 16];
        for i in 0..8 {
            (rows[i], rows[i + 8]) = (first[i], second[i]);
        }
        <Self as Lanes<S, 16>>::columns(simd, rows)
    }

    #[inline(always)]
    fn rows(simd: S, columns: [Self; 8]) -> [[f32x8<S>; 8]; 2] {
        let rows = <Self as Lanes<S, 16>>::rows(simd, columns);
        let mut sides = [[rows[0]; 8]; 2];
        for i in 0..8 {
            (sides[0][i], sides[1][i]) = (rows[i], rows[i + 8]);
        }
        sides
    }
}
