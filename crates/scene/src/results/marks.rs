//! How far the result files had come at a checkpoint, and the way back to there.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::dumps::Dumps;
use super::frames::{COLLECTION_FOOTER, FrameMarks, Frames};
use super::{FileError, Results, at, folder};
use crate::{Facts, RunError, Scene};

/// So many bytes before a mark show whether the file has been saved anew since, as by a spreadsheet.
const TAIL_BYTES: u64 = 256;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Marks {
    /// For each file that grows, by its path from the results' folder: its length, and the CRC-32 of its tail.
    files: BTreeMap<String, (u64, u32)>,
    frames: Option<FrameMarks>,
    dumps: Option<u64>,
}

impl Results {
    /// Sees to it that all results so far are on the disk, so that they outlast a power cut as the checkpoint does.
    pub(crate) fn mark(&mut self) -> Result<Marks, RunError> {
        let frames = self.frames.as_mut().map(Frames::mark).transpose()?;
        let (dumps, mut files) = (self.dumps.as_mut().map(Dumps::mark).transpose()?, BTreeMap::new());
        for (name, path) in self.growing(frames.is_some()) {
            let footer = if name == folder::COLLECTION { COLLECTION_FOOTER.len() } else { 0 };
            let length = settle(&path)?.saturating_sub(footer as u64);
            files.insert(name, (length, tail(&path, length).map_err(at(&path))?));
        }
        Ok(Marks { files, frames, dumps })
    }

    /// Says which file, if any, is not as it was up to its mark.
    pub(crate) fn reach(&self, marks: &Marks) -> Result<(), String> {
        let is_sound = |name: &str, path: &Path| {
            marks.files.get(name).is_some_and(|&(length, sum)| tail(path, length).is_ok_and(|now| now == sum))
        };
        let changed = self.growing(marks.frames.is_some()).find(|(name, path)| !is_sound(name, path));
        changed
            .map_or(Ok(()), |(_, path)| Err(format!("{} has since been changed or removed", path.display())))
    }

    /// Cuts the results back to the marks, which they [reach](Self::reach). The scene's world has been restored.
    pub(crate) fn take_up(&mut self, scene: &Scene, facts: &Facts, marks: Marks) -> Result<(), FileError> {
        let frames = marks.frames.as_ref().map(|frames| frames.count).or(marks.dumps).unwrap_or(0);
        for path in folder::later_files(&self.folder, scene.world.steps(), frames)? {
            fs::remove_file(&path).map_err(at(&path))?;
        }
        for (name, path) in self.growing(marks.frames.is_some()) {
            let cut = |&(length, _): &(u64, u32)| File::options().write(true).open(&path)?.set_len(length);
            marks.files.get(&name).map_or(Ok(()), cut).map_err(at(&path))?;
        }
        self.dumps = marks.dumps.map(|count| Dumps::open(&self.folder, facts.bounds, count)).transpose()?;
        self.frames =
            marks.frames.map(|it| Frames::resume(&self.folder, scene, facts.bounds, it)).transpose()?;
        Ok(())
    }

    /// Each with its name among the marks, which is the same on every system.
    fn growing(&self, has_frames: bool) -> impl Iterator<Item = (String, PathBuf)> {
        self.series()
            .chain(has_frames.then(|| self.folder.join(folder::COLLECTION)))
            .map(|path| (folder::name_within(&self.folder, &path), path))
    }
}

fn tail(path: &Path, length: u64) -> io::Result<u32> {
    let (mut file, mut bytes) = (File::open(path)?, vec![0; length.min(TAIL_BYTES) as usize]);
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
    file.read_exact(&mut bytes).map(|()| crc32fast::hash(&bytes))
}

/// Waits until a file is on the disk, and gives its length.
fn settle(path: &Path) -> Result<u64, FileError> {
    let file = File::options().write(true).open(path).map_err(at(path))?;
    file.sync_data().and_then(|()| Ok(file.metadata()?.len())).map_err(at(path))
}

/// The same for each of these files that is there.
pub(super) fn settle_all(paths: impl Iterator<Item = PathBuf>) -> Result<(), FileError> {
    paths.filter(|path| path.exists()).try_for_each(|path| settle(&path).map(drop))
}
