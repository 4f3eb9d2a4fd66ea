//! The built-in vehicles: what they cost, how tight their joints stay, and the force in a track's pin.

use conestep_multibody::World;
use conestep_scene::SceneSource;

use super::print_table;
use crate::Outcome;
use crate::plot::{self, Axis, Legend, Line, Panel};

const PIN: &str = "vehicle.left-pin-10";
const GRAVEL: [&str; 2] = ["grains.gravel.count=84000", "bodies.ground.position=[8, 0, -1.32]"];

/// What a run came to.
#[derive(Default)]
pub(super) struct Tally {
    /// Of the steps alone.
    pub(super) seconds: f64,
    pub(super) steps: u64,
    pub(super) sweeps: u64,
    pub(super) unconverged: u64,
    /// The widest of any joint, m.
    pub(super) gap: f64,
}

/// Steps a scene to its end. `watch` sees the world after each step.
pub(super) fn run(
    source: SceneSource,
    overrides: &[&str],
    mut watch: impl FnMut(&mut World) -> Option<()>,
) -> Outcome<(World, Tally)> {
    let scene = overrides.iter().copied().fold(source, SceneSource::with_override).load()?;
    let mut tally = Tally { steps: scene.steps(), ..Tally::default() };
    let mut world = scene.into_world();
    for _ in 0..tally.steps {
        let start = std::time::Instant::now();
        let report = world.step()?;
        tally.seconds += start.elapsed().as_secs_f64();
        tally.sweeps += u64::from(report.iterations());
        tally.unconverged += u64::from(!report.converged());
        tally.gap = tally.gap.max(report.max_joint_gap());
        watch(&mut world).ok_or("the scene lacks a part that the study reads")?;
    }
    Ok((world, tally))
}

/// The first 4 s, in which each truck enters its pallet, lifts it and tilts it.
pub(super) fn fleet() -> Outcome<()> {
    /// The small fleet runs once after every so many steps of the large one, so both meet the machine's slow spells.
    const TURN: u64 = 25;
    let square = |side: u64, watch: &mut dyn FnMut(&mut World) -> Option<()>| {
        let counts =
            ["truck", "pallet"].map(|name| format!("assemblies.{name}.copies.counts=[{side}, {side}, 1]"));
        let overrides = [&*counts[0], &counts[1], "output.track=[]", "simulation.duration=4"];
        run(SceneSource::built_in("forklift")?, &overrides, watch).map(|ended| ended.1)
    };
    let mut small = Vec::new();
    let large = square(40, &mut |world| {
        small.extend(world.steps().is_multiple_of(TURN).then(|| square(4, &mut |_| Some(()))));
        Some(())
    })?;
    let small: Vec<Tally> = small.into_iter().collect::<Outcome<_>>()?;
    let header = ["trucks", "µs a truck and step", "sweeps", "unconverged steps", "widest gap, m"];
    let mut table = vec![header.map(String::from).to_vec()];
    for (trucks, runs) in [(1, vec![square(1, &mut |_| Some(()))?]), (16, small), (1600, vec![large])] {
        let (seconds, first) =
            (runs.iter().map(|run| run.seconds).sum::<f64>() / runs.len() as f64, &runs[0]);
        table.push(vec![
            trucks.to_string(),
            format!("{:.1}", 1e6 * seconds / (first.steps * trucks) as f64),
            (first.sweeps / first.steps).to_string(),
            first.unconverged.to_string(),
            format!("{:.1e}", first.gap),
        ]);
    }
    print_table(&table);
    Ok(())
}

/// On two threads.
pub(super) fn tracks() -> Outcome<()> {
    let header = ["ground", "s a simulated s", "sweeps", "unconverged steps", "widest gap, m", "distance, m"];
    let (mut table, mut panels) = (vec![header.map(String::from).to_vec()], Vec::new());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    for (ground, overrides) in [("rigid ground", &[][..]), ("84,000 stones", &GRAVEL)] {
        let mut forces = Vec::new();
        let watch = |world: &mut World| {
            let force = world.take_joint_reaction(world.joint(PIN)?)?.wrench().force();
            forces.push([world.time(), force.length()]);
            Some(())
        };
        let (world, tally) =
            pool.install(|| run(SceneSource::built_in("tracked-vehicle")?, overrides, watch))?;
        let chassis =
            world.body("vehicle.chassis").and_then(|id| world.state(id)).ok_or("there is no chassis")?;
        table.push(vec![
            ground.to_owned(),
            format!("{:.2}", tally.seconds / world.time()),
            (tally.sweeps / tally.steps).to_string(),
            tally.unconverged.to_string(),
            format!("{:.1e}", tally.gap),
            format!("{:.2}", chassis.position().x),
        ]);
        let mean = |steps: &[[f64; 2]]| {
            [0, 1].map(|axis| steps.iter().map(|it| it[axis]).sum::<f64>() / steps.len() as f64)
        };
        panels.push(Panel {
            title: format!("One pin, on {ground}"),
            x: Axis::linear("time, s"),
            y: Axis::linear("force, N"),
            lines: vec![
                Line::new("each step", forces.iter().copied()),
                Line::new("mean over 0.1 s", forces.chunks(20).map(mean)),
            ],
            legend: Legend::LowerRight,
        });
    }
    print_table(&table);
    plot::draw("pin-force", &panels)
}
