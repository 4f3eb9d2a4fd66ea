//! A robot's links: those that are merged into one body, and those that overlap.

use conestep_multibody::DQuat;
use conestep_scene::RunOptions;
use tempfile::{TempDir, tempdir};

use super::*;

const G: f64 = 9.81;

/// A link of 1 kg, whose shape is at this place in its frame.
fn link(name: &str, geometry: &str, at: &str) -> String {
    format!(
        "<link name='{name}'><inertial><mass value='1'/><inertia ixx='0.01' iyy='0.01' izz='0.01' ixy='0' ixz='0' iyz='0'/>\
         </inertial><collision><origin xyz='{at}'/><geometry>{geometry}</geometry></collision></link>"
    )
}

fn joint(kind: &str, [parent, child]: [&str; 2], origin: &str) -> String {
    format!(
        "<joint name='to_{child}' type='{kind}'><parent link='{parent}'/><child link='{child}'/><origin {origin}/>\
         <axis xyz='1 0 0'/><limit lower='-1' upper='1' effort='1000' velocity='1'/></joint>"
    )
}

fn folder_with(parts: &[String]) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("r.urdf"), format!("<robot name='r'>{}</robot>", parts.concat())).unwrap();
    folder
}

/// A beam on three feet, with its centre of mass above x = 0.025. Their soles are 0.1 m below it. The front foot's ball
/// reaches into the beam, and lies 0.02 m ahead of the foot's origin.
fn stool() -> TempDir {
    let ball = "<sphere radius='0.05'/>";
    folder_with(&[
        link("beam", "<box size='0.8 0.3 0.04'/>", "0 0 0"),
        link("front", ball, "0 -0.02 0"),
        link("left", ball, "0 0 0"),
        link("right", "<capsule radius='0.02' length='0.06'/>", "0 0 0"),
        "<link name='imu'/>".into(),
        joint("fixed", ["beam", "front"], "xyz='0.3 0 -0.05' rpy='0 0 1.5707963267948966'"),
        joint("fixed", ["beam", "left"], "xyz='-0.1 0.1 -0.05'"),
        joint("fixed", ["beam", "right"], "xyz='-0.1 -0.1 -0.05'"),
        joint("fixed", ["beam", "imu"], "xyz='0 0 0.1'"),
    ])
}

const STOOL: &str = r#"
bodies = [{ name = "floor", material = "m", fixed = true, shape = { type = "plane" } }]
assemblies = [{ name = "r", type = "urdf", material = "m", file = "r.urdf", position = [1, 2, 0.1], rotation = { axis = [0, 0, 1], degrees = 120 } }]
output = { track = ["r.beam", "r.front", "r.left", "r.right", "r.imu"], frames = [] }
"#;

/// The means of the next ten steps, after ten more.
fn wrenches<const N: usize>(scene: Scene, names: [&str; N]) -> [[DVec3; 2]; N] {
    let mut world = scene.into_world();
    let mut mean = || {
        (0..10).for_each(|_| _ = world.step().unwrap());
        names.map(|name| world.take_contact_wrench(world.body(name).unwrap()).unwrap())
    };
    [mean(), mean()][1].map(|wrench| [wrench.force(), wrench.torque()])
}

#[track_caller]
fn assert_close(got: DVec3, expected: DVec3, scale: f64) {
    assert!(got.distance(expected) < 1e-3 * scale, "{got} is not {expected}");
}

#[test]
fn each_foot_bears_what_statics_gives_it_and_the_body_bears_all() {
    let (weight, turn) = (4.0 * G, DQuat::from_rotation_z(120f64.to_radians()));
    // Moments about the line through the hind feet.
    let front = weight * 0.125 / 0.42;
    on_each_backend(stool().path(), STOOL, |with_scene| {
        // Without friction the feet cannot press against each other.
        with_scene(&["materials.m.friction=0"], &|scene| {
            let got = wrenches(scene, ["r.beam", "r.front", "r.left", "r.right", "r.imu"]);
            let hind = 0.5 * (weight - front);
            for ([force, torque], (load, ahead)) in
                got.into_iter().zip([(weight, 0.025), (front, 0.02), (hind, 0.0), (hind, 0.0), (0.0, 0.0)])
            {
                assert_close(force, load * DVec3::Z, weight);
                assert_close(torque, (turn * DVec3::X * ahead).cross(load * DVec3::Z), 0.1 * weight);
            }
        });
    });
}

