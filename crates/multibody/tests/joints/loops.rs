//! Closed loops, whose rows are redundant, and loops that cannot move as they are told.

use conestep_multibody::{StepError, Subject};

use super::*;

/// Three bars between four hinges, of which the first and the last are on the ground.
fn four_bar(step: f64, hinges: [(DVec3, DVec3); 4], crank: Coordinate) -> Rig {
    let (mut rig, names) = (Rig::new(step), ["world", "crank", "coupler", "rocker", "world"]);
    (0..3).for_each(|bar| _ = rig.bar(names[bar + 1], 1.0, [hinges[bar].0, hinges[bar + 1].0]));
    for (place, (name, (at, axis))) in ["a", "b", "c", "d"].into_iter().zip(hinges).enumerate() {
        let hinge = Joint::revolute(name, [names[place], names[place + 1]], at, axis);
        rig.join(if place == 0 { hinge.with_coordinate(crank.clone()) } else { hinge });
    }
    rig
}

/// With a quarter turn in a whole number of steps, some steps start at the very dead point.
#[test]
fn a_parallelogram_passes_its_dead_points() {
    for (step, speed) in [(0.002, 3.0), (0.005, 10.0), (0.002, PI), (0.01, TAU)] {
        let corners = [O, 0.5 * Z, X + 0.5 * Z, X].map(|at| (at, Y));
        let mut run = four_bar(step, corners, free().with_motor(Motor::speed(speed))).start();
        // There the rows say nothing of the coupler's tilt, which is left to itself for a step. Near there a gap g
        // allows a tilt of √g.
        let allowed = (speed * speed + G) * step * step + SHUT.sqrt();
        assert_small(run.worst(4.0, |run| (run.body("coupler").rotation() * X).z), allowed);
        assert_small(run.widest_gap, allowed * speed * step);
    }
}

#[test]
fn a_free_parallelogram_keeps_its_energy_through_its_dead_points() {
    let crank = DVec3::new(0.1, 0.0, 0.5);
    let mut run = four_bar(0.002, [O, crank, X + crank, X].map(|at| (at, Y)), free()).start();
    let energy = run.energy();
    assert_small(run.worst(10.0, |run| run.energy() - energy) / (2.0 * G), 0.02 * 0.02);
    assert_small(run.widest_gap, 1e-6);
}

/// Bennett's four skew hinges move only because each is square to the two sides of a symmetric quadrilateral.
/// Opposite hinges then turn alike.
#[test]
fn a_bennett_linkage_turns_all_the_way_round() {
    let half = [DVec3::new(0.7, 0.0, 0.15), DVec3::new(0.2, 0.5, -0.15)];
    let corner =
        |place: usize| half[place % 2] * if place % 4 < 2 { DVec3::ONE } else { DVec3::new(-1.0, -1.0, 1.0) };
    let hinges =
        [4, 5, 6, 7].map(|it| (corner(it), (corner(it) - corner(it - 1)).cross(corner(it + 1) - corner(it))));
    let mut run = four_bar(0.002, hinges, free().with_motor(Motor::speed(2.0))).start();
    assert_small(run.worst(7.0, |run| run.joint("a").position() - run.joint("c").position()), 1e-5);
    assert_near(run.joint("b").position().abs(), 2.0 * TAU, 0.3);
    assert_small(run.widest_gap, SHUT);
}

#[test]
fn a_door_swings_freely_on_two_hinges_that_share_its_weight() {
    let mut rig = Rig::new(0.005);
    let swinging = |it: Body| it.with_velocity(Y).with_angular_velocity(2.0 * Z);
    rig.block("door", (20.0, DVec3::new(1.0, 0.04, 2.0)), Pose::new(0.5 * X, DQuat::IDENTITY), swinging);
    rig.join(Joint::revolute("upper", ["world", "door"], 0.8 * Z, Z));
    let mut run = rig.join(Joint::revolute("lower", ["world", "door"], -0.8 * Z, Z)).run(5.0);
    assert_near(run.joint("upper").position(), 10.0, 0.01 * 0.01);
    for name in ["upper", "lower"] {
        assert_near(run.reaction(name).wrench().force().z, 10.0 * G, 1e-6);
    }
    assert_small(run.widest_gap, SHUT);
}

/// A door whose hinges are square to each other cannot turn. It carries a handle that can.
fn jammed(motor: Motor) -> Rig {
    let mut rig = Rig::new(0.002);
    rig.bar("door", 1.0, [O, X]).ball("handle", 1.0, X, plain);
    rig.join(Joint::revolute("spindle", ["door", "handle"], X, Y).with_motor(Motor::speed(1.0)));
    rig.join(Joint::revolute("driven", ["world", "door"], O, Z).with_motor(motor));
    rig.join(Joint::revolute("skew", ["world", "door"], O, X));
    rig
}

#[test]
fn a_contradiction_at_the_start_is_refused_by_name() {
    let error = jammed(Motor::speed(1.0)).builder.build().unwrap_err();
    assert!(matches!(error.subject(), Subject::Joint(_)));
    assert!(error.cause().contains("joints \"driven\", \"skew\" contradict"), "{error}");
}

#[test]
fn a_contradiction_that_comes_later_ends_the_run_by_name() {
    let later = |value: f64| Signal::table(vec![[0.1, 0.0], [0.2, value]]);
    for motor in [Motor::speed(later(1.0)), Motor::position(later(0.1)), Motor::speed(later(0.01))] {
        let mut run = jammed(motor.clone()).run(0.1);
        let error = (0..1000).find_map(|_| run.world.step().err());
        assert!(
            matches!(&error, Some(StepError::Contradiction { joints, .. }) if joints == &["driven", "skew"]),
            "{motor:?}: {error:?}"
        );
    }
}

#[test]
fn a_rocker_that_is_driven_past_its_reach_is_a_contradiction() {
    let corners = [O, Z, X + 0.3 * Z, X].map(|at| (at, Y));
    let mut run = four_bar(0.002, corners, free().with_motor(Motor::speed(-1.0))).start();
    let error = (0..1000).find_map(|_| run.world.step().err());
    assert!(
        matches!(&error, Some(StepError::Contradiction { joints, .. }) if joints.len() == 4),
        "{error:?}"
    );
}

#[test]
fn a_motor_with_a_limit_only_stalls() {
    let mut run = jammed(Motor::speed(1.0).with_max_effort(30.0)).run(0.5);
    assert_near(run.reaction("driven").effort(), 30.0, 1e-9);
    assert_small(run.joint("driven").position(), SHUT);

    let corners = [O, Z, X + 0.3 * Z, X].map(|at| (at, Y));
    let run = four_bar(0.002, corners, free().with_motor(Motor::speed(-1.0).with_max_effort(30.0))).run(2.0);
    assert_small(run.widest_gap, 1e-3);
}
