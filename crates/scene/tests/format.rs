//! Scene files: each key has its effect, and each fault is named with its place.

use std::f64::consts::PI;
use std::fs;

use conestep_multibody::{BodyState, DVec3, World};
use conestep_scene::{BuiltInScene, Scene, SceneError, SceneSource};

const SCENE: &str = r#"[simulation]
step = 0.001
duration = 0.5

[materials.glass]
density = 2500
friction = 0.4

[[bodies]]
name = "floor"
material = "glass"
fixed = true
shape = { type = "plane" }

[[bodies]]
name = "ball"
material = "glass"
shape = { type = "sphere", radius = 0.05 }
position = [0, 0, 0.05]

[[grains]]
name = "fine sand"
material = "glass"
count = 10
radius = 0.01
region = { type = "box", min = [5, 5, 0], max = [5.1, 5.1, 0.1] }
"#;

fn load(text: &str, overrides: &[&str]) -> Result<Scene, SceneError> {
    overrides.iter().copied().fold(SceneSource::from_text("test", text), SceneSource::with_override).load()
}

fn to_the_end(scene: Scene) -> World {
    let steps = scene.steps();
    let mut world = scene.into_world();
    for _ in 0..steps {
        world.step().unwrap();
    }
    world
}

fn ball(world: &World) -> BodyState {
    world.states().find(|state| world.group_name(state.group()) == Some("ball")).unwrap()
}

fn ball_at_the_end(overrides: &[&str]) -> BodyState {
    ball(&to_the_end(load(SCENE, overrides).unwrap()))
}

#[track_caller]
fn assert_near(got: f64, expected: f64, share: f64) {
    assert!((got - expected).abs() <= share * expected.abs(), "{got} is not within {share} of {expected}");
}

#[test]
fn faults_in_the_file_name_line_key_and_cause() {
    for (old, new, line, key, cause) in [
        ("friction", "fricton", 7, "materials.glass.fricton", "did you mean `friction`?"),
        ("[[grains]]", "[[grain]]", 21, "grain", "did you mean `grains`?"),
        ("[[grains]]", "[grains]", 21, "grains", "headed [[grains]]"),
        ("step = 0.001", "step = 0", 2, "simulation.step", "above 0"),
        ("duration = 0.5", "", 1, "simulation.duration", "required"),
        ("2500", "nan", 6, "materials.glass.density", "finite"),
        ("2500", "\"2500\"", 6, "materials.glass.density", "expected a number"),
        ("2500", "-1", 6, "materials.glass.density", "-1"),
        ("radius = 0.05", "radius = -0.05", 18, "bodies.ball.shape.radius", "-0.05"),
        ("[0, 0, 0.05]", "[0, 0.05]", 19, "bodies.ball.position", "a list of 3 numbers"),
        ("type = \"plane\"", "typ = \"plane\"", 13, "bodies.floor.shape.typ", "`type`"),
        ("\"glass\"\nfixed", "\"glas\"\nfixed", 11, "bodies.floor.material", "did you mean `glass`?"),
        ("\"ball\"", "\"floor\"", 16, "bodies.floor.name", ""),
        ("count = 10", "count = 1.5", 24, "grains.fine sand.count", "whole number"),
        ("count = 10", "count = 5000", 24, "grains.fine sand.count", ""),
        ("[simulation]", "format = 2\n[novelty]\n[simulation]", 1, "format", "format 2"),
    ] {
        let error = load(&SCENE.replace(old, new), &[]).unwrap_err();
        assert_eq!((error.file(), error.line(), error.key()), ("test", Some(line), Some(key)), "{error}");
        assert!(error.cause().contains(cause), "{error}");
    }
    let error = load(&SCENE.replace("0.4", "0,4"), &[]).unwrap_err().to_string();
    assert!(error.starts_with("test:7: not valid TOML") && error.contains("friction = 0,4"), "{error}");
}

