//! The wheeled vehicle. By default it has 1,000 kg on four wheels of 20 kg and 0.3 m, with hubs of 10 kg.

use conestep_multibody::{DVec3, Material, WheeledVehicle, World, WorldBuilder};

use super::{G, assert_near, body, joint, load, mass, reactions, run, run_until};

const KIND: &str = "wheeled-vehicle";
/// Four solid cylinders add half their mass when they roll.
const ROLLING_MASS: f64 = 1120.0 + 4.0 * 10.0;

/// The centre of the chassis's turn, in the vehicle's own frame.
fn turning_centre(world: &World) -> DVec3 {
    let chassis = body(world, "it.chassis");
    chassis.rotation().inverse() * DVec3::Z.cross(chassis.velocity()) / chassis.angular_velocity().z
}

#[test]
fn the_chassis_sinks_by_its_weight_over_the_stiffness() {
    // The mean, as the wheels may stand in the ground by slightly different depths.
    let sag = |settings| {
        let world = run(KIND, settings, 3.0);
        let struts =
            ["1-left", "1-right", "2-left", "2-right"].map(|it| joint(&world, &format!("it.strut-{it}")));
        struts.iter().map(|strut| strut.second_position().unwrap()).sum::<f64>() / 4.0
    };
    assert_near(sag(&["suspension.stiffness=30000"]), 1000.0 * G / (4.0 * 30000.0), 1e-3);
    assert_near(sag(&[]), 0.15 / 3.0, 1e-3);
    assert_near(sag(&["suspension={stiffness=1000, travel=0.04}"]), 0.04, 1e-3);
    assert_near(mass(&load(KIND, &[]).unwrap()), 1120.0, 1e-12);
}

#[test]
fn it_turns_about_ackermanns_centre() {
    let slowly = ["speed={table=[[0, 0], [1, 0.5]]}", "differential=true", "wheel.width=0.02"];
    let radius = |reach: f64| reach / 0.4_f64.tan();
    let front =
        turning_centre(&run(KIND, &[&slowly[..], &["steering={table=[[0, 0], [1, 0.4]]}"]].concat(), 4.0));
    assert_near(front.x, -1.25, 0.01);
    assert_near(front.y, radius(2.5), 0.01);

    let axles = "axles=[{x=1.5, steered=true}, {x=0.25, driven=true}, {x=-1.5, steered=true}]";
    let both_ends = turning_centre(&run(
        KIND,
        &[&slowly[..], &[axles, "steering={table=[[0, 0], [1, -0.4]]}"]].concat(),
        4.0,
    ));
    assert_near(both_ends.x, 0.25, 0.02);
    assert_near(both_ends.y, -radius(1.75), 0.01);
}

#[test]
fn the_cotangents_of_the_wheels_differ_by_track_over_wheelbase() {
    let material = WorldBuilder::new(0.01).add_material(Material::new("m", 1000.0, 0.5)).unwrap();
    let vehicle = WheeledVehicle::new(material);
    let angles = vehicle.strut_angles(0.25).unwrap();
    assert_near(1.0 / angles[1].1.tan() - 1.0 / angles[0].1.tan(), 1.5 / 2.5, 1e-12);
    assert!(vehicle.strut_angles(f64::NAN).is_err());
    // Part of the way up a ramp, the struts stand as they do for that angle.
    let world = run(KIND, &["steering={table=[[0, 0], [0.4, 0.5]]}"], 0.2);
    for (strut, angle) in angles {
        assert_near(joint(&world, &format!("it.{strut}")).position(), angle, 1e-3);
    }
}

#[test]
fn a_torque_speeds_it_up_as_newton_says() {
    // The first has a motor in each wheel, and the second one for the axle.
    for settings in [&["torque=150"][..], &["speed=50", "max_torque=300", "differential=true"]] {
        let world = run(KIND, settings, 2.0);
        assert_near(body(&world, "it.chassis").velocity().x, 2.0 * 300.0 / 0.3 / ROLLING_MASS, 0.005);
    }
}

#[test]
fn it_stops_within_the_distance_that_the_brakes_or_the_ground_allow() {
    for (torque, deceleration) in [(200.0, 4.0 * 200.0 / 0.3 / ROLLING_MASS), (1e4, 0.8 * G)] {
        let brake = format!("brake={{table=[[1, 0], [1, {torque}]]}}");
        let mut world = run(KIND, &["velocity=[10, 0, 0]", &brake], 1.0);
        let before = body(&world, "it.chassis");
        run_until(&mut world, 7.0);
        let distance = body(&world, "it.chassis").position().x - before.position().x;
        assert_near(distance, before.velocity().x.powi(2) / (2.0 * deceleration), 0.015);
    }
}

#[test]
fn a_differential_gives_both_wheels_one_torque() {
    let turning = [
        "speed={table=[[0, 0], [1, 0.6]]}",
        "differential=true",
        "steering={table=[[0, 0], [1, 0.4]]}",
        "wheel.width=0.02",
    ];
    let world = run(KIND, &turning, 3.0);
    let [inner, outer] = ["left", "right"].map(|side| joint(&world, &format!("it.axle-2-{side}")).speed());
    let radius = 2.5 / 0.4_f64.tan();
    assert_near(0.5 * (inner + outer), 0.6 / 0.3, 1e-6);
    assert_near(outer / inner, (radius + 0.75) / (radius - 0.75), 0.005);

    // In free fall, a wheel with a brake of 2 N·m has that much less of its half than the other has.
    let falling = [
        "position=[0, 0, 100]",
        "torque=10",
        "differential=true",
        "joint_settings.axle-2-left.friction=2",
        "chassis_mass=1e6",
    ];
    let mut world = load(KIND, &falling).unwrap();
    let [drive] = reactions(&mut world, ["it.differential-2"], 1.0);
    assert_near(drive.effort(), 10.0, 1e-6);
    let moment = 0.5 * 20.0 * 0.3 * 0.3;
    assert_near(moment * joint(&world, "it.axle-2-left").speed(), 3.0, 1e-3);
    assert_near(moment * joint(&world, "it.axle-2-right").speed(), 5.0, 1e-3);
}
