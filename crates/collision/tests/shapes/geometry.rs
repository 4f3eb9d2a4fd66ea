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