#[test]
fn faults_in_an_override_name_the_override() {
    for (assignment, cause) in [
        ("simulation.step", "KEY=VALUE"),
        ("simulation.step=", "missing"),
        ("simulation.step=fast", "expected a number"),
        ("simulation.step.x=1", "single value"),
        ("simulation.gravity=[0, 0", "not a TOML value"),
        ("solver.tolerence=1", "did you mean `tolerance`?"),
        ("solver.tolerance=-1", "-1"),
        ("solver.omega=0.5", "only with the methods"),
        ("solver.precision=dubble", "did you mean `double`?"),
        ("solver.coarse_correction=1", "true or false"),
        ("solver.stabilisation=scaled", "needs a value"),
        ("solver.stabilisation={ scaled = 2 }", "2"),
        ("bodies.bal.mass=1", "did you mean `ball`?"),
        ("bodies.ball.rotation={ axis = [0, 0, 0], degrees = 1 }", "no direction"),
        ("bodies.floor.velocity=[1, 0, 0]", "for free bodies"),
        ("bodies.floor.motion={}", "cannot move"),
        ("output.track=['fine sand']", "group of grains"),
        ("output.track=['../ball']", "cannot name a file"),
        ("output.track=['ball', 'BALL']", "share its file"),
    ] {
        let error = load(SCENE, &[assignment]).unwrap_err();
        assert_eq!((error.assignment(), error.line()), (Some(assignment), None), "{error}");
        assert!(error.cause().contains(cause), "{error}");
    }
}

#[test]
fn a_mesh_that_looks_like_millimetres_is_remarked_on_unless_it_has_a_scale() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("part.obj"),
        "v 0 0 0\nv 80 0 0\nv 0 80 0\nv 0 0 80\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4",
    )
    .unwrap();
    let warnings = |keys: &str| {
        let body =
            format!("bodies=[{{name='part', material='m', shape={{type='mesh', file='part.obj'{keys}}}}}]");
        let text =
            "simulation = { step = 0.001, duration = 1 }\nmaterials.m = { density = 2500, friction = 0.4 }";
        SceneSource::from_text("test", text)
            .with_folder(folder.path())
            .with_override(body)
            .load()
            .unwrap()
            .facts()
            .warnings()
            .concat()
    };
    assert!(
        warnings("")
            .contains("bodies.part.shape.file: is 80 m wide; a file in millimetres needs scale = 0.001")
    );
    assert_eq!([warnings(", scale=1"), warnings(", scale=0.001")], ["", ""]);
}

#[test]
fn overrides_go_by_name_or_number_and_the_last_wins() {
    let overrides = [
        "grains.fine sand.count=3",
        "grains.'fine sand'.count=2e1",
        "bodies.1.position.2=7",
        "solver.method=pgs",
    ];
    assert!(load(SCENE, &overrides).unwrap_err().cause().contains("in quotes"));
    let scene = load(SCENE, &overrides[1..]).unwrap();
    assert_eq!(scene.world().body_count(), 21);
    assert_eq!(ball(scene.world()).position(), DVec3::new(0.0, 0.0, 7.0));
}

#[test]
fn both_forms_of_rotation_agree() {
    for rotation in ["{ axis = [0, 0, 2], degrees = 90 }", "{ quaternion = [1, 0, 0, 1] }"] {
        let scene = load(SCENE, &[&format!("bodies.ball.rotation={rotation}")]).unwrap();
        assert!((ball(scene.world()).rotation() * DVec3::X).abs_diff_eq(DVec3::Y, 1e-12), "{rotation}");
    }
}

