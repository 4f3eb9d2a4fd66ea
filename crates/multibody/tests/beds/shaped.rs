//! Grains that are not balls, and grains among bodies that are not.

use conestep_multibody::{Grain, Sink};

use super::*;

/// Its centre of mass is not its origin.
fn cone() -> Shape {
    Shape::cone(0.01, 0.02).unwrap()
}

#[test]
fn scattered_grains_are_scaled_and_turned_every_way() {
    let cones = |stone| {
        Grains::scattered("cones", stone, 2000, Sizes::scales(0.5, 1.5), cube(1.0)).with_shape(cone())
    };
    let world = world_of(plain(), cones).unwrap();
    assert_apart(&world);
    assert_near(total(&world, BodyState::scale), 2000.0, 1e-9);
    assert_near(
        total(&world, BodyState::mass),
        2000.0 * 1.25 * DENSITY * std::f64::consts::PI * 2e-6 / 3.0,
        1e-6,
    );
    // A component of an even direction is even from -1 to 1. These are four standard errors.
    for (own, axis) in DVec3::AXES.into_iter().flat_map(|own| DVec3::AXES.map(|axis| (own, axis))) {
        let moment = |power| total(&world, |grain| (grain.rotation() * own).dot(axis).powi(power)) / 2000.0;
        assert!(moment(1).abs() < 0.052 && (moment(2) - 1.0 / 3.0).abs() < 0.027);
    }
}

#[test]
fn fed_and_recirculated_grains_keep_their_sizes_and_can_be_listed_again() {
    let describe = |builder: &mut WorldBuilder, stone| {
        let cones = Grains::scattered("cones", stone, 40, Sizes::scales(0.5, 1.5), cube(0.2));
        builder.add_grains(cones.with_shape(cone()).with_rate(4000.0))?;
        builder.add_sink(Sink::new("return", Region::cylinder(-DVec3::Z, 9.0, 1.9)).recirculating())
    };
    let mut world = try_build(plain(), describe).unwrap();
    let [before, after] = [0.01, 0.4].map(|time| {
        run_until(&mut world, time);
        world.states().map(|grain| (grain.id(), grain.scale(), grain.mass())).collect::<Vec<_>>()
    });
    assert!(before.len() == 40 && before == after);
    assert!(world.removed().all(|(_, mass)| mass >= total(&world, BodyState::mass) * (1.0 - 1e-12)));

    let spin = DVec3::new(1.0, 2.0, 3.0);
    let copy = |grain: BodyState| {
        let copy = Grain::new(grain.position(), grain.radius()).with_rotation(grain.rotation());
        copy.with_velocity(grain.velocity()).with_angular_velocity(spin)
    };
    let listed =
        |stone| Grains::listed("cones", stone, world.states().map(copy).collect()).with_shape(cone());
    for (old, new) in world.states().zip(world_of(plain(), listed).unwrap().states()) {
        assert!(old.center_of_mass().abs_diff_eq(new.center_of_mass(), 1e-14) && old.mass() == new.mass());
        assert!(old.velocity().abs_diff_eq(new.velocity(), 1e-12));
    }
}

#[test]
fn a_wide_piston_takes_only_its_own_space() {
    let describe = |builder: &mut WorldBuilder, stone| {
        let piston = Body::new("piston", stone).with_shape(Shape::cylinder(0.2, 0.01).unwrap());
        builder.add_body(piston.with_pose(at(DVec3::new(0.05, 0.05, 0.08))))?;
        builder.add_grains(Grains::scattered("bed", stone, 200, [0.005; 2], cube(0.1)))?;
        builder.add_grains(Grains::scattered("fed", stone, 50, [0.002; 2], cube(0.1)).with_rate(1e6))
    };
    let mut world = try_build(plain().with_gravity(DVec3::ZERO), describe).unwrap();
    world.step().unwrap();
    assert_eq!(world.body_count(), 251);
    assert_apart(&world);
}

#[test]
fn no_grain_starts_within_a_free_mesh() {
    let profile = [[0.0, 0.0], [0.4, 0.0], [0.2, 0.4], [0.4, 0.8], [0.0, 0.8]];
    let triangles = Shape::revolved(&profile).unwrap().triangles(0.0);
    let numbers = (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    let spool = Shape::mesh(triangles.concat(), numbers).unwrap();
    let describe = |builder: &mut WorldBuilder, stone| {
        builder
            .add_body(Body::new("spool", stone).with_shape(spool).with_pose(at(DVec3::new(0.5, 0.5, 0.1))))?;
        builder.add_grains(Grains::scattered("bed", stone, 1000, [0.02; 2], cube(1.0)))
    };
    for offset in try_build(plain(), describe).unwrap().states().skip(1).map(|grain| grain.position() - 0.5) {
        assert!(offset.z.abs() > 0.4 || offset.truncate().length() > 0.2 + 0.5 * offset.z.abs(), "{offset}");
    }
}
