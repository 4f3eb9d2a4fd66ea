//! The frames for ParaView: free bodies as points, the other bodies as triangles, the parts that a scene
//! asks for besides, and the collection file that gives each frame its time.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use conestep_multibody::{BodyState, ContactForce, DVec3, World};
use serde::{Deserialize, Serialize};

use super::background::Background;
use super::folder::{self, FRAME_PARTS};
use super::pressure::{BodyPart, Pressure, PressureSums};
use super::solids::Solids;
use super::vtp::Number::{Float32, Float64, UInt32, UInt64};
use super::vtp::Section::{CellData, PointData, Points, Polys, Verts};
use super::vtp::{self, Array};
use super::{FileError, at, marks, network, write_whole};
use crate::bounds::Bounds;
use crate::schedule::time_of;
use crate::{RunError, Scene, backend};

const COLLECTION_HEADER: &str = "<?xml version=\"1.0\"?>\n\
    <VTKFile type=\"Collection\" version=\"1.0\" byte_order=\"LittleEndian\">\n<Collection>\n";
pub(super) const COLLECTION_FOOTER: &str = "</Collection>\n</VTKFile>\n";

/// What the frames hold beyond the bodies and the surfaces.
#[derive(Debug, Default)]
pub(crate) struct FrameExtras {
    /// Whether shaped grains are drawn as triangles, as named bodies are.
    pub(crate) solid_grains: bool,
    pub(crate) contacts: bool,
    /// The meshes whose pressure is written.
    pub(crate) pressure: Vec<BodyPart>,
}

impl FrameExtras {
    pub(crate) fn need_contacts(&self) -> bool {
        self.contacts || !self.pressure.is_empty()
    }
}

fn solids(scene: &Scene) -> Option<Solids> {
    let drawn_groups = if scene.plan.extras.solid_grains { usize::MAX } else { scene.plan.bodies.len() };
    Solids::new(&scene.world, drawn_groups)
}

/// For each group, the bytes that one of its bodies adds to a frame, without its contacts.
pub(crate) fn frame_bytes_per_body(scene: &Scene) -> Vec<u64> {
    let solids = solids(scene);
    let point: u64 = body_arrays(1, solids.is_some()).iter().map(Array::bytes).sum();
    let of_vtk = |group| point + solids.as_ref().map_or(0, |solids| solids.bytes(group));
    let of_dump = u64::from(scene.plan.writes_dumps) * super::dumps::BYTES_PER_BODY;
    let bytes = |group| u64::from(scene.plan.writes_frames) * of_vtk(group) + of_dump;
    (0..scene.world.group_names().len()).map(bytes).collect()
}

pub(super) struct Frames {
    files: Arc<FrameFiles>,
    pub(super) writer: Background,
    count: u64,
    /// So many of them are known to be on the disk.
    settled: u64,
    /// Around the scene at its start. Planes are drawn wide enough to lie under it.
    scene_bounds: Bounds,
    /// The last file of surfaces, and their poses in it. Frames share it for as long as nothing moves.
    surfaces: Option<(Part, Vec<SurfacePose>)>,
    has_contacts: bool,
    pressure: Option<Pressure>,
}

/// How far the frames had come at a checkpoint.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FrameMarks {
    pub(super) count: u64,
    surfaces: Option<(String, Vec<SurfacePose>)>,
    pressure: Option<PressureSums>,
}

