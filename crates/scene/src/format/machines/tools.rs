//! What works the soil: the types `wheel`, `wheel-rig` and `screw-anchor`.

use conestep_multibody::{Assembly, MaterialId, ScrewAnchor, Wheel, WheelRig};

use super::keys::{Setter, apply, names};
use crate::SceneError;
use crate::document::{Field, Table};
use crate::format::materials::Materials;

/// Reads a wheel from a table that may also hold the `other_keys`. Its own `material` goes before the one given.
fn wheel(
    field: &Field<'_>,
    other_keys: &[&str],
    material: MaterialId,
    materials: &Materials<'_>,
) -> Result<Wheel, SceneError> {
    const NUMBERS: &[Setter<Wheel, f64>] = &[
        ("radius", Wheel::with_radius),
        ("width", Wheel::with_width),
        ("mass", Wheel::with_mass),
        ("grouser_height", Wheel::with_grouser_height),
        ("grouser_thickness", Wheel::with_grouser_thickness),
    ];
    let table = field.table(&[other_keys, &names(NUMBERS), &["grousers"]].concat())?;
    let wheel = Wheel::new(table.optional("material", |it| materials.id(it))?.unwrap_or(material));
    let wheel = apply(wheel, &table, NUMBERS, Field::number)?;
    let wheel = apply(wheel, &table, &[("grousers", Wheel::with_grousers)], Field::whole)?;
    // Checked alone, a wheel's error lands on its own key.
    wheel.assembly().map(|_| wheel).map_err(|error| field.blame(&error))
}

/// The `wheel` of a machine of this material.
pub(super) fn wheel_of(
    table: &Table<'_>,
    material: MaterialId,
    materials: &Materials<'_>,
) -> Result<Wheel, SceneError> {
    let given = table.optional("wheel", |field| wheel(field, &["material"], material, materials))?;
    Ok(given.unwrap_or(Wheel::new(material)))
}

pub(super) fn lone_wheel(
    entry: &Field<'_>,
    common_keys: &[&str],
    materials: &Materials<'_>,
) -> Result<Assembly, SceneError> {
    let any_keys: Vec<&str> = entry.entries()?.iter().map(|entry| entry.0).collect();
    let material = materials.id(&entry.table(&any_keys)?.require("material")?)?;
    wheel(entry, common_keys, material, materials)?.assembly().map_err(|error| entry.blame(&error))
}

pub(super) fn rig(
    entry: &Field<'_>,
    root: &Table<'_>,
    common_keys: &[&str],
    materials: &Materials<'_>,
) -> Result<Assembly, SceneError> {
    const NUMBERS: &[Setter<WheelRig, f64>] =
        &[("speed", WheelRig::with_speed), ("slip", WheelRig::with_slip), ("load", WheelRig::with_load)];
    let table = entry.table(&[common_keys, &names(NUMBERS), &["wheel"]].concat())?;
    let material = materials.id(&table.require("material")?)?;
    let mut rig =
        apply(WheelRig::new(wheel_of(&table, material, materials)?), &table, NUMBERS, Field::number)?;
    if let Some(gravity) = root.get("simulation").and_then(|simulation| simulation.get("gravity")) {
        rig = rig.with_gravity(-gravity.vector()?.z);
    }
    rig.assembly().map_err(|error| entry.blame(&error))
}

pub(super) fn anchor(
    entry: &Field<'_>,
    common_keys: &[&str],
    materials: &Materials<'_>,
) -> Result<Assembly, SceneError> {
    const NUMBERS: &[Setter<ScrewAnchor, f64>] = &[
        ("mass", ScrewAnchor::with_mass),
        ("radius", ScrewAnchor::with_radius),
        ("turns", ScrewAnchor::with_turns),
        ("pitch", ScrewAnchor::with_pitch),
        ("thickness", ScrewAnchor::with_thickness),
        ("length", ScrewAnchor::with_length),
        ("shaft_radius", ScrewAnchor::with_shaft_radius),
    ];
    let table = entry.table(&[common_keys, &names(NUMBERS), &["segments"]].concat())?;
    let anchor = ScrewAnchor::new(materials.id(&table.require("material")?)?);
    let anchor = apply(anchor, &table, NUMBERS, Field::number)?;
    let anchor = apply(anchor, &table, &[("segments", ScrewAnchor::with_segments)], Field::whole)?;
    anchor.assembly().map_err(|error| entry.blame(&error))
}
