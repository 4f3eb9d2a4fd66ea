//! Integrals over a volume, in the form in which they add up.

use std::ops::{Add, Mul};

use conestep_math::glam::DMat3;
use conestep_math::{DVec3, MassProperties, Pose};

/// The integrals of 1, x and x xᵀ over a volume, with x measured from some origin near it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moments {
    pub(super) volume: f64,
    pub(super) first: DVec3,
    pub(super) second: DMat3,
}

impl Moments {
    pub(super) const ZERO: Self = Self { volume: 0.0, first: DVec3::ZERO, second: DMat3::ZERO };

    /// Of the tetrahedron between the origin and a triangle: negative if the triangle faces the origin.
    pub(super) fn tetrahedron([a, b, c]: [DVec3; 3]) -> Self {
        let (volume, sum) = (a.dot((b - a).cross(c - a)) / 6.0, a + b + c);
        let second = (outer(a) + outer(b) + outer(c) + outer(sum)) * (volume / 20.0);
        Self { volume, first: sum * (volume / 4.0), second }
    }

    /// Of what a closed surface holds, about `origin`.
    pub(super) fn within(triangles: impl Iterator<Item = [DVec3; 3]>, origin: DVec3) -> Self {
        triangles.map(|corners| Self::tetrahedron(corners.map(|corner| corner - origin))).sum()
    }

    /// Of a solid at a pose, about `origin`.
    pub(super) fn of(mass: &MassProperties, pose: Pose, origin: DVec3) -> Self {
        let (turn, lever) = (DMat3::from_quat(pose.rotation()), pose.transform_point(mass.center()) - origin);
        let spread = trace_times_identity(mass.inertia()) * 0.5 - mass.inertia();
        let second = turn * spread * turn.transpose() + outer(lever) * mass.volume();
        Self { volume: mass.volume(), first: lever * mass.volume(), second }
    }

    /// The mass properties, if these moments were taken about `origin`.
    pub(super) fn properties(self, origin: DVec3) -> MassProperties {
        let lever = self.first / self.volume;
        let spread = self.second - outer(lever) * self.volume;
        MassProperties::new(self.volume, origin + lever, trace_times_identity(spread) - spread)
    }
}

impl Add for Moments {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            volume: self.volume + other.volume,
            first: self.first + other.first,
            second: self.second + other.second,
        }
    }
}

impl Mul<f64> for Moments {
    type Output = Self;

    fn mul(self, weight: f64) -> Self {
        Self { volume: self.volume * weight, first: self.first * weight, second: self.second * weight }
    }
}

impl std::iter::Sum for Moments {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Self::add)
    }
}

/// v vᵀ.
pub(super) fn outer(v: DVec3) -> DMat3 {
    DMat3::from_cols(v * v.x, v * v.y, v * v.z)
}

fn trace_times_identity(matrix: DMat3) -> DMat3 {
    DMat3::from_diagonal(DVec3::splat(matrix.diagonal().element_sum()))
}
