//! Every shape against every other, on random poses and at scales from 1e-4 to 1e3.

mod batches;
mod oracle;

use conestep_collision::{
    Collider, Periodicity, Placed, Shape, Sphere, Surface, SurfaceQuery, Surfaces, Touch,
};
use conestep_math::{DQuat, DVec3, Pose, RandomStream, exp_map};
use oracle::{Posed, Solid, by_brute_force, by_parry, convex_solids, random_pose, scaled, separation};

const SCALES: [f64; 4] = [1e-4, 0.03, 1.0, 1e3];

fn nearest(touches: &[Touch]) -> Touch {
    *touches.iter().min_by(|a, b| a.separation().gap().total_cmp(&b.separation().gap())).expect("no touch")
}

fn touches(a: Posed, b: Posed, scale: f64, margin: f64) -> Vec<Touch> {
    let shapes = [a.0.shape(scale), b.0.shape(scale)];
    let (first, second) =
        (Placed::new(&shapes[0], scaled(a.1, scale)), Placed::new(&shapes[1], scaled(b.1, scale)));
    Collider::new().between(&first, &second, margin * scale).to_vec()
}

/// Calls `check` with each pair of kinds, a scale, and poses that are about `gap` apart.
fn for_each_pair(
    seed: u64,
    rounds: u64,
    gap: impl Fn(RandomStream) -> f64,
    mut check: impl FnMut(Posed, Posed, f64),
) {
    for round in 0..rounds {
        let random = RandomStream::new(seed).branch(round);
        let [firsts, seconds] = [0, 1].map(|side| convex_solids(random.branch(side)));
        for (number, (a, b)) in (2..).zip(firsts.iter().flat_map(|a| seconds.iter().map(move |b| (a, b)))) {
            let random = random.branch(number);
            let first = random_pose(random.branch(0), 30.0 * random.in_cube(0));
            let far = random_pose(random.branch(1), first.position() + 4.0 * random.in_cube(1).normalize());
            let (normal, distance) = by_brute_force((a, first), (b, far));
            let second = Pose::new(far.position() - normal * (distance - gap(random)), far.rotation());
            check((a, first), (b, second), SCALES[((round + number) % 4) as usize]);
        }
    }
}

#[test]
fn distances_and_normals_agree_with_parry_and_brute_force() {
    for_each_pair(
        1,
        12,
        |random| 10f64.powf(-3.0 * random.uniform(5)),
        |a, b, scale| {
            let touch = nearest(&touches(a, b, scale, 2.0));
            let (normal, gap) = (touch.separation().normal(), touch.separation().gap() / scale);
            let case = format!("{a:?} and {b:?} at scale {scale}: {gap} along {normal}");
            // A plane with this gap, and two points that far apart, prove the distance from both sides.
            assert!((separation(a, b, normal) - gap).abs() < 1e-7, "{case}");
            let points = [0, 1].map(|side| [a, b][side].1.position() + touch.levers()[side] / scale);
            assert!(points[1].distance(points[0] + normal * gap) < 1e-6, "{case}");
            assert!(a.0.outside_by(a.1, points[0]).max(b.0.outside_by(b.1, points[1])) < 1e-4, "{case}");
            assert!(gap >= by_brute_force(a, b).1 - 1e-7, "{case}");
            if let Some((wanted_normal, wanted_gap)) = by_parry(a, b) {
                // Parry stops its search sooner.
                assert!(
                    (gap - wanted_gap).abs() < 1e-4 && normal.distance(wanted_normal) < 0.02,
                    "{case}, parry {wanted_gap} along {wanted_normal}"
                );
            }
            let swapped = nearest(&touches(b, a, scale, 2.0)).separation();
            assert!(
                (swapped.gap() / scale - gap).abs() < 1e-7 && (swapped.normal() + normal).length() < 1e-3,
                "{case}, swapped {swapped:?}"
            );
        },
    );
}

#[test]
fn overlap_is_reported_by_its_least_depth() {
    for_each_pair(
        2,
        24,
        |random| -10f64.powf(-5.0 * random.uniform(5)),
        |a, b, scale| {
            let least = by_brute_force(a, b).1;
            let [own, swapped] =
                [(a, b), (b, a)].map(|(a, b)| nearest(&touches(a, b, scale, 1.0)).separation());
            let (gap, case) = (
                own.gap() / scale,
                format!("{a:?} and {b:?} at scale {scale}: {own:?}, swapped {swapped:?}, least {least}"),
            );
            assert!((separation(a, b, own.normal()) - gap).abs() < 1e-6, "{case}");
            // In a mesh, a shallow point next to a triangle's edge leaves by the face: the edge may be a seam.
            if gap > -4e-3 && [a, b].iter().any(|side| matches!(side.0, Solid::Triangle(_))) {
                return;
            }
            // The search stops within a thousandth of the least depth.
            assert!(gap >= least - 1e-3 * least.abs() - 1e-7, "{case}");
            assert!(
                (swapped.gap() / scale - gap).abs() < 1e-3 * gap.abs() + 1e-7
                    && (swapped.normal() + own.normal()).length() < 0.02,
                "{case}"
            );
        },
    );
    for a in &convex_solids(RandomStream::new(4))[..8] {
        for b in &convex_solids(RandomStream::new(4))[..8] {
            let found = nearest(&touches((a, Pose::IDENTITY), (b, Pose::IDENTITY), 1.0, 0.0)).separation();
            assert!(found.gap() < 0.0 && found.normal().is_normalized(), "{a:?} in {b:?}: {found:?}");
        }
    }
}

