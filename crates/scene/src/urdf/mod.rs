//! Robots from URDF files.
//!
//! `xml` and `parse` read a file into links and joints, and `tree` poses them. `clusters` merges the links
//! that are fixed to each other into bodies, with shapes from `geometry`, and `assemble` joins those.

mod assemble;
mod clusters;
mod facts;
mod geometry;
mod model;
mod parse;
mod tree;
mod xml;

use std::path::{Path, PathBuf};

use conestep_multibody::{Assembly, MaterialId};

pub use self::facts::UrdfFacts;
use self::model::Model;
use crate::error::Origin;
use crate::{SceneError, readers};

/// A URDF file that has been read and checked. Its meshes are read when it is [assembled](Urdf::assemble).
///
/// ```no_run
/// use conestep_multibody::{Material, WorldBuilder};
/// use conestep_scene::{Urdf, UrdfOptions};
///
/// let mut builder = WorldBuilder::new(0.002);
/// let rubber = builder.add_material(Material::new("rubber", 1100.0, 0.8))?;
/// let options = UrdfOptions::new(rubber).with_start("*_knee", -1.5).holding();
/// let robot = Urdf::read("dog.urdf")?.assemble(&options)?;
/// builder.add_assembly("dog", robot.into_assembly())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Urdf {
    path: PathBuf,
    model: Model,
}

/// How a [`Urdf`] becomes an assembly.
#[derive(Clone, Debug)]
#[must_use]
pub struct UrdfOptions {
    material: MaterialId,
    is_fixed: bool,
    holds: bool,
    collides_with_itself: bool,
    starts: Vec<(String, f64)>,
    packages: Vec<(String, PathBuf)>,
}

/// The bodies and joints of a [`Urdf`], in the frame of its root link.
#[derive(Clone, Debug)]
pub struct Robot {
    assembly: Assembly,
    remarks: Vec<SceneError>,
    merged: Vec<[String; 2]>,
    pub(crate) mesh_files: Vec<PathBuf>,
}

impl Urdf {
    /// Reads a file.
    ///
    /// # Errors
    /// The first fault in it, with its line.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        let path = path.as_ref();
        let label = path.display().to_string();
        let text = readers::read_text(path)
            .map_err(|error| SceneError::of_whole_scene(&label, format!("cannot be read: {error}")))?;
        let model = parse::parse(&text).map_err(|error| error.in_file(&label))?;
        Ok(Self { path: path.to_owned(), model })
    }

    /// What the file holds, before any links are merged.
    pub fn facts(&self) -> UrdfFacts {
        UrdfFacts::of(&self.model)
    }

    /// The most effort that the file allows a joint, N·m or N, if it gives one above 0.
    pub fn effort_limit(&self, joint: &str) -> Option<f64> {
        self.model.joints[*self.model.joint_places.get(joint)?].effort
    }

    /// Checks one start, so that its fault can be told from those of the file. The error is a cause.
    pub(crate) fn check_start(&self, joints: &str, value: f64) -> Result<(), String> {
        tree::started(&self.model, joints, value).map(drop)
    }

    /// Makes the bodies and joints.
    ///
    /// # Errors
    /// If a start is for no joint or outside its limits, a mesh cannot be read, or a link or a joint makes no
    /// physical sense.
    pub fn assemble(&self, options: &UrdfOptions) -> Result<Robot, SceneError> {
        let label = self.path.display().to_string();
        let mut robot =
            assemble::assemble(&self.model, &self.path, options).map_err(|error| error.in_file(&label))?;
        robot.remarks = robot.remarks.into_iter().map(|remark| remark.in_file(&label)).collect();
        Ok(robot)
    }
}

impl UrdfOptions {
    /// A free robot of this material, with limp joints, whose links pass through each other.
    pub fn new(material: MaterialId) -> Self {
        let (starts, packages) = Default::default();
        Self { material, is_fixed: false, holds: false, collides_with_itself: false, starts, packages }
    }

    /// Fixes the root link in place. One that is named `world` always is.
    pub fn fixed(self) -> Self {
        Self { is_fixed: true, ..self }
    }

    /// Starts joints at this angle, rad, or travel, m, and poses their links to match. A `*` in the name stands
    /// for any text, and later starts win. The others start at 0, or at the limit that is nearest to it.
    pub fn with_start(mut self, joints: impl Into<String>, value: f64) -> Self {
        self.starts.push((joints.into(), value));
        self
    }

    /// Gives each hinge and slide a motor that holds it at its start, within the file's limits of effort and velocity.
    pub fn holding(self) -> Self {
        Self { holds: true, ..self }
    }

    /// Lets the links collide, but for those that are joined to each other or overlap at the start. A
    /// [remark](Robot::remarks) names the latter.
    pub fn self_colliding(self) -> Self {
        Self { collides_with_itself: true, ..self }
    }

    /// Says which folder `package://NAME` stands for. Otherwise it is sought around the file.
    pub fn with_package(mut self, name: impl Into<String>, folder: impl Into<PathBuf>) -> Self {
        self.packages.push((name.into(), folder.into()));
        self
    }
}

impl Robot {
    /// The bodies and joints, under their names in the file.
    pub fn assembly(&self) -> &Assembly {
        &self.assembly
    }

    /// Hands over the bodies and joints.
    pub fn into_assembly(self) -> Assembly {
        self.assembly
    }

    /// What was changed, made up or passed over, each with its line. None of them stops anything.
    pub fn remarks(&self) -> &[SceneError] {
        &self.remarks
    }

    /// Each link that is not a body of its own, with the body that it is a part of. That body has it as a
    /// [`MergedLink`](conestep_multibody::MergedLink).
    pub fn merged_links(&self) -> impl Iterator<Item = (&str, &str)> {
        self.merged.iter().map(|[link, body]| (link.as_str(), body.as_str()))
    }
}

/// An error or a remark about a line of the file.
fn at(line: usize, subject: impl Into<String>, cause: impl Into<String>) -> SceneError {
    SceneError::new(Origin::Line(line), subject, cause)
}
