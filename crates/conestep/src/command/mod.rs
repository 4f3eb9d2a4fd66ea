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
        Self::BadInput(format!("{error}{}", ranks::FARM_ADVICE))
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
pub fn main(words: Vec<OsString>) -> u8 {
    threads::outlive_the_file_size_limit();
    let arguments = Arguments::try_parse_from(&words);
    let is_alone = match &arguments {
        Ok(Arguments {
            command: Command::Scenes { .. } | Command::Devices | Command::Completions { .. },
            ..
        }) => true,
        Ok(arguments) => arguments.alone,
        Err(error) => !error.use_stderr() || words.iter().any(|word| word == "--alone"),
    };
    let launch = match (if is_alone { Ok(Launch::alone()) } else { Launch::join() }, &arguments) {
        (Ok(launch), Ok(_)) => launch,
        (Ok(launch), Err(_)) if launch.team().size() > 1 => launch,
        (_, Err(error)) => error.exit(),
        (Err(error), Ok(_)) => return status(Err(error.into())),
    };
    let refused = |error: clap::Error| {
        Failure::BadInput(error.to_string().trim_start_matches("error: ").trim_end().into())
    };
    let outcome =
        match launch.team().agree(arguments.map_err(refused), ranks::failure_of).map(|it| it.command) {
            Err(failure) => Err(failure),
            Ok(Command::Run(arguments)) => run::run(&arguments, &launch),
            Ok(Command::Check(arguments)) => check::check(&arguments, &launch),
            Ok(Command::Render(arguments)) => {
                return status(ranks::once(launch, &words, || render::render(&arguments)));
            }
            Ok(Command::Solve(arguments)) => {
                return status(ranks::once(launch, &words, || solve::solve(&arguments)));
            }
            Ok(Command::Scenes { scene }) => scenes(scene.as_deref()),
            Ok(Command::Devices) => devices::list(),
            Ok(Command::Completions { shell }) => completions(shell),
        };
    // Only the first rank speaks, and all end as it does. They wait for that, as a launcher kills the rest once one fails.
    launch.team().first((launch.team().rank() == 0).then(|| status(outcome))).unwrap_or(1)
}

/// Says what went wrong, if anything did.
fn status(outcome: Result<(), Failure>) -> u8 {
    let Err(failure) = outcome else { return 0 };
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
