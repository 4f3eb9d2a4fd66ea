//! Why a step fails, and what it warns of.

use conestep_math::DVec3;

/// What no shorter step can mend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Trouble {
    /// A machine, or too tight a start, presses on a whole bed of rigid bodies.
    #[error(
        "rigid bodies are pressed and have no room to move, so their forces have no answer; give their material a \
         `youngs_modulus` or a `crushing_strength`, or drive any machine there by a force or a `max_effort`"
    )]
    NoRoom,
    /// A named body has yielded by half its size. A grain is taken away then.
    #[error(
        "a named body is crushed; give it room, or its material a `youngs_modulus` or a higher `crushing_strength`"
    )]
    Crushed,
    /// The solver does not come near an answer.
    #[error(
        "the contacts' forces cannot be found, even in steps 64 times shorter; look for bodies that are jammed there, \
         give their material a `youngs_modulus`, or allow more `max_iterations`"
    )]
    NoAnswer,
    /// A driven body turns too far, even in the shortest part of a step.
    #[error(
        "a driven body turns by more than 16 rad in a step; shorten the step, or check that its speed is in rad/s"
    )]
    TooFast,
}

/// Where something happened, to about four digits.
fn spot(place: &DVec3) -> String {
    let decimals = (3.0 - libm::log10(place.abs().max_element()).floor()).clamp(0.0, 15.0) as usize;
    format!("({:.decimals$}, {:.decimals$}, {:.decimals$}) m", place.x, place.y, place.z)
}

/// A step that could not be taken. The world is as it was before the step.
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
    /// The step has no sound answer, however it is cut.
    #[error("at {time:.6} s, at {} near {}: {trouble}", bodies.join(" and "), spot(place))]
    #[non_exhaustive]
    Unsound {
        /// What is wrong, and what to change.
        trouble: Trouble,
        /// Those that are most at fault, as messages call them.
        bodies: Vec<String>,
        /// Where they are, m.
        place: DVec3,
        /// When it happened, s.
        time: f64,
    },
    /// The world's interrupt (`World::set_interrupt`) was raised.
    #[error("the step at {time:.6} s was interrupted")]
    #[non_exhaustive]
    Interrupted {
        /// How far it had got, s.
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
pub fn contradiction(joints: &[String]) -> String {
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
    /// A body has yielded. It is said of the first, the tenth, the hundredth and so on.
    #[error(
        "at {time:.6} s {body} is pinched between {} near {}, and yields at {force:.3e} N; that makes {count} so far",
        between.join(" and "),
        spot(place)
    )]
    #[non_exhaustive]
    Pinched {
        /// The body, as messages call it.
        body: String,
        /// The two that press on it most.
        between: Vec<String>,
        /// Where the first of those does, m.
        place: DVec3,
        /// With what force, N.
        force: f64,
        /// How many bodies have yielded by then.
        count: u64,
        /// When it happened, s.
        time: f64,
    },
    /// A machine presses an elastic body far harder than any weight or load could. It is said once.
    #[error(
        "at {time:.6} s {} press on each other with {force:.3e} N near {}; an elastic contact yields only at a \
         `crushing_strength`, so give the grains one if the machine is to break them",
        between.join(" and "),
        spot(place)
    )]
    #[non_exhaustive]
    ElasticPinch {
        /// The two bodies, as messages call them.
        between: Vec<String>,
        /// Where they touch, m.
        place: DVec3,
        /// With what force, N.
        force: f64,
        /// When it was found, s.
        time: f64,
    },
    /// A motor stands still at its greatest effort, and one contact holds it.
    #[error(
        "at {time:.6} s the motor of joint \"{name}\" is stalled by a pinch of {force:.3e} N between {} near {}",
        between.join(" and "),
        spot(place)
    )]
    #[non_exhaustive]
    MotorStalled {
        /// The joint's name.
        name: String,
        /// The two bodies of that contact, as messages call them.
        between: Vec<String>,
        /// Where it is, m.
        place: DVec3,
        /// Its force, N.
        force: f64,
        /// When the stall was sure, s.
        time: f64,
    },
    /// Bodies overlap by more than 2% of a diameter, beyond dents and elastic approach. It is said once.
    #[error(
        "at {time:.6} s bodies overlap by {:.1}% of a diameter; a shorter step lessens that",
        100.0 * overlap
    )]
    #[non_exhaustive]
    DeepOverlap {
        /// As a share of the smaller diameter.
        overlap: f64,
        /// When it first happened, s.
        time: f64,
    },
    /// A link of a mechanism was given more inertia than it has, to keep it from flapping. It is said once.
    #[error(
        "at {time:.6} s the load on \"{name}\" is too great for the step, so it is given {ratio:.1} times its own \
         inertia besides, and changes its turning too slowly; a shorter step or `substeps` lessens that"
    )]
    #[non_exhaustive]
    LinkInertia {
        /// The body's name.
        name: String,
        /// The added inertia over its own.
        ratio: f64,
        /// When it first happened, s.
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

/// The variants may gain fields, so the layer above makes them through these.
#[doc(hidden)]
impl Warning {
    pub fn restored_cold(time: f64) -> Self {
        Self::RestoredCold { time }
    }

    pub fn on_cpu(cause: String, time: f64) -> Self {
        Self::OnCpu { cause, time }
    }

    pub fn joint_broke(name: String, time: f64) -> Self {
        Self::JointBroke { name, time }
    }

    pub fn arrived_in_overlap(name: String, overlap: f64, time: f64) -> Self {
        Self::ArrivedInOverlap { name, overlap, time }
    }

    pub fn too_intricate_for_gpu(time: f64) -> Self {
        Self::TooIntricateForGpu { time }
    }

    pub fn too_fast_for_period(time: f64) -> Self {
        Self::TooFastForPeriod { time }
    }

    pub fn feed_blocked(name: String, time: f64) -> Self {
        Self::FeedBlocked { name, time }
    }

    pub fn swept_across_ranks(method: conestep_solver::Method) -> Self {
        Self::SweptAcrossRanks { method }
    }
}

/// The variants may gain fields, so the layer above makes them through these.
#[doc(hidden)]
impl StepError {
    pub fn interrupted(time: f64) -> Self {
        Self::Interrupted { time }
    }

    pub fn not_finite(name: String, id: u64, time: f64) -> Self {
        Self::NotFinite { name, id, time }
    }

    pub fn unsound(trouble: Trouble, bodies: Vec<String>, place: DVec3, time: f64) -> Self {
        Self::Unsound { trouble, bodies, place, time }
    }
}
