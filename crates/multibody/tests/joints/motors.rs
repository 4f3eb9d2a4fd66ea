//! Motors by position, speed and effort.

use super::*;

/// A wheel of 1 kg·m².
fn wheel(step: f64, coordinate: Coordinate) -> Rig {
    let mut rig = Rig::new(step);
    rig.ball("wheel", 250.0, O, plain);
    rig.join(Joint::revolute("axle", ["world", "wheel"], O, Y).with_coordinate(coordinate));
    rig
}

fn driven(motor: Motor) -> Rig {
    wheel(0.002, free().with_motor(motor))
}

#[test]
fn an_effort_is_applied_up_to_its_limit() {
    let ramp = || Motor::effort(Signal::table(vec![[0.0, 0.0], [1.0, 4.0]]));
    assert_near(driven(ramp()).run(1.0).joint("axle").speed(), 2.0, SINGLE);
    assert_near(driven(ramp().with_max_effort(2.0)).run(1.0).joint("axle").speed(), 1.5, SINGLE);
}

#[test]
fn a_speed_motor_gains_at_its_limit_and_then_carries_the_load() {
    let mut run = driven(Motor::speed(3.0).with_max_effort(5.0)).load("wheel", O, -2.0 * Y).run(0.5);
    assert_near(run.joint("axle").speed(), 1.5, SINGLE);
    assert_near(run.reaction("axle").effort(), 5.0, 1e-9);
    run.until(1.1);
    run.reaction("axle");
    assert_small(run.worst(2.0, |run| run.joint("axle").speed() - 3.0), 1e-8);
    assert_near(run.reaction("axle").effort(), 2.0, 1e-8);
}

/// The same wheel, whose motors turn it at 2 rad/s at most.
fn governed(motor: Motor) -> Rig {
    let mut rig = Rig::new(0.002);
    rig.ball("wheel", 250.0, O, plain);
    rig.join(Joint::revolute("axle", ["world", "wheel"], O, Y).with_motor(motor).with_max_speed(2.0));
    rig
}

#[test]
fn no_motor_drives_a_joint_past_its_greatest_speed() {
    for sign in [1.0, -1.0] {
        for motor in [Motor::speed(sign * 9.0), Motor::position(sign * 50.0), Motor::effort(sign * 9.0)] {
            // It gains 4 rad/s² against its load, and then only carries that.
            let mut run = governed(motor.with_max_effort(5.0)).load("wheel", O, -sign * Y).run(0.25);
            assert_near(run.joint("axle").speed(), sign, SINGLE);
            run.until(0.6);
            run.reaction("axle");
            assert_small(run.worst(1.0, |run| run.joint("axle").speed() - sign * 2.0), 1e-8);
            assert_near(run.reaction("axle").effort(), sign, 1e-6);
        }
    }
}

#[test]
fn an_effort_at_the_greatest_speed_neither_brakes_nor_counts_as_stalled() {
    // Both give 4 rad/s² for half a second, and then the load alone 1 rad/s².
    assert_near(governed(Motor::effort(3.0)).load("wheel", O, Y).run(1.5).joint("axle").speed(), 3.0, SINGLE);
    let mut held = governed(Motor::effort(3.0)).load("wheel", O, -3.0 * Y).run(1.0);
    assert_small(held.joint("axle").speed(), 1e-6);
    assert_eq!(held.world.take_warnings(), []);
}

#[test]
fn a_position_motor_brakes_in_time_after_cruising_at_its_greatest_speed() {
    // It takes 0.4 s to reach that speed and 0.8 s to stop, and so cruises for 4.4 s.
    let mut run = governed(Motor::position(10.0).with_max_effort(5.0)).start();
    assert_small(run.watch(5.7, |run| run.joint("axle").position())[1] - 10.0, 1e-4);
    assert_small(run.joint("axle").position() - 10.0, 1e-4);
}

#[test]
fn a_brake_stops_a_wheel_and_holds_what_it_can() {
    let lever = Signal::table(vec![[1.0, 0.0], [1.0, 3.0]]);
    let brakes =
        [free().with_motor(Motor::speed(0.0).with_max_effort(lever.clone())), free().with_friction(lever)];
    for brake in brakes {
        let mut run = wheel(0.002, brake).load("wheel", O, Y).run(1.25);
        assert_near(run.joint("axle").speed(), 0.5, SINGLE);
        run.until(1.6);
        assert_small(run.worst(3.0, |run| run.joint("axle").speed()), 1e-9);
    }
}

#[test]
fn a_position_motor_follows_its_signal() {
    for most in [None, Some(1e4)] {
        let motor = Motor::position(Signal::sine(2.0, 1.0, 2.0, -0.5 * PI));
        let mut run = driven(most.into_iter().fold(motor, Motor::with_max_effort)).start();
        let lag = |run: &mut Run| run.joint("axle").position() - 2.0 + 2.0 * (TAU * run.world.time()).cos();
        assert_small(run.worst(2.0, lag), SHUT);
    }
}

