//! The GPU's benchmark. It reads and writes no file, so the binary can be copied alone to a machine with a card.

mod detection;
mod step;

use clap::{Parser, ValueEnum, value_parser};
use conestep_gpu::{Adapter, Gpu};

use crate::Outcome;

const SPHERES: [u32; 5] = [100_000, 300_000, 1_000_000, 2_000_000, 5_000_000];
/// As in the CPU's case "bed of 1M".
const GRAINS: u32 = 1_044_000;
const QUICK_SPHERES: [u32; 1] = [100_000];
const QUICK_GRAINS: u32 = 12_000;

/// Measures a GPU beside the CPU, and prints the results as Markdown.
#[derive(Debug, Parser)]
struct Options {
    /// Run this benchmark, and not the CPU's
    #[arg(long)]
    gpu: bool,
    /// The adapter, by its number or by a part of its name [default: the best]
    #[arg(long)]
    device: Option<String>,
    /// Small sizes and few repeats, to see that it works
    #[arg(long)]
    quick: bool,
    /// The sizes of table A [default: 100000 up to 5000000]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = value_parser!(u32).range(100..=200_000_000))]
    spheres: Vec<u32>,
    /// The size of table B, to whole blocks of 2000 [default: 1044000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=200_000_000))]
    grains: Option<u32>,
    /// How many calls or steps are measured for each figure [default: 5]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    repeats: Option<u32>,
    /// How many steps of table B come before the measured ones [default: 10]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    warm_up: Option<u32>,
    /// Measure just these [default: all]
    #[arg(long, value_enum, value_name = "PART,...", value_delimiter = ',')]
    only: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Part {
    /// Table A
    Detection,
    /// Table B, the default method on the GPU
    Default,
    /// Table B, pgj on the GPU
    Pgj,
    /// Table B, the default method on the CPU
    Cpu,
}

pub(crate) fn run() -> Outcome<()> {
    let options = Options::parse();
    let adapter = options.device.as_deref().map_or_else(Adapter::best, Adapter::find)?;
    Gpu::open(&adapter)?;
    let (spheres, grains, repeats, warm_up) =
        if options.quick { (&QUICK_SPHERES[..], QUICK_GRAINS, 2, 2) } else { (&SPHERES[..], GRAINS, 5, 10) };
    let spheres = if options.spheres.is_empty() { spheres } else { &options.spheres };
    let (repeats, warm_up) = (options.repeats.unwrap_or(repeats), options.warm_up.unwrap_or(warm_up));
    let parts = if options.only.is_empty() { Part::value_variants() } else { &options.only };

    print_machine(&adapter);
    let mut faults = Vec::new();
    if parts.contains(&Part::Detection) {
        faults.extend(detection::print(&adapter, spheres, repeats));
    }
    if parts.iter().any(|&part| part != Part::Detection) {
        let steps = step::Steps { warm_up, measured: repeats };
        faults.extend(step::print(&adapter, parts, options.grains.unwrap_or(grains), steps)?);
    }
    if faults.is_empty() {
        return Ok(());
    }
    println!("\n### Failures\n");
    faults.iter().for_each(|fault| println!("- {fault}"));
    Err(format!("{} of the measurements failed", faults.len()).into())
}

fn print_machine(adapter: &Adapter) {
    use std::env::consts::{ARCH, OS};

    let software =
        if adapter.is_software() { ". It is a software adapter, and says nothing about a card" } else { "" };
    let build = if cfg!(debug_assertions) { ", not a release build" } else { "" };
    println!("## conestep {} on {}\n", env!("CARGO_PKG_VERSION"), adapter.name());
    println!("- GPU: {adapter}, driver {}{software}.", adapter.driver());
    println!(
        "- CPU: {}, {} thread(s).",
        processor().as_deref().unwrap_or(ARCH),
        rayon::current_num_threads()
    );
    println!("- System: {OS}{build}.");
}

/// Its name, where the system tells.
fn processor() -> Option<String> {
    let facts = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = facts.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    name.map(|(_, name)| name.trim().to_owned()).or_else(|| std::env::var("PROCESSOR_IDENTIFIER").ok())
}

fn milliseconds(seconds: f64) -> String {
    format!("{:.2}", 1e3 * seconds)
}
