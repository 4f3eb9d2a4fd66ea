//! Chooses the step of a world whose description gives none.

use conestep_cluster::Team;
use conestep_dynamics::Signal;
use conestep_dynamics::model::Mobility;
use conestep_math::DVec3;
use conestep_math::check::Fault;

use crate::describe::Origin;
use crate::{Body, Grains, WorldBuilder};

/// The step is at most this share of √(d/g), for grains of diameter d: a silo then flows at the right rate. A named body is
/// followed for its own path, and not as one of a bulk, so it has the second share.
const FALLS: [f64; 2] = [0.1, 0.02];
/// What is known to move fast goes at most this share of the smallest diameter in a step.
const TRAVEL: f64 = 0.5;
/// A drive that swings takes at least so many steps for it.
const STEPS_IN_A_PERIOD: f64 = 40.0;

/// Collective. The step, s: 1, 2 or 5 times a power of ten, so that round times fall on steps.
pub(crate) fn choose(builder: &WorldBuilder, gravity: f64, team: &Team) -> Result<f64, Fault> {
    let free = builder.bodies.iter().filter(|body| matches!(body.mobility, Mobility::Free));
    let body = free.filter_map(|body| Some(2.0 * body.as_free(0, 1000.0).ok()?.sphere.radius()));
    // A rank may have none of a list's grains.
    let ranges = builder.grains.iter().map(|it| it.spectrum.range()).filter(|range| range[0] <= range[1]);
    let grain = ranges.map(|[least, greatest]| 2.0 * (least * greatest).sqrt());
    let sizes = [least(grain), least(body)];
    let sizes = team.reduce(sizes, |a, b| [a[0].min(b[0]), a[1].min(b[1])]);
    let speeds = builder.bodies.iter().map(body_speed).chain(builder.grains.iter().map(grain_speed));
    let speed = team.reduce(speeds.fold(0.0, f64::max), f64::max);
    let step = least([
        FALLS[0] * (sizes[0] / gravity).sqrt(),
        FALLS[1] * (sizes[1] / gravity).sqrt(),
        TRAVEL * least(sizes) / speed,
        least(drives(builder).filter_map(Signal::period)) / STEPS_IN_A_PERIOD,
    ]);
    if !step.is_normal() {
        let cause = "is missing, and cannot be chosen: no free body falls, and nothing has a speed to go by";
        return Err(Fault::new("step", cause));
    }
    let exponent = libm::log10(step).floor();
    let round = |digit: u8| format!("{digit}e{exponent}").parse().unwrap_or(step);
    Ok([5, 2].map(round).into_iter().find(|&round| round <= step).unwrap_or(round(1)))
}

fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, f64::min)
}

/// The greatest that any point of it is described to have, m/s.
fn body_speed(body: &Body) -> f64 {
    let Mobility::Driven(signals) = &body.mobility else {
        return body.velocity.length().max(body.surface_velocity.length());
    };
    let peak = |signal: &Signal| signal.range().into_iter().map(f64::abs).fold(0.0, f64::max);
    let [speed, spin] = signals.each_ref().map(|it| DVec3::from(it.each_ref().map(peak)).length());
    // A plane has no farthest point.
    let reach = body.as_kinematic(0).state(0.0).radius();
    speed + if reach.is_finite() { spin * reach } else { 0.0 }
}

fn grain_speed(grains: &Grains) -> f64 {
    let listed = if let Origin::Listed(grains) = &grains.origin { &grains[..] } else { &[] };
    listed.iter().map(|grain| grain.velocity.length()).fold(grains.velocity.length(), f64::max)
}

/// The signals of driven bodies, motors and paths.
fn drives(builder: &WorldBuilder) -> impl Iterator<Item = &Signal> {
    let bodies = builder.bodies.iter().flat_map(|body| match &body.mobility {
        Mobility::Driven(signals) => signals.as_flattened(),
        Mobility::Free | Mobility::Fixed => &[],
    });
    let joints = builder.joints.list.iter().flat_map(|link| {
        let motors = link.joint.coordinates.iter().flat_map(|it| &it.motor).map(|motor| &motor.signal);
        motors.chain(link.joint.path.iter().flat_map(|path| &path.0))
    });
    bodies.chain(joints)
}
