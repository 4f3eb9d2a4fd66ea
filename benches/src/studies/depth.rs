//! Deep and heavily loaded beds: the time to a right answer beside `pgs`, and what the coarse correction saves.

use std::time::Instant;

use conestep_multibody::{StepReport, World};
use conestep_scene::SceneSource;
use conestep_solver::{FrictionModel, Method, Precision, Problem, Solver, SolverSettings};

use super::{cold_problem, print_table, simulate};
use crate::Outcome;

const MODELS: [(&str, FrictionModel); 2] =
    [("relaxed", FrictionModel::Relaxed), ("coulomb", FrictionModel::Coulomb)];
/// A cold solve is timed until the error of the velocities has fallen to this share.
const GOAL: f64 = 0.01;
/// The numbers of sweeps that are tried grow by this factor, up to this many.
const LADDER: f64 = 1.1;
const MOST_SWEEPS: u32 = 60_000;

/// Grains of 20 mm, poured into a periodic cell that is eight of them wide.
pub(super) fn bed(layers: u32) -> SceneSource {
    let (count, height) = (72 * layers, 0.043 * f64::from(layers));
    let text = format!(
        r#"
        simulation = {{ step = 0.002, duration = 2.5, periodic = {{ x = [0, 0.16], y = [0, 0.16] }} }}
        materials.glass = {{ density = 2500, friction = 0.4 }}
        bodies = [{{ name = "floor", material = "glass", fixed = true, shape = {{ type = "plane" }} }}]

        [[grains]]
        name = "grains"
        material = "glass"
        count = {count}
        radius = [0.009, 0.011]
        region = {{ type = "box", min = [0, 0, 0], max = [0.16, 0.16, {height}] }}
        "#
    );
    SceneSource::from_text("bed", &text)
}

/// A piston of 200 kg falls on 1,600 grains of 10 g, which it strikes at 2 m/s.
const PISTON: &str = r#"
simulation = { step = 0.002, duration = 2.5 }
materials.glass = { density = 2500, friction = 0.4 }

[[bodies]]
name = "bin"
material = "glass"
fixed = true
shape = { type = "bin", size = [0.3, 0.3, 0.6] }

[[bodies]]
name = "piston"
material = "glass"
mass = 200
position = [0, 0, 0.33]
shape = { type = "box", size = [0.298, 0.298, 0.05] }

[[grains]]
name = "grains"
material = "glass"
count = 1600
radius = [0.009, 0.011]
region = { type = "box", min = [-0.15, -0.15, 0], max = [0.15, 0.15, 0.3] }
"#;

