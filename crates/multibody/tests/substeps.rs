//! Short steps for the mechanisms within the grains' long one.

use conestep_multibody::{
    Body, Coordinate, DQuat, DVec3, Grain, Grains, Joint, Material, MaterialId, Motor, Pose, Shape, Signal,
    Warning, World, WorldBuilder,
};

const G: f64 = 9.81;

fn builder(step: f64, substeps: u32) -> (WorldBuilder, MaterialId) {
    let mut builder = WorldBuilder::new(step).with_substeps(substeps);
    let stone = builder.add_material(Material::new("stone", 2500.0, 0.5)).unwrap();
    (builder, stone)
}

fn block(name: &str, material: MaterialId, size: DVec3, position: DVec3, mass: f64) -> Body {
    let body = Body::new(name, material).with_shape(Shape::cuboid(size).unwrap());
    body.with_pose(Pose::new(position, DQuat::IDENTITY)).with_mass(mass).tracked()
}

fn run(world: &mut World, until: f64) {
    while world.time() < until - 0.5 * world.step_size() {
        assert!(world.step().unwrap().converged());
    }
}

fn position(world: &World, joint: &str) -> f64 {
    world.joint_state(world.joint(joint).unwrap()).unwrap().position()
}

/// A weight of 2 kg on a spring of 100 kN/m, on a plate of 5 kg, on 36 columns of three grains.
fn ringing(step: f64, substeps: u32) -> World {
    let (mut builder, stone) = builder(step, substeps);
    builder.add_body(Body::new("floor", stone).with_shape(Shape::plane()).fixed().tracked()).unwrap();
    builder.add_body(block("plate", stone, DVec3::new(0.3, 0.3, 0.02), DVec3::Z * 0.13, 5.0)).unwrap();
    builder.add_body(block("weight", stone, DVec3::splat(0.05), DVec3::Z * 0.3, 2.0)).unwrap();
    let spring = Joint::prismatic("spring", ["plate", "weight"], DVec3::Z * 0.3, DVec3::Z);
    builder.add_joint(spring.with_coordinate(Coordinate::new().with_stiffness(1e5))).unwrap();
    let place = |n: u32| DVec3::new(f64::from(n % 6) - 2.5, f64::from(n / 6 % 6) - 2.5, 0.0) * 0.05;
    let grains = (0..108).map(|n| Grain::new(place(n) + DVec3::Z * (0.02 + 0.04 * f64::from(n / 36)), 0.02));
    builder.add_grains(Grains::listed("bed", stone, grains.collect())).unwrap();
    builder.build().unwrap()
}

#[test]
fn a_spring_too_fast_for_the_long_step_rings_as_at_the_short_one() {
    let worlds = [ringing(0.0005, 1), ringing(0.004, 1), ringing(0.004, 8)];
    let [short, long, multirate] = worlds.map(|mut world| {
        let mut after = |steps: u32| {
            run(&mut world, 0.004 * f64::from(steps));
            position(&world, "spring")
        };
        (1..=15).map(&mut after).collect::<Vec<_>>()
    });
    let error = |own: &[f64]| {
        own.iter().zip(&short).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max) / (2.0 * G / 1e5)
    };
    // The long step lags by 4% of each of two periods and damps them; the short one lags by a 64th of that.
    assert!(error(&long) > 0.5 && error(&multirate) < 0.1, "{} {}", error(&long), error(&multirate));
}

#[test]
fn tracked_forces_count_each_contact_once() {
    let mut world = ringing(0.004, 8);
    let (spring, weight) =
        (world.joint("spring").unwrap(), world.states().map(|it| it.mass() * G).sum::<f64>());
    world.set_coordinate(spring, Coordinate::new().with_stiffness(1e5).with_damping(900.0)).unwrap();
    // The columns stand for half a second before they topple.
    let [_, at_rest] = [0.1, 0.3].map(|until| {
        run(&mut world, until);
        let mut force = |name| world.take_contact_wrench(world.body(name).unwrap()).unwrap().force().z;
        [force("plate"), -force("floor"), world.take_joint_reaction(spring).unwrap().effort()]
    });
    for (got, wanted) in at_rest.into_iter().zip([7.0 * G, weight, 2.0 * G]) {
        assert!((got / wanted - 1.0).abs() < 0.005, "{got} {wanted}");
    }
}

