//! Blows, bonds and contacts that turn, against theory: on one CPU, on two ranks and on a GPU alike.

mod blows;
mod bonds;
#[path = "../common/everywhere.rs"]
mod everywhere;
mod friction;
mod gas;
mod linked;
mod properties;
mod turning;

use std::f64::consts::PI;

use conestep_multibody::{
    Body, BodyId, BodyState, DQuat, DVec3, Joint, Material, MaterialId, Pose, Shape, Signal, World,
    WorldBuilder,
};

const G: f64 = 9.81;
const O: DVec3 = DVec3::ZERO;
const X: DVec3 = DVec3::X;
const Y: DVec3 = DVec3::Y;
const Z: DVec3 = DVec3::Z;

/// A builder with one material, of density 2,500 kg/m³.
struct Setup {
    builder: WorldBuilder,
    material: MaterialId,
    bodies: usize,
}

impl Setup {
    fn new(step: f64, gravity: DVec3, friction: f64, law: impl FnOnce(Material) -> Material) -> Self {
        let mut builder = WorldBuilder::new(step).with_gravity(gravity);
        let material = builder.add_material(law(Material::new("stuff", 2500.0, friction))).unwrap();
        Self { builder, material, bodies: 0 }
    }

    /// Smooth and weightless.
    fn bouncy(step: f64, restitution: f64) -> Self {
        Self::new(step, O, 0.0, |it| it.with_restitution(restitution))
    }

    /// Adds a tracked body, whose name is its number.
    fn add(&mut self, shape: Shape, position: DVec3, finish: impl FnOnce(Body) -> Body) -> BodyId {
        let body = Body::new(self.bodies.to_string(), self.material).with_shape(shape).tracked();
        self.bodies += 1;
        self.builder.add_body(finish(body.with_pose(Pose::new(position, DQuat::IDENTITY)))).unwrap()
    }

    fn floor(&mut self) -> BodyId {
        self.add(Shape::plane(), O, Body::fixed)
    }

    /// Of 10 mm in radius.
    fn ball(&mut self, mass: f64, position: DVec3, velocity: DVec3) -> BodyId {
        self.add(ball(0.01), position, |it| it.with_mass(mass).with_velocity(velocity))
    }

    fn join(&mut self, joint: Joint) {
        self.builder.add_joint(joint).unwrap();
    }

    /// Checks the world on each backend, after it has run for some time, s.
    fn after<T: Send>(&self, duration: f64, check: impl Fn(&mut World) -> T + Sync) -> Vec<T> {
        everywhere::check(&self.builder, |mut world| {
            run(&mut world, duration);
            check(&mut world)
        })
    }

    /// Where a body then is, on each backend.
    fn end_of(&self, id: BodyId, duration: f64) -> Vec<BodyState> {
        self.after(duration, |world| state(world, id))
    }
}

fn ball(radius: f64) -> Shape {
    Shape::sphere(radius).unwrap()
}

fn cuboid(x: f64, y: f64, z: f64) -> Shape {
    Shape::cuboid(DVec3::new(x, y, z)).unwrap()
}

fn turning(spin: DVec3) -> impl FnOnce(Body) -> Body {
    move |body| body.driven(Default::default(), spin.to_array().map(Signal::from))
}

/// For so long from now, s. Every step must converge.
#[track_caller]
fn run(world: &mut World, duration: f64) {
    for _ in 0..(duration / world.step_size()).round() as u32 {
        let report = world.step().unwrap();
        assert!(report.converged(), "{report:?}");
    }
}

fn state(world: &World, id: BodyId) -> BodyState {
    world.state(id).unwrap()
}

#[track_caller]
fn assert_near(got: f64, wanted: f64, share: f64) {
    assert!((got - wanted).abs() <= share * wanted.abs(), "got {got}, wanted {wanted} within {share:e}");
}

#[track_caller]
fn assert_at(got: DVec3, wanted: DVec3, distance: f64) {
    assert!(got.distance(wanted) <= distance, "got {got}, wanted {wanted} within {distance:e}");
}
