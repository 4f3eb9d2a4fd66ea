//! Saves a world between two steps, and puts it back.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;

use conestep_dynamics::CheckpointError;
use conestep_dynamics::cpu::{CallersSums, CpuBackend};
use conestep_dynamics::step::Control;
use conestep_dynamics::stored::{Cache, Reader, StoredCoordinate, Writer, ensure};
use conestep_dynamics::walls::Kinematic;
use conestep_math::{DQuat, DVec3, Pose};
use conestep_solver::{Solver, SolverSettings};
use serde::{Deserialize, Serialize};

use super::{Event, World, on_gpu};
use crate::checkpoint::{Checkpoint, Header, Outline, Preface};
use crate::feed::FeedProgress;
use crate::{Coordinate, Joint, Warning};

/// The state that the world keeps itself, as it is stored.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Own {
    /// The fixed and driven bodies that are present: each one's id, origin and rotation.
    walls: Vec<(usize, DVec3, DQuat)>,
    feeds: Vec<FeedProgress>,
    /// Kilograms, for each sink.
    removed: Vec<f64>,
    /// The joints that a controller has changed, by their indices.
    steered: Vec<(usize, [StoredCoordinate; 2])>,
    /// Impulses on tracked groups that are not in the backend's sums yet. Only version 1 has any, from a GPU.
    tracked: Vec<(u32, [DVec3; 2])>,
    has_warned_of_period: bool,
}

impl Own {
    /// Only rank 0 has the joints and the tracked sums.
    pub(super) fn for_rank(&self, rank: usize) -> Self {
        if rank == 0 {
            self.clone()
        } else {
            Self { steered: Vec::new(), tracked: Vec::new(), ..self.clone() }
        }
    }
}

/// What has been read of a checkpoint, and checked.
struct Restored {
    own: Own,
    kinematics: Vec<Kinematic>,
    steered: Vec<(usize, [Coordinate; 2])>,
    backend: CpuBackend,
    short_steps: Option<Box<CpuBackend>>,
    cache: u32,
    control: Control,
}

impl World {
    /// Writes a [`Checkpoint`]: all that has changed since the world was built, motors that were set included. The
    /// `note` is stored beside it, for the caller's own state. Saving changes no later result.
    ///
    /// It takes about 220 bytes for each grain of a packed bed.
    ///
    /// ```
    /// # use conestep_multibody::{Body, Checkpoint, Material, Shape, WorldBuilder};
    /// # let mut builder = WorldBuilder::new(0.01);
    /// # let steel = builder.add_material(Material::new("steel", 7800.0, 0.3))?;
    /// # builder.add_body(Body::new("ball", steel).with_shape(Shape::sphere(0.1)?))?;
    /// let (mut world, mut bytes) = (builder.build()?, Vec::new());
    /// world.save(&[], &mut bytes)?;
    /// world.step()?;
    /// world.restore(&Checkpoint::from_bytes(bytes)?)?;
    /// assert_eq!(world.time(), 0.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If `target` fails, or the world's GPU does.
    pub fn save(&self, note: &[u8], mut target: impl Write) -> Result<(), CheckpointError> {
        self.save_to(note, &mut target)
    }

    fn save_to(&self, note: &[u8], target: &mut dyn Write) -> Result<(), CheckpointError> {
        let header = Header { steps: self.steps, outline: self.outline(), note: note.to_vec() };
        let mut writer = header.start(target)?;
        writer.put(&Preface {
            inventory: Cow::Borrowed(self.inventory()),
            callers_sums: self.backend.callers_sums(),
        })?;
        let coordinates =
            |&index: &usize| self.model.joints.list[index].joint.coordinates.clone().map(Into::into);
        let own = Own {
            walls: self
                .kinematics
                .iter()
                .map(|it| (it.index, it.pose.position(), it.pose.rotation()))
                .collect(),
            feeds: self.feeds.iter().map(|feed| feed.progress.clone()).collect(),
            removed: self.removed.clone(),
            steered: self.unsteered.keys().map(|index| (*index, coordinates(index))).collect(),
            tracked: Vec::new(),
            has_warned_of_period: self.has_warned_of_period,
        };
        writer.put(&own)?;
        on_gpu!(&self.gpu, gpu => {
            self.backend.save_state(&gpu.loose_bodies(&self.backend)?, &mut writer)?;
            self.backend.save_contacts(&mut writer)?;
            writer.put(&(Cache::Gpu as u32))?;
            writer.put(&self.control)?;
            gpu.save_cache(&mut writer)?;
            return Ok(writer.finish()?);
        });
        if self.ranks() > 1 {
            self.save_across(&mut writer)?;
        } else {
            self.backend.save_state(&[], &mut writer)?;
            self.backend.save_contacts(&mut writer)?;
            writer.put(&(Cache::Cpu as u32))?;
            self.save_cache(&mut writer)?;
        }
        Ok(writer.finish()?)
    }