#[test]
fn loads_follow_their_signals() {
    let force =
        "[3, { table = [[0, 0], [0.5, 8]] }, { sine = { amplitude = 6, frequency = 1, offset = 2 } }]";
    let loads = format!("loads=[{{ body = 'ball', force = {force}, torque = [0, 0, 0.01] }}]");
    let ball = ball_at_the_end(&[
        &loads,
        "simulation.gravity=[0, 0, 0]",
        "bodies.ball.mass=2",
        "bodies.ball.position.2=1",
    ]);
    // A signal is sampled once a step, which is 1/500 of the run.
    for (got, impulse) in ball.velocity().to_array().into_iter().zip([1.5, 2.0, 6.0 / PI + 1.0]) {
        assert_near(got, impulse / 2.0, 0.005);
    }
    assert_near(ball.angular_velocity().z, 0.005 / (0.4 * 2.0 * 0.05 * 0.05), 1e-4);
}

#[test]
fn a_pair_sets_the_friction_with_which_a_driven_floor_drags() {
    let ball = ball_at_the_end(&[
        "bodies.floor.fixed=false",
        "bodies.floor.motion.velocity=[10, 0, 0]",
        "pairs=[{ materials = ['glass', 'glass'], friction = 0.1 }]",
    ]);
    assert_near(ball.velocity().x, 0.1 * 9.81 * 0.5, 0.005);
}

#[test]
fn a_ball_falls_once_the_floor_has_left_and_wraps_in_a_periodic_box() {
    let ball = ball_at_the_end(&[
        "bodies.floor.until=0.25",
        "materials.glass.friction=0",
        "bodies.ball.velocity=[0, -1, 0]",
        "simulation.periodic.y=[-0.25, 5.75]",
    ]);
    assert_near(ball.velocity().z, -9.81 * 0.25, 0.005);
    assert_near(ball.position().y, 5.5, 1e-6);
}

#[test]
fn files_are_found_beside_the_scene_and_parts_are_scaled_and_placed() {
    let folder = tempfile::tempdir().unwrap();
    let shelf = "shapes = [{ type = 'mesh', file = 'shelf.obj', scale = 0.001, position = [0, 0, -0.25] }]";
    let text = SCENE.replace("shape = { type = \"plane\" }", shelf)
        + "[[grains]]\nname = 'listed'\nmaterial = 'glass'\nfile = 'bed.csv'\n";
    fs::write(folder.path().join("shelf.toml"), text).unwrap();
    fs::write(
        folder.path().join("shelf.obj"),
        "v -100 -100 50\nv 100 -100 50\nv 100 100 50\nv -100 100 50\nf 1 2 3 4\n",
    )
    .unwrap();
    fs::write(folder.path().join("bed.csv"), "x,y,z,diameter\n9,9,9,0.1\n9,8,,0.1\n").unwrap();
    let source = SceneSource::find(folder.path().join("shelf.toml")).unwrap();
    let error = source.load().unwrap_err();
    assert!(
        error.line() == Some(30) && error.cause().ends_with("bed.csv:3: z: the cell is empty"),
        "{error}"
    );

    fs::write(folder.path().join("bed.csv"), "x,y,z,diameter\n9,9,9,0.1\n").unwrap();
    let scene = source.load().unwrap();
    assert_eq!((scene.name(), scene.world().body_count()), ("shelf", 12));
    assert_near(ball(&to_the_end(scene)).position().z, -0.15, 1e-3);
}

#[test]
fn facts_give_counts_masses_and_extents() {
    let facts = load(SCENE, &[]).unwrap().facts();
    let [ball, sand] = facts.groups() else { panic!("{facts:?}") };
    assert_eq!((ball.name(), sand.present(), sand.radius()), ("ball", 10, [0.01; 2]));
    assert_near(sand.mass(), 10.0 * 2500.0 * 4.0 / 3.0 * PI * 1e-6, 1e-6);
    assert_eq!(facts.extent(), Some([DVec3::new(-0.05, -0.05, 0.0), DVec3::new(5.1, 5.1, 0.1)]));
    assert_eq!((facts.surfaces()[0].name(), facts.surfaces()[0].extent()), ("floor", None));
    assert_eq!((facts.rows(), facts.warnings()), (101, &[][..]));
}

