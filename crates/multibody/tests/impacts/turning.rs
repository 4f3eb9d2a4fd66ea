//! Contacts that turn.

use conestep_multibody::{Coordinate, Motor};

use super::*;

fn tables() -> [(Shape, f64); 4] {
    let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(x, y)| DVec3::new(x, y, 0.0));
    [
        (Shape::plane(), 0.0),
        (Shape::revolved(&[[0.0, 0.0], [0.5, 0.0]]).unwrap(), 0.0),
        (Shape::mesh(corners.to_vec(), vec![[0, 1, 2], [0, 2, 3]]).unwrap(), 0.0),
        (Shape::cylinder(0.5, 0.02).unwrap(), -0.01),
    ]
}

/// A block that goes round with the table at 5 rad/s, in steps of 4 ms.
fn assert_is_carried(mut setup: Setup) {
    let finish = |it: Body| it.with_velocity(0.5 * Y).with_angular_velocity(5.0 * Z);
    let block = setup.add(cuboid(0.01, 0.01, 0.005), 0.1 * X + 0.0025 * Z, finish);
    for end in setup.end_of(block, 1.0) {
        assert_at(end.position(), DQuat::from_rotation_z(5.0) * (0.1 * X) + 0.0025 * Z, 3e-4);
    }
}

#[test]
fn a_turntable_carries_a_block_however_it_is_described() {
    for (shape, height) in tables() {
        let mut setup = Setup::new(0.004, -G * Z, 0.6, |it| it);
        setup.add(shape, height * Z, turning(5.0 * Z));
        assert_is_carried(setup);
    }
    let mut setup = Setup::new(0.004, -G * Z, 0.6, |it| it);
    setup.add(Shape::cylinder(0.5, 0.02).unwrap(), -0.01 * Z, |it| it.with_angular_velocity(5.0 * Z));
    let motor = Coordinate::new().with_motor(Motor::speed(5.0));
    setup.join(Joint::revolute("axle", ["world", "0"], O, Z).with_coordinate(motor));
    assert_is_carried(setup);
}

/// It goes round a circle at 2/7 of the table's rate.
#[test]
fn a_ball_on_a_turntable_returns_to_its_start() {
    for (shape, height) in tables() {
        let mut setup = Setup::new(0.004, -G * Z, 1.0, |it| it);
        setup.add(shape, height * Z, turning(7.0 * PI * Z));
        let (start, velocity) = (0.05 * X + 0.01 * Z, 0.1 * Y);
        let spin = Z.cross(velocity - 7.0 * PI * Z.cross(start)) / 0.01;
        let ball = setup.add(ball(0.01), start, |it| it.with_velocity(velocity).with_angular_velocity(spin));
        setup.end_of(ball, 1.0).iter().for_each(|end| assert_at(end.position(), start, 1e-3));
    }
}

#[test]
fn a_centrifuge_carries_a_ball_and_a_block() {
    for (shape, radius) in
        [(ball(0.005), 0.095), (cuboid(0.01, 0.01, 0.01), (0.01f64 - 25e-6).sqrt() - 0.005)]
    {
        let mut setup = Setup::new(0.001, O, 0.6, |it| it.with_restitution(0.5));
        setup.add(Shape::revolved(&[[0.1, -0.1], [0.1, 0.1]]).unwrap(), O, turning(30.0 * Z));
        let body = setup
            .add(shape, radius * X, |it| it.with_velocity(30.0 * radius * Y).with_angular_velocity(30.0 * Z));
        for end in setup.end_of(body, 0.4) {
            assert_at(end.position(), DQuat::from_rotation_z(12.0) * (radius * X), 2e-4);
        }
    }
}

#[test]
fn a_smooth_body_circles_a_pipe_without_loss() {
    for (shape, radius) in [(ball(0.01), 0.09), (cuboid(0.01, 0.01, 0.01), (0.01f64 - 25e-6).sqrt() - 0.005)]
    {
        let mut setup = Setup::bouncy(0.001, 0.5);
        setup.add(Shape::revolved(&[[0.1, -0.1], [0.1, 0.1]]).unwrap(), O, Body::fixed);
        let finish = |it: Body| it.with_velocity(2.0 * Y).with_angular_velocity(2.0 / radius * Z);
        let body = setup.add(shape, radius * X, finish);
        setup.end_of(body, 0.6).iter().for_each(|end| assert_near(end.velocity().length(), 2.0, 0.002));
    }
}

