//! Many grains at rest, or coming to it.

use conestep_multibody::{Grain, Grains, Region};
use conestep_solver::{Solver, SolverSettings};

use super::*;

/// Grains of about 20 mm × `scale`, loose in a bin ten diameters wide.
fn pile(count: u64, scale: f64) -> (Setup, BodyId) {
    let mut setup = Setup::new(0.002 * scale.sqrt(), 0.4);
    let bin = setup.add("bin", Shape::bin(DVec3::new(0.2, 0.2, 2.0) * scale).unwrap(), Body::fixed);
    let region = Region::aligned_box(
        DVec3::new(-0.1, -0.1, 0.0) * scale,
        DVec3::new(0.1, 0.1, count as f64 / 2500.0) * scale,
    );
    setup
        .builder
        .add_grains(Grains::scattered(
            "grains",
            setup.material,
            count,
            [0.009 * scale, 0.011 * scale],
            region,
        ))
        .unwrap();
    (setup, bin)
}

fn mean_height(world: &World) -> f64 {
    world.states().map(|grain| grain.position().z).sum::<f64>() / world.body_count() as f64
}

/// Checks all pairs, and so does not rely on the engine's own neighbours.
pub(super) fn deepest_overlap(world: &World) -> f64 {
    let grains: Vec<BodyState> = world.states().collect();
    let overlap = |a: &BodyState, b: &BodyState| {
        let distance = world.periodicity().offset(a.position(), b.position()).length();
        (a.radius() + b.radius() - distance) / (2.0 * a.radius().min(b.radius()))
    };
    (0..grains.len())
        .flat_map(|a| (0..a).map(move |b| (a, b)))
        .map(|(a, b)| overlap(&grains[a], &grains[b]))
        .fold(0.0, f64::max)
}

#[test]
fn a_kept_problem_is_the_one_that_the_step_solved() {
    let mut world = pile(60, 1.0).0.run(1.0);
    assert!(world.problem().is_none());
    world.keep_problem(true);
    let weight: f64 = world.states().map(|grain| grain.mass() * G * world.step_size()).sum();
    let momentum = |world: &World| world.states().map(|grain| grain.mass() * grain.velocity().z).sum::<f64>();
    let before = momentum(&world);
    world.step().unwrap();
    let mut problem = world.problem().unwrap().clone();
    let held = |nodes: &[conestep_solver::Node]| {
        nodes.iter().map(|node| node.mass() * node.velocity().z).sum::<f64>()
    };
    assert_near(held(problem.nodes()), before - weight, 1e-12);
    problem.clear_impulses();
    assert!(problem.contacts().all(|contact| !contact.is_loaded()));
    Solver::new(SolverSettings::default()).unwrap().solve(&mut problem).unwrap();
    // The mean error that a solve may leave is a twentieth of a step's fall.
    assert!((held(problem.nodes()) - momentum(&world)).abs() < 0.05 * weight);
    world.keep_problem(false);
    world.step().unwrap();
    assert!(world.problem().is_none());
}

#[test]
fn a_pile_settles_carries_its_weight_and_does_not_creep() {
    let (setup, bin) = pile(1000, 1.0);
    let mut world = setup.run(2.0);
    let height = mean_height(&world);
    world.take_contact_wrench(bin);
    run_until(&mut world, 4.0);
    assert_near(mean_height(&world), height, 1e-4);
    let weight = G * world.states().map(|grain| grain.mass()).sum::<f64>();
    assert_near(-world.take_contact_wrench(bin).unwrap().force().z, weight, 1e-4);
    assert!(deepest_overlap(&world) < 5e-4 && deepest_overlap(&world) <= world.max_overlap() + 1e-12);
}

/// Scaling by a power of four changes no mantissa, so any absolute tolerance would show in the bits.
#[test]
fn powder_and_boulders_move_alike_to_the_bit() {
    let positions = |scale: f64| {
        pile(300, scale)
            .0
            .run(0.4 * scale.sqrt())
            .states()
            .map(|grain| grain.position() / scale)
            .collect::<Vec<_>>()
    };
    let wanted = positions(1.0);
    assert!(positions(1.0 / 4096.0) == wanted && positions(1024.0) == wanted);
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let hash = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| pile(3000, 1.0).0.run(0.3).state_hash())
    };
    assert_eq!([2, 3, 8].map(hash), [hash(1); 3]);
}

