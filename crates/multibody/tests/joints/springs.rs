//! Springs. The rule that weights three instants 1 : 2 : 1 lengthens a period by (ωh)² / 12.

use super::*;

fn on_a_spring(step: f64, spring: impl FnOnce(Spring) -> Spring, stiffness: f64) -> Run {
    let spring = spring(Spring::linear(["world", "ball"], [O, X], stiffness).named("spring"));
    Rig::weightless(step).ball("ball", 2.0, X, plain).spring(spring).start()
}

#[test]
fn an_undamped_spring_keeps_its_period_and_its_energy() {
    let mut run = on_a_spring(0.002, |it| it.with_rest(0.9), 200.0);
    assert_near(run.period(20.0, |run| run.body("ball").position().x - 0.9), TAU / 10.0, 0.02 * 0.02 / 11.0);
    // The swing loses 3 (ωh)⁶ / 32 a step, and its peak is sampled to (ωh)² / 8.
    assert_near(run.worst(21.0, |run| run.body("ball").position().x - 0.9), 0.1, 1e-4);
}

/// The damper takes the speed half a step late, which adds the share ζωh to the mass.
#[test]
fn a_damped_spring_decays_by_its_logarithmic_decrement() {
    let mut run = on_a_spring(0.0005, |it| it.with_rest(0.9).with_damping(4.0), 200.0);
    let period = TAU / 99f64.sqrt();
    let peaks = [0.5, 1.5, 2.5]
        .map(|it| run.worst(it * period, |run| (run.body("ball").position().x - 0.9).max(0.0)));
    assert_near(peaks[2] / peaks[1], (-period).exp(), 1e-3);
}

#[test]
fn any_stiffness_is_stable_and_sags_as_it_should() {
    for stiffness in [1e6, 1e8, 1e12] {
        let spring = Spring::linear(["world", "ball"], [O, -Z], stiffness).named("spring");
        let mut run =
            Rig::new(0.005).ball("ball", 2.0, -Z, |it| it.with_velocity(-Z)).spring(spring).run(1.0);
        // A length of 1 m is rounded to 2e-16 m.
        assert_near(run.joint("spring").position(), 2.0 * G / stiffness, 1e-4);
        run.reaction("spring");
        run.until(1.1);
        assert_near(run.reaction("spring").effort(), -2.0 * G, 1e-6);
    }
}

#[test]
fn a_very_stiff_spring_swings_as_a_rod() {
    let spring = Spring::linear(["world", "ball"], [O, X], 1e12);
    let mut run = Rig::new(0.002).ball("ball", 2.0, X, plain).spring(spring).start();
    assert_near(run.period(6.0, |run| run.body("ball").position().x), 1.180_340_6 * TAU / G.sqrt(), 2e-5);
    assert_small(run.worst(8.0, |run| run.body("ball").position().length() - 1.0), SHUT);
}

#[test]
fn a_torsion_spring_unwinds_over_whole_turns() {
    let hinge = || Joint::revolute("hinge", ["world", "ball"], O, Y);
    let [mut own, mut separate] = [0; 2].map(|_| Rig::new(0.002));
    own.ball("ball", 2.0, O, plain).join(hinge().with_coordinate(free().with_stiffness(0.2).with_rest(20.0)));
    separate
        .ball("ball", 2.0, O, plain)
        .join(hinge())
        .spring(Spring::torsion(["world", "ball"], Y, 0.2).with_rest(20.0));
    for mut run in [own.start(), separate.start()] {
        assert_near(run.period(4.0, |run| run.joint("hinge").position() - 20.0), TAU / 5.0, 1e-5);
        assert_near(run.worst(6.0, |run| run.joint("hinge").position()), 40.0, 1e-4);
    }
}

#[test]
fn a_sprung_socket_swings_about_any_axis() {
    let axis = DVec3::new(2.0, -1.0, 2.0) / 3.0;
    let socket =
        Joint::spherical("socket", ["world", "ball"], O, Z).with_coordinate(free().with_stiffness(0.2));
    let mut run =
        Rig::new(0.002).ball("ball", 2.0, O, |it| it.with_angular_velocity(10.0 * axis)).join(socket).start();
    assert_near(run.period(4.0, |run| run.body("ball").angular_velocity().dot(axis)), TAU / 5.0, 1e-5);
}

#[test]
fn a_spring_of_no_length_is_harmonic_in_every_direction() {
    for (start, across) in [(X, 0.0), (X, 5.0), (O, 5.0)] {
        let spring = Spring::linear(["world", "ball"], [O, start], 200.0).with_rest(0.0);
        let mut run = Rig::weightless(0.001)
            .ball("ball", 2.0, start, |it| it.with_velocity(across * Y))
            .spring(spring)
            .start();
        let error = |run: &mut Run| {
            let phase = 10.0 * run.world.time();
            run.body("ball")
                .position()
                .distance(start * (phase + 0.005).cos() + 0.1 * across * phase.sin() * Y)
        };
        // Twenty radians of phase, each off by (ωh)² / 12 at most.
        assert_small(run.worst(2.0, error), 3e-4);
    }
}

/// A string under the tension T sags under n beads' weight w, a apart, by w a (n + 1)² / 8 T. A bead's
/// sideways ringing takes 10 rad in a step. What keeps that stable may slow it, but must not let it flap.
#[test]
fn a_taut_string_of_light_beads_stays_straight() {
    let (mut rig, tension) = (Rig::new(0.005), 1000.0);
    let name = |bead: u32| if bead.is_multiple_of(10) { "world".into() } else { format!("bead {bead}") };
    (1..10).for_each(|bead| _ = rig.ball(&name(bead), 1e-3, f64::from(bead) * X, plain));
    for bead in 0..10 {
        let spring =
            Spring::linear([&name(bead), &name(bead + 1)], [bead, bead + 1].map(|it| f64::from(it) * X), 1e4);
        rig.spring(spring.with_rest(0.9));
    }
    let (mut run, sag) = (rig.start(), 1e-3 * G * 100.0 / (8.0 * tension));
    // The first step falls freely, by two sags.
    assert_small(run.worst(10.0, |run| run.body("bead 5").position().z), 20.0 * sag);
    assert_near(run.body("bead 5").position().z, -sag, 1e-3);
}
