//! What a scene says, key by key, so that a run is resumed only with the scene that it began with.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use crate::document::{Field, Node, excerpt};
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
}

impl Identity {
    /// Of a document that has been checked. Its file paths start from `folder`.
    pub(crate) fn of(document: &Node, folder: &Path, label: &str) -> Self {
        let mut leaves = Vec::new();
        Field::root(document).visit_leaves(&mut |field, mut value| {
            let place = field.error("");
            let is_file =
                place.key().and_then(|key| key.rsplit('.').next()).is_some_and(|it| FILE_KEYS.contains(&it));
            if let Some(path) = field.text().ok().filter(|_| is_file).map(|text| folder.join(text)) {
                let path = if path.is_dir() { path.join(results::FINAL) } else { path };
                value.extend(checksum(&path).map(|sum| format!("{CONTENTS}{sum:08x}")));
            }
            leaves.push((place, value));
        });
        Self { label: label.into(), leaves }
    }

    pub(crate) fn keys(&self) -> Keys {
        self.leaves
            .iter()
            .map(|(place, value)| (place.key().unwrap_or_default().into(), value.clone()))
            .collect()
    }

    /// Names the first key that differs from an earlier scene's. Only the duration may, by growing.
    pub(crate) fn check(&self, earlier: &Keys) -> Result<(), SceneError> {
        let refuse = |place: &SceneError, cause: String| {
            let cause =
                format!("{cause}; a run can be resumed only with the same scene, or a longer duration");
            Err(place.clone().with_cause(cause).in_file(&self.label))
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
