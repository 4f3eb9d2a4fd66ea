//! An assembly of the type `urdf`.

use super::materials::Materials;
use super::{Context, values};
use crate::document::Field;
use crate::{Robot, SceneError, Urdf, UrdfOptions};

const KEYS: &[&str] = &["file", "fixed", "start", "hold", "self_collision", "packages"];

pub(super) fn read(
    entry: &Field<'_>,
    common_keys: &[&str],
    materials: &Materials<'_>,
    context: &mut Context<'_>,
) -> Result<(Urdf, Robot), SceneError> {
    type Switch = fn(UrdfOptions) -> UrdfOptions;
    const SWITCHES: [(&str, Switch); 3] = [
        ("fixed", UrdfOptions::fixed),
        ("hold", UrdfOptions::holding),
        ("self_collision", UrdfOptions::self_colliding),
    ];
    let table = entry.table(&[common_keys, KEYS].concat())?;
    let mut options = UrdfOptions::new(materials.id(&table.require("material")?)?);
    let file = table.require("file")?;
    let within = |error: &SceneError| file.error(error.to_string());
    let urdf = Urdf::read(values::path(&file, context.folder)?).map_err(|error| within(&error))?;
    for (key, switch) in SWITCHES {
        if table.optional(key, Field::boolean)? == Some(true) {
            options = switch(options);
        }
    }
    for (joints, field) in table.optional("start", Field::entries)?.unwrap_or_default() {
        let value = field.number()?;
        urdf.check_start(joints, value).map_err(|cause| field.error(cause))?;
        options = options.with_start(joints, value);
    }
    for (name, field) in table.optional("packages", Field::entries)?.unwrap_or_default() {
        options = options.with_package(name, values::path(&field, context.folder)?);
    }
    let robot = urdf.assemble(&options).map_err(|error| within(&error))?;
    context.remarks.extend(robot.remarks().iter().map(within));
    context.folder.note_meshes(&file, &robot.mesh_files);
    Ok((urdf, robot))
}
