//! What a scene says, key by key, so that a run is resumed only with the scene that it began with.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use crate::document::{Field, Node, excerpt};
use crate::format::Folder;
use crate::{SceneError, results};

const DURATION: &str = "simulation.duration";
/// The keys whose values are files, or folders of results.
const FILE_KEYS: [&str; 2] = ["file", "start"];

/// Each dotted key with its value, as stored beside the checkpoints and in them.
pub(crate) type Keys = BTreeMap<String, String>;

#[derive(Debug)]
pub(crate) struct Identity {
    /// What messages call the scene.
    label: String,
    /// In the order written: an error with no cause yet at each key, and the value.
    leaves: Vec<(SceneError, String)>,
    /// Every file that was read, at the key that leads to it.
    pub(crate) inputs: Vec<(SceneError, PathBuf)>,
    /// For each mesh of a robot: its place among the inputs, a key of its own, and its checksum.
    meshes: Vec<(usize, String, String)>,
}

impl Identity {
    /// Of a document that has been read through `folder`, from the file at `path` if it has one.
    pub(crate) fn of(document: &Node, folder: &Folder, label: &str, path: Option<&Path>) -> Self {
        let (mut leaves, mut meshes) = (Vec::new(), Vec::new());
        let mut inputs = Vec::from_iter(path.map(|path| (SceneError::at_key(""), path.to_owned())));
        Field::root(document).visit_leaves(&mut |field, mut value| {
            let place = field.error("");
            let is_file =
                place.key().and_then(|key| key.rsplit('.').next()).is_some_and(|it| FILE_KEYS.contains(&it));
            if let Some(path) = field.text().ok().filter(|_| is_file).map(|text| folder.join(text)) {
                let path = if path.is_dir() { path.join(results::FINAL) } else { path };
                value.extend(checksum(&path).map(|sum| format!("{CONTENTS}{sum:08x}")));
                inputs.push((place.clone(), path));
            }
            leaves.push((place, value));
        });
        for (place, path) in folder.take_meshes() {
            let key = format!("{}, mesh {}", place.key().unwrap_or_default(), meshes.len() + 1);
            meshes.extend(checksum(&path).map(|sum| (inputs.len(), key, format!("{sum:08x}"))));
            inputs.push((place, path));
        }
        Self { label: label.into(), leaves, inputs, meshes }
    }

    pub(crate) fn keys(&self) -> Keys {
        self.leaves
            .iter()
            .map(|(place, value)| (place.key().unwrap_or_default().into(), value.clone()))
            .chain(self.meshes.iter().map(|(_, key, sum)| (key.clone(), sum.clone())))
            .collect()
    }

    /// An error at one of its keys.
    pub(crate) fn error(&self, place: &SceneError, cause: String) -> SceneError {
        place.clone().with_cause(cause).in_file(&self.label)
    }

    /// Names the first file that differs from its copy on another rank, which has the same scene.
    pub(crate) fn check_copies(&self, other: &Keys) -> Result<(), SceneError> {
        let leaves = self.leaves.iter().map(|(place, value)| (place, place.key().unwrap_or_default(), value));
        let meshes = self.meshes.iter().map(|(input, key, sum)| (&self.inputs[*input].0, &**key, sum));
        let differing = leaves
            .filter(|it| it.2.contains(CONTENTS))
            .chain(meshes)
            .find(|&(_, key, value)| other.get(key) != Some(value));
        differing.map_or(Ok(()), |it| {
            Err(self.error(it.0, "leads to a file that is not the same as on rank 0".into()))
        })
    }

    /// Names the first key that differs from an earlier scene's. Only the duration may, by growing.
    pub(crate) fn check(&self, earlier: &Keys) -> Result<(), SceneError> {
        let refuse = |place: &SceneError, cause: String| {
            let cause =
                format!("{cause}; a run can be resumed only with the same scene, or a longer duration");
            Err(self.error(place, cause))
        };
        let short = |value: &str| excerpt(value.split(CONTENTS).next().unwrap_or_default());
        for (place, value) in &self.leaves {
            let key = place.key().unwrap_or_default();
            let is_longer = |old: &str| key == DURATION && value.parse::<f64>().ok() > old.parse().ok();
            match earlier.get(key) {
                Some(old) if old == value || is_longer(old) => {}
                Some(old) if short(old) != short(value) => {
                    return refuse(place, format!("is {}, but was {}", short(value), short(old)));
                }
                Some(old) if old.contains(CONTENTS) => {
                    return refuse(place, "names a file that has changed".into());
                }
                Some(_) => return refuse(place, "has changed".into()),
                None => return refuse(place, "is new".into()),
            }
        }
        // Checkpoints of format 1 have no sums of meshes.
        if let Some(&(input, ..)) =
            self.meshes.iter().find(|(_, key, sum)| earlier.get(key).is_some_and(|old| old != sum))
        {
            let (place, path) = &self.inputs[input];
            return refuse(place, format!("names the mesh {}, which has changed", path.display()));
        }
        let own = self.keys();
        match earlier.iter().find(|(key, _)| !own.contains_key(*key)) {
            Some((key, old)) => refuse(&SceneError::at_key(key), format!("is gone, but was {}", short(old))),
            None => Ok(()),
        }
    }
}

/// Stands between a file's path and the checksum of what it holds.
const CONTENTS: &str = ", with the CRC-32 ";

fn checksum(path: &Path) -> io::Result<u32> {
    // A pipe has been read already, and would never end.
    if !path.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let (mut file, mut sum) =
        (BufReader::with_capacity(1 << 16, File::open(path)?), crc32fast::Hasher::new());
    loop {
        let bytes = file.fill_buf()?;
        let count = bytes.len();
        if count == 0 {
            return Ok(sum.finalize());
        }
        sum.update(bytes);
        file.consume(count);
    }
}
