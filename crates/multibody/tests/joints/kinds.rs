//! Each kind leaves the motions that it should, and says what it exerts. Where the rows are linear in the motion,
//! only the solve's 1e-9 is left; a turn adds the 1e-7 rad to which a step is shut.

use super::*;

#[test]
fn each_kind_lets_a_load_move_only_what_is_free() {
    let (axis, force, torque) =
        (DVec3::new(2.0, -1.0, 2.0) / 3.0, DVec3::new(1.0, 3.0, 2.0), DVec3::new(0.03, 0.01, 0.02));
    let (ends, at) = (["world", "ball"], DVec3::new(1.0, 2.0, 3.0));
    let [slides, turns] = [force, torque].map(|load| load.project_onto(axis));
    let cases = [
        (Joint::fixed("joint", ends, at), O, O),
        (Joint::spherical("joint", ends, at, axis), O, torque),
        (Joint::revolute("joint", ends, at, axis), O, turns),
        (Joint::prismatic("joint", ends, at, axis), slides, O),
        (Joint::cylindrical("joint", ends, at, axis), slides, turns),
        (Joint::planar("joint", ends, at, axis), force - slides, turns),
    ];
    for (joint, moving, turning) in cases {
        let mut run = Rig::weightless(0.002)
            .ball("ball", 2.0, at, plain)
            .load("ball", force, torque)
            .join(joint)
            .run(2.0);
        let (ball, wrench) = (run.body("ball"), run.reaction("joint").wrench());
        assert_small(ball.velocity().distance(moving), 1e-9);
        assert_small(ball.angular_velocity().distance(turning * 250.0), 10.0 * SINGLE);
        assert_small(wrench.force().distance(moving - force), 1e-9);
        assert_small(wrench.torque().distance(turning - torque), 1e-9);
        assert_small(run.widest_gap, 0.1 * SHUT);
    }
}

#[test]
fn coordinates_count_whole_turns_from_their_start() {
    let joint = Joint::cylindrical("shaft", ["ball", "world"], O, Y).with_coordinate(free().starting_at(5.0));
    let moving = |body: Body| body.with_velocity(2.0 * Y).with_angular_velocity(100.0 * Y);
    let shaft = Rig::new(0.01).ball("ball", 1.0, O, moving).join(joint).run(1.0).joint("shaft");
    assert_near(shaft.position(), -95.0, 1e-9);
    assert_near(shaft.speed(), -100.0, 1e-9);
    assert_near(shaft.second_position().unwrap(), -2.0, 1e-9);
    assert_near(shaft.second_speed().unwrap(), -2.0, 1e-9);
}

#[test]
fn a_cantilever_passes_its_weight_and_moment_to_the_wall() {
    let mut rig = Rig::new(0.005);
    rig.bar("inner", 3.0, [O, X]).bar("outer", 1.0, [X, 3.0 * X]);
    rig.join(Joint::fixed("root", ["world", "inner"], O)).join(Joint::fixed("splice", ["outer", "inner"], X));
    let mut run = rig.run(1.0);
    for (name, force, torque) in [("root", 4.0 * G * Z, -3.5 * G * Y), ("splice", -G * Z, G * Y)] {
        let wrench = run.reaction(name).wrench();
        assert_small(wrench.force().distance(force) + wrench.torque().distance(torque), 1e-9 * G);
    }
    assert_eq!(run.reaction("root").wrench().force(), O);
}

/// From the level, the period is 2 K(½) / π = 1.18034 of that of small swings. The scheme's error is (ωh)² / 24.
#[test]
fn a_hinged_bar_and_a_bob_on_a_rod_have_their_periods() {
    let mut hinged = Rig::new(0.002);
    hinged.bar("bob", 2.0, [O, X]).join(Joint::revolute("joint", ["world", "bob"], O, Y));
    let mut rod = Rig::new(0.002);
    rod.ball("bob", 2.0, X, plain).join(Joint::distance("joint", ["world", "bob"], [O, X]));
    for (mut rig, length) in [(hinged, 2.0 * (0.25 + 1.01 / 12.0)), (rod, 1.0)] {
        let mut run = rig.start();
        let period = run.period(6.0, |run| run.body("bob").position().x);
        assert_near(period, 1.180_340_6 * TAU * (length / G).sqrt(), 2e-5);
        assert_small(run.widest_gap, 0.5 * SHUT);
    }
}

#[test]
fn a_conical_pendulum_keeps_its_height_and_its_tension() {
    let (at, step) = (DVec3::new(0.6, 0.0, -0.8), 0.001);
    let rate = (G / 0.8).sqrt();
    let velocity = (at - DQuat::from_rotation_z(-rate * step) * at) / step;
    let mut rig = Rig::new(step);
    rig.ball("bob", 2.0, at, |it| it.with_velocity(velocity));
    let mut run = rig.join(Joint::distance("rod", ["world", "bob"], [O, at])).start();
    // The discrete circle's rate differs by (ωh)² / 24.
    assert_small(run.worst(3.0, |run| run.body("bob").position().z + 0.8), 1e-5);
    assert_near(run.reaction("rod").effort(), -2.0 * G / 0.8, 1e-5);
}

#[test]
fn a_nut_runs_down_a_screw_as_its_inertia_allows() {
    for pitch in [0.2, -0.05] {
        let screw = Joint::screw("screw", ["world", "nut"], O, Z, pitch);
        let run = Rig::new(0.002).ball("nut", 2.0, O, plain).join(screw).run(1.0);
        let speed = -G / (1.0 + 0.004 * (TAU / pitch).powi(2));
        assert_near(run.body("nut").velocity().z, speed, SINGLE);
        assert_near(run.joint("screw").position(), 0.501 * speed * TAU / pitch, SINGLE);
    }
}

