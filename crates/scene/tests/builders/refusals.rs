//! Machines that cannot be built.

use super::load;

#[test]
fn each_refusal_names_its_key_and_its_cause() {
    let cases: &[(&str, &[&str], &str, &str)] = &[
        ("wheel", &["radius=0"], "it.radius", "must be positive"),
        ("wheel", &["grousers=201"], "it.grousers", "the limit is 200"),
        ("wheel", &["grouser_height=0.1"], "it.grouser_height", "needs a number of `grousers`"),
        ("wheel", &["grousers=50", "grouser_thickness=0.1"], "it.grouser_thickness", "spacing"),
        ("wheel-rig", &["slip=20"], "it.slip", "less than 1"),
        ("wheel-rig", &["load=-1"], "it.load", "must be positive"),
        ("wheel-rig", &["wheel.width=-1"], "it.wheel.width", "must be positive"),
        ("screw-anchor", &["turns=10"], "it.segments", "at least 80"),
        ("screw-anchor", &["pitch=3"], "it.length", "the helix ends"),
        ("screw-anchor", &["thickness=0.5"], "it.thickness", "less than the pitch"),
        ("screw-anchor", &["shaft_radius=0.5"], "it.shaft_radius", "less than the helix"),
        ("forklift", &["lift={table=[[0, 0], [1, 2]]}"], "it.lift", "between 0.00 and 1.50 m"),
        ("forklift", &["speed=1", "torque=1"], "it.torque", "cannot go with `speed`"),
        ("forklift", &["max_torque=1"], "it.max_torque", "needs a `speed`"),
        ("pallet", &["mass=0"], "it.mass", "must be positive"),
        ("wheeled-vehicle", &["axles=[{x=0}]"], "it.axles", "2 to 16"),
        ("wheeled-vehicle", &["axles=[{x=0}, {x=0.5}]"], "it.axles", "1 and 2 are closer"),
        ("wheeled-vehicle", &["axles=[{x=0}, {x=1}]", "speed=1"], "it.speed", "needs a `driven` axle"),
        (
            "wheeled-vehicle",
            &["axles=[{x=0}, {x=1}]", "steering=0.1"],
            "it.steering",
            "needs a `steered` axle",
        ),
        ("wheeled-vehicle", &["steering=30"], "it.steering", "must stay within ±1.279"),
        ("wheeled-vehicle", &["steering={sine={amplitude=1, frequency=1}}"], "it.steering.sine", "`table`"),
        ("wheeled-vehicle", &["suspension.travel=0"], "it.suspension.travel", "must be positive"),
        ("wheeled-vehicle", &["brake=-1"], "it.brake", "never be negative"),
        ("wheeled-vehicle", &["track=0.1"], "it.track", "more than a wheel's width"),
        ("wheeled-vehicle", &["chasis_mass=1"], "it.chasis_mass", "did you mean `chassis_mass`?"),
    ];
    for (kind, settings, key, cause) in cases {
        let Err(error) = load(kind, settings) else { panic!("{settings:?} was accepted") };
        assert!(error.to_string().contains(&format!("{key}: ")) && error.cause().contains(cause), "{error}");
    }
}
