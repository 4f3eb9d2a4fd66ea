//! The contact laws beyond sliding friction, for balls and for other shapes.

use conestep_multibody::MaterialPair;

use super::*;

fn weightless(step: f64) -> WorldBuilder {
    WorldBuilder::new(step).with_gravity(DVec3::ZERO)
}

/// Both are 0.02 m high.
fn ball_and_cube() -> [Shape; 2] {
    [Shape::sphere(0.01).unwrap(), Shape::cuboid(DVec3::splat(0.02)).unwrap()]
}

#[test]
fn a_bounce_is_as_high_wherever_in_the_step_it_falls_and_ends_at_rest() {
    for shape in ball_and_cube() {
        for height in [0.5, 0.501, 0.502] {
            let mut setup = made_of(WorldBuilder::new(0.001), 0.5, |it| it.with_restitution(0.7));
            setup.floor();
            let body =
                setup.add("body", shape.clone(), |body| body.with_pose(at(DVec3::Z * (0.01 + height))));
            let mut world = setup.run(0.4);
            let apex = (0..300).map(|_| world.step().map(|_| state(&world, body).position().z).unwrap());
            assert_near(apex.fold(0.0, f64::max) - 0.01, 0.49 * height, 0.001);
            run_until(&mut world, 2.5);
            assert!(state(&world, body).velocity().length() < 1e-5);
        }
    }
}

#[test]
fn an_elastic_impact_keeps_momentum_and_energy() {
    for shape in ball_and_cube() {
        let mut setup = made_of(weightless(0.001), 0.0, |it| it.with_restitution(1.0));
        let target = setup.add("target", shape, |body| body.with_mass(0.03));
        let ball = setup.ball("ball", 0.005, DVec3::new(-0.0507, 0.006, 0.002), DVec3::X);
        let mut world = setup.builder.build().unwrap();
        let energy = world.kinetic_energy();
        run_until(&mut world, 0.1);
        let [target, ball] = [target, ball].map(|id| state(&world, id));
        assert_near(world.kinetic_energy(), energy, 1e-4);
        assert!(
            (target.velocity() * target.mass() / ball.mass() + ball.velocity()).distance(DVec3::X) < 1e-5
        );
        assert!(ball.velocity().x < 0.0);
    }
}

#[test]
fn a_glancing_bounce_loses_friction_times_its_whole_normal_impulse() {
    let mut setup = made_of(weightless(0.001), 0.1, |it| it.with_restitution(0.5));
    setup.floor();
    let ball = setup.ball("ball", 0.01, 0.0304 * DVec3::Z, DVec3::new(3.0, 0.0, -1.0));
    assert!(state(&setup.run(0.05), ball).velocity().distance(DVec3::new(2.85, 0.0, 0.5)) < 1e-4);
}

#[test]
fn a_slab_holds_by_static_friction_and_slides_by_kinetic() {
    let travel = |tangent: f64, speed: f64| {
        let builder = WorldBuilder::new(0.001).with_gravity(G * DVec3::new(tangent, 0.0, -1.0));
        let mut setup = made_of(builder, 0.6, |it| it.with_kinetic_friction(0.3));
        setup.floor();
        let slab = Shape::cuboid(DVec3::new(0.2, 0.2, 0.02)).unwrap();
        let slab = setup
            .add("slab", slab, |body| body.with_pose(at(0.01 * DVec3::Z)).with_velocity(speed * DVec3::X));
        state(&setup.run(1.0), slab).position().x
    };
    assert!(travel(0.59, 0.0).abs() < 1e-6);
    assert_near(travel(0.0, 2.0), 4.0 / (0.6 * G), 0.005);
    assert_near(travel(0.7, 0.0), 0.5 * G * 0.4, 0.01);
}

