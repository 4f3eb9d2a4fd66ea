//! One shape of each kind. All are about a metre across.

use conestep_collision::Shape;
use conestep_math::{DQuat, DVec3, Pose, RandomStream, exp_map};

pub(super) fn turned(random: RandomStream) -> DQuat {
    exp_map(3.0 * random.in_cube(0))
}

pub(super) fn rock(corners: u64) -> Shape {
    let point = |index| RandomStream::new(corners).in_cube(index).normalize() * DVec3::new(0.7, 0.5, 0.4);
    Shape::hull(&(0..corners).map(point).collect::<Vec<_>>()).unwrap()
}

pub(super) fn convex() -> Vec<(&'static str, Shape)> {
    vec![
        ("box", Shape::cuboid(DVec3::new(1.0, 0.7, 0.4)).unwrap()),
        ("cylinder", Shape::cylinder(0.35, 0.9).unwrap()),
        ("cone", Shape::cone(0.45, 0.9).unwrap()),
        ("capsule", Shape::capsule(0.25, 0.7).unwrap()),
        ("ellipsoid", Shape::ellipsoid(DVec3::new(0.7, 0.45, 0.3)).unwrap()),
        ("rock", rock(14)),
        ("pebble", rock(90)),
    ]
}

pub(super) fn hammer() -> Shape {
    let handle = (Shape::cylinder(0.12, 1.0).unwrap(), Pose::IDENTITY);
    let head =
        (Shape::cuboid(DVec3::new(0.7, 0.3, 0.3)).unwrap(), Pose::new(0.5 * DVec3::Z, exp_map(DVec3::Z)));
    let knob = (Shape::sphere(0.2).unwrap(), Pose::new(-0.5 * DVec3::Z, DQuat::IDENTITY));
    Shape::compound(vec![handle, head, knob]).unwrap()
}

/// A square of this side, in so many cells each way, with the height that `rise` gives each point's two indices.
pub(super) fn ground(side: f64, cells: u32, rise: impl Fn(f64, f64) -> f64) -> Shape {
    let row = |y: u32| (0..=cells).map(|x| rise(x.into(), y.into())).collect::<Vec<_>>();
    Shape::terrain(&(0..=cells).map(row).collect::<Vec<_>>(), [side; 2]).unwrap()
}

/// What only a wall can be: first the plane and the round ones, and then those whose flat faces share edges.
pub(super) fn smooth_walls() -> Vec<(&'static str, Shape)> {
    vec![
        ("plane", Shape::plane()),
        ("tube", Shape::revolved(&[[0.6, -0.6], [0.6, 0.6]]).unwrap()),
        ("hopper", Shape::revolved(&[[0.0, -0.5], [0.2, -0.5], [0.7, 0.0], [0.7, 0.5]]).unwrap()),
        ("funnel", Shape::revolved(&[[0.0, -0.5], [0.7, 0.3]]).unwrap()),
    ]
}

pub(super) fn jointed_walls() -> Vec<(&'static str, Shape)> {
    vec![
        ("bin", Shape::bin(DVec3::new(1.2, 1.0, 0.6)).unwrap()),
        ("hills", ground(1.6, 8, |x, y| 0.08 * (1.3 * x).sin() * (0.9 * y).cos())),
    ]
}