/// Shafts at an angle β turn as tan φ₂ = tan φ₁ cos β, so their speeds' ratio swings from cos β to 1 / cos β.
#[test]
fn a_universal_joint_has_cardans_speed_ratio() {
    let (bent, cosine) = (DVec3::new(0.8, 0.6, 0.0), 0.8);
    let mut rig = Rig::new(0.001);
    rig.ball("input", 1.0, -X, plain).ball("output", 1.0, bent, plain);
    rig.join(Joint::revolute("drive", ["world", "input"], -X, X).with_motor(Motor::speed(5.0)));
    rig.join(Joint::revolute("bearing", ["world", "output"], bent, bent));
    let mut run = rig.join(Joint::universal("cross", ["input", "output"], O, [Z, Z.cross(bent)])).start();
    let [slowest, fastest] = run.watch(2.0, |run| {
        let [input, output] = ["drive", "bearing"].map(|name| run.joint(name).position());
        assert!((output.sin() * input.cos() - output.cos() * input.sin() * cosine).abs() < 3.0 * SHUT);
        run.joint("bearing").speed() / 5.0
    });
    // A step is shut to 1e-7 rad of the 5e-3 that it turns.
    assert_near(slowest, cosine, 1e-4);
    assert_near(fastest, 1.0 / cosine, 1e-4);
}

#[test]
fn a_universal_joint_is_driven_about_both_its_axes() {
    let joint = Joint::universal("gimbal", ["world", "ball"], O, [X, Y]).with_motor(Motor::speed(7.0));
    let joint = joint.with_second_coordinate(free().with_motor(Motor::speed(-4.0)));
    let run = Rig::new(0.002).ball("ball", 1.0, Z, plain).join(joint).run(1.0);
    // Speeds are shut to 1e-7 rad in each of 500 steps.
    assert_small(run.joint("gimbal").second_position().unwrap() + 4.0, 5e-5);
    let wanted = DQuat::from_rotation_x(7.0) * DQuat::from_rotation_y(-4.0) * Z;
    assert_small(run.body("ball").position().distance(wanted), 1e-4);
}

#[test]
fn a_rope_is_slack_and_then_holds() {
    let rope = Joint::distance("rope", ["world", "bob"], [O, -Z]);
    let rope = rope.with_coordinate(free().with_limits(f64::NEG_INFINITY, 0.5));
    let mut run = Rig::new(0.002).ball("bob", 2.0, -Z, plain).join(rope).run(0.3);
    assert_near(run.body("bob").velocity().z, -0.3 * G, 1e-12);
    assert_eq!(run.reaction("rope").effort(), 0.0);
    assert_small(run.watch(1.0, |run| run.joint("rope").position())[1] - 0.5, 0.1 * SHUT);
    assert_near(run.reaction("rope").effort() * 0.7, -2.0 * G, 1e-6);
}

#[test]
fn a_ram_raises_a_boom_by_the_law_of_cosines() {
    let ram = Joint::distance("ram", ["world", "boom"], [-Z, X]);
    let mut rig = Rig::new(0.002);
    rig.bar("boom", 10.0, [O, 2.0 * X]).join(Joint::revolute("pivot", ["world", "boom"], O, -Y));
    let travel = Signal::table(vec![[0.0, 0.0], [1.0, 3f64.sqrt() - 2f64.sqrt()]]);
    let mut run = rig.join(ram.with_motor(Motor::position(travel))).run(1.1);
    assert_near(run.joint("pivot").position(), PI / 6.0, 1e-6);
    run.reaction("ram");
    run.until(1.2);
    // By virtual work, the force is the weight times the ram's length over 1 m.
    assert_near(run.reaction("ram").effort(), 10.0 * G * 3f64.sqrt(), 1e-6);
}

#[test]
fn a_path_carries_a_body_along() {
    let path = [Signal::sine(0.5, 1.0, 3.0, 0.0), Signal::table(vec![[0.0, 1.0], [2.0, 3.0]]), 0.0.into()];
    let joint = Joint::fixed("crane", ["world", "ball"], O).with_path(path);
    let mut run = Rig::new(0.002).ball("ball", 2.0, -Z, plain).join(joint).start();
    let error = |run: &mut Run| {
        let (time, force) = (run.world.time(), run.reaction("crane").wrench().force());
        let wanted = 2.0 * G * Z - TAU * TAU * (TAU * (time - 0.002)).sin() * X;
        // A second difference is off by (ωh)² / 12 of 40 N.
        assert!(time < 0.003 || force.distance(wanted) < 1e-3, "{force} at {time}");
        run.body("ball").position().distance(DVec3::new(0.5 * (TAU * time).sin(), time, -1.0))
    };
    assert_small(run.worst(1.5, error), 0.1 * SHUT);
}

/// A bead on a turning spoke moves out as cosh ωt, with an error of (ωh)² ωt.
#[test]
fn a_driven_body_carries_its_joints() {
    let mut rig = Rig::new(0.001);
    rig.add("spoke", Shape::sphere(0.1).unwrap(), |it| it.driven(steady(Z), steady(2.0 * Z)));
    rig.ball("bead", 1.0, X, |it| it.with_velocity(DVec3::new(0.0, 2.0, 1.0)));
    let run = rig.join(Joint::prismatic("slide", ["spoke", "bead"], X, X)).run(1.0);
    // The first velocity is that of half a step before the start, when the bead's inward speed along the spoke
    // and the spoke's lag cancel.
    let wanted = DQuat::from_rotation_z(2.0) * X * 2f64.cosh() + Z;
    assert_small(run.body("bead").position().distance(wanted), 4e-5);
    assert_small(run.widest_gap, 0.1 * SHUT);
}
