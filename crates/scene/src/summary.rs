//! The account of a whole run, which is also `summary.json`.

use conestep_multibody::{StepReport, Traffic, World};
use serde::{Deserialize, Serialize};

use crate::schedule::time_of;
use crate::{Facts, Scene, backend};

/// Raised when a result file changes in a way that could break a script which reads it.
const RESULT_FORMAT: u32 = 1;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It reached the scene's duration.
    Completed,
    /// The observer stopped it.
    Interrupted,
    /// A step failed, or a result could not be written.
    Failed,
}

/// The account of a run. It serialises to the contents of `summary.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    result_format: u32,
    version: &'static str,
    scene: String,
    overrides: Vec<String>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<String>,
    steps: u64,
    planned_steps: u64,
    time: f64,
    bodies: usize,
    joints: usize,
    backend: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    adapter: Option<String>,
    ranks: usize,
    /// Of rank 0.
    threads: usize,
    unconverged_steps: u64,
    #[serde(flatten)]
    strain: Strain,
    mean_contacts: f64,
    mean_iterations: f64,
    worst_overlap: f64,
    max_joint_gap: f64,
    /// In hexadecimal, since many readers of JSON round a 64-bit number. `None` if the state cannot be read.
    state_hash: Option<String>,
    seconds: Seconds,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    by_rank: Vec<RankShare>,
    warnings: Vec<String>,
    /// The names behind the frames' `group` numbers.
    groups: Vec<String>,
    #[serde(skip)]
    sums: Sums,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Seconds {
    total: f64,
    collision: f64,
    assembly: f64,
    solver: f64,
    integration: f64,
    output: f64,
}

/// One of several ranks: its bodies at the end, and what it has sent since the run was started or resumed.
#[derive(Clone, Copy, Debug, Serialize)]
struct RankShare {
    bodies: usize,
    messages: u64,
    bytes: u64,
    global_operations: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Sums {
    contacts: u64,
    iterations: u64,
}

/// What heavy loads and pinches have called for.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Strain {
    cut_steps: u64,
    pinched_grains: u64,
    crushed_mass: f64,
    added_link_inertia: f64,
}

/// What a summary has gathered by the time of a checkpoint.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    adapter: Option<String>,
    unconverged_steps: u64,
    #[serde(default)]
    strain: Strain,
    worst_overlap: f64,
    max_joint_gap: f64,
    sums: Sums,
    seconds: Seconds,
    warnings: Vec<String>,
}

impl Summary {
    pub(crate) fn begin(scene: &Scene, facts: &Facts) -> Self {
        Self {
            result_format: RESULT_FORMAT,
            version: env!("CARGO_PKG_VERSION"),
            scene: scene.name.clone(),
            overrides: scene.overrides.clone(),
            status: Status::Completed,
            failure: None,
            steps: 0,
            planned_steps: scene.steps(),
            time: 0.0,
            bodies: 0,
            joints: facts.joints(),
            backend: "cpu",
            adapter: None,
            ranks: scene.world.ranks(),
            threads: rayon::current_num_threads(),
            unconverged_steps: 0,
            strain: Strain::default(),
            mean_contacts: 0.0,
            mean_iterations: 0.0,
            worst_overlap: facts.max_overlap(),
            max_joint_gap: 0.0,
            state_hash: None,
            seconds: Seconds::default(),
            by_rank: Vec::new(),
            warnings: Vec::new(),
            groups: scene.world.group_names().map(str::to_owned).collect(),
            sums: Sums::default(),
        }
    }

    /// Notes what is about to take a step. A run counts as the GPU's if that has had any.
    pub(crate) fn add_backend(&mut self, world: &World) {
        if self.steps == 0 || self.adapter.is_none() {
            self.adapter = backend::adapter(world).map(str::to_owned);
            self.backend = if self.adapter.is_some() { "gpu" } else { "cpu" };
        }
    }

    pub(crate) fn add_step(&mut self, report: &StepReport) {
        self.steps += 1;
        self.unconverged_steps += u64::from(!report.converged());
        let strain = &mut self.strain;
        strain.cut_steps += u64::from(report.parts() > 1);
        strain.pinched_grains += report.pinched_bodies();
        strain.crushed_mass += report.crushed_mass();
        strain.added_link_inertia = strain.added_link_inertia.max(report.added_link_inertia());
        self.sums.contacts += report.contacts() as u64;
        self.sums.iterations += u64::from(report.iterations());
        let (sums, stages) = (&mut self.seconds, report.seconds());
        sums.collision += stages.collision();
        sums.assembly += stages.assembly();
        sums.solver += stages.solver();
        sums.integration += stages.integration();
        self.max_joint_gap = self.max_joint_gap.max(report.max_joint_gap());
        self.add_overlap(report.max_overlap());
    }

