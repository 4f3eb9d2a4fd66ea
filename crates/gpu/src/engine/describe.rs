//! What an [`Engine`](super::Engine) is given, and what it gives back. Units are SI, and vectors are in the world frame
//! unless a comment says otherwise.

use conestep_collision::{Periodicity, Shape};
use conestep_math::glam::DMat3;
use conestep_math::{DQuat, DVec3};

/// A free body, by its centre of mass.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    /// It never changes.
    pub id: u64,
    /// Its place among the groups.
    pub group: u32,
    /// Its centre of mass.
    pub center: DVec3,
    /// Of the ball about the centre that holds it.
    pub radius: f64,
    /// From its own frame to the world's.
    pub rotation: DQuat,
    /// Of its centre of mass.
    pub velocity: DVec3,
    /// Its angular velocity.
    pub spin: DVec3,
    /// Its mass.
    pub mass: f64,
    /// The mean of its moments of inertia.
    pub moment: f64,
}

/// The shape and the spread of mass that a group's bodies share, each at its own scale. All is in the body's frame.
#[derive(Clone, Debug)]
pub struct Template {
    /// The shape at scale one.
    pub shape: Shape,
    /// The centre of mass.
    pub center: DVec3,
    /// The centre of the volume.
    pub centroid: DVec3,
    /// Of the ball about `center` that holds the shape.
    pub radius: f64,
    /// The diameter of the ball of equal volume.
    pub size: f64,
    /// The turn from the principal axes.
    pub axes: DQuat,
    /// The principal moments over the mass, if they differ.
    pub gyration: Option<DVec3>,
    /// Its thickness over its size, up to 1.
    pub thinness: f64,
}

/// What one contact does to one body in a step.
#[derive(Clone, Copy, Debug)]
pub struct BodyPush {
    /// The body's group.
    pub group: u32,
    /// The body's, if it is free.
    pub rotation: DQuat,
    /// From its origin to the contact.
    pub lever: DVec3,
    /// The unit normal that points out of it there.
    pub outward: DVec3,
    /// The impulse, and the angular impulse about its origin.
    pub impulses: [DVec3; 2],
}

/// What the host learns as the bodies are moved.
#[derive(Clone, Debug)]
pub struct Moved {
    /// In a periodic box, along each axis.
    pub greatest_speeds: DVec3,
    /// Each tracked group, with its contacts' impulse in this step and their angular impulse about its origin.
    pub tracked: Vec<(u32, [DVec3; 2])>,
}

/// A named body, fixed or free, or a group of grains. The named bodies come first.
#[derive(Clone, Debug)]
pub struct Group {
    /// Its row in the table of laws.
    pub material: usize,
    /// Its place among the templates, unless it has plain balls.
    pub template: Option<usize>,
    /// The velocity of a fixed body's surface.
    pub conveyor: DVec3,
    /// A direction in the body's frame, and the friction along it over that across it.
    pub anisotropy: Option<(DVec3, f64)>,
    /// Whether it is a group of grains.
    pub is_grain: bool,
    /// Whether the impulses on it are summed.
    pub is_tracked: bool,
    /// Whether it is tracked, and the host is also told of each contact on it, to share them out among its merged links.
    pub is_merged: bool,
    /// Whether the host keeps its state, because joints hold it.
    pub is_held: bool,
    /// Whether it may press with any force.
    pub is_machine: bool,
    /// Whether it is free, and yields where it is pinched.
    pub is_loose: bool,
    /// Whether a load acts on it, or a joint holds it.
    pub is_forced: bool,
    /// Whether it collides with nothing.
    pub is_intangible: bool,
    /// The groups of the same or a higher number that it passes through, and then its marks, which are from 2³¹ on; all
    /// rising. Two groups with a mark in common pass through each other too.
    pub passes: Vec<u32>,
}

