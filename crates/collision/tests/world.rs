//! Manifolds, rays and nearest points among mixed shapes, against formulas and against trying everything.

use conestep_collision::{Collider, CollisionError, CollisionWorld, Periodicity, Placed, Ray, Shape};
use conestep_math::{DQuat, DVec3, Pose, RandomStream, exp_map};

fn at(position: DVec3) -> Pose {
    Pose::new(position, DQuat::IDENTITY)
}

/// Each is about `size` in radius. The last is a mesh.
fn solids(size: f64) -> Vec<Shape> {
    let ball = Shape::sphere(0.5 * size).unwrap();
    let corners = [DVec3::X, DVec3::Y, DVec3::Z, DVec3::splat(-0.5)].map(|corner| corner * size);
    vec![
        Shape::sphere(size).unwrap(),
        Shape::cuboid(size * DVec3::new(1.0, 1.5, 0.7)).unwrap(),
        Shape::cylinder(0.5 * size, 1.5 * size).unwrap(),
        Shape::cone(0.7 * size, size).unwrap(),
        Shape::capsule(0.4 * size, size).unwrap(),
        Shape::ellipsoid(size * DVec3::new(1.0, 0.6, 0.4)).unwrap(),
        Shape::hull(&corners).unwrap(),
        Shape::compound(vec![(ball.clone(), at(0.4 * size * DVec3::X)), (ball, at(-0.4 * size * DVec3::X))])
            .unwrap(),
        Shape::mesh(corners.to_vec(), vec![[0, 1, 2], [0, 3, 1], [1, 3, 2], [0, 2, 3]]).unwrap(),
    ]
}

/// With the shapes that can only be fixed, but for the plane.
fn bounded_shapes(size: f64) -> Vec<Shape> {
    let profile =
        [[0.0, -0.5], [0.3, -0.5], [0.8, 0.0], [0.8, 0.5], [0.0, 0.9]].map(|ring| ring.map(|it| it * size));
    [solids(size), vec![Shape::bin(DVec3::splat(size)).unwrap(), Shape::revolved(&profile).unwrap()]].concat()
}

fn random_pose(random: RandomStream, spread: f64) -> Pose {
    Pose::new(spread * random.in_cube(0), exp_map(3.0 * random.in_cube(1)))
}

fn scattered(count: u64, size: f64, spread: f64) -> CollisionWorld {
    let (mut world, shapes) = (CollisionWorld::new().with_margin(0.1), solids(size));
    for (index, shape) in (0..count).zip(shapes.iter().cycle()) {
        world.add(shape.clone(), random_pose(RandomStream::new(3).branch(index), spread * size));
    }
    world
}

#[test]
fn manifolds_hold_every_pair_that_overlaps_and_none_that_is_far() {
    for size in [1e-4, 30.0] {
        let mut world = scattered(700, size, 9.0);
        let mut found: Vec<[usize; 2]> = world.manifolds().unwrap().map(|it| it.bodies()).collect();
        found.sort_unstable();
        assert!(found.len() > 300 && found.windows(2).all(|two| two[0] != two[1]));
        let placed = |body: usize| Placed::new(&world.shapes()[body], world.poses()[body]);
        let mut collider = Collider::new();
        for pair @ [a, b] in (0..700).flat_map(|b| (0..b).map(move |a| [a, b])) {
            let is_found = found.binary_search(&pair).is_ok();
            let margin = if is_found { 0.3 * size } else { 0.0 };
            assert_eq!(collider.between(&placed(a), &placed(b), margin).is_empty(), !is_found, "{pair:?}");
        }
    }
}