#[test]
fn a_pebble_keeps_its_energy_on_a_free_slab() {
    let mut setup = Setup::new(0.001, -G * Z, 2.0, |it| it);
    setup.floor();
    setup.add(cuboid(2.0, 2.0, 0.02), 0.01 * Z, |it| it);
    let spin = DVec3::new(5.0, 5.0, 40.0);
    let finish = |it: Body| it.with_velocity(spin.cross(0.005 * Z)).with_angular_velocity(spin);
    let pebble = setup.add(Shape::ellipsoid(DVec3::new(0.011, 0.008, 0.005)).unwrap(), 0.025 * Z, finish);
    let mut world = setup.builder.build().unwrap();
    let energy = |world: &World| {
        let pebble = state(world, pebble);
        world.kinetic_energy() + pebble.mass() * G * (pebble.position().z - 0.025)
    };
    let start = energy(&world);
    run(&mut world, 6.0);
    assert_near(energy(&world), start, 0.03);
}

#[test]
fn an_elastic_ball_keeps_its_angle_as_it_skips_round_a_pipe() {
    let mut setup = Setup::bouncy(0.001, 1.0);
    setup.add(Shape::revolved(&[[0.1, -0.1], [0.1, 0.1]]).unwrap(), O, Body::fixed);
    let ball = setup.ball(1.0, 0.085 * X, 2.0 * Y);
    for end in setup.end_of(ball, 1.0) {
        assert_near(end.velocity().length(), 2.0, 1e-4);
        assert_near(end.position().cross(end.velocity()).z, 0.17, 1e-3);
    }
}

/// They come to turn by over a radian in a step, and their axes wander within it.
#[test]
fn elastic_shapes_that_tumble_in_a_box_stay_within_two_percent() {
    for shape in [cuboid(0.02, 0.012, 0.008), Shape::capsule(0.004, 0.016).unwrap()] {
        let mut setup = Setup::new(0.004, -G * Z, 0.0, |it| it.with_restitution(1.0));
        setup.add(Shape::bin(DVec3::new(0.06, 0.06, 1.0)).unwrap(), O, Body::fixed);
        for number in 0..16 {
            let cell = DVec3::from([number % 2, number / 2 % 2, number / 4].map(f64::from));
            let spin = 30.0 * DVec3::new(f64::from(number).sin(), f64::from(number).cos(), 0.5);
            setup.add(shape.clone(), 0.028 * (cell + DVec3::new(-0.5, -0.5, 4.0)), |it| {
                it.with_angular_velocity(spin)
            });
        }
        setup.after(0.0, |world| {
            let worst = (0..120).map(|_| world.step().unwrap().max_overlap()).fold(0.0, f64::max);
            assert!((0.005..0.02).contains(&worst), "{worst}");
        });
    }
}

/// The blow comes with the solve, so no contact with the floor was foreseen. The top turns by 3 rad in a step.
#[test]
fn a_spinning_top_that_is_struck_does_not_pass_a_thin_floor() {
    let [_, _, (mesh, _), _] = tables();
    for (speed, height) in [(12.0, 0.006), (12.0, 0.012), (16.0, 0.012), (25.0, 0.016)] {
        let mut setup = Setup::bouncy(0.001, 0.0);
        setup.add(mesh.clone(), O, Body::fixed);
        let disc = Shape::cylinder(0.005, 0.004).unwrap();
        let top = setup.add(disc, height * Z, |it| it.with_angular_velocity(3000.0 * Z));
        setup.add(ball(0.002), (height + 0.004) * Z, |it| it.with_mass(0.01).with_velocity(-speed * Z));
        // It lands in the first step and stops in the second. No weight then keeps it from floating off.
        for duration in [0.001, 0.002] {
            setup.end_of(top, duration).iter().for_each(|end| assert_near(end.position().z, 0.002, 0.01));
        }
        for end in setup.end_of(top, 0.006) {
            assert!(end.position().z > 0.99 * 0.002, "{}", end.position());
            assert!(end.velocity().z.abs() < 1e-3 * speed, "{}", end.velocity());
        }
    }
}
