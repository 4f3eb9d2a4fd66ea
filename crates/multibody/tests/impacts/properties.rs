//! Random clusters of shapes, with random velocities and coefficients, in empty space.

use conestep_math::{RandomStream, exp_map};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const STEPS: u32 = 30;

fn shape(number: u64) -> Shape {
    let corners: Vec<DVec3> =
        (0..9).map(|it| RandomStream::new(number).in_cube(it).normalize() * 0.01).collect();
    match number % 7 {
        0 | 1 => Shape::sphere(0.01),
        2 => Shape::cuboid(DVec3::new(0.014, 0.011, 0.009)),
        3 => Shape::capsule(0.004, 0.012),
        4 => Shape::cylinder(0.008, 0.012),
        5 => Shape::ellipsoid(DVec3::new(0.01, 0.008, 0.005)),
        _ => Shape::hull(&corners),
    }
    .unwrap()
}

/// Twelve bodies of three materials, which fly together at up to a tenth of their size in a step. If it `is_elastic`, they
/// are smooth and lose nothing.
fn cluster(seed: u64, is_elastic: bool) -> Setup {
    let (stream, mut setup) = (RandomStream::new(seed), Setup::bouncy(0.001, 1.0));
    let draw = |counter: u64| 0.5 * (stream.in_cube(counter) + 1.0);
    let materials = [0, 1, 2].map(|number| {
        let ([friction, normal, tangential], more) = (draw(100 + number).to_array(), draw(200 + number));
        let material = Material::new(number.to_string(), 2500.0, friction * f64::from(more.x > 0.2))
            .with_restitution((1.4 * normal - 0.1).clamp(0.0, 1.0))
            .with_tangential_restitution((2.0 * tangential - 1.0).max(0.0))
            .with_rolling_coefficient((more.y - 0.7).max(0.0));
        if is_elastic { setup.material } else { setup.builder.add_material(material).unwrap() }
    });
    for number in 0..12 {
        let [draws, velocity, spin, turn] = [0, 1, 2, 3].map(|part| draw(4 * number + part));
        let place =
            DVec3::new((number % 2) as f64 - 0.5, (number / 2 % 2) as f64 - 0.5, (number / 4) as f64 - 1.0);
        setup.material = materials[number as usize % 3];
        setup.add(shape((draws.x * 1e6) as u64), O, |it| {
            it.with_pose(Pose::new(0.022 * place, exp_map(6.0 * turn)))
                .with_mass(0.01 * 30f64.powf(draws.y))
                .with_velocity(velocity - 0.5 - 0.7 * place)
                .with_angular_velocity(60.0 * (spin - 0.5))
        });
    }
    setup
}

/// The momentum, and the sum of its parts' sizes.
fn momentum(world: &World) -> (DVec3, f64) {
    let each = world.states().map(|it| {
        it.mass() * (it.velocity() + it.angular_velocity().cross(it.center_of_mass() - it.position()))
    });
    each.fold((O, 0.0), |sums, part| (sums.0 + part, sums.1 + part.length()))
}

/// Returns the share of the energy that is left.
fn assert_conserves(world: &mut World) -> f64 {
    let (first, (start, scale)) = (world.kinetic_energy(), momentum(world));
    for step in 0..STEPS {
        let before = world.kinetic_energy();
        world.step().unwrap();
        assert!(
            world.kinetic_energy() <= before * (1.0 + 1e-4),
            "step {step}: {}",
            world.kinetic_energy() / before
        );
        assert_at(momentum(world).0, start, 1e-5 * scale);
    }
    world.kinetic_energy() / first
}

#[test]
fn every_backend_conserves() {
    for seed in 0..3 {
        cluster(seed, false).after(0.0, assert_conserves);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_step_adds_energy_or_changes_momentum(seed: u32) {
        let kept = assert_conserves(&mut cluster(seed.into(), false).builder.build().unwrap());
        prop_assert!(kept < 1.0);
    }

    #[test]
    fn smooth_elastic_shapes_keep_their_energy(seed: u32) {
        let kept = assert_conserves(&mut cluster(seed.into(), true).builder.build().unwrap());
        prop_assert!(kept > 0.99, "{kept}");
    }

    #[test]
    fn a_distant_body_changes_nothing(seed: u32, steps in 4..20) {
        let [alone, beside] = [1.0, -1.0].map(|way| {
            let mut setup = cluster(seed.into(), false);
            // The two far balls part, or else they meet in the last step. Later, chaos would blow up the solver's error.
            setup.ball(1.0, 5.0 * X, O);
            setup.ball(1.0, 5.0 * X + 0.03 * Y, way * 10.0 / (f64::from(steps) - 0.5) * Y);
            let mut world = setup.builder.build().unwrap();
            (0..steps).for_each(|_| _ = world.step().unwrap());
            world.states().take(12).map(|it| it.velocity()).collect::<Vec<_>>()
        });
        let worst = alone.iter().zip(beside).map(|(a, b)| a.distance(b)).fold(0.0, f64::max);
        prop_assert!(worst < 1e-3, "{worst} m/s");
    }
}
