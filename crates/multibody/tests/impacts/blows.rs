//! Single blows, and short chains of them.

use conestep_multibody::MaterialPair;

use super::*;

#[test]
fn a_bounce_follows_the_true_path_wherever_in_the_step_it_falls() {
    for time in [0.0102, 0.0105, 0.0109] {
        let mut setup = Setup::new(0.001, -G * Z, 0.5, |it| it.with_restitution(0.8));
        let floor = setup.floor();
        // A step's velocity is that of its middle.
        let (start, flight) = (1.0 + 0.0005 * G, 0.03 - time);
        let ball = setup.ball(1.0, (0.01 + start * time + 0.5 * G * time * time) * Z, -Z);
        setup.ball(1.0, DVec3::new(5.0, 0.0, 0.0207), -Z);
        let rebound = 0.8 * (start + G * time);
        setup.after(0.03, |world| {
            let end = state(world, ball);
            assert_near(end.position().z - 0.01, rebound * flight - 0.5 * G * flight * flight, 2e-4);
            let gained: f64 = world.states().map(|it| it.velocity().z + 1.0 + 0.03 * G).sum();
            assert_near(-0.03 * world.take_contact_wrench(floor).unwrap().force().z, gained, 1e-5);
        });
    }
}

#[test]
fn a_blow_is_among_the_steps_contacts() {
    let mut setup = Setup::bouncy(0.001, 0.5);
    setup.floor();
    setup.ball(2.0, 0.0104 * Z, -Z);
    setup.after(0.0, |world| {
        world.record_contacts(true);
        run(world, 0.001);
        assert_at(world.contacts().map(|it| it.force()).sum(), 3000.0 * Z, 0.01);
    });
}

#[test]
fn a_row_passes_the_blow_along_whatever_its_gaps() {
    for (gap, restitution) in [(0.0, 1.0), (1e-5, 1.0), (1e-4, 0.9), (0.0, 0.9), (0.002, 0.9)] {
        let mut setup = Setup::bouncy(0.001, restitution);
        setup.ball(1.0, -0.0253 * X, X);
        let row = [0.0, 1.0, 2.0, 3.0].map(|place| setup.ball(1.0, place * (0.02 + gap) * X, O));
        for last in setup.end_of(row[3], 0.02) {
            assert_near(last.velocity().x, (0.5 + 0.5 * restitution).powi(4), 1e-5);
        }
    }
}

/// Johann Bernoulli's problem.
#[test]
fn a_ball_that_meets_two_at_once_keeps_the_symmetry() {
    let mut setup = Setup::bouncy(0.001, 1.0);
    let cue = setup.ball(1.0, -(0.01 * 3f64.sqrt() + 0.0025) * X, X);
    let pair = [1.0, -1.0].map(|side| setup.ball(1.0, 0.01 * side * Y, O));
    setup.after(0.01, |world| {
        assert_at(state(world, cue).velocity(), -0.2 * X, 1e-4);
        assert_at(state(world, pair[0]).velocity(), 0.6 * X + 0.2 * 3f64.sqrt() * Y, 1e-4);
    });
}

#[test]
fn a_heavy_ball_rebounds_from_a_light_one_on_the_floor_by_about_its_restitution() {
    for (mass, restitution) in [(30.0, 0.9), (1000.0, 0.9), (100.0, 0.6), (100.0, 1.0)] {
        let mut setup = Setup::bouncy(0.001, restitution);
        setup.floor();
        setup.ball(1.0, 0.01 * Z, O);
        let heavy = setup.ball(mass, 0.0303 * Z, -Z);
        for end in setup.end_of(heavy, 0.01) {
            assert!(
                (end.velocity().z - restitution).abs() < 0.01 + 0.3 * (1.0 - restitution),
                "{mass} kg: {end:?}"
            );
        }
    }
}

#[test]
fn a_fast_speck_does_not_deaden_a_slow_blow_of_heavy_balls() {
    let mut setup = Setup::bouncy(0.001, 0.5);
    setup.ball(1.0, O, 0.1 * X);
    let target = setup.ball(1.0, 0.02008 * X, O);
    setup.add(ball(0.001), 0.0112 * Y, |it| it.with_mass(1e-6).with_velocity(-5.0 * Y));
    setup.end_of(target, 0.003).iter().for_each(|end| assert_near(end.velocity().x, 0.075, 1e-4));
}

#[test]
fn a_wall_that_does_not_bounce_passes_no_blow_to_what_lies_behind_it() {
    let mut setup = Setup::bouncy(0.001, 1.0);
    let shot = setup.ball(1.0, -0.015 * X, 20.0 * X);
    let hidden = setup.ball(1.0, 0.0115 * X, O);
    setup.material = setup.builder.add_material(Material::new("felt", 100.0, 0.0)).unwrap();
    setup.add(cuboid(0.002, 1.0, 1.0), O, Body::fixed);
    setup.after(0.003, |world| [shot, hidden].map(|it| assert_at(state(world, it).velocity(), O, 1e-4)));
}

