//! The frames in a run's folder.

use std::fs;
use std::path::{Path, PathBuf};

use conestep_math::DVec3;
use conestep_math::glam::{Quat, Vec3};

use crate::error::unreadable;
use crate::frame::{Body, Cast, Frame, Link, Wall};
use crate::mesh::Mesh;
use crate::paint::FirstHeights;
use crate::plan::{Plan, Sample};
use crate::vtp::Vtp;
use crate::{Colouring, Picture, RenderError, Style};

/// The camera, the colours' scale and the containers are settled from so many frames, spread over the run...
const SAMPLED_FRAMES: usize = 9;
/// ...or from the first, the middle and the last, if a frame's file has more bytes than this.
const LARGE_FRAME: u64 = 10_000_000;

/// The frames of a run, which may have ended, been killed, or still be going. They are read as they are needed.
#[derive(Debug)]
pub struct Recording {
    pub(crate) folder: PathBuf,
    pub(crate) cast: Cast,
    frames: Vec<Listed>,
}

/// A frame's time, s, and each of its parts' names and files.
#[derive(Debug)]
struct Listed(f64, Vec<(String, String)>);

impl Recording {
    /// Opens the folder of a run's results.
    ///
    /// # Errors
    /// If it has no `vtk` frames, or their lists are damaged.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, RenderError> {
        let folder = folder.as_ref().to_owned();
        let path = folder.join("frames.pvd");
        if !path.exists() {
            let cause = match folder.join("history.csv").exists() {
                true => "that run wrote no frames to draw; it needs output.frames = [\"vtk\"]",
                false => "it is not the folder of a run's results",
            };
            return Err(unreadable(&folder)(cause));
        }
        let mut frames: Vec<Listed> = Vec::new();
        for [time, name, file] in data_sets(&path, ["timestep", "name", "file"])? {
            let time: f64 = time.parse().map_err(unreadable(&path))?;
            match frames.last_mut().filter(|last| last.0 == time) {
                Some(last) => last.1.push((name, file)),
                None => frames.push(Listed(time, vec![(name, file)])),
            }
        }
        if frames.is_empty() {
            return Err(unreadable(&path)("it lists no frame yet"));
        }
        Ok(Self { cast: cast(&folder)?, folder, frames })
    }

    /// The time of each frame, s. There is at least one.
    pub fn times(&self) -> impl ExactSizeIterator<Item = f64> {
        self.frames.iter().map(|frame| frame.0)
    }

    /// Draws one frame, counted from 0, as it is in the film of the same style.
    ///
    /// # Errors
    /// If there is no such frame, a file is damaged, or the style does not suit the run.
    pub fn picture(&self, number: usize, style: &Style) -> Result<Picture, RenderError> {
        let frame = self.frame(number, style.shows_forces)?;
        Ok(self.plan(style)?.draw(&self.cast, &frame))
    }

    pub(crate) fn plan(&self, style: &Style) -> Result<Plan, RenderError> {
        style.check()?;
        let last = self.frames.len() - 1;
        let is_large = fs::metadata(self.path(last, "bodies")?).is_ok_and(|it| it.len() > LARGE_FRAME);
        let count = self.frames.len().min(if is_large { 3 } else { SAMPLED_FRAMES });
        let sample = |index: usize| {
            Ok(Sample::of(
                &self.cast,
                &self.frame(index * last / (count - 1).max(1), style.shows_forces)?,
                style,
            ))
        };
        let samples: Vec<Sample> = (0..count).map(sample).collect::<Result<_, RenderError>>()?;
        // With `auto` heights are shown only if nothing moves, so they need not be looked up.
        let heights = (style.colouring == Colouring::Height).then(|| self.first_heights()).transpose()?;
        Plan::new(&self.cast, &samples, heights, style)
    }

    fn first_heights(&self) -> Result<FirstHeights, RenderError> {
        let mut heights = FirstHeights::default();
        for number in 0..self.frames.len() {
            let file = Vtp::open(&self.path(number, "bodies")?)?;
            let ids = file.ids()?;
            if !heights.knows_all(&ids) {
                heights.add(ids.into_iter().zip(file.points()?).map(|(id, point)| (id, point.z)));
            }
        }
        Ok(heights)
    }

    fn path(&self, number: usize, part: &str) -> Result<PathBuf, RenderError> {
        let count = self.frames.len();
        let fault = || {
            RenderError::Request(format!("there is no frame {number}: the run has {count}, counted from 0"))
        };
        let found = self.frames.get(number).ok_or_else(fault)?.1.iter().find(|listed| listed.0 == part);
        found.map(|listed| self.folder.join(&listed.1)).ok_or_else(|| match part {
            "contacts" => RenderError::Request("force chains need a run with output.contacts = true".into()),
            _ => unreadable(&self.folder.join("frames.pvd"))(format!("frame {number} has no `{part}`")),
        })
    }

    pub(crate) fn frame(&self, number: usize, wants_links: bool) -> Result<Frame, RenderError> {
        let part = |part: &str| Vtp::open(&self.path(number, part)?);
        let links = if wants_links { links(&part("contacts")?)? } else { Vec::new() };
        let (bodies, walls) = (self.bodies(&part("bodies")?)?, walls(&part("surfaces")?)?);
        Ok(Frame { time: self.frames[number].0, bodies, walls, links })
    }

    fn bodies(&self, file: &Vtp) -> Result<Vec<Body>, RenderError> {
        let (positions, ids, groups) = (file.points()?, file.ids()?, file.wholes("group")?);
        let (radii, velocities, count) = (file.reals("radius")?, file.reals("velocity")?, positions.len());
        let (shapes, scales, rotations) = match file.has("shape") {
            true => (file.wholes("shape")?, file.reals("scale")?, file.reals("rotation")?),
            false => Default::default(),
        };
        let is_sound = [ids.len(), groups.len(), radii.len(), velocities.len() / 3] == [count; 4]
            && [scales.len(), rotations.len() / 4] == [shapes.len(); 2]
            && groups.iter().all(|&group| (group as usize) < self.cast.names.len())
            && shapes.iter().all(|&shape| (shape as usize) < self.cast.shapes.len());
        if !is_sound {
            return Err(file.fault("its arrays do not fit each other, or this run"));
        }
        let body = |index: usize| Body {
            id: ids[index],
            position: positions[index],
            rotation: rotations
                .as_chunks()
                .0
                .get(index)
                .map_or(Quat::IDENTITY, |&[w, x, y, z]| Quat::from_xyzw(x, y, z, w)),
            radius: radii[index],
            speed: Vec3::from_slice(&velocities[3 * index..]).length(),
            group: groups[index],
            shape: shapes.get(index).copied().unwrap_or(0),
            scale: scales.get(index).copied().unwrap_or(1.0),
        };
        Ok((0..count).map(body).collect())
    }
}

