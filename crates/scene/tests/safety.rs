//! What a run leaves alone, and what it takes for the same scene.

use std::fs;
use std::path::Path;

use conestep_multibody::Team;
use conestep_scene::{RunError, RunOptions, SceneSource, Summary};
use tempfile::{TempDir, tempdir};

const SCENE: &str = "simulation = { step = 0.01, duration = 0.4 }\nmaterials.m = { density = 1000, friction = 0.5 }\n\
    grains = [{ name = 'g', material = 'm', file = 'bed.csv' }]\noutput = { every = 0.01, track = ['r.a'] }\n\
    assemblies = [{ name = 'r', type = 'urdf', file = 'r.urdf', material = 'm', position = [5, 0, 0] }]";
const ROBOT: &str = "<robot name='r'><link name='a'><collision><geometry><mesh filename='a.obj'/></geometry></collision></link></robot>";
const MESH: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

fn job() -> TempDir {
    let folder = tempdir().unwrap();
    for (name, text) in [("bed.csv", "x,y,z,r\n0,0,0,0.1\n"), ("r.urdf", ROBOT), ("a.obj", MESH)] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn source(job: &Path) -> SceneSource {
    SceneSource::from_text("scene", SCENE).with_folder(job)
}

/// Into the job's folder `out`.
fn run(job: &Path, overrides: &[&str], force: bool, resume: bool) -> Result<Summary, RunError> {
    let scene = overrides.iter().copied().fold(source(job), SceneSource::with_override).load().unwrap();
    scene.run(&RunOptions::new(job.join("out")).with_force(force).with_resume(resume), &mut ())
}

#[test]
fn no_run_removes_a_file_that_it_reads() {
    let job = job();
    let (job, out) = (job.path(), job.path().join("out"));
    run(job, &[], false, false).unwrap();
    let bed = fs::read(out.join("final.csv")).unwrap();
    let mut readings = vec![
        vec!["simulation.start=out"],
        vec!["simulation.start=out/../out/final.csv"],
        vec!["grains.g.file=out/final.csv", "grains.g.only=g"],
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(out.join("final.csv"), job.join("link.csv")).unwrap();
        readings.push(vec!["grains.g.file=link.csv", "grains.g.only=g"]);
    }
    for overrides in readings {
        for (force, resume) in [(false, false), (true, false), (false, true), (true, true)] {
            let error = run(job, &overrides, force, resume).unwrap_err();
            assert!(matches!(&error, RunError::OwnInput(it) if it.key().is_some()), "{error}");
            assert_eq!(fs::read(out.join("final.csv")).unwrap(), bed);
        }
    }
    // An input that merely lies among the results is safe.
    fs::copy(job.join("bed.csv"), out.join("bed.csv")).unwrap();
    run(job, &["grains.g.file=out/bed.csv"], true, false).unwrap();
    assert!(out.join("bed.csv").exists());
}

#[test]
fn a_stage_whose_mesh_would_bury_the_earlier_grains_is_refused_at_its_start() {
    let job = job();
    let bed: String =
        (0..1000).map(|it| format!("{},{},{},0.049\n", it % 10, it / 10 % 10, it / 100)).collect();
    let bed = format!("x (cm),y (cm),z (cm),r (m)\n{}", bed.replace(',', "0,"));
    fs::write(job.path().join("bed.csv"), bed).unwrap();
    let still = ["simulation.gravity=[0, 0, 0]", "simulation.duration=0.01"];
    run(job.path(), &still, false, false).unwrap();
    let stirrer = "bodies=[{ name = 's', material = 'm', fixed = true, shape = { type = 'mesh', file = 'a.obj' }, position = [0.02, 0.02, 0.02] }]";
    let error =
        source(job.path()).with_override(stirrer).with_override("simulation.start=out").load().unwrap_err();
    assert!(
        error.key() == Some("simulation.start") && error.to_string().contains("the pose in which"),
        "{error}"
    );
}

#[test]
fn force_spares_a_users_file_with_the_name_of_a_result() {
    let job = job();
    let own = job.path().join("out/summary.json");
    fs::create_dir(job.path().join("out")).unwrap();
    fs::write(&own, "{\"mine\": 1}").unwrap();
    assert!(run(job.path(), &[], true, false).unwrap_err().to_string().contains("not a result"));
    assert_eq!(fs::read_to_string(own).unwrap(), "{\"mine\": 1}");
}

#[test]
fn force_spares_a_users_copy_of_a_track() {
    let job = job();
    let (job, out) = (job.path(), job.path().join("out"));
    run(job, &[], false, false).unwrap();
    let (track, copy) = (out.join("track/r.a.csv"), out.join("track/first try.csv"));
    fs::copy(&track, &copy).unwrap();
    run(job, &[], true, false).unwrap();
    // Results of version 0.1.0 have no list.
    fs::remove_file(out.join(".conestep-series")).unwrap();
    run(job, &[], true, false).unwrap();
    assert_eq!(fs::read(copy).unwrap(), fs::read(track).unwrap());
}

#[test]
fn a_run_that_was_killed_as_it_began_is_resumed() {
    let job = job();
    let (job, out) = (job.path(), job.path().join("out"));
    // A file in the way of the frames stops a start after its first files.
    fs::create_dir(&out).unwrap();
    fs::write(out.join("frames"), "").unwrap();
    run(job, &[], false, false).unwrap_err();
    let keys = fs::read(out.join("checkpoints/scene.json")).unwrap();
    let files: [(&str, &[u8]); 4] = [
        ("checkpoints/scene.json.unfinished", &keys[..9]),
        ("checkpoints/scene.json", &keys),
        ("history.csv", b""),
        ("track/r.a.csv", b""),
    ];
    for left in [&files[..1], &files[1..2], &files[1..3], &files[1..]] {
        fs::remove_dir_all(&out).unwrap();
        for (name, bytes) in left {
            fs::create_dir_all(out.join(name).parent().unwrap()).unwrap();
            fs::write(out.join(name), bytes).unwrap();
        }
        assert_eq!(run(job, &[], false, true).unwrap().steps(), 40);
    }
}

#[test]
fn a_robot_with_a_changed_mesh_is_another_scene() {
    let (job, copy) = (job(), job());
    run(job.path(), &[], false, false).unwrap();
    fs::write(job.path().join("a.obj"), MESH.replace("v 0 0 1", "v 0 0 2")).unwrap();
    let error = run(job.path(), &["simulation.duration=1"], false, true).unwrap_err().to_string();
    assert!(error.contains("assemblies.r.file") && error.contains("a.obj, which has changed"), "{error}");

    let load = |team: Team| source([&job, &copy][team.rank()].path()).load_across(&team).map(drop);
    let error = Team::run_on_threads(2, load).unwrap().remove(0).unwrap_err().to_string();
    assert!(error.contains("not the same as on rank 0"), "{error}");
}

#[test]
fn times_are_written_as_people_count_them() {
    let job = job();
    run(job.path(), &[], false, false).unwrap();
    for table in ["history.csv", "track/r.a.csv"] {
        let text = fs::read_to_string(job.path().join("out").join(table)).unwrap();
        let times: Vec<&str> = text.lines().skip(1).filter_map(|row| row.split(',').next()).collect();
        assert!(times[35] == "0.35" && times.iter().all(|time| time.len() <= 4), "{times:?}");
    }
}
