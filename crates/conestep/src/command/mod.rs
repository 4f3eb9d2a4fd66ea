//! The `conestep` command, for the binary and the Python package. It prints, and is no part of the library's interface.

mod arguments;
mod check;
mod devices;
mod figures;
mod progress;
mod render;
mod run;
mod solve;
mod style;
mod terminal;
mod threads;

use std::ffi::OsString;

use crate::gpu::GpuError;
use crate::render::RenderError;
use crate::scene::{BuiltInScene, SceneError, SceneSource};
use clap::Parser;

use self::arguments::{Arguments, Command};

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

impl From<RenderError> for Failure {
    fn from(error: RenderError) -> Self {
        match error {
            RenderError::Write { .. } => Self::Unfinished(error.to_string()),
            _ => Self::BadInput(error.to_string()),
        }
    }
}

/// Does what the arguments say, the first of which is the command's name, and returns the exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let outcome = match Arguments::parse_from(arguments).command {
        Command::Render(arguments) => render::render(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Scenes { scene } => scenes(scene.as_deref()),
        Command::Check(arguments) => check::check(&arguments),
        Command::Solve(arguments) => solve::solve(&arguments),
        Command::Devices => devices::list(),
    };
    let (status, message) = match outcome {
        Ok(()) => return 0,
        Err(Failure::Unfinished(message)) => (1, message),
        Err(Failure::BadInput(message)) => (2, message),
    };
    terminal::note(&format!("error: {message}"));
    status
}

fn scenes(name: Option<&str>) -> Result<(), Failure> {
    if let Some(name) = name {
        return terminal::print(SceneSource::built_in(name)?.text());
    }
    let rows = BuiltInScene::all().iter().map(|scene| [scene.name(), scene.description()].map(str::to_owned));
    terminal::print(&terminal::table(&rows.collect::<Vec<_>>()))
}
