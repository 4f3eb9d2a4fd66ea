//! A world on several ranks, against theory and against the same world on one. The ranks are threads.

use conestep_multibody::{
    Amount, Body, BodyState, Checkpoint, DQuat, DVec3, Grain, Grains, Joint, Lattice, Material, MaterialId,
    Method, Motor, Pose, Probe, Region, Shape, Signal, Sizes, SolverSettings, StepError, Team, World,
    WorldBuilder,
};

const G: f64 = 9.81;
const RADII: [f64; 2] = [0.009, 0.011];

fn on<T: Send>(ranks: usize, builder: &WorldBuilder, work: impl Fn(World) -> T + Sync) -> T {
    let outcomes =
        Team::run_on_threads(ranks, |team| builder.clone().build_across(&team).unwrap().map(&work));
    outcomes.unwrap().swap_remove(0).unwrap()
}

fn start() -> (WorldBuilder, MaterialId) {
    let mut builder = WorldBuilder::new(0.002);
    let glass = builder.add_material(Material::new("glass", 2500.0, 0.4)).unwrap();
    (builder, glass)
}

fn body(name: &str, material: MaterialId, shape: Shape, at: DVec3) -> Body {
    Body::new(name, material).with_shape(shape).with_pose(Pose::new(at, DQuat::IDENTITY)).tracked()
}

fn space(size: DVec3) -> Region {
    Region::aligned_box(DVec3::ZERO, size)
}

/// A packed bed on a floor, in a box that repeats sideways.
fn bed(size: DVec3) -> (WorldBuilder, MaterialId) {
    let (builder, glass) = start();
    let mut builder = builder.with_periodic(0, 0.0, size.x).with_periodic(1, 0.0, size.y);
    builder.add_body(body("floor", glass, Shape::plane(), DVec3::ZERO).fixed()).unwrap();
    let beads = Grains::scattered("beads", glass, Amount::fill(), RADII, space(size));
    builder.add_grains(beads.with_packing(0.56)).unwrap();
    (builder, glass)
}

/// Returns the mean sweeps. Every step must converge.
fn run(world: &mut World, steps: u32) -> f64 {
    let reports =
        (0..steps).map(|_| world.step().unwrap()).inspect(|report| assert!(report.converged(), "{report:?}"));
    reports.map(|report| f64::from(report.iterations())).sum::<f64>() / f64::from(steps)
}

fn saved(world: &World) -> Checkpoint {
    let mut bytes = Vec::new();
    world.save(&[], &mut bytes).unwrap();
    Checkpoint::from_bytes(bytes).unwrap()
}

fn force_on(world: &mut World, name: &str) -> DVec3 {
    world.take_contact_wrench(world.body(name).unwrap()).unwrap().force()
}

fn weight(world: &World) -> f64 {
    G * world.states().map(|state| state.mass()).sum::<f64>()
}

#[test]
fn grains_are_placed_alike_on_any_number_of_ranks() {
    let (mut builder, glass) = start();
    let region = space(DVec3::new(0.3, 0.2, 0.4));
    builder.add_body(body("boulder", glass, Shape::sphere(0.05).unwrap(), DVec3::splat(0.1))).unwrap();
    let listed =
        (0..11).map(|number| Grain::new(DVec3::new(0.025 * f64::from(number), 0.1, 0.3), 0.01)).collect();
    let cube = Shape::cuboid(DVec3::ONE).unwrap();
    for grains in [
        Grains::listed("listed", glass, listed),
        Grains::stacked("stacked", glass, Lattice::cubic(), RADII)
            .with_region(space(DVec3::new(0.3, 0.2, 0.07))),
        Grains::scattered("balls", glass, 300, RADII, region.clone()),
        Grains::scattered("cubes", glass, 100, RADII, region).with_shape(cube),
    ] {
        builder.add_grains(grains).unwrap();
    }
    let states = |ranks| on(ranks, &builder, |world| world.states().collect::<Vec<BodyState>>());
    let alone = states(1);
    assert!(alone.len() > 600 && [2, 5].into_iter().all(|ranks| states(ranks) == alone));
}

