//! The command line. The doc comments here are its help.

use std::path::PathBuf;

use super::style::StyleArguments;
use crate::scene::{SceneError, SceneSource};
use crate::solver::Method;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

/// Simulates rigid bodies in frictional contact by the million.
#[derive(Debug, Parser)]
#[command(name = "conestep", version, after_help = examples(&["conestep run hourglass", "conestep render results/hourglass", "conestep scenes silo > hopper.toml"]))]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub(super) command: Command,
    /// Work alone, even as one of several tasks of srun or mpirun: for a farm of separate jobs
    #[arg(long, global = true, env = "CONESTEP_ALONE", value_parser = clap::builder::FalseyValueParser::new())]
    pub(super) alone: bool,
}

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Run a scene and write its results
    #[command(after_help = examples(&["conestep run silo", "conestep run hopper.toml --set grains.beads.count=8000 --out results/few", "conestep run silo --resume --set simulation.duration=20", "conestep run silo --backend gpu", "mpirun -n 4 conestep run silo"]))]
    Run(RunArguments),
    /// List the built-in scenes, or print one as a file to start from
    #[command(after_help = examples(&["conestep scenes", "conestep scenes drum > drum.toml"]))]
    Scenes {
        /// The built-in scene to print
        scene: Option<String>,
    },
    /// Validate a scene without running it, and print its counts, extents, masses and likely mistakes
    #[command(after_help = examples(&["conestep check hopper.toml", "conestep check hopper.toml --picture --section"]))]
    Check(CheckArguments),
    /// Draw a run's frames as pictures, and as a film that plays in a browser
    #[command(after_help = examples(&["conestep render results/silo --colour height --section", "conestep render results/silo --time 3 --size 2560x1440"]))]
    Render(RenderArguments),
    /// Solve one contact problem from an FCLIB file
    #[command(after_help = examples(&["conestep solve problem.hdf5 --out answer.json", "conestep solve problem.hdf5 --method apgd --friction relaxed --convergence record.csv"]))]
    Solve(SolveArguments),
    /// List this machine's GPU adapters
    Devices,
    /// Print a script that lets a shell complete this command
    #[command(after_help = examples(&["conestep completions bash > ~/.local/share/bash-completion/completions/conestep", "conestep completions fish > ~/.config/fish/completions/conestep.fish"]))]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn examples(lines: &[&str]) -> String {
    format!("Examples:\n  {}", lines.join("\n  "))
}

#[derive(Debug, Args)]
pub(super) struct SceneArguments {
    /// A scene file, or the name of a built-in scene
    scene: PathBuf,
    /// Change one value of the scene, as in grains.sand.count=5000; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub(super) overrides: Vec<String>,
}

impl SceneArguments {
    pub(super) fn source(&self) -> Result<SceneSource, SceneError> {
        Ok(self.overrides.iter().fold(SceneSource::find(&self.scene)?, SceneSource::with_override))
    }
}

#[derive(Debug, Args)]
pub(super) struct CheckArguments {
    #[command(flatten)]
    pub(super) scene: SceneArguments,
    /// Draw the start as a PNG file [default: NAME.png, after the scene]
    #[arg(long, value_name = "FILE")]
    pub(super) picture: Option<Option<PathBuf>>,
    #[command(flatten)]
    pub(super) style: StyleArguments,
}

#[derive(Debug, Args)]
pub(super) struct RenderArguments {
    /// The folder of a run's results
    #[arg(value_name = "DIR")]
    pub(super) folder: PathBuf,
    /// The folder for the pictures and the film [default: DIR/pictures]
    #[arg(long, value_name = "FOLDER")]
    pub(super) out: Option<PathBuf>,
    /// Draw only the frame that is nearest to this time, s
    #[arg(long, value_name = "T", value_parser = time)]
    pub(super) time: Option<f64>,
    /// Draw every Nth frame
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..), conflicts_with = "time")]
    pub(super) stride: u32,
    /// Write each frame as a scene for POV-Ray too
    #[arg(long)]
    pub(super) povray: bool,
    /// How many threads draw [default: one for each processor]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    pub(super) threads: Option<u16>,
    #[command(flatten)]
    pub(super) style: StyleArguments,
}

#[derive(Debug, Args)]
pub(super) struct RunArguments {
    #[command(flatten)]
    pub(super) scene: SceneArguments,
    /// The folder for the results [default: results/NAME, after the scene]
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    /// Replace the results of an earlier run in that folder
    #[arg(long)]
    pub(super) force: bool,
    /// How many threads compute, on each MPI rank; the results do not depend on it [default: one for each processor]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    pub(super) threads: Option<u16>,
    /// What takes the steps [default: cpu, or gpu with --device]
    #[arg(long, value_enum)]
    pub(super) backend: Option<Backend>,
    /// The GPU, by its number in `conestep devices` or by a part of its name [default: the first]
    #[arg(long, value_name = "DEVICE")]
    pub(super) device: Option<String>,
    /// Go on from the latest checkpoint in that folder; a longer simulation.duration extends a finished run
    #[arg(long)]
    pub(super) resume: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum Backend {
    /// The processors
    Cpu,
    /// A graphics card, in single precision
    Gpu,
}

#[derive(Debug, Args)]
pub(super) struct SolveArguments {
    /// An FCLIB problem, local or global, as an HDF5 file
    pub(super) file: PathBuf,
    /// What a sliding contact does
    #[arg(long, value_enum, default_value_t = Friction::Coulomb)]
    pub(super) friction: Friction,
    /// How to solve
    #[arg(long, default_value = "auto", value_parser = methods())]
    pub(super) method: Method,
    /// The error to reach, |r - P(r - u)| / |q|
    #[arg(long, value_name = "T", default_value = "1e-8", value_parser = positive, allow_hyphen_values = true)]
    pub(super) tolerance: f64,
    /// Stop after this many iterations [default: by the size of the problem]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), allow_negative_numbers = true)]
    pub(super) max_iterations: Option<u32>,
    /// What the dataset `p` of triplets holds [default: the one that fits, or else columns]
    #[arg(long, value_enum, value_name = "WHAT")]
    pub(super) triplets: Option<Triplets>,
    /// Start from the file's first guess, rather than from zero
    #[arg(long)]
    pub(super) guess: bool,
    /// Write the answer to this file, as JSON
    #[arg(long, value_name = "RESULT.json")]
    pub(super) out: Option<PathBuf>,
    /// Write the error and the objective of each iteration to this file, as CSV
    #[arg(long, value_name = "RECORD.csv")]
    pub(super) convergence: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, serde::Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(super) enum Friction {
    /// Coulomb's law
    Coulomb,
    /// Its convex relaxation, in which sliding contacts open
    Relaxed,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum Triplets {
    /// As the header of the C library says
    Rows,
    /// As in the public collection
    Columns,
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

fn time(word: &str) -> Result<f64, &'static str> {
    word.parse()
        .ok()
        .filter(|time: &f64| *time >= 0.0 && time.is_finite())
        .ok_or("must be a time of 0 or more")
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_example_of_the_help_is_a_valid_command_line() {
        let command = Arguments::command();
        let helps = command.get_subcommands().chain([&command]).filter_map(|it| it.get_after_help());
        let text: String = helps.map(|help| format!("{help}\n")).collect();
        let lines: Vec<&str> = text
            .lines()
            .filter_map(|line| line.get(line.find("conestep ")?..)?.split(" > ").next())
            .collect();
        assert!(lines.len() > 15);
        lines.into_iter().for_each(|line| drop(Arguments::try_parse_from(line.split(' ')).expect(line)));
    }
}
