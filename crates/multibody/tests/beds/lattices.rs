//! Regular stacks.

use conestep_multibody::Lattice;

use super::*;

const BRICK: DVec3 = DVec3::new(0.2, 0.1, 0.05);

fn bricks(material: MaterialId, lattice: Lattice) -> Grains {
    Grains::stacked("bricks", material, lattice, unscaled()).with_shape(Shape::cuboid(BRICK).unwrap())
}

#[test]
fn turned_bricks_fill_a_box_without_a_gap() {
    let upright = DQuat::from_rotation_y(90f64.to_radians());
    let world = world_of(plain(), |stone| {
        bricks(stone, Lattice::cubic()).with_rotation(upright).with_region(cube(0.4))
    })
    .unwrap();
    assert_near(total(&world, BodyState::volume), 0.064, 1e-12);
    assert!(world.states().next().unwrap().position().abs_diff_eq(DVec3::new(0.025, 0.05, 0.1), 1e-12));
    assert_apart(&world);
}

#[test]
fn a_ball_in_close_packing_touches_twelve() {
    let lattice = Lattice::close_packed().with_counts(DVec3::ONE, [5, 6, 7]);
    let world = world_of(plain(), |stone| Grains::stacked("balls", stone, lattice, [0.01; 2])).unwrap();
    let touching = |a: BodyState| {
        world.states().filter(|b| (a.position().distance(b.position()) - 0.02).abs() < 1e-12).count()
    };
    assert_eq!(
        (world.body_count(), world.states().filter(|&ball| touching(ball) == 12).count()),
        (210, 3 * 4 * 5)
    );
    assert_apart(&world);
}

#[test]
fn a_wall_in_running_bond_stands() {
    let describe = |builder: &mut WorldBuilder, stone| {
        builder.add_body(Body::new("floor", stone).with_shape(Shape::plane()).fixed())?;
        let lattice = Lattice::running_bond().with_gap(0.002 * DVec3::X).with_counts(DVec3::ZERO, [5, 1, 6]);
        builder.add_grains(bricks(stone, lattice))
    };
    let mut world = try_build(plain(), describe).unwrap();
    let start: Vec<DVec3> = world.states().map(|brick| brick.position()).collect();
    assert_eq!(start.len(), 3 * 5 + 3 * 4);
    assert!(start[5].abs_diff_eq(DVec3::new(0.201, 0.05, 0.075), 1e-12));
    run_until(&mut world, 0.5);
    assert!(world.states().zip(start).all(|(brick, start)| brick.position().distance(start) < 1e-4));
}

#[test]
fn sites_that_are_taken_or_outside_the_region_stay_empty() {
    let describe = |builder: &mut WorldBuilder, stone| {
        let beam = Shape::cuboid(DVec3::new(0.2, 9.0, 0.1)).unwrap();
        builder
            .add_body(Body::new("beam", stone).with_shape(beam).with_pose(at(DVec3::new(0.3, 0.0, 0.1))))?;
        builder.add_grains(bricks(stone, Lattice::cubic().with_counts(DVec3::ZERO, [3, 2, 4])))
    };
    let world = try_build(plain(), describe).unwrap();
    assert_eq!(world.supply(1).map(|bricks| [bricks.count(), bricks.empty_sites()]), Some([20, 4]));

    // Of a square of 4 by 4 balls, a circle of their width holds the middle four.
    let balls = |stone| {
        Grains::stacked("balls", stone, Lattice::cubic(), [0.5; 2]).with_region(Region::cylinder(
            DVec3::ZERO,
            2.0,
            3.0,
        ))
    };
    assert_eq!(world_of(plain(), balls).unwrap().body_count(), 12);
}

#[test]
fn lattices_that_make_no_sense_are_refused_at_once() {
    for (lattice, cause) in [
        (Lattice::cubic(), "needs counts"),
        (Lattice::cubic().with_counts(DVec3::ZERO, [1, 0, 1]), "1 or more"),
        (Lattice::cubic().with_counts(DVec3::ZERO, [1; 3]).with_gap(-DVec3::X), "zero or more"),
        (Lattice::running_bond().with_counts(DVec3::ZERO, [1, 1, 9]), "two or more"),
        (Lattice::running_bond().with_counts(DVec3::ZERO, [1 << 12; 3]), "limit"),
        (Lattice::running_bond().with_counts(DVec3::ZERO, [u64::MAX; 3]), "memory"),
    ] {
        let error = world_of(plain(), |stone| bricks(stone, lattice)).unwrap_err();
        assert!(error.key() == "lattice" && error.cause().contains(cause), "{error}");
    }
}
