//! The few figures of a solve that a step is judged and steered by. Units are SI.

use conestep_math::DVec3;
use serde::{Deserialize, Serialize};

/// Sums and maxima over all bodies and contacts, after a solve.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Readings {
    /// The own mass of all free bodies, and of the heaviest loose one.
    pub(crate) mass: f64,
    pub(crate) heaviest: f64,
    /// The greatest speed of a body as it came into the step, or of a wall where it touches one.
    pub(crate) fastest: f64,
    /// The most that the solve has added to a loose body's travel, in its radii.
    pub(crate) gained_travel: f64,
    /// Of the bodies' centres of mass.
    pub(crate) kinetic_energy: f64,
    /// The net force that speeds up the loose bodies' own masses, and that which mass scaling takes up besides.
    pub(crate) inertial_force: DVec3,
    pub(crate) scaled_force: DVec3,
    /// The sum of the normal forces on the walls.
    pub(crate) wall_force: f64,
    /// The loaded contacts that have the limit of a pinch, and the sum of log₂ of their forces over their sizes squared.
    pub(crate) pressed: u64,
    pub(crate) log_stress: f64,
    /// Those among them that yield, and the sum of their forces.
    pub(crate) pinched: u64,
    pub(crate) pinch_force: f64,
    /// All contacts that yield, by a strength too.
    pub(crate) yielding: u64,
    /// Only a thorough reading has these three: the work of contacts that push though they open, which no right answer
    /// has; the most that a contact closes beyond its gap without yielding, as a share of its size; and the number of contacts that carry
    /// a given force or more.
    pub(crate) added_energy: f64,
    pub(crate) closing: f64,
    pub(crate) strong: u64,
    pub(crate) applied: AppliedLoads,
}

/// What can press on loose bodies, besides their own weight and the whole force of a drive.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct AppliedLoads {
    /// Of the named free bodies that no motor ties to the ground.
    pub(crate) mass: f64,
    /// Their weight, and the loads, the springs and the motors that are set to an effort.
    pub(crate) steady: f64,
    /// The greatest efforts of the other motors that have one, and of brakes.
    pub(crate) limited: f64,
}

impl Readings {
    /// The readings of two parts of a world together. Only one of them knows the applied loads.
    pub(crate) fn merged(self, other: Self) -> Self {
        Self {
            mass: self.mass + other.mass,
            heaviest: self.heaviest.max(other.heaviest),
            fastest: self.fastest.max(other.fastest),
            gained_travel: self.gained_travel.max(other.gained_travel),
            kinetic_energy: self.kinetic_energy + other.kinetic_energy,
            inertial_force: self.inertial_force + other.inertial_force,
            scaled_force: self.scaled_force + other.scaled_force,
            wall_force: self.wall_force + other.wall_force,
            pressed: self.pressed + other.pressed,
            log_stress: self.log_stress + other.log_stress,
            pinched: self.pinched + other.pinched,
            pinch_force: self.pinch_force + other.pinch_force,
            yielding: self.yielding + other.yielding,
            added_energy: self.added_energy + other.added_energy,
            closing: self.closing.max(other.closing),
            strong: self.strong + other.strong,
            applied: AppliedLoads {
                mass: self.applied.mass + other.applied.mass,
                steady: self.applied.steady + other.applied.steady,
                limited: self.applied.limited + other.applied.limited,
            },
        }
    }
}