#[test]
fn a_jump_of_the_goal_is_followed_and_not_overshot() {
    let mut rig = Rig::new(0.002);
    let hinge = Joint::revolute("hinge", ["world", "arm"], O, Y).with_motor(Motor::position(20.0));
    let mut run = rig.bar("arm", 1.0, [O, X]).join(hinge).start();
    assert_small(run.watch(0.2, |run| run.joint("hinge").position())[1] - 20.0, SHUT);
    assert_small(run.joint("hinge").position() - 20.0, SHUT);
}

/// The quickest way there takes 2 √(distance / acceleration). A load that helps it on leaves less to brake with.
#[test]
fn a_position_motor_at_its_limit_reaches_a_far_goal_without_ringing() {
    for (goal, load) in [(10.0, 0.0), (-0.1, 0.0), (10.0, -5.0), (10.0, 3.0)] {
        let quickest = 2.0 * (f64::abs(goal) / (10.0 - f64::abs(load))).sqrt();
        let mut run = driven(Motor::position(goal).with_max_effort(10.0)).load("wheel", O, load * Y).start();
        let farthest = run.watch(2.0 * quickest, |run| run.joint("axle").position() / goal)[1];
        assert_small(farthest - 1.0, SHUT);
        assert_small(run.worst(3.0 * quickest, |run| run.joint("axle").position() - goal), SHUT);
    }
}

#[test]
fn a_position_motor_that_is_knocked_off_its_goal_comes_back() {
    let mut rig = Rig::new(0.002);
    rig.ball("wheel", 250.0, O, |it| it.with_angular_velocity(10.0 * Y));
    let motor = Motor::position(0.0).with_max_effort(10.0);
    let mut run = rig.join(Joint::revolute("axle", ["world", "wheel"], O, Y).with_motor(motor)).start();
    let [least, greatest] = run.watch(4.0, |run| run.joint("axle").position());
    assert_near(greatest, 5.0 - 0.01, SINGLE);
    assert_small(least, SHUT);
    assert_small(run.joint("axle").position(), SHUT);
}

#[test]
fn motors_stop_at_the_limits_and_leave_them_again() {
    let back = |first: f64| Signal::table(vec![[2.0, first], [2.0, -first]]);
    for goal in [Motor::speed(back(2.0)), Motor::position(back(3.0)), Motor::effort(back(20.0))] {
        for motor in [goal.clone(), goal.with_max_effort(20.0)] {
            let mut run = wheel(0.002, free().with_limits(-0.5, 1.0).with_motor(motor.clone())).start();
            let farthest = run.watch(1.9, |run| run.joint("axle").position())[1];
            assert!((farthest - 1.0).abs() < SHUT && run.joint("axle").speed().abs() < 1e-6, "{motor:?}");
            assert_small(run.watch(4.0, |run| run.joint("axle").position())[0] + 0.5, SHUT);
        }
    }
}

#[test]
fn a_stalled_motor_gives_its_whole_effort() {
    let motor = Motor::speed(0.01).with_max_effort(5e4);
    let mut run = wheel(0.002, free().with_limits(-1.0, 0.0).with_motor(motor)).run(0.1);
    run.reaction("axle");
    assert_small(run.worst(0.2, |run| run.joint("axle").position()), SHUT);
    assert_near(run.reaction("axle").effort(), 5e4, 1e-9);
}

/// The controller is a spring of 100 N·m/rad. The scheme's error in the period is (ωh)² / 24.
#[test]
fn a_controller_sets_motors_between_steps() {
    let mut run = wheel(0.002, free().starting_at(1.0)).start();
    let axle = run.world.joint("axle").unwrap();
    let control = |run: &mut Run| {
        let angle = run.joint("axle").position();
        run.world.set_motor(axle, Motor::effort(-100.0 * angle)).unwrap();
        angle - (10.0 * (run.world.time() - 0.001)).cos()
    };
    assert_small(run.worst(1.0, control), 10.0 * 0.02 * 0.02 / 24.0 + 1e-4);
    let speed = run.joint("axle").speed();
    run.world.set_coordinate(axle, free()).unwrap();
    run.until(1.5);
    assert_near(run.joint("axle").speed(), speed, 1e-9);
}

#[test]
fn limits_that_are_set_past_a_body_do_not_throw_it() {
    let mut run = driven(Motor::position(1.0)).run(0.1);
    let axle = run.world.joint("axle").unwrap();
    run.world.set_coordinate(axle, free().with_limits(-5.0, 0.5)).unwrap();
    assert_small(run.worst(0.2, |run| run.body("wheel").angular_velocity().y), 1e-6);
    assert_small(run.joint("axle").position() - 0.5, SHUT);
}
