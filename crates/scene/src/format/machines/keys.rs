//! Optional keys that each call one setter of a machine's description.

use conestep_multibody::ModelError;

use crate::SceneError;
use crate::document::{Field, Table};

/// A key, and the setter that takes its value.
pub(super) type Setter<M, T> = (&'static str, fn(M, T) -> M);

pub(super) fn names<M, T>(setters: &[Setter<M, T>]) -> Vec<&'static str> {
    setters.iter().map(|setter| setter.0).collect()
}

/// Calls the setter of each key that the table has, with the value that `read` makes of it.
pub(super) fn apply<'a, M, T>(
    mut machine: M,
    table: &Table<'a>,
    setters: &[Setter<M, T>],
    read: impl Fn(&Field<'a>) -> Result<T, SceneError>,
) -> Result<M, SceneError> {
    for (key, set) in setters {
        if let Some(field) = table.get(key) {
            machine = set(machine, read(&field)?);
        }
    }
    Ok(machine)
}

/// Places an error at its key, be that the entry's own or one of its `suspension`.
pub(super) fn blame(entry: &Field<'_>, error: &ModelError) -> SceneError {
    let suspension = entry.get("suspension").filter(|table| table.get(error.key()).is_some());
    suspension.as_ref().unwrap_or(entry).blame(error)
}
