//! The built-in machines among the types of `[[assemblies]]`.

mod keys;
mod tools;
mod tracked;
mod wheeled;

use conestep_multibody::Assembly;

use super::materials::Materials;
use crate::SceneError;
use crate::document::{Field, Table};

/// The values of `type` that [`read`] is called for.
pub(super) const TYPES: &[&str] =
    &["tracked-vehicle", "wheeled-vehicle", "forklift", "pallet", "wheel", "wheel-rig", "screw-anchor"];

/// Makes one machine, in its own frame and with its parts' own names.
///
/// The entry may hold the `common_keys` beside the machine's own. Of those, only `material` is read here: the
/// caller names, places and copies the machine, and applies `joint_settings`.
pub(super) fn read(
    kind: &str,
    entry: &Field<'_>,
    root: &Table<'_>,
    common_keys: &[&str],
    materials: &Materials<'_>,
) -> Result<Assembly, SceneError> {
    match kind {
        "tracked-vehicle" => tracked::read(entry, common_keys, materials),
        "wheeled-vehicle" => wheeled::vehicle(entry, common_keys, materials),
        "forklift" => wheeled::forklift(entry, common_keys, materials),
        "pallet" => wheeled::pallet(entry, common_keys, materials),
        "wheel" => tools::lone_wheel(entry, common_keys, materials),
        "wheel-rig" => tools::rig(entry, root, common_keys, materials),
        "screw-anchor" => tools::anchor(entry, common_keys, materials),
        _ => Err(entry.unsupported(format_args!("the machine `{kind}`"))),
    }
}
