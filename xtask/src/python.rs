//! The Python package's checks and tests, with tools that are installed under `target`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Outcome, in_workspace, root, run, target_folder};

fn sources() -> PathBuf {
    root().join("crates/python")
}

/// Makes the environment if need be, and gives a command that runs one of its modules.
fn tool(arguments: &str) -> Outcome<Command> {
    let (home, wanted) = (target_folder()?.join("python/tools"), sources().join("requirements-dev.txt"));
    let python = home.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let installed = home.join("installed.txt");
    if fs::read(&installed).ok() != Some(fs::read(&wanted)?) {
        run(Command::new(if cfg!(windows) { "python" } else { "python3" }).args(["-m", "venv"]).arg(&home))?;
        run(Command::new(&python).args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(&wanted))?;
        fs::copy(wanted, installed)?;
    }
    let mut command = Command::new(python);
    command.arg("-m").args(arguments.split(' ')).current_dir(sources());
    Ok(command)
}

pub(crate) fn check() -> Outcome<()> {
    [
        "ruff format --check --config pyproject.toml . ../../benches/peers",
        "ruff check --config pyproject.toml . ../../benches/peers",
        "mypy",
        "mypy ../../benches/peers/chrono_pile.py",
    ]
    .into_iter()
    .try_for_each(|words| run(&mut tool(words)?))
}

/// The package is put together by hand from the `dev` build. Maturin would build every crate a second time.
pub(crate) fn test() -> Outcome<()> {
    // With the tests named, the dependencies have the features that `cargo test` built them with.
    run(&mut in_workspace("build --lib --tests"))?;
    let (target, name) = (target_folder()?, if cfg!(windows) { "_native.pyd" } else { "_native.abi3.so" });
    let package = target.join("python/site/conestep");
    copy_files(&sources().join("python/conestep"), &package)?;
    fs::copy(target.join(format!("debug/{DLL_PREFIX}conestep_python{DLL_SUFFIX}")), package.join(name))?;
    run(tool("pytest --quiet -rs")?.env("PYTHONPATH", target.join("python/site")))
}

fn copy_files(from: &Path, to: &Path) -> Outcome<()> {
    if to.exists() {
        fs::remove_dir_all(to)?;
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
