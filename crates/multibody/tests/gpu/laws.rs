//! A few bodies under each contact law and each force.

use conestep_multibody::{Fluid, FrictionModel, Load, MaterialPair, Signal};

use super::*;

fn cube(setup: &mut Setup, name: &str, at: DVec3, velocity: DVec3) -> BodyId {
    setup.add(name, Shape::cuboid(DVec3::splat(0.1)).unwrap(), at, |body| body.with_velocity(velocity))
}

#[test]
fn a_sliding_ball_rolls_at_five_sevenths_far_from_the_origin() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::new(0.004);
    let (floor, ball) = (setup.floor(), setup.ball("ball", 0.05, DVec3::new(5e5, 5e6, 0.05), X));
    let mut world = setup.agrees(&gpu, 40, 1e-5);
    assert_near(state(&world, ball).velocity().x, 5.0 / 7.0, 1e-5);
    let force = world.take_contact_wrench(floor).unwrap().force() / state(&world, ball).mass();
    assert_near(force.z, -G, 1e-5);
    assert_near(force.x * world.time(), 2.0 / 7.0, 1e-5);
}

#[test]
fn both_methods_and_both_friction_models_agree_with_the_cpu() {
    let Some(gpu) = Gpu::for_tests() else { return };
    for method in [Method::Sweeps, Method::Pgj] {
        for friction in [FrictionModel::Coulomb, FrictionModel::Relaxed] {
            let settings = SolverSettings::default().with_method(method).with_friction(friction);
            let mut setup = Setup::with(WorldBuilder::new(0.004).with_solver(settings), |material| material);
            setup.floor();
            setup.ball("lower", 0.05, 0.05 * Z, X);
            setup.ball("upper", 0.04, DVec3::new(0.01, 0.0, 0.14), DVec3::ZERO);
            setup.agrees(&gpu, 10, 1e-4);
        }
    }
}

#[test]
fn jacobi_shortens_a_step_that_is_too_long() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let settings = SolverSettings::default().with_method(Method::Pgj).with_omega(2.0).with_lambda(0.9);
    let mut setup = Setup::with(WorldBuilder::new(0.004).with_solver(settings), |material| material);
    setup.floor();
    let block = cube(&mut setup, "block", 0.05 * Z, DVec3::ZERO);
    let mut world = setup.on(&gpu);
    run(&mut world, 3);
    assert!(state(&world, block).velocity().length() < 1e-3 * G * 0.004);
}

#[test]
fn a_ball_bounces_by_its_restitution() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup =
        Setup::with(WorldBuilder::new(0.002).with_gravity(DVec3::ZERO), |it| it.with_restitution(0.8));
    setup.floor();
    let falling = setup.ball("falling", 0.01, 0.015 * Z, -Z);
    let [striker, struck] = [("a", 1.0, X), ("b", 1.025, DVec3::ZERO)]
        .map(|(name, x, speed)| setup.ball(name, 0.01, x * X + Z, speed));
    let world = setup.agrees(&gpu, 8, 1e-5);
    assert_near(state(&world, falling).velocity().z, 0.8, 1e-5);
    assert_near(state(&world, struck).velocity().x - state(&world, striker).velocity().x, 0.8, 1e-5);
}

#[test]
fn rolling_spinning_and_cohesion_agree_with_the_cpu() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let law = |it: Material| it.with_rolling_friction(0.002).with_spinning_friction(0.001).with_cohesion(0.5);
    let mut setup = Setup::with(WorldBuilder::new(0.004), law);
    setup.floor();
    setup.add("top", Shape::sphere(0.05).unwrap(), 0.05 * Z, |it| {
        it.with_velocity(X).with_angular_velocity(20.0 * (Y + Z))
    });
    // The small ball sticks to the side of the large one, and holds by friction against rolling alone.
    setup.ball("large", 0.05, Y + 0.05 * Z, DVec3::ZERO);
    let small = setup.ball("small", 0.005, DVec3::new(0.055, 1.0, 0.05), DVec3::ZERO);
    let world = setup.agrees(&gpu, 25, 1e-3);
    assert_near(state(&world, small).position().z, 0.05, 1e-4);
}

