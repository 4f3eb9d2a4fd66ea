//! Extents, hulls, terrain, and the shapes that are refused.

use super::*;

#[test]
fn bounds_and_radii_hold_the_shape_tightly() {
    for s in SCALES {
        for (seed, shape) in (0..).zip(convex_shapes(s)) {
            let random = RandomStream::new(seed);
            let turned = Shape::compound(vec![(shape, random_pose(random, s))]).unwrap();
            let (corners, point) = (turned.triangles(0.0).into_flattened(), random.in_cube(9) * s);
            // The facets lie inside a round shape, by up to 0.25% of its radius.
            let is_tight = |exact: f64, of_facets: f64| (-1e-12..2e-3).contains(&((exact - of_facets) / s));
            let greatest =
                |of: &dyn Fn(DVec3) -> f64| corners.iter().map(|&corner| of(corner)).fold(f64::MIN, f64::max);
            assert!(
                is_tight(turned.radius_about(point), greatest(&|corner| corner.distance(point))),
                "{turned:?}"
            );
            let [low, high] = turned.bounds().unwrap();
            for axis in 0..3 {
                assert!(is_tight(high[axis], greatest(&|corner| corner[axis])), "{turned:?}");
                assert!(is_tight(-low[axis], greatest(&|corner| -corner[axis])), "{turned:?}");
            }
        }
    }
}

#[test]
fn the_triangles_of_a_solid_are_closed_and_face_outwards() {
    for shape in convex_shapes(1.0) {
        let drawn = soup(&shape.triangles(0.0)).solid().unwrap();
        assert_eq!(drawn.repairs(), [""; 0], "{shape:?}");
        assert_near(volume(&drawn), volume(&shape), 0.005);
    }
}

#[test]
fn a_hull_keeps_only_its_corners_even_when_rounded_to_single_precision() {
    let grid = (0..125)
        .map(|index| DVec3::new((index % 5) as f64, (index / 5 % 5) as f64, 0.01 * (index / 25) as f64));
    for (seed, s) in (0..30).zip(SCALES.into_iter().cycle()) {
        let pose = random_pose(RandomStream::new(seed), 1.0);
        let points: Vec<DVec3> =
            grid.clone().map(|point| (pose.transform_point(point) * s).as_vec3().as_dvec3()).collect();
        let hull = Shape::hull(&points).unwrap();
        assert_eq!(hull.triangles(0.0).len(), 12, "seed {seed}");
        assert_near(volume(&hull), 0.64 * s.powi(3), 1e-4);
    }
}

#[test]
fn terrain_lies_as_on_a_map_and_follows_a_ridge() {
    let terrain = Shape::terrain(&[[7.0, 0.0, 0.0], [0.0, 0.0, 2.0]], [4.0, 1.0]).unwrap();
    let corners = terrain.triangles(0.0).into_flattened();
    assert!(corners.contains(&DVec3::new(-2.0, 0.5, 7.0)) && corners.contains(&DVec3::new(2.0, -0.5, 2.0)));
    let upward: Vec<f64> = terrain.triangles(0.0).iter().map(|&[a, b, c]| (b - a).cross(c - a).z).collect();
    assert_eq!(upward, [2.0; 4]);
    for rows in [[[1.0, 0.0], [0.1, 1.0]], [[0.0, 1.0], [1.0, 0.1]]] {
        let halves = Shape::terrain(&rows, [1.0, 1.0]).unwrap().triangles(0.0);
        assert!(halves.iter().all(|half| half.iter().filter(|corner| corner.z == 1.0).count() == 2));
    }
}

