//! The command line. The doc comments here are its help.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use conestep::scene::{SceneError, SceneSource};
use conestep::solver::Method;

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
    /// Solve one contact problem from an FCLIB file
    Solve(SolveArguments),
    /// List this machine's GPU adapters
    Devices,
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
    /// What takes the steps [default: cpu, or gpu with --device]
    #[arg(long, value_enum)]
    pub(crate) backend: Option<Backend>,
    /// The GPU, by its number in `conestep devices` or by a part of its name [default: the first]
    #[arg(long, value_name = "DEVICE")]
    pub(crate) device: Option<String>,
    /// Known only so that it can be refused by name.
    #[arg(long, hide = true)]
    pub(crate) resume: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Backend {
    /// The processors
    Cpu,
    /// A graphics card, in single precision
    Gpu,
}

#[derive(Debug, Args)]
pub(crate) struct SolveArguments {
    /// An FCLIB problem, local or global, as an HDF5 file
    pub(crate) file: PathBuf,
    /// What a sliding contact does
    #[arg(long, value_enum, default_value_t = Friction::Coulomb)]
    pub(crate) friction: Friction,
    /// How to solve
    #[arg(long, default_value = "auto", value_parser = methods())]
    pub(crate) method: Method,
    /// The error to reach, |r - P(r - u)| / |q|
    #[arg(long, value_name = "T", default_value = "1e-8", value_parser = positive, allow_hyphen_values = true)]
    pub(crate) tolerance: f64,
    /// Stop after this many iterations [default: by the size of the problem]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), allow_negative_numbers = true)]
    pub(crate) max_iterations: Option<u32>,
    /// Start from the file's first guess, rather than from zero
    #[arg(long)]
    pub(crate) guess: bool,
    /// Write the answer to this file, as JSON
    #[arg(long, value_name = "RESULT.json")]
    pub(crate) out: Option<PathBuf>,
    /// Write the error and the objective of each iteration to this file, as CSV
    #[arg(long, value_name = "RECORD.csv")]
    pub(crate) convergence: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, serde::Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Friction {
    /// Coulomb's law
    Coulomb,
    /// Its convex relaxation, in which sliding contacts open
    Relaxed,
}

fn methods() -> impl TypedValueParser<Value = Method> {
    const METHODS: [Method; 6] =
        [Method::Auto, Method::Newton, Method::Sweeps, Method::Apgd, Method::Pgs, Method::Pgj];
    PossibleValuesParser::new(METHODS.map(Method::name))
        .try_map(|word| METHODS.into_iter().find(|method| method.name() == word).ok_or("no such method"))
}

fn positive(word: &str) -> Result<f64, &'static str> {
    word.parse()
        .ok()
        .filter(|number: &f64| *number > 0.0 && number.is_finite())
        .ok_or("must be a number above 0")
}