/// The body's id, the position and the rotation.
type SurfacePose = (u64, [f64; 3], [f64; 4]);
/// The name of one part of a frame, and its file.
type Part = (&'static str, String);

/// What it takes to finish a frame, on whichever thread.
struct FrameFiles {
    folder: PathBuf,
    collection: File,
    solids: Option<Solids>,
}

/// A frame with just the parts written that need the world itself.
struct BegunFrame {
    number: u64,
    time: f64,
    surfaces: Part,
    pressure: Option<Part>,
}

impl Frames {
    pub(super) fn create(folder: &Path, scene: &Scene, scene_bounds: Bounds) -> Result<Self, FileError> {
        let path = folder.join(folder::COLLECTION);
        fs::write(&path, COLLECTION_HEADER).map_err(at(&path))?;
        Self::open(folder, scene, scene_bounds)
    }

    /// Goes on from a checkpoint, to whose marks the files have been cut back. The frames themselves may have been
    /// moved away, to make room.
    pub(super) fn resume(
        folder: &Path,
        scene: &Scene,
        bounds: Bounds,
        marks: FrameMarks,
    ) -> Result<Self, FileError> {
        let mut frames = Self::open(folder, scene, bounds)?;
        (frames.count, frames.settled) = (marks.count, marks.count);
        let surfaces = marks.surfaces.filter(|(file, _)| folder.join(file).exists());
        frames.surfaces = surfaces.map(|(file, poses)| ((FRAME_PARTS[1], file), poses));
        if let Some((pressure, sums)) = frames.pressure.as_mut().zip(marks.pressure) {
            pressure.take_up(sums);
        }
        Ok(frames)
    }

    /// Waits until the frames so far are on the disk.
    pub(super) fn mark(&mut self) -> Result<FrameMarks, RunError> {
        self.writer.wait()?;
        let folder = &self.files.folder;
        let files =
            (self.settled..self.count).flat_map(|number| FRAME_PARTS.map(|part| folder::frame(part, number)));
        marks::settle_all(files.map(|file| folder.join(file)))?;
        self.settled = self.count;
        Ok(FrameMarks {
            count: self.count,
            surfaces: self.surfaces.clone().map(|((_, file), poses)| (file, poses)),
            pressure: self.pressure.as_ref().map(Pressure::sums),
        })
    }

    /// The collection is there, without its footer.
    fn open(folder: &Path, scene: &Scene, scene_bounds: Bounds) -> Result<Self, FileError> {
        let frames = folder.join(folder::FRAMES);
        fs::create_dir_all(&frames).map_err(at(&frames))?;
        let path = folder.join(folder::COLLECTION);
        let mut collection = File::options().write(true).open(&path).map_err(at(&path))?;
        let ended = collection
            .seek(SeekFrom::End(0))
            .and_then(|_| collection.write_all(COLLECTION_FOOTER.as_bytes()));
        ended.map_err(at(&path))?;
        let (extras, solids) = (&scene.plan.extras, solids(scene));
        solids.iter().try_for_each(|solids| solids.write_table(folder))?;
        let names: Vec<&str> = scene.world.group_names().collect();
        let groups = serde_json::json!({ "names": names, "named_bodies": scene.plan.bodies.len() });
        write_whole(&frames.join(folder::GROUPS), |file| writeln!(file, "{groups}"))?;
        Ok(Self {
            files: Arc::new(FrameFiles { folder: folder.to_owned(), collection, solids }),
            writer: Background::default(),
            count: 0,
            settled: 0,
            scene_bounds,
            surfaces: None,
            has_contacts: extras.contacts,
            pressure: (!extras.pressure.is_empty()).then(|| Pressure::new(&scene.world, &extras.pressure)),
        })
    }

    pub(super) fn add_step(&mut self, world: &World) {
        if let Some(pressure) = &mut self.pressure {
            pressure.add_step(world);
        }
    }

    /// Adds a frame. From a GPU its free bodies are fetched and written in the background.
    pub(super) fn write(&mut self, world: &World) -> Result<(), RunError> {
        self.writer.wait()?;
        let [_, surfaces, .., pressure] = FRAME_PARTS;
        let (files, number) = (Arc::clone(&self.files), self.count);
        let poses: Vec<_> = world
            .surfaces()
            .map(|(id, _, pose)| (id.to_u64(), pose.position().to_array(), pose.rotation().to_array()))
            .collect();
        let surfaces = match self.surfaces.take() {
            Some((part, earlier_poses)) if earlier_poses == poses => part,
            _ => files.write_part(surfaces, number, |path| write_surfaces(path, world, self.scene_bounds))?,
        };
        self.surfaces = Some((surfaces.clone(), poses));
        let pressure = self
            .pressure
            .as_mut()
            .map(|sums| files.write_part(pressure, number, |path| sums.write(path, world)));
        let frame = BegunFrame { number, time: time_of(world), surfaces, pressure: pressure.transpose()? };
        let contacts = self.has_contacts.then(|| world.contacts());
        if backend::adapter(world).is_none() {
            files.finish(frame, || world.states(), contacts)?;
        } else {
            let (snapshot, contacts) = (world.snapshot(), contacts.map(Vec::from_iter));
            let job = move || {
                let states = snapshot.states()?;
                Ok(files.finish(frame, || states.iter().copied(), contacts.map(Vec::into_iter))?)
            };
            self.writer.start(job).map_err(at(&self.files.folder.join(folder::FRAMES)))?;
        }
        self.count += 1;
        Ok(())
    }
}

impl FrameFiles {
    fn write_part(
        &self,
        name: &'static str,
        number: u64,
        write: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<Part, FileError> {
        let file = folder::frame(name, number);
        let path = self.folder.join(&file);
        write(&path).map(|()| (name, file)).inspect_err(|_| drop(fs::remove_file(&path))).map_err(at(&path))
    }

    /// Writes the parts that grow with the number of bodies, and lists the frame. `states` gives all free bodies.
    fn finish<I: ExactSizeIterator<Item = BodyState>>(
        &self,
        BegunFrame { number, time, surfaces, pressure }: BegunFrame,
        states: impl Fn() -> I,
        contacts: Option<impl ExactSizeIterator<Item = ContactForce>>,
    ) -> Result<(), FileError> {
        let [bodies, _, solids, network, _] = FRAME_PARTS;
        let bodies =
            self.write_part(bodies, number, |path| write_bodies(path, states(), self.solids.as_ref()))?;
        let mut parts = vec![bodies, surfaces];
        if let Some(drawn) = self.solids.as_ref().filter(|solids| solids.draws_any()) {
            parts.push(self.write_part(solids, number, |path| drawn.write(path, states))?);
        }
        if let Some(contacts) = contacts {
            parts.push(self.write_part(network, number, |path| network::write(path, contacts))?);
        }
        parts.extend(pressure);
        self.list(time, &parts).map_err(at(&self.folder.join(folder::COLLECTION)))
    }

    /// Adds finished files to the collection. One write replaces the footer, so the file is always whole.
    fn list(&self, time: f64, files: &[Part]) -> io::Result<()> {
        let mut xml = String::new();
        for (part, (name, file)) in files.iter().enumerate() {
            xml += &format!(
                "<DataSet timestep=\"{time:?}\" part=\"{part}\" name=\"{name}\" file=\"{file}\"/>\n"
            );
        }
        let mut collection = &self.collection;
        let end = collection.seek(SeekFrom::End(-(COLLECTION_FOOTER.len() as i64)))?;
        collection.write_all((xml + COLLECTION_FOOTER).as_bytes()).inspect_err(|_| {
            // On a full disk the footer goes back to where it was, which takes no new room.
            let cut = collection.set_len(end + COLLECTION_FOOTER.len() as u64);
            let placed = cut.and_then(|()| collection.seek(SeekFrom::Start(end)));
            drop(placed.and_then(|_| collection.write_all(COLLECTION_FOOTER.as_bytes())));
        })
    }
}

/// Positions stay in double precision, since a scene may lie far from the origin.
fn body_arrays(bodies: u64, has_shapes: bool) -> [Array; 11] {
    [
        Array::new(Points, "position", Float64, 3, bodies),
        Array::new(PointData, "radius", Float32, 1, bodies),
        Array::new(PointData, "velocity", Float32, 3, bodies),
        Array::new(PointData, "spin", Float32, 3, bodies),
        Array::new(PointData, "group", UInt32, 1, bodies),
        Array::new(PointData, "id", UInt64, 1, bodies),
        Array::new(PointData, "shape", UInt32, 1, bodies).only_if(has_shapes),
        Array::new(PointData, "scale", Float32, 1, bodies).only_if(has_shapes),
        Array::new(PointData, "rotation", Float32, 4, bodies).only_if(has_shapes),
        Array::new(Verts, "connectivity", UInt32, 1, bodies),
        Array::new(Verts, "offsets", UInt32, 1, bodies),
    ]
}

fn write_bodies(
    path: &Path,
    states: impl ExactSizeIterator<Item = BodyState>,
    solids: Option<&Solids>,
) -> io::Result<()> {
    vtp::write(path, body_arrays(states.len() as u64, solids.is_some()), states, |buffers, point, state| {
        let [position, radius, velocity, spin, group, id, shape, scale, rotation, connectivity, offsets] =
            buffers;
        position.float64(state.position().to_array());
        radius.float32([state.radius()]);
        velocity.float32(state.velocity().to_array());
        spin.float32(state.angular_velocity().to_array());
        group.uint32(state.group() as u32);
        id.uint64(state.id().to_u64());
        if let Some((place, factor)) = solids.map(|solids| solids.glyph(&state)) {
            let [x, y, z, w] = state.rotation().to_array();
            shape.uint32(place as u32);
            scale.float32([factor]);
            rotation.float32([w, x, y, z]);
        }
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
        let owner = (id, group, shape.bounds().is_none());
        triangles.extend(own.into_iter().map(|corners| (owner, corners.map(|it| pose.transform_point(it)))));
    }
    let count = triangles.len() as u64;
    let arrays = [
        Array::new(Points, "position", Float64, 3, 3 * count),
        Array::new(CellData, "group", UInt32, 1, count),
        Array::new(CellData, "id", UInt64, 1, count),
        Array::new(CellData, "is_plane", UInt32, 1, count),
        Array::new(Polys, "connectivity", UInt32, 1, 3 * count),
        Array::new(Polys, "offsets", UInt32, 1, count),
    ];
    vtp::write(path, arrays, triangles.into_iter(), |buffers, triangle, ((id, group, is_plane), corners)| {
        let [positions, groups, ids, are_planes, connectivity, offsets] = buffers;
        for (corner, point) in corners.into_iter().zip(3 * triangle..) {
            positions.float64(corner.to_array());
            connectivity.uint32(point);
        }
        groups.uint32(group);
        ids.uint64(id.to_u64());
        are_planes.uint32(is_plane.into());
        offsets.uint32(3 * triangle + 3);
    })
}