#[test]
fn a_bed_that_is_packed_in_parts_shows_no_trace_of_them() {
    let (mut builder, glass) = bed(DVec3::new(0.6, 0.16, 0.16));
    builder
        .add_body(body("boulder", glass, Shape::sphere(0.03).unwrap(), DVec3::new(0.2, 0.08, 0.08)))
        .unwrap();
    let count = on(1, &builder, |world| world.body_count());
    on(3, &builder, |world| {
        assert_eq!((world.body_count(), world.max_overlap()), (count, 0.0));
        assert!(world.bodies_by_rank().iter().all(|&own| own.abs_diff(count / 3) < count / 30));
        // The ranks' slabs meet at 0.4 m. Walls there would halve the packing of so thin a slice.
        let slice = Region::aligned_box(DVec3::new(0.397, 0.0, 0.0), DVec3::new(0.403, 0.16, 0.16));
        let packing = Probe::new(&world, slice).unwrap().measure(&world).packing();
        assert!((packing - 0.56).abs() < 0.05, "{packing}");
    });
}

#[test]
fn a_squeezed_cloud_keeps_its_momentum_by_every_method() {
    let drift = DVec3::new(0.3, -0.2, 0.1);
    let grain = |side: i32, number: i32| {
        let site =
            DVec3::new((number % side).into(), (number / side % side).into(), (number / side / side).into());
        let (place, jitter) = (0.02 * (site - 0.5 * f64::from(side - 1)), f64::from(number * 37 % 11) / 11.0);
        Grain::new(place + 2e-4 * jitter, 0.0095 + 3e-4 * jitter)
            .with_velocity(drift - 4.0 * place + 0.1 * place.cross(DVec3::Z))
    };
    for (method, side, steps) in [(Method::Auto, 14i32, 30), (Method::Pgs, 6, 12), (Method::Pgj, 6, 12)] {
        let (builder, glass) = start();
        let settings = SolverSettings::default().with_method(method);
        let mut builder = builder.with_gravity(DVec3::ZERO).with_solver(settings);
        builder
            .add_grains(Grains::listed("cloud", glass, (0..side.pow(3)).map(|it| grain(side, it)).collect()))
            .unwrap();
        let outcome = |ranks| {
            on(ranks, &builder, |mut world| {
                let momentum =
                    |world: &World| world.states().map(|it| it.mass() * it.velocity()).sum::<DVec3>();
                let (before, energy) = (momentum(&world), world.kinetic_energy());
                (0..steps).for_each(|_| _ = world.step().unwrap());
                assert!(momentum(&world).distance(before) < 1e-6 * before.length(), "{method:?} on {ranks}");
                assert!(world.kinetic_energy() < 0.95 * energy);
                world.kinetic_energy()
            })
        };
        let (alone, together) = (outcome(1), outcome(4));
        assert!((together / alone - 1.0).abs() < 0.01, "{method:?}: {together} J against {alone} J");
    }
}

/// The stack rides on its floor across the cuts, so its bodies and contacts change ranks all the time. Any that came
/// without its impulses would have to be loaded anew, which takes dozens of sweeps.
#[test]
fn a_bed_on_the_move_keeps_its_impulses_and_its_weight() {
    let speed = DVec3::new(1.0, 0.0, 0.0);
    for shape in [Shape::sphere(0.01).unwrap(), Shape::cuboid(DVec3::splat(0.02)).unwrap()] {
        let (builder, glass) = start();
        let mut builder = builder.with_periodic(0, 0.0, 0.4);
        let floor = body("floor", glass, Shape::plane(), DVec3::ZERO);
        builder
            .add_body(floor.driven(speed.to_array().map(Signal::from), [0.0; 3].map(Signal::from)))
            .unwrap();
        let lattice = Lattice::cubic().with_counts(DVec3::ZERO, [20, 4, 10]);
        let stack = Grains::stacked("stack", glass, lattice, Sizes::scales(1.0, 1.0)).with_shape(shape);
        builder.add_grains(stack.with_velocity(speed)).unwrap();
        let sweeps = |ranks| {
            on(ranks, &builder, |mut world| {
                run(&mut world, 60);
                force_on(&mut world, "floor");
                let sweeps = run(&mut world, 40);
                let load = -force_on(&mut world, "floor").z / weight(&world);
                assert!((load - 1.0).abs() < 0.001 && world.max_overlap() < 1e-3, "{load} on {ranks} ranks");
                sweeps
            })
        };
        let (alone, together) = (sweeps(1), sweeps(2));
        assert!(together < 1.5 * alone + 1.0, "{together} sweeps against {alone}");
    }
}

