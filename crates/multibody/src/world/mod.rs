//! A running simulation.

mod backend;
mod cutting;
mod events;
#[cfg(feature = "gpu")]
mod gpu;
mod inventory;
mod joints;
mod ranks;
mod saving;
mod setting;
mod snapshot;
mod substeps;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;

use conestep_collision::{Periodicity, Shape};
use conestep_dynamics::cpu::{CpuBackend, within_pool};
use conestep_dynamics::model::Model;
use conestep_dynamics::report::timed;
use conestep_dynamics::step::Control;
use conestep_dynamics::walls::{Kinematic, Walls};
use conestep_math::check::LIMIT;
use conestep_math::{DVec3, Pose, RandomStream};
use conestep_solver::{ConvergenceRecord, Interrupt, Problem};

use crate::checkpoint::Inventory;
use crate::feed::Feed;
use crate::supply::Supply;
use crate::{BodyId, ContactForce, Coordinate, Sink, StepError, StepReport, Warning};
use backend::on_gpu;
use ranks::Leader;

pub(crate) use events::Event;
pub(crate) use ranks::Order;
pub use snapshot::Snapshot;

/// Bodies and grains, and their history so far. Made by a [`crate::WorldBuilder`].
///
/// It works on the current rayon pool, and gives the same bits on any number of threads.
#[derive(Debug)]
pub struct World {
    model: Model,
    /// Owns the free bodies' state, and takes whole steps.
    backend: CpuBackend,
    /// Does that in its place, if there is one. The other then has only the bodies that joints hold.
    #[cfg(feature = "gpu")]
    gpu: Option<Box<conestep_dynamics::gpu::GpuBackend>>,
    /// Takes the short steps, if there are any.
    short_steps: Option<Box<CpuBackend>>,
    /// In order of id.
    kinematics: Vec<Kinematic>,
    /// Their surfaces, for the coming step.
    walls: Walls,
    /// Those that were there at the start, as they were then.
    first_kinematics: Vec<Kinematic>,
    /// Each with its time, in order, and how many of them have happened.
    events: Vec<(f64, Event)>,
    past_events: usize,
    /// The coordinates that each joint was built with, if they have been set since.
    unsteered: BTreeMap<usize, [Coordinate; 2]>,
    feeds: Vec<Feed>,
    /// For each group of grains.
    supplies: Vec<Supply>,
    sinks: Vec<Sink>,
    /// The box round each, by its low and its high corner, m.
    sink_boxes: Vec<[DVec3; 2]>,
    /// Kilograms so far, for each sink.
    removed: Vec<f64>,
    steps: u64,
    control: Control,
    interrupt: Interrupt,
    warnings: Vec<Warning>,
    has_warned_of_period: bool,
    records_convergence: bool,
    /// From the first checkpoint that is saved or restored on.
    inventory: OnceLock<Inventory>,
    /// On rank 0, if there are others.
    leader: Option<Leader>,
}

impl World {
    pub(crate) fn new(
        model: Model,
        backend: CpuBackend,
        kinematics: Vec<Kinematic>,
        mut events: Vec<(f64, Event)>,
        feeds: Vec<Feed>,
        supplies: Vec<Supply>,
        sinks: Vec<Sink>,
    ) -> Result<Self, StepError> {
        events.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (removed, walls) =
            (vec![0.0; sinks.len()], Walls::new(&kinematics, model.periodicity, 0.0, model.step));
        let mut world = Self {
            short_steps: (model.substeps > 1 && backend.team().rank() == 0)
                .then(|| backend.for_short_steps(&model).map(Box::new))
                .transpose()?,
            model,
            backend,
            first_kinematics: kinematics.clone(),
            kinematics,
            walls,
            events,
            past_events: 0,
            unsteered: BTreeMap::new(),
            feeds,
            supplies,
            sink_boxes: sinks.iter().map(|sink| sink.region.bounds()).collect(),
            sinks,
            removed,
            steps: 0,
            control: Control::default(),
            interrupt: Interrupt::default(),
            warnings: Vec::new(),
            has_warned_of_period: false,
            #[cfg(feature = "gpu")]
            gpu: None,
            records_convergence: false,
            inventory: OnceLock::new(),
            leader: None,
        };
        let arrived = world.keep_schedule();
        world.settle(arrived)?;
        Ok(world)
    }

