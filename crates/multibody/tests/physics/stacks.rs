//! Heavy bodies on light ones, and tall stacks, with the default solver.

use conestep_solver::{Method, SolverSettings};

use super::*;

/// Overlap under this share of a diameter is left alone, so a stack may sink by as much at each contact.
const DEAD_BAND: f64 = 2e-4;

/// Runs for a second in which every step converges. Returns how far the body gets from `place` after `from` s.
fn stray(setup: Setup, body: BodyId, place: DVec3, from: f64) -> f64 {
    let (mut world, mut farthest) = (setup.builder.build().unwrap(), 0.0f64);
    while world.time() < 1.0 {
        assert!(world.step().unwrap().converged(), "at {} s", world.time());
        if world.time() >= from {
            farthest = farthest.max(state(&world, body).position().distance(place));
        }
    }
    farthest
}

fn add_ball(setup: &mut Setup, name: &str, position: DVec3, mass: f64) -> BodyId {
    setup.add(name, Shape::sphere(0.5).unwrap(), |body| body.with_pose(at(position)).with_mass(mass))
}

#[test]
fn a_column_carries_a_million_times_a_balls_mass_even_if_it_is_dropped() {
    for (count, top, height) in [(10, 1e6, 0.0), (10, 1e6, 2.0), (200, 1.0, 0.0)] {
        let mut setup = Setup::new(0.01, 0.5);
        setup.floor();
        for ball in 0..count {
            add_ball(&mut setup, &format!("ball{ball}"), DVec3::Z * (0.5 + f64::from(ball)), 1.0);
        }
        let place = DVec3::Z * (0.5 + f64::from(count));
        let load = add_ball(&mut setup, "load", place + height * DVec3::Z, top);
        let sinkage = stray(setup, load, place, if height > 0.0 { 0.7 } else { 0.0 });
        assert!(sinkage < DEAD_BAND, "{count} balls, from {height} m: {sinkage}");
    }
}

#[test]
fn three_balls_hold_a_heavy_one_by_friction_alone() {
    // The contacts lean by 35.5°, and need a friction of tan(17.7°) = 0.32.
    let (mut setup, spread) = (Setup::new(0.01, 0.4), 0.58f64);
    setup.floor();
    for ball in 0..3 {
        let (sine, cosine) = (f64::from(ball) * std::f64::consts::TAU / 3.0).sin_cos();
        add_ball(&mut setup, &format!("ball{ball}"), DVec3::new(spread * cosine, spread * sine, 0.5), 1.0);
    }
    let place = DVec3::Z * (0.5 + (1.0 - spread * spread).sqrt());
    let load = add_ball(&mut setup, "load", place, 1e6);
    assert!(stray(setup, load, place, 0.0) < DEAD_BAND);
}

/// The sweeps pass their test while the load falls freely, as a step's fall is within the planks' tolerance.
#[test]
fn a_tower_of_planks_carries_a_tonne() {
    let mut setup = Setup::new(0.002, 0.4);
    setup.floor();
    for (layer, place) in (0..24).flat_map(|layer| [-0.045, 0.0, 0.045].map(|place| (layer, place))) {
        let [along, across] = if layer % 2 == 0 { [DVec3::X, DVec3::Y] } else { [DVec3::Y, DVec3::X] };
        let plank = Shape::cuboid(0.12 * along + 0.024 * across + 0.008 * DVec3::Z).unwrap();
        let position = place * across + DVec3::Z * (0.004 + 0.008 * f64::from(layer));
        setup.add(&format!("plank{layer}{place}"), plank, |body| {
            body.with_pose(at(position)).with_mass(0.012)
        });
    }
    let (place, slab) = (DVec3::Z * 0.202, Shape::cuboid(DVec3::new(0.1, 0.1, 0.02)).unwrap());
    let load = setup.add("load", slab, |body| body.with_pose(at(place)).with_mass(1e3));
    let movement = stray(setup, load, place, 0.0);
    assert!(movement < 0.008 * DEAD_BAND, "{movement}");
}

/// Every cube has more contacts than it needs, and rounding leaves their gaps slightly at odds.
#[test]
fn newton_keeps_a_pyramid_at_rest_with_about_one_factorisation_a_step() {
    let solver = SolverSettings::default().with_method(Method::Newton);
    let mut setup = Setup::with(WorldBuilder::new(0.005).with_solver(solver), 0.4);
    setup.floor();
    for (row, cube) in (0..14).flat_map(|row| (0..14 - row).map(move |cube| (row, cube))) {
        let (along, up) = (f64::from(cube) + f64::from(row) / 2.0, f64::from(row) + 0.5);
        setup.add(&format!("cube{row}-{cube}"), Shape::cuboid(DVec3::splat(0.1)).unwrap(), |body| {
            let mass = if row == 13 { 1e5 } else { 1.0 };
            body.with_pose(at(DVec3::new(0.105 * along, 0.0, 0.1 * up))).with_mass(mass)
        });
    }
    let mut world = setup.builder.build().unwrap();
    let reports: Vec<_> = (0..50).map(|_| world.step().unwrap()).collect();
    let factorisations: u32 = reports[1..].iter().map(|report| report.iterations()).sum();
    assert!(reports.iter().all(|report| report.converged()) && factorisations < 150, "{factorisations}");
}

#[test]
fn cubes_stand_still_under_a_heavy_one_and_in_a_tall_tower() {
    for (count, top, lean) in [(2, 1e5, 0.08), (30, 1.0, 0.0)] {
        let mut setup =
            Setup::with(WorldBuilder::new(0.005).with_gravity(G * DVec3::new(lean, 0.0, -1.0)), 0.5);
        let place = |cube: i32| {
            DVec3::new(0.004 * f64::from(cube % 3), 0.003 * f64::from(cube % 2), 0.05 + 0.1 * f64::from(cube))
        };
        let mut last = setup.floor();
        for cube in 0..count {
            let mass = if cube + 1 == count { top } else { 1.0 };
            last = setup.add(&format!("cube{cube}"), Shape::cuboid(DVec3::splat(0.1)).unwrap(), |body| {
                body.with_pose(at(place(cube))).with_mass(mass)
            });
        }
        let movement = stray(setup, last, place(count - 1), 0.0);
        assert!(movement < 0.1 * DEAD_BAND * f64::from(count), "{count} cubes: {movement}");
    }
}
