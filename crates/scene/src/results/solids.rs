//! The shapes of free bodies in the frames: a table of them that is written once, and the triangles of
//! single bodies where they stand.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;

use conestep_multibody::{BodyState, DVec3, Shape, World};

use super::vtp::Number::{Float32, Float64, UInt32, UInt64};
use super::vtp::Section::{PointData, Points, Polys};
use super::vtp::{self, Array};
use super::{FileError, at, folder};

/// A shape is drawn with the first of these numbers of facets round a circle that gives it no more
/// than [`FEW_TRIANGLES`], or else with the last.
const FACETS: [u32; 3] = [24, 16, 12];
const FEW_TRIANGLES: usize = 1500;
/// A shape is compared with so many of the latest before it is drawn.
const COMPARED: usize = 32;

/// Triangles that share their corners, in a shape's own frame.
struct Drawing {
    points: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
}

pub(super) struct Solids {
    /// The different shapes. The first is a ball of unit radius.
    drawings: Vec<Drawing>,
    /// For each group.
    drawing_of: Vec<usize>,
    /// For each group, whether its bodies' triangles go into every frame.
    is_drawn: Vec<bool>,
}

impl Solids {
    /// `None` if all free bodies are plain balls. Shaped bodies of the first `drawn_groups` groups are drawn.
    pub(super) fn new(world: &World, drawn_groups: usize) -> Option<Self> {
        let shapes: Vec<Option<&Shape>> =
            (0..world.group_names().len()).map(|group| world.shape(group)).collect();
        if shapes.iter().all(Option::is_none) {
            return None;
        }
        let (mut drawings, mut known) =
            (vec![Drawing::new(&facets(&Shape::sphere(1.0).ok()?))], BTreeMap::new());
        let mut latest: Vec<(Shape, usize)> = Vec::new();
        let mut place = |shape: &Shape| {
            // A fleet of machines repeats a few shapes thousands of times.
            if let Some(like) = latest.iter().rev().take(COMPARED).find(|other| other.0.is_same(shape)) {
                return like.1;
            }
            let triangles = facets(shape);
            let key: Vec<[u64; 3]> = triangles.as_flattened().iter().map(bits).collect();
            let place = *known.entry(key).or_insert_with(|| {
                drawings.push(Drawing::new(&triangles));
                drawings.len() - 1
            });
            latest.push((shape.clone(), place));
            place
        };
        let drawing_of: Vec<usize> = shapes.iter().map(|shape| shape.map_or(0, &mut place)).collect();
        let is_drawn =
            (0..).zip(&drawing_of).map(|(group, &drawing)| drawing > 0 && group < drawn_groups).collect();
        Some(Self { drawings, drawing_of, is_drawn })
    }

    /// The body's place in the table of shapes, and the factor on that shape's size.
    pub(super) fn glyph(&self, state: &BodyState) -> (usize, f64) {
        match self.drawing_of[state.group()] {
            0 => (0, state.radius()),
            drawing => (drawing, state.scale()),
        }
    }

    pub(super) fn draws_any(&self) -> bool {
        self.is_drawn.contains(&true)
    }

    /// What a body of the group adds to each frame's triangles.
    pub(super) fn bytes(&self, group: usize) -> u64 {
        let arrays = solid_arrays(self.drawings[self.drawing_of[group]].counts());
        if self.is_drawn[group] { arrays.iter().map(Array::bytes).sum() } else { 0 }
    }

    /// Writes each shape, and the file that lists them.
    pub(super) fn write_table(&self, results: &Path) -> Result<(), FileError> {
        let mut xml = "<?xml version=\"1.0\"?>\n\
            <VTKFile type=\"vtkMultiBlockDataSet\" version=\"1.0\">\n<vtkMultiBlockDataSet>\n"
            .to_owned();
        for (index, drawing) in (0..).zip(&self.drawings) {
            let file = folder::frame(folder::SHAPE, index);
            let path = results.join(&file);
            drawing.write(&path).map_err(at(&path))?;
            xml += &format!("<DataSet index=\"{index}\" file=\"{file}\"/>\n");
        }
        let path = results.join(folder::SHAPE_TABLE);
        fs::write(&path, xml + "</vtkMultiBlockDataSet>\n</VTKFile>\n").map_err(at(&path))
    }

