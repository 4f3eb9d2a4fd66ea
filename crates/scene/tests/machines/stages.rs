use conestep_scene::RunOptions;
use tempfile::tempdir;

use super::*;

const BED: &str = r#"
output.frames = []
bodies = [
    { name = "floor", material = "m", fixed = true, shape = { type = "plane" } },
    { name = 'brick, "red"', material = "m", shape = { type = "box", size = [0.1, 0.1, 0.2] }, center_of_mass = [0, 0, 0.05], position = [1, 0, 1], angular_velocity = [1, 2, 3] },
    { name = "bob", material = "m", shape = { type = "sphere", radius = 0.05 }, position = [2, 0, 1] },
]

[[grains]]
name = "sand"
material = "m"
count = 10
radius = [0.02, 0.03]
velocity = [0.1, 0, 0]
region = { type = "box", min = [3, 0, 0], max = [3.3, 0.3, 0.3] }

[[grains]]
name = "gravel"
material = "m"
count = 12
region = { type = "box", min = [0, 0, 0], max = [0.4, 0.4, 0.4] }
mixture = [
    { name = "cones", share = 1, shape = { type = "cone", radius = 0.03, length = 0.06 }, scale = [0.8, 1.2] },
    { name = "balls", share = 1, radius = 0.025 },
]
"#;

fn settle(folder: &Path) -> World {
    load(BED, &[]).unwrap().run(&RunOptions::new(folder.join("bed")), &mut ()).unwrap();
    let mut world = load(BED, &[]).unwrap().into_world();
    for _ in 0..100 {
        world.step().unwrap();
    }
    world
}

#[test]
fn grains_and_loose_bodies_take_up_their_earlier_state() {
    let folder = tempdir().unwrap();
    let earlier = settle(folder.path());
    let scene = load_in(folder.path(), BED, &["simulation.start=bed", "simulation.seed=5"]).unwrap();
    assert!(scene.facts().warnings().iter().all(|warning| warning.contains("overlap")));
    assert_eq!(scene.world().body_count(), earlier.body_count());
    for (now, then) in scene.world().states().zip(earlier.states()) {
        assert_eq!(now.group(), then.group());
        assert_at(now.center_of_mass(), then.center_of_mass().into());
        assert_at(now.velocity(), then.velocity().into());
        assert_at(now.angular_velocity(), then.angular_velocity().into());
        assert!(now.rotation().abs_diff_eq(then.rotation(), 1e-12));
        assert_near(now.mass(), then.mass(), 1e-12);
    }
}

#[test]
fn what_does_not_carry_over_is_reported() {
    let folder = tempdir().unwrap();
    settle(folder.path());
    let results = folder.path().join("bed/final.csv");
    let rows = fs::read_to_string(&results).unwrap();
    fs::write(&results, rows.split_inclusive('\n').filter(|row| !row.contains("cones")).collect::<String>())
        .unwrap();
    let overrides = [
        "simulation.start=bed",
        "joints=[{ name = 'pivot', type = 'spherical', bodies = ['world', 'bob'], anchor = [2, 0, 2] }]",
        "grains.sand.name=sands",
        "bodies.1.mass=7",
    ];
    let scene = load_in(folder.path(), BED, &overrides).unwrap();
    assert_at(state(scene.world(), "bob").position(), [2.0, 0.0, 1.0]);
    assert_warnings(
        &scene,
        &["`bob` starts as described", "did you mean `sands`?", "placed anew", "has changed", "part `cones`"],
    );

    let error = load_in(folder.path(), "", &["simulation.start=bed"]).unwrap_err();
    assert!(
        error.key() == Some("simulation.start") && error.cause().contains("nothing in the scene"),
        "{error}"
    );
    let error = load_in(folder.path(), BED, &["simulation.start=nowhere"]).unwrap_err();
    assert!(error.cause().contains("final.csv: cannot be read"), "{error}");
}
