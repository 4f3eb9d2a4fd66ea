//! `[[grains]]`, and the `[[sinks]]` that remove them.

use conestep_multibody::{
    Amount, DVec3, Grain, Grains, Lattice, Region, Shape, Sink, Sizes, Subject, World, WorldBuilder,
};

use super::folder::{TABLE_KEYS, table_format};
use super::materials::Materials;
use super::{Context, Stage, regions, shapes, values};
use crate::document::{Field, Table};
use crate::scene::PlannedGrains;
use crate::{SceneError, readers};

/// What a grain is. A part of a mixture may give these for itself.
const KIND: &[&str] = &["name", "material", "shape", "shapes", "radius", "scale", "sieve", "log_normal"];
const SIZES: &[&str] = &["radius", "scale", "sieve", "log_normal"];
const SCATTERING: &[&str] = &["count", "mass", "packing", "rate", "mass_rate", "mixture"];
const OTHERS: &[&str] = &["region", "lattice", "file", "only", "timestep", "velocity", "rotation"];

pub(super) fn read(
    root: &Table<'_>,
    materials: &Materials<'_>,
    mut stage: Option<&mut Stage<'_>>,
    builder: &mut WorldBuilder,
    context: &mut Context<'_>,
) -> Result<Vec<PlannedGrains>, SceneError> {
    let mut planned = Vec::new();
    for entry in root.entries_of("grains")? {
        let table = entry.table(&[KIND, SCATTERING, OTHERS, &TABLE_KEYS].concat())?;
        values::name(&table)?;
        let region = table.optional("region", |field| regions::read(field, root, context.folder))?;
        let velocity = table.optional("velocity", Field::vector)?.unwrap_or(DVec3::ZERO);
        let parts = parts(&table)?;
        let names: Vec<&str> = parts.iter().map(|part| values::name(&part.0)).collect::<Result<_, _>>()?;
        let mut earlier = stage.as_mut().and_then(|stage| stage.grains(&names)).map(Vec::into_iter);
        let is_resumed = earlier.is_some();
        if let Some(rate) = table.get("rate").or(table.get("mass_rate")).filter(|_| is_resumed) {
            context.remarks.push(rate.error("pours nothing, since these grains come from simulation.start"));
        }
        let velocity = if is_resumed { DVec3::ZERO } else { velocity };
        let mut groups = Vec::new();
        for (part, share) in parts {
            let group = Group { whole: &table, part, region: region.as_ref() };
            let grains = group.read(materials, earlier.as_mut().and_then(Iterator::next), context)?;
            groups.push((grains.with_velocity(velocity), share));
            planned.push(PlannedGrains {
                name: values::name(&group.part)?.to_owned(),
                speed: velocity.length(),
            });
        }
        let added = match is_resumed {
            true => groups.into_iter().try_for_each(|(grains, _)| builder.add_grains(grains)),
            false => builder.add_mixture(groups),
        };
        added.map_err(|error| {
            let part = match error.subject() {
                Subject::Grains(name) => part_with(&entry, name, error.key()),
                _ => None,
            };
            part.as_ref().unwrap_or(&entry).blame(&error)
        })?;
    }
    Ok(planned)
}

/// The part of an entry's mixture that has this name, if it gives this key itself.
fn part_with<'a>(entry: &Field<'a>, name: &str, key: &str) -> Option<Field<'a>> {
    entry.get("mixture")?.named(name).filter(|part| part.get(key).is_some())
}

/// The table in which the group with this name has, or lacks, this key.
pub(super) fn find<'a>(root: &Table<'a>, name: &str, key: &str) -> Option<Field<'a>> {
    let has_part = |entry: &Field<'_>| part_with(entry, name, "name").is_some();
    match root.entries_of("grains").ok()?.into_iter().find(has_part) {
        Some(entry) => part_with(&entry, name, key).or(Some(entry)),
        None => root.get("grains")?.named(name),
    }
}

/// A remark for each part of a mixture whose share of a `count` is less than one grain.
pub(super) fn empty_parts(root: &Table<'_>, world: &World, stage: Option<&Stage<'_>>) -> Vec<SceneError> {
    let remark = |(group, name)| {
        world
            .supply(group)
            .filter(|supply| supply.count() == 0 && !stage.is_some_and(|it| it.has_taken(name)))?;
        let share = find(root, name, "share")?.get("share")?;
        Some(share.error("comes to no grain at all, so this part is left out"))
    };
    world.group_names().enumerate().filter_map(remark).collect()
}

