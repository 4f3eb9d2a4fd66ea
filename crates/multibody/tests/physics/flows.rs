//! Feeds, sinks and flowing grains.

use conestep_multibody::{Grain, Grains, Region, Sink, Warning};

use super::*;

fn below(height: f64) -> Region {
    Region::aligned_box(DVec3::splat(-10.0), DVec3::new(10.0, 10.0, height))
}

#[test]
fn a_silo_drains_at_beverloos_rate() {
    let mut setup = Setup::new(0.002, 0.4);
    setup.add("silo", Shape::revolved(&[[0.035, 0.0], [0.07, 0.0], [0.07, 1.0]]).unwrap(), Body::fixed);
    setup.add("gate", Shape::plane(), |body| body.fixed().until(0.4));
    let region = Region::cylinder(0.2 * DVec3::Z, 0.07, 0.4);
    setup
        .builder
        .add_grains(Grains::scattered("grains", setup.material, 3000, [0.0048, 0.0052], region))
        .unwrap();
    setup.builder.add_sink(Sink::new("outlet", below(-0.03))).unwrap();
    let mut world = setup.builder.build().unwrap();
    let present = |world: &World| world.states().map(|grain| grain.mass()).sum::<f64>();
    let total = present(&world);
    let removed = [0.4, 0.6, 1.4].map(|time| {
        run_until(&mut world, time);
        world.removed().next().unwrap().1
    });
    assert_eq!(removed[0], 0.0);
    // The law's constant is known to 0.55 to 0.65, and its offset to about half a diameter.
    assert_near(
        (removed[2] - removed[1]) / 0.8,
        0.58 * 0.58 * 2500.0 * G.sqrt() * (0.07f64 - 0.015).powf(2.5),
        0.2,
    );
    assert_near(present(&world) + removed[2], total, 1e-12);
}

#[test]
fn a_blocked_feed_waits_warns_and_catches_up() {
    let mut setup = Setup::new(0.001, 0.4);
    setup.add("lid", Shape::plane(), |body| body.fixed().with_pose(at(DVec3::Z)).until(0.1));
    let spout = Region::cylinder(DVec3::ZERO, 0.03, 0.01);
    let grains = Grains::scattered("grains", setup.material, 250, [0.002, 0.003], spout)
        .with_rate(1000.0)
        .with_velocity(-DVec3::Z);
    setup.builder.add_grains(grains).unwrap();
    let mut world = setup.run(0.09);
    assert_eq!(world.body_count(), 0);
    assert!(matches!(&world.take_warnings()[..], [Warning::FeedBlocked { name, .. }] if name == "grains"));
    for (time, count) in [(0.2, 200), (0.4, 250)] {
        run_until(&mut world, time);
        assert_eq!(world.body_count(), count);
    }
    assert!(world.take_warnings().is_empty() && world.max_overlap() < 5e-4);
}

#[test]
fn recirculated_grains_keep_their_ids_and_sizes() {
    let mut setup = Setup::new(0.002, 0.4);
    let region = Region::cylinder(0.2 * DVec3::Z, 0.2, 0.1);
    setup.builder.add_grains(Grains::scattered("grains", setup.material, 50, [0.005, 0.01], region)).unwrap();
    setup.builder.add_sink(Sink::new("return", below(0.0)).recirculating()).unwrap();
    let mut world = setup.builder.build().unwrap();
    let census = |world: &World| world.states().map(|grain| (grain.id(), grain.radius())).collect::<Vec<_>>();
    let (first, mass) = (census(&world), world.states().map(|grain| grain.mass()).sum::<f64>());
    run_until(&mut world, 0.3);
    assert_eq!(census(&world), first);
    assert_near(world.removed().next().unwrap().1, mass, 1e-12);
}

#[test]
fn a_thin_sink_catches_exactly_the_grains_that_cross_it() {
    let mut setup = Setup::weightless(0.01, 0.4);
    let row = (0..10).map(|i| Grain::new(DVec3::new(0.1 * f64::from(i), 0.0, 0.123), 0.01)).collect();
    setup
        .builder
        .add_grains(Grains::listed("row", setup.material, row).with_velocity(-10.0 * DVec3::Z))
        .unwrap();
    setup.builder.add_sink(Sink::new("ring", Region::ring(DVec3::ZERO, 0.25, 0.65, 1e-4))).unwrap();
    assert_eq!(
        setup.run(0.05).states().map(|grain| grain.id().to_u64()).collect::<Vec<_>>(),
        [0, 1, 2, 7, 8, 9]
    );
}

#[test]
fn a_body_too_fast_for_its_periodic_box_is_warned_of_once() {
    for (speed, warnings) in [(20.0, 0), (30.0, 1)] {
        let mut setup = Setup::with(WorldBuilder::new(0.001).with_periodic(0, 0.0, 0.1), 0.4);
        setup.ball("bead", 0.001, DVec3::ZERO, speed * DVec3::X);
        assert_eq!(setup.run(0.01).take_warnings().len(), warnings);
    }
}