#[test]
fn a_mechanism_alone_moves_as_at_the_short_step() {
    let ends = [(0.001, 1), (0.004, 4)].map(|(step, substeps)| {
        let (mut builder, stone) = builder(step, substeps);
        let shaking = [Signal::sine(0.5, 3.0, 0.0, 0.0), 0.0.into(), 0.0.into()];
        let base = Body::new("base", stone)
            .with_shape(Shape::sphere(0.01).unwrap())
            .driven(shaking, Default::default());
        builder.add_body(base).unwrap();
        builder.add_body(block("arm", stone, DVec3::new(0.4, 0.02, 0.02), DVec3::X * 0.2, 1.0)).unwrap();
        let hinge =
            builder.add_joint(Joint::revolute("hinge", ["base", "arm"], DVec3::ZERO, DVec3::Y)).unwrap();
        let mut world = builder.build().unwrap();
        run(&mut world, 0.4);
        world.set_motor(hinge, Motor::effort(0.5)).unwrap();
        run(&mut world, 0.8);
        position(&world, "hinge")
    });
    // The long step moves the base by one reading of its signal in place of four.
    assert!((ends[0] - ends[1]).abs() < 2e-3 * ends[0].abs(), "{ends:?}");
}

#[test]
fn a_struck_loose_grain_takes_its_share_of_the_momentum() {
    let (builder, stone) = builder(0.004, 8);
    let mut builder = builder.with_gravity(DVec3::ZERO);
    builder
        .add_body(block("ram", stone, DVec3::splat(0.1), DVec3::ZERO, 1.0).with_velocity(DVec3::X))
        .unwrap();
    builder.add_joint(Joint::prismatic("rail", ["world", "ram"], DVec3::ZERO, DVec3::X)).unwrap();
    builder.add_grains(Grains::listed("loose", stone, vec![Grain::new(DVec3::X * 0.123, 0.05)])).unwrap();
    let mut world = builder.build().unwrap();
    run(&mut world, 0.1);
    let mass: f64 = world.states().map(|it| it.mass()).sum();
    assert!(world.states().all(|it| (it.velocity().x * mass - 1.0).abs() < 1e-3));
    assert!(world.max_overlap() < 1e-3);
}

#[test]
fn bodies_arrive_and_joints_break_as_without_short_steps() {
    let (mut builder, stone) = builder(0.004, 4);
    builder
        .add_body(block("load", stone, DVec3::splat(0.1), DVec3::ZERO, 1.0).arriving(0.1).until(0.4))
        .unwrap();
    let pull = Motor::position(Signal::table(vec![[0.2, 0.0], [0.3, 0.1]]));
    let hook = Joint::prismatic("hook", ["world", "load"], DVec3::ZERO, DVec3::Z).with_motor(pull);
    builder.add_joint(hook.with_breaking_force(2.0 * G)).unwrap();
    let mut world = builder.build().unwrap();
    run(&mut world, 0.2);
    assert!(world.states().next().unwrap().position().length() < 1e-9 && world.take_warnings().is_empty());
    run(&mut world, 0.3);
    assert!(matches!(world.take_warnings()[..], [Warning::JointBroke { .. }]));
    assert!((world.states().next().unwrap().velocity().z + 0.1 * G).abs() < 1e-6);
    run(&mut world, 0.5);
    assert_eq!(world.body_count(), 0);
}

#[test]
fn threads_change_no_bit() {
    let hashes = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut world = ringing(0.004, 4);
            run(&mut world, 0.2);
            world.state_hash()
        })
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_count_out_of_range_is_refused() {
    for substeps in [0, 1001] {
        assert_eq!(builder(0.004, substeps).0.build().unwrap_err().key(), "substeps");
    }
}
