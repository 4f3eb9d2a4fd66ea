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

/// A row of so many overlapping balls, bent into an arc.
pub(super) fn clump(count: u32) -> Shape {
    let ball = |index: u32| {
        let angle = 3.0 * f64::from(index) / f64::from(count);
        let at = 0.4 * DVec3::new(angle.cos(), angle.sin(), 0.3 * (5.0 * angle).sin());
        (Shape::sphere(0.2 + 0.02 * f64::from(index % 3)).unwrap(), Pose::new(at, DQuat::IDENTITY))
    };
    Shape::compound((0..count).map(ball).collect()).unwrap()
}

/// An L of three cubes, as a closed mesh.
pub(super) fn elbow() -> Shape {
    let outline = [(0.0, 0.0), (2.0, 0.0), (2.0, 1.0), (1.0, 1.0), (1.0, 2.0), (0.0, 2.0)];
    let corners = [-0.5, 0.5].into_iter().flat_map(|z| outline.map(|(x, y)| 0.4 * DVec3::new(x, y, z)));
    let caps = (1..5).flat_map(|i| [[0, i + 1, i], [6, 6 + i, 7 + i]]);
    let sides = (0..6).flat_map(|i| [[i, (i + 1) % 6, 6 + (i + 1) % 6], [i, 6 + (i + 1) % 6, 6 + i]]);
    Shape::mesh(corners.collect(), caps.chain(sides).collect()).unwrap()
}

/// Free bodies of several pieces. The larger clump takes more than one candidate to the walls.
pub(super) fn pieced() -> Vec<(&'static str, Shape)> {
    vec![("clump", clump(3)), ("large clump", clump(20)), ("hammer", hammer()), ("elbow", elbow())]
}
