//! The stages of a time step, on bodies that stay on the device. `conestep-dynamics` drives them, and `World` is the way to
//! run a simulation. This module is for those who write a step of their own, and may change with any release.
//!
//! An [`Engine`] is made from a [`Setup`], and is given [bodies](Engine::insert) and [walls](Engine::set_walls).
//! A step is [`Engine::apply_forces`], [`Engine::detect`], [`Engine::strike`] if anything bounces, [`Engine::solve`] for as long as it [misses
//! contacts](Engine::misses_contacts), [`Engine::remember`], and [`Engine::integrate`]. Between them the host reads only counters.

mod bodies;
mod describe;
mod detect;
mod finish;
mod held;
mod impacts;
mod layout;
mod manifolds;
mod pick;
mod roster;
mod saving;
mod setup;
mod solve;
mod strain;
mod undo;
mod warm_start;

pub use describe::{
    Body, BodyPush, Contact, Detected, Fluid, Goal, Group, Held, Law, Limits, Mechanism, Moved, Owner,
    Readings, Setup, Solved, Template,
};
pub use impacts::Pushes;
pub(crate) use layout::LAYOUTS;
pub use roster::Snapshot;
pub use saving::Saved;
pub use warm_start::WarmStart;

use conestep_math::DVec3;

use crate::broad::BroadPhase;
use crate::device::{Bindings, Commands, Kernel};
use crate::narrow::NarrowPhase;
use crate::primitives::{SegmentedSum, Sort};
use crate::units::Units;
use crate::{Gpu, GpuError, Usage};
use impacts::Impacts;
use layout::{Buffers, Counters, Stage};
use manifolds::Manifolds;
use roster::Roster;
use undo::Mark;

/// The free bodies of one world, on a device.
#[derive(Debug)]
pub struct Engine {
    commands: Commands,
    buffers: Buffers,
    units: Units,
    /// What kernels are told, but for the range of each.
    stage: Stage,
    broad: BroadPhase,
    narrow: NarrowPhase,
    sort: Sort,
    sum: SegmentedSum,
    roster: Roster,
    manifolds: Manifolds,
    impacts: Impacts,
    /// With the groups as they are now.
    setup: Setup,
    mark: Option<Mark>,
    named_bodies: usize,
    /// The groups of the tracked bodies, rising.
    tracked: Vec<u32>,
    /// Whether any of those is [merged](Group::is_merged).
    has_merged: bool,
    /// The bounding radius of each held body.
    held_radii: Vec<(u32, f64)>,
    /// A point near the bodies.
    near: DVec3,
    /// The sum, over the steps since the last sort, of the greatest travel in radii.
    drift: f64,
    /// The sweeps that the last solve of each kind took: first, resumed and positional. They size the batches, and
    /// change no result.
    last_sweeps: [u32; 3],
}

impl Engine {
    /// The device.
    pub fn gpu(&self) -> &Gpu {
        self.commands.gpu()
    }

    /// Starts or stops timing the stages by the device's clock.
    pub fn time_stages(&mut self, times: bool) {
        self.commands.time_stages(times);
    }

    /// What was asked of the device since the last call.
    pub fn take_usage(&mut self) -> Usage {
        self.commands.take_usage()
    }

    fn has(&self, flag: u32) -> bool {
        self.stage.flags & flag != 0
    }

    fn set_flag(&mut self, flag: u32, is_set: bool) {
        self.stage.flags = if is_set { self.stage.flags | flag } else { self.stage.flags & !flag };
    }

    /// Runs a kernel with a thread for each slot.
    fn for_bodies(&mut self, kernel: Kernel) {
        self.for_each(kernel, self.stage.bodies);
    }

    /// Runs a kernel with a thread for each of `count` things.
    fn for_each(&mut self, kernel: Kernel, count: u32) {
        self.run(kernel, count, Stage { count, ..self.stage });
    }

    fn run(&mut self, kernel: Kernel, threads: u32, stage: Stage) {
        let buffers = &self.buffers;
        let bindings: [&dyn Bindings; 5] = [
            buffers,
            &self.narrow,
            // The graph is done with before the sweeps start.
            &("nodes", &buffers.earlier_motions),
            &("single_ends", &buffers.ends),
            &("motion_parts", &buffers.motions),
        ];
        self.commands.run(kernel, threads, &stage, &bindings);
    }

    /// Waits for the device, and returns the counters. They then start from zero again.
    fn count(&mut self) -> Result<Counters, GpuError> {
        let ticket = self.commands.request::<Counters>(&self.buffers.counters, 0..1);
        self.commands.clear::<Counters>(&self.buffers.counters, 0..1);
        self.commands.wait()?;
        Ok(self.commands.take(ticket)[0])
    }

    /// The same, for counters that may tell of a body whose motion is out of bounds.
    fn count_soundly(&mut self) -> Result<Counters, GpuError> {
        let counters = self.count()?;
        let Some(slot) = (counters.wild as usize).checked_sub(1) else { return Ok(counters) };
        let handle = self.commands.read::<u32>(&self.buffers.handles, slot..slot + 1)?[0];
        Err(GpuError::OutOfRange { id: self.roster.entry(handle).id })
    }
}

/// A number that shaders can compare with, as they need not keep infinities.
fn finite(number: f64) -> f32 {
    number.clamp(-1e18, 1e18) as f32
}
