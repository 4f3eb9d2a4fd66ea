//! The `region` of grains, of a sink or of a probe.

use conestep_multibody::Region;

use super::folder::Folder;
use super::{shapes, values};
use crate::SceneError;
use crate::document::{Field, Table};
use crate::error::suggest;

const BOX: &[&str] = &["type", "min", "max"];
const CYLINDER: &[&str] = &["type", "center", "radius", "inner_radius", "length"];
const INSIDE: &[&str] = &["type", "body", "shape", "position", "rotation", "heights", "hollow"];

pub(super) fn read(field: &Field<'_>, root: &Table<'_>, folder: &Folder) -> Result<Region, SceneError> {
    let kind = values::type_of(field, &[BOX, CYLINDER, INSIDE].concat())?;
    let keys = kind.choice(&[("box", BOX), ("cylinder", CYLINDER), ("inside", INSIDE)])?;
    let table = field.table(keys)?;
    match keys {
        BOX => Ok(Region::aligned_box(table.require("min")?.vector()?, table.require("max")?.vector()?)),
        CYLINDER => Ok(Region::ring(
            table.require("center")?.vector()?,
            table.optional("inner_radius", Field::number)?.unwrap_or(0.0),
            table.require("radius")?.positive()?,
            table.require("length")?.positive()?,
        )),
        _ => inside(&table, root, folder),
    }
}

fn inside(table: &Table<'_>, root: &Table<'_>, folder: &Folder) -> Result<Region, SceneError> {
    let owner = match table.one_of(["body", "shape"])? {
        ("body", name) => {
            table.forbid(&["position", "rotation"], "goes with `shape`; a `body` has its own")?;
            body(&name, root)?
        }
        _ => table.clone(),
    };
    let (shape, pose) = (shapes::read(&owner.require("shape")?, &[], folder)?.0, values::pose(&owner)?);
    let region = match table.optional("hollow", Field::boolean)? {
        Some(true) => Region::hollow_of(&shape, pose),
        _ => Region::inside(&shape, pose),
    };
    Ok(match table.optional("heights", Field::numbers)? {
        Some([bottom, top]) => region.between_heights(bottom, top),
        None => region,
    })
}

/// The entry of `[[bodies]]` that a field names. Its keys have been checked.
fn body<'a>(field: &Field<'_>, root: &Table<'a>) -> Result<Table<'a>, SceneError> {
    let name = field.text()?;
    let Some(entry) = root.get("bodies").and_then(|bodies| bodies.named(name)) else {
        let names: Vec<&str> =
            root.entries_of("bodies")?.iter().filter_map(|body| body.get("name")?.text().ok()).collect();
        return Err(field.error(format!("no body is named `{name}`; {}", suggest(name, names))));
    };
    if entry.get("shape").is_none() {
        return Err(field.error(format!(
            "`{name}` has several `shapes`; give the region the `shape` of the vessel among them"
        )));
    }
    entry.table(&entry.entries()?.iter().map(|&(key, _)| key).collect::<Vec<_>>())
}
