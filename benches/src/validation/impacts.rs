//! A gas of hard balls against kinetic theory, and one ball's oblique impact against a measurement.

use std::f64::consts::PI;

use conestep_math::RandomStream;
use conestep_multibody::{
    Body, BodyState, DQuat, DVec3, Grain, Grains, Material, Pose, Probe, Region, Shape, World, WorldBuilder,
};

use super::{Row, mean};
use crate::Outcome;
use crate::plot::{self, Legend, Line, Panel};

/// The gas has so many balls along each side of its box, of this diameter, m.
const ALONG: u32 = 16;
const DIAMETER: f64 = 0.01;
/// At the start they move at 1 m/s rms along each axis, and so a quarter of a diameter in this step, s.
const STEP: f64 = 0.0025;

fn periodic_gas(side: f64, restitution: f64, balls: Vec<Grain>) -> Outcome<World> {
    let builder = WorldBuilder::new(STEP).with_gravity(DVec3::ZERO);
    let mut builder = (0..3).fold(builder, |builder, axis| builder.with_periodic(axis, 0.0, side));
    let smooth = builder.add_material(Material::new("smooth", 2500.0, 0.0).with_restitution(restitution))?;
    builder.add_grains(Grains::listed("gas", smooth, balls))?;
    Ok(builder.build()?)
}

/// On a cubic lattice, with no net momentum.
fn first_balls(side: f64) -> Vec<Grain> {
    let count = ALONG.pow(3);
    let velocities: Vec<DVec3> = (0..count).map(|ball| RandomStream::new(1).in_cube(ball.into())).collect();
    let drift = velocities.iter().sum::<DVec3>() / f64::from(count);
    let rms = mean(velocities.iter().map(|it| it.distance_squared(drift) / 3.0)).sqrt();
    let ball = |(number, velocity): (u32, DVec3)| {
        let cell = DVec3::from_array([0, 1, 2].map(|axis| f64::from(number / ALONG.pow(axis) % ALONG)));
        Grain::new((cell + 0.5) * side / f64::from(ALONG), 0.5 * DIAMETER)
            .with_velocity((velocity - drift) / rms)
    };
    (0..).zip(velocities).map(ball).collect()
}

pub(super) fn gas() -> Outcome<Vec<Row>> {
    const RESTITUTION: f64 = 0.9;
    let (mut rows, mut pressures, mut coolings) = (Vec::new(), Vec::new(), Vec::new());
    // Carnahan and Starling's value of the pair correlation at contact.
    let correlation = |packing: f64| (1.0 - 0.5 * packing) / (1.0 - packing).powi(3);
    let pressure_of = |packing: f64| 1.0 + 4.0 * packing * correlation(packing);
    for packing in [0.1, 0.2, 0.3, 0.4] {
        let side = f64::from(ALONG) * DIAMETER * (PI / 6.0 / packing).cbrt();
        // Enskog's rate of collisions for each ball, 1/s.
        let rate = 24.0 * packing * correlation(packing) / (PI.sqrt() * DIAMETER);
        let steps = |collisions: f64| (collisions / (rate * STEP)).ceil() as u32;
        let mut world = periodic_gas(side, 1.0, first_balls(side))?;
        let (energy, mut pressure) = (world.kinetic_energy(), Vec::new());
        (0..steps(30.0)).try_for_each(|_| world.step().map(drop))?;
        let probe = Probe::new(&world, Region::aligned_box(DVec3::ZERO, DVec3::splat(side)))?;
        world.record_contacts(true);
        for _ in 0..steps(70.0) {
            world.step()?;
            let stress = probe.measure(&world).stress().ok_or("the probe has no stress")?;
            let ideal = 2.0 * world.kinetic_energy() / side.powi(3);
            pressure.push((stress[0][0] + stress[1][1] + stress[2][2]) / ideal);
        }
        let (pressure, kept) = (mean(pressure), world.kinetic_energy() / energy);
        let ball = |it: BodyState| Grain::new(it.position(), it.radius()).with_velocity(it.velocity());
        let mut world = periodic_gas(side, RESTITUTION, world.states().map(ball).collect())?;
        let (energy, decay) =
            (world.kinetic_energy(), (1.0 - RESTITUTION * RESTITUTION) * rate * kept.sqrt() / 6.0);
        let mut cooling = vec![[0.0, 1.0]];
        while world.time() * decay < 2.0 {
            world.step()?;
            cooling.push([world.time() * decay, world.kinetic_energy() / energy]);
        }
        let found = ((energy / world.kinetic_energy()).sqrt() - 1.0) / world.time();
        rows.extend([
            Row::against(
                format!("pressure over an ideal gas's; packing {packing}"),
                pressure_of(packing),
                pressure,
                2,
            ),
            Row::against(format!("energy kept in 100 collisions each; packing {packing}"), 1.0, kept, 3),
            Row::against(format!("Haff's rate of cooling, 1/s; packing {packing}"), decay, found, 2),
        ]);
        pressures.push([packing, pressure]);
        coolings.push(Line::new(format!("packing {packing}"), cooling.into_iter()));
    }
    let curve = |name: &str, end: f64, law: &dyn Fn(f64) -> f64| {
        Line::new(name, (0..=40).map(|it| end * f64::from(it) / 40.0).map(|x| [x, law(x)]))
    };
    coolings.push(curve("Haff", 2.0, &|time| (1.0 + time).powi(-2)));
    let pressures = vec![
        Line::new("simulated", pressures.into_iter()),
        curve("Carnahan and Starling", 0.42, &pressure_of),
    ];
    let panels = [
        Panel::linear("Pressure at e = 1", ["packing", "over an ideal gas's"], pressures, Legend::UpperLeft),
        Panel::linear(
            "Cooling at e = 0.9",
            ["time × Haff's rate", "share of the energy"],
            coolings,
            Legend::UpperRight,
        ),
    ];
    plot::draw("validation-gas", &panels)?;
    Ok(rows)
}

