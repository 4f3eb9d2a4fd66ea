//! A vehicle on two tracks of pinned shoes.

mod chain;
mod parts;
mod side;

use conestep_collision::Shape;
use conestep_math::check::{Fault, measurable, not_negative, positive, require};
use conestep_math::{DQuat, DVec3, Pose};

use crate::error::About;
use crate::{Assembly, Body, MaterialId, ModelError, Motor, Signal, Subject};
use parts::Parts;
use side::Side;

/// A track has at most so many shoes, and a sprocket or a row of rollers so many teeth or wheels.
const MOST_SHOES: usize = 1000;
const MOST_TEETH: usize = 100;

/// A chassis on two tracks. Each is a ring of shoes on hinges, laid round a sprocket at the rear, a row of rollers and
/// an idler in front. Nothing but contact holds it there: the teeth drive its pins, and its guides keep it on the wheels.
/// A spring pushes the idler forward. The vehicle is as long as its tracks allow.
///
/// Its masses and counts are by default those of the light tracked vehicle of Negrut, Mazhar and others.
///
/// | parts | names, after `left-` or `right-` |
/// |---|---|
/// | bodies, besides `chassis` | `sprocket`, `idler`, `roller-0`..., `shoe-0`... |
/// | joints | `drive`, `tensioner`, `idler-axle`, `axle-0`..., `spring-0`... with a suspension, `pin-0`... |
#[derive(Clone, Debug)]
#[must_use]
pub struct TrackedVehicle {
    /// Of the chassis and the shoes, and of the wheels.
    materials: [MaterialId; 2],
    shoes: usize,
    parts: Parts,
    gauge: Option<f64>,
    rollers: usize,
    roller_radius: Option<f64>,
    rise: Option<f64>,
    /// Of the chassis, a wheel and a shoe.
    masses: [f64; 3],
    tension: f64,
    suspension: Option<[f64; 2]>,
    drive: Drive,
    max_torque: Option<Signal>,
}

#[derive(Clone, Debug)]
enum Drive {
    Idle,
    Speeds([Signal; 2]),
    Torques([Signal; 2]),
}

impl TrackedVehicle {
    /// A vehicle of 455 kg and about 2.8 m, whose sprockets turn freely. The material gives only the laws of contact.
    pub fn new(material: MaterialId) -> Self {
        Self {
            materials: [material; 2],
            shoes: 61,
            parts: Parts { pitch: 0.1, width: 0.25, grouser: 0.0, teeth: 12 },
            gauge: None,
            rollers: 5,
            roller_radius: None,
            rise: None,
            masses: [200.0, 15.0, 0.34],
            tension: 2000.0,
            suspension: None,
            drive: Drive::Idle,
            max_torque: None,
        }
    }

    /// Gives the wheels a material of their own. Steel on steel has far less friction than a shoe has on the ground.
    pub fn with_wheel_material(self, material: MaterialId) -> Self {
        Self { materials: [self.materials[0], material], ..self }
    }

    /// Sets the number of shoes in each track, up to 1,000; 61 by default.
    pub fn with_shoes(self, shoes: usize) -> Self {
        Self { shoes, ..self }
    }

    /// Sets the distance from pin to pin, m; 0.1 by default. The wheels and the rest of a shoe grow with it.
    pub fn with_pitch(self, pitch: f64) -> Self {
        Self { parts: Parts { pitch, ..self.parts }, ..self }
    }

    /// Sets a shoe's width, m; 0.25 by default.
    pub fn with_track_width(self, width: f64) -> Self {
        Self { parts: Parts { width, ..self.parts }, ..self }
    }

    /// Gives each shoe a bar of this height across its outer face, m. By default it has none.
    pub fn with_grouser_height(self, grouser: f64) -> Self {
        Self { parts: Parts { grouser, ..self.parts }, ..self }
    }

    /// Sets the number of a sprocket's teeth, from 8 to 100; 12 by default. The idler is as large.
    pub fn with_teeth(self, teeth: usize) -> Self {
        Self { parts: Parts { teeth, ..self.parts }, ..self }
    }

    /// Sets the distance between the tracks' middles, m; by default 13 pitches.
    pub fn with_gauge(self, gauge: f64) -> Self {
        Self { gauge: Some(gauge), ..self }
    }

    /// Sets the number of rollers on each side, from 2 to 100; 5 by default.
    pub fn with_rollers(self, rollers: usize) -> Self {
        Self { rollers, ..self }
    }

    /// Sets their radius, m; by default 1.5 pitches.
    pub fn with_roller_radius(self, radius: f64) -> Self {
        Self { roller_radius: Some(radius), ..self }
    }

    /// Sets how far the track rises from the ground to the sprocket and the idler, m; by default 2 pitches.
    pub fn with_rise(self, rise: f64) -> Self {
        Self { rise: Some(rise), ..self }
    }

    /// Sets the chassis's mass, kg; 200 by default.
    pub fn with_chassis_mass(self, mass: f64) -> Self {
        Self { masses: [mass, self.masses[1], self.masses[2]], ..self }
    }

