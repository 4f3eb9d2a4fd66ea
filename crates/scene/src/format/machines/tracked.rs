//! `type = "tracked-vehicle"`.

use conestep_multibody::{Assembly, Signal, TrackedVehicle};

use super::keys::{Setter, apply, names};
use crate::SceneError;
use crate::document::Field;
use crate::format::materials::Materials;
use crate::format::values;

const COUNTS: &[Setter<TrackedVehicle, usize>] = &[
    ("shoes", TrackedVehicle::with_shoes),
    ("teeth", TrackedVehicle::with_teeth),
    ("rollers", TrackedVehicle::with_rollers),
];
const NUMBERS: &[Setter<TrackedVehicle, f64>] = &[
    ("pitch", TrackedVehicle::with_pitch),
    ("track_width", TrackedVehicle::with_track_width),
    ("grouser_height", TrackedVehicle::with_grouser_height),
    ("gauge", TrackedVehicle::with_gauge),
    ("roller_radius", TrackedVehicle::with_roller_radius),
    ("rise", TrackedVehicle::with_rise),
    ("chassis_mass", TrackedVehicle::with_chassis_mass),
    ("wheel_mass", TrackedVehicle::with_wheel_mass),
    ("shoe_mass", TrackedVehicle::with_shoe_mass),
    ("tension", TrackedVehicle::with_tension),
];
const OTHERS: [&str; 5] = ["wheel_material", "suspension", "speed", "torque", "max_torque"];

pub(super) fn read(
    entry: &Field<'_>,
    common_keys: &[&str],
    materials: &Materials<'_>,
) -> Result<Assembly, SceneError> {
    let table = entry.table(&[common_keys, &names(COUNTS), &names(NUMBERS), &OTHERS].concat())?;
    let mut vehicle = TrackedVehicle::new(materials.id(&table.require("material")?)?);
    vehicle = apply(vehicle, &table, COUNTS, Field::whole)?;
    vehicle = apply(vehicle, &table, NUMBERS, Field::number)?;
    if let Some(field) = table.get("wheel_material") {
        vehicle = vehicle.with_wheel_material(materials.id(&field)?);
    }
    if let Some(field) = table.get("suspension") {
        let spring = field.table(&["stiffness", "damping"])?;
        vehicle = vehicle
            .with_suspension(spring.require("stiffness")?.number()?, spring.require("damping")?.number()?);
    }
    if let Some(field) = table.get("speed") {
        table.forbid(&["torque"], "cannot go with `speed`; `max_torque` limits that")?;
        vehicle = vehicle.with_speeds(both_sides(&field)?);
    } else if let Some(field) = table.get("torque") {
        vehicle = vehicle.with_torques(both_sides(&field)?);
    }
    if let Some(field) = table.get("max_torque") {
        vehicle = vehicle.with_max_torque(values::signal(&field)?);
    }
    vehicle.assembly().map_err(|error| entry.blame(&error))
}

/// One signal for both tracks, or a list of the left one's and the right one's.
fn both_sides(field: &Field<'_>) -> Result<[Signal; 2], SceneError> {
    let [left, right] =
        if field.is_list() { field.array("signals")? } else { [field.clone(), field.clone()] };
    Ok([values::signal(&left)?, values::signal(&right)?])
}
