//! The papers' forklift truck, and its pallet.

use std::f64::consts::FRAC_PI_2;

use conestep_collision::Shape;
use conestep_math::check::{Fault, positive, require};
use conestep_math::{DQuat, DVec3, Pose};

use super::Wheel;
use super::drive::{Drive, Goal};
use crate::error::About;
use crate::{Assembly, Body, Coordinate, Joint, MaterialId, ModelError, Motor, Signal, Subject};

/// A box by its least and its greatest corner, m.
type Corners = [[f64; 3]; 2];

const WHEEL_RADIUS: f64 = 0.25;
const WHEELBASE: f64 = 1.4;
const TRACK: f64 = 0.9;
/// The body with its counterweight, the four posts of the overhead guard, and its roof.
const FRAME: &[Corners] = &[
    [[-1.7, -0.5, 0.12], [0.15, 0.5, 1.0]],
    [[-1.3, -0.5, 1.0], [-1.24, -0.44, 2.05]],
    [[-1.3, 0.44, 1.0], [-1.24, 0.5, 2.05]],
    [[-0.16, -0.5, 1.0], [-0.1, -0.44, 2.05]],
    [[-0.16, 0.44, 1.0], [-0.1, 0.5, 2.05]],
    [[-1.3, -0.5, 2.05], [-0.1, 0.5, 2.1]],
];
const STRUT: &[Corners] = &[[[-1.5, -0.15, 0.25], [-1.3, 0.15, 0.6]]];
const MAST: &[Corners] = &[[[0.27, -0.35, 0.1], [0.37, -0.25, 2.0]], [[0.27, 0.25, 0.1], [0.37, 0.35, 2.0]]];
/// The back plate, and two forks that are centred on the openings of a pallet.
const CARRIAGE: &[Corners] = &[
    [[0.37, -0.4, 0.03], [0.45, 0.4, 0.5]],
    [[0.45, -0.236, 0.03], [1.6, -0.136, 0.07]],
    [[0.45, 0.136, 0.03], [1.6, 0.236, 0.07]],
];
/// The deck, and three runners that stand for the rows of blocks.
const PALLET: &[Corners] = &[
    [[-0.6, -0.4, 0.1], [0.6, 0.4, 0.144]],
    [[-0.6, -0.4, 0.0], [0.6, -0.3, 0.1]],
    [[-0.6, -0.0725, 0.0], [0.6, 0.0725, 0.1]],
    [[-0.6, 0.3, 0.0], [0.6, 0.4, 0.1]],
];

/// A counterbalanced truck of 2,950 kg on three wheels, of which the rear one steers and drives.
///
/// The origin is on the ground under the front axle, and the forks point along x, from 0.45 to 1.6 m. The wheels
/// are 0.25 m in radius, on a wheelbase of 1.4 m and a track of 0.9 m.
///
/// | joint | from | to | coordinate |
/// |---|---|---|---|
/// | `left-axle`, `right-axle` | `frame` | `left-wheel`, `right-wheel` | positive forwards |
/// | `steering` | `frame` | `strut` | ±π/2 rad, positive for a turn to the left |
/// | `rear-axle` | `strut` | `rear-wheel` | positive forwards |
/// | `tilt` | `frame` | `mast` | −0.1 to 0.2 rad, positive backwards |
/// | `lift` | `mast` | `carriage` | 0 to 1.5 m |
#[derive(Clone, Debug)]
#[must_use]
pub struct Forklift {
    material: MaterialId,
    drive: Drive,
    has_front_drive: bool,
    steering: Signal,
    tilt: Signal,
    lift: Signal,
}

