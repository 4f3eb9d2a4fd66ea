//! Bad joints, springs and motors.

use conestep_multibody::Subject;

use super::*;

const ENDS: [&str; 2] = ["world", "ball"];

fn bench() -> Rig {
    let mut rig = Rig::new(0.002);
    rig.add("post", Shape::sphere(0.1).unwrap(), Body::fixed)
        .ball("ball", 1.0, X, plain)
        .ball("other", 1.0, Y, plain);
    rig.join(Joint::revolute("first", ENDS, X, Z)).join(Joint::revolute("second", ["world", "other"], Y, Z));
    rig.join(Joint::spherical("socket", ENDS, X, Z));
    rig
}

#[test]
fn bad_joints_are_refused_by_name_and_key() {
    let hinge = |bodies| Joint::revolute("bad", bodies, O, Z);
    let along = |coordinate| hinge(ENDS).with_coordinate(coordinate);
    let gear = |other, factor| Joint::gear("bad", &[("first", 1.0), (other, factor)]);
    let cases = [
        (hinge(["world", "nobody"]), "bodies"),
        (hinge(["ball", "ball"]), "bodies"),
        (hinge(["world", "post"]), "bodies"),
        (Joint::revolute("first", ENDS, O, Z), "name"),
        (Joint::revolute("bad", ENDS, DVec3::NAN, Z), "anchor"),
        (Joint::revolute("bad", ENDS, O, O), "axis"),
        (Joint::universal("bad", ENDS, O, [X, X + Y]), "axes"),
        (Joint::distance("bad", ENDS, [X, X]), "anchors"),
        (Joint::screw("bad", ENDS, O, Z, 0.0), "pitch"),
        (Joint::fixed("bad", ENDS, O).with_motor(Motor::speed(1.0)), "type"),
        (Joint::spherical("bad", ENDS, O, Z).with_motor(Motor::speed(1.0)), "motor"),
        (along(free().with_limits(1.0, 2.0)), "limits"),
        (along(free().with_limits(f64::NAN, 2.0)), "limits"),
        (along(free().with_damping(-1.0)), "damping"),
        (along(free().with_friction(-1.0)), "friction"),
        (along(free().with_stiffness(f64::INFINITY)), "stiffness"),
        (along(free().with_rest(1.0)), "rest"),
        (along(free().starting_at(f64::NAN)), "start"),
        (hinge(ENDS).with_second_coordinate(free().with_damping(1.0)), "second"),
        (hinge(ENDS).with_motor(Motor::position(f64::NAN)), "motor"),
        (hinge(ENDS).with_motor(Motor::speed(1.0).with_max_effort(-1.0)), "motor"),
        (hinge(ENDS).with_path(steady(DVec3::NAN)), "path"),
        (hinge(ENDS).with_breaking_force(0.0), "breaking_force"),
        (hinge(ENDS).with_breaking_torque(f64::NAN), "breaking_torque"),
        (hinge(ENDS).closing_at(-1.0), "from"),
        (hinge(ENDS).closing_at(2.0).until(1.0), "until"),
        (Joint::gear("bad", &[("first", 1.0)]), "joints"),
        (gear("nothing", 1.0), "joints"),
        (gear("first", 1.0), "joints"),
        (gear("socket", 1.0), "joints"),
        (gear("second", 0.0), "factors"),
    ];
    for (joint, key) in cases {
        let subject = Subject::Joint(joint.name().into());
        let error = bench().builder.add_joint(joint).unwrap_err();
        assert_eq!((error.subject(), error.key()), (&subject, key));
    }
}

#[test]
fn bad_springs_are_refused_by_key() {
    let spring = |stiffness| Spring::linear(ENDS, [O, X], stiffness);
    let cases = [
        (spring(-1.0), "stiffness"),
        (spring(1.0).with_damping(f64::NAN), "damping"),
        (spring(1.0).with_rest(-1.0), "rest_length"),
        (Spring::torsion(ENDS, O, 1.0), "axis"),
    ];
    for (spring, key) in cases {
        assert_eq!(bench().builder.add_spring(spring).unwrap_err().key(), key);
    }
}

#[test]
fn a_bad_motor_is_refused_while_running_and_changes_nothing() {
    let spring = Spring::linear(ENDS, [O, X], 1.0).named("spring");
    let mut run = bench().spring(spring).run(0.01);
    let [first, socket, spring] = ["first", "socket", "spring"].map(|name| run.world.joint(name).unwrap());
    assert!(run.world.set_motor(first, Motor::speed(f64::INFINITY)).is_err());
    assert!(run.world.set_motor(socket, Motor::speed(1.0)).is_err());
    assert!(run.world.set_motor(spring, Motor::speed(1.0)).is_err());
    assert!(run.world.set_second_coordinate(first, free().with_damping(1.0)).is_err());
    assert!(run.world.joints().all(|(_, joint)| joint.coordinate().motor().is_none()));

    let mut empty = Rig::new(0.002).start().world;
    assert!(empty.set_motor(first, Motor::speed(1.0)).is_err());
    assert!(empty.joint_state(first).is_none() && empty.take_joint_reaction(first).is_none());
}
