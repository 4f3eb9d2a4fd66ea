//! What bodies are made of, and how two materials meet.

use super::{measurable, not_negative, positive, require};
use crate::error::Fault;
use crate::model::Law;

/// Names a material of one [`crate::WorldBuilder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MaterialId(pub(crate) usize);

/// A material. Two that touch take the smaller of each coefficient, unless a [`MaterialPair`] gives it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Material {
    pub(crate) name: String,
    pub(crate) density: f64,
    /// Its kinetic friction is not used: that is in `kinetic_friction`, if it is given.
    law: Law,
    kinetic_friction: Option<f64>,
    solid: Solid,
}

/// How a solid deforms and gives way, as far as that is given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Solid {
    /// Pa.
    youngs_modulus: Option<f64>,
    poissons_ratio: Option<f64>,
    /// Pa.
    crushing_strength: Option<f64>,
}

impl Solid {
    /// These values, and the other's where there are none.
    fn or(self, other: Self) -> Self {
        Self {
            youngs_modulus: self.youngs_modulus.or(other.youngs_modulus),
            poissons_ratio: self.poissons_ratio.or(other.poissons_ratio),
            crushing_strength: self.crushing_strength.or(other.crushing_strength),
        }
    }

    /// Its part of a contact's 1/E* and 1/G*, 1/Pa.
    fn compliance(&self) -> [f64; 2] {
        let (ratio, modulus) =
            (self.poissons_ratio.unwrap_or(0.3), self.youngs_modulus.unwrap_or(f64::INFINITY));
        [(1.0 - ratio * ratio) / modulus, 2.0 * (2.0 - ratio) * (1.0 + ratio) / modulus]
    }

    fn check(&self) -> Result<(), Fault> {
        self.youngs_modulus.map_or(Ok(()), |modulus| measurable("youngs_modulus", modulus))?;
        self.crushing_strength.map_or(Ok(()), |strength| measurable("crushing_strength", strength))?;
        self.poissons_ratio.map_or(Ok(()), |ratio| {
            require(ratio > -1.0 && ratio <= 0.5, "poissons_ratio", || {
                format!("is {ratio:?}, must be above -1 and at most 0.5")
            })
        })
    }
}

impl Material {
    /// A material with a density, kg/m³, and a coefficient of Coulomb friction.
    pub fn new(name: impl Into<String>, density: f64, friction: f64) -> Self {
        let law = Law { friction, ..Law::default() };
        Self { name: name.into(), density, law, kinetic_friction: None, solid: Solid::default() }
    }

    /// Sets the friction while sliding, which is at most the friction at rest, and by default equals it.
    pub fn with_kinetic_friction(self, coefficient: f64) -> Self {
        Self { kinetic_friction: Some(coefficient), ..self }
    }

    /// Sets Newton's coefficient of restitution, from 0, the default, to 1.
    pub fn with_restitution(self, restitution: f64) -> Self {
        Self { law: Law { restitution, ..self.law }, ..self }
    }

    /// Sets the greatest torque against rolling over the normal force, m. The default is 0.
    pub fn with_rolling_friction(self, length: f64) -> Self {
        Self { law: Law { rolling_friction: length, ..self.law }, ..self }
    }

    /// Sets the greatest torque about a contact's normal over the normal force, m. The default is 0.
    pub fn with_spinning_friction(self, length: f64) -> Self {
        Self { law: Law { spinning_friction: length, ..self.law }, ..self }
    }

    /// Sets the pull that one touching pair withstands, N. The default is 0.
    pub fn with_cohesion(self, force: f64) -> Self {
        Self { law: Law { cohesion: force, ..self.law }, ..self }
    }

    /// Makes its contacts elastic, by the laws of Hertz and Mindlin, with this modulus, Pa. By default it is rigid.
    pub fn with_youngs_modulus(self, modulus: f64) -> Self {
        Self { solid: Solid { youngs_modulus: Some(modulus), ..self.solid }, ..self }
    }

    /// Sets Poisson's ratio, which counts only beside a modulus. The default is 0.3.
    pub fn with_poissons_ratio(self, ratio: f64) -> Self {
        Self { solid: Solid { poissons_ratio: Some(ratio), ..self.solid }, ..self }
    }

