//! The coefficients of contact in a scene: their effects, the pairs that they make, and what is said of doubtful ones.

use std::f64::consts::PI;

use conestep_multibody::BodyState;
use conestep_scene::{Scene, SceneError, SceneSource};

/// A ball of 10 g on a floor of another material.
const SCENE: &str = r#"[simulation]
step = 0.001
duration = 0.1

[materials]
glass = { density = 2500, friction = 0.4 }
steel = { density = 7800, friction = 0.3 }
unused = { density = 1000, friction = 0.1 }

[[bodies]]
name = "floor"
material = "steel"
fixed = true
shape = { type = "plane" }

[[bodies]]
name = "ball"
material = "glass"
shape = { type = "sphere", radius = 0.01 }
position = [0, 0, 0.01]
mass = 0.01
"#;

fn load(overrides: &[&str]) -> Result<Scene, SceneError> {
    overrides.iter().copied().fold(SceneSource::from_text("test", SCENE), SceneSource::with_override).load()
}

/// The override that gives the ball and the floor these keys.
fn pair(keys: &str) -> String {
    format!("pairs=[{{ materials = ['glass', 'steel'], {keys} }}]")
}

fn ball_at_the_end(overrides: &[&str]) -> BodyState {
    let scene = load(overrides).unwrap();
    let (steps, mut world) = (scene.steps(), scene.into_world());
    (0..steps).for_each(|_| assert!(world.step().unwrap().converged()));
    world.states().next().unwrap()
}

fn warnings(overrides: &[&str]) -> Vec<String> {
    load(overrides).unwrap().facts().warnings().to_vec()
}

#[test]
fn each_bond_holds_a_ball_up_to_its_force() {
    let radius = 0.01;
    for (keys, force) in [
        ("cohesion = 0.02", 0.02),
        ("work_of_adhesion = 0.5", 1.5 * PI * 0.5 * radius),
        ("surface_tension = 0.072, bridge_volume = 1e-9", 4.0 * PI * 0.072 * radius),
    ] {
        let height = |share: f64| {
            let gravity = format!("simulation.gravity=[0, 0, {}]", share * force / 0.01);
            ball_at_the_end(&[&pair(keys), &gravity, "simulation.duration=0.5"]).position().z - radius
        };
        assert!(height(0.97) < 1e-3 * radius && height(1.03) > radius, "{keys}: {}", height(0.97));
    }
}

#[test]
fn the_keys_of_friction_have_their_effects() {
    let speed = |overrides: &[&str], wanted: f64| {
        let got = ball_at_the_end(overrides).velocity().x;
        assert!((got - wanted).abs() < 0.005 * wanted, "{overrides:?}: {got}, not {wanted}");
    };
    let (sliding, rolling) = ("bodies.ball.velocity=[1, 0, 0]", "bodies.ball.angular_velocity=[0, 100, 0]");
    speed(&[sliding, rolling, &pair("rolling_coefficient = 0.1")], 1.0 - 0.1 * 0.1 * 9.81 / 1.4);
    let grooves = "bodies.floor.anisotropy={ direction = [2, 0, 0], ratio = 0.5 }";
    speed(&[sliding, grooves], 1.0 - 0.1 * 0.5 * 0.3 * 9.81);
    let bouncy = pair("restitution = 1, tangential_restitution = 0.4");
    speed(&["bodies.ball.velocity=[1, 0, -3]", &bouncy], 1.0 - 1.4 * 2.0 / 7.0);
}

#[test]
fn only_pairs_that_can_touch_are_listed_with_what_they_end_up_with() {
    let overrides =
        ["materials.glass.restitution=0.9", "materials.steel.restitution=0.6", &pair("cohesion = 2")];
    let facts = load(&overrides).unwrap().facts();
    let [only] = facts.pairs() else { panic!("{:?}", facts.pairs()) };
    assert_eq!(only.materials(), &["glass", "steel"]);
    assert_eq!(only.coefficients(), [("friction", 0.3), ("restitution", 0.6), ("cohesion", 2.0)]);
    assert_eq!(facts.warnings(), [""; 0]);
}

#[test]
fn a_wall_that_cancels_a_key_by_leaving_it_out_is_warned_of() {
    for (key, value) in [("restitution", 0.9), ("rolling_coefficient", 0.1), ("cohesion", 0.01)] {
        let given = format!("materials.glass.{key}={value}");
        let said = warnings(&[&given]);
        let words = format!("materials.steel: leaves out `{key}`, which cancels that of `glass`");
        assert!(matches!(&said[..], [only] if only.contains(&words)), "{said:?}");
        assert_eq!(warnings(&[&given, &format!("materials.steel.{key}=0")]), [""; 0]);
        assert_eq!(warnings(&[&given, &pair(&format!("{key} = 0"))]), [""; 0]);
    }
}

#[test]
fn a_key_that_only_a_wall_has_is_warned_of() {
    let given = "materials.steel.restitution=0.9";
    let said = warnings(&[given]);
    assert!(matches!(&said[..], [only] if only.contains("steel.restitution: has no effect")), "{said:?}");
    assert_eq!(warnings(&[given, "materials.glass.restitution=0"]), [""; 0]);
}

#[test]
fn a_key_of_another_table_or_program_is_told_where_to_go() {
    for (given, advice) in [
        ("materials.glass.surface_energy=0.03", "`work_of_adhesion`, which is twice"),
        ("materials.glass.coefficient_of_restitution=0.5", "`restitution`"),
        ("materials.glass.anisotropy=2", "[[bodies]]"),
        ("bodies.ball.restitution=0.5", "[materials.NAME]"),
    ] {
        let error = load(&[given]).unwrap_err();
        assert!(error.cause().contains(advice), "{error}");
    }
}

#[test]
fn values_in_other_units_are_warned_of() {
    for (keys, words) in [
        ("rolling_friction = 0.1", "`rolling_coefficient`"),
        ("rolling_coefficient = 30", "per cent"),
        ("cohesion = 3e5", "energy density"),
        ("work_of_adhesion = 400", "mJ/m²"),
        ("surface_tension = 72, bridge_volume = 1e-9", "mN/m"),
        ("surface_tension = 0.072, bridge_volume = 0.5", "microlitres"),
    ] {
        let said = warnings(&[&pair(keys)]);
        assert!(matches!(&said[..], [only] if only.contains(words)), "{keys}: {said:?}");
    }
}

#[test]
fn coefficients_that_make_no_sense_are_refused_by_their_keys() {
    for (given, key, cause) in [
        (pair("tangential_restitution = -0.4"), "pairs.0.tangential_restitution", "between 0 and 1"),
        (
            pair("rolling_friction = 0.001, rolling_coefficient = 0.1"),
            "pairs.0.rolling_coefficient",
            "only one",
        ),
        (pair("surface_tension = 0.072"), "pairs.0.surface_tension", "`bridge_volume`"),
        ("materials.glass.bridge_volume=1e-9".into(), "materials.glass.bridge_volume", "`surface_tension`"),
        ("materials.glass.work_of_adhesion=-1".into(), "materials.glass.work_of_adhesion", "-1"),
        (
            "bodies.floor.anisotropy={ direction = [0, 0, 0], ratio = 2 }".into(),
            "bodies.floor.anisotropy",
            "direction",
        ),
        (
            "bodies.floor.anisotropy={ direction = [1, 0, 0], ratio = 0 }".into(),
            "bodies.floor.anisotropy",
            "ratio",
        ),
    ] {
        let error = load(&[&given]).unwrap_err();
        assert!(error.key() == Some(key) && error.cause().contains(cause), "{error}");
    }
}
