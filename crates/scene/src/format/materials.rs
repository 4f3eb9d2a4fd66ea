//! `[materials.NAME]` and `[[pairs]]`.

use std::ops::Range;

use conestep_multibody::{Material, MaterialId, MaterialPair, WorldBuilder};

use super::Context;
use crate::SceneError;
use crate::document::{Field, Table};
use crate::error::suggest;

/// A coefficient's key, and how a material and a pair take it.
type Coefficient = (&'static str, fn(Material, f64) -> Material, fn(MaterialPair, f64) -> MaterialPair);

/// Those that a material may leave out.
const COEFFICIENTS: [Coefficient; 13] = [
    ("kinetic_friction", Material::with_kinetic_friction, MaterialPair::with_kinetic_friction),
    ("restitution", Material::with_restitution, MaterialPair::with_restitution),
    (
        "tangential_restitution",
        Material::with_tangential_restitution,
        MaterialPair::with_tangential_restitution,
    ),
    ("rolling_coefficient", Material::with_rolling_coefficient, MaterialPair::with_rolling_coefficient),
    ("rolling_friction", Material::with_rolling_friction, MaterialPair::with_rolling_friction),
    ("spinning_friction", Material::with_spinning_friction, MaterialPair::with_spinning_friction),
    ("cohesion", Material::with_cohesion, MaterialPair::with_cohesion),
    ("work_of_adhesion", Material::with_work_of_adhesion, MaterialPair::with_work_of_adhesion),
    ("surface_tension", Material::with_surface_tension, MaterialPair::with_surface_tension),
    ("bridge_volume", Material::with_bridge_volume, MaterialPair::with_bridge_volume),
    ("youngs_modulus", Material::with_youngs_modulus, MaterialPair::with_youngs_modulus),
    ("poissons_ratio", Material::with_poissons_ratio, MaterialPair::with_poissons_ratio),
    ("crushing_strength", Material::with_crushing_strength, MaterialPair::with_crushing_strength),
];
/// Solids from ice to osmium, in g/cm³. Hardly any solid has such a density in kg/m³.
const DENSITIES_IN_GRAMS_PER_CM3: Range<f64> = 0.9..23.0;
/// No dry contact has more. A larger value is probably an angle of friction in degrees.
const HIGH_FRICTION: f64 = 3.0;

/// Each with its name and its density, kg/m³.
pub(super) struct Materials<'a>(Vec<(&'a str, MaterialId, f64)>);

impl Materials<'_> {
    pub(super) fn density(&self, id: MaterialId) -> f64 {
        self.0.iter().find(|known| known.1 == id).map_or(0.0, |known| known.2)
    }

    pub(super) fn name(&self, id: MaterialId) -> &str {
        self.0.iter().find(|known| known.1 == id).map_or("", |known| known.0)
    }

    /// The material that the field names.
    pub(super) fn id(&self, field: &Field<'_>) -> Result<MaterialId, SceneError> {
        let name = field.text()?;
        self.0.iter().find(|known| known.0 == name).map(|known| known.1).ok_or_else(|| {
            let hint = suggest(name, self.0.iter().map(|known| known.0));
            field.error(format!("no material is named `{name}`; {hint}"))
        })
    }
}

pub(super) fn read<'a>(
    root: &Table<'a>,
    builder: &mut WorldBuilder,
    context: &mut Context<'_>,
) -> Result<Materials<'a>, SceneError> {
    let mut materials = Materials(Vec::new());
    for (name, entry) in root.optional("materials", Field::entries)?.unwrap_or_default() {
        let table = with_coefficients(&entry, "density")?;
        let density_field = table.require("density")?;
        let density = density_field.number()?;
        if DENSITIES_IN_GRAMS_PER_CM3.contains(&density) {
            context
                .remarks
                .push(density_field.error(format!("{density} kg/m³ is very light; is it in g/cm³?")));
        }
        let mut material = Material::new(name, density, friction(&table.require("friction")?, context)?);
        for (key, set, _) in COEFFICIENTS {
            if let Some(value) = table.optional(key, Field::number)? {
                material = set(material, value);
            }
        }
        materials.0.push((
            name,
            builder.add_material(material).map_err(|error| entry.blame(&error))?,
            density,
        ));
    }
    read_pairs(root, &materials, builder, context)?;
    Ok(materials)
}

fn read_pairs(
    root: &Table<'_>,
    materials: &Materials<'_>,
    builder: &mut WorldBuilder,
    context: &mut Context<'_>,
) -> Result<(), SceneError> {
    for entry in root.entries_of("pairs")? {
        let table = with_coefficients(&entry, "materials")?;
        let [first, second] = table.require("materials")?.array("names")?;
        let mut pair = MaterialPair::new(materials.id(&first)?, materials.id(&second)?);
        if let Some(field) = table.get("friction") {
            pair = pair.with_friction(friction(&field, context)?);
        }
        for (key, _, set) in COEFFICIENTS {
            if let Some(value) = table.optional(key, Field::number)? {
                pair = set(pair, value);
            }
        }
        builder.add_pair(pair).map_err(|error| entry.blame(&error))?;
    }
    Ok(())
}

/// A table of contact coefficients and one more key.
fn with_coefficients<'a>(entry: &Field<'a>, key: &str) -> Result<Table<'a>, SceneError> {
    entry.table(&[&[key, "friction"], &COEFFICIENTS.map(|coefficient| coefficient.0)[..]].concat())
}

fn friction(field: &Field<'_>, context: &mut Context<'_>) -> Result<f64, SceneError> {
    let friction = field.number()?;
    if friction > HIGH_FRICTION {
        context
            .remarks
            .push(field.error(format!("{friction} is very high; friction is a coefficient, not an angle")));
    }
    Ok(friction)
}

#[cfg(test)]
mod tests {
    use super::COEFFICIENTS;
    use crate::hints::hint;

    /// The hints lie below this module, and so keep their own list.
    #[test]
    fn each_coefficient_on_a_body_is_sent_to_the_material() {
        for (key, ..) in COEFFICIENTS {
            assert!(hint(key, &["material"]).contains("[materials.NAME]"), "{key}");
        }
    }
}
