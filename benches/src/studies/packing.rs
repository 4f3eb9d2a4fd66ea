//! The packing study of Tasora and Anitescu's paper on the matrix-free method: the settings of their
//! iterations, with their friction model, on the built-in scene.

use conestep_scene::SceneSource;
use conestep_solver::{FrictionModel, Method, Problem, SolverSettings};

use super::{cold_problem, curve, print_table};
use crate::Outcome;
use crate::plot::{self, Axis, Legend, Line, Panel};

const SWEEPS: u32 = 400;

/// The error of each sweep, on the step after the scene's five seconds.
pub(super) fn settings() -> Outcome<()> {
    let pgs = SolverSettings::default()
        .with_method(Method::Pgs)
        .with_friction(FrictionModel::Relaxed)
        .with_tolerance(0.0)
        .with_max_iterations(SWEEPS);
    let pgj = pgs.clone().with_method(Method::Pgj);
    let problem = in_box(20.0)?;
    let omega = |name: &str, settings: &SolverSettings, omega: f64| {
        errors(format!("{name}ω = {omega}"), &problem, settings.clone().with_omega(omega))
    };
    let lambda = |lambda: f64| errors(format!("λ = {lambda}"), &problem, pgs.clone().with_lambda(lambda));
    let width = |width: f64| -> Outcome<Line> {
        let problem = in_box(width)?;
        let tight = pgs.clone().with_method(Method::Sweeps).with_tolerance(1e-4).with_max_iterations(20_000);
        let least = curve::least(&curve::of_solve(&problem, tight)?);
        let curve = curve::of_solve(&problem, pgs.clone())?;
        Ok(Line::new(
            format!("{width} m wide"),
            curve.iter().map(|point| [point.iterations, point.gap(least)]),
        ))
    };
    let rivals = [
        ("pgs, ", &pgs, 1.0),
        ("pgs, ", &pgs, 0.2),
        ("pgj, ", &pgj, 0.2),
        ("pgj, ", &pgj, 0.3),
        ("pgj, ", &pgj, 1.0),
    ];
    let error = "error, m/s";
    let groups: [(&str, _, Vec<Outcome<Line>>); 4] = [
        ("The step length of pgs", error, [0.2, 0.5, 1.0, 1.3, 2.0].map(|it| omega("", &pgs, it)).into()),
        ("The share that pgs keeps, at ω = 1", error, [0.2, 0.4, 0.6, 0.8, 1.0].map(lambda).into()),
        ("pgs against pgj", error, rivals.map(|(name, settings, it)| omega(name, settings, it)).into()),
        ("pgs on the same spheres in other boxes", curve::GAP, [10.0, 14.0, 20.0, 28.0].map(width).into()),
    ];
    let mut table = vec![["plot", "line", "last value", "sweeps undone", "rises"].map(String::from).to_vec()];
    let mut panels = Vec::new();
    for (title, label, lines) in groups {
        let lines = lines.into_iter().collect::<Outcome<Vec<Line>>>()?;
        for Line { name, points } in &lines {
            let (last, undone) =
                (points.last().ok_or("every sweep was undone")?[1], SWEEPS as usize - points.len());
            let rises = points.windows(2).filter(|pair| pair[1][1] > pair[0][1]).count();
            table.push(vec![
                title.into(),
                name.clone(),
                format!("{last:.1e}"),
                undone.to_string(),
                rises.to_string(),
            ]);
        }
        let (x, y) = (Axis::linear("sweeps"), Axis::logarithmic(label).down_to(1e-5));
        let legend = if label == error { Legend::UpperRight } else { Legend::LowerLeft };
        panels.push(Panel { title: title.into(), x, y, lines, legend });
    }
    print_table(&table);
    plot::draw("packing-settings", &panels)
}

/// The packing in a box of this width, m. The spheres start in the same volume.
fn in_box(width: f64) -> Outcome<Problem> {
    let (half, height) = (0.5 * width - 0.5, 30.0 * (20.0 / width).powi(2));
    // A tall column takes longer to come down.
    let duration = format!("simulation.duration={}", 5.0 * (20.0 / width).max(1.0));
    let bin = format!("bodies.box.shape.size=[{width}, {width}, {}]", 1.5 * height);
    let top = if width < 20.0 { 1.5 * height } else { height };
    let region = format!(
        "grains.spheres.region={{type='box', min=[-{half}, -{half}, 0], max=[{half}, {half}, {top}]}}"
    );
    cold_problem(SceneSource::built_in("packing")?, &["solver.friction=relaxed", &duration, &bin, &region])
}

fn errors(name: String, problem: &Problem, settings: SolverSettings) -> Outcome<Line> {
    Ok(Line::new(
        name,
        curve::of_solve(problem, settings)?.iter().map(|point| [point.iterations, point.error]),
    ))
}
