//! The laws of Hertz and Mindlin.

use conestep_multibody::Load;

use super::*;

/// E* against a rigid body, with Poisson's ratio at 0.3.
fn reduced(modulus: f64) -> f64 {
    modulus / (1.0 - 0.09)
}

fn hertz_approach(force: f64, modulus: f64, radius: f64) -> f64 {
    (0.75 * force / (reduced(modulus) * radius.sqrt())).powf(2.0 / 3.0)
}

fn elastic(step: f64, modulus: f64) -> Setup {
    Setup::new(WorldBuilder::new(step), |material| material.with_youngs_modulus(modulus))
}

#[test]
fn a_loaded_ball_sinks_by_hertzs_approach_at_any_step() {
    for (modulus, mass, step) in [(1e7, 0.2, 0.002), (7e10, 300.0, 0.002), (7e10, 300.0, 1e-4)] {
        let mut setup = elastic(step, modulus);
        setup.add("floor", Shape::plane(), DVec3::ZERO, Body::fixed);
        let id =
            setup.builder.add_body(body("ball", setup.stuff, ball(0.01), 0.01 * Z).with_mass(mass)).unwrap();
        setup.everywhere(|mut world| {
            run(&mut world, (0.08 / step).clamp(60.0, 300.0) as u32);
            let sunk = 0.01 - world.state(id).unwrap().position().z;
            assert_near(sunk, hertz_approach(mass * G, modulus, 0.01), 0.01);
            assert!(world.max_overlap() < 1e-3, "elastic approach is no overlap");
        });
    }
}

#[test]
fn supports_that_statics_cannot_tell_apart_carry_as_their_moduli() {
    let mut setup = elastic(0.002, 1e10);
    let hard =
        setup.builder.add_material(Material::new("hard", 2500.0, 0.4).with_youngs_modulus(4e10)).unwrap();
    let supports = [(setup.stuff, X), (setup.stuff, -X), (hard, Y), (hard, -Y)].map(|(material, side)| {
        let support = body(&side.to_string(), material, ball(0.01), 0.04 * side - 0.01 * Z);
        setup.builder.add_body(support.fixed()).unwrap()
    });
    setup.add("plate", cuboid(0.12, 0.12, 0.02), 0.01 * Z, |plate| plate.with_mass(200.0));
    setup.everywhere(|mut world| {
        run(&mut world, 60);
        assert_near(-force_over(&mut world, supports[0], 1).z, 0.1 * 200.0 * G, 0.02);
        assert_near(-force_over(&mut world, supports[2], 1).z, 0.4 * 200.0 * G, 0.02);
    });
}

#[test]
fn a_pulled_block_gives_by_mindlins_stiffness_and_does_not_creep() {
    let (modulus, mass, pull) = (1e8, 4.0, 3.0);
    let mut setup = elastic(0.002, modulus);
    setup.add("floor", Shape::plane(), DVec3::ZERO, Body::fixed);
    let block = Body::new("block", setup.stuff).with_shape(cuboid(0.2, 0.2, 0.002)).with_mass(mass);
    let block = setup.builder.add_body(block.with_pose(Pose::new(0.001 * Z, DQuat::IDENTITY))).unwrap();
    let force = [Signal::table(vec![[0.1, 0.0], [0.15, pull]]), 0.0.into(), 0.0.into()];
    setup.builder.add_load(Load::new(block).with_force(force)).unwrap();
    // Each corner counts as a ball of the block's volume.
    let radius = (0.2 * 0.2 * 0.002 * 0.75 / std::f64::consts::PI).cbrt();
    let patch = (radius * hertz_approach(0.25 * mass * G, modulus, radius)).sqrt();
    let stiffness = 8.0 * patch * modulus / (2.0 * 1.3 * (2.0 - 0.3));
    let mut world = setup.build();
    for steps in [150, 1000] {
        run(&mut world, steps);
        assert_near(world.state(block).unwrap().position().x, 0.25 * pull / stiffness, 0.03);
    }
}

#[test]
fn a_slow_lid_is_not_lost_in_the_tolerance_of_the_sweeps() {
    let (modulus, speed) = (7e10, 2e-4);
    let plain = conestep_multibody::SolverSettings::default().with_coarse_correction(false);
    let builder = WorldBuilder::new(0.002).with_gravity(DVec3::ZERO).with_solver(plain);
    let mut setup = Setup::new(builder, |_| Material::new("glass", 2500.0, 0.0).with_youngs_modulus(modulus));
    setup.add("bin", Shape::bin(DVec3::new(0.08, 0.08, 0.2)).unwrap(), DVec3::ZERO, Body::fixed);
    let lattice = conestep_multibody::Lattice::cubic().with_counts(-0.04 * (X + Y), [4, 4, 6]);
    setup.builder.add_grains(Grains::stacked("balls", setup.stuff, lattice, [0.01, 0.01])).unwrap();
    let down_and_up = Signal::table(vec![[0.8, -speed], [0.8, speed]]);
    let motion = |lid: Body| lid.driven([0.0.into(), 0.0.into(), down_and_up], Default::default());
    let lid = setup.add("lid", cuboid(0.4, 0.4, 0.02), 0.13 * Z, motion);
    let mut world = setup.build();
    for _ in 0..2 {
        run(&mut world, 274);
        let force = force_over(&mut world, lid, 1).z / 16.0;
        let shortening =
            2.0 * hertz_approach(force, modulus, 0.01) + 5.0 * hertz_approach(force, 0.5 * modulus, 0.005);
        assert_near(shortening, 0.13 - world.state(lid).unwrap().position().z, 0.03);
    }
}

#[test]
fn a_driven_lid_finds_the_compression_curve_of_a_column() {
    let (modulus, speed) = (1e9, 0.004);
    let mut setup =
        Setup::new(WorldBuilder::new(0.002).with_gravity(DVec3::ZERO), |it| it.with_youngs_modulus(modulus));
    setup.add("floor", Shape::plane(), DVec3::ZERO, Body::fixed);
    let column =
        (0..4).map(|number| conestep_multibody::Grain::new((0.01 + 0.02 * f64::from(number)) * Z, 0.01));
    setup.builder.add_grains(Grains::listed("column", setup.stuff, column.collect())).unwrap();
    let lid = setup.add("lid", cuboid(0.1, 0.1, 0.02), 0.09 * Z, driven(-speed * Z, DVec3::ZERO));
    // Between two balls E* and R* are half those at a wall.
    let shortening = |force| {
        2.0 * hertz_approach(force, modulus, 0.01) + 3.0 * hertz_approach(force, 0.5 * modulus, 0.005)
    };
    setup.everywhere(|mut world| {
        for _ in 0..2 {
            run(&mut world, 49);
            let force = force_over(&mut world, lid, 1).z;
            assert_near(shortening(force), speed * world.time(), 0.02);
        }
    });
}
