use std::f64::consts::PI;

use conestep_multibody::{Coordinate, Motor};

use super::*;

const CARTS: &str = r#"
[[assemblies]]
name = "cart"
type = "parts"
material = "m"
position = [0, 0, 1]

[[assemblies.bodies]]
name = "frame"
shape = { type = "box", size = [0.4, 0.2, 0.05] }
mass = 3

[[assemblies.bodies]]
name = "wheel"
shape = { type = "sphere", radius = 0.1 }
position = [0.5, 0, 0]

[[assemblies.joints]]
name = "axle"
type = "revolute"
bodies = ["frame", "wheel"]
anchor = [0.5, 0, 0]
axis = [0, 1, 0]
damping = 0.25

[[assemblies.springs]]
bodies = ["world", "frame"]
anchors = [[0, 0, 1], [0, 0, 0]]
stiffness = 100
"#;

#[test]
fn copies_are_named_placed_and_counted() {
    let scene = load(
        CARTS,
        &[
            "assemblies.cart.copies={ counts = [2, 1, 2], spacing = [2, 0, 3] }",
            "assemblies.cart.velocity=[1, 0, 0]",
            "assemblies.cart.places=[{}, { position = [0, 5, 0], rotation = { axis = [0, 0, 1], degrees = 90 }, velocity = [0, 2, 0] }]",
            "loads=[{ body = 'cart-7.wheel', force = [0, 0, 1] }]",
            "exclusions=[{ between = ['cart-0.wheel', 'cart-1.frame'] }]",
            "springs=[{ bodies = ['cart-0.frame', 'cart-1.frame'], type = 'torsion', axis = [1, 0, 0], stiffness = 1 }]",
        ],
    )
    .unwrap();
    for (name, position, velocity) in [
        ("cart-1.wheel", [2.5, 0.0, 1.0], [1.0, 0.0, 0.0]),
        ("cart-2.wheel", [0.5, 0.0, 4.0], [1.0, 0.0, 0.0]),
        ("cart-7.wheel", [2.0, 5.5, 4.0], [0.0, 2.0, 0.0]),
    ] {
        assert_at(state(scene.world(), name).position(), position);
        assert_at(state(scene.world(), name).velocity(), velocity);
    }
    let facts = scene.facts();
    let [cart] = facts.assemblies() else { panic!() };
    assert_eq!((cart.name(), cart.copies(), cart.bodies(), cart.joints()), ("cart", 8, 2, 2));
    assert_near(cart.mass(), 3.0 + 4.0 / 3.0 * PI, 1e-12);

    let single = load(CARTS, &["assemblies.cart.places=[{ position = [1, 0, 0] }]"]).unwrap();
    assert_at(state(single.world(), "cart.frame").position(), [1.0, 0.0, 1.0]);
}

#[test]
fn faults_in_parts_name_their_line() {
    for (old, new, key, cause) in [
        ("mass = 3", "mass = -3", "bodies.frame.mass", "positive"),
        ("\"frame\", \"wheel\"", "\"frame\", \"whel\"", "joints.axle.bodies.1", "did you mean `wheel`?"),
        ("axis = [0, 1, 0]", "axis = [0, 0, 0]", "joints.axle.axis", "direction"),
        ("stiffness = 100", "stiffness = -100", "springs.0.stiffness", "zero or more"),
        ("\"parts\"", "\"prats\"", "type", "did you mean `parts`?"),
        ("position = [0, 0, 1]", "postion = [0, 0, 1]", "postion", "did you mean `position`?"),
    ] {
        let text = CARTS.replace(old, new);
        let error = load(&text, &[]).unwrap_err();
        let key = format!("assemblies.cart.{key}");
        assert_eq!((error.line(), error.key()), (Some(line_of(&text, new)), Some(&*key)), "{error}");
        assert!(error.cause().contains(cause), "{error}");
    }
}

#[test]
fn faults_in_placing_and_settings_are_refused_at_once() {
    for (assignment, cause) in [
        ("assemblies.cart.copies={ counts = [1e9, 1e9, 1e9], spacing = [1, 1, 1] }", "the limit is 1000000"),
        ("assemblies.cart.copies={ counts = [2, 0, 1], spacing = [1, 1, 1] }", "1 or more"),
        ("assemblies.cart.copies={ counts = [1, 2, 1], spacing = [1, 0, 0] }", "along y"),
        ("assemblies.cart.places=[]", "at least one"),
        ("assemblies.cart.from=-1", "0 or more"),
        ("assemblies.cart.joint_settings.axel.damping=1", "did you mean `axle`?"),
        ("assemblies.cart.joint_settings.'ax*'.limits=[1, 2]", "rising order"),
        ("assemblies.cart.joint_settings.axle.start=1", "move no body"),
        ("output.track=['wheel']", "`cart.wheel`"),
    ] {
        let error = load(CARTS, &[assignment]).unwrap_err();
        assert!(error.assignment() == Some(assignment) && error.cause().contains(cause), "{error}");
    }
}

#[test]
fn settings_change_what_they_give_in_every_copy_and_keep_the_rest() {
    let overrides = [
        "assemblies.cart.copies={ counts = [2, 1, 1], spacing = [2, 0, 0] }",
        "assemblies.cart.joint_settings={ 'a*' = { motor = { speed = 1 }, friction = 0.5 }, axle = { motor = { speed = 3 } } }",
    ];
    let world = to_the_end(load(CARTS, &overrides).unwrap());
    let expected = Coordinate::new().with_damping(0.25).with_friction(0.5).with_motor(Motor::speed(3.0));
    for name in ["cart-0.axle", "cart-1.axle"] {
        assert_eq!(world.joints().find(|joint| joint.1.name() == name).unwrap().1.coordinate(), &expected);
        assert_near(position(&world, name), 0.6, 1e-3);
    }
}

#[test]
fn grains_are_placed_through_bodies_that_do_not_collide() {
    let grains = "grains = [{ name = 'sand', material = 'm', count = 200, radius = 0.01, region = { type = 'box', min = [0, 0, 0], max = [0.15, 0.15, 0.15] } }]";
    let ghosts = "bodies=[
        { name = 'wall', material = 'm', collides = false, fixed = true, shape = { type = 'plane' }, position = [0, 0, 0.1] },
        { name = 'ball', material = 'm', collides = false, shape = { type = 'sphere', radius = 0.2 } },
    ]";
    for amount in ["grains.sand.count=100", "grains.sand.packing=0.5"] {
        let [alone, among] = [&[amount][..], &[amount, ghosts]].map(|overrides| {
            let world = load(grains, overrides).unwrap().into_world();
            world.states().filter(|it| it.radius() < 0.1).map(|it| it.position()).collect::<Vec<_>>()
        });
        assert_eq!(alone, among);
    }
}
