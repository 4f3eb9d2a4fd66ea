//! Joints that close and let go, bodies that come and go, and joints among contacts.

use super::*;

#[test]
fn a_joint_closes_on_its_bodies_as_they_stand_and_lets_go_on_time() {
    let mut rig = Rig::weightless(0.002);
    rig.ball("target", 3.0, Y, plain).ball("catcher", 1.0, -X, |it| it.with_velocity(2.0 * X));
    let mut run =
        rig.join(Joint::fixed("grip", ["target", "catcher"], -X).closing_at(0.5).until(1.5)).start();
    let angular = run.angular_momentum();
    run.until(0.498);
    assert!(!run.joint("grip").is_closed());
    run.until(0.5);
    let stretch =
        |run: &mut Run| run.body("target").position().distance(run.body("catcher").position()) - 1.0;
    assert_small(run.worst(1.5, stretch), SHUT);
    assert_small(run.momentum().distance(2.0 * X) + run.angular_momentum().distance(angular), 1e-6);
    let velocity = run.body("catcher").velocity();
    run.until(2.0);
    assert_eq!(run.body("catcher").velocity(), velocity);
    assert!(!run.joint("grip").is_closed() && !run.joint("grip").is_broken());
    assert_eq!(run.world.take_warnings(), []);
}

#[test]
fn a_joint_waits_for_its_body_and_lets_go_when_one_leaves() {
    let mut rig = Rig::new(0.002);
    rig.ball("hook", 1.0, O, |it| it.until(1.0)).ball("load", 2.0, -Z, |it| it.arriving(0.5));
    rig.join(Joint::fixed("mount", ["world", "hook"], O));
    let mut run = rig.join(Joint::distance("rod", ["hook", "load"], [O, -Z])).run(0.5);
    assert_near(run.reaction("mount").wrench().force().z, G, 1e-9);
    run.until(1.0);
    assert_near(run.reaction("mount").wrench().force().z, 3.0 * G, 1e-9);
    run.until(1.5);
    assert_near(run.body("load").velocity().z, -0.5 * G, 1e-9);
    assert_eq!(run.reaction("mount").wrench().force(), O);
}

#[test]
fn a_gear_closes_where_its_wheels_have_got_to() {
    let mut rig = Rig::new(0.002);
    rig.ball("a", 1.0, O, |it| it.with_angular_velocity(8.0 * Y)).ball("b", 3.0, X, plain);
    rig.join(Joint::revolute("first", ["world", "a"], O, Y)).join(Joint::revolute(
        "second",
        ["world", "b"],
        X,
        Y,
    ));
    let run = rig.join(Joint::gear("clutch", &[("first", 1.0), ("second", -1.0)]).closing_at(1.0)).run(2.0);
    assert_near(run.joint("first").position(), 10.0, 1e-9);
    assert_near(run.joint("second").position(), 2.0, 1e-9);
}

#[test]
fn joined_bodies_collide_only_if_asked() {
    let slide = || Joint::prismatic("slide", ["post", "ball"], O, Z);
    for (joint, height) in [(slide(), 0.5 - 0.501 * G), (slide().colliding(), 0.2)] {
        let mut rig = Rig::new(0.002);
        rig.add("post", Shape::sphere(0.1).unwrap(), Body::fixed).ball("ball", 1.0, 0.5 * Z, plain);
        assert_near(rig.join(joint).run(1.0).body("ball").position().z, height, 1e-3);
    }
}

/// The bounce's gyroscopic and centripetal terms are of the order of the angle turned in a step, 0.003.
#[test]
fn a_pendulum_rebounds_from_a_wall_by_its_restitution() {
    for restitution in [0.5, 1.0] {
        let mut rig = Rig::with(WorldBuilder::new(0.001), restitution);
        let wall = Pose::new(-0.1 * X, DQuat::from_rotation_y(0.5 * PI));
        let start = DVec3::new(0.75f64.sqrt(), 0.0, -0.5);
        rig.add("wall", Shape::plane(), |it| it.fixed().with_pose(wall)).ball("bob", 2.0, start, plain);
        let mut run = rig.join(Joint::revolute("pivot", ["world", "bob"], O, Y)).run(0.6);
        let height = run.watch(1.3, |run| run.body("bob").position().z + 1.0)[1];
        assert_near(height, 0.5 * restitution * restitution, 0.003);
        assert_small(run.widest_gap, 0.1 * SHUT);
    }
}

#[test]
fn an_elastic_blow_on_a_dumbbell_keeps_energy_and_momenta() {
    let mut rig = Rig::with(WorldBuilder::new(0.001).with_gravity(O), 1.0);
    rig.ball("near", 1.0, O, plain).ball("far", 2.0, Y, plain).join(Joint::fixed("bar", ["near", "far"], O));
    let mut run = rig.ball("shot", 1.0, DVec3::new(-0.3, 0.1, 0.05), |it| it.with_velocity(2.0 * X)).start();
    let angular = run.angular_momentum();
    run.until(0.3);
    assert!(run.body("far").velocity().length() > 0.1);
    assert_near(run.energy(), 2.0, 0.003);
    // Contacts' impulses and levers are kept in single precision, and the blow of under 4 N·s acts across a gap
    // of up to a step's travel.
    assert_small(run.momentum().distance(2.0 * X), 1e-6);
    assert_small(run.angular_momentum().distance(angular), 4.0 * 0.002);
}
