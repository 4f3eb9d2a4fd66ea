//! The state of one body, as plain data that goes into and out of a backend.

use conestep_math::glam::Vec3;
use conestep_math::{DQuat, DVec3, Pose};

/// Names a body or a grain for as long as its world lasts. Named bodies are numbered from 0 in the
/// order they were added, and the grains follow, group by group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BodyId(#[doc(hidden)] pub u64);

impl BodyId {
    /// The id as a number, as result files print it.
    pub fn to_u64(self) -> u64 {
        self.0
    }
}

/// A copy of one body's state. Vectors are in the world frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BodyState {
    #[doc(hidden)]
    pub id: BodyId,
    #[doc(hidden)]
    pub group: usize,
    #[doc(hidden)]
    pub position: DVec3,
    #[doc(hidden)]
    pub rotation: DQuat,
    #[doc(hidden)]
    pub velocity: DVec3,
    #[doc(hidden)]
    pub angular_velocity: DVec3,
    #[doc(hidden)]
    pub radius: f64,
    #[doc(hidden)]
    pub mass: f64,
    #[doc(hidden)]
    pub center_of_mass: DVec3,
    #[doc(hidden)]
    pub scale: f64,
    #[doc(hidden)]
    pub volume: f64,
}

impl BodyState {
    /// The body's id.
    pub fn id(&self) -> BodyId {
        self.id
    }

    /// The body's group, for `World::group_name`. Each named body is a group of its own.
    pub fn group(&self) -> usize {
        self.group
    }

    /// The body's origin, m, wrapped into a periodic box.
    pub fn position(&self) -> DVec3 {
        self.position
    }

    /// The turn from the body's axes to the world's.
    pub fn rotation(&self) -> DQuat {
        self.rotation
    }

    /// The origin's velocity, m/s.
    pub fn velocity(&self) -> DVec3 {
        self.velocity
    }

    /// The angular velocity, rad/s.
    pub fn angular_velocity(&self) -> DVec3 {
        self.angular_velocity
    }

    /// The radius of a ball about the centre of mass that holds the body, m. It is infinite for a plane.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// The mass, kg. It is infinite for a fixed or driven body.
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// The centre of mass, m, wrapped into a periodic box. For a fixed or driven body it is the origin.
    pub fn center_of_mass(&self) -> DVec3 {
        self.center_of_mass
    }

    /// The factor by which the body is larger than its group's shape (`World::shape`); 1 if
    /// there is none.
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// The volume, m³. It is zero for a fixed or driven body.
    pub fn volume(&self) -> f64 {
        self.volume
    }
}

/// One point of contact that carried load in a step. Vectors are in the world frame, and places are
/// those of the step's start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContactForce {
    #[doc(hidden)]
    pub bodies: [BodyId; 2],
    pub(crate) point: DVec3,
    pub(crate) normal: Vec3,
    #[doc(hidden)]
    pub force: DVec3,
    #[doc(hidden)]
    pub levers: [DVec3; 2],
    pub(crate) wall_feature: Option<[u32; 2]>,
}

impl ContactForce {
    /// The two bodies. A fixed or driven one is first.
    pub fn bodies(&self) -> [BodyId; 2] {
        self.bodies
    }

    /// Where the second is touched, m, wrapped into a periodic box.
    pub fn point(&self) -> DVec3 {
        self.point
    }

    /// The unit normal, towards the second.
    pub fn normal(&self) -> DVec3 {
        self.normal.as_dvec3()
    }

    /// The mean force on the second over the step, N.
    pub fn force(&self) -> DVec3 {
        self.force
    }

    /// From each body's [centre of mass](BodyState::center_of_mass) to its point of contact, m.
    pub fn levers(&self) -> [DVec3; 2] {
        self.levers
    }

    /// If the first is fixed or driven: which of its shapes is touched and, if that is a mesh, which of
    /// [its triangles](conestep_collision::Shape::triangles).
    pub fn wall_feature(&self) -> Option<[usize; 2]> {
        self.wall_feature.map(|numbers| numbers.map(|number| number as usize))
    }
}

/// A force, and a torque about a body's origin or a joint's anchor, in the world frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wrench {
    pub(crate) force: DVec3,
    pub(crate) torque: DVec3,
}

impl Wrench {
    /// The force, N.
    pub fn force(&self) -> DVec3 {
        self.force
    }

    /// The torque, N·m.
    pub fn torque(&self) -> DVec3 {
        self.torque
    }
}

impl BodyState {
    /// The same body with its origin somewhere else, for `World::set_states`.
    #[must_use]
    pub fn with_position(self, position: DVec3) -> Self {
        Self { position, center_of_mass: self.center_of_mass + (position - self.position), ..self }
    }

    /// The same body, turned about its origin to another rotation.
    #[must_use]
    pub fn with_rotation(self, rotation: DQuat) -> Self {
        let own = Pose::new(self.position, self.rotation).inverse_transform_point(self.center_of_mass);
        Self { rotation, center_of_mass: self.position + rotation.normalize().mul_vec3(own), ..self }
    }

    /// The same body with another velocity of its origin.
    #[must_use]
    pub fn with_velocity(self, velocity: DVec3) -> Self {
        Self { velocity, ..self }
    }

    /// The same body with another angular velocity.
    #[must_use]
    pub fn with_angular_velocity(self, angular_velocity: DVec3) -> Self {
        Self { angular_velocity, ..self }
    }
}
