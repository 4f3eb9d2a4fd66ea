//! A rigid wheel, smooth or with grousers.

use std::f64::consts::{FRAC_PI_2, TAU};

use conestep_collision::Shape;
use conestep_math::check::{Fault, measurable, positive, require};
use conestep_math::{DQuat, DVec3, Pose};

use crate::error::About;
use crate::{Assembly, Body, MaterialId, ModelError, Subject};

const MOST_GROUSERS: usize = 200;

/// A solid cylinder with its axis along y, and any number of grousers: straight plates across its rim.
///
/// Alone it is one body, `wheel`, which stands on the origin with a grouser pointing down. It is also what a
/// [`WheeledVehicle`](super::WheeledVehicle) and a [`WheelRig`](super::WheelRig) are given.
#[derive(Clone, Debug)]
#[must_use]
pub struct Wheel {
    pub(super) material: MaterialId,
    pub(super) radius: f64,
    pub(super) width: f64,
    pub(super) mass: f64,
    grousers: usize,
    grouser_height: Option<f64>,
    grouser_thickness: Option<f64>,
}

impl Wheel {
    /// A smooth wheel of 20 kg, 0.3 m in radius and 0.2 m wide.
    pub fn new(material: MaterialId) -> Self {
        Self {
            material,
            radius: 0.3,
            width: 0.2,
            mass: 20.0,
            grousers: 0,
            grouser_height: None,
            grouser_thickness: None,
        }
    }

    /// Sets the radius of the rim, without the grousers, m.
    pub fn with_radius(self, radius: f64) -> Self {
        Self { radius, ..self }
    }

    /// Sets the width, m.
    pub fn with_width(self, width: f64) -> Self {
        Self { width, ..self }
    }

    /// Sets the mass, kg. It is spread evenly through the wheel.
    pub fn with_mass(self, mass: f64) -> Self {
        Self { mass, ..self }
    }

    /// Sets the number of grousers, up to 200.
    pub fn with_grousers(self, count: usize) -> Self {
        Self { grousers: count, ..self }
    }

    /// Sets how far the grousers stand out from the rim, m. By default it is a tenth of the radius.
    pub fn with_grouser_height(self, height: f64) -> Self {
        Self { grouser_height: Some(height), ..self }
    }

    /// Sets the grousers' thickness, m. By default it is a tenth of their spacing along the rim.
    pub fn with_grouser_thickness(self, thickness: f64) -> Self {
        Self { grouser_thickness: Some(thickness), ..self }
    }

    /// The wheel alone.
    ///
    /// # Errors
    /// If a size or the mass is not positive, or the grousers do not fit round the rim.
    pub fn assembly(&self) -> Result<Assembly, ModelError> {
        let shape = self.shape().map_err(|fault| fault.about(Subject::Assembly))?;
        Ok(Assembly::new().with_body(self.body("wheel", &shape, DVec3::Z * self.reach())))
    }

    /// The distance from the axis to the tips of the grousers, m.
    pub(super) fn reach(&self) -> f64 {
        self.radius + if self.grousers > 0 { self.grouser_height.unwrap_or(0.1 * self.radius) } else { 0.0 }
    }

    /// A wheel of this [`shape`](Self::shape), centred here.
    pub(super) fn body(&self, name: &str, shape: &Shape, center: DVec3) -> Body {
        let body = Body::new(name, self.material).with_shape(shape.clone()).with_mass(self.mass);
        body.with_pose(Pose::new(center, DQuat::IDENTITY))
    }

    /// Checks the wheel, and makes its shape about its centre.
    pub(super) fn shape(&self) -> Result<Shape, Fault> {
        measurable("radius", self.radius)?;
        measurable("width", self.width)?;
        positive("mass", self.mass)?;
        let count = self.grousers;
        require(count <= MOST_GROUSERS, "grousers", || format!("is {count}; the limit is {MOST_GROUSERS}"))?;
        for (key, size) in
            [("grouser_height", self.grouser_height), ("grouser_thickness", self.grouser_thickness)]
        {
            size.map_or(Ok(()), |size| measurable(key, size))?;
            require(size.is_none() || count > 0, key, || "needs a number of `grousers`".into())?;
        }
        let on_its_side = Pose::new(DVec3::ZERO, DQuat::from_rotation_x(FRAC_PI_2));
        let mut parts = vec![(Shape::cylinder(self.radius, self.width)?, on_its_side)];
        if count > 0 {
            let spacing = TAU * self.radius / count as f64;
            let (thickness, most) =
                (self.grouser_thickness.unwrap_or(0.1 * spacing), spacing.min(self.radius));
            require(thickness < most, "grouser_thickness", || {
                format!(
                    "is {thickness:?}, must be less than the radius and the grousers' spacing: {most:.4} m"
                )
            })?;
            // A plate starts where its faces meet the rim, so that no crack opens under it.
            let root = (self.radius.powi(2) - 0.25 * thickness.powi(2)).sqrt();
            let plate = Shape::cuboid(DVec3::new(thickness, self.width, self.reach() - root))?;
            parts.extend((0..count).map(|number| {
                let turn = DQuat::from_rotation_y(TAU * number as f64 / count as f64);
                (plate.clone(), Pose::new(turn * DVec3::NEG_Z * (0.5 * (root + self.reach())), turn))
            }));
        }
        Ok(Shape::compound(parts)?)
    }
}
