//! Runs that are stopped, damaged or extended, and then resumed.

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use conestep_multibody::World;
use conestep_scene::{Observer, Progress, RunError, RunOptions, Scene, SceneSource, Status, Summary};
use tempfile::{TempDir, tempdir};

/// The scene of the stored checkpoint, which has something of every kind of state and of every result file.
fn stored() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/format-1")
}

fn scene(overrides: &[&str]) -> Scene {
    let source = SceneSource::from_file(stored().join("scene.toml")).unwrap();
    overrides.iter().copied().fold(source, SceneSource::with_override).load().unwrap()
}

/// Stops a run after so many steps, and keeps what it hears.
#[derive(Default)]
struct Stopper {
    steps: u64,
    warnings: Vec<String>,
    resumed: Option<(u64, Vec<u8>)>,
}

impl Observer for Stopper {
    fn progress(&mut self, progress: &Progress<'_>) -> ControlFlow<()> {
        if progress.world().steps() == self.steps {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn warning(&mut self, warning: &str) {
        self.warnings.push(warning.into());
    }

    fn save(&mut self) -> Vec<u8> {
        b"gains".into()
    }

    fn resume(&mut self, world: &World, saved: &[u8]) -> std::io::Result<()> {
        self.resumed = Some((world.steps(), saved.into()));
        Ok(())
    }
}

/// Resumes until so many steps, or with 0 to the end.
fn resume(folder: &Path, overrides: &[&str], steps: u64) -> Result<(Summary, Stopper), RunError> {
    let mut stopper = Stopper { steps, ..Stopper::default() };
    Ok((scene(overrides).run(&RunOptions::new(folder).with_resume(true), &mut stopper)?, stopper))
}

fn run_until(overrides: &[&str], steps: u64) -> TempDir {
    let folder = tempdir().unwrap();
    resume(folder.path(), overrides, steps).unwrap();
    folder
}

fn all_files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut files, mut folders) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(inner) = folders.pop() {
        for path in fs::read_dir(inner).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                files.insert(path.strip_prefix(folder).unwrap().to_owned(), fs::read(&path).unwrap());
            }
        }
    }
    files
}

/// Every result but the timings and the checkpoints must be the same, to the byte.
#[track_caller]
fn assert_same_results(got: &Path, wanted: &Path) {
    let [got, wanted] = [got, wanted].map(|folder| {
        let mut files = all_files(folder);
        let summary = files.get_mut(Path::new("summary.json")).unwrap();
        let mut keys: serde_json::Value = serde_json::from_slice(summary).unwrap();
        ["seconds", "overrides", "warnings"].iter().for_each(|&key| drop(keys[key].take()));
        *summary = keys.to_string().into();
        files.retain(|path, _| !path.starts_with("checkpoints"));
        files
    });
    assert_eq!(got.keys().collect::<Vec<_>>(), wanted.keys().collect::<Vec<_>>());
    got.iter().for_each(|(path, bytes)| assert!(*bytes == wanted[path], "{} differs", path.display()));
}

fn checkpoint(folder: &TempDir, step: u64) -> PathBuf {
    folder.path().join(format!("checkpoints/step_{step:06}.checkpoint"))
}

#[test]
fn a_run_that_is_stopped_on_and_off_its_rows_ends_as_an_unbroken_one() {
    let (whole, broken) = (run_until(&[], 0), run_until(&[], 1));
    for (from, to) in [(1, 10), (10, 23), (23, 49), (49, 0), (50, 0)] {
        let (summary, heard) = resume(broken.path(), &[], to).unwrap();
        assert_eq!(heard.resumed, Some((from, b"gains".into())));
        assert_eq!(summary.status(), if to == 0 { Status::Completed } else { Status::Interrupted });
        assert!(heard.warnings.is_empty(), "{:?}", heard.warnings);
    }
    assert_same_results(broken.path(), whole.path());
    assert_eq!(all_files(&broken.path().join("checkpoints")).len(), 2);
}

#[test]
fn a_finished_run_is_extended_at_its_own_interval() {
    // This one ends off its rows, and its last row must go.
    let extended = run_until(&["simulation.duration=0.13"], 0);
    resume(extended.path(), &["simulation.duration=0.13"], 0).unwrap();
    assert_same_results(extended.path(), run_until(&["simulation.duration=0.13"], 0).path());
    resume(extended.path(), &[], 0).unwrap();
    assert_same_results(extended.path(), run_until(&[], 0).path());

    let by_default = ["output={frames=[]}", "simulation.duration=0.8"];
    let folder = run_until(&by_default, 5);
    resume(folder.path(), &[by_default[0], "simulation.duration=8"], 10).unwrap();
    assert_eq!(fs::read_to_string(folder.path().join("history.csv")).unwrap().lines().count(), 1 + 6);
}

