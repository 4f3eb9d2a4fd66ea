//! `[[probes]]`.

use std::collections::BTreeMap;

use conestep_multibody::{Probe, World};

use super::folder::Folder;
use super::{output, regions, values};
use crate::SceneError;
use crate::document::{Field, Table};
use crate::error::suggest;
use crate::scene::PlannedBody;

/// Returns each probe with its name.
pub(super) fn read(
    root: &Table<'_>,
    world: &World,
    bodies: &[PlannedBody],
    folder: &Folder,
) -> Result<Vec<(String, Probe)>, SceneError> {
    let mut probes: Vec<(String, Probe)> = Vec::new();
    let known: BTreeMap<&str, usize> = world.group_names().zip(0..).collect();
    for entry in root.entries_of("probes")? {
        let table = entry.table(&["name", "region", "groups", "mixing", "cell"])?;
        let (name, field) = (values::name(&table)?, table.require("name")?);
        if let Some(fault) = output::fault_as_file_name(name).or(name.is_empty().then_some("it is empty")) {
            return Err(field.error(format!("`{name}` cannot name a file in probes/: {fault}")));
        }
        if let Some((other, _)) = probes.iter().find(|(other, _)| other.to_lowercase() == name.to_lowercase())
        {
            return Err(field.error(format!("`{name}` would share its file with the earlier `{other}`")));
        }
        let blame = |error| entry.blame(&error);
        let mut probe =
            Probe::new(world, regions::read(&table.require("region")?, root, folder)?).map_err(blame)?;
        if let Some(list) = table.get("groups") {
            probe = probe.with_groups(&groups(&list, &known, bodies)?).map_err(blame)?;
        }
        match table.get("mixing") {
            Some(list) => {
                let cell = table.optional("cell", Field::number)?;
                probe = probe.with_mixing(&groups(&list, &known, bodies)?, cell).map_err(blame)?;
            }
            None => table.forbid(&["cell"], "goes with `mixing`")?,
        }
        probes.push((name.to_owned(), probe));
    }
    Ok(probes)
}

fn groups(
    list: &Field<'_>,
    known: &BTreeMap<&str, usize>,
    bodies: &[PlannedBody],
) -> Result<Vec<usize>, SceneError> {
    let find = |field: &Field<'_>| {
        let name = field.text()?;
        let group = known.get(name).copied().ok_or_else(|| {
            field.error(format!(
                "no body or group of grains is named `{name}`; {}",
                suggest(name, known.keys().copied())
            ))
        })?;
        if bodies.get(group).is_some_and(|body| body.first_state.is_none()) {
            return Err(
                field.error(format!("`{name}` is fixed or driven; output.track gives the force on it"))
            );
        }
        Ok(group)
    };
    list.list()?.iter().map(find).collect()
}
