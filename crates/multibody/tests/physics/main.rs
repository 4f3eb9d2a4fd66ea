//! Physics against theory, through the library.

mod balls;
mod beds;
mod carried;
mod flows;
mod fluids;
mod laws;
mod refusals;
mod shapes;
mod stacks;
mod walls;

use conestep_multibody::{
    Body, BodyId, BodyState, DQuat, DVec3, Material, MaterialId, Pose, Shape, World, WorldBuilder,
};

const G: f64 = 9.81;

/// A builder with one material, of density 2,500 kg/m³.
struct Setup {
    builder: WorldBuilder,
    material: MaterialId,
}

impl Setup {
    fn new(step: f64, friction: f64) -> Self {
        Self::with(WorldBuilder::new(step), friction)
    }

    fn weightless(step: f64, friction: f64) -> Self {
        Self::with(WorldBuilder::new(step).with_gravity(DVec3::ZERO), friction)
    }

    fn with(mut builder: WorldBuilder, friction: f64) -> Self {
        let material = builder.add_material(Material::new("glass", 2500.0, friction)).unwrap();
        Self { builder, material }
    }

    fn add(&mut self, name: &str, shape: Shape, finish: impl FnOnce(Body) -> Body) -> BodyId {
        self.builder.add_body(finish(Body::new(name, self.material).with_shape(shape).tracked())).unwrap()
    }

    fn floor(&mut self) -> BodyId {
        self.add("floor", Shape::plane(), Body::fixed)
    }

    fn ball(&mut self, name: &str, radius: f64, position: DVec3, velocity: DVec3) -> BodyId {
        self.add(name, Shape::sphere(radius).unwrap(), |body| {
            body.with_pose(at(position)).with_velocity(velocity)
        })
    }

    fn run(self, duration: f64) -> World {
        let mut world = self.builder.build().unwrap();
        run_until(&mut world, duration);
        world
    }
}

fn made_of(builder: WorldBuilder, friction: f64, law: impl FnOnce(Material) -> Material) -> Setup {
    let mut builder = builder;
    let material = builder.add_material(law(Material::new("stuff", 2500.0, friction))).unwrap();
    Setup { builder, material }
}

fn at(position: DVec3) -> Pose {
    Pose::new(position, DQuat::IDENTITY)
}

/// A level square of unwelded triangles, 0.05 m apart, from the origin on.
fn tiled_floor(cells: u32) -> Shape {
    let corners = |cell: u32| {
        [(0, 0), (1, 0), (1, 1), (0, 1)]
            .map(|(x, y)| DVec3::new(f64::from(cell % cells + x), f64::from(cell / cells + y), 0.0) * 0.05)
    };
    let halves = |cell: u32| [[0, 1, 2], [0, 3, 2]].map(|half| half.map(|corner| 4 * cell + corner));
    Shape::mesh((0..cells * cells).flat_map(corners).collect(), (0..cells * cells).flat_map(halves).collect())
        .unwrap()
}

fn run_until(world: &mut World, time: f64) {
    while world.time() < time - 0.5 * world.step_size() {
        world.step().unwrap();
    }
}

fn state(world: &World, id: BodyId) -> BodyState {
    world.state(id).unwrap()
}

#[track_caller]
fn assert_near(got: f64, wanted: f64, share: f64) {
    assert!((got - wanted).abs() <= share * wanted.abs(), "got {got}, wanted {wanted} within {share:e}");
}
