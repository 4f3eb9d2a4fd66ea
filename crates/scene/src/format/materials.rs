//! `[materials.NAME]` and `[[pairs]]`.

use std::ops::Range;

use conestep_multibody::{Material, MaterialId, MaterialPair, WorldBuilder};

use super::Context;
use crate::SceneError;
use crate::document::{Field, Table};
use crate::error::suggest;

/// Coefficients of the format that are accepted only at 0, where they do nothing.
const ONLY_AT_ZERO: [&str; 4] = ["restitution", "rolling_friction", "spinning_friction", "cohesion"];
/// Solids from ice to osmium, in g/cm³. Hardly any solid has such a density in kg/m³.
const DENSITIES_IN_GRAMS_PER_CM3: Range<f64> = 0.9..23.0;
/// No dry contact has more. A larger value is probably an angle of friction in degrees.
const HIGH_FRICTION: f64 = 3.0;

pub(super) struct Materials<'a>(Vec<Known<'a>>);

struct Known<'a> {
    name: &'a str,
    id: MaterialId,
    friction: f64,
}

impl<'a> Materials<'a> {
    /// The material that the field names.
    pub(super) fn id(&self, field: &Field<'_>) -> Result<MaterialId, SceneError> {
        self.find(field).map(|known| known.id)
    }

    fn find(&self, field: &Field<'_>) -> Result<&Known<'a>, SceneError> {
        let name = field.text()?;
        self.0.iter().find(|known| known.name == name).ok_or_else(|| {
            let hint = suggest(name, self.0.iter().map(|known| known.name));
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
        let friction = friction(&table.require("friction")?, context)?;
        refuse_other_coefficients(&table, friction)?;
        let id = builder
            .add_material(Material::new(name, density, friction))
            .map_err(|error| entry.blame(&error))?;
        materials.0.push(Known { name, id, friction });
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
        let (first, second) = (materials.find(&first)?, materials.find(&second)?);
        let given = table.optional("friction", |field| friction(field, context))?;
        let friction = given.unwrap_or(first.friction.min(second.friction));
        refuse_other_coefficients(&table, friction)?;
        builder
            .add_pair(MaterialPair::new(first.id, second.id).with_friction(friction))
            .map_err(|error| entry.blame(&error))?;
    }
    Ok(())
}

/// A table of contact coefficients and one more key.
fn with_coefficients<'a>(entry: &Field<'a>, key: &str) -> Result<Table<'a>, SceneError> {
    entry.table(&[&[key, "friction", "kinetic_friction"], &ONLY_AT_ZERO[..]].concat())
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

fn refuse_other_coefficients(table: &Table<'_>, friction: f64) -> Result<(), SceneError> {
    for key in ONLY_AT_ZERO {
        if let Some(field) = table.get(key)
            && field.number()? != 0.0
        {
            return Err(field.unsupported("a value other than 0"));
        }
    }
    match table.get("kinetic_friction") {
        Some(field) if field.number()? != friction => Err(field.unsupported("a value other than `friction`")),
        _ => Ok(()),
    }
}
