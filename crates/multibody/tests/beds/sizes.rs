//! Sieve curves, amounts and rates by mass, and mixtures.

use std::f64::consts::PI;

use super::*;

const GRAVEL: [[f64; 2]; 6] =
    [[0.002, 0.0], [0.004, 0.12], [0.008, 0.35], [0.0112, 0.55], [0.016, 0.8], [0.0224, 1.0]];

/// The share of the mass in grains whose ball of equal volume would pass a sieve.
fn passing(world: &World, sieve: f64) -> f64 {
    let passes = |grain: &BodyState| 6.0 / PI * grain.volume() < sieve.powi(3) * (1.0 - 1e-9);
    total(world, |grain| if passes(grain) { grain.mass() } else { 0.0 }) / total(world, BodyState::mass)
}

/// The worst miss at the sieves, and halfway between them.
fn misses(world: &World) -> [f64; 2] {
    let halfway = GRAVEL.array_windows().map(|[a, b]| [(a[0] * b[0]).sqrt(), 0.5 * (a[1] + b[1])]);
    [GRAVEL.to_vec(), halfway.collect()].map(|points| {
        points.iter().map(|&[sieve, share]| (passing(world, sieve) - share).abs()).fold(0.0, f64::max)
    })
}

fn gravel(material: MaterialId, amount: Amount) -> Grains {
    Grains::scattered("gravel", material, amount, Sizes::sieve(GRAVEL.to_vec()), cube(1.0))
}

#[test]
fn a_bed_meets_its_sieve_curve_even_with_few_coarse_grains() {
    // The least of these have just two or three grains in the coarsest class.
    let amounts =
        [0.23, 0.31, 0.5, 2.0].map(Amount::mass).into_iter().chain([700, 1000, 10_000].map(Amount::count));
    for amount in amounts {
        let world = world_of(plain(), |material| gravel(material, amount)).unwrap();
        let [at_sieves, between] = misses(&world);
        println!("{amount:?}: {} grains miss by {at_sieves:.5} and {between:.5}", world.body_count());
        // Between sieves the bed's curve has a step for each grain, so no bed can do better than half of that.
        let step =
            world.states().map(|grain| grain.mass()).fold(0.0, f64::max) / total(&world, BodyState::mass);
        assert!(at_sieves < 0.002 && between < (0.5 * step).max(0.02), "{amount:?}: {at_sieves} {between}");
        assert!((world.supply(0).unwrap().sieve_error().unwrap() - at_sieves).abs() < 1e-6);
    }
}

#[test]
fn shaped_grains_are_sieved_by_their_volume() {
    let brick = Shape::cuboid(DVec3::new(3.0, 2.0, 1.0)).unwrap();
    let world = world_of(plain(), |material| gravel(material, Amount::mass(1.0)).with_shape(brick)).unwrap();
    assert!(misses(&world)[0] < 0.002);
    assert_near(total(&world, |grain| DENSITY * 6.0 * grain.scale().powi(3)), 1.0, 1e-4);
}

#[test]
fn a_sieve_table_may_be_in_percent_and_coarsest_first_and_may_have_steps() {
    let table = vec![[0.03, 100.0], [0.02, 100.0], [0.02, 40.0], [0.01, 40.0], [0.01, 0.0], [0.005, 0.0]];
    let world =
        world_of(plain(), |stone| Grains::scattered("two", stone, 1900, Sizes::sieve(table), cube(1.0)))
            .unwrap();
    let count = |radius: f64| world.states().filter(|grain| grain.radius() == radius).count();
    assert_eq!([count(0.01), count(0.005)], [300, 1600]);
}

#[test]
fn a_log_normal_bed_has_its_median_and_its_spread() {
    let sizes = Sizes::log_normal(0.01, 1.3, None);
    let world =
        world_of(plain(), |stone| Grains::scattered("sand", stone, Amount::mass(3.0), sizes, cube(1.0)))
            .unwrap();
    // The normal law at -1, 0, 1 and 2 deviations, less the 0.135% that is cut off each end.
    for (power, share) in [(-1, 0.15866), (0, 0.5), (1, 0.84134), (2, 0.97725)] {
        assert!(
            (passing(&world, 0.01 * 1.3f64.powi(power)) - (share - 0.00135) / 0.9973).abs() < 0.002,
            "{power}"
        );
    }
    assert_near(total(&world, BodyState::mass), 3.0, 1e-4);
}

