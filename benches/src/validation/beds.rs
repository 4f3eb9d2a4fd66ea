//! How far a column of stones spreads, and how densely spheres settle.

use conestep_multibody::{DVec3, Probe, Region};
use conestep_scene::SceneSource;

use super::{Row, mean, simulate};
use crate::Outcome;
use crate::plot::{self, Legend, Line, Panel};

/// The law of Lube and others, 2004, for a column's height over its radius.
fn measured_run_out(aspect: f64) -> f64 {
    if aspect < 1.7 { 1.24 * aspect } else { 1.6 * aspect.sqrt() }
}

pub(super) fn collapse() -> Outcome<Vec<Row>> {
    /// Of the column, m.
    const RADIUS: f64 = 0.1;
    let mut rows = Vec::new();
    for (stones, floor) in [(3400, 1.0), (3400, 0.5), (10_200, 1.0)] {
        let (overrides, mut aspect) =
            ([format!("grains.stones.count={stones}"), format!("pairs.0.friction={floor}")], 0.0);
        let world = simulate(SceneSource::built_in("column-collapse")?, &overrides, |world| {
            if world.steps() == 199 {
                aspect = 2.0 * mean(world.states().map(|stone| stone.position().z)) / RADIUS;
            }
            Ok(())
        })?;
        let mut radii: Vec<f64> = world.states().map(|stone| stone.position().truncate().length()).collect();
        radii.sort_by(f64::total_cmp);
        for share in [99.0, 100.0] {
            let run_out = radii[((radii.len() - 1) as f64 * share / 100.0) as usize] / RADIUS - 1.0;
            let what =
                format!("run-out of {share}% of the stones; aspect {aspect:.2}, floor's friction {floor}");
            rows.push(Row::against(what, measured_run_out(aspect), run_out, 2));
        }
    }
    Ok(rows)
}

const CELL: &str = r#"
[simulation]
step = 0.002
duration = 3
periodic = { x = [0, 0.24], y = [0, 0.24] }
[materials.glass]
density = 2500
friction = 0
[[bodies]]
name = "floor"
material = "glass"
fixed = true
shape = { type = "plane" }
[[grains]]
name = "beads"
material = "glass"
radius = [0.009, 0.011]
packing = 0.45
region = { type = "box", min = [0, 0, 0], max = [0.24, 0.24, 0.56] }
"#;

pub(super) fn packing() -> Outcome<Vec<Row>> {
    let mut points = Vec::new();
    for friction in [0.0, 0.1, 0.2, 0.4, 0.7, 1.0] {
        let overrides = [format!("materials.glass.friction={friction}")];
        let world = simulate(SceneSource::from_text("cell", CELL), &overrides, |_| Ok(()))?;
        let core = Region::aligned_box(0.08 * DVec3::Z, DVec3::new(0.24, 0.24, 0.32));
        points.push([friction, Probe::new(&world, core)?.measure(&world).packing()]);
    }
    let limit = |name: &str, packing: f64| Line::new(name, [[0.0, packing], [1.0, packing]].into_iter());
    let simulated = Line::new("simulated", points.iter().copied());
    let lines = vec![limit("random close", 0.64), limit("random loose", 0.55), simulated];
    let mut panel = Panel::linear("Settled spheres", ["friction", "packing"], lines, Legend::LowerLeft);
    panel.y = panel.y.down_to(0.5);
    plot::draw("validation-packing", &[panel])?;
    Ok(vec![
        Row::against("without friction", 0.64, points[0][1], 3),
        Row::against("with a friction of 1", 0.55, points[5][1], 3),
    ])
}
