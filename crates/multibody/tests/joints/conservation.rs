//! Energy and angular momentum. The scheme is symplectic, so the energy is off by about (ωh)² and does not drift.
//! Equal and opposite impulses act at most a gap apart, so the angular momentum is kept to about 1e-7.

use super::*;

#[test]
fn a_double_pendulum_keeps_its_energy_and_its_momentum_about_the_vertical() {
    let errors = [0.002, 0.001].map(|step| {
        let mut rig = Rig::new(step);
        for (name, at) in [("upper", 0.5 * X), ("lower", X + 0.5 * Y)] {
            rig.block(name, (1.0, DVec3::new(0.8, 0.6, 0.4)), Pose::new(at, DQuat::IDENTITY), plain);
        }
        rig.join(Joint::spherical("top", ["world", "upper"], O, Z));
        let mut run =
            rig.join(Joint::revolute("knee", ["upper", "lower"], X, DVec3::new(1.0, 0.0, 1.0))).start();
        let error = run.worst(10.0, |run| {
            assert!(run.angular_momentum().z.abs() < 1e-5);
            run.energy() / (2.0 * G)
        });
        assert_small(run.widest_gap, 0.5 * SHUT);
        error
    });
    // The blocks swing at up to about 20 rad/s.
    assert_small(errors[0], 0.04 * 0.04);
    assert_small(errors[1], 0.02 * 0.02);
}

#[test]
fn a_free_chain_tumbles_with_its_momenta_and_energy() {
    let (mut rig, names) = (Rig::weightless(0.002), ["a", "b", "c", "d", "e"]);
    for (link, name) in (0..).zip(names) {
        let (x, size) = (f64::from(link), DVec3::new(1.0, 0.3, 0.2));
        let spin = DVec3::new(3.0 - x, x.sin() * 3.0, 2.0);
        rig.block(name, (1.0 + x, size), Pose::new(x * X, DQuat::IDENTITY), |it| {
            it.with_angular_velocity(spin).with_velocity(x.cos() * Z)
        });
    }
    rig.join(Joint::spherical("ab", ["a", "b"], 0.5 * X, X)).join(Joint::revolute(
        "bc",
        ["b", "c"],
        1.5 * X,
        Y,
    ));
    rig.join(Joint::universal("cd", ["c", "d"], 2.5 * X, [Y, Z])).join(Joint::cylindrical(
        "de",
        ["d", "e"],
        3.5 * X,
        Z,
    ));
    let mut run = rig.start();
    let (momentum, angular) = (run.momentum(), run.angular_momentum());
    // The first step takes away the motion that the joints forbid.
    run.until(0.002);
    let energy = run.energy();
    let error = run.worst(10.0, |run| run.energy() / energy - 1.0);
    assert_small(error, 0.02 * 0.02);
    assert_small(run.momentum().distance(momentum) / momentum.length(), 1e-10);
    assert_small(run.angular_momentum().distance(angular) / angular.length(), 1e-6);
}

/// With its axis level a top precesses steadily at exactly m g l / I ω.
#[test]
fn a_top_precesses() {
    let (size, step) = (DVec3::new(0.02, 0.3, 0.3), 0.0005);
    let rate = G * 0.1 / (0.015 * 100.0);
    let mut rig = Rig::new(step);
    let spinning = |it: Body| it.with_angular_velocity(100.0 * X + rate * Z).with_velocity(0.1 * rate * Y);
    rig.block("top", (1.0, size), Pose::new(0.1 * X, DQuat::IDENTITY), spinning);
    let mut run = rig.join(Joint::spherical("tip", ["world", "top"], O, X)).start();
    let (energy, angular) = (run.energy(), run.angular_momentum().z);
    let error = |run: &mut Run| {
        run.body("top").position().distance(DQuat::from_rotation_z(rate * run.world.time()) * (0.1 * X)) / 0.1
    };
    // It turns by ωh = 0.05 in a step, and precesses by 2 rad.
    assert_small(run.worst(3.0, error), 2.0 * 0.05 * 0.05);
    assert_near(run.energy(), energy, 1e-6);
    assert_near(run.angular_momentum().z, angular, 1e-5);
}

fn rotor(angle: f64, offset: f64, tilt: f64, coordinate: Coordinate) -> Run {
    let (mut rig, spin) = (Rig::weightless(0.001), angle / 0.001 * Z);
    let pose = Pose::new(offset * X, DQuat::from_rotation_x(tilt));
    let spinning = |it: Body| it.with_angular_velocity(spin).with_velocity(spin.cross(offset * X));
    rig.block("rotor", (1.0, DVec3::new(0.2, 0.16, 0.05)), pose, spinning);
    rig.join(Joint::revolute("bearing", ["world", "rotor"], O, Z).with_coordinate(coordinate)).start()
}

/// The first velocity is a tangent's and not a chord's, so a free rotor's speed changes by up to its unbalanced share of
/// the inertia, which is 7% at most.
#[test]
fn a_rotor_holds_at_radians_a_step() {
    let cases = [
        (1.0, 0.02, 0.3),
        (1.0, 0.0, 0.02),
        (2.0, 0.0, 0.02),
        (2.0, 0.02, 0.0),
        (3.0, 0.02, 0.0),
        (3.0, 0.0, 0.0),
    ];
    for (angle, offset, tilt) in cases {
        for coordinate in [free(), free().with_motor(Motor::speed(angle / 0.001))] {
            let mut run = rotor(angle, offset, tilt, coordinate);
            let axis = run.body("rotor").rotation().conjugate() * Z;
            assert_small(run.worst(1.0, |run| (run.body("rotor").rotation() * axis).distance(Z)), SHUT);
            assert_small(run.widest_gap, 0.13 * SHUT);
            assert_near(run.joint("bearing").speed() * 0.001, angle, 0.08);
        }
    }
}

#[test]
fn a_rotor_that_is_too_fast_to_hold_says_so_and_gains_no_energy() {
    let mut world = rotor(3.0, 0.02, 0.3, free()).world;
    let energy = world.kinetic_energy();
    assert!(!world.step().unwrap().converged());
    (0..1000).for_each(|_| _ = world.step().unwrap());
    assert!(world.kinetic_energy() <= energy);
}
