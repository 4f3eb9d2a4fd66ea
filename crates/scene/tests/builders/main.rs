//! The ready-made machines against theory, from scene files.

mod forklift;
mod refusals;
mod tools;
mod vehicle;

use conestep_multibody::{BodyState, JointReaction, JointState, World};
use conestep_scene::{SceneError, SceneSource};

const G: f64 = 9.81;

/// One assembly, `it`, on level ground. Each setting is one of its keys, or a whole override after a `/`.
fn load(kind: &str, settings: &[&str]) -> Result<World, SceneError> {
    let text = format!(
        r#"
        simulation = {{ step = 0.005, duration = 20 }}
        materials.m = {{ density = 1000, friction = 0.8 }}
        bodies = [{{ name = "ground", material = "m", fixed = true, shape = {{ type = "plane" }} }}]
        assemblies = [{{ name = "it", type = "{kind}", material = "m" }}]
        "#
    );
    let assignment = |it: &&str| it.strip_prefix('/').map_or(format!("assemblies.it.{it}"), str::to_owned);
    let source = settings
        .iter()
        .map(assignment)
        .fold(SceneSource::from_text("test", text), SceneSource::with_override);
    Ok(source.load()?.into_world())
}

fn run_until(world: &mut World, time: f64) {
    while world.time() < time - 0.5 * world.step_size() {
        world.step().unwrap();
    }
}

fn run(kind: &str, settings: &[&str], time: f64) -> World {
    let mut world = load(kind, settings).unwrap();
    run_until(&mut world, time);
    world
}

#[track_caller]
fn body(world: &World, name: &str) -> BodyState {
    world.state(world.body(name).expect(name)).unwrap()
}

#[track_caller]
fn joint(world: &World, name: &str) -> JointState {
    world.joint_state(world.joint(name).expect(name)).unwrap()
}

/// The means of what these joints exert from now until the time.
fn reactions<const N: usize>(world: &mut World, names: [&str; N], time: f64) -> [JointReaction; N] {
    let take = |world: &mut World| {
        names.map(|name| world.take_joint_reaction(world.joint(name).expect(name)).unwrap())
    };
    take(world);
    run_until(world, time);
    take(world)
}

fn mass(world: &World) -> f64 {
    world.states().map(|state| state.mass()).sum()
}

#[track_caller]
fn assert_near(got: f64, expected: f64, share: f64) {
    assert!((got - expected).abs() <= share * expected.abs(), "{got} is not within {share} of {expected}");
}
