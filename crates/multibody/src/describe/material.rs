//! What bodies are made of, and how two materials meet.

use std::borrow::Cow;

use conestep_dynamics::model::Law;
use conestep_math::check::{Fault, measurable, not_negative, positive, require};

use crate::WorldBuilder;

/// Names a material of one [`crate::WorldBuilder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MaterialId(pub(crate) usize);

/// A material. Two that touch take the smaller of each coefficient, unless a [`MaterialPair`] gives it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Material {
    pub(crate) name: String,
    pub(crate) density: f64,
    given: Given,
}

/// Coefficients for two materials that touch, in place of the smaller of their own. Each has the
/// meaning that it has for a [`Material`], and those of a solid count for both sides.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct MaterialPair {
    /// The lower index first.
    pub(crate) materials: [usize; 2],
    given: Given,
}

/// Declares the coefficients that a material or a pair may give, each with its setter on both.
macro_rules! coefficients {
    ($($(#[$comment:meta])* $key:ident, $setter:ident;)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        struct Given {
            friction: Option<f64>,
            $($key: Option<f64>,)*
        }

        impl Material {
            $($(#[$comment])* pub fn $setter(mut self, value: f64) -> Self {
                self.given.$key = Some(value);
                self
            })*
        }

        impl MaterialPair {
            $(#[doc = concat!("As [`Material::", stringify!($setter), "`].")] pub fn $setter(mut self, value: f64) -> Self {
                self.given.$key = Some(value);
                self
            })*
        }
    };
}

coefficients! {
    /// Sets the friction while sliding, which is at most the friction at rest, and by default equals it.
    kinetic_friction, with_kinetic_friction;
    /// Sets the coefficient of restitution, from 0, the default, to 1.
    restitution, with_restitution;
    /// Sets the share of the slip that an impact reverses if friction allows, from 0, the default, to 1.
    tangential_restitution, with_tangential_restitution;
    /// Sets the greatest torque against rolling over the normal force, m. The default is 0.
    rolling_friction, with_rolling_friction;
    /// Sets that length as a multiple of each contact's reduced radius instead.
    rolling_coefficient, with_rolling_coefficient;
    /// Sets the greatest torque about a contact's normal over the normal force, m. The default is 0.
    spinning_friction, with_spinning_friction;
    /// Sets the pull that one touching pair withstands, N. The default is 0.
    cohesion, with_cohesion;
    /// Adds to that pull 1.5 π times this, J/m², times the reduced radius, by the law of Johnson, Kendall and Roberts.
    work_of_adhesion, with_work_of_adhesion;
    /// Sets that of a liquid, N/m, which forms a bridge wherever two bodies touch. It needs a bridge's volume too.
    surface_tension, with_surface_tension;
    /// Sets the volume of each liquid bridge, m³. A bridge breaks when its gap is the cube root of that.
    bridge_volume, with_bridge_volume;
    /// Makes its contacts elastic, by the laws of Hertz and Mindlin, with this modulus, Pa. By default it is rigid.
    youngs_modulus, with_youngs_modulus;
    /// Sets Poisson's ratio, which counts only beside a modulus. The default is 0.3.
    poissons_ratio, with_poissons_ratio;
    /// Lets a free body's contacts yield at this stress, Pa, times the square of its diameter. Without it a body yields
    /// only where it is rigid and has no room.
    crushing_strength, with_crushing_strength;
}

impl Given {
    /// The length and the coefficient of [`Law::rolling_friction`], if either is given.
    fn rolling(&self) -> Option<[f64; 2]> {
        let both = [self.rolling_friction, self.rolling_coefficient];
        (both != [None; 2]).then(|| both.map(|it| it.unwrap_or(f64::INFINITY)))
    }

    fn check(&self) -> Result<(), Fault> {
        let check = |key, value: Option<f64>, test: fn(&'static str, f64) -> Result<(), Fault>| {
            value.map_or(Ok(()), |value| test(key, value))
        };
        let share = |key, value: f64| {
            require((0.0..=1.0).contains(&value), key, || format!("is {value:?}, must lie between 0 and 1"))
        };
        check("youngs_modulus", self.youngs_modulus, measurable)?;
        check("crushing_strength", self.crushing_strength, measurable)?;
        check("poissons_ratio", self.poissons_ratio, |key, ratio| {
            require(ratio > -1.0 && ratio <= 0.5, key, || {
                format!("is {ratio:?}, must be above -1 and at most 0.5")
            })
        })?;
        check("restitution", self.restitution, share)?;
        check("tangential_restitution", self.tangential_restitution, share)?;
        [
            ("friction", self.friction),
            ("kinetic_friction", self.kinetic_friction),
            ("rolling_friction", self.rolling_friction),
            ("rolling_coefficient", self.rolling_coefficient),
            ("spinning_friction", self.spinning_friction),
            ("cohesion", self.cohesion),
            ("work_of_adhesion", self.work_of_adhesion),
            ("surface_tension", self.surface_tension),
            ("bridge_volume", self.bridge_volume),
        ]
        .into_iter()
        .try_for_each(|(key, value)| check(key, value, not_negative))?;
        require(
            self.rolling_friction.is_none() || self.rolling_coefficient.is_none(),
            "rolling_coefficient",
            || "says what `rolling_friction` does; give only one of the two".into(),
        )
    }
}

