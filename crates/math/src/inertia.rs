//! Volumes and moments of inertia.

use glam::{DMat3, DQuat, DVec3};

use crate::exp_map;

/// The volume of a ball, m³.
pub fn sphere_volume(radius: f64) -> f64 {
    4.0 / 3.0 * std::f64::consts::PI * radius * radius * radius
}

/// The moment of inertia of a solid ball about any axis through its centre, kg·m².
pub fn sphere_moment(mass: f64, radius: f64) -> f64 {
    0.4 * mass * radius * radius
}

/// How a solid's volume is spread, in the solid's own frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MassProperties {
    volume: f64,
    center: DVec3,
    inertia: DMat3,
}

impl MassProperties {
    /// From a volume, m³, its centre, m, and the inertia about that centre at unit density, m⁵.
    pub const fn new(volume: f64, center: DVec3, inertia: DMat3) -> Self {
        Self { volume, center, inertia }
    }

    /// The volume, m³.
    pub fn volume(&self) -> f64 {
        self.volume
    }

    /// The centre of mass, m.
    pub fn center(&self) -> DVec3 {
        self.center
    }

    /// The inertia tensor about the centre of mass at unit density, m⁵. Times a density it is in kg·m².
    pub fn inertia(&self) -> DMat3 {
        self.inertia
    }

    /// The turn from the principal axes to the solid's frame, and the moments about them at unit
    /// density. Where the frame's own axes are principal, the turn is the identity.
    pub fn principal_axes(&self) -> (DQuat, DVec3) {
        /// Jacobi's method converges quadratically, and needs about five.
        const MAX_SWEEPS: usize = 16;
        /// A product of inertia under this share of the moments' sum is rounding.
        const NEGLIGIBLE: f64 = 1e-14;
        let along = |axes: DQuat| {
            let turn = DMat3::from_quat(axes);
            turn.transpose() * self.inertia * turn
        };
        let (mut axes, mut tensor) = (DQuat::IDENTITY, self.inertia);
        for axis in (0..3).cycle().take(3 * MAX_SWEEPS) {
            let (i, j) = ((axis + 1) % 3, (axis + 2) % 3);
            let product = tensor.col(i)[j];
            if product.abs() > NEGLIGIBLE * tensor.diagonal().element_sum() {
                let angle = 0.5 * libm::atan(2.0 * product / (tensor.col(i)[i] - tensor.col(j)[j]));
                axes = (axes * exp_map(DVec3::AXES[axis] * angle)).normalize();
                tensor = along(axes);
            }
        }
        (axes, tensor.diagonal())
    }
}