#[test]
fn manifolds_are_the_same_on_any_number_of_threads() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| format!("{:?}", scattered(1500, 1.0, 12.0).manifolds().unwrap().collect::<Vec<_>>()))
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn cubes_meet_across_a_periodic_face_and_stand_on_the_floor() {
    let mut world =
        CollisionWorld::new().with_periodicity(Periodicity::default().with_axis(0, 0.0, 10.0).unwrap());
    for x in [0.4, 29.5] {
        world.add(Shape::cuboid(DVec3::ONE).unwrap(), at(DVec3::new(x, 0.0, 0.48)));
    }
    world.add(Shape::plane(), Pose::IDENTITY);
    let mut found: Vec<_> = world.manifolds().unwrap().collect();
    found.sort_by_key(|it| it.bodies());
    let wanted = [([0, 1], -DVec3::X, -0.1), ([2, 0], DVec3::Z, -0.02), ([2, 1], DVec3::Z, -0.02)];
    assert_eq!(found.len(), 3);
    for (manifold, (bodies, normal, gap)) in found.iter().zip(wanted) {
        assert_eq!((manifold.bodies(), manifold.points().len()), (bodies, 4));
        for point in manifold.points() {
            assert!(point.normal().distance(normal) + (point.gap() - gap).abs() < 1e-9, "{manifold:?}");
            assert!((point.levers()[1].dot(normal) + 0.5).abs() < 1e-9, "{manifold:?}");
        }
    }
}

#[test]
fn a_bad_pose_or_margin_is_refused_and_gives_no_wrong_answer() {
    let (mut world, down) = (scattered(9, 1.0, 5.0), Ray::new(3.0 * DVec3::Z, -DVec3::Z));
    assert_eq!(world.cast_ray(Ray::new(DVec3::ZERO, DVec3::ZERO)), Ok(None));
    assert_eq!(world.nearest_point(DVec3::NAN), Ok(None));
    let long = Pose::new(DVec3::ZERO, DQuat::from_xyzw(1.0, 0.0, 0.0, 1.0));
    for pose in [at(DVec3::NAN), long] {
        world.poses_mut()[4] = pose;
        let errors =
            [world.cast_ray(down).err(), world.nearest_point(DVec3::X).err(), world.manifolds().err()];
        assert!(errors.iter().all(|error| *error == Some(CollisionError::BadPose(4))), "{errors:?}");
    }
    assert_eq!(
        CollisionWorld::new().with_margin(-0.1).manifolds().err(),
        Some(CollisionError::BadMargin(-0.1))
    );
    let cube = Shape::cuboid(DVec3::ONE).unwrap();
    assert!((cube.cast_ray(long, down).unwrap().distance() - 2.5).abs() < 1e-12);
    assert_eq!(
        [cube.cast_ray(at(DVec3::NAN), down), cube.cast_ray(long, down.with_length(f64::NAN))],
        [None; 2]
    );
    assert!(cube.nearest_point(long, DVec3::NAN).distance().is_nan());
}

/// Steps along the ray by the distance to the shape, which shares no code with the ray's own formulas.
fn march(shape: &Shape, pose: Pose, start: DVec3, direction: DVec3, size: f64) -> Option<f64> {
    let mut distance = 0.0;
    while distance < 20.0 * size {
        let free = shape.nearest_point(pose, start + distance * direction).distance();
        if free < 1e-10 * size {
            return Some(distance);
        }
        distance += free;
    }
    None
}

#[test]
fn rays_stop_where_the_distance_to_each_shape_runs_out() {
    for size in [1e-4, 1.0, 1e3] {
        for (kind, shape) in (0..).zip(bounded_shapes(size).iter().chain([&Shape::plane()])) {
            let mut hits = 0;
            for round in 0..200 {
                let random = RandomStream::new(kind).branch(round);
                let pose = random_pose(random.branch(0), 5.0 * size);
                let start = pose.position() + 1.6 * size * random.in_cube(0);
                let direction = (pose.position() + size * random.in_cube(1) - start).normalize();
                let hit = shape.cast_ray(pose, Ray::new(start, 7.0 * direction).with_length(20.0 * size));
                let marched = march(shape, pose, start, direction, size);
                let case = format!("shape {kind}, round {round}: {hit:?} against {marched:?}");
                assert_eq!(hit.is_some(), marched.is_some(), "{case}");
                let Some((hit, marched)) = hit.zip(marched) else { continue };
                hits += 1;
                assert!((hit.distance() - marched).abs() < 1e-6 * size, "{case}");
                if marched > 0.0 {
                    let above = shape.nearest_point(pose, hit.point() - 1e-5 * size * direction);
                    assert!(above.normal().distance(hit.normal()) < 1e-3, "{case}, {above:?}");
                }
            }
            assert!(hits > 25, "shape {kind} was met {hits} times");
        }
    }
}

