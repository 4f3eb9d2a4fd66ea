//! The insides of vessels and meshes.

use std::f64::consts::PI;

use conestep_multibody::{Grain, Sink};

use super::*;

fn as_mesh(triangles: &[[DVec3; 3]]) -> Shape {
    Shape::mesh(
        triangles.concat(),
        (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect(),
    )
    .unwrap()
}

/// Fills the region, and checks its volume and each grain, which `holds` gets with its radius.
#[track_caller]
fn check(region: Region, volume: f64, packing: f64, holds: impl Fn(DVec3, f64) -> bool) {
    let grains =
        |stone| Grains::scattered("bed", stone, Amount::fill(), [0.04, 0.06], region).with_packing(packing);
    let world = world_of(plain(), grains).unwrap();
    // A round shape is 0.16% smaller as triangles.
    assert_near(total(&world, BodyState::volume), packing * volume, 0.004);
    assert!(world.states().all(|grain| holds(grain.position(), grain.radius())));
    assert_apart(&world);
}

#[test]
fn a_tilted_hopper_that_is_open_at_both_ends_is_filled() {
    let hopper = Shape::revolved(&[[0.2, 0.2], [0.8, 0.8], [0.8, 1.4]]).unwrap();
    let pose = Pose::new(DVec3::new(5.0, 6.0, 7.0), DQuat::from_rotation_x(1.0));
    check(
        Region::inside(&hopper, pose),
        PI * ((0.512 - 0.008) / 3.0 + 0.64 * 0.6),
        0.58,
        |center, radius| {
            let own = pose.inverse_transform_point(center);
            let off_axis = own.truncate().length();
            (own.z - 0.8).abs() + radius <= 0.6
                && off_axis + radius <= 0.8
                && own.z - off_axis >= radius * 2f64.sqrt()
        },
    );
}

#[test]
fn a_concave_mesh_is_filled_between_two_heights_despite_a_hole() {
    let circle = (0..=48)
        .map(|i| f64::from(i % 48) * PI / 24.0)
        .map(|angle| [1.0 + 0.4 * angle.cos(), 0.4 * angle.sin()]);
    let torus = Shape::revolved(&circle.collect::<Vec<_>>()).unwrap().triangles(0.0);
    let upper_half = Region::inside(&as_mesh(&torus[1..]), Pose::IDENTITY).between_heights(0.0, 9.0);
    // The circle of 48 sides has 0.3% less area, and the facets of the hole lie 0.7 mm within it.
    check(upper_half, 0.997 * PI * PI * 0.16, 0.5, |center, radius| {
        (center.truncate().length() - 1.0).hypot(center.z) + radius <= 0.4008 && center.z >= radius
    });
}

#[test]
fn the_hollow_of_a_thick_cup_is_not_its_wall() {
    let cup =
        Shape::revolved(&[[0.0, 0.0], [0.8, 0.0], [0.8, 1.0], [0.5, 1.0], [0.5, 0.3], [0.0, 0.3]]).unwrap();
    let (cup, hollow) = (as_mesh(&cup.triangles(0.0)), PI * 0.25 * 0.7);
    let is_in_hollow =
        |center: DVec3, radius: f64| center.truncate().length() + radius <= 0.5 && center.z - radius >= 0.3;
    check(Region::hollow_of(&cup, Pose::IDENTITY), hollow, 0.5, is_in_hollow);
    check(Region::inside(&cup, Pose::IDENTITY), PI * 0.64 - hollow, 0.4, |center, _| {
        !is_in_hollow(center, 0.0)
    });
}

#[test]
fn loose_and_fed_grains_keep_inside_a_solid_shape() {
    let ball = Region::inside(&Shape::sphere(0.5).unwrap(), at(DVec3::X));
    let describe = |builder: &mut WorldBuilder, stone| {
        builder.add_grains(Grains::scattered("loose", stone, 300, [0.02; 2], ball.clone()))?;
        builder.add_grains(Grains::scattered("fed", stone, 300, [0.02; 2], ball).with_rate(1e6))
    };
    let mut world = try_build(plain().with_gravity(DVec3::ZERO), describe).unwrap();
    world.step().unwrap();
    assert_eq!(world.states().filter(|grain| grain.position().distance(DVec3::X) <= 0.48).count(), 600);
    assert_apart(&world);
}

#[test]
fn a_sink_in_the_shape_of_a_ball_takes_the_grains_that_fly_through_it() {
    let describe = |builder: &mut WorldBuilder, stone| {
        let row = (0..4).map(|i| Grain::new(DVec3::new(0.3 * f64::from(i), 0.3, 1.0), 0.01)).collect();
        builder.add_grains(Grains::listed("row", stone, row).with_velocity(-2000.0 * DVec3::Z))?;
        builder.add_sink(Sink::new("ball", Region::inside(&Shape::sphere(0.65).unwrap(), Pose::IDENTITY)))
    };
    let mut world = try_build(plain(), describe).unwrap();
    world.step().unwrap();
    assert_eq!(world.states().map(|grain| grain.id().to_u64()).collect::<Vec<_>>(), [2, 3]);
}

#[test]
fn a_shape_that_encloses_nothing_is_refused() {
    let bin = Shape::bin(DVec3::ONE).unwrap();
    for region in [
        Region::inside(&Shape::plane(), Pose::IDENTITY),
        Region::inside(&as_mesh(&[DVec3::AXES]), Pose::IDENTITY),
        Region::inside(&bin, at(DVec3::NAN)),
        Region::inside(&bin, Pose::IDENTITY).between_heights(2.0, 3.0),
        Region::hollow_of(&bin, Pose::IDENTITY),
    ] {
        let error =
            world_of(plain(), |stone| Grains::scattered("bed", stone, 1, [0.01; 2], region)).unwrap_err();
        assert_eq!(error.key(), "region", "{error}");
    }
}
