//! Vectors and matrices in space, of any [`Number`].

use std::ops::{Add, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use glam::{DMat3, DVec3, Vec3};

use super::{Number, Wide};
use crate::lanes::Real;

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

    /// Its parts along three axes: their matrix, transposed, times this vector.
    #[inline(always)]
    pub fn along(self, [x, y, z]: Columns<T>) -> Self {
        Self::new([x.dot(self), y.dot(self), z.dot(self)])
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        let Self { x, y, z } = self;
        Self::new([y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x])
    }

    #[inline(always)]
    pub fn unit(self) -> Self {
        self * self.length().inverse()
    }

    /// Two unit vectors that are square to this unit one and to each other, after Duff and others (2017).
    #[inline(always)]
    pub fn square_pair(self) -> [Self; 2] {
        let (Self { x, y, z }, one) = (self, self.x.constant(1.0));
        let sign = one.copysign(z);
        let scale = (sign + z).inverse();
        let mixed = -x * y * scale;
        [
            Self::new([one - sign * x * x * scale, sign * mixed, -sign * x]),
            Self::new([mixed, sign - y * y * scale, -y]),
        ]
    }

    /// The product of each part with the other's.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self::new([self.x * other.x, self.y * other.y, self.z * other.z])
    }

    /// The quotient of each part by the other's.
    #[inline(always)]
    pub fn over(self, other: Self) -> Self {
        Self::new([self.x / other.x, self.y / other.y, self.z / other.z])
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self::new([self.x.abs(), self.y.abs(), self.z.abs()])
    }

    #[inline(always)]
    pub fn to_array(self) -> [T; 3] {
        [self.x, self.y, self.z]
    }

    /// A vector for each lane of `like`.
    #[inline(always)]
    pub fn gather(like: T, vector: impl Fn(usize) -> DVec3) -> Self {
        Self {
            x: like.gather(
                #[inline(always)]
                |lane| vector(lane).x,
            ),
            y: like.gather(
                #[inline(always)]
                |lane| vector(lane).y,
            ),
            z: like.gather(
                #[inline(always)]
                |lane| vector(lane).z,
            ),
        }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> DVec3 {
        DVec3::new(self.x.lane(lane), self.y.lane(lane), self.z.lane(lane))
    }
}

impl<T: Number> Neg for Triple<T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new([-self.x, -self.y, -self.z])
    }
}

/// A matrix for each lane of `like`.
#[inline(always)]
pub fn gather_columns<'a, T: Number>(like: T, matrix: impl Fn(usize) -> &'a DMat3) -> Columns<T> {
    [
        Triple::gather(like, |lane| matrix(lane).x_axis),
        Triple::gather(like, |lane| matrix(lane).y_axis),
        Triple::gather(like, |lane| matrix(lane).z_axis),
    ]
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
