//! What acts along a joint's coordinates, and the other keys that leave its geometry alone.

use conestep_multibody::{Coordinate, Joint, Motor};

use super::{Context, values};
use crate::SceneError;
use crate::document::{Field, Table};

pub(super) const COORDINATE: &[&str] =
    &["limits", "motor", "damping", "friction", "stiffness", "rest", "start"];
pub(super) const OTHERS: &[&str] =
    &["max_speed", "second", "path", "breaking_force", "breaking_torque", "from", "until"];

/// Sets what the table gives, and keeps the rest. `max_effort` is that of a motor on the first coordinate
/// which states none.
pub(super) fn apply(
    mut joint: Joint,
    table: &Table<'_>,
    max_effort: Option<f64>,
    context: &mut Context<'_>,
) -> Result<Joint, SceneError> {
    let first = coordinate(joint.coordinate().clone(), table, max_effort)?;
    joint = joint.with_coordinate(first);
    if let Some(field) = table.get("second") {
        let second = coordinate(joint.second_coordinate().clone(), &field.table(COORDINATE)?, None)?;
        joint = joint.with_second_coordinate(second);
    }
    if let Some(speed) = table.optional("max_speed", Field::bound)? {
        joint = joint.with_max_speed(speed);
    }
    if table.get("path").is_some() {
        joint = joint.with_path(values::signals(table, "path")?);
    }
    if let Some(force) = table.optional("breaking_force", Field::bound)? {
        joint = joint.with_breaking_force(force);
    }
    if let Some(torque) = table.optional("breaking_torque", Field::bound)? {
        joint = joint.with_breaking_torque(torque);
    }
    if let Some(field) = table.get("from") {
        joint = joint.closing_at(context.time(&field, "the joint never closes")?);
    }
    if let Some(field) = table.get("until") {
        joint = joint.until(context.time(&field, "the joint never lets go")?);
    }
    Ok(joint)
}

fn coordinate(
    mut coordinate: Coordinate,
    table: &Table<'_>,
    max_effort: Option<f64>,
) -> Result<Coordinate, SceneError> {
    type Setter = fn(Coordinate, f64) -> Coordinate;
    const NUMBERS: [(&str, Setter); 4] = [
        ("damping", Coordinate::with_damping),
        ("stiffness", Coordinate::with_stiffness),
        ("rest", Coordinate::with_rest),
        ("start", Coordinate::starting_at),
    ];
    for (key, set) in NUMBERS {
        if let Some(value) = table.optional(key, Field::number)? {
            coordinate = set(coordinate, value);
        }
    }
    if let Some(field) = table.get("limits") {
        let [least, greatest] = field.array("numbers")?;
        coordinate = coordinate.with_limits(least.bound()?, greatest.bound()?);
    }
    if let Some(friction) = table.optional("friction", values::signal)? {
        coordinate = coordinate.with_friction(friction);
    }
    if let Some(field) = table.get("motor") {
        coordinate = coordinate.with_motor(motor_within(&field, max_effort)?);
    }
    Ok(coordinate)
}

/// A motor, which has this `max_effort` unless it states its own.
pub(super) fn motor_within(field: &Field<'_>, max_effort: Option<f64>) -> Result<Motor, SceneError> {
    if let Some(misplaced) = field.get("max_speed") {
        return Err(misplaced
            .error("belongs to the joint, and holds for any motor that it gets; put it beside `motor`"));
    }
    let table = field.table(&["position", "speed", "effort", "max_effort"])?;
    let mut goals =
        ["position", "speed", "effort"].into_iter().filter_map(|key| Some((key, table.get(key)?)));
    let motor = match (goals.next(), goals.next()) {
        (None, _) => return Err(field.error("needs `position`, `speed` or `effort`")),
        (Some((first, _)), Some((second, field))) => {
            return Err(field.error(format!("give `{first}` or `{second}`, not both")));
        }
        (Some(("position", goal)), _) => Motor::position(values::signal(&goal)?),
        (Some(("speed", goal)), _) => Motor::speed(values::signal(&goal)?),
        (Some((_, goal)), _) => Motor::effort(values::signal(&goal)?),
    };
    Ok(match table.optional("max_effort", values::signal)?.or(max_effort.map(Into::into)) {
        Some(most) => motor.with_max_effort(most),
        None => motor,
    })
}
