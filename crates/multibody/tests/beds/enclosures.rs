//! Closed meshes in a region: stirrers, vessels, and what is buried in them.

use conestep_multibody::{Grain, Lattice, Signal, Sink};

use super::*;

const RADIUS: f64 = 0.03;
const MIDDLE: DVec3 = DVec3::splat(0.5);

/// The triangles of a box, wound outwards.
fn block([low, high]: [DVec3; 2]) -> Vec<[DVec3; 3]> {
    let triangles = Shape::cuboid(high - low).unwrap().triangles(0.0);
    triangles.into_iter().map(|corners| corners.map(|corner| corner + 0.5 * (low + high))).collect()
}

fn inside_out(triangles: Vec<[DVec3; 3]>) -> Vec<[DVec3; 3]> {
    triangles.into_iter().map(|[a, b, c]| [a, c, b]).collect()
}

/// A box about the middle of the unit cube.
fn centred(size: [f64; 3]) -> [DVec3; 2] {
    [-0.5, 0.5].map(|side| MIDDLE + side * DVec3::from_array(size))
}

fn mesh_of(boxes: &[[DVec3; 2]]) -> Shape {
    as_mesh(&boxes.iter().copied().flat_map(block).collect::<Vec<_>>())
}

fn count_in(world: &World, [low, high]: [DVec3; 2]) -> usize {
    let grains = world.states().filter(|state| world.supply(state.group()).is_some());
    grains.filter(|grain| grain.position().cmpgt(low).all() && grain.position().cmplt(high).all()).count()
}

fn doubts(world: &World) -> usize {
    world.supply(world.group_names().len() - 1).unwrap().doubts().len()
}

/// A world for each way of putting grains into the unit cube, after a step: loose, dense, stacked, fed and sent back.
fn filled(bodies: impl Fn(MaterialId) -> Vec<Body>) -> impl Iterator<Item = World> {
    (0..5).map(move |way| {
        let describe = |builder: &mut WorldBuilder, stone| {
            bodies(stone).into_iter().try_for_each(|body| builder.add_body(body).map(drop))?;
            let scattered = |amount: Amount| Grains::scattered("bed", stone, amount, [RADIUS; 2], cube(1.0));
            let row =
                (0..200).map(|i| Grain::new(DVec3::new(0.1 * f64::from(i), 0.0, 9.0), RADIUS)).collect();
            let aloft = Region::aligned_box(DVec3::new(-1.0, -1.0, 8.0), DVec3::splat(30.0));
            builder.add_sink(Sink::new("aloft", aloft).recirculating())?;
            builder.add_grains(match way {
                0 => scattered(Amount::count(200)),
                1 => scattered(Amount::fill()).with_packing(0.4),
                2 => Grains::stacked("bed", stone, Lattice::cubic(), [RADIUS; 2]).with_region(cube(1.0)),
                3 => scattered(Amount::count(200)).with_rate(1e6),
                _ => Grains::listed("bed", stone, row).with_region(cube(1.0)),
            })
        };
        let mut world = try_build(plain().with_gravity(DVec3::ZERO), describe).unwrap();
        world.step().unwrap();
        assert!(count_in(&world, centred([1.0; 3])) >= 200, "way {way}");
        world
    })
}

fn fixed(shape: &Shape) -> impl Fn(MaterialId) -> Vec<Body> {
    |stone| vec![Body::new("it", stone).with_shape(shape.clone()).fixed()]
}

#[test]
fn no_grain_is_put_in_a_stirrer_however_that_moves() {
    // A shaft that sticks out of the region, and a blade that overlaps it.
    let parts = [centred([0.25, 0.25, 3.0]), centred([0.8, 0.2, 0.2])];
    let spin = || [0.0, 0.0, 1.0].map(Signal::constant);
    let mobilities: [&dyn Fn(Body) -> Body; 3] =
        [&Body::fixed, &|it| it.driven(Default::default(), spin()), &|it| it];
    for mobility in mobilities {
        for world in filled(|stone| vec![mobility(Body::new("it", stone).with_shape(mesh_of(&parts)))]) {
            assert_eq!((parts.map(|part| count_in(&world, part)), doubts(&world)), ([0; 2], 0));
        }
    }
}