#[test]
fn an_overlapping_start_is_undone_without_throwing_anything() {
    let mut setup = Setup::new(0.002, 0.4);
    setup.floor();
    let column =
        (0..40).map(|level| Grain::new(DVec3::Z * (0.01 + 0.0199 * f64::from(level)), 0.01)).collect();
    setup.builder.add_grains(Grains::listed("column", setup.material, column)).unwrap();
    let world = setup.run(0.01);
    assert!(world.max_overlap() < 5e-4);
    assert!(world.states().all(|grain| grain.velocity().z < G * 0.002));
}

#[test]
fn a_boulder_among_grains_twenty_times_smaller_keeps_momentum() {
    let builder = (0..3).fold(WorldBuilder::new(2e-4).with_gravity(DVec3::ZERO), |builder, axis| {
        builder.with_periodic(axis, -0.045, 0.045)
    });
    let mut setup = Setup::with(builder, 0.3);
    let boulder = setup.ball("boulder", 0.02, DVec3::ZERO, DVec3::X);
    let slab = Region::aligned_box(DVec3::new(0.01, -0.022, -0.022), DVec3::new(0.025, 0.022, 0.022));
    setup.builder.add_grains(Grains::scattered("sand", setup.material, 2000, [0.001, 0.001], slab)).unwrap();
    let mut world = setup.builder.build().unwrap();
    let (momentum, mut energy) = (state(&world, boulder).mass() * DVec3::X, world.kinetic_energy());
    for _ in 0..150 {
        assert!(world.step().unwrap().converged());
        assert!(world.kinetic_energy() <= energy * (1.0 + 1e-5));
        energy = world.kinetic_energy();
    }
    let now: DVec3 = world.states().map(|body| body.mass() * body.velocity()).sum();
    assert!(now.distance(momentum) < 1e-5 * momentum.x, "{now} against {momentum}");
    assert!(state(&world, boulder).velocity().x < 0.95, "{:?}", state(&world, boulder));
    assert!(deepest_overlap(&world) < 2e-3);
}

#[test]
fn grains_are_placed_inside_their_region_and_clear_of_everything() {
    let ring = Region::ring(DVec3::ZERO, 0.05, 0.2, 0.2);
    // A loose lattice, the densest one, and a mixture that fits none.
    let mixtures: [&[(u64, [f64; 2])]; 3] = [
        &[(400, [0.009, 0.011]), (300, [0.005, 0.005])],
        &[(2100, [0.01, 0.01])],
        &[(20, [0.03, 0.03]), (2000, [0.002, 0.006])],
    ];
    for groups in mixtures {
        let mut setup = Setup::new(0.001, 0.4);
        setup.add("floor", Shape::plane(), |body| body.fixed().with_pose(at(-0.08 * DVec3::Z)));
        setup.ball("ball", 0.03, 0.1 * DVec3::X, DVec3::ZERO);
        for (index, &(count, radius)) in groups.iter().enumerate() {
            setup
                .builder
                .add_grains(Grains::scattered(index.to_string(), setup.material, count, radius, ring.clone()))
                .unwrap();
        }
        let world = setup.builder.build().unwrap();
        assert_eq!(world.body_count() as u64, 1 + groups.iter().map(|group| group.0).sum::<u64>());
        assert!(deepest_overlap(&world) < 1e-8 && world.max_overlap() < 1e-8);
        for grain in world.states().skip(1) {
            let (off_axis, radius, [least, greatest]) =
                (grain.position().truncate().length(), grain.radius(), groups[grain.group() - 2].1);
            let room = (0.2 - off_axis).min(off_axis - 0.05).min(0.1 - grain.position().z);
            assert!(room >= radius * (1.0 - 1e-8) && (least..=greatest).contains(&radius));
        }
    }
}
