//! The scene benchmarks and the studies of the solvers. `cargo xtask bench` runs them; words after it
//! pick those whose names hold any of them. With `--gpu` it runs the GPU's benchmark instead, with `--peers`
//! the race against other engines, and with `--validate` the experiments of `cargo xtask validate`.
//!
//! Each case runs in a process of its own, so that the peak memory is its own.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod bed;
mod cases;
mod gpu;
mod peers;
mod plot;
mod studies;
mod table;
mod validation;

use std::process::{Command, ExitCode, Stdio};

use bed::Cell;
use cases::{Case, Measurement};

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Makes the process measure the one case that it reads from standard input.
const CHILD: &str = "--measure";

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match &words[..] {
        [word] if word == CHILD => measure(),
        [flag, number, size] if flag == studies::limits::CHILD => studies::limits::measure(number, size),
        [flag, words @ ..] if flag == "--validate" => validation::run(words),
        [flag, words @ ..] if flag == "--peers" => peers::run(words),
        _ if words.iter().any(|word| word == "--gpu") => gpu::run(),
        _ => run(&words),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(words: &[String]) -> Outcome<()> {
    let is_picked = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word.as_str()));
    let (studies, mut cases) = (studies::run(is_picked)?, Case::all());
    cases.retain(|case| is_picked(&case.name));
    if cases.is_empty() {
        return if studies > 0 { Ok(()) } else { Err(format!("no name holds any of {words:?}").into()) };
    }
    let cell = if cases.iter().any(Case::needs_bed) { Cell::settle()? } else { Cell::default() };
    let mut rows = Vec::new();
    // A case's thread counts take turns, so that a slow spell of the machine is not taken for bad scaling.
    for variants in cases.chunk_by(|a, b| a.name == b.name) {
        let mut runs = Vec::new();
        for case in (0..variants[0].rounds).flat_map(|_| variants) {
            runs.push((case.clone(), measure_in_child(case, &cell)?));
        }
        runs.sort_by(|a, b| a.0.threads.cmp(&b.0.threads).then(a.1.total().total_cmp(&b.1.total())));
        runs.dedup_by_key(|run| run.0.threads);
        rows.extend(runs);
    }
    table::print(&rows, std::env::var_os("CRITERION_HOME").as_deref().map(std::path::Path::new))
}

fn measure_in_child(case: &Case, cell: &Cell) -> Outcome<Measurement> {
    eprintln!("{} on {} thread(s)", case.name, case.threads);
    let mut child = Command::new(std::env::current_exe()?)
        .arg(CHILD)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    serde_json::to_writer(child.stdin.take().ok_or("the child has no input")?, &(case, cell))?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(format!("{} failed: {}", case.name, output.status).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn measure() -> Outcome<()> {
    let (case, cell): (Case, Cell) = serde_json::from_reader(std::io::stdin().lock())?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(case.threads).build()?;
    Ok(serde_json::to_writer(std::io::stdout(), &pool.install(|| case.measure(&cell))?)?)
}
