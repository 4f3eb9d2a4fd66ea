//! The set of impulses that one frictional contact can transmit.

use glam::DVec3;

/// The impulses whose tangential part is at most `friction` times their normal part.
///
/// Impulses are world vectors, split by the normal alone, so no tangent frame is ever chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrictionCone {
    normal: DVec3,
    friction: f64,
}

impl FrictionCone {
    /// The cone about a unit `normal`, for a friction coefficient of zero or more.
    #[inline]
    pub fn new(normal: DVec3, friction: f64) -> Self {
        Self { normal, friction }
    }

    /// The cone's axis.
    #[inline]
    pub fn normal(self) -> DVec3 {
        self.normal
    }

    /// The friction coefficient: the tangent of the cone's half angle.
    #[inline]
    pub fn friction(self) -> f64 {
        self.friction
    }

    /// A vector's component along the normal, and the rest of it.
    #[inline]
    pub fn split(self, vector: DVec3) -> (f64, DVec3) {
        let along = vector.dot(self.normal);
        (along, vector - along * self.normal)
    }

    /// The nearest point of the cone.
    #[inline]
    pub fn project(self, vector: DVec3) -> DVec3 {
        self.project_weighted(vector, 1.0)
    }

    /// The nearest point of the cone when squared tangential distances count `weight` times.
    #[inline]
    pub fn project_weighted(self, vector: DVec3, weight: f64) -> DVec3 {
        let (along, across) = self.split(vector);
        let (length, pull) = (across.length(), weight * self.friction);
        let on_mantle = (along + pull * length) / (1.0 + pull * self.friction);
        self.join(along.max(on_mantle).max(0.0), across, length)
    }

    /// Coulomb's law: keeps a pushing normal part as it is, and shortens the tangential part to fit.
    #[inline]
    pub fn clamp(self, vector: DVec3) -> DVec3 {
        let (along, across) = self.split(vector);
        self.join(along.max(0.0), across, across.length())
    }

    #[inline]
    fn join(self, along: f64, across: DVec3, across_length: f64) -> DVec3 {
        let limit = self.friction * along;
        let kept = if across_length > limit { limit / across_length } else { 1.0 };
        along * self.normal + kept * across
    }
}

/// A direction in a contact's plane along which friction is weaker. It narrows the cone's circle to an ellipse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeakAxis {
    direction: DVec3,
    share: f64,
}

impl WeakAxis {
    /// Along the unit `direction`, friction is this `share` of that across it: above 0, and at most 1.
    #[inline]
    pub fn new(direction: DVec3, share: f64) -> Self {
        Self { direction, share }
    }

    /// The direction.
    #[inline]
    pub fn direction(self) -> DVec3 {
        self.direction
    }

    /// The friction along it over that across it.
    #[inline]
    pub fn share(self) -> f64 {
        self.share
    }

    /// The nearest point to a tangential impulse in the ellipse whose longer half axis is `limit`.
    ///
    /// Sliding friction then takes the most work that the ellipse allows, and is not opposite to the slip.
    pub fn nearest(self, across: DVec3, limit: f64) -> DVec3 {
        /// Newton's steps on the Lagrange multiplier. They never overshoot, and the last leaves only rounding.
        const STEPS: usize = 6;
        if limit <= 0.0 {
            return DVec3::ZERO;
        }
        let along = across.dot(self.direction);
        let (rest, square) = (across - along * self.direction, self.share * self.share);
        let (weak, strong) = (self.share * along.abs() / limit, rest.length() / limit);
        if (weak / square).powi(2) + strong * strong <= 1.0 {
            return across;
        }
        let mut multiplier = (weak - square).max(strong - 1.0).max(0.0);
        let parts = |multiplier: f64| [weak / (square + multiplier), strong / (1.0 + multiplier)];
        for _ in 0..STEPS {
            let [x, y] = parts(multiplier).map(|part| part * part);
            multiplier +=
                ((x + y).sqrt() - 1.0) * (x + y) / (x / (square + multiplier) + y / (1.0 + multiplier));
        }
        let [x, y] = parts(multiplier);
        (self.direction * (along * square / (square + multiplier)) + rest / (1.0 + multiplier))
            / (x * x + y * y).sqrt()
    }
}