    /// Sets that of each roller, idler and sprocket, kg; 15 by default. What slides with one has an eighth of it.
    pub fn with_wheel_mass(self, mass: f64) -> Self {
        Self { masses: [self.masses[0], mass, self.masses[2]], ..self }
    }

    /// Sets that of a shoe, kg; 0.34 by default.
    pub fn with_shoe_mass(self, mass: f64) -> Self {
        Self { masses: [self.masses[0], self.masses[1], mass], ..self }
    }

    /// Sets the force on each idler where it starts, N; 2,000 by default. The track's tension is about half of it.
    pub fn with_tension(self, tension: f64) -> Self {
        Self { tension, ..self }
    }

    /// Puts each roller on a spring, N/m, and a damper, N·s/m, with a pitch of travel either way. By default the
    /// rollers are mounted rigidly.
    pub fn with_suspension(self, stiffness: f64, damping: f64) -> Self {
        Self { suspension: Some([stiffness, damping]), ..self }
    }

    /// Drives the left and the right track at these speeds, m/s.
    pub fn with_speeds(self, speeds: [Signal; 2]) -> Self {
        Self { drive: Drive::Speeds(speeds), ..self }
    }

    /// Drives the left and the right sprocket with these torques, N·m.
    pub fn with_torques(self, torques: [Signal; 2]) -> Self {
        Self { drive: Drive::Torques(torques), ..self }
    }

    /// Sets the most torque that each drive has, N·m. By default there is no limit.
    pub fn with_max_torque(self, torque: impl Into<Signal>) -> Self {
        Self { max_torque: Some(torque.into()), ..self }
    }

    /// Lays the tracks, and makes the parts.
    ///
    /// # Errors
    /// If a number is out of range, or the tracks are too short for the wheels.
    pub fn assembly(&self) -> Result<Assembly, ModelError> {
        self.check().and_then(|()| self.assemble()).map_err(|fault| fault.about(Subject::Assembly))
    }

    fn gauge(&self) -> f64 {
        self.gauge.unwrap_or(13.0 * self.parts.pitch)
    }

    fn roller_radius(&self) -> f64 {
        self.roller_radius.unwrap_or(1.5 * self.parts.pitch)
    }

    fn rise(&self) -> f64 {
        self.rise.unwrap_or(2.0 * self.parts.pitch)
    }

    /// That of the left or the right sprocket.
    fn motor(&self, side: usize) -> Option<Motor> {
        let per_turn = self.parts.teeth as f64 * self.parts.pitch;
        let motor = match &self.drive {
            Drive::Idle => return None,
            Drive::Speeds(speeds) => Motor::speed(speeds[side].times(std::f64::consts::TAU / per_turn)),
            Drive::Torques(torques) => Motor::effort(torques[side].clone()),
        };
        Some(Motor { max_effort: self.max_torque.clone(), ..motor })
    }

    fn check(&self) -> Result<(), Fault> {
        let Parts { pitch, width, grouser, teeth } = self.parts;
        for (key, count, range) in [
            ("shoes", self.shoes, 1..=MOST_SHOES),
            ("teeth", teeth, 8..=MOST_TEETH),
            ("rollers", self.rollers, 2..=MOST_TEETH),
        ] {
            require(range.contains(&count), key, || {
                format!("is {count}, must be from {} to {}", range.start(), range.end())
            })?;
        }
        measurable("pitch", pitch)?;
        for (key, length, least) in [
            ("track_width", width, 0.6 * pitch),
            ("roller_radius", self.roller_radius(), 0.8 * pitch),
            ("rise", self.rise(), 0.5 * pitch),
            ("gauge", self.gauge(), self.parts.full_width() + 2.0 * pitch),
        ] {
            measurable(key, length)?;
            require(length >= least, key, || {
                format!("is {length} m, must be at least {least:.4} m with these shoes")
            })?;
        }
        not_negative("grouser_height", grouser)?;
        ["chassis_mass", "wheel_mass", "shoe_mass"]
            .into_iter()
            .zip(self.masses)
            .try_for_each(|(key, it)| positive(key, it))?;
        positive("tension", self.tension)?;
        if let Some([stiffness, damping]) = self.suspension {
            positive("suspension", stiffness).and(not_negative("suspension", damping))?;
        }
        require(self.max_torque.is_none() || self.motor(0).is_some(), "max_torque", || {
            "needs a `speed` or a `torque`".into()
        })?;
        let key = if matches!(self.drive, Drive::Speeds(_)) { "speed" } else { "torque" };
        (0..2)
            .filter_map(|side| self.motor(side))
            .try_for_each(|motor| motor.check().map_err(|it| it.within(key)))
    }

    fn assemble(&self) -> Result<Assembly, Fault> {
        let side = Side::new(self)?;
        let width = self.gauge() - self.parts.full_width() - self.parts.pitch;
        let hull = Shape::cuboid(DVec3::new(side.length, width, 1.5 * self.parts.drum_radius()))?;
        let chassis = Body::new("chassis", self.materials[0])
            .with_shape(hull)
            .with_mass(self.masses[0])
            .with_pose(Pose::new(DVec3::Z * side.height, DQuat::IDENTITY));
        Ok(side.add_to(side.add_to(Assembly::new().with_body(chassis), 0), 1))
    }
}
