//! Starts that are refused before they can go wrong: walls that a period cuts, and bodies that lie far too thick.

use conestep_multibody::{Grain, Signal};

use super::*;

/// Beads of 2 cm in a box that repeats from 0 to 1 m along x, with one wall.
fn with_wall(wall: impl FnOnce(Body) -> Body) -> Result<World, ModelError> {
    try_build(periodic(1, 1.0), |builder, stone| {
        builder.add_body(wall(Body::new("wall", stone).fixed()))?;
        builder.add_grains(Grains::listed("bead", stone, vec![Grain::new(DVec3::splat(0.25), 0.01)]))
    })
}

fn slab(length: f64) -> Shape {
    Shape::cuboid(DVec3::new(length, 1.0, 0.1)).unwrap()
}

/// Ground from x = -1 to 2.
fn ground(height: impl Fn(f64) -> f64) -> (Shape, Pose) {
    let row: Vec<f64> = (0..=60).map(|i| height(0.05 * f64::from(i) - 1.0)).collect();
    (Shape::terrain(&[&row, &row], [3.0, 1.0]).unwrap(), at(0.5 * DVec3::X))
}

fn along_x() -> Pose {
    Pose::new(DVec3::ZERO, DQuat::from_rotation_y(std::f64::consts::FRAC_PI_2))
}

#[test]
fn a_long_wall_that_is_the_same_at_both_ends_of_the_period_is_accepted() {
    let drum = Shape::revolved(&[[0.0, -4.0], [2.0, -3.0], [2.0, 3.0], [0.0, 4.0]]).unwrap();
    // Its rings of 32 corners are turned against each other, so its sections differ by a tenth of a bead.
    let corner = |ring: i32, i: i32| {
        let angle = (f64::from(i) + 0.5 * f64::from(ring)) * std::f64::consts::TAU / 32.0;
        DVec3::new(0.37 * f64::from(ring), 0.5 * angle.cos(), 0.5 * angle.sin())
    };
    let halves = |(r, i)| {
        [
            [corner(r, i), corner(r, i + 1), corner(r + 1, i)],
            [corner(r, i + 1), corner(r + 1, i + 1), corner(r + 1, i)],
        ]
    };
    let tube: Vec<_> = (-3..6).flat_map(|ring| (0..32).map(move |i| (ring, i))).flat_map(halves).collect();
    let walls = [
        (slab(5.0), Pose::IDENTITY),
        (Shape::bin(DVec3::new(5.0, 1.0, 1.0)).unwrap(), Pose::IDENTITY),
        (Shape::plane(), Pose::new(DVec3::ZERO, DQuat::from_rotation_x(0.3))),
        (Shape::plane(), at(-DVec3::X) * along_x()),
        (as_mesh(&drum.triangles(0.0)), along_x()),
        (as_mesh(&tube), Pose::IDENTITY),
        (drum, along_x()),
        ground(|x| 0.1 * (std::f64::consts::TAU * x).sin()),
    ];
    for (shape, pose) in walls {
        let world = with_wall(|wall| wall.with_part(shape, pose)).unwrap();
        assert_eq!(world.parts_left_out(0.02), []);
    }
}

#[test]
fn a_long_wall_that_the_period_cuts_into_a_step_is_refused() {
    let tilted = Pose::new(DVec3::ZERO, DQuat::from_rotation_y(0.002));
    let walls = [
        (slab(5.0), tilted),
        (as_mesh(&slab(5.0).triangles(0.0)), tilted),
        (Shape::plane(), tilted),
        (slab(1.5), Pose::IDENTITY),
        (slab(1.5), at(9.0 * DVec3::X)),
        (Shape::cone(0.2, 5.0).unwrap(), along_x()),
        ground(|x| 0.1 * (5.0 * x).sin()),
    ];
    for (shape, pose) in walls {
        let error = with_wall(|wall| wall.with_part(shape, pose)).map(drop).unwrap_err().to_string();
        assert!(
            error.starts_with("body \"wall\": shape") && error.contains("periodic range in x"),
            "{error}"
        );
    }
}