#[test]
fn rolling_and_spinning_friction_stop_balls_and_rollers() {
    let lying = Pose::new(0.05 * DVec3::Z, DQuat::from_rotation_x(90f64.to_radians()));
    // Each with its moment about the contact, over m r².
    for (shape, moment) in [(Shape::sphere(0.05), 1.4), (Shape::cylinder(0.05, 0.1), 1.5)] {
        let mut setup = made_of(WorldBuilder::new(0.001), 0.5, |it| it.with_rolling_friction(0.002));
        setup.floor();
        let roller = setup.add("roller", shape.unwrap(), |body| {
            body.with_pose(lying).with_velocity(0.5 * DVec3::X).with_angular_velocity(10.0 * DVec3::Y)
        });
        let end = state(&setup.run(2.5), roller);
        assert_near(end.position().x, 0.25 * moment * 0.05 / (2.0 * 0.002 * G), 0.002);
        assert!(end.velocity().length() < 1e-6);
    }
    let mut setup = made_of(WorldBuilder::new(0.001), 0.5, |it| it.with_spinning_friction(0.001));
    let floor = setup.floor();
    let ball = setup.add("ball", Shape::sphere(0.05).unwrap(), |body| {
        body.with_pose(lying).with_angular_velocity(10.0 * DVec3::Z)
    });
    let mut world = setup.run(0.5);
    assert_near(state(&world, ball).angular_velocity().z, 10.0 - 0.5 * G, 1e-4);
    assert_near(
        world.take_contact_wrench(floor).unwrap().torque().z,
        0.001 * G * state(&world, ball).mass(),
        1e-4,
    );
}

#[test]
fn cohesion_holds_a_hanging_chain_up_to_its_limit_however_many_points_touch() {
    for shape in ball_and_cube() {
        let drop = |weights: f64| {
            let mut setup = made_of(WorldBuilder::new(0.001), 0.5, |it| it.with_cohesion(weights * 0.01 * G));
            let ceiling = Pose::new(DVec3::ZERO, DQuat::from_rotation_x(std::f64::consts::PI));
            setup.add("ceiling", Shape::plane(), |body| body.with_pose(ceiling).fixed());
            let [_, lower] = [-0.01, -0.03].map(|z| {
                setup.add(&format!("link at {z}"), shape.clone(), |body| {
                    body.with_pose(at(z * DVec3::Z)).with_mass(0.01)
                })
            });
            -0.03 - state(&setup.run(0.5), lower).position().z
        };
        assert!(drop(2.05).abs() < 1e-6 && drop(1.95) > 0.5, "{} and {}", drop(2.05), drop(1.95));
    }
}

#[test]
fn a_conveyor_drags_by_friction_and_stays_where_it_is() {
    // A ball ends up rolling backwards on the belt.
    for (shape, share) in ball_and_cube().into_iter().zip([2.0 / 7.0, 1.0]) {
        let mut setup = Setup::new(0.001, 0.3);
        let belt = setup.add("belt", Shape::plane(), |body| {
            body.fixed().with_surface_velocity(DVec3::new(1.0, 0.0, 5.0))
        });
        let body = setup.add("body", shape, |body| body.with_pose(at(0.01 * DVec3::Z)));
        let mut world = setup.run(0.05);
        assert_near(state(&world, body).velocity().x, 0.3 * G * 0.05, 1e-4);
        run_until(&mut world, 0.5);
        assert!(state(&world, body).velocity().distance(share * DVec3::X) < 1e-5);
        assert_eq!(state(&world, belt).position(), DVec3::ZERO);
    }
}

#[test]
fn excluded_bodies_pass_through_each_other_and_hide_nothing() {
    for shape in ball_and_cube() {
        let mut setup = Setup::new(0.001, 0.5);
        setup.floor();
        setup.add("sieve", Shape::plane(), |body| body.with_pose(at(0.05 * DVec3::Z)).fixed());
        let bodies = [("low", 0.01), ("high", 0.1)]
            .map(|(name, z)| setup.add(name, shape.clone(), |body| body.with_pose(at(z * DVec3::Z))));
        for [a, b] in [["low", "high"], ["low", "sieve"], ["sieve", "high"]] {
            setup.builder.add_exclusion(a, b).unwrap();
        }
        let world = setup.run(0.3);
        bodies.into_iter().for_each(|body| assert_near(state(&world, body).position().z, 0.01, 1e-4));
        assert!(world.max_overlap() < 1e-4);
    }
}

#[test]
fn a_pair_of_materials_overrides_the_smaller_coefficient() {
    let rebound = |pair: Option<f64>| {
        let mut setup = made_of(weightless(0.001), 0.0, |it| it.with_restitution(0.9));
        let ball = setup.ball("ball", 0.01, 0.02 * DVec3::Z, -DVec3::Z);
        let wood =
            setup.builder.add_material(Material::new("wood", 600.0, 0.0).with_restitution(0.4)).unwrap();
        if let Some(restitution) = pair {
            setup
                .builder
                .add_pair(MaterialPair::new(wood, setup.material).with_restitution(restitution))
                .unwrap();
        }
        setup.material = wood;
        setup.floor();
        state(&setup.run(0.03), ball).velocity().z
    };
    assert_near(rebound(None), 0.4, 1e-5);
    assert_near(rebound(Some(0.6)), 0.6, 1e-5);
}
