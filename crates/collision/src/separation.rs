//! The plane that keeps a sphere off its neighbour for one step.
//!
//! A time stepper forbids crossing a plane, not the curved neighbour itself. The plane at the
//! present nearest point would deflect a fast sphere that is about to pass by, and would turn one
//! that is about to hit in the wrong direction. So when the expected travel crosses that plane, the
//! plane is taken where the two first touch, or where they pass closest.

use conestep_math::DVec3;
use conestep_math::wide::{Number, Triple};

/// How a sphere, or a point of another shape, stands to a neighbour.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Separation {
    pub(crate) normal: DVec3,
    pub(crate) gap: f64,
    pub(crate) clearance: f64,
}

impl Separation {
    /// A gap, m, along a unit normal, with no travel to allow for.
    #[inline]
    pub fn new(normal: DVec3, gap: f64) -> Self {
        Self { normal, gap, clearance: gap }
    }

    /// The same with another [clearance](Self::clearance), m.
    #[inline]
    #[must_use]
    pub fn with_clearance(self, clearance: f64) -> Self {
        Self { clearance, ..self }
    }

    /// The separation of a second sphere from a first. `offset` leads from the first centre to the
    /// second, and `travel` is how it is expected to change within the step, both in metres.
    #[inline(always)]
    pub fn of_spheres(offset: DVec3, radius_sum: f64, travel: DVec3) -> Self {
        let (normal, [gap, clearance]) = Self::of_sphere_lanes(offset.into(), radius_sum, travel.into());
        Self { normal: normal.into(), gap, clearance }
    }

    /// The normal, the gap and the clearance of [`Separation::of_spheres`], for one pair or for one in each SIMD lane.
    #[doc(hidden)]
    #[inline(always)]
    pub fn of_sphere_lanes<T: Number>(
        offset: Triple<T>,
        radius_sum: T,
        travel: Triple<T>,
    ) -> (Triple<T>, [T; 2]) {
        // Under this share of the radii the two touch, and their own normal is the better guess.
        const NEAR: f64 = 3e-4;
        let (distance, zero) = (offset.length(), radius_sum.constant(0.0));
        // Coincident centres have no direction of their own, and any will part them.
        let up = Triple::new([zero, zero, zero.constant(1.0)]);
        let normal = Triple::choose(zero.is_below(distance), offset * distance.inverse(), up);
        let gap = distance - radius_sum;
        let is_aimed =
            (zero.constant(NEAR) * radius_sum).is_below(gap) & (gap + normal.dot(travel)).is_below(zero);
        if !T::any(is_aimed) {
            return (normal, [gap; 2]);
        }
        let (approach, square) = (-offset.dot(travel), travel.dot(travel));
        let discriminant = approach * approach - square * gap * (distance + radius_sum);
        let when = (approach - discriminant.at_least(0.0).root()) / square;
        let arrival = offset + travel * when.at_most(1.0);
        let length = arrival.length();
        let normal = Triple::choose(is_aimed & zero.is_below(length), arrival * length.inverse(), normal);
        (normal, [gap, T::choose(is_aimed, (normal.dot(offset) - radius_sum).at_least(0.0), gap)])
    }

    /// The plane's unit normal, from the neighbour towards the sphere, in the world frame.
    #[inline]
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    /// The present distance between the two, m; negative if they overlap.
    #[inline]
    pub fn gap(&self) -> f64 {
        self.gap
    }

    /// How far the sphere may move against the normal, m. It equals the gap if nothing moves.
    #[inline]
    pub fn clearance(&self) -> f64 {
        self.clearance
    }
}