#[test]
fn pairs_of_materials_kinetic_friction_belts_and_loads_agree_with_the_cpu() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::with(WorldBuilder::new(0.004), |material| material.with_kinetic_friction(0.2));
    setup.add("belt", Shape::plane(), DVec3::ZERO, |body| body.fixed().with_surface_velocity(0.5 * Y));
    let slider = cube(&mut setup, "slider", 0.05 * Z, 0.5 * Y + X);
    let rider = cube(&mut setup, "rider", Y + 0.05 * Z, 0.5 * Y);
    let steady = |vector: DVec3| vector.to_array().map(Signal::from);
    setup.builder.add_load(Load::new(rider).with_force(steady(0.3 * 2.5 * G * X))).unwrap();
    let ice = setup.builder.add_material(Material::new("ice", 900.0, 0.3)).unwrap();
    setup.builder.add_pair(MaterialPair::new(ice, setup.material).with_friction(0.05)).unwrap();
    setup.material = ice;
    let puck = setup.ball("puck", 0.05, 2.0 * Y + 0.05 * Z, DVec3::ZERO);
    setup.builder.add_load(Load::new(puck).with_torque(steady(0.01 * Z))).unwrap();
    let world = setup.agrees(&gpu, 25, 1e-3);
    assert_near(state(&world, slider).velocity().x, 1.0 - 0.2 * G * 0.1, 1e-3);
    assert!(state(&world, rider).position().x.abs() < 1e-6);
    assert_near(state(&world, puck).velocity().y, 0.05 * G * 0.1, 1e-4);
}

#[test]
fn a_tumbling_box_agrees_with_the_cpu() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::new(0.01);
    let spin = DVec3::new(1.0, 40.0, 2.0);
    setup.add("box", Shape::cuboid(DVec3::new(0.1, 0.2, 0.3)).unwrap(), Z, |it| {
        it.with_angular_velocity(spin)
    });
    let (on_gpu, mut on_cpu) = (setup.agrees(&gpu, 30, 1e-4), setup.on_cpu());
    run(&mut on_cpu, 30);
    assert_near(on_gpu.kinetic_energy(), on_cpu.kinetic_energy(), 1e-5);
}

#[test]
fn fluids_agree_with_the_cpu() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let water = Fluid::new(1000.0).with_viscosity(0.5).with_drag_coefficient(0.44).with_velocity(0.2 * X);
    let mut setup = Setup::with(WorldBuilder::new(0.004).with_fluid(water.clone().with_level(0.3)), |it| it);
    // The step follows the bobbing of the first, and not that of the second.
    for (name, radius, mass) in [("buoy", 0.05, 0.3), ("foam", 0.002, 2e-6)] {
        let spinning = |it: Body| it.with_mass(mass).with_angular_velocity(5.0 * Y);
        setup.add(name, Shape::sphere(radius).unwrap(), DVec3::new(0.0, 1e3 * radius, 0.3), spinning);
    }
    setup.agrees(&gpu, 20, 1e-3);

    let mut setup = Setup::with(WorldBuilder::new(0.004).with_fluid(water), |it| it);
    let lopsided = |it: Body| it.with_center_of_mass(0.02 * X).with_angular_velocity(X + Z);
    setup.add("box", Shape::cuboid(DVec3::new(0.1, 0.2, 0.3)).unwrap(), Z, lopsided);
    setup.agrees(&gpu, 20, 1e-4);
}

#[test]
fn a_struck_ball_does_not_pass_through_the_next() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup =
        Setup::with(WorldBuilder::new(0.001).with_gravity(DVec3::ZERO).with_periodic(0, 0.0, 1.0), |it| it);
    let ids = [("a", 0.97, 30.0), ("b", 0.975, 0.0), ("c", 0.985, 0.0), ("d", 0.992, 0.0)]
        .map(|(name, x, speed)| setup.ball(name, 0.002, x * X, speed * X));
    let world = setup.agrees(&gpu, 4, 1e-3);
    assert!(ids.iter().all(|&id| (state(&world, id).velocity().x - 7.5).abs() < 1e-3));
    assert!(state(&world, ids[0]).position().x < 0.1 && world.max_overlap() < 1e-3);
}
