//! Studies of the solvers and of large inputs. Each prints its figures, and draws any plots into `docs/plots`.

mod curve;
mod depth;
pub(crate) mod limits;
mod methods;
mod multirate;
mod overlap;
mod packing;
mod soil;
mod vehicles;

use conestep_multibody::{StepReport, World};
use conestep_scene::SceneSource;
use conestep_solver::Problem;

use crate::Outcome;

type Study = (&'static str, fn() -> Outcome<()>);

const STUDIES: &[Study] = &[
    ("study of the papers' settings", packing::settings),
    ("study of overlap", overlap::study),
    ("study of methods, packing", methods::packing),
    ("study of methods, 30 layers", methods::deep_bed),
    ("study of methods, heavy column", methods::heavy_column),
    ("study of a cold start against pgs", depth::against_pgs),
    ("study of the coarse correction, cold starts", depth::cold_starts),
    ("study of the coarse correction, runs", depth::runs),
    ("study of a fleet of forklifts", vehicles::fleet),
    ("study of the tracked vehicle", vehicles::tracks),
    ("study of multirate steps", multirate::study),
    ("study of soil, shear cell", soil::shear_cell),
    ("study of soil, wheel rig", soil::wheel_rig),
    ("study of soil, anchor", soil::anchor),
    ("study of limits", limits::study),
];

/// Runs, on one thread, the studies whose names are picked. Returns how many there were.
pub(crate) fn run(is_picked: impl Fn(&str) -> bool) -> Outcome<usize> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let picked: Vec<Study> = STUDIES.iter().copied().filter(|study| is_picked(study.0)).collect();
    for (name, study) in &picked {
        println!("\n{name}\n");
        pool.install(study)?;
    }
    Ok(picked.len())
}

/// Steps a scene to its end. `watch` sees the world after each step, and the step's report.
fn simulate(
    source: SceneSource,
    overrides: &[&str],
    mut watch: impl FnMut(&World, &StepReport),
) -> Outcome<World> {
    let scene = overrides.iter().copied().fold(source, SceneSource::with_override).load()?;
    let (steps, mut world) = (scene.steps(), scene.into_world());
    for _ in 0..steps {
        let report = world.step()?;
        watch(&world, &report);
    }
    Ok(world)
}

/// The problem of the step after a scene's end, with no impulses to start from.
fn cold_problem(source: SceneSource, overrides: &[&str]) -> Outcome<Problem> {
    let mut world = simulate(source, overrides, |_, _| {})?;
    world.keep_problem(true);
    world.step()?;
    let mut problem = world.problem().ok_or("the problem was not kept")?.clone();
    problem.clear_impulses();
    Ok(problem)
}

/// Prints a Markdown table whose first row is its header.
fn print_table(rows: &[Vec<String>]) {
    for (number, row) in rows.iter().enumerate() {
        println!("| {} |", row.join(" | "));
        if number == 0 {
            println!("|{}", "---|".repeat(row.len()));
        }
    }
    println!();
}
