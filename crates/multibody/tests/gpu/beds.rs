//! Many grains: sweeps by colours, hubs, feeds and sinks.

use conestep_multibody::Sink;

use super::*;

/// A pile that the CPU has let fall for so many steps.
fn poured(setup: &Setup, steps: u32) -> World {
    let mut world = setup.on_cpu();
    run(&mut world, steps);
    world
}

fn weight(world: &World) -> f64 {
    G * world.states().map(|body| body.mass()).sum::<f64>()
}

#[test]
fn a_pile_comes_to_rest_on_its_bin_and_lists_its_contacts() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::new(0.004);
    let bin = setup.pile(300, 1.0);
    let mut world = setup.on(&gpu);
    run(&mut world, 180);
    // When the last ball on top stops rolling is a matter of chance.
    while world.kinetic_energy() >= 1e-5 && world.steps() < 500 {
        run(&mut world, 10);
    }
    assert!(world.max_overlap() < 5e-4 && world.kinetic_energy() < 1e-5);
    world.take_contact_wrench(bin);
    world.record_contacts(true);
    let report = world.step().unwrap();
    let on_bin = world.take_contact_wrench(bin).unwrap();
    assert_near(-on_bin.force().z, weight(&world), 0.01);

    assert_eq!(world.contacts().len(), report.contacts());
    let against = || world.contacts().filter(|contact| contact.bodies()[0] == bin);
    let force: DVec3 = against().map(|contact| -contact.force()).sum();
    let torque: DVec3 = against().map(|contact| contact.force().cross(contact.point())).sum();
    assert!(force.distance(on_bin.force()) < 1e-5 * force.length());
    assert!(torque.distance(on_bin.torque()) < 1e-5 * force.length());
}

#[test]
fn a_step_of_a_landing_pile_agrees_with_the_cpu_by_both_methods() {
    let Some(gpu) = Gpu::for_tests() else { return };
    // Without friction the velocities have one answer.
    let tight = SolverSettings::default().with_tolerance(0.05).with_max_iterations(20_000);
    for method in [Method::Sweeps, Method::Pgj] {
        let mut builder = WorldBuilder::new(0.002).with_solver(tight.clone().with_method(method));
        let mut setup =
            Setup { material: builder.add_material(Material::new("ice", 900.0, 0.0)).unwrap(), builder };
        setup.pile(150, 1.0);
        let (mut on_cpu, mut on_gpu) = (poured(&setup, 50), moved_to(&gpu, poured(&setup, 50)));
        let reports = [&mut on_cpu, &mut on_gpu].map(|world| world.step().unwrap());
        assert!(reports.iter().all(|report| report.converged() && report.contacts() > 100));
        assert_alike(&on_cpu, &on_gpu, 1e-3);
    }
}

#[test]
fn a_heavy_lid_rests_on_the_grains() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::new(0.004);
    setup.pile(100, 1.0);
    let lid = setup
        .add("lid", Shape::cuboid(DVec3::new(0.098, 0.098, 0.02)).unwrap(), 0.14 * Z, |it| it.with_mass(5.0));
    let mut world = moved_to(&gpu, poured(&setup, 200));
    run(&mut world, 5);
    let height = state(&world, lid).position().z;
    world.take_contact_wrench(lid);
    run(&mut world, 10);
    assert_near(world.take_contact_wrench(lid).unwrap().force().z, 5.0 * G, 0.01);
    assert!((state(&world, lid).position().z - height).abs() < 2e-5);
}

#[test]
fn a_loaded_bed_stays_at_rest_when_it_is_moved() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::new(0.004);
    setup.pile(100, 1.0);
    // Balls on walls, on balls and under a shape, and shapes on each other.
    let slab = Shape::cuboid(DVec3::new(0.098, 0.098, 0.02)).unwrap();
    // A pair is stored under either of its bodies, so the ids go both up and down the stack.
    let block = |side: f64| Shape::cuboid(DVec3::new(side, side, 0.02)).unwrap();
    setup.add("block", block(0.06), 0.161 * Z, |it| it.with_mass(1.0));
    setup.add("lid", slab, 0.14 * Z, |it| it.with_mass(2.0));
    let weight = setup.add("weight", block(0.05), 0.182 * Z, |it| it.with_mass(2.0));
    let mut world = moved_to(&gpu, poured(&setup, 300));
    let height = state(&world, weight).position().z;
    run(&mut world, 3);
    // From a cold start it would sink by tens of µm.
    assert!((state(&world, weight).position().z - height).abs() < 2e-6, "{:?}", state(&world, weight));
}

#[test]
fn runs_repeat_to_the_bit_whatever_is_read_between_steps_and_at_any_scale() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let positions = |scale: f64, reads: bool| {
        let mut setup = Setup::new(0.004 * scale.sqrt());
        setup.pile(400, scale);
        setup.ball("boulder", 0.04 * scale, 0.55 * scale * Z, -4.0 * scale.sqrt() * Z);
        let mut world = setup.on(&gpu);
        for _ in 0..30 {
            world.step().unwrap();
            assert!(!reads || world.max_overlap() + world.kinetic_energy() > 0.0);
        }
        world.states().map(|grain| grain.position() / scale).collect::<Vec<_>>()
    };
    let first = positions(1.0, false);
    assert!(first == positions(1.0, true) && first == positions(1.0 / 4096.0, false));
}

#[test]
fn overlap_at_the_start_is_removed_without_speed() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::with(WorldBuilder::new(0.001).with_gravity(DVec3::ZERO), |it| it);
    let at =
        |number: u32| DVec3::new((number % 3).into(), (number / 3 % 3).into(), (number / 9).into()) * 0.018;
    let grains = (0..27).map(|number| conestep_multibody::Grain::new(at(number), 0.01)).collect();
    setup.builder.add_grains(Grains::listed("grains", setup.material, grains)).unwrap();
    let mut world = setup.on(&gpu);
    assert_near(world.max_overlap(), 0.1, 1e-5);
    run(&mut world, 2);
    assert!(world.max_overlap() < 5e-4 && world.kinetic_energy() == 0.0);
}

#[test]
fn feeds_sinks_and_arrivals_give_the_cpus_bodies() {
    let Some(gpu) = Gpu::for_tests() else { return };
    let mut setup = Setup::new(0.004);
    let spout = Region::cylinder(0.1 * Z, 0.03, 0.01);
    let grains = Grains::scattered("grains", setup.material, 300, [0.002, 0.003], spout);
    setup.builder.add_grains(grains.with_rate(2000.0).with_velocity(-Z)).unwrap();
    // The grains pass the ring within one step, and some fall through its hole.
    setup
        .builder
        .add_sink(Sink::new("ring", Region::ring(0.05 * Z, 0.015, 0.1, 0.001)).recirculating())
        .unwrap();
    setup
        .builder
        .add_sink(Sink::new("pit", Region::aligned_box(DVec3::splat(-1e9), DVec3::new(1e9, 1e9, 0.0))))
        .unwrap();
    setup.add("early", Shape::sphere(0.01).unwrap(), X, |body| body.until(0.05));
    let late = setup.add("late", Shape::sphere(0.01).unwrap(), Y, |body| body.arriving(0.05));
    let (on_gpu, on_cpu) = (setup.agrees(&gpu, 40, 1e-3), poured(&setup, 40));
    assert!(on_gpu.removed().eq(on_cpu.removed()) && on_gpu.removed().all(|sink| sink.1 > 0.0));
    assert!(on_gpu.state(late).is_some() && on_gpu.state(on_gpu.body("early").unwrap()).is_none());
}