    pub(super) fn save_cache(&self, writer: &mut Writer) -> std::io::Result<()> {
        self.backend.save_cache(writer)?;
        self.short_steps.iter().try_for_each(|short| short.save_short(writer))?;
        self.backend.save_strains(writer)?;
        self.short_steps.iter().try_for_each(|short| short.save_strains(writer))?;
        writer.put(&self.control)
    }

    /// Takes the state of a checkpoint, earlier or later than its own. The checkpoint must be of this world, or of one
    /// with the same step, periodic ranges, bodies, grains, walls and joints: in name, shape, size, mass and number.
    /// Coefficients of contact, gravity, loads, motors, the walls' motions and the free bodies' first places may differ.
    ///
    /// The world then goes on to the same bits as the one that was saved, if this release saved it from the same kind
    /// of processor or GPU. From another backend or number of ranks, or a release with other working data, it takes the
    /// whole state but finds the contacts' forces anew, and says so in a [warning](Warning::RestoredCold).
    ///
    /// # Errors
    /// If the checkpoint is of another world, with the first difference, or makes no sense; nothing has then changed.
    /// If the world's GPU fails, the world is restored, and is on the CPU.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        checkpoint.header.outline.check(&self.outline())?;
        let (preface, stored) = checkpoint.open()?;
        if let Some(preface) = &preface {
            preface.inventory.check(self.inventory(), &self.model, checkpoint.time())?;
        }
        let callers_sums = preface.as_ref().map(|preface| &preface.callers_sums);
        if self.ranks() > 1 {
            self.restore_across(&stored, callers_sums)
        } else {
            self.restore_from(stored.steps, &mut stored.reader(), callers_sums)
        }
    }

    fn read_state(
        &self,
        steps: u64,
        reader: &mut Reader,
        callers_sums: Option<&CallersSums>,
    ) -> Result<Restored, CheckpointError> {
        let own: Own = reader.take()?;
        let (kinematics, steered) = (self.walls_at(&own)?, self.steered_as(&own)?);
        let feeds_fit = self.feeds.iter().zip(&own.feeds).all(|(feed, progress)| feed.could_reach(progress));
        let counts_fit = own.feeds.len() == self.feeds.len() && own.removed.len() == self.removed.len();
        ensure(feeds_fit && counts_fit, "feeds and sinks")?;
        let mut backend = CpuBackend::with_state((&self.model, self.new_solver()?), steps, reader)?;
        backend.bodies().try_for_each(|body| self.check_stored(&body))?;
        callers_sums.map_or(Ok(()), |sums| backend.restore_callers_sums(sums))?;
        own.tracked.iter().for_each(|&(group, impulses)| backend.add_tracked(group, impulses));
        backend.restore_contacts(reader)?;
        backend.join_like(&self.backend);
        backend.record_like(&self.backend);
        let short_steps =
            self.short_steps.as_ref().map(|_| backend.for_short_steps(&self.model).map(Box::new));
        let mut short_steps = short_steps.transpose().map_err(nonsense)?;
        let cache: u32 = reader.take()?;
        let (is_whole, has_contacts) = (cache == Cache::Cpu as u32, cache == Cache::Contacts as u32);
        if is_whole || has_contacts {
            backend.restore_cache(&self.model, reader)?;
            short_steps.iter_mut().try_for_each(|short| short.restore_short(&self.model, reader))?;
        }
        if is_whole {
            backend.restore_strains(reader)?;
            short_steps.iter_mut().try_for_each(|short| short.restore_strains(reader))?;
        }
        let control: Control =
            if is_whole || self.takes_gpu_cache(cache) { reader.take()? } else { Control::default() };
        ensure(control.is_sound(), "settings of the next step")?;
        let cache = if has_contacts { Cache::Cpu as u32 } else { cache };
        Ok(Restored { own, kinematics, steered, backend, short_steps, cache, control })
    }

    /// Collective. Each rank reads its own share.
    pub(super) fn restore_from(
        &mut self,
        steps: u64,
        reader: &mut Reader,
        callers_sums: Option<&CallersSums>,
    ) -> Result<(), CheckpointError> {
        let of_other = |rank, message| nonsense(format!("on rank {rank}: {message}"));
        let Restored { own, kinematics, steered, mut backend, short_steps, cache, control } =
            self.team().agree(self.read_state(steps, reader, callers_sums), of_other)?;
        // Settling sorts the bodies, whose order a GPU's cache counts on.
        if !self.takes_gpu_cache(cache) {
            backend.settle(&self.model).map_err(nonsense)?;
        }

        // Nothing is changed until here.
        backend.take_over_exclusions(&self.backend, &mut self.model);
        (self.backend, self.short_steps, self.kinematics, self.steps) =
            (backend, short_steps, kinematics, steps);
        self.control = control;
        self.steer_anew(steered);
        self.feeds.iter_mut().zip(own.feeds).for_each(|(feed, progress)| feed.progress = progress);
        (self.removed, self.has_warned_of_period) = (own.removed, own.has_warned_of_period);
        self.past_events = self.events.partition_point(|event| self.model.has_come(event.0, self.time()));
        self.warnings.clear();
        self.take_up_backend(cache, reader)
    }

    #[cfg_attr(not(feature = "gpu"), allow(unused_variables))]
    fn takes_gpu_cache(&self, cache: u32) -> bool {
        on_gpu!(&self.gpu, _gpu => return cache == Cache::Gpu as u32);
        false
    }

    /// Ends a restore on the backend that the world had, with the cache that is still to be read.
    #[cfg_attr(not(feature = "gpu"), allow(unused_variables, unused_mut))]
    fn take_up_backend(&mut self, cache: u32, reader: &mut Reader) -> Result<(), CheckpointError> {
        #[cfg(feature = "gpu")]
        let gpu = self.gpu.take().map(|backend| backend.gpu.clone());
        self.place_walls();
        let (mut is_warm, mut outcome) = (cache == Cache::Cpu as u32, Ok(()));
        on_gpu!(&gpu, gpu => if cache == Cache::Gpu as u32 {
            let stage = (&self.model, &self.walls);
            match conestep_dynamics::gpu::GpuBackend::with_cache(gpu, &mut self.backend, stage, reader) {
                Ok(backend) => {
                    self.gpu = Some(Box::new(backend));
                    return Ok(());
                }
                Err(error) => outcome = self.backend.settle(&self.model).map_err(nonsense).and(Err(error)),
            }
        } else {
            (is_warm, outcome) = (false, self.use_gpu(gpu).map_err(Into::into));
        });
        if !is_warm && self.steps > 0 {
            self.warnings.push(Warning::restored_cold(self.time()));
        }
        outcome
    }

    fn outline(&self) -> Outline {
        let model = &self.model;
        let name = |group: usize| model.groups[group].name.clone();
        let groups = model
            .groups
            .iter()
            .map(|it| (it.name.clone(), u32::from(it.template.is_some()) + 2 * u32::from(it.tracked)));
        let parts = [
            groups.collect(),
            self.all_walls().map(|body| (name(body.index), body.placed_parts().count() as u32)).collect(),
            model.joints.list.iter().map(|link| (link.joint.name.clone(), 0)).collect(),
            self.feeds.iter().map(|feed| (name(feed.mould.group), 0)).collect(),
            self.sinks.iter().map(|sink| (sink.name.clone(), 0)).collect(),
        ];
        Outline { step: model.step, substeps: model.substeps, parts }
    }

    /// Every fixed and driven body that is ever present, as it is built.
    pub(super) fn all_walls(&self) -> impl Iterator<Item = &Kinematic> {
        let late = self
            .events
            .iter()
            .filter_map(|it| if let Event::Wall(body) = &it.1 { Some(&**body) } else { None });
        self.first_kinematics.iter().chain(late)
    }

    fn walls_at(&self, own: &Own) -> Result<Vec<Kinematic>, CheckpointError> {
        let built: BTreeMap<usize, &Kinematic> = self.all_walls().map(|body| (body.index, body)).collect();
        let placed = own.walls.iter().filter_map(|&(index, position, rotation)| {
            let mut body = Kinematic::clone(built.get(&index)?);
            body.pose = Pose::new(position, rotation);
            (position.is_finite() && rotation.is_finite()).then_some(body)
        });
        let placed: Vec<Kinematic> = placed.collect();
        let is_sound = placed.len() == own.walls.len() && placed.is_sorted_by(|a, b| a.index < b.index);
        ensure(is_sound, "fixed and driven bodies").map(|()| placed)
    }

    fn steered_as(&self, own: &Own) -> Result<Vec<(usize, [Coordinate; 2])>, CheckpointError> {
        let checked = own.steered.iter().filter_map(|(index, stored)| {
            let mut joint: Joint = self.model.joints.list.get(*index)?.joint.clone();
            joint.coordinates = stored.clone().map(Coordinate::from);
            joint.check().ok().map(|()| (*index, joint.coordinates))
        });
        let checked: Vec<_> = checked.collect();
        ensure(checked.len() == own.steered.len(), "motors").map(|()| checked)
    }

    fn steer_anew(&mut self, steered: Vec<(usize, [Coordinate; 2])>) {
        for (index, as_built) in std::mem::take(&mut self.unsteered) {
            self.model.joints.list[index].joint.coordinates = as_built;
        }
        steered.into_iter().for_each(|(index, coordinates)| self.steer(index, coordinates));
    }

    pub(super) fn new_solver(&self) -> Result<Solver, CheckpointError> {
        let mut solver = Solver::new(self.solver_settings().clone()).map_err(nonsense)?;
        solver.record_convergence(self.records_convergence);
        Ok(solver)
    }

    fn solver_settings(&self) -> &SolverSettings {
        on_gpu!(&self.gpu, gpu => return gpu.solver.settings());
        self.backend.solver.settings()
    }
}

fn nonsense(error: impl std::fmt::Display) -> CheckpointError {
    CheckpointError::Damaged(error.to_string())
}
