//! Pinched and heavily loaded bodies: limits, dents, scaled masses, and the readings that steer them.

use conestep_math::glam::Vec3;
use conestep_solver::tuning::SPREADINGS;

use super::layout::{FRESH_YIELD, Reading, Stage, flag};
use super::{Engine, Limits, Readings, finite};
use crate::GpuError;

/// Each thread reads about so many manifolds, but there are at most so many threads.
const MANIFOLDS_PER_READING: u32 = 64;
const MOST_READINGS: u32 = 1 << 14;
/// The readings are folded so many into one.
const FOLDED: u32 = 128;

impl Engine {
    /// Gives each contact that can yield its greatest force.
    pub fn limit(&mut self, limits: &Limits) {
        let (force, stress) = (self.units.force(), self.units.stress());
        self.stage.stresses = limits.stresses.map(|it| finite(it / stress));
        self.stage.least_forces = limits.least_forces.map(|it| finite(it / force));
        self.stage.acceleration = finite(limits.acceleration * self.units.mass / force);
        self.stage.ceiling = finite(limits.ceiling / force);
        self.set_flag(flag::FIXED_WALLS_PINCH, limits.at_fixed);
        self.commands.stage("packing");
        self.for_each(("manifolds/yielding", "limit"), self.manifolds.count());
    }

    /// Reads the last solve. A contact counts as `strong` from that force on.
    pub fn read(&mut self, strong: f64) -> Result<Readings, GpuError> {
        let (units, count) = (self.units, self.manifolds.count());
        let mut parts = count.max(self.stage.bodies).div_ceil(MANIFOLDS_PER_READING).clamp(1, MOST_READINGS);
        self.commands.stage("readings");
        self.commands.reserve::<Reading>(&mut self.buffers.readings, parts as usize);
        let stage = Stage { first: parts, count, factor: finite(strong / units.force()), ..self.stage };
        self.run(("manifolds/readings", "read_solve"), parts, stage);
        while parts > 1 {
            let first = parts.div_ceil(FOLDED);
            self.run(("manifolds/readings", "fold_readings"), first, Stage { first, count: parts, ..stage });
            parts = first;
        }
        let sum = self.commands.read::<Reading>(&self.buffers.readings, 0..1)?[0];
        let (force, energy) = (units.force(), units.force() * units.length);
        Ok(Readings {
            mass: f64::from(sum.mass) * units.mass,
            heaviest: f64::from(sum.heaviest) * units.mass,
            fastest: f64::from(sum.fastest) * units.speed(),
            gained_travel: sum.gained_travel.into(),
            kinetic_energy: f64::from(sum.kinetic_energy) * energy,
            inertial_force: Vec3::from(sum.inertial_force).as_dvec3() * force,
            scaled_force: Vec3::from(sum.scaled_force).as_dvec3() * force,
            wall_force: f64::from(sum.wall_force) * force,
            log_stress: f64::from(sum.log_stress) + f64::from(sum.pressed) * units.stress().log2(),
            pinch_force: f64::from(sum.pinch_force) * force,
            added_energy: f64::from(sum.added_energy) * energy,
            closing: sum.closing.into(),
            counts: [sum.pressed, sum.pinched, sum.yielding, sum.strong].map(u64::from),
        })
    }

    /// Finds each body's load in the last solve. It stays at least at the share `kept` of what it was.
    pub fn weigh(&mut self, kept: f32) {
        self.commands.stage("readings");
        for number in 0..=SPREADINGS {
            let stage = Stage { count: self.manifolds.count(), number, factor: kept, ..self.stage };
            self.run(("step/scaling", "offer_loads"), stage.count, stage);
            self.run(("step/scaling", "take_loads"), stage.bodies, stage);
        }
    }

    /// Gives each loose body the mass that this factor and its load call for, until the step ends. Grains get it only
    /// if this is `with_grains`.
    pub fn scale_masses(&mut self, factor: f64, with_grains: bool) {
        self.run(
            ("step/scaling", "scale_masses"),
            self.stage.bodies,
            Stage { factor: finite(factor), number: with_grains.into(), ..self.stage },
        );
    }

    /// Marks the bodies that yield in the last solve. Returns the ids of those that never did before.
    pub fn mark_yields(&mut self) -> Result<Vec<u64>, GpuError> {
        self.for_each(("manifolds/yielding", "offer_yields"), self.manifolds.count());
        self.for_bodies(("step/dents", "take_yields"));
        self.set_flag(flag::DENTED, true);
        Ok(self.flagged(FRESH_YIELD)?.iter().map(|it| self.roster.entry(it.handle).id).collect())
    }

    /// Whether some body has yielded and is still dented.
    pub fn has_dents(&self) -> bool {
        self.has(flag::DENTED)
    }

    /// Takes what the choice of a step's manifolds has measured.
    pub(super) fn take_dents(&mut self) -> Result<(), GpuError> {
        if self.has_dents() && !self.has(flag::POSITIONAL) {
            self.for_bodies(("step/dents", "take_dents"));
            let has_dents = self.count()?.dents != 0;
            self.set_flag(flag::DENTED, has_dents);
        }
        Ok(())
    }
}
