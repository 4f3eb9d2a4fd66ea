//! Values that several sections use: names, paths, poses and signals.

use std::path::PathBuf;

use conestep_multibody::{DQuat, DVec3, Pose, Signal};

use super::folder::Folder;
use crate::SceneError;
use crate::document::{Field, Table};

/// An entry's `name`. It ends up in CSV cells and headers, so it must stay on one line.
pub(super) fn name<'a>(table: &Table<'a>) -> Result<&'a str, SceneError> {
    let field = table.require("name")?;
    let name = field.text()?;
    if name.contains(char::is_control) {
        return Err(field.error("must not hold line breaks, tabs or other control characters"));
    }
    Ok(name)
}

pub(super) fn path(field: &Field<'_>, folder: &Folder) -> Result<PathBuf, SceneError> {
    Ok(folder.join(field.text()?))
}

/// The table's `position` and `rotation`.
pub(super) fn pose(table: &Table<'_>) -> Result<Pose, SceneError> {
    let position = table.optional("position", Field::vector)?.unwrap_or(DVec3::ZERO);
    Ok(Pose::new(position, table.optional("rotation", rotation)?.unwrap_or(DQuat::IDENTITY)))
}

pub(super) fn rotation(field: &Field<'_>) -> Result<DQuat, SceneError> {
    let table = field.table(&["axis", "degrees", "quaternion"])?;
    match table.one_of(["axis", "quaternion"])? {
        ("axis", axis) => {
            let direction = axis.vector()?.try_normalize().ok_or_else(|| axis.error("has no direction"))?;
            Ok(DQuat::from_axis_angle(direction, table.require("degrees")?.number()?.to_radians()))
        }
        (_, quaternion) => {
            table.forbid(&["degrees"], "goes with `axis`, not with `quaternion`")?;
            let [w, x, y, z] = quaternion.numbers()?;
            let rotation = DQuat::from_xyzw(x, y, z, w);
            if !rotation.length().is_normal() {
                return Err(quaternion.error("is not a rotation; [w, x, y, z] needs a length near 1"));
            }
            Ok(rotation.normalize())
        }
    }
}

/// The three signals under `key`, which are 0 if it is absent.
pub(super) fn signals(table: &Table<'_>, key: &str) -> Result<[Signal; 3], SceneError> {
    let Some(field) = table.get(key) else { return Ok([0.0; 3].map(Signal::constant)) };
    let [x, y, z] = field.array("signals")?;
    Ok([signal(&x)?, signal(&y)?, signal(&z)?])
}

pub(super) fn signal(field: &Field<'_>) -> Result<Signal, SceneError> {
    if !field.is_table() {
        return field.number().map(Signal::constant);
    }
    match field.table(&["table", "sine"])?.one_of(["table", "sine"])? {
        ("table", points) => points.points().map(Signal::table),
        (_, sine) => {
            let sine = sine.table(&["amplitude", "frequency", "offset", "phase"])?;
            Ok(Signal::sine(
                sine.require("amplitude")?.number()?,
                sine.require("frequency")?.number()?,
                sine.optional("offset", Field::number)?.unwrap_or(0.0),
                sine.optional("phase", Field::number)?.unwrap_or(0.0),
            ))
        }
    }
}

/// The `type` of a shape or a region, which decides what other keys it may have.
pub(super) fn type_of<'a>(field: &Field<'a>, keys_of_any_type: &[&str]) -> Result<Field<'a>, SceneError> {
    // Without a type, a misspelling of `type` itself is the most useful thing to report.
    field.get("type").map_or_else(|| field.table(keys_of_any_type)?.require("type"), Ok)
}
