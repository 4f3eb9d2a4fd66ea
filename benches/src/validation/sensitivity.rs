//! How far answers move with the step and the tolerance. Another seed shows how far they move by chance.

use conestep_scene::SceneSource;

use super::{Row, is_due, mean, silo, simulate};
use crate::Outcome;

/// Both scenes have steps of 2 ms.
const CHANGES: [(&str, &str); 4] = [
    ("another seed", "simulation.seed=2"),
    ("half the step", "simulation.step=0.001"),
    ("a tenth of the tolerance", "solver.tolerance=0.1"),
    ("twice the step", "simulation.step=0.004"),
];

fn row(what: &str, change: &str, [before, after]: [f64; 2]) -> Row {
    Row([
        format!("{what}, with {change}"),
        format!("{before:.2}"),
        format!("{after:.2}"),
        format!("{:+.1}%", 100.0 * (after / before - 1.0)),
    ])
}

pub(super) fn silo() -> Outcome<Vec<Row>> {
    let flow = |change: Option<&str>| -> Outcome<f64> {
        let overrides = silo::sized(0.04, 0.12, 15_000, 2.4).into_iter().chain(change.map(String::from));
        Ok(silo::discharge(&overrides.collect::<Vec<_>>())?[0])
    };
    let (usual, longer) = (
        flow(None)?,
        [("4 times the step", "simulation.step=0.008"), ("8 times the step", "simulation.step=0.016")],
    );
    CHANGES
        .iter()
        .chain(&longer)
        .map(|&(name, change)| Ok(row("flow, kg/s", name, [usual, flow(Some(change))?])))
        .collect()
}

pub(super) fn wheel_rig() -> Outcome<Vec<Row>> {
    let measure = |change: Option<&str>| -> Outcome<[f64; 3]> {
        let mut readings = Vec::new();
        simulate(SceneSource::built_in("wheel-rig")?, &Vec::from_iter(change.map(String::from)), |world| {
            let joints = ["rig.drawbar", "rig.axle", "rig.slide"].map(|name| world.joint(name));
            let [Some(drawbar), Some(axle), Some(slide)] = joints else {
                return Err("the rig lacks a joint".into());
            };
            let [pull, torque] =
                [drawbar, axle].map(|it| world.take_joint_reaction(it).map_or(0.0, |it| it.effort()));
            let sinkage = world.joint_state(slide).map_or(0.0, |state| 1e3 * state.position());
            readings.extend(is_due(world, 1.5, 0.0).then_some([pull, torque, sinkage]));
            Ok(())
        })?;
        Ok([0, 1, 2].map(|column| mean(readings.iter().map(|reading| reading[column]))))
    };
    let (usual, mut rows) = (measure(None)?, Vec::new());
    for (name, change) in CHANGES {
        let changed = measure(Some(change))?;
        let quantities = ["pull, N", "torque, N·m", "sinkage, mm"].into_iter().enumerate();
        rows.extend(quantities.map(|(column, what)| row(what, name, [usual[column], changed[column]])));
    }
    Ok(rows)
}
