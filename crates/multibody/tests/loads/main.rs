//! Machines that pinch and press, against theory: on one CPU, on two ranks and on a GPU alike.

mod cuts;
mod elastic;
#[path = "../common/everywhere.rs"]
mod everywhere;
mod heavy;
mod machines;
mod pinches;

use conestep_multibody::{
    Body, BodyId, DQuat, DVec3, Grains, Material, MaterialId, Pose, Region, Shape, Signal, StepReport, World,
    WorldBuilder,
};

const G: f64 = 9.81;
const X: DVec3 = DVec3::X;
const Y: DVec3 = DVec3::Y;
const Z: DVec3 = DVec3::Z;

/// A builder with a rigid material for the machine, and another for what it works on.
#[derive(Clone)]
struct Setup {
    builder: WorldBuilder,
    steel: MaterialId,
    stuff: MaterialId,
}

impl Setup {
    /// The stuff has a density of 2,500 kg/m³ and a friction of 0.4 before `law` has seen it.
    fn new(mut builder: WorldBuilder, law: impl FnOnce(Material) -> Material) -> Self {
        let steel = builder.add_material(Material::new("steel", 7800.0, 1.0).with_restitution(1.0)).unwrap();
        let stuff = builder.add_material(law(Material::new("stuff", 2500.0, 0.4))).unwrap();
        Self { builder, steel, stuff }
    }

    fn rigid(step: f64) -> Self {
        Self::new(WorldBuilder::new(step), |material| material)
    }

    /// Adds a tracked body of steel.
    fn add(&mut self, name: &str, shape: Shape, at: DVec3, finish: impl FnOnce(Body) -> Body) -> BodyId {
        self.builder.add_body(finish(body(name, self.steel, shape, at))).unwrap()
    }

    /// Balls of about 10 mm, packed into an open bin of this size.
    fn bed(&mut self, size: DVec3, finish: impl FnOnce(Body) -> Body) -> BodyId {
        let region =
            Region::aligned_box(size * DVec3::new(-0.5, -0.5, 0.0), size * DVec3::new(0.5, 0.5, 1.0));
        let grains = Grains::scattered(
            "grains",
            self.stuff,
            conestep_multibody::Amount::fill(),
            [0.0045, 0.0055],
            region,
        );
        self.builder.add_grains(grains.with_packing(0.52)).unwrap();
        self.add("bin", Shape::bin(size.with_z(1.0)).unwrap(), DVec3::ZERO, finish)
    }

    fn build(&self) -> World {
        self.builder.clone().build().unwrap()
    }

    /// Checks the world on each backend, and gives the outcomes.
    fn everywhere<T: Send>(&self, check: impl Fn(World) -> T + Sync) -> Vec<T> {
        everywhere::check(&self.builder, check)
    }
}

fn body(name: &str, material: MaterialId, shape: Shape, at: DVec3) -> Body {
    Body::new(name, material).with_shape(shape).with_pose(Pose::new(at, DQuat::IDENTITY)).tracked()
}

fn ball(radius: f64) -> Shape {
    Shape::sphere(radius).unwrap()
}

fn cuboid(x: f64, y: f64, z: f64) -> Shape {
    Shape::cuboid(DVec3::new(x, y, z)).unwrap()
}

/// Drives a body at a steady velocity and angular velocity.
fn driven(velocity: DVec3, spin: DVec3) -> impl FnOnce(Body) -> Body {
    move |body| body.driven(velocity.to_array().map(Signal::from), spin.to_array().map(Signal::from))
}

/// Every step must converge.
#[track_caller]
fn run(world: &mut World, steps: u32) -> Vec<StepReport> {
    let reports: Vec<_> = (0..steps).map(|_| world.step().unwrap()).collect();
    assert_eq!(reports.iter().find(|report| !report.converged()).map(|report| format!("{report:?}")), None);
    reports
}

/// The mean force on a body over some more steps, N.
#[track_caller]
fn force_over(world: &mut World, id: BodyId, steps: u32) -> DVec3 {
    world.take_contact_wrench(id);
    run(world, steps);
    world.take_contact_wrench(id).unwrap().force()
}

fn weight(world: &World) -> f64 {
    G * world.states().map(|state| state.mass()).sum::<f64>()
}

fn warnings(world: &mut World) -> String {
    world.take_warnings().iter().map(|warning| format!("{warning}\n")).collect()
}

#[track_caller]
fn assert_near(got: f64, wanted: f64, share: f64) {
    assert!((got - wanted).abs() <= share * wanted.abs(), "got {got}, wanted {wanted} within {share:e}");
}