#[test]
fn a_damaged_checkpoint_gives_way_to_the_one_before() {
    let folder = run_until(&[], 37);
    let mut bytes = fs::read(checkpoint(&folder, 37)).unwrap();
    bytes[5000] ^= 1;
    fs::write(checkpoint(&folder, 37), bytes).unwrap();
    let (summary, heard) = resume(folder.path(), &[], 0).unwrap();
    assert_eq!(heard.resumed.unwrap().0, 30);
    assert!(summary.warnings()[0].contains("step_000037.checkpoint: the checkpoint is damaged"));
    assert_same_results(folder.path(), run_until(&[], 0).path());
}

#[test]
fn results_that_cannot_be_resumed_are_left_alone() {
    let folder = run_until(&[], 37);
    for (harm, cause) in
        [("track/paddle.csv", "has since been changed"), ("checkpoints/step_000030.checkpoint", "damaged")]
    {
        fs::write(folder.path().join(harm), "\r\n".repeat(9000)).unwrap();
        let before = all_files(folder.path());
        let error = resume(folder.path(), &[], 0).err().unwrap();
        assert!(
            matches!(&error, RunError::CannotResume { cause: given, .. } if given.contains(cause)),
            "{error}"
        );
        assert!(!error.has_results() && all_files(folder.path()) == before);
    }
    fs::remove_file(folder.path().join("track/paddle.csv")).unwrap();
    let forced = RunOptions::new(folder.path()).with_resume(true).with_force(true);
    assert!(scene(&[]).run(&forced, &mut ()).unwrap().warnings()[0].ends_with("starts anew"));

    let without = run_until(&["output.checkpoints=false"], 5);
    assert!(!without.path().join("checkpoints").exists());
    assert!(matches!(resume(without.path(), &[], 0), Err(RunError::CannotResume { .. })));
}

#[test]
fn a_run_that_died_before_its_first_checkpoint_starts_anew_and_no_other() {
    let robbed = run_until(&[], 7);
    fs::remove_file(checkpoint(&robbed, 7)).unwrap();
    assert!(matches!(resume(robbed.path(), &[], 0), Err(RunError::CannotResume { .. })));

    struct Crash;
    impl Observer for Crash {
        fn progress(&mut self, _: &Progress<'_>) -> ControlFlow<()> {
            std::panic::resume_unwind(Box::new(()))
        }
    }
    let folder = tempdir().unwrap();
    assert!(
        std::panic::catch_unwind(|| scene(&[]).run(&RunOptions::new(folder.path()), &mut Crash)).is_err()
    );
    assert!(matches!(resume(folder.path(), &["simulation.step=0.002"], 0), Err(RunError::SceneChanged(_))));
    assert!(resume(folder.path(), &[], 0).unwrap().1.warnings[0].contains("before its first checkpoint"));
    assert_same_results(folder.path(), run_until(&[], 0).path());
}

#[test]
fn any_other_change_is_refused_by_its_key() {
    let folder = run_until(&[], 5);
    let before = all_files(folder.path());
    for (change, key, cause) in [
        ("materials.stone.friction=0.6", "materials.stone.friction", "is 0.6, but was 0.5"),
        ("grains.balls.rate=500", "grains.balls.rate", "is 500, but was 400"),
        ("solver.tolerance=0.5", "solver.tolerance", "is new"),
        ("simulation.duration=0.1", "simulation.duration", "is 0.1, but was 0.2"),
        ("joints.shaft.motor={speed=3}", "joints.shaft.motor.max_effort", "is gone"),
    ] {
        let Err(RunError::SceneChanged(error)) = resume(folder.path(), &[change], 0) else {
            panic!("{change}")
        };
        assert!(error.key() == Some(key) && error.cause().contains(cause), "{error}");
    }
    assert!(all_files(folder.path()) == before);
    assert!(resume(folder.path(), &["grains.balls.rate=4e2"], 6).is_ok());
}

