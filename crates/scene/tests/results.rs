//! The files that a run leaves.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use conestep_scene::{FclibFile, Observer, Progress, RunError, RunOptions, Scene, SceneSource, Status};
use serde_json::Value;
use tempfile::tempdir;

/// A ball at rest on a floor, and grains that fall into a sink from far above.
const SCENE: &str = r#"
simulation = { step = 0.002, duration = 0.21 }
materials.glass = { density = 2500, friction = 0.4 }
output = { every = 0.05, track = ["floor", "ball"] }
bodies = [
    { name = "floor", material = "glass", fixed = true, shape = { type = "plane" } },
    { name = "ball", material = "glass", mass = 2, shape = { type = "sphere", radius = 0.05 }, position = [0.5, 0, 0.05] },
]
sinks = [{ name = "pit", region = { type = "box", min = [-1, -1, 0.5], max = [1, 1, 0.9] } }]

[[grains]]
name = 'sand, "fine"'
material = "glass"
count = 40
radius = [0.009, 0.011]
region = { type = "cylinder", center = [0, 0, 1.1], radius = 0.05, length = 0.2 }
"#;

fn scene(overrides: &[&str]) -> Scene {
    overrides
        .iter()
        .copied()
        .fold(SceneSource::from_text("test", SCENE), SceneSource::with_override)
        .load()
        .unwrap()
}

fn text(folder: &Path, file: &str) -> String {
    fs::read_to_string(folder.join(file)).unwrap()
}

fn summary(folder: &Path) -> Value {
    serde_json::from_str(&text(folder, "summary.json")).unwrap()
}

/// Counts cells from the right, since a name may hold a comma.
fn column(folder: &Path, file: &str, name: &str) -> Vec<f64> {
    let text = text(folder, file);
    let mut rows = text.lines();
    let index = rows.next().unwrap().rsplit(',').position(|heading| heading == name).unwrap();
    rows.map(|row| row.rsplit(',').nth(index).unwrap().parse().unwrap()).collect()
}

/// The files that `frames.pvd` lists, which must be whole and all there.
fn listed_frames(folder: &Path) -> Vec<String> {
    let collection = text(folder, "frames.pvd");
    assert!(collection.ends_with("/>\n</Collection>\n</VTKFile>\n"));
    let files = collection.split("file=\"").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned());
    files.inspect(|file| assert!(fs::read(folder.join(file)).unwrap().ends_with(b"</VTKFile>\n"))).collect()
}

/// The bytes of one array of a frame.
fn frame_array(path: &Path, name: &str) -> Vec<u8> {
    let bytes = fs::read(path).unwrap();
    let xml = String::from_utf8_lossy(&bytes);
    let after = |text: &str, marker: &str| text.find(marker).unwrap() + marker.len();
    let element = &xml[after(&xml, &format!("Name=\"{name}\""))..];
    let offset: usize = element[after(element, "offset=\"")..].split('"').next().unwrap().parse().unwrap();
    let (length, data) = bytes[after(&xml, "\"raw\">\n_") + offset..].split_first_chunk().unwrap();
    data[..u64::from_le_bytes(*length) as usize].to_vec()
}

