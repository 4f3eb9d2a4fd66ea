//! Limits, damping and dry friction.

use super::*;

fn slider(coordinate: Coordinate, speed: f64) -> Rig {
    let mut rig = Rig::new(0.001);
    rig.ball("ball", 2.0, O, |it| it.with_velocity(speed * X));
    rig.join(Joint::prismatic("slide", ["world", "ball"], O, X).with_coordinate(coordinate));
    rig
}

fn socket(coordinate: Coordinate, spin: DVec3) -> Rig {
    let mut rig = Rig::new(0.001);
    rig.ball("ball", 2.0, O, |it| it.with_angular_velocity(spin));
    rig.join(Joint::spherical("socket", ["world", "ball"], O, Z).with_coordinate(coordinate));
    rig
}

#[test]
fn a_stop_is_never_passed_at_any_speed_and_does_not_rebound() {
    for speed in [1.0, -30.0, 1e4] {
        let mut run = slider(free().with_limits(-0.25, 0.25), speed).start();
        assert_small(run.worst(0.5, |run| run.joint("slide").position()) - 0.25, 0.1 * SHUT);
        assert_small(run.joint("slide").position() - 0.25 * speed.signum(), 0.1 * SHUT);
    }
}

#[test]
fn a_lid_rests_on_its_stop() {
    let hinge =
        Joint::revolute("hinge", ["world", "lid"], O, Y).with_coordinate(free().with_limits(-1.0, 0.5));
    let mut run = Rig::new(0.005).bar("lid", 2.0, [O, X]).join(hinge).start();
    assert_small(run.watch(1.0, |run| run.joint("hinge").position())[1] - 0.5, SHUT);
    run.reaction("hinge");
    run.until(1.5);
    assert_near(run.reaction("hinge").effort(), -G * 0.5f64.cos(), 1e-6);
}

#[test]
fn a_cone_keeps_a_swinging_bar_in() {
    for (half_angle, speed) in [(0.5, 2.0), (0.5, 30.0), (0.01, 5.0), (2.5, 10.0)] {
        let joint = Joint::spherical("socket", ["world", "bar"], O, -Z);
        let mut rig = Rig::new(0.002);
        let swinging = |it: Body| it.with_angular_velocity(DVec3::new(2.0, 1.0, 1.0) * speed);
        rig.block("bar", (1.0, DVec3::new(0.1, 0.2, 1.0)), Pose::new(-0.5 * Z, DQuat::IDENTITY), |it| {
            swinging(it).with_velocity(DVec3::new(-0.5, 1.0, 0.0) * speed)
        });
        let mut run = rig.join(joint.with_coordinate(free().with_limits(0.0, half_angle))).start();
        let energy = run.world.kinetic_energy() - 0.5 * G;
        // A cone that can be crossed in one step may be passed by that step's turn. The step says so.
        let turn = 0.002 * 5f64.sqrt() * speed;
        run.may_struggle = turn > half_angle;
        let widest = run.watch(2.0, |run| run.body("bar").position().angle_between(-Z))[1];
        assert_small(widest - half_angle, if run.may_struggle { turn } else { 3.0 * SHUT });
        assert!(run.energy() < energy);
    }
}

/// The damper is implicit, so each step divides the speed by 1 + c h / m.
#[test]
fn damping_slows_in_proportion_to_the_speed() {
    let left = 1.003f64.powi(-500);
    assert_near(slider(free().with_damping(6.0), 1.0).run(0.5).joint("slide").speed(), left, 1e-9);
    let spin = DVec3::new(1.0, -2.0, 3.0);
    let slowed = socket(free().with_damping(0.024), spin).run(0.5).body("ball").angular_velocity();
    assert_small(slowed.distance(spin * left), 2.0 * SINGLE);
    assert_small(slider(free().with_damping(1e12), 1.0).run(0.001).joint("slide").speed(), 3e-9);
}

#[test]
fn dry_friction_stops_a_slider_and_then_holds_it() {
    let mut run = slider(free().with_friction(5.0), 1.0).load("ball", X, O).run(0.25);
    assert_near(run.joint("slide").speed(), 0.5, 1e-9);
    assert_near(run.reaction("slide").effort(), -5.0, 1e-9);
    run.until(0.6);
    let [least, greatest] = run.watch(2.0, |run| run.joint("slide").position());
    assert_near(least, 0.25 - 0.0005, 1e-9);
    assert_small(greatest - least, 1e-9);
}

#[test]
fn a_sockets_friction_is_the_same_about_every_axis() {
    for direction in [X, Z, DVec3::new(2.0, -1.0, 2.0) / 3.0] {
        let rubbing = || free().with_friction(0.04);
        let mut run = socket(rubbing(), 4.0 * direction).run(0.4);
        assert_small(run.body("ball").angular_velocity().distance(2.0 * direction), 2.0 * SINGLE);
        run.until(1.0);
        assert_small(run.body("ball").angular_velocity().length(), 1e-9);
        let spin = |torque: f64| {
            socket(rubbing(), O).load("ball", O, torque * direction).run(1.0).body("ball").angular_velocity()
        };
        assert_small(spin(0.039).length(), 1e-9);
        // The first step does not know the load's direction, and may resist by √3 times as much.
        assert_small(spin(0.048).distance(direction), 0.005);
    }
}
