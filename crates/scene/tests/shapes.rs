//! The keys of shapes, contact laws and the fluid, and what the frames show of shaped bodies.

use std::f64::consts::PI;
use std::fs;
use std::path::Path;

use conestep_multibody::{BodyState, DVec3, World};
use conestep_scene::{RunOptions, Scene, SceneError, SceneSource};
use tempfile::tempdir;

const SCENE: &str = r#"
simulation = { step = 0.001, duration = 0.2 }
materials.clay = { density = 1000, friction = 0.5 }
bodies = [
    { name = "floor", material = "clay", fixed = true, shape = { type = "plane" } },
    { name = "it", material = "clay", shape = { type = "box", size = [0.1, 0.1, 0.1] }, position = [0, 0, 0.05] },
]
"#;

/// A unit cube, wound inwards, with a vertex that no face uses.
const CUBE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nv 0 0 1\nv 1 0 1\nv 0 1 1\nv 1 1 1\nv 9 9 9\n\
    f 3 7 5 1\nf 6 8 4 2\nf 5 6 2 1\nf 4 8 7 3\nf 2 4 3 1\nf 7 8 6 5\n";

/// Loads the scene from a folder that has some files beside it.
fn load(overrides: &[&str]) -> Result<Scene, SceneError> {
    let folder = tempdir().unwrap();
    for (name, text) in [
        ("scene.toml", SCENE),
        ("cube.obj", CUBE),
        ("cup.obj", &CUBE.replace("f 7 8 6 5\n", "")),
        ("pair.csv", "x,y,z,d\n0,0,0,2\n1,0,0,2\n"),
        ("map.asc", "ncols 3\nnrows 2\nxllcorner 500\nyllcorner 0\ncellsize 2\n0 0 0\n0 0 1\n"),
        ("survey.txt", "0 0 0\n4000 0 0\n4000 2000 1000\n0 2000 0\n700 900 0\n"),
        ("map.csv", "0;0;0\n0;0;0,5\n"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let source = SceneSource::find(folder.path().join("scene.toml")).unwrap();
    overrides.iter().copied().fold(source, SceneSource::with_override).load()
}

fn first(world: &World) -> BodyState {
    world.states().next().unwrap()
}

fn at_the_end(overrides: &[&str]) -> BodyState {
    let scene = load(overrides).unwrap();
    let (steps, mut world) = (scene.steps(), scene.into_world());
    for _ in 0..steps {
        world.step().unwrap();
    }
    first(&world)
}

#[track_caller]
fn assert_near(got: f64, expected: f64, share: f64) {
    assert!((got - expected).abs() <= share * expected.abs(), "{got} is not within {share} of {expected}");
}

/// The numbers of one array of a frame, each of `N` bytes.
fn array<const N: usize, T>(path: &Path, name: &str, number: fn([u8; N]) -> T) -> Vec<T> {
    let bytes = fs::read(path).unwrap();
    let xml = String::from_utf8_lossy(&bytes);
    let (head, _) = xml.split_once("\"raw\">\n_").unwrap();
    let element = head.split_once(&format!("Name=\"{name}\"")).unwrap().1;
    let offset: usize =
        element.split_once("offset=\"").unwrap().1.split('"').next().unwrap().parse().unwrap();
    let (length, data) = bytes[head.len() + 8 + offset..].split_first_chunk().unwrap();
    data[..u64::from_le_bytes(*length) as usize].as_chunks().0.iter().copied().map(number).collect()
}

fn singles(path: &Path, name: &str) -> Vec<f64> {
    array(path, name, |bytes| f64::from(f32::from_le_bytes(bytes)))
}

#[test]
fn each_type_of_shape_gets_its_volume() {
    let cube = "{ type = 'mesh', file = 'cube.obj', scale = 2 }";
    for (shape, volume) in [
        ("{ type = 'box', size = [1, 2, 3] }", 6.0),
        ("{ type = 'cylinder', radius = 1, length = 3 }", 3.0 * PI),
        ("{ type = 'cone', radius = 2, length = 3 }", 4.0 * PI),
        ("{ type = 'capsule', radius = 1, length = 2 }", 10.0 / 3.0 * PI),
        ("{ type = 'ellipsoid', radii = [1, 2, 3] }", 8.0 * PI),
        ("{ type = 'hull', points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 3]], scale = 2 }", 4.0),
        ("{ type = 'hull', file = 'cup.obj' }", 1.0),
        (cube, 8.0),
        (
            &format!(
                "{{ type = 'compound', shapes = [{cube}, {{ type = 'box', size = [2, 2, 2], position = [2, 1, 1] }}] }}"
            ),
            12.0,
        ),
        ("{ type = 'clump', spheres = [[0, 0, 0, 2], [2, 0, 0, 2]], scale = 0.5 }", 2.25 * PI),
        ("{ type = 'clump', file = 'pair.csv' }", 2.25 * PI),
        (&format!("{{ type = 'clump', count = 9, shape = {cube} }}"), 8.0),
    ] {
        assert_near(
            first(load(&[&format!("bodies.it.shape={shape}")]).unwrap().world()).mass(),
            1000.0 * volume,
            3e-4,
        );
    }
}

#[test]
fn faults_in_a_shape_name_its_key() {
    for (shape, key, cause) in [
        ("{ type = 'cube' }", ".type", "did you mean `box`?"),
        ("{ type = 'cone', radius = 1, length = 0 }", ".length", "must be positive"),
        ("{ type = 'hull', points = [[0, 0, 0], [1, 1, 1]] }", ".points", "enclose no volume"),
        ("{ type = 'mesh', file = 'cup.obj' }", "", "it is open"),
        (
            "{ type = 'clump', count = 5, shape = { type = 'mesh', file = 'cup.obj' } }",
            ".shape.file",
            "it is open",
        ),
        ("{ type = 'clump', count = 5, file = 'cube.obj' }", ".count", "goes with a `shape`"),
        ("{ type = 'clump', count = 5000, shape = { type = 'sphere', radius = 1 } }", ".count", "1 to 1000"),
        ("{ type = 'clump', spheres = [[0, 0, 0, 1], [1, 0, 0, -1]] }", ".spheres", "sphere 2"),
        ("{ type = 'terrain', heights = [[0, 0], [0]], size = [1, 1] }", ".heights", "row 2"),
        (
            "{ type = 'terrain', file = 'pair.csv', size = [1, 1] }",
            ".file",
            "pair.csv: its points cover no area",
        ),
        ("{ type = 'bin', size = [1, 1, 1] }", "", "cannot be free"),
    ] {
        let error = load(&[&format!("bodies.it.shape={shape}")]).unwrap_err();
        assert!(
            error.key() == Some(&format!("bodies.it.shape{key}")) && error.cause().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn other_faults_name_their_key() {
    for (assignment, key, cause) in [
        ("materials.clay.restitution=1.5", "materials.clay.restitution", "between 0 and 1"),
        (
            "pairs=[{ materials = ['clay', 'clay'], kinetic_friction = 0.6 }]",
            "pairs.0.kinetic_friction",
            "at most",
        ),
        ("bodies.it.surface_velocity=[1, 0, 0]", "bodies.it.surface_velocity", "for fixed bodies"),
        ("exclusions=[{ between = ['it', 'flor'] }]", "exclusions.0.between.1", "did you mean `floor`?"),
        ("exclusions=[{ between = ['it'] }]", "exclusions.0.between", "two names"),
        ("fluid={ density = 1000, viscosity = -1 }", "fluid.viscosity", "zero or more"),
        ("output.pressure=['floor']", "output.pressure.0", "a `mesh` or a `terrain`"),
    ] {
        let error = load(&[assignment]).unwrap_err();
        assert!(error.key() == Some(key) && error.cause().contains(cause), "{error}");
    }
}

#[test]
fn a_mended_mesh_is_reported_only_if_it_is_free() {
    let cube = "shape={ type = 'mesh', file = 'cube.obj', scale = 0.1 }";
    let facts = load(&[&format!("bodies.it.{cube}")]).unwrap().facts();
    let wanted = "bodies.it.shape: the mesh was mended: turned 1 shell right side out";
    assert!(matches!(facts.warnings(), [only] if only.ends_with(wanted)), "{:?}", facts.warnings());
    let facts =
        load(&[&format!("bodies.floor.{cube}"), "bodies.floor.position=[0, 0, -0.1]"]).unwrap().facts();
    assert_eq!(facts.warnings(), [""; 0]);
}

#[test]
fn laws_conveyors_exclusions_and_the_fluid_have_their_effect() {
    let belt = "bodies.floor.surface_velocity=[0, 5, 0]";
    let pair = "pairs=[{ materials = ['clay', 'clay'], kinetic_friction = 0.2 }]";
    assert_near(at_the_end(&[belt, pair]).velocity().y, 0.2 * 9.81 * 0.2, 0.01);
    let through = "exclusions=[{ between = ['floor', 'it'] }]";
    assert_near(at_the_end(&[through, "fluid.density=250"]).velocity().z, -0.75 * 9.81 * 0.2, 1e-6);
    let glued = at_the_end(&["simulation.gravity=[0, 0, 9.81]", "materials.clay.cohesion=20"]);
    assert_near(glued.position().z, 0.05, 1e-4);
    let ball = "bodies.it.shape={ type = 'sphere', radius = 0.05 }";
    let thrown = [
        ball,
        "simulation.gravity=[0, 0, 0]",
        "bodies.it.velocity=[0, 0, -1]",
        "materials.clay.restitution=0.7",
    ];
    assert_near(at_the_end(&thrown).velocity().z, 0.7, 1e-3);
    let spun = at_the_end(&[
        ball,
        "bodies.it.angular_velocity=[0, 0, 10]",
        "materials.clay.spinning_friction=0.001",
    ]);
    assert_near(spun.angular_velocity().z, 10.0 - 9.81 * 0.2, 1e-3);
}

#[test]
fn terrain_from_a_file_is_the_terrain_from_rows() {
    let triangles = |source: &str| {
        let scene =
            load(&[&format!("bodies.floor.shape={{ type = 'terrain', size = [4, 2], {source} }}")]).unwrap();
        scene.world().surfaces().next().unwrap().1.triangles(0.0)
    };
    assert_eq!(
        triangles("file = 'map.csv', height_scale = 2"),
        triangles("heights = [[0, 0, 0], [0, 0, 1]]")
    );
}

#[test]
fn frames_place_each_shape_of_their_table() {
    let out = tempdir().unwrap();
    let out = out.path();
    let grains = "grains=[{ name = 'dice', material = 'clay', count = 20, scale = [0.2, 0.4], \
        shape = { type = 'box', size = [0.1, 0.1, 0.1] }, region = { type = 'box', min = [1, 1, 0], max = [2, 2, 1] } }]";
    let scene = |more: &str| load(&[grains, "simulation.duration=0.002", more]).unwrap();
    scene("output.solid_grains=true").run(&RunOptions::new(out), &mut ()).unwrap();
    let [bodies, solids, shape] =
        ["bodies_000002", "solids_000002", "shape_000001"].map(|name| out.join(format!("frames/{name}.vtp")));
    let points = |path: &Path| -> Vec<DVec3> {
        array(path, "position", f64::from_le_bytes).chunks(3).map(DVec3::from_slice).collect()
    };
    // The named cube and the grains share one entry.
    assert_eq!(array(&bodies, "shape", u32::from_le_bytes), [1; 21]);
    let (scales, rotations, drawn) =
        (singles(&bodies, "scale"), singles(&bodies, "rotation"), points(&solids));
    assert_eq!(drawn.len(), 21 * 8);
    for (index, origin) in points(&bodies).into_iter().enumerate() {
        let [w, x, y, z] = rotations[4 * index..][..4] else { unreachable!() };
        for (corner, drawn) in points(&shape).into_iter().zip(&drawn[8 * index..]) {
            let placed = origin + conestep_multibody::DQuat::from_xyzw(x, y, z, w) * corner * scales[index];
            assert!(placed.distance(*drawn) < 1e-7);
        }
    }

    scene("output.solid_grains=false").run(&RunOptions::new(out).with_force(true), &mut ()).unwrap();
    assert_eq!(points(&solids).len(), 8);
    scene("output.frames=[]").run(&RunOptions::new(out).with_force(true), &mut ()).unwrap();
    assert!(!out.join("frames").exists() && !out.join("shapes.vtm").exists());
}

#[test]
fn the_network_and_the_pressure_carry_the_weight() {
    let out = tempdir().unwrap();
    let out = out.path();
    // The cube stands on a slope, on the second triangle of the floor's second shape.
    let floor = "bodies.0={ name = 'floor', material = 'clay', fixed = true, shapes = [{ type = 'plane', position = [0, 0, -1] }, \
        { type = 'terrain', heights = [[0, 0], [0, 0]], size = [2, 2], position = [-0.5, -0.5, 0] }] }";
    let output = "output={ every = 0.1, contacts = true, pressure = ['floor'] }";
    load(&[floor, output, "simulation.gravity=[2, 0, -10]"])
        .unwrap()
        .run(&RunOptions::new(out), &mut ())
        .unwrap();
    let [contacts, pressure] =
        ["contacts", "pressure"].map(|name| out.join(format!("frames/{name}_000002.vtp")));
    assert_near(singles(&contacts, "normal_force").iter().sum(), 10.0, 1e-3);
    assert!(array(&contacts, "ids", u64::from_le_bytes).chunks(2).all(|ids| ids == [0, 1]));
    let ends = array(&contacts, "position", f64::from_le_bytes);
    assert!(ends.chunks(9).all(|line| line[2].abs() < 1e-4 && (line[8] - 0.05).abs() < 1e-4));

    let (pressures, shear) = (singles(&pressure, "pressure"), singles(&pressure, "shear"));
    assert_eq!((pressures.len(), pressures[0]), (2, 0.0));
    assert_near(pressures[1], 10.0 / 2.0, 1e-3);
    assert_near(shear[3], 2.0 / 2.0, 1e-3);
    assert_near(singles(&pressure, "force")[5], -10.0, 1e-3);
}

#[test]
fn a_map_with_coordinates_has_its_own_size_about_the_origin() {
    for (keys, high, warning) in [
        ("file = 'map.asc'", [2.0, 1.0, 1.0], "has its middle at x = 503, y = 2"),
        ("file = 'map.asc', size = [8, 2]", [4.0, 1.0, 1.0], "spans 4 by 2"),
        ("file = 'survey.txt', length_unit = 'mm', height_scale = 3", [2.0, 1.0, 3.0], "x = 2, y = 1"),
    ] {
        let scene = load(&[&format!("bodies.floor.shape={{ type = 'terrain', {keys} }}")]).unwrap();
        let bounds = scene.world().surfaces().next().unwrap().1.bounds().unwrap();
        assert_eq!(bounds, [DVec3::new(-high[0], -high[1], 0.0), high.into()]);
        assert!(
            scene.facts().warnings().iter().any(|it| it.contains(warning)),
            "{:?}",
            scene.facts().warnings()
        );
    }
}
