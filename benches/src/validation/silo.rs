//! A flat-bottomed silo of glass beads: Beverloo's law of its flow, and Janssen's of the load on its floor.

use std::f64::consts::PI;

use conestep_multibody::{DVec3, Probe, Region};
use conestep_scene::SceneSource;

use super::{Row, is_due, mean, simulate, slope};
use crate::Outcome;
use crate::plot::{self, Legend, Line, Panel};

/// The beads' mean diameter, m, their density, kg/m³, and their friction.
const BEAD: f64 = 0.01;
const DENSITY: f64 = 2500.0;
const FRICTION: f64 = 0.4;
const G: f64 = 9.81;
/// The outlet's rim takes so many diameters from its width.
const EMPTY_RING: f64 = 1.5;
/// When the gate opens, and when the flow is steady, s.
const OPENS: f64 = 0.2;
const STEADY: f64 = 0.55;

/// The built-in silo with other radii, m, and so many beads, which start packed.
pub(super) fn sized(outlet: f64, radius: f64, beads: u32, duration: f64) -> Vec<String> {
    vec![
        format!("bodies.silo.shape.profile=[[{outlet}, 0], [{radius}, 0], [{radius}, 2]]"),
        format!("grains.beads.region={{type=\"cylinder\", center=[0, 0, 1], radius={radius}, length=2}}"),
        format!("grains.beads.count={beads}"),
        "grains.beads.packing=0.57".into(),
        format!("bodies.gate.until={OPENS}"),
        format!("simulation.duration={duration}"),
    ]
}

/// The steady flow, kg/s, and the bulk density before it, kg/m³.
pub(super) fn discharge(overrides: &[String]) -> Outcome<[f64; 2]> {
    let (mut removed, mut bulk) = (Vec::new(), None);
    simulate(SceneSource::built_in("silo")?, overrides, |world| {
        if world.time() + 2.0 * world.step_size() > OPENS && bulk.is_none() {
            let core = Probe::new(world, Region::cylinder(0.15 * DVec3::Z, 0.08, 0.2))?;
            bulk = Some(DENSITY * core.measure(world).packing());
        }
        removed
            .extend(is_due(world, STEADY, 0.0).then(|| [world.time(), world.removed().map(|it| it.1).sum()]));
        Ok(())
    })?;
    Ok([slope(&removed), bulk.ok_or("the gate never opened")?])
}

pub(super) fn outlets() -> Outcome<Vec<Row>> {
    let (mut rows, mut flows, mut laws) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
    for beads_across in [6.0, 9.0, 12.0, 16.0] {
        let [flow, bulk] = discharge(&sized(0.5 * BEAD * beads_across, 0.2, 50_000, 1.2))?;
        let width = beads_across - EMPTY_RING;
        let law = bulk * G.sqrt() * (BEAD * width).powf(2.5);
        rows.push(Row::within(
            format!("Beverloo's C, outlet of {beads_across} diameters"),
            [0.55, 0.65],
            flow / law,
            2,
        ));
        flows.push([width, flow]);
        laws.iter_mut().zip([0.55, 0.65]).for_each(|(line, factor)| line.push([width, factor * law]));
    }
    let exponent = slope(&flows.iter().map(|point| point.map(f64::ln)).collect::<Vec<_>>());
    rows.insert(0, Row::against("Beverloo's exponent", 2.5, exponent, 2));
    let [low, high] = laws;
    let lines = [("C = 0.55", low), ("C = 0.65", high), ("simulated", flows)]
        .map(|it| Line::new(it.0, it.1.into_iter()));
    let labels = ["outlet less 1.5, diameters", "flow, kg/s"];
    plot::draw(
        "validation-beverloo",
        &[Panel::linear("Beverloo's law", labels, lines.into(), Legend::UpperLeft)],
    )?;
    Ok(rows)
}

pub(super) fn fill() -> Outcome<Vec<Row>> {
    let [[shallow, _], [deep, _]] =
        [discharge(&sized(0.04, 0.12, 15_000, 1.8))?, discharge(&sized(0.04, 0.12, 30_000, 1.8))?];
    Ok(vec![Row::against("flow under 60 diameters of beads, over that under 30", 1.0, deep / shallow, 2)])
}

pub(super) fn janssen() -> Outcome<Vec<Row>> {
    const RADIUS: f64 = 0.05;
    // The beads of a bed one tube wide and as deep, and the room that they start in.
    const BEADS: u32 = 850;
    let mut loads = Vec::new();
    for depth in [1, 2, 4, 8] {
        let mut overrides = sized(0.01, RADIUS, depth * BEADS, 1.5);
        overrides.extend(
            ["grains.beads.packing=0.5", "bodies.gate.until=9", "output.track=[\"gate\"]"].map(String::from),
        );
        overrides.push(format!("bodies.silo.shape.profile=[[{RADIUS}, -0.1], [{RADIUS}, 2]]"));
        let mut forces = Vec::new();
        let world = simulate(SceneSource::built_in("silo")?, &overrides, |world| {
            let force =
                world.body("gate").and_then(|gate| world.take_contact_wrench(gate)).ok_or("no gate")?.force();
            forces.extend(is_due(world, 1.3, 0.0).then_some(-force.z / G));
            Ok(())
        })?;
        loads.push([world.states().map(|bead| bead.mass()).sum(), mean(forces)]);
    }
    // The law has one free figure, the load at which it saturates.
    let law = |most: f64, mass: f64| most * (1.0 - (-mass / most).exp());
    let misfit = |most: f64| mean(loads.iter().map(|&[mass, load]| (load / law(most, mass) - 1.0).powi(2)));
    let most = (1..2000)
        .map(|step| 0.01 * f64::from(step))
        .min_by(|a, b| misfit(*a).total_cmp(&misfit(*b)))
        .unwrap_or(0.0);
    let sideways = 0.57 * DENSITY * PI * RADIUS.powi(3) / (2.0 * FRICTION * most);
    let masses = || (0..=40).map(|step| f64::from(step) / 40.0 * loads[3][0]);
    let lines = vec![
        Line::new("a liquid", masses().map(|mass| [mass, mass]).take_while(|it| it[0] < 2.0 * most)),
        Line::new("Janssen's law", masses().map(|mass| [mass, law(most, mass)])),
        Line::new("simulated", loads.iter().copied()),
    ];
    let panel = Panel::linear(
        "The load on the floor",
        ["mass in the tube, kg", "load, kg"],
        lines,
        Legend::LowerRight,
    );
    plot::draw("validation-janssen", &[panel])?;
    let growth = loads[3][1] / loads[2][1];
    Ok(vec![
        Row::claim(
            "floor's load under 8 tube widths, over that under 4",
            "near 1; a liquid gives 2",
            format!("{growth:.2}"),
            growth < 1.25,
        ),
        Row::against(
            format!("rms share by which it misses Janssen's curve, whose K is then {sideways:.2}"),
            0.0,
            misfit(most).sqrt(),
            2,
        ),
    ])
}
