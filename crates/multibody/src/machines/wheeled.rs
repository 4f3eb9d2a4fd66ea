//! A vehicle on sprung wheels.

use conestep_collision::Shape;
use conestep_math::check::{Fault, bounded, measurable, not_negative, positive, require};
use conestep_math::{DQuat, DVec3, Pose};

use super::Wheel;
use super::drive::{Drive, Goal};
use super::steering::Steering;
use crate::error::About;
use crate::{Assembly, Body, Coordinate, Joint, MaterialId, ModelError, Motor, Signal, Subject};

const MOST_AXLES: usize = 16;
/// Each side's name, and the sign of its y.
const SIDES: [(&str, f64); 2] = [("left", 1.0), ("right", -1.0)];
/// The gravity that the default springs are chosen for, m/s².
const GRAVITY: f64 = 9.81;

/// A pair of wheels of a [`WheeledVehicle`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Axle {
    x: f64,
    is_steered: bool,
    is_driven: bool,
}

impl Axle {
    /// Two wheels that roll freely, this far ahead of the vehicle's origin, m.
    pub fn new(x: f64) -> Self {
        Self { x, is_steered: false, is_driven: false }
    }

    /// Makes the wheels steer.
    pub fn steered(self) -> Self {
        Self { is_steered: true, ..self }
    }

    /// Gives the wheels the vehicle's drive.
    pub fn driven(self) -> Self {
        Self { is_driven: true, ..self }
    }
}

/// A box on pairs of wheels, each of which has a vertical strut of its own with a spring and a damper.
///
/// The origin is on the ground, x is forward and y is to the left. The springs are slack at the start, so the
/// `chassis` sinks onto them. Axles count from 1, in the order given, and the left side of the first has these:
///
/// | joint | from | to | coordinates |
/// |---|---|---|---|
/// | `strut-1-left` | `chassis` | `hub-1-left` | the steering angle, then the spring's compression |
/// | `axle-1-left` | `hub-1-left` | `wheel-1-left` | the wheel's angle, positive forwards |
///
/// With a [differential](Self::with_differential), `differential-1` is the mean angle of the axle's two wheels.
#[derive(Clone, Debug)]
#[must_use]
pub struct WheeledVehicle {
    material: MaterialId,
    mass: f64,
    size: Option<DVec3>,
    center_of_mass: Option<DVec3>,
    wheel: Wheel,
    track: f64,
    axles: Vec<Axle>,
    travel: Option<f64>,
    stiffness: Option<f64>,
    damping: Option<f64>,
    steering: Vec<[f64; 2]>,
    drive: Drive,
    has_differential: bool,
}

impl WheeledVehicle {
    /// A car of 1,000 kg on [plain wheels](Wheel::new), with a wheelbase of 2.5 m and a track of 1.5 m. The front
    /// axle steers, and the rear one takes any drive.
    pub fn new(material: MaterialId) -> Self {
        Self {
            material,
            mass: 1000.0,
            size: None,
            center_of_mass: None,
            wheel: Wheel::new(material),
            track: 1.5,
            axles: vec![Axle::new(1.25).steered(), Axle::new(-1.25).driven()],
            travel: None,
            stiffness: None,
            damping: None,
            steering: vec![[0.0; 2]],
            drive: Drive::default(),
            has_differential: false,
        }
    }

    /// Sets the mass of the chassis, kg. Each wheel adds its own, and half as much again for its hub.
    pub fn with_chassis_mass(self, mass: f64) -> Self {
        Self { mass, ..self }
    }

    /// Sets the edges of the chassis, m. It is centred between the outermost axles, with its floor at the height
    /// of the wheels' centres. By default it reaches a wheel's radius past those axles, fills the space between
    /// the wheels, and is 1.5 radii high.
    pub fn with_chassis_size(self, size: DVec3) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Sets the centre of mass of the chassis, in the vehicle's frame, m. By default it is the middle of the box.
    pub fn with_center_of_mass(self, center: DVec3) -> Self {
        Self { center_of_mass: Some(center), ..self }
    }

    /// Sets what every wheel is like.
    pub fn with_wheel(self, wheel: Wheel) -> Self {
        Self { wheel, ..self }
    }

    /// Sets the distance between the centres of an axle's wheels, m.
    pub fn with_track(self, track: f64) -> Self {
        Self { track, ..self }
    }

    /// Sets the axles: 2 to 16 of them.
    pub fn with_axles(self, axles: impl IntoIterator<Item = Axle>) -> Self {
        Self { axles: axles.into_iter().collect(), ..self }
    }

    /// Sets how far a wheel can move up or down before it meets a hard stop, m. By default it is half its radius.
    pub fn with_travel(self, travel: f64) -> Self {
        Self { travel: Some(travel), ..self }
    }

