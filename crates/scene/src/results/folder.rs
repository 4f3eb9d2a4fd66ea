//! The names of the result files, and how to tell them from a user's files in the same folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::tables::{JOINT_COLUMNS, TRACK_HEADER};
use super::{FileError, at, probes};

pub(crate) const FINAL: &str = "final.csv";
pub(super) const HISTORY: &str = "history.csv";
pub(crate) const SUMMARY: &str = "summary.json";
/// The files that appear when a run ends.
const AT_THE_END: [&str; 3] = [FINAL, SUMMARY, "report.html"];
pub(super) const COLLECTION: &str = "frames.pvd";
pub(super) const TRACKS: &str = "track";
pub(super) const PROBES: &str = "probes";
pub(super) const FRAMES: &str = "frames";
pub(crate) const CHECKPOINTS: &str = "checkpoints";
const CHECKPOINT: &str = "checkpoint";
/// In their folder, until there is one.
pub(crate) const SCENE_KEYS: &str = "scene.json";
pub(super) const LOCK: &str = ".conestep-lock";
/// The tracks and probes that the run writes, as a JSON list of paths from the folder. A user's copy of one looks the same.
pub(super) const SERIES_LIST: &str = ".conestep-series";
/// Among the frames: what their numbers for groups stand for.
pub(super) const GROUPS: &str = "groups.json";
pub(super) const SHAPE_TABLE: &str = "shapes.vtm";
/// The subfolders with a file for each chosen step, and those files' extension.
pub(super) const PROBLEMS: [&str; 2] = ["fclib", "hdf5"];
pub(super) const RECORDS: [&str; 2] = ["convergence", "csv"];
/// The parts of a frame, which begin the names of their files.
pub(super) const FRAME_PARTS: [&str; 5] = ["bodies", "surfaces", "solids", "contacts", "pressure"];
/// Begins the names of the files that the table of shapes lists.
pub(super) const SHAPE: &str = "shape";
const UNFINISHED: &str = ".unfinished";

pub(super) fn track(folder: &Path, name: &str) -> PathBuf {
    folder.join(TRACKS).join(format!("{name}.csv"))
}

pub(super) fn probe(folder: &Path, name: &str) -> PathBuf {
    folder.join(PROBES).join(format!("{name}.csv"))
}

pub(super) fn of_step(folder: &Path, [subfolder, extension]: [&str; 2], step: u64) -> PathBuf {
    folder.join(subfolder).join(format!("step_{step:06}.{extension}"))
}

/// In the folder of checkpoints.
pub(crate) fn checkpoint(folder: &Path, step: u64) -> PathBuf {
    of_step(folder, ["", CHECKPOINT], step)
}

/// The finished ones in that folder with their steps, the latest first.
pub(crate) fn checkpoints(folder: &Path) -> Result<Vec<(u64, PathBuf)>, FileError> {
    let finished =
        entries(folder)?.into_iter().filter(|path| path.extension().is_some_and(|it| it == CHECKPOINT));
    let mut found: Vec<_> = finished.filter_map(|path| Some((step_of(&path, CHECKPOINT)?, path))).collect();
    found.sort_by(|a, b| b.cmp(a));
    Ok(found)
}

/// From the results folder, with the `/` that the collection file needs on every system.
pub(super) fn frame(part: &str, number: u64) -> String {
    format!("{FRAMES}/{part}_{number:06}.vtp")
}

/// The same for a frame as a dump.
pub(super) fn dump(number: u64) -> String {
    format!("{FRAMES}/bodies_{number:06}.dump")
}

/// What a file is called while it is being written.
pub(crate) fn unfinished(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(UNFINISHED);
    name.into()
}

/// A file's path from the folder, which is the same on every system.
pub(super) fn name_within(folder: &Path, path: &Path) -> String {
    path.strip_prefix(folder).unwrap_or(path).to_string_lossy().replace('\\', "/")
}

