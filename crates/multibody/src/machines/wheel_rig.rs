//! The single-wheel test: one wheel under a set load, at a set slip.

use conestep_collision::Shape;
use conestep_dynamics::model::joints::WORLD;
use conestep_math::check::{Fault, bounded, measurable, positive, require};
use conestep_math::{DQuat, DVec3, Pose};

use super::Wheel;
use crate::error::About;
use crate::{Assembly, Body, Coordinate, Joint, ModelError, Motor, Subject};

/// A wheel that a motor turns while a carriage takes it along x, and that is free to sink under its load.
/// Put the origin on the soil's surface: the wheel starts there, on the tip of a grouser.
///
/// | joint | reads |
/// |---|---|
/// | `drawbar` | Its effort is the drawbar pull, N, positive when the wheel pulls forward. |
/// | `axle` | Its effort is the driving torque, N·m. |
/// | `slide` | Its position is the sinkage, m: the depth of the rim's lowest point below the origin. |
///
/// The bodies are `wheel`, `carriage` and `hub`. The last two touch nothing.
#[derive(Clone, Debug)]
#[must_use]
pub struct WheelRig {
    wheel: Wheel,
    speed: f64,
    slip: f64,
    load: Option<f64>,
    gravity: f64,
}

impl WheelRig {
    /// A rig that takes this wheel along at 0.2 m/s, without slip and under its own weight.
    pub fn new(wheel: Wheel) -> Self {
        Self { wheel, speed: 0.2, slip: 0.0, load: None, gravity: 9.81 }
    }

    /// Sets the speed v of the carriage, m/s.
    pub fn with_speed(self, speed: f64) -> Self {
        Self { speed, ..self }
    }

    /// Sets the slip, 1 − v / (ω r), with the radius r of the rim. It is below 1, and negative for a braked wheel.
    pub fn with_slip(self, slip: f64) -> Self {
        Self { slip, ..self }
    }

    /// Sets the whole load on the soil, N. The slide adds what the wheel's weight lacks of it, or carries the excess.
    pub fn with_load(self, load: f64) -> Self {
        Self { load: Some(load), ..self }
    }

    /// Tells the rig the world's gravity along −z, m/s², from which it knows that weight. By default it is 9.81.
    pub fn with_gravity(self, gravity: f64) -> Self {
        Self { gravity, ..self }
    }

    /// The rig's bodies and joints.
    ///
    /// # Errors
    /// If the wheel is refused, the speed or the load is not positive, or the slip is 1 or more.
    pub fn assembly(&self) -> Result<Assembly, ModelError> {
        self.parts().map_err(|fault| fault.about(Subject::Assembly))
    }

    fn parts(&self) -> Result<Assembly, Fault> {
        let wheel = &self.wheel;
        let shape = wheel.shape().map_err(|fault| fault.within("wheel"))?;
        measurable("speed", self.speed)?;
        require(self.slip < 1.0 && self.slip.is_finite(), "slip", || {
            format!("is {:?}, must be less than 1: a slip of 20% is 0.2", self.slip)
        })?;
        self.load.map_or(Ok(()), |load| positive("load", load))?;
        bounded("gravity", DVec3::Z * self.gravity)?;
        let (center, velocity) = (DVec3::Z * wheel.reach(), DVec3::X * self.speed);
        let spin = self.speed / (wheel.radius * (1.0 - self.slip));
        // The hub rides on the slide, and so the two share the mass that was given for the wheel.
        let hub_mass = 0.1 * wheel.mass;
        let ball = Shape::sphere(0.2 * wheel.radius)?;
        let link = |name| {
            let body = Body::new(name, wheel.material).with_shape(ball.clone()).with_mass(hub_mass);
            body.with_pose(Pose::new(center, DQuat::IDENTITY)).intangible()
        };
        let mut slide = Coordinate::new().starting_at(wheel.radius - wheel.reach());
        if let Some(load) = self.load {
            slide = slide.with_motor(Motor::effort(load - wheel.mass * self.gravity));
        }
        let body = wheel.body("wheel", &shape, center).with_mass(wheel.mass - hub_mass);
        // The drawbar points backwards, so that holding back a wheel that pulls is a positive effort.
        let drawbar = Joint::prismatic("drawbar", [WORLD, "carriage"], center, DVec3::NEG_X);
        Ok(Assembly::new()
            .with_body(link("carriage"))
            .with_body(link("hub"))
            .with_body(body.with_angular_velocity(DVec3::Y * spin))
            .moving(velocity)
            .with_joint(drawbar.with_motor(Motor::speed(-self.speed)))
            .with_joint(
                Joint::prismatic("slide", ["carriage", "hub"], center, DVec3::NEG_Z).with_coordinate(slide),
            )
            .with_joint(
                Joint::revolute("axle", ["hub", "wheel"], center, DVec3::Y).with_motor(Motor::speed(spin)),
            ))
    }
}