#[test]
fn a_stirrer_may_be_revolved_hollow_inside_out_or_a_little_open() {
    let (outer, cavity) = (centred([0.45; 3]), centred([0.4; 3]));
    let hollow = as_mesh(&[block(outer), inside_out(block(cavity))].concat());
    let post = Shape::revolved(&[[0.0, -0.2], [0.29, -0.2], [0.29, 0.2], [0.0, 0.2]]).unwrap();
    let ball = Shape::sphere(0.35).unwrap().triangles(0.0);
    let bodies = [
        (hollow.clone(), DVec3::ZERO, true),
        (hollow, DVec3::ZERO, false),
        (as_mesh(&inside_out(block(outer))), DVec3::ZERO, true),
        (Shape::compound(vec![(mesh_of(&[outer]), at(DVec3::Z))]).unwrap(), -DVec3::Z, true),
        (post, MIDDLE, true),
        (as_mesh(&ball[1..]), MIDDLE, true),
    ];
    for (shape, place, is_fixed) in bodies {
        let body = |stone| Body::new("it", stone).with_part(shape.clone(), at(place));
        for world in filled(|stone| vec![if is_fixed { body(stone).fixed() } else { body(stone) }]) {
            assert_eq!(count_in(&world, cavity), 0);
        }
    }
}

#[test]
fn a_vessel_is_filled_round_a_stirrer_in_the_same_mesh() {
    let stirrer = centred([0.4; 3]);
    for world in filled(fixed(&mesh_of(&[centred([1.3; 3]), centred([1.1; 3]), stirrer]))) {
        assert_eq!((count_in(&world, stirrer), doubts(&world)), (0, 0));
    }
}

#[test]
fn a_hollow_that_is_only_the_stirrer_of_a_thin_vessel_is_doubted() {
    let doubts_of = |inner: f64| {
        let hollow = Region::hollow_of(&mesh_of(&[centred([1.0; 3]), centred([inner; 3])]), Pose::IDENTITY);
        doubts(&world_of(plain(), |stone| Grains::scattered("bed", stone, 5, [RADIUS; 2], hollow)).unwrap())
    };
    assert_eq!([0.3, 0.8].map(doubts_of), [1, 0]);
}

#[test]
fn grains_keep_inside_a_vessel_that_their_region_sticks_out_of() {
    let cavity = centred([1.2, 0.8, 0.8]);
    let thick = |outer| as_mesh(&[block(centred(outer)), inside_out(block(cavity))].concat());
    let free = |stone| vec![Body::new("it", stone).with_shape(thick([1.3, 0.85, 0.85]))];
    let shapes = [mesh_of(&[cavity]), thick([1.3, 0.85, 0.85]), thick([1.5; 3])];
    for world in shapes.iter().flat_map(|shape| filled(fixed(shape))).chain(filled(free)) {
        assert_eq!((count_in(&world, cavity), doubts(&world)), (count_in(&world, centred([9.0; 3])), 1));
    }
}

#[test]
fn a_rotor_that_takes_up_most_of_a_bin_is_solid() {
    let rotor = centred([0.75, 0.75, 2.0]);
    let bin =
        |stone| Body::new("bin", stone).with_part(Shape::bin(DVec3::ONE).unwrap(), at(MIDDLE.with_z(0.0)));
    for world in filled(|stone| [fixed(&mesh_of(&[rotor]))(stone), vec![bin(stone).fixed()]].concat()) {
        assert_eq!(count_in(&world, rotor), 0);
    }
}

#[test]
fn an_open_silo_is_filled_above_its_rim() {
    let silo = Shape::revolved(&[[0.0, -30.0], [0.75, -30.0], [0.75, 0.3]]).unwrap().triangles(0.0);
    let body = |stone| vec![Body::new("it", stone).with_part(as_mesh(&silo), at(MIDDLE.with_z(0.0))).fixed()];
    for world in filled(body) {
        let lower = count_in(&world, [DVec3::ZERO, DVec3::new(1.0, 1.0, 0.3)]);
        assert_near(lower as f64, 0.3 * world.body_count() as f64, 0.3);
    }
}

#[test]
fn a_stirrer_is_solid_on_both_sides_of_a_periodic_face() {
    let describe = |builder: &mut WorldBuilder, stone| {
        let stirrer = Body::new("it", stone).with_part(mesh_of(&[centred([0.4; 3])]), at(0.5 * DVec3::X));
        builder.add_body(stirrer.fixed())?;
        builder.add_grains(Grains::scattered("bed", stone, 2000, [RADIUS; 2], cube(1.0)))
    };
    let world = try_build(periodic(1, 1.0), describe).unwrap();
    assert_eq!([-0.5, 0.5].map(|x| count_in(&world, centred([0.4; 3]).map(|it| it + x * DVec3::X))), [0; 2]);
}