/// The files in the folder that a run has written. One that has left no list of its series is taken to have the `expected`.
pub(super) fn result_files(folder: &Path, expected: BTreeSet<String>) -> Result<Vec<PathBuf>, FileError> {
    let keys = folder.join(CHECKPOINTS).join(SCENE_KEYS);
    let mut files = [HISTORY, COLLECTION, SHAPE_TABLE, SERIES_LIST].map(|name| folder.join(name)).to_vec();
    files.extend([unfinished(&keys), keys, folder.join(FRAMES).join(GROUPS)]);
    files.retain(|path| path.symlink_metadata().is_ok());
    files.extend(later_files(folder, 0, 0)?);
    files.extend(
        entries(&folder.join(FRAMES))?.into_iter().filter(|path| number_of(path, &[SHAPE]).is_some()),
    );
    let listed = fs::read(folder.join(SERIES_LIST)).ok().and_then(|list| serde_json::from_slice(&list).ok());
    let series = listed.unwrap_or(expected);
    for (subfolder, header) in [(TRACKS, TRACK_HEADER), (TRACKS, JOINT_COLUMNS), (PROBES, probes::HEADER)] {
        let is_own =
            |path: &PathBuf| series.contains(&name_within(folder, path)) && starts_with(path, header);
        files.extend(entries(&folder.join(subfolder))?.into_iter().filter(is_own));
    }
    Ok(files)
}

/// Whether it is all that a run leaves which is killed as it writes its very first file.
pub(super) fn is_first_trace(path: &Path) -> bool {
    path.ends_with(unfinished(&Path::new(CHECKPOINTS).join(SCENE_KEYS)))
}

/// Whether one of the [`result_files`] is more than a namesake. Anyone may call a file `summary.json`.
pub(super) fn is_surely_a_result(path: &Path) -> bool {
    const MARKS: [(&str, &str); 5] = [
        (FINAL, "qw"),
        (HISTORY, "max_overlap"),
        (SUMMARY, "result_format"),
        ("report.html", "conestep"),
        (COLLECTION, "frames/"),
    ];
    let Some((_, mark)) = MARKS.iter().find(|it| path.ends_with(it.0)) else { return true };
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut start)).is_ok()
        && (start.is_empty() || String::from_utf8_lossy(&start).contains(mark))
}

/// Those of them that are begun only after so many steps and so many frames.
pub(super) fn later_files(folder: &Path, steps: u64, frames: u64) -> Result<Vec<PathBuf>, FileError> {
    let mut files = AT_THE_END.map(|name| folder.join(name)).to_vec();
    files.extend(AT_THE_END.map(|name| unfinished(&folder.join(name))));
    files.retain(|path| path.symlink_metadata().is_ok());
    let is_later_frame =
        |path: &PathBuf| number_of(path, &FRAME_PARTS).is_some_and(|number| number >= frames);
    files.extend(entries(&folder.join(FRAMES))?.into_iter().filter(is_later_frame));
    for [subfolder, extension] in [PROBLEMS, RECORDS, [CHECKPOINTS, CHECKPOINT]] {
        let is_later = |path: &PathBuf| step_of(path, extension).is_some_and(|step| step > steps);
        files.extend(entries(&folder.join(subfolder))?.into_iter().filter(is_later));
    }
    Ok(files)
}

/// Removes result files, and the subfolders that they leave empty.
pub(super) fn remove(folder: &Path, files: &[PathBuf]) -> Result<(), FileError> {
    for file in files {
        fs::remove_file(file).map_err(at(file))?;
    }
    for subfolder in
        [FRAMES, TRACKS, PROBES, PROBLEMS[0], RECORDS[0], CHECKPOINTS].map(|name| folder.join(name))
    {
        let was_used = files.iter().any(|file| file.starts_with(&subfolder));
        if was_used && !subfolder.is_symlink() && entries(&subfolder)?.is_empty() {
            fs::remove_dir(&subfolder).map_err(at(&subfolder))?;
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        listing => {
            listing.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()).map_err(at(folder))
        }
    }
}

/// The number of a file in the frames' folder, if it is of one of these parts.
fn number_of(path: &Path, parts: &[&str]) -> Option<u64> {
    let name = path.file_name()?.to_str()?.trim_end_matches(UNFINISHED);
    let (part, number) = name.strip_suffix(".vtp").or(name.strip_suffix(".dump"))?.split_once('_')?;
    number.parse().ok().filter(|_| parts.contains(&part) && number.len() >= 6)
}

fn step_of(path: &Path, extension: &str) -> Option<u64> {
    let (number, rest) = path.file_name()?.to_str()?.strip_prefix("step_")?.split_once('.')?;
    number.parse().ok().filter(|_| rest.trim_end_matches(UNFINISHED) == extension && number.len() >= 6)
}

fn starts_with(path: &Path, header: &str) -> bool {
    let mut start = vec![0; header.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == header.as_bytes()
}
