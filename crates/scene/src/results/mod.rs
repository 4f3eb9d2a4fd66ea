//! The result files of one run.
//!
//! Each row is handed to the system before the next step, and a frame is listed only once it is whole, so a run that
//! is killed leaves sound time series and frames. On the CPU the memory used does not grow with the number of bodies.
//! From a GPU, one frame at a time is fetched and written while the next steps run.

mod background;
mod chosen;
mod csv;
mod dumps;
pub(crate) mod folder;
mod frames;
mod lock;
mod marks;
mod network;
mod pressure;
mod probes;
mod solids;
mod tables;
mod vtp;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use conestep_multibody::{BodyId, JointId, Probe, World};

use self::background::Background;
pub(crate) use self::chosen::ChosenSteps;
pub(crate) use self::csv::unguarded;
use self::dumps::Dumps;
pub(crate) use self::folder::{FINAL, SUMMARY, unfinished};
use self::frames::Frames;
pub(crate) use self::frames::{FrameExtras, frame_bytes_per_body};
pub(crate) use self::lock::Lock;
pub(crate) use self::marks::Marks;
pub(crate) use self::tables::LastSolve;
use crate::scene::PlannedBody;
use crate::{Facts, RunError, Scene, Summary, backend};

/// A failure to write or remove a file.
#[derive(Debug)]
pub(crate) struct FileError {
    path: PathBuf,
    cause: io::Error,
}

/// For `map_err`: names the file in an error.
pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> FileError {
    move |cause| FileError { path: path.to_owned(), cause }
}

impl FileError {
    pub(crate) fn before_the_run(self) -> RunError {
        RunError::Unusable { path: self.path, cause: self.cause }
    }
}

impl From<FileError> for RunError {
    fn from(error: FileError) -> Self {
        Self::Write { path: error.path, cause: error.cause }
    }
}

pub(crate) struct Results {
    folder: PathBuf,
    /// The scene's name and overrides, as on a command line.
    scene: String,
    chosen: ChosenSteps,
    tracks: Vec<(BodyId, PathBuf)>,
    joints: Vec<(JointId, PathBuf)>,
    probes: Vec<(Probe, PathBuf)>,
    frames: Option<Frames>,
    dumps: Option<Dumps>,
}

impl Results {
    /// Names the files, and touches none. They are then to be [started](Self::start) or [taken up](Self::take_up).
    pub(crate) fn new(results: &Path, scene: &Scene) -> Self {
        let tracks =
            scene.plan.bodies.iter().flat_map(|body| body.tracks.iter().map(move |name| (body, name)));
        let id = |body: &PlannedBody, name: &str| {
            if name == body.name { Some(body.id) } else { scene.world.body(name) }
        };
        let joints = scene.plan.joint_tracks.iter();
        let probes = scene.plan.probes.iter();
        Self {
            folder: results.to_owned(),
            scene: scene.overrides.iter().fold(scene.name.clone(), |words, it| format!("{words} --set {it}")),
            chosen: scene.plan.chosen.clone(),
            tracks: tracks
                .filter_map(|(body, name)| Some((id(body, name)?, folder::track(results, name))))
                .collect(),
            joints: joints
                .filter_map(|it| Some((scene.world.joint(&it.joint)?, folder::track(results, &it.file))))
                .collect(),
            probes: probes.map(|(name, probe)| (probe.clone(), folder::probe(results, name))).collect(),
            frames: None,
            dumps: None,
        }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether the folder holds an earlier run's results.
    pub(crate) fn is_occupied(&self) -> Result<bool, RunError> {
        Ok(self.earlier()?.iter().any(|path| !folder::is_first_trace(path)))
    }

    /// An earlier run's files, in order. One that was killed as it made a time series has left that empty.
    fn earlier(&self) -> Result<Vec<PathBuf>, RunError> {
        let mut files =
            folder::result_files(&self.folder, self.series_names()).map_err(FileError::before_the_run)?;
        files.extend(
            self.series().filter(|path| path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0)),
        );
        files.sort();
        files.dedup();
        Ok(files)
    }

