//! A body's `shape`, or one part of its `shapes`.

use std::collections::BTreeSet;

use conestep_multibody::{DQuat, DVec3, Pose, Shape, ShapeError, World};

use super::folder::{Folder, TABLE_KEYS, table_format};
use super::{assemblies, grains, terrain, values};
use crate::document::{Field, Table};
use crate::{SceneError, readers};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sphere,
    Box,
    Cylinder,
    Cone,
    Capsule,
    Ellipsoid,
    Hull,
    Compound,
    Clump,
    Mesh,
    Terrain,
    Plane,
    Bin,
    Revolved,
}

const TYPES: &[(&str, Kind)] = &[
    ("sphere", Kind::Sphere),
    ("box", Kind::Box),
    ("cylinder", Kind::Cylinder),
    ("cone", Kind::Cone),
    ("capsule", Kind::Capsule),
    ("ellipsoid", Kind::Ellipsoid),
    ("hull", Kind::Hull),
    ("compound", Kind::Compound),
    ("clump", Kind::Clump),
    ("mesh", Kind::Mesh),
    ("terrain", Kind::Terrain),
    ("plane", Kind::Plane),
    ("bin", Kind::Bin),
    ("revolved", Kind::Revolved),
];
const POSE_KEYS: &[&str] = &["position", "rotation"];

impl Kind {
    fn of(field: &Field<'_>) -> Result<Self, SceneError> {
        let keys = TYPES.iter().flat_map(|(_, kind)| kind.keys()).chain(POSE_KEYS);
        let keys: BTreeSet<&str> = keys.copied().collect();
        values::type_of(field, &Vec::from_iter(keys))?.choice(TYPES)
    }

    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Sphere => &["type", "radius"],
            Self::Box | Self::Bin => &["type", "size"],
            Self::Cylinder | Self::Cone | Self::Capsule => &["type", "radius", "length"],
            Self::Ellipsoid => &["type", "radii"],
            Self::Hull => &["type", "points", "file", "scale"],
            Self::Compound => &["type", "shapes"],
            Self::Mesh => &["type", "file", "scale"],
            Self::Clump => &[
                "type",
                "spheres",
                "file",
                "scale",
                "shape",
                "count",
                "fit",
                "columns",
                "decimal_mark",
                "length_unit",
            ],
            Self::Terrain => &[
                "type",
                "heights",
                "file",
                "size",
                "height_scale",
                "layout",
                "fill_gaps",
                "columns",
                "decimal_mark",
                "length_unit",
            ],
            Self::Plane => &["type"],
            Self::Revolved => &["type", "profile"],
        }
    }
}

/// Reads a shape whose table may also hold `other_keys`, and returns the table for those.
pub(super) fn read<'a>(
    field: &Field<'a>,
    other_keys: &[&str],
    folder: &Folder,
) -> Result<(Shape, Table<'a>), SceneError> {
    let kind = Kind::of(field)?;
    let table = field.table(&[kind.keys(), other_keys].concat())?;
    let number = |key| table.require(key)?.number();
    let vector = |key| table.require(key)?.vector();
    let shape = match kind {
        Kind::Sphere => Shape::sphere(number("radius")?),
        Kind::Box => Shape::cuboid(vector("size")?),
        Kind::Cylinder => Shape::cylinder(number("radius")?, number("length")?),
        Kind::Cone => Shape::cone(number("radius")?, number("length")?),
        Kind::Capsule => Shape::capsule(number("radius")?, number("length")?),
        Kind::Ellipsoid => Shape::ellipsoid(vector("radii")?),
        Kind::Hull => Shape::hull(&hull_points(&table, folder)?),
        Kind::Compound => Shape::compound(parts(&table.require("shapes")?, folder)?),
        Kind::Mesh => {
            let mesh = scaled_mesh(&table, folder)?;
            Shape::mesh(mesh.vertices, mesh.triangles)
        }
        Kind::Clump => return Ok((clump(&table, folder)?, table)),
        Kind::Terrain => terrain::read(&table, folder)?,
        Kind::Plane => Ok(Shape::plane()),
        Kind::Bin => Shape::bin(vector("size")?),
        Kind::Revolved => Shape::revolved(&table.require("profile")?.points()?),
    };
    Ok((shape.map_err(|error| refusal(&table, &error))?, table))
}

