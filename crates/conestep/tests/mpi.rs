//! The command under Open MPI's `mpirun`, on this machine's shared memory and loopback alone.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::tempdir;

const LAUNCH: &str = "--oversubscribe --bind-to none --timeout 300 --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo";

/// Grains in a bin, with one of every kind of result.
const SCENE: &str = r#"
[simulation]
step = 0.002
duration = 0.2
[materials.glass]
density = 2500
friction = 0.4
[[bodies]]
name = "bin"
material = "glass"
fixed = true
shape = { type = "bin", size = [0.4, 0.12, 0.5] }
[[grains]]
name = "beads"
material = "glass"
packing = 0.55
radius = [0.009, 0.011]
region = { type = "box", min = [-0.2, -0.06, 0], max = [0.2, 0.06, 0.26] }
[[grains]]
name = "listed"
material = "glass"
file = "listed.csv"
[[probes]]
name = "middle"
region = { type = "box", min = [-0.1, -0.06, 0], max = [0.1, 0.06, 0.1] }
[output]
every = 0.05
track = ["bin"]
frames = ["vtk", "lammps"]
contacts = true
"#;
const LISTED: &str = "x,y,z,radius\n-0.1,0,0.3,0.01\n0,0,0.3,0.02\n0.1,0,0.3,0.015\n";

fn folder() -> tempfile::TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("bed.toml"), SCENE).unwrap();
    fs::write(folder.path().join("listed.csv"), LISTED).unwrap();
    folder
}

