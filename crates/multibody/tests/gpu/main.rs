//! The GPU's backend against theory, and against the CPU's. Without an adapter each test says that it is skipped.

mod beds;
mod joints;
mod laws;
mod moving;
mod shapes;

use conestep_multibody::{
    Body, BodyId, BodyState, DQuat, DVec3, Gpu, Grains, Material, MaterialId, Method, Pose, Region, Shape,
    SolverSettings, Warning, World, WorldBuilder,
};

const G: f64 = 9.81;
const X: DVec3 = DVec3::X;
const Y: DVec3 = DVec3::Y;
const Z: DVec3 = DVec3::Z;

/// A builder with one material, of density 2,500 kg/m³.
#[derive(Clone)]
struct Setup {
    builder: WorldBuilder,
    material: MaterialId,
}

impl Setup {
    fn new(step: f64) -> Self {
        Self::with(WorldBuilder::new(step), |material| material)
    }

    /// The material has a friction of 0.4 before `law` has seen it.
    fn with(mut builder: WorldBuilder, law: impl FnOnce(Material) -> Material) -> Self {
        Self { material: builder.add_material(law(Material::new("stuff", 2500.0, 0.4))).unwrap(), builder }
    }

    fn add(&mut self, name: &str, shape: Shape, at: DVec3, finish: impl FnOnce(Body) -> Body) -> BodyId {
        let body = Body::new(name, self.material).with_shape(shape).with_pose(Pose::new(at, DQuat::IDENTITY));
        self.builder.add_body(finish(body.tracked())).unwrap()
    }

    fn floor(&mut self) -> BodyId {
        self.add("floor", Shape::plane(), DVec3::ZERO, Body::fixed)
    }

    fn ball(&mut self, name: &str, radius: f64, at: DVec3, velocity: DVec3) -> BodyId {
        self.add(name, Shape::sphere(radius).unwrap(), at, |body| body.with_velocity(velocity))
    }

    /// Grains of about 20 mm × `scale`, loose in a bin five diameters wide. Returns the bin.
    fn pile(&mut self, count: u64, scale: f64) -> BodyId {
        let region = Region::aligned_box(
            DVec3::new(-0.05, -0.05, 0.0) * scale,
            DVec3::new(0.05, 0.05, count as f64 / 800.0) * scale,
        );
        let grains =
            Grains::scattered("grains", self.material, count, [0.009 * scale, 0.011 * scale], region);
        self.builder.add_grains(grains).unwrap();
        self.add("bin", Shape::bin(DVec3::new(0.1, 0.1, 1.0) * scale).unwrap(), DVec3::ZERO, Body::fixed)
    }

    fn on_cpu(&self) -> World {
        self.builder.clone().build().unwrap()
    }

    fn on(&self, gpu: &Gpu) -> World {
        moved_to(gpu, self.on_cpu())
    }

    /// Runs the world on both, and returns the GPU's. Each body must end alike: its centre and its surface within
    /// `share` of its radius, and its velocities within as much in a step.
    #[track_caller]
    fn agrees(&self, gpu: &Gpu, steps: u32, share: f64) -> World {
        let (mut on_cpu, mut on_gpu) = (self.on_cpu(), self.on(gpu));
        run(&mut on_cpu, steps);
        run(&mut on_gpu, steps);
        assert_alike(&on_cpu, &on_gpu, share);
        on_gpu
    }
}

fn moved_to(gpu: &Gpu, mut world: World) -> World {
    world.use_gpu(gpu).unwrap();
    assert!(world.gpu().is_some(), "{:?}", world.take_warnings());
    world
}

#[track_caller]
fn run(world: &mut World, steps: u32) {
    for _ in 0..steps {
        assert!(world.step().unwrap().converged(), "at {} s", world.time());
    }
}

#[track_caller]
fn assert_alike(a: &World, b: &World, share: f64) {
    assert_eq!(a.body_count(), b.body_count());
    for (first, second) in a.states().zip(b.states()) {
        let errors = [
            a.periodicity().offset(first.position(), second.position()).length() / first.radius(),
            (first.rotation() * second.rotation().conjugate()).xyz().length() * 2.0,
            first.velocity().distance(second.velocity()) * a.step_size() / first.radius(),
            first.angular_velocity().distance(second.angular_velocity()) * a.step_size(),
        ];
        assert_eq!((first.id(), first.mass(), first.radius()), (second.id(), second.mass(), second.radius()));
        assert!(errors.iter().all(|&error| error <= share), "{errors:?}\n{first:?}\n{second:?}");
    }
}

fn state(world: &World, id: BodyId) -> BodyState {
    world.state(id).unwrap()
}

#[track_caller]
fn assert_near(got: f64, wanted: f64, share: f64) {
    assert!((got - wanted).abs() <= share * wanted.abs(), "got {got}, wanted {wanted} within {share:e}");
}
