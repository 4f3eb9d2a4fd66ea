//! What can go wrong: in a description, in a step, or short of that.

use std::fmt;

/// The part of a description that an error is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// The step, gravity or periodic box.
    Simulation,
    /// The solver's settings, or the stabilisation.
    Solver,
    /// The fluid.
    Fluid,
    /// The material of this name.
    Material(String),
    /// A pair of materials.
    Pair,
    /// Two bodies or groups that do not collide.
    Exclusion,
    /// The body of this name.
    Body(String),
    /// The group of grains of this name.
    Grains(String),
    /// The sink of this name.
    Sink(String),
    /// The joint or spring of this name, which is empty for a spring that has none.
    Joint(String),
    /// An assembly.
    Assembly,
    /// A load.
    Load,
    /// A probe.
    Probe,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Simulation => f.write_str("simulation"),
            Self::Solver => f.write_str("solver"),
            Self::Fluid => f.write_str("fluid"),
            Self::Material(name) => write!(f, "material \"{name}\""),
            Self::Pair => f.write_str("pair of materials"),
            Self::Exclusion => f.write_str("exclusion"),
            Self::Body(name) => write!(f, "body \"{name}\""),
            Self::Grains(name) => write!(f, "grains \"{name}\""),
            Self::Sink(name) => write!(f, "sink \"{name}\""),
            Self::Joint(name) if name.is_empty() => f.write_str("spring"),
            Self::Joint(name) => write!(f, "joint \"{name}\""),
            Self::Assembly => f.write_str("assembly"),
            Self::Load => f.write_str("load"),
            Self::Probe => f.write_str("probe"),
        }
    }
}

/// A description that makes no sense, or cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{subject}: {key}: {cause}")]
pub struct ModelError {
    subject: Subject,
    key: &'static str,
    cause: String,
}

impl ModelError {
    /// What the error is about.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// The value at fault, by its name in a scene file.
    pub fn key(&self) -> &str {
        self.key
    }

    /// What is wrong with it.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

/// A [`ModelError`] that does not know its subject yet.
#[derive(Debug)]
pub(crate) struct Fault {
    key: &'static str,
    cause: String,
}

impl Fault {
    pub(crate) fn new(key: &'static str, cause: impl Into<String>) -> Self {
        Self { key, cause: cause.into() }
    }

    /// Says which item of a list is at fault, counting from 1.
    pub(crate) fn of_item(self, kind: &str, number: u64) -> Self {
        Self { cause: format!("{} ({kind} {number})", self.cause), ..self }
    }

    /// Moves the blame to the table that holds the key.
    pub(crate) fn within(self, table: &'static str) -> Self {
        Self { key: table, cause: format!("{}: {}", self.key, self.cause) }
    }

