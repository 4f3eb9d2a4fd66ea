//! The bodies that contacts act on.
//!
//! The solvers hold a node's spin as a speed, its *rim velocity*: for a ball, radius times angular
//! velocity. For any other inertia it is the angular velocity stretched by the radii of gyration, so
//! that one number, the *inverse rim mass*, says how it answers an impulse about any axis.

use conestep_math::glam::{DMat3, Mat3};
use conestep_math::{DQuat, DVec3, MassProperties};

/// Mass × radius² / moment of inertia of a solid ball.
const SOLID_SPIN_RESPONSE: f32 = 2.5;

/// A body that contacts act on. By itself it is a ball; for any other, see [`RigidBody`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Node {
    pub(crate) velocity: DVec3,
    pub(crate) angular_velocity: DVec3,
    pub(crate) mass: f64,
    pub(crate) radius: f32,
    /// Mass × radius² / moment of inertia: how much more a tangential impulse moves the surface by
    /// spinning the ball than by pushing it.
    pub(crate) spin_response: f32,
}

impl Node {
    /// A solid ball at rest. The mass, kg, must lie between 1e-30 and 1e30.
    pub fn sphere(mass: f64, radius: f64) -> Self {
        Self {
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
            mass,
            radius: radius as f32,
            spin_response: SOLID_SPIN_RESPONSE,
        }
    }

    /// Gives the ball another moment of inertia, kg·m², the same about every axis.
    pub fn with_moment(self, moment: f64) -> Self {
        Self { spin_response: (self.mass * f64::from(self.radius).powi(2) / moment) as f32, ..self }
    }

    /// Gives the ball another mass, kg. Its moments of inertia change in proportion.
    #[inline]
    pub fn with_mass(self, mass: f64) -> Self {
        Self { mass, ..self }
    }

    /// Sets the velocity that the ball would have without contacts, m/s.
    #[inline]
    pub fn with_velocity(self, velocity: DVec3) -> Self {
        Self { velocity, ..self }
    }

    /// Sets the angular velocity that the ball would have without contacts: world frame, rad/s.
    #[inline]
    pub fn with_angular_velocity(self, angular_velocity: DVec3) -> Self {
        Self { angular_velocity, ..self }
    }

    /// The velocity, m/s. A solve adds the contacts' effect to it.
    #[inline]
    pub fn velocity(&self) -> DVec3 {
        self.velocity
    }

    /// The angular velocity: world frame, rad/s. A solve adds the contacts' effect to it.
    #[inline]
    pub fn angular_velocity(&self) -> DVec3 {
        self.angular_velocity
    }

    /// The mass, kg.
    #[inline]
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// The moment of inertia, kg·m².
    #[inline]
    pub fn moment(&self) -> f64 {
        self.mass * f64::from(self.radius).powi(2) / f64::from(self.spin_response)
    }

    #[inline(always)]
    pub(crate) fn rim_velocity(&self, inertia: Option<&Inertia>) -> DVec3 {
        match inertia {
            None => self.angular_velocity * f64::from(self.radius),
            Some(inertia) => inertia.turn_per_rim.as_dmat3().inverse() * self.angular_velocity,
        }
    }

    /// The inverse rim mass times the mass.
    #[inline(always)]
    pub(crate) fn rim_response(&self, inertia: Option<&Inertia>) -> f32 {
        if inertia.is_some() { 1.0 } else { self.spin_response }
    }

    /// The inverse mass and the inverse rim mass, 1/kg.
    #[inline(always)]
    pub(crate) fn inverse_masses(&self, inertia: Option<&Inertia>) -> [f64; 2] {
        let inverse_mass = self.mass.recip();
        [inverse_mass, inverse_mass * f64::from(self.rim_response(inertia))]
    }

    /// The angular velocity for a unit rim velocity, 1/m.
    #[inline(always)]
    pub(crate) fn turn_per_rim(&self, inertia: Option<&Inertia>) -> Mat3 {
        match inertia {
            None => Mat3::IDENTITY * self.radius.recip(),
            Some(inertia) => inertia.turn_per_rim,
        }
    }

    #[inline(always)]
    pub(crate) fn add_rim_velocity(&mut self, change: DVec3, inertia: Option<&Inertia>) {
        self.angular_velocity += match inertia {
            None => change / f64::from(self.radius),
            Some(inertia) => inertia.turn_per_rim.as_dmat3() * change,
        };
    }

    #[inline]
    pub(crate) fn is_sound(&self) -> bool {
        let positive = |value: f32| value > 0.0 && value.is_finite();
        (1e-30..=1e30).contains(&self.mass) & positive(self.radius) & positive(self.spin_response)
    }
}

/// Any rigid body, for [`crate::Problem::add_rigid_body`]. Its contacts need [levers](crate::ContactDetails::with_levers).
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct RigidBody {
    pub(crate) node: Node,
    pub(crate) inertia: Inertia,
}

impl RigidBody {
    /// A body at rest, from its mass, kg, and its inertia tensor about its centre of mass: world frame, kg·m². A solve
    /// refuses it unless all its principal moments are positive.
    pub fn new(mass: f64, inertia: DMat3) -> Self {
        let symmetric = (inertia + inertia.transpose()) * 0.5;
        let (axes, moments) = MassProperties::new(1.0, DVec3::ZERO, symmetric).principal_axes();
        // The node is the solid ball with the same mean moment.
        let radius = (f64::from(SOLID_SPIN_RESPONSE) * moments.element_sum() / (3.0 * mass)).sqrt();
        Self {
            node: Node::sphere(mass, radius),
            inertia: Inertia::new(axes, (moments / mass).map(f64::sqrt)),
        }
    }

    /// As [`Node::with_velocity`].
    pub fn with_velocity(self, velocity: DVec3) -> Self {
        Self { node: self.node.with_velocity(velocity), ..self }
    }

    /// As [`Node::with_angular_velocity`].
    pub fn with_angular_velocity(self, angular_velocity: DVec3) -> Self {
        Self { node: self.node.with_angular_velocity(angular_velocity), ..self }
    }
}

/// How a node's mass is spread, where its moments of inertia differ. The default says that they do
/// not, and that the node's own moment holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inertia {
    /// The angular velocity for a unit rim velocity: world frame, 1/m. Symmetric; zero by default.
    pub(crate) turn_per_rim: Mat3,
}

impl Default for Inertia {
    fn default() -> Self {
        Self { turn_per_rim: Mat3::ZERO }
    }
}

impl Inertia {
    /// From the turn that takes the principal axes to the world's, and the radius of gyration about
    /// each: the square root of its moment over the mass, m.
    #[inline]
    pub fn new(world_from_principal: DQuat, gyration_radii: DVec3) -> Self {
        let axes = DMat3::from_quat(world_from_principal);
        Self { turn_per_rim: (axes.mul_diagonal_scale(gyration_radii.recip()) * axes.transpose()).as_mat3() }
    }

    /// The inertia of a node, if its moments differ.
    #[inline(always)]
    pub(crate) fn of(inertias: &[Self], node: usize) -> Option<&Self> {
        inertias.get(node).filter(|inertia| inertia.turn_per_rim.x_axis.x != 0.0)
    }

    pub(crate) fn is_sound(&self) -> bool {
        let matrix = self.turn_per_rim.as_dmat3();
        *self == Self::default()
            || (matrix.is_finite() && matrix.diagonal().min_element() > 0.0 && matrix.determinant() > 0.0)
    }
}