#[test]
fn a_long_wall_is_refused_if_its_motion_brings_its_end_into_the_period() {
    let moving = |length: f64, speed: Signal| {
        let velocity = [speed, Signal::constant(0.0), Signal::constant(0.0)];
        with_wall(|wall| {
            wall.with_shape(slab(length)).with_pose(at(0.5 * DVec3::X)).driven(velocity, Default::default())
        })
    };
    assert_eq!(moving(1.5, Signal::constant(1.0)).unwrap_err().key(), "motion");
    assert!(moving(1.5, Signal::sine(0.1, 9.0, 0.0, 0.0)).is_ok());
    assert!([1.0, 2.5].into_iter().all(|length| moving(length, Signal::constant(1.0)).is_ok()));
}

#[test]
fn a_bump_beyond_the_period_is_named() {
    let (shape, pose) = ground(|x| if (x - 1.4).abs() < 0.07 { 0.1 } else { 0.0 });
    let parts = with_wall(|wall| wall.with_part(shape, pose)).unwrap().parts_left_out(0.02);
    assert!(matches!(parts[..], [(_, place)] if (place.x - 1.4).abs() < 0.1), "{parts:?}");
}

#[test]
fn grains_whose_sizes_or_speeds_are_in_the_wrong_unit_are_refused() {
    let bed = |radius: f64, speed: f64| {
        let place = |i: u32| 0.002 * DVec3::new((i % 37).into(), (i / 37 % 37).into(), (i / 37 / 37).into());
        let grains = (0..50_000).map(|i| Grain::new(place(i), radius)).collect();
        let builder = plain().with_memory_limit(1 << 30);
        world_of(builder, |stone| Grains::listed("bed", stone, grains).with_velocity(speed * DVec3::X))
    };
    for (radius, speed) in [(1.0, 0.0), (0.01, 0.0), (0.001, 1000.0)] {
        let error = bed(radius, speed).unwrap_err();
        assert!(error.key() == "file" && error.cause().contains("length_unit"), "{error}");
    }
    assert_eq!(bed(0.002, 1.0).unwrap().body_count(), 50_000);
}

#[test]
fn hundreds_of_bodies_in_one_place_are_refused() {
    let ball = |i: u32, stone| Body::new(i.to_string(), stone).with_shape(Shape::sphere(1.0).unwrap());
    let heap = |count| {
        try_build(plain(), |builder, stone| {
            (0..count).try_for_each(|i| builder.add_body(ball(i, stone)).map(drop))
        })
    };
    assert_eq!(heap(500).unwrap_err().key(), "position");
    assert!(heap(20).is_ok());
}

#[test]
fn bodies_in_one_large_exclusion_pass_through_each_other_and_through_no_other() {
    let mut builder = plain().with_gravity(DVec3::ZERO);
    let stone = builder.add_material(Material::new("stone", DENSITY, 0.5)).unwrap();
    // They close in pairs, which are a metre apart. The last ball is not in the exclusion.
    for index in 0..3000 {
        let side = f64::from(index % 2) - 0.5;
        let place = DVec3::new(0.021 * side, f64::from(index / 2 % 40), f64::from(index / 80));
        let ball = Body::new(index.to_string(), stone).with_shape(Shape::sphere(0.01).unwrap());
        builder.add_body(ball.with_pose(at(place)).with_velocity(-4.0 * side * DVec3::X)).unwrap();
    }
    builder.add_exclusion_among((0..2999).map(|index| index.to_string())).unwrap();
    everywhere::check(&builder, |mut world| {
        world.step().unwrap();
        let slowed = world.states().filter(|ball| ball.velocity().length() < 1.9);
        assert_eq!(slowed.map(|ball| ball.id().to_u64()).collect::<Vec<_>>(), [2998, 2999]);
    });
}
