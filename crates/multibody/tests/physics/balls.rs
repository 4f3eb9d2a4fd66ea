//! Single balls, whose motion is known exactly. Tolerances of 1e-5 allow for contacts in single precision.

use conestep_multibody::{FrictionModel, Load, Method, Signal, SolverSettings, Stabilisation};

use super::*;

#[test]
fn a_sliding_ball_ends_up_rolling_as_its_inertia_says() {
    for method in [Method::Auto, Method::Pgs, Method::Pgj] {
        for (moment_share, speed_share) in [(0.4, 5.0 / 7.0), (2.0 / 3.0, 0.6)] {
            let mut setup = Setup::with(
                WorldBuilder::new(0.001).with_solver(SolverSettings::default().with_method(method)),
                0.4,
            );
            setup.floor();
            let ball = setup.add("ball", Shape::sphere(0.1).unwrap(), |body| {
                let body = body.with_mass(2.0).with_inertia(DVec3::splat(moment_share * 0.02));
                body.with_pose(at(0.1 * DVec3::Z)).with_velocity(DVec3::new(1.2, 1.6, 0.0))
            });
            let mut world = setup.run(0.1);
            assert_near(state(&world, ball).velocity().length(), 2.0 - 0.4 * G * 0.1, 1e-4);
            assert_near(state(&world, ball).position().z, 0.1, 1e-5);
            run_until(&mut world, 0.5);
            assert_near(state(&world, ball).velocity().length(), 2.0 * speed_share, 1e-5);
        }
    }
}

#[test]
fn a_ball_rolls_down_a_gentle_slope_and_slides_down_a_steep_one() {
    for degrees in [15.0f64, 60.0] {
        let (sine, cosine) = degrees.to_radians().sin_cos();
        let mut setup =
            Setup::with(WorldBuilder::new(0.001).with_gravity(G * DVec3::new(sine, 0.0, -cosine)), 0.2);
        setup.floor();
        let ball = setup.ball("ball", 0.05, 0.05 * DVec3::Z, DVec3::ZERO);
        assert_near(
            state(&setup.run(0.5), ball).velocity().x,
            0.5 * G * (sine * 5.0 / 7.0).max(sine - 0.2 * cosine),
            1e-5,
        );
    }
}

#[test]
fn the_relaxed_model_lifts_a_sliding_ball_by_friction_times_slip_times_step() {
    let mut setup = Setup::with(
        WorldBuilder::new(0.01).with_solver(SolverSettings::default().with_friction(FrictionModel::Relaxed)),
        0.4,
    );
    setup.floor();
    let ball = setup.ball("ball", 0.5, 0.52 * DVec3::Z, 5.0 * DVec3::X);
    let ball = state(&setup.run(0.15), ball);
    assert_near(
        ball.position().z - 0.5,
        0.4 * (ball.velocity().x - 0.5 * ball.angular_velocity().y) * 0.01,
        1e-4,
    );
}

#[test]
fn a_pair_of_materials_takes_the_smaller_friction_unless_it_has_its_own() {
    for (pair, friction) in [(None, 0.1), (Some(0.3), 0.3)] {
        let mut setup = Setup::new(0.001, 0.5);
        let ice = setup.builder.add_material(Material::new("ice", 900.0, 0.1)).unwrap();
        setup.builder.add_body(Body::new("rink", ice).with_shape(Shape::plane()).fixed()).unwrap();
        if let Some(friction) = pair {
            setup
                .builder
                .add_pair(conestep_multibody::MaterialPair::new(ice, setup.material).with_friction(friction))
                .unwrap();
        }
        let ball = setup.ball("ball", 0.05, 0.05 * DVec3::Z, 2.0 * DVec3::X);
        assert_near(state(&setup.run(0.1), ball).velocity().x, 2.0 - friction * G * 0.1, 1e-5);
    }
}

#[test]
fn loads_give_their_impulse() {
    let mut setup = Setup::weightless(0.01, 0.0);
    let ball = setup.add("ball", Shape::sphere(1.0).unwrap(), |body| body.with_mass(2.0));
    let ramp = Signal::table(vec![[0.0, 0.0], [0.5, 8.0]]);
    let load = Load::new(ball)
        .with_force([ramp, 0.0.into(), Signal::sine(3.0, 1.0, 1.0, 0.3)])
        .with_torque([0.0, 4.0, 0.0].map(Signal::from));
    setup.builder.add_load(load).unwrap();
    let ball = state(&setup.run(1.0), ball);
    assert!(ball.velocity().abs_diff_eq(DVec3::new(3.0, 0.0, 0.5), 1e-12));
    assert_near(ball.angular_velocity().y, 4.0 / 0.8, 1e-6);
}

