//! The types `wheeled-vehicle`, `forklift` and `pallet`.

use conestep_multibody::{Assembly, Axle, DVec3, Forklift, Pallet, Signal, WheeledVehicle};

use super::keys::{Setter, apply, blame, names};
use super::tools::wheel_of;
use crate::SceneError;
use crate::document::{Field, Table};
use crate::format::materials::Materials;
use crate::format::values;

pub(super) fn vehicle(
    entry: &Field<'_>,
    common_keys: &[&str],
    materials: &Materials<'_>,
) -> Result<Assembly, SceneError> {
    type Of<T> = &'static [Setter<WheeledVehicle, T>];
    const NUMBERS: Of<f64> =
        &[("chassis_mass", WheeledVehicle::with_chassis_mass), ("track", WheeledVehicle::with_track)];
    const VECTORS: Of<DVec3> = &[
        ("chassis_size", WheeledVehicle::with_chassis_size),
        ("center_of_mass", WheeledVehicle::with_center_of_mass),
    ];
    const SIGNALS: Of<Signal> = &[
        ("speed", WheeledVehicle::with_speed),
        ("torque", WheeledVehicle::with_torque),
        ("max_torque", WheeledVehicle::with_max_torque),
        ("brake", WheeledVehicle::with_brake),
    ];
    const SUSPENSION: Of<f64> = &[
        ("travel", WheeledVehicle::with_travel),
        ("stiffness", WheeledVehicle::with_stiffness),
        ("damping", WheeledVehicle::with_damping),
    ];
    const OTHERS: &[&str] = &["wheel", "axles", "suspension", "steering", "differential"];
    let table =
        entry.table(&[common_keys, &names(NUMBERS), &names(VECTORS), &names(SIGNALS), OTHERS].concat())?;
    refuse_two_goals(&table)?;
    let material = materials.id(&table.require("material")?)?;
    let mut vehicle = WheeledVehicle::new(material).with_wheel(wheel_of(&table, material, materials)?);
    vehicle = apply(vehicle, &table, NUMBERS, Field::number)?;
    vehicle = apply(vehicle, &table, VECTORS, Field::vector)?;
    vehicle = apply(vehicle, &table, SIGNALS, values::signal)?;
    vehicle = apply(vehicle, &table, &[("steering", WheeledVehicle::with_steering)], steering)?;
    if let Some(field) = table.get("suspension") {
        vehicle = apply(vehicle, &field.table(&names(SUSPENSION))?, SUSPENSION, Field::number)?;
    }
    if let Some(field) = table.get("axles") {
        vehicle = vehicle.with_axles(field.list()?.iter().map(axle).collect::<Result<Vec<_>, _>>()?);
    }
    if is_on(&table, "differential")? {
        vehicle = vehicle.with_differential();
    }
    vehicle.assembly().map_err(|error| blame(entry, &error))
}

fn axle(field: &Field<'_>) -> Result<Axle, SceneError> {
    let table = field.table(&["x", "steered", "driven"])?;
    let axle = Axle::new(table.require("x")?.number()?);
    let axle = if is_on(&table, "steered")? { axle.steered() } else { axle };
    Ok(if is_on(&table, "driven")? { axle.driven() } else { axle })
}

/// A number or a table. Each wheel's angle is another function of it, which a sine would not stay.
fn steering(field: &Field<'_>) -> Result<Vec<[f64; 2]>, SceneError> {
    if !field.is_table() {
        return Ok(vec![[0.0, field.number()?]]);
    }
    if let Some(sine) = field.get("sine") {
        return Err(sine.error("cannot steer a vehicle; give its points as a `table`"));
    }
    field.table(&["table"])?.require("table")?.points()
}

pub(super) fn forklift(
    entry: &Field<'_>,
    common_keys: &[&str],
    materials: &Materials<'_>,
) -> Result<Assembly, SceneError> {
    const SIGNALS: &[Setter<Forklift, Signal>] = &[
        ("speed", Forklift::with_speed),
        ("torque", Forklift::with_torque),
        ("max_torque", Forklift::with_max_torque),
        ("brake", Forklift::with_brake),
        ("steering", Forklift::with_steering),
        ("tilt", Forklift::with_tilt),
        ("lift", Forklift::with_lift),
    ];
    let table = entry.table(&[common_keys, &names(SIGNALS), &["front_drive"]].concat())?;
    refuse_two_goals(&table)?;
    let truck = Forklift::new(materials.id(&table.require("material")?)?);
    let truck = apply(truck, &table, SIGNALS, values::signal)?;
    let truck = if is_on(&table, "front_drive")? { truck.with_front_drive() } else { truck };
    truck.assembly().map_err(|error| entry.blame(&error))
}

pub(super) fn pallet(
    entry: &Field<'_>,
    common_keys: &[&str],
    materials: &Materials<'_>,
) -> Result<Assembly, SceneError> {
    let table = entry.table(&[common_keys, &["mass"]].concat())?;
    let pallet = Pallet::new(materials.id(&table.require("material")?)?);
    let pallet = apply(pallet, &table, &[("mass", Pallet::with_mass)], Field::number)?;
    pallet.assembly().map_err(|error| entry.blame(&error))
}

fn is_on(table: &Table<'_>, key: &str) -> Result<bool, SceneError> {
    Ok(table.optional(key, Field::boolean)? == Some(true))
}

fn refuse_two_goals(table: &Table<'_>) -> Result<(), SceneError> {
    let refusal = |_| table.forbid(&["torque"], "cannot go with `speed`; `max_torque` limits that");
    table.get("speed").map_or(Ok(()), refusal)
}
