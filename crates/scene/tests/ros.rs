//! Robots as ROS ships them.

use std::fs;

use conestep_multibody::DVec3;
use conestep_scene::{Scene, SceneError, SceneSource};
use tempfile::tempdir;

const INERTIA: &str = "ixx='0.01' iyy='0.008' izz='0.004'";
const BOX: &str = "<geometry><box size='0.1 0.2 0.3'/></geometry>";
/// The same box, as half of one in millimetres that its node stretches.
const COLLADA: &str = "<COLLADA><asset><unit meter='0.001'/></asset><geometry id='g'><mesh><source id='p'><float_array>\
    -50 -100 -75  50 -100 -75  -50 100 -75  50 100 -75  -50 -100 75  50 -100 75  -50 100 75  50 100 75</float_array></source>\
    <vertices><input semantic='POSITION' source='#p'/></vertices><polylist><input semantic='VERTEX'/><vcount>4 4 4 4 4 4</vcount>\
    <p>0 4 6 2 1 3 7 5 0 1 5 4 2 6 7 3 0 2 3 1 4 5 7 6</p></polylist></mesh></geometry>\
    <visual_scene><node><scale>1 1 2</scale><instance_geometry url='#g'/></node></visual_scene></COLLADA>";

fn robot(inertia: &str, collision: &str) -> String {
    format!(
        "<robot name='r'>\n<link name='a'><inertial><mass value='1'/><inertia {inertia}/></inertial>\n\
         <collision>{collision}</collision></link></robot>"
    )
}

fn load(urdf: &[u8]) -> Result<Scene, SceneError> {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("r.urdf"), urdf).unwrap();
    fs::write(folder.path().join("a box.dae"), COLLADA).unwrap();
    let scene = "simulation = { step = 0.002, duration = 1 }\nmaterials.m = { density = 1000, friction = 0.5 }\n\
                 assemblies = [{ name = 'r', type = 'urdf', file = 'r.urdf', material = 'm' }]";
    SceneSource::from_text("scene", scene).with_folder(folder.path()).load()
}

#[track_caller]
fn assert_reaches(urdf: &str, corner: [f64; 3], warning: Option<&str>) {
    let scene = load(urdf.as_bytes()).unwrap_or_else(|error| panic!("{urdf}: {error}"));
    let [_, high] = scene.world().shape(0).unwrap().bounds().unwrap();
    assert!(high.distance(DVec3::from(corner)) < 1e-8, "{urdf}: {high}");
    let facts = scene.facts();
    match (facts.warnings(), warning) {
        ([], None) => {}
        ([first, ..], Some(cause)) => assert!(first.contains(cause), "{first}"),
        (warnings, _) => panic!("{urdf}: {warnings:?}"),
    }
}

#[test]
fn what_ros_loads_loads() {
    let (plain, upright) = (robot(INERTIA, BOX), [0.05, 0.1, 0.15]);
    let within = |part: &str| plain.replace("</robot>", &format!("{part}</robot>"));
    let mesh = |address: &str| robot(INERTIA, &format!("<geometry><mesh filename='{address}'/></geometry>"));
    for urdf in [
        format!("\n<?xml version='1.0'?><!DOCTYPE robot [<!ENTITY maker 'x'>]>{plain}"),
        format!("{plain}\0\0 stray <!-- <link name='old'/> --> <"),
        within("<gazebo><sensor:camera name='R&D'/>a & b</gazebo><!-- a -- b -->"),
        within(&format!("<gazebo>{}{}</gazebo>", "<a>".repeat(100_000), "</a>".repeat(100_000))),
        mesh("a box.dae"),
        mesh("file://a%20box.dae"),
    ] {
        assert_reaches(&urdf, upright, None);
    }
    assert_reaches(
        &within("<drake:joint name='j' xmlns:drake='d'/>"),
        upright,
        Some("`drake:joint` is unknown"),
    );
    assert_reaches(&robot("ixx='0.004' iyy='0.002' izz='0.0063'", BOX), upright, Some("are mended"));
    assert_reaches(&robot("ixx='-3e-20' iyy='-3e-20' izz='0'", BOX), upright, Some("are mended"));
    let point = "<link name='b'><inertial><mass value='0.1'/><inertia ixx='0' iyy='0' izz='0'/></inertial></link>\
                 <joint name='j' type='continuous'><parent link='a'/><child link='b'/></joint>";
    assert_reaches(&within(point), upright, Some("is a point mass"));
    assert_reaches(&robot(INERTIA, &format!("<origin quat_xyzw='1 0 0 1'/>{BOX}")), [0.05, 0.15, 0.1], None);
}

#[test]
fn what_has_no_one_meaning_is_refused_by_its_line() {
    let plain = robot(INERTIA, BOX);
    let latin: Vec<u8> = plain.replace("'a'", "'ä'").chars().map(|c| c as u8).collect();
    for (urdf, cause) in [
        (robot("ixx='0.004' iyy='0.002' izz='0.63'", BOX).into_bytes(), "r.urdf:2: link `a`: inertia"),
        (
            robot(INERTIA, &format!("<origin rpy='0 0 1' quat_xyzw='0 0 0 1'/>{BOX}")).into(),
            "r.urdf:3: link `a`: <origin>",
        ),
        (format!("{plain}\n<link name='b'/></robot>").into(), "r.urdf:4: `<link>` stands after the end"),
        (latin, "save the file as UTF-8"),
    ] {
        let error = load(&urdf).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
