//! Short ways to build a mechanism, and to watch it by its parts' names.

use conestep_multibody::{BodyState, JointReaction, JointState, Load, Material, MaterialId, World};

use super::*;

pub(crate) struct Rig {
    pub(crate) builder: WorldBuilder,
    pub(crate) material: MaterialId,
    /// Each free body's moments about its own axes, kg·m².
    moments: Vec<(String, DVec3)>,
}

impl Rig {
    pub(crate) fn new(step: f64) -> Self {
        Self::with(WorldBuilder::new(step), 0.0)
    }

    pub(crate) fn weightless(step: f64) -> Self {
        Self::with(WorldBuilder::new(step).with_gravity(O), 0.0)
    }

    /// Its one material has no friction.
    pub(crate) fn with(mut builder: WorldBuilder, restitution: f64) -> Self {
        let material = Material::new("steel", 7800.0, 0.0).with_restitution(restitution);
        Self { material: builder.add_material(material).unwrap(), builder, moments: Vec::new() }
    }

    pub(crate) fn add(&mut self, name: &str, shape: Shape, finish: impl FnOnce(Body) -> Body) -> &mut Self {
        self.builder.add_body(finish(Body::new(name, self.material).with_shape(shape))).unwrap();
        self
    }

    /// A ball of 0.1 m in radius, whose moment is 0.004 m² times its mass.
    pub(crate) fn ball(
        &mut self,
        name: &str,
        mass: f64,
        at: DVec3,
        finish: impl FnOnce(Body) -> Body,
    ) -> &mut Self {
        self.moments.push((name.into(), DVec3::splat(0.004 * mass)));
        let pose = Pose::new(at, DQuat::IDENTITY);
        self.add(name, Shape::sphere(0.1).unwrap(), |body| finish(body.with_mass(mass).with_pose(pose)))
    }

    /// A box that touches nothing.
    pub(crate) fn block(
        &mut self,
        name: &str,
        (mass, size): (f64, DVec3),
        pose: Pose,
        finish: impl FnOnce(Body) -> Body,
    ) -> &mut Self {
        self.moments.push((name.into(), mass / 12.0 * (size.length_squared() - size * size)));
        self.add(name, Shape::cuboid(size).unwrap(), |it| {
            finish(it.with_mass(mass).with_pose(pose).intangible())
        })
    }

    /// Such a box between two points, a tenth as thick as it is long.
    pub(crate) fn bar(&mut self, name: &str, mass: f64, [from, to]: [DVec3; 2]) -> &mut Self {
        let pose = Pose::new(0.5 * (from + to), DQuat::from_rotation_arc(X, (to - from).normalize()));
        self.block(name, (mass, from.distance(to) * DVec3::new(1.0, 0.1, 0.1)), pose, plain)
    }

    pub(crate) fn join(&mut self, joint: Joint) -> &mut Self {
        self.builder.add_joint(joint).unwrap();
        self
    }

    pub(crate) fn spring(&mut self, spring: Spring) -> &mut Self {
        self.builder.add_spring(spring).unwrap();
        self
    }

    pub(crate) fn load(&mut self, name: &str, force: DVec3, torque: DVec3) -> &mut Self {
        let load = Load::new(self.builder.body(name).unwrap());
        self.builder.add_load(load.with_force(steady(force)).with_torque(steady(torque))).unwrap();
        self
    }

    pub(crate) fn start(&mut self) -> Run {
        let world = std::mem::replace(&mut self.builder, WorldBuilder::new(1.0)).build().unwrap();
        Run { world, moments: self.moments.clone(), widest_gap: 0.0, may_struggle: false }
    }

    pub(crate) fn run(&mut self, duration: f64) -> Run {
        let mut run = self.start();
        run.until(duration);
        run
    }
}

pub(crate) struct Run {
    pub(crate) world: World,
    moments: Vec<(String, DVec3)>,
    /// Of any joint so far, m.
    pub(crate) widest_gap: f64,
    /// Whether a step may end unconverged.
    pub(crate) may_struggle: bool,
}

impl Run {
    pub(crate) fn until(&mut self, time: f64) {
        self.watch(time, |_| 0.0);
    }

    /// Steps on until a time. Returns the least and the greatest of a quantity, which is read after each step.
    pub(crate) fn watch(&mut self, time: f64, mut quantity: impl FnMut(&mut Self) -> f64) -> [f64; 2] {
        let mut range = [f64::INFINITY, f64::NEG_INFINITY];
        while self.world.time() < time - 0.5 * self.world.step_size() {
            let report = self.world.step().unwrap();
            assert!(report.converged() || self.may_struggle, "at {} s: {report:?}", self.world.time());
            self.widest_gap = self.widest_gap.max(report.max_joint_gap());
            let value = quantity(self);
            assert!(value.is_finite());
            range = [range[0].min(value), range[1].max(value)];
        }
        range
    }

    /// The same, for its greatest size.
    pub(crate) fn worst(&mut self, time: f64, quantity: impl FnMut(&mut Self) -> f64) -> f64 {
        let [least, greatest] = self.watch(time, quantity);
        greatest.max(-least).abs()
    }

    /// The same, for the mean time from one of its rises through zero to the next.
    pub(crate) fn period(&mut self, time: f64, quantity: impl Fn(&Self) -> f64) -> f64 {
        let (mut rises, mut last) = (Vec::new(), quantity(self));
        self.watch(time, |run| {
            let now = quantity(run);
            if last < 0.0 && now >= 0.0 {
                rises.push(run.world.time() - run.world.step_size() * now / (now - last));
            }
            std::mem::replace(&mut last, now)
        });
        (rises[rises.len() - 1] - rises[0]) / (rises.len() - 1) as f64
    }

    pub(crate) fn body(&self, name: &str) -> BodyState {
        self.world.state(self.world.body(name).unwrap()).unwrap()
    }

    pub(crate) fn joint(&self, name: &str) -> JointState {
        self.world.joint_state(self.world.joint(name).unwrap()).unwrap()
    }

    /// The mean since the last call.
    pub(crate) fn reaction(&mut self, name: &str) -> JointReaction {
        self.world.take_joint_reaction(self.world.joint(name).unwrap()).unwrap()
    }

    /// In the middle of the last step, J.
    pub(crate) fn energy(&self) -> f64 {
        let middle = |body: &BodyState| body.position() - 0.5 * self.world.step_size() * body.velocity();
        let work: f64 = self.world.states().map(|it| it.mass() * self.world.gravity().dot(middle(&it))).sum();
        self.world.kinetic_energy() - work
    }

    pub(crate) fn momentum(&self) -> DVec3 {
        self.world.states().map(|body| body.mass() * body.velocity()).sum()
    }

    /// About the origin.
    pub(crate) fn angular_momentum(&self) -> DVec3 {
        let of = |(name, moments): &(String, DVec3)| {
            let body = self.body(name);
            body.rotation() * (*moments * (body.rotation().conjugate() * body.angular_velocity()))
                + body.mass() * body.position().cross(body.velocity())
        };
        self.moments.iter().map(of).sum()
    }
}