/// Each part of a mixture with its share, or else the entry itself.
fn parts<'a>(table: &Table<'a>) -> Result<Vec<(Table<'a>, f64)>, SceneError> {
    let Some(mixture) = table.get("mixture") else { return Ok(vec![(table.clone(), 1.0)]) };
    let part = |part: &Field<'a>| {
        let part = part.table(&[KIND, &["share"]].concat())?;
        let share = part.require("share")?.positive()?;
        Ok((part, share))
    };
    match mixture.list()?.iter().map(part).collect::<Result<Vec<_>, _>>()? {
        parts if parts.is_empty() => Err(mixture.error("needs at least one part")),
        parts => Ok(parts),
    }
}

/// One group of grains: a whole entry, or a part of its mixture.
struct Group<'a, 'b> {
    whole: &'b Table<'a>,
    part: Table<'a>,
    region: Option<&'b Region>,
}

impl<'a> Group<'a, '_> {
    /// The table that speaks for these keys: the part if it has any of them.
    fn giving(&self, keys: &[&str]) -> &Table<'a> {
        if keys.iter().any(|key| self.part.get(key).is_some()) { &self.part } else { self.whole }
    }

    /// The `earlier` grains take the place of those described, whose keys are still checked.
    fn read(
        &self,
        materials: &Materials<'_>,
        earlier: Option<Vec<(u64, Grain)>>,
        context: &mut Context<'_>,
    ) -> Result<Grains, SceneError> {
        let (table, name) = (self.whole, values::name(&self.part)?);
        let material = materials.id(&self.giving(&["material"]).require("material")?)?;
        let shape = shape(self.giving(&["shape", "shapes", "radius"]), context)?;
        let mut grains = if let Some(file) = table.get("file") {
            table.forbid(SIZES, "cannot go with `file`, which gives each grain's size")?;
            table.forbid(
                &[SCATTERING, &["lattice"]].concat(),
                "cannot go with `file`, which lists the grains",
            )?;
            let density = materials.density(material);
            Grains::listed_in_parts(
                name,
                material,
                listed(table, &file, (shape.is_some(), density), context)?,
            )
        } else {
            table.forbid(&[&["only", "timestep"], &TABLE_KEYS[..]].concat(), "goes with `file`")?;
            if let Some(field) = table.get("lattice") {
                table.forbid(
                    SCATTERING,
                    "cannot go with `lattice`, whose sites decide how many grains there are",
                )?;
                Grains::stacked(name, material, lattice(&field)?, self.sizes(shape.is_some())?)
            } else {
                let (amount, sizes) = (amount(table)?, self.sizes(shape.is_some())?);
                let region = self.region.ok_or_else(|| table.field().error("needs a `region`"))?;
                scattering(Grains::scattered(name, material, amount, sizes, region.clone()), table)?
            }
        };
        if let Some(rotation) = table.optional("rotation", values::rotation)? {
            grains = grains.with_rotation(rotation);
        }
        if let Some(earlier) = earlier {
            grains = Grains::listed_in_parts(name, material, earlier);
        }
        if let Some(shape) = shape {
            grains = grains.with_shape(shape);
        }
        if let Some(region) = self.region {
            grains = grains.with_region(region.clone());
        }
        Ok(grains)
    }

    fn sizes(&self, has_shape: bool) -> Result<Sizes, SceneError> {
        let mut table = self.giving(SIZES);
        // A part with a shape of its own has no use for the radius of the whole.
        if table.get("radius").is_some() && has_shape {
            table = &self.part;
        }
        let range =
            |field: &Field<'_>| if field.is_list() { field.numbers() } else { Ok([field.positive()?; 2]) };
        let mut given = SIZES.iter().filter_map(|&key| Some((key, table.get(key)?)));
        match (given.next(), given.next()) {
            (Some((first, _)), Some((second, field))) => {
                Err(field.error(format!("give `{first}` or `{second}`, not both")))
            }
            (Some(("radius", field)), _) if has_shape => {
                Err(field.error("is for spheres; give a `shape` a `scale`, a `sieve` or a `log_normal`"))
            }
            (Some(("radius", field)), _) => range(&field).map(Sizes::from),
            (Some(("scale", field)), _) => {
                range(&field).map(|[least, greatest]| Sizes::scales(least, greatest))
            }
            (Some(("sieve", field)), _) => field.points().map(Sizes::sieve),
            (Some((_, field)), _) => {
                let law = field.table(&["median", "spread", "range"])?;
                let (median, spread) = (law.require("median")?.positive()?, law.require("spread")?.number()?);
                Ok(Sizes::log_normal(median, spread, law.optional("range", Field::numbers)?))
            }
            (None, _) if has_shape => Ok(Sizes::scales(1.0, 1.0)),
            (None, _) => Err(self.part.field().error("needs `radius`, `shape`, `sieve` or `log_normal`")),
        }
    }
}

