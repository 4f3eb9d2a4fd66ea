//! A run's checkpoints: when they are written, and which one a run resumes from.
//!
//! Each is a world's [`Checkpoint`] whose note is a [`Note`], as JSON. It is on the disk, with all the results that
//! it counts on, before it gets its name. The two latest are kept.

mod identity;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use conestep_multibody::{Checkpoint, CheckpointError, World};
use serde::{Deserialize, Serialize};

pub(crate) use self::identity::Identity;
use self::identity::Keys;
use crate::results::{FileError, LastSolve, Marks, Results, at, folder, write_whole};
use crate::schedule::{Interval, time_of};
use crate::summary::Tally;
use crate::{RunError, Scene};

const CLOCK_INTERVAL: Duration = Duration::from_secs(600);
const KEPT: usize = 2;

/// When a scene wants checkpoints, besides at its end.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pace {
    /// Not even then.
    Never,
    ByClock,
    Every(Interval),
}

/// What a run must know besides its world. A key that is added later needs a default.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    pub(crate) scene: Keys,
    /// Between rows. A longer duration would change its default.
    pub(crate) rows: Interval,
    /// Whether the present state has its row.
    pub(crate) has_row: bool,
    pub(crate) last_solve: LastSolve,
    pub(crate) tally: Tally,
    pub(crate) marks: Marks,
    pub(crate) observer: Vec<u8>,
    /// Whether the controller has been called for the coming step.
    #[serde(default)]
    pub(crate) is_controlled: bool,
}

/// What `--resume` has found in the folder.
pub(crate) enum Found {
    /// No results.
    Nothing,
    /// The results of this scene, from a run that ended before its first checkpoint.
    OnlyTheStart,
    /// The world has been given its state.
    Checkpoint(Box<Note>),
}

pub(crate) struct Checkpoints {
    folder: PathBuf,
    pace: Pace,
    pub(crate) keys: Keys,
    /// The steps of the last one, or of the start, and when it was written.
    last: (u64, Instant),
}

impl Checkpoints {
    pub(crate) fn new(results: &Path, scene: &Scene) -> Self {
        let (folder, pace, keys) =
            (results.join(folder::CHECKPOINTS), scene.plan.checkpoints, scene.identity.keys());
        Self { folder, pace, keys, last: (scene.world.steps(), Instant::now()) }
    }

    /// Comes before any result is written or removed. Until there is a checkpoint, a file of the scene's keys tells that
    /// the run is young enough to be started anew. Returns its path, unless the scene wants no checkpoints.
    pub(crate) fn announce(&self) -> Result<Option<PathBuf>, FileError> {
        if matches!(self.pace, Pace::Never) {
            return Ok(None);
        }
        let path = self.folder.join(folder::SCENE_KEYS);
        fs::create_dir_all(&self.folder).map_err(at(&self.folder))?;
        write_whole(&path, |file| {
            serde_json::to_writer_pretty(&mut *file, &self.keys)?;
            file.write_all(b"\n")
        })?;
        Ok(Some(path))
    }

    /// Whether one is to be written after so many steps, which may be the run's last.
    pub(crate) fn is_due(&self, steps: u64, is_last: bool) -> bool {
        steps > self.last.0
            && match self.pace {
                Pace::Never => false,
                Pace::ByClock => is_last || self.last.1.elapsed() >= CLOCK_INTERVAL,
                Pace::Every(interval) => is_last || interval.ends_with(steps),
            }
    }

    /// If that fails, the earlier ones are as they were.
    pub(crate) fn write(&mut self, world: &World, note: &Note) -> Result<(), RunError> {
        let path = folder::checkpoint(&self.folder, world.steps());
        let mut failure = None;
        let written = write_whole(&path, |file| {
            match world.save(&serde_json::to_vec(note)?, &mut *file) {
                Ok(()) => {}
                Err(CheckpointError::Write(error)) => return Err(error),
                Err(error) => return Err(io::Error::other(failure.insert(error).to_string())),
            }
            file.get_ref().sync_all()
        });
        #[cfg(feature = "gpu")]
        if let Some(CheckpointError::Gpu(error)) = failure {
            return Err(RunError::Step(error.into()));
        }
        written?;
        // The new name must be on the disk before an old one goes. Not every system can open a folder to ask for that.
        drop(File::open(&self.folder).and_then(|folder| folder.sync_all()));
        let keys = Some(self.folder.join(folder::SCENE_KEYS)).filter(|path| path.exists());
        for old in folder::checkpoints(&self.folder)?.into_iter().skip(KEPT).map(|it| it.1).chain(keys) {
            fs::remove_file(&old).map_err(at(&old))?;
        }
        self.last = (world.steps(), Instant::now());
        Ok(())
    }
}

/// Gives the scene's world the state of the latest checkpoint that is sound. Nothing on the disk is changed. Each that
/// is passed over adds a warning.
pub(crate) fn find(
    scene: &mut Scene,
    results: &Results,
    warnings: &mut Vec<String>,
) -> Result<Found, RunError> {
    let folder = results.folder().join(folder::CHECKPOINTS);
    let refuse = |cause: String| Err(RunError::CannotResume { folder: results.folder().into(), cause });
    let mut faults = Vec::new();
    for (_, path) in folder::checkpoints(&folder).map_err(FileError::before_the_run)? {
        match restore(&path, scene, results) {
            Ok(note) => {
                let time = time_of(&scene.world);
                warnings.extend(
                    faults.iter().map(|it| format!("{it}; the run goes on from the one before, at {time} s")),
                );
                return Ok(Found::Checkpoint(Box::new(note)));
            }
            Err(Fault::OfThisOne(cause)) => faults.push(format!("{}: {cause}", path.display())),
            Err(Fault::Unusable(cause)) => return Err(RunError::Unusable { path, cause }),
            Err(Fault::Run(error)) => return Err(error),
        }
    }
    if !faults.is_empty() {
        return refuse(faults.join("; "));
    } else if !results.is_occupied()? {
        return Ok(Found::Nothing);
    }
    let keys =
        fs::read(folder.join(folder::SCENE_KEYS)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    match keys {
        Some(keys) => {
            scene.identity.check(&keys).map(|()| Found::OnlyTheStart).map_err(RunError::SceneChanged)
        }
        None => refuse("it holds results, but no checkpoint".into()),
    }
}

enum Fault {
    /// An earlier checkpoint may still serve.
    OfThisOne(String),
    /// It may be sound, so not even force starts the run anew.
    Unusable(io::Error),
    Run(RunError),
}

impl From<CheckpointError> for Fault {
    fn from(error: CheckpointError) -> Self {
        match error {
            CheckpointError::Damaged(_) => Self::OfThisOne(error.to_string()),
            #[cfg(feature = "gpu")]
            CheckpointError::Gpu(error) => Self::Run(RunError::GpuAtStart(error)),
            _ => Self::Unusable(io::Error::other(error)),
        }
    }
}

fn restore(path: &Path, scene: &mut Scene, results: &Results) -> Result<Note, Fault> {
    let checkpoint = Checkpoint::from_reader(File::open(path).map_err(Fault::Unusable)?)?;
    let note: Note = serde_json::from_slice(checkpoint.note())
        .map_err(|error| Fault::OfThisOne(format!("it was not written by a run: {error}")))?;
    scene.identity.check(&note.scene).map_err(|error| Fault::Run(RunError::SceneChanged(error)))?;
    results.reach(&note.marks).map_err(Fault::OfThisOne)?;
    scene.world.restore(&checkpoint)?;
    Ok(note)
}
