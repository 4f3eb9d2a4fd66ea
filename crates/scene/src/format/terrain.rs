//! A shape of the type `terrain`.

use conestep_multibody::{DVec3, Shape, ShapeError};

use super::folder::{self, Folder, TABLE_KEYS};
use super::values;
use crate::SceneError;
use crate::document::{Field, Table};
use crate::readers::{self, Ground, Survey};

/// A `size` may differ from the file's own extent by this share, for rounding.
const ALIKE: f64 = 1e-3;
/// Ground whose heights span so many times its width has coordinates in another unit than its heights.
const STEEPEST: f64 = 100.0;

/// The inner error is the engine's, for the caller to place.
pub(super) fn read(table: &Table<'_>, folder: &Folder) -> Result<Result<Shape, ShapeError>, SceneError> {
    let size: Option<[f64; 2]> = table.optional("size", Field::numbers)?;
    let scale = table.optional("height_scale", Field::number)?.unwrap_or(1.0);
    let (key, field) = table.one_of(["heights", "file"])?;
    let ground = if key == "heights" {
        table.forbid(&[&TABLE_KEYS[..], &["layout", "fill_gaps"]].concat(), "goes with `file`")?;
        let row = |row: &Field<'_>| row.list()?.iter().map(Field::number).collect();
        Ground::Grid(field.list()?.iter().map(row).collect::<Result<_, _>>()?, None)
    } else {
        let path = values::path(&field, folder)?;
        let survey = Survey {
            format: &folder::table_format(table, Some("height_scale"))?,
            layout: table.optional("layout", |layout| layout.choice(&readers::LAYOUTS))?,
            has_size: size.is_some(),
            fills_gaps: table.optional("fill_gaps", Field::boolean)? == Some(true),
        };
        let (ground, remarks) =
            readers::read_heights(&path, survey).map_err(|it| field.error(it.describe(&path)))?;
        folder.remark(&field, remarks);
        ground
    };
    let bounds = ground.bounds();
    let (middle, own) =
        bounds.map_or_else(Default::default, |[low, high]| ((low + high).with_z(0.0) / 2.0, high - low));
    let size = match (size, bounds) {
        (Some(size), _) if size.iter().any(|&length| length <= 0.0) => {
            return Err(table.require("size")?.expected("two lengths above 0"));
        }
        (Some(size), _) => size,
        (None, None) => table.require("size")?.numbers()?,
        (None, Some(_)) if own.z * scale.abs() > STEEPEST * own.x.max(own.y) => {
            let cause = format!(
                "spans only {:.3e} by {:.3e}, as if in degrees; give its `size` in metres",
                own.x, own.y
            );
            return Err(field.error(cause));
        }
        (None, Some(_)) => [own.x, own.y],
    };
    let stretch = DVec3::new(size[0] / own.x, size[1] / own.y, scale);
    if bounds.is_some() && (stretch.with_z(1.0) - 1.0).abs().max_element() > ALIKE {
        folder.remark(
            &field,
            [format!(
                "spans {} by {} by its own coordinates, and is stretched to `size`",
                own.x as f32, own.y as f32
            )],
        );
    } else if middle.length() > ALIKE * own.x.max(own.y) && table.get("size").is_none() {
        folder.remark(
            &field,
            [format!(
                "has its middle at x = {}, y = {}, which is put at the shape's origin",
                middle.x, middle.y
            )],
        );
    }
    Ok(match ground {
        Ground::Grid(mut rows, _) => {
            rows.iter_mut().flatten().for_each(|height| *height *= scale);
            Shape::terrain(&rows, size)
        }
        Ground::Scattered(mesh) => {
            Shape::mesh(mesh.vertices.iter().map(|&it| (it - middle) * stretch).collect(), mesh.triangles)
        }
    })
}
