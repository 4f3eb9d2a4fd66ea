//! Measurements against what is known of a bed.

use std::f64::consts::PI;

use conestep_multibody::{Grain, Lattice, Probe};

use super::*;

const G: f64 = 9.81;

fn slab(edge: f64, bottom: f64, top: f64) -> Region {
    Region::aligned_box(bottom * DVec3::Z, DVec3::new(edge, edge, top))
}

/// Lets grains rest on a floor, in space that repeats sideways.
fn rested(builder: WorldBuilder, time: f64, grains: impl FnOnce(MaterialId) -> Grains) -> World {
    let describe = |builder: &mut WorldBuilder, stone| {
        builder.add_body(Body::new("floor", stone).with_shape(Shape::plane()).fixed())?;
        builder.add_grains(grains(stone))
    };
    let mut world = try_build(builder, describe).unwrap();
    run_until(&mut world, time);
    world.record_contacts(true);
    world.step().unwrap();
    world
}

#[test]
fn the_stress_in_a_periodic_bed_is_the_weight_above() {
    for (shape, count, packing) in
        [(Shape::sphere(0.005), 1500, 0.6), (Shape::cuboid(DVec3::new(0.015, 0.012, 0.01)), 400, 0.55)]
    {
        let world = rested(periodic(2, 0.1), 0.5, |stone| {
            let bed = Grains::scattered("bed", stone, count, Sizes::scales(0.9, 1.1), slab(0.1, 0.0, 1.0));
            bed.with_shape(shape.unwrap()).with_packing(packing)
        });
        for (bottom, top) in [(0.0, 0.03), (0.033, 0.047), (0.05, 0.1)] {
            let share_above =
                |grain: &BodyState| ((grain.center_of_mass().z - bottom) / (top - bottom)).clamp(0.0, 1.0);
            let weight = G * total(&world, |grain| grain.mass() * share_above(grain)) / 0.01;
            let found = Probe::new(&world, slab(0.1, bottom, top)).unwrap().measure(&world);
            let stress = found.stress().unwrap();
            println!(
                "{count} grains, {bottom} to {top}: stress over weight {:.5}, {found:?}",
                stress[2][2] / weight
            );
            assert_near(stress[2][2], weight, 0.02);
            assert!((0.1 * weight..weight).contains(&stress[0][0]));
            // A grain needs six constraints. Two balls share three, and two flat faces up to six.
            let fewest = if world.shape(0).or(world.shape(1)).is_some() { 2.0 } else { 3.5 };
            assert!((fewest..7.0).contains(&found.coordination().unwrap()));
        }
        // A slab cuts through grains, whose torques balance only as wholes. So its shear is zero only on
        // average, while that of the whole bed is zero exactly.
        let stress = Probe::new(&world, slab(0.1, 0.0, 1.0)).unwrap().measure(&world).stress().unwrap();
        assert!(stress[0][2].hypot(stress[1][2]) < 0.002 * stress[2][2], "{stress:?}");
    }
}

#[test]
fn columns_of_cubes_have_two_neighbours_each_however_many_corners_touch() {
    let lattice = Lattice::cubic().with_gap(DVec3::new(0.01, 0.01, 0.0)).with_counts(DVec3::ZERO, [5, 5, 6]);
    let die = Shape::cuboid(DVec3::splat(0.01)).unwrap();
    let world = rested(periodic(2, 0.1), 0.05, |stone| {
        Grains::stacked("dice", stone, lattice, unscaled()).with_shape(die)
    });
    let found = Probe::new(&world, slab(0.1, 0.0, 0.04)).unwrap().measure(&world);
    assert_eq!((found.count(), found.coordination()), (100, Some(2.0)));
    assert_near(found.packing(), 0.25, 0.02);
    assert_near(found.stress().unwrap()[2][2], 0.25 * DENSITY * G * 0.04, 0.002);
}

#[test]
fn packing_is_right_where_the_region_cuts_grains_or_a_periodic_face() {
    let world = world_of(periodic(3, 0.2), |stone| {
        Grains::stacked("balls", stone, Lattice::cubic(), [0.01; 2]).with_region(cube(0.2))
    })
    .unwrap();
    let packing = |region| Probe::new(&world, region).unwrap().measure(&world).packing();
    assert_near(packing(cube(0.2)), PI / 6.0, 1e-12);
    assert_near(packing(Region::aligned_box(DVec3::splat(-0.053), DVec3::splat(0.047))), PI / 6.0, 0.005);
    // The middle half of each ball's height holds 11/16 of it.
    assert_near(packing(slab(0.2, 0.005, 0.015)), PI / 6.0 * 11.0 / 8.0, 0.01);
}

#[test]
fn a_gas_has_its_mean_velocity_and_the_pressure_of_its_motion() {
    let pair = [(0.3, 5.0), (0.6, 1.0)]
        .map(|(y, speed)| Grain::new(DVec3::new(0.5, y, 0.5), 0.01).with_velocity(speed * DVec3::X));
    let mut world =
        world_of(plain().with_gravity(DVec3::ZERO), |stone| Grains::listed("gas", stone, pair.to_vec()))
            .unwrap();
    let probe = Probe::new(&world, cube(1.0)).unwrap();
    world.step().unwrap();
    assert_eq!((probe.measure(&world).stress(), probe.measure(&world).coordination()), (None, None));
    world.record_contacts(true);
    world.step().unwrap();
    let found = probe.measure(&world);
    assert!(found.velocity().unwrap().abs_diff_eq(3.0 * DVec3::X, 1e-9) && found.coordination() == Some(0.0));
    assert_near(found.stress().unwrap()[0][0], found.mass() * 4.0, 1e-9);
    assert_eq!(Probe::new(&world, cube(0.1)).unwrap().measure(&world).velocity(), None);
}

#[test]
fn laceys_index_is_zero_for_layers_and_one_for_a_random_mixture() {
    let index = |regions: [Region; 2]| {
        let describe = |builder: &mut WorldBuilder, stone| {
            let mut layers = ["red", "blue"].into_iter().zip(regions);
            layers.try_for_each(|(name, region)| {
                builder.add_grains(
                    Grains::scattered(name, stone, 3000, [0.003, 0.004], region).with_packing(0.3),
                )
            })
        };
        let world = try_build(plain(), describe).unwrap();
        let probe = Probe::new(&world, cube(0.2)).unwrap();
        assert!(
            probe.clone().with_mixing(&[0, 1], None).is_err() && probe.clone().with_groups(&[2]).is_err()
        );
        assert_eq!(probe.clone().with_groups(&[1]).unwrap().measure(&world).count(), 3000);
        probe.with_mixing(&[0], Some(0.025)).unwrap().measure(&world).mixing().unwrap()
    };
    assert!(index([slab(0.2, 0.0, 0.1), slab(0.2, 0.1, 0.2)]).abs() < 1e-12);
    assert_near(index([cube(0.2), cube(0.2)]), 1.0, 0.01);
}
