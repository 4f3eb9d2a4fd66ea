use std::f64::consts::PI;

use conestep_multibody::{ModelError, Motor};
use conestep_scene::{Observer, RunError, RunOptions};
use tempfile::tempdir;

use super::*;

const ARM: &str = r#"
[[bodies]]
name = "arm"
material = "m"
shape = { type = "sphere", radius = 0.1 }
position = [1, 0, 0]
mass = 2

[[bodies]]
name = "wheel"
material = "m"
shape = { type = "sphere", radius = 0.1 }
position = [0, 2, 0]
mass = 5

[[joints]]
name = "hinge"
type = "revolute"
bodies = ["world", "arm"]
anchor = [0, 0, 0]
axis = [0, 1, 0]
motor = { speed = 0, max_effort = 30 }

[[joints]]
name = "shaft"
type = "cylindrical"
bodies = ["world", "wheel"]
anchor = [0, 2, 0]
axis = [0, 0, 1]
second = { limits = [-0.01, inf] }
"#;

/// The header, and the rows.
fn table(path: &Path) -> (String, Vec<Vec<f64>>) {
    let text = fs::read_to_string(path).unwrap();
    let (header, rows) = text.split_once('\n').unwrap();
    (
        header.to_owned(),
        rows.lines().map(|row| row.split(',').map(|it| it.parse().unwrap()).collect()).collect(),
    )
}

#[test]
fn joints_are_tracked_and_summed_up() {
    let folder = tempdir().unwrap();
    let scene = || load(ARM, &["output.track=['hinge', 'wheel']", "joints.shaft.name=wheel"]).unwrap();
    assert_warnings(&scene(), &[".joint.csv"]);
    scene().run(&RunOptions::new(folder.path()), &mut ()).unwrap();
    scene().run(&RunOptions::new(folder.path()).with_force(true), &mut ()).unwrap();

    let (header, rows) = table(&folder.path().join("track/hinge.csv"));
    assert_eq!((&*header, rows.len()), ("time,position,speed,effort,fx,fy,fz,tx,ty,tz,gap", 101));
    for (column, expected) in [(0, 0.2), (3, -19.62), (6, 19.62), (8, -19.62)] {
        assert_near(rows[100][column], expected, 1e-3);
    }
    let (header, rows) = table(&folder.path().join("track/wheel.joint.csv"));
    assert!(header.ends_with(",gap,second_position,second_speed,second_effort"));
    assert_near(rows[100][11], -0.01, 1e-3);
    assert_near(rows[100][13], 5.0 * 9.81, 1e-3);
    assert!(table(&folder.path().join("track/wheel.csv")).0.starts_with("time,x,y,z"));

    let summary: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("summary.json")).unwrap()).unwrap();
    assert!(summary["joints"] == 2 && summary["max_joint_gap"].as_f64().unwrap() < 1e-6, "{summary}");
}

#[test]
fn gears_screws_and_springs_do_as_their_keys_say() {
    let screw = "joints.shaft={ name = 'shaft', type = 'screw', pitch = 0.01, bodies = ['world', 'wheel'], anchor = [0, 2, 0], axis = [0, 0, 1] }";
    let geared = ARM.replacen(
        "[[joints]]",
        "[[joints]]\nname = 'gear'\ntype = 'gear'\njoints = ['hinge', 'shaft']\nratio = -3\n[[joints]]",
        1,
    );
    let world = to_the_end(
        load(&geared, &[screw, "joints.hinge.motor={ speed = 2 }", "simulation.substeps=2"]).unwrap(),
    );
    assert_near(position(&world, "shaft"), -1.2, 1e-3);
    assert_near(state(&world, "wheel").position().z, -1.2 * 0.01 / (2.0 * PI), 1e-3);

    let springs = "springs=[
        { name = 'twist', type = 'torsion', bodies = ['world', 'wheel'], axis = [0, 0, 1], stiffness = 200, damping = 4, rest_angle = 0.3 },
        { bodies = ['world', 'wheel'], anchors = [[0, 2, 1], [0, 2, 0]], stiffness = 5e4, damping = 1e3, rest_length = 0.9 },
    ]";
    let world = to_the_end(load(ARM, &[springs]).unwrap());
    assert_near(position(&world, "twist"), 0.3, 1e-3);
    assert_near(state(&world, "wheel").position().z, 0.1 - 5.0 * 9.81 / 5e4, 1e-3);
}

#[test]
fn joints_break_and_let_go() {
    let fall = |assignment| -state(&to_the_end(load(ARM, &[assignment]).unwrap()), "arm").velocity().z;
    assert!(fall("joints.hinge.breaking_force=25").abs() < 1e-4);
    assert_near(fall("joints.hinge.breaking_force=15"), 0.2 * 9.81, 0.02);
    assert_near(fall("joints.hinge.until=0.1"), 0.1 * 9.81, 0.03);
}

