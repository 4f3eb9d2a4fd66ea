//! Arithmetic that is written once, and runs on one number or on a vector of SIMD lanes.
//!
//! This module serves conestep's own crates and is not part of the stable interface. Everything in it is inlined, so that it
//! keeps the instruction set that its caller chose at run time.

use std::marker::PhantomData;
use std::ops::{Add, BitAnd, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use glam::{DMat3, DVec3, Vec3};

use crate::lanes::Real;

/// One real number, or one in each lane.
pub trait Number:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    /// A truth for each lane.
    type Mask: Copy + BitAnd<Output = Self::Mask>;
    /// A constant of the same kind as `self`.
    fn constant(self, value: f64) -> Self;
    fn root(self) -> Self;
    fn is_below(self, other: Self) -> Self::Mask;
    fn choose(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;
    fn any(mask: Self::Mask) -> bool;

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
}

/// A vector in space.
#[derive(Clone, Copy, Debug)]
pub struct Triple<T> {
    pub x: T,
    pub y: T,
    pub z: T,
}

/// A 3 × 3 matrix, by its columns.
pub type Columns<T> = [Triple<T>; 3];

impl<T: Number> Triple<T> {
    #[inline(always)]
    pub fn new([x, y, z]: [T; 3]) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> T {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn length(self) -> T {
        self.dot(self).root()
    }

    #[inline(always)]
    pub fn choose(mask: T::Mask, a: Self, b: Self) -> Self {
        Self::new([T::choose(mask, a.x, b.x), T::choose(mask, a.y, b.y), T::choose(mask, a.z, b.z)])
    }

    /// The matrix times this vector.
    #[inline(always)]
    pub fn through(self, [x, y, z]: Columns<T>) -> Self {
        x * self.x + y * self.y + z * self.z
    }
}

impl<S: Simd, V: SimdFloat<S, Element: Real>> Triple<Wide<S, V>> {
    #[inline(always)]
    pub fn of_lanes([x, y, z]: [V; 3]) -> Self {
        Self::new([Wide::new(x), Wide::new(y), Wide::new(z)])
    }

    #[inline(always)]
    pub fn load<const W: usize>(simd: S, [x, y, z]: &[[V::Element; W]; 3]) -> Self {
        Self::new([Wide::load(simd, x), Wide::load(simd, y), Wide::load(simd, z)])
    }

    #[inline(always)]
    pub fn store<const W: usize>(self, [x, y, z]: &mut [[V::Element; W]; 3]) {
        self.x.0.store_slice(x);
        self.y.0.store_slice(y);
        self.z.0.store_slice(z);
    }
}

impl<T: Number> Add for Triple<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new([self.x + other.x, self.y + other.y, self.z + other.z])
    }
}

impl<T: Number> Sub for Triple<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new([self.x - other.x, self.y - other.y, self.z - other.z])
    }
}

impl<T: Number> Mul<T> for Triple<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        Self::new([self.x * factor, self.y * factor, self.z * factor])
    }
}

macro_rules! impl_conversions {
    ($vector:ident, $real:ident) => {
        impl From<$vector> for Triple<$real> {
            #[inline(always)]
            fn from($vector { x, y, z }: $vector) -> Self {
                Self { x, y, z }
            }
        }

        impl From<Triple<$real>> for $vector {
            #[inline(always)]
            fn from(Triple { x, y, z }: Triple<$real>) -> Self {
                Self::new(x, y, z)
            }
        }
    };
}

impl_conversions!(Vec3, f32);
impl_conversions!(DVec3, f64);

#[inline(always)]
pub fn columns_of(matrix: DMat3) -> Columns<f64> {
    [matrix.x_axis.into(), matrix.y_axis.into(), matrix.z_axis.into()]
}

#[inline(always)]
pub fn matrix_of([x, y, z]: Columns<f64>) -> DMat3 {
    DMat3::from_cols(x.into(), y.into(), z.into())
}
