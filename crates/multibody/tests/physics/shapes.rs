//! Bodies that are not balls.

use conestep_math::{RandomStream, exp_map};
use conestep_multibody::{Grains, Region, Sizes};

use super::*;

fn cuboid(x: f64, y: f64, z: f64) -> Shape {
    Shape::cuboid(DVec3::new(x, y, z)).unwrap()
}

fn on_slope(step: f64, friction: f64, degrees: f64) -> Setup {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    Setup::with(WorldBuilder::new(step).with_gravity(G * DVec3::new(sine, 0.0, -cosine)), friction)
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
    let part = |shape: Shape, x: f64| (shape, at(DVec3::X * x));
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

#[test]
fn a_slab_slides_straight_and_level_to_where_coulomb_says() {
    for scale in [1e-3, 1.0, 1e3] {
        let mut setup = Setup::with(WorldBuilder::new(0.001).with_gravity(-G * scale * DVec3::Z), 0.5);
        setup.floor();
        let (start, way) = (0.01 * scale * DVec3::Z, DVec3::new(0.8, 0.6, 0.0));
        let slab = setup.add("slab", cuboid(0.2 * scale, 0.2 * scale, 0.02 * scale), |body| {
            body.with_pose(at(start)).with_velocity(2.0 * scale * way)
        });
        let travel = (state(&setup.run(0.5), slab).position() - start) / scale;
        assert_near(travel.dot(way), 4.0 / G, 0.005);
        assert!(travel.reject_from(way).length() < 1e-5, "{travel}");
    }
}

#[test]
fn a_tall_block_and_a_post_tip_just_when_their_weight_leaves_their_base() {
    let turned = Pose::new(0.1 * DVec3::Z, DQuat::from_rotation_z(0.39));
    for (shape, pose) in
        [(cuboid(0.1, 0.1, 0.2), at(0.1 * DVec3::Z)), (Shape::cylinder(0.05, 0.2).unwrap(), turned)]
    {
        let moved = |tangent: f64| {
            let mut setup = on_slope(0.001, 1.0, tangent.atan().to_degrees());
            setup.floor();
            let block = setup.add("block", shape.clone(), |body| body.with_pose(pose));
            state(&setup.run(1.0), block).position().distance(pose.position())
        };
        assert!(moved(0.49) < 1e-4 && moved(0.51) > 0.05, "{} and {}", moved(0.49), moved(0.51));
    }
}

#[test]
fn a_cylinder_rolls_at_two_thirds_of_free_fall_on_any_floor() {
    let slab = Shape::compound(vec![(cuboid(4.0, 4.0, 0.2), at(-0.1 * DVec3::Z))]).unwrap();
    for floor in [
        Shape::plane(),
        slab,
        tiled_floor(20),
        Shape::revolved(&[[0.0, 0.0], [0.5, 0.0], [3.0, 0.0]]).unwrap(),
    ] {
        let mut setup = on_slope(0.001, 0.5, 10.0);
        setup.add("floor", floor, Body::fixed);
        let start = Pose::new(DVec3::new(0.1, 0.3, 0.05), DQuat::from_rotation_x(90f64.to_radians()));
        let roller = setup.add("roller", Shape::cylinder(0.05, 0.2).unwrap(), |body| body.with_pose(start));
        let travel = state(&setup.run(1.0), roller).position() - start.position();
        assert_near(travel.x, G * 10f64.to_radians().sin() / 3.0, 0.002);
        assert!(travel.with_x(0.0).length() < 1e-5, "{travel}");
    }
}

#[test]
fn no_shape_feels_the_seams_of_a_mesh_or_of_flush_blocks() {
    let tile = |index: u32| {
        (cuboid(0.05, 0.05, 0.05), at(0.05 * DVec3::new(f64::from(index % 16), f64::from(index / 16), -0.5)))
    };
    for (number, shape) in every_shape().into_iter().enumerate() {
        let end = |floor: &dyn Fn(Body) -> Body| {
            let mut setup = Setup::new(0.001, 0.0);
            setup.builder.add_body(floor(Body::new("floor", setup.material)).fixed()).unwrap();
            let start = Pose::new(DVec3::new(0.1, 0.1, 0.03), exp_map(DVec3::new(0.3, 0.2, 0.5)));
            let body = setup.add("body", shape.clone(), |body| {
                body.with_pose(start).with_velocity(DVec3::new(0.94, 0.34, 0.0))
            });
            let world = setup.run(0.6);
            assert!(world.max_overlap() < 1e-3, "shape {number} is {} deep", world.max_overlap());
            state(&world, body)
        };
        let smooth = end(&|body| body.with_shape(Shape::plane())).center_of_mass().truncate();
        let blocks =
            |body: Body| (0..128).map(tile).fold(body, |body, (shape, pose)| body.with_part(shape, pose));
        for seamed in [end(&|body| body.with_shape(tiled_floor(20))), end(&blocks)] {
            let off = seamed.center_of_mass().truncate().distance(smooth);
            assert!(off < 1e-6, "shape {number} is {off} m off");
        }
    }
}

#[test]
fn a_cube_slides_over_free_bricks_that_are_flush() {
    let mut setup = Setup::new(0.001, 0.0);
    setup.floor();
    for brick in 0..8 {
        let place = at(DVec3::new(0.1 * f64::from(brick), 0.0, 0.025));
        setup.add(&format!("brick {brick}"), cuboid(0.1, 0.2, 0.05), |body| body.with_pose(place));
    }
    let cube = setup.add("cube", cuboid(0.04, 0.04, 0.04), |body| {
        body.with_pose(at(0.07 * DVec3::Z)).with_velocity(DVec3::X)
    });
    assert!(state(&setup.run(0.65), cube).velocity().distance(DVec3::X) < 1e-4);
}

#[test]
fn a_cube_slides_up_a_gentle_ramp_and_keeps_its_energy() {
    let rise = 0.05;
    let corners =
        [(-1.0, 0.0), (0.0, 0.0), (3.0, 3.0 * rise)].map(|(x, z)| [-1.0, 1.0].map(|y| DVec3::new(x, y, z)));
    let mut setup = Setup::new(0.001, 0.0);
    let ramp = Shape::mesh(corners.concat(), vec![[0, 2, 1], [1, 2, 3], [2, 4, 3], [3, 4, 5]]).unwrap();
    setup.add("ramp", ramp, Body::fixed);
    let start = at(DVec3::new(-0.1, 0.0, 0.025));
    let cube =
        setup.add("cube", cuboid(0.05, 0.05, 0.05), |body| body.with_pose(start).with_velocity(DVec3::X));
    let end = state(&setup.run(0.6), cube);
    assert_near(0.5 * end.velocity().length_squared() + G * (end.position().z - 0.025), 0.5, 0.01);
}

#[test]
fn a_cube_circles_a_smooth_round_wall_without_gaining_speed() {
    let mut setup = Setup::weightless(0.0005, 0.0);
    setup.add("tube", Shape::revolved(&[[0.5, -1.0], [0.5, 1.0]]).unwrap(), Body::fixed);
    let from_axis = (0.25f64 - 0.025 * 0.025).sqrt() - 0.025;
    let cube = setup.add("cube", cuboid(0.05, 0.05, 0.05), |body| {
        body.with_pose(at(DVec3::X * from_axis))
            .with_velocity(DVec3::Y * from_axis)
            .with_angular_velocity(DVec3::Z)
    });
    let end = state(&setup.run(3.0), cube);
    assert_near(end.position().length(), from_axis, 1e-4);
    assert_near(end.velocity().length(), from_axis, 0.002);
}

#[test]
fn a_tumbling_brick_keeps_its_energy_and_angular_momentum() {
    for step in [0.001, 0.05] {
        let (mut setup, spin) = (Setup::weightless(step, 0.5), DVec3::new(0.1, 20.0, 0.1));
        let brick =
            setup.add("brick", cuboid(0.1, 0.2, 0.3), |body| body.with_mass(6.0).with_angular_velocity(spin));
        let (mut world, moments, mut least) =
            (setup.builder.build().unwrap(), DVec3::new(0.065, 0.05, 0.025), 0.0f64);
        while world.time() < 5.0 {
            world.step().unwrap();
            let now = state(&world, brick);
            let own = now.rotation().conjugate() * now.angular_velocity();
            assert!((now.rotation() * (moments * own)).distance(moments * spin) < 1e-10);
            assert_near(world.kinetic_energy(), 0.5 * spin.dot(moments * spin), 1e-9);
            least = least.min(own.y);
        }
        assert!(least < -19.0, "it does not flip: {least}");
    }
}

#[test]
fn a_fast_top_precesses_at_its_weight_over_its_momentum() {
    let (mut setup, lean, spin) = (Setup::new(2e-5, 0.0), 0.3, 2000.0);
    setup.floor();
    let rotation = DQuat::from_rotation_x(std::f64::consts::PI - lean);
    let axis = rotation * DVec3::NEG_Z;
    let top = setup.add("top", Shape::cone(0.05, 0.04).unwrap(), |body| {
        body.with_pose(Pose::new(0.02 * axis, rotation)).with_angular_velocity(spin * axis)
    });
    let now = state(&setup.run(1.0), top).rotation() * DVec3::NEG_Z;
    // The centre of mass is three quarters of the length from the tip, and the moment is 0.3 m r².
    assert_near(axis.truncate().angle_to(now.truncate()), G * 0.03 / (0.3 * 0.05 * 0.05 * spin), 0.01);
    assert_near(now.z, axis.z, 0.001);
}

#[test]
fn an_off_centre_body_reports_its_origin_and_turns_about_its_centre_of_mass() {
    let mut setup = Setup::weightless(0.001, 0.5);
    let body = Body::new("arm", setup.material).with_part(cuboid(0.1, 0.1, 0.1), at(DVec3::X));
    let arm = setup.builder.add_body(body.with_velocity(-DVec3::Y).with_angular_velocity(DVec3::Z)).unwrap();
    let end = state(&setup.run(1.0), arm);
    assert!(end.center_of_mass().distance(DVec3::X) < 1e-12);
    assert!(end.position().distance(DVec3::new(1.0 - 1f64.cos(), -1f64.sin(), 0.0)) < 1e-9);
    assert!(end.velocity().distance(DVec3::new(1f64.sin(), -1f64.cos(), 0.0)) < 1e-9);
}

#[test]
fn no_fast_shape_passes_a_thin_wall_or_a_thin_plate() {
    for (number, shape) in (0..80).zip(every_shape().into_iter().cycle()) {
        for wall in [tiled_floor(40), Shape::bin(DVec3::splat(9.0)).unwrap(), cuboid(9.0, 9.0, 0.002)] {
            let (mut setup, random) = (Setup::weightless(0.001, 0.3), RandomStream::new(number));
            let is_free = wall.mass_properties().is_ok();
            setup.add("wall", wall, |body| if is_free { body.with_mass(1e4) } else { body.fixed() });
            let start = Pose::new(
                DVec3::new(1.0, 1.0, 0.25 + 0.1 * random.uniform(0)),
                exp_map(3.0 * random.in_cube(1)),
            );
            let body = setup.add("body", shape.clone(), |body| {
                body.with_pose(start).with_velocity(DVec3::new(1.0, 0.0, -100.0))
            });
            let end = state(&setup.run(0.02), body).center_of_mass();
            assert!(end.z > 0.0, "shape {number} is at {end}");
        }
    }
}

fn heap(container: Shape) -> (World, BodyId) {
    // Without these, a round piece on top could spin or rock for ever.
    let resists = |it: Material| it.with_rolling_friction(2e-4).with_spinning_friction(2e-4);
    let (mut setup, shapes, random) =
        (made_of(WorldBuilder::new(0.001), 0.5, resists), every_shape(), RandomStream::new(2));
    let container = setup.add("container", container, Body::fixed);
    for (number, shape) in (0..60u32).zip(shapes.into_iter().cycle()) {
        let place = DVec3::new(
            f64::from(number % 2) - 0.5,
            f64::from(number / 2 % 2) - 0.5,
            f64::from(number / 4) + 2.0,
        );
        let pose = Pose::new(0.066 * place, exp_map(3.0 * random.in_cube(number.into())));
        setup.add(&format!("piece {number}"), shape, |body| body.with_pose(pose));
    }
    (setup.builder.build().unwrap(), container)
}

#[test]
fn a_heap_of_every_shape_comes_to_rest_on_its_container() {
    let cup = Shape::revolved(&[[0.0, 0.0], [0.03, 0.0], [0.085, 0.06], [0.085, 2.0]]).unwrap();
    for container in [Shape::bin(DVec3::new(0.14, 0.14, 2.0)).unwrap(), cup] {
        let (mut world, container) = heap(container);
        run_until(&mut world, 2.0);
        world.take_contact_wrench(container);
        world.record_contacts(true);
        run_until(&mut world, 2.1);
        let mass: f64 = world.states().map(|piece| piece.mass()).sum();
        assert_near(-world.take_contact_wrench(container).unwrap().force().z, mass * G, 0.005);
        let on_container = world.contacts().filter(|contact| contact.bodies()[0] == container);
        assert_near(on_container.map(|contact| contact.force().z).sum(), mass * G, 0.02);
        assert!(world.max_overlap() < 1e-3, "{}", world.max_overlap());
        assert!(world.kinetic_energy() < 1e-4 * mass * G * 0.04, "{}", world.kinetic_energy());
    }
}

#[test]
fn a_heap_has_the_same_bits_on_any_number_of_threads() {
    let hash = |threads: usize| {
        let run = || {
            let mut setup = Setup::new(0.002, 0.5);
            setup.floor();
            for (number, shape) in (0..1500u32).zip(every_shape().into_iter().take(8).cycle()) {
                let place = DVec3::new(
                    f64::from(number % 20),
                    f64::from(number / 20 % 20),
                    f64::from(number / 400) + 0.6,
                );
                let pose =
                    Pose::new(0.05 * place, exp_map(3.0 * RandomStream::new(3).in_cube(number.into())));
                setup.add(&format!("piece {number}"), shape, |body| body.with_pose(pose));
            }
            setup.run(0.2).state_hash()
        };
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run)
    };
    assert_eq!(hash(1), hash(3));
}