/// Convex parts at poses.
type Parts = Vec<(Solid, Pose)>;

/// A compound of every solid kind, a clump, and a dented closed mesh, each beside its plain parts.
fn composites(random: RandomStream, scale: f64) -> Vec<(Shape, Parts)> {
    let pose = |part: usize| random_pose(random.branch(part as u64), 0.7 * random.in_cube(part as u64));
    let placed = |solids: Vec<Solid>| -> Parts {
        solids.into_iter().enumerate().map(|(part, solid)| (solid, pose(part))).collect()
    };
    let compound = |parts: Parts| {
        let shapes = parts.iter().map(|(solid, pose)| (solid.shape(scale), scaled(*pose, scale))).collect();
        (Shape::compound(shapes).unwrap(), parts)
    };
    let clump = |count: u64| (0..count).map(|part| Solid::Ball(0.2 + 0.2 * random.uniform(part))).collect();
    let corners = [DVec3::X, DVec3::Y, -DVec3::X, -DVec3::Y, -0.3 * DVec3::Z, -DVec3::Z];
    let faces: Vec<[u32; 3]> = (0..4).flat_map(|i| [[i, (i + 1) % 4, 4], [(i + 1) % 4, i, 5]]).collect();
    let triangles =
        faces.iter().map(|face| (Solid::Triangle(face.map(|i| corners[i as usize])), Pose::IDENTITY));
    let mesh = Shape::mesh(corners.map(|corner| corner * scale).to_vec(), faces.clone()).unwrap();
    vec![
        compound(placed(convex_solids(random)[..7].to_vec())),
        compound(placed(clump(3))),
        compound(placed(clump(20))),
        (mesh.solid().unwrap(), triangles.clone().collect()),
        (mesh, triangles.collect()),
    ]
}

#[test]
fn compounds_clumps_and_meshes_are_as_near_as_their_nearest_parts() {
    for round in 0..8 {
        let (random, scale) = (RandomStream::new(5).branch(round), SCALES[round as usize % 4]);
        let mut others = composites(random.branch(0), scale);
        others.extend(
            convex_solids(random)
                .into_iter()
                .map(|solid| (solid.shape(scale), vec![(solid, Pose::IDENTITY)])),
        );
        for (number, a) in (0..).zip(&composites(random.branch(1), scale)) {
            for (other, b) in (0..).zip(&others) {
                let random = random.branch(number + 2).branch(other);
                let first = random_pose(random, DVec3::ZERO);
                // The convex pairs are tested above, so here they are the reference.
                let by_parts = |second: Pose| {
                    let pairs = a
                        .1
                        .iter()
                        .flat_map(|a| b.1.iter().map(move |b| ((&a.0, first * a.1), (&b.0, second * b.1))));
                    let near = pairs.filter(|(a, b)| a.1.position().distance(b.1.position()) < 6.0);
                    nearest(&near.map(|(a, b)| nearest(&touches(a, b, 1.0, 9.0))).collect::<Vec<_>>())
                        .separation()
                };
                let far = random_pose(random.branch(1), 4.5 * random.in_cube(1).normalize());
                let apart = by_parts(far);
                let second =
                    Pose::new(far.position() - apart.normal() * (apart.gap() - 0.002), far.rotation());
                let placed =
                    [Placed::new(&a.0, scaled(first, scale)), Placed::new(&b.0, scaled(second, scale))];
                for (one, other, sign) in [(0, 1, 1.0), (1, 0, -1.0)] {
                    let found = nearest(Collider::new().between(&placed[one], &placed[other], 0.05 * scale))
                        .separation();
                    let case = format!("round {round}, {number} and {other}: {found:?}, not {apart:?}");
                    assert!((found.gap() / scale - 0.002).abs() < 1e-6, "{case}");
                    assert!(found.normal().distance(sign * apart.normal()) < 1e-3, "{case}");
                }
            }
        }
    }
}

fn alone(shape: Shape, pose: Pose) -> Surfaces {
    Surfaces::new(vec![Surface::new(shape, pose)], Periodicity::default())
}

