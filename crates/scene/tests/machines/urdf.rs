use conestep_multibody::{DMat3, Motor};
use conestep_scene::Urdf;
use tempfile::tempdir;

use super::*;

const ARM: &str = include_str!("arm.urdf");
const SCENE: &str =
    "assemblies = [{ name = 'arm', type = 'urdf', material = 'm', file = 'arm.urdf', fixed = true }]";
const CUBE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n\
    f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";

fn robot(urdf: &str, overrides: &[&str]) -> Result<Scene, SceneError> {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("arm.urdf"), urdf).unwrap();
    load_in(folder.path(), SCENE, overrides)
}

#[test]
fn the_file_is_counted_before_its_links_are_merged() {
    let facts = Urdf::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/machines/arm.urdf")).unwrap().facts();
    assert_eq!((facts.links(), facts.links_without_inertial(), facts.mimics()), (5, 1, 1));
    assert_near(facts.mass(), 8.1, 1e-12);
    assert!(facts.joints().eq([("revolute", 1), ("prismatic", 1), ("fixed", 2)]));
    assert!(facts.shapes().eq([("box", 1), ("cylinder", 1), ("sphere", 1)]));
    assert!(facts.unused().eq([("<visual>", 7)]));
}

#[test]
fn starts_pose_the_links_and_fixed_links_make_one_body() {
    let scene = robot(ARM, &["assemblies.arm.start={ 'sh*' = 0.5 }"]).unwrap();
    let (upper, (sin, cos)) = (state(scene.world(), "arm.upper"), 0.5f64.sin_cos());
    assert_eq!((scene.world().body_count(), upper.mass()), (2, 4.0));
    assert_at(upper.center_of_mass(), [-0.075, 0.35 * cos, 1.0 - 0.35 * sin]);
    assert_at(state(scene.world(), "arm.pointer").position(), [0.0, 0.07, 1.0]);
}

#[test]
fn merged_links_have_the_combined_tensor() {
    // On floating joints the links are loose, so a torque turns the merged body by its inverse tensor alone.
    let loose = ARM.replace("\"revolute\"", "\"floating\"").replace("\"prismatic\"", "\"fixed\"");
    let mut world =
        robot(&loose, &["loads=[{ body = 'arm.upper', torque = [0.01, 0.02, 0.03] }]"]).unwrap().into_world();
    let turn = state(&world, "arm.upper").rotation().inverse();
    world.step().unwrap();
    // The reduced mass is 0.75 kg, and the two centres are (0.2, 0.1, 0) apart.
    let apart = DMat3::from_cols_array(&[0.01, -0.02, 0.0, -0.02, 0.04, 0.0, 0.0, 0.0, 0.05]) * 0.75;
    let tensor = DMat3::from_diagonal(DVec3::new(0.004, 0.023, 0.023)) + apart;
    let expected = tensor.inverse() * (turn * DVec3::new(0.01, 0.02, 0.03)) * 0.002;
    let spin = turn * state(&world, "arm.upper").angular_velocity();
    assert!(spin.distance(expected) < 1e-4 * expected.length(), "{spin} against {expected}");
}