    pub(crate) fn add_overlap(&mut self, overlap: f64) {
        self.worst_overlap = self.worst_overlap.max(overlap);
    }

    /// A resumed run finds the scene's likely mistakes again, and lists them once.
    pub(crate) fn add_warning(&mut self, warning: String, may_be_known: bool) {
        if !(may_be_known && self.warnings.contains(&warning)) {
            self.warnings.push(warning);
        }
    }

    /// Adds seconds of the clock: all that have passed, and those among them that went to writing.
    pub(crate) fn add_seconds(&mut self, total: f64, output: f64) {
        self.seconds.total += total;
        self.seconds.output += output;
    }

    /// Notes how the ranks have shared the work, if there are several, given their traffic before it.
    pub(crate) fn add_ranks(&mut self, world: &World, before: &[Traffic]) {
        let share = |((now, before), bodies): ((Traffic, &Traffic), usize)| RankShare {
            bodies,
            messages: now.messages() - before.messages(),
            bytes: now.bytes() - before.bytes(),
            global_operations: now.global_operations() - before.global_operations(),
        };
        if world.ranks() > 1 {
            self.by_rank =
                world.traffic().into_iter().zip(before).zip(world.bodies_by_rank()).map(share).collect();
        }
    }

    pub(crate) fn tally(&self) -> Tally {
        let Self {
            adapter,
            unconverged_steps,
            strain,
            worst_overlap,
            max_joint_gap,
            sums,
            seconds,
            warnings,
            ..
        } = self.clone();
        Tally { adapter, unconverged_steps, strain, worst_overlap, max_joint_gap, sums, seconds, warnings }
    }

    /// Goes on from a tally after so many steps.
    pub(crate) fn take_up(&mut self, tally: Tally, steps: u64) {
        let Tally {
            adapter,
            unconverged_steps,
            strain,
            worst_overlap,
            max_joint_gap,
            sums,
            seconds,
            warnings,
        } = tally;
        let (backend, begun) = (if adapter.is_some() { "gpu" } else { "cpu" }, self.clone());
        *self = Self {
            steps,
            backend,
            adapter,
            unconverged_steps,
            strain,
            worst_overlap,
            max_joint_gap,
            sums,
            seconds,
            warnings,
            ..begun
        };
    }

    /// Takes the figures of the last state.
    pub(crate) fn end(&mut self, world: &World, state_hash: Option<u64>, failure: Option<String>) {
        self.status = match failure {
            Some(_) => Status::Failed,
            None if self.steps < self.planned_steps => Status::Interrupted,
            None => Status::Completed,
        };
        self.failure = failure;
        self.time = time_of(world);
        self.bodies = world.body_count();
        self.state_hash = state_hash.map(|hash| format!("{hash:016x}"));
        self.mean_contacts = self.sums.contacts as f64 / self.steps.max(1) as f64;
        self.mean_iterations = self.sums.iterations as f64 / self.steps.max(1) as f64;
    }

    /// How the run ended.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The steps taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The simulated time reached, s.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The free bodies and grains present at the end.
    pub fn bodies(&self) -> usize {
        self.bodies
    }

    /// The name of the GPU that took the steps, or `None` if the CPU took them all.
    pub fn adapter(&self) -> Option<&str> {
        self.adapter.as_deref()
    }

    /// The steps whose solve reached its limit of iterations before its tolerance.
    pub fn unconverged_steps(&self) -> u64 {
        self.unconverged_steps
    }

    /// The steps that were taken in shorter parts.
    pub fn cut_steps(&self) -> u64 {
        self.strain.cut_steps
    }

    /// How many grains and loose bodies yielded.
    pub fn pinched_grains(&self) -> u64 {
        self.strain.pinched_grains
    }

    /// That of the grains that were crushed and taken away, kg.
    pub fn crushed_mass(&self) -> f64 {
        self.strain.crushed_mass
    }

    /// The contacts that carried load in a step, on average.
    pub fn mean_contacts(&self) -> f64 {
        self.mean_contacts
    }

    /// The solver's iterations in a step, on average.
    pub fn mean_iterations(&self) -> f64 {
        self.mean_iterations
    }

    /// The deepest overlap in any step, as a share of the smaller body's diameter. Elastic approach and dents are none.
    pub fn worst_overlap(&self) -> f64 {
        self.worst_overlap
    }

    /// The scene's joints and springs.
    pub fn joints(&self) -> usize {
        self.joints
    }

    /// The widest that any joint stood open in any step, m.
    pub fn max_joint_gap(&self) -> f64 {
        self.max_joint_gap
    }

    /// How long the run took by the clock, s. Loading the scene is not part of it; the parts before each resume are.
    pub fn seconds(&self) -> f64 {
        self.seconds.total
    }

    /// Every warning that the observer was given.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