#[test]
fn a_ball_meets_a_fixed_shape_as_it_meets_a_free_one() {
    for_each_pair(
        6,
        3,
        |random| 0.1 * random.uniform(5) - 0.05,
        |a, b, scale| {
            if let &Solid::Ball(radius) = b.0 {
                let (mut query, ball) =
                    (SurfaceQuery::default(), Sphere::new(b.1.position() * scale, radius * scale));
                alone(a.0.shape(scale), scaled(a.1, scale)).query(ball, DVec3::ZERO, scale, &mut query);
                let (found, wanted) =
                    (query.contacts()[0].separation(), nearest(&touches(a, b, scale, 1.0)).separation());
                assert!(
                    (found.gap() - wanted.gap()).abs() < 1e-9 * scale
                        && found.normal().distance(wanted.normal()) < 1e-5
                );
            }
        },
    );
}

#[test]
fn every_shape_finds_a_plane_a_bin_and_a_round_wall() {
    for round in 0..40 {
        let (random, scale) = (RandomStream::new(8).branch(round), SCALES[round as usize % 4]);
        let tube = Shape::revolved(&[[5.0 * scale, -9.0 * scale], [5.0 * scale, 9.0 * scale]]).unwrap();
        let walls = [Shape::plane(), Shape::bin(DVec3::splat(20.0 * scale)).unwrap(), tube];
        for solid in &convex_solids(random)[..8] {
            let (shape, upright) = (solid.shape(scale), random_pose(random, DVec3::ZERO));
            let gap_to = |wall: &Shape, position: DVec3| {
                let body = Placed::new(&shape, Pose::new(position * scale, upright.rotation()));
                nearest(Collider::new().against(&alone(wall.clone(), Pose::IDENTITY), &body, 0.5 * scale))
                    .separation()
                    .gap()
                    / scale
            };
            for wall in &walls[..2] {
                assert!(
                    (gap_to(wall, DVec3::Z * (solid.extent(upright, -DVec3::Z) - 1e-4)) + 1e-4).abs() < 1e-10
                );
            }
            let position = DVec3::X * (4.9 - solid.extent(upright, DVec3::X));
            let outward = (-3000..3000).map(|step| exp_map(DVec3::Z * (1e-4 * f64::from(step))) * DVec3::X);
            let farthest =
                outward.map(|way| solid.extent(upright, way) + position.dot(way)).fold(0.0, f64::max);
            assert!(
                (gap_to(&walls[2], position) - (5.0 - farthest)).abs() < 2e-4,
                "{solid:?} in round {round}"
            );
        }
    }
}

#[test]
fn flat_faces_touch_at_the_corners_of_their_overlap() {
    let (cube, post) = (Solid::Cuboid(DVec3::ONE), Solid::Cylinder(2.0, 1.0));
    let on_top = |below: &Solid, above: &Solid, x: f64, degrees: f64| {
        let pose = Pose::new(DVec3::new(x, 0.0, 1.0), DQuat::from_rotation_z(degrees.to_radians()));
        let found = touches((below, Pose::IDENTITY), (above, pose), 1.0, 1e-3);
        assert!(found.iter().all(|touch| touch.separation().normal().distance(DVec3::Z) < 1e-12));
        found.len()
    };
    assert_eq!(
        [on_top(&cube, &cube, 0.0, 0.0), on_top(&cube, &cube, 0.5, 0.0), on_top(&cube, &cube, 0.0, 45.0)],
        [4, 4, 8]
    );
    assert_eq!(on_top(&post, &post, 0.0, 0.0), 8);
    // Two of its corners are within 2% of the round rim.
    assert_eq!(on_top(&post, &cube, 1.4, 0.0), 4);
}

#[test]
fn a_plane_is_aimed_where_a_fast_shape_will_arrive() {
    let target = Shape::cuboid(DVec3::ONE).unwrap();
    for solid in &convex_solids(RandomStream::new(9))[..8] {
        let (shape, turned) = (solid.shape(0.2), random_pose(RandomStream::new(10), DVec3::ZERO));
        let (fixed, below) = (Placed::new(&target, Pose::IDENTITY), 0.2 * solid.extent(turned, -DVec3::Z));
        let deepest = |height: f64, travel: DVec3| {
            let flying =
                Placed::new(&shape, Pose::new(DVec3::new(-1.5, 0.0, height + below), turned.rotation()));
            let found =
                Collider::new().between(&fixed, &flying.with_motion(travel, DVec3::ZERO), 0.0).to_vec();
            let after = found
                .iter()
                .map(Touch::separation)
                .map(|it| (it.clearance() + it.normal().dot(travel), it.normal()));
            after.fold((0.0, DVec3::ZERO), |a, b| if b.0 < a.0 { b } else { a })
        };
        assert!(deepest(0.55, 3.0 * DVec3::X).0 > -0.01, "{solid:?} is stopped by a box that it passes over");
        let (overlap, normal) = deepest(1.0, DVec3::new(3.0, 0.0, -1.0));
        assert!(
            (overlap + 0.5).abs() < 1e-3 && normal.distance(DVec3::Z) < 1e-3,
            "{solid:?}: {overlap} along {normal}"
        );
    }
}
