//! The state of one body, as plain data that goes into and out of a backend.

use conestep_collision::{Periodicity, Sphere};
use conestep_math::glam::Vec3;
use conestep_math::{DQuat, DVec3, sphere_volume};

use crate::form::Form;
use crate::model::Model;

/// Names a body or a grain for as long as its world lasts. Named bodies are numbered from 0 in the
/// order they were added, and the grains follow, group by group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BodyId(pub(crate) u64);

impl BodyId {
    /// The id as a number, as result files print it.
    pub fn to_u64(self) -> u64 {
        self.0
    }
}

/// A copy of one body's state. Vectors are in the world frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BodyState {
    pub(crate) id: BodyId,
    pub(crate) group: usize,
    pub(crate) position: DVec3,
    pub(crate) rotation: DQuat,
    pub(crate) velocity: DVec3,
    pub(crate) angular_velocity: DVec3,
    pub(crate) radius: f64,
    pub(crate) mass: f64,
    pub(crate) center_of_mass: DVec3,
    pub(crate) scale: f64,
    pub(crate) volume: f64,
}

impl BodyState {
    /// The body's id.
    pub fn id(&self) -> BodyId {
        self.id
    }

    /// The body's group, for [`crate::World::group_name`]. Each named body is a group of its own.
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

    /// The factor by which the body is larger than [its group's shape](crate::World::shape); 1 if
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
    pub(crate) bodies: [BodyId; 2],
    pub(crate) point: DVec3,
    pub(crate) normal: Vec3,
    pub(crate) force: DVec3,
    pub(crate) levers: [DVec3; 2],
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
    /// [its triangles](crate::Shape::triangles).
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

/// A free body on its way into or out of a backend. Its sphere and velocity are those of its centre of mass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NewBody {
    pub(crate) id: u64,
    pub(crate) group: u32,
    pub(crate) sphere: Sphere,
    pub(crate) rotation: DQuat,
    pub(crate) velocity: DVec3,
    pub(crate) angular_velocity: DVec3,
    pub(crate) mass: f64,
    /// The moment of inertia, if it is not a solid ball's.
    pub(crate) moment: Option<f64>,
}

impl NewBody {
    /// The mean of its moments of inertia, if that is not a solid ball's.
    pub(crate) fn mean_moment(&self, model: &Model) -> Option<f64> {
        let of_form = |form: &Form| {
            self.mass * form.gyration.element_sum() / 3.0 * (self.sphere.radius() / form.radius).powi(2)
        };
        model.form(self.group).map(of_form).or(self.moment)
    }

    pub(crate) fn state(&self, model: &Model) -> BodyState {
        self.state_with(model.form(self.group), &model.periodicity)
    }

    /// The same, given its group's form.
    pub(crate) fn state_with(&self, form: Option<&Form>, periodicity: &Periodicity) -> BodyState {
        let (center, radius) = (self.sphere.center(), self.sphere.radius());
        let mut state = BodyState {
            id: BodyId(self.id),
            group: self.group as usize,
            position: center,
            center_of_mass: center,
            rotation: self.rotation,
            velocity: self.velocity,
            angular_velocity: self.angular_velocity,
            radius,
            mass: self.mass,
            scale: 1.0,
            volume: sphere_volume(radius),
        };
        if let Some(form) = form {
            let origin = form.origin(self.rotation, radius);
            state.position = periodicity.wrap(center + origin);
            state.velocity += self.angular_velocity.cross(origin);
            state.scale = radius / form.radius;
            state.volume = form.volume * state.scale.powi(3);
        }
        state
    }
}
