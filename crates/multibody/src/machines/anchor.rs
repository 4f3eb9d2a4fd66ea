//! The papers' screw anchor.

use std::f64::consts::TAU;

use conestep_collision::Shape;
use conestep_math::check::{Fault, measurable, positive, require};
use conestep_math::{DQuat, DVec3, Pose};

use crate::error::About;
use crate::{Assembly, Body, MaterialId, ModelError, Subject};

const MOST_SEGMENTS: usize = 1000;
/// With fewer boxes in a turn, the helix is a flight of stairs.
const FEWEST_IN_A_TURN: f64 = 8.0;

/// A shaft with a ball for its tip, and a helix of thin boxes that starts just above the ball.
///
/// It is one body, `anchor`, with its tip at the origin and its shaft along z. The helix is right-handed: on a
/// [cylindrical joint](crate::Joint::cylindrical) whose axis points down, a positive turn screws it in, and the
/// travel is its depth.
#[derive(Clone, Debug)]
#[must_use]
pub struct ScrewAnchor {
    material: MaterialId,
    mass: f64,
    radius: f64,
    turns: f64,
    segments: usize,
    pitch: Option<f64>,
    thickness: Option<f64>,
    length: Option<f64>,
    shaft_radius: Option<f64>,
}

impl ScrewAnchor {
    /// An anchor of 10 kg, whose helix is 0.5 m in radius and makes one turn in 67 boxes.
    pub fn new(material: MaterialId) -> Self {
        Self {
            material,
            mass: 10.0,
            radius: 0.5,
            turns: 1.0,
            segments: 67,
            pitch: None,
            thickness: None,
            length: None,
            shaft_radius: None,
        }
    }

    /// Sets the mass, kg.
    pub fn with_mass(self, mass: f64) -> Self {
        Self { mass, ..self }
    }

    /// Sets the outer radius of the helix, m. The other lengths follow it, unless they are set too.
    pub fn with_radius(self, radius: f64) -> Self {
        Self { radius, ..self }
    }

    /// Sets the number of turns of the helix, which need not be whole.
    pub fn with_turns(self, turns: f64) -> Self {
        Self { turns, ..self }
    }

    /// Sets the number of boxes in the whole helix: from 8 for each turn, up to 1,000.
    pub fn with_segments(self, segments: usize) -> Self {
        Self { segments, ..self }
    }

    /// Sets the rise of the helix in one turn, m. By default it is 0.8 radii.
    pub fn with_pitch(self, pitch: f64) -> Self {
        Self { pitch: Some(pitch), ..self }
    }

    /// Sets the thickness of the helix, m. By default it is 0.04 radii.
    pub fn with_thickness(self, thickness: f64) -> Self {
        Self { thickness: Some(thickness), ..self }
    }

    /// Sets the length from the tip to the top of the shaft, m. By default it is 4 radii.
    pub fn with_length(self, length: f64) -> Self {
        Self { length: Some(length), ..self }
    }

    /// Sets the radius of the shaft and of its tip, m. By default it is 0.15 radii.
    pub fn with_shaft_radius(self, radius: f64) -> Self {
        Self { shaft_radius: Some(radius), ..self }
    }

    /// The anchor, without a joint.
    ///
    /// # Errors
    /// If a size or the mass is not positive, or the helix does not fit the shaft.
    pub fn assembly(&self) -> Result<Assembly, ModelError> {
        let body = self.body().map_err(|fault| fault.about(Subject::Assembly))?;
        Ok(Assembly::new().with_body(body))
    }

    fn body(&self) -> Result<Body, Fault> {
        let Self { radius, turns, segments, .. } = *self;
        positive("mass", self.mass)?;
        measurable("radius", radius)?;
        positive("turns", turns)?;
        let size = |key, given: Option<f64>, radii: f64| {
            let size = given.unwrap_or(radii * radius);
            measurable(key, size).map(|()| size)
        };
        let (pitch, thickness) = (size("pitch", self.pitch, 0.8)?, size("thickness", self.thickness, 0.04)?);
        let (length, shaft) =
            (size("length", self.length, 4.0)?, size("shaft_radius", self.shaft_radius, 0.15)?);
        let fewest = (FEWEST_IN_A_TURN * turns).ceil();
        require(segments as f64 >= fewest && segments <= MOST_SEGMENTS, "segments", || {
            format!("is {segments}, must be at least {fewest} for {turns} turns, and at most {MOST_SEGMENTS}")
        })?;
        require(thickness < pitch, "thickness", || {
            format!("is {thickness:?}, must be less than the pitch, {pitch} m")
        })?;
        let angle = TAU * turns / segments as f64;
        // A box's outer corners lie on the radius, where they meet those of its neighbours.
        let (half_chord, outer) = (radius * libm::sin(0.5 * angle), radius * libm::cos(0.5 * angle));
        require(shaft < outer, "shaft_radius", || {
            format!("is {shaft:?}, must be less than the helix reaches, {outer:.4} m")
        })?;
        let (start, rise) = (shaft + 0.5 * thickness, pitch * turns);
        let top = start + rise + 0.5 * thickness;
        require(length >= top, "length", || {
            format!("is {length:?}, but the helix ends {top:.4} m above the tip")
        })?;

        let upright = |height: f64| Pose::new(DVec3::Z * height, DQuat::IDENTITY);
        let mut body = Body::new("anchor", self.material)
            .with_mass(self.mass)
            .with_part(Shape::sphere(shaft)?, upright(shaft))
            .with_part(Shape::cylinder(shaft, length - shaft)?, upright(0.5 * (length + shaft)));
        // Each box has the slope of the helix at the rim, and starts inside the shaft.
        let (slope, inner) = (libm::atan2(rise / segments as f64, 2.0 * half_chord), 0.5 * shaft);
        let blade = Shape::cuboid(DVec3::new(outer - inner, 2.0 * half_chord / libm::cos(slope), thickness))?;
        for number in 0..segments {
            let along = number as f64 + 0.5;
            let turn = DQuat::from_rotation_z(along * angle);
            let center = DVec3::new(0.5 * (inner + outer), 0.0, start + rise * along / segments as f64);
            body =
                body.with_part(blade.clone(), Pose::new(turn * center, turn * DQuat::from_rotation_x(slope)));
        }
        Ok(body)
    }
}