/// This rank's grains of a `file`, with their places. They are given a shape or not, and a material of this density.
fn listed(
    table: &Table<'_>,
    file: &Field<'_>,
    (has_shape, density): (bool, f64),
    context: &mut Context<'_>,
) -> Result<Vec<(u64, Grain)>, SceneError> {
    let name = |only: &Field<'_>| {
        only.whole::<u64>().map(|kind| kind.to_string()).or_else(|_| only.text().map(Into::into))
    };
    let (path, only) = (values::path(file, context.folder)?, table.optional("only", name)?);
    let wanted = readers::Wanted {
        only: only.as_deref(),
        timestep: table.optional("timestep", Field::whole)?,
        format: &table_format(table, None)?,
        has_shape,
        share: readers::Share::of(context.team),
        ..Default::default()
    };
    let list = readers::read_grains(&path, wanted).map_err(|error| file.error(error.describe(&path)))?;
    let other = list.check_density(density).map_err(|error| file.error(error.describe(&path)))?;
    context.folder.remark(file, list.remarks.into_iter().chain(other));
    Ok(list.places.into_iter().zip(list.grains).collect())
}

fn shape(table: &Table<'_>, context: &Context<'_>) -> Result<Option<Shape>, SceneError> {
    if table.get("shape").is_none() && table.get("shapes").is_none() {
        return Ok(None);
    }
    let (key, field) = table.one_of(["shape", "shapes"])?;
    if key == "shape" {
        return Ok(Some(shapes::read(&field, &[], context.folder)?.0));
    }
    Shape::compound(shapes::parts(&field, context.folder)?)
        .map(Some)
        .map_err(|error| field.error(error.to_string()))
}

fn amount(table: &Table<'_>) -> Result<Amount, SceneError> {
    match ["count", "mass", "packing"].map(|key| table.get(key).is_some()) {
        [false, false, true] => Ok(Amount::fill()),
        [false, false, false] => {
            Err(table.field().error("needs `count`, `mass`, `packing`, `lattice` or `file`"))
        }
        _ => match table.one_of(["count", "mass"])? {
            ("count", count) => count.whole().map(Amount::count),
            (_, mass) => mass.positive().map(Amount::mass),
        },
    }
}

/// Gives scattered grains their packing or their rate.
fn scattering(mut grains: Grains, table: &Table<'_>) -> Result<Grains, SceneError> {
    if let Some(packing) = table.optional("packing", Field::number)? {
        grains = grains.with_packing(packing);
    }
    if table.get("rate").is_none() && table.get("mass_rate").is_none() {
        return Ok(grains);
    }
    Ok(match table.one_of(["rate", "mass_rate"])? {
        ("rate", rate) => grains.with_rate(rate.number()?),
        (_, rate) => grains.with_mass_rate(rate.number()?),
    })
}

fn lattice(field: &Field<'_>) -> Result<Lattice, SceneError> {
    let table = field.table(&["type", "gap", "corner", "counts"])?;
    let mut lattice = table.require("type")?.choice(&[
        ("cubic", Lattice::cubic()),
        ("close_packed", Lattice::close_packed()),
        ("running_bond", Lattice::running_bond()),
    ])?;
    if let Some(gap) = table.get("gap") {
        lattice = lattice.with_gap(if gap.is_list() { gap.vector()? } else { DVec3::splat(gap.number()?) });
    }
    let Some(counts) = table.get("counts") else {
        table.forbid(
            &["corner"],
            "goes with `counts`; without them the lattice starts at its region's corner",
        )?;
        return Ok(lattice);
    };
    let [x, y, z] = counts.array("whole numbers")?;
    let corner = table.optional("corner", Field::vector)?.unwrap_or(DVec3::ZERO);
    Ok(lattice.with_counts(corner, [x.whole()?, y.whole()?, z.whole()?]))
}

pub(super) fn read_sinks(
    root: &Table<'_>,
    builder: &mut WorldBuilder,
    context: &Context<'_>,
) -> Result<(), SceneError> {
    for entry in root.entries_of("sinks")? {
        let table = entry.table(&["name", "region", "recirculate"])?;
        let mut sink =
            Sink::new(values::name(&table)?, regions::read(&table.require("region")?, root, context.folder)?);
        if table.optional("recirculate", Field::boolean)? == Some(true) {
            sink = sink.recirculating();
        }
        builder.add_sink(sink).map_err(|error| entry.blame(&error))?;
    }
    Ok(())
}
