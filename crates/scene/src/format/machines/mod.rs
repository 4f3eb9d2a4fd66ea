//! The built-in machines among the types of `[[assemblies]]`.

mod tracked;

use conestep_multibody::Assembly;

use super::materials::Materials;
use crate::SceneError;
use crate::document::Field;

/// The values of `type` that [`read`] is called for.
pub(super) const TYPES: &[&str] = &["tracked-vehicle"];

/// Makes one machine, in its own frame and with its parts' own names.
///
/// The entry may hold the `common_keys` beside the machine's own. Of those, only `material` is read here: the
/// caller names, places and copies the machine, and applies `joint_settings`.
pub(super) fn read(
    kind: &str,
    entry: &Field<'_>,
    common_keys: &[&str],
    materials: &Materials<'_>,
) -> Result<Assembly, SceneError> {
    match kind {
        "tracked-vehicle" => tracked::read(entry, common_keys, materials),
        _ => Err(entry.unsupported(format_args!("the machine `{kind}`"))),
    }
}
