//! Beds as they are specified, and measurements of them.

#![allow(clippy::print_stdout, reason = "the manual quotes what some of them measure")]

mod dense;
mod enclosures;
#[path = "../common/everywhere.rs"]
mod everywhere;
mod lattices;
mod limits;
mod probes;
mod regions;
mod shaped;
mod sizes;

use conestep_collision::{Collider, Placed, Sphere};
use conestep_multibody::{
    Amount, Body, BodyState, DQuat, DVec3, Grains, Material, MaterialId, ModelError, Pose, Region, Shape,
    Sizes, World, WorldBuilder,
};

const DENSITY: f64 = 2500.0;

/// Adds a material, lets `describe` add the rest, and builds.
fn try_build(
    mut builder: WorldBuilder,
    describe: impl FnOnce(&mut WorldBuilder, MaterialId) -> Result<(), ModelError>,
) -> Result<World, ModelError> {
    let material = builder.add_material(Material::new("stone", DENSITY, 0.5))?;
    describe(&mut builder, material)?;
    builder.build()
}

fn world_of(builder: WorldBuilder, grains: impl FnOnce(MaterialId) -> Grains) -> Result<World, ModelError> {
    try_build(builder, |builder, material| builder.add_grains(grains(material)))
}

fn plain() -> WorldBuilder {
    WorldBuilder::new(0.001)
}

/// Space that repeats from 0 to `edge` along the first few axes.
fn periodic(axes: usize, edge: f64) -> WorldBuilder {
    (0..axes).fold(plain(), |builder, axis| builder.with_periodic(axis, 0.0, edge))
}

fn cube(edge: f64) -> Region {
    Region::aligned_box(DVec3::ZERO, DVec3::splat(edge))
}

fn at(position: DVec3) -> Pose {
    Pose::new(position, DQuat::IDENTITY)
}

fn as_mesh(triangles: &[[DVec3; 3]]) -> Shape {
    Shape::mesh(
        triangles.concat(),
        (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect(),
    )
    .unwrap()
}

fn unscaled() -> Sizes {
    Sizes::scales(1.0, 1.0)
}

fn total(world: &World, of: impl Fn(&BodyState) -> f64) -> f64 {
    world.states().map(|state| of(&state)).sum()
}

fn run_until(world: &mut World, time: f64) {
    while world.time() < time - 0.5 * world.step_size() {
        world.step().unwrap();
    }
}

fn placed<'a>(world: &'a World, state: &BodyState) -> Placed<'a> {
    match world.shape(state.group()) {
        Some(shape) => {
            Placed::new(shape, Pose::new(state.position(), state.rotation())).with_scale(state.scale())
        }
        None => Placed::sphere(Sphere::new(state.position(), state.radius())),
    }
}

/// Tries every pair of free bodies, with no broad phase, and then asks the world about the walls.
#[track_caller]
fn assert_apart(world: &World) {
    let (states, mut collider): (Vec<_>, _) = (world.states().collect(), Collider::new());
    for (index, a) in states.iter().enumerate() {
        for b in &states[..index] {
            let offset = world.periodicity().offset(a.center_of_mass(), b.center_of_mass());
            if offset.length() < a.radius() + b.radius() {
                let shift =
                    world.periodicity().offset(a.position(), b.position()) + a.position() - b.position();
                for touch in collider.between(&placed(world, a), &placed(world, b).shifted(shift), 0.0) {
                    assert!(touch.separation().gap() > -1e-9 * a.radius(), "{touch:?} of {a:?} and {b:?}");
                }
            }
        }
    }
    assert!(world.max_overlap() < 1e-9, "{}", world.max_overlap());
}

#[track_caller]
fn assert_near(got: f64, wanted: f64, share: f64) {
    assert!((got - wanted).abs() <= share * wanted.abs(), "got {got}, wanted {wanted} within {share:e}");
}