#[test]
fn a_near_miss_is_a_miss() {
    for restitution in [0.0, 0.9] {
        let mut setup = Setup::bouncy(0.001, restitution);
        let target = setup.ball(1.0, O, O);
        setup.ball(1.0, DVec3::new(-0.0512, 0.02002, 0.0), 5.0 * X);
        setup.end_of(target, 0.02).iter().for_each(|end| assert_at(end.velocity(), O, 1e-5));
    }
}

/// Walton's law: the slip is reversed if friction allows, and otherwise slowed by all that it can do.
#[test]
fn an_oblique_blow_reverses_the_slip_by_the_tangential_restitution() {
    for (slip, lost) in [(0.3, 1.4 * 0.3 / 3.5), (3.0, 0.2 * 1.8)] {
        let mut setup =
            Setup::new(0.001, O, 0.2, |it| it.with_restitution(0.8).with_tangential_restitution(0.4));
        setup.floor();
        let ball = setup.ball(1.0, 0.0123 * Z, slip * X - Z);
        for end in setup.end_of(ball, 0.005) {
            assert_at(end.velocity(), (slip - lost) * X + 0.8 * Z, 1e-5);
            assert_near(end.angular_velocity().y, 250.0 * lost, 1e-4);
        }
    }
}

/// Kane's example, in which Newton's law adds energy.
#[test]
fn a_rough_blow_on_a_lever_adds_no_energy() {
    for restitution in [0.9, 1.0] {
        let mut setup = Setup::new(0.001, O, 0.5, |it| it.with_restitution(restitution));
        setup.floor();
        let pose = Pose::new(0.0395 * Z, DQuat::from_rotation_y(50f64.to_radians()));
        setup.add(Shape::capsule(0.005, 0.1).unwrap(), O, |it| {
            it.with_pose(pose).with_mass(2.0).with_velocity(0.5 * X - Z)
        });
        setup.after(0.005, |world| {
            assert!((0.9..=1.25001).contains(&world.kinetic_energy()), "{}", world.kinetic_energy())
        });
    }
}

#[test]
fn a_ball_in_a_groove_of_two_materials_gains_no_energy() {
    let mut setup = Setup::bouncy(0.001, 1.0);
    let (hard, soft) = (setup.material, setup.builder.add_material(Material::new("soft", 1.0, 0.0)).unwrap());
    setup.builder.add_pair(MaterialPair::new(hard, soft).with_restitution(0.05)).unwrap();
    setup.ball(2.0, (0.01 / 1.4f64.cos() + 0.0005) * Z, -Z);
    for (material, angle) in [(hard, 1.4), (soft, -1.4)] {
        setup.material = material;
        setup.add(Shape::plane(), O, |it| it.fixed().with_pose(Pose::new(O, DQuat::from_rotation_y(angle))));
    }
    setup.after(0.0, |world| {
        for _ in 0..5 {
            let before = world.kinetic_energy();
            run(world, 0.001);
            assert!(world.kinetic_energy() <= before * (1.0 + 1e-5), "{before} {}", world.kinetic_energy());
        }
    });
}

#[test]
fn rolling_friction_acts_in_a_blow() {
    let mut setup = Setup::new(0.001, O, 0.0, |it| it.with_restitution(0.5).with_rolling_coefficient(0.1));
    setup.floor();
    let ball = setup.add(ball(0.01), 0.0123 * Z, |it| it.with_velocity(-Z).with_angular_velocity(100.0 * Y));
    setup
        .end_of(ball, 0.005)
        .iter()
        .for_each(|end| assert_near(end.angular_velocity().y, 100.0 - 37.5, 1e-4));
}

#[test]
fn a_block_does_not_chatter_on_a_floor_that_speeds_up() {
    let mut setup = Setup::new(0.001, -G * Z, 0.5, |it| it.with_restitution(0.9));
    let rise = Signal::table(vec![[0.0, 0.0], [0.005, 0.0], [0.006, 0.015], [0.007, 0.06], [0.107, 10.06]]);
    setup.add(Shape::plane(), O, |it| it.driven([0.0.into(), 0.0.into(), rise], Default::default()));
    let block = setup.add(Shape::cylinder(0.01, 0.01).unwrap(), 0.005 * Z, |it| it);
    setup.after(0.03, |world| {
        for _ in 0..10 {
            run(world, 0.001);
            assert_at(state(world, block).velocity(), (100.0 * world.time() - 0.69) * Z, 1e-3);
        }
    });
}
