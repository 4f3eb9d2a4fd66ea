//! Fixed and driven bodies. They are few and contacts cannot move them, so they stay on the host,
//! and a backend is handed their surfaces for each step.

use conestep_collision::{Periodicity, Shape, Surface, Surfaces};
use conestep_math::{DQuat, DVec3, Pose, exp_map};

use crate::model::{Mobility, vector_at};
use crate::{BodyId, BodyState, Signal};

#[derive(Clone, Debug)]
pub struct Kinematic {
    /// The body's id, which is also its group.
    pub index: usize,
    pub pose: Pose,
    parts: Vec<(Shape, Pose)>,
    mobility: Mobility,
}

/// What a surface belongs to.
#[derive(Clone, Copy, Debug)]
pub struct Owner {
    pub body: u32,
    pub part: u32,
    /// From the body's origin to the surface's: world axes, m.
    pub(crate) offset: DVec3,
    /// The body's rotation, the travel of its origin in the step, m, and its turn.
    pub(crate) rotation: DQuat,
    pub(crate) travel: DVec3,
    pub(crate) turn: DQuat,
}

/// The surfaces of all fixed and driven bodies, for one step.
#[derive(Clone, Debug, Default)]
pub struct Walls {
    pub surfaces: Surfaces,
    pub owners: Vec<Owner>,
    /// In order of id: each body's id, its pose, and its velocity and angular velocity in the step.
    bodies: Vec<(usize, Pose, [DVec3; 2])>,
}

impl Walls {
    /// The surfaces, as they move in a step of this length from `time` on.
    pub fn new(bodies: &[Kinematic], periodicity: Periodicity, time: f64, step: f64) -> Self {
        let (mut surfaces, mut owners) = (Vec::new(), Vec::new());
        for body in bodies {
            let [travel, turn] = body.motion(time, step);
            for ((shape, pose), part) in body.placed_parts().zip(0..) {
                let offset = pose.position() - body.pose.position();
                let (rotation, turned) = (body.pose.rotation(), exp_map(turn));
                let swept = if turn == DVec3::ZERO { turn } else { turned * offset - offset };
                surfaces.push(Surface::new(shape.clone(), pose).with_motion(travel + swept, turn));
                owners.push(Owner { body: body.index as u32, part, offset, rotation, travel, turn: turned });
            }
        }
        let bodies = bodies.iter().map(|body| (body.index, body.pose, body.velocities(time + 0.5 * step)));
        Self { surfaces: Surfaces::new(surfaces, periodicity), owners, bodies: bodies.collect() }
    }

    /// The body with this id, if it is one of these, after it has moved for some time, s.
    pub fn mover(&self, body: usize, duration: f64) -> Option<Mover> {
        let (_, pose, [velocity, spin]) =
            self.bodies[self.bodies.binary_search_by_key(&body, |it| it.0).ok()?];
        let pose = pose.advanced(velocity * duration, spin * duration);
        Some(Mover { center: pose.position(), rotation: pose.rotation(), velocity, spin, node: None })
    }

    /// The same surfaces, standing still.
    pub(crate) fn stopped(&self, periodicity: Periodicity) -> Self {
        let still =
            self.surfaces.list().iter().map(|surface| surface.clone().with_motion(DVec3::ZERO, DVec3::ZERO));
        let bodies = self.bodies.iter().map(|&(body, pose, _)| (body, pose, [DVec3::ZERO; 2])).collect();
        Self { surfaces: Surfaces::new(still.collect(), periodicity), owners: self.owners.clone(), bodies }
    }
}

impl Kinematic {
    pub fn new(index: usize, pose: Pose, parts: Vec<(Shape, Pose)>, mobility: Mobility) -> Self {
        Self { index, pose, parts, mobility }
    }

    pub fn is_driven(&self) -> bool {
        matches!(self.mobility, Mobility::Driven(_))
    }

    /// Velocity and angular velocity.
    pub fn velocities(&self, time: f64) -> [DVec3; 2] {
        match &self.mobility {
            Mobility::Driven(signals) => signals.each_ref().map(|signals| vector_at(signals, time)),
            Mobility::Free | Mobility::Fixed => [DVec3::ZERO; 2],
        }
    }

    /// The means of those in the long run.
    pub fn lasting_velocities(&self) -> [DVec3; 2] {
        let Mobility::Driven(signals) = &self.mobility else { return [DVec3::ZERO; 2] };
        signals.each_ref().map(|signals| DVec3::from_array(signals.each_ref().map(Signal::lasting)))
    }

    /// The travel and turn of one step. Signals are read at its middle, which follows a ramp exactly.
    fn motion(&self, time: f64, step: f64) -> [DVec3; 2] {
        self.velocities(time + 0.5 * step).map(|velocity| velocity * step)
    }

    /// Takes one step. Returns whether the body jumped across a periodic box.
    pub fn advance(&mut self, periodicity: &Periodicity, time: f64, step: f64) -> bool {
        if !self.is_driven() {
            return false;
        }
        let [travel, turn] = self.motion(time, step);
        let moved = self.pose.advanced(travel, turn);
        self.pose = Pose::new(periodicity.wrap(moved.position()), moved.rotation());
        self.pose != moved
    }

    /// Each shape, with its pose in the world.
    pub fn placed_parts(&self) -> impl Iterator<Item = (&Shape, Pose)> {
        self.parts.iter().map(|(shape, body_from_shape)| (shape, self.pose * *body_from_shape))
    }

    pub fn state(&self, time: f64) -> BodyState {
        let [velocity, angular_velocity] = self.velocities(time);
        let reach =
            |(shape, pose): &(Shape, Pose)| shape.radius_about(pose.inverse_transform_point(DVec3::ZERO));
        BodyState {
            id: BodyId(self.index as u64),
            group: self.index,
            position: self.pose.position(),
            rotation: self.pose.rotation(),
            velocity,
            angular_velocity,
            radius: self.parts.iter().map(reach).fold(0.0, f64::max),
            mass: f64::INFINITY,
            center_of_mass: self.pose.position(),
            scale: 1.0,
            volume: 0.0,
        }
    }
}

/// A body that joints hold. Vectors are in the world frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mover {
    /// The centre of mass, or the origin of a fixed or driven body, m.
    pub(crate) center: DVec3,
    pub(crate) rotation: DQuat,
    /// m/s and rad/s.
    pub(crate) velocity: DVec3,
    pub(crate) spin: DVec3,
    /// Its node, if it is free.
    pub(crate) node: Option<usize>,
}
