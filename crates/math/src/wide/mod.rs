//! Arithmetic that is written once, and runs on one number or on a vector of SIMD lanes.
//!
//! This module serves conestep's own crates and is not part of the stable interface. Everything in it is inlined, so that it
//! keeps the instruction set that its caller chose at run time.

mod triple;

use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use fearless_simd::prelude::*;

use crate::lanes::Real;
pub use triple::{Columns, Triple, columns_of, gather_columns, matrix_of};

/// One real number, or one in each lane.
pub trait Number:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    /// A truth for each lane.
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask> + Not<Output = Self::Mask>;
    /// A constant of the same kind as `self`.
    fn constant(self, value: f64) -> Self;
    fn root(self) -> Self;
    fn is_below(self, other: Self) -> Self::Mask;
    fn choose(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;
    fn any(mask: Self::Mask) -> bool;
    fn is_at_most(self, other: Self) -> Self::Mask;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    /// One of the same kind as `self`, with a value for each lane.
    fn gather(self, value: impl Fn(usize) -> f64) -> Self;
    fn lane(&self, lane: usize) -> f64;
    /// A bit for each lane.
    fn bits(mask: Self::Mask) -> u64;

    #[inline(always)]
    fn holds(mask: Self::Mask, lane: usize) -> bool {
        Self::bits(mask) >> lane & 1 == 1
    }

    /// A NaN in either gives `other`.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        Self::choose(self.is_below(other), self, other)
    }

    /// A NaN in either gives `other`.
    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        Self::choose(other.is_below(self), self, other)
    }

    /// A NaN in `self` gives the constant.
    #[inline(always)]
    fn at_least(self, least: f64) -> Self {
        let least = self.constant(least);
        Self::choose(least.is_below(self), self, least)
    }

    /// A NaN in `self` gives the constant.
    #[inline(always)]
    fn at_most(self, most: f64) -> Self {
        let most = self.constant(most);
        Self::choose(self.is_below(most), self, most)
    }

    #[inline(always)]
    fn inverse(self) -> Self {
        self.constant(1.0) / self
    }
}

macro_rules! impl_scalar {
    ($real:ident) => {
        impl Number for $real {
            type Mask = bool;

            #[inline(always)]
            fn constant(self, value: f64) -> Self {
                Self::nearest(value)
            }

            #[inline(always)]
            fn root(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn is_below(self, other: Self) -> bool {
                self < other
            }

            #[inline(always)]
            fn choose(mask: bool, if_true: Self, if_false: Self) -> Self {
                if mask { if_true } else { if_false }
            }

            #[inline(always)]
            fn any(mask: bool) -> bool {
                mask
            }

            #[inline(always)]
            fn is_at_most(self, other: Self) -> bool {
                self <= other
            }

            #[inline(always)]
            fn abs(self) -> Self {
                $real::abs(self)
            }

            #[inline(always)]
            fn copysign(self, sign: Self) -> Self {
                $real::copysign(self, sign)
            }

            #[inline(always)]
            fn gather(self, value: impl Fn(usize) -> f64) -> Self {
                Self::nearest(value(0))
            }

            #[inline(always)]
            fn lane(&self, _: usize) -> f64 {
                self.to_f64()
            }

            #[inline(always)]
            fn bits(mask: bool) -> u64 {
                mask.into()
            }
        }
    };
}

impl_scalar!(f32);
impl_scalar!(f64);

/// A vector of lanes, as a [`Number`].
#[derive(Clone, Copy, Debug)]
pub struct Wide<S, V>(pub V, PhantomData<S>);

impl<S: Simd, V: SimdFloat<S, Element: Real>> Wide<S, V> {
    #[inline(always)]
    pub fn new(lanes: V) -> Self {
        Self(lanes, PhantomData)
    }

    #[inline(always)]
    pub fn load(simd: S, lanes: &[V::Element]) -> Self {
        Self::new(V::from_slice(simd, lanes))
    }
}

macro_rules! impl_operator {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd, V: SimdFloat<S, Element: Real>> $name for Wide<S, V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(self.0.$method(other.0))
            }
        }
    )*};
}

impl_operator!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd, V: SimdFloat<S, Element: Real>> Neg for Wide<S, V> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.0)
    }
}

impl<S: Simd, V: SimdFloat<S, Element: Real>> Number for Wide<S, V> {
    type Mask = V::Mask;

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::new(V::splat(self.0.token(), V::Element::nearest(value)))
    }

    #[inline(always)]
    fn root(self) -> Self {
        Self::new(self.0.sqrt())
    }

    #[inline(always)]
    fn is_below(self, other: Self) -> V::Mask {
        self.0.simd_lt(other.0)
    }

    #[inline(always)]
    fn choose(mask: V::Mask, if_true: Self, if_false: Self) -> Self {
        Self::new(mask.select(if_true.0, if_false.0))
    }

    #[inline(always)]
    fn any(mask: V::Mask) -> bool {
        mask.any_true()
    }

    #[inline(always)]
    fn is_at_most(self, other: Self) -> V::Mask {
        self.0.simd_le(other.0)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self::new(self.0.abs())
    }

    #[inline(always)]
    fn copysign(self, sign: Self) -> Self {
        Self::new(self.0.copysign(sign.0))
    }

    #[inline(always)]
    fn gather(self, value: impl Fn(usize) -> f64) -> Self {
        Self::new(V::from_fn(
            self.0.token(),
            #[inline(always)]
            |lane| V::Element::nearest(value(lane)),
        ))
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> f64 {
        self.0.as_slice()[lane].to_f64()
    }

    #[inline(always)]
    fn bits(mask: V::Mask) -> u64 {
        mask.to_bitmask()
    }
}
