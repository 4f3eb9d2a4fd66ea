//! The overlap that `pgs` leaves in whole runs of the packing, at a fixed number of sweeps.

use conestep_math::DVec3;
use conestep_multibody::{
    Body, FrictionModel, Grain, Grains, Material, Method, Shape, SolverSettings, Stabilisation, World,
    WorldBuilder,
};
use conestep_scene::SceneSource;

use super::{print_table, simulate};
use crate::Outcome;
use crate::plot::{self, Axis, Legend, Line, Panel};

const STEPS: [f64; 4] = [0.005, 0.01, 0.02, 0.04];
const SWEEPS: [u32; 4] = [10, 20, 40, 80];
/// Each kind of stabilisation starts from the settled packing, with its spheres grown by this factor.
const SWELLING: f64 = 1.02;
const KINDS: [(&str, Stabilisation); 5] = [
    ("plain", Stabilisation::Plain),
    ("scaled = 0.2", Stabilisation::Scaled(0.2)),
    ("clamped = 0.5", Stabilisation::Clamped(0.5)),
    ("projected", Stabilisation::Projected),
    ("gentle", Stabilisation::Gentle),
];

pub(super) fn study() -> Outcome<()> {
    let panels: Vec<Panel> = by_step_and_sweeps()?.into_iter().chain(by_stabilisation()?).collect();
    plot::draw("packing-overlap", &panels)
}

fn by_step_and_sweeps() -> Outcome<[Panel; 2]> {
    let mut means = [[0.0; SWEEPS.len()]; STEPS.len()];
    let mut table = vec![
        ["step, s".to_owned()].into_iter().chain(SWEEPS.map(|count| format!("{count} sweeps"))).collect(),
    ];
    for (means, step) in means.iter_mut().zip(STEPS) {
        for (mean, sweeps) in means.iter_mut().zip(SWEEPS) {
            let solver = format!(
                "solver={{method='pgs', friction='relaxed', stabilisation='plain', tolerance=0, max_iterations={sweeps}}}"
            );
            let overrides = [&*solver, &format!("simulation.step={step}")];
            let world = simulate(SceneSource::built_in("packing")?, &overrides, |world, _| {
                *mean += world.max_overlap()
            })?;
            *mean /= world.steps() as f64;
        }
        table.push([step.to_string()].into_iter().chain(means.map(|mean| format!("{mean:.1e}"))).collect());
    }
    print_table(&table);
    let by_step = |(place, count)| {
        Line::new(
            format!("{count} sweeps"),
            STEPS.iter().zip(&means).map(|(&step, means)| [step, means[place]]),
        )
    };
    let by_sweeps = |(step, means): (&f64, &[f64; 4])| {
        Line::new(
            format!("steps of {step} s"),
            SWEEPS.iter().zip(means).map(|(&count, &mean)| [count.into(), mean]),
        )
    };
    let y = Axis::logarithmic("mean of the deepest overlap, diameters");
    let panel =
        |title: &str, x, lines, legend| Panel { title: title.into(), x: Axis::linear(x), y, lines, legend };
    Ok([
        panel(
            "Overlap against the step",
            "step, s",
            SWEEPS.iter().enumerate().map(by_step).collect(),
            Legend::LowerRight,
        ),
        panel(
            "Overlap against sweeps",
            "sweeps",
            STEPS.iter().zip(&means).map(by_sweeps).collect(),
            Legend::LowerLeft,
        ),
    ])
}

fn by_stabilisation() -> Outcome<[Panel; 2]> {
    let settled = simulate(SceneSource::built_in("packing")?, &["simulation.duration=10"], |_, _| {})?;
    let mut table = vec![
        ["stabilisation", "overlap after 0.1 s", "greatest kinetic energy, J"].map(String::from).to_vec(),
    ];
    let (mut overlaps, mut energies) = (Vec::new(), Vec::new());
    for (name, kind) in KINDS {
        let (mut world, mut rows) = (swollen(&settled, kind)?, Vec::new());
        for _ in 0..100 {
            world.step()?;
            rows.push([world.time(), world.max_overlap(), world.kinetic_energy()]);
        }
        let most = rows.iter().map(|row| row[2]).fold(0.0, f64::max);
        table.push(vec![name.to_owned(), format!("{:.1e}", rows[9][1]), format!("{most:.0}")]);
        overlaps.push(Line::new(name, rows.iter().map(|row| [row[0], row[1]])));
        energies.push(Line::new(name, rows.iter().map(|row| [row[0], row[2]])));
    }
    print_table(&table);
    let panel = |title: &str, y, lines, legend| Panel {
        title: title.into(),
        x: Axis::linear("time, s"),
        y: Axis::logarithmic(y).down_to(1e-6),
        lines,
        legend,
    };
    Ok([
        panel(
            "Overlap after the spheres swell by 2%",
            "deepest overlap, diameters",
            overlaps,
            Legend::UpperRight,
        ),
        panel("Motion after the spheres swell by 2%", "kinetic energy, J", energies, Legend::MiddleRight),
    ])
}

/// The packing's box and material, with the spheres of `settled` grown and at rest.
fn swollen(settled: &World, stabilisation: Stabilisation) -> Outcome<World> {
    let solver = SolverSettings::default().with_method(Method::Pgs).with_friction(FrictionModel::Relaxed);
    let mut builder = WorldBuilder::new(settled.step_size())
        .with_solver(solver.with_tolerance(0.0).with_max_iterations(80))
        .with_stabilisation(stabilisation);
    let material = builder.add_material(Material::new("sphere", 0.5828428, 0.4))?;
    builder
        .add_body(Body::new("box", material).with_shape(Shape::bin(DVec3::new(20.0, 20.0, 30.0))?).fixed())?;
    let spheres = settled.states().map(|sphere| Grain::new(sphere.position(), SWELLING * sphere.radius()));
    builder.add_grains(Grains::listed("spheres", material, spheres.collect()))?;
    Ok(builder.build()?)
}
