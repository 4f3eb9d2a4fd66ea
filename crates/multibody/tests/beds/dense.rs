//! The dense start.

use std::f64::consts::PI;

use super::*;

fn filling(material: MaterialId, sizes: impl Into<Sizes>, region: Region, packing: f64) -> Grains {
    Grains::scattered("bed", material, Amount::fill(), sizes, region).with_packing(packing)
}

/// Steinhardt's Q6 over all near pairs: 0.57 in a face-centred crystal, 0.35 in a cubic one, and near 0 in disorder.
fn sixfold_order(world: &World) -> f64 {
    let (states, mut bonds): (Vec<_>, Vec<DVec3>) = (world.states().collect(), Vec::new());
    for (index, a) in states.iter().enumerate() {
        let offsets = states[..index].iter().map(|b| world.periodicity().offset(a.position(), b.position()));
        bonds.extend(offsets.filter(|offset| offset.length() < 2.4 * a.radius()).map(DVec3::normalize));
    }
    let legendre = |x: f64| (((231.0 * x * x - 315.0) * x * x + 105.0) * x * x - 5.0) / 16.0;
    let sum: f64 = bonds.iter().flat_map(|a| bonds.iter().map(|b| legendre(a.dot(*b)))).sum();
    sum.sqrt() / bonds.len() as f64
}

#[test]
fn equal_balls_pack_densely_evenly_and_without_order_in_a_periodic_box() {
    let world = world_of(periodic(3, 0.12), |stone| filling(stone, [0.005; 2], cube(0.12), 0.61)).unwrap();
    assert_near(total(&world, BodyState::volume), 0.61 * 0.12f64.powi(3), 3e-4);
    assert_apart(&world);
    assert!(sixfold_order(&world) < 0.04, "{}", sixfold_order(&world));
    // The faces of the box are not walls: a slab one radius thick across each has its share of centres.
    let on_faces = total(&world, |grain| {
        grain.position().to_array().iter().filter(|x| (*x - 0.06).abs() > 0.0575).count() as f64
    });
    assert_near(on_faces / world.body_count() as f64, 3.0 / 24.0, 0.15);
}

#[test]
fn a_wide_range_of_sizes_packs_denser_in_a_ring() {
    let sizes = Sizes::sieve(vec![[0.004, 0.0], [0.008, 0.3], [0.03, 1.0]]);
    let ring = Region::ring(DVec3::ZERO, 0.02, 0.08, 0.08);
    let world = world_of(plain(), |stone| filling(stone, sizes, ring, 0.65)).unwrap();
    assert_near(total(&world, BodyState::volume), 0.65 * PI * 0.006 * 0.08, 1e-4);
    assert_apart(&world);
    for (center, radius) in world.states().map(|grain| (grain.position(), grain.radius())) {
        assert!(
            (center.truncate().length() - 0.05).abs() + radius <= 0.03 && center.z.abs() + radius <= 0.04
        );
    }
}

#[test]
fn a_given_mass_lies_at_the_bottom_around_what_stands_there() {
    let describe = |builder: &mut WorldBuilder, stone| {
        let block = |name, size| Body::new(name, stone).with_shape(Shape::cuboid(size).unwrap());
        builder.add_body(Body::new("floor", stone).with_shape(Shape::plane()).fixed())?;
        builder
            .add_body(block("pier", DVec3::new(0.04, 0.04, 1.0)).with_pose(at(DVec3::splat(0.04))).fixed())?;
        builder.add_body(block("lump", DVec3::splat(0.04)).with_pose(at(DVec3::new(0.11, 0.11, 0.05))))?;
        let region = Region::aligned_box(-DVec3::Z, DVec3::new(0.16, 0.16, 9.0));
        builder.add_grains(
            Grains::scattered("bed", stone, Amount::mass(3.5), [0.004, 0.006], region).with_packing(0.58),
        )
    };
    let world = try_build(periodic(2, 0.16), describe).unwrap();
    assert_apart(&world);
    let top = world.states().skip(1).map(|grain| grain.position().z + grain.radius()).fold(0.0, f64::max);
    assert_near(top, (3.5 / DENSITY / 0.58 + 0.04f64.powi(3)) / (0.16 * 0.16 - 0.04 * 0.04), 0.005);
}

#[test]
fn shaped_grains_pack_by_their_true_shapes() {
    let ball = |x: f64| (Shape::sphere(0.006).unwrap(), at(x * DVec3::X));
    let shapes = [
        Shape::cuboid(DVec3::new(0.015, 0.01, 0.008)),
        Shape::cylinder(0.005, 0.015),
        Shape::ellipsoid(DVec3::new(0.009, 0.006, 0.005)),
        Shape::compound(vec![ball(0.01), ball(0.016)]),
    ];
    for shape in shapes.map(Result::unwrap) {
        let world = world_of(periodic(3, 0.08), |stone| {
            filling(stone, unscaled(), cube(0.08), 0.58).with_shape(shape)
        })
        .unwrap();
        assert_near(total(&world, BodyState::volume), 0.58 * 0.08f64.powi(3), 0.003);
        assert_apart(&world);
    }
}

#[test]
fn the_bed_is_the_same_on_any_number_of_threads_and_at_any_scale() {
    let pack = |threads: usize, scale: f64| {
        let describe = |builder: &mut WorldBuilder, stone| {
            let grains = |name| {
                Grains::scattered(
                    name,
                    stone,
                    Amount::fill(),
                    Sizes::scales(scale, 2.5 * scale),
                    cube(32.0 * scale),
                )
                .with_packing(0.56)
            };
            let (ball, die) = (Shape::sphere(0.6).unwrap(), Shape::cuboid(DVec3::ONE).unwrap());
            builder.add_mixture(vec![
                (grains("balls").with_shape(ball), 9.0),
                (grains("dice").with_shape(die), 1.0),
            ])
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let world = pool.install(|| try_build(plain(), describe)).unwrap();
        assert_eq!(world.max_overlap(), 0.0);
        world.states().map(|grain| (grain.position() / scale, grain.rotation())).collect::<Vec<_>>()
    };
    let bed = pack(1, 1.0);
    assert!(bed.len() > 3000 && bed == pack(3, 1.0));
    assert!([1e-4, 1e3].iter().all(|&scale| pack(2, scale).len() == bed.len()));
}

#[test]
fn a_packing_that_jams_is_refused_with_one_that_works() {
    let pack = |packing| world_of(plain(), |stone| filling(stone, [0.005; 2], cube(0.06), packing));
    let error = pack(0.64).unwrap_err();
    let advice = error.cause().split_once("try ").unwrap().1[..4].parse().unwrap();
    assert!(error.key() == "packing" && advice > 0.48, "{error}");
    assert_apart(&pack(advice).unwrap());
}

#[test]
fn amounts_and_packings_that_cannot_be_met_are_refused() {
    type Change = fn(Grains) -> Grains;
    let cases: [(Amount, Change, &str); 5] = [
        (Amount::count(1300), |grains| grains.with_packing(0.6), "1.13 times"),
        (Amount::count(10), |grains| grains.with_packing(60.0), "at most 0.74"),
        (Amount::count(10), |grains| grains.with_packing(0.6).with_rate(1.0), "cannot go with"),
        (Amount::count(3), |grains| grains.with_packing(0.6), "less than a grain"),
        (Amount::fill(), |grains| grains, "is needed"),
    ];
    for (amount, change, cause) in cases {
        let error =
            world_of(plain(), |stone| change(Grains::scattered("bed", stone, amount, [0.005; 2], cube(0.1))))
                .unwrap_err();
        assert!(error.cause().contains(cause), "{error}");
    }
}
