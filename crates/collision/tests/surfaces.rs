//! Spheres against surfaces: distances, seams, corners and swept planes.

use conestep_collision::{Periodicity, Separation, Shape, Sphere, Surface, SurfaceQuery, Surfaces};
use conestep_math::{DVec3, Pose, RandomStream, exp_map};

fn query(surfaces: &Surfaces, sphere: Sphere, travel: DVec3, margin: f64) -> Vec<Separation> {
    let mut query = SurfaceQuery::default();
    surfaces.query(sphere, travel, margin, &mut query);
    query.contacts().iter().map(|contact| contact.separation()).collect()
}

fn alone(shape: Shape, pose: Pose) -> Surfaces {
    Surfaces::new(vec![Surface::new(shape, pose)], Periodicity::default())
}

fn soup(triangles: Vec<[DVec3; 3]>) -> Shape {
    let indices = (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    Shape::mesh(triangles.concat(), indices).unwrap()
}

/// Each triangle cut into four, the middle one wound the other way.
fn refined(triangles: Vec<[DVec3; 3]>) -> Vec<[DVec3; 3]> {
    let cut = |[a, b, c]: [DVec3; 3]| {
        let (ab, bc, ca) = (a.midpoint(b), b.midpoint(c), c.midpoint(a));
        [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, ca, bc]]
    };
    triangles.into_iter().flat_map(cut).collect()
}

#[test]
fn a_bin_gives_the_same_contacts_however_it_is_triangulated() {
    for scale in [1e-5, 1.0, 1e3] {
        let (bin, random) = (Shape::bin(DVec3::new(2.0, 3.0, 1.5) * scale).unwrap(), RandomStream::new(1));
        let pose = Pose::new(DVec3::new(5.0, -7.0, 3.0) * scale, exp_map(DVec3::new(0.3, 1.0, -0.5)));
        let (exact, meshed) =
            (alone(bin.clone(), pose), alone(soup(refined(refined(bin.triangles(0.0)))), pose));
        let mut counts = [0; 5];
        for i in 0..5000 {
            let sphere = Sphere::new(pose.transform_point(random.in_cube(i) * 2.0 * scale), 0.3 * scale);
            let [wanted, got] =
                [&exact, &meshed].map(|surfaces| query(surfaces, sphere, DVec3::ZERO, 0.2 * scale));
            assert_eq!(wanted.len(), got.len(), "{sphere:?}");
            for (wanted, got) in wanted.iter().zip(&got) {
                assert!(
                    (wanted.gap() - got.gap()).abs() < 1e-9 * scale
                        && wanted.normal().abs_diff_eq(got.normal(), 1e-6)
                );
            }
            counts[got.len()] += 1;
        }
        assert!(
            counts[..4].iter().all(|&count| count > 20),
            "faces, edges and corners must all be met: {counts:?}"
        );
    }
}

#[test]
fn a_revolved_shape_is_as_near_as_its_fine_mesh() {
    let funnel = Shape::revolved(&[[0.2, -0.5], [0.2, 0.0], [1.0, 0.6], [1.0, 1.0]]).unwrap();
    let (exact, meshed) =
        (alone(funnel.clone(), Pose::IDENTITY), alone(soup(funnel.triangles(0.0)), Pose::IDENTITY));
    // The sagitta of one of 64 facets, at radius 1.
    let faceting = 1.0 - (std::f64::consts::PI / 64.0).cos();
    for i in 0..1000 {
        let sphere = Sphere::new(RandomStream::new(2).in_cube(i) * 1.2, 0.1);
        let [wanted, got] =
            [&meshed, &exact].map(|surfaces| query(surfaces, sphere, DVec3::ZERO, 3.0)[0].gap());
        assert!((wanted - got).abs() <= faceting * 1.001, "{sphere:?}: {got}, {wanted}");
    }
}

#[test]
fn the_free_distance_is_never_more_than_the_true_gap() {
    let rock = alone(soup(Shape::sphere(1.0).unwrap().triangles(0.0)), Pose::IDENTITY);
    for i in 0..500 {
        let (sphere, mut near) =
            (Sphere::new(RandomStream::new(3).in_cube(i) * 2.0, 0.05), SurfaceQuery::default());
        rock.query(sphere, DVec3::ZERO, 0.0, &mut near);
        assert!(near.free_distance() <= query(&rock, sphere, DVec3::ZERO, 2.5)[0].gap() + 1e-12);
    }
}

#[test]
fn fixed_bodies_that_meet_flush_have_no_seam() {
    let tile = |x: f64| {
        Surface::new(soup(Shape::plane().triangles(1.0)), Pose::new(DVec3::X * x, exp_map(DVec3::ZERO)))
    };
    let floor = Surfaces::new(vec![tile(-1.0), tile(1.0)], Periodicity::default());
    let contacts = query(&floor, Sphere::new(DVec3::new(-0.02, 0.3, 0.1), 0.1), DVec3::X * 0.05, 0.06);
    assert!(contacts.len() == 1 && contacts[0].normal().abs_diff_eq(DVec3::Z, 1e-12));
}