#[test]
fn so_is_a_change_in_a_file_that_the_scene_names() {
    let folder = tempdir().unwrap();
    let (path, options) = (folder.path().join("scene.toml"), RunOptions::new(folder.path().join("out")));
    let text = "simulation = { step = 0.01, duration = 0.02 }\nmaterials.m = { density = 1000, friction = 0.3 }\n\
                grains = [{ name = 'g', material = 'm', file = 'g.csv' }]";
    fs::write(&path, text).unwrap();
    let run = |grains: &str| {
        fs::write(folder.path().join("g.csv"), grains).unwrap();
        SceneSource::from_file(&path)
            .unwrap()
            .load()
            .unwrap()
            .run(&options.clone().with_resume(true), &mut ())
    };
    run("0 0 0 1").unwrap();
    let error = run("0 0 0 2").unwrap_err().to_string();
    assert!(error.contains("scene.toml:3: grains.g.file: names a file that has changed"), "{error}");
}

#[test]
fn frames_may_be_moved_away_to_make_room() {
    let folder = run_until(&[], 23);
    fs::remove_dir_all(folder.path().join("frames")).unwrap();
    let summary = resume(folder.path(), &[], 0).unwrap().0;
    assert!(summary.status() == Status::Completed && folder.path().join("frames/bodies_000005.vtp").exists());
}

#[test]
fn a_folder_is_safe_from_a_second_run() {
    struct Intruder<'a>(&'a Path, Option<String>);
    impl Observer for Intruder<'_> {
        fn progress(&mut self, _: &Progress<'_>) -> ControlFlow<()> {
            self.1 = scene(&[])
                .run(&RunOptions::new(self.0).with_force(true), &mut ())
                .err()
                .map(|it| it.to_string());
            ControlFlow::Break(())
        }
    }
    let folder = tempdir().unwrap();
    let mut intruder = Intruder(&folder.path().join("new"), None);
    scene(&[]).run(&RunOptions::new(intruder.0), &mut intruder).unwrap();
    assert!(intruder.1.unwrap().contains("another run is writing there"));
}

#[test]
fn a_run_that_was_stored_in_any_format_goes_on() {
    ["format-1", "format-2"].into_iter().for_each(|format| assert_goes_on(&stored().with_file_name(format)));
}

/// Each folder `results` is of the same scene, was written in its format's day, and must never be written again.
fn assert_goes_on(stored: &Path) {
    let folder = tempdir().unwrap();
    for (path, bytes) in all_files(&stored.join("results")) {
        fs::create_dir_all(folder.path().join(&path).parent().unwrap()).unwrap();
        fs::write(folder.path().join(path), bytes).unwrap();
    }
    let (summary, heard) = resume(folder.path(), &[], 0).unwrap();
    assert_eq!((heard.resumed.unwrap().0, summary.steps()), (48, 50));
    assert!(heard.warnings.is_empty(), "{:?}", heard.warnings);
    // Another kind of processor adds in another order, so two steps agree only to the solver's tolerance.
    let numbers = |path: PathBuf| -> Vec<Vec<f64>> {
        let row = |row: &str| row.split(',').filter_map(|cell| cell.parse().ok()).collect();
        fs::read_to_string(path).unwrap().lines().skip(1).map(row).collect()
    };
    let (got, wanted) = (numbers(folder.path().join("final.csv")), numbers(stored.join("final.csv")));
    assert_eq!(got.len(), wanted.len());
    for (got, wanted) in got.iter().zip(&wanted) {
        let (radius, mass) = (14, 15);
        assert_eq!([got[0], got[radius], got[mass]], [wanted[0], wanted[radius], wanted[mass]]);
        assert!((1..4).all(|axis| (got[axis] - wanted[axis]).abs() < 0.01 * wanted[radius]), "{got:?}");
    }
}

#[test]
fn a_checkpoint_of_format_1_is_refused_by_a_world_with_other_grains() {
    let file = fs::read(stored().join("results/checkpoints/step_000048.checkpoint")).unwrap();
    let checkpoint = conestep_multibody::Checkpoint::from_bytes(file).unwrap();
    let restored =
        |change| scene(&[change]).into_world().restore(&checkpoint).map_err(|error| error.to_string());
    assert_eq!(restored("materials.stone.friction=0.2"), Ok(()));
    assert!(
        restored("grains.balls.radius=[0.003, 0.004]").unwrap_err().contains("`balls` differs in its radius")
    );
    assert!(restored("materials.stone.density=2700").unwrap_err().contains("differs in its"));
}