#[test]
fn a_wall_of_bricks_and_a_twisted_tower_stand_still() {
    let mut setup = Setup::new(0.005, 0.4);
    setup.floor();
    let course = |j: u32| {
        (0..16 - j).map(move |i| {
            DVec3::new(0.202 * (f64::from(i) + 0.5 * f64::from(j)), 0.0, 0.03 + 0.06 * f64::from(j))
        })
    };
    for (number, place) in (0..14).flat_map(course).enumerate() {
        setup.add(&format!("brick {number}"), cuboid(0.2, 0.1, 0.06), |body| body.with_pose(at(place)));
    }
    for level in (0..12).map(f64::from) {
        let pose = Pose::new(DVec3::new(0.0, 1.0, 0.05 + 0.1 * level), DQuat::from_rotation_z(0.2 * level));
        setup.add(&format!("cube {level}"), cuboid(0.1, 0.1, 0.1), |body| body.with_pose(pose));
    }
    let mut world = setup.builder.build().unwrap();
    let start: Vec<BodyState> = world.states().collect();
    run_until(&mut world, 3.0);
    let moved = world.states().zip(start).map(|(now, start)| now.position().distance(start.position()));
    assert!(moved.fold(0.0, f64::max) < 3e-4);
}

/// Each of these touches along a line or a face, which a slight turn moves far.
#[test]
fn long_and_flat_shapes_do_not_dig_into_each_other() {
    let rock: Vec<DVec3> = (0..14)
        .map(|point| RandomStream::new(5).in_cube(point).normalize() * DVec3::new(0.02, 0.016, 0.01))
        .collect();
    for shape in [
        Shape::capsule(0.008, 0.024),
        Shape::cylinder(0.018, 0.012),
        Shape::cone(0.014, 0.028),
        Shape::hull(&rock),
    ] {
        let mut setup = Setup::new(0.001, 0.4);
        setup.add("bin", Shape::bin(DVec3::new(0.2, 0.2, 1.0)).unwrap(), Body::fixed);
        let region = Region::aligned_box(DVec3::new(-0.1, -0.1, 0.0), DVec3::new(0.1, 0.1, 0.4));
        let grains = Grains::scattered("pieces", setup.material, 100, Sizes::scales(1.0, 1.0), region)
            .with_shape(shape.clone().unwrap());
        setup.builder.add_grains(grains).unwrap();
        let mut world = setup.builder.build().unwrap();
        let worst = (0..600).map(|_| world.step().unwrap().max_overlap()).fold(0.0, f64::max);
        assert!(
            worst < 0.02 && world.max_overlap() < 1e-3,
            "{shape:?}: {worst}, then {}",
            world.max_overlap()
        );
    }
}

