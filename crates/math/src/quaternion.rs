//! Rotations as unit quaternions, for [one number or a vector of lanes](crate::wide).

use std::ops::Mul;

use glam::DQuat;

use crate::wide::{Number, Triple};

/// A quaternion, or one in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Quaternion<T> {
    pub vector: Triple<T>,
    pub scalar: T,
}

impl<T: Number> Quaternion<T> {
    /// One for each lane of `like`.
    #[inline(always)]
    pub fn gather(like: T, value: impl Fn(usize) -> DQuat) -> Self {
        Self {
            vector: Triple::gather(like, |lane| value(lane).xyz()),
            scalar: like.gather(|lane| value(lane).w),
        }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> DQuat {
        DQuat::from_vec4(self.vector.lane(lane).extend(self.scalar.lane(lane)))
    }

    #[inline(always)]
    pub fn choose(mask: T::Mask, a: Self, b: Self) -> Self {
        Self { vector: Triple::choose(mask, a.vector, b.vector), scalar: T::choose(mask, a.scalar, b.scalar) }
    }

    #[inline(always)]
    pub fn conjugate(self) -> Self {
        Self { vector: -self.vector, ..self }
    }

    #[inline(always)]
    pub fn length_squared(self) -> T {
        self.vector.dot(self.vector) + self.scalar * self.scalar
    }

    #[inline(always)]
    pub fn scaled(self, factor: T) -> Self {
        Self { vector: self.vector * factor, scalar: self.scalar * factor }
    }

    /// One Newton step keeps a quaternion that is all but of unit length there.
    #[inline(always)]
    pub fn renormalised(self) -> Self {
        self.scaled(self.scalar.constant(1.5) - self.scalar.constant(0.5) * self.length_squared())
    }

    /// Turns a vector by a unit quaternion.
    #[inline(always)]
    pub fn turn(self, vector: Triple<T>) -> Triple<T> {
        let half = self.vector.cross(vector);
        let sideways = half + half;
        vector + sideways * self.scalar + self.vector.cross(sideways)
    }
}

impl<T: Number> Mul for Quaternion<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self {
            vector: other.vector * self.scalar + self.vector * other.scalar + self.vector.cross(other.vector),
            scalar: self.scalar * other.scalar - self.vector.dot(other.vector),
        }
    }
}