    /// Advances time by one step. A step that goes badly is undone, and taken again in [parts](StepReport::parts).
    ///
    /// # Errors
    /// If no cut makes the step sound, a body's motion has grown past all bounds, joints contradict each other, or the
    /// [interrupt](World::set_interrupt) is raised. A solve that only falls short of its tolerance is no error: the report
    /// says so.
    pub fn step(&mut self) -> Result<StepReport, StepError> {
        drop(self.order(|| Order::Step));
        let (time, step) = (self.time(), self.model.step);
        let is_wild = |body: &&Kinematic| {
            !body.velocities(time + 0.5 * step).iter().all(|speed| speed.length() <= LIMIT)
        };
        if let Some(body) = self.kinematics.iter().find(is_wild) {
            return Err(StepError::not_finite(
                self.model.groups[body.index].name.clone(),
                body.index as u64,
                time,
            ));
        }
        let mut report = within_pool(self.backend.total(), || self.advance(time))?;
        self.steps += 1;
        // The parts of a step that is cut have moved the walls already.
        let is_whole = report.parts() == 1;
        let arrived = timed(&mut report.seconds.integration, || {
            self.check_speeds();
            if is_whole {
                self.move_walls(time);
            }
            if self.kinematics.iter().any(Kinematic::is_driven) {
                self.place_walls();
            }
            let arrived = self.keep_schedule();
            self.drain();
            self.pour();
            arrived
        });
        timed(&mut report.seconds.collision, || self.settle(arrived))?;
        Ok(report)
    }

    /// Sets the flag by which another thread can end a step that has run for half a second. The step is then undone, and
    /// is an [error](StepError::Interrupted). The world can go on once the flag is lowered.
    pub fn set_interrupt(&mut self, interrupt: Interrupt) {
        self.interrupt = interrupt;
    }

    fn check_speeds(&mut self) {
        let periodicity = self.model.periodicity;
        if self.has_warned_of_period || periodicity == Periodicity::default() {
            return;
        }
        let travel = self.greatest_speeds() * self.model.step;
        if (0..3)
            .any(|axis| periodicity.range(axis).is_some_and(|[start, end]| 4.0 * travel[axis] > end - start))
        {
            self.has_warned_of_period = true;
            self.warnings.push(Warning::too_fast_for_period(self.time()));
        }
    }

    fn move_walls(&mut self, step_start: f64) {
        for body in &mut self.kinematics {
            if body.advance(&self.model.periodicity, step_start, self.model.step) {
                self.backend.forget_wall_distances();
            }
        }
    }

    fn place_walls(&mut self) {
        self.place_walls_at(self.time());
    }

    /// For the step that starts at this time, s.
    fn place_walls_at(&mut self, time: f64) {
        self.walls = Walls::new(&self.kinematics, self.model.periodicity, time, self.model.step);
        on_gpu!(&mut self.gpu, gpu => gpu.set_walls(&self.walls));
    }

    fn drain(&mut self) {
        for (sink, grain) in self.take_drained() {
            self.removed[sink] += grain.mass;
            if self.sinks[sink].recirculate
                && let Some(feed) = self.feeds.iter_mut().find(|feed| feed.mould.group == grain.group)
            {
                feed.progress.returning.push_back((grain.id.0, grain.radius));
            }
        }
    }

    fn pour(&mut self) {
        let time = self.time();
        for index in 0..self.feeds.len() {
            let (grains, blocked) = self.take_due(index);
            self.insert(grains);
            let feed = &mut self.feeds[index];
            if blocked && !std::mem::replace(&mut feed.progress.has_warned, true) {
                self.warnings
                    .push(Warning::feed_blocked(self.model.groups[feed.mould.group].name.clone(), time));
            }
        }
    }

    /// The simulated time, s.
    pub fn time(&self) -> f64 {
        self.steps as f64 * self.model.step
    }

    /// The number of steps taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The length of a step, s.
    pub fn step_size(&self) -> f64 {
        self.model.step
    }

    /// Gravity, m/s².
    pub fn gravity(&self) -> DVec3 {
        self.model.gravity
    }

    /// The axes along which space repeats.
    pub fn periodicity(&self) -> Periodicity {
        self.model.periodicity
    }

    /// The named body of this name, present or not, or else the [merged link](crate::MergedLink). It takes a search
    /// through all of them.
    pub fn body(&self, name: &str) -> Option<BodyId> {
        let named = &self.model.groups[..self.model.named_bodies];
        let body = named.iter().position(|group| group.name == name).map(|index| BodyId(index as u64));
        body.or_else(|| self.model.merged_links.find(name))
    }

    /// If the id is that of a [merged link](crate::MergedLink), the body that it is a part of.
    pub fn merged_into(&self, id: BodyId) -> Option<BodyId> {
        self.model.merged_links.body_of(id)
    }

