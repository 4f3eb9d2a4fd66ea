//! `[[bodies]]`, the `[[loads]]` on them, and the `[[exclusions]]` between them.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use conestep_multibody::{Body, DMat3, Load, MaterialId, Pose, Shape, WorldBuilder};

use super::folder::Folder;
use super::materials::Materials;
use super::{Context, Roster, shapes, values};
use crate::SceneError;
use crate::document::{Field, Table};
use crate::scene::PlannedGrains;

const KEYS: &[&str] = &[
    "name",
    "material",
    "shape",
    "shapes",
    "position",
    "rotation",
    "velocity",
    "angular_velocity",
    "mass",
    "inertia",
    "center_of_mass",
    "fixed",
    "surface_velocity",
    "anisotropy",
    "motion",
    "from",
    "until",
    "collides",
];

pub(super) fn read(
    root: &Table<'_>,
    materials: &Materials<'_>,
    roster: &mut Roster<'_>,
    builder: &mut WorldBuilder,
    context: &mut Context<'_>,
) -> Result<(), SceneError> {
    for entry in root.entries_of("bodies")? {
        let body = describe(&entry, materials, None, context)?;
        roster.add_body(body, builder).map_err(|error| entry.blame(&error))?;
    }
    Ok(())
}

/// One body. `material` is the one that it has if it names none.
pub(super) fn describe(
    entry: &Field<'_>,
    materials: &Materials<'_>,
    material: Option<MaterialId>,
    context: &mut Context<'_>,
) -> Result<Body, SceneError> {
    let table = entry.table(KEYS)?;
    let name = values::name(&table)?;
    let material = match material.filter(|_| table.get("material").is_none()) {
        Some(material) => material,
        None => materials.id(&table.require("material")?)?,
    };
    let mut body = Body::new(name, material).with_pose(values::pose(&table)?);
    body = with_shapes(body, &table, &mut context.shapes, context.folder)?;
    body = with_movement(body, &table, context)?;
    if let Some(field) = table.get("anisotropy") {
        let table = field.table(&["direction", "ratio"])?;
        body = body.with_anisotropy(table.require("direction")?.vector()?, table.require("ratio")?.number()?);
    }
    if let Some(field) = table.get("from") {
        body = body.arriving(context.time(&field, "the body never arrives")?);
    }
    if let Some(field) = table.get("until") {
        body = body.until(context.time(&field, "the body never leaves")?);
    }
    Ok(if table.optional("collides", Field::boolean)? == Some(false) { body.intangible() } else { body })
}

/// The parts that were made of each description, and whether for a free body. Bodies that are described
/// alike share their data, and a file is read and mended once for them all.
pub(super) type KnownShapes = BTreeMap<(String, bool), Vec<(Shape, Pose)>>;

fn with_shapes(
    body: Body,
    table: &Table<'_>,
    known: &mut KnownShapes,
    folder: &Folder,
) -> Result<Body, SceneError> {
    let (key, field) = table.one_of(["shape", "shapes"])?;
    let is_free = is_free(table.field())?;
    let parts = match known.entry((key.to_owned() + &field.fingerprint(), is_free)) {
        Entry::Occupied(parts) => parts.into_mut(),
        Entry::Vacant(place) => {
            let mut parts = match key {
                "shape" => vec![(shapes::read(&field, &[], folder)?.0, Pose::IDENTITY)],
                _ => shapes::parts(&field, folder)?,
            };
            if is_free && parts.len() > 1 {
                let whole = Shape::compound(parts).map_err(|error| field.error(error.to_string()))?;
                parts = vec![(whole, Pose::IDENTITY)];
            }
            place.insert(parts)
        }
    };
    Ok(parts.iter().fold(body, |body, (shape, pose)| body.with_part(shape.clone(), *pose)))
}

fn is_free(entry: &Field<'_>) -> Result<bool, SceneError> {
    Ok(!entry.get("fixed").map_or(Ok(false), |fixed| fixed.boolean())? && entry.get("motion").is_none())
}

/// The places of the meshes among the shapes of the body with this name, if it is fixed or driven.
pub(super) fn wall_meshes(root: &Table<'_>, name: &str) -> Result<Vec<usize>, SceneError> {
    let shapes = match root.get("bodies").and_then(|bodies| bodies.named(name)) {
        Some(entry) if !is_free(&entry)? => {
            entry.get("shapes").map_or(Ok(Vec::from_iter(entry.get("shape"))), |shapes| shapes.list())?
        }
        _ => Vec::new(),
    };
    Ok((0..shapes.len()).filter(|&place| shapes::is_mesh(&shapes[place])).collect())
}

