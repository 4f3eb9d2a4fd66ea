//! Gears, racks, differentials and backlash. Their rows are linear, so only rounding is left.

use super::*;

/// Wheels of 0.004 and 0.012 kg·m² on axles of their own.
fn wheels() -> Rig {
    let mut rig = Rig::new(0.002);
    rig.ball("small", 1.0, O, plain).join(Joint::revolute("first", ["world", "small"], O, Y));
    rig.ball("large", 3.0, X, plain).join(Joint::revolute("second", ["world", "large"], X, Z));
    rig
}

#[test]
fn a_gear_reflects_inertia_by_the_square_of_its_ratio() {
    let gear = Joint::gear("mesh", &[("first", 1.0), ("second", 2.0)]);
    let mut run = wheels().join(gear).load("small", O, 0.7 * Y).run(1.0);
    assert_near(run.joint("first").speed(), 100.0, SINGLE);
    assert_near(run.joint("second").position(), -0.5 * run.joint("first").position(), SINGLE);
    assert_near(run.reaction("mesh").effort(), -0.3, SINGLE);
}

#[test]
fn a_falling_rack_spins_its_pinion() {
    let mut rig = wheels();
    rig.ball("rack", 2.0, -X, plain).join(Joint::prismatic("guide", ["world", "rack"], -X, Z));
    let run = rig.join(Joint::gear("mesh", &[("first", 0.05), ("guide", -1.0)])).run(1.0);
    assert_near(run.joint("guide").speed(), -G * 2.0 / (2.0 + 0.004 / 0.0025), SINGLE);
}

#[test]
fn a_differential_gives_both_wheels_the_same_torque() {
    let gear = Joint::gear("axle", &[("first", 0.5), ("second", 0.5)]).with_motor(Motor::speed(4.0));
    let mut run = wheels().join(gear).run(1.0);
    assert_near(run.joint("first").speed(), 6.0, SINGLE);
    assert_near(run.joint("second").speed(), 2.0, SINGLE);
    assert_near(run.reaction("axle").effort(), 2.0 * 0.004 * 6.0, SINGLE);
}

#[test]
fn backlash_is_taken_up_before_the_second_wheel_turns() {
    let gear = Joint::gear("mesh", &[("first", 1.0), ("second", -1.0)]);
    let mut run = wheels()
        .join(gear.with_coordinate(free().with_limits(-0.1, 0.1)))
        .load("small", O, 0.016 * Y)
        .run(0.2);
    assert_eq!(run.joint("second").position(), 0.0);
    run.until(1.0);
    assert_small(run.joint("mesh").position() - 0.1, SHUT);
    assert_near(run.joint("second").speed(), 1.0, 1e-6);
}

#[test]
fn a_gear_on_a_free_carrier_keeps_angular_momentum() {
    let mut rig = Rig::weightless(0.002);
    rig.bar("carrier", 2.0, [-X, X]).ball("small", 1.0, -X, plain).ball("large", 3.0, X, plain);
    rig.join(Joint::revolute("first", ["carrier", "small"], -X, Z).with_motor(Motor::speed(50.0)));
    rig.join(Joint::revolute("second", ["carrier", "large"], X, Y));
    let mut run = rig.join(Joint::gear("mesh", &[("first", 1.0), ("second", 2.0)])).start();
    // Equal and opposite impulses act at most a gap apart, against the wheels' 0.4 N·m·s.
    assert_small(run.worst(2.0, |run| run.angular_momentum().length()), 1e-7);
    assert_near(run.joint("second").position(), -50.0, 1e-6);
}