    pub(crate) fn about(self, subject: Subject) -> ModelError {
        ModelError { subject, key: self.key, cause: self.cause }
    }
}

impl From<conestep_collision::ShapeError> for Fault {
    fn from(error: conestep_collision::ShapeError) -> Self {
        Self::new("shape", error.to_string())
    }
}

/// A step that could not be taken. The world keeps the positions that it had before the step, or if a short
/// step failed, those that the steps before that one gave.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StepError {
    /// A body's motion grew past all bounds.
    #[error(
        "at {time} s the state of body \"{name}\" (id {id}) stopped being finite: its speed or spin passed 1e15"
    )]
    #[non_exhaustive]
    NotFinite {
        /// The name of the body, or of the grain's group.
        name: String,
        /// The body's id.
        id: u64,
        /// The time at the start of the step, s.
        time: f64,
    },
    /// Some joints cannot all hold: a motor with no limit on its effort drives a mechanism that cannot move, say.
    #[error("at {time:.6} s {}", contradiction(joints))]
    #[non_exhaustive]
    Contradiction {
        /// The joints' names.
        joints: Vec<String>,
        /// The time at the start of the step, s.
        time: f64,
    },
    /// Collision detection refused the state.
    #[error("collision detection failed: {0}")]
    Collision(#[from] conestep_collision::CollisionError),
    /// The solver refused the contacts.
    #[error("the solver failed: {0}")]
    Solver(#[from] conestep_solver::SolverError),
    /// One of the others happened on another rank.
    #[error("on rank {rank}: {message}")]
    #[non_exhaustive]
    OnRank {
        /// The lowest that failed.
        rank: usize,
        /// What it said.
        message: String,
    },
    /// The GPU failed, or ran out of memory.
    #[cfg(feature = "gpu")]
    #[error(transparent)]
    Gpu(#[from] conestep_gpu::GpuError),
}

/// Says that the joints of these names cannot all hold.
pub(crate) fn contradiction(joints: &[String]) -> String {
    const MOST_LISTED: usize = 12;
    let listed: Vec<String> = joints.iter().take(MOST_LISTED).map(|name| format!("\"{name}\"")).collect();
    let more = joints.len().checked_sub(MOST_LISTED + 1).map(|more| format!(" and {} more", more + 1));
    format!(
        "the joints {}{} contradict each other: no motion meets them all; give a motor a `max_effort`, or free a joint",
        listed.join(", "),
        more.unwrap_or_default()
    )
}

/// Something that the user should know, though the simulation goes on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// A feed found no room for a grain that was due.
    #[error(
        "at {time:.6} s the feed of grains \"{name}\" is blocked: its region is full. It waits, and catches up when there is room"
    )]
    #[non_exhaustive]
    FeedBlocked {
        /// The group's name.
        name: String,
        /// When it was first blocked, s.
        time: f64,
    },
    /// A joint gave way under its load.
    #[error("at {time:.6} s the joint \"{name}\" broke")]
    #[non_exhaustive]
    JointBroke {
        /// The joint's name.
        name: String,
        /// The end of the step in which it did, s.
        time: f64,
    },
    /// A body was put where there was no room, and will be pushed out.
    #[error(
        "at {time:.6} s \"{name}\" arrives, and bodies then overlap by {:.0}% of a diameter; place it clear of the others",
        100.0 * overlap
    )]
    #[non_exhaustive]
    ArrivedInOverlap {
        /// The name of the first body that arrived then.
        name: String,
        /// As a share of the smaller diameter.
        overlap: f64,
        /// When it did, s.
        time: f64,
    },
    /// A GPU was asked for, but cannot do all that the world needs.
    #[error("from {time} s on the CPU takes the steps, because the GPU cannot do {cause}")]
    #[non_exhaustive]
    OnCpu {
        /// What it cannot do.
        cause: String,
        /// When that was asked for, s.
        time: f64,
    },
    /// A checkpoint's state was taken whole, but not the working data beside it.
    #[error(
        "the checkpoint at {time} s is of another backend, release or number of ranks, so the contacts' forces are found \
         anew; from here the run differs from an unbroken one by the solver's tolerance"
    )]
    #[non_exhaustive]
    RestoredCold {
        /// The checkpoint's time, s.
        time: f64,
    },
    /// The world lies on several ranks, and its method cannot work across them.
    #[error("`{}` takes only the islands that lie on one rank, and small ones; the rest are swept", method.name())]
    #[non_exhaustive]
    SweptAcrossRanks {
        /// The method that was asked for.
        method: conestep_solver::Method,
    },
    /// A body touches so many pieces of another that one of a GPU's threads cannot look at all of them.
    #[error(
        "at {time:.6} s a body touches more pieces of another than the GPU can look at, and may sink in; use coarser \
         meshes, or the CPU"
    )]
    #[non_exhaustive]
    TooIntricateForGpu {
        /// When it first happened, s.
        time: f64,
    },
    /// Only the nearest image of a neighbour is kept off, and a body this fast may reach another.
    #[error(
        "at {time:.6} s a body crosses over a quarter of the periodic box in one step, and may pass \
         through others; shorten the step or lengthen the box"
    )]
    #[non_exhaustive]
    TooFastForPeriod {
        /// When it first happened, s.
        time: f64,
    },
}