    /// Refuses a scene that reads one of the files which starting or resuming would remove or change.
    pub(crate) fn spare_inputs(&self, scene: &Scene) -> Result<(), RunError> {
        let earlier = self.earlier()?;
        let is_result = |input: &Path| {
            // A link leads to a file of another name.
            let target = input.canonicalize().unwrap_or_default();
            let alike = earlier
                .iter()
                .filter(|it| [input, &target].iter().any(|own| own.file_name() == it.file_name()));
            alike.into_iter().any(|result| same_file::is_same_file(result, input).unwrap_or(false))
        };
        let Some((place, input)) = scene.identity.inputs.iter().find(|it| is_result(&it.1)) else {
            return Ok(());
        };
        let cause = format!(
            "{} is among the results in {}, which this run would replace; give it another folder",
            input.display(),
            self.folder.display()
        );
        Err(RunError::OwnInput(scene.identity.error(place, cause)))
    }

    /// The files that get a row at a time.
    fn series(&self) -> impl Iterator<Item = PathBuf> {
        let tracks = self.tracks.iter().map(|it| &it.1).chain(self.joints.iter().map(|it| &it.1));
        let others = tracks.chain(self.probes.iter().map(|it| &it.1)).cloned();
        std::iter::once(self.folder.join(folder::HISTORY)).chain(others)
    }

    fn series_names(&self) -> BTreeSet<String> {
        self.series().map(|path| folder::name_within(&self.folder, &path)).collect()
    }

    /// Starts each time series with its header. `force` removes earlier results. `announce` is called before anything
    /// is touched, and may write a file that is to stay.
    pub(crate) fn start(
        &mut self,
        scene: &Scene,
        facts: &Facts,
        force: bool,
        announce: impl FnOnce() -> Result<Option<PathBuf>, FileError>,
    ) -> Result<(), RunError> {
        let earlier = self.earlier()?;
        let foreign = self.series().find(|path| path.exists() && earlier.binary_search(path).is_err());
        let namesake =
            earlier.first().filter(|_| !earlier.iter().any(|path| folder::is_surely_a_result(path)));
        if let Some(path) = namesake.cloned().or(foreign.filter(|_| force || earlier.is_empty())) {
            let cause =
                io::Error::new(io::ErrorKind::AlreadyExists, "a file that is not a result is in the way");
            return Err(RunError::Unusable { path, cause });
        } else if !force && self.is_occupied()? {
            return Err(RunError::Occupied { folder: self.folder.clone() });
        }
        // In this order a run that is killed at any point can be resumed: no old checkpoint outlasts its results, and no
        // results are without a checkpoint or the scene's keys.
        let attempt = || {
            let keys = announce()?;
            let (first, rest): (Vec<PathBuf>, _) = (earlier.into_iter())
                .filter(|path| Some(path) != keys.as_ref() && path.symlink_metadata().is_ok())
                .partition(|path| path.starts_with(self.folder.join(folder::CHECKPOINTS)));
            folder::remove(&self.folder, &[first, rest].concat())?;
            self.start_files(scene, facts)
        };
        attempt().map_err(FileError::before_the_run)
    }

    fn start_files(&mut self, scene: &Scene, facts: &Facts) -> Result<(), FileError> {
        // Of two runs that start in one folder at the same moment, only one can make this file.
        start_file(&self.folder.join(folder::HISTORY), &tables::history_header(&scene.world))?;
        if self.series().nth(1).is_some() {
            let list = serde_json::Value::from_iter(self.series_names());
            start_file(&self.folder.join(folder::SERIES_LIST), &list.to_string())?;
        }
        let tracks = self.tracks.iter().map(|(_, path)| (path, tables::TRACK_HEADER.to_owned()));
        let joints =
            self.joints.iter().map(|(joint, path)| (path, tables::joint_header(&scene.world, *joint)));
        let probes = self.probes.iter().map(|(_, path)| (path, probes::HEADER.to_owned()));
        for (path, header) in tracks.chain(joints).chain(probes) {
            let subfolder = path.parent().unwrap_or(&self.folder);
            fs::create_dir_all(subfolder).map_err(at(subfolder))?;
            start_file(path, &header)?;
        }
        self.dumps =
            scene.plan.writes_dumps.then(|| Dumps::open(&self.folder, facts.bounds, 0)).transpose()?;
        if scene.plan.writes_frames {
            self.frames = Some(Frames::create(&self.folder, scene, facts.bounds)?);
        }
        Ok(())
    }

    /// Takes in the step that has just ended, for the results that are means over all steps.
    pub(crate) fn add_step(&mut self, world: &World) {
        if let Some(frames) = &mut self.frames {
            frames.add_step(world);
        }
    }

