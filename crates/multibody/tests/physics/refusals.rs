//! Bad descriptions, and runs that blow up.

use conestep_multibody::{Grain, Grains, Load, ModelError, Region, Signal, Sink, StepError, Subject};

use super::*;

fn refusal(
    mut setup: Setup,
    describe: impl FnOnce(&mut WorldBuilder, MaterialId) -> Result<(), ModelError>,
) -> ModelError {
    describe(&mut setup.builder, setup.material).and_then(|()| setup.builder.build().map(drop)).unwrap_err()
}

#[test]
fn bad_bodies_are_refused_by_name_and_key() {
    type Change = fn(Body) -> Body;
    let cases: [(Change, &str); 6] = [
        (|body| body.with_mass(-2.0), "mass"),
        (|body| body.with_inertia(DVec3::new(1.0, 2.0, 4.0)), "inertia"),
        (|body| body.with_shape(Shape::plane()), "shape"),
        (|body| body.with_pose(at(DVec3::NAN)), "position"),
        (|body| body.fixed().with_velocity(DVec3::X), "velocity"),
        (|body| body.driven([Signal::table(vec![]), 0.0.into(), 0.0.into()], Default::default()), "motion"),
    ];
    for (change, key) in cases {
        let ball = |material| change(Body::new("ball", material).with_shape(Shape::sphere(1.0).unwrap()));
        let error =
            refusal(Setup::new(0.001, 0.4), |builder, material| builder.add_body(ball(material)).map(drop));
        assert_eq!((error.subject(), error.key()), (&Subject::Body("ball".into()), key));
    }
}

#[test]
fn grains_that_cannot_fit_are_refused() {
    let sand = |builder: WorldBuilder, count: u64, radius: f64| {
        let region = Region::aligned_box(DVec3::ZERO, DVec3::ONE);
        let grains = |material| Grains::scattered("sand", material, count, [radius; 2], region);
        refusal(Setup::with(builder, 0.4), |builder, material| builder.add_grains(grains(material)))
            .to_string()
    };
    let plain = || WorldBuilder::new(0.001);
    assert!(sand(plain(), u64::MAX, 0.1).contains("cannot fit"));
    assert!(sand(plain(), 170, 0.1).contains("no room"));
    assert!(sand(plain(), 1, 0.6).contains("too narrow"));
    assert!(sand(plain().with_memory_limit(1 << 30), 10_000_000, 1e-4).contains("memory"));
    assert!(sand(plain(), 1 << 40, 1e-6).contains("limit"));
    assert!(sand(plain().with_periodic(0, 0.0, 0.5), 1, 0.1).contains("periodic"));
}

#[test]
fn recirculation_needs_a_region_to_return_to() {
    let error = refusal(Setup::new(0.001, 0.4), |builder, material| {
        builder.add_grains(Grains::listed("bed", material, vec![Grain::new(DVec3::ZERO, 1.0)]))?;
        builder.add_sink(Sink::new("return", Region::cylinder(DVec3::ZERO, 1.0, 1.0)).recirculating())
    });
    assert_eq!((error.subject(), error.key()), (&Subject::Grains("bed".into()), "region"));
}

#[test]
fn a_body_that_blows_up_is_named_and_the_state_is_kept() {
    let mut setup = Setup::new(0.01, 0.4);
    setup.ball("bystander", 1.0, 5.0 * DVec3::Y, DVec3::ZERO);
    let rocket = setup.ball("rocket", 1.0, DVec3::ZERO, DVec3::ZERO);
    let thrust = Signal::table(vec![[0.1, 0.0], [0.1, 1e308]]);
    setup.builder.add_load(Load::new(rocket).with_force([thrust, 0.0.into(), 0.0.into()])).unwrap();
    let mut world = setup.run(0.1);
    let before = world.state_hash();
    assert!(matches!(world.step(), Err(StepError::NotFinite { name, .. }) if name == "rocket"));
    assert_eq!(world.state_hash(), before);
}
