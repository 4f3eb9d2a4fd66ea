//! The command, as a user or a script meets it.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use conestep::gpu::Gpu;
use serde_json::Value;
use tempfile::tempdir;

/// Words are parted by spaces.
fn command(folder: &Path, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_conestep"));
    command.current_dir(folder).args(words.split(' ')).stdin(Stdio::null());
    command
}

/// Requires the exit status, and returns standard output and standard error.
#[track_caller]
fn conestep(folder: &Path, words: &str, status: i32) -> (String, String) {
    let output = command(folder, words).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{words}\n{out}{err}");
    (out, err)
}

fn summary(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("summary.json")).unwrap()).unwrap()
}

const SHORT_RUN: &str = "run packing --set simulation.duration=1";

#[test]
fn a_run_says_where_its_results_are_and_does_not_overwrite_them() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let results = Path::new("results").join("packing");
    let (out, err) = conestep(folder, &format!("{SHORT_RUN} --threads 3"), 0);
    assert!(out.contains("100 steps, 220 bodies") && out.contains("Every step converged"), "{out}");
    assert!(
        out.ends_with(&format!("Results are in {}; start with report.html\n", results.display())),
        "{out}"
    );
    assert!(!err.contains(['\r', '\x1b']), "{err:?}");
    let first = summary(&folder.join(&results));
    assert_eq!((&first["threads"], &first["backend"]), (&3.into(), &"cpu".into()));

    assert!(conestep(folder, SHORT_RUN, 2).1.contains("--force"));
    conestep(folder, &format!("{SHORT_RUN} --threads 1 --force"), 0);
    let second = summary(&folder.join(&results));
    assert_eq!((&second["threads"], &second["state_hash"]), (&1.into(), &first["state_hash"]));
}

#[test]
fn a_listed_device_takes_the_steps_and_is_named() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let (folder, name, is_software) = (tempdir().unwrap(), gpu.adapter().name(), gpu.adapter().is_software());
    let folder = folder.path();
    let listed = command(folder, "devices").env_remove("XDG_RUNTIME_DIR").output().unwrap();
    let [list, err] = [listed.stdout, listed.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let first = list.lines().nth(1).unwrap();
    assert!(first.starts_with('0') && first.contains(name) && first.contains("default"), "{list}");
    assert!(first.contains("software") == is_software && !err.contains("XDG_RUNTIME_DIR"), "{list}{err}");

    let word = name.split(' ').find(|word| word.len() > 1).unwrap().to_uppercase();
    for choice in ["--backend gpu", "--device 0", &format!("--backend gpu --device {word}")] {
        let words = format!("run packing --set simulation.duration=0.02 --out . --force {choice}");
        let err = conestep(folder, &words, 0).1;
        assert!(err.lines().any(|line| line.starts_with("packing: ") && line.ends_with(name)), "{err}");
        assert_eq!(err.contains("is a software adapter"), is_software, "{err}");
        assert_eq!((&summary(folder)["backend"], &summary(folder)["adapter"]), (&"gpu".into(), &name.into()));
    }
    assert!(conestep(folder, "run packing --device 99999", 2).1.contains(&format!("0: {name}")));
}

#[test]
fn what_the_gpu_cannot_do_goes_to_the_cpu_with_a_warning() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let folder = tempdir().unwrap();
    let words = "run packing --set simulation.duration=0.02 --out . --backend gpu --set solver.method=pgs";
    let err = conestep(folder.path(), words, 0).1;
    assert!(err.contains("the GPU cannot do the method") && !err.contains(gpu.adapter().name()), "{err}");
    assert_eq!(summary(folder.path())["backend"], "cpu");
}

/// Elsewhere there are interfaces besides Vulkan, whose drivers cannot be hidden.
#[cfg(target_os = "linux")]
#[test]
fn without_an_adapter_the_gpu_is_refused_before_the_scene_is_read() {
    let folder = tempdir().unwrap();
    for words in ["devices", "run absent.toml --backend gpu"] {
        let no_drivers =
            ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, folder.path().join("none.json")));
        let output = command(folder.path(), words).envs(no_drivers).output().unwrap();
        let err = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && err.contains("no GPU adapter was found"), "{err}");
    }
}

