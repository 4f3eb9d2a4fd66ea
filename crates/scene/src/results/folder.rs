//! The names of the result files, and how to tell them from a user's files in the same folder.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::tables::{JOINT_COLUMNS, TRACK_HEADER};
use super::{FileError, at, probes};

pub(crate) const FINAL: &str = "final.csv";
pub(super) const HISTORY: &str = "history.csv";
pub(crate) const SUMMARY: &str = "summary.json";
pub(super) const COLLECTION: &str = "frames.pvd";
pub(super) const TRACKS: &str = "track";
pub(super) const PROBES: &str = "probes";
pub(super) const FRAMES: &str = "frames";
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

/// From the results folder, with the `/` that the collection file needs on every system.
pub(super) fn frame(part: &str, number: u64) -> String {
    format!("{FRAMES}/{part}_{number:06}.vtp")
}

/// What a file is called while it is being written.
pub(crate) fn unfinished(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(UNFINISHED);
    name.into()
}

/// The files in the folder that a run has written.
pub(super) fn result_files(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut files = [FINAL, HISTORY, SUMMARY, COLLECTION, SHAPE_TABLE].map(|name| folder.join(name)).to_vec();
    files.extend([FINAL, SUMMARY].map(|name| unfinished(&folder.join(name))));
    files.retain(|path| path.symlink_metadata().is_ok());
    files.extend(entries(&folder.join(FRAMES))?.into_iter().filter(|path| is_frame(path)));
    for (subfolder, header) in [(TRACKS, TRACK_HEADER), (TRACKS, JOINT_COLUMNS), (PROBES, probes::HEADER)] {
        files.extend(entries(&folder.join(subfolder))?.into_iter().filter(|path| is_series(path, header)));
    }
    for [subfolder, extension] in [PROBLEMS, RECORDS] {
        files
            .extend(entries(&folder.join(subfolder))?.into_iter().filter(|path| is_of_step(path, extension)));
    }
    Ok(files)
}

/// Removes result files, and the subfolders that they leave empty.
pub(super) fn remove(folder: &Path, files: &[PathBuf]) -> Result<(), FileError> {
    for file in files {
        fs::remove_file(file).map_err(at(file))?;
    }
    for subfolder in [FRAMES, TRACKS, PROBES, PROBLEMS[0], RECORDS[0]].map(|name| folder.join(name)) {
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

fn is_frame(path: &Path) -> bool {
    let parts = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".vtp")?.split_once('_'));
    parts.is_some_and(|(part, number)| {
        (FRAME_PARTS.contains(&part) || part == SHAPE) && number.len() >= 6 && number.parse::<u64>().is_ok()
    })
}

fn is_of_step(path: &Path, extension: &str) -> bool {
    let parts = path.file_name().and_then(|name| name.to_str()?.strip_prefix("step_")?.split_once('.'));
    parts.is_some_and(|(number, rest)| {
        rest.trim_end_matches(UNFINISHED) == extension && number.len() >= 6 && number.parse::<u64>().is_ok()
    })
}

/// A track or a probe may have any name, so it is known by its header.
fn is_series(path: &Path, header: &str) -> bool {
    let mut start = vec![0; header.len()];
    path.extension().is_some_and(|extension| extension == "csv")
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == header.as_bytes()
}
