//! The wheel, its rig, and the screw anchor.

use std::f64::consts::{PI, TAU};

use conestep_multibody::{DVec3, Shape, World};

use super::{assert_near, body, joint, load, mass, reactions, run};

fn shape<'w>(world: &'w World, name: &str) -> &'w Shape {
    world.shape(body(world, name).group()).unwrap()
}

#[test]
fn a_wheel_is_a_cylinder_and_its_grousers() {
    let keys =
        ["radius=0.2", "width=0.1", "mass=3", "grousers=12", "grouser_height=0.03", "grouser_thickness=0.01"];
    let world = load("wheel", &keys).unwrap();
    let wheel = body(&world, "it.wheel");
    assert_near(wheel.mass(), 3.0, 1e-12);
    assert_near(wheel.position().z, 0.23, 1e-12);
    assert_near(wheel.volume(), 0.1 * (PI * 0.2 * 0.2 + 12.0 * 0.03 * 0.01), 1e-3);
    assert!(shape(&world, "it.wheel").bounds().unwrap()[1].abs_diff_eq(DVec3::new(0.23, 0.05, 0.23), 1e-9));
}

#[test]
fn on_rigid_ground_the_rig_measures_coulombs_friction() {
    for (slip, sign, gravity) in [(0.4, 1.0, 9.81), (-0.3, -1.0, 1.62)] {
        let settings = [
            &format!("slip={slip}"),
            "load=150",
            "speed=0.5",
            &format!("/simulation.gravity=[0, 0, -{gravity}]"),
        ];
        let mut world = run("wheel-rig", &settings, 0.1);
        let [drawbar, axle] = reactions(&mut world, ["it.drawbar", "it.axle"], 0.5);
        assert_near(drawbar.effort(), sign * 0.8 * 150.0, 1e-3);
        assert_near(axle.effort(), sign * 0.8 * 150.0 * 0.3, 1e-3);
        let wheel = body(&world, "it.wheel");
        assert_near(1.0 - wheel.velocity().x / (0.3 * wheel.angular_velocity().y), slip, 1e-6);
    }
}

#[test]
fn sinkage_is_the_depth_of_the_rim_below_the_origin() {
    assert_near(joint(&run("wheel-rig", &["position=[0, 0, 0.05]"], 0.5), "it.slide").position(), 0.05, 0.01);
    assert_near(
        joint(&load("wheel-rig", &["wheel.grousers=10"]).unwrap(), "it.slide").position(),
        -0.03,
        1e-9,
    );
}

#[test]
fn the_anchor_is_a_shaft_with_a_right_handed_helix() {
    let world = load("screw-anchor", &[]).unwrap();
    let anchor = shape(&world, "it.anchor");
    assert_near(mass(&world), 10.0, 1e-12);
    let [least, greatest] = anchor.bounds().unwrap();
    assert!(
        least.abs_diff_eq(DVec3::new(-0.5, -0.5, 0.0), 1e-3)
            && greatest.abs_diff_eq(DVec3::new(0.5, 0.5, 2.0), 1e-3)
    );
    // The rim rises by the pitch in a turn, within its own thickness.
    for corner in anchor.triangles(1.0).into_flattened().iter().filter(|it| it.truncate().length() > 0.49) {
        let turns = (corner.z - 0.085) / 0.4 - corner.y.atan2(corner.x) / TAU;
        assert!(0.4 * (turns - turns.round()).abs() < 0.011, "{corner}");
    }
}