#[test]
fn a_wobbling_ellipsoid_rolls_without_gaining_or_losing_energy() {
    let mut setup = Setup::new(0.001, 2.0);
    setup.floor();
    let (start, spin) = (0.005 * DVec3::Z, DVec3::new(5.0, 5.0, 40.0));
    let pebble = setup.add("pebble", Shape::ellipsoid(DVec3::new(0.011, 0.008, 0.005)).unwrap(), |body| {
        body.with_pose(at(start)).with_angular_velocity(spin).with_velocity(spin.cross(start))
    });
    let mut world = setup.builder.build().unwrap();
    let energy = world.kinetic_energy();
    run_until(&mut world, 6.0);
    let end = state(&world, pebble);
    assert_near(world.kinetic_energy() + end.mass() * G * (end.position().z - start.z), energy, 0.03);
}

#[test]
fn bodies_of_many_pieces_settle_in_the_tip_of_a_round_funnel() {
    for (number, shape) in every_shape().into_iter().enumerate().skip(7) {
        let mut setup = Setup::new(0.001, 0.5);
        setup.add("funnel", Shape::revolved(&[[0.0, 0.0], [0.1, 0.1]]).unwrap(), Body::fixed);
        let start = Pose::new(DVec3::new(0.004, 0.0, 0.06), exp_map(DVec3::new(0.3, 0.9, 0.1)));
        setup.add("body", shape, |body| body.with_pose(start));
        let mut world = setup.builder.build().unwrap();
        let worst = (0..500).map(|_| world.step().unwrap().max_overlap()).fold(0.0, f64::max);
        assert!(worst < 0.005, "shape {number} is {worst} deep");
    }
}
