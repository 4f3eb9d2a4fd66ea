//! The error and the cost of short steps within long ones, against short steps for everything.

use conestep_multibody::World;
use conestep_scene::{RunOptions, SceneSource};

use super::print_table;
use super::vehicles::run;
use crate::Outcome;

const SUBSTEPS: u32 = 8;

/// A weight rings at 36 Hz on a plate that rests on 3,500 grains, once its catch lets go.
const RINGING: &str = r#"
simulation = { step = 1, duration = 0.7 }
materials.stone = { density = 2650, friction = 0.5 }
bodies = [
    { name = "bin", material = "stone", fixed = true, shape = { type = "bin", size = [0.8, 0.8, 0.5] } },
    { name = "plate", material = "stone", mass = 5, position = [0, 0, 0.211], shape = { type = "box", size = [0.25, 0.25, 0.02] } },
    { name = "weight", material = "stone", mass = 2, position = [0, 0, 0.3], shape = { type = "sphere", radius = 0.05 } },
]
joints = [
    { name = "spring", type = "prismatic", bodies = ["plate", "weight"], anchor = [0, 0, 0.3], axis = [0, 0, 1], stiffness = 1e5, damping = 5 },
    { name = "catch", type = "fixed", bodies = ["plate", "weight"], anchor = [0, 0, 0.3], until = 0.5 },
]

[[grains]]
name = "bed"
material = "stone"
radius = [0.015, 0.019]
packing = 0.57
region = { type = "box", min = [-0.4, -0.4, 0], max = [0.4, 0.4, 0.2] }
"#;

/// The vehicle sets off on a smaller bed.
const SMALL_BED: [&str; 6] = [
    "assemblies.vehicle.speed={ table = [[0.4, 0], [0.4, 1]] }",
    "grains.gravel.count=16000",
    "grains.gravel.packing=0.58",
    "grains.gravel.region={ type = 'box', min = [-4, -3, -0.82], max = [6, 3, 0] }",
    "bodies.ground.shape.size=[10, 6, 1]",
    "bodies.ground.position=[1, 0, -0.82]",
];

/// A quantity with its unit, and how to read it.
type Reading = (&'static str, fn(&mut World) -> Option<f64>);

fn position(world: &World, joint: &str) -> Option<f64> {
    Some(world.joint_state(world.joint(joint)?)?.position())
}

pub(super) fn study() -> Outcome<()> {
    let ringing = SceneSource::from_text("ringing", RINGING);
    compare(
        &ringing,
        &[],
        [0.004, 0.5],
        &[("spring's travel, µm", |world| Some(1e6 * position(world, "spring")?))],
    )?;
    let readings: [Reading; 4] = [
        ("height, mm", |world| Some(1e3 * world.state(world.body("vehicle.chassis")?)?.position().z)),
        ("distance, mm", |world| Some(1e3 * world.state(world.body("vehicle.chassis")?)?.position().x)),
        ("idler's travel, mm", |world| Some(1e3 * position(world, "vehicle.left-tensioner")?)),
        ("pin's force, N", |world| {
            Some(world.take_joint_reaction(world.joint("vehicle.left-pin-10")?)?.wrench().force().length())
        }),
    ];
    // All runs start from one settled bed.
    let folder = std::env::temp_dir().join(format!("conestep-multirate-{}", std::process::id()));
    let source =
        SMALL_BED.into_iter().fold(SceneSource::built_in("tracked-vehicle")?, SceneSource::with_override);
    let settling = ["simulation.duration=1.5", "assemblies.vehicle.from=1.5", "output={ frames = [] }"];
    settling
        .into_iter()
        .fold(source.clone(), SceneSource::with_override)
        .load()?
        .run(&RunOptions::new(&folder), &mut ())?;
    let start = format!("simulation.start={:?}", folder.display().to_string());
    let compared = compare(&source, &[&start, "simulation.duration=1.6"], [0.008, 0.0], &readings);
    std::fs::remove_dir_all(folder)?;
    compared
}

/// Prints the root mean square of each reading's error, taken after each `long` step from a `start` on, s. A run with
/// a slightly tighter tolerance shows how much of that is chance.
fn compare(
    source: &SceneSource,
    overrides: &[&str],
    [long, start]: [f64; 2],
    readings: &[Reading],
) -> Outcome<()> {
    let short = long / f64::from(SUBSTEPS);
    let header =
        ["steps", "seconds", "unconverged steps"].into_iter().chain(readings.iter().map(|reading| reading.0));
    let (mut table, mut reference) = (vec![header.map(String::from).collect::<Vec<_>>()], None);
    for (name, step, setting) in [
        ("short", short, "simulation.substeps=1".to_owned()),
        ("short, tolerance 0.9", short, "solver.tolerance=0.9".to_owned()),
        ("long", long, "simulation.substeps=1".to_owned()),
        ("multirate", long, format!("simulation.substeps={SUBSTEPS}")),
    ] {
        let (stride, step, mut series) =
            ((long / step).round() as u64, format!("simulation.step={step}"), Vec::new());
        let watch = |world: &mut World| {
            if world.steps().is_multiple_of(stride) {
                let values: Vec<f64> =
                    readings.iter().map(|reading| reading.1(world)).collect::<Option<_>>()?;
                series.extend((world.time() > start + 0.5 * long).then_some(values));
            }
            Some(())
        };
        let (_, tally) = run(source.clone(), &[overrides, &[&step, &setting]].concat(), watch)?;
        let reference: &Vec<Vec<f64>> = reference.get_or_insert_with(|| series.clone());
        let error = |place: usize| {
            let squares: f64 =
                series.iter().zip(reference).map(|(own, other)| (own[place] - other[place]).powi(2)).sum();
            format!("{:.2}", (squares / series.len() as f64).sqrt())
        };
        let figures = [name.to_owned(), format!("{:.1}", tally.seconds), tally.unconverged.to_string()];
        table.push(figures.into_iter().chain((0..readings.len()).map(error)).collect());
    }
    print_table(&table);
    Ok(())
}