    /// Has the world keep what its next step is to write. Returns whether there is anything.
    pub(crate) fn prepare_step(&self, world: &mut World) -> bool {
        self.chosen.prepare(world)
    }

    /// Writes what the world was to keep of the step with this number.
    pub(crate) fn write_chosen(&self, step: u64, world: &mut World) -> Result<(), RunError> {
        Ok(chosen::write(&self.folder, &self.scene, &self.chosen, step, world)?)
    }

    /// Adds the present state to each time series and to the frames. `solve` is of the step that led to it.
    pub(crate) fn write_row(
        &mut self,
        world: &mut World,
        solve: LastSolve,
        max_overlap: f64,
    ) -> Result<(), RunError> {
        let history = self.folder.join(folder::HISTORY);
        let mut rows = vec![(&history, tables::history_row(world, solve, max_overlap))];
        rows.extend(
            self.tracks.iter().filter_map(|(body, path)| Some((path, tables::track_row(world, *body)?))),
        );
        rows.extend(
            self.joints.iter().filter_map(|(joint, path)| Some((path, tables::joint_row(world, *joint)?))),
        );
        rows.extend(self.probes.iter().map(|(probe, path)| (path, probes::row(world, probe))));
        backend::check_reads(world)?;
        rows.iter().try_for_each(|(path, row)| append(path, row))?;
        self.frames.as_mut().map_or(Ok(()), |frames| frames.write(world))?;
        self.dumps.as_mut().map_or(Ok(()), |dumps| dumps.write(world))
    }

    /// Gives the error of a frame that has failed on its own thread since the last call. It does not wait.
    pub(crate) fn check_frames(&mut self) -> Result<(), RunError> {
        self.writers().try_for_each(Background::check)
    }

    fn writers(&mut self) -> impl Iterator<Item = &mut Background> {
        self.frames.iter_mut().map(|it| &mut it.writer).chain(self.dumps.iter_mut().map(|it| &mut it.writer))
    }

    /// Waits for the last frame, and writes the final state even if that frame has failed.
    pub(crate) fn finish(&mut self, world: &World) -> Result<(), RunError> {
        let last_frame = self.writers().map(Background::wait).fold(Ok(()), Result::and);
        last_frame.and(self.write_final_state(world))
    }

    fn write_final_state(&self, world: &World) -> Result<(), RunError> {
        let path = self.folder.join(folder::FINAL);
        if backend::adapter(world).is_none() {
            return Ok(write_whole(&path, |file| tables::write_final_state(world, world.states(), file))?);
        }
        // A snapshot answers for itself, so a device with no memory for another step still gives its bodies.
        let states = world.snapshot().states()?;
        Ok(write_whole(&path, |file| tables::write_final_state(world, states.into_iter(), file))?)
    }

    pub(crate) fn write_summary(&self, summary: &Summary) -> Result<(), RunError> {
        Ok(write_whole(&self.folder.join(folder::SUMMARY), |file| {
            serde_json::to_writer_pretty(&mut *file, summary)?;
            file.write_all(b"\n")
        })?)
    }
}

fn start_file(path: &Path, header: &str) -> Result<(), FileError> {
    File::create_new(path).and_then(|mut file| file.write_all(header.as_bytes())).map_err(at(path))
}

/// Opens the file anew for each row, so that tracking thousands of bodies cannot exhaust the file handles.
fn append(path: &Path, row: &str) -> Result<(), FileError> {
    let attempt = || {
        let mut file = File::options().append(true).open(path)?;
        let length = file.metadata()?.len();
        // On a full disk half a row would pass for other numbers.
        file.write_all(row.as_bytes()).inspect_err(|_| drop(file.set_len(length)))
    };
    attempt().map_err(at(path))
}

/// Writes under another name first: half a `final.csv` would pass for a smaller bed.
pub(crate) fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<(), FileError> {
    let unfinished = folder::unfinished(path);
    let attempt = || {
        let mut file = BufWriter::with_capacity(1 << 16, File::create(&unfinished)?);
        write(&mut file)?;
        drop(file.into_inner()?);
        fs::rename(&unfinished, path)
    };
    // The room that the attempt took may be enough for the summary.
    attempt().inspect_err(|_| drop(fs::remove_file(&unfinished))).map_err(at(path))
}