#[test]
fn a_feed_keeps_its_mass_rate_and_its_curve_long_before_it_ends() {
    let feed = |stone| gravel(stone, Amount::mass(1e6)).with_mass_rate(40.0);
    let mut world = world_of(plain().with_gravity(DVec3::ZERO), feed).unwrap();
    assert_near(world.supply(0).unwrap().feed_time(), 25_000.0, 1e-6);
    run_until(&mut world, 0.1);
    // Half of the heaviest grain is 7 g.
    assert_near(total(&world, BodyState::mass), 4.0, 0.002);
    assert!(misses(&world).iter().all(|&miss| miss < 0.02), "{:?}", misses(&world));
}

#[test]
fn a_mixture_keeps_its_shares_by_mass_whatever_its_amount_is_given_in() {
    let mix = |amount: Amount, finish: fn(Grains) -> Grains| {
        let describe = |builder: &mut WorldBuilder, stone| {
            let wood = builder.add_material(Material::new("wood", 600.0, 0.5))?;
            let beads = Grains::scattered("beads", stone, amount, [0.004, 0.005], cube(0.2));
            let dice = Grains::scattered("dice", wood, amount, Sizes::scales(0.01, 0.012), cube(0.2));
            builder.add_mixture(vec![
                (finish(beads), 3.0),
                (finish(dice.with_shape(Shape::cuboid(DVec3::ONE).unwrap())), 1.0),
            ])
        };
        let mut world = try_build(plain().with_gravity(DVec3::ZERO), describe).unwrap();
        run_until(&mut world, 0.01);
        let dice = total(&world, |grain| grain.mass() * grain.group() as f64);
        assert_near(dice / total(&world, BodyState::mass), 0.25, 0.01);
        world
    };
    assert_eq!(mix(Amount::count(1001), |grains| grains).body_count(), 1001);
    assert_near(total(&mix(Amount::mass(1.0), |grains| grains), BodyState::mass), 1.0, 0.002);
    assert_near(
        total(&mix(Amount::fill(), |grains| grains.with_packing(0.1)), BodyState::volume),
        0.0008,
        0.002,
    );
    assert_near(
        mix(Amount::mass(9.0), |grains| grains.with_rate(50_000.0)).body_count() as f64,
        500.0,
        0.004,
    );
}

#[test]
fn sizes_that_make_no_sense_are_refused() {
    let sieve = |points: &[[f64; 2]]| Sizes::sieve(points.to_vec());
    for (sizes, key, cause) in [
        (sieve(&[[0.01, 1.0]]), "sieve", "two points"),
        (sieve(&[[0.01, 0.1], [0.02, 1.0]]), "sieve", "smallest grain"),
        (sieve(&[[0.01, 0.0], [0.02, 95.0]]), "sieve", "largest grain"),
        (sieve(&[[0.01, 0.0], [0.02, 0.7], [0.03, 0.3]]), "sieve", "running total"),
        (sieve(&[[0.01, 0.0], [0.02, f64::NAN], [0.03, 1.0]]), "sieve", "running total"),
        (sieve(&[[0.0, 0.0], [0.02, 1.0]]), "sieve", "point 1"),
        (Sizes::log_normal(0.01, 0.3, None), "log_normal", "above 1"),
        (Sizes::log_normal(0.01, 1.3, Some([0.02, 0.03])), "log_normal", "outside"),
        (Sizes::scales(1.0, 2.0), "scale", "needs a shape"),
        (Sizes::radii(0.2, 0.3), "mass", "no grain"),
    ] {
        let error =
            world_of(plain(), |stone| Grains::scattered("bad", stone, Amount::mass(1.0), sizes, cube(1.0)))
                .unwrap_err();
        assert!(error.key() == key && error.cause().contains(cause), "{error}");
    }
}
