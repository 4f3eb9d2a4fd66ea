//! A body's `shape`, or one part of its `shapes`.

use std::path::Path;

use conestep_multibody::{Shape, ShapeError};

use super::values;
use crate::document::{Field, Table};
use crate::{SceneError, readers};

/// Shapes of the format that the engine cannot collide.
const UNSUPPORTED: [&str; 6] = ["box", "cylinder", "cone", "capsule", "ellipsoid", "hull"];
const KEYS_OF_ANY_TYPE: &[&str] =
    &["type", "radius", "size", "profile", "file", "scale", "position", "rotation"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sphere,
    Plane,
    Bin,
    Revolved,
    Mesh,
}

impl Kind {
    fn of(field: &Field<'_>) -> Result<Self, SceneError> {
        let kind = values::type_of(field, KEYS_OF_ANY_TYPE)?;
        let word = kind.text()?;
        if UNSUPPORTED.contains(&word) {
            return Err(kind.unsupported(format_args!("the shape `{word}`")));
        }
        kind.choice(&[
            ("sphere", Self::Sphere),
            ("plane", Self::Plane),
            ("bin", Self::Bin),
            ("revolved", Self::Revolved),
            ("mesh", Self::Mesh),
        ])
    }

    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Sphere => &["type", "radius"],
            Self::Plane => &["type"],
            Self::Bin => &["type", "size"],
            Self::Revolved => &["type", "profile"],
            Self::Mesh => &["type", "file", "scale"],
        }
    }
}

/// Reads a shape whose table may also hold `other_keys`, and returns the table for those.
pub(super) fn read<'a>(
    field: &Field<'a>,
    other_keys: &[&str],
    scene_folder: &Path,
) -> Result<(Shape, Table<'a>), SceneError> {
    let kind = Kind::of(field)?;
    let table = field.table(&[kind.keys(), other_keys].concat())?;
    let refused =
        |error: ShapeError| table.get(error.key()).as_ref().unwrap_or(field).error(error.to_string());
    let shape = match kind {
        Kind::Sphere => Shape::sphere(table.require("radius")?.number()?).map_err(refused)?,
        Kind::Plane => Shape::plane(),
        Kind::Bin => Shape::bin(table.require("size")?.vector()?).map_err(refused)?,
        Kind::Revolved => Shape::revolved(&table.require("profile")?.points()?).map_err(refused)?,
        Kind::Mesh => mesh(&table, scene_folder)?,
    };
    Ok((shape, table))
}

/// The `radius` of the `shape` of grains, which can only be a sphere.
pub(super) fn grain_radius<'a>(field: &Field<'a>) -> Result<Field<'a>, SceneError> {
    match Kind::of(field)? {
        Kind::Sphere => field.table(Kind::Sphere.keys())?.require("radius"),
        _ => Err(field.unsupported("a grain that is not a sphere")),
    }
}

fn mesh(table: &Table<'_>, scene_folder: &Path) -> Result<Shape, SceneError> {
    let file = table.require("file")?;
    let path = values::path(&file, scene_folder)?;
    let scale = table.optional("scale", Field::positive)?.unwrap_or(1.0);
    let mut mesh = readers::read_mesh(&path).map_err(|error| file.error(error.describe(&path)))?;
    for vertex in &mut mesh.vertices {
        *vertex *= scale;
    }
    Shape::mesh(mesh.vertices, mesh.triangles)
        .map_err(|error| file.error(format!("{}: {error}", path.display())))
}