#[test]
fn a_step_is_judged_against_the_time_in_which_a_grain_falls_its_size() {
    let sand = "[[grains]]\nname = 'sand'\nmaterial = 'glass'\ncount = 200\nradius = 0.005\n\
        region = { type = 'box', min = [1, 1, 0], max = [1.2, 1.2, 0.05] }";
    let warnings = |assignments: &[&str]| {
        load(&format!("{SCENE}\n{sand}"), assignments).unwrap().facts().warnings().join("\n")
    };
    // That time is 32 ms here.
    assert_eq!(warnings(&["simulation.step=0.006"]), "");
    assert!(warnings(&["simulation.step=0.007"]).ends_with("too slowly; take 3.2e-3 s or less"));
    assert_eq!(warnings(&["simulation.step=0.007", "simulation.gravity=[0, 0, 0]"]), "");
}

#[test]
fn likely_mistakes_get_one_warning_each() {
    for (assignment, warning) in [
        ("materials.glass.density=2.5", "g/cm³"),
        ("materials.glass.friction=30", "not an angle"),
        ("bodies.floor.until=5", "never leaves"),
        ("bodies.ball.position.2=0.04", "overlap by up to 10.0%"),
        ("simulation.step=0.05", "diameters in one step"),
        ("bodies.floor.shape={ type = 'bin', size = [900, 900, 1] }", "millimetres"),
    ] {
        let facts = load(SCENE, &[assignment]).unwrap().facts();
        assert!(matches!(facts.warnings(), [only] if only.contains(warning)), "{:?}", facts.warnings());
    }
}

#[test]
fn built_in_scenes_load_without_warnings() {
    for built_in in BuiltInScene::all() {
        let facts = SceneSource::built_in(built_in.name()).unwrap().load().unwrap().facts();
        assert!(facts.warnings().is_empty(), "{}: {:?}", built_in.name(), facts.warnings());
        for group in facts.groups() {
            let arrives_later = facts.arrivals().any(|(name, _)| name == group.name());
            let is_fed = built_in.text().contains("mass_rate =");
            assert_eq!(
                group.present(),
                if arrives_later || is_fed { 0 } else { group.count() },
                "{}",
                built_in.name()
            );
        }
    }
    assert!(SceneSource::find("hourglas").unwrap_err().cause().contains("did you mean `hourglass`?"));
}

#[test]
fn precision_and_the_coarse_correction_reach_the_solver() {
    let bed = r#"
        simulation = { step = 0.002, duration = 0.002 }
        solver = { tolerance = 0, max_iterations = 40 }
        materials.glass = { density = 2500, friction = 0.4 }
        bodies = [{ name = "floor", material = "glass", fixed = true, shape = { type = "plane" } }]
        [[grains]]
        name = "sand"
        material = "glass"
        radius = 0.01
        lattice = { type = "cubic", counts = [1, 1, 100] }
    "#;
    let end = |overrides: &[&str]| -> Vec<DVec3> {
        to_the_end(load(bed, overrides).unwrap()).states().map(|state| state.velocity()).collect()
    };
    let usual = end(&[]);
    assert!(end(&["solver.precision=single", "solver.coarse_correction=true"]) == usual);
    for assignment in ["solver.precision=double", "solver.coarse_correction=false"] {
        assert!(end(&[assignment]) != usual, "{assignment}");
        let error = load(bed, &[assignment, "solver.method=pgs"]).unwrap_err();
        assert!(error.to_string().contains("only with the methods"), "{error}");
    }
}

#[test]
fn a_step_that_is_left_out_is_chosen_if_anything_moves() {
    let text = SCENE.replace("step = 0.001", "");
    let scene = load(&text, &[]).unwrap();
    assert_eq!(scene.steps(), (0.5 / scene.world().step_size()).round() as u64);
    let error = load(&text, &["simulation.gravity=[0, 0, 0]"]).unwrap_err();
    assert!(error.key() == Some("simulation.step") && error.cause().contains("cannot be chosen"), "{error}");
}