#[test]
fn unconverged_steps_are_reported() {
    let folder = tempdir().unwrap();
    let (out, _) = conestep(folder.path(), &format!("{SHORT_RUN} --out . --set solver.max_iterations=1"), 0);
    let steps = summary(folder.path())["unconverged_steps"].as_u64().unwrap();
    assert!(steps > 1 && out.contains(&format!("{steps} steps ended unconverged")), "{out}");
}

#[test]
fn bad_input_gives_status_2_and_writes_nothing() {
    let folder = tempdir().unwrap();
    for (words, cause) in [
        ("run absent.toml", "absent.toml: cannot be read"),
        ("run sillo", "did you mean `silo`?"),
        ("run packing --set simulation.step=-1", "--set simulation.step=-1: simulation.step:"),
        ("run packing --set grains.spheres.count=1e12", "grains.spheres.count"),
        ("run packing --threads 0", "--threads"),
        ("render results", "not the folder of a run"),
        ("check packing --picture packing.toml", "must end in .png"),
        ("check packing --picture --size 5x5", "from 64"),
        ("run packing --backend cpu --device 0", "cannot go with --backend cpu"),
        ("run absent.toml --device no-such-card", "no GPU adapter"),
        ("check packing --set solver.method=magic", "`magic` is unknown"),
        ("scenes nothing", "no built-in scene"),
    ] {
        let (out, err) = conestep(folder.path(), words, 2);
        assert!(out.is_empty() && err.contains(cause), "{words}: {err}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);

    fs::write(folder.path().join("file"), "").unwrap();
    assert!(conestep(folder.path(), "run packing --out file", 2).1.contains("cannot put results at file"));
}

#[test]
fn a_failed_run_gives_status_1_and_names_the_body() {
    let folder = tempdir().unwrap();
    let scene = "simulation = { step = 1, duration = 9 }\n\
                 materials.gas = { density = 1e-9, friction = 0 }\n\
                 bodies = [{ name = 'rocket', material = 'gas', shape = { type = 'sphere', radius = 1 } }]\n\
                 loads = [{ body = 'rocket', force = [1e308, 0, 0] }]\n";
    fs::write(folder.path().join("launch.toml"), scene).unwrap();
    assert!(conestep(folder.path(), "run launch.toml", 1).1.contains("rocket"));
    assert_eq!(summary(&folder.path().join("results/launch"))["status"], "failed");
}

#[test]
fn a_printed_scene_is_a_file_to_start_from() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let (list, _) = conestep(folder, "scenes", 0);
    let names: Vec<_> = list.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(
        names,
        [
            "hourglass",
            "packing",
            "silo",
            "pebble-bed",
            "shaker",
            "tank",
            "mixer",
            "brick-wall",
            "drum",
            "column-collapse",
            "tracked-vehicle",
            "obstacle-course",
            "forklift",
            "anchor",
            "wheel-rig",
            "shear-cell",
            "cone-test",
            "screw-feeder",
            "screen"
        ]
    );

    fs::write(folder.join("mine.toml"), conestep(folder, "scenes packing", 0).0).unwrap();
    let (facts, _) = conestep(folder, "check mine.toml --set bodies.box.until=6", 0);
    for fact in
        ["500 steps", "2200 kg", "x -10 to 10, y -10 to 10, z 0 to 30", "never leaves", "with 1 warning."]
    {
        assert!(facts.contains(fact), "{fact}\n{facts}");
    }
    assert!(!folder.join("results").exists());
}

#[test]
fn the_start_and_the_frames_are_drawn() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    conestep(folder, "check packing --picture --view -30,10", 0);
    conestep(folder, &format!("{SHORT_RUN} --out run"), 0);
    assert!(
        conestep(folder, "render run --stride 50 --size 200x100 --color size", 0)
            .0
            .starts_with("Drew 3 frames")
    );
    assert!(conestep(folder, "render run --time 0.304 --out still", 0).0.ends_with("frame_000030.png\n"));
    for picture in ["packing.png", "run/pictures/frame_000100.png", "still/frame_000030.png"] {
        assert!(fs::read(folder.join(picture)).unwrap().starts_with(b"\x89PNG"));
    }
    assert!(folder.join("run/pictures/film.html").exists() && folder.join("run/report.html").exists());
}

