//! Shapes by themselves: their extent, mass and slices, mended meshes, fitted clumps and terrain.

mod clumps;
mod geometry;
mod mass;
mod mending;

use conestep_collision::Shape;
use conestep_math::{DQuat, DVec3, MassProperties, Pose, RandomStream, exp_map};

const SCALES: [f64; 3] = [1e-4, 1.0, 1e3];

type Triangles = Vec<[DVec3; 3]>;

fn at(position: [f64; 3]) -> Pose {
    Pose::new(position.into(), DQuat::IDENTITY)
}

fn random_pose(random: RandomStream, reach: f64) -> Pose {
    Pose::new(random.in_cube(0) * reach, exp_map(random.in_cube(1) * 3.0))
}

fn cuboid(size: [f64; 3]) -> Shape {
    Shape::cuboid(size.into()).unwrap()
}

/// One of each convex kind, about `scale` across.
fn convex_shapes(scale: f64) -> Vec<Shape> {
    let cloud: Vec<DVec3> = (0..30).map(|index| RandomStream::new(7).in_cube(index) * 0.5 * scale).collect();
    let shapes = [
        Shape::sphere(0.5 * scale),
        Shape::cuboid(DVec3::new(1.0, 0.6, 0.3) * scale),
        Shape::cylinder(0.3 * scale, scale),
        Shape::cone(0.4 * scale, 0.9 * scale),
        Shape::capsule(0.25 * scale, 0.6 * scale),
        Shape::ellipsoid(DVec3::new(0.6, 0.4, 0.2) * scale),
        Shape::hull(&cloud),
    ];
    shapes.map(Result::unwrap).to_vec()
}

/// A mesh in which no two triangles share a vertex, as in an STL file.
fn soup(triangles: &[[DVec3; 3]]) -> Shape {
    let indices = (0..triangles.len() as u32).map(|index| [0, 1, 2].map(|corner| 3 * index + corner));
    Shape::mesh(triangles.as_flattened().to_vec(), indices.collect()).unwrap()
}

fn placed(triangles: &[[DVec3; 3]], pose: Pose, scale: f64) -> Triangles {
    triangles.iter().map(|corners| corners.map(|corner| pose.transform_point(corner) * scale)).collect()
}

/// A ring about z of square section: radii from 1 to 2, and heights from 0 to 1. It is wound outwards.
fn ring() -> Triangles {
    Shape::revolved(&[[1.0, 0.0], [2.0, 0.0], [2.0, 1.0], [1.0, 1.0], [1.0, 0.0]]).unwrap().triangles(0.0)
}

/// The ring is a polygon of 64 sides.
fn ring_volume() -> f64 {
    3.0 * 32.0 * (std::f64::consts::TAU / 64.0).sin()
}

fn volume(shape: &Shape) -> f64 {
    shape.mass_properties().unwrap().volume()
}

#[track_caller]
fn assert_near(got: f64, wanted: f64, share: f64) {
    assert!((got - wanted).abs() <= share * wanted.abs(), "got {got}, wanted {wanted} within {share:e}");
}

#[track_caller]
fn assert_same_mass(got: &MassProperties, wanted: &MassProperties, share: f64) {
    let moments = wanted.inertia().diagonal().element_sum();
    assert_near(got.volume(), wanted.volume(), share);
    assert!(
        got.center().distance(wanted.center()) <= share * (moments / wanted.volume()).sqrt()
            && got.inertia().abs_diff_eq(wanted.inertia(), share * moments),
        "got {got:?}, wanted {wanted:?} within {share:e}"
    );
}