/// What two touching materials do to each other. Friction against rolling and spinning is a length, cohesion a force.
#[derive(Clone, Copy, Debug)]
pub struct Law {
    /// The coefficient of friction while a contact sticks.
    pub friction: f64,
    /// The coefficient while it slides.
    pub kinetic_friction: f64,
    /// The coefficient of restitution along the normal.
    pub restitution: f64,
    /// The coefficient across the normal.
    pub tangential_restitution: f64,
    /// Whether its impacts are blows.
    pub is_struck: bool,
    /// The greatest moment against rolling, over the normal force.
    pub rolling_friction: f64,
    /// Times the reduced radius, it gives that length too. The lesser counts.
    pub rolling_coefficient: f64,
    /// The greatest moment against spinning, over the normal force.
    pub spinning_friction: f64,
    /// The greatest pull, whatever the sizes.
    pub cohesion: f64,
    /// The pull of a dry bond for a unit reduced radius.
    pub adhesion: f64,
    /// The pull of a liquid bridge for a unit reduced radius.
    pub capillarity: f64,
    /// The gap at which the bridge breaks.
    pub rupture: f64,
    /// Hertz's 1/E* and Mindlin's 1/G*, which are zero if the contact is rigid.
    pub compliance: [f64; 2],
    /// One over each side's crushing strength, or zero.
    pub weakness: [f64; 2],
}

impl Law {
    pub(super) fn coheres(&self) -> bool {
        self.cohesion + self.adhesion + self.capillarity > 0.0
    }
}

/// What a surface belongs to.
#[derive(Clone, Copy, Debug)]
pub struct Owner {
    /// The body's group.
    pub group: u32,
    /// From the body's origin to the surface's.
    pub lever: DVec3,
    /// The body's rotation.
    pub rotation: DQuat,
    /// How far its origin moves in the step.
    pub travel: DVec3,
}

/// A fluid. Its level is a height against gravity, which only balls may meet.
#[derive(Clone, Copy, Debug)]
pub struct Fluid {
    /// In kg/m³.
    pub density: f64,
    /// The dynamic viscosity, Pa·s.
    pub viscosity: f64,
    /// Of the drag that grows as the square of the speed.
    pub drag_coefficient: f64,
    /// The height of its surface, unless it fills all space.
    pub level: Option<f64>,
    /// The same everywhere.
    pub velocity: DVec3,
}

/// All that no step changes.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The time step.
    pub step: f64,
    /// The acceleration of a free fall.
    pub gravity: DVec3,
    /// How space repeats.
    pub periodicity: Periodicity,
    /// The least radius that a body will have. It sets the device's unit of length.
    pub least_radius: f64,
    /// It sets the device's unit of mass.
    pub typical_mass: f64,
    /// A point near the bodies, from which the device counts positions.
    pub near: DVec3,
    /// The templates that the groups name.
    pub templates: Vec<Template>,
    /// The groups that the bodies name.
    pub groups: Vec<Group>,
    /// For each pair of materials, row by row.
    pub laws: Vec<Law>,
    /// What the bodies move in.
    pub fluid: Option<Fluid>,
    /// Whether friction follows the relaxed model, not Coulomb's law.
    pub is_relaxed: bool,
    /// The papers' ω and λ, if the method is their projected Gauss-Jacobi.
    pub jacobi: Option<[f64; 2]>,
    /// The scale of the stopping test; zero for none.
    pub tolerance: f64,
}

/// The settings of one solve. Shares are of the smaller diameter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    /// Whether it only moves overlapping bodies apart: from rest, with no friction, among walls that stand still.
    pub is_positional: bool,
    /// Every margin is at least this share of the radius.
    pub least_margin: f64,
    /// The speed that the solver's error is judged against.
    pub speed_scale: f64,
    /// Overlap under this share is left alone.
    pub dead_band: f64,
    /// The share of the rest that is undone.
    pub undone_share: f64,
    /// The most that is undone: a length, or a share if the solve is positional.
    pub most_undone: f64,
    /// That limit grows by this share of the overlap that turning leaves.
    pub lag_share: f64,
    /// Overlap is deep beyond this share, plus the lesser of the next two.
    pub shallow: f64,
    /// That allowance as a length.
    pub deep_length: f64,
    /// That allowance as a share.
    pub deep_share: f64,
}