#[test]
fn cuts_follow_the_load_and_runs_repeat() {
    let (builder, glass) = start();
    let mut builder = builder.with_gravity(DVec3::ZERO);
    let cloud = Grains::scattered("cloud", glass, 900, RADII, space(DVec3::new(1.0, 0.2, 0.2)));
    builder.add_grains(cloud.with_velocity(5.0 * DVec3::X)).unwrap();
    builder
        .add_body(body("wall", glass, Shape::cuboid(DVec3::ONE).unwrap(), DVec3::new(2.5, 0.3, 0.6)).fixed())
        .unwrap();
    let end = || {
        on(3, &builder, |mut world| {
            run(&mut world, 100);
            assert!(
                world.bodies_by_rank().iter().all(|&own| (200..400).contains(&own)),
                "{:?}",
                world.bodies_by_rank()
            );
            run(&mut world, 30);
            world.state_hash()
        })
    };
    assert_eq!(end(), end());
}

#[test]
fn a_column_that_is_cut_in_pieces_carries_a_million_times_its_balls() {
    let (mut builder, glass) = start();
    builder.add_body(body("floor", glass, Shape::plane(), DVec3::ZERO).fixed()).unwrap();
    for number in 0..12 {
        let ball = body(
            &format!("ball{number}"),
            glass,
            Shape::sphere(0.01).unwrap(),
            (0.01 + 0.02 * f64::from(number)) * DVec3::Z,
        );
        builder.add_body(ball.with_mass(if number == 11 { 1e4 } else { 0.01 })).unwrap();
    }
    on(4, &builder, |mut world| {
        assert!(world.bodies_by_rank().iter().all(|&own| own > 0));
        run(&mut world, 200);
        let top = world.state(world.body("ball11").unwrap()).unwrap();
        assert!((top.position().z - 0.23).abs() < 1e-6, "{top:?}");
        assert!((force_on(&mut world, "floor").z / weight(&world) + 1.0).abs() < 1e-4);
    });
}

#[test]
fn a_late_body_gets_its_joint_wherever_it_arrives() {
    let (mut builder, glass) = start();
    builder
        .add_grains(Grains::scattered("cloud", glass, 60, RADII, space(DVec3::new(1.0, 0.1, 0.1))))
        .unwrap();
    let place = DVec3::new(0.95, 0.0, 1.0);
    builder.add_body(body("bob", glass, Shape::sphere(0.02).unwrap(), place).arriving(0.01)).unwrap();
    builder.add_joint(Joint::spherical("pin", ["world", "bob"], place + 0.1 * DVec3::Z, DVec3::Z)).unwrap();
    on(3, &builder, |mut world| {
        run(&mut world, 50);
        assert!(world.state(world.body("bob").unwrap()).unwrap().position().distance(place) < 1e-6);
    });
}

#[test]
fn grains_that_are_listed_in_parts_keep_the_order_of_their_places() {
    let places = [70, 3, 1 << 40, 4, 900];
    let order = Team::run_on_threads(3, |team| {
        let (mut builder, glass) = start();
        let own = places.into_iter().zip(0..).filter(|it| it.1 % 2 == team.rank());
        let part = own.map(|(place, index)| (place, Grain::new(index as f64 * DVec3::X, 0.01))).collect();
        builder.add_grains(Grains::listed_in_parts("listed", glass, part)).unwrap();
        let world = builder.build_across(&team).unwrap()?;
        Some(world.states().map(|grain| (grain.id().to_u64(), grain.position().x)).collect::<Vec<_>>())
    });
    assert_eq!(order.unwrap()[0], Some(vec![(0, 1.0), (1, 3.0), (2, 0.0), (3, 4.0), (4, 2.0)]));
}

#[test]
fn a_struck_ball_does_not_pass_through_one_on_another_rank() {
    let (builder, glass) = start();
    let mut builder = builder.with_gravity(DVec3::ZERO);
    let row = [-0.03, 0.0, 0.035, 0.06].map(|x| Grain::new(x * DVec3::X, 0.01));
    let grains = vec![row[0].with_velocity(100.0 * DVec3::X), row[1], row[2], row[3]];
    builder.add_grains(Grains::listed("row", glass, grains)).unwrap();
    on(4, &builder, |mut world| {
        run(&mut world, 3);
        let states: Vec<_> = world.states().collect();
        assert!(states.iter().all(|ball| (ball.velocity().x - 25.0).abs() < 1e-3), "{states:?}");
        assert!(
            states.windows(2).all(|pair| (pair[1].position().x - pair[0].position().x - 0.02).abs() < 1e-5)
        );
    });
}