    /// Sets the stiffness of each spring, N/m. By default the chassis sinks by a third of the travel, on Earth.
    pub fn with_stiffness(self, stiffness: f64) -> Self {
        Self { stiffness: Some(stiffness), ..self }
    }

    /// Sets the damping of each strut, N·s/m. By default it is half of what is critical for the chassis.
    pub fn with_damping(self, damping: f64) -> Self {
        Self { damping: Some(damping), ..self }
    }

    /// Steers by points of `[time, angle]`, as a [table](Signal::table) goes. One point holds an angle throughout.
    ///
    /// The vehicle turns left, for a positive angle δ, about a point that is level with the middle of its
    /// unsteered axles, or of all axles if all steer. The radius at its centre line is L / tan δ, where L is the
    /// distance from there to the farthest steered axle. Each steered wheel gets the angle that suits that turn.
    pub fn with_steering(self, points: Vec<[f64; 2]>) -> Self {
        Self { steering: points, ..self }
    }

    /// Drives at this speed of the rim, m/s, in place of any torque.
    pub fn with_speed(self, speed: impl Into<Signal>) -> Self {
        Self { drive: Drive { goal: Some(Goal::Speed(speed.into())), ..self.drive }, ..self }
    }

    /// Drives with this torque from each motor, N·m, in place of any speed.
    pub fn with_torque(self, torque: impl Into<Signal>) -> Self {
        Self { drive: Drive { goal: Some(Goal::Torque(torque.into())), ..self.drive }, ..self }
    }

    /// Sets the most torque that each motor has, N·m. By default there is no limit.
    pub fn with_max_torque(self, torque: impl Into<Signal>) -> Self {
        Self { drive: Drive { max_torque: Some(torque.into()), ..self.drive }, ..self }
    }

    /// Gives each driven axle one motor and an open differential, in place of a motor in each wheel. The speed is
    /// then the mean of the two wheels', and each gets half of the torque.
    pub fn with_differential(self) -> Self {
        Self { has_differential: true, ..self }
    }

    /// Sets the torque of the brake on each wheel, N·m.
    pub fn with_brake(self, torque: impl Into<Signal>) -> Self {
        Self { drive: Drive { brake: Some(torque.into()), ..self.drive }, ..self }
    }

    /// The name of each steered strut, and its angle, rad, for this [steering angle](Self::with_steering). A
    /// controller hands them to [`World::set_motor`](crate::World::set_motor).
    ///
    /// # Errors
    /// If the axles are refused, or the vehicle cannot turn so tightly.
    pub fn strut_angles(&self, angle: f64) -> Result<Vec<(String, f64)>, ModelError> {
        let steering = self.plan().and_then(|steering| steering.check(angle).map(|()| steering));
        let steering = steering.map_err(|fault| fault.about(Subject::Assembly))?;
        let steered = self.corners().filter(|corner| corner.1.is_steered);
        Ok(steered
            .map(|(place, _, at)| (format!("strut-{place}"), steering.wheel_angle(at, angle)))
            .collect())
    }

    /// The vehicle's bodies and joints. Its parts pass through each other.
    ///
    /// # Errors
    /// If a size or a mass is not positive, wheels would overlap, or no axle can take the steering or the drive.
    pub fn assembly(&self) -> Result<Assembly, ModelError> {
        self.parts().map_err(|fault| fault.about(Subject::Assembly))
    }

    /// Each wheel's part of a name, its axle, and its x and y.
    fn corners(&self) -> impl Iterator<Item = (String, Axle, [f64; 2])> {
        self.axles.iter().zip(1..).flat_map(|(&axle, number)| {
            let half = 0.5 * self.track;
            SIDES.map(|(side, sign)| (format!("{number}-{side}"), axle, [axle.x, sign * half]))
        })
    }

    /// Checks where the wheels are.
    fn plan(&self) -> Result<Steering, Fault> {
        let (count, diameter) = (self.axles.len(), 2.0 * self.wheel.reach());
        require((2..=MOST_AXLES).contains(&count), "axles", || {
            format!("has {count}, must have 2 to {MOST_AXLES}")
        })?;
        for (number, axle) in self.axles.iter().enumerate() {
            require(axle.x.is_finite(), "axles", || format!("axle {} has no finite `x`", number + 1))?;
            if let Some(other) =
                self.axles[..number].iter().position(|other| (other.x - axle.x).abs() < diameter)
            {
                let (first, second) = (other + 1, number + 1);
                let cause =
                    format!("axles {first} and {second} are closer than a wheel's diameter, {diameter} m");
                return Err(Fault::new("axles", cause));
            }
        }
        measurable("track", self.track)?;
        require(self.track > self.wheel.width, "track", || {
            format!("is {:?}, must be more than a wheel's width, {} m", self.track, self.wheel.width)
        })?;
        let axles: Vec<_> = self.axles.iter().map(|axle| (axle.x, axle.is_steered)).collect();
        Ok(Steering::new(&axles, self.track))
    }