#[test]
fn time_series_and_summary_hold_the_physics() {
    let out = tempdir().unwrap();
    let out = out.path();
    let scene = scene(&[]);
    let sand_mass = scene.facts().groups()[1].mass();
    scene.run(&RunOptions::new(out), &mut ()).unwrap();

    let times = [0, 25, 50, 75, 100, 105].map(|step| f64::from(step) * 0.002);
    for file in ["history.csv", "track/floor.csv", "track/ball.csv"] {
        assert_eq!(column(out, file, "time"), times);
    }
    assert_eq!(column(out, "history.csv", "contacts"), [0.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
    let weight = 2.0 * 9.81;
    assert!((column(out, "track/floor.csv", "fz")[5] / -weight - 1.0).abs() < 1e-4);
    assert!((column(out, "track/floor.csv", "ty")[5] / (0.5 * weight) - 1.0).abs() < 1e-4);

    let removed = column(out, "history.csv", "removed_pit")[5];
    let masses = column(out, "final.csv", "mass");
    assert!(removed > 0.0 && ((removed + masses[1..].iter().sum::<f64>()) / sand_mass - 1.0).abs() < 1e-6);
    assert!(text(out, "final.csv").contains(r#","sand, ""fine""","#));

    let summary = summary(out);
    assert_eq!((&summary["status"], &summary["steps"]), (&"completed".into(), &105.into()));
    assert_eq!((&summary["bodies"], &summary["unconverged_steps"]), (&masses.len().into(), &0.into()));
    assert!(summary["seconds"]["total"].as_f64() > summary["seconds"]["solver"].as_f64());
}

#[test]
fn the_last_frame_agrees_with_the_final_state() {
    let out = tempdir().unwrap();
    let out = out.path();
    // Enough grains for the positions to pass through their buffer more than once.
    let many = [
        "grains.0.count=25000",
        "grains.0.region.radius=1.2",
        "simulation.duration=0.004",
        "output.every=0.002",
    ];
    scene(&many).run(&RunOptions::new(out), &mut ()).unwrap();

    let frames = listed_frames(out);
    assert_eq!(frames[4..], ["frames/bodies_000002.vtp", "frames/surfaces_000000.vtp"]);
    let positions = frame_array(&out.join(&frames[4]), "position");
    let heights = positions.as_chunks().0.iter().skip(2).step_by(3).map(|bytes| f64::from_le_bytes(*bytes));
    assert!(heights.eq(column(out, "final.csv", "z")));
    let radii = frame_array(&out.join(&frames[4]), "radius");
    let radii = radii.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
    assert!(radii.eq(column(out, "final.csv", "radius").into_iter().map(|radius| radius as f32)));
}

#[test]
fn a_final_state_starts_another_run_exactly() {
    let out = tempdir().unwrap();
    let out = out.path();
    scene(&[]).run(&RunOptions::new(out), &mut ()).unwrap();
    let grains = format!(
        "grains=[{{ name = 'bed', material = 'glass', file = '{}' }}]",
        out.join("final.csv").display()
    );
    let again = scene(&[&grains, "bodies=[]", "output.track=[]"]);
    let states = || again.world().states();
    assert!(states().map(|state| state.position().x).eq(column(out, "final.csv", "x")));
    assert!(states().map(|state| state.velocity().z).eq(column(out, "final.csv", "vz")));
    assert!(states().map(|state| state.radius()).eq(column(out, "final.csv", "radius")));
}

#[test]
fn a_stopped_run_ends_its_files_at_that_step() {
    struct StopAfter<'a>(u64, &'a Path);

    impl Observer for StopAfter<'_> {
        fn progress(&mut self, progress: &Progress<'_>) -> ControlFlow<()> {
            // What a run killed at this moment would leave.
            assert_eq!(listed_frames(self.1).len(), 2 * column(self.1, "history.csv", "time").len());
            if progress.world().steps() < self.0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        }
    }

    for (steps, rows) in [(25, 2), (30, 3)] {
        let out = tempdir().unwrap();
        let out = out.path();
        let outcome = scene(&[]).run(&RunOptions::new(out), &mut StopAfter(steps, out)).unwrap();
        assert_eq!((outcome.status(), outcome.steps()), (Status::Interrupted, steps));
        assert_eq!(column(out, "history.csv", "time")[rows - 1..], [outcome.time()]);
        assert_eq!(column(out, "final.csv", "x").len(), 41);
        assert_eq!(summary(out)["status"], "interrupted");
    }
}

#[test]
fn a_failed_run_names_the_body_and_keeps_its_results() {
    let out = tempdir().unwrap();
    let out = out.path();
    let blast = "loads=[{ body = 'ball', force = [0, 0, { table = [[0.06, 0], [0.061, 1e300]] }] }]";
    let error = scene(&[blast, "bodies.ball.mass=1e-6"]).run(&RunOptions::new(out), &mut ()).unwrap_err();
    assert!(error.has_results() && error.to_string().contains("ball"), "{error}");
    assert!(column(out, "final.csv", "z").iter().all(|height| height.is_finite()));
    assert_eq!(column(out, "history.csv", "time").len(), 3);
    assert_eq!(summary(out)["status"], "failed");
    assert_eq!(summary(out)["failure"], error.to_string());
}

#[test]
fn force_replaces_results_and_nothing_else() {
    let out = tempdir().unwrap();
    let out = out.path();
    let options = RunOptions::new(out);
    scene(&[]).run(&options, &mut ()).unwrap();
    let own_files = ["notes.txt", "frames/bodies_best.vtp", "track/measured.csv"];
    for file in own_files {
        fs::write(out.join(file), "mine").unwrap();
    }
    let history = text(out, "history.csv");
    let leaner = || scene(&["output.frames=[]", "output.track=['ball']"]);

    assert!(matches!(leaner().run(&options, &mut ()), Err(RunError::Occupied { .. })));
    assert_eq!(listed_frames(out).len(), 12);
    leaner().run(&options.with_force(true), &mut ()).unwrap();
    assert_eq!(text(out, "history.csv"), history);
    assert!(own_files.iter().all(|file| text(out, file) == "mine"));
    for stale in ["frames.pvd", "frames/bodies_000000.vtp", "frames/surfaces_000000.vtp", "track/floor.csv"] {
        assert!(!out.join(stale).exists(), "{stale}");
    }
}

#[test]
fn chosen_steps_get_their_problems_and_records_and_change_nothing_else() {
    let folder = tempdir().unwrap();
    let (folder, chosen) = (folder.path(), ["output.fclib_at=[0, 0.1, 9]", "output.convergence_at=0.1"]);
    let options = RunOptions::new(folder).with_force(true);
    let warnings = scene(&chosen).facts().warnings().join("\n");
    assert!(warnings.contains("fclib_at") && warnings.contains("after the end"), "{warnings}");
    scene(&chosen).run(&options, &mut ()).unwrap();
    assert_eq!(fs::read_dir(folder.join("fclib")).unwrap().count(), 2);
    assert!(folder.join("fclib/step_000001.hdf5").exists());

    // The ball's weight over a step is the only impulse.
    let (file, weight) =
        (FclibFile::read(folder.join("fclib/step_000050.hdf5")).unwrap(), 2.0 * 9.81 * 0.002);
    assert!(file.description().contains("Step 50 of the scene test --set output.fclib_at"));
    let total: f64 = file.guess().unwrap().iter().map(|part| part.abs()).sum();
    assert!((total - weight).abs() < 1e-6 * weight, "{total}");
    let objectives = column(folder, "convergence/step_000050.csv", "objective");
    let least = objectives.into_iter().fold(0.0, f64::min);
    assert!((least + 0.25 * weight * weight).abs() < 1e-6 * weight * weight, "{least}");

    let history = text(folder, "history.csv");
    fs::write(folder.join("fclib/notes.txt"), "mine").unwrap();
    scene(&[]).run(&options, &mut ()).unwrap();
    assert_eq!(text(folder, "history.csv"), history);
    assert!(!folder.join("convergence").exists() && fs::read_dir(folder.join("fclib")).unwrap().count() == 1);

    let spinning =
        SceneSource::from_text("test", SCENE).with_override("materials.glass.spinning_friction=1e-4");
    let refusal = spinning.with_override(chosen[0]).load().unwrap_err();
    assert!(refusal.cause().contains("cannot hold spinning friction"), "{refusal}");
}