#[test]
fn rays_along_the_axes_do_not_slip_through_edges() {
    let height = |x: f64, y: f64| 0.25 * x + 0.5 * y;
    let vertices =
        (0..81).map(|i| [i % 9, i / 9].map(f64::from)).map(|[x, y]| DVec3::new(x, y, height(x, y)));
    let cells = (0..72).filter(|i| i % 9 < 8).flat_map(|i| [[i, i + 1, i + 10], [i, i + 10, i + 9]]);
    let ground = Shape::mesh(vertices.collect(), cells.collect()).unwrap();
    for [x, y] in (0..17 * 17).map(|i| [i % 17, i / 17].map(|it| 0.5 * f64::from(it))) {
        let hit = ground.cast_ray(Pose::IDENTITY, Ray::new(DVec3::new(x, y, 10.0), -DVec3::Z));
        assert!((hit.unwrap().point().z - height(x, y)).abs() < 1e-12);
    }
    let funnel = Shape::revolved(&[[0.0, 0.0], [1.0, 0.0], [2.0, 1.0]]).unwrap();
    for (x, z) in [(0.0, 0.0), (1.0, 0.0), (1.5, 0.5), (2.0, 1.0)] {
        let hit = funnel.cast_ray(Pose::IDENTITY, Ray::new(DVec3::new(x, 0.0, 3.0), -DVec3::Z));
        assert!((hit.unwrap().point().z - z).abs() < 1e-12);
    }
}

#[test]
fn nearest_points_lie_on_both_shapes_and_no_others_are_nearer() {
    let shapes = [bounded_shapes(1.0), vec![Shape::plane()]].concat();
    let (revolved, plane) = (shapes.len() - 2, shapes.len() - 1);
    for pair @ [a, b] in (0..shapes.len()).flat_map(|a| (0..shapes.len()).map(move |b| [a, b])) {
        let random = RandomStream::new(a as u64).branch(b as u64);
        let [one, other] = [(0, 2.0), (1, -2.0)].map(|(side, z)| {
            let pose = random_pose(random.branch(side), 0.5);
            let upright = if z > 0.0 { exp_map(DVec3::X * std::f64::consts::PI) } else { DQuat::IDENTITY };
            Pose::new(
                pose.position() + z * DVec3::Z,
                if pair[side as usize] == plane { upright } else { pose.rotation() },
            )
        });
        let Some(found) = shapes[a].nearest_points(one, &shapes[b], other) else {
            assert_eq!(pair, [plane; 2]);
            continue;
        };
        let ([p, q], slack) = (found.points(), if pair.contains(&revolved) { 0.01 } else { 1e-4 });
        let off = [shapes[a].nearest_point(one, p), shapes[b].nearest_point(other, q)]
            .map(|it| it.distance().abs());
        assert!(
            off[0].max(off[1]) < slack && (q - p).distance(found.normal() * found.distance()) < 1e-9,
            "{pair:?}: {found:?}"
        );
        for sample in 0..200 {
            let point = shapes[a].nearest_point(one, one.position() + 2.0 * random.in_cube(sample)).point();
            assert!(shapes[b].nearest_point(other, point).distance() > found.distance() - slack, "{pair:?}");
        }
    }
}

#[test]
fn a_world_answers_as_the_best_of_its_bodies_does_after_they_move() {
    let mut world = scattered(300, 1.0, 12.0);
    world.add(Shape::plane(), at(-11.0 * DVec3::Z));
    for round in 0..300 {
        let random = RandomStream::new(round);
        world.poses_mut()[round as usize] = random_pose(random.branch(0), 12.0);
        let (point, bodies) = (10.0 * random.in_cube(0), || world.shapes().iter().zip(world.poses()));
        let ray = Ray::new(point, random.in_cube(1));
        let first = bodies()
            .filter_map(|(shape, &pose)| Some(shape.cast_ray(pose, ray)?.distance()))
            .reduce(f64::min);
        assert_eq!(world.cast_ray(ray).unwrap().map(|hit| hit.1.distance()), first);
        let least =
            bodies().map(|(shape, &pose)| shape.nearest_point(pose, point).distance()).reduce(f64::min);
        assert_eq!(world.nearest_point(point).unwrap().map(|it| it.1.distance()), least);
    }
}
