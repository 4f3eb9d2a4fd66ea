//! Balls against containers, meshes and driven bodies.

use conestep_multibody::Signal;

use super::*;

fn constant(vector: DVec3) -> [Signal; 3] {
    vector.to_array().map(Signal::from)
}

#[test]
fn a_ball_rolls_over_seams_as_over_a_plane() {
    let end = |floor: Shape| {
        let mut setup = Setup::new(0.002, 0.4);
        setup.add("floor", floor, Body::fixed);
        let ball = setup.ball("ball", 0.02, DVec3::new(0.1, 0.1, 0.03), DVec3::new(1.3, 0.5, 0.0));
        state(&setup.run(0.7), ball).position()
    };
    assert!(end(tiled_floor(20)).distance(end(Shape::plane())) < 1e-7);
}

#[test]
fn a_fast_bead_stops_at_a_thin_wall_from_either_side() {
    let disc = Shape::revolved(&[[0.0, 0.0], [1.0, 0.0]]).unwrap();
    for shape in [tiled_floor(4), Shape::bin(DVec3::ONE).unwrap(), disc] {
        for side in [1.0, -1.0] {
            let mut setup = Setup::weightless(0.001, 0.0);
            setup.add("wall", shape.clone(), Body::fixed);
            let bead = setup.ball(
                "bead",
                0.001,
                DVec3::new(0.1, 0.1, 0.25 * side),
                DVec3::new(1.0, 0.0, -100.0 * side),
            );
            assert_near(state(&setup.run(0.01), bead).position().z, 0.001 * side, 1e-4);
        }
    }
}

#[test]
fn a_fast_wall_carries_a_bead_along() {
    let mut setup = Setup::weightless(0.001, 0.0);
    setup.add("bat", tiled_floor(4), |body| body.driven(constant(50.0 * DVec3::Z), Default::default()));
    let bead = setup.ball("bead", 0.001, DVec3::new(0.1, 0.1, 0.22), DVec3::ZERO);
    assert_near(state(&setup.run(0.01), bead).position().z, 0.501, 1e-6);
}

#[test]
fn a_ball_circles_inside_a_cylinder_without_losing_speed() {
    let mut setup = Setup::weightless(0.001, 0.0);
    setup.add("pipe", Shape::revolved(&[[0.11, -1.0], [0.11, 1.0]]).unwrap(), Body::fixed);
    let ball = setup.ball("ball", 0.01, 0.1 * DVec3::X, 2.0 * DVec3::Y);
    let ball = state(&setup.run(2.0), ball);
    assert_near(ball.velocity().length(), 2.0, 1e-3);
    // It may sink into the wall by the dead band, 0.02% of its diameter, and no farther.
    assert!((0.1..0.1 + 2e-4 * 0.02).contains(&ball.position().length()));
}

#[test]
fn a_very_fast_bead_stays_inside_a_cylinder() {
    let mut setup = Setup::weightless(0.001, 0.0);
    setup.add("pipe", Shape::revolved(&[[0.05, -1.0], [0.05, 1.0]]).unwrap(), Body::fixed);
    let bead = setup.ball("bead", 0.001, 0.04 * DVec3::X, 60.0 * DVec3::Y);
    let mut world = setup.builder.build().unwrap();
    for _ in 0..100 {
        world.step().unwrap();
        assert!(state(&world, bead).position().length() < 0.049 + 2e-5);
    }
}

#[test]
fn a_ball_comes_to_rest_in_a_cones_tip_and_on_a_holes_rim() {
    let cases = [([[0.0, 0.0], [1.0, 1.0]], 0.05 * 2f64.sqrt()), ([[0.03, 0.0], [1.0, 0.0]], 0.04)];
    for (profile, height) in cases {
        let mut setup = Setup::new(0.001, 0.3);
        setup.add("seat", Shape::revolved(&profile).unwrap(), Body::fixed);
        let ball = setup.ball("ball", 0.05, DVec3::new(0.004, 0.0, 0.1), DVec3::ZERO);
        let ball = state(&setup.run(2.0), ball);
        assert!(
            ball.position().distance(DVec3::Z * height) < 5e-5 && ball.velocity().length() < 1e-4,
            "{ball:?}"
        );
    }
}

