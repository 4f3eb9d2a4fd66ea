//! A world that is saved and restored goes on as if nothing had happened.

use conestep_multibody::{
    Body, Checkpoint, CheckpointError, DQuat, DVec3, Grains, Joint, Material, Motor, Pose, Region, Shape,
    Signal, Sink, Team, Warning, World, WorldBuilder,
};

const Z: DVec3 = DVec3::Z;

/// Something of everything that changes with time, in a bin: fed balls and cubes, a sink that sends them back, a
/// driven wall, bodies that come and go, a paddle with a motor, and joints that close late and break.
fn busy(substeps: u32) -> WorldBuilder {
    let mut builder = WorldBuilder::new(0.004).with_substeps(substeps);
    let stuff = Material::new("stuff", 2500.0, 0.4).with_rolling_friction(0.0005).with_restitution(0.2);
    let stuff = builder.add_material(stuff).unwrap();
    let body = |name: &str, shape: Shape, at: DVec3| {
        Body::new(name, stuff).with_shape(shape).with_pose(Pose::new(at, DQuat::IDENTITY)).tracked()
    };
    let (ball, cuboid) =
        (|radius| Shape::sphere(radius).unwrap(), |x, y, z| Shape::cuboid(DVec3::new(x, y, z)).unwrap());
    let signals = |vector: DVec3| vector.to_array().map(Signal::from);
    for body in [
        body("bin", Shape::bin(DVec3::new(0.2, 0.2, 1.0)).unwrap(), DVec3::ZERO).fixed(),
        body("plough", cuboid(0.02, 0.1, 0.05), DVec3::new(-0.08, 0.0, 0.03))
            .driven(signals(0.05 * DVec3::X), signals(DVec3::ZERO))
            .arriving(0.02),
        body("paddle", cuboid(0.06, 0.01, 0.03), DVec3::new(0.03, 0.0, 0.02)),
        body("guest", ball(0.02), DVec3::new(0.05, 0.05, 0.3)).arriving(0.05).until(0.25),
        body("hook", ball(0.01), DVec3::new(-0.05, 0.05, 0.5)),
        body("load", ball(0.03), DVec3::new(-0.05, 0.05, 0.45)),
    ] {
        builder.add_body(body).unwrap();
    }
    let hook = DVec3::new(-0.05, 0.05, 0.5);
    for joint in [
        Joint::revolute("shaft", ["world", "paddle"], DVec3::new(0.03, 0.0, 0.02), Z)
            .with_motor(Motor::speed(3.0)),
        Joint::fixed("peg", ["world", "hook"], hook),
        Joint::spherical("thread", ["hook", "load"], hook, Z).with_breaking_force(5.0).closing_at(0.1),
    ] {
        builder.add_joint(joint).unwrap();
    }
    let spout = |x: f64| Region::cylinder(DVec3::new(x, -0.03, 0.09), 0.04, 0.03);
    let balls = Grains::scattered("balls", stuff, 120, [0.006, 0.008], spout(0.04));
    builder.add_grains(balls.with_rate(600.0).with_velocity(-Z)).unwrap();
    let cubes = Grains::scattered("cubes", stuff, 12, [0.009, 0.01], spout(-0.02));
    builder.add_grains(cubes.with_shape(cuboid(1.0, 1.0, 1.0))).unwrap();
    let drain = Region::aligned_box(DVec3::new(0.06, -0.1, 0.0), DVec3::new(0.1, -0.02, 0.02));
    builder.add_sink(Sink::new("drain", drain).recirculating()).unwrap();
    builder
}

fn bytes_of(world: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.save(b"mine", &mut bytes).unwrap();
    bytes
}

fn saved(world: &World) -> Checkpoint {
    Checkpoint::from_bytes(bytes_of(world)).unwrap()
}

/// Steps on to so many steps, with a change of the motor on the way, and tells all that can be read at the end.
fn story(world: &mut World, steps: u64) -> String {
    let shaft = world.joint("shaft").unwrap();
    while world.steps() < steps {
        if world.steps() == 20 {
            world.set_motor(shaft, Motor::speed(-5.0).with_max_effort(0.5)).unwrap();
        }
        world.step().unwrap();
    }
    let bodies = ["bin", "plough", "paddle", "guest"].map(|name| world.body(name).unwrap());
    let joints: Vec<_> = world.joints().map(|joint| joint.0).collect();
    let of_joints: Vec<_> =
        joints.iter().map(|&id| (world.joint_state(id), world.take_joint_reaction(id))).collect();
    let of_bodies = bodies.map(|id| (world.state(id), world.take_contact_wrench(id)));
    format!("{} {:?} {of_joints:?} {of_bodies:?}", world.state_hash(), world.removed().collect::<Vec<_>>())
}

