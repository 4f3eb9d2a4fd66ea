//! `[[bodies]]`, the `[[loads]]` on them, and the `[[exclusions]]` between them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::Path;

use conestep_multibody::{Body, Load, Pose, Shape, WorldBuilder};

use super::materials::Materials;
use super::output::Tracked;
use super::{Context, shapes, values};
use crate::SceneError;
use crate::document::{Field, Table};
use crate::error::suggest;
use crate::scene::PlannedBody;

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
    "fixed",
    "surface_velocity",
    "motion",
    "until",
];

pub(super) fn read(
    root: &Table<'_>,
    materials: &Materials<'_>,
    tracked: &[Tracked<'_>],
    builder: &mut WorldBuilder,
    context: &mut Context<'_>,
) -> Result<Vec<PlannedBody>, SceneError> {
    let (mut bodies, mut known_shapes) = (Vec::new(), KnownShapes::new());
    for entry in root.entries_of("bodies")? {
        let table = entry.table(KEYS)?;
        let name = values::name(&table)?;
        let mut body =
            Body::new(name, materials.id(&table.require("material")?)?).with_pose(values::pose(&table)?);
        body = with_shapes(body, &table, &mut known_shapes, context.folder)?;
        body = with_movement(body, &table, context)?;
        if let Some(field) = table.get("until") {
            let time = field.number()?;
            if time > context.duration {
                context.remarks.push(field.error("is after the end of the run, so the body never leaves"));
            }
            body = body.until(time);
        }
        let tracked = tracked.iter().any(|tracked| tracked.name == name);
        if tracked {
            body = body.tracked();
        }
        let id = builder.add_body(body).map_err(|error| entry.blame(&error))?;
        bodies.push(PlannedBody { name: name.to_owned(), id, tracked });
    }
    Ok(bodies)
}

/// The parts that were made of each description, and whether for a free body. Bodies that are described
/// alike share their data, and a file is read and mended once for them all.
type KnownShapes = BTreeMap<(String, bool), Vec<(Shape, Pose)>>;

fn with_shapes(
    body: Body,
    table: &Table<'_>,
    known: &mut KnownShapes,
    scene_folder: &Path,
) -> Result<Body, SceneError> {
    let (key, field) = table.one_of(["shape", "shapes"])?;
    let is_free = is_free(table.field())?;
    let parts = match known.entry((key.to_owned() + &field.fingerprint(), is_free)) {
        Entry::Occupied(parts) => parts.into_mut(),
        Entry::Vacant(place) => {
            let mut parts = match key {
                "shape" => vec![(shapes::read(&field, &[], scene_folder)?.0, Pose::IDENTITY)],
                _ => shapes::parts(&field, scene_folder)?,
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
        let unused = ["mass", "inertia"].into_iter().filter_map(|key| table.get(key));
        context.remarks.extend(unused.map(|field| field.error("has no effect on a fixed or driven body")));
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
        body = body.with_inertia(field.vector()?);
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

/// The body that the field names.
pub(super) fn find<'b>(
    root: &Table<'_>,
    field: &Field<'_>,
    bodies: &'b [PlannedBody],
) -> Result<&'b PlannedBody, SceneError> {
    let name = field.text()?;
    bodies.iter().find(|body| body.name == name).ok_or_else(|| {
        if root.get("grains").is_some_and(|grains| grains.named(name).is_some()) {
            return field
                .error(format!("`{name}` is a group of grains, but one of the [[bodies]] is needed"));
        }
        field.error(format!(
            "no body is named `{name}`; {}",
            suggest(name, bodies.iter().map(|body| &*body.name))
        ))
    })
}

pub(super) fn read_loads(
    root: &Table<'_>,
    bodies: &[PlannedBody],
    builder: &mut WorldBuilder,
) -> Result<(), SceneError> {
    for entry in root.entries_of("loads")? {
        let table = entry.table(&["body", "force", "torque"])?;
        let body = find(root, &table.require("body")?, bodies)?;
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
pub(super) fn read_exclusions(root: &Table<'_>, builder: &mut WorldBuilder) -> Result<(), SceneError> {
    let groups = [root.entries_of("bodies")?, root.entries_of("grains")?].concat();
    let known: Vec<&str> = groups.iter().filter_map(|group| group.get("name")?.text().ok()).collect();
    for entry in root.entries_of("exclusions")? {
        let between = entry.table(&["between"])?.require("between")?;
        let mut names = Vec::new();
        for field in between.list()? {
            let name = field.text()?;
            if !known.contains(&name) {
                let hint = suggest(name, known.iter().copied());
                return Err(field.error(format!("no body or group of grains is named `{name}`; {hint}")));
            }
            names.push(name);
        }
        if names.len() < 2 {
            return Err(between.error("needs two names or more; a group named twice passes through itself"));
        }
        for (place, first) in names.iter().enumerate() {
            for second in &names[place + 1..] {
                builder.add_exclusion(first, second).map_err(|error| entry.blame(&error))?;
            }
        }
    }
    Ok(())
}
