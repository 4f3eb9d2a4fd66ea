//! Volume, centre and inertia, of whole solids and of their parts below a plane.

use std::f64::consts::PI;

use conestep_math::glam::DMat3;
use conestep_math::sphere_volume;
use parry3d_f64::mass_properties::MassProperties as Parry;

use super::*;

fn mass(shape: &Shape) -> MassProperties {
    shape.mass_properties().unwrap()
}

fn of_parry(parry: &Parry) -> MassProperties {
    MassProperties::new(parry.mass(), parry.local_com, parry.reconstruct_inertia_matrix())
}

#[test]
fn primitives_have_the_mass_of_their_formulas() {
    for s in SCALES {
        let upright = |volume: f64, height: f64, across: f64, about: f64| {
            let moments = DVec3::new(across, across, about) * volume * s.powi(5);
            MassProperties::new(volume * s.powi(3), DVec3::Z * height * s, DMat3::from_diagonal(moments))
        };
        let radii = DVec3::new(1.0, 2.0, 3.0) * s;
        let egg = sphere_volume(1.0) * radii.element_product();
        let egg_inertia = DMat3::from_diagonal(DVec3::new(13.0, 10.0, 5.0) * (egg * s * s / 5.0));
        for (shape, wanted) in [
            (Shape::sphere(2.0 * s), upright(sphere_volume(2.0), 0.0, 1.6, 1.6)),
            (Shape::cuboid(DVec3::new(2.0, 2.0, 4.0) * s), upright(16.0, 0.0, 20.0 / 12.0, 8.0 / 12.0)),
            (Shape::cylinder(2.0 * s, 3.0 * s), upright(12.0 * PI, 0.0, 21.0 / 12.0, 2.0)),
            (Shape::cone(2.0 * s, 3.0 * s), upright(4.0 * PI, -0.75, 0.6 + 27.0 / 80.0, 1.2)),
            (Shape::ellipsoid(radii), MassProperties::new(egg, DVec3::ZERO, egg_inertia)),
        ] {
            assert_same_mass(&mass(&shape.unwrap()), &wanted, 1e-13);
        }
        let capsule = Parry::from_capsule(1.0, -DVec3::Z, DVec3::Z, 0.5);
        let inertia = capsule.reconstruct_inertia_matrix().diagonal() / capsule.mass();
        let wanted = upright(capsule.mass(), 0.0, inertia.x, inertia.z);
        assert_same_mass(&mass(&Shape::capsule(0.5 * s, 2.0 * s).unwrap()), &wanted, 1e-12);
    }
}

#[test]
fn hulls_have_the_mass_that_parry_finds_at_any_scale() {
    for seed in 0..20 {
        let random = RandomStream::new(seed);
        let pose = random_pose(random.branch(1), 5.0);
        let point = |index| pose.transform_point(random.in_cube(index) * DVec3::new(1.0, 0.5, 0.2));
        let points: Vec<DVec3> = (0..4 + 5 * seed).map(point).collect();
        let (vertices, triangles) = parry3d_f64::transformation::convex_hull(&points);
        let unit = of_parry(&Parry::from_convex_polyhedron(1.0, &vertices, &triangles));
        for s in SCALES {
            let hull = Shape::hull(&points.iter().map(|&point| point * s).collect::<Vec<_>>()).unwrap();
            let wanted =
                MassProperties::new(unit.volume() * s.powi(3), unit.center() * s, unit.inertia() * s.powi(5));
            assert_same_mass(&mass(&hull), &wanted, 1e-7);
        }
    }
}

#[test]
fn principal_axes_undo_any_turn() {
    for seed in 0..50 {
        let size = [[1.0, 2.0, 3.0], [1.0, 1.0, 3.0], [1.0, 1.0, 1.0]][seed as usize % 3];
        let turned =
            mass(&Shape::compound(vec![(cuboid(size), random_pose(RandomStream::new(seed), 1.0))]).unwrap());
        let (axes, moments) = turned.principal_axes();
        let turn = DMat3::from_quat(axes);
        assert!(
            (turn * DMat3::from_diagonal(moments) * turn.transpose()).abs_diff_eq(turned.inertia(), 1e-12)
        );
        assert_near(moments.element_product(), mass(&cuboid(size)).inertia().determinant(), 1e-12);
    }
}

#[test]
fn parts_that_touch_or_are_buried_add_up_exactly() {
    for s in SCALES {
        let cube = cuboid([s; 3]);
        let ball = Shape::sphere(0.4 * s).unwrap();
        let parts = vec![
            (ball, at([0.5 * s, 0.0, 0.0])),
            (cube.clone(), at([-0.5 * s, 0.0, 0.0])),
            (cube, at([0.5 * s, 0.0, 0.0])),
        ];
        assert_same_mass(&mass(&Shape::compound(parts).unwrap()), &mass(&cuboid([2.0 * s, s, s])), 1e-12);
    }
}

