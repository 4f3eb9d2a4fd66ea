//! Bodies that are not balls.

use conestep_math::{RandomStream, exp_map};

use super::*;

fn cuboid(x: f64, y: f64, z: f64) -> Shape {
    Shape::cuboid(DVec3::new(x, y, z)).unwrap()
}

/// Gravity is tilted so that x runs downhill.
fn on_slope(step: f64, friction: f64, tangent: f64) -> Setup {
    let builder = WorldBuilder::new(step).with_gravity(G * (tangent * X - Z).normalize());
    Setup::with(builder, |_| Material::new("stuff", 2500.0, friction))
}

/// A level square of 1 m about the origin, in triangles.
fn tiled_floor() -> Shape {
    Shape::terrain(&[[0.0; 21]; 21], [1.0; 2]).unwrap()
}

/// An L of three cubes with edges of 0.02 m, as a closed mesh.
fn elbow() -> Shape {
    let outline = [(0.0, 0.0), (2.0, 0.0), (2.0, 1.0), (1.0, 1.0), (1.0, 2.0), (0.0, 2.0)];
    let corners =
        [-0.5, 0.5].into_iter().flat_map(|z| outline.map(|(x, y)| 0.02 * DVec3::new(x - 0.8, y - 0.8, z)));
    let caps = (1..5).flat_map(|i| [[0, i + 1, i], [6, 6 + i, 7 + i]]);
    let sides = (0..6).flat_map(|i| [[i, (i + 1) % 6, 6 + (i + 1) % 6], [i, 6 + (i + 1) % 6, 6 + i]]);
    Shape::mesh(corners.collect(), caps.chain(sides).collect()).unwrap()
}

/// One of each kind, about 0.04 m long.
fn every_shape() -> Vec<Shape> {
    let cloud: Vec<DVec3> = (0..14).map(|point| 0.02 * RandomStream::new(1).in_cube(point)).collect();
    let part = |shape: Shape, x: f64| (shape, Pose::new(x * X, DQuat::IDENTITY));
    let ball = || Shape::sphere(0.012).unwrap();
    vec![
        ball(),
        cuboid(0.04, 0.025, 0.015),
        Shape::cylinder(0.015, 0.03).unwrap(),
        Shape::cone(0.018, 0.035).unwrap(),
        Shape::capsule(0.01, 0.02).unwrap(),
        Shape::ellipsoid(DVec3::new(0.022, 0.015, 0.01)).unwrap(),
        Shape::hull(&cloud).unwrap(),
        Shape::compound(vec![part(ball(), -0.01), part(ball(), 0.012)]).unwrap(),
        Shape::compound(vec![part(cuboid(0.02, 0.02, 0.02), -0.01), part(ball(), 0.01)]).unwrap(),
        elbow(),
    ]
}

/// Adds a body in a random attitude.
fn add_turned(setup: &mut Setup, number: u64, shape: Shape, at: DVec3, velocity: DVec3) -> BodyId {
    let pose = Pose::new(at, exp_map(3.0 * RandomStream::new(2).in_cube(number)));
    setup.add(&format!("body {number}"), shape, at, |body| body.with_pose(pose).with_velocity(velocity))
}

#[test]
fn a_slab_slides_straight_and_level_to_where_coulomb_says_at_any_scale() {
    let Some(gpu) = Gpu::for_tests() else { return };
    for scale in [1e-3, 1e3] {
        let mut setup = Setup::with(WorldBuilder::new(0.002).with_gravity(-G * scale * Z), |it| it);
        setup.floor();
        let (start, way) = (0.01 * scale * Z, DVec3::new(0.8, 0.6, 0.0));
        let shape = cuboid(0.2 * scale, 0.2 * scale, 0.02 * scale);
        let slab = setup.add("slab", shape, start, |body| body.with_velocity(scale * way));
        let mut world = setup.on(&gpu);
        run(&mut world, 140);
        let travel = (state(&world, slab).position() - start) / scale;
        assert_near(travel.dot(way), 1.0 / (2.0 * 0.4 * G), 0.01);
        assert!(travel.reject_from(way).length() < 1e-5, "{travel}");
    }
}

#[test]
fn a_tall_block_and_a_post_tip_just_when_their_weight_leaves_their_base() {
    let Some(gpu) = Gpu::for_tests() else { return };
    for shape in [cuboid(0.1, 0.1, 0.2), Shape::cylinder(0.05, 0.2).unwrap()] {
        let [below, above] = [0.49, 0.51].map(|tangent| {
            let mut setup = on_slope(0.004, 1.0, tangent);
            setup.floor();
            let block = setup.add("block", shape.clone(), 0.1 * Z, |body| body);
            let mut world = setup.on(&gpu);
            run(&mut world, 100);
            state(&world, block).position().distance(0.1 * Z)
        });
        assert!(below < 1e-4 && above > 5e-3, "{below} and {above}");
    }
}