#[test]
fn a_contact_counts_for_the_link_that_it_touches_on_a_free_a_jointed_or_a_fixed_body() {
    // Upside down, with a ball of 2 kg on the front foot and one of 3 kg on the beam.
    let text = r#"
bodies = [
    { name = "floor", material = "m", fixed = true, shape = { type = "plane" }, position = [0, 0, -0.02] },
    { name = "small", material = "m", mass = 2, shape = { type = "sphere", radius = 0.03 }, position = [0.32, 0, 0.13] },
    { name = "large", material = "m", mass = 3, shape = { type = "sphere", radius = 0.05 }, position = [0.1, 0, 0.07] },
]
assemblies = [{ name = "r", type = "urdf", material = "m", file = "r.urdf", rotation = { axis = [1, 0, 0], degrees = 180 } }]
output.track = ["r.front", "r.left"]
"#;
    let welded =
        "joints=[{ name = 'weld', type = 'fixed', bodies = ['world', 'r.left'], anchor = [0, 0, 0] }]";
    on_each_backend(stool().path(), text, |with_scene| {
        for holding in ["assemblies.r.fixed=false", welded, "assemblies.r.fixed=true"] {
            with_scene(&[holding], &|scene| {
                let [[force, torque], [on_left, _]] = wrenches(scene, ["r.front", "r.left"]);
                assert_close(force, -2.0 * G * DVec3::Z, 2.0 * G);
                assert_close(torque, 0.02 * 2.0 * G * DVec3::Y, 0.2 * G);
                assert_eq!(on_left, DVec3::ZERO);
            });
        }
    });
}

#[test]
fn a_link_takes_the_momentum_of_a_ball_that_bounces_off_it_in_whole_cut_or_short_steps() {
    // The ball hits the top of the front foot at 1 m/s. The rotor only turns too far for a whole step.
    let text = r#"
bodies = [
    { name = "ball", material = "m", mass = 2, shape = { type = "sphere", radius = 0.03 }, position = [0.32, 0, 0.1333], velocity = [0, 0, -1] },
    { name = "rotor", material = "m", shape = { type = "box", size = [0.1, 0.1, 0.1] }, position = [5, 0, 0], motion.angular_velocity = [0, 0, 0] },
]
assemblies = [{ name = "r", type = "urdf", material = "m", file = "r.urdf", rotation = { axis = [1, 0, 0], degrees = 180 } }]
joints = [{ name = "weld", type = "fixed", bodies = ["world", "r.beam"], anchor = [0, 0, 0] }]
output.track = ["r.beam", "r.front"]
"#;
    let bounce = |scene: Scene, parts: u32| {
        let mut world = scene.into_world();
        (0..5).for_each(|_| assert_eq!(world.step().unwrap().parts(), parts));
        assert_close(state(&world, "ball").velocity(), 0.5 * DVec3::Z, 1.0);
        for name in ["r.beam", "r.front"] {
            let force = world.take_contact_wrench(world.body(name).unwrap()).unwrap().force();
            assert_close(force * world.time(), -2.0 * 1.5 * DVec3::Z, 3.0);
        }
    };
    let (folder, [weightless, lively]) =
        (stool(), ["simulation.gravity=[0, 0, 0]", "materials.m.restitution=0.5"]);
    on_each_backend(folder.path(), text, |with_scene| {
        with_scene(&[weightless, lively], &|scene| bounce(scene, 1));
        with_scene(&[weightless, lively, "bodies.rotor.motion.angular_velocity=[0, 0, 400]"], &|scene| {
            bounce(scene, 4)
        });
    });
    bounce(load_in(folder.path(), text, &[weightless, lively, "simulation.substeps=3"]).unwrap(), 1);
}