/// Makes the body fixed, driven or free.
fn with_movement(mut body: Body, table: &Table<'_>, context: &mut Context<'_>) -> Result<Body, SceneError> {
    let fixed = table.optional("fixed", Field::boolean)?.unwrap_or(false);
    let motion = table.get("motion");
    if fixed || motion.is_some() {
        for field in ["mass", "inertia", "center_of_mass"].into_iter().filter_map(|key| table.get(key)) {
            context.remarks.push(field.error("has no effect on a fixed or driven body"));
        }
    }
    if let Some(field) = table.get("velocity") {
        body = body.with_velocity(field.vector()?);
    }
    if let Some(field) = table.get("angular_velocity") {
        body = body.with_angular_velocity(field.vector()?);
    }
    if let Some(field) = table.get("surface_velocity") {
        body = body.with_surface_velocity(field.vector()?);
    }
    if let Some(field) = table.get("mass") {
        body = body.with_mass(field.number()?);
    }
    if let Some(field) = table.get("inertia") {
        body = body.with_inertia_tensor(inertia(&field)?);
    }
    if let Some(field) = table.get("center_of_mass") {
        body = body.with_center_of_mass(field.vector()?);
    }
    match motion {
        Some(motion) if fixed => Err(motion.error("a fixed body cannot move; remove `fixed` or `motion`")),
        Some(motion) => {
            let motion = motion.table(&["velocity", "angular_velocity"])?;
            Ok(body
                .driven(values::signals(&motion, "velocity")?, values::signals(&motion, "angular_velocity")?))
        }
        None if fixed => Ok(body.fixed()),
        None => Ok(body),
    }
}

/// Three moments, those and the entries xy, xz and yz, or three rows.
fn inertia(field: &Field<'_>) -> Result<DMat3, SceneError> {
    match &field.list().unwrap_or_default()[..] {
        [x, y, z] if x.is_list() => Ok(DMat3::from_cols(x.vector()?, y.vector()?, z.vector()?)),
        [_, _, _] => Ok(DMat3::from_diagonal(field.vector()?)),
        [_, _, _, _, _, _] => {
            let [xx, yy, zz, xy, xz, yz] = field.numbers()?;
            Ok(DMat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz]))
        }
        _ => Err(field.expected("[xx, yy, zz], [xx, yy, zz, xy, xz, yz] or 3 rows of 3 numbers")),
    }
}

pub(super) fn read_loads(
    root: &Table<'_>,
    roster: &Roster<'_>,
    builder: &mut WorldBuilder,
) -> Result<(), SceneError> {
    for entry in root.entries_of("loads")? {
        let table = entry.table(&["body", "force", "torque"])?;
        let body = roster.body(&table.require("body")?)?;
        if table.get("force").is_none() && table.get("torque").is_none() {
            return Err(entry.error("needs `force` or `torque`"));
        }
        let load = Load::new(body.id)
            .with_force(values::signals(&table, "force")?)
            .with_torque(values::signals(&table, "torque")?);
        builder.add_load(load).map_err(|error| entry.blame(&error))?;
    }
    Ok(())
}

/// Reads `[[exclusions]]`, once all bodies and grains have been added.
pub(super) fn read_exclusions(
    root: &Table<'_>,
    roster: &Roster<'_>,
    grains: &[PlannedGrains],
    builder: &mut WorldBuilder,
) -> Result<(), SceneError> {
    let grains: BTreeSet<&str> = grains.iter().map(|group| &*group.name).collect();
    for entry in root.entries_of("exclusions")? {
        let between = entry.table(&["between"])?.require("between")?;
        let mut names = Vec::new();
        for field in between.list()? {
            let name = field.text()?;
            if !roster.has_body(name) && !grains.contains(name) {
                let hint = roster.hint(name, roster.body_names().chain(grains.iter().copied()));
                return Err(field.error(format!("no body or group of grains is named `{name}`; {hint}")));
            }
            names.push(name);
        }
        if names.len() < 2 {
            return Err(between.error("needs two names or more; a group named twice passes through itself"));
        }
        builder.add_exclusion_among(names).map_err(|error| entry.blame(&error))?;
    }
    Ok(())
}