fn walls(file: &Vtp) -> Result<Vec<Wall>, RenderError> {
    let (triangles, groups, are_planes) = (file.triples()?, file.wholes("group")?, file.wholes("is_plane")?);
    if [groups.len(), are_planes.len()] != [triangles.len(); 2] {
        return Err(file.fault("its arrays do not fit each other"));
    }
    let (owners, mut rest) = (groups.into_iter().zip(are_planes).collect::<Vec<_>>(), &triangles[..]);
    // A plane is two triangles.
    let parts =
        owners.chunk_by(|a, b| a == b).flat_map(|own| own.chunks(if own[0].1 == 0 { own.len() } else { 2 }));
    let wall = |own: &[(u32, u32)]| {
        Wall::new(own[0].0, rest.split_off(..own.len()).unwrap_or_default(), own[0].1 != 0)
    };
    Ok(parts.map(wall).collect())
}

fn links(file: &Vtp) -> Result<Vec<Link>, RenderError> {
    let each = file.triples()?.into_iter().zip(file.reals("normal_force")?);
    Ok(each.map(|(points, force)| Link { points, force }).collect())
}

/// Some attributes of each `DataSet` in one of VTK's lists.
fn data_sets<const N: usize>(path: &Path, attributes: [&str; N]) -> Result<Vec<[String; N]>, RenderError> {
    let text = fs::read_to_string(path).map_err(unreadable(path))?;
    let list = roxmltree::Document::parse(&text).map_err(unreadable(path))?;
    let sets = list.descendants().filter(|node| node.has_tag_name("DataSet"));
    Ok(sets.map(|node| attributes.map(|name| node.attribute(name).unwrap_or_default().to_owned())).collect())
}

fn cast(folder: &Path) -> Result<Cast, RenderError> {
    let path = folder.join("frames/groups.json");
    let groups: serde_json::Value =
        serde_json::from_slice(&fs::read(&path).map_err(unreadable(&path))?).map_err(unreadable(&path))?;
    let names = serde_json::from_value(groups["names"].clone()).map_err(unreadable(&path))?;
    let named_bodies = serde_json::from_value(groups["named_bodies"].clone()).map_err(unreadable(&path))?;
    let table = folder.join("shapes.vtm");
    let files = if table.exists() { data_sets(&table, ["file"])? } else { Vec::new() };
    let shape = |[file]: [String; 1]| {
        Ok(Mesh::new(Vtp::open(&folder.join(file))?.triples()?.into_iter(), DVec3::ZERO))
    };
    Ok(Cast {
        names,
        named_bodies,
        shapes: files.into_iter().map(shape).collect::<Result<_, RenderError>>()?,
    })
}