/// Each scene by name, with the time by which everything has landed, s.
fn scenes() -> [(&'static str, SceneSource, f64); 3] {
    [
        ("piston", SceneSource::from_text("piston", PISTON), 0.3),
        ("30 layers", bed(30), 0.5),
        ("120 layers", bed(120), 0.9),
    ]
}

/// A problem with no impulses, and its answer.
struct ColdStart {
    problem: Problem,
    answer: Problem,
}

impl ColdStart {
    /// The answer comes from 20,000 relaxed sweeps in double precision. If the bed rests, it obeys both laws.
    fn new(problem: Problem) -> Outcome<Self> {
        let mut start = Self { answer: problem.clone(), problem };
        let settings = SolverSettings::default().with_friction(FrictionModel::Relaxed);
        start.answer = start.solved(settings.with_precision(Precision::Double), 20_000)?.0;
        Ok(start)
    }

    /// The problem after exactly so many sweeps, and the seconds that they took.
    fn solved(&self, settings: SolverSettings, sweeps: u32) -> Outcome<(Problem, f64)> {
        let settings = settings.with_tolerance(0.0).with_max_iterations(sweeps);
        let (mut solver, mut problem) = (Solver::new(settings)?, self.problem.clone());
        let start = Instant::now();
        solver.solve(&mut problem)?;
        Ok((problem, start.elapsed().as_secs_f64()))
    }

    /// The sum over the bodies of mass times the error of velocity. Coulomb's law has many answers, in which a
    /// few loose grains move differently. In a sum of squares, one of those would outweigh the goal.
    fn error(&self, problem: &Problem) -> f64 {
        let pairs = problem.nodes().iter().zip(self.answer.nodes());
        pairs.map(|(node, right)| node.mass() * node.velocity().distance(right.velocity())).sum()
    }

    /// The sweeps and the seconds to the goal. Counts double until it is met, and the last gap is then halved.
    fn cost(&self, settings: &SolverSettings) -> Outcome<Cost> {
        let allowed = GOAL * self.error(&self.problem);
        let attempt = |sweeps: u32| -> Outcome<Cost> {
            let (problem, seconds) = self.solved(settings.clone(), sweeps)?;
            Ok(Cost { sweeps, seconds, reached: self.error(&problem) <= allowed })
        };
        let (mut too_few, mut enough) = (1, attempt(15)?);
        while !enough.reached && enough.sweeps < MOST_SWEEPS / 2 {
            (too_few, enough) = (enough.sweeps, attempt(2 * enough.sweeps)?);
        }
        while enough.reached && f64::from(enough.sweeps) > (LADDER * f64::from(too_few)).ceil() {
            let middle = attempt(too_few.midpoint(enough.sweeps))?;
            if middle.reached { enough = middle } else { too_few = middle.sweeps }
        }
        // A brief solve is timed again, as the machine's noise may be all of it.
        for _ in 0..if enough.seconds < 0.5 { 4 } else { 0 } {
            enough.seconds = enough.seconds.min(attempt(enough.sweeps)?.seconds);
        }
        Ok(enough)
    }
}

#[derive(Clone, Copy)]
struct Cost {
    sweeps: u32,
    seconds: f64,
    reached: bool,
}

impl Cost {
    fn cells(self) -> [String; 2] {
        let sign = if self.reached { "" } else { "> " };
        [format!("{sign}{}", self.sweeps), format!("{sign}{:.1}", 1e3 * self.seconds)]
    }
}

fn header(titles: &[&str]) -> Vec<Vec<String>> {
    vec![titles.iter().map(|&title| title.to_owned()).collect()]
}

pub(super) fn against_pgs() -> Outcome<()> {
    let start = ColdStart::new(cold_problem(bed(30), &[])?)?;
    let mut table = header(&["friction", "`pgs`: sweeps", "ms", "default: sweeps", "ms", "ratio of times"]);
    for (name, model) in MODELS {
        let settings = SolverSettings::default().with_friction(model);
        let plain = start.cost(&settings.clone().with_method(Method::Pgs))?;
        let fast = start.cost(&settings)?;
        let ratio = format!("{}{:.0}", if plain.reached { "" } else { "> " }, plain.seconds / fast.seconds);
        table.push([&[name.to_owned()][..], &plain.cells(), &fast.cells(), &[ratio]].concat());
    }
    print_table(&table);
    Ok(())
}

/// In the relaxed model alone: two of these beds are not quite still, so Coulomb's law has other answers.
pub(super) fn cold_starts() -> Outcome<()> {
    let mut table = header(&["bed", "off: sweeps", "ms", "on: sweeps", "ms"]);
    for (scene, source, _) in scenes() {
        let (start, mut row) = (ColdStart::new(cold_problem(source, &[])?)?, vec![scene.to_owned()]);
        for corrects in [false, true] {
            let settings = SolverSettings::default().with_friction(FrictionModel::Relaxed);
            row.extend(start.cost(&settings.with_coarse_correction(corrects))?.cells());
        }
        table.push(row);
    }
    print_table(&table);
    Ok(())
}

/// Whole runs. The steps are counted in two parts: while bodies land, and afterwards.
pub(super) fn runs() -> Outcome<()> {
    let mut table = header(&[
        "bed",
        "correction",
        "sweeps a step: landing",
        "afterwards",
        "solver's seconds",
        "unconverged steps",
        "worst overlap",
        "rms speed at the end, mm/s",
    ]);
    for (scene, source, landed) in scenes() {
        for corrects in [false, true] {
            let (mut parts, mut seconds, mut unconverged, mut overlap) = ([[0.0; 2]; 2], 0.0, 0, 0.0);
            let watch = |world: &World, report: &StepReport| {
                let [sweeps, steps] = &mut parts[usize::from(world.time() > landed)];
                (*sweeps, *steps) = (*sweeps + f64::from(report.iterations()), *steps + 1.0);
                seconds += report.seconds().solver();
                unconverged += u32::from(!report.converged());
                overlap = report.max_overlap().max(overlap);
            };
            let world = simulate(source.clone(), &[&format!("solver.coarse_correction={corrects}")], watch)?;
            let squares: Vec<f64> = world.states().map(|body| body.velocity().length_squared()).collect();
            let mut row = vec![scene.to_owned(), if corrects { "on" } else { "off" }.to_owned()];
            row.extend(parts.map(|[sweeps, steps]| format!("{:.0}", sweeps / steps)));
            row.extend([
                format!("{seconds:.1}"),
                unconverged.to_string(),
                format!("{:.2}%", 100.0 * overlap),
            ]);
            row.push(format!("{:.2}", 1e3 * (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()));
            table.push(row);
        }
    }
    print_table(&table);
    Ok(())
}