    /// Lets a free body's contacts yield at this stress, Pa, times the square of its diameter. Without it a body yields
    /// only where it is rigid and has no room.
    pub fn with_crushing_strength(self, strength: f64) -> Self {
        Self { solid: Solid { crushing_strength: Some(strength), ..self.solid }, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        positive("density", self.density)?;
        self.solid.check()?;
        check(&Law { kinetic_friction: self.kinetic_friction.unwrap_or(self.law.friction), ..self.law })
    }
}

/// Coefficients for two materials that touch, in place of the smaller of their own. Each has the
/// meaning that it has for a [`Material`].
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct MaterialPair {
    /// The lower index first.
    pub(crate) materials: [usize; 2],
    friction: Option<f64>,
    kinetic_friction: Option<f64>,
    restitution: Option<f64>,
    rolling_friction: Option<f64>,
    spinning_friction: Option<f64>,
    cohesion: Option<f64>,
    solid: Solid,
}

impl MaterialPair {
    /// Two materials, or one twice, with no coefficient of their own yet.
    pub fn new(a: MaterialId, b: MaterialId) -> Self {
        Self {
            materials: [a.0.min(b.0), a.0.max(b.0)],
            friction: None,
            kinetic_friction: None,
            restitution: None,
            rolling_friction: None,
            spinning_friction: None,
            cohesion: None,
            solid: Solid::default(),
        }
    }

    /// Sets the friction at rest. It also holds while sliding, unless the pair or one of its materials
    /// has a lower kinetic friction.
    pub fn with_friction(self, coefficient: f64) -> Self {
        Self { friction: Some(coefficient), ..self }
    }

    /// Sets the friction while sliding.
    pub fn with_kinetic_friction(self, coefficient: f64) -> Self {
        Self { kinetic_friction: Some(coefficient), ..self }
    }

    /// Sets the coefficient of restitution.
    pub fn with_restitution(self, restitution: f64) -> Self {
        Self { restitution: Some(restitution), ..self }
    }

    /// Sets the rolling friction, m.
    pub fn with_rolling_friction(self, length: f64) -> Self {
        Self { rolling_friction: Some(length), ..self }
    }

    /// Sets the spinning friction, m.
    pub fn with_spinning_friction(self, length: f64) -> Self {
        Self { spinning_friction: Some(length), ..self }
    }

    /// Sets the cohesion, N.
    pub fn with_cohesion(self, force: f64) -> Self {
        Self { cohesion: Some(force), ..self }
    }

    /// Sets Young's modulus of both sides, Pa.
    pub fn with_youngs_modulus(self, modulus: f64) -> Self {
        Self { solid: Solid { youngs_modulus: Some(modulus), ..self.solid }, ..self }
    }

    /// Sets Poisson's ratio of both sides.
    pub fn with_poissons_ratio(self, ratio: f64) -> Self {
        Self { solid: Solid { poissons_ratio: Some(ratio), ..self.solid }, ..self }
    }

    /// Sets the crushing strength of both sides, Pa.
    pub fn with_crushing_strength(self, strength: f64) -> Self {
        Self { solid: Solid { crushing_strength: Some(strength), ..self.solid }, ..self }
    }

    /// The pair's law, with the lower material first, given all the world's materials.
    pub(crate) fn law(&self, materials: &[Material]) -> Law {
        let [a, b] = self.materials.map(|index| &materials[index]);
        let smaller = |of: fn(&Law) -> f64| of(&a.law).min(of(&b.law));
        let friction = self.friction.unwrap_or(smaller(|law| law.friction));
        let kinetic = [a, b].iter().filter_map(|material| material.kinetic_friction).fold(friction, f64::min);
        let solids = [a, b].map(|material| self.solid.or(material.solid));
        Law {
            compliance: [0, 1].map(|part| solids[0].compliance()[part] + solids[1].compliance()[part]),
            weakness: solids.map(|solid| solid.crushing_strength.map_or(0.0, f64::recip)),
            friction,
            kinetic_friction: self.kinetic_friction.unwrap_or(kinetic),
            restitution: self.restitution.unwrap_or(smaller(|law| law.restitution)),
            rolling_friction: self.rolling_friction.unwrap_or(smaller(|law| law.rolling_friction)),
            spinning_friction: self.spinning_friction.unwrap_or(smaller(|law| law.spinning_friction)),
            cohesion: self.cohesion.unwrap_or(smaller(|law| law.cohesion)),
        }
    }

    pub(crate) fn check(&self, materials: &[Material]) -> Result<(), Fault> {
        require(self.materials[1] < materials.len(), "materials", || "are not both this world's".into())?;
        self.solid.check()?;
        check(&self.law(materials))
    }
}

fn check(law: &Law) -> Result<(), Fault> {
    not_negative("friction", law.friction)?;
    not_negative("kinetic_friction", law.kinetic_friction)?;
    require(law.kinetic_friction <= law.friction, "kinetic_friction", || {
        format!("is {}, must be at most the friction at rest, {}", law.kinetic_friction, law.friction)
    })?;
    require((0.0..=1.0).contains(&law.restitution), "restitution", || {
        format!("is {:?}, must lie between 0 and 1", law.restitution)
    })?;
    not_negative("rolling_friction", law.rolling_friction)?;
    not_negative("spinning_friction", law.spinning_friction)?;
    not_negative("cohesion", law.cohesion)
}
