//! Beds under loads that dwarf their grains' weight.

use conestep_multibody::{Joint, Load, Motor};

use super::*;

#[test]
fn the_cost_of_pressing_a_ball_into_a_bed_does_not_grow_with_the_pressure() {
    // Rigid grains have no strength of their own, so the force goes as the pressure.
    let [low, high] = [1e5, 1e7].map(|pressure| {
        let mut setup = Setup::rigid(0.002);
        setup.bed(DVec3::splat(0.1), Body::fixed);
        setup.add("lid", cuboid(0.1, 0.1, 0.02), 0.11 * Z, |lid| lid.with_mass(0.1));
        let effort = Signal::table(vec![[0.02, 0.0], [0.06, pressure * 0.01]]);
        let press = Joint::prismatic("press", ["bin", "lid"], 0.11 * Z, -Z).with_motor(Motor::effort(effort));
        setup.builder.add_joint(press).unwrap();
        let probe = setup.add("probe", ball(0.012), 0.115 * Z, driven(-0.06 * Z, DVec3::ZERO));
        setup.builder.add_exclusion("lid", "probe").unwrap();
        let mut world = setup.build();
        let mut reports = run(&mut world, 250);
        world.take_contact_wrench(probe);
        reports.extend(run(&mut world, 250));
        assert!(reports.iter().all(|report| report.pinched_bodies() == 0 && report.max_overlap() < 0.02));
        let sweeps = reports.iter().map(|report| f64::from(report.iterations())).sum::<f64>() / 500.0;
        (sweeps, world.take_contact_wrench(probe).unwrap().force().z / pressure)
    });
    assert!(low.0 < 250.0 && high.0 < 1.5 * low.0, "{low:?} {high:?}");
    assert_near(high.1, low.1, 0.4);
}

/// A ball rises through the floor of a bed whose lid is pressed down by 10 kN.
fn pressed_bed(lid_mass: f64, is_on_a_slide: bool) -> (Setup, BodyId) {
    let mut setup = Setup::rigid(0.002);
    setup.bed(DVec3::new(0.08, 0.08, 0.04), Body::fixed);
    let lid = setup.add("lid", cuboid(0.0798, 0.0798, 0.02), 0.05 * Z, |lid| lid.with_mass(lid_mass));
    let ramp = |force: f64| Signal::table(vec![[0.04, 0.0], [0.1, force]]);
    if is_on_a_slide {
        let press = Joint::prismatic("press", ["bin", "lid"], 0.05 * Z, -Z);
        setup.builder.add_joint(press.with_motor(Motor::effort(ramp(1e4)))).unwrap();
    } else {
        setup.builder.add_load(Load::new(lid).with_force([0.0.into(), 0.0.into(), ramp(-1e4)])).unwrap();
    }
    setup.add("probe", ball(0.008), -0.008 * Z, driven(0.03 * Z, DVec3::ZERO));
    (setup, lid)
}

#[test]
fn a_light_lid_presses_a_bed_as_cheaply_as_a_heavy_one() {
    // The sweeps and the contacts of the median step. Now and then one chain of grains lifts the whole lid, at any mass.
    let cost = |mut world: World, lid: BodyId, mass: f64| {
        run(&mut world, 60);
        world.take_contact_wrench(lid);
        let mut reports = run(&mut world, 40);
        assert_near(world.take_contact_wrench(lid).unwrap().force().z, 1e4 + mass * G, 0.01);
        assert_near(world.state(lid).unwrap().mass(), mass, 1e-6);
        reports.sort_by_key(StepReport::iterations);
        [f64::from(reports[20].iterations()), reports[20].candidate_contacts() as f64]
    };
    for is_on_a_slide in [true, false] {
        let (setup, lid) = pressed_bed(10.0, is_on_a_slide);
        let heavy = cost(setup.build(), lid, 10.0);
        let (setup, lid) = pressed_bed(0.01, is_on_a_slide);
        for light in setup.everywhere(|world| cost(world, lid, 0.01)) {
            assert!(light[0] < 2.0 * heavy[0] && light[1] < 1.3 * heavy[1], "{light:?} {heavy:?}");
        }
    }
}

#[test]
fn a_bed_that_is_shaken_under_a_heavy_lid_has_its_true_mass() {
    let (rate, mut setup) = (std::f64::consts::TAU * 10.0, Setup::rigid(0.002));
    let still = || Signal::from(0.0);
    let shake = [still(), still(), Signal::sine(0.5 * G / rate, 10.0, 0.0, 0.0)];
    let bin = setup.bed(DVec3::new(0.08, 0.08, 0.1), |bin| bin.driven(shake, [still(), still(), still()]));
    setup.add("lid", cuboid(0.0798, 0.0798, 0.02), 0.11 * Z, |lid| lid.with_mass(60.0));
    let mut world = setup.build();
    run(&mut world, 300);
    let (mut mean, mut swing) = (0.0, 0.0);
    for _ in 0..200 {
        let phase = rate * world.time();
        let load = -force_over(&mut world, bin, 1).z / 200.0;
        (mean, swing) = (mean + load, swing + 2.0 * load * phase.cos());
    }
    assert_near(mean, weight(&world), 0.01);
    assert_near(swing, 0.5 * weight(&world), 0.03);
}

#[test]
fn a_bed_carries_a_lid_of_a_hundred_thousand_grains_mass() {
    let mut setup = Setup::rigid(0.002);
    let bin = setup.bed(DVec3::splat(0.06), Body::fixed);
    setup.add("lid", cuboid(0.0598, 0.0598, 0.02), 0.07 * Z, |lid| lid.with_mass(130.0));
    setup.everywhere(|mut world| {
        assert!(run(&mut world, 60).iter().all(|report| report.pinched_bodies() == 0));
        // The bed is still being pressed together.
        let momentum = |world: &World| world.states().map(|it| it.mass() * it.velocity().z).sum::<f64>();
        let (before, load) = (momentum(&world), -force_over(&mut world, bin, 20).z);
        assert_near(load - (momentum(&world) - before) / 0.04, weight(&world), 0.02);
        assert!(world.max_overlap() < 0.02);
    });
}