#[test]
fn late_bodies_are_counted_before_and_written_after_they_arrive() {
    let folder = tempdir().unwrap();
    let overrides = [
        "bodies.arm.from=0.1",
        "bodies.arm.shape={ type = 'box', size = [0.1, 0.1, 0.1] }",
        "bodies.arm.inertia=[0.02, 0.03, 0.04, 0.001, 0.002, 0.003]",
        "output.track=['arm', 'hinge']",
    ];
    let scene = load(ARM, &overrides).unwrap();
    let facts = scene.facts();
    assert!(facts.arrivals().eq([("arm", 0.1)]));
    assert_eq!((facts.groups()[0].present(), facts.groups()[0].total_mass(), facts.joints()), (0, 2.0, 2));
    assert_eq!(scene.run(&RunOptions::new(folder.path()), &mut ()).unwrap().bodies(), 2);
    let rows = table(&folder.path().join("track/arm.csv")).1;
    assert_eq!((rows.len(), &rows[0][1..4]), (51, &[1.0, 0.0, 0.0][..]));
    let rows = table(&folder.path().join("track/hinge.csv")).1;
    assert_eq!((rows.len(), rows[25][6]), (101, 0.0));
    assert_near(rows[100][6], 19.62, 1e-3);
}

#[test]
fn a_controller_steers_the_run_and_its_error_ends_it() {
    struct Driver(f64);
    impl Observer for Driver {
        fn control(&mut self, world: &mut World) -> Result<(), ModelError> {
            let speed = if world.steps() < 50 { 1.0 } else { self.0 };
            world.set_motor(world.joint("hinge").unwrap(), Motor::speed(speed))
        }
    }
    let folder = tempdir().unwrap();
    let run = |speed| {
        let options = RunOptions::new(folder.path()).with_force(true);
        let outcome = load(ARM, &["output.track=['hinge']"]).unwrap().run(&options, &mut Driver(speed));
        (outcome, table(&folder.path().join("track/hinge.csv")).1.pop().unwrap()[1])
    };
    assert_near(run(-3.0).1, -0.2, 1e-3);
    let (outcome, angle) = run(f64::NAN);
    assert!(matches!(outcome, Err(RunError::Control(_))));
    assert_near(angle, 0.1, 1e-3);
}

#[test]
fn faults_in_joints_name_line_key_and_cause() {
    for (old, new, key, cause) in [
        ("\"revolute\"", "\"revolut\"", "hinge.type", "did you mean `revolute`?"),
        ("\"world\", \"arm\"", "\"wrld\", \"arm\"", "hinge.bodies.0", "did you mean `world`?"),
        ("\"world\", \"arm\"", "\"arm\", \"arm\"", "hinge.bodies", "different"),
        ("speed = 0,", "speed = 0, effort = 1,", "hinge.motor.effort", "not both"),
        ("max_effort = 30", "max_effort = -30", "hinge.motor", "negative"),
        ("axis = [0, 1, 0]", "pitch = 1", "hinge.pitch", "unknown key"),
        ("-0.01, inf", "0.01, inf", "shaft.second", "limits"),
        ("-0.01, inf", "nan, inf", "shaft.second.limits.0", "finite"),
    ] {
        let text = ARM.replace(old, new);
        let (error, key) = (load(&text, &[]).unwrap_err(), format!("joints.{key}"));
        assert_eq!((error.line(), error.key()), (Some(line_of(&text, new)), Some(&*key)), "{error}");
        assert!(error.cause().contains(cause), "{error}");
    }
    for (assignment, cause) in [
        ("output.track=['hnge']", "did you mean `hinge`?"),
        ("simulation.substeps=0", "0"),
        ("bodies.arm.inertia=[1, 1]", "3 rows"),
        ("bodies.arm.inertia=[[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]", "symmetric"),
        (
            "joints.shaft={ name = 'g', type = 'gear', joints = ['hinge', 'hnge'], ratio = 2 }",
            "did you mean `hinge`?",
        ),
        (
            "joints.shaft={ name = 'g', type = 'gear', joints = ['hinge', 'g'], factors = [1] }",
            "one number for each",
        ),
        ("springs=[{ bodies = ['world', 'arm'], axis = [0, 0, 1], stiffness = 1 }]", "torsion"),
    ] {
        let error = load(ARM, &[assignment]).unwrap_err();
        assert!(error.assignment() == Some(assignment) && error.cause().contains(cause), "{error}");
    }
    let rod = ["joints.hinge.type=distance", "joints.hinge.anchors=[[1, 0, 1], [1, 0, 0]]"];
    assert_warnings(&load(ARM, &rod).unwrap(), &["no use for `anchor`", "no use for `axis`"]);
}

#[test]
fn joints_that_contradict_each_other_are_refused_by_name() {
    let second = "joints.shaft={ name = 'other', type = 'revolute', bodies = ['world', 'arm'], anchor = [0, 0, 0], axis = [0, 1, 0], motor = { speed = 1 } }";
    let error = load(ARM, &[second, "joints.hinge.motor={ speed = 2 }"]).unwrap_err();
    assert!(
        error.key().unwrap().starts_with("joints.")
            && ["hinge", "other"].iter().all(|it| error.cause().contains(it)),
        "{error}"
    );
}