#[test]
fn overlap_counts_once() {
    for s in SCALES {
        let (ball, slide) = (Shape::sphere(s).unwrap(), |z: f64| at([0.0, 0.0, z * s]));
        let tube = |length: f64| Shape::cylinder(s, length * s).unwrap();
        let capsule = |length: f64| Shape::capsule(s, length * s).unwrap();
        let plate = |length: f64| cuboid([5.0 * s, 0.01 * s, length * s]);
        let cone = Shape::cone(s, s).unwrap();
        let ring = |height: f64| {
            let taller =
                |corners: &[DVec3; 3]| corners.map(|corner| corner.with_z((corner.z - 0.5) * height) * s);
            soup(&ring().iter().map(taller).collect::<Vec<_>>())
        };
        for (parts, whole) in [
            (
                vec![(ball.clone(), slide(-1.0)), (tube(2.0), slide(0.0)), (ball.clone(), slide(1.0))],
                capsule(2.0),
            ),
            (vec![(capsule(2.0), slide(-0.5)), (capsule(2.0), slide(0.5))], capsule(3.0)),
            (vec![(tube(3.0), slide(-1.0)), (tube(3.0), slide(1.0)), (cone, slide(0.3))], tube(5.0)),
            (vec![(plate(3.0), slide(-1.0)), (plate(3.0), slide(1.0)), (plate(3.0), slide(0.0))], plate(5.0)),
            (vec![(ring(3.0), slide(-1.0)), (ring(3.0), slide(1.0))], ring(5.0)),
            (vec![(ball.clone(), slide(0.0)); 20], ball.clone()),
        ] {
            let pose = random_pose(RandomStream::new(3), 10.0 * s);
            let moved = |shape| mass(&Shape::compound(vec![(shape, pose)]).unwrap());
            assert_same_mass(&moved(Shape::compound(parts).unwrap()), &moved(whole), 5e-4);
        }
        let pair = Shape::compound(vec![(ball.clone(), slide(0.0)), (ball, slide(1.0))]).unwrap();
        assert_near(volume(&pair), 2.25 * PI * s.powi(3), 1e-4);
        let across = Pose::new(DVec3::ZERO, DQuat::from_rotation_x(0.5 * PI));
        let cross = Shape::compound(vec![(tube(4.0), slide(0.0)), (tube(4.0), across)]).unwrap();
        assert_near(volume(&cross), (8.0 * PI - 16.0 / 3.0) * s.powi(3), 1e-4);
    }
}

#[test]
fn a_slice_is_what_a_huge_box_does_not_cover() {
    for s in SCALES {
        let mut shapes = convex_shapes(s);
        shapes.push(soup(&placed(&ring(), at([0.0, 0.0, -0.5]), 0.25 * s)));
        for (seed, shape) in (0..).zip(shapes) {
            let random = RandomStream::new(seed);
            let (turn, level) = (random_pose(random, 0.0).rotation(), 0.2 * s * (random.uniform(5) - 0.5));
            let (lid, up) = (cuboid([4.0 * s; 3]), turn * DVec3::Z);
            let pose = Pose::new(up * (level + 2.0 * s), turn);
            let both =
                mass(&Shape::compound(vec![(shape.clone(), Pose::IDENTITY), (lid.clone(), pose)]).unwrap());
            let (wet, center) = shape.volume_below(up, level).unwrap();
            assert_near(wet, both.volume() - volume(&lid), 2e-3);
            let wanted = (both.center() * both.volume() - pose.position() * volume(&lid)) / wet;
            assert!(center.distance(wanted) < 1e-3 * s, "{shape:?}: {center} is not {wanted}");
        }
    }
}

#[test]
fn the_slices_on_both_sides_of_any_plane_make_the_whole() {
    let tilts = [DVec3::Z, DVec3::X, DVec3::new(1e-9, 0.0, -1.0), DVec3::new(1.0, 0.0, 1e-9)];
    let random = (0..20).map(|index| RandomStream::new(1).in_cube(index).normalize());
    for (index, up) in tilts.into_iter().chain(random).enumerate() {
        for shape in convex_shapes(1.0) {
            let (level, whole) = (0.1 * (index % 7) as f64 - 0.3, mass(&shape));
            let [(below, low), (above, high)] =
                [1.0, -1.0].map(|side| shape.volume_below(up * side, level * side).unwrap());
            assert_near(below + above, whole.volume(), 1e-9);
            assert!((low * below + high * above).distance(whole.center() * whole.volume()) < 1e-9);
            assert_eq!(shape.volume_below(up, -2.0).unwrap().0, 0.0);
        }
    }
}

#[test]
fn round_slices_meet_their_formulas() {
    let cylinder = Shape::cylinder(1.0, 2.0).unwrap();
    assert_near(
        cylinder.volume_below(DVec3::X, -0.5).unwrap().0,
        2.0 * (PI / 3.0 - 0.75f64.sqrt() / 2.0),
        1e-12,
    );
    // The hoof that a plane through a diameter of the base cuts off.
    let up = DVec3::new(-1.0, 0.0, 1.0).normalize();
    assert_near(cylinder.volume_below(up, -up.z).unwrap().0, 2.0 / 3.0, 1e-6);
    assert_near(Shape::cone(1.0, 2.0).unwrap().volume_below(-DVec3::Z, 0.0).unwrap().0, PI / 12.0, 1e-12);
}

#[test]
fn a_slice_of_overlapping_parts_counts_their_overlap_once() {
    let ball = Shape::sphere(1.0).unwrap();
    let parts = vec![
        (ball.clone(), at([0.0, 0.0, -0.4])),
        (Shape::cylinder(1.0, 0.8).unwrap(), Pose::IDENTITY),
        (ball, at([0.0, 0.0, 0.4])),
    ];
    let (compound, capsule) = (Shape::compound(parts).unwrap(), Shape::capsule(1.0, 0.8).unwrap());
    for index in 0..40 {
        let (up, level) = (RandomStream::new(2).in_cube(index).normalize(), 0.07 * index as f64 - 1.4);
        let [got, wanted] = [&compound, &capsule].map(|shape| shape.volume_below(up, level).unwrap().0);
        assert!((got - wanted).abs() < 0.01 * volume(&capsule), "{got} is not {wanted}");
    }
}
