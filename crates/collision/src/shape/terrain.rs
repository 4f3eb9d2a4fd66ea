//! Ground from a grid of heights.

use std::sync::Arc;

use conestep_math::DVec3;

use super::enclosure::Shells;
use super::{Kind, Mesh, Shape};
use crate::ShapeError;

impl Shape {
    /// The most heights of a [terrain](Self::terrain): a grid of 5,000 by 5,000, whose mesh takes several gigabytes.
    pub const MOST_HEIGHTS: usize = 25_000_000;

    /// A [mesh](Shape::mesh) through a grid of heights, m, that spans `size` in x and y about the origin.
    /// The rows are laid out as on a map: the first is at the greatest y, and each runs towards greater x.
    ///
    /// # Errors
    /// If the size is not positive, a height is not finite, or the rows differ in length or make a grid of
    /// less than two by two.
    pub fn terrain(rows: &[impl AsRef<[f64]>], size: [f64; 2]) -> Result<Self, ShapeError> {
        let refusal = |cause: String| Err(ShapeError::new("heights", cause));
        for length in size {
            super::positive("size", length)?;
        }
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        if width < 2 || rows.len() < 2 {
            return refusal("needs at least two rows of two heights".into());
        }
        if width.saturating_mul(rows.len()) > Self::MOST_HEIGHTS {
            return refusal(format!("has more than the limit of {} heights", Self::MOST_HEIGHTS));
        }
        let mut vertices = Vec::new();
        let share = |index: usize, count: usize| index as f64 / (count - 1) as f64 - 0.5;
        for (index, row) in rows.iter().map(AsRef::as_ref).enumerate() {
            if row.len() != width {
                return refusal(format!(
                    "row {} has {} heights, but the first has {width}",
                    index + 1,
                    row.len()
                ));
            }
            if !row.iter().all(|height| height.is_finite()) {
                return refusal(format!("row {} has a height that is not finite", index + 1));
            }
            let y = -share(index, rows.len()) * size[1];
            vertices.extend(
                row.iter().enumerate().map(|(column, &z)| DVec3::new(share(column, width) * size[0], y, z)),
            );
        }
        let cells = (0..vertices.len() - width).filter(|corner| corner % width != width - 1);
        let halves = |corner: usize| {
            let [a, b, c, d] = [corner, corner + width, corner + width + 1, corner + 1];
            // The more level diagonal follows ridges and valleys, where the other would cut notches in them.
            let rise = |from: usize, to: usize| (vertices[from].z - vertices[to].z).abs();
            if rise(a, c) <= rise(b, d) { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] }
        };
        let triangles = cells.flat_map(halves).map(|corners| corners.map(|corner| corner as u32)).collect();
        let mut mesh = Mesh::new(vertices, triangles)?;
        // Ground encloses nothing, which spares welding its millions of triangles.
        mesh.shells = Box::new(Shells::none()).into();
        Ok(Self(Kind::Mesh(Arc::new(mesh))))
    }
}