/// A limit on the size of files stands for a full disk: a write takes what fits, and then fails.
#[cfg(unix)]
#[test]
fn a_full_disk_loses_nothing_and_the_run_resumes() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    let words = "run packing --set grains.spheres.count=3 --set output={every=0.01,checkpoint_every=0.1}";
    conestep(folder, &format!("{words} --out whole"), 0);
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 24; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_conestep")]);
    let output = limited.args(words.split(' ')).args(["--out", "cut"]).current_dir(folder).output().unwrap();
    assert!(
        output.status.code() == Some(1) && String::from_utf8(output.stderr).unwrap().contains("cannot write")
    );
    let read = |run: &str, file: &str| fs::read_to_string(folder.join(run).join(file)).unwrap();
    assert!(read("whole", "history.csv").starts_with(&read("cut", "history.csv")));
    assert!(
        read("cut", "history.csv").ends_with('\n')
            && read("cut", "frames.pvd").ends_with("/>\n</Collection>\n</VTKFile>\n")
    );
    assert!(conestep(folder, &format!("{words} --out cut --resume"), 0).1.contains("resuming at"));
    assert!(
        ["history.csv", "frames.pvd", "final.csv"]
            .iter()
            .all(|file| read("cut", file) == read("whole", file))
    );
}

#[test]
fn a_closed_pipe_is_no_fault() {
    let folder = tempdir().unwrap();
    for words in ["scenes", "check packing", SHORT_RUN] {
        let (reader, pipe) = std::io::pipe().unwrap();
        drop(reader);
        let status =
            command(folder.path(), words).stdout(pipe.try_clone().unwrap()).stderr(pipe).status().unwrap();
        assert_eq!(status.code(), Some(0), "{words}");
    }
    assert_eq!(summary(&folder.path().join("results/packing"))["status"], "completed");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_step_and_keeps_the_results() {
    use std::io::{BufRead, BufReader, Read};

    for signal in ["INT", "TERM"] {
        let folder = tempdir().unwrap();
        let mut long_run = command(folder.path(), "run packing --out . --set simulation.duration=10000");
        let mut child = long_run.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        // The opening line comes once the signals are listened for.
        let mut err = BufReader::new(child.stderr.take().unwrap());
        let mut said = String::new();
        err.read_line(&mut said).unwrap();
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        err.read_to_string(&mut said).unwrap();

        assert_eq!(child.wait().unwrap().code(), Some(1), "{said}");
        assert!(said.contains("interrupted after"), "{said}");
        assert_eq!(summary(folder.path())["status"], "interrupted");
        assert_eq!(fs::read_to_string(folder.path().join("final.csv")).unwrap().lines().count(), 221);
        let checkpoint =
            format!("checkpoints/step_{:06}.checkpoint", summary(folder.path())["steps"].as_u64().unwrap());
        assert!(folder.path().join(checkpoint).exists() && folder.path().join("report.html").exists());
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_gives_up_a_step_that_would_not_end() {
    use std::io::{BufRead, BufReader};

    let folder = tempdir().unwrap();
    let words = "run cone-test --out . --set solver.tolerance=0 --set solver.max_iterations=1000000000";
    let mut child =
        command(folder.path(), words).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    lines.next();
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert!(lines.any(|line| line.unwrap().contains("interrupted after 0 of")));
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(summary(folder.path())["status"], "interrupted");
}

#[test]
fn a_bed_with_no_room_fails_the_run_and_keeps_its_last_state() {
    let folder = tempdir().unwrap();
    let words = "run cone-test --out . --set grains.gravel.radius=[0.018,0.022] --set grains.gravel.packing=0.54 --set joints.press.motor={speed=0.2}";
    let (_, err) = conestep(folder.path(), words, 1);
    assert!(err.contains("\"lid\"") && err.contains("no room") && err.contains("youngs_modulus"), "{err}");
    let summary = summary(folder.path());
    assert!(summary["status"] == "failed" && summary["pinched_grains"].as_u64() > Some(0), "{summary}");
    assert!(folder.path().join("final.csv").exists());
}

#[test]
fn an_exported_step_is_solved_and_a_starved_solve_keeps_its_answer() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    conestep(
        folder,
        &format!("{SHORT_RUN} --out . --set grains.spheres.count=40 --set output.fclib_at=1"),
        0,
    );
    let (solve, read) =
        ("solve fclib/step_000100.hdf5", |file: &str| fs::read_to_string(folder.join(file)).unwrap());
    let (out, err) =
        conestep(folder, &format!("{solve} --tolerance 1e-9 --out answer.json --convergence record.csv"), 0);
    assert!(out.starts_with("Converged") && err.contains("a global problem"), "{out}{err}");
    let answer: Value = serde_json::from_str(&read("answer.json")).unwrap();
    assert!(answer["status"] == "converged" && answer["error"].as_f64().unwrap() <= 1e-9, "{answer}");
    assert_eq!(answer["body_velocities"].as_array().unwrap().len(), 6 * 40);
    let record = read("record.csv");
    let last: Vec<&str> = record.lines().last().unwrap().split(',').collect();
    assert_eq!(answer["impulses"].as_array().unwrap().len(), 3 * last[2].parse::<usize>().unwrap());
    assert!(last[7].parse::<f64>().unwrap() <= 1e-9, "{record}");

    let err = conestep(folder, &format!("{solve} --method pgj --max-iterations 2 --out answer.json"), 1).1;
    let starved: Value = serde_json::from_str(&read("answer.json")).unwrap();
    assert!(err.contains("best answer") && starved["status"] == "unconverged" && starved["iterations"] == 2);

    for (words, cause) in [
        ("solve history.csv".to_owned(), "not an HDF5 file"),
        (format!("{solve} --tolerance -1e-3"), "above 0"),
        (format!("{solve} --method newtn"), "newton"),
        (format!("{solve} --convergence none/record.csv"), "cannot write"),
        (format!("{solve} --convergence fclib/../fclib/step_000100.hdf5"), "is the problem"),
    ] {
        let err = conestep(folder, &format!("{words} --out new.json"), 2).1;
        assert!(err.contains(cause) && !folder.join("new.json").exists(), "{err}");
    }
}

#[test]
fn completions_know_the_options() {
    let script = conestep(Path::new("."), "completions bash", 0).0;
    assert!(script.contains("--resume") && script.contains("complete -F"), "{script}");
}

#[test]
fn tasks_of_a_plain_srun_must_say_that_they_work_alone() {
    let folder = tempdir().unwrap();
    let task = |words: &str, alone: &str| {
        let variables = [("SLURM_STEP_NUM_TASKS", "4"), ("CONESTEP_ALONE", alone)];
        command(folder.path(), words).envs(variables).output().unwrap()
    };
    let refused = task(SHORT_RUN, "0");
    assert!(refused.status.code() == Some(2) && String::from_utf8_lossy(&refused.stderr).contains("--alone"));
    assert!(!folder.path().join("results").exists());
    assert!(
        task("check packing --alone", "").status.success() && task("check packing", "1").status.success()
    );
}

#[cfg(unix)]
#[test]
fn a_limit_on_file_size_ends_the_run_with_its_summary() {
    let folder = tempdir().unwrap();
    let script = format!("ulimit -f 16; exec \"$0\" {SHORT_RUN} --out .");
    let mut shell = Command::new("sh");
    let output =
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_conestep")]).current_dir(&folder).output().unwrap();
    assert_eq!((output.status.code(), &summary(folder.path())["status"]), (Some(1), &"failed".into()));
}
