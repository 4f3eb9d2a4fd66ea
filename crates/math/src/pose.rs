//! Rigid placements and their motion.

use glam::{DQuat, DVec3};

/// Where a frame lies in its parent frame: turn by the rotation, then move by the position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    position: DVec3,
    rotation: DQuat,
}

impl Pose {
    /// The parent frame itself.
    pub const IDENTITY: Self = Self::new(DVec3::ZERO, DQuat::IDENTITY);

    /// A pose from a position, m, and a unit quaternion.
    pub const fn new(position: DVec3, rotation: DQuat) -> Self {
        Self { position, rotation }
    }

    /// The frame's origin in the parent frame, m.
    #[inline]
    pub fn position(self) -> DVec3 {
        self.position
    }

    /// The turn from the frame's axes to the parent's.
    #[inline]
    pub fn rotation(self) -> DQuat {
        self.rotation
    }

    /// Takes a point from this frame to the parent frame.
    #[inline]
    pub fn transform_point(self, point: DVec3) -> DVec3 {
        self.position + self.rotation * point
    }

    /// Takes a point from the parent frame to this frame.
    #[inline]
    pub fn inverse_transform_point(self, point: DVec3) -> DVec3 {
        self.rotation.conjugate() * (point - self.position)
    }

    /// This pose moved by `travel` and turned about its own origin by the rotation vector `turn`,
    /// both in the parent frame.
    #[inline]
    #[must_use]
    pub fn advanced(self, travel: DVec3, turn: DVec3) -> Self {
        Self::new(self.position + travel, (exp_map(turn) * self.rotation).normalize())
    }
}

impl Default for Pose {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// `world_from_body * body_from_shape` is `world_from_shape`.
impl std::ops::Mul for Pose {
    type Output = Self;

    fn mul(self, child: Self) -> Self {
        Self::new(self.transform_point(child.position), self.rotation * child.rotation)
    }
}

/// The exponential map: the rotation about `turn` by its length in radians.
#[inline]
pub fn exp_map(turn: DVec3) -> DQuat {
    // Below this squared half angle, the series' first missing term is under 3e-17.
    const SERIES_LIMIT: f64 = 0.01;
    let square = 0.25 * turn.length_squared();
    let (sine_over_angle, cosine) = if square < SERIES_LIMIT {
        // In two halves, which the processor works out side by side.
        let cube = square * square * square;
        let series = |[d, c, b, a]: [f64; 4]| 1.0 + ((a + b * square) * square + (c + d * square) * cube);
        (
            series([1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0]),
            series([1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5]),
        )
    } else {
        // libm gives the same bits on every system; the standard library does not promise to.
        let half_angle = square.sqrt();
        let (sine, cosine) = libm::sincos(half_angle);
        (sine / half_angle, cosine)
    };
    let vector = turn * (0.5 * sine_over_angle);
    DQuat::from_xyzw(vector.x, vector.y, vector.z, cosine)
}