#[test]
fn a_ball_on_a_turntable_circles_at_two_sevenths_of_its_rate() {
    let (rate, mut setup) = (7.0, Setup::new(1e-4, 1.0));
    setup.add("table", Shape::plane(), |body| body.driven(Default::default(), constant(rate * DVec3::Z)));
    let ball = setup.add("ball", Shape::sphere(0.05).unwrap(), |body| {
        body.with_pose(at(0.05 * DVec3::Z))
            .with_velocity(0.1 * DVec3::X)
            .with_angular_velocity(2.0 * DVec3::Y)
    });
    let velocity = state(&setup.run(1.0), ball).velocity();
    assert_near(velocity.y.atan2(velocity.x), rate * 2.0 / 7.0, 1e-3);
}

#[test]
fn a_gate_leaves_on_time() {
    let mut setup = Setup::new(0.001, 0.4);
    let gate = setup.add("gate", Shape::plane(), |body| body.fixed().until(0.3));
    let ball = setup.ball("ball", 0.05, 0.05 * DVec3::Z, DVec3::ZERO);
    let world = setup.run(0.4);
    assert_near(state(&world, ball).velocity().z, -G * 0.1, 1e-6);
    assert!(world.state(gate).is_none() && world.surfaces().next().is_none());
}

#[test]
fn a_fast_bead_that_crosses_the_axis_meets_the_far_side() {
    for profile in [[[0.0, 0.0], [1.0, 0.0]], [[0.0, 0.0], [1.0, -0.2]], [[0.003, 0.0], [1.0, 0.0]]] {
        let mut setup = Setup::weightless(0.001, 0.0);
        setup.add("floor", Shape::revolved(&profile).unwrap(), Body::fixed);
        let bead = setup.ball("bead", 0.001, DVec3::new(-0.001, 0.0, 0.01), DVec3::new(20.0, 0.0, -30.0));
        let (end, slope) = (state(&setup.run(0.01), bead).position(), profile[1][1]);
        assert_near((end.z - slope * end.x) / slope.hypot(1.0), 0.001, 1e-3);
    }
}

#[test]
fn a_paddle_flings_a_bead_outwards_without_sweeping_into_it() {
    let (rate, mut setup) = (10.0, Setup::weightless(0.002, 0.0));
    let paddle = setup
        .add("paddle", tiled_floor(10), |body| body.driven(Default::default(), constant(-rate * DVec3::Y)));
    let bead = setup.ball("bead", 0.001, DVec3::new(0.1, 0.1, 0.001), DVec3::ZERO);
    let mut world = setup.builder.build().unwrap();
    for _ in 0..50 {
        world.step().unwrap();
        assert!(world.max_overlap() < 2e-4);
    }
    let along = (state(&world, paddle).rotation().inverse() * state(&world, bead).position()).x;
    // The method is of first order in rate × step, which is 0.02.
    assert_near(along, 0.1 * (rate * 0.1).cosh(), 0.02);
}

#[test]
fn a_post_on_a_periodic_face_stands_on_both_sides_but_a_long_bin_does_not_repeat() {
    let mut setup =
        Setup::with(WorldBuilder::new(0.001).with_gravity(DVec3::ZERO).with_periodic(0, 0.0, 0.2), 0.0);
    setup.add("post", Shape::sphere(0.03).unwrap(), Body::fixed);
    let trough = Shape::bin(DVec3::new(0.5, 1.0, 1.0)).unwrap();
    setup.add("trough", trough, |body| {
        body.with_pose(at(DVec3::new(0.1, 0.0, -0.5))).driven(constant(0.01 * DVec3::Z), Default::default())
    });
    let bead = setup.ball("bead", 0.005, 0.1 * DVec3::X, DVec3::X);
    assert_near(state(&setup.run(0.2), bead).position().x, 0.165, 1e-6);
}