/// Kharaz, Gorham and Salman (2001), as digitised by the Lethe project. The angle from the normal in degrees, with the
/// spin after the impact, rad/s, or with the share of the speed along the wall that is kept.
const SPINS: [[f64; 2]; 7] = [
    [6.14, 136.0],
    [10.99, 266.0],
    [21.25, 578.0],
    [31.16, 613.0],
    [39.14, 595.0],
    [50.35, 453.0],
    [60.33, 382.0],
];
const SHARES: [[f64; 2]; 8] = [
    [1.84, 0.793],
    [3.70, 0.745],
    [9.50, 0.673],
    [20.01, 0.597],
    [30.13, 0.688],
    [39.38, 0.771],
    [49.69, 0.848],
    [60.02, 0.901],
];

/// The spin and the share for their ball of alumina.
fn rebound(degrees: f64, tangential_restitution: f64) -> Outcome<[f64; 2]> {
    const RADIUS: f64 = 0.0025;
    let mut builder = WorldBuilder::new(1e-4).with_gravity(DVec3::ZERO);
    let alumina = Material::new("alumina", 4000.0, 0.092).with_restitution(0.98);
    let alumina = builder.add_material(alumina.with_tangential_restitution(tangential_restitution))?;
    let velocity = 3.9 * DVec3::new(degrees.to_radians().sin(), 0.0, -degrees.to_radians().cos());
    builder.add_body(Body::new("glass", alumina).with_shape(Shape::plane()).fixed())?;
    let ball = Body::new("ball", alumina).with_shape(Shape::sphere(RADIUS)?).with_velocity(velocity);
    let ball = builder.add_body(ball.with_pose(Pose::new(1.2 * RADIUS * DVec3::Z, DQuat::IDENTITY)))?;
    let mut world = builder.build()?;
    (0..20).try_for_each(|_| world.step().map(drop))?;
    let ball = world.state(ball).ok_or("the ball is gone")?;
    Ok([ball.angular_velocity().y, ball.velocity().x / velocity.x])
}

pub(super) fn oblique() -> Outcome<Vec<Row>> {
    let (mut rows, mut panels) = (Vec::new(), Vec::new());
    let figures = [("Spin", "rad/s", &SPINS[..], 0), ("Speed along the wall", "share kept", &SHARES[..], 3)];
    for (part, (title, unit, measured, decimals)) in figures.into_iter().enumerate() {
        let mut lines = vec![Line::new("measured", measured.iter().copied())];
        for tangential in [0.0, 0.4] {
            let at = |degrees: f64| Ok([degrees, rebound(degrees, tangential)?[part]]);
            let squares = measured.iter().map(|&[degrees, wanted]| Ok((at(degrees)?[1] - wanted).powi(2)));
            let error = mean(squares.collect::<Outcome<Vec<_>>>()?).sqrt();
            let what = format!(
                "rms error of the {}, {unit}; tangential restitution {tangential}",
                title.to_lowercase()
            );
            rows.push(Row::against(what, 0.0, error, decimals));
            let points = (1..=62).map(|degrees| at(degrees.into())).collect::<Outcome<Vec<_>>>()?;
            lines.push(Line::new(format!("tangential restitution {tangential}"), points.into_iter()));
        }
        panels.push(Panel::linear(title, ["angle from the normal, °", unit], lines, Legend::LowerRight));
    }
    plot::draw("validation-oblique", &panels)?;
    Ok(rows)
}