#[test]
fn a_body_that_starts_buried_in_a_free_mesh_is_refused() {
    let ring = Shape::revolved(&[[1.0, 0.0], [2.0, 0.0], [2.0, 1.0], [1.0, 1.0], [1.0, 0.0]]).unwrap();
    let with = |guest: &dyn Fn(MaterialId) -> Body, passes: bool| {
        try_build(plain(), |builder, stone| {
            builder.add_body(Body::new("ring", stone).with_shape(as_mesh(&ring.triangles(0.0))))?;
            builder.add_body(guest(stone))?;
            if passes { builder.add_exclusion("ring", "it") } else { Ok(()) }
        })
    };
    for shape in [Shape::sphere(0.1).unwrap(), Shape::cuboid(DVec3::splat(0.1)).unwrap()] {
        let guest =
            |stone, x: f64| Body::new("it", stone).with_shape(shape.clone()).with_pose(at(MIDDLE.with_x(x)));
        for error in
            [with(&|stone| guest(stone, 1.4), false), with(&|stone| guest(stone, 1.4).fixed(), false)]
        {
            let error = error.unwrap_err().to_string();
            assert!(
                error.starts_with("body \"it\": position")
                    && error.contains("buried in the mesh of \"ring\"")
            );
        }
        assert!(with(&|stone| guest(stone, 1.4), true).is_ok());
        assert!(with(&|stone| guest(stone, 0.0), false).is_ok());
    }
}

#[test]
fn listed_grains_may_fill_several_drums_but_not_a_stirrer_that_cuts_their_bed() {
    let build = |boxes: &[[DVec3; 2]]| {
        try_build(plain(), |builder, stone| {
            builder.add_body(fixed(&mesh_of(boxes))(stone).remove(0))?;
            let row = (0..30).map(|i| Grain::new(MIDDLE.with_x(0.1 * f64::from(i) + 0.05), RADIUS));
            builder.add_grains(Grains::listed("row", stone, row.collect()))
        })
    };
    assert!(build(&[0.0, 1.0, 2.0].map(|x| centred([0.99; 3]).map(|it| it + x * DVec3::X))).is_ok());
    let error = build(&[centred([0.5; 3])]).unwrap_err();
    assert!(error.key() == "file" && error.cause().contains("buried"), "{error}");
}

#[test]
fn a_body_that_arrives_in_a_bed_keeps_no_grain_within_it() {
    // Each stands on the floor, through which no way out may lead.
    let size = DVec3::new(0.5, 0.5, 0.3);
    let ring =
        Shape::revolved(&[[0.1, -0.15], [0.3, -0.15], [0.3, 0.15], [0.1, 0.15], [0.1, -0.15]]).unwrap();
    let is_in_box = |point: DVec3| point.abs().cmplt(0.5 * size).all();
    let is_in_ring = |point: DVec3| (0.1..0.3).contains(&point.truncate().length()) && point.z.abs() < 0.15;
    let shapes: [(Shape, &(dyn Fn(DVec3) -> bool + Sync)); 3] = [
        (Shape::cuboid(size).unwrap(), &is_in_box),
        (mesh_of(&[[-0.5 * size, 0.5 * size]]), &is_in_box),
        (as_mesh(&ring.triangles(0.0)), &is_in_ring),
    ];
    for (case, (shape, holds)) in shapes.iter().chain(&shapes).enumerate() {
        let mut builder = plain().with_gravity(DVec3::ZERO);
        let stone = builder.add_material(Material::new("stone", DENSITY, 0.5)).unwrap();
        let late = Body::new("late", stone)
            .with_shape(shape.clone())
            .with_pose(at(MIDDLE.with_z(0.15)))
            .arriving(0.001);
        let late = builder.add_body(if case < shapes.len() { late.fixed() } else { late }).unwrap();
        builder.add_body(Body::new("floor", stone).with_shape(Shape::plane()).fixed()).unwrap();
        builder.add_grains(Grains::scattered("bed", stone, 1000, [RADIUS; 2], cube(1.0))).unwrap();
        everywhere::check(&builder, |mut world| {
            run_until(&mut world, 0.03);
            let pose = world.state(late).map(|it| Pose::new(it.position(), it.rotation())).unwrap();
            let mut grains = world.states().filter(|it| it.id() != late);
            assert!(grains.all(|it| !holds(pose.inverse_transform_point(it.position()))), "case {case}");
            assert!(
                world.states().all(|it| it.position().z > 0.0 && it.velocity().length() < 1e-3),
                "case {case}"
            );
            assert!(world.max_overlap() < 0.02, "{} in case {case}", world.max_overlap());
        });
    }
}