#[test]
fn a_piston_presses_on_the_grains_of_every_rank() {
    for (is_jointed, substeps) in [(false, 1), (true, 1), (true, 2)] {
        let size = DVec3::new(0.3, 0.3, 0.1);
        let (builder, glass) = start();
        let mut builder = builder.with_substeps(substeps);
        let center = DVec3::new(0.15, 0.15, 0.0);
        builder.add_body(body("bin", glass, Shape::bin(size.with_z(0.3)).unwrap(), center).fixed()).unwrap();
        let lid =
            body("lid", glass, Shape::cuboid(DVec3::new(0.29, 0.29, 0.02)).unwrap(), center.with_z(0.111));
        builder.add_body(lid.with_mass(100.0)).unwrap();
        if is_jointed {
            let guide = Joint::prismatic("guide", ["world", "lid"], center, DVec3::Z);
            builder.add_joint(guide.with_motor(Motor::speed(-0.1).with_max_effort(10.0))).unwrap();
        }
        builder
            .add_grains(
                Grains::scattered("beads", glass, Amount::fill(), RADII, space(size)).with_packing(0.55),
            )
            .unwrap();
        on(3, &builder, |mut world| {
            (0..150).for_each(|_| _ = world.step().unwrap());
            force_on(&mut world, "lid");
            force_on(&mut world, "bin");
            run(&mut world, 25);
            let motor = if is_jointed { 10.0 } else { 0.0 };
            let (lid, bin) = (force_on(&mut world, "lid").z, -force_on(&mut world, "bin").z);
            assert!((lid / (100.0 * G + motor) - 1.0).abs() < 0.003, "{lid} N with {substeps} substeps");
            assert!((bin / (weight(&world) + motor) - 1.0).abs() < 0.003, "{bin} N with {substeps} substeps");
            assert!(world.max_overlap() < 2e-3);
        });
    }
}

#[test]
fn probes_problems_and_records_are_those_of_the_whole() {
    let size = DVec3::new(0.4, 0.12, 0.2);
    let (builder, _) = bed(size);
    let cup = Region::inside(
        &Shape::bin(DVec3::new(0.3, 0.1, 0.1)).unwrap(),
        Pose::new(DVec3::new(0.2, 0.06, 0.02), DQuat::IDENTITY),
    );
    let measure = |world: &World| Probe::new(world, cup.clone()).unwrap().measure(world);
    let (checkpoint, together) = on(3, &builder, |mut world| {
        run(&mut world, 60);
        world.record_contacts(true);
        world.keep_problem(true);
        world.record_convergence(true);
        let (report, record) = (world.step().unwrap(), world.take_convergence_record());
        let problem = world.problem().unwrap();
        assert_eq!(
            (problem.nodes().len(), problem.contacts().count()),
            (world.body_count(), report.candidate_contacts())
        );
        assert_eq!(problem.contacts().filter(|it| it.is_loaded()).count(), world.contacts().len());
        assert!(world.wall_contacts().eq(world.contacts().filter(|it| it.wall_feature().is_some())));
        let first = record.iterations().iter().filter(|it| it.solve() == 0 && it.island() == 0);
        assert!(
            first.zip(1..).all(|(it, number)| it.number() == number && 2 * it.contacts() > report.contacts())
        );
        (saved(&world), measure(&world))
    });
    let mut world = builder.build().unwrap();
    world.restore(&checkpoint).unwrap();
    let alone = measure(&world);
    assert_eq!((together.count(), together.coordination()), (alone.count(), alone.coordination()));
    assert!((together.stress().unwrap()[2][2] / alone.stress().unwrap()[2][2] - 1.0).abs() < 1e-12);
    assert!(alone.count() > 100 && (together.mass() / alone.mass() - 1.0).abs() < 1e-12);
}

#[test]
fn a_failure_on_any_rank_reaches_the_caller() {
    let (builder, _) = bed(DVec3::new(0.4, 0.1, 0.1));
    on(3, &builder.with_gravity(-1e15 * DVec3::Z), |mut world| {
        let farthest = world.states().max_by(|a, b| a.position().x.total_cmp(&b.position().x)).unwrap();
        world.set_states([farthest.with_velocity(-9.99e14 * DVec3::Z)]).unwrap();
        assert!(matches!(world.step(), Err(StepError::NotFinite { id, .. }) if id == farthest.id().to_u64()));
        assert_eq!(world.states().count(), world.body_count());
    });
    let (builder, _) = bed(DVec3::new(0.4, 0.1, 0.1));
    let refusals = Team::run_on_threads(3, |team| {
        let limit = if team.rank() == 2 { 1000 } else { u64::MAX };
        builder.clone().with_memory_limit(limit).build_across(&team).unwrap_err().to_string()
    });
    assert!(refusals.unwrap().iter().all(|refusal| refusal.contains("of memory")));
}
