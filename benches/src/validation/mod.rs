//! Sets the engine beside measurements and the papers' results, and writes the table and the plots of
//! `docs/validation.md`. The materials are those of the built-in scenes, or the measured ones.

mod beds;
mod drum;
mod impacts;
mod papers;
mod sensitivity;
mod silo;

use std::path::Path;
use std::sync::Mutex;

use conestep_multibody::World;
use conestep_scene::SceneSource;

use crate::Outcome;

type Experiment = (&'static str, fn() -> Outcome<Vec<Row>>);

/// The longest come first, so that the threads end together.
const EXPERIMENTS: &[Experiment] = &[
    ("silo, outlets", silo::outlets),
    ("silo, step", sensitivity::silo),
    ("column collapse", beds::collapse),
    ("drum", drum::run),
    ("wheel rig, step", sensitivity::wheel_rig),
    ("silo, fill", silo::fill),
    ("pebble bed", papers::pebble_bed),
    ("shaker", papers::shaker),
    ("tank", papers::tank),
    ("silo, at rest", silo::janssen),
    ("packing", beds::packing),
    ("gas", impacts::gas),
    ("oblique impact", impacts::oblique),
];

/// The cells that follow an experiment's name: what is compared, what is expected, what came out, and the difference.
struct Row([String; 4]);

impl Row {
    fn against(what: impl Into<String>, wanted: f64, got: f64, decimals: usize) -> Self {
        Self::within(what, [wanted; 2], got, decimals)
    }

    /// The difference is from the nearer end of the range.
    fn within(what: impl Into<String>, [least, most]: [f64; 2], got: f64, decimals: usize) -> Self {
        let figure = |value: f64| format!("{value:.decimals$}");
        let wanted =
            if least == most { figure(least) } else { format!("{} to {}", figure(least), figure(most)) };
        let off = got - got.clamp(least, most);
        Self([
            what.into(),
            wanted,
            figure(got),
            if off == 0.0 { "within".into() } else { format!("{off:+.decimals$}") },
        ])
    }

    /// For a result that was published in words.
    fn claim(what: &str, wanted: &str, got: String, holds: bool) -> Self {
        Self([what.into(), wanted.into(), got, if holds { "agrees" } else { "**differs**" }.into()])
    }
}

/// Runs the experiments whose names hold any of the words, or all, each on one thread.
pub(crate) fn run(words: &[String]) -> Outcome<()> {
    let is_picked =
        |it: &&Experiment| words.is_empty() || words.iter().any(|word| it.0.contains(word.as_str()));
    if !EXPERIMENTS.iter().any(|it| is_picked(&it)) {
        return Err(format!("no experiment's name holds any of {words:?}").into());
    }
    let waiting = Mutex::new(EXPERIMENTS.iter().filter(is_picked));
    let work = || -> Outcome<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        while let Some((name, experiment)) = waiting.lock().ok().and_then(|mut it| it.next()) {
            let rows = pool.install(experiment)?;
            let _only_writer = waiting.lock();
            write_rows(name, &rows)?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..rayon::current_num_threads()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().map_err(|_| "an experiment panicked")?)
    })
}

/// Replaces the page's rows of one experiment.
fn write_rows(name: &str, rows: &[Row]) -> Outcome<()> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/validation.md");
    let (page, start) = (std::fs::read_to_string(&path)?, format!("| {name} |"));
    let table: String = rows.iter().map(|row| format!("{start} {} |\n", row.0.join(" | "))).collect();
    print!("{table}");
    let mut table = Some(table);
    let line = |line: &str| {
        if line.starts_with(&start) { table.take().unwrap_or_default() } else { format!("{line}\n") }
    };
    let page: String = page.lines().map(line).collect();
    table.map_or(Ok(()), |_| Err(format!("{} has no row of `{name}` to replace", path.display())))?;
    Ok(std::fs::write(path, page)?)
}

/// Steps a scene to its end. `watch` sees the world after each step.
fn simulate(
    source: SceneSource,
    overrides: &[String],
    mut watch: impl FnMut(&mut World) -> Outcome<()>,
) -> Outcome<World> {
    let (start, name) = (std::time::Instant::now(), source.name().to_owned());
    let scene = overrides.iter().fold(source, SceneSource::with_override).load()?;
    let (steps, mut world, mut unconverged) = (scene.steps(), scene.into_world(), 0);
    for _ in 0..steps {
        unconverged += u64::from(!world.step()?.converged());
        watch(&mut world)?;
    }
    eprintln!("{name} {overrides:?}: {:.0?}, {unconverged} of {steps} steps unconverged", start.elapsed());
    Ok(world)
}

/// Whether the last step is one of those, so many seconds apart, from a time on.
fn is_due(world: &World, from: f64, interval: f64) -> bool {
    world.time() >= from
        && world.steps().is_multiple_of((interval / world.step_size()).round().max(1.0) as u64)
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (count, sum) = values.into_iter().fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    sum / count
}

/// The slope of the straight line of least squares.
fn slope(points: &[[f64; 2]]) -> f64 {
    let [x, y] = [0, 1].map(|axis| mean(points.iter().map(|point| point[axis])));
    mean(points.iter().map(|it| (it[0] - x) * (it[1] - y)))
        / mean(points.iter().map(|it| (it[0] - x).powi(2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_give_the_distance_from_what_was_measured() {
        assert_eq!(slope(&[[0.0, 1.0], [1.0, 4.0], [3.0, 10.0]]).round(), 3.0);
        assert_eq!(Row::within("C", [0.55, 0.65], 0.5, 2).0, ["C", "0.55 to 0.65", "0.50", "-0.05"]);
        assert_eq!(Row::within("C", [0.55, 0.65], 0.6, 2).0[3], "within");
    }
}
