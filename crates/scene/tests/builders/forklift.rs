//! The forklift and its pallet.

use conestep_multibody::DVec3;
use conestep_scene::SceneSource;

use super::{G, assert_near, body, joint, load, mass, reactions, run, run_until};

#[test]
fn it_is_seven_bodies_on_six_joints() {
    let truck = load("forklift", &[]).unwrap();
    assert_eq!((truck.body_count(), truck.joints().len()), (7, 6));
    assert_near(mass(&truck), 2950.0, 1e-12);
    let pallet = load("pallet", &[]).unwrap();
    let [least, greatest] = pallet.shape(body(&pallet, "it.pallet").group()).unwrap().bounds().unwrap();
    assert!((greatest - least).abs_diff_eq(DVec3::new(1.2, 0.8, 0.144), 1e-12));
}

#[test]
fn it_lifts_its_pallet_and_carries_it_off() {
    let mut world = SceneSource::built_in("forklift").unwrap().load().unwrap().into_world();
    run_until(&mut world, 2.8);
    let [lift] = reactions(&mut world, ["truck.lift"], 3.1);
    assert_near(lift.effort(), (120.0 + 25.0) * G, 1e-3);
    while world.time() < 10.0 {
        world.step().unwrap();
        assert!(world.joints().all(|(id, _)| world.joint_state(id).unwrap().gap() < 6e-6));
    }
    let (carriage, pallet) = (body(&world, "truck.carriage"), body(&world, "pallet.pallet"));
    let on_forks = carriage.rotation().inverse() * (pallet.position() - carriage.position());
    assert!(on_forks.abs_diff_eq(DVec3::new(1.1, 0.0, -0.03), 0.01), "{on_forks}");
    assert!(pallet.position().y > 3.0 && pallet.position().z > 0.3, "{}", pallet.position());
}

#[test]
fn it_turns_about_the_line_of_its_front_axle() {
    let world =
        run("forklift", &["speed={table=[[0, 0], [1, 0.5]]}", "steering={table=[[0, 0], [1, 0.5]]}"], 3.0);
    let frame = body(&world, "it.frame");
    assert_near(frame.velocity().length() / frame.angular_velocity().z, 1.4 / 0.5_f64.tan(), 0.01);
    // Only one point across the width of the driven wheel can roll without sliding.
    let radius_of_drive = 0.5 / frame.angular_velocity().z;
    assert!((radius_of_drive - 1.4 / 0.5_f64.sin()).abs() < 0.081, "{radius_of_drive}");
}

#[test]
fn front_wheels_take_the_drive_instead() {
    let world = run("forklift", &["torque=300", "front_drive=true"], 1.0);
    assert_near(joint(&world, "it.rear-axle").speed() * 0.25, 600.0 / 0.25 / (2950.0 + 45.0), 0.005);
}

#[test]
fn upside_down_it_rests_on_its_guard() {
    let world = run("forklift", &["position=[0, 0, 2.15]", "rotation={axis=[1, 0, 0], degrees=180}"], 1.0);
    assert_near(body(&world, "it.frame").position().z, 2.1, 1e-3);
}