/// Saves a world from `build` at several steps, and goes on from each in a new world and in a used one.
fn goes_on_alike(build: impl Fn() -> World) {
    let (mut whole, mut checkpoints) = (build(), Vec::new());
    for steps in [0, 1, 19, 27, 45, 70] {
        while whole.steps() < steps {
            if whole.steps() == 20 {
                whole
                    .set_motor(whole.joint("shaft").unwrap(), Motor::speed(-5.0).with_max_effort(0.5))
                    .unwrap();
            }
            whole.step().unwrap();
        }
        checkpoints.push(saved(&whole));
    }
    let wanted = story(&mut build(), 80);
    assert_eq!(story(&mut whole, 80), wanted, "saving must change nothing");
    assert!(whole.removed().all(|sink| sink.1 > 0.0));
    assert!(whole.joint_state(whole.joint("thread").unwrap()).unwrap().is_broken());
    for (number, checkpoint) in checkpoints.iter().enumerate() {
        let mut new = (number % 2 == 1).then(&build);
        let world = new.as_mut().unwrap_or(&mut whole);
        world.restore(checkpoint).unwrap();
        assert_eq!((world.time(), checkpoint.note()), (checkpoint.time(), &b"mine"[..]));
        assert!(world.take_warnings().is_empty());
        assert_eq!(story(world, 80), wanted, "from step {}", checkpoint.steps());
    }
}

#[test]
fn a_busy_world_goes_on_to_the_same_bits() {
    goes_on_alike(|| busy(1).build().unwrap());
}

#[test]
fn so_does_one_with_short_steps() {
    goes_on_alike(|| busy(3).build().unwrap());
}

fn on_ranks<T: Send>(ranks: usize, substeps: u32, work: impl Fn(World) -> T + Sync) -> T {
    let outcomes = Team::run_on_threads(ranks, |team| busy(substeps).build_across(&team).unwrap().map(&work));
    outcomes.unwrap().swap_remove(0).unwrap()
}

#[test]
fn so_does_one_on_as_many_ranks() {
    for (ranks, substeps) in [(2, 1), (3, 3)] {
        let wanted = on_ranks(ranks, substeps, |mut world| story(&mut world, 80));
        for steps in [0, 27, 45] {
            let checkpoint = on_ranks(ranks, substeps, |mut world| {
                (0..steps.min(20)).for_each(|_| _ = world.step().unwrap());
                if steps > 20 {
                    world
                        .set_motor(world.joint("shaft").unwrap(), Motor::speed(-5.0).with_max_effort(0.5))
                        .unwrap();
                }
                (20..steps).for_each(|_| _ = world.step().unwrap());
                saved(&world)
            });
            let (warnings, told) = on_ranks(ranks, substeps, |mut world| {
                world.step().unwrap();
                world.restore(&checkpoint).unwrap();
                (world.take_warnings(), story(&mut world, 80))
            });
            assert_eq!((warnings, told), (Vec::new(), wanted.clone()), "from step {steps} on {ranks} ranks");
        }
    }
}

#[test]
fn another_number_of_ranks_takes_the_whole_state_and_says_so() {
    let state = |world: &World| {
        let mut contacts: Vec<String> = world.contacts().map(|contact| format!("{contact:?}")).collect();
        contacts.sort();
        (world.state_hash(), world.joint_state(world.joint("shaft").unwrap()), contacts)
    };
    let mut handed: Option<(Checkpoint, _)> = None;
    for ranks in [3, 1, 4, 2] {
        handed = Some(on_ranks(ranks, 1, |mut world| {
            world.record_contacts(true);
            if let Some((checkpoint, before)) = &handed {
                world.restore(checkpoint).unwrap();
                assert!(matches!(world.take_warnings()[..], [Warning::RestoredCold { .. }]));
                assert_eq!(&state(&world), before);
            }
            let end = world.steps() + 25;
            story(&mut world, end);
            assert!(world.contacts().len() > 0);
            (saved(&world), state(&world))
        }));
    }
}

