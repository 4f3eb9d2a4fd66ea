//! A gas of smooth balls of 10 mm, which move a quarter of that in a step.

use conestep_math::RandomStream;
use conestep_multibody::{Grain, Grains};

use super::*;

const FRACTION: f64 = 0.3;
/// Enskog's rate of collisions for each ball, at 1 m/s rms along each axis, 1/s.
const RATE: f64 = 24.0 * FRACTION * (1.0 - 0.5 * FRACTION) / (0.7 * 0.7 * 0.7) / 1.772_453_85 / 0.01;

/// The kinetic energy after 0.03 s over that at the start.
fn cooling(restitution: f64) -> Vec<f64> {
    let (mut setup, side) = (Setup::bouncy(0.0025, restitution), 0.08 * (PI / 6.0 / FRACTION).cbrt());
    setup.builder = (0..3).fold(setup.builder, |builder, axis| builder.with_periodic(axis, 0.0, side));
    let velocities: Vec<DVec3> = (0..512).map(|ball| RandomStream::new(3).in_cube(ball)).collect();
    let mean = velocities.iter().sum::<DVec3>() / 512.0;
    let rms = (velocities.iter().map(|it| it.distance_squared(mean)).sum::<f64>() / 1536.0).sqrt();
    let grain = |(ball, velocity): (u32, &DVec3)| {
        let cell = DVec3::from_array([1, 8, 64].map(|stride| f64::from(ball / stride % 8)));
        Grain::new((cell + 0.5) * side / 8.0, 0.005).with_velocity((*velocity - mean) / rms)
    };
    setup
        .builder
        .add_grains(Grains::listed("gas", setup.material, (0..).zip(&velocities).map(grain).collect()))
        .unwrap();
    setup.after(0.0, |world| {
        let before = world.kinetic_energy();
        run(world, 0.03);
        world.kinetic_energy() / before
    })
}

#[test]
fn an_elastic_gas_keeps_its_energy() {
    cooling(1.0).into_iter().for_each(|kept| assert_near(kept, 1.0, 0.002));
}

#[test]
fn an_inelastic_gas_cools_by_haffs_law() {
    cooling(0.9)
        .into_iter()
        .for_each(|kept| assert_near((kept.powf(-0.5) - 1.0) / 0.03, 0.19 * RATE / 6.0, 0.06));
}