#[test]
fn tracked_wrenches_balance_weight_and_its_moment() {
    let mut setup = Setup::new(0.001, 0.4);
    let floor = setup.floor();
    let lower = setup.ball("lower", 0.1, DVec3::new(2.0, 0.0, 0.1), DVec3::ZERO);
    setup.ball("upper", 0.1, DVec3::new(2.0, 0.0, 0.3), DVec3::ZERO);
    let mut world = setup.run(0.1);
    let weight = G * state(&world, lower).mass();
    let on_floor = world.take_contact_wrench(floor).unwrap();
    assert_near(on_floor.force().z, -2.0 * weight, 1e-5);
    assert_near(on_floor.torque().y, 4.0 * weight, 1e-5);
    assert_near(world.take_contact_wrench(lower).unwrap().force().z, weight, 1e-5);
    assert_eq!(world.take_contact_wrench(floor).unwrap().force(), DVec3::ZERO);
}

#[test]
fn a_fast_bead_that_misses_is_not_deflected() {
    let mut setup = Setup::weightless(0.001, 0.4);
    setup.ball("target", 0.002, DVec3::ZERO, DVec3::ZERO);
    let bead = setup.ball("bead", 0.002, DVec3::new(-0.05, 0.0041, 0.0), 20.0 * DVec3::X);
    assert_eq!(state(&setup.run(0.01), bead).velocity(), 20.0 * DVec3::X);
}

#[test]
fn struck_beads_do_not_pass_through_the_next() {
    let mut setup = Setup::weightless(0.001, 0.0);
    let bullet = setup.add("bullet", Shape::sphere(0.002).unwrap(), |body| {
        body.with_mass(1.0).with_velocity(100.0 * DVec3::X)
    });
    for bead in 1..=6 {
        setup.ball(&format!("bead {bead}"), 0.002, DVec3::X * 0.02 * f64::from(bead), DVec3::ZERO);
    }
    let mut world = setup.builder.build().unwrap();
    for _ in 0..3 {
        world.step().unwrap();
        let row: Vec<f64> = world.states().map(|bead| bead.position().x).collect();
        assert!(row.windows(2).all(|pair| pair[1] - pair[0] > 0.00399), "{row:?}");
    }
    let mass: f64 = world.states().map(|bead| bead.mass()).sum();
    assert_near(state(&world, bullet).velocity().x, 100.0 / mass, 1e-5);
}

#[test]
fn a_struck_ball_that_glances_off_another_does_not_enter_the_floor() {
    let mut setup = Setup::weightless(0.001, 0.0);
    setup.floor();
    let center = 0.0105 * DVec3::Z;
    setup.ball("bullet", 0.01, center - 0.02 * DVec3::X, 4.8 * DVec3::X);
    let struck = setup.ball("struck", 0.01, center, DVec3::ZERO);
    setup.add("heavy", Shape::sphere(0.01).unwrap(), |body| {
        body.with_mass(100.0).with_pose(at(center + 0.0205 * DVec3::new(1.0, 0.0, 1.0).normalize()))
    });
    assert_near(state(&setup.run(0.001), struck).position().z, 0.01, 1e-3);
}

#[test]
fn each_stabilisation_leaves_the_speed_that_it_promises() {
    let cases = [
        (Stabilisation::Gentle, 0.0),
        (Stabilisation::Projected, 0.0),
        (Stabilisation::Plain, 2.0),
        (Stabilisation::Scaled(0.2), 0.4),
        (Stabilisation::Clamped(0.1), 0.1),
    ];
    for (kind, speed) in cases {
        let mut setup =
            Setup::with(WorldBuilder::new(0.001).with_gravity(DVec3::ZERO).with_stabilisation(kind), 0.4);
        setup.floor();
        let ball = setup.ball("ball", 0.01, 0.008 * DVec3::Z, DVec3::ZERO);
        let world = setup.run(0.05);
        assert_near(state(&world, ball).velocity().z, speed, 1e-5);
        assert!(world.max_overlap() < 2e-4, "{kind:?}");
    }
}

#[test]
fn a_bead_stops_a_ball_of_eight_thousand_times_its_mass() {
    let mut setup = Setup::new(0.001, 0.4);
    setup.floor();
    setup.ball("bead", 0.001, 0.001 * DVec3::Z, DVec3::ZERO);
    let ball = setup.ball("ball", 0.02, 0.07 * DVec3::Z, DVec3::ZERO);
    let mut world = setup.builder.build().unwrap();
    for _ in 0..200 {
        let report = world.step().unwrap();
        assert!(report.converged() && report.max_overlap() < 5e-4);
    }
    assert_near(state(&world, ball).position().z, 0.022, 1e-4);
}

#[test]
fn a_weightless_pair_at_rest_after_its_impact_counts_as_converged() {
    let mut setup = Setup::weightless(0.001, 0.4);
    setup.floor();
    setup.ball("lower", 0.01, 0.01 * DVec3::Z, DVec3::ZERO);
    setup.ball("upper", 0.01, 0.03 * DVec3::Z, -DVec3::Z);
    let mut world = setup.builder.build().unwrap();
    assert!((0..20).all(|_| world.step().unwrap().converged()) && world.kinetic_energy() < 1e-12);
}