#[test]
fn a_cylinder_rolls_at_two_thirds_of_free_fall_on_any_floor() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let disk = Shape::revolved(&[[0.0, 0.0], [0.12, 0.0], [3.0, 0.0]]).unwrap();
    for floor in [Shape::plane(), tiled_floor(), disk] {
        let mut setup = on_slope(0.004, 0.5, 0.2);
        setup.add("floor", floor, DVec3::ZERO, Body::fixed);
        let start = Pose::new(0.05 * Z, DQuat::from_rotation_x(90f64.to_radians()));
        let roller = setup.add("roller", Shape::cylinder(0.05, 0.2).unwrap(), Z, |it| it.with_pose(start));
        let mut world = setup.on(&gpu);
        run(&mut world, 100);
        let end = state(&world, roller);
        assert_near(end.velocity().x, 2.0 / 3.0 * G * 0.2f64.atan().sin() * world.time(), 0.002);
        assert!(end.position().with_x(0.0).distance(start.position()) < 1e-5, "{end:?}");
    }
}

#[test]
fn no_shape_feels_the_seams_of_a_mesh() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let (mut setup, velocity) = (on_slope(0.002, 0.0, 0.0), DVec3::new(0.94, 0.1, 0.0));
    setup.add("floor", tiled_floor(), DVec3::ZERO, Body::fixed);
    let add = |(number, shape): (u64, Shape)| {
        add_turned(&mut setup, number, shape, DVec3::new(-0.3, 0.08 * number as f64 - 0.4, 0.035), velocity)
    };
    let bodies: Vec<_> = (0..).zip(every_shape()).map(add).collect();
    let mut world = setup.on(&gpu);
    run(&mut world, 200);
    for (number, &body) in bodies.iter().enumerate() {
        let end = state(&world, body);
        let own = end.velocity() + end.angular_velocity().cross(end.center_of_mass() - end.position());
        assert!(own.with_z(0.0).distance(velocity) < 1e-4 && end.position().z > 0.0, "{number}: {own}");
    }
}

/// Mesa's software adapter ends a thread's loops after 65,535 rounds, and a card does not.
#[test]
fn a_slab_on_thousands_of_triangles_is_held_or_warned_of() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::new(0.002);
    setup.add("floor", Shape::terrain(&[[0.0; 81]; 81], [1.0; 2]).unwrap(), DVec3::ZERO, Body::fixed);
    let slab = setup.add("slab", cuboid(0.9, 0.9, 0.1), 0.05 * Z, |body| body);
    let mut world = setup.on(&gpu);
    run(&mut world, 2);
    let is_warned = world.take_warnings().iter().any(|it| matches!(it, Warning::TooIntricateForGpu { .. }));
    assert!(is_warned || state(&world, slab).position().distance(0.05 * Z) < 1e-6);
}

#[test]
fn no_fast_shape_passes_a_thin_wall_or_a_thin_plate() {
    let Some(gpu) = Gpu::for_tests() else { return };
    for (wall, is_free) in [(tiled_floor(), false), (cuboid(9.0, 9.0, 0.002), true)] {
        let mut setup = Setup::with(WorldBuilder::new(0.001).with_gravity(DVec3::ZERO), |it| it);
        setup.add("wall", wall, DVec3::ZERO, |body| if is_free { body.with_mass(1e4) } else { body.fixed() });
        let add = |(number, shape): (u64, Shape)| {
            let at = DVec3::new(0.25 * (number % 4) as f64 - 0.4, 0.3 * (number / 4) as f64 - 0.3, 0.25);
            add_turned(&mut setup, number, shape, at + 0.007 * number as f64 * Z, X - 100.0 * Z)
        };
        let bodies: Vec<_> = (0..).zip(every_shape()).map(add).collect();
        let mut world = setup.on(&gpu);
        for _ in 0..8 {
            world.step().unwrap();
        }
        for (number, &body) in bodies.iter().enumerate() {
            assert!(state(&world, body).center_of_mass().z > 0.0, "{number}: {:?}", state(&world, body));
        }
    }
}

#[test]
fn a_heap_of_every_shape_comes_to_rest_on_its_bin_and_repeats_to_the_bit() {
    let Some(gpu) = Gpu::for_tests() else { return };
    // Without these, a round piece on top could spin or rock for ever.
    let resists = |it: Material| it.with_rolling_friction(5e-4).with_spinning_friction(5e-4);
    let mut setup = Setup::with(WorldBuilder::new(0.002), resists);
    let bin = setup.add("bin", Shape::bin(DVec3::new(0.13, 0.13, 1.0)).unwrap(), DVec3::ZERO, Body::fixed);
    for (number, shape) in (0..20).zip(every_shape().into_iter().cycle()) {
        let cell =
            DVec3::new((number % 2) as f64 - 0.5, (number / 2 % 2) as f64 - 0.5, (number / 4) as f64 + 0.6);
        add_turned(&mut setup, number, shape, 0.062 * cell, DVec3::ZERO);
    }
    let (mut world, mut again) = (setup.on(&gpu), setup.on(&gpu));
    run(&mut world, 130);
    run(&mut again, 130);
    assert!(world.states().map(|it| it.position()).eq(again.states().map(|it| it.position())));
    run(&mut world, 350);
    world.take_contact_wrench(bin);
    run(&mut world, 20);
    let weight = G * world.states().map(|state| state.mass()).sum::<f64>();
    assert_near(-world.take_contact_wrench(bin).unwrap().force().z, weight, 0.005);
    assert!(world.max_overlap() < 2e-3, "{}", world.max_overlap());
    assert!(world.take_warnings().is_empty());
    for state in world.states() {
        let center = state.center_of_mass();
        assert!(center.truncate().abs().max_element() < 0.065 && center.z > 0.0, "{state:?}");
        assert!(state.velocity().length() < 2e-3, "{state:?}");
    }
}
