//! What an [`Engine`](super::Engine) is given, and what it gives back. Units are SI, and vectors are in the world frame
//! unless a comment says otherwise.

use conestep_collision::{Periodicity, Shape};
use conestep_math::glam::DMat3;
use conestep_math::{DQuat, DVec3};

/// A free body, by its centre of mass.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub id: u64,
    pub group: u32,
    pub center: DVec3,
    /// Of the ball about the centre that holds it.
    pub radius: f64,
    pub rotation: DQuat,
    pub velocity: DVec3,
    pub spin: DVec3,
    pub mass: f64,
    /// The mean of its moments of inertia.
    pub moment: f64,
}

/// The shape and the spread of mass that a group's bodies share, each at its own scale. All is in the body's frame.
#[derive(Clone, Debug)]
pub struct Template {
    pub shape: Shape,
    /// The centres of the mass and of the volume.
    pub center: DVec3,
    pub centroid: DVec3,
    /// Of the ball about `center` that holds the shape, and the diameter of the ball of equal volume.
    pub radius: f64,
    pub size: f64,
    /// The turn from the principal axes, and the principal moments over the mass if they differ.
    pub axes: DQuat,
    pub gyration: Option<DVec3>,
    /// Its thickness over its size, up to 1.
    pub thinness: f64,
}

/// What one contact does to one body in a step.
#[derive(Clone, Copy, Debug)]
pub struct BodyPush {
    pub group: u32,
    /// The body's, if it is free.
    pub rotation: DQuat,
    /// From its origin to the contact, and the unit normal that points out of it there.
    pub lever: DVec3,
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
    pub material: usize,
    /// Its place among the forms, unless it has plain balls.
    pub form: Option<usize>,
    /// The velocity of a fixed body's surface.
    pub conveyor: DVec3,
    /// A direction in the body's frame, and the friction along it over that across it.
    pub anisotropy: Option<(DVec3, f64)>,
    pub is_grain: bool,
    pub is_tracked: bool,
    /// Whether it is tracked, and the host is also told of each contact on it, to share them out among its merged links.
    pub is_merged: bool,
    /// Whether the host keeps its state, because joints hold it.
    pub is_held: bool,
    /// Whether it may press with any force, or else whether it is free and yields where it is pinched.
    pub is_machine: bool,
    pub is_loose: bool,
    /// Whether a load acts on it, or a joint holds it.
    pub is_forced: bool,
    pub is_intangible: bool,
    /// The groups of the same or a higher number that it passes through, and then its marks, which are from 2³¹ on; all
    /// rising. Two groups with a mark in common pass through each other too.
    pub passes: Vec<u32>,
}

/// What two touching materials do to each other. Friction against rolling and spinning is a length, cohesion a force.
#[derive(Clone, Copy, Debug)]
pub struct Law {
    pub friction: f64,
    pub kinetic_friction: f64,
    pub restitution: f64,
    pub tangential_restitution: f64,
    /// Whether its impacts are blows.
    pub is_struck: bool,
    /// The lesser of the length and of the coefficient times the reduced radius counts.
    pub rolling_friction: f64,
    pub rolling_coefficient: f64,
    pub spinning_friction: f64,
    pub cohesion: f64,
    /// The pulls of a dry bond and of a liquid bridge for a unit reduced radius, and the gap at which the bridge breaks.
    pub adhesion: f64,
    pub capillarity: f64,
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
    pub group: u32,
    /// From the body's origin to the surface's.
    pub lever: DVec3,
    /// The body's rotation, and the travel of its origin in the step.
    pub rotation: DQuat,
    pub travel: DVec3,
}

/// A fluid. Its level is a height against gravity, which only balls may meet.
#[derive(Clone, Copy, Debug)]
pub struct Fluid {
    pub density: f64,
    pub viscosity: f64,
    pub drag_coefficient: f64,
    pub level: Option<f64>,
    pub velocity: DVec3,
}

/// All that no step changes.
#[derive(Clone, Debug)]
pub struct Setup {
    pub step: f64,
    pub gravity: DVec3,
    pub periodicity: Periodicity,
    /// The least radius that a body will have, a typical mass, and a point near the bodies. They set the units.
    pub least_radius: f64,
    pub typical_mass: f64,
    pub near: DVec3,
    pub forms: Vec<Template>,
    pub groups: Vec<Group>,
    /// For each pair of materials, row by row.
    pub laws: Vec<Law>,
    pub fluid: Option<Fluid>,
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
    /// Overlap under this share is left alone. Of the rest `undone_share` is undone, up to `most_undone` plus `lag_share`
    /// of what turning leaves. That is a length, or a share if the solve is positional.
    pub dead_band: f64,
    pub undone_share: f64,
    pub most_undone: f64,
    pub lag_share: f64,
    /// Overlap is deep beyond the share `shallow`, plus the lesser of a length and another share.
    pub shallow: f64,
    pub deep_length: f64,
    pub deep_share: f64,
}

/// Where rigid bodies yield to a pinch. Pairs are for a whole body and for a dented one.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub stresses: [f64; 2],
    pub least_forces: [f64; 2],
    /// No limit is under the body's mass times this.
    pub acceleration: f64,
    /// The stresses raise no limit above this force.
    pub ceiling: f64,
    pub at_fixed: bool,
}

/// Sums and maxima over a solve's bodies and contacts. The step's own `Readings` says what each is.
#[derive(Clone, Copy, Debug)]
pub struct Readings {
    pub mass: f64,
    pub heaviest: f64,
    pub fastest: f64,
    pub gained_travel: f64,
    pub kinetic_energy: f64,
    pub inertial_force: DVec3,
    pub scaled_force: DVec3,
    pub wall_force: f64,
    pub log_stress: f64,
    pub pinch_force: f64,
    pub added_energy: f64,
    pub closing: f64,
    /// Of the contacts that are pressed, pinched, yielding and strong.
    pub counts: [u64; 4],
}

/// A body that joints hold, with the motion that it would have without them and without contacts.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub body: Body,
    /// Less than the body's while masses are scaled, kg.
    pub own_mass: f64,
    /// Its velocity and angular velocity before the forces acted.
    pub before: [DVec3; 2],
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
    pub contacts: usize,
    /// The deepest overlap, as a share of the smaller diameter, and whether any calls for a positional solve.
    pub deepest: f64,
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
    pub loaded: usize,
    /// The contacts' impulse and angular impulse on each body of each mechanism, in their order.
    pub impulses: Vec<[DVec3; 2]>,
}

/// A contact that carried load.
#[derive(Clone, Copy, Debug)]
pub struct Contact {
    /// The bodies' ids. A wall's is its group.
    pub bodies: [u64; 2],
    pub point: DVec3,
    pub normal: DVec3,
    /// On the second.
    pub impulse: DVec3,
    /// From each centre of mass, or from a wall body's origin.
    pub levers: [DVec3; 2],
    /// The surface and its feature, if the first is a wall.
    pub wall: Option<[u32; 2]>,
}