/// Whether the shape is one mesh of triangles.
pub(super) fn is_mesh(field: &Field<'_>) -> bool {
    matches!(Kind::of(field), Ok(Kind::Mesh | Kind::Terrain))
}

/// A remark for each different way in which meshes were mended.
pub(super) fn repairs(root: &Table<'_>, world: &World) -> Vec<SceneError> {
    let mut mended: Vec<(String, &str, usize)> = Vec::new();
    let free = (0..world.group_names().len()).filter_map(|group| Some((group, world.shape(group)?)));
    let walls = world.surfaces().filter_map(|(body, shape, _)| Some((world.state(body)?.group(), shape)));
    for (group, shape) in free.chain(walls) {
        let (name, repairs) = (world.group_name(group).unwrap_or_default(), shape.repairs().join(", "));
        match mended.iter_mut().find(|earlier| earlier.0 == repairs) {
            Some(earlier) => earlier.2 += 1,
            None if repairs.is_empty() => {}
            None => mended.push((repairs, name, 0)),
        }
    }
    let remark = |(repairs, name, others): (String, &str, usize)| {
        let key_of = |key| {
            let body = root.get("bodies").and_then(|bodies| bodies.named(name));
            body.or_else(|| grains::find(root, name, key))?.get(key)
        };
        let place = ["shape", "shapes"]
            .into_iter()
            .find_map(key_of)
            .or_else(|| Some(assemblies::owner(root, name)?.0));
        let also = if others > 0 { format!(" (and likewise for {others} more)") } else { String::new() };
        place.as_ref().unwrap_or(root.field()).error(format!("the mesh was mended{also}: {repairs}"))
    };
    mended.into_iter().map(remark).collect()
}

/// A remark for each body or group whose shape is from a file, has no `scale`, and is so large that the file is
/// probably in millimetres.
pub(super) fn unscaled(root: &Table<'_>, world: &World) -> Vec<SceneError> {
    /// Metres. Little that is simulated grain by grain is so wide, and most parts have more millimetres.
    const VAST: f64 = 30.0;
    fn unscaled_file<'a>(shape: &Field<'a>) -> Option<Field<'a>> {
        let is_read = matches!(Kind::of(shape), Ok(Kind::Mesh | Kind::Hull | Kind::Clump));
        let own = shape.get("file").filter(|_| is_read && shape.get("scale").is_none());
        own.or_else(|| within(shape))
    }
    fn within<'a>(owner: &Field<'a>) -> Option<Field<'a>> {
        let parts = owner.get("shapes").and_then(|parts| parts.list().ok()).unwrap_or_default();
        owner.get("shape").iter().chain(&parts).find_map(unscaled_file)
    }
    let free = (0..world.group_names().len()).filter_map(|group| Some((group, world.shape(group)?)));
    let walls = world.surfaces().filter_map(|(body, shape, _)| Some((world.state(body)?.group(), shape)));
    let remark = |(group, shape): (usize, &Shape)| {
        let width =
            shape.bounds().map(|[low, high]| (high - low).max_element()).filter(|&width| width > VAST)?;
        let name = world.group_name(group)?;
        let body = root.get("bodies").and_then(|bodies| bodies.named(name));
        // Grains that are given sizes of their own take only the form from the file.
        let is_unsized =
            |it: &Field<'_>| ["scale", "sieve", "log_normal", "file"].iter().all(|key| it.get(key).is_none());
        let file = within(&body.or_else(|| grains::find(root, name, "shape").filter(is_unsized))?)?;
        Some(file.error(format!(
            "is {width:.0} m wide; a file in millimetres needs scale = 0.001, and scale = 1 says that metres are meant"
        )))
    };
    let mut remarks: Vec<SceneError> = free.chain(walls).filter_map(remark).collect();
    remarks.dedup_by(|a, b| a.key() == b.key());
    remarks
}

/// A list of shapes, each with its pose.
pub(super) fn parts(list: &Field<'_>, folder: &Folder) -> Result<Vec<(Shape, Pose)>, SceneError> {
    let part = |field| {
        let (shape, table) = read(&field, POSE_KEYS, folder)?;
        Ok((shape, values::pose(&table)?))
    };
    list.list()?.into_iter().map(part).collect()
}