    fn chassis(&self) -> Result<Body, Fault> {
        let (wheel, places) = (&self.wheel, self.axles.iter().map(|axle| axle.x));
        let (rear, front) = (places.clone().fold(f64::MAX, f64::min), places.fold(f64::MIN, f64::max));
        let snug =
            DVec3::new(front - rear + 2.0 * wheel.radius, self.track - wheel.width, 1.5 * wheel.radius);
        let size = self.size.unwrap_or(snug);
        size.to_array().into_iter().try_for_each(|edge| measurable("chassis_size", edge))?;
        positive("chassis_mass", self.mass)?;
        let middle = DVec3::new(0.5 * (front + rear), 0.0, wheel.reach() + 0.5 * size.z);
        let center = self.center_of_mass.unwrap_or(middle);
        bounded("center_of_mass", center)?;
        let body = Body::new("chassis", self.material).with_mass(self.mass).with_center_of_mass(center);
        Ok(body.with_part(Shape::cuboid(size)?, Pose::new(middle, DQuat::IDENTITY)))
    }

    /// What acts along each strut.
    fn suspension(&self) -> Result<Coordinate, Fault> {
        let travel = self.travel.unwrap_or(0.5 * self.wheel.radius);
        measurable("travel", travel)?;
        let mass = self.mass / (2 * self.axles.len()) as f64;
        let stiffness = self.stiffness.unwrap_or(3.0 * mass * GRAVITY / travel);
        positive("stiffness", stiffness)?;
        let damping = self.damping.unwrap_or((stiffness * mass).sqrt());
        not_negative("damping", damping)?;
        Ok(Coordinate::new().with_limits(-travel, travel).with_stiffness(stiffness).with_damping(damping))
    }

    fn parts(&self) -> Result<Assembly, Fault> {
        let wheel = &self.wheel;
        let shape = wheel.shape().map_err(|fault| fault.within("wheel"))?;
        let steering = self.plan()?;
        Signal::table(self.steering.clone()).check("steering")?;
        self.steering.iter().try_for_each(|point| steering.check(point[1]))?;
        let has_driven = self.axles.iter().any(|axle| axle.is_driven);
        self.drive.check()?;
        for key in self
            .drive
            .setting()
            .map(|it| it.0)
            .into_iter()
            .chain(self.has_differential.then_some("differential"))
        {
            require(has_driven, key, || "needs a `driven` axle".into())?;
        }
        let mut vehicle = Assembly::new().with_body(self.chassis()?);
        let (suspension, ball) = (self.suspension()?, Shape::sphere(0.5 * wheel.radius)?);
        let mut tangible = vec!["chassis".to_owned()];
        for (place, pair, [x, y]) in self.corners() {
            let (hub_name, wheel_name) = (format!("hub-{place}"), format!("wheel-{place}"));
            let center = DVec3::new(x, y, wheel.reach());
            let hub =
                Body::new(&hub_name, self.material).with_shape(ball.clone()).with_mass(0.5 * wheel.mass);
            let angle =
                if pair.is_steered { steering.wheel_signal([x, y], &self.steering) } else { 0.0.into() };
            let strut =
                Joint::cylindrical(format!("strut-{place}"), ["chassis", &hub_name], center, DVec3::Z);
            let bearing =
                Joint::revolute(format!("axle-{place}"), [&hub_name, &wheel_name], center, DVec3::Y);
            let turning = self.drive.axle(wheel.radius, pair.is_driven && !self.has_differential);
            vehicle = vehicle
                .with_body(hub.with_pose(Pose::new(center, DQuat::IDENTITY)).intangible())
                .with_body(wheel.body(&wheel_name, &shape, center))
                .with_joint(
                    strut.with_motor(Motor::position(angle)).with_second_coordinate(suspension.clone()),
                )
                .with_joint(bearing.with_coordinate(turning));
            tangible.push(wheel_name);
        }
        for (_, number) in
            self.axles.iter().zip(1..).filter(|(axle, _)| axle.is_driven && self.has_differential)
        {
            let [left, right] = SIDES.map(|(side, _)| format!("axle-{number}-{side}"));
            let gear = Joint::gear(format!("differential-{number}"), &[(&left, 0.5), (&right, 0.5)]);
            // A gear without a motor would hold the mean angle at 0.
            vehicle = vehicle
                .with_joint(gear.with_motor(self.drive.motor(wheel.radius).unwrap_or(Motor::effort(0.0))));
        }
        Ok(vehicle.with_exclusion(tangible))
    }
}