    /// `states` gives all free bodies, as often as it is called.
    pub(super) fn write<I: Iterator<Item = BodyState>>(
        &self,
        path: &Path,
        states: impl Fn() -> I,
    ) -> io::Result<()> {
        let drawn = || states().filter(|state| self.is_drawn[state.group()]);
        let drawing = |state: &BodyState| &self.drawings[self.drawing_of[state.group()]];
        let add = |sums: [u64; 2], counts: [u64; 2]| [sums[0] + counts[0], sums[1] + counts[1]];
        let totals = drawn().map(|state| drawing(&state).counts()).fold([0; 2], add);
        let items = drawn().scan([0; 2], |before, state| {
            Some((std::mem::replace(before, add(*before, drawing(&state).counts())), state))
        });
        vtp::write(path, solid_arrays(totals), items, |buffers, _, (before, state)| {
            let [position, velocity, group, id, connectivity, offsets] = buffers;
            for &point in &drawing(&state).points {
                let lever = state.rotation() * (point * state.scale());
                position.float64((state.position() + lever).to_array());
                velocity.float32((state.velocity() + state.angular_velocity().cross(lever)).to_array());
                group.uint32(state.group() as u32);
                id.uint64(state.id().to_u64());
            }
            drawing(&state).put_cells(before.map(|count| count as u32), connectivity, offsets);
        })
    }
}

fn solid_arrays([points, triangles]: [u64; 2]) -> [Array; 6] {
    [
        Array::new(Points, "position", Float64, 3, points),
        Array::new(PointData, "velocity", Float32, 3, points),
        Array::new(PointData, "group", UInt32, 1, points),
        Array::new(PointData, "id", UInt64, 1, points),
        Array::new(Polys, "connectivity", UInt32, 1, 3 * triangles),
        Array::new(Polys, "offsets", UInt32, 1, triangles),
    ]
}

fn bits(point: &DVec3) -> [u64; 3] {
    (point + 0.0).to_array().map(f64::to_bits)
}

fn facets(shape: &Shape) -> Vec<[DVec3; 3]> {
    let mut triangles = Vec::new();
    for round in FACETS {
        triangles = shape.facets(0.0, round);
        if triangles.len() <= FEW_TRIANGLES {
            break;
        }
    }
    triangles
}

impl Drawing {
    fn new(triangles: &[[DVec3; 3]]) -> Self {
        let (mut points, mut index_of) = (Vec::new(), BTreeMap::new());
        let mut index = |point: DVec3| {
            *index_of.entry(bits(&point)).or_insert_with(|| {
                points.push(point);
                points.len() as u32 - 1
            })
        };
        let triangles = triangles.iter().map(|corners| corners.map(&mut index)).collect();
        Self { points, triangles }
    }

    /// Of points and of triangles.
    fn counts(&self) -> [u64; 2] {
        [self.points.len() as u64, self.triangles.len() as u64]
    }

    /// Adds the triangles to a file that has this many points and triangles before them.
    fn put_cells(
        &self,
        [points, triangles]: [u32; 2],
        connectivity: &mut vtp::Buffer,
        offsets: &mut vtp::Buffer,
    ) {
        for (corners, count) in self.triangles.iter().zip(triangles + 1..) {
            corners.iter().for_each(|corner| connectivity.uint32(points + corner));
            offsets.uint32(3 * count);
        }
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        let [positions, .., connectivity, offsets] = solid_arrays(self.counts());
        vtp::write(path, [positions, connectivity, offsets], std::iter::once(()), |buffers, _, ()| {
            let [positions, connectivity, offsets] = buffers;
            self.points.iter().for_each(|point| positions.float64(point.to_array()));
            self.put_cells([0; 2], connectivity, offsets);
        })
    }
}
