//! One solve's convergence record, as a single curve.

use conestep_solver::{Problem, RecordedIteration, Solver, SolverSettings};

use crate::Outcome;

/// A solve that is over sooner than this, in seconds, is timed again with warm caches.
const BRIEF: f64 = 0.1;

/// Where the whole problem stood after an iteration of its largest island.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    /// Counted on through any change of method.
    pub(super) iterations: f64,
    pub(super) seconds: f64,
    /// The rms correction, m/s.
    pub(super) error: f64,
    /// Joules. The other islands, which are a few loose bodies, count as they ended.
    pub(super) objective: f64,
}

impl Point {
    /// How far the objective is from the least, as a share of it. In the relaxed model that bounds the
    /// kinetic energy of the velocities' error.
    pub(super) fn gap(&self, least: f64) -> f64 {
        ((self.objective - least) / least).abs()
    }
}

pub(super) const GAP: &str = "gap to the least objective, as a share of it";

/// The least objective on some curves.
pub(super) fn least<'a>(points: impl IntoIterator<Item = &'a Point>) -> f64 {
    points.into_iter().map(|point| point.objective).fold(0.0, f64::min)
}

pub(super) fn of_solve(problem: &Problem, settings: SolverSettings) -> Outcome<Vec<Point>> {
    let curve = solve(problem, settings.clone())?;
    if curve.last().is_some_and(|last| last.seconds < BRIEF) { solve(problem, settings) } else { Ok(curve) }
}

fn solve(problem: &Problem, settings: SolverSettings) -> Outcome<Vec<Point>> {
    let mut solver = Solver::new(settings)?;
    solver.record_convergence(true);
    solver.solve(&mut problem.clone())?;
    let record = solver.take_convergence_record();
    let mut islands: Vec<&[RecordedIteration]> =
        record.iterations().chunk_by(|a, b| a.island() == b.island()).collect();
    islands.sort_by_key(|island| island[0].contacts());
    let largest = islands.pop().ok_or("the solve recorded nothing")?;
    let others: f64 =
        islands.iter().filter_map(|island| island.last()).map(RecordedIteration::objective).sum();
    let (mut curve, mut earlier) = (Vec::new(), 0);
    for stage in largest.chunk_by(|a, b| a.method() == b.method() && a.number() < b.number()) {
        curve.extend(stage.iter().filter(|row| row.number() > 0).map(|row| Point {
            iterations: f64::from(earlier + row.number()),
            seconds: row.seconds(),
            error: row.error(),
            objective: row.objective() + others,
        }));
        earlier += stage[stage.len() - 1].number();
    }
    Ok(curve)
}
