//! The stored forms of types that are public, or that are free to change. These are not.

use conestep_collision::Sphere;
use conestep_math::glam::Vec3;
use conestep_math::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::ensure;
use crate::free_body::FreeBody;
use crate::model::joints::Goal;
use crate::model::{Course, Model};
use crate::{BodyId, CheckpointError, ContactForce, Coordinate, Motor, Signal};

/// A free body. All is in SI units and the world frame, and of its centre of mass.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StoredBody {
    id: u64,
    group: u32,
    center: DVec3,
    /// Of the sphere that holds it.
    radius: f64,
    rotation: DQuat,
    velocity: DVec3,
    angular_velocity: DVec3,
    mass: f64,
    /// The mean of its moments of inertia, if that is not a solid ball's.
    moment: Option<f64>,
}

impl From<FreeBody> for StoredBody {
    fn from(
        FreeBody { id, group, sphere, rotation, velocity, angular_velocity, mass, moment }: FreeBody,
    ) -> Self {
        let (center, radius) = (sphere.center(), sphere.radius());
        Self { id, group, center, radius, rotation, velocity, angular_velocity, mass, moment }
    }
}

impl StoredBody {
    pub fn id(&self) -> u64 {
        self.id
    }

    /// For one that comes from another rank, and needs no check.
    pub fn into_body(self) -> FreeBody {
        let Self { id, group, center, radius, rotation, velocity, angular_velocity, mass, moment } = self;
        FreeBody {
            id,
            group,
            sphere: Sphere::new(center, radius),
            rotation,
            velocity,
            angular_velocity,
            mass,
            moment,
        }
    }

    pub(crate) fn checked(self, model: &Model) -> Result<FreeBody, CheckpointError> {
        let Self { id: _, group, center, radius, rotation, velocity, angular_velocity, mass, moment } = self;
        let is_finite = (center + velocity + angular_velocity).is_finite() && rotation.is_finite();
        let is_positive = [radius, mass, moment.unwrap_or(1.0)].iter().all(|it| it.is_finite() && *it > 0.0);
        ensure(is_finite && is_positive && (group as usize) < model.groups.len(), "bodies")?;
        Ok(self.into_body())
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StoredContact {
    bodies: [u64; 2],
    point: DVec3,
    normal: Vec3,
    force: DVec3,
    levers: [DVec3; 2],
    wall_feature: Option<[u32; 2]>,
}

impl From<&ContactForce> for StoredContact {
    fn from(&ContactForce { bodies, point, normal, force, levers, wall_feature }: &ContactForce) -> Self {
        Self { bodies: bodies.map(|body| body.0), point, normal, force, levers, wall_feature }
    }
}

impl From<StoredContact> for ContactForce {
    fn from(StoredContact { bodies, point, normal, force, levers, wall_feature }: StoredContact) -> Self {
        Self { bodies: bodies.map(BodyId), point, normal, force, levers, wall_feature }
    }
}

/// What a controller has set along a joint's coordinate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredCoordinate {
    start: f64,
    limits: Option<[f64; 2]>,
    /// With its signal and its greatest effort.
    motor: Option<(Goal, Course, Option<Course>)>,
    damping: f64,
    friction: Option<Course>,
    stiffness: f64,
    rest: Option<f64>,
}

impl From<Coordinate> for StoredCoordinate {
    fn from(Coordinate { start, limits, motor, damping, friction, stiffness, rest }: Coordinate) -> Self {
        let motor = motor.map(|motor| (motor.goal, motor.signal.0, motor.max_effort.map(|it| it.0)));
        Self { start, limits, motor, damping, friction: friction.map(|it| it.0), stiffness, rest }
    }
}

impl From<StoredCoordinate> for Coordinate {
    fn from(stored: StoredCoordinate) -> Self {
        let StoredCoordinate { start, limits, motor, damping, friction, stiffness, rest } = stored;
        let motor = motor.map(|(goal, course, most)| Motor {
            goal,
            signal: Signal(course),
            max_effort: most.map(Signal),
        });
        Self { start, limits, motor, damping, friction: friction.map(Signal), stiffness, rest }
    }
}
