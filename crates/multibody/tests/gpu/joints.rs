//! Mechanisms that touch something.

use conestep_multibody::{Coordinate, Joint, Motor};

use super::*;

/// A frame of 50 kg on four light balls, each with this motor.
fn cart(setup: &mut Setup, height: f64, motor: &Motor) -> BodyId {
    let frame = Shape::cuboid(DVec3::new(0.3, 0.1, 0.02)).unwrap();
    let frame = setup.add("frame", frame, height * Z, |body| body.with_mass(50.0));
    for (name, x, y) in [("a", 0.1, 0.12), ("b", 0.1, -0.12), ("c", -0.1, 0.12), ("d", -0.1, -0.12)] {
        let hub = DVec3::new(x, y, height);
        setup.ball(name, 0.05, hub, DVec3::ZERO);
        setup
            .builder
            .add_joint(Joint::revolute(name, ["frame", name], hub, Y).with_motor(motor.clone()))
            .unwrap();
    }
    frame
}

#[test]
fn a_cart_speeds_up_at_its_motors_limit_and_then_holds_their_speed() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::new(0.004);
    setup.floor();
    let frame = cart(&mut setup, 0.05, &Motor::speed(2.0).with_max_effort(1.0));
    let mut world = setup.on(&gpu);
    run(&mut world, 10);
    let wheels = 4.0 * 1.4 * state(&world, world.body("a").unwrap()).mass();
    assert_near(state(&world, frame).velocity().x, 4.0 / 0.05 / (50.0 + wheels) * world.time(), 2e-3);
    run(&mut world, 15);
    assert_near(state(&world, frame).velocity().x, 0.1, 2e-3);
    assert!(world.joints().all(|(joint, _)| world.joint_state(joint).unwrap().gap() < 1e-7));
}

#[test]
fn a_weak_motor_stalls_against_a_wall_in_few_sweeps_with_or_without_limits() {
    let Some(gpu) = Gpu::for_tests() else { return };
    for coordinate in [Coordinate::new(), Coordinate::new().with_limits(-0.1, 0.02)] {
        let mut setup = Setup::new(0.004);
        let floor = setup.floor();
        let ram = setup.ball("ram", 0.05, 0.06 * Z, DVec3::ZERO);
        let rail = Joint::prismatic("rail", ["world", "ram"], 0.06 * Z, Z);
        let motor = Motor::speed(-0.5).with_max_effort(200.0);
        setup.builder.add_joint(rail.with_coordinate(coordinate.with_motor(motor))).unwrap();
        let mut world = setup.on(&gpu);
        assert!((0..10).all(|_| world.step().unwrap().iterations() < 300));
        let mut world = setup.agrees(&gpu, 10, 1e-4);
        world.take_contact_wrench(floor);
        run(&mut world, 2);
        let force = -world.take_contact_wrench(floor).unwrap().force().z;
        assert_near(force, 200.0 + G * state(&world, ram).mass(), 1e-4);
    }
}

#[test]
fn a_joint_breaks_and_its_bodies_then_collide() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::new(0.004);
    setup.floor();
    setup.ball("lower", 0.05, 0.05 * Z, DVec3::ZERO);
    let upper = setup.ball("upper", 0.05, 0.16 * Z, DVec3::ZERO);
    setup
        .builder
        .add_joint(Joint::fixed("strut", ["lower", "upper"], 0.1 * Z).with_breaking_force(5.0))
        .unwrap();
    let mut world = setup.agrees(&gpu, 20, 1e-4);
    assert!(matches!(&world.take_warnings()[..], [Warning::JointBroke { .. }]));
    assert_near(state(&world, upper).position().z, 0.15, 1e-4);
}

#[test]
fn a_paddle_stirs_grains_with_the_torque_that_they_put_on_it() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::new(0.004);
    setup.pile(100, 1.0);
    let paddle =
        setup.add("paddle", Shape::cuboid(DVec3::new(0.05, 0.005, 0.04)).unwrap(), 0.03 * Z, |it| it);
    // The paddle pinches grains against the bin, and nothing stalls it, so they must give way.
    let shaft = Joint::revolute("shaft", ["world", "paddle"], 0.03 * Z, Z).with_motor(Motor::speed(3.0));
    let shaft = setup.builder.add_joint(shaft).unwrap();
    let mut world = setup.on_cpu();
    run(&mut world, 100);
    let mut world = moved_to(&gpu, world);
    let _ = (world.take_contact_wrench(paddle), world.take_joint_reaction(shaft));
    run(&mut world, 20);
    let torque = world.take_contact_wrench(paddle).unwrap().torque().z;
    assert!(torque < -1e-4);
    assert_near(world.take_joint_reaction(shaft).unwrap().effort(), -torque, 1e-3);
    assert_near(state(&world, paddle).angular_velocity().z, 3.0, 1e-6);
}
