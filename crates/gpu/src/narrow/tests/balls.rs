//! Plain balls against the walls.

use conestep_collision::{Periodicity, Shape, Sphere, Surface, SurfaceContact, SurfaceQuery, Surfaces};
use conestep_math::{DQuat, DVec3, Pose, RandomStream};

use super::rig::{Body, Found, Rig};
use super::samples::{convex, ground, hammer, jointed_walls, smooth_walls, turned};

const RADIUS: f64 = 0.1;

fn still(shapes: &[(Shape, DVec3)], periodicity: Periodicity) -> Surfaces {
    let surface = |(shape, at): &(Shape, DVec3)| Surface::new(shape.clone(), Pose::new(*at, DQuat::IDENTITY));
    Surfaces::new(shapes.iter().map(surface).collect(), periodicity)
}

fn on_cpu(surfaces: &Surfaces, ball: &Body) -> Vec<SurfaceContact> {
    let mut query = SurfaceQuery::default();
    surfaces.query(Sphere::new(ball.center, ball.radius), ball.travel, ball.margin(), &mut query);
    query.contacts().to_vec()
}

/// `angle` is what the normals may differ by, rad.
fn is_same(found: &Found, contact: &SurfaceContact, angle: f64) -> bool {
    let (separation, length) = (contact.separation(), angle * RADIUS);
    found.surface as usize == contact.surface()
        && found.normal.distance(separation.normal()) < angle
        && (found.gap - separation.gap()).abs() < 2e-5 * RADIUS
        && (found.clearance - separation.clearance()).abs() < length
        && found.levers[0].distance(contact.lever()) < length
        && found.wall_travel.distance(contact.surface_travel()) < length
}

fn scattered(random: RandomStream, speed: f64) -> Vec<Body> {
    let ball = |draw| Body {
        travel: speed * random.in_cube(draw + 1),
        ..Body::ball(0.7 * random.in_cube(draw), RADIUS)
    };
    (0..600).map(|index| ball(10 + 2 * index)).collect()
}

/// Compares balls around each of these walls, and each solid one.
fn compare(walls: Vec<(&str, Shape)>, [speed, wall_speed]: [f64; 2], angle: f64) {
    let Some(mut rig) = Rig::plain(&[]) else { return };
    let others = [("hammer", hammer()), ("sphere", Shape::sphere(0.5).unwrap())];
    for (case, (name, shape)) in (0..).zip(walls.into_iter().chain(convex()).chain(others)) {
        let random = RandomStream::new(1).branch(case);
        let surface = Surface::new(shape, Pose::new(0.1 * random.in_cube(1), turned(random)))
            .with_motion(wall_speed * random.in_cube(2), wall_speed * random.in_cube(3));
        let (surfaces, balls) =
            (Surfaces::new(vec![surface], Periodicity::default()), scattered(random, speed));
        rig.set_walls(&surfaces, DVec3::ZERO);
        for (ball, found) in balls.iter().zip(rig.find(&balls, &[])) {
            let expected = on_cpu(&surfaces, ball);
            let agree =
                expected.iter().all(|contact| found.iter().any(|found| is_same(found, contact, angle)));
            assert!(
                agree && found.len() == expected.len(),
                "{name}, {ball:?}: {found:?} is not {expected:?}"
            );
        }
        assert!(rig.counters.touches > 50, "{name} has too few touches");
    }
}

#[test]
fn slow_balls_touch_every_kind_of_wall_as_on_the_cpu() {
    compare([smooth_walls(), jointed_walls()].concat(), [0.002, 0.0], 2e-4);
}

#[test]
fn fast_balls_meet_moving_walls_as_on_the_cpu() {
    compare(smooth_walls(), [0.2, 0.03], 2e-3);
}

/// Two faces are equally near to a ball over their edge, and rounding chooses which gives the first plane. So these
/// planes are not compared with the CPU's, but with what they are for.
#[test]
fn fast_balls_that_keep_to_their_planes_stay_out_of_jointed_walls() {
    let Some(mut rig) = Rig::plain(&[]) else { return };
    for (name, shape) in jointed_walls() {
        let surfaces = still(&[(shape, DVec3::ZERO)], Periodicity::default());
        let (balls, mut stopped) = (scattered(RandomStream::new(3), 0.2), 0);
        rig.set_walls(&surfaces, DVec3::ZERO);
        for (ball, found) in balls.iter().zip(rig.find(&balls, &[])) {
            if found.iter().all(|touch| touch.gap > 0.0) {
                let share =
                    |touch: &Found| touch.clearance / (-touch.normal.dot(ball.travel)).max(touch.clearance);
                let share = found.iter().map(share).fold(1.0, f64::min);
                let after = on_cpu(&surfaces, &Body::ball(ball.center + share * ball.travel, RADIUS));
                let is_out = after.iter().all(|contact| contact.separation().gap() > -2e-4 * RADIUS);
                assert!(is_out, "{name}, {ball:?}");
                stopped += usize::from(share < 1.0);
            }
        }
        assert!(stopped > 20, "{name} stops only {stopped}");
    }
}

