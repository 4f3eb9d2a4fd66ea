//! The results of the papers on the method, which are mostly given in words.

use std::f64::consts::PI;

use conestep_multibody::{BodyState, World};
use conestep_scene::SceneSource;

use super::{Row, is_due, mean, simulate};
use crate::Outcome;
use crate::plot::{self, Legend, Line, Panel};

/// The share of the other groups' bodies that are lower than one of this group, on average.
fn rank_of(world: &World, group: &str) -> f64 {
    let (own, others): (Vec<BodyState>, Vec<_>) =
        world.states().partition(|it| world.group_name(it.group()) == Some(group));
    mean(own.iter().map(|body| mean(others.iter().map(|it| f64::from(it.position().z < body.position().z)))))
}

/// That share through a run, by time.
fn ranks(scene: &str, group: &str, interval: f64) -> Outcome<Vec<[f64; 2]>> {
    let mut ranks = Vec::new();
    simulate(SceneSource::built_in(scene)?, &[], |world| {
        ranks.extend(is_due(world, 0.0, interval).then(|| [world.time(), rank_of(world, group)]));
        Ok(())
    })?;
    Ok(ranks)
}

pub(super) fn shaker() -> Outcome<Vec<Row>> {
    let ranks = ranks("shaker", "large", 0.25)?;
    let (first, last) = (ranks[0][1], mean(ranks[ranks.len() * 3 / 4..].iter().map(|it| it[1])));
    let lines = vec![Line::new("mean of nine", ranks.into_iter())];
    let panel = Panel::linear(
        "Large balls in the shaker",
        ["time, s", "share of small ones below"],
        lines,
        Legend::LowerRight,
    );
    plot::draw("validation-shaker", &[panel])?;
    let got = format!("from {:.0}% to {:.0}%", 100.0 * first, 100.0 * last);
    Ok(vec![Row::claim("share of the small balls below a large one", "the large rise", got, last > 0.75)])
}

pub(super) fn tank() -> Outcome<Vec<Row>> {
    let least = ranks("tank", "ball", 0.1)?.into_iter().map(|it| it[1]).fold(1.0, f64::min);
    Ok(vec![Row::claim(
        "least share of the beads below the ball's centre",
        "it floats",
        format!("{:.0}%", 100.0 * least),
        least > 0.75,
    )])
}

pub(super) fn pebble_bed() -> Outcome<Vec<Row>> {
    /// The radii of the vessel and of its central column, and a fuel pebble's diameter, m.
    const VESSEL: f64 = 0.7;
    const COLUMN: f64 = 0.3;
    const PEBBLE: f64 = 0.06;
    /// The heights between which the profiles are taken, in a bed 2.6 m deep, m.
    const ZONE: [f64; 2] = [1.4, 2.1];
    let deeper = [
        "bodies.vessel.shape.profile=[[0.18, -0.3], [0.7, 0], [0.7, 5]]",
        "grains.fuel.count=18000",
        "grains.graphite.count=7000",
        "grains.fuel.region={type=\"cylinder\", center=[0, 0, 2.3], inner_radius=0.3, radius=0.7, length=4.6}",
        "grains.graphite.region={type=\"cylinder\", center=[0, 0, 2.3], radius=0.3, length=4.6}",
        "simulation.duration=8",
    ];
    // From the wall inwards, a tenth of a pebble apart.
    let (mut areas, mut speeds, mut kept, mut frames) = ([0.0; 61], [[0.0; 2]; 7], Vec::new(), 0.0);
    simulate(SceneSource::built_in("pebble-bed")?, &deeper.map(String::from), |world| {
        if !is_due(world, 4.0, 0.1) {
            return Ok(());
        }
        frames += 1.0;
        for pebble in world.states() {
            let (off_axis, height) = (pebble.position().truncate().length(), pebble.position().z);
            if world.group_name(pebble.group()) == Some("graphite") && (0.0..ZONE[1]).contains(&height) {
                kept.push(f64::from(off_axis < COLUMN + PEBBLE));
            }
            if (ZONE[0]..ZONE[1]).contains(&height) {
                for (area, step) in areas.iter_mut().zip(0..) {
                    let offset = VESSEL - 0.1 * PEBBLE * f64::from(step) - off_axis;
                    *area += PI * (pebble.radius().powi(2) - offset * offset).max(0.0) / off_axis;
                }
                let ring = &mut speeds[((7.0 * off_axis / VESSEL) as usize).min(6)];
                *ring = [ring[0] + 1.0, ring[1] - pebble.velocity().z];
            }
        }
        Ok(())
    })?;
    let porosities = areas.map(|area| 1.0 - area / (frames * 2.0 * PI * (ZONE[1] - ZONE[0])));
    let whole =
        speeds.iter().map(|ring| ring[1]).sum::<f64>() / speeds.iter().map(|ring| ring[0]).sum::<f64>();
    let shares = speeds.map(|[count, sum]| sum / count / whole);
    let porosity =
        Line::new("simulated", (0..).zip(porosities).map(|(step, it)| [0.1 * f64::from(step), it]));
    let speed =
        Line::new("simulated", (0..).zip(shares).map(|(ring, it)| [(f64::from(ring) + 0.5) / 7.0, it]));
    plot::draw(
        "validation-pebble-bed",
        &[
            Panel::linear(
                "Porosity",
                ["from the wall, diameters", "porosity"],
                vec![porosity],
                Legend::UpperRight,
            ),
            Panel::linear(
                "Speed",
                ["from the axis, vessel's radii", "over the mean"],
                vec![speed],
                Legend::LowerRight,
            ),
        ],
    )?;
    let troughs: Vec<usize> =
        (1..35).filter(|&it| porosities[it] < porosities[it - 1].min(porosities[it + 1])).collect();
    let period = mean(troughs.windows(2).map(|pair| 0.1 * (pair[1] - pair[0]) as f64));
    let (kept, uneven) = (mean(kept), shares.iter().map(|it| (it - 1.0).abs()).fold(0.0, f64::max));
    Ok(vec![
        Row::claim(
            "graphite within a pebble of its column",
            "it barely spreads",
            format!("{:.1}%", 100.0 * kept),
            kept > 0.95,
        ),
        Row::against("porosity at the wall", 1.0, porosities[0], 2),
        Row::against("period of its swings, diameters", 1.0, period, 2),
        Row::within("porosity 4 to 6 diameters in", [0.39, 0.41], mean(porosities[40..].iter().copied()), 3),
        Row::claim(
            "greatest departure of the speed from its mean",
            "a plug",
            format!("{:.0}%", 100.0 * uneven),
            uneven < 0.1,
        ),
    ])
}