/// `words` are parted by spaces, and `@` is the command. Requires the exit status, and returns all that was printed.
#[track_caller]
fn mpirun(folder: &Path, words: &str, status: i32) -> String {
    let words = words.split(' ').map(|word| if word == "@" { env!("CARGO_BIN_EXE_conestep") } else { word });
    let mut command = Command::new("mpirun");
    command.args(LAUNCH.split(' ')).args(words).current_dir(folder).stdin(Stdio::null());
    let output = command
        .envs([("OMPI_ALLOW_RUN_AS_ROOT", "1"), ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")])
        .output()
        .unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{said}");
    said
}

fn summary(results: &Path) -> Value {
    serde_json::from_slice(&fs::read(results.join("summary.json")).unwrap()).unwrap()
}

fn files(folder: &Path) -> BTreeSet<PathBuf> {
    let of_entry = |path: PathBuf| match path.is_dir() {
        true => files(&path).iter().map(|file| Path::new(path.file_name().unwrap()).join(file)).collect(),
        false => vec![PathBuf::from(path.file_name().unwrap())],
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| of_entry(entry.unwrap().path())).collect()
}

fn column(path: &Path, name: &str) -> Vec<f64> {
    let text = fs::read_to_string(path).unwrap();
    let place = text.lines().next().unwrap().split(',').position(|it| it == name).unwrap();
    text.lines().skip(1).map(|row| row.split(',').nth(place).unwrap().parse().unwrap()).collect()
}

#[test]
fn ranks_write_the_files_of_one_and_repeat_on_any_threads() {
    let folder = folder();
    let folder = folder.path();
    for ranks in [1, 2, 4] {
        let said = mpirun(folder, &format!("-n {ranks} @ run bed.toml --threads 1 --out on{ranks}"), 0);
        assert_eq!(said.matches("Every step converged").count(), 1, "{said}");
        let [own, alone] = [format!("on{ranks}"), "on1".into()].map(|name| folder.join(name));
        assert_eq!((files(&own), &summary(&own)["ranks"]), (files(&alone), &ranks.into()));
        let [ids, radii] =
            ["id", "radius"].map(|name| [&own, &alone].map(|it| column(&it.join("final.csv"), name)));
        assert_eq!((&ids[0], radii[0].last_chunk()), (&ids[1], Some(&[0.01, 0.02, 0.015])));
        let [impulse, wanted] =
            [&own, &alone].map(|it| column(&it.join("track/bin.csv"), "fz").iter().sum::<f64>());
        assert!((impulse / wanted - 1.0).abs() < 0.02, "{impulse} against {wanted}");
    }
    mpirun(folder, "-n 2 @ run bed.toml --threads 2 --out again", 0);
    assert_eq!(summary(&folder.join("again"))["state_hash"], summary(&folder.join("on2"))["state_hash"]);
}

#[test]
fn a_run_resumes_to_the_bit_on_as_many_ranks_and_goes_on_with_others() {
    let folder = folder();
    let (folder, short) = (folder.path(), "--set simulation.duration=0.1");
    mpirun(folder, "-n 2 @ run bed.toml --out whole", 0);
    mpirun(folder, &format!("-n 2 @ run bed.toml --out parts {short}"), 0);
    assert!(!mpirun(folder, "-n 2 @ run bed.toml --out parts --resume", 0).contains("warning"));
    for file in
        ["final.csv", "history.csv", "track/bin.csv", "probes/middle.csv", "frames/contacts_000004.vtp"]
    {
        assert!(
            fs::read(folder.join("parts").join(file)).unwrap()
                == fs::read(folder.join("whole").join(file)).unwrap(),
            "{file}"
        );
    }
    let said = mpirun(folder, "-n 4 @ run bed.toml --out parts --resume --set simulation.duration=0.3", 0);
    assert!(said.contains("resuming at t = 0.2") && said.contains("number of ranks"), "{said}");
    let [longer, whole] = ["parts", "whole"].map(|name| summary(&folder.join(name)));
    assert_eq!((&longer["steps"], &longer["bodies"]), (&150.into(), &whole["bodies"]));
}

#[test]
fn a_fault_on_any_rank_ends_all_with_one_message() {
    let folder = folder();
    let folder = folder.path();
    for (name, scene) in [("bare", SCENE.to_owned()), ("other", SCENE.replace("0.4", "0.5"))] {
        fs::create_dir(folder.join(name)).unwrap();
        fs::write(folder.join(name).join("bed.toml"), scene).unwrap();
    }
    for (words, status, cause) in [
        ("-n 4 @ run bed.toml --set solver.tolerence=1", 2, "tolerence"),
        ("-n 2 @ run bed.toml --backnd gpu", 2, "--backnd"),
        (
            "-n 2 @ run bed.toml --backend gpu",
            2,
            "--backend gpu and --device do not work on several MPI ranks",
        ),
        ("-n 2 @ run bed.toml --out listed.csv", 2, "cannot put results"),
        ("-n 3 @ run bed.toml : -n 1 --wdir bare @ run bed.toml", 2, "on rank 3: bed.toml"),
        ("-n 1 @ run bed.toml : -n 1 --wdir other @ run bed.toml", 2, "not the same scene"),
        (
            "-n 4 @ run bed.toml --set simulation.gravity=[0,0,-1e15] --set simulation.step=2 --set simulation.duration=4",
            1,
            "finite",
        ),
    ] {
        let said = mpirun(folder, words, status);
        assert!(said.matches("error: ").count() == 1 && said.contains(cause), "{words}\n{said}");
    }
}

#[test]
fn tasks_with_jobs_of_their_own_do_them_or_fail() {
    let folder = folder();
    let (folder, run) = (folder.path(), "@ run bed.toml --set simulation.duration=0.01");
    assert!(mpirun(folder, &format!("-n 1 {run} --out a : -n 1 {run} --out b"), 2).contains("--alone"));
    mpirun(folder, &format!("-n 1 {run} --out a --alone : -n 1 {run} --out b --alone"), 0);
    mpirun(folder, "-n 1 @ render a --time 0 --size 64x64 : -n 1 @ render b --time 0 --size 64x64", 0);
    for results in ["a", "b"].map(|name| folder.join(name)) {
        assert!(summary(&results)["ranks"] == 1 && results.join("pictures/frame_000000.png").exists());
    }
    // Each task notes its own exit status.
    fs::write(folder.join("task.sh"), "\"$@\"; echo $? >> statuses").unwrap();
    mpirun(folder, "-n 3 sh task.sh @ run missing.toml", 0);
    assert_eq!(fs::read_to_string(folder.join("statuses")).unwrap(), "2\n2\n2\n");
}
