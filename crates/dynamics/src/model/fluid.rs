//! A still or steadily flowing fluid, which buoys and drags the free bodies.
//!
//! Drag is that of the ball of equal volume, times the share of the volume that is under the level. It
//! is taken at the velocity that ends the step, and so is stable however strong it is. Buoyancy is taken
//! where the step starts, which keeps the energy of a bobbing body, unless the step is too long to follow
//! the bobbing. It is then taken where the step ends, and the body settles at its waterline.

use std::f64::consts::PI;

use conestep_collision::Sphere;
use conestep_collision::template::Template;
use conestep_math::check::{Fault, LIMIT, bounded, not_negative, require};
use conestep_math::{DQuat, DVec3, sphere_volume};

/// A step follows a body's bobbing while the square of its length times the angular frequency is under this.
const RESOLVED: f64 = 0.25;
/// A body's rocking is stiffer than its bobbing by at most about this factor.
const ROCKING: f64 = 3.0;

/// A fluid that buoys and drags the free bodies and grains. They do not move it, or shelter one another.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Fluid {
    density: f64,
    viscosity: f64,
    drag_coefficient: f64,
    level: Option<f64>,
    velocity: DVec3,
}

/// A free body at the start of a step, after its loads and before gravity have acted.
#[derive(Clone, Copy)]
pub(crate) struct FluidBody<'a> {
    /// `None` for a plain ball.
    pub(crate) template: Option<&'a Template>,
    /// About the centre of mass.
    pub(crate) sphere: Sphere,
    /// From the body's own frame to the world's.
    pub(crate) rotation: DQuat,
    pub(crate) velocity: DVec3,
    pub(crate) angular_velocity: DVec3,
    pub(crate) mass: f64,
    /// The moment of inertia of a plain ball, kg·m².
    pub(crate) moment: f64,
}

impl Fluid {
    /// A fluid of this density, kg/m³, that is still, fills all space, and has no drag.
    pub fn new(density: f64) -> Self {
        Self { density, viscosity: 0.0, drag_coefficient: 0.0, level: None, velocity: DVec3::ZERO }
    }

    /// Sets the dynamic viscosity μ, Pa·s, which gives Stokes's drag: 6π μ r u on a ball.
    pub fn with_viscosity(self, viscosity: f64) -> Self {
        Self { viscosity, ..self }
    }

    /// Sets the coefficient C of quadratic drag: ½ ρ C π r² u² on a ball. A fast ball has about 0.44.
    pub fn with_drag_coefficient(self, drag_coefficient: f64) -> Self {
        Self { drag_coefficient, ..self }
    }

    /// Gives the fluid a flat surface at this height above the origin, m. Height is measured against
    /// gravity, or along z without it.
    pub fn with_level(self, level: f64) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Sets the velocity with which all of the fluid flows, m/s.
    pub fn with_velocity(self, velocity: DVec3) -> Self {
        Self { velocity, ..self }
    }

    #[cfg(feature = "gpu")]
    pub(crate) fn on_device(&self) -> conestep_gpu::engine::Fluid {
        let &Self { density, viscosity, drag_coefficient, level, velocity } = self;
        conestep_gpu::engine::Fluid { density, viscosity, drag_coefficient, level, velocity }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Fault> {
        not_negative("density", self.density)?;
        not_negative("viscosity", self.viscosity)?;
        not_negative("drag_coefficient", self.drag_coefficient)?;
        let level = self.level.unwrap_or(0.0);
        require(level.abs() <= LIMIT, "level", || {
            format!("is {level:?}, must be finite and at most {LIMIT:e}")
        })?;
        bounded("velocity", self.velocity)
    }

    /// The fluid's impulse on a body in one step, N·s, and its angular impulse about the centre of mass.
    pub(crate) fn act(&self, body: FluidBody<'_>, gravity: DVec3, step: f64) -> [DVec3; 2] {
        let up = (-gravity).normalize_or(DVec3::Z);
        let depth = self.level.map_or(f64::INFINITY, |level| level - up.dot(body.sphere.center()));
        let scale = body.template.map_or(1.0, |template| body.sphere.radius() / template.radius);
        let radius = body.template.map_or(body.sphere.radius(), |template| 0.5 * template.size * scale);
        let lift = -gravity * (self.density * sphere_volume(radius) * step);
        let immersion = Immersion { fluid: self, body, up, scale, radius, lift, kick: gravity * step, step };

        let thickness = body.template.map_or(2.0 * radius, |template| template.thickness() * scale);
        // A ball's waterplane is at most 1.5 times its volume over its thickness, and few shapes' are more.
        let bobbing = 1.5 * lift.length() * step / (thickness * body.mass);
        let rocking = body.template.map_or(0.0, |template| ROCKING * bobbing * template.nimbleness());
        let is_resolved = self.level.is_none() || bobbing.max(rocking / ROCKING) <= RESOLVED;
        let (share, lever) = if is_resolved { immersion.at(depth) } else { immersion.at_the_end(depth) };
        if share == 0.0 {
            return [DVec3::ZERO; 2];
        }
        let rocking = if is_resolved || share == 1.0 { 0.0 } else { rocking };
        // A body whose mass is off the centre of its volume swings as a pendulum, even under the level.
        let swinging = body.template.map_or(0.0, |template| {
            let moment = body.mass * template.gyration.min_element() * scale;
            share * lift.length() * step * template.center.distance(template.centroid) / moment
        });
        let rocking = if swinging > RESOLVED || rocking > 0.0 { rocking + swinging } else { 0.0 };
        [immersion.impulse(share), immersion.angular_impulse(share, lever, rocking)]
    }
}

/// One body in one step.
struct Immersion<'a> {
    fluid: &'a Fluid,
    body: FluidBody<'a>,
    up: DVec3,
    scale: f64,
    /// Of the ball of equal volume, m.
    radius: f64,
    /// The impulse of buoyancy on the whole volume, N·s.
    lift: DVec3,
    /// What gravity adds to the velocity, m/s.
    kick: DVec3,
    step: f64,
}