#[test]
fn a_flat_floor_of_triangles_and_tiles_has_no_seams() {
    let Some(mut rig) = Rig::plain(&[]) else { return };
    let tile = Shape::cuboid(DVec3::new(1.0, 4.0, 1.0)).unwrap();
    let floor = [
        (ground(4.0, 20, |_, _| 0.0), DVec3::ZERO),
        (tile.clone(), DVec3::new(2.5, 0.0, -0.5)),
        (tile, DVec3::new(3.5, 0.0, -0.5)),
    ];
    rig.set_walls(&still(&floor, Periodicity::default()), DVec3::ZERO);
    // Many of them lie on an edge or a corner, or within rounding of one.
    let ball = |index: u64| {
        let random = RandomStream::new(2).branch(index);
        let beside = random.in_cube(0) * 0.1f64.powi((index % 8) as i32 + 1);
        let center = (random.in_cube(1) * DVec3::new(12.0, 8.0, 0.0)).round() * 0.2 + DVec3::X + beside;
        Body { travel: DVec3::new(0.03, 0.01, -0.001), ..Body::ball(center.with_z(RADIUS), RADIUS) }
    };
    for found in rig.find(&(0..2000).map(ball).collect::<Vec<_>>(), &[]) {
        assert_eq!(found.len(), 1, "{found:?}");
        assert!(found[0].normal.distance(DVec3::Z) < 1e-6 && found[0].gap.abs() < 1e-6 * RADIUS, "{found:?}");
    }
}

#[test]
fn a_slope_far_from_its_origin_stays_exact() {
    let (near, rotation) =
        (DVec3::new(5e5, 5e6, 0.0), DQuat::from_axis_angle(DVec3::new(0.1, 1.0, 0.0).normalize(), 0.3));
    let Some(mut rig) = Rig::new(&[], near, Periodicity::default()) else { return };
    let (normal, slope) =
        (rotation * DVec3::Z, Surface::new(Shape::plane(), Pose::new(DVec3::ZERO, rotation)));
    rig.set_walls(&Surfaces::new(vec![slope], Periodicity::default()), near);
    let found = rig.find(&[Body::ball(near + normal * (RADIUS + 1e-4), RADIUS)], &[])[0][0];
    assert!((found.gap - 1e-4).abs() < 1e-6 * RADIUS, "{found:?}");
    assert!(found.levers[0].distance(near) < 1e-6 * near.length());
}

#[test]
fn walls_repeat_in_a_periodic_box_and_let_excluded_balls_through() {
    let periodicity = Periodicity::default().with_axis(0, 0.0, 10.0).unwrap();
    let Some(mut rig) = Rig::new(&[], DVec3::ZERO, periodicity) else { return };
    let post = still(&[(Shape::sphere(0.5).unwrap(), 0.2 * DVec3::X)], periodicity);
    let balls = [Body::ball(9.61 * DVec3::X, RADIUS), Body::ball(0.7 * DVec3::X, 0.0)];
    rig.set_walls(&post, DVec3::ZERO);
    let found = rig.find(&balls, &[]);
    assert!(is_same(&found[0][0], &on_cpu(&post, &balls[0])[0], 1e-5), "{found:?}");
    assert_eq!((found[0].len(), found[1].len()), (1, 0));
    rig.exclude_from_walls(1);
    assert!(rig.find(&balls, &[])[0].is_empty());
}

#[test]
fn a_struck_ball_gets_the_wall_that_it_would_hit() {
    let Some(mut rig) = Rig::plain(&[]) else { return };
    rig.set_walls(
        &still(&[(Shape::bin(DVec3::ONE).unwrap(), DVec3::ZERO)], Periodicity::default()),
        DVec3::ZERO,
    );
    let resting = vec![Body::ball(DVec3::new(0.35, 0.0, RADIUS), RADIUS); 200];
    let struck = |travel| resting.iter().map(|&ball| Body { travel, ..ball }).collect::<Vec<_>>();
    let known = rig.find(&resting, &[]);
    assert_eq!((rig.extend(&resting, &struck(-0.08 * DVec3::X)), rig.counters.matters), (known.clone(), 0));
    let found = rig.extend(&resting, &struck(0.08 * DVec3::X));
    assert_eq!(rig.counters.matters, 1);
    for (found, known) in found.iter().zip(&known) {
        assert_eq!((found.len(), found[0], found[1].normal), (2, known[0], -DVec3::X));
    }
    assert_eq!((rig.extend(&resting, &struck(0.08 * DVec3::X)), rig.counters.matters), (found, 0));
}
