//! `[[grains]]`, and the `[[sinks]]` that remove them.

use conestep_multibody::{DVec3, Grains, MaterialId, Sink, WorldBuilder};

use super::materials::Materials;
use super::{Context, shapes, values};
use crate::bounds::Bounds;
use crate::document::{Field, Table};
use crate::scene::PlannedGrains;
use crate::{SceneError, readers};

const KEYS: &[&str] = &["name", "material", "count", "radius", "shape", "region", "file", "rate", "velocity"];

pub(super) fn read(
    root: &Table<'_>,
    materials: &Materials<'_>,
    builder: &mut WorldBuilder,
    context: &Context<'_>,
) -> Result<Vec<PlannedGrains>, SceneError> {
    let mut groups = Vec::new();
    for entry in root.entries_of("grains")? {
        let table = entry.table(KEYS)?;
        let material = materials.id(&table.require("material")?)?;
        let velocity = table.optional("velocity", Field::vector)?.unwrap_or(DVec3::ZERO);
        let mut planned = PlannedGrains {
            name: values::name(&table)?.to_owned(),
            count: 0,
            radius: [f64::INFINITY, 0.0],
            speed: velocity.length(),
            region: Bounds::EMPTY,
        };
        let grains = match table.one_of(["count", "file"])? {
            ("count", count) => scattered(&table, &count, material, &mut planned)?,
            (_, file) => listed(&table, &file, material, &mut planned, context)?,
        };
        builder.add_grains(grains.with_velocity(velocity)).map_err(|error| entry.blame(&error))?;
        groups.push(planned);
    }
    Ok(groups)
}

fn scattered(
    table: &Table<'_>,
    count: &Field<'_>,
    material: MaterialId,
    planned: &mut PlannedGrains,
) -> Result<Grains, SceneError> {
    let radius = match table.one_of(["radius", "shape"])? {
        ("radius", radius) => radius,
        (_, shape) => shapes::grain_radius(&shape)?,
    };
    planned.count = count.whole()?;
    planned.radius = if radius.is_list() { radius.numbers()? } else { [radius.positive()?; 2] };
    let region;
    (region, planned.region) = values::region(&table.require("region")?)?;
    let grains = Grains::scattered(&planned.name, material, planned.count, planned.radius, region);
    Ok(match table.optional("rate", Field::number)? {
        Some(rate) => grains.with_rate(rate),
        None => grains,
    })
}

fn listed(
    table: &Table<'_>,
    file: &Field<'_>,
    material: MaterialId,
    planned: &mut PlannedGrains,
    context: &Context<'_>,
) -> Result<Grains, SceneError> {
    table.forbid(&["radius", "shape"], "cannot go with `file`, which gives each grain's size")?;
    table.forbid(&["rate"], "cannot go with `file`, whose grains are all there from the start")?;
    let region = table.optional("region", values::region)?;
    let path = values::path(file, context.folder)?;
    let list = readers::read_grains(&path).map_err(|error| file.error(error.describe(&path)))?;
    planned.count = list.len() as u64;
    let mut grains = Grains::listed(&planned.name, material, list);
    if let Some((region, bounds)) = region {
        grains = grains.with_region(region);
        planned.region = bounds;
    }
    Ok(grains)
}

pub(super) fn read_sinks(root: &Table<'_>, builder: &mut WorldBuilder) -> Result<(), SceneError> {
    for entry in root.entries_of("sinks")? {
        let table = entry.table(&["name", "region", "recirculate"])?;
        let mut sink = Sink::new(values::name(&table)?, values::region(&table.require("region")?)?.0);
        if table.optional("recirculate", Field::boolean)? == Some(true) {
            sink = sink.recirculating();
        }
        builder.add_sink(sink).map_err(|error| entry.blame(&error))?;
    }
    Ok(())
}