#[test]
fn nonsense_is_refused_by_its_key() {
    let ball = || Shape::sphere(1.0).unwrap();
    let square = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::X + DVec3::Y];
    for (shape, key) in [
        (Shape::cuboid(DVec3::new(1.0, 0.0, 1.0)), "size"),
        (Shape::cylinder(f64::NAN, 1.0), "radius"),
        (Shape::cone(1.0, -1.0), "length"),
        (Shape::capsule(1.0, f64::INFINITY), "length"),
        (Shape::ellipsoid(DVec3::new(1.0, f64::NAN, 1.0)), "radii"),
        (Shape::hull(&[]), "points"),
        (Shape::hull(&square), "points"),
        (Shape::hull(&[DVec3::ONE; 5]), "points"),
        (Shape::compound(Vec::new()), "shapes"),
        (Shape::compound(vec![(Shape::plane(), Pose::IDENTITY)]), "shapes"),
        (Shape::compound(vec![(ball(), at([f64::NAN; 3]))]), "shapes"),
        (Shape::terrain(&[[0.0, 0.0]], [1.0, 1.0]), "heights"),
        (Shape::terrain(&[vec![0.0; 2], vec![0.0; 3]], [1.0, 1.0]), "heights"),
        (Shape::terrain(&[[0.0, f64::NAN]; 2], [1.0, 1.0]), "heights"),
        (Shape::terrain(&[[0.0; 2]; 2], [1.0, 0.0]), "size"),
        (Shape::plane().solid(), "shape"),
        (Shape::plane().clump_of_surface(3), "shape"),
        (ball().clump_of_volume(0), "count"),
        (ball().clump_of_surface(1001), "count"),
    ] {
        assert_eq!(shape.unwrap_err().key(), key);
    }
}

/// A regular polygon of radius 1 at a height.
fn polygon(corners: u32, height: f64) -> impl Iterator<Item = DVec3> {
    let angles =
        (0..corners).map(move |corner| std::f64::consts::TAU * f64::from(corner) / f64::from(corners));
    angles.map(move |angle| DVec3::new(angle.cos(), angle.sin(), height))
}

#[test]
fn thousands_of_points_in_one_plane_have_their_hull() {
    let prism: Vec<DVec3> = polygon(8000, 0.0).chain(polygon(8000, 1.0)).collect();
    let cone: Vec<DVec3> = polygon(16_000, 0.0).chain([DVec3::Z]).collect();
    let spindle: Vec<DVec3> = polygon(16_000, 0.0).chain([DVec3::Z, -0.1 * DVec3::Z]).collect();
    let grid = (0..16_200)
        .map(|index| DVec3::new((index % 90).into(), (index / 90 % 90).into(), (index / 8100).into()));
    let pi = std::f64::consts::PI;
    for (points, wanted) in
        [(prism, pi), (cone, pi / 3.0), (spindle, 1.1 * pi / 3.0), (grid.collect(), 89.0 * 89.0)]
    {
        let pose = random_pose(RandomStream::new(3), 1.0);
        let rounded: Vec<DVec3> =
            points.iter().map(|&it| pose.transform_point(it).as_vec3().as_dvec3()).collect();
        assert_near(volume(&Shape::hull(&points).unwrap()), wanted, 2e-5);
        assert_near(volume(&Shape::hull(&rounded).unwrap()), wanted, 1e-4);
    }
}

#[test]
fn a_hull_has_the_volume_of_parrys() {
    for seed in 0..200 {
        let random = RandomStream::new(seed);
        // A cloud, a sphere, and points of a coarse grid, of which many share a plane or a line.
        let place = [|it| it, DVec3::normalize, |it: DVec3| (it * 3.0).round()][seed as usize % 3];
        let points: Vec<DVec3> = (0..12 + 2 * seed).map(|index| place(random.in_cube(index))).collect();
        let (corners, triangles) = parry3d_f64::transformation::convex_hull(&points);
        let tetrahedra = triangles.iter().map(|it| it.map(|corner| corners[corner as usize]));
        let wanted: f64 = tetrahedra.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert_near(volume(&Shape::hull(&points).unwrap()), wanted, 1e-6);
    }
}

#[test]
fn a_finely_cut_ball_is_a_convex_solid() {
    let triangles = Shape::sphere(1.0).unwrap().facets(0.0, 500);
    let rounded: Triangles =
        triangles.iter().map(|it| it.map(|corner| corner.as_vec3().as_dvec3())).collect();
    let solid = soup(&rounded).solid().unwrap();
    assert!(solid.is_convex());
    assert_near(volume(&solid), conestep_math::sphere_volume(1.0), 3e-4);
}
