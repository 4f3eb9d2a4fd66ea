//! Joints, assemblies, robots and stages, from scene files.

mod assemblies;
mod controllers;
mod joints;
mod links;
mod stages;
mod urdf;

use std::fs;
use std::path::Path;

use conestep_multibody::{BodyState, DVec3, Team, World};
use conestep_scene::{Scene, SceneError, SceneSource};

/// Two lines, so that a scene's own begin at the third.
const HEAD: &str =
    "simulation = { step = 0.002, duration = 0.2 }\nmaterials.m = { density = 1000, friction = 0.6 }\n";

fn load(text: &str, overrides: &[&str]) -> Result<Scene, SceneError> {
    let source = SceneSource::from_text("test", format!("{HEAD}{text}"));
    overrides.iter().copied().fold(source, SceneSource::with_override).load()
}

/// Loads the scene from a file in this folder.
fn load_in(folder: &Path, text: &str, overrides: &[&str]) -> Result<Scene, SceneError> {
    fs::write(folder.join("scene.toml"), format!("{HEAD}{text}")).unwrap();
    let source = SceneSource::from_file(folder.join("scene.toml"))?;
    overrides.iter().copied().fold(source, SceneSource::with_override).load()
}

/// Makes one check on the CPU, on two ranks and on a GPU. The scene's files are in the folder.
fn on_each_backend(folder: &Path, text: &str, check: impl Fn(&dyn Fn(&[&str], &(dyn Fn(Scene) + Sync)))) {
    let source = |overrides: &[&str]| {
        let source = SceneSource::from_text("test", format!("{HEAD}{text}")).with_folder(folder);
        overrides.iter().copied().fold(source, SceneSource::with_override)
    };
    check(&|overrides, work| work(source(overrides).load().unwrap()));
    check(&|overrides, work| {
        let source = source(overrides);
        Team::run_on_threads(2, |team| source.load_across(&team).unwrap().map(work)).unwrap();
    });
    #[cfg(feature = "gpu")]
    if let Some(gpu) = conestep_multibody::Gpu::for_tests() {
        check(&|overrides, work| {
            let mut scene = source(overrides).load().unwrap();
            scene.use_gpu(&gpu).unwrap();
            assert!(scene.world().gpu().is_some());
            work(scene);
        });
    }
}

/// The number of the first line of a loaded text that holds the words.
fn line_of(text: &str, words: &str) -> usize {
    HEAD.lines().chain(text.lines()).position(|line| line.contains(words)).unwrap() + 1
}

#[track_caller]
fn state(world: &World, name: &str) -> BodyState {
    world.states().find(|state| world.group_name(state.group()) == Some(name)).expect(name)
}

fn to_the_end(scene: Scene) -> World {
    let steps = scene.steps();
    let mut world = scene.into_world();
    for _ in 0..steps {
        world.step().unwrap();
    }
    world
}

/// The first coordinate of the joint with this name.
#[track_caller]
fn position(world: &World, joint: &str) -> f64 {
    world.joint_state(world.joint(joint).expect(joint)).unwrap().position()
}

#[track_caller]
fn assert_near(got: f64, expected: f64, share: f64) {
    assert!((got - expected).abs() <= share * expected.abs(), "{got} is not within {share} of {expected}");
}

#[track_caller]
fn assert_at(got: DVec3, expected: [f64; 3]) {
    assert!(got.distance(expected.into()) < 1e-9, "{got} is not {expected:?}");
}

/// There is one warning for each of these phrases, and no other.
#[track_caller]
fn assert_warnings(scene: &Scene, phrases: &[&str]) {
    let facts = scene.facts();
    let warnings = facts.warnings();
    let is_given = |phrase: &&str| warnings.iter().any(|warning| warning.contains(phrase));
    assert!(warnings.len() == phrases.len() && phrases.iter().all(is_given), "{warnings:#?}");
}
