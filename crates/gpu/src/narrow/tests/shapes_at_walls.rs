//! Shaped bodies against the walls.

use conestep_collision::{Periodicity, Shape, Surface, Surfaces};
use conestep_math::{DQuat, DVec3, Pose, RandomStream};

use super::reference::{Comparison, Faults, Kinds, RADIUS, Rival, allowance, drawn};
use super::rig::Body;
use super::samples::{convex, ground, hammer, jointed_walls, smooth_walls, turned};

fn every_wall() -> Vec<(&'static str, Shape)> {
    let others = vec![("hammer", hammer()), ("sphere", Shape::sphere(0.5).unwrap())];
    [smooth_walls(), jointed_walls(), convex(), others].concat()
}

pub(super) fn alone(surface: Surface) -> Surfaces {
    Surfaces::new(vec![surface], Periodicity::default())
}

/// Up to so many of each shaped kind, with a gap in this range of radii.
pub(super) fn near_walls(kinds: &Kinds, walls: &Surfaces, count: usize, gaps: [f64; 2]) -> Vec<Body> {
    let body = |template: Option<usize>, case: u64| {
        let random = RandomStream::new(6).branch(case).branch(template.unwrap_or(0) as u64);
        let start = drawn(template, 0.8 * random.in_cube(0), false, random.branch(0));
        let way = -kinds.nearest(Rival::Walls(walls), &start)?.normal;
        let gap = RADIUS * (gaps[0] + (gaps[1] - gaps[0]) * random.uniform(1));
        kinds.brought_near(Rival::Walls(walls), start, way, gap)
    };
    let of_kind = |template| (0..20 * count as u64).filter_map(move |case| body(template, case)).take(count);
    let bodies: Vec<_> = kinds.shaped().flat_map(of_kind).collect();
    assert!(bodies.len() > kinds.shaped().count() * count / 2);
    bodies
}

/// `speed` is what walls travel and turn by in a step, in metres and radians.
fn compare(speed: f64) {
    let (kinds, mut comparison) = (Kinds::new(), Comparison::default());
    let Some(mut rig) = kinds.rig() else { return };
    for (number, (name, shape)) in (0..).zip(every_wall()) {
        let random = RandomStream::new(7).branch(number);
        let still = Surface::new(shape, Pose::new(0.1 * random.in_cube(1), turned(random)));
        let bodies = near_walls(&kinds, &alone(still.clone()), 3, [-0.002, 0.004]);
        let walls = alone(still.with_motion(speed * random.in_cube(2), speed * random.in_cube(3)));
        rig.set_walls(&walls, DVec3::ZERO);
        for (case, (body, found)) in bodies.iter().zip(rig.find(&bodies, &[])).enumerate() {
            let expected = kinds.touches(Rival::Walls(&walls), body);
            let label = || format!("case {case}, {} at {name}", kinds.name(body.template));
            comparison.add(&found, &expected, allowance([name, kinds.name(body.template)]), label);
            for touch in found.iter().filter(|touch| touch.gap.abs() < 0.01 * RADIUS) {
                let origin = walls.list()[0].pose().position();
                let between = body.center + touch.levers[1] - origin - touch.levers[0];
                comparison
                    .faults
                    .check(between.length() / RADIUS, 0.011, || format!("the levers of {}", label()));
            }
        }
    }
    comparison.assert_alike();
}

#[test]
fn every_kind_touches_every_wall_as_on_the_cpu() {
    compare(0.0);
}

#[test]
fn every_kind_meets_moving_walls_as_on_the_cpu() {
    compare(0.003);
}

#[test]
fn fast_shapes_that_keep_to_their_planes_stay_out_of_the_walls_as_well_as_on_the_cpu() {
    let (kinds, mut faults) = (Kinds::new(), Faults::default());
    let Some(mut rig) = kinds.rig() else { return };
    for (name, shape) in every_wall() {
        let walls = alone(Surface::new(shape, Pose::IDENTITY));
        let mut bodies = near_walls(&kinds, &walls, 2, [0.05, 0.3]);
        for (case, body) in (0..).zip(&mut bodies) {
            let normal = kinds.nearest(Rival::Walls(&walls), body).unwrap().normal;
            body.travel = RADIUS * (0.3 * RandomStream::new(8).in_cube(case) - 0.6 * normal);
        }
        rig.set_walls(&walls, DVec3::ZERO);
        for (case, (body, found)) in bodies.iter().zip(rig.find(&bodies, &[])).enumerate() {
            let depth = kinds.added_intrusion(Rival::Walls(&walls), body, &found);
            faults.check(depth, 2e-3, || format!("case {case}, {} at {name}", kinds.name(body.template)));
        }
    }
    faults.assert_none();
}

#[test]
fn no_shape_feels_the_seams_of_a_floor_of_triangles_and_tiles() {
    let (kinds, mut comparison) = (Kinds::new(), Comparison::default());
    let Some(mut rig) = kinds.rig() else { return };
    let tile = |x: f64| {
        let pose = Pose::new(DVec3::new(x, 0.0, -0.5), DQuat::IDENTITY);
        Surface::new(Shape::cuboid(DVec3::new(1.0, 4.0, 1.0)).unwrap(), pose)
    };
    let floor = vec![Surface::new(ground(4.0, 16, |_, _| 0.0), Pose::IDENTITY), tile(2.5), tile(3.5)];
    let plane = alone(Surface::new(Shape::plane(), Pose::IDENTITY));
    let sliding = |(case, template): (u64, Option<usize>)| {
        let random = RandomStream::new(9).branch(case);
        let start = random.in_cube(0) * DVec3::new(1.5, 1.0, 0.0) + DVec3::new(1.8, 0.0, 0.5);
        let body = drawn(template, start, case % 2 == 0, random.branch(0));
        let body = kinds.brought_near(Rival::Walls(&plane), body, -DVec3::Z, -2e-4 * RADIUS).unwrap();
        Body { travel: RADIUS * DVec3::new(0.03, 0.01, -0.001), ..body }
    };
    let bodies: Vec<_> = (0..).zip(kinds.shaped().cycle().take(220)).map(sliding).collect();
    let floor = Surfaces::new(floor, Periodicity::default());
    rig.set_walls(&floor, DVec3::ZERO);
    for (case, (body, found)) in bodies.iter().zip(rig.find(&bodies, &[])).enumerate() {
        let label = || format!("case {case}, {}", kinds.name(body.template));
        let closes = |touch: &&super::rig::Found| touch.clearance + touch.normal.dot(body.travel) < 0.0;
        let slant =
            found.iter().filter(closes).map(|touch| touch.normal.distance(DVec3::Z)).fold(0.0, f64::max);
        comparison.faults.check(slant, 1e-5, || format!("the normals of {}", label()));
        let expected = kinds.touches(Rival::Walls(&plane), body);
        comparison.add(&found, &expected, allowance(["plane", kinds.name(body.template)]), label);
    }
    comparison.assert_alike();
}