#[test]
fn a_merged_link_has_the_pose_and_the_velocity_of_its_frame_also_in_its_track() {
    let (folder, out) = (stool(), tempdir().unwrap());
    let spun = [
        "simulation.gravity=[0, 0, 0]",
        "assemblies.r.position=[1, 2, 3]",
        "loads=[{ body = 'r.beam', torque = [0, 0, 1] }]",
    ];
    let world = to_the_end(load_in(folder.path(), STOOL, &spun).unwrap());
    let (beam, id) = (state(&world, "r.beam"), world.body("r.front").unwrap());
    let (foot, lever) = (world.state(id).unwrap(), beam.rotation() * DVec3::new(0.3, 0.0, -0.05));
    assert!(beam.angular_velocity().z > 1.0 && world.merged_into(id) == Some(beam.id()));
    assert_at(foot.position() - beam.position(), lever.into());
    assert_at(foot.velocity() - beam.velocity(), beam.angular_velocity().cross(lever).into());
    assert_at(foot.rotation() * DVec3::X, (beam.rotation() * DVec3::Y).into());

    load_in(folder.path(), STOOL, &spun).unwrap().run(&RunOptions::new(out.path()), &mut ()).unwrap();
    let track = fs::read_to_string(out.path().join("track/r.front.csv")).unwrap();
    let row: Vec<f64> = track.lines().last().unwrap().split(',').map(|cell| cell.parse().unwrap()).collect();
    assert_eq!([&row[1..4], &row[8..11]], [foot.position().to_array(), foot.velocity().to_array()]);

    let error =
        load_in(folder.path(), STOOL, &["loads=[{ body = 'r.front', force = [0, 0, 1] }]"]).unwrap_err();
    assert!(error.cause().contains("fixed to `r.beam`"), "{error}");
}

const HAND: &str = "assemblies = [{ name = 'r', type = 'urdf', material = 'm', file = 'r.urdf', self_collision = true, \
                    hold = true, fixed = true }]";

/// Two fingers on slides along x, which start at these places.
fn hand(first: &str, places: [f64; 2]) -> TempDir {
    let cube = "<box size='0.1 0.1 0.1'/>";
    folder_with(&[
        link("palm", cube, "0 0 0"),
        link("a", first, "0 0 0"),
        link("b", cube, "0 0 0"),
        joint("prismatic", ["palm", "a"], &format!("xyz='{} 0 0.09'", places[0])),
        joint("prismatic", ["palm", "b"], &format!("xyz='{} 0 0.09'", places[1])),
    ])
}

#[test]
fn links_that_overlap_at_the_start_are_named_and_left_in_peace() {
    let cube = "v -1 -1 -1\nv 1 -1 -1\nv 1 1 -1\nv -1 1 -1\nv -1 -1 1\nv 1 -1 1\nv 1 1 1\nv -1 1 1\nv 0 0 0.5\n\
                f 1 4 3 2\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\nf 5 6 9\nf 6 7 9\nf 7 8 9\nf 8 5 9\n";
    // The dented mesh holds all of the other finger, and so touches it nowhere.
    for first in ["<box size='0.1 0.1 0.1'/>", "<mesh filename='dented.obj' scale='0.3 0.3 0.3'/>"] {
        let folder = hand(first, [-0.035, 0.035]);
        fs::write(folder.path().join("dented.obj"), cube).unwrap();
        let scene = load_in(folder.path(), HAND, &[]).unwrap();
        assert_warnings(
            &scene,
            &["overlap at the start, so they never collide with each other: `a` and `b`"],
        );
        let world = to_the_end(scene);
        assert!(world.kinetic_energy() < 1e-12 && position(&world, "r.to_b").abs() < 1e-7);
    }
}

#[test]
fn links_that_are_apart_or_only_touch_still_collide() {
    for gap in [0.0, 0.02] {
        let folder = hand("<box size='0.1 0.1 0.1'/>", [-0.05, 0.05 + gap]);
        let closing = "assemblies.r.joint_settings.to_b.motor={ speed = -0.5, max_effort = 20 }";
        let scene = load_in(folder.path(), HAND, &[closing]).unwrap();
        assert_warnings(&scene, &[]);
        let travel = position(&to_the_end(scene), "r.to_b");
        assert!((travel + gap).abs() < 1e-4, "{travel}");
    }
}