impl Material {
    /// A material with a density, kg/m³, and a coefficient of Coulomb friction.
    pub fn new(name: impl Into<String>, density: f64, friction: f64) -> Self {
        Self { name: name.into(), density, given: Given { friction: Some(friction), ..Given::default() } }
    }

    pub(crate) fn check(&self) -> Result<(), Fault> {
        positive("density", self.density)?;
        self.given.check()?;
        MaterialPair::new(MaterialId(0), MaterialId(0)).check(std::slice::from_ref(self))
    }
}

impl MaterialPair {
    /// Two materials, or one twice, with no coefficient of their own yet.
    pub fn new(a: MaterialId, b: MaterialId) -> Self {
        Self { materials: [a.0.min(b.0), a.0.max(b.0)], given: Given::default() }
    }

    /// Sets the friction at rest. It also holds while sliding, unless the pair or one of its materials
    /// has a lower kinetic friction.
    pub fn with_friction(mut self, coefficient: f64) -> Self {
        self.given.friction = Some(coefficient);
        self
    }

    /// The pair's own coefficient, or else the smaller of its materials'. One that a material leaves out is zero.
    fn smaller(&self, materials: &[Material], of: fn(&Given) -> Option<f64>) -> f64 {
        let [a, b] = self.materials.map(|index| of(&materials[index].given).unwrap_or(0.0));
        of(&self.given).unwrap_or(a.min(b))
    }

    /// The pair's law, with the lower material first, given all the world's materials.
    pub(crate) fn law(&self, materials: &[Material]) -> Law {
        let (own, sides) = (&self.given, self.materials.map(|index| &materials[index].given));
        let smaller = |of| self.smaller(materials, of);
        let friction = smaller(|it| it.friction);
        let kinetic = sides.iter().filter_map(|side| side.kinetic_friction).fold(friction, f64::min);
        let [a, b] = sides.map(|side| side.rolling().unwrap_or([0.0, f64::INFINITY]));
        let [rolling_friction, rolling_coefficient] =
            own.rolling().unwrap_or([a[0].min(b[0]), a[1].min(b[1])]);
        // Each side's part of 1/E* and 1/G*.
        let [a, b] = sides.map(|side| {
            let ratio = own.poissons_ratio.or(side.poissons_ratio).unwrap_or(0.3);
            let modulus = own.youngs_modulus.or(side.youngs_modulus).unwrap_or(f64::INFINITY);
            [(1.0 - ratio * ratio) / modulus, 2.0 * (2.0 - ratio) * (1.0 + ratio) / modulus]
        });
        let liquid = [smaller(|it| it.surface_tension), libm::cbrt(smaller(|it| it.bridge_volume))];
        let [surface_tension, rupture] = if liquid.contains(&0.0) { [0.0; 2] } else { liquid };
        Law {
            friction,
            kinetic_friction: own.kinetic_friction.unwrap_or(kinetic),
            restitution: smaller(|it| it.restitution),
            tangential_restitution: smaller(|it| it.tangential_restitution),
            is_struck: false,
            rolling_friction,
            rolling_coefficient,
            spinning_friction: smaller(|it| it.spinning_friction),
            cohesion: smaller(|it| it.cohesion),
            work_of_adhesion: smaller(|it| it.work_of_adhesion),
            surface_tension,
            rupture,
            compliance: [a[0] + b[0], a[1] + b[1]],
            weakness: sides
                .map(|side| own.crushing_strength.or(side.crushing_strength).map_or(0.0, f64::recip)),
        }
    }

    pub(crate) fn check(&self, materials: &[Material]) -> Result<(), Fault> {
        require(self.materials[1] < materials.len(), "materials", || "are not both this world's".into())?;
        self.given.check()?;
        let Law { friction, kinetic_friction, .. } = self.law(materials);
        require(kinetic_friction <= friction, "kinetic_friction", || {
            format!("is {kinetic_friction}, must be at most the friction at rest, {friction}")
        })?;
        let is_dry = self.given.surface_tension == Some(0.0) || self.given.bridge_volume == Some(0.0);
        let sides = self.materials.map(|index| &materials[index].given);
        let has = |of: fn(&Given) -> Option<f64>| {
            of(&self.given).is_some() || sides.iter().all(|it| of(it).is_some())
        };
        let wants = |of| !is_dry && self.smaller(materials, of) > 0.0;
        require(!wants(|it| it.surface_tension) || has(|it| it.bridge_volume), "surface_tension", || {
            "needs a `bridge_volume`, m³, whose cube root is the gap at which a bridge breaks".into()
        })?;
        require(!wants(|it| it.bridge_volume) || has(|it| it.surface_tension), "bridge_volume", || {
            "needs a `surface_tension`, N/m".into()
        })
    }
}

impl WorldBuilder {
    /// The pair that was added for two materials, or else one that gives nothing.
    pub(crate) fn pair(&self, a: usize, b: usize) -> Cow<'_, MaterialPair> {
        let plain = MaterialPair::new(MaterialId(a), MaterialId(b));
        self.pairs.get(&plain.materials).map_or(Cow::Owned(plain), Cow::Borrowed)
    }
}