#[test]
fn a_fast_ball_meets_a_ramp_by_its_face_not_its_edge() {
    let (left, right, rise) = (-DVec3::Y, DVec3::Y, DVec3::new(1.0, 0.0, 0.2));
    let road = alone(soup(vec![[left, right, -DVec3::X], [left, right, rise]]), Pose::IDENTITY);
    let contacts =
        query(&road, Sphere::new(DVec3::new(-0.1, 0.0, 0.1), 0.1), DVec3::new(0.3, 0.0, -0.001), 0.31);
    assert!(
        contacts.len() == 2 && contacts[1].normal().abs_diff_eq(DVec3::new(-0.2, 0.0, 1.0).normalize(), 1e-9)
    );
}

#[test]
fn a_plane_lets_a_miss_pass_and_meets_a_hit_where_it_touches() {
    let post = alone(Shape::sphere(1.0).unwrap(), Pose::IDENTITY);
    for side in [0.0, 0.5, 1.9, 2.001, 3.0] {
        let (start, travel) = (DVec3::new(-5.0, side, 0.0), DVec3::X * 10.0);
        for separation in [
            Separation::of_spheres(start, 2.0, travel),
            query(&post, Sphere::new(start, 1.0), travel, 10.0)[0],
        ] {
            assert!(separation.clearance() >= 0.0);
            if side > 2.0 {
                assert!(separation.clearance() + separation.normal().dot(travel) >= 0.0, "a miss at {side}");
            } else {
                let touch = DVec3::new(-(4.0 - side * side).sqrt(), side, 0.0);
                assert!(separation.normal().abs_diff_eq(touch / 2.0, 1e-6), "a hit at {side}");
            }
        }
    }
}

#[test]
fn an_obstacle_is_felt_through_a_periodic_face() {
    let periodicity = Periodicity::default().with_axis(0, 0.0, 10.0).unwrap();
    let post = Surface::new(Shape::sphere(1.0).unwrap(), Pose::new(DVec3::X, exp_map(DVec3::ZERO)));
    let contacts =
        query(&Surfaces::new(vec![post], periodicity), Sphere::new(DVec3::X * 9.6, 0.5), DVec3::ZERO, 0.0);
    assert!(
        contacts.len() == 1 && contacts[0].normal() == -DVec3::X && (contacts[0].gap() + 0.1).abs() < 1e-12
    );
}

#[test]
fn impossible_shapes_are_refused() {
    let keys = [
        Shape::sphere(f64::NAN),
        Shape::bin(DVec3::new(1.0, 0.0, 1.0)),
        Shape::revolved(&[[1.0, 0.0], [1.0, 0.0]]),
        Shape::revolved(&[[-1.0, 0.0], [1.0, 1.0]]),
        Shape::mesh(vec![DVec3::ZERO, DVec3::X], vec![[0, 1, 2]]),
        Shape::mesh(vec![DVec3::ZERO, DVec3::X], vec![[0, 1, 1]]),
    ];
    assert_eq!(
        keys.map(|shape| shape.unwrap_err().key()),
        ["radius", "size", "profile", "profile", "mesh", "mesh"]
    );
}

#[test]
fn many_surfaces_give_the_contacts_and_the_free_distance_that_each_gives_alone() {
    let (random, space) = (RandomStream::new(8), Periodicity::default().with_axis(0, -10.0, 10.0).unwrap());
    let peg = |index: u64| {
        let place = DVec3::new((index % 7) as f64, (index / 7 % 7) as f64, (index / 49) as f64) * 2.85 - 8.3;
        let peg =
            Surface::new(Shape::capsule(0.2, 0.5).unwrap(), Pose::new(place, exp_map(random.in_cube(index))));
        if index.is_multiple_of(3) {
            peg.with_motion(0.3 * random.in_cube(index + 1).normalize(), 0.1 * random.in_cube(index + 2))
        } else {
            peg
        }
    };
    let list: Vec<Surface> = (0..343).map(peg).collect();
    let each: Vec<Surfaces> = list.iter().map(|it| Surfaces::new(vec![it.clone()], space)).collect();
    let (all, mut found, mut contacts) = (Surfaces::new(list, space), SurfaceQuery::default(), 0);
    for index in 1000..2000 {
        let sphere = Sphere::new(10.0 * random.in_cube(index), 0.3);
        // A surface that turns may also report gaps that it cannot close.
        let near =
            |surfaces| query(surfaces, sphere, DVec3::ZERO, 0.2).into_iter().filter(|it| it.gap() <= 0.5);
        let mut wanted: Vec<Separation> = each.iter().flat_map(near).collect();
        wanted.sort_by(|a, b| a.gap().total_cmp(&b.gap()));
        assert_eq!(near(&all).collect::<Vec<_>>(), wanted);
        let nearest =
            each.iter().map(|it| it.free_distance(sphere, 100.0, &mut found)).fold(f64::MAX, f64::min);
        assert!(all.free_distance(sphere, 0.2, &mut found) <= nearest + 1e-12);
        contacts += wanted.len();
    }
    assert!(contacts > 50, "{contacts}");
}
