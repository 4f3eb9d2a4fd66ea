//! Races other engines on the same falling piles, and plots time against overlap.

mod engines;
mod pile;

use std::path::Path;
use std::time::Instant;

use engines::Engine::{self, Chrono, Conestep, Liggghts, Rapier};
use pile::{Kind, Pile};

use crate::Outcome;
use crate::plot::{self, Axis, Legend, Line, Panel};

/// Each pile's count, and its engines. The times of all are given over that of the first.
const RACES: [(Kind, u64, &[Engine]); 2] = [
    (
        Kind::Spheres,
        8000,
        &[
            Conestep { step: 0.002 },
            Conestep { step: 0.004 },
            Rapier { step: 0.005, substeps: 30.0, hertz: 4000.0 },
            Rapier { step: 0.005, substeps: 10.0, hertz: 1000.0 },
            Liggghts { modulus: 1e9 },
            Liggghts { modulus: 1e7 },
            Chrono { step: 0.001, sweeps: 50.0 },
        ],
    ),
    (
        Kind::Cubes,
        4000,
        &[
            Conestep { step: 0.002 },
            Conestep { step: 0.004 },
            Rapier { step: 0.002, substeps: 8.0, hertz: 2000.0 },
            Rapier { step: 0.004, substeps: 8.0, hertz: 1000.0 },
        ],
    ),
];

/// Races the engines that the words name, or all of them. Only a race of all is plotted.
pub(crate) fn run(words: &[String]) -> Outcome<()> {
    let is_named = |engine: &Engine, word: &String| engine.name().eq_ignore_ascii_case(word);
    if let Some(word) = words.iter().find(|word| !RACES[0].2.iter().any(|engine| is_named(engine, word))) {
        return Err(format!("`{word}` is none of conestep, Rapier, LIGGGHTS and Chrono").into());
    }
    let is_picked = |engine: &&Engine| {
        words.is_empty()
            || matches!(engine, Conestep { .. })
            || words.iter().any(|word| is_named(engine, word))
    };
    let folder = std::env::current_exe()?.with_file_name("peers");
    std::fs::create_dir_all(&folder)?;
    // A few bodies first, so that an engine which is missing shows before the long runs.
    for engine in RACES[0].2.iter().filter(is_picked) {
        engine.prepare(&folder)?;
        engine.run(&Pile::start(Kind::Spheres, 4), &folder)?;
    }
    println!(
        "| bodies | engine | settings | seconds | over ours | overlap | bed, m | lost |\n{}|",
        "|---".repeat(8)
    );
    let mut panels = Vec::new();
    for (kind, count, engines) in RACES {
        let (start, mut results) = (Pile::start(kind, count), Vec::new());
        let engines: Vec<Engine> = engines.iter().filter(is_picked).copied().collect();
        for (engine, (seconds, end)) in engines.iter().zip(race(&engines, &start, &folder)?) {
            let overlap = 100.0 * end.worst_overlap();
            results.push((engine.name(), [overlap, seconds]));
            println!(
                "| {} | {} | {} | {seconds:.1} | {:.1} | {overlap:.3}% | {:.1} | {} |",
                kind.name(),
                engine.name(),
                engine.settings(),
                seconds / results[0].1[1],
                end.height(),
                start.pieces.len() - end.count_in_bin()
            );
        }
        panels.push(panel(format!("{count} {}", kind.name()), results));
    }
    if words.is_empty() { plot::draw("peers", &panels) } else { Ok(()) }
}

/// Each engine's least time, s, and its last pile. They take turns, so that a slow spell of the machine falls on all.
fn race(engines: &[Engine], start: &Pile, folder: &Path) -> Outcome<Vec<(f64, Pile)>> {
    const ROUNDS: usize = 3;
    /// A run of more seconds than this is not repeated.
    const LONG: f64 = 30.0;
    let time = |engine: &Engine| -> Outcome<(f64, Pile)> {
        eprintln!("{} with {}: {}", start.kind.name(), engine.name(), engine.settings());
        let clock = Instant::now();
        let end = engine.run(start, folder)?;
        Ok((clock.elapsed().as_secs_f64(), end))
    };
    let mut runs = engines.iter().map(time).collect::<Outcome<Vec<_>>>()?;
    for _ in 1..ROUNDS {
        for (engine, run) in engines.iter().zip(&mut runs).filter(|(_, run)| run.0 < LONG) {
            let (seconds, end) = time(engine)?;
            *run = (seconds.min(run.0), end);
        }
    }
    Ok(runs)
}

/// Each result is an engine's name, with its overlap and its time.
fn panel(title: String, results: Vec<(&str, [f64; 2])>) -> Panel {
    let mut lines: Vec<Line> = results
        .chunk_by(|a, b| a.0 == b.0)
        .map(|runs| Line::new(runs[0].0, runs.iter().map(|run| run.1)))
        .collect();
    lines.iter_mut().for_each(|line| line.points.sort_by(|a, b| a[0].total_cmp(&b[0])));
    let [x, y] = ["worst overlap at the end, %", "seconds"].map(Axis::logarithmic);
    Panel { title, x, y, lines, legend: Legend::UpperLeft }
}
