//! The files that a run on a GPU leaves. Without an adapter each test says that it is skipped.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use conestep_multibody::{Gpu, GpuError, StepError, World};
use conestep_scene::{Observer, Progress, RunError, RunOptions, Scene, SceneSource, Summary};
use serde_json::Value;
use tempfile::tempdir;

/// A ball at rest on a floor, and grains that fall freely far above. There is a row after every second step.
const SCENE: &str = r#"
simulation = { step = 0.002, duration = 0.02 }
materials.glass = { density = 2500, friction = 0.4 }
output = { every = 0.004, track = ["ball"], contacts = true }
bodies = [
    { name = "floor", material = "glass", fixed = true, shape = { type = "plane" } },
    { name = "ball", material = "glass", shape = { type = "sphere", radius = 0.05 }, position = [0.5, 0, 0.05] },
]

[[grains]]
name = "sand"
material = "glass"
count = 40
radius = [0.009, 0.011]
region = { type = "box", min = [-0.2, -0.2, 1], max = [0.2, 0.2, 1.4] }
"#;

fn scene(overrides: &[&str]) -> Scene {
    let source = SceneSource::from_text("test", SCENE);
    overrides.iter().copied().fold(source, SceneSource::with_override).load().unwrap()
}

/// Calls a function after every step.
struct AfterSteps<F>(F);

impl<F: FnMut(&World)> Observer for AfterSteps<F> {
    fn progress(&mut self, progress: &Progress<'_>) -> ControlFlow<()> {
        self.0(progress.world());
        ControlFlow::Continue(())
    }
}

fn run(
    mut scene: Scene,
    gpu: &Gpu,
    out: &Path,
    after_steps: impl FnMut(&World),
) -> Result<Summary, RunError> {
    scene.use_gpu(gpu).unwrap();
    scene.run(&RunOptions::new(out), &mut AfterSteps(after_steps))
}

fn text(folder: &Path, file: &str) -> String {
    fs::read_to_string(folder.join(file)).unwrap()
}

fn summary(folder: &Path) -> Value {
    serde_json::from_str(&text(folder, "summary.json")).unwrap()
}

fn column(folder: &Path, file: &str, name: &str) -> Vec<f64> {
    let text = text(folder, file);
    let mut rows = text.lines();
    let index = rows.next().unwrap().split(',').position(|heading| heading == name).unwrap();
    rows.map(|row| row.split(',').nth(index).unwrap().parse().unwrap()).collect()
}

fn listed_frames(folder: &Path) -> usize {
    text(folder, "frames.pvd").matches("name=\"bodies\"").count()
}

#[test]
fn each_frame_holds_the_state_of_its_own_step() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let folders = [(); 2].map(|()| tempdir().unwrap());
    let [out, on_cpu] = folders.each_ref().map(|folder| folder.path());
    let mut positions: Vec<Vec<u8>> = Vec::new();
    let outcome = run(scene(&[]), &gpu, out, |world| {
        positions.push(
            world.states().flat_map(|it| it.position().to_array()).flat_map(f64::to_le_bytes).collect(),
        );
    });
    for frame in 1..=5 {
        let (file, expected) = (out.join(format!("frames/bodies_{frame:06}.vtp")), &positions[2 * frame - 1]);
        assert!(fs::read(file).unwrap().windows(24 * 41).any(|bytes| bytes == expected), "{frame}");
    }

    assert_eq!(scene(&[]).run(&RunOptions::new(on_cpu), &mut ()).unwrap().adapter(), None);
    assert_eq!(text(out, "frames.pvd"), text(on_cpu, "frames.pvd"));
    let [heights, expected] = [out, on_cpu].map(|folder| column(folder, "final.csv", "z"));
    assert!(heights.len() == 41 && heights.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5));

    let (outcome, adapter) = (outcome.unwrap(), gpu.adapter());
    assert_eq!(outcome.adapter(), Some(adapter.name()));
    assert_eq!(outcome.warnings().iter().any(|warning| warning.contains("software")), adapter.is_software());
    assert_eq!((&summary(out)["backend"], &summary(out)["adapter"]), (&"gpu".into(), &adapter.name().into()));
}

#[test]
fn a_scene_with_a_chosen_step_is_the_cpus_from_the_start() {
    let Some(gpu) = Gpu::for_tests() else { return };
    for (key, file) in
        [("fclib_at", "fclib/step_000005.hdf5"), ("convergence_at", "convergence/step_000005.csv")]
    {
        let out = tempdir().unwrap();
        let scene = scene(&[&format!("output.{key}=0.01")]);
        let outcome = run(scene, &gpu, out.path(), |world| assert!(world.gpu().is_none())).unwrap();
        assert!(
            matches!(outcome.warnings(), [only] if only.contains("the GPU cannot do records")),
            "{outcome:?}"
        );
        assert!(summary(out.path())["backend"] == "cpu" && out.path().join(file).exists());
    }
    let mut never_exported = scene(&["output.fclib_at=9"]);
    never_exported.use_gpu(&gpu).unwrap();
    assert!(never_exported.world().gpu().is_some());
}

