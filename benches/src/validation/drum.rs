//! The drum of Alizadeh, Dubé, Bertrand and Chaouki, AIChE Journal 59 (2013).

use conestep_multibody::{DVec3, World};
use conestep_scene::SceneSource;

use super::{Row, is_due, mean, simulate, slope};
use crate::Outcome;
use crate::plot::{self, Legend, Line, Panel};

/// The distance from the axis along the surface's normal, m, and the speed up the slope there, m/s.
const MEASURED: [[f64; 2]; 7] = [
    [0.030, -0.35],
    [0.041, -0.25],
    [0.052, -0.12],
    [0.059, 0.0],
    [0.071, 0.083],
    [0.086, 0.13],
    [0.113, 0.14],
];
const MEASURED_SLOPE: f64 = 27.0;
/// Metres.
const BEAD: f64 = 0.003;
const SMOOTH: &str = "bodies.drum.shapes=[{ type = \"revolved\", profile = [[0, -0.18], [0.12, -0.18], [0.12, 0.18], [0, 0.18]], \
    rotation = { axis = [1, 0, 0], degrees = 90 } }]";

/// Up the slope, and into the bed, for a slope in radians.
fn axes(slope: f64) -> [DVec3; 2] {
    let (sine, cosine) = slope.sin_cos();
    [DVec3::new(-cosine, 0.0, sine), DVec3::new(-sine, 0.0, -cosine)]
}

/// That of a line through the highest beads of the middle half of the surface, rad.
fn surface_slope(world: &World) -> f64 {
    let center: DVec3 = world.states().map(|bead| bead.position()).sum();
    let guess = (-center.x).atan2(-center.z);
    let ([along, down], mut tops) = (axes(guess), [f64::MIN; 20]);
    for place in world.states().map(|bead| bead.position()) {
        let strip = place.dot(along) / (2.0 * BEAD) + 10.0;
        if let Some(top) = tops.get_mut(strip as usize).filter(|_| strip >= 0.0) {
            *top = top.max(-place.dot(down));
        }
    }
    guess
        + slope(&(0..).zip(tops).map(|(strip, top)| [2.0 * BEAD * f64::from(strip), top]).collect::<Vec<_>>())
            .atan()
}

/// The mean slope in degrees, and the speed at each measured place that has beads.
fn measure(overrides: &[String]) -> Outcome<(f64, Vec<[f64; 2]>)> {
    let (mut slopes, mut speeds) = (Vec::new(), MEASURED.map(|_| Vec::new()));
    simulate(SceneSource::built_in("drum")?, overrides, |world| {
        if is_due(world, 2.0, 0.02) {
            slopes.push(surface_slope(world));
            let [along, down] = axes(slopes[slopes.len() - 1]);
            for bead in world.states().filter(|bead| bead.position().dot(along).abs() < 2.0 * BEAD) {
                let is_at = |&place: &usize| (bead.position().dot(down) - MEASURED[place][0]).abs() < BEAD;
                (0..MEASURED.len())
                    .filter(is_at)
                    .for_each(|place| speeds[place].push(bead.velocity().dot(along)));
            }
        }
        Ok(())
    })?;
    let profile = MEASURED
        .iter()
        .zip(speeds)
        .filter(|it| !it.1.is_empty())
        .map(|(place, speeds)| [place[0], mean(speeds)]);
    Ok((mean(slopes).to_degrees(), profile.collect()))
}

pub(super) fn run() -> Outcome<Vec<Row>> {
    let (mut rows, mut lines) = (Vec::new(), vec![Line::new("measured", MEASURED.into_iter())]);
    for (wall, overrides) in [("ribbed wall", Vec::new()), ("smooth wall", vec![SMOOTH.to_owned()])] {
        let (degrees, profile) = measure(&overrides)?;
        let error =
            |it: &[f64; 2]| Some((it[1] - MEASURED.iter().find(|other| other[0] == it[0])?[1]).powi(2));
        let rms = mean(profile.iter().filter_map(error)).sqrt();
        rows.push(Row::against(format!("slope, °; {wall}"), MEASURED_SLOPE, degrees, 1));
        rows.push(Row::against(
            format!("rms error of the speed at {} depths, m/s; {wall}", profile.len()),
            0.0,
            rms,
            3,
        ));
        lines.push(Line::new(wall, profile.into_iter()));
    }
    let labels = ["distance from the axis, m", "speed up the slope, m/s"];
    plot::draw("validation-drum", &[Panel::linear("The drum", labels, lines, Legend::LowerRight)])?;
    Ok(rows)
}