/// Where rigid bodies yield to a pinch. Pairs are for a whole body and for a dented one.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The force over the size squared at which a body yields.
    pub stresses: [f64; 2],
    /// No limit is under this force.
    pub least_forces: [f64; 2],
    /// No limit is under the body's mass times this.
    pub acceleration: f64,
    /// The stresses raise no limit above this force.
    pub ceiling: f64,
    /// Whether fixed walls pinch too.
    pub at_fixed: bool,
}

/// Sums and maxima over a solve's bodies and contacts.
#[derive(Clone, Copy, Debug)]
pub struct Readings {
    /// The unscaled mass of all free bodies.
    pub mass: f64,
    /// The mass of the heaviest loose body.
    pub heaviest: f64,
    /// The greatest speed of a body as it came into the step, or of a wall where it touches one.
    pub fastest: f64,
    /// The most that the solve has added to a loose body's travel, in its radii.
    pub gained_travel: f64,
    /// Of the centres of mass.
    pub kinetic_energy: f64,
    /// The net force that speeds up the loose bodies' unscaled masses.
    pub inertial_force: DVec3,
    /// The net force that mass scaling takes up besides.
    pub scaled_force: DVec3,
    /// The sum of the normal forces on the walls.
    pub wall_force: f64,
    /// Over the pressed contacts, the sum of log₂ of the force over the size squared.
    pub log_stress: f64,
    /// The sum of the forces of the pinched contacts.
    pub pinch_force: f64,
    /// The work of contacts that push though they open.
    pub added_energy: f64,
    /// The most that a contact closes beyond its gap without yielding, as a share of its size.
    pub closing: f64,
    /// The numbers of contacts that are pressed (loaded, with a [limit](Limits)), pinched (at it), yielding in any way, and strong.
    pub counts: [u64; 4],
}

/// A body that joints hold, with the motion that it would have without them and without contacts.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    /// Its state.
    pub body: Body,
    /// Less than the body's while masses are scaled, kg.
    pub own_mass: f64,
    /// Its velocity and angular velocity before the forces acted.
    pub before: [DVec3; 2],
    /// The inverse of its inertia tensor.
    pub inverse_inertia: DMat3,
}

/// How some held bodies answer impulses on them, given their joints. Each body has six rows: its velocity and its
/// angular velocity, or its impulse and its angular impulse.
#[derive(Clone, Debug)]
pub struct Mechanism {
    /// By their places among the held bodies.
    pub bodies: Vec<usize>,
    /// Column by column.
    pub answers: Vec<f64>,
    /// Under no impulses.
    pub motions: Vec<f64>,
}

/// The contacts of a solve, before it.
#[derive(Clone, Debug, Default)]
pub struct Detected {
    /// Their number.
    pub contacts: usize,
    /// The deepest overlap, as a share of the smaller diameter.
    pub deepest: f64,
    /// Whether any overlap calls for a positional solve.
    pub is_deep: bool,
    /// Whether each held body has contacts.
    pub are_touched: Vec<bool>,
}

/// How a solve ended.
#[derive(Clone, Debug, Default)]
pub struct Solved {
    /// As a mean over the manifolds.
    pub sweeps: u32,
    /// On the scale of the tolerance.
    pub residual: f64,
    /// The number of contacts that carry load.
    pub loaded: usize,
    /// The contacts' impulse and angular impulse on each body of each mechanism, in their order.
    pub impulses: Vec<[DVec3; 2]>,
}

/// A contact that carried load.
#[derive(Clone, Copy, Debug)]
pub struct Contact {
    /// The bodies' ids. A wall's is its group.
    pub bodies: [u64; 2],
    /// Where they touch.
    pub point: DVec3,
    /// From the first body to the second.
    pub normal: DVec3,
    /// On the second.
    pub impulse: DVec3,
    /// From each centre of mass, or from a wall body's origin.
    pub levers: [DVec3; 2],
    /// The surface and its feature, if the first is a wall.
    pub wall: Option<[u32; 2]>,
}