    /// The names of the groups: each named body in the order added, then each group of grains.
    pub fn group_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.model.groups.iter().map(|group| group.name.as_str())
    }

    /// The name of one group.
    pub fn group_name(&self, group: usize) -> Option<&str> {
        self.model.groups.get(group).map(|group| group.name.as_str())
    }

    /// The shape that a group's free bodies share, each at its own [scale](crate::BodyState::scale). `None`
    /// for plain balls, and for fixed and driven bodies.
    pub fn shape(&self, group: usize) -> Option<&Shape> {
        Some(&self.model.groups.get(group)?.template.as_ref()?.shape)
    }

    /// Starts or stops keeping the contacts of each step, for [`World::contacts`].
    pub fn record_contacts(&mut self, records: bool) {
        if records != self.backend.records_contacts() {
            drop(self.order(|| Order::RecordContacts(records)));
        }
        self.backend.record_contacts(records);
    }

    /// Whether it [keeps the contacts](Self::record_contacts) of each step.
    pub fn records_contacts(&self) -> bool {
        self.backend.records_contacts()
    }

    /// This rank's recorded contacts.
    pub(crate) fn own_contacts(&self) -> &[ContactForce] {
        self.backend.contacts()
    }

    /// Starts or stops keeping a copy of each step's contact problem, for [`World::problem`]. A world that
    /// is on a GPU returns to the CPU for that, with a warning. Of several ranks, rank 0 must have room for all of it.
    pub fn keep_problem(&mut self, keeps: bool) {
        if keeps != self.backend.keeps_problem {
            drop(self.order(|| Order::KeepProblem(keeps)));
        }
        #[cfg(feature = "gpu")]
        if keeps {
            self.leave_gpu_for_records();
        }
        self.backend.keeps_problem = keeps;
    }

    /// The contact problem of the last step, if it was [kept](World::keep_problem), ready to be solved
    /// again. Its nodes have the velocities that they would have had without contacts, and are in no
    /// particular order. Its contacts hold the step's answer: [`Problem::clear_impulses`] gives a cold start.
    ///
    /// The removal of deep overlap and the bounces are solves of their own, and no part of it.
    pub fn problem(&self) -> Option<&Problem> {
        self.backend.kept_problem.as_ref()
    }

    /// Starts or stops recording each iteration of the solver. That changes no result, but a world that is on a GPU
    /// returns to the CPU for it, with a warning.
    pub fn record_convergence(&mut self, records: bool) {
        if records != std::mem::replace(&mut self.records_convergence, records) {
            drop(self.order(|| Order::RecordConvergence(records)));
        }
        #[cfg(feature = "gpu")]
        if records {
            self.leave_gpu_for_records();
        }
        self.backend.solver.record_convergence(records);
    }

    /// What was [recorded](World::record_convergence) since the last call. A step may solve several times:
    /// to remove deep overlap, for its velocities, again if contacts were missed, and for its bounces.
    pub fn take_convergence_record(&mut self) -> ConvergenceRecord {
        self.backend.solver.take_convergence_record()
    }

    pub(crate) fn has_recorded(&self) -> bool {
        self.backend.has_recorded()
    }

    /// Each shape of the fixed and driven bodies that are present, with its pose in the world.
    pub fn surfaces(&self) -> impl Iterator<Item = (BodyId, &Shape, Pose)> {
        self.kinematics.iter().flat_map(|body| {
            body.placed_parts().map(|(shape, pose)| (BodyId(body.index as u64), shape, pose))
        })
    }

    /// All that a group of grains will ever hold, whether it is fed or there from the start. `None` for a named body.
    pub fn supply(&self, group: usize) -> Option<&Supply> {
        self.supplies.get(group.checked_sub(self.model.named_bodies)?)
    }

    /// Each sink's name, and the mass that it has removed so far, kg.
    pub fn removed(&self) -> impl Iterator<Item = (&str, f64)> {
        self.sinks.iter().map(|sink| sink.name.as_str()).zip(self.removed.iter().copied())
    }

    /// The warnings since the last call.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        std::mem::take(&mut self.warnings)
    }

    /// A hash of every free body's id, pose and velocities, to the bit: for telling runs apart. If the state was lost
    /// with a GPU, each call gives another, so that no such run passes for a repeat.
    pub fn state_hash(&self) -> u64 {
        let hash = self.states().fold(RandomStream::new(self.steps), |hash, state| {
            let vectors =
                [state.position, state.velocity, state.angular_velocity].map(|vector| vector.to_array());
            let numbers = vectors.into_iter().flatten().chain(state.rotation.to_array());
            numbers.fold(hash.branch(state.id.0), |hash, number| hash.branch(number.to_bits()))
        });
        if self.has_failed() { RandomState::new().hash_one(self.steps) } else { hash.bits(0) }
    }
}
