//! Where a scene's text comes from, and the overrides to apply to it.

use std::path::{Path, PathBuf};

use conestep_multibody::Team;

use crate::checkpoints::Identity;
use crate::document::Node;
use crate::error::suggest;
use crate::{BuiltInScene, Scene, SceneError, format, readers};

/// The text of a scene, not yet checked. It can be loaded any number of times.
#[derive(Clone, Debug)]
pub struct SceneSource {
    name: String,
    /// What messages call it: the path, or the name where there is no file.
    label: String,
    /// The folder that the scene's file paths start from. Empty for the working directory.
    folder: PathBuf,
    /// The scene's file, if it has one.
    path: Option<PathBuf>,
    text: String,
    overrides: Vec<String>,
    /// Whether a program wrote the text, so that its lines mean nothing to the user.
    is_generated: bool,
}

impl SceneSource {
    /// A scene held in memory. File paths in it start from the working directory.
    pub fn from_text(name: impl Into<String>, text: impl Into<String>) -> Self {
        let name = name.into();
        Self {
            label: name.clone(),
            name,
            folder: PathBuf::new(),
            path: None,
            text: text.into(),
            overrides: Vec::new(),
            is_generated: false,
        }
    }

    /// Reads a scene file. File paths in it start from its folder.
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        let path = path.as_ref();
        let label = path.display().to_string();
        let text = readers::read_text(path)
            .map_err(|error| SceneError::of_whole_scene(&label, format!("cannot be read: {error}")))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let folder = path.parent().map(Path::to_owned).unwrap_or_default();
        Ok(Self { label, folder, path: Some(path.to_owned()), ..Self::from_text(name, text) })
    }

    /// One of [`BuiltInScene::all`].
    ///
    /// # Errors
    /// If none has that name.
    pub fn built_in(name: &str) -> Result<Self, SceneError> {
        match BuiltInScene::all().iter().find(|scene| scene.name() == name) {
            Some(scene) => Ok(Self::from_text(name, scene.text())),
            None => Err(unknown(name, "no built-in scene has this name")),
        }
    }

    /// The file at this path if there is one, or else the built-in scene of this name.
    ///
    /// # Errors
    /// If it is neither, or the file cannot be read.
    pub fn find(path_or_name: impl AsRef<Path>) -> Result<Self, SceneError> {
        let path = path_or_name.as_ref();
        let is_bare_word = path.components().count() == 1 && path.extension().is_none();
        // A folder does not hide a built-in scene: results are often put in one of the same name.
        if !is_bare_word || (path.exists() && !path.is_dir()) {
            return Self::from_file(path);
        }
        let name = path.to_string_lossy();
        Self::built_in(&name).map_err(|_| unknown(&name, "is neither a file nor a built-in scene"))
    }

    /// Sets the folder that its file paths start from.
    #[must_use]
    pub fn with_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// Says that a program wrote the text, and nobody has seen it. Errors and warnings then give the key, and no line.
    #[must_use]
    pub fn generated(self) -> Self {
        Self { is_generated: true, ..self }
    }

    /// Sets one value, as `--set` does: `solver.tolerance=0.1`, or `grains.sand.count=5000` for the entry of
    /// a list by its name. Later overrides win. They are checked by [`Self::load`].
    #[must_use]
    pub fn with_override(mut self, assignment: impl Into<String>) -> Self {
        self.overrides.push(assignment.into());
        self
    }

    /// The built-in scene's name, or the file's without its extension.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The scene file, without the overrides.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Checks the scene, reads the files that it names, and places the grains. It writes nothing.
    ///
    /// # Errors
    /// The first fault found, including grains that do not fit their region or the available memory.
    pub fn load(&self) -> Result<Scene, SceneError> {
        let scene = self.load_across(&Team::default())?;
        Ok(scene.expect("a rank that is alone is rank 0"))
    }

    /// Collective. The same on several ranks, each of which reads the scene's files and keeps a part of the grains.
    ///
    /// Rank 0 gets the scene, and uses it like any other; it alone writes results. On the other ranks this call does
    /// their share of the work, and returns `None` once that scene's world has been dropped.
    ///
    /// # Errors
    /// As for [`Self::load`]. Rank 0 gets the fault of any rank.
    pub fn load_across(&self, team: &Team) -> Result<Option<Scene>, SceneError> {
        let of_other =
            |rank, message| SceneError::of_whole_scene(&self.label, format!("on rank {rank}: {message}"));
        let in_file = |error: SceneError| error.in_file(&self.label);
        let parse = || {
            let mut document = Node::parse(self.text.trim_start_matches('\u{feff}'))?;
            if self.is_generated {
                document.forget_lines();
            }
            self.overrides.iter().try_for_each(|assignment| document.apply_override(assignment))?;
            Ok(document)
        };
        let sum = crc32fast::hash([&self.text[..], &self.overrides.join("\n")].concat().as_bytes());
        let differs = team.first(Some(sum)) != Some(sum);
        let unlike = || SceneError::of_whole_scene(&self.label, "is not the same scene as on rank 0");
        let document =
            team.agree(if differs { Err(unlike()) } else { parse().map_err(in_file) }, of_other)?;
        let folder = format::Folder::new(&self.folder);
        let description =
            team.agree(format::describe(&document, &folder, team).map_err(in_file), of_other)?;
        let identity = Identity::of(&document, &folder, &self.label, self.path.as_deref());
        if team.size() > 1 {
            let first = team.first(Some(identity.keys())).unwrap_or_default();
            team.agree(identity.check_copies(&first), of_other)?;
        }
        let Some((world, plan, remarks)) = description.build().map_err(in_file)? else { return Ok(None) };
        Ok(Some(Scene {
            name: self.name.clone(),
            overrides: self.overrides.clone(),
            identity,
            world,
            plan,
            remarks: remarks.into_iter().map(|remark| in_file(remark).to_string()).collect(),
        }))
    }
}

fn unknown(name: &str, cause: &str) -> SceneError {
    let names = BuiltInScene::all().iter().map(BuiltInScene::name);
    SceneError::of_whole_scene(name, format!("{cause}; {}", suggest(name, names)))
}
