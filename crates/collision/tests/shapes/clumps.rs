//! Clumps of spheres that are fitted to other shapes.

use super::*;

/// The share of a solid's volume that a clump of the same volume leaves bare.
fn bare_share(shape: &Shape, clump: &Shape) -> f64 {
    assert_near(volume(clump), volume(shape), 1e-4);
    let both = Shape::compound(vec![(shape.clone(), Pose::IDENTITY), (clump.clone(), Pose::IDENTITY)]);
    volume(&both.unwrap()) / volume(shape) - 1.0
}

#[test]
fn a_fit_finds_the_spheres_that_a_shape_is_made_of() {
    for s in SCALES {
        let ball = |radius: f64, x: f64| (Shape::sphere(radius * s).unwrap(), at([x * s, 5.0 * s, 0.0]));
        let snowman = Shape::compound(vec![ball(1.0, 0.0), ball(0.7, 1.3), ball(0.4, 2.2)]).unwrap();
        let bare = bare_share(&snowman, &snowman.clump_of_volume(3).unwrap());
        assert!(bare < 0.01, "{bare}");
    }
}

#[test]
fn more_spheres_fit_a_mesh_better_and_leave_its_hole_open() {
    let ring = soup(&placed(&ring(), random_pose(RandomStream::new(1), 0.0), 1.0));
    let clumps = [8, 24, 72].map(|count| ring.clump_of_volume(count).unwrap());
    let bare = clumps.each_ref().map(|clump| bare_share(&ring, clump));
    assert!(bare[0] > bare[1] && bare[1] > bare[2] && bare[2] < 0.1, "{bare:?}");
    assert_same_mass(&clumps[2].mass_properties().unwrap(), &ring.mass_properties().unwrap(), 0.02);
    let middle = ring.mass_properties().unwrap().center();
    assert!(clumps[2].triangles(0.0).as_flattened().iter().all(|corner| corner.distance(middle) > 0.8));
}

#[test]
fn even_one_sphere_gets_the_volume_of_any_shape() {
    for shape in convex_shapes(1.0).into_iter().chain([cuboid([1.0, 1.0, 0.01]), cuboid([0.01, 1.0, 0.01])]) {
        assert_near(volume(&shape.clump_of_volume(1).unwrap()), volume(&shape), 1e-4);
    }
}

#[test]
fn spheres_on_an_open_surface_cover_it_and_stay_near_it() {
    for s in SCALES {
        let sheet = Shape::terrain(&[[0.0; 2]; 2], [4.0 * s, 2.0 * s]).unwrap();
        let clump = sheet.clump_of_surface(50).unwrap();
        // Fifty squares would have a half diagonal of 0.283.
        assert!(clump.bounds().unwrap()[1].z < 0.4 * s, "{:?}", clump.bounds());
        // A film over the sheet adds no more than a speck does. With as many parts, both are sampled alike.
        let [film, speck] = [[4.0 * s, 2.0 * s, 1e-4 * s], [1e-4 * s; 3]].map(cuboid);
        let with = |part: &Shape| {
            volume(
                &Shape::compound(vec![(clump.clone(), Pose::IDENTITY), (part.clone(), Pose::IDENTITY)])
                    .unwrap(),
            )
        };
        assert!((with(&film) - with(&speck)).abs() < 1e-4 * volume(&film));
        assert!(sheet.clump_of_volume(50).unwrap_err().to_string().contains("on its surface"));
    }
}

#[test]
fn a_fit_says_how_far_a_fin_stands_out_of_it() {
    let ball = Shape::sphere(1.0).unwrap();
    let fin = (cuboid([2.0, 0.5, 0.001]), at([1.0, 0.0, 0.0]));
    let finned = Shape::compound(vec![(ball.clone(), Pose::IDENTITY), fin]).unwrap();
    // The fin's corners are 1.016 beyond a ball of diameter 2.
    assert_near(finned.clump_of_volume(1).unwrap().shortfall().unwrap(), 0.508, 0.02);
    assert!(ball.clump_of_volume(1).unwrap().shortfall().unwrap() < 0.01);
    assert_eq!(finned.clump_of_surface(9).unwrap().shortfall(), None);
}

#[test]
fn a_thousand_spheres_that_all_overlap_weigh_what_their_union_does() {
    let ball = Shape::sphere(1.0).unwrap();
    // So close together, they make a capsule. In the longer rows each overlaps a part of the others.
    for (length, seed) in [(1.0, 1), (8.0, 2), (40.0, 3)] {
        let pose = random_pose(RandomStream::new(seed), 1.0);
        let part = |index: i32| {
            (ball.clone(), pose * at([0.0, 0.0, length * (f64::from(index * 7 % 1000) / 999.0 - 0.5)]))
        };
        let row = Shape::compound((0..1000).map(part).collect()).unwrap();
        let capsule = Shape::compound(vec![(Shape::capsule(1.0, length).unwrap(), pose)]).unwrap();
        assert_same_mass(&row.mass_properties().unwrap(), &capsule.mass_properties().unwrap(), 5e-4);
        let below = |shape: &Shape| shape.volume_below(DVec3::X, pose.position().x).unwrap().0;
        assert_near(below(&row), below(&capsule), 0.02);
    }
}
