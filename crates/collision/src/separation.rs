//! The plane that keeps a sphere off its neighbour for one step.
//!
//! A time stepper forbids crossing a plane, not the curved neighbour itself. The plane at the
//! present nearest point would deflect a fast sphere that is about to pass by, and would turn one
//! that is about to hit in the wrong direction. So when the expected travel crosses that plane, the
//! plane is taken where the two first touch, or where they pass closest.

use conestep_math::DVec3;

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

    /// The separation of a second sphere from a first. `offset` leads from the first centre to the
    /// second, and `travel` is how it is expected to change within the step, both in metres.
    #[inline(always)]
    pub fn of_spheres(offset: DVec3, radius_sum: f64, travel: DVec3) -> Self {
        let distance = offset.length();
        // Coincident centres have no direction of their own, and any will part them.
        let normal = if distance > 0.0 { offset * distance.recip() } else { DVec3::Z };
        let gap = distance - radius_sum;
        // Under this share of the radii the two touch, and their own normal is the better guess.
        const NEAR: f64 = 3e-4;
        if gap > NEAR * radius_sum && gap + normal.dot(travel) < 0.0 {
            let (approach, square) = (-offset.dot(travel), travel.length_squared());
            let discriminant = approach * approach - square * gap * (distance + radius_sum);
            let when = (approach - discriminant.max(0.0).sqrt()) / square;
            let normal = (offset + travel * when.min(1.0)).normalize_or(normal);
            return Self { normal, gap, clearance: (normal.dot(offset) - radius_sum).max(0.0) };
        }
        Self { normal, gap, clearance: gap }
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
