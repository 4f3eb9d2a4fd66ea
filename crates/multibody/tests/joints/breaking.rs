//! Joints that give way.

use conestep_multibody::{Load, Warning};

use super::*;

fn broken(run: &mut Run) -> Vec<(String, f64)> {
    let of = |warning| match warning {
        Warning::JointBroke { name, time, .. } => (name, time),
        other => panic!("{other}"),
    };
    run.world.take_warnings().into_iter().map(of).collect()
}

#[test]
fn a_joint_breaks_when_a_rising_load_reaches_its_strength_and_says_so_once() {
    let weld = || Joint::fixed("weld", ["world", "ball"], Z);
    for joint in [weld().with_breaking_force(50.0), weld().with_breaking_torque(50.0)] {
        let mut rig = Rig::weightless(0.01);
        let ball = rig.ball("ball", 1.0, O, plain).join(joint).builder.body("ball").unwrap();
        let ramp = Signal::table(vec![[0.0, 0.0], [1.0, 100.0]]);
        rig.builder.add_load(Load::new(ball).with_force([ramp, 0.0.into(), 0.0.into()])).unwrap();
        let mut run = rig.run(0.5);
        assert!(run.joint("weld").is_closed());
        run.until(1.0);
        assert!(run.joint("weld").is_broken() && !run.joint("weld").is_closed());
        assert_eq!(broken(&mut run), [("weld".into(), 0.51)]);
        assert_near(run.body("ball").velocity().x, 37.5, 1e-9);
    }
}

#[test]
fn a_blow_passes_on_no_more_than_the_strength_allows() {
    // The blow needs 5 N·s to stop, and 10 N·s to be turned back.
    for (restitution, strength) in [(0.0, 100.0), (1.0, 100.0), (1.0, 7000.0)] {
        let mut rig = Rig::with(WorldBuilder::new(0.001).with_gravity(O), restitution);
        rig.ball("target", 1.0, O, plain).ball("shot", 1.0, -0.25 * X, |it| it.with_velocity(5.0 * X));
        let mut run =
            rig.join(Joint::fixed("pin", ["world", "target"], O).with_breaking_force(strength)).start();
        let force = run.worst(0.1, |run| run.reaction("pin").wrench().force().length());
        assert!(force <= strength && run.joint("pin").is_broken(), "{force} N of {strength}");
        assert_small(run.momentum().x - 5.0, strength * 0.001);
    }
}

#[test]
fn the_weakest_link_breaks_and_relieves_the_others() {
    let mut rig = Rig::new(0.002);
    let names = ["world", "a", "b", "c"];
    for (link, strength) in [(1, 25.0), (2, 10.0), (3, 9.0)] {
        let at = -f64::from(link as u8) * Z;
        let joint = Joint::spherical(
            format!("over {}", names[link]),
            [names[link - 1], names[link]],
            at + 0.5 * Z,
            Z,
        );
        rig.ball(names[link], 1.0, at, plain).join(joint.with_breaking_force(strength));
    }
    let mut run = rig.run(0.2);
    assert_eq!(broken(&mut run), [("over b".into(), 0.002)]);
    assert_near(run.body("c").velocity().z, -0.2 * G, 1e-9);
}

#[test]
fn a_broken_joints_load_goes_to_its_neighbour_in_the_same_step() {
    for (second, count) in [(15.0, 2), (25.0, 1)] {
        let mut rig = Rig::new(0.002);
        rig.ball("ball", 2.0, O, plain);
        for (name, strength) in [("first", 5.0), ("second", second)] {
            rig.join(Joint::spherical(name, ["world", "ball"], O, Z).with_breaking_force(strength));
        }
        let broken = broken(&mut rig.run(0.1));
        assert_eq!(broken, [("first".into(), 0.002), ("second".into(), 0.002)][..count]);
    }
}

#[test]
fn bodies_collide_again_once_their_joint_has_broken() {
    let mut rig = Rig::new(0.002);
    rig.add("floor", Shape::plane(), Body::fixed).ball("ball", 1.0, 0.3 * Z, plain);
    let run = rig.join(Joint::fixed("strut", ["floor", "ball"], O).with_breaking_force(5.0)).run(1.0);
    assert_near(run.body("ball").position().z, 0.1, 1e-3);
}

#[test]
fn a_gear_strips() {
    let mut rig = Rig::new(0.002);
    rig.ball("a", 1.0, O, plain).join(Joint::revolute("first", ["world", "a"], O, Y));
    rig.ball("b", 1.0, X, plain).join(Joint::revolute("second", ["world", "b"], X, Y));
    rig.join(Joint::gear("mesh", &[("first", 1.0), ("second", 1.0)]).with_breaking_torque(0.04));
    let mut run = rig.load("a", O, 0.1 * Y).run(1.0);
    assert_eq!(broken(&mut run), [("mesh".into(), 0.002)]);
    assert_near(run.joint("first").speed(), 25.0, SINGLE);
}