impl Immersion<'_> {
    /// The share of the volume that is under the level when the centre of mass is this deep, and the
    /// lever from that centre to the share's.
    fn at(&self, depth: f64) -> (f64, DVec3) {
        let FluidBody { template, sphere, rotation, .. } = self.body;
        let height = (depth / sphere.radius()).clamp(-1.0, 1.0);
        let Some(template) = template.filter(|_| height.abs() < 1.0) else {
            let lever = template.map_or(DVec3::ZERO, |template| {
                rotation * (template.centroid - template.center) * self.scale
            });
            return (0.25 * (1.0 + height) * (1.0 + height) * (2.0 - height), lever);
        };
        let up = rotation.conjugate() * self.up;
        let level = up.dot(template.center) + depth / self.scale;
        let (volume, center) = template.shape.volume_below(up, level).expect("a template's shape is a solid");
        ((volume / template.volume).min(1.0), rotation * (center - template.center) * self.scale)
    }

    /// The same where the step ends, which depends on the share itself. Regula falsi finds it, in the
    /// Illinois form.
    fn at_the_end(&self, depth: f64) -> (f64, DVec3) {
        const MAX_ITERATIONS: usize = 60;
        const PRECISION: f64 = 1e-9;
        let ending = |share: f64| {
            let velocity = self.body.velocity + self.kick + self.impulse(share) / self.body.mass;
            self.at(depth - self.step * self.up.dot(velocity))
        };
        let [mut older, mut newer] = [0.0, 1.0].map(|share| (share, ending(share).0 - share));
        for _ in 0..MAX_ITERATIONS {
            if older.1 == 0.0 {
                newer = older;
            }
            if newer.1.abs() <= PRECISION * newer.0 {
                break;
            }
            let share = newer.0 + (older.0 - newer.0) * newer.1 / (newer.1 - older.1);
            let next = (share, ending(share).0 - share);
            older = if (next.1 > 0.0) == (newer.1 > 0.0) { (older.0, 0.5 * older.1) } else { newer };
            newer = next;
        }
        (newer.0, ending(newer.0).1)
    }

    /// Of buoyancy and drag, N·s.
    fn impulse(&self, share: f64) -> DVec3 {
        let (fluid, mass, radius) = (self.fluid, self.body.mass, self.radius);
        let exposure = share * self.step * PI * radius / mass;
        let linear = exposure * 6.0 * fluid.viscosity;
        let quadratic = exposure * 0.5 * fluid.density * fluid.drag_coefficient * radius;
        let before = self.body.velocity - fluid.velocity;
        let unbraked = before + self.kick + self.lift * (share / mass);
        let mut drag = -unbraked * lost_share(linear, quadratic * unbraked.length());
        // A body that lies on the bottom must not be dragged for the fall that its contacts prevent. So
        // the drag along gravity is no more than the first velocity gives. In a steady fall the two agree.
        let at_first = -(linear + quadratic * before.length()) * before.dot(self.up);
        let along = drag.dot(self.up);
        drag += self.up * (along.max(at_first.min(0.0)).min(at_first.max(0.0)) - along);
        self.lift * share + drag * mass
    }

    /// `rocking` is the square of the step times the angular frequency of rocking, if the step is too
    /// long to follow that, and otherwise zero.
    fn angular_impulse(&self, share: f64, lever: DVec3, rocking: f64) -> DVec3 {
        let (FluidBody { template, rotation, angular_velocity, mass, .. }, fluid) = (self.body, self.fluid);
        let square = self.radius * self.radius;
        let (axes, moments) = template
            .map_or((DQuat::IDENTITY, DVec3::splat(self.body.moment)), |template| {
                (rotation * template.axes, template.gyration * (mass * self.scale * self.scale))
            });
        let before = axes.conjugate() * angular_velocity;
        let mut spin = before + axes.conjugate() * lever.cross(self.lift * share) / moments;
        // Turning about the vertical meets no buoyancy. The rest is damped, with no torque about the vertical.
        let up = axes.conjugate() * self.up;
        let tilting = spin - up * (up.dot(moments * spin) / up.dot(moments * up));
        spin -= tilting * (rocking / (1.0 + rocking));

        let exposure = share * self.step * square * self.radius;
        let linear = exposure * 8.0 * PI * fluid.viscosity;
        let quadratic = exposure * 0.5 * fluid.density * fluid.drag_coefficient * square * spin.length();
        spin *= moments.map(|moment| 1.0 - lost_share(linear / moment, quadratic / moment));
        axes * (moments * (spin - before))
    }
}

/// What drag takes of a speed in a step: 1 - k, where k (1 + linear + quadratic · k) = 1.
fn lost_share(linear: f64, quadratic: f64) -> f64 {
    let kept = 2.0 / (1.0 + linear + ((1.0 + linear) * (1.0 + linear) + 4.0 * quadratic).sqrt());
    kept * (linear + quadratic * kept)
}