impl Forklift {
    /// A truck that rolls freely, and holds its steering straight, its mast upright and its forks down.
    pub fn new(material: MaterialId) -> Self {
        let [steering, tilt, lift] = Default::default();
        Self { material, drive: Drive::default(), has_front_drive: false, steering, tilt, lift }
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

    /// Gives each front wheel a motor, and the rear one none. Equal speeds resist a turn, and equal torques do not.
    pub fn with_front_drive(self) -> Self {
        Self { has_front_drive: true, ..self }
    }

    /// Sets the torque of the brake on each wheel, N·m.
    pub fn with_brake(self, torque: impl Into<Signal>) -> Self {
        Self { drive: Drive { brake: Some(torque.into()), ..self.drive }, ..self }
    }

    /// Sets the angle of the rear wheel, rad.
    pub fn with_steering(self, angle: impl Into<Signal>) -> Self {
        Self { steering: angle.into(), ..self }
    }

    /// Sets the angle of the mast, rad.
    pub fn with_tilt(self, angle: impl Into<Signal>) -> Self {
        Self { tilt: angle.into(), ..self }
    }

    /// Sets the height of the forks above their lowest, m.
    pub fn with_lift(self, height: impl Into<Signal>) -> Self {
        Self { lift: height.into(), ..self }
    }

    /// The truck's seven bodies and six joints.
    ///
    /// # Errors
    /// If a motor or the brake makes no sense, or the steering, tilt or lift goes past its range.
    pub fn assembly(&self) -> Result<Assembly, ModelError> {
        self.parts().map_err(|fault| fault.about(Subject::Assembly))
    }

    fn parts(&self) -> Result<Assembly, Fault> {
        self.drive.check()?;
        let [front, rear] =
            [true, false].map(|is_front| self.drive.axle(WHEEL_RADIUS, is_front == self.has_front_drive));
        let steering = actuator("steering", &self.steering, [-FRAC_PI_2, FRAC_PI_2], "rad")?;
        let tilt = actuator("tilt", &self.tilt, [-0.1, 0.2], "rad")?;
        let lift = actuator("lift", &self.lift, [0.0, 1.5], "m")?;

        let part = |name, boxes, mass| of_boxes(name, self.material, boxes, mass);
        let (kingpin, pivot) =
            (DVec3::new(-WHEELBASE, 0.0, WHEEL_RADIUS), DVec3::new(0.32, 0.0, WHEEL_RADIUS));
        let mut truck = Assembly::new()
            .with_body(part("frame", FRAME, 2400.0)?.with_center_of_mass(DVec3::new(-0.85, 0.0, 0.6)))
            .with_body(part("strut", STRUT, 40.0)?.intangible())
            .with_body(part("mast", MAST, 300.0)?)
            .with_body(part("carriage", CARRIAGE, 120.0)?)
            .with_joint(
                Joint::revolute("steering", ["frame", "strut"], kingpin, DVec3::NEG_Z)
                    .with_coordinate(steering),
            )
            .with_joint(Joint::revolute("tilt", ["frame", "mast"], pivot, DVec3::NEG_Y).with_coordinate(tilt))
            .with_joint(
                Joint::prismatic("lift", ["mast", "carriage"], pivot, DVec3::Z).with_coordinate(lift),
            );
        let wheel = Wheel::new(self.material).with_radius(WHEEL_RADIUS).with_width(0.16).with_mass(30.0);
        let shape = wheel.shape()?;
        for (place, holder, center, coordinate) in [
            ("left", "frame", DVec3::new(0.0, 0.5 * TRACK, WHEEL_RADIUS), front.clone()),
            ("right", "frame", DVec3::new(0.0, -0.5 * TRACK, WHEEL_RADIUS), front),
            ("rear", "strut", kingpin, rear),
        ] {
            let name = format!("{place}-wheel");
            let axle = Joint::revolute(format!("{place}-axle"), [holder, &name], center, DVec3::Y);
            truck = truck
                .with_body(wheel.body(&name, &shape, center))
                .with_joint(axle.with_coordinate(coordinate));
        }
        let names: Vec<String> = truck.bodies().iter().map(|body| body.name().to_owned()).collect();
        Ok(truck.with_exclusion(names))
    }
}

/// A coordinate that follows a signal, which must stay within its limits.
fn actuator(key: &'static str, signal: &Signal, limits: [f64; 2], unit: &str) -> Result<Coordinate, Fault> {
    signal.check(key)?;
    let [least, greatest] = limits;
    for value in signal.range() {
        require((least..=greatest).contains(&value), key, || {
            format!("reaches {value:?}, must stay between {least:.2} and {greatest:.2} {unit}")
        })?;
    }
    Ok(Coordinate::new().with_limits(least, greatest).with_motor(Motor::position(signal.clone())))
}

/// A body whose frame is the assembly's.
fn of_boxes(name: &str, material: MaterialId, boxes: &[Corners], mass: f64) -> Result<Body, Fault> {
    boxes.iter().try_fold(Body::new(name, material).with_mass(mass), |body, corners| {
        let [least, greatest] = corners.map(DVec3::from_array);
        Ok(body.with_part(
            Shape::cuboid(greatest - least)?,
            Pose::new(least.midpoint(greatest), DQuat::IDENTITY),
        ))
    })
}

/// A Euro pallet, 1.2 by 0.8 by 0.144 m: one body, `pallet`, with its origin under its middle. Forks enter along x.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pallet {
    material: MaterialId,
    mass: f64,
}

impl Pallet {
    /// A pallet of 25 kg.
    pub fn new(material: MaterialId) -> Self {
        Self { material, mass: 25.0 }
    }

    /// Sets the mass, kg.
    pub fn with_mass(self, mass: f64) -> Self {
        Self { mass, ..self }
    }

    /// The pallet.
    ///
    /// # Errors
    /// If the mass is not positive.
    pub fn assembly(&self) -> Result<Assembly, ModelError> {
        let body =
            positive("mass", self.mass).and_then(|()| of_boxes("pallet", self.material, PALLET, self.mass));
        Ok(Assembly::new().with_body(body.map_err(|fault| fault.about(Subject::Assembly))?))
    }
}