#[cfg(feature = "gpu")]
fn on(gpu: &conestep_multibody::Gpu) -> World {
    let mut world = busy(1).build().unwrap();
    world.use_gpu(gpu).unwrap();
    assert!(world.gpu().is_some());
    world
}

#[cfg(feature = "gpu")]
#[test]
fn so_does_one_on_a_gpu() {
    let Some(gpu) = conestep_multibody::Gpu::for_tests() else { return };
    goes_on_alike(|| on(&gpu));
}

#[cfg(feature = "gpu")]
#[test]
fn the_state_passes_whole_between_backends_with_a_warning() {
    let Some(gpu) = conestep_multibody::Gpu::for_tests() else { return };
    let (mut on_gpu, mut on_cpu) = (on(&gpu), busy(1).build().unwrap());
    for _ in 0..25 {
        on_gpu.step().unwrap();
    }
    on_cpu.restore(&saved(&on_gpu)).unwrap();
    assert!(matches!(&on_cpu.take_warnings()[..], [conestep_multibody::Warning::RestoredCold { .. }]));
    assert_eq!(story(&mut on_cpu, 25), story(&mut on_gpu, 25));

    story(&mut on_cpu, 30);
    on_gpu.restore(&saved(&on_cpu)).unwrap();
    assert!(on_gpu.gpu().is_some() && on_gpu.take_warnings().len() == 1);
    assert!(
        on_gpu
            .states()
            .zip(on_cpu.states())
            .all(|(a, b)| a.position().distance(b.position()) < 1e-6 * a.radius())
    );
    assert!(on_gpu.step().unwrap().converged());
}

#[test]
fn the_recorded_contacts_come_back() {
    let (mut first, mut second) = (busy(1).build().unwrap(), busy(1).build().unwrap());
    first.record_contacts(true);
    story(&mut first, 40);
    second.restore(&saved(&first)).unwrap();
    assert!(first.contacts().len() > 0 && second.contacts().eq(first.contacts()));
}

#[test]
fn damage_and_later_formats_are_told_apart() {
    let bytes = bytes_of(&busy(1).build().unwrap());
    for place in (0..bytes.len()).step_by(37) {
        let mut altered = bytes.clone();
        altered[place] ^= 0x10;
        for damaged in [altered, bytes[..place].to_vec()] {
            assert!(matches!(Checkpoint::from_bytes(damaged), Err(CheckpointError::Damaged(_))));
        }
    }
    let mut later = bytes;
    later[20] = 3;
    assert!(matches!(Checkpoint::from_bytes(sealed(later)), Err(CheckpointError::TooNew(3))));
}

/// With the checksum that fits the rest.
fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len() - 4);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

#[test]
fn a_checkpoint_that_is_refused_changes_nothing() {
    let mut world = busy(1).build().unwrap();
    story(&mut world, 10);
    let (hash, bytes) = (world.state_hash(), bytes_of(&world));
    let mut other = busy(1);
    other.add_sink(Sink::new("more", Region::cylinder(Z, 0.1, 0.1))).unwrap();
    let error = world.restore(&saved(&other.build().unwrap())).unwrap_err().to_string();
    assert!(error.contains("it has 2 sinks, and this world 1"), "{error}");
    let error = world.restore(&saved(&busy(2).build().unwrap())).unwrap_err().to_string();
    assert!(error.contains("2 substeps"), "{error}");
    for length in (bytes.len() / 4..bytes.len() - 8).step_by(211) {
        let cut = Checkpoint::from_bytes(sealed(bytes[..length].to_vec())).unwrap();
        assert!(matches!(world.restore(&cut), Err(CheckpointError::Damaged(_))), "{length}");
    }
    assert_eq!((world.steps(), world.state_hash()), (10, hash));
}

/// The figures that a small world is built from.
#[derive(Clone, Copy)]
struct Recipe {
    friction: f64,
    density: f64,
    seed: u64,
    period: f64,
    wall: DVec3,
    wall_at: DVec3,
    wall_from: f64,
    ball_radius: f64,
    ball_mass: f64,
    ball_at: DVec3,
    /// From the ball's centre.
    anchor: DVec3,
    count: u64,
    radii: [f64; 2],
    grain: DVec3,
}

