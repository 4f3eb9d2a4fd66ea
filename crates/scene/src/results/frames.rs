//! The frames for ParaView: free bodies as points, the other bodies as triangles, and the collection file
//! that gives each frame its time.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use conestep_multibody::{BodyId, DQuat, DVec3, World};

use super::folder::{self, FRAME_PARTS};
use super::vtp::Number::{Float32, Float64, UInt32, UInt64};
use super::vtp::Section::{CellData, PointData, Points, Polys, Verts};
use super::vtp::{self, Array};
use super::{FileError, at};
use crate::bounds::Bounds;

const COLLECTION_HEADER: &str = "<?xml version=\"1.0\"?>\n\
    <VTKFile type=\"Collection\" version=\"1.0\" byte_order=\"LittleEndian\">\n<Collection>\n";
const COLLECTION_FOOTER: &str = "</Collection>\n</VTKFile>\n";

pub(crate) const FRAME_BYTES_PER_BODY: u64 = {
    let (mut sum, mut arrays) = (0, body_arrays(1).as_slice());
    while let [array, rest @ ..] = arrays {
        (sum, arrays) = (sum + array.bytes(), rest);
    }
    sum
};

pub(super) struct Frames {
    folder: PathBuf,
    collection: File,
    count: u64,
    /// Around the scene at its start. Planes are drawn wide enough to lie under it.
    scene_bounds: Bounds,
    /// The last file of surfaces, and their poses in it. Frames share it for as long as nothing moves.
    surfaces: Option<(String, Vec<SurfacePose>)>,
}

type SurfacePose = (BodyId, DVec3, DQuat);

impl Frames {
    pub(super) fn create(folder: &Path, scene_bounds: Bounds) -> Result<Self, FileError> {
        let frames = folder.join(folder::FRAMES);
        fs::create_dir_all(&frames).map_err(at(&frames))?;
        let path = folder.join(folder::COLLECTION);
        let mut collection = File::create(&path).map_err(at(&path))?;
        collection
            .write_all([COLLECTION_HEADER, COLLECTION_FOOTER].concat().as_bytes())
            .map_err(at(&path))?;
        Ok(Self { folder: folder.to_owned(), collection, count: 0, scene_bounds, surfaces: None })
    }

    pub(super) fn write(&mut self, world: &World) -> Result<(), FileError> {
        let [bodies, fresh_surfaces] = FRAME_PARTS.map(|part| folder::frame(part, self.count));
        let path = self.folder.join(&bodies);
        write_bodies(&path, world).map_err(at(&path))?;

        let poses: Vec<_> =
            world.surfaces().map(|(id, _, pose)| (id, pose.position(), pose.rotation())).collect();
        let surfaces = match self.surfaces.take() {
            Some((file, earlier_poses)) if earlier_poses == poses => file,
            _ => {
                let path = self.folder.join(&fresh_surfaces);
                write_surfaces(&path, world, self.scene_bounds).map_err(at(&path))?;
                fresh_surfaces
            }
        };
        self.list(world.time(), [&bodies, &surfaces]).map_err(at(&self.folder.join(folder::COLLECTION)))?;
        self.surfaces = Some((surfaces, poses));
        self.count += 1;
        Ok(())
    }

    /// Adds finished files to the collection. One write replaces the footer, so the file is always whole.
    fn list(&mut self, time: f64, files: [&str; 2]) -> io::Result<()> {
        let mut xml = String::new();
        for (part, (name, file)) in FRAME_PARTS.into_iter().zip(files).enumerate() {
            xml += &format!(
                "<DataSet timestep=\"{time:?}\" part=\"{part}\" name=\"{name}\" file=\"{file}\"/>\n"
            );
        }
        self.collection.seek(SeekFrom::End(-(COLLECTION_FOOTER.len() as i64)))?;
        self.collection.write_all((xml + COLLECTION_FOOTER).as_bytes())
    }
}

/// Positions stay in double precision, since a scene may lie far from the origin.
const fn body_arrays(bodies: u64) -> [Array; 8] {
    [
        Array::new(Points, "position", Float64, 3, bodies),
        Array::new(PointData, "radius", Float32, 1, bodies),
        Array::new(PointData, "velocity", Float32, 3, bodies),
        Array::new(PointData, "spin", Float32, 3, bodies),
        Array::new(PointData, "group", UInt32, 1, bodies),
        Array::new(PointData, "id", UInt64, 1, bodies),
        Array::new(Verts, "connectivity", UInt32, 1, bodies),
        Array::new(Verts, "offsets", UInt32, 1, bodies),
    ]
}

fn write_bodies(path: &Path, world: &World) -> io::Result<()> {
    let states = world.states();
    vtp::write(path, body_arrays(states.len() as u64), states, |buffers, point, state| {
        let [position, radius, velocity, spin, group, id, connectivity, offsets] = buffers;
        position.float64(state.position().to_array());
        radius.float32([state.radius()]);
        velocity.float32(state.velocity().to_array());
        spin.float32(state.angular_velocity().to_array());
        group.uint32(state.group() as u32);
        id.uint64(state.id().to_u64());
        connectivity.uint32(point);
        offsets.uint32(point + 1);
    })
}

fn write_surfaces(path: &Path, world: &World, scene_bounds: Bounds) -> io::Result<()> {
    let mut triangles = Vec::new();
    for (id, shape, pose) in world.surfaces() {
        let group = world.state(id).map_or(0, |state| state.group() as u32);
        let in_plane = |corner: DVec3| (pose.rotation().inverse() * (corner - pose.position())).truncate();
        let plane_half_width =
            scene_bounds.corners().map(|corner| in_plane(corner).length()).reduce(f64::max);
        // A scene of nothing but planes has no size, so any width will do.
        let own = shape.triangles(plane_half_width.unwrap_or(1.0));
        triangles.extend(
            own.into_iter().map(|corners| (id, group, corners.map(|corner| pose.transform_point(corner)))),
        );
    }
    let count = triangles.len() as u64;
    let arrays = [
        Array::new(Points, "position", Float64, 3, 3 * count),
        Array::new(CellData, "group", UInt32, 1, count),
        Array::new(CellData, "id", UInt64, 1, count),
        Array::new(Polys, "connectivity", UInt32, 1, 3 * count),
        Array::new(Polys, "offsets", UInt32, 1, count),
    ];
    vtp::write(path, arrays, triangles.into_iter(), |buffers, triangle, (id, group, corners)| {
        let [positions, groups, ids, connectivity, offsets] = buffers;
        for (corner, point) in corners.into_iter().zip(3 * triangle..) {
            positions.float64(corner.to_array());
            connectivity.uint32(point);
        }
        groups.uint32(group);
        ids.uint64(id.to_u64());
        offsets.uint32(3 * triangle + 3);
    })
}
