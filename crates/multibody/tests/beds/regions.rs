//! The insides of vessels and meshes.

use std::f64::consts::PI;

use conestep_multibody::{Grain, Sink};

use super::*;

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

/// Which of some grains a sink takes in one step. Each is given by where it starts and how far it goes.
fn taken(builder: WorldBuilder, sink: Region, paths: &[[DVec3; 2]]) -> Vec<bool> {
    let describe = |builder: &mut WorldBuilder, stone| {
        let grains =
            paths.iter().map(|&[start, travel]| Grain::new(start, 1e-4).with_velocity(1000.0 * travel));
        builder.add_grains(Grains::listed("dust", stone, grains.collect()))?;
        builder.add_exclusion("dust", "dust")?;
        builder.add_sink(Sink::new("sink", sink))
    };
    let mut world = try_build(builder.with_gravity(DVec3::ZERO), describe).unwrap();
    world.step().unwrap();
    let left: Vec<u64> = world.states().map(|grain| grain.id().to_u64()).collect();
    (0..paths.len() as u64).map(|id| !left.contains(&id)).collect()
}

#[test]
fn a_sink_inside_a_turned_plate_or_bin_takes_just_what_a_box_would() {
    let (random, pose) =
        (conestep_math::RandomStream::new(1), Pose::new(DVec3::X, DQuat::from_rotation_y(0.7)));
    let paths: Vec<_> = (0..1000).map(|i| [random.in_cube(2 * i), 2.0 * random.in_cube(2 * i + 1)]).collect();
    let turned: Vec<_> =
        paths.iter().map(|it| [pose.transform_point(it[0]), pose.rotation() * it[1]]).collect();
    let size = DVec3::new(1.0, 1.0, 0.001);
    for shape in [Shape::cuboid(size).unwrap(), Shape::bin(size).unwrap(), Shape::bin(DVec3::ONE).unwrap()] {
        let [low, high] = shape.bounds().unwrap();
        let wanted = taken(plain(), Region::aligned_box(low, high), &paths);
        assert!(wanted.iter().filter(|&&is_taken| is_taken).count() > 30);
        assert_eq!(taken(plain(), Region::inside(&shape, pose), &turned), wanted);
    }
}

#[test]
fn a_sink_takes_a_grain_that_passes_it_and_then_a_periodic_face() {
    let mut builder = periodic(1, 1.0).with_gravity(DVec3::ZERO);
    let stone = builder.add_material(Material::new("stone", DENSITY, 0.5)).unwrap();
    let grains = [0.5, 1.5, 2.5, 3.5].map(|y| Grain::new(DVec3::new(0.89, y, 0.5), 0.01)).to_vec();
    builder.add_grains(Grains::listed("row", stone, grains).with_velocity(240.0 * DVec3::X)).unwrap();
    // One is thin, one is wide, and one lies beyond the face.
    for (y, [start, end]) in
        [(0.0, [0.95, 0.951]), (1.0, [0.2, 0.9]), (2.0, [1.05, 1.06]), (3.0, [0.14, 0.88])]
    {
        let region = Region::aligned_box(DVec3::new(start, y, 0.0), DVec3::new(end, y + 1.0, 1.0));
        builder.add_sink(Sink::new(y.to_string(), region)).unwrap();
    }
    everywhere::check(&builder, |mut world| {
        world.step().unwrap();
        assert_eq!(world.states().map(|grain| grain.id().to_u64()).collect::<Vec<_>>(), [3]);
    });
}

#[test]
fn shells_that_overlap_make_one_region_and_a_trough_makes_one_too() {
    let bar = |size: [f64; 3]| Shape::cuboid(size.into()).unwrap();
    let bars = [bar([2.0, 0.9, 0.9]), bar([1.0, 2.0, 1.0])];
    let mesh = as_mesh(&bars.each_ref().map(|bar| bar.triangles(0.0)).concat());
    let compound = Shape::compound(bars.map(|bar| (bar, Pose::IDENTITY)).to_vec()).unwrap();
    let trough = Shape::terrain(&[[1.0, -1.0, 1.0]; 2], [2.5, 2.0]).unwrap();
    let points = [DVec3::ZERO, DVec3::new(0.7, 0.0, 0.3), 0.9 * DVec3::Y, DVec3::new(0.8, 0.8, 0.0)];
    for shape in [mesh, compound, trough] {
        let paths = points.map(|point| [point, DVec3::ZERO]);
        assert_eq!(taken(plain(), Region::inside(&shape, Pose::IDENTITY), &paths), [true, true, true, false]);
    }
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
