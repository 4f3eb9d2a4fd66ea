//! The built-in machines among the types of `[[assemblies]]`.

use conestep_multibody::Assembly;

use super::materials::Materials;
use crate::SceneError;
use crate::document::Field;

/// The values of `type` that [`read`] is called for.
pub(super) const TYPES: &[&str] = &[];

/// Makes one machine, in its own frame and with its parts' own names.
///
/// The entry may hold the `common_keys` beside the machine's own. Of those, only `material` is read here: the
/// caller names, places and copies the machine, and applies `joint_settings`.
pub(super) fn read(
    kind: &str,
    entry: &Field<'_>,
    _common_keys: &[&str],
    _materials: &Materials<'_>,
) -> Result<Assembly, SceneError> {
    Err(entry.unsupported(format_args!("the machine `{kind}`")))
}
