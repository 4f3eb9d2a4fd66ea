//! The workspace's chores: `cargo xtask` with `check`, `test`, `shaders`, `bench`, `fuzz` or `validate`.
#![allow(clippy::print_stderr)]

mod fuzz;
mod layers;
mod python;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const USAGE: &str =
    "usage: cargo xtask check             the rule on layers, rustfmt, clippy, rustdoc, the shaders, ruff and mypy
       cargo xtask test              all tests, in Rust and in Python
       cargo xtask test --python     just those in Python
       cargo xtask shaders           every kernel for every interface, and the layouts shared with Rust
       cargo xtask bench [WORD]...   all benchmarks and studies, or those whose names hold a word
       cargo xtask bench --gpu       a GPU beside the CPU; add --help for the options
       cargo xtask bench --peers [ENGINE]... the race against Rapier, Chrono and LIGGGHTS
       cargo xtask fuzz [KIND]...    ten minutes of cargo-fuzz on each reader of files, or on those named
       cargo xtask validate [WORD]... the experiments of docs/validation.md, whose table and plots it rewrites";

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match words.split_first() {
        Some((task, [])) if task == "check" => check(),
        Some((task, [])) if task == "test" => test().and_then(|()| python::test()),
        Some((task, [flag])) if task == "test" && flag == "--python" => python::test(),
        Some((task, [])) if task == "shaders" => shaders(),
        Some((task, filter)) if task == "bench" => bench(filter),
        Some((task, kinds)) if task == "fuzz" => fuzz::fuzz(kinds),
        Some((task, words)) if task == "validate" => {
            run(cargo("run --release --package conestep-benches -- --validate").args(words))
        }
        _ => Err(format!("no such task\n{USAGE}").into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Whether the feature `mpi` can be built. Where it must be, its absence is left for the build to complain of.
fn has_mpi() -> bool {
    let compiler = std::env::var_os("MPICC").unwrap_or("mpicc".into());
    std::env::var_os("CONESTEP_REQUIRE_MPI").is_some() || Command::new(compiler).arg("-show").output().is_ok()
}

/// A command on the whole workspace. All have the same features, so that no crate is built twice.
fn in_workspace(arguments: &str) -> Command {
    let mut command = cargo(arguments);
    command.arg("--workspace").args(mpi_feature());
    command
}

fn mpi_feature() -> Option<&'static str> {
    has_mpi().then_some("--features=conestep/mpi")
}

fn test() -> Outcome<()> {
    run(&mut in_workspace("test"))?;
    if has_mpi() {
        // What a build without MPI does under `mpirun`.
        return run(&mut cargo("test --package conestep-cluster --test launch"));
    }
    eprintln!("the tests under mpirun were skipped, as there is no mpicc");
    Ok(())
}

fn check() -> Outcome<()> {
    layers::check(&metadata()?)?;
    run(&mut cargo("fmt --all --check"))?;
    run(in_workspace("clippy --all-targets --locked").args(["--", "--deny", "warnings"]))?;
    if has_mpi() {
        run(&mut cargo("clippy --package conestep-cluster --all-targets --locked -- --deny warnings"))?;
    }
    run(in_workspace("doc --lib --no-deps --document-private-items --locked")
        .env("RUSTDOCFLAGS", "--deny warnings"))?;
    let adapter = root().join("benches/peers/rapier");
    run(cargo("fmt --check").current_dir(&adapter))?;
    let mut clippy = cargo("clippy --locked -- --deny warnings");
    run(clippy.current_dir(adapter).env("CARGO_TARGET_DIR", target_folder()?.join("adapter")))?;
    let fuzzer = root().join("xtask/fuzz");
    run(cargo("fmt --check").current_dir(&fuzzer))?;
    run(cargo("clippy --locked -- --deny warnings")
        .current_dir(fuzzer)
        .env("CARGO_TARGET_DIR", target_folder()?))?;
    python::check()?;
    shaders()
}

/// The layouts are those that the compiler gave the GPU crate, so the check runs inside that crate. Naming no
/// package keeps the dependencies' features as the tests have them, so that none is built twice.
fn shaders() -> Outcome<()> {
    run(cargo("run --example check_shaders --locked").args(mpi_feature()))
}

fn bench(filter: &[String]) -> Outcome<()> {
    let mut scenes = cargo("run --release --package conestep-benches --");
    if filter.is_empty() {
        // The folder starts empty, so that the table shows no result of an earlier run.
        let home = target_folder()?.join("kernels");
        if home.exists() {
            std::fs::remove_dir_all(&home)?;
        }
        run(cargo("bench --package conestep-benches --bench kernels")
            .env("CRITERION_HOME", &home)
            .stdout(std::io::stderr()))?;
        scenes.env("CRITERION_HOME", home);
    }
    run(scenes.args(filter))
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn target_folder() -> Outcome<PathBuf> {
    Ok(metadata()?["target_directory"].as_str().ok_or("cargo names no target folder")?.into())
}

fn metadata() -> Outcome<serde_json::Value> {
    let output =
        cargo("metadata --format-version 1 --no-deps").stderr(std::process::Stdio::inherit()).output()?;
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments.split(' ')).current_dir(root());
    command
}

fn run(command: &mut Command) -> Outcome<()> {
    let arguments: Vec<_> = command.get_args().map(|word| word.to_string_lossy().into_owned()).collect();
    let line = format!(
        "{} {}",
        Path::new(command.get_program()).file_stem().unwrap_or_default().display(),
        arguments.join(" ")
    );
    eprintln!("{line}");
    let status = command.status().map_err(|error| format!("{line}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{line} failed").into()) }
}