/// Places the engine's refusal at the key that it names, or else at the file that the shape came from.
fn refusal(table: &Table<'_>, error: &ShapeError) -> SceneError {
    match (table.get(error.key()), table.get("file")) {
        (Some(field), _) => field.error(error.to_string()),
        (None, Some(file)) => {
            let subject = if error.key() == "points" { "its vertices " } else { "" };
            file.error(format!("{}: {subject}{error}", file.text().unwrap_or_default()))
        }
        (None, None) => table.field().error(error.to_string()),
    }
}

fn scale(table: &Table<'_>) -> Result<f64, SceneError> {
    Ok(table.optional("scale", Field::positive)?.unwrap_or(1.0))
}

fn hull_points(table: &Table<'_>, folder: &Folder) -> Result<Vec<DVec3>, SceneError> {
    if let ("points", points) = table.one_of(["points", "file"])? {
        let scale = scale(table)?;
        return points.list()?.iter().map(|point| Ok(point.vector()? * scale)).collect();
    }
    // A file may hold vertices that no face uses, which are no part of what its author sees.
    let mesh = scaled_mesh(table, folder)?;
    let used: BTreeSet<u32> = mesh.triangles.into_iter().flatten().collect();
    Ok(used.into_iter().map(|vertex| mesh.vertices[vertex as usize]).collect())
}

/// A clump that is fitted to a `shape`, or whose spheres are listed.
fn clump(table: &Table<'_>, folder: &Folder) -> Result<Shape, SceneError> {
    let refused = |error| refusal(table, &error);
    if table.get("file").is_none() {
        table.forbid(&TABLE_KEYS, "goes with `file`")?;
    }
    if let Some(field) = table.get("shape") {
        table.forbid(
            &["spheres", "file", "scale"],
            "cannot go with `shape`, to which the spheres are fitted",
        )?;
        let (shape, inner) = read(&field, &[], folder)?;
        let count = table.require("count")?.whole()?;
        let fit = table.optional("fit", |fit| fit.choice(&[("volume", true), ("surface", false)]))?;
        let clump =
            if fit.unwrap_or(true) { shape.clump_of_volume(count) } else { shape.clump_of_surface(count) };
        return clump.map_err(|error| refusal(if error.key() == "mesh" { &inner } else { table }, &error));
    }
    table.forbid(
        &["count", "fit"],
        "goes with a `shape` to fit, as in shape = { type = \"mesh\", file = \"rock.stl\" }",
    )?;
    let ((key, field), scale) = (table.one_of(["spheres", "file"])?, scale(table)?);
    let spheres: Vec<[f64; 4]> = if key == "spheres" {
        field.list()?.iter().map(Field::numbers).collect::<Result<_, _>>()?
    } else {
        let path = values::path(&field, folder)?;
        let wanted = readers::Wanted {
            format: &table_format(table, Some("scale"))?,
            share: readers::Share::of(&Default::default()),
            ..Default::default()
        };
        let rows = readers::read_grains(&path, wanted).map_err(|error| field.error(error.describe(&path)))?;
        folder.remark(&field, rows.remarks);
        let spheres = rows.grains.iter().map(|row| Some(row.position().extend(row.radius()?).to_array()));
        spheres.collect::<Option<_>>().ok_or_else(|| field.error("has no column `radius` or `diameter`"))?
    };
    let part = |([x, y, z, radius], number): ([f64; 4], usize)| match Shape::sphere(radius * scale) {
        Ok(sphere) => Ok((sphere, Pose::new(DVec3::new(x, y, z) * scale, DQuat::IDENTITY))),
        Err(error) => Err(field.error(format!("the radius of sphere {number} {error}"))),
    };
    Shape::compound(spheres.into_iter().zip(1..).map(part).collect::<Result<_, _>>()?).map_err(refused)
}

fn scaled_mesh(table: &Table<'_>, folder: &Folder) -> Result<readers::Mesh, SceneError> {
    let file = table.require("file")?;
    let (path, scale) = (values::path(&file, folder)?, scale(table)?);
    let mut mesh = readers::read_mesh(&path).map_err(|error| file.error(error.describe(&path)))?;
    for vertex in &mut mesh.vertices {
        *vertex *= scale;
    }
    Ok(mesh)
}
