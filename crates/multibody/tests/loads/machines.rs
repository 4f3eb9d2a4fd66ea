//! Small random machines. None may add energy, lose a grain through a wall, or take an unbounded step.

use conestep_math::RandomStream;
use conestep_multibody::{Sizes, StepError, Trouble};
use rayon::prelude::*;

use super::*;

/// The bin's width and breadth, and the height that is filled, in mean diameters.
const BIN: DVec3 = DVec3::new(7.0, 4.0, 4.0);
const STEPS: u32 = 120;
/// A part of a step takes at most 19 solves' worth of 20,000 sweeps. The tries that were undone have fewer parts in all than
/// the last.
const MOST_SWEEPS: u32 = 2 * 19 * 20_000;

struct Machine {
    world: World,
    /// The mean diameter, m.
    size: f64,
    drives: Vec<BodyId>,
    /// Whether it leaves the bed as a whole no room in the end.
    may_jam: bool,
    label: String,
}

fn shape(draws: RandomStream) -> Shape {
    let side = |number| 0.6 + 0.4 * draws.uniform(number);
    let sides = DVec3::new(side(1), side(2), 1.0);
    match draws.bits(0) % 8 {
        0 => Shape::cuboid(sides),
        1 => Shape::capsule(0.5 * sides.x, sides.y),
        2 => Shape::cylinder(0.5 * sides.x, sides.y),
        3 => Shape::ellipsoid(sides),
        4 => {
            Shape::hull(&(3..15).map(|number| draws.in_cube(number).normalize() * sides).collect::<Vec<_>>())
        }
        _ => Shape::sphere(1.0),
    }
    .unwrap()
}

fn machine(seed: u64) -> Machine {
    let draws = RandomStream::new(seed);
    let between = |number, least: f64, most: f64| least + (most - least) * draws.uniform(number);
    let size = 10f64.powf(between(0, -3.0, -1.0));
    let step = between(1, 0.03, 0.1) * (size / G).sqrt();
    let restitution = between(2, -0.7, 0.7).max(0.0);
    let mut setup = Setup::new(WorldBuilder::new(step).with_seed(seed), |_| {
        let material = Material::new("stuff", 2500.0, between(3, 0.0, 0.9)).with_restitution(restitution);
        match draws.bits(4) % 6 {
            0 => material.with_crushing_strength(2500.0 * G * size * 10f64.powf(between(5, 2.0, 4.0))),
            1 => material.with_youngs_modulus(2500.0 * G * size * 10f64.powf(between(5, 4.0, 7.0))),
            _ => material,
        }
    });
    let (bin, spread, clearance) = (BIN * size, between(6, 0.0, 0.3), between(7, 0.0, 1.3) * size);
    setup.add("bin", Shape::bin(bin.with_z(1000.0 * size)).unwrap(), DVec3::ZERO, Body::fixed);
    // The travel of the whole run is some diameters.
    let speed = between(8, 2.0, 4.0) * size / (f64::from(STEPS) * step);
    let (kind, mut bottom) = (draws.bits(9) % 4, 0.0);
    let drives = match kind {
        0 => {
            let blade = cuboid(0.5 * size, 0.98 * bin.y, 8.0 * size);
            let at = DVec3::new(0.3 * size - 0.5 * bin.x, 0.0, 4.0 * size + clearance);
            vec![setup.add("blade", blade, at, driven(speed * X, DVec3::ZERO))]
        }
        1 => {
            let paddle = cuboid(bin.y - 2.0 * between(10, 0.0, 1.0) * size, 0.3 * size, 2.0 * size);
            vec![setup.add("paddle", paddle, (size + clearance) * Z, driven(DVec3::ZERO, speed / size * Z))]
        }
        2 => {
            let radius = 0.25 * (bin.x - clearance);
            bottom = 2.0 * radius;
            let roll = |side: f64| {
                let pose = Pose::new(
                    DVec3::new(side * (0.5 * bin.x - radius), 0.0, radius + 1.5 * size),
                    DQuat::from_rotation_x(std::f64::consts::FRAC_PI_2),
                );
                let finish =
                    |roll: Body| driven(DVec3::ZERO, -2.0 * side * speed / radius * Y)(roll.with_pose(pose));
                setup.add(
                    &format!("roll {side}"),
                    Shape::cylinder(radius, bin.y).unwrap(),
                    DVec3::ZERO,
                    finish,
                )
            };
            [-1.0, 1.0].map(roll).into()
        }
        _ => {
            let lid = cuboid(bin.x - 2.0 * clearance, 0.98 * bin.y, size);
            vec![setup.add("lid", lid, (bin.z + 0.5 * size) * Z, driven(-0.8 * speed * Z, DVec3::ZERO))]
        }
    };
    let corner = DVec3::new(-0.5 * bin.x, -0.5 * bin.y, bottom);
    let radii = Sizes::radii(0.5 * size * (1.0 - spread), 0.5 * size * (1.0 + spread));
    let grains =
        Grains::scattered("grains", setup.stuff, 40, radii, Region::aligned_box(corner, corner + bin));
    setup.builder.add_grains(grains.with_shape(shape(draws.branch(11)))).unwrap();
    let (law, shape) = (draws.bits(4) % 6, draws.branch(11).bits(0) % 8);
    let label =
        format!("machine {seed} (kind {kind}, law {law}, shape {shape}, restitution {restitution:.2})");
    Machine { world: setup.build(), size, drives, may_jam: kind == 3, label }
}

fn check(seed: u64) -> Result<(), String> {
    let Machine { mut world, size, drives, may_jam, label } = machine(seed);
    let energy = |world: &World| {
        world.kinetic_energy() + G * world.states().map(|it| it.mass() * it.center_of_mass().z).sum::<f64>()
    };
    // Undoing the overlap that is tolerated lifts the grains.
    let (start, slack, mut work) = (energy(&world), 0.02 * size * weight(&world), 0.0);
    for number in 1..=STEPS {
        let fail = |what: String| Err(format!("{label}, step {number}: {what}"));
        let report = match world.step() {
            Err(StepError::Unsound { trouble: Trouble::NoRoom, .. }) if may_jam => break,
            Err(error) => return fail(error.to_string()),
            Ok(report) => report,
        };
        for &id in &drives {
            let (wrench, state) = (world.take_contact_wrench(id).unwrap(), world.state(id).unwrap());
            let power = wrench.force().dot(state.velocity()) + wrench.torque().dot(state.angular_velocity());
            work -= power * world.step_size();
        }
        let is_inside =
            |at: DVec3| at.z > 0.0 && at.abs().truncate().cmplt(0.5 * size * BIN.truncate()).all();
        if energy(&world) > start + work + slack {
            return fail(format!("{:e} J gained, for {work:e} J of work", energy(&world) - start));
        } else if let Some(state) = world.states().find(|state| !is_inside(state.center_of_mass())) {
            return fail(format!("{:?} has left the bin", state.id()));
        } else if report.iterations() > MOST_SWEEPS * report.parts() {
            return fail(format!("{} sweeps", report.iterations()));
        }
    }
    Ok(())
}

fn check_all(seeds: std::ops::Range<u64>) {
    let failures: Vec<String> = seeds.into_par_iter().filter_map(|seed| check(seed).err()).collect();
    assert!(failures.is_empty(), "{} fail:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn random_machines_stay_sound() {
    check_all(0..48);
}

#[test]
#[ignore = "takes some minutes"]
fn thousands_of_random_machines_stay_sound() {
    check_all(48..3000);
}
