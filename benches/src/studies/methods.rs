//! Every method on one problem, from a cold start, in both friction models.

use conestep_math::DVec3;
use conestep_scene::SceneSource;
use conestep_solver::{Contact, FrictionModel, Method, Node, Precision, Problem, SolverSettings};

use super::curve::{self, Point};
use super::{cold_problem, depth, print_table};
use crate::Outcome;
use crate::plot::{self, Axis, Legend, Line, Panel};

/// Far tighter than a simulation needs, so that each curve shows where its method ends.
const TOLERANCE: f64 = 1e-6;
/// An iteration of `newton` may cost a factorisation.
const NEWTON_ITERATIONS: u32 = 150;
/// The table tells when the objective's gap, and the error, have fallen to these shares. The first
/// bounds the error of the velocities, in the norm of the kinetic energy, by a hundredth.
const GOALS: [f64; 2] = [1e-4, 1e-3];

type Measure<'a> = &'a dyn Fn(&Point) -> f64;

pub(super) fn packing() -> Outcome<()> {
    compare("packing", &cold_problem(SceneSource::built_in("packing")?, &[])?, 10_000)
}

pub(super) fn deep_bed() -> Outcome<()> {
    compare("deep-bed", &cold_problem(depth::bed(30), &[])?, 5000)
}

/// Ten balls of 1 kg under one of 1,000 t.
pub(super) fn heavy_column() -> Outcome<()> {
    let mut column = Problem::new();
    let fall = 9.81 * 0.01;
    column.set_speed_scale(fall);
    for ball in 0..=10 {
        let node = Node::sphere(if ball == 10 { 1e6 } else { 1.0 }, 0.5);
        column.add_node(node.with_velocity(DVec3::NEG_Z * fall));
        let below = if ball == 0 {
            Contact::against_wall(0, DVec3::Z)
        } else {
            Contact::between(ball - 1, ball, DVec3::Z)
        };
        column.add_contact(below.with_friction(0.4));
    }
    compare("heavy-column", &column, 1_000_000)
}

/// Each method by name. Only a large island is ever swept in single precision.
fn contenders(problem: &Problem, limit: u32) -> Vec<(&'static str, SolverSettings)> {
    let base = SolverSettings::default().with_tolerance(TOLERANCE);
    let methods = [Method::Pgj, Method::Pgs, Method::Apgd, Method::Sweeps, Method::Newton, Method::Auto];
    let of = |method| {
        let limit = if method == Method::Newton { NEWTON_ITERATIONS } else { limit };
        base.clone().with_method(method).with_max_iterations(limit)
    };
    let single = ("sweeps, single", of(Method::Sweeps).with_precision(Precision::Single));
    methods
        .map(|method| (method.name(), of(method)))
        .into_iter()
        .chain((problem.nodes().len() > 64).then_some(single))
        .collect()
}

fn compare(name: &str, problem: &Problem, limit: u32) -> Outcome<()> {
    println!("{} bodies, {} contacts\n", problem.nodes().len(), problem.contacts().count());
    let contenders = contenders(problem, limit);
    let curves = |model| -> Outcome<Vec<Vec<Point>>> {
        contenders
            .iter()
            .map(|(_, settings)| curve::of_solve(problem, settings.clone().with_friction(model)))
            .collect()
    };
    let (relaxed, coulomb) = (curves(FrictionModel::Relaxed)?, curves(FrictionModel::Coulomb)?);
    // Rounding can take single precision's objective below the true least.
    let in_double = relaxed.iter().zip(&contenders).filter(|(_, (name, _))| !name.contains("single"));
    let least = curve::least(in_double.flat_map(|(curve, _)| curve));
    let first_error = coulomb[1].first().ok_or("pgs took no sweep")?.error;
    let gap = |point: &Point| point.gap(least);
    let error = |point: &Point| point.error / first_error;

    let mut table = vec![vec!["method".to_owned()]];
    table.extend(contenders.iter().map(|(name, _)| vec![format!("`{name}`")]));
    let mut panels = Vec::new();
    let models: [(_, _, Measure, _); 2] = [
        ("Relaxed", &relaxed, &gap, Axis::logarithmic(curve::GAP).down_to(1e-12)),
        (
            "Coulomb",
            &coulomb,
            &error,
            Axis::logarithmic("error, as a share of the first of pgs").down_to(1e-8),
        ),
    ];
    for ((model, curves, measure, y), goal) in models.into_iter().zip(GOALS) {
        table[0].extend([format!("{model}: iterations"), "ms".to_owned()]);
        for (row, curve) in table[1..].iter_mut().zip(curves) {
            let reached = curve.iter().find(|point| measure(point) <= goal);
            let (sign, point) = reached.map_or(("> ", curve.last()), |point| ("", Some(point)));
            let point = point.ok_or("a solve took no iteration")?;
            row.extend([format!("{sign}{}", point.iterations), format!("{sign}{:.3}", 1e3 * point.seconds)]);
        }
        let abscissae: [(_, Measure); 2] =
            [("iterations", &|point| point.iterations), ("seconds", &|point| point.seconds)];
        for (label, x) in abscissae {
            let line = |(curve, (name, _)): (&Vec<Point>, &(&str, _))| {
                Line::new(*name, curve.iter().map(|point| [x(point), measure(point)]))
            };
            let lines = curves.iter().zip(&contenders).map(line).collect();
            panels.push(Panel {
                title: format!("{model} friction"),
                x: Axis::logarithmic(label),
                y,
                lines,
                legend: Legend::LowerLeft,
            });
        }
    }
    print_table(&table);
    plot::draw(&format!("methods-{name}"), &panels)
}
