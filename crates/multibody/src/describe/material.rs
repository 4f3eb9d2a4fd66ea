//! What bodies are made of.

use super::{not_negative, positive};
use crate::error::Fault;

/// Names a material of one [`crate::WorldBuilder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MaterialId(pub(crate) usize);

/// A material. Two that touch take the smaller friction, unless their pair is given its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub(crate) name: String,
    pub(crate) density: f64,
    pub(crate) friction: f64,
}

impl Material {
    /// A material with a density, kg/m³, and a coefficient of Coulomb friction.
    pub fn new(name: impl Into<String>, density: f64, friction: f64) -> Self {
        Self { name: name.into(), density, friction }
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        positive("density", self.density)?;
        not_negative("friction", self.friction)
    }
}
