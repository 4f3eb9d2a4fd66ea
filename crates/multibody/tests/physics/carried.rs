//! Beds that move as a whole, which must behave and cost as beds at rest do.

use conestep_multibody::{Grains, Region, Signal, Sizes};

use super::*;

const SPEED: f64 = 15.0;

/// 300 grains of about 20 mm that fall into a bin. All move along x at `speed`, and the bin brakes at 3 g from 0.4 s on.
fn truck(shape: Option<Shape>, speed: f64) -> Setup {
    let mut setup = Setup::new(0.001, 0.4);
    let along = Signal::table(vec![[0.0, speed], [0.4, speed], [1.4, speed - 3.0 * G]]);
    let bin = Shape::bin(DVec3::new(0.16, 0.16, 1.0)).unwrap();
    setup.add("bin", bin, |body| body.driven([along, 0.0.into(), 0.0.into()], Default::default()));
    let region = Region::aligned_box(DVec3::new(-0.08, -0.08, 0.0), DVec3::new(0.08, 0.08, 0.2));
    let grains = match shape {
        Some(shape) => {
            Grains::scattered("load", setup.material, 300, Sizes::scales(0.9, 1.1), region).with_shape(shape)
        }
        None => Grains::scattered("load", setup.material, 300, [0.009, 0.011], region),
    };
    setup.builder.add_grains(grains.with_velocity(speed * DVec3::X)).unwrap();
    setup
}

#[test]
fn a_load_on_a_truck_settles_and_shifts_as_one_on_the_ground_and_has_no_more_candidates() {
    for shape in [None, Some(Shape::cuboid(DVec3::new(0.018, 0.015, 0.012)).unwrap())] {
        let [still, carried] = [0.0, SPEED].map(|speed| {
            let (mut world, mut candidates) = (truck(shape.clone(), speed).builder.build().unwrap(), 0);
            for _ in 0..700 {
                let report = world.step().unwrap();
                candidates += report.candidates * usize::from(world.time() < 0.4);
                assert!(report.max_overlap() < 0.03, "{} at {} s", report.max_overlap(), world.time());
            }
            let middle = world.states().map(|grain| grain.position()).sum::<DVec3>() / 300.0;
            (middle - (speed * 0.7 - 1.5 * G * 0.09) * DVec3::X, candidates)
        });
        assert!(still.0.x > 0.01 && still.0.distance(carried.0) < 0.008, "{still:?} against {carried:?}");
        assert!(carried.1 < 2 * still.1, "{still:?} against {carried:?}");
    }
}

#[test]
fn a_cloud_that_flies_as_one_is_stopped_by_a_thin_wall_at_rest() {
    let mut setup = Setup::weightless(0.002, 0.0);
    setup.add("wall", tiled_floor(40), Body::fixed);
    let region = Region::aligned_box(DVec3::new(0.5, 0.5, 0.3), DVec3::new(1.5, 1.5, 0.35));
    let cloud = Grains::scattered("cloud", setup.material, 200, [0.009, 0.011], region);
    setup.builder.add_grains(cloud.with_velocity(-SPEED * DVec3::Z)).unwrap();
    let world = setup.run(0.03);
    assert!(world.states().all(|grain| grain.position().z > 0.98 * grain.radius()));
}

#[test]
fn a_swift_stream_beside_grains_at_rest_has_few_candidates_until_a_wall_stops_it() {
    let mut setup = Setup::weightless(0.001, 0.2);
    let wall = Shape::cuboid(DVec3::new(0.1, 1.0, 1.0)).unwrap();
    setup.add("wall", wall, |body| body.with_pose(at(0.45 * DVec3::X)).fixed());
    for (name, y, speed) in [("stream", 0.0, SPEED), ("idle", 2.0, 0.0)] {
        let region = Region::aligned_box(DVec3::new(0.0, y, 0.0), DVec3::new(0.2, y + 0.15, 0.15));
        let grains = Grains::scattered(name, setup.material, 250, [0.009, 0.011], region);
        setup.builder.add_grains(grains.with_velocity(speed * DVec3::X)).unwrap();
    }
    let mut world = setup.builder.build().unwrap();
    // By the stream's own speed, each grain would have about ten.
    assert!(world.step().unwrap().candidates < 250);
    for _ in 0..40 {
        world.step().unwrap();
        assert!(super::beds::deepest_overlap(&world) < 0.01, "at {} s", world.time());
    }
    assert!(world.states().all(|grain| grain.velocity().x < 0.5 * SPEED));
}
