//! The `conestep` command.

mod arguments;
mod check;
mod devices;
mod figures;
mod progress;
mod run;
mod solve;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use conestep::gpu::GpuError;
use conestep::scene::{BuiltInScene, SceneError, SceneSource};

use crate::arguments::{Arguments, Command};

/// Why a command did not do all that was asked.
#[derive(Debug)]
enum Failure {
    /// Nothing was written. Exit status 2, which clap also gives for bad arguments.
    BadInput(String),
    /// What was computed is kept. Exit status 1.
    Unfinished(String),
}

impl From<SceneError> for Failure {
    fn from(error: SceneError) -> Self {
        Self::BadInput(error.to_string())
    }
}

impl From<GpuError> for Failure {
    fn from(error: GpuError) -> Self {
        Self::BadInput(format!("{error}{}", devices::advice(&error)))
    }
}

fn main() -> ExitCode {
    // Mesa's drivers look for a Wayland display, and print an error if this variable is unset, as it is in most batch
    // jobs. Under a path that is no folder they find no display either, and say nothing.
    #[cfg(target_os = "linux")]
    if std::env::var_os("XDG_RUNTIME_DIR").is_none_or(|folder| folder.is_empty()) {
        #[allow(unsafe_code)]
        // SAFETY: this is the first thing that the process does, so no other thread can be reading the environment.
        unsafe {
            std::env::set_var("XDG_RUNTIME_DIR", "/dev/null");
        }
    }
    let outcome = match Arguments::parse().command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Scenes { scene } => scenes(scene.as_deref()),
        Command::Check(arguments) => check::check(&arguments),
        Command::Solve(arguments) => solve::solve(&arguments),
        Command::Devices => devices::list(),
    };
    let (status, message) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Unfinished(message)) => (1, message),
        Err(Failure::BadInput(message)) => (2, message),
    };
    terminal::note(&format!("error: {message}"));
    ExitCode::from(status)
}

fn scenes(name: Option<&str>) -> Result<(), Failure> {
    if let Some(name) = name {
        return terminal::print(SceneSource::built_in(name)?.text());
    }
    let rows = BuiltInScene::all().iter().map(|scene| [scene.name(), scene.description()].map(str::to_owned));
    terminal::print(&terminal::table(&rows.collect::<Vec<_>>()))
}
