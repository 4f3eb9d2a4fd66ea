//! Adds bodies, keeps them sorted, and reads them all.

use conestep_solver::tuning::UNEVEN_MASS_RATIO;

use super::layout::{Buffers, Stage, Strain, Turning, flag};
use super::roster::motion_of;
use super::{Body, Engine, Snapshot};
use crate::GpuError;
use crate::body::{Margin, Motion, Place};
use crate::device::{Bindings, Buffer};
use crate::primitives::Compact;

/// A manifold's ends have 28 bits for a slot.
const MAX_BODIES: usize = (1 << 28) - 1;
/// Bodies are sorted again once the fastest have moved by this many radii.
const DRIFT_TO_SORT: f64 = 24.0;
/// Gaps are closed once one slot in this many is empty.
const SLOTS_PER_GAP: usize = 16;
/// So few bodies lie in the cache in any order.
const FEW: u32 = 256;

impl Engine {
    /// The number of bodies.
    pub fn body_count(&self) -> usize {
        self.roster.len()
    }

    /// What is known of the bodies without the device, in order of id. Their poses and velocities are NaN.
    pub fn unread_bodies(&self) -> Vec<Body> {
        self.roster.unread_bodies()
    }

    /// Adds bodies. After an error none was added.
    pub fn insert(&mut self, bodies: &[Body]) -> Result<(), GpuError> {
        let (start, units) = (self.stage.bodies as usize, self.units);
        let end = start + bodies.len();
        if bodies.is_empty() {
            return Ok(());
        } else if end > MAX_BODIES {
            return Err(GpuError::Input(format!("the GPU holds at most {MAX_BODIES} bodies")));
        } else if let Some(body) =
            bodies.iter().find(|body| !units.holds(units.periodicity.wrap(body.center)))
        {
            return Err(GpuError::OutOfRange { id: body.id });
        }
        self.manifolds.are_listed = false;
        // The roster would be copied if the mark still shared it.
        self.mark.iter_mut().for_each(|mark| mark.roster = Default::default());
        self.reserve_bodies(end);
        let Self { commands, buffers, .. } = self;
        let places: Vec<Place> =
            bodies.iter().map(|it| units.place(it.center, it.radius, it.group)).collect();
        commands.write(&mut buffers.places, start, &places);
        let rotations: Vec<[f32; 4]> = bodies.iter().map(|it| it.rotation.as_quat().to_array()).collect();
        commands.write(&mut buffers.rotations, start, &rotations);
        let motions: Vec<Motion> =
            bodies.iter().map(|it| motion_of(it, [it.velocity, it.spin], &units)).collect();
        commands.write(&mut buffers.free, start, &motions);
        commands.write(&mut buffers.strains, start, &vec![Strain::default(); bodies.len()]);
        commands.check()?;
        let handles: Vec<u32> = bodies.iter().map(|body| self.roster.add(body)).collect();
        commands.write(&mut buffers.handles, start, &handles);
        self.stage.bodies = end as u32;
        self.set_flag(flag::UNEVEN_MASSES, self.roster.mass_ratio() > UNEVEN_MASS_RATIO);
        Ok(())
    }

    /// Makes room for so many handles, and for what a step works out for as many bodies.
    pub(super) fn reserve_bodies(&mut self, count: usize) {
        let has_turnings = self.has(flag::USES_UNEVEN);
        let Self { commands, buffers, .. } = self;
        commands.reserve_keeping::<u32>(&mut buffers.handles, count);
        commands.reserve::<Motion>(&mut buffers.motions, count);
        commands.reserve::<Motion>(&mut buffers.earlier_motions, count);
        commands.reserve::<Margin>(&mut buffers.margins, count);
        commands.reserve::<Motion>(&mut buffers.before, count);
        commands.reserve::<Turning>(&mut buffers.turnings, if has_turnings { count } else { 0 });
    }

    /// Sorts the bodies by their places, or just closes the gaps, if either is due. Only their state is kept.
    pub(super) fn sort_bodies(&mut self) {
        let (slots, present) = (self.stage.bodies, self.roster.len() as u32);
        let has_drifted = self.drift >= DRIFT_TO_SORT && slots > FEW;
        if !has_drifted && (slots - present) as usize * SLOTS_PER_GAP <= slots as usize {
            return;
        }
        self.commands.stage("sorting");
        self.manifolds.are_listed = false;
        let Self { commands, buffers, .. } = self;
        let [mut keys, mut order, mut spare_keys, mut spare_order] =
            ["keys", "order", "spare", "spare"].map(Buffer::new);
        commands.reserve::<u32>(&mut keys, slots as usize);
        commands.reserve::<u32>(&mut order, slots as usize);
        if has_drifted {
            commands.run(("step/order", "find_keys"), slots, &self.stage, &[&keys, &order, buffers]);
            self.sort.by_key(
                commands,
                [&mut keys, &mut order],
                [&mut spare_keys, &mut spare_order],
                slots,
                31,
            );
        } else {
            commands.run(("step/order", "flag_present"), slots, &self.stage, &[&keys, buffers]);
            // The host knows the total already.
            Compact::default().indices(commands, &keys, slots, &order, &spare_keys);
        }
        let Buffers { places, rotations, free, handles, strains, .. } = &*buffers;
        for (array, words) in [(places, 8), (rotations, 4), (free, 8), (handles, 1), (strains, 5)] {
            let stage = Stage { count: present * words, number: words, ..self.stage };
            let bindings: [&dyn Bindings; 3] = [&order, &("unsorted", array), &("sorted", &buffers.motions)];
            commands.run(("step/order", "gather"), stage.count, &stage, &bindings);
            commands.copy::<u32>(&buffers.motions, 0..stage.count as usize, array, 0);
        }
        commands.forget_bindings();
        // If there was no memory for it, nothing has moved.
        if commands.is_sound() {
            (self.stage.bodies, self.drift) = (present, if has_drifted { 0.0 } else { self.drift });
        }
    }

    /// Starts to fetch every body.
    pub fn snapshot(&mut self) -> Result<Snapshot, GpuError> {
        let (commands, buffers, slots) = (&mut self.commands, &self.buffers, self.stage.bodies as usize);
        Ok(Snapshot {
            places: commands.download(&buffers.places, slots)?,
            rotations: commands.download(&buffers.rotations, slots)?,
            motions: commands.download(&buffers.free, slots)?,
            handles: commands.download(&buffers.handles, slots)?,
            roster: self.roster.clone(),
            units: self.units,
        })
    }

    /// The kinetic energy of the bodies that no joint holds, J.
    pub fn kinetic_energy(&mut self) -> Result<f64, GpuError> {
        /// Each thread adds up so many bodies.
        const BODIES_PER_SUM: u32 = 256;
        let count = self.stage.bodies.div_ceil(BODIES_PER_SUM);
        self.commands.reserve::<f32>(&mut self.buffers.energies, count as usize);
        self.for_each(("step/energy", "kinetic_energy"), count);
        let sums = self.commands.read::<f32>(&self.buffers.energies, 0..count as usize)?;
        Ok(sums.into_iter().fold(0.0, |total, sum| total + f64::from(sum))
            * self.units.impulse()
            * self.units.speed())
    }
}
