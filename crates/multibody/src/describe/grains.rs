//! Many bodies described at once, and the sinks that remove them.

use conestep_math::{DQuat, DVec3, sphere_volume};

use super::{MaterialId, Region, bounded, measurable, positive, require, unit, weighable};
use crate::error::Fault;

/// One grain of a list.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Grain {
    pub(crate) position: DVec3,
    pub(crate) radius: f64,
    pub(crate) rotation: DQuat,
    pub(crate) velocity: DVec3,
    pub(crate) angular_velocity: DVec3,
}

impl Grain {
    /// A ball at rest, from its centre and radius, m.
    pub fn new(position: DVec3, radius: f64) -> Self {
        Self {
            position,
            radius,
            rotation: DQuat::IDENTITY,
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
        }
    }

    /// Sets its first velocity, m/s.
    pub fn with_velocity(self, velocity: DVec3) -> Self {
        Self { velocity, ..self }
    }

    /// Sets its first angular velocity: world frame, rad/s.
    pub fn with_angular_velocity(self, angular_velocity: DVec3) -> Self {
        Self { angular_velocity, ..self }
    }

    /// Sets its first rotation.
    pub fn with_rotation(self, rotation: DQuat) -> Self {
        Self { rotation, ..self }
    }

    fn check(&mut self, density: f64) -> Result<(), Fault> {
        check_radius(self.radius, density)?;
        bounded("position", self.position)?;
        bounded("velocity", self.velocity)?;
        bounded("angular_velocity", self.angular_velocity)?;
        self.rotation = unit(self.rotation)?;
        Ok(())
    }
}

fn check_radius(radius: f64, density: f64) -> Result<(), Fault> {
    measurable("radius", radius)?;
    weighable("radius", density * sphere_volume(radius))
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Scattered,
    Listed(Vec<Grain>),
}

/// A named group of grains of one material.
#[derive(Clone, Debug)]
#[must_use]
pub struct Grains {
    pub(crate) name: String,
    pub(crate) material: MaterialId,
    pub(crate) origin: Origin,
    pub(crate) count: u64,
    /// The least and the greatest radius.
    pub(crate) radius: [f64; 2],
    pub(crate) region: Option<Region>,
    pub(crate) rate: Option<f64>,
    pub(crate) velocity: DVec3,
}

impl Grains {
    /// `count` grains placed at random wholly inside a region, overlapping nothing. Their radii are
    /// spread evenly from `radius[0]` to `radius[1]`, m.
    pub fn scattered(
        name: impl Into<String>,
        material: MaterialId,
        count: u64,
        radius: [f64; 2],
        region: Region,
    ) -> Self {
        let (name, origin) = (name.into(), Origin::Scattered);
        Self {
            name,
            material,
            origin,
            count,
            radius,
            region: Some(region),
            rate: None,
            velocity: DVec3::ZERO,
        }
    }

    /// These grains, where they are. If they overlap, the first step moves them apart.
    pub fn listed(name: impl Into<String>, material: MaterialId, grains: Vec<Grain>) -> Self {
        let radius =
            grains.iter().fold([f64::MAX, 0.0], |[a, b]: [f64; 2], g| [a.min(g.radius), b.max(g.radius)]);
        let (name, count, origin) = (name.into(), grains.len() as u64, Origin::Listed(grains));
        Self { name, material, origin, count, radius, region: None, rate: None, velocity: DVec3::ZERO }
    }

    /// Pours scattered grains in at this many a second, instead of placing them all at the start.
    pub fn with_rate(self, rate: f64) -> Self {
        Self { rate: Some(rate), ..self }
    }

    /// Sets the velocity that grains enter with, m/s. A listed grain has it on top of its own.
    pub fn with_velocity(self, velocity: DVec3) -> Self {
        Self { velocity, ..self }
    }

    /// Sets the region, which for listed grains is where a recirculating sink returns them.
    pub fn with_region(self, region: Region) -> Self {
        Self { region: Some(region), ..self }
    }

    /// Checks the description, and brings its rotations to unit length.
    pub(crate) fn check(&mut self, density: f64) -> Result<(), Fault> {
        bounded("velocity", self.velocity)?;
        self.rate.map_or(Ok(()), |rate| positive("rate", rate))?;
        let [least, greatest] = self.radius;
        match &mut self.origin {
            Origin::Scattered => {
                self.radius.iter().try_for_each(|&radius| check_radius(radius, density))?;
                require(least <= greatest, "radius", || {
                    format!("is [{least}, {greatest}], must have the smaller first")
                })?;
            }
            Origin::Listed(grains) => {
                require(self.rate.is_none(), "rate", || {
                    "is for grains that are scattered in a region".into()
                })?;
                for (grain, number) in grains.iter_mut().zip(1..) {
                    grain.check(density).map_err(|fault| fault.of_item("grain", number))?;
                }
            }
        }
        let Some(region) = &self.region else { return Ok(()) };
        region.check()?;
        region.bounds().into_iter().try_for_each(|corner| bounded("region", corner))?;
        require(region.has_room_for(greatest), "region", || {
            format!("is too narrow for a grain of radius {greatest} m")
        })
    }

    /// The number of grains that are there at the start.
    pub(crate) fn first_count(&self) -> u64 {
        if self.rate.is_some() { 0 } else { self.count }
    }
}

/// A region that removes each grain whose centre enters it. Named bodies pass through.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sink {
    pub(crate) name: String,
    pub(crate) region: Region,
    pub(crate) recirculate: bool,
}

impl Sink {
    /// A sink that removes grains for good.
    pub fn new(name: impl Into<String>, region: Region) -> Self {
        Self { name: name.into(), region, recirculate: false }
    }

    /// Has each removed grain fed in again, in its group's region, with its id and radius.
    pub fn recirculating(self) -> Self {
        Self { recirculate: true, ..self }
    }
}