const RECIPE: Recipe = Recipe {
    friction: 0.4,
    density: 2500.0,
    seed: 1,
    period: 1.0,
    wall: DVec3::new(0.5, 0.5, 0.1),
    wall_at: DVec3::new(0.0, 0.0, -0.05),
    wall_from: 0.0,
    ball_radius: 0.03,
    ball_mass: 1.0,
    ball_at: DVec3::new(0.2, 0.0, 0.3),
    anchor: DVec3::new(0.1, 0.0, 0.0),
    count: 20,
    radii: [0.009, 0.011],
    grain: DVec3::new(1.0, 1.0, 1.5),
};

impl Recipe {
    fn builder(self) -> WorldBuilder {
        let mut builder = WorldBuilder::new(0.004).with_seed(self.seed).with_periodic(1, -0.5, self.period);
        let stuff = builder.add_material(Material::new("stuff", self.density, self.friction)).unwrap();
        let body = |name, shape, at| {
            Body::new(name, stuff).with_shape(shape).with_pose(Pose::new(at, DQuat::IDENTITY))
        };
        let wall = body("wall", Shape::cuboid(self.wall).unwrap(), self.wall_at);
        builder.add_body(wall.fixed().arriving(self.wall_from)).unwrap();
        let ball = body("ball", Shape::sphere(self.ball_radius).unwrap(), self.ball_at);
        builder.add_body(ball.with_mass(self.ball_mass)).unwrap();
        let post = body("post", Shape::sphere(0.01).unwrap(), self.ball_at + 0.1 * Z);
        builder.add_body(post.with_mass(1.0)).unwrap();
        builder.add_joint(Joint::revolute("hinge", ["post", "ball"], self.ball_at + self.anchor, Z)).unwrap();
        let region = Region::aligned_box(DVec3::ZERO, DVec3::splat(0.1));
        let grains = Grains::scattered("chips", stuff, self.count, self.radii, region);
        builder.add_grains(grains.with_shape(Shape::cuboid(self.grain).unwrap())).unwrap();
        builder
    }

    fn after(self, steps: u64) -> World {
        let mut world = self.builder().build().unwrap();
        (0..steps).for_each(|_| _ = world.step().unwrap());
        world
    }
}

#[test]
fn a_world_with_other_parts_refuses_the_state_and_names_the_difference() {
    let checkpoint = saved(&RECIPE.after(5));
    for (recipe, difference) in [
        (Recipe { radii: [0.009, 0.012], ..RECIPE }, "`chips` differs in its radius"),
        (Recipe { grain: DVec3::new(1.0, 1.5, 1.0), ..RECIPE }, "`chips` differs in its shape"),
        (Recipe { density: 2501.0, ..RECIPE }, "density, which is 2500 kg/m³ there and 2501 kg/m³ here"),
        (Recipe { count: 21, ..RECIPE }, "`chips` differs in its number of grains"),
        (Recipe { wall: DVec3::new(0.5, 0.6, 0.1), ..RECIPE }, "`wall` differs in its shape"),
        (Recipe { wall_at: -0.06 * Z, ..RECIPE }, "`wall` differs in its position"),
        (Recipe { wall_from: 1.0, ..RECIPE }, "`wall` differs in its `from`"),
        (Recipe { ball_radius: 0.031, ..RECIPE }, "`ball` differs in its radius"),
        (Recipe { ball_mass: 1.001, ..RECIPE }, "`ball` differs in its mass"),
        (Recipe { anchor: 0.11 * DVec3::X, ..RECIPE }, "the joint `hinge` differs in its anchor"),
        (Recipe { period: 2.0, ..RECIPE }, "the periodic axis y differs"),
    ] {
        let mut world = recipe.after(2);
        let before = bytes_of(&world);
        let error = world.restore(&checkpoint).unwrap_err();
        assert!(
            matches!(&error, CheckpointError::OtherWorld(cause) if cause.contains(difference)),
            "{error}"
        );
        assert!(bytes_of(&world) == before, "{difference}");
    }
}

#[test]
fn a_study_may_change_coefficients_and_first_places() {
    let settled = RECIPE.after(5);
    let study =
        Recipe { friction: 0.1, seed: 2, ball_at: DVec3::new(-0.3, 0.1, 0.7), wall_from: 0.01, ..RECIPE };
    let mut world = study.builder().with_gravity(-Z).build().unwrap();
    world.restore(&saved(&settled)).unwrap();
    assert_eq!(world.state_hash(), settled.state_hash());
}
