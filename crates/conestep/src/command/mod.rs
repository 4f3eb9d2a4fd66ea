//! The `conestep` command, for the binary and the Python package. It prints, and is no part of the library's interface.

mod arguments;
mod check;
mod devices;
mod figures;
mod progress;
mod ranks;
mod render;
mod run;
mod solve;
mod style;
mod terminal;
mod threads;

use std::ffi::OsString;
use std::fmt;

use crate::cluster::{Launch, LaunchError};
use crate::gpu::GpuError;
use crate::render::RenderError;
use crate::scene::{BuiltInScene, SceneError, SceneSource};
use clap::{CommandFactory, Parser};

use self::arguments::{Arguments, Command};

/// Why a command did not do all that was asked.
#[derive(Debug)]
enum Failure {
    /// Nothing was written. Exit status 2, which clap also gives for bad arguments.
    BadInput(String),
    /// What was computed is kept. Exit status 1.
    Unfinished(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::BadInput(message) | Self::Unfinished(message)) = self;
        formatter.write_str(message)
    }
}

impl From<LaunchError> for Failure {
    fn from(error: LaunchError) -> Self {
        Self::BadInput(error.to_string())
    }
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
///
/// Of several ranks only the first speaks, and the others end with 0: a launcher that saw one fail would kill the first
/// before it had said why.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let is_first = Launch::is_first();
    let command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        Err(error) if is_first => error.exit(),
        Err(_) => return 0,
    };
    let outcome = match command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Check(arguments) => check::check(&arguments),
        _ if !is_first => Ok(()),
        Command::Render(arguments) => render::render(&arguments),
        Command::Scenes { scene } => scenes(scene.as_deref()),
        Command::Solve(arguments) => solve::solve(&arguments),
        Command::Devices => devices::list(),
        Command::Completions { shell } => completions(shell),
    };
    let Some(failure) = outcome.err().filter(|_| is_first) else { return 0 };
    terminal::note(&format!("error: {failure}"));
    if let Failure::Unfinished(_) = failure { 1 } else { 2 }
}

fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "conestep", &mut script);
    terminal::print(&String::from_utf8_lossy(&script))
}

fn scenes(name: Option<&str>) -> Result<(), Failure> {
    if let Some(name) = name {
        return terminal::print(SceneSource::built_in(name)?.text());
    }
    let rows = BuiltInScene::all().iter().map(|scene| [scene.name(), scene.description()].map(str::to_owned));
    terminal::print(&terminal::table(&rows.collect::<Vec<_>>()))
}