#[test]
fn meshes_are_found_by_path_and_by_package() {
    let folder = tempdir().unwrap();
    fs::create_dir_all(folder.path().join("parts/meshes")).unwrap();
    fs::write(folder.path().join("parts/meshes/cube.obj"), CUBE).unwrap();
    let volume = |address: &str, overrides: &[&str]| {
        let mesh = format!("<mesh filename=\"{address}\" scale=\"0.1 -0.2 0.3\"/>");
        fs::write(folder.path().join("arm.urdf"), ARM.replace("<box size=\"0.2 0.2 0.2\"/>", &mesh)).unwrap();
        let scene = load_in(folder.path(), SCENE, &[&["assemblies.arm.fixed=false"], overrides].concat())?;
        Ok::<_, SceneError>(state(scene.world(), "arm.base").volume())
    };
    for address in ["parts/meshes/cube.obj", "parts\\meshes\\cube.obj", "package://parts/meshes/cube.obj"] {
        assert_near(volume(address, &[]).unwrap(), 0.006, 1e-9);
    }
    assert_near(
        volume("package://other/cube.obj", &["assemblies.arm.packages.other=parts/meshes"]).unwrap(),
        0.006,
        1e-9,
    );
    for (address, cause) in
        [("package://other/cube.obj", "packages = { other"), ("base.ply", "STL, OBJ or COLLADA")]
    {
        let error = volume(address, &[]).unwrap_err();
        assert!(
            error.cause().contains("arm.urdf:6: link `base`") && error.cause().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn faults_name_the_line_of_the_urdf_file() {
    let deep = "<a>".repeat(100_000);
    for (old, new, line, cause) in [
        ("0.4 0.1 0", "${reach} 0.1 0", 33, "unexpanded macro"),
        ("<link name=\"footprint\"/>", "<link name=\"footprint\"/><xacro:leg/>", 3, "unexpanded macro"),
        ("0.4 0.1 0", "0,4 0,1 0", 33, "no commas"),
        ("<child link=\"weight\"/>", "<child link=\"wieght\"/>", 33, "did you mean `weight`?"),
        ("<child link=\"weight\"/>", "<child link=\"upper\"/>", 32, "cannot close a loop"),
        (
            "<parent link=\"base\"/><child link=\"upper\"/>",
            "<parent link=\"weight\"/><child link=\"upper\"/>",
            27,
            "loop",
        ),
        ("</robot>", "<link name=\"stray\"/></robot>", 40, "one root"),
        ("\"prismatic\"", "\"prismatc\"", 35, "did you mean `prismatic`?"),
        ("joint=\"shoulder\"", "joint=\"gauge\"", 35, "mimics itself"),
        ("ixx=\"1e-4\"", "ixx=\"9e-4\"", 22, "which no body has"),
        ("radius=\"0.05\"", "radius=\"0\"", 19, "radius"),
        ("damping=\"0\"", "damping=\"-1\"", 27, "damping"),
        ("lower=\"-2\"", "lower=\"3\"", 29, "above `upper`"),
        ("<mass value=\"3\"/>", "<mass value=\"3\">", 18, "not valid XML"),
        ("</robot>", &deep, 40, "cut short"),
    ] {
        let error = robot(&ARM.replace(old, new), &[]).unwrap_err();
        assert_eq!(error.key(), Some("assemblies.arm.file"), "{error}");
        assert!(
            error.cause().contains(&format!("arm.urdf:{line}: ")) && error.cause().contains(cause),
            "{error}"
        );
    }
    for (assignment, cause) in [
        ("assemblies.arm.start.shoulder=3", "[-2, 2]"),
        ("assemblies.arm.start.sholder=1", "did you mean `shoulder`?"),
        ("assemblies.arm.start.gauge=0", "mimic"),
        ("output.track=['arm.wieght']", "did you mean `arm.weight`?"),
        ("assemblies.arm.joint_settings.shoulder.max_speed=0", "must be positive"),
        ("assemblies.arm.joint_settings.shoulder.motor={ speed = 1, max_speed = 2 }", "beside `motor`"),
    ] {
        let error = robot(ARM, &[assignment]).unwrap_err();
        assert!(error.assignment() == Some(assignment) && error.cause().contains(cause), "{error}");
    }
}

#[test]
fn motors_hold_within_the_effort_limit_and_mimics_follow() {
    let mut world =
        to_the_end(robot(ARM, &["assemblies.arm.hold=true", "assemblies.arm.start.shoulder=0.5"]).unwrap());
    assert_near(position(&world, "arm.shoulder"), 0.5, 1e-4);
    let effort = world.take_joint_reaction(world.joint("arm.shoulder").unwrap()).unwrap().effort();
    assert_near(effort, -4.0 * 9.81 * 0.35 * 0.5f64.cos(), 0.002);

    // The file's limit is too weak for the 13.7 N·m that the level arm needs.
    let weak = ARM.replace("effort=\"20\"", "effort=\"10\"");
    for assignment in ["assemblies.arm.hold=true", "assemblies.arm.joint_settings.shoulder.motor.speed=0"] {
        let world = to_the_end(robot(&weak, &[assignment]).unwrap());
        let (sag, moment) = (position(&world, "arm.shoulder"), 0.023 + 0.03 + 4.0 * 0.35 * 0.35 + 0.1 * 0.01);
        assert_near(sag, 0.5 * (4.0 * 9.81 * 0.35 - 10.0) / moment * 0.04, 0.02);
        assert_near(position(&world, "arm.gauge"), 0.02 + 0.1 * sag, 1e-3);
    }
}

#[test]
fn motors_keep_within_the_velocity_limit_unless_it_is_lifted_or_none() {
    // Rows are shut to 1e-7 rad in a step of 2 ms.
    const SHUT: f64 = 1e-7 / 0.002 / 3.0;
    let speed = |urdf: &str, overrides: &[&str], later: Option<Motor>| {
        let mut world = robot(urdf, overrides).unwrap().into_world();
        let shoulder = world.joint("arm.shoulder").unwrap();
        later.into_iter().for_each(|motor| world.set_motor(shoulder, motor).unwrap());
        (0..80).for_each(|_| _ = world.step().unwrap());
        world.joint_state(shoulder).unwrap().speed()
    };
    let fast = "assemblies.arm.joint_settings.shoulder.motor.speed=5";
    assert_near(speed(ARM, &[fast], None), 3.0, SHUT);
    assert_near(speed(ARM, &["assemblies.arm.hold=true"], Some(Motor::position(-1.5))), -3.0, SHUT);
    assert_near(speed(ARM, &[fast, "assemblies.arm.joint_settings.shoulder.max_speed=inf"], None), 5.0, SHUT);
    for none in ["velocity=\"0\"", "velocity=\"-1\""] {
        assert_near(speed(&ARM.replace("velocity=\"3\"", none), &[fast], None), 5.0, SHUT);
    }
}

#[test]
fn settings_for_all_joints_leave_gears_rigid() {
    let world = to_the_end(robot(ARM, &["assemblies.arm.joint_settings.'*'.damping=0.1"]).unwrap());
    assert_near(position(&world, "arm.gauge"), 0.02 + 0.1 * position(&world, "arm.shoulder"), 1e-3);
}

#[test]
fn what_is_made_up_or_passed_over_is_remarked_on() {
    assert_warnings(&robot(ARM, &[]).unwrap(), &[]);
    assert_warnings(&robot(ARM, &["assemblies.arm.self_collision=true"]).unwrap(), &[]);
    for (old, new, phrase) in [
        (
            "<mass value=\"0.1\"/>",
            "<mass value=\"0\"/>",
            ":21: link `pointer`: moves but has neither mass nor shape",
        ),
        ("<dynamics ", "<dynamic ", "did you mean `dynamics`?"),
        ("xyz=\"0.4", "xzy=\"0.4", "did you mean `xyz`?"),
        ("lower=\"-2\"", "lower=\"0.25\"", "starts at 0.25"),
        ("lower=\"-1\"", "lower=\"0\"", "past its own limits"),
    ] {
        assert_warnings(&robot(&ARM.replace(old, new), &[]).unwrap(), &[phrase]);
    }
}

#[test]
fn a_root_named_world_is_the_ground() {
    let world =
        to_the_end(robot(&ARM.replace("footprint", "world"), &["assemblies.arm.fixed=false"]).unwrap());
    assert!(position(&world, "arm.shoulder") > 0.3);
    assert!(state(&world, "arm.upper").position().distance(DVec3::Z) < 1e-4);
}