#[test]
fn a_lost_device_keeps_the_results_so_far_and_adds_none() {
    let Some(shared) = Gpu::for_tests() else { return };
    // After step 5 the last row is yet to be read, and after step 10 only the final state.
    for (steps, rows) in [(5, 3), (10, 6)] {
        let (gpu, out) = (Gpu::open(shared.adapter()).unwrap(), tempdir().unwrap());
        let out = out.path();
        let outcome = run(scene(&[]), &gpu, out, |world| {
            if world.steps() == steps {
                let start = Instant::now();
                while listed_frames(out) < rows && start.elapsed() < Duration::from_secs(60) {
                    std::thread::sleep(Duration::from_millis(5));
                }
                gpu.close();
            }
        });
        let error = outcome.unwrap_err();
        assert!(matches!(error, RunError::Step(StepError::Gpu(GpuError::Lost(_)))), "{error}");
        assert_eq!(column(out, "history.csv", "bodies"), vec![41.0; rows]);
        assert_eq!((column(out, "track/ball.csv", "z").len(), listed_frames(out)), (rows, rows));
        assert!(!out.join("final.csv").exists());
        let summary = summary(out);
        assert!(summary["status"] == "failed" && summary["failure"] == error.to_string(), "{summary}");
        assert!(summary["steps"] == steps && summary["state_hash"].is_null(), "{summary}");
    }
}

#[test]
fn a_device_that_fails_before_the_first_row_leaves_no_files() {
    let Some(shared) = Gpu::for_tests() else { return };
    let (gpu, out, mut scene) = (Gpu::open(shared.adapter()).unwrap(), tempdir().unwrap(), scene(&[]));
    let too_small = scene.use_gpu(&gpu.clone().with_memory_limit(1000));
    assert!(matches!(too_small, Err(GpuError::OutOfMemory(_))) && scene.world().body_count() == 41);
    scene.use_gpu(&gpu).unwrap();
    gpu.close();
    let error = scene.run(&RunOptions::new(out.path()), &mut ()).unwrap_err();
    assert!(matches!(error, RunError::GpuAtStart(GpuError::Lost(_))) && !error.has_results(), "{error}");
    assert_eq!(fs::read_dir(out.path()).unwrap().count(), 0);
}

#[test]
fn a_feed_that_outgrows_the_memory_keeps_the_results_and_the_final_state() {
    let Some(shared) = Gpu::for_tests() else { return };
    // The limit counts all of a device's buffers, so it needs a device that no other test uses.
    let (gpu, folders) = (Gpu::open(shared.adapter()).unwrap(), [(); 2].map(|()| tempdir().unwrap()));
    let [out, unfed] = folders.each_ref().map(|folder| folder.path());
    let mut needed = 0;
    run(scene(&[]), &gpu, unfed, |_| needed = needed.max(gpu.allocated_bytes())).unwrap();

    let feed = ["grains.sand.count=20000", "grains.sand.rate=1e6", "grains.sand.region.max=[2, 2, 3]"];
    let error = run(scene(&feed), &gpu.with_memory_limit(needed + 2_000_000), out, |_| {}).unwrap_err();
    assert!(matches!(error, RunError::Step(StepError::Gpu(GpuError::OutOfMemory(_)))), "{error}");
    let (summary, bodies) = (summary(out), column(out, "history.csv", "bodies"));
    assert!(summary["status"] == "failed" && summary["steps"].as_u64() > Some(0), "{summary}");
    assert!(bodies.is_sorted() && bodies[0] > 0.0 && listed_frames(out) == bodies.len(), "{bodies:?}");
    let heights = column(out, "final.csv", "z");
    assert_eq!(summary["bodies"], heights.len());
    assert!(heights.len() > 1000 && heights[1..].iter().all(|height| (0.99..3.0).contains(height)));
}

#[test]
fn a_frame_that_cannot_be_written_fails_the_run() {
    let Some(gpu) = Gpu::for_tests() else { return };
    // The last frame has no step after it that could notice.
    for frame in [2, 5] {
        let out = tempdir().unwrap();
        let (out, blocked) = (out.path(), out.path().join(format!("frames/bodies_{frame:06}.vtp")));
        let error = run(scene(&[]), &gpu, out, |_| fs::create_dir_all(&blocked).unwrap()).unwrap_err();
        assert!(matches!(&error, RunError::Write { path, .. } if *path == blocked), "{error}");
        assert!(summary(out)["status"] == "failed" && summary(out)["steps"].as_u64() <= Some(2 * frame + 2));
        assert!(!text(out, "frames.pvd").contains(&format!("bodies_{frame:06}")));
        assert_eq!(column(out, "final.csv", "z").len(), 41);
    }
}
