//! The command line. The doc comments here are its help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use conestep::scene::{SceneError, SceneSource};

/// Simulates rigid bodies in frictional contact by the million.
#[derive(Debug, Parser)]
#[command(version, after_help = "Start with: conestep run hourglass")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Run a scene and write its results
    Run(RunArguments),
    /// List the built-in scenes, or print one as a file to start from
    Scenes {
        /// The built-in scene to print
        scene: Option<String>,
    },
    /// Validate a scene without running it, and print its counts, extents, masses and likely mistakes
    Check(SceneArguments),
}

#[derive(Debug, Args)]
pub(crate) struct SceneArguments {
    /// A scene file, or the name of a built-in scene
    scene: PathBuf,
    /// Change one value of the scene, as in grains.sand.count=5000; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
}

impl SceneArguments {
    pub(crate) fn source(&self) -> Result<SceneSource, SceneError> {
        Ok(self.overrides.iter().fold(SceneSource::find(&self.scene)?, SceneSource::with_override))
    }
}

#[derive(Debug, Args)]
pub(crate) struct RunArguments {
    #[command(flatten)]
    pub(crate) scene: SceneArguments,
    /// The folder for the results [default: results/NAME, after the scene]
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Replace the results of an earlier run in that folder
    #[arg(long)]
    pub(crate) force: bool,
    /// How many threads compute; the results do not depend on it [default: one for each processor]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    pub(crate) threads: Option<u16>,
    /// What computes
    #[arg(long, value_enum, default_value_t = Backend::Cpu)]
    pub(crate) backend: Backend,
    /// Known only so that it can be refused by name.
    #[arg(long, hide = true)]
    pub(crate) resume: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Backend {
    Cpu,
    // Known only so that it can be refused by name.
    #[value(hide = true)]
    Gpu,
}
